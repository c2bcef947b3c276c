"""The weights that make a stage's rows stand for the points at which it is needed.

A weight is a ratio of densities, and no density is estimated: Bayes' rule makes it a classifier's odds.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Floats, Ints, grouped
from doalg.estimation.debiasing.stages import Stage
from doalg.estimation.samples import Variate
from doalg.expr.tree import Events


class Classified(NamedTuple):
    """Each point's chance of the label, by the chosen learner and by the default one.

    `strays` is how many of the labelled points would, by luck alone, lie beyond the others in the default one's fit.
    """

    chances: Floats
    smooth: Floats
    strays: float


# From inputs, labels, weights and the pool's rows.
Classifier = Callable[[Sequence[Variate], Floats, Floats, Ints], Classified]


def density_ratios(
    stage: Stage, before: Stage | None, masses: Floats, columns: Callable[[str], Variate], classify: Classifier
) -> tuple[Floats, float]:
    """Weights on the stage's own points, and the share of the `masses` that lies beyond them all by more than chance.

    A dose is left out: it has no density at a point, and the calibration that follows deals with it.
    """
    if len(stage.inputs) == len(stage.doses) or not masses.any():
        return stage.own.weights * masses.sum() / stage.own.weights.sum(), 0.0
    if before is None:
        weights, gap = _by_cells(stage, masses), 0.0
    elif _continues(stage, before):
        weights, gap = _by_propensity(stage, before, masses, columns, classify)
    else:
        weights, gap = _by_odds(stage, masses, classify)
    return weights * masses.sum() / max(weights.sum(), 1e-300), gap / masses.sum()


def _by_cells(stage: Stage, masses: Floats) -> Floats:
    """The first stage has no inputs but the categories that policies choose, so it can count its rows in each."""
    cells = cells_of(stage, tuple([symbol for symbol in stage.inputs if symbol not in stage.doses]))
    own, wanted = cells[: stage.own.size], cells[stage.own.size :]
    ratios = np.bincount(wanted, masses, cells.max() + 1)[own] / np.bincount(own, stage.own.weights)[own]
    return np.asarray(stage.own.weights * ratios)


def cells_of(stage: Stage, symbols: Events) -> Ints:
    """The combination of categories at each own point and then at each wanted one."""
    pairs = zip(stage.own.inputs(symbols), stage.wanted.inputs(symbols), strict=True)
    return grouped([own.then(wanted).values for own, wanted in pairs], stage.own.size + stage.wanted.size)[0]


def _continues(stage: Stage, before: Stage) -> bool:
    """Whether the rows are some of those before, and their regression reads all that was drawn or read there."""
    history = {
        *before.term.events,
        *(event for policy in stage.link.policies for event in policy.reads if event.symbol),
    }
    carries = stage.link.carried or before.link.carried
    return stage.table == before.table and not carries and history <= set(stage.term.given)


def _by_propensity(
    stage: Stage, before: Stage, masses: Floats, columns: Callable[[str], Variate], classify: Classifier
) -> tuple[Floats, float]:
    """A row that follows the regime keeps its weight, over the chance that it would (Robins 1986)."""
    own, wanted = stage.own, stage.wanted
    earlier, places = np.unique(stage.origins, return_inverse=True)
    points = before.own.take(earlier) if len(earlier) < before.own.size else before.own
    inputs = points.inputs(tuple([symbol for symbol in stage.inputs if symbol in points.columns]))
    chosen = [p.of for p in stage.link.policies if p.of in stage.inputs and p.of not in stage.doses]
    regimes, members = grouped([np.asarray(wanted.columns[symbol].codes) for symbol in chosen], wanted.size)
    weights, gap = np.zeros(own.size), 0.0
    for regime, member in enumerate(members):
        follows = np.isin(points.rows, own.rows)
        for symbol in chosen:
            follows &= columns(symbol.var).values[points.rows] == wanted.columns[symbol].values[member]
        assigned = np.flatnonzero(regimes == regime)
        if not follows.any():
            gap += masses[assigned].sum()
            continue
        fit = classify(inputs, follows.astype(float), points.weights, points.rows)
        kept = assigned[follows[places[assigned]]]
        shares = masses[kept] / fit.chances[places[kept]].clip(1e-12)
        weights += np.bincount(own.rows.searchsorted(wanted.rows[kept]), shares, own.size)
        gap += mass_beyond(masses[assigned], fit.smooth[places[assigned]], fit.smooth[follows], fit.strays)
    return weights, gap


def _by_odds(stage: Stage, masses: Floats, classify: Classifier) -> tuple[Floats, float]:
    """The odds that a point is a wanted one and not an own one."""
    own, wanted = stage.own, stage.wanted
    symbols = tuple([symbol for symbol in stage.inputs if symbol not in stage.doses])
    inputs = [first.then(second) for first, second in zip(own.inputs(symbols), wanted.inputs(symbols), strict=True)]
    labels = np.repeat([1.0, 0.0], [own.size, wanted.size])
    weights = np.concatenate([own.weights / own.weights.mean(), masses / masses.mean()])
    fit = classify(inputs, labels, weights, np.concatenate([own.rows, wanted.rows]))
    chances = fit.chances[: own.size].clip(1e-12)
    gap = mass_beyond(masses, fit.smooth[own.size :], fit.smooth[: own.size], fit.strays)
    return own.weights * (1 - chances) / chances, gap


def mass_beyond(masses: Floats, chances: Floats, reached: Floats, strays: float) -> float:
    """The mass of the points with less chance of a label than any that has it, over what luck would put there."""
    luck = masses.sum() * min(strays / len(reached), 0.5)
    return max(float(masses[chances < reached.min() * (1 - 1e-6)].sum() - luck), 0.0)
