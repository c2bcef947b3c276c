"""Estimates in a stationary series or a panel.

Each run of consecutive periods becomes one row of a window's nodes, and is estimated as any table is. Those rows
overlap and depend on each other, so the interval comes from clusters: a panel's units, or a few long stretches of time
with Student's quantile (Bester, Conley and Hansen 2011). Folds and bootstrap samples keep the clusters whole.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from doalg.answers.identify import identify
from doalg.answers.kinds import Identified, NotIdentifiable, Unknown
from doalg.api.series_posing import pose_in_series
from doalg.data.columns import MISSING, Column, TableReader
from doalg.data.keys import Floats, Ints, grouped
from doalg.data.period_rows import Timeline, timeline_of
from doalg.data.tables import Reading, Table
from doalg.errors import DataError, QueryError
from doalg.estimation.designs import instrument_hint
from doalg.estimation.output.presentation import Estimate
from doalg.estimation.results import STRETCHES
from doalg.expr.walk import bodies, events_in
from doalg.graph.diagram import Diagram, listed_names
from doalg.graph.lags import LaggedGraph
from doalg.graph.period_names import in_every_period, timed, variable_of
from doalg.graph.windows import Stretch, Window, require_stationary, stretch_of, window_of
from doalg.problem import Problem

FEWEST_CLUSTERS, MOST_STRETCHES = 8, 40
# A stretch is this many times as long as the series' memory, if that leaves enough stretches.
_MEMORIES = 20
_FEWEST_MEMORIES = 4
# Where an estimate's error lasts longer than that allows, it gets this many stretches or, failing that, no interval.
_FEWEST_STRETCHES = 4
# Parents of the outcome that the formula does not need are worth this share of the rows.
_SPARE_ROWS = 0.1
_MOST_TRIES = 12
# With hidden traits. Two units of about the same length count as this many.
_FEWEST_UNITS = 1.9
_REFUSED = {
    "counts": "A row is one unit in one period, so it cannot stand for several. Leave `counts` out.",
    "strata": "With lags, doalg takes no `strata`. Leave it out.",
}

Answer = Identified | NotIdentifiable | Unknown


class _Clusters(NamedTuple):
    """What the interval takes to be independent: the column `name`, with `labels` unless the table has it.

    `lasting` is a variable whose memory is long for the stretches of time, with that memory.
    """

    name: str
    labels: Ints | None
    lasting: tuple[str, float] | None = None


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


def _memory(values: Floats) -> float:
    """The integrated autocorrelation time, by Geyer's (1992) initial positive sequence."""
    centred = np.nan_to_num(values - np.nanmean(values)) if np.isfinite(values).any() else np.zeros(1)
    if not (scale := np.abs(centred).max()):
        return 1.0
    covariances = np.fft.irfft(np.abs(np.fft.rfft(centred / scale, 2 * len(centred))) ** 2)[: len(centred) // 2 * 2]
    pairs = covariances.reshape(-1, 2).sum(axis=1)
    return max(1.0, float(2 * pairs[np.minimum.accumulate(pairs) > 0].sum() / covariances[0] - 1))


def _may_last(series: LaggedGraph, hidden: Collection[str]) -> bool:
    """Whether some of the hidden variables hand themselves on without end, as a unit's fixed traits do."""
    edges = {(a, b) for a, ends, b, _ in series.all_edges if ends == "-->" and a in hidden and b in hidden}
    # Taking away the edges that nothing leads into leaves those on and after a loop.
    while first := {a for a, _ in edges} - {b for _, b in edges}:
        edges = {(a, b) for a, b in edges if a not in first}
    return bool(edges)


def _clusters(
    line: Timeline, ends: Ints, columns: Mapping[str, Column], unit: str | None, has_traits: bool
) -> _Clusters:
    """Stretches of one unit share its traits, and a faint trait does not show in the series' memory."""
    units = line.units[ends]
    sizes = np.bincount(units)
    if unit is not None and sizes.sum() ** 2 >= (_FEWEST_UNITS if has_traits else FEWEST_CLUSTERS) * (sizes @ sizes):
        return _Clusters(unit, None)
    if len(ends) < 2 * FEWEST_CLUSTERS:
        raise DataError(f"Only {len(ends)} periods have all that comes before them, which is too few for an estimate.")
    rows = line.order[ends]
    memory, name = max((_memory(np.asarray(column.values[rows], float)), name) for name, column in columns.items())
    count = min(max(int(len(ends) / (_MEMORIES * memory)), FEWEST_CLUSTERS), MOST_STRETCHES)
    is_short = len(ends) < FEWEST_CLUSTERS * _FEWEST_MEMORIES * memory
    return _Clusters(STRETCHES, _stretches(units, count), (name, memory) if is_short else None)


def _stretches(units: Ints, count: int) -> Ints:
    """About so many labels, for runs of equal length within the units."""
    sizes = np.bincount(units)
    pieces = np.maximum(np.round(count * sizes / len(units)), 1).astype(np.intp)
    ranks = np.arange(len(units)) - (sizes.cumsum() - sizes)[units]
    return grouped([units, ranks * pieces[units] // sizes[units]], len(units))[0]


def _longer_stretches(found: Estimate, units: Ints, name: str, memory: float) -> Ints | None:
    """Those that the estimate needs, if its error lasts too. Most do not: an adjustment takes the past away."""
    if (workings := found.workings) is not None:
        memory = max(_memory(shares[workings.pool.places.argsort()]) for shares in workings.influence)
    if (count := int(len(units) / (_FEWEST_MEMORIES * memory))) >= FEWEST_CLUSTERS:
        return None
    if count < _FEWEST_STRETCHES:
        raise DataError(
            f"The error of this estimate lasts about {math.ceil(memory):,} periods, and {len(units):,} are too few to "
            f"show how large it is. If {name} has a trend or wanders, use its changes from period to period. For the "
            "number alone, set `bootstrap` to 0."
        )
    return _stretches(units, _FEWEST_STRETCHES)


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
    clusters = _Clusters(given["cluster"], None)
    if given["cluster"] is None:
        columns = table.columns(sorted(causes))
        has_traits = _may_last(measured, ancestors - causes)
        clusters = _clusters(line, ends, {name: columns[name] for name in causes}, unit, has_traits)
    for field, names in zip(("categorical", "continuous"), kinds, strict=True):
        given[field] = in_every_period([name for name in names if name in series.index], window.nodes)
    # A search for instruments looks at columns that it may then do without.
    takes_gaps = given["drop_missing"] or given["method"] == "instrument"

    def estimated(clusters: _Clusters) -> Estimate:
        rows = _window_rows(table, window, line, ends, clusters, takes_gaps)
        return estimating(Diagram(window.parts), problem.query, rows, **given | {"cluster": clusters.name})

    found, notes = estimated(clusters), [_rows_note(line, stretch, time)]
    if clusters.lasting:
        name, memory = clusters.lasting
        notes.append(
            f"{name} takes about {math.ceil(memory):,} periods to forget its past, which is long for these data. If it "
            "has a trend, the series is not stationary."
        )
        if given["bootstrap"] != 0 and (longer := _longer_stretches(found, line.units[ends], name, memory)) is not None:
            found = estimated(clusters._replace(labels=longer))
    notes += [*table.notes(), *table.lacking_notes(series.present)]
    alike = "the same law holds in every period: the series has no trend, season or break that the graph leaves out."
    return Estimate.of(replace(found, assumptions=(*found.assumptions, alike), notes=(*notes, *found.notes)))


def _window_rows(
    table: Table, window: Window, line: Timeline, ends: Ints, clusters: _Clusters, takes_gaps: bool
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
