"""The slopes of a linear bridge on the outcome's proxies: two-stage least squares, with the others for instruments.

All that is first rid of the covariates, so that their fit has no first-order effect (Chernozhukov et al. 2018).
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from doalg.data.column_checks import require_numbers
from doalg.data.keys import Floats, Ints
from doalg.data.spellings import setting
from doalg.errors import DataError, listed
from doalg.estimation.debiasing.debiased import ChainEstimate
from doalg.estimation.learning.learners import Learners
from doalg.estimation.moments.linear import EXHAUSTED, WEAK, side_by_side
from doalg.estimation.pooling import Pool
from doalg.estimation.sources import SampledLaw, located
from doalg.expr.tree import Bridge, Event, Events, Term, bare

# The proxies are taken to vary together in a direction if chance alone would do as well less often than this.
CHANCE = 0.05
# A direction that they miss is cause for a refusal only if it is this clear.
_CLEAR = 0.01


class UnrelatedProxiesError(DataError):
    """The two kinds of proxy do not vary together, so the bridge equation says nothing."""


class _Solved(NamedTuple):
    slopes: Floats
    shares: Floats
    denominator: Floats
    notes: tuple[str, ...]


class _Directions(NamedTuple):
    """The canonical correlations of the two kinds of proxy in some `rows`, with the axes of each kind.

    `proxies` and `instruments` are whitened residuals, and `scale` made the former. `size` is the freedom left.
    """

    rows: Ints
    weights: Floats
    residuals: Callable[[Floats], Floats]
    proxies: Floats
    scale: Floats
    instruments: Floats
    left: Floats
    correlations: Floats
    right: Floats
    size: float

    def rank(self, level: float) -> int:
        """How many correlations are not 0, by Anderson's (1951) test. Inverting the rest would invert noise."""
        from scipy.special import chdtrc

        for rank in range(len(self.correlations)):
            statistic = -self.size * np.log((1 - self.correlations[rank:] ** 2).clip(EXHAUSTED)).sum()
            if chdtrc((self.instruments.shape[1] - rank) * (self.proxies.shape[1] - rank), statistic) > level:
                return rank
        return len(self.correlations)


@dataclass(frozen=True)
class Slopes:
    """A slope is asked for as a bridge `at` one of the `features`: a category's indicator, or else a proxy's number.

    The bridge's own conditions pick the rows, and the `covariates` are held fixed within them. The graph gives both
    kinds of proxy this many `hidden` causes in common.
    """

    sources: Sequence[SampledLaw]
    features: list[Events]
    instruments: list[Events]
    covariates: Events
    treatments: Collection[str]
    hidden: int

    def __call__(self, asked: Sequence[Bridge], pool: Pool, learners: Learners) -> list[ChainEstimate]:
        solved = {term: self._solved(term, pool, learners) for term in dict.fromkeys(each.term for each in asked)}
        found = []
        for each in asked:
            (slopes, shares, denominator, notes), place = solved[each.term], self.features.index(each.at)
            value = float(slopes[place])
            found.append(ChainEstimate(value, value, value, shares[place], (), notes, denominator=denominator))
        return found

    def _directions(self, term: Term, sides: list[Events], pool: Pool, learners: Learners) -> _Directions | None:
        """With `sides` for instruments, unless the rows are too few."""
        given = term.given + tuple(c for c in self.covariates if all(c.var != event.var for event in term.given))
        whole = term._replace(given=(*given, *_variables(sides)))
        rows = pool.complete(pool.rows_of(*located(self.sources, whole)), _variables(self.features))
        inputs = [pool.columns[e.var].take(rows) for e in given if e.symbol or e.var not in pool.levels]
        weights = pool.weights[rows] / pool.weights[rows].sum()
        size = 1 / float(weights @ weights) if len(rows) else 0.0
        if size <= len(inputs) + len(sides) + len(self.features) + 2:
            return None
        freedoms = [1.0]

        def residuals(target: Floats) -> Floats:
            if not inputs:
                return target - float(weights @ target)
            if learners.outcome is None:
                freedoms.append((fit := learners.smoother(inputs, target, pool.weights[rows])).freedom)
                return target - fit.fitted
            folds = pool.folds(np.random.default_rng(0))[rows]
            model = learners.cross_fitted(learners.outcome, inputs, target, pool.weights[rows], folds, 0)
            return target - model.predict(inputs, folds)

        (proxies, scale), (instruments, _) = (
            _whitened([_column(pool, each, rows) for each in side], residuals, weights)
            for side in (self.features, sides)
        )
        size = max(size - max(freedoms) - proxies.shape[1], 1.0)
        left, correlations, right = np.linalg.svd((instruments.T * weights) @ proxies, full_matrices=False)
        return _Directions(rows, weights, residuals, proxies, scale, instruments, left, correlations, right, size)

    def _hidden_directions(self, term: Term, pool: Pool, learners: Learners) -> int:
        """In how many directions the hidden causes show in the outcome's proxies.

        The treatment has no effect on those, so it too varies with them only through the hidden causes.
        """
        sides = list(self.instruments)
        for name in (event.var for event in term.given if event.var in self.treatments):
            categories = [(Event(name, value=level),) for level in pool.levels.get(name, ())]
            sides += categories[1:] if categories else [(bare(name),)]
        all_arms = term._replace(given=tuple(event for event in term.given if event.var not in self.treatments))
        found = self._directions(all_arms, sides, pool, learners)
        return found.rank(_CLEAR) if found else 0

    def _solved(self, term: Term, pool: Pool, learners: Learners) -> _Solved:
        pinned = [event for event in term.given if event.var in pool.levels and not event.symbol]
        where = f" with {', '.join(setting(event.var, event.value) for event in pinned)}" if pinned else ""
        z, w = (listed(event.var for event in _variables(side)) for side in (self.instruments, self.features))
        if not (found := self._directions(term, self.instruments, pool, learners)) or not (rank := found.rank(CHANCE)):
            raise UnrelatedProxiesError(
                f"In the rows{where}, {z} and {w} vary together no more than chance would have them, so they give no "
                "bridge. They miss the hidden causes, or the rows are too few.",
                "assume",
            )
        rows, weights, residuals, proxies, scale, instruments, left, correlations, right, size = found
        # A faint cause may confound strongly, so one that the graph draws is never taken for chance.
        rank = max(rank, min(self.hidden, int((correlations > EXHAUSTED).sum())))
        if rank < proxies.shape[1] and (needed := self._hidden_directions(term, pool, learners)) > rank:
            raise UnrelatedProxiesError(
                f"The hidden causes show in {w} in {needed} directions, but in the rows{where}, {z} can follow only "
                f"{rank}, so some confounding would be left. That takes more proxies beside {z}, or more rows.",
                "assume",
            )
        outcome = residuals(_column(pool, (bare(term.of[0].var),) if term.mean else term.of, rows))
        solver = right[:rank].T @ (left[:, :rank] / correlations[:rank]).T @ (instruments.T * weights)
        slopes = solver @ outcome
        shares = np.zeros((len(self.features), pool.size))
        shares[:, rows] = scale @ solver * (outcome - proxies @ slopes) / np.sqrt(size * float(weights @ weights))
        # The denominator is the correlation in the weakest direction that is inverted.
        cause, effect, denominator = instruments @ left[:, rank - 1], proxies @ right[rank - 1], np.zeros(pool.size)
        denominator[rows] = weights * cause * (effect / correlations[rank - 1] - cause)
        notes = []
        if rank < len(correlations):
            notes.append(
                f"The proxies vary together in only {rank} of {len(correlations)} directions, and the treatment shows "
                "no sign of another."
            )
        least = float(correlations[rank - 1]) ** 2
        if (strength := size * least / max(1 - least, EXHAUSTED) / (instruments.shape[1] - rank + 1)) < WEAK:
            notes.append(f"The proxies are weak in the rows{where} (F = {strength:.1f}), so the estimate is imprecise.")
        return _Solved(scale @ slopes, shares, denominator, tuple(notes))


def _variables(features: Sequence[Events]) -> Events:
    return tuple(dict.fromkeys(bare(event.var) for feature in features for event in feature))


def _column(pool: Pool, events: Events, rows: Ints) -> Floats:
    """The indicator of some categories, or the numbers of one variable."""
    if all(event.var in pool.levels and not event.symbol for event in events):
        return np.asarray(np.all([pool.has(event, rows) for event in events], axis=0), float)
    column = pool.columns[events[0].var]
    require_numbers(column.name, column.levels)
    return np.asarray(column.numbers)[rows]


def _whitened(columns: list[Floats], residuals: Callable[[Floats], Floats], weights: Floats) -> tuple[Floats, Floats]:
    """Uncorrelated combinations of the residuals, each of variance 1, and the matrix that makes them."""
    spreads = np.array([np.std(column) or 1.0 for column in columns])
    left = side_by_side(*map(residuals, columns)) / spreads
    sizes, axes = np.linalg.eigh((left.T * weights) @ left)
    scale = axes[:, sizes > EXHAUSTED] / np.sqrt(sizes[sizes > EXHAUSTED])
    return left @ scale, scale / spreads[:, None]
