"""A long table for a study whose nodes are numbered by period, as X[0] and X[1] are: one row for each unit."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from doalg.data.columns import MISSING, Column, TableReader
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


def in_study(graph: NamedNodes, arguments: Mapping[str, Any], estimating: Callable[..., Estimate]) -> Estimate:
    """`arguments` are those of `estimate`, which is `estimating`. A column without periods is read in period 0."""
    _require_fitting(graph, arguments)
    given = dict(arguments)
    source, time, unit = (given.pop(field) for field in ("table", "time", "unit"))
    design = [given[field] for field in ("weights", "cluster", "strata") if isinstance(given[field], str)]
    places = {name: (name, 0) for name in (*design, *graph.nodes)}
    places |= {name: (parts.variable, parts.period) for name in graph.nodes if (parts := timed(name))}
    categorical, continuous = (tuple(map(variable_of, listed_names(given[f]))) for f in ("categorical", "continuous"))
    names = list(dict.fromkeys([time, unit, *(variable for variable, _ in places.values())]))
    table = Table(source, names, Reading(categorical=categorical, continuous=continuous))
    line = timeline_of(table, time, unit)
    starts = np.flatnonzero(np.diff(line.units, prepend=-1))

    def column(name: str) -> Column:
        variable, period = places[name]
        stored = table.columns([variable])[variable]
        rows = np.minimum(starts + period, len(line.order) - 1)
        is_seen = (line.units[rows] == line.units[starts]) & (line.before[rows] == period) & (rows == starts + period)
        if not is_seen.any():
            raise DataError(
                f"The graph has {name}, but no unit has {period + 1} consecutive periods in {time}.", "time"
            )
        empty = np.nan if stored.levels is None else MISSING
        values = stored.values[line.order[rows]]
        return stored._replace(values=values if is_seen.all() else np.where(is_seen, values, empty))

    def read(wanted: Iterable[str]) -> list[list[Column]]:
        return [[*map(column, wanted)]]

    for field in ("categorical", "continuous"):
        given[field] = in_every_period(listed_names(given[field]), graph.nodes)
    header = [name for name, (variable, _) in places.items() if table.has(variable)]
    found = estimating(**given, table=TableReader(header, read))
    note = f"A period is a step of {line.step} in {time}, and period 0 is the first row of each {unit}."
    return Estimate.of(replace(found, notes=(note, *table.notes(), *found.notes)))
