"""The slopes of a linear bridge on the outcome's proxies: two-stage least squares, with the others for instruments.

All that is first rid of the covariates, so that their fit has no first-order effect (Chernozhukov et al. 2018).
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.counts import require_numbers
from doalg.data.keys import Floats, Ints
from doalg.data.spellings import setting
from doalg.errors import DataError, listed
from doalg.estimation.debiasing.debiased import ChainEstimate
from doalg.estimation.learning.learners import Learners
from doalg.estimation.moments.linear import EXHAUSTED, WEAK, side_by_side
from doalg.estimation.pooling import Pool
from doalg.estimation.sources import SampledLaw, located
from doalg.expr.tree import Bridge, Events, Term, bare

# The proxies are taken to vary together in a direction if chance alone would do as well less often than this.
CHANCE = 0.05


class UnrelatedProxiesError(DataError):
    """The two kinds of proxy do not vary together, so the bridge equation says nothing."""


class _Solved(NamedTuple):
    slopes: Floats
    shares: Floats
    notes: tuple[str, ...]


class Slopes:
    """A slope is asked for as a bridge `at` one of the `features`: a category's indicator, or else a proxy's number.

    The bridge's own conditions pick the rows, and the `covariates` are held fixed within them.
    """

    def __init__(
        self, sources: Sequence[SampledLaw], features: list[Events], instruments: list[Events], covariates: Events
    ) -> None:
        self._sources, self._features, self._instruments, self._covariates = sources, features, instruments, covariates

    def __call__(self, asked: Sequence[Bridge], pool: Pool, learners: Learners) -> list[ChainEstimate]:
        solved = {term: self._solved(term, pool, learners) for term in dict.fromkeys(each.term for each in asked)}
        found = []
        for each in asked:
            (slopes, shares, notes), place = solved[each.term], self._features.index(each.at)
            value = float(slopes[place])
            found.append(ChainEstimate(value, value, value, shares[place], (), notes))
        return found

    def _solved(self, term: Term, pool: Pool, learners: Learners) -> _Solved:
        w, z = (
            dict.fromkeys(bare(e.var) for each in side for e in each) for side in (self._features, self._instruments)
        )
        given = term.given + tuple(c for c in self._covariates if all(c.var != event.var for event in term.given))
        whole = term._replace(given=(*given, *z))
        rows = pool.complete(pool.rows_of(*located(self._sources, whole)), tuple(w))
        pinned = [event for event in term.given if event.var in pool.levels]
        where = f" with {', '.join(setting(event.var, event.value) for event in pinned)}" if pinned else ""
        inputs = [pool.columns[e.var].take(rows) for e in given if e not in pinned]
        weights = pool.weights[rows] / pool.weights[rows].sum()
        size = 1 / float(weights @ weights) if len(rows) else 0.0
        unrelated = UnrelatedProxiesError(
            f"In the rows{where}, {listed(e.var for e in z)} and {listed(e.var for e in w)} vary together no more than "
            "chance would have them, so they give no bridge. They miss the hidden causes, or the rows are too few.",
            "assume",
        )
        if size <= len(inputs) + len(self._instruments) + len(self._features) + 2:
            raise unrelated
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

        outcome = residuals(_column(pool, (bare(term.of[0].var),) if term.mean else term.of, rows))
        (proxies, scale), (instruments, _) = (
            _whitened([_column(pool, each, rows) for each in side], residuals, weights)
            for side in (self._features, self._instruments)
        )
        size = max(size - max(freedoms) - proxies.shape[1], 1.0)
        left, correlations, right = np.linalg.svd((instruments.T * weights) @ proxies, full_matrices=False)
        if not (rank := _rank(correlations, size, instruments.shape[1], proxies.shape[1])):
            raise unrelated
        solver = right[:rank].T @ (left[:, :rank] / correlations[:rank]).T @ (instruments.T * weights)
        slopes = solver @ outcome
        shares = np.zeros((len(self._features), pool.size))
        shares[:, rows] = scale @ solver * (outcome - proxies @ slopes) / np.sqrt(size * float(weights @ weights))
        notes = []
        if rank < len(correlations):
            notes.append(
                f"The proxies vary together in only {rank} of {len(correlations)} directions, and the hidden causes "
                "are taken to have no more."
            )
        least = float(correlations[rank - 1]) ** 2
        if (strength := size * least / max(1 - least, EXHAUSTED) / (instruments.shape[1] - rank + 1)) < WEAK:
            notes.append(f"The proxies are weak in the rows{where} (F = {strength:.1f}), so the interval may mislead.")
        return _Solved(scale @ slopes, shares, tuple(notes))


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


def _rank(correlations: Floats, size: float, rows: int, columns: int) -> int:
    """How many canonical correlations are not 0, by Anderson's (1951) test. Inverting the rest would invert noise."""
    from scipy.special import chdtrc

    for rank in range(len(correlations)):
        statistic = -size * np.log((1 - correlations[rank:] ** 2).clip(EXHAUSTED)).sum()
        if chdtrc((rows - rank) * (columns - rank), statistic) > CHANCE:
            return rank
    return len(correlations)
