"""Sparse tables over symbols. A row that is absent is zero."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Ints, Matches, grouped
from doalg.estimation.counting.contraction import Contraction, require_rows
from doalg.expr.tree import Event


class Rows(NamedTuple):
    """Distinct assignments to symbols, as codes of their variables' levels. With no symbols there is one, or none."""

    columns: Mapping[Event, Ints]
    size: int

    def take(self, places: Ints) -> "Rows":
        return Rows({symbol: codes[places] for symbol, codes in self.columns.items()}, len(places))

    def grouped(self, symbols: Iterable[Event]) -> tuple["Rows", Ints]:
        """The distinct assignments to some of the symbols, and each row's place among them."""
        kept = Rows({symbol: self.columns[symbol] for symbol in symbols}, self.size)
        groups, members = grouped(kept.columns.values(), self.size)
        return kept.take(members), groups

    def matches(self, other: "Rows") -> Matches:
        shared = [symbol for symbol in self.columns if symbol in other.columns]
        return Matches([self.columns[s] for s in shared], self.size, [other.columns[s] for s in shared], other.size)

    def joined(self, other: "Rows") -> tuple["Rows", Ints, Ints]:
        """The rows that agree, and where each came from on either side."""
        if not self.columns and self.size:
            return other, np.zeros(other.size, np.intp), np.arange(other.size)
        matches = self.matches(other)
        require_rows(int(matches.counts.sum()), len({*self.columns, *other.columns}))
        left, right = matches.pairs()
        added = {symbol: codes[right] for symbol, codes in other.columns.items() if symbol not in self.columns}
        return Rows({**self.take(left).columns, **added}, len(left)), left, right


ONE_ROW = Rows({}, 1)


class Factor(NamedTuple):
    """Rows, and the slot of a plan that holds their numbers."""

    rows: Rows
    slot: int


def ones(plan: Contraction, rows: Rows) -> Factor:
    return Factor(rows, plan.constant(np.ones(rows.size)))


def multiplied(plan: Contraction, first: Factor, second: Factor) -> Factor:
    rows, left, right = first.rows.joined(second.rows)
    return Factor(rows, plan.product(first.slot, left, second.slot, right))


def summed_out(plan: Contraction, factor: Factor, symbols: Collection[Event]) -> Factor:
    kept = [symbol for symbol in factor.rows.columns if symbol not in symbols]
    if len(kept) == len(factor.rows.columns):
        return factor
    rows, groups = factor.rows.grouped(kept)
    return Factor(rows, plan.total(factor.slot, np.arange(factor.rows.size), groups))
