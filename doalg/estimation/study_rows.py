"""A long table for a study whose nodes are numbered by period, as X[0] and X[1] are: one row for each unit."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doalg.data.columns import MISSING, Column, TableReader
from doalg.data.keys import Ints
from doalg.data.period_rows import timeline_of
from doalg.data.tables import Reading, Table
from doalg.errors import DataError, QueryError
from doalg.estimation.output.presentation import Estimate
from doalg.graph.diagram import NamedNodes, listed_names
from doalg.graph.period_names import in_every_period, timed, variable_of


def _require_fitting(graph: NamedNodes, arguments: Mapping[str, Any]) -> None:
    field = "time" if arguments["time"] is not None else "unit"
    if not any(parts and not parts.is_relative for parts in map(timed, graph.nodes)):
        mend = "Give an edge a lag, as in X -> Y [lag=1]. For rows that depend on each other, use `cluster`."
        raise QueryError(f"`{field}` is for a graph with lags or periods, and this one has none. {mend}", field)
    for field in ("time", "unit"):
        if not isinstance(arguments[field], str):
            raise QueryError(f"A study's long table needs both `time` and `unit`. Name a column in `{field}`.", field)
    if arguments["counts"] is not None or arguments["data"] is not None:
        field = "counts" if arguments["counts"] is not None else "data"
        raise QueryError(f"With `{field}`, give a table with a row for each unit, and no `time` or `unit`.", field)


def _require_constant(name: str, unit: str, values: NDArray[Any], owners: Ints) -> None:
    if np.any((values[1:] != values[:-1]) & (owners[1:] == owners[:-1])):
        raise DataError(
            f"{name} has no periods, but it changes within a value of {unit}. Keep one value for each, and leave the "
            f"other cells empty. For a node, you may name a period instead, as in {name}[0]."
        )


def in_study(graph: NamedNodes, arguments: Mapping[str, Any], estimating: Callable[..., Estimate]) -> Estimate:
    """`arguments` are those of `estimate`, which is `estimating`."""
    _require_fitting(graph, arguments)
    given = dict(arguments)
    source, time, unit = (given.pop(field) for field in ("table", "time", "unit"))
    design = [given[field] for field in ("weights", "cluster", "strata") if isinstance(given[field], str)]
    places: dict[str, tuple[str, int | None]] = {name: (name, None) for name in (*design, *graph.nodes)}
    places |= {name: (parts.variable, parts.period) for name in graph.nodes if (parts := timed(name))}
    categorical, continuous = (tuple(map(variable_of, listed_names(given[f]))) for f in ("categorical", "continuous"))
    names = list(dict.fromkeys([time, unit, *(variable for variable, _ in places.values())]))
    table = Table(source, names, Reading(categorical=categorical, continuous=continuous))
    line = timeline_of(table, time, unit)
    starts = np.flatnonzero(np.diff(line.units, prepend=-1))
    owners = np.arange(len(starts)).repeat(np.diff(starts, append=len(line.units)))
    # If the table is no longer than the study, a unit that starts late has missed a visit, and did not enter late.
    has_waves = line.periods.max() <= max(period or 0 for _, period in places.values())
    periods = line.periods if has_waves else line.periods - line.periods[starts][owners]

    def column(name: str) -> Column:
        variable, period = places[name]
        stored = table.columns([variable])[variable]
        values = stored.values[line.order]
        if period is None:
            rows = np.flatnonzero(~np.isnan(values) if stored.levels is None else values != MISSING)
            _require_constant(variable, unit, values[rows], owners[rows])
        elif not len(rows := np.flatnonzero(periods == period)):
            raise DataError(f"The graph has {name}, but no unit has a row for period {period} in {time}.", "time")
        if len(rows) == len(starts) and np.array_equal(owners[rows], owners[starts]):
            return stored._replace(values=values[rows])
        filled = np.full(len(starts), np.nan if stored.levels is None else MISSING)
        filled[owners[rows]] = values[rows]
        return stored._replace(values=filled)

    def read(wanted: Iterable[str]) -> list[list[Column]]:
        return [[*map(column, wanted)]]

    for field in ("categorical", "continuous"):
        given[field] = in_every_period(listed_names(given[field]), graph.nodes)
    header = [name for name, (variable, _) in places.items() if table.has(variable)]
    found = estimating(**given, table=TableReader(header, read))
    first = "the earliest of all" if has_waves else f"the first row of each {unit}"
    note = f"A period is a step of {line.step} in {time}, and period 0 is {first}."
    return Estimate.of(replace(found, notes=(note, *table.notes(), *found.notes)))
