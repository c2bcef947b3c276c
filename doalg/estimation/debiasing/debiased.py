"""The debiased estimate of one chain: its regressions, plus the mean of its influence function.

Going backwards, each link regresses what the next one predicts (Bang and Robins 2005). Going forwards, each gets the
weights under which its rows stand for the points at which it was used (Chernozhukov, Newey, Singh and Syrgkanis 2022).
The error is then a sum of products, of each regression's error and that of its weights.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Floats, Ints
from doalg.errors import PositivityError
from doalg.estimation.debiasing.balancing import Classified, density_ratios
from doalg.estimation.debiasing.overlap import NOTED_WEIGHT, doses_out_of_reach, extrapolations, weight_notes
from doalg.estimation.debiasing.stages import Stage
from doalg.estimation.learning.learners import Learners
from doalg.estimation.learning.smoother import Smoother
from doalg.estimation.pooling import Pool, repeats
from doalg.estimation.samples import Variate
from doalg.estimation.variances import MOST_LEVERAGE, kept_by_mean
from doalg.expr.tree import Term

# Where a regression extrapolates, it is taken to be off by up to this many standard deviations of its target.
STRAY = 2
# A very heavy row has at least this many times the mean weight.
_HEAVY = 5


class Reweighting(NamedTuple):
    """For diagnostics: the pool's `rows`, under `weights`, stand for its `target_rows` under `target_weights`.

    They do so in the `covariates`, for the sake of `term`. `inverse_propensities` are the weights before they were
    calibrated. A row comes several times where a symbol is carried or a policy is random. `doses` are set, not matched.
    """

    term: Term
    covariates: tuple[str, ...]
    doses: tuple[str, ...]
    rows: Ints
    weights: Floats
    inverse_propensities: Floats
    target_rows: Ints
    target_weights: Floats
    # Whether these are the complete cases, which stand for all the rows before any link is fitted.
    complete_cases: bool = False

    @property
    def effective_size(self) -> float:
        """Kish's number of equally weighted rows that would be as precise."""
        totals = np.bincount(self.rows, self.weights)
        return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0


class ChainEstimate(NamedTuple):
    """The estimate, with its two parts that could each stand alone. `shares` are the rows' shares of its error.

    `bias` is how far off its extrapolations may put it. If it divides by something uncertain, `denominator` has the
    rows' shares of that one's relative error.
    """

    debiased: float
    regression: float
    weighting: float
    shares: Floats
    reweightings: tuple[Reweighting, ...]
    notes: tuple[str, ...]
    bias: float = 0.0
    denominator: Floats | None = None


class _Regression(NamedTuple):
    """`smoother` is the default learner's fit, where that gave the predictions or must calibrate a dose."""

    residuals: Floats
    predicted: Floats
    smoother: Smoother | None
    cross_fitted: bool


def _floored(errors: Floats, weights: Floats, residuals: Floats) -> Floats:
    """A very heavy row's residual may be small by chance, so its error is at least that of a typical residual."""
    if not (heavy := weights > weights.sum() * max(NOTED_WEIGHT, _HEAVY / len(weights))).any():
        return errors
    least = heavy * weights * np.sqrt(np.mean(residuals**2))
    return np.asarray(np.copysign(np.maximum(np.abs(errors), least), errors))


class Debiaser:
    """One split of the pool into folds. Only the user's learners have any use for it.

    Unless it `weighs`, the rows keep their sampling weights, and only the regressions' estimate means anything.
    """

    def __init__(self, pool: Pool, learners: Learners, random: np.random.Generator, checks: bool, weighs: bool) -> None:
        self._pool, self._learners, self._checks, self._weighs = pool, learners, checks, weighs
        self._folds = pool.folds(random) if learners.given else np.zeros(0, np.intp)
        self._clustered = pool.units.max() + 1 < pool.size
        self._seed = int(random.integers(2**31))

    def __call__(self, stages: Sequence[Stage]) -> ChainEstimate:
        fits, targets = self._regressions(stages)
        regression = debiased = float(stages[0].shares @ fits[0].predicted)
        shares, reweightings, notes, bias = np.zeros(self._pool.size), [], [], 0.0
        ratios: Floats = np.ones(1)
        weights: Floats = np.ones(1)
        for before, stage, fit, target in zip((None, *stages), stages, fits, targets, strict=False):
            masses, wanted = (each[stage.origins] * stage.shares for each in (ratios, weights))
            if self._weighs:
                ratios, gap = density_ratios(stage, before, masses, self._pool.columns.__getitem__, self.classified)
            else:
                ratios, gap = stage.own.weights * (masses.sum() / stage.own.weights.sum()), 0.0
            if self._checks:
                self._require_clusters(stage)
                beyond = extrapolations(stage, masses, gap) + doses_out_of_reach(stage, masses, self._learners.smoother)
                if beyond:
                    notes += [each.note for each in beyond]
                    bias += STRAY * float(target.std() * masses.sum()) * max(each.share for each in beyond)
                notes += weight_notes(stage, ratios, self._learners.propensity is not None)
            weights, errors, more = self._calibrated(stage, fit, ratios, wanted)
            notes += more
            debiased += float(weights @ fit.residuals)
            shares += np.bincount(stage.own.rows, _floored(errors, ratios, fit.residuals), self._pool.size)
            covariates = tuple([symbol.var for symbol in stage.inputs if symbol not in stage.doses])
            doses = tuple([symbol.var for symbol in stage.doses])
            reweightings.append(
                Reweighting(stage.term, covariates, doses, stage.own.rows, weights, ratios, stage.wanted.rows, masses)
            )
            if stage.doses and (positive := weights.clip(0)).any():
                ratios = positive * masses.sum() / positive.sum()
        weighting = float(ratios @ stages[-1].gains)
        return ChainEstimate(debiased, regression, weighting, shares, tuple(reweightings), tuple(notes), bias)

    def _regressions(self, stages: Sequence[Stage]) -> tuple[list[_Regression], list[Floats]]:
        """Each stage's fit and its target, which is what the next stage predicts."""
        fits: list[_Regression] = []
        targets: list[Floats] = []
        for stage, after in zip(reversed(stages), (None, *reversed(stages[1:])), strict=True):
            target = stage.gains
            if after is not None:
                target = target * np.bincount(after.origins, after.shares * fits[0].predicted, stage.own.size)
            fits.insert(0, self._regressed(stage, target))
            targets.insert(0, target)
        return fits, targets

    def _calibrated(
        self, stage: Stage, fit: _Regression, ratios: Floats, wanted: Floats
    ) -> tuple[Floats, Floats, list[str]]:
        """The weights on a stage's residuals, its points' shares of the error, and any notes on a dose's weights."""
        own = stage.own
        if not stage.inputs:
            weights = own.weights * (wanted.sum() / own.weights.sum())
            return weights, weights * fit.residuals / kept_by_mean(own.weights, self._pool.units[own.rows]), []
        if fit.smoother is None or not self._weighs:
            return ratios, ratios * fit.residuals, []
        inputs, at = own.inputs(stage.inputs), stage.wanted.inputs(stage.inputs)
        weights, implied, leverage, slopes = fit.smoother.calibrated(inputs, ratios, at, wanted, bool(stage.doses))
        notes = weight_notes(stage, weights * np.sqrt(slopes), False) if stage.doses and self._checks else []
        if fit.cross_fitted:
            return weights, weights * fit.residuals, notes
        # A row or a cluster pulls the fit towards itself, so its residual understates its error.
        if self._clustered:
            leverage = np.maximum(leverage, fit.smoother.shared_leverage(inputs, self._pool.units[own.rows], slopes))
        return weights, implied * fit.residuals / (1 - leverage.clip(0, MOST_LEVERAGE)), notes

    def _require_clusters(self, stage: Stage) -> None:
        if self._clustered and stage.where and not np.ptp(self._pool.units[stage.own.rows]):
            raise PositivityError(
                f"All the rows with {stage.where} lie in one cluster, so nothing tells their mean from that cluster's "
                "luck. That takes two clusters or more."
            )

    def _regressed(self, stage: Stage, target: Floats) -> _Regression:
        own, wanted, learner = stage.own, stage.wanted, self._learners.outcome
        inputs = [own.columns[symbol]._replace(dose=symbol in stage.doses) for symbol in stage.inputs]
        at = wanted.inputs(stage.inputs)
        if not inputs:
            least = target.min()
            mean = least + own.weights @ (target - least) / own.weights.sum()
            return _Regression(target - mean, np.full(wanted.size, mean), None, False)
        if learner is None:
            smoother = self._learners.smoother(inputs, target, own.weights)
            return _Regression(target - smoother.fitted, smoother.predict(at, wanted.size), smoother, False)
        folds = self._folds[own.rows]
        model = self._learners.cross_fitted(learner, inputs, target, own.weights, folds, self._seed)
        calibrator = self._learners.smoother(inputs, target, own.weights) if stage.doses and self._weighs else None
        return _Regression(
            target - model.predict(inputs, folds), model.predict(at, self._folds[wanted.rows]), calibrator, True
        )

    def classified(self, inputs: Sequence[Variate], labels: Floats, weights: Floats, rows: Ints) -> Classified:
        # A label and its opposite share one fit.
        flipped = not labels[0]
        labels = 1 - labels if flipped else labels
        smoother = self._learners.smoother(inputs, labels, weights)
        chances = smooth = smoother.fitted
        if (learner := self._learners.propensity) is not None and inputs:
            folds = self._folds[rows]
            model = self._learners.cross_fitted(learner, inputs, labels, weights, folds, self._seed)
            chances = model.predict(inputs, folds)
        if flipped:
            chances, smooth = 1 - chances, 1 - smooth
        alike = repeats(labels, self._pool.units[rows]) if self._clustered else 1.0
        return Classified(chances, smooth, (smoother.freedom + 2) * alike)
