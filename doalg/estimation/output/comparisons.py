"""The rows behind each mean of an estimate, beside the population that their weights make them stand for."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from doalg.criteria.adjustment import Adjustment
from doalg.data.columns import MISSING
from doalg.data.counts import Counts
from doalg.data.keys import Floats, Ints, grouped
from doalg.data.spellings import level_of, setting
from doalg.estimation.contrasts import as_contrast
from doalg.estimation.debiasing.modelled import Workings
from doalg.estimation.results import Tabulation
from doalg.estimation.samples import Variate
from doalg.expr.tree import Event, Term
from doalg.expr.walk import terms


class Comparison(NamedTuple):
    """Points with `columns`, under the weights `before` and `after`, and the `target` columns under their `masses`.

    A point is a row, a copy of one, or a cell of a table; `units` numbers the rows or cells. Each of these is worth
    `sizes` rows of equal weight. The weights of `dosed` rows pick out a dose, and balance them by construction.
    """

    label: str
    observations: int
    units: Ints
    sizes: Floats | float
    columns: Sequence[Variate]
    before: Floats
    after: Floats
    target: Sequence[Variate]
    masses: Floats
    dosed: bool = False
    complete_cases: bool = False


def covariates_of(source: Workings | Tabulation) -> list[Variate]:
    if isinstance(source, Workings):
        read = (e.var for each in source.reweightings for e in each.term.given if e.symbol and e.var in each.covariates)
        return [source.pool.columns[name] for name in dict.fromkeys(read)]
    asked = {event.var for term in terms(source.query) for event in term.events}
    asked |= {setting.var for term in terms(source.query) for event in term.events for setting in event.world}
    found = {name: _cells(counts, name) for counts in source.counts for name in _counted(counts) if name not in asked}
    return list(found.values())


def _counted(counts: Counts) -> list[str]:
    """The categorical columns of one table. Its `levels` are pooled with the other tables'."""
    measured = counts.measure.name if counts.measure else None
    return [name for name in counts.levels if name in counts.codes and name != measured]


def comparisons_of(source: Workings | Tabulation) -> list[Comparison]:
    if isinstance(source, Workings):
        found = _modelled(source) if source.weighed else []
    else:
        names = [column.name for column in covariates_of(source)]
        found = [each for term in terms(source.query) for each in _tabulated(source, term, names)]
    # Rows that no covariate reweights are listed only where there is nothing else to say.
    return [each for each in found if each.columns or each.dosed or each.complete_cases] or found


def _settings(events: Sequence[Event]) -> list[str]:
    return [setting(event.var, event.value) for event in events if not event.symbol]


def _modelled(workings: Workings) -> list[Comparison]:
    found, pool = [], workings.pool
    for before, each in pairwise(workings.reweightings[:1] + workings.reweightings):
        if not ((each.term.given or each.complete_cases) and each.target_weights.any()):
            continue
        # The others are set by a policy or carried from further back, so the target's rows do not hold their values.
        known = each.term.given if each.complete_cases else before.term.events
        read = [event.var for event in each.term.given if event in known and event.symbol]
        columns = [pool.columns[name] for name in read if name in each.covariates and not each.doses]
        assigned = [f"{event.var} as set" for event in each.term.given if event.symbol and event.var not in read]
        if len(assigned) > 2:
            assigned = [f"{len(assigned)} variables as set"]
        units = np.unique(each.rows, return_inverse=True)[1]
        labels = [*_settings(each.term.given), *assigned, *(["complete cases"] if each.complete_cases else [])]
        comparison = Comparison(
            ", ".join(labels) or "all",
            int(units.max()) + 1,
            units,
            1.0,
            [column.take(each.rows) for column in columns],
            pool.weights[each.rows],
            # A dose has no propensity: all of its weights come from the calibration.
            each.weights if each.doses else each.inverse_propensities,
            [column.take(each.target_rows) for column in columns],
            each.target_weights,
            bool(each.doses),
            each.complete_cases,
        )
        found.append(comparison)
    return found


def _cells(counts: Counts, name: str) -> Variate:
    return Variate(name, None, counts.levels[name], counts.codes[name], nominal=True)


def _tabulated(source: Tabulation, term: Term, names: Sequence[str]) -> list[Comparison]:
    """The plug-in of an adjustment formula weights each row by the inverse of its arm's share of its stratum."""
    if (contrast := as_contrast(term)) is None or source.graph is None or any(e.symbol for e in contrast.group):
        return []
    counts, group = source.counts[0], [event.var for event in contrast.group]
    adjustment = Adjustment(source.graph.marked(adjusted=()), contrast.treatment, contrast.outcome.var)
    if not {contrast.treatment, *names, *group}.issubset(_counted(counts)) or not adjustment.test([*names, *group]):
        return []

    def having(events: Sequence[Event]) -> Ints:
        kept = np.all([codes != MISSING for codes in counts.codes.values()], axis=0)
        for event in events:
            kept &= counts.codes[event.var] == level_of(event.var, counts.levels[event.var], event.value)
        return np.flatnonzero(kept)

    strata = grouped([counts.codes[name] + 1 for name in names], len(counts.sizes))[0]
    columns, count = [_cells(counts, name) for name in names], int(strata.max()) + 1
    target = having([*contrast.group, *filter(None, [contrast.among])])
    wanted = np.bincount(strata[target], counts.totals[target], count)
    arm = contrast.arms[term]
    found = []
    for value in counts.levels[contrast.treatment] if arm.symbol else [arm.value]:
        events = [Event(contrast.treatment, value=value), *contrast.group]
        if not len(own := having(events)):
            continue
        totals = counts.totals[own]
        comparison = Comparison(
            ", ".join(_settings(events)),
            round(counts.sizes[own].sum()),
            np.arange(len(own)),
            totals**2 / counts.squares[own],
            [column.take(own) for column in columns],
            totals,
            totals * wanted[strata[own]] / np.bincount(strata[own], totals)[strata[own]],
            [column.take(target) for column in columns],
            counts.totals[target],
        )
        found.append(comparison)
    return found
