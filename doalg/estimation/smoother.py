"""The default learner: penalised least squares, or logistic regression for a target with two values, on a `Basis`.

Each group of functions has its own penalty, found by restricted likelihood with the updates of Wood and Fasiolo
(2017). So the fit is linear where the data are, and bends where they do. Nothing in it is random.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Floats
from doalg.estimation.basis import FREE, Basis
from doalg.estimation.samples import Variate

# The penalty on a line only keeps the fit finite where inputs repeat one another, or separate the two values.
_FAINT, _FAINT_LOGISTIC = 1e-8, 0.2
_PENALTIES = 1e-3, 1e8
_NEWTON_STEPS = 30
# Weights are smoothed less than predictions, since bias matters more to a mean.
_EASED = 0.25
# At a dose, the penalty is at most this much for each row.
_STIFFEST = 0.006
_BATCH = 20_000


def _gram(design: Floats, weights: Floats) -> Floats:
    gram, roots = np.zeros((len(design), len(design))), np.sqrt(weights)
    for start in range(0, len(weights), _BATCH):
        scaled = design[:, start : start + _BATCH] * roots[start : start + _BATCH]
        gram += scaled @ scaled.T
    return gram


def _expit(scores: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-scores.clip(-35, 35))))


class Calibration(NamedTuple):
    """`weights` go on the residuals. `implied` adds what each row weighs through the fit itself."""

    weights: Floats
    implied: Floats
    leverage: Floats
    slopes: Floats


class Smoother:
    """`freedom` is the effective number of coefficients."""

    def __init__(self, inputs: Sequence[Variate], target: Floats, weights: Floats) -> None:
        self._basis = Basis(inputs, target)
        self._weights = weights / weights.mean()
        design = self._basis(inputs, len(target))
        low, high = float(np.min(target)), float(np.max(target))
        self._logistic = bool(len(design) > 1 and low < high and ((target == low) | (target == high)).all())
        faint = _FAINT_LOGISTIC if self._logistic else _FAINT * len(target)
        self._penalties = np.where(self._basis.groups == FREE, faint, 1.0)
        self._penalties[0] = 0
        if self._logistic:
            self._shift, self._scale = low, high - low
            self._fit_logistic(design, (target - low) / self._scale)
        else:
            self._shift, self._scale = low + float(np.mean(target - low)), float(np.std(target - low)) or 1.0
            scaled = (target - self._shift) / self._scale
            moments = design @ (self._weights * scaled)
            self._tune(_gram(design, self._weights), moments, 12, float(self._weights @ scaled**2))

    def _tune(self, gram: Floats, moments: Floats, rounds: int, squares: float | None = None) -> None:
        """Solve the normal equations, and move the penalties. Without `squares` the noise has variance 1."""
        groups, size = self._basis.groups, len(self._weights)
        for left in range(rounds if groups.any() else 0, -1, -1):
            self._inverse = np.linalg.inv(gram + np.diag(self._penalties))
            self._coefficients = beta = self._inverse @ moments
            freedoms = 1 - self._penalties * self._inverse.diagonal()
            self.freedom = float(freedoms.sum())
            if not left:
                break
            noise = 1.0
            if squares is not None:
                noise = max(float(squares - 2 * beta @ moments + beta @ gram @ beta), 1e-9) / max(
                    size - self.freedom, 1
                )
            moved = noise * np.bincount(groups, freedoms).clip(1e-8) / np.bincount(groups, beta**2).clip(1e-16)
            self._penalties = np.where(groups == FREE, self._penalties, moved.clip(*_PENALTIES)[groups])
        self._gram = gram

    def _fit_logistic(self, design: Floats, target: Floats) -> None:
        """Newton's method. The penalties move in the first steps, and a step that overshoots is halved."""
        weights, share = self._weights, np.average(target, weights=self._weights)
        beta = np.zeros(len(design))
        beta[0] = np.log(share / (1 - share))
        scores = beta @ design

        def loss(beta: Floats, scores: Floats) -> float:
            return float(weights @ (np.logaddexp(0, scores) - target * scores) + self._penalties @ beta**2 / 2)

        for step in range(_NEWTON_STEPS):
            chances = _expit(scores)
            gram = _gram(design, weights * (chances * (1 - chances) + 1e-10))
            self._tune(gram, gram @ beta + design @ (weights * (target - chances)), 3 if step < 4 else 0)
            before, change = loss(beta, scores), self._coefficients - beta
            shift = change @ design
            for _ in range(20):
                if (after := loss(beta + change, scores + shift)) <= before + 1e-6:
                    break
                change, shift = change / 2, shift / 2
            self._coefficients = beta = beta + change
            scores = scores + shift
            if step >= 3 and before - after < 1e-2:
                break

    def _evaluated(self, inputs: Sequence[Variate], size: int) -> tuple[Floats, Floats, Floats]:
        """The design, the fit before it is scaled, and the slope of the link."""
        design = self._basis(inputs, size)
        scores = self._coefficients @ design
        if not self._logistic:
            return design, scores, np.ones(size)
        chances = _expit(scores)
        return design, chances, chances * (1 - chances)

    def predict(self, inputs: Sequence[Variate], size: int) -> Floats:
        return np.asarray(self._shift + self._scale * self._evaluated(inputs, size)[1])

    def calibrated(
        self, inputs: Sequence[Variate], weights: Floats, wanted: Sequence[Variate], masses: Floats, locally: bool
    ) -> Calibration:
        """Weights on the rows of the fit, moved so that its functions have the means that they have at `wanted`.

        This is Riesz regression (Chernozhukov, Newey and Singh 2022) from a start at `weights`. Where those say
        nothing, a logistic fit is followed `locally`: each point counts by the slope of the link there.
        """
        design, _, slopes = self._evaluated(wanted, len(masses))
        means, tangents = design @ masses, design @ (masses * slopes)
        design, _, slopes = self._evaluated(inputs, len(weights))
        # A penalty that the noise had a say in would bend a curve just where the noise does.
        eased = np.diag(np.minimum(self._penalties * _EASED, _STIFFEST * len(weights) if locally else np.inf))
        if self._logistic and not locally:
            system = _gram(design, self._weights) + eased / max(np.average(slopes, weights=self._weights), 1e-6)
            step = np.linalg.solve(system, means - design @ weights)
        else:
            step = np.linalg.solve(self._gram + eased, tangents - design @ (weights * slopes))
        weights = weights + self._weights * (step @ design)
        implied = weights
        if locally or not self._logistic:
            implied = weights + self._weights * ((tangents - design @ (weights * slopes)) @ self._inverse @ design)
        batches = (design[:, start : start + _BATCH] for start in range(0, len(weights), _BATCH))
        leverage = np.concatenate([np.einsum("ij,ij->j", self._inverse @ batch, batch) for batch in batches])
        return Calibration(weights, implied, leverage * self._weights * slopes, slopes)
