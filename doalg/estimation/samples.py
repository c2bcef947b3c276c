"""A table's rows as arrays, for the estimators and tests that fit models."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from doalg import limits
from doalg.data.columns import MISSING, Column
from doalg.data.counts import (
    WHOLES,
    dropped_rows,
    finite_numbers,
    is_continuous,
    missing_cells,
    multipliers,
    require_numbers,
    require_one_spelling,
)
from doalg.data.keys import Floats, Ints
from doalg.data.tables import Reading, Table
from doalg.errors import DataError
from doalg.estimation.linear import side_by_side
from doalg.expr.tree import Literal

CELLS = 200_000_000
_GLANCE = 1000


class Variate(NamedTuple):
    """A discrete column has `levels`, and `codes` into them. A numeric one has `numbers`. Many have both."""

    name: str
    numbers: Floats | None
    levels: Sequence[Literal] = ()
    codes: Ints | None = None

    def take(self, rows: Ints) -> "Variate":
        numbers, codes = self.numbers, self.codes
        return self._replace(
            numbers=None if numbers is None else numbers[rows], codes=None if codes is None else codes[rows]
        )

    def features(self) -> Floats:
        """The column for a regression: an indicator of each category but the first, or else its numbers."""
        if self.codes is None:
            assert self.numbers is not None
            return self.numbers[:, None]
        present = np.flatnonzero(np.bincount(self.codes))
        limits.require(len(self.codes) * len(present), CELLS, f"cells in the indicators of {self.name}")
        return np.equal.outer(self.codes, present[1:]).astype(float)


class Sample(NamedTuple):
    columns: dict[str, Variate]
    size: int
    weights: Floats | None
    notes: list[str]

    def take(self, rows: Ints) -> "Sample":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Sample(columns, len(rows), None if self.weights is None else self.weights[rows], self.notes)

    def features(self, names: Sequence[str]) -> Floats:
        return side_by_side(np.empty((self.size, 0)), *[self.columns[name].features() for name in names])


def load(table: Table, names: Sequence[str]) -> Sample:
    """Every observation of some columns, in memory."""
    reading = table.reading
    loaded = table.columns(names)
    size = len(loaded[names[0]].values)
    counts, weights = multipliers(loaded, reading)
    sizes = np.ones(size) if counts is None else counts
    sizes = sizes if weights is None else sizes * (weights > 0)
    limits.require(int(sizes.sum()) * len(names), CELLS, "cells to fit a model to")
    columns = {name: _variate(name, loaded[name], sizes.sum(), reading) for name in names}
    before = sizes.sum()
    for name, (_, numbers, _, codes) in columns.items():
        absent = np.asarray(codes == MISSING) if numbers is None else np.isnan(numbers)
        if absent.any() and (rows := int(sizes[absent].sum())):
            if not reading.drop_missing:
                raise missing_cells(name, rows)
            sizes = sizes * ~absent
    if not sizes.any():
        raise DataError(f"There are no {'complete ' * bool(before)}observations in {table.label}.")
    sample = Sample(columns, size, weights, table.notes() + dropped_rows(int(before - sizes.sum())))
    return sample if (sizes == 1).all() else sample.take(np.arange(size).repeat(sizes.astype(np.intp)))


def _variate(name: str, column: Column, rows: float, reading: Reading) -> Variate:
    numbers = finite_numbers(name, column)
    if numbers is not None:
        glance = np.unique(numbers[:_GLANCE])
        fractions = (glance[~np.isnan(glance)] % 1).any()
        if fractions and is_continuous(name, glance.tolist(), rows, reading, column.categorical):
            return Variate(name, numbers)
    levels, codes = column.encoded()
    require_one_spelling(name, levels, reading)
    if name in reading.continuous:
        require_numbers(name, levels)
    # A model is smooth in whole numbers that have many values, such as age, even where each value is common.
    smooth = numbers is not None and is_continuous(name, levels, min(rows, WHOLES**2), reading, column.categorical)
    return Variate(name, numbers) if smooth else Variate(name, numbers, levels, codes)
