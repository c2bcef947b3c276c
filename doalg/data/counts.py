"""A table's counts: one cell for each combination of values that occurs."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from doalg.data.column_checks import (
    FRACTIONS,
    LARGEST,
    WHOLES,
    bad_multipliers,
    dropped_rows,
    finite_numbers,
    is_measurement,
    missing_cells,
    multipliers,
    require_categories,
    require_numbers,
)
from doalg.data.columns import MISSING, Column, joined
from doalg.data.dataframes import collected
from doalg.data.keys import Floats, Ints, grouped
from doalg.data.tables import Reading, Table
from doalg.errors import DataError
from doalg.expr.tree import Literal

PEEK = 1000


class Measure(NamedTuple):
    """A column that is kept only as each cell's mean, with the variance of that mean."""

    name: str
    means: Floats
    variances: Floats


@dataclass(frozen=True)
class Counts:
    """`codes` give each cell's place in the sorted `levels`, or MISSING; a measure's code only tells which.

    `sizes` are numbers of observations, `totals` their summed weights, and `squares` their summed squared weights.
    """

    levels: Mapping[str, Sequence[Literal]]
    codes: Mapping[str, Ints]
    sizes: Floats
    totals: Floats
    squares: Floats
    measure: Measure | None = None
    notes: list[str] = field(default_factory=list)
    # Whole numbers, such as age, that were counted value by value though they are not categories.
    measurements: frozenset[str] = frozenset()

    def require_complete(self, names: Iterable[str], among: Ints | slice = slice(None)) -> None:
        for name in names:
            if (absent := self.codes[name] == MISSING)[among].any():
                raise missing_cells(name, int(self.sizes[absent].sum()))


def tally(
    table: Table, categories: Sequence[str], numbers: Sequence[str] = (), averaged: Collection[str] = ()
) -> Counts:
    """Count over discrete `categories` and any `numbers`. Of those only `averaged`, one may become the measure."""
    reading = table.reading
    averaged = set(numbers).intersection(averaged)
    count = _in_batches if table.lazy is None else _by_engine
    columns, sums, measured, centre = count(table, categories, numbers, averaged)
    # Without counts or weights some sums equal others, and were not formed.
    for key, default in (("size", "rows"), ("total", "size"), ("square", "total"), ("cross", "first")):
        if default in sums:
            sums.setdefault(key, sums[default])
    levels, codes = {}, {}
    for name, column in columns.items():
        if name == measured:
            codes[name] = np.where(column.values, MISSING, 0)
        else:
            levels[name], codes[name] = column.encoded()
    keep = sums["total"] > 0
    dropped = 0
    if reading.drop_missing:
        complete = np.all([column != MISSING for column in codes.values()], axis=0)
        dropped = int(sums["size"][keep & ~complete].sum())
        keep &= complete
    if not keep.any():
        raise DataError(f"There are no {'complete observations' if dropped else 'observations'} in {table.label}.")
    # Engines list their groups in any order, and a seed must give the same interval each time.
    order = grouped([column + 1 for column in codes.values()], len(keep))[0].argsort(kind="stable")
    kept = order[keep[order]]
    sums = {key: column[kept] for key, column in sums.items()}
    rows = sums["size"].sum()
    for name in categories:
        require_categories(name, levels[name], rows, reading, columns[name].categorical)
    measurements = frozenset(
        name for name in categories if is_measurement(name, levels[name], rows, reading, columns[name].categorical)
    )
    for name in numbers:
        require_numbers(name, levels.get(name, ()))
    measure = None if measured is None else _measure(measured, centre, sums)
    codes = {name: column[kept] for name, column in codes.items()}
    notes = table.notes() + dropped_rows(dropped)
    return Counts(levels, codes, sums["size"], sums["total"], sums["square"], measure, notes, measurements)


class _Cells(NamedTuple):
    """Cells as they were grouped.

    The `measured` column only tells whether it is missing. Its sums are taken about `centre`, for precision.
    """

    columns: dict[str, Column]
    sums: dict[str, Floats]
    measured: str | None = None
    centre: float = 0


def _peek(
    head: Mapping[str, Column], reading: Reading, categories: Sequence[str], averaged: Collection[str]
) -> tuple[str | None, float]:
    """From the first rows, refuse a continuous column before it is grouped, and choose the measure and its centre."""
    measured, centre = None, 0.0
    for name, column in head.items():
        if column.levels is not None or (name in categories and column.values.dtype.kind != "f"):
            continue
        values = np.unique(np.asarray(column.values[:PEEK], float))
        values = values[abs(values) <= LARGEST]
        if name in categories and len(values) > FRACTIONS and (values % 1).any():
            require_categories(name, values.tolist(), PEEK, reading, column.categorical)
        if measured is None and name in averaged and len(values) > WHOLES:
            measured, centre = name, float(values.mean())
    return measured, centre


def _summands(size: Any, weight: Any, value: Any) -> dict[str, Any]:
    """What a row adds to its cell, from arrays or from an engine's expressions. Any of the three may be None.

    For a count n, a weight w and a value y: size is n, total nw, square nw², first nwy, cross nw²y and second nw²y².
    """
    summands = {} if size is None else {"size": size}
    if weight is not None:
        total = weight if size is None else weight * size
        summands |= {"total": total, "square": total * weight}
    if value is not None:
        first = value * summands.get("total", summands.get("size", 1))
        summands |= {"first": first, "second": first * value}
        if weight is not None:
            summands |= {"second": first * value * weight, "cross": first * weight}
    return summands


def _in_batches(table: Table, categories: Sequence[str], numbers: Sequence[str], averaged: Collection[str]) -> _Cells:
    names, cells = [*categories, *numbers], None
    for batch in table.batches(names):
        columns = {name: batch[name] for name in names}
        if cells is None:
            measured, centre = _peek(columns, table.reading, categories, averaged)
        value = None
        if measured is not None:
            value = finite_numbers(measured, columns[measured])
            assert value is not None
            columns[measured], value = Column(np.isnan(value).astype(np.int8)), value - centre
        rows = len(next(iter(batch.values())).values)
        part = _summed(columns, _summands(*multipliers(batch, table.reading), value), rows)
        if cells is not None:
            columns = {name: joined(name, [cells.columns[name], part.columns[name]]) for name in names}
            sums = {key: np.concatenate([cells.sums[key], part.sums[key]]) for key in part.sums}
            part = _summed(columns, sums, len(sums["rows"]))
        cells = part
    assert cells is not None
    return cells._replace(measured=measured, centre=centre)


def _summed(columns: Mapping[str, Column], summands: Mapping[str, Floats], rows: int) -> _Cells:
    groups, members = grouped((column.keys() for column in columns.values()), rows)
    addends: dict[str, Floats | None] = {"rows": None, **summands}
    sums = {key: np.bincount(groups, addend).astype(float) for key, addend in addends.items()}
    return _Cells({name: column._replace(values=column.values[members]) for name, column in columns.items()}, sums)


def _by_engine(table: Table, categories: Sequence[str], numbers: Sequence[str], averaged: Collection[str]) -> _Cells:
    import narwhals as nw

    reading = table.reading
    frame = table.engine(names := [*categories, *numbers])
    schema = frame.collect_schema()
    if not all(schema[name].is_numeric() for name in reading.multipliers):
        raise bad_multipliers(reading)
    many = [name for name in categories if schema[name].is_float()] + [n for n in numbers if schema[n].is_numeric()]
    head = collected(frame.select(many).head(PEEK)) if many else {}
    measured, centre = _peek(head, reading, categories, averaged)
    size, weight, value = (
        None if name is None else nw.col(name).cast(nw.Float64) for name in (reading.counts, reading.weights, measured)
    )
    summands = _summands(size, weight, None if value is None else value - centre)
    faults = [m.is_null() | ~m.is_finite() | (m < 0) | (m > LARGEST) for m in (size, weight) if m is not None]
    if size is not None:
        faults.append(size != size.round())
    if faults:
        summands["bad"] = nw.any_horizontal(*faults, ignore_nulls=True).cast(nw.Int64)
    flags = {} if measured is None or value is None else {measured: value.is_null() | value.is_nan()}
    prefix = "_" * max(map(len, frame.columns))
    if summands:
        frame = frame.with_columns(**{prefix + key: summand for key, summand in summands.items()}, **flags)
    totals = [nw.col(prefix + key).sum() for key in summands] + [nw.len().alias(prefix + "rows")]
    cells = collected(frame.group_by(names).agg(*totals))
    sums = {key: np.asarray(cells.pop(prefix + key).numbers()) for key in (*summands, "rows")}
    if "bad" in sums and sums["bad"].any():
        raise bad_multipliers(reading)
    return _Cells({name: cells[name] for name in names}, sums, measured, centre)


def _measure(name: str, centre: float, sums: Mapping[str, Floats]) -> Measure:
    if (abs(sums["first"]) > LARGEST * sums["total"]).any() or np.isinf(sums["second"]).any():
        require_numbers(name, [np.inf])
    means = np.nan_to_num(sums["first"]) / sums["total"]
    scatter = np.nan_to_num(sums["second"] - 2 * means * sums["cross"]) + means**2 * sums["square"]
    return Measure(name, means + centre, scatter.clip(0) / sums["total"] ** 2)
