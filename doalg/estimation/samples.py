"""A table's rows as arrays, for the estimators and tests that fit models."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from doalg import limits
from doalg.data.column_checks import (
    dropped_rows,
    finite_numbers,
    is_continuous,
    is_measurement,
    missing_cells,
    multipliers,
    require_numbers,
    require_one_spelling,
)
from doalg.data.columns import MISSING, Column
from doalg.data.keys import Floats, Ints
from doalg.data.tables import Reading, Table
from doalg.errors import DataError
from doalg.estimation.moments.linear import side_by_side
from doalg.expr.tree import Literal

CELLS = 200_000_000
_GLANCE = 1000


class Variate(NamedTuple):
    """A discrete column has `levels`, and `codes` into them. A numeric one has `numbers`. Many have both.

    `nominal` is whether the numbers are known to be mere codes. `repeats` is the mean size of a cluster if the column
    is constant within each, since it then has only as many observations as there are clusters. `dose` is whether a
    model will be read at one value of it, and not averaged over many. `may_be_codes` is whether it has many whole
    numbers, and nothing says whether they are amounts or the codes of, say, hospitals.
    """

    name: str
    numbers: Floats | None
    levels: Sequence[Literal] = ()
    codes: Ints | None = None
    nominal: bool = False
    repeats: float = 1.0
    dose: bool = False
    may_be_codes: bool = False

    @property
    def values(self) -> NDArray[Any]:
        """The codes, or else the numbers."""
        return np.asarray(self.numbers if self.codes is None else self.codes)

    @property
    def absent(self) -> NDArray[np.bool_]:
        return np.asarray(np.isnan(self.values) if self.codes is None else self.codes == MISSING)

    @property
    def binary(self) -> bool:
        return self.codes is not None and set(self.levels) <= {0, 1}

    def literals(self) -> list[Literal]:
        return self.values.tolist() if self.codes is None else [self.levels[code] for code in self.codes.tolist()]

    def then(self, other: "Variate") -> "Variate":
        """These rows, followed by more of the same variable."""
        return self._replace(
            numbers=None if self.numbers is None else np.concatenate([self.numbers, np.asarray(other.numbers)]),
            codes=None if self.codes is None else np.concatenate([self.codes, other.values]),
            may_be_codes=self.may_be_codes and other.may_be_codes,
        )

    def take(self, rows: Ints | slice) -> "Variate":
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
    """`labels` are columns that only tell groups of rows apart, such as clusters."""

    columns: dict[str, Variate]
    size: int
    weights: Floats | None
    notes: list[str]
    labels: Mapping[str, Variate] = {}

    def take(self, rows: Ints) -> "Sample":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        labels = {name: column.take(rows) for name, column in self.labels.items()}
        return Sample(columns, len(rows), None if self.weights is None else self.weights[rows], self.notes, labels)

    def features(self, names: Sequence[str]) -> Floats:
        return side_by_side(np.empty((self.size, 0)), *[self.columns[name].features() for name in names])

    def indicator(self, name: str, shown: Iterable[str]) -> Variate:
        """A column that is 1 in the rows that have all of `shown`, and 0 in the others."""
        seen = ~np.any([self.columns[each].absent for each in shown], axis=0)
        return Variate(name, seen.astype(float), (0, 1), seen.astype(np.intp))


def load(table: Table, names: Sequence[str], labels: Sequence[str] = (), complete: bool = True) -> Sample:
    """Every observation of some columns, in memory. Unless they must be `complete`, missing cells are kept."""
    reading = table.reading
    loaded = table.columns(list(dict.fromkeys([*names, *labels])))
    size = len(loaded[names[0]].values)
    counts, weights = multipliers(loaded, reading)
    sizes = np.ones(size) if counts is None else counts
    if weights is not None:
        sizes = np.where(weights > 0, sizes, 0)
    limits.require(int(sizes.sum()) * len(names), CELLS, "cells to fit a model to")
    columns = {name: _variate(name, loaded[name], sizes.sum(), reading) for name in names}
    before = sizes.sum()
    groups = {name: Variate(name, None, *loaded[name].encoded()) for name in labels}
    for column in (*columns.values(), *groups.values()):
        if (absent := column.absent).any() and (rows := int(sizes[absent].sum())):
            if reading.drop_missing:
                sizes = sizes * ~absent
            elif complete or column.name in groups:
                raise missing_cells(column.name, rows)
    if not sizes.any():
        lacking = "complete observations" if before else "observations"
        raise DataError(f"There are no {lacking} in {table.label}.")
    sample = Sample(columns, size, weights, table.notes() + dropped_rows(int(before - sizes.sum())), groups)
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
    if numbers is not None and is_measurement(name, levels, rows, reading, column.categorical):
        whole = not any(isinstance(level, float) for level in levels)
        return Variate(name, numbers, may_be_codes=whole and name not in reading.continuous)
    return Variate(name, numbers, levels, codes, column.categorical or name in reading.categorical)
