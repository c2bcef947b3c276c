"""The rows of all the tables that a formula reads, as one set of columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.column_checks import missing_cells
from doalg.data.columns import MISSING
from doalg.data.keys import Bools, Floats, Ints, grouped
from doalg.data.spellings import level_of
from doalg.data.tables import Table
from doalg.errors import DataError
from doalg.estimation.learning.learners import FOLDS
from doalg.estimation.results import Uncertainty
from doalg.estimation.samples import Sample, Variate, load
from doalg.estimation.sources import SampledLaw, located, pooled_levels
from doalg.expr.tree import Event, Events, Expr, Literal, Policy, Term
from doalg.expr.walk import own_events, places, terms


class Pool(NamedTuple):
    """The rows stand in an order that only their contents decide. `places` says where each was in its table's sample.

    `tables` numbers each row's table. `units` are what was sampled independently, within `strata`: clusters, or rows.
    """

    columns: Mapping[str, Variate]
    tables: Ints
    places: Ints
    weights: Floats
    units: Ints
    strata: Ints
    notes: Sequence[str]

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def levels(self) -> dict[str, Sequence[Literal]]:
        return {name: column.levels for name, column in self.columns.items() if column.codes is not None}

    def take(self, rows: Ints) -> "Pool":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        arrays = (array[rows] for array in (self.tables, self.places, self.weights, self.units, self.strata))
        return Pool(columns, *arrays, self.notes)  # type: ignore[call-arg, arg-type]

    def has(self, event: Event, rows: Ints) -> Bools:
        """Which of the rows have a discrete variable at a literal."""
        column = self.columns[event.var]
        return np.asarray(column.values[rows] == level_of(event.var, column.levels, event.value))

    def rows_of(self, table: int, term: Term) -> Ints:
        """The rows that meet the term's discrete conditions. None may lack a cell that its part in the term needs."""
        rows = self.complete(np.flatnonzero(self.tables == table), term.given)
        self.complete(rows, term.of)
        return rows

    def complete(self, rows: Ints, events: Events) -> Ints:
        for event in events:
            if not event.symbol and (column := self.columns[event.var]).codes is not None:
                rows = rows[self.has(event, rows) | (column.codes[rows] == MISSING)]
        for event in events:
            if (absent := self.columns[event.var].absent)[rows].any():
                table = self.tables[rows[0]]
                # A row that is set aside as incomplete has the complement of its table's number.
                raise missing_cells(event.var, int(absent[np.isin(self.tables, (table, ~table))].sum()))
        return rows

    def folds(self, random: np.random.Generator) -> Ints:
        """A fold for each row. A cluster stays whole."""
        return np.asarray(random.permutation(int(self.units.max()) + 1)[self.units] % FOLDS)

    def resampled(self, random: np.random.Generator) -> "Pool":
        """Units drawn with replacement, within their strata."""
        sizes = np.bincount(self.units)
        strata = np.empty(len(sizes), np.intp)
        strata[self.units] = self.strata
        counts = np.bincount(strata)
        drawn = strata.argsort(kind="stable")[(counts.cumsum() - counts)[strata] + random.integers(counts[strata])]
        return self.take(np.arange(self.size).repeat(np.bincount(drawn, minlength=len(sizes))[self.units]))


def pooled(sources: Sequence[SampledLaw], expr: Expr, free: Iterable[Event], uncertainty: Uncertainty) -> Pool:
    """What `expr` needs from each table, with one list of levels for each variable."""
    tables = list(dict.fromkeys(source.table for source in sources))
    needed: dict[int, dict[str, None]] = {}
    loose = [event.var for event in free]
    for number, term in (located(sources, each) for each in terms(expr)):
        needed.setdefault(number, {}).update(dict.fromkeys(event.var for event in term.events))
    for _, node in places(expr):
        if isinstance(node, Policy):
            loose += [event.var for event in own_events(node)]
    if not needed:
        raise DataError("This formula reads no data, so there is no model to fit.")
    for name in loose:
        if not any(name in names for names in needed.values()):
            needed[next((number for number in needed if tables[number].has(name)), min(needed))][name] = None
    design = uncertainty.design
    for name in design:
        if not any(tables[number].has(name) for number in needed):
            field = "cluster" if name == uncertainty.cluster else "strata"
            raise DataError(f"There is no column {name} in {tables[min(needed)].label}, which `{field}` names.", field)
    samples = [_loaded(sources, tables[number], list(names), design) for number, names in needed.items()]
    sizes = [sample.size for sample in samples]
    columns = {
        name: _joined(name, [sample.columns.get(name) for sample in samples], sizes)
        for name in sorted(set().union(*needed.values()))
    }
    weights = np.concatenate([np.ones(s.size) if s.weights is None else s.weights / s.weights.mean() for s in samples])
    numbers = np.repeat(list(needed), sizes)
    clusters, strata = (_labels(name, samples) for name in (uncertainty.cluster, uncertainty.strata))
    order = _hashes(
        [numbers, clusters, strata, *(column.values for column in columns.values()), weights.round(9)]
    ).argsort()
    clusters, strata = clusters[order], strata[order]
    # A row without a cluster is its own. As in surveys, one label in two strata is two clusters.
    clusters = np.where(clusters == MISSING, clusters.max() + 1 + np.arange(len(order)), clusters)
    strata = grouped([strata + 1, numbers[order]] if uncertainty.cluster is None else [strata + 1], len(order))[0]
    units = grouped([strata, clusters], len(order))[0]
    columns = {name: column.take(order) for name, column in columns.items()}
    if uncertainty.cluster is not None:
        columns = {name: column._replace(repeats=repeats(column.values, units)) for name, column in columns.items()}
    return Pool(
        columns,
        numbers[order],
        np.concatenate([np.arange(size) for size in sizes])[order],
        weights[order],
        units,
        strata,
        [note for sample in samples for note in sample.notes],
    )


def repeats(values: Floats | Ints, units: Ints) -> float:
    """The mean number of rows in a unit, if no unit has two of the values, and otherwise 1."""
    shared = np.empty(int(units.max()) + 1)
    shared[units] = values
    if not np.array_equal(shared[units], values, equal_nan=True):
        return 1.0
    return len(units) / int(np.count_nonzero(np.bincount(units)))


def _loaded(sources: Sequence[SampledLaw], table: Table, names: list[str], design: list[str]) -> Sample:
    """An indicator of missingness that has no column is read off the empty cells."""
    source = next(source for source in sources if source.table is table)
    indicators = {indicator: shown for indicator, shown in source.indicators.items() if indicator in names}
    wanted = [shown for name in names for shown in indicators.get(name, [name])]
    sample = load(table, list(dict.fromkeys(wanted)), labels=list(filter(table.has, design)), complete=False)
    for indicator, shown in indicators.items():
        sample.columns[indicator] = sample.indicator(indicator, shown)
    return sample


def _joined(name: str, parts: Sequence[Variate | None], sizes: Sequence[int]) -> Variate:
    """A table that does not give the variable has missing cells."""
    present = [part for part in parts if part is not None]
    if len(parts) == 1:
        return present[0]
    levels = pooled_levels([{name: part.levels if part.codes is not None else (0,)} for part in present])[name]
    numbers: Floats | None = None
    if all(part.numbers is not None for part in present):
        runs = [
            np.full(size, np.nan) if part is None else part.numbers for part, size in zip(parts, sizes, strict=True)
        ]
        numbers = np.concatenate(runs)  # type: ignore[arg-type]
    if any(part.codes is None for part in present):
        return Variate(name, numbers, may_be_codes=any(part.may_be_codes for part in present))
    place = {level: i for i, level in enumerate(levels)}
    codes = [
        np.full(size, MISSING) if part is None else np.array([*map(place.get, part.levels), MISSING])[part.codes]
        for part, size in zip(parts, sizes, strict=True)
    ]
    return Variate(name, numbers, levels, np.concatenate(codes), any(part.nominal for part in present))


def _labels(name: str | None, samples: Sequence[Sample]) -> Ints:
    parts = [sample.labels.get(name) if name else None for sample in samples]
    if name is None:
        return np.full(sum(sample.size for sample in samples), MISSING)
    return np.asarray(_joined(name, parts, [sample.size for sample in samples]).codes)


def _hashes(columns: Sequence[Floats | Ints]) -> "np.ndarray[tuple[int], np.dtype[np.uint64]]":
    """A number for each row, from its contents alone."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        numbers = np.asarray(column, float)
        hashes ^= np.where(np.isnan(numbers), 0.0, numbers).view(np.uint64)
        for _ in range(2):
            hashes ^= hashes >> np.uint64(32)
            hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
