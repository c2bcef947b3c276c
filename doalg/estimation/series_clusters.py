"""What the interval of a series or a panel takes to be independent.

That is a panel's units, or a few long stretches of time with Student's quantile (Bester, Conley and Hansen 2011).
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from doalg.data.columns import Column
from doalg.data.keys import Floats, Ints, grouped
from doalg.data.period_rows import Timeline
from doalg.errors import DataError
from doalg.estimation.margins import bounded_row, span_of
from doalg.estimation.output.presentation import Estimate
from doalg.estimation.results import STRETCHES
from doalg.estimation.variances import t_quantile
from doalg.expr.tree import Expr
from doalg.graph.lags import LaggedGraph

FEWEST_CLUSTERS, MOST_STRETCHES = 8, 40
# A stretch is this many times as long as the series' memory, if that leaves enough stretches.
_MEMORIES = 20
_FEWEST_MEMORIES = 4
# Where an estimate's error lasts longer than that allows, it gets this many stretches or, failing that, no interval.
_FEWEST_STRETCHES = 4
# With hidden traits. Two units of about the same length count as this many.
_FEWEST_UNITS = 1.9
# The levels at which a panel's outcome, and then an estimate's error, are found to have shocks that all units share.
_CLEAR_SHOCK, _LIKELY_SHOCK = 0.01, 0.1


class SeriesClusters(NamedTuple):
    """What the interval takes to be independent: the column `name`, with `labels` unless the table has it.

    `lasting` is a variable whose memory is long for the stretches of time, with that memory.
    """

    name: str
    labels: Ints | None
    lasting: tuple[str, float] | None = None


def _memory(values: Floats) -> float:
    """The integrated autocorrelation time, by Geyer's (1992) initial positive sequence."""
    centred = np.nan_to_num(values - np.nanmean(values)) if np.isfinite(values).any() else np.zeros(1)
    if not (scale := np.abs(centred).max()):
        return 1.0
    covariances = np.fft.irfft(np.abs(np.fft.rfft(centred / scale, 2 * len(centred))) ** 2)[: len(centred) // 2 * 2]
    pairs = covariances.reshape(-1, 2).sum(axis=1)
    return max(1.0, float(2 * pairs[np.minimum.accumulate(pairs) > 0].sum() / covariances[0] - 1))


def may_last(series: LaggedGraph, hidden: Collection[str]) -> bool:
    """Whether some of the hidden variables hand themselves on without end, as a unit's fixed traits do."""
    edges = {(a, b) for a, ends, b, _ in series.all_edges if ends == "-->" and a in hidden and b in hidden}
    # Taking away the edges that nothing leads into leaves those on and after a loop.
    while first := {a for a, _ in edges} - {b for _, b in edges}:
        edges = {(a, b) for a, b in edges if a not in first}
    return bool(edges)


def clusters_of(
    line: Timeline, ends: Ints, columns: Mapping[str, Column], unit: str | None, has_traits: bool
) -> SeriesClusters:
    """Stretches of one unit share its traits, and a faint trait does not show in the series' memory."""
    units = line.units[ends]
    sizes = np.bincount(units)
    if unit is not None and sizes.sum() ** 2 >= (_FEWEST_UNITS if has_traits else FEWEST_CLUSTERS) * (sizes @ sizes):
        return SeriesClusters(unit, None)
    if len(ends) < 2 * FEWEST_CLUSTERS:
        raise DataError(f"Only {len(ends)} periods have all that comes before them, which is too few for an estimate.")
    rows = line.order[ends]
    memory, name = max((_memory(np.asarray(column.values[rows], float)), name) for name, column in columns.items())
    count = min(max(int(len(ends) / (_MEMORIES * memory)), FEWEST_CLUSTERS), MOST_STRETCHES)
    is_short = len(ends) < FEWEST_CLUSTERS * _FEWEST_MEMORIES * memory
    return SeriesClusters(STRETCHES, _stretches(units, count), (name, memory) if is_short else None)


def _stretches(units: Ints, count: int) -> Ints:
    """About so many labels, for runs of equal length within the units."""
    sizes = np.bincount(units)
    pieces = np.maximum(np.round(count * sizes / len(units)), 1).astype(np.intp)
    ranks = np.arange(len(units)) - (sizes.cumsum() - sizes)[units]
    return grouped([units, ranks * pieces[units] // sizes[units]], len(units))[0]


def longer_stretches(found: Estimate, units: Ints, name: str, memory: float) -> Ints | None:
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


def shared_times(periods: Ints, outcomes: Iterable[Floats]) -> Ints | None:
    """Stretches of time that cut across a panel's units, if an outcome's mean moves from period to period."""
    ranks, memories = np.unique(periods, return_inverse=True)[1], []
    count = int(ranks.max()) + 1
    for values in outcomes if 1 < count <= len(ranks) / 2 else ():
        centred = np.nan_to_num(values - np.nanmean(values))
        totals, sizes = np.bincount(ranks, centred), np.bincount(ranks)
        between = float(totals @ (totals / sizes))
        within = float(centred @ centred) - between
        if between / (count - 1) > within / (len(ranks) - count) * _by_chance(count - 1, _CLEAR_SHOCK):
            memories.append(_memory(totals / sizes))
    if not memories:
        return None
    stretches = min(max(int(count / max(memories) ** 2), _FEWEST_STRETCHES), count)
    return np.asarray(ranks * stretches // count)


def with_shocks(found: Estimate, by_time: Estimate, stretches: int, query: Expr) -> Estimate:
    """`found`, and wider where its error differs more among the stretches of `by_time` than chance would have it.

    The two variances add (Cameron, Gelbach and Miller 2011). A comparison within periods seldom needs the second.
    """
    quantile = t_quantile(found.confidence, stretches - 1) * math.sqrt(_by_chance(stretches - 1, _LIKELY_SHOCK))
    rows, span = list(found.rows), span_of(query, found.workings.pool.columns if found.workings else {})
    for number, (row, other) in enumerate(zip(found.rows, by_time.rows, strict=True)):
        assert row.interval and other.interval
        if found.workings is None:
            noise = (row.interval[1] - row.interval[0]) / (2 * t_quantile(found.confidence, math.inf))
        else:
            noise = float(np.linalg.norm(found.workings.influence[number]))
        if other.interval[1] - other.interval[0] > 2 * quantile * noise:
            below, above = (
                math.hypot(own - row.value, end - other.value)
                for own, end in zip(row.interval, other.interval, strict=True)
            )
            rows[number] = bounded_row(row.at, row.value, (row.value - below, row.value + above), span)
    if rows == list(found.rows):
        return found
    note = f"The units rise and fall together, so the interval also allows for shocks to {stretches:,} {STRETCHES}."
    return replace(found, rows=tuple(rows), notes=(note, *found.notes))


def _by_chance(freedom: int, level: float) -> float:
    """The factor by which a variance with this freedom is too large, so seldom."""
    from scipy.special import chdtri

    return float(chdtri(freedom, level)) / freedom
