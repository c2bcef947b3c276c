"""Estimates that rest on a model: from a contrast, a design and a sample, to numbers with their assumptions."""

from collections.abc import Callable, Mapping, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from doalg.data.counts import require_numbers
from doalg.data.keys import Floats, Ints, grouped
from doalg.data.spellings import level_of, setting
from doalg.errors import DataError, PositivityError, QueryError, listed
from doalg.estimation import linear
from doalg.estimation.arms import Means, Study, beyond_reach, doubly_robust, regression, weighting
from doalg.estimation.bootstrap import percentiles, progress
from doalg.estimation.contrasts import Contrast, linearised
from doalg.estimation.learners import FOLDS, folds, regressor
from doalg.estimation.plugin import require_symbols
from doalg.estimation.results import Estimated, EstimateRow, Uncertainty
from doalg.estimation.samples import Sample, Variate
from doalg.expr.tree import Event, Literal

ADJUSTING = ("regression", "weighting", "doubly-robust")
REFITS = 200
WEAK_INSTRUMENT = 10
# Shares of a population beyond an arm's reach, over what chance would put there.
REFUSED_GAP, NOTED_GAP = 0.25, 0.05


class Design(NamedTuple):
    """`helpers` are the mediators of a front door, or the instruments."""

    method: str
    covariates: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()
    learner: Any = None
    propensity: Any = None


class _Fit(NamedTuple):
    """`means` fits the estimator to some of the rows, or to all; it may skip the influence unless that is asked for."""

    means: Callable[[Ints | None, bool], Means]
    method: str
    assumption: str


def fit(contrast: Contrast, design: Design, sample: Sample, uncertainty: Uncertainty) -> Estimated:
    sample = within_group(contrast, sample)
    treatment = sample.columns[contrast.treatment]
    symbols = tuple({arm for arm in contrast.arms.values() if arm.symbol})
    require_symbols(symbols, {treatment.name: treatment.levels})
    if symbols and treatment.codes is None:
        raise QueryError(f"{treatment.name} is continuous, so say at which values to set it, as in {treatment.name}=1.")
    free: list[tuple[Literal, ...]] = [(level,) for level in treatment.levels] if symbols else [()]
    settings = [{t: at[0] if arm.symbol else _literal(arm) for t, arm in contrast.arms.items()} for at in free]
    values = list(dict.fromkeys(value for chosen in settings for value in chosen.values()))
    random = np.random.default_rng(uncertainty.seed)
    by_arm = design.method in ADJUSTING and treatment.codes is not None
    estimator = (_by_arm if by_arm else _by_slope)(contrast, design, sample, values, random)
    unit = np.eye(len(values))

    def numbers(means: Floats) -> list[tuple[float, Floats | float]]:
        known = {value: (float(means[i]), unit[i]) for i, value in enumerate(values)}
        return [linearised(contrast.query, {t: known[value] for t, value in chosen.items()}) for chosen in settings]

    means = estimator.means(None, uncertainty.bootstrap is None)
    points = numbers(means.values)
    intervals: Sequence[tuple[float, float] | None] = [None] * len(points)
    if uncertainty.bootstrap is None and means.influence is not None:
        reach = NormalDist().inv_cdf((1 + uncertainty.confidence) / 2)
        errors = [reach * float(np.linalg.norm(means.influence @ gradient)) for _, gradient in points]
        intervals = [(value - error, value + error) for (value, _), error in zip(points, errors, strict=True)]
    elif uncertainty.bootstrap != 0:
        strata = treatment.codes if by_arm else None
        refits = [
            [value for value, _ in numbers(estimator.means(_resampled(sample.size, strata, random), False).values)]
            for _ in progress(range(uncertainty.bootstrap or REFITS), "bootstrap")
        ]
        intervals = percentiles(np.array(refits).T, uncertainty.confidence)
    rows = tuple(
        [EstimateRow(at, point[0], interval) for at, point, interval in zip(free, points, intervals, strict=True)]
    )
    if not np.isfinite([[row.value, *(row.interval or ())] for row in rows]).all():
        raise DataError("The model gives no finite estimate. Rescale columns that hold very large numbers.")
    notes = tuple(dict.fromkeys([*sample.notes, *means.notes]))
    variables = (treatment.name,) * len(symbols)
    return Estimated(
        variables, rows, estimator.method, sample.size, uncertainty.confidence, (estimator.assumption,), notes
    )


def _literal(event: Event) -> Literal:
    assert event.value is not None
    return event.value


def _resampled(size: int, strata: Ints | None, random: np.random.Generator) -> Ints:
    """Rows drawn with replacement, within each arm so that none is lost."""
    if strata is None:
        return random.integers(size, size=size)
    sizes = np.bincount(strata)
    places: Ints = (sizes.cumsum() - sizes)[strata] + random.integers(sizes[strata])
    return strata.argsort(kind="stable")[places]


def _has(column: Variate, value: Literal | None) -> Floats:
    if column.codes is None:
        raise QueryError(f"{column.name} is continuous, so {setting(column.name, value)} picks out next to no rows.")
    return np.equal(column.codes, level_of(column.name, column.levels, value)).astype(float)


def within_group(contrast: Contrast, sample: Sample) -> Sample:
    if not contrast.group:
        return sample
    rows = np.flatnonzero(np.all([_has(sample.columns[e.var], e.value) for e in contrast.group], axis=0))
    if not len(rows):
        raise PositivityError(f"No row has {', '.join(setting(e.var, e.value) for e in contrast.group)}.")
    return sample.take(rows)


def outcome_of(contrast: Contrast, sample: Sample) -> Floats:
    column = sample.columns[contrast.outcome.var]
    if contrast.outcome.value is not None:
        return _has(column, contrast.outcome.value)
    require_numbers(column.name, column.levels)
    assert column.numbers is not None
    return column.numbers


def weights_of(sample: Sample) -> Floats:
    weights = sample.weights
    return np.full(sample.size, 1 / sample.size) if weights is None else weights / float(weights.sum())


def _design_matrix(design: Design, sample: Sample, weights: Floats) -> Floats:
    return linear.design_of([sample.columns[name].features() for name in design.covariates], weights)


def _named(learner: Any, default: str) -> str:
    return default if learner is None else f"as {type(learner).__name__} learns it"


def _by_arm(
    contrast: Contrast, design: Design, sample: Sample, values: Sequence[Literal], random: np.random.Generator
) -> _Fit:
    treatment, y = sample.columns[contrast.treatment], contrast.outcome.var
    assert treatment.codes is not None
    arms, members = grouped([treatment.codes], sample.size)
    levels = [treatment.levels[code] for code in treatment.codes[members]]
    wanted = [level_of(treatment.name, levels, value) for value in values]
    among = None if contrast.among is None else level_of(treatment.name, levels, contrast.among.value)
    weights = weights_of(sample)
    study = Study(outcome_of(contrast, sample), arms, _design_matrix(design, sample, weights), weights, among)
    needed = 2 if design.method == "weighting" or design.learner is not None else study.features.shape[1] + 2
    for arm, size in enumerate(np.bincount(arms)):
        least = max(needed if arm in wanted else 0, FOLDS if design.method == "doubly-robust" else 0)
        if size < least:
            where = setting(treatment.name, levels[arm])
            raise PositivityError(f"Only {size} of the rows have {where}, and this model needs at least {least}.")
    notes = _overlap(study, {arm: setting(treatment.name, levels[arm]) for arm in wanted}, design, sample)

    def means(rows: Ints | None, analytic: bool) -> Means:
        part = study if rows is None else study.take(rows)
        if design.method == "regression":
            found = regression(part, wanted, design.learner, analytic)
        elif design.method == "weighting":
            found = weighting(part, wanted, design.propensity)
        else:
            found = doubly_robust(part, wanted, design.learner, design.propensity, random)
        return found._replace(notes=(*notes, *found.notes))

    z = listed(design.covariates)
    outcome = f"at each value of {treatment.name}, the mean of {y} given {z} is {_named(design.learner, 'linear')}"
    propensity = f"the probability of {treatment.name} given {z} is {_named(design.propensity, 'logistic')}"
    method, assumption = {
        "regression": ("regression adjustment", outcome),
        "weighting": ("inverse propensity weighting", propensity),
        "doubly-robust": (
            "cross-fitted doubly robust adjustment",
            f"{outcome}, or {propensity} (for the interval, both)",
        ),
    }[design.method]
    return _Fit(
        means, f"{method} for {z or 'nothing'}", f"{assumption}." if z else "no model, as nothing is adjusted for."
    )


def _overlap(study: Study, arms: Mapping[int, str], design: Design, sample: Sample) -> list[str]:
    """Refuse to extrapolate to a category, or to a large part of the population, in which an arm never occurs."""
    for column in (sample.columns[name] for name in design.covariates):
        for arm, treated in arms.items():
            if column.codes is not None:
                there, wanted = (
                    np.bincount(column.codes, w, len(column.levels)) for w in (study.arms == arm, study.target)
                )
                for code in np.flatnonzero((there == 0) & (wanted > 0))[:1]:
                    smooth = f", or name {column.name} in `continuous`" * (column.numbers is not None)
                    raise PositivityError(
                        f"Positivity fails: no row has {treated}, {setting(column.name, column.levels[code])}. Merge "
                        f"categories, or ask about a group in which every treatment occurs{smooth}."
                    )
    notes = []
    gaps = beyond_reach(study, list(arms)) if design.covariates else []
    for gap, (arm, treated) in zip(gaps, arms.items(), strict=False):
        chance = (study.features.shape[1] + 3) / np.count_nonzero(study.arms == arm)
        words = f"in {listed(design.covariates)}, {gap:.0%} of the population lies beyond every row with {treated}"
        if gap > REFUSED_GAP + chance:
            raise PositivityError(f"Positivity fails: {words}. Ask about a group in which every treatment occurs.")
        if gap > NOTED_GAP + chance:
            notes.append(f"Overlap is poor: {words}, and there the model extrapolates.")
    return notes


def doses(treatment: Variate, values: Sequence[Literal]) -> tuple[Floats, Floats]:
    """The treatment as numbers, and some of its values on the same scale."""
    worded = treatment.numbers is None or any(isinstance(value, str) for value in values)
    if worded and len(treatment.levels) == 2:
        places = [level_of(treatment.name, treatment.levels, value) for value in values]
        return _has(treatment, treatment.levels[1]), np.array(places, float)
    if worded or treatment.numbers is None:
        raise QueryError(f"This method is linear in {treatment.name}, which must be a number or have two categories.")
    return treatment.numbers, np.array(values, float)


def _by_slope(
    contrast: Contrast, design: Design, sample: Sample, values: Sequence[Literal], random: np.random.Generator
) -> _Fit:
    x_name, y_name, z_names = contrast.treatment, contrast.outcome.var, listed(design.covariates)
    if design.method == "weighting":
        raise QueryError(f'Weighting needs a discrete treatment, and {x_name} is continuous. Use "doubly-robust".')
    if contrast.among is not None:
        raise QueryError(f"An effect among those with one value of {x_name} needs a discrete treatment and adjustment.")
    dose, settings = doses(sample.columns[x_name], values)
    every = weights_of(sample)
    whole = (
        outcome_of(contrast, sample),
        dose,
        _design_matrix(design, sample, every)[:, 1:],
        sample.features(design.helpers),
    )
    if sample.size < (least := max(2 * FOLDS, whole[2].shape[1] + whole[3].shape[1] + 3)):
        raise DataError(f"There are only {sample.size} observations, and this model needs at least {least}.")
    beyond = [value for value, at in zip(values, settings, strict=True) if not dose.min() <= at <= dose.max()]
    notes = [f"{setting(x_name, value)} lies outside the data, and there the model extrapolates." for value in beyond]

    def means(rows: Ints | None, analytic: bool) -> Means:
        y, x, z, helpers = whole if rows is None else [column[rows] for column in whole]
        weights = every if rows is None else every[rows] / every[rows].sum()
        weak = []
        if design.method == "front-door":
            slope = linear.front_door_slope(y, x, helpers, weights)
        elif design.method == "instrument":
            slope, strength = linear.instrument_slope(y, x, helpers, z, weights)
            weak = [f"The instrument is weak (F = {strength:.1f}), so the estimate and its interval are unreliable."]
            weak *= strength < WEAK_INSTRUMENT
        elif design.method == "doubly-robust":
            slope = _partially_linear(y, x, z, weights, design, random)
        else:
            slope = linear.regression_slope(y, x, z, weights)
            if design.learner is not None:
                predict = regressor(design.learner, np.column_stack([x, z]), y, weights)
                found = [weights @ predict(np.column_stack([np.full(len(x), at), z])) for at in settings]
                return Means(np.array(found), None, tuple(notes))
        rest, shifts = y - slope.value * x, settings - weights @ x
        influence = (weights * (rest - weights @ rest) + np.outer(shifts, slope.influence)).T if analytic else None
        return Means(weights @ rest + slope.value * settings, influence, (*notes, *weak))

    constant = f"each unit of {x_name} adds the same to the mean of {y_name}"
    both, helpers = listed([x_name, *design.covariates]), listed(design.helpers)
    method, assumption = {
        "regression": (
            f"regression adjustment for {z_names or 'nothing'}",
            f"the mean of {y_name} given {both} is {_named(design.learner, 'linear')}",
        ),
        "doubly-robust": (
            f"cross-fitted doubly robust adjustment for {z_names or 'nothing'}",
            constant
            + f"; given {z_names}, the mean of {y_name} is {_named(design.learner, 'linear')}, or that of {x_name} is "
            f"{_named(design.propensity, 'linear')}" * bool(z_names),
        ),
        "front-door": (
            f"two-stage front-door regression through {helpers}",
            f"the mean of {helpers} is linear in {x_name}, and that of {y_name} is linear in both",
        ),
        "instrument": (
            f"two-stage least squares with the instrument {helpers}" + f", given {z_names}" * bool(z_names),
            f"{constant}, whatever the hidden causes are" + f"; {z_names} enter linearly" * bool(z_names),
        ),
    }[design.method]
    return _Fit(means, method, f"{assumption}.")


def _partially_linear(
    y: Floats, x: Floats, z: Floats, weights: Floats, design: Design, random: np.random.Generator
) -> linear.Slope:
    """Residual on residual, each from a model that has not seen the row (Robinson 1988; Chernozhukov et al. 2018)."""
    y_left, x_left = np.empty((2, len(y)))
    for train, held in folds(np.zeros(len(y), np.intp), random):
        y_left[held] = y[held] - regressor(design.learner, z[train], y[train], weights[train])(z[held])
        x_left[held] = x[held] - regressor(design.propensity, z[train], x[train], weights[train])(z[held])
    linear.require_variation(x_left, x, weights, "the treatment does not vary once the covariates are fixed.")
    return linear.slope(y_left, x_left, x_left, weights)
