"""The default learner: penalised least squares, or logistic regression for a target with two values, on a `Basis`.

Each group of functions has its own penalty, found by restricted likelihood with the updates of Wood and Fasiolo
(2017). So the fit is linear where the data are, and bends where they do. Nothing in it is random.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Floats, Ints
from doalg.estimation.learning.basis import FREE, Basis, inverse_root
from doalg.estimation.samples import Variate

# The penalty on a line only keeps the fit finite where inputs repeat one another, or separate the two values.
_FAINT, _FAINT_LOGISTIC = 1e-8, 0.2
_PENALTIES = 1e-3, 1e8
_NEWTON_STEPS = 30
# Weights are smoothed less than predictions, since bias matters more to a mean.
_EASED = 0.25
# At a dose, the penalty is at most this much for each row.
_STIFFEST = 0.006


class _Design:
    """A basis at some observations, held in batches."""

    def __init__(self, batches: Iterable[tuple[slice, Floats]]) -> None:
        self._batches = list(batches)

    def sums(self, weights: Floats) -> Floats:
        return np.asarray(sum(batch @ weights[run] for run, batch in self._batches))

    def combined(self, coefficients: Floats) -> Floats:
        return np.concatenate([coefficients @ batch for _, batch in self._batches])

    def gram(self, weights: Floats) -> Floats:
        scaled = (batch * np.sqrt(weights[run]) for run, batch in self._batches)
        return np.asarray(sum(batch @ batch.T for batch in scaled))

    def squares(self, root: Floats) -> Floats:
        """The quadratic form with this root, at each observation."""
        return np.concatenate([_column_squares(root @ batch) for _, batch in self._batches])


def _column_squares(matrix: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", matrix, matrix))


def _expit(scores: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-scores.clip(-35, 35))))


def _misfit(scores: Floats, target: Floats, weights: Floats) -> float:
    """Minus the log-likelihood. This form is several times as fast as `logaddexp`."""
    return float(weights @ (np.log(1 + np.exp(-np.abs(scores))) + np.maximum(scores, 0) - target * scores))


class Calibration(NamedTuple):
    """`weights` go on the residuals. `implied` adds what each row weighs through the fit itself."""

    weights: Floats
    implied: Floats
    leverage: Floats
    slopes: Floats


class Smoother:
    """`freedom` is the effective number of coefficients, and `fitted` the prediction at each row of the fit."""

    def __init__(self, inputs: Sequence[Variate], target: Floats, weights: Floats) -> None:
        self._basis = Basis(inputs, target)
        self._weights = weights / weights.mean()
        design = _Design(self._basis.batches(inputs, len(target)))
        low, high = float(np.min(target)), float(np.max(target))
        self._logistic = bool(len(self._basis.groups) > 1 and low < high and ((target == low) | (target == high)).all())
        faint = _FAINT_LOGISTIC if self._logistic else _FAINT * len(target)
        self._penalties = np.where(self._basis.groups == FREE, faint, 1.0)
        self._penalties[0] = 0
        if self._logistic:
            self._shift, self._scale = low, high - low
            scores = self._fit_logistic(design, (target - low) / self._scale)
        else:
            self._shift, self._scale = low + float(np.mean(target - low)), float(np.std(target - low)) or 1.0
            scaled = (target - self._shift) / self._scale
            moments = design.sums(self._weights * scaled)
            self._tune(design.gram(self._weights), moments, 12, float(self._weights @ scaled**2))
            scores = design.combined(self._coefficients)
        self.fitted = self._shift + self._scale * self._linked(scores)[0]
        self._leverage: Floats | None = None

    def _tune(self, gram: Floats, moments: Floats, rounds: int, squares: float | None = None) -> None:
        """Solve the normal equations, and move the penalties. Without `squares` the noise has variance 1."""
        groups, size = self._basis.groups, len(self._weights)
        for left in range(rounds if groups.any() else 0, -1, -1):
            self._root = inverse_root(gram + np.diag(self._penalties))
            self._coefficients = beta = self._root @ moments @ self._root
            freedoms = 1 - self._penalties * _column_squares(self._root)
            self.freedom = float(freedoms.sum())
            if not left:
                break
            noise = 1.0
            if squares is not None:
                residual = max(float(squares - 2 * beta @ moments + beta @ gram @ beta), 1e-9)
                noise = residual / max(size - self.freedom, 1)
            moved = noise * np.maximum(np.bincount(groups, freedoms), 1e-8)
            moved /= np.maximum(np.bincount(groups, beta**2), 1e-16)
            # The rows of a cluster share their noise, and a function of what they also share could fit it.
            moved *= self._basis.repeats
            self._penalties = np.where(groups == FREE, self._penalties, moved.clip(*_PENALTIES)[groups])
        self._gram = gram

    def _fit_logistic(self, design: _Design, target: Floats) -> Floats:
        """The scores, by Newton's method. The penalties move in the first steps, and an overshoot is halved."""
        weights, share = self._weights, np.average(target, weights=self._weights)
        beta = np.zeros(len(self._penalties))
        beta[0] = np.log(share / (1 - share))
        scores = np.full(len(target), beta[0])
        misfit = _misfit(scores, target, weights)

        def loss(beta: Floats, misfit: float) -> float:
            return misfit + float(self._penalties @ beta**2) / 2

        for step in range(_NEWTON_STEPS):
            chances = _expit(scores)
            gram = design.gram(weights * (chances * (1 - chances) + 1e-10))
            self._tune(gram, gram @ beta + design.sums(weights * (target - chances)), 3 if step < 4 else 0)
            before, change = loss(beta, misfit), self._coefficients - beta
            shift = design.combined(change)
            for _ in range(20):
                misfit = _misfit(scores + shift, target, weights)
                if (after := loss(beta + change, misfit)) <= before + 1e-6:
                    break
                change, shift = change / 2, shift / 2
            self._coefficients = beta = beta + change
            scores = scores + shift
            if step >= 3 and before - after < 1e-2:
                break
        return scores

    def _linked(self, scores: Floats) -> tuple[Floats, Floats]:
        """The fit before it is scaled, and the slope of the link."""
        if not self._logistic:
            return scores, np.ones(len(scores))
        chances = _expit(scores)
        return chances, chances * (1 - chances)

    def predict(self, inputs: Sequence[Variate], size: int) -> Floats:
        scores = np.concatenate([self._coefficients @ batch for _, batch in self._basis.batches(inputs, size)])
        return self._shift + self._scale * self._linked(scores)[0]

    def shared_leverage(self, inputs: Sequence[Variate], clusters: Ints, slopes: Floats) -> Floats:
        """For each row, how much of an error that its whole cluster shares would go into the fit."""
        weights = self._weights * slopes
        clusters = np.unique(clusters, return_inverse=True)[1]
        sums = np.zeros((int(clusters.max()) + 1, len(self._penalties)))
        for run, batch in self._basis.batches(inputs, len(weights)):
            np.add.at(sums, clusters[run], (batch * weights[run]).T)
        shares = _column_squares(self._root @ sums.T) / np.bincount(clusters, weights).clip(1e-300)
        return np.asarray(shares[clusters])

    def calibrated(
        self, inputs: Sequence[Variate], weights: Floats, wanted: Sequence[Variate], masses: Floats, locally: bool
    ) -> Calibration:
        """Weights on the rows of the fit, moved so that its functions have the means that they have at `wanted`.

        This is Riesz regression (Chernozhukov, Newey and Singh 2022) from a start at `weights`. Where those say
        nothing, a logistic fit is followed `locally`: each point counts by the slope of the link there.
        """
        means, tangents = np.zeros((2, len(self._penalties)))
        for run, batch in self._basis.batches(wanted, len(masses)):
            means += batch @ masses[run]
            if self._logistic:
                tangents += batch @ (masses[run] * self._linked(self._coefficients @ batch)[1])
        if not self._logistic:
            tangents = means
        design = _Design(self._basis.batches(inputs, len(weights)))
        slopes = self._linked(design.combined(self._coefficients))[1]
        # A penalty that the noise had a say in would bend a curve just where the noise does.
        eased = np.diag(np.minimum(self._penalties * _EASED, _STIFFEST * len(weights) if locally else np.inf))
        if self._logistic and not locally:
            system = design.gram(self._weights) + eased / max(np.average(slopes, weights=self._weights), 1e-6)
            step = np.linalg.solve(system, means - design.sums(weights))
        else:
            step = np.linalg.solve(self._gram + eased, tangents - design.sums(weights * slopes))
        weights = weights + self._weights * design.combined(step)
        implied = weights
        if locally or not self._logistic:
            lacking = tangents - design.sums(weights * slopes)
            implied = weights + self._weights * design.combined(self._root @ lacking @ self._root)
        # Every point of a curve has the same.
        if self._leverage is None:
            self._leverage = design.squares(self._root) * self._weights * slopes
        return Calibration(weights, implied, self._leverage, slopes)
