"""Estimates in a stationary series or a panel.

Each run of consecutive periods becomes one row of a window's nodes, and is estimated as any table is. Those rows
overlap and depend on each other, so the interval comes from `series_clusters`. Folds and bootstrap samples keep those
whole.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from doalg.answers.identify import identify
from doalg.answers.kinds import Identified, NotIdentifiable, Unknown
from doalg.api.series_posing import pose_in_series
from doalg.data.columns import MISSING, Column, TableReader
from doalg.data.keys import Ints
from doalg.data.period_rows import Timeline, timeline_of
from doalg.data.tables import Reading, Table
from doalg.errors import DataError, QueryError
from doalg.estimation.designs import instrument_hint
from doalg.estimation.output.presentation import Estimate
from doalg.estimation.results import STRETCHES
from doalg.estimation.series_clusters import (
    SeriesClusters,
    clusters_of,
    longer_stretches,
    may_last,
    shared_times,
    with_shocks,
)
from doalg.expr.walk import bodies, events_in
from doalg.graph.diagram import Diagram, listed_names
from doalg.graph.lags import LaggedGraph
from doalg.graph.period_names import in_every_period, timed, variable_of
from doalg.graph.windows import Stretch, Window, require_stationary, stretch_of, window_of
from doalg.problem import Problem

# Parents of the outcome that the formula does not need are worth this share of the rows.
_SPARE_ROWS = 0.1
_MOST_TRIES = 12
_REFUSED = {
    "counts": "A row is one unit in one period, so it cannot stand for several. Leave `counts` out.",
    "strata": "With lags, doalg takes no `strata`. Leave it out.",
}

Answer = Identified | NotIdentifiable | Unknown


def _require_fitting(arguments: Mapping[str, Any]) -> None:
    if arguments["time"] is None:
        raise QueryError(
            "The graph has lags, so name the column of times in `time` and, for a panel, that of units in `unit`.",
            "time",
        )
    for field in ("time", "unit"):
        if not isinstance(arguments[field], str | None):
            raise QueryError(f"`{field}` takes the name of one column. Add its values to the table as one.", field)
    for field, message in _REFUSED.items():
        if arguments[field] is not None:
            raise QueryError(message, field)
    if arguments["cluster"] is not None and arguments["unit"] is None:
        raise QueryError("With lags, `cluster` groups the units of a panel. Give `unit`, or leave it out.", "cluster")
    if arguments["method"] == "plug-in":
        raise QueryError("The plug-in takes the rows to be independent. With lags, leave `method` out.", "method")


def _shortest(series: LaggedGraph, answer: Identified, chosen: list[str]) -> Stretch:
    """The fewest periods that give a formula. In a short panel, each one more would cost many of the rows."""
    asked = stretch_of([*answer.problem.variables, *chosen])
    used = asked.covering(event.var for event in events_in(bodies(answer.estimand)))
    for stretch in map(asked.earlier, range(min(asked.first - used.first, _MOST_TRIES))):
        if isinstance(identify(Diagram(window_of(series, stretch).parts), answer.query, budget=0), Identified):
            return stretch
    return used


def _stretch(needed: Stretch, wanted: Stretch, line: Timeline, time: str) -> Stretch:
    most = len(line.ends(len(needed.periods)))
    if not most:
        raise DataError(
            f"The formula needs {len(needed.periods)} consecutive periods, and no run in {time} is that long. "
            f"A period is a step of {line.step}, the shortest there is.",
            "time",
        )
    return wanted if len(line.ends(len(wanted.periods))) >= (1 - _SPARE_ROWS) * most else needed


def _measured(series: LaggedGraph, problem: Problem, table: Table, budget: int | None) -> tuple[LaggedGraph, Answer]:
    """The series, with the variables hidden that have no column, and the answer in it."""
    absent = [name for name in series.observed if not table.has(name)]
    if asked := [name for name in map(variable_of, problem.variables) if name in absent]:
        raise DataError(table.absence(asked[0]))
    answer = identify(series, problem.query, budget=budget)
    if not (absent and isinstance(answer, Identified)):
        return series, answer
    series = series.marked(latent=[*series.latent, *absent])
    if not isinstance(without := identify(series, problem.query, budget=budget), Identified):
        used = {variable_of(event.var) for event in events_in(bodies(answer.estimand))}
        raise DataError(table.absence(next((name for name in absent if name in used), absent[0])))
    return series, without


def in_series(
    series: LaggedGraph,
    arguments: Mapping[str, Any],
    estimating: Callable[..., Estimate],
    unidentified: Callable[[NotIdentifiable | Unknown, str], Exception],
) -> Estimate:
    """`arguments` are those of `estimate`, which is `estimating`."""
    _require_fitting(arguments)
    given = dict(arguments)
    del given["graph"]
    query, source, time, unit = (given.pop(field) for field in ("query", "table", "time", "unit"))
    problem = pose_in_series(series, query, given["data"], given["missing"], given["assume"])
    chosen = [*listed_names(given["adjust"]), *listed_names(given["using"])]
    require_stationary(series, chosen)
    kinds = [tuple(map(variable_of, listed_names(given[field]))) for field in ("categorical", "continuous")]
    labels = [name for name in (time, unit, given["cluster"]) if name is not None]
    table = Table(
        source, list(dict.fromkeys([*series.nodes, *labels])), Reading(given["weights"], None, kinds[0], kinds[1])
    )
    measured, answer = _measured(series, problem, table, given["budget"])
    assert isinstance(answer.problem.graph, Window)
    wanted = answer.problem.graph.stretch.covering(chosen)
    if isinstance(answer, Identified):
        needed = _shortest(measured, answer, chosen)
    elif given["method"] == "instrument":
        needed = wanted
    else:
        raise unidentified(answer, instrument_hint(window_of(measured, wanted), problem.query))
    line = timeline_of(table, time, unit)
    stretch = _stretch(needed, wanted, line, time)
    window, ends = window_of(measured, stretch), line.ends(len(stretch.periods))
    ancestors = set(map(variable_of, window.ancestors(problem.variables)))
    causes = ancestors - measured.latent
    clusters = SeriesClusters(given["cluster"], None)
    if given["cluster"] is None:
        columns = table.columns(sorted(causes))
        has_traits = may_last(measured, ancestors - causes)
        clusters = clusters_of(line, ends, {name: columns[name] for name in causes}, unit, has_traits)
    for field, names in zip(("categorical", "continuous"), kinds, strict=True):
        given[field] = in_every_period([name for name in names if name in series.index], window.nodes)
    # A search for instruments looks at columns that it may then do without.
    takes_gaps = given["drop_missing"] or given["method"] == "instrument"

    def estimated(clusters: SeriesClusters) -> Estimate:
        rows = _window_rows(table, window, line, ends, clusters, takes_gaps)
        return estimating(Diagram(window.parts), problem.query, rows, **given | {"cluster": clusters.name})

    found, notes = estimated(clusters), [_rows_note(line, stretch, time)]
    if clusters.lasting:
        name, memory = clusters.lasting
        notes.append(
            f"{name} takes about {math.ceil(memory):,} periods to forget its past, which is long for these data. If it "
            "has a trend, the series is not stationary."
        )
        if given["bootstrap"] != 0 and (longer := longer_stretches(found, line.units[ends], name, memory)) is not None:
            found = estimated(clusters._replace(labels=longer))
    if unit is not None and given["bootstrap"] != 0:
        outcomes = list(dict.fromkeys(map(variable_of, problem.outcomes)))
        columns = table.columns(outcomes)
        values = (np.asarray(columns[name].values[line.order[ends]], float) for name in outcomes)
        if (times := shared_times(line.periods[ends], values)) is not None:
            found = with_shocks(found, estimated(SeriesClusters(STRETCHES, times)), int(times.max()) + 1, problem.query)
    notes += [*table.notes(), *table.lacking_notes(series.present)]
    alike = "the same law holds in every period: the series has no trend, season or break that the graph leaves out."
    return Estimate.of(replace(found, assumptions=(*found.assumptions, alike), notes=(*notes, *found.notes)))


def _window_rows(
    table: Table, window: Window, line: Timeline, ends: Ints, clusters: SeriesClusters, takes_gaps: bool
) -> TableReader:
    """A column for each measured node. A row's weight and its cluster are those of its last period."""
    places = {name: (name, 0) for name in (*table.reading.multipliers, clusters.name)}
    for node in window.observed:
        parts = timed(node)
        assert parts
        places[node] = parts.variable, window.stretch.last - parts.period

    def read(wanted: Iterable[str]) -> list[list[Column]]:
        made = {} if clusters.labels is None else {clusters.name: Column(clusters.labels)}
        stored = table.columns(list(dict.fromkeys(places[name][0] for name in wanted if name not in made)))
        for name in wanted:
            if name not in made:
                variable, back = places[name]
                made[name] = stored[variable]._replace(values=stored[variable].values[line.order[ends - back]])
                if not takes_gaps:
                    _require_whole(name, made[name])
        return [[made[name] for name in wanted]]

    return TableReader(list(places), read)


def _require_whole(name: str, column: Column) -> None:
    if lacking := int(np.sum(np.isnan(column.values) if column.levels is None else column.values == MISSING)):
        raise DataError(
            f"{name} is missing in {lacking:,} of the observations, and leaving them out can bias the result. Fill the "
            "cells or, if they are missing completely at random, set `drop_missing`."
        )


def _rows_note(line: Timeline, stretch: Stretch, time: str) -> str:
    words = f"A period is a step of {line.step} in {time}, and an observation is a run of {stretch}."
    if not line.gaps:
        return words
    gaps = "one gap" if line.gaps == 1 else f"{line.gaps:,} gaps"
    return f"{words} No run reaches across the {gaps} in time, which must say nothing of the values."
