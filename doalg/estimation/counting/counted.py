"""The counts that a formula's terms need from each table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from doalg.data.columns import MISSING
from doalg.data.counts import Counts, tally
from doalg.data.tables import Table
from doalg.estimation.sources import SampledLaw, located, names_of, pooled_levels
from doalg.expr.tree import Event, Expr, Literal, Term, Value
from doalg.expr.walk import places, terms, written_in


class CountedSources:
    """The counts for some expressions, with one list of levels for each variable across all the tables."""

    def __init__(self, sources: Sequence[SampledLaw], exprs: Sequence[Expr], free: Iterable[Event] = ()) -> None:
        self._sources = sources
        self._tables = list(dict.fromkeys(source.table for source in sources))
        nodes = [node for expr in exprs for _, node in places(expr)]
        found = [self.located(node) for node in nodes if isinstance(node, Term)]
        valued = {node.of.var for node in nodes if isinstance(node, Value)}
        # A variable that is only summed against its own value may be continuous: that is a mean, too.
        strata = names_of(free).union(*[names_of(term.given) for _, term in found])
        strata |= {e.var for _, term in found for e in term.of if not e.symbol}
        # The rest, such as what a policy reads, are wanted only for their values.
        loose = [written_in(node) for node in nodes if not isinstance(node, Term)]
        others = names_of(free).union(*map(names_of, loose))
        others -= {event.var for _, term in found for event in (term.given if term.mean else term.events)}
        self.counts: dict[int, Counts] = {}
        self._categories: set[str] = set()
        for number, table in enumerate(self._tables):
            own = [term for place, term in found if place == number]
            keys = {event.var for term in own for event in (term.given if term.mean else term.events)}
            keys |= set(filter(table.has, others))
            others -= keys
            means = {term.of[0].var for term in own if term.mean}
            if keys or means:
                numbers = (means - keys) | (keys & valued - strata)
                self._categories |= keys - numbers
                self.counts[number] = self._count(table, keys - numbers, numbers, means - keys)
        self.levels = pooled_levels(counts.levels for counts in self.counts.values())
        self.counts = {number: _recoded(counts, self.levels) for number, counts in self.counts.items()}

    @property
    def notes(self) -> list[str]:
        return [note for counts in self.counts.values() for note in counts.notes]

    def covers(self, expr: Expr) -> bool:
        """Whether the first table, and it alone, has been counted over all that another expression needs."""
        return list(self.counts) == [0] and all(
            event.var in (counts.codes if term.mean and event in term.of else self._categories)
            for counts in self.counts.values()
            for term in terms(expr)
            for event in term.events
        )

    def located(self, term: Term) -> tuple[int, Term]:
        return located(self._sources, term)

    def _count(self, table: Table, categories: set[str], numbers: set[str], averaged: set[str]) -> Counts:
        source = next(source for source in self._sources if source.table is table)
        indicators = {indicator: names for indicator, names in source.indicators.items() if indicator in categories}
        categories = categories.difference(indicators).union(*indicators.values()) - numbers
        counts = tally(table, sorted(categories), sorted(numbers), averaged)
        codes = {
            indicator: np.all([counts.codes[name] != MISSING for name in names], axis=0).astype(np.intp)
            for indicator, names in indicators.items()
        }
        return replace(
            counts, levels={**counts.levels, **dict.fromkeys(codes, (0, 1))}, codes={**counts.codes, **codes}
        )


def _recoded(counts: Counts, pooled: Mapping[str, Sequence[Literal]]) -> Counts:
    codes = dict(counts.codes)
    for name, levels in counts.levels.items():
        if len(levels) < len(pooled[name]):
            place = {level: i for i, level in enumerate(pooled[name])}
            codes[name] = np.array([*map(place.get, levels), MISSING], np.intp)[codes[name]]
    return replace(counts, levels=pooled, codes=codes)
