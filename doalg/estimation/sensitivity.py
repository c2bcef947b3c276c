"""How much hidden confounding an adjusted effect can stand."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from doalg.data.keys import Floats
from doalg.data.spellings import level_of
from doalg.errors import DataError, QueryError
from doalg.estimation.contrasts import Contrast, linearised
from doalg.estimation.moments.contrast_columns import doses, outcome_of, weights_of, within_group
from doalg.estimation.moments.linear import residuals
from doalg.estimation.results import Estimated
from doalg.estimation.samples import Sample
from doalg.estimation.summaries import Sensitivity
from doalg.expr.tree import Event, Expr, Ratio, Term, add, negated

# A difference of d standard deviations is about a risk ratio of exp(0.91 d) (VanderWeele and Ding 2017, table 2).
_LOG_RISK_PER_DEVIATION = 0.91


def e_value(risk_ratio: float) -> float:
    """VanderWeele and Ding 2017."""
    ratio = max(risk_ratio, 1 / risk_ratio)
    return ratio + math.sqrt(ratio * (ratio - 1))


def robustness_value(t: float, freedom: float, critical: float = 0) -> float:
    """Cinelli and Hazlett 2020, with q = 1. `critical` is the quantile of t that makes a result significant."""
    f, bar = abs(t) / math.sqrt(freedom), critical / math.sqrt(freedom - 1)
    if f <= bar:
        return 0.0
    if f * bar > 1:
        return (f**2 - bar**2) / (1 + f**2)
    return 2 / (1 + math.sqrt(1 + 4 / (f - bar) ** 2))


def sensitivity(
    contrast: Contrast,
    covariates: Sequence[str],
    sample: Sample,
    result: Estimated,
    estimator: Callable[[Expr], Estimated],
) -> Sensitivity:
    """`estimator` estimates another query about the same two arms as it gave `result`."""
    from scipy.special import stdtrit

    if result.variables or not _compares_two(contrast):
        raise QueryError(
            "Sensitivity is that of a ratio or a difference of two means, as in E[Y | do(X=1)] - E[Y | do(X=0)]."
        )
    if result.interval is None:
        raise QueryError("Sensitivity needs an interval, so the number of bootstrap replicates cannot be 0.")

    @cache
    def figures(query: Expr) -> list[float]:
        found = result if query == contrast.query else estimator(query)
        return [found.value, *(found.interval or ())]

    sample = within_group(contrast, sample)
    risks, approximations = _risk_ratios(contrast, outcome_of(contrast, sample), weights_of(sample), figures)
    if risks[0] <= 0:
        raise DataError("One of the two risks is estimated at 0 or less, so there is no risk ratio and no E-value.")
    nearest = min(max(1.0, risks[1]), risks[2])
    t, error, freedom = _least_squares(contrast, covariates, sample)
    critical = float(stdtrit(freedom - 1, (1 + result.confidence) / 2))
    if result.workings is not None and result.workings.pool.units.max() + 1 < result.workings.pool.size:
        _, low, high = figures(_difference(contrast))
        critical = max(critical, (high - low) / (2 * error))
        approximations.append(
            "the robustness value for the interval takes a confounder to leave the effect of the clusters as it is."
        )
    values = e_value(risks[0]), e_value(nearest), robustness_value(t, freedom), robustness_value(t, freedom, critical)
    return Sensitivity(*values, tuple(approximations))


def _compares_two(contrast: Contrast) -> bool:
    """Whether the query has one value wherever its two means are equal, as a difference or an odds ratio has."""
    if len(contrast.arms) != 2:
        return False
    means = (0.31, 0.31), (0.57, 0.57), (0.31, 0.57)
    try:
        low, high, apart = (
            linearised(contrast.query, {term: (mean, 0.0) for term, mean in zip(contrast.arms, pair, strict=True)})[0]
            for pair in means
        )
    except DataError:
        return False
    return math.isclose(low, high, abs_tol=1e-12) and not math.isclose(low, apart, abs_tol=1e-12)


def _difference(contrast: Contrast) -> Expr:
    first, second = contrast.arms
    return add([first, negated(second)])


def _risk_ratios(
    contrast: Contrast, outcome: Floats, weights: Floats, figures: Callable[[Expr], list[float]]
) -> tuple[list[float], list[str]]:
    """The risk ratio and the ends of its interval, and how they are approximate."""
    terms, low, high = list(contrast.arms), outcome.min(), outcome.max()
    if low == high:
        raise DataError("Sensitivity needs an outcome that varies.")
    if contrast.query == Ratio(*terms) and low >= 0:
        return figures(contrast.query), []
    if np.isin(outcome, [0, 1]).all():
        return figures(Ratio(*terms)), []
    if np.isin(outcome, [low, high]).all():
        # The event is the higher value, as it is of 0 and 1.
        event = Event(contrast.outcome.var, value=int(high) if high % 1 == 0 else float(high))
        return figures(Ratio(*[Term((event.within(t.of[0].world),), t.given, t.do) for t in terms])), []
    deviation = math.sqrt(weights @ (outcome - weights @ outcome) ** 2)
    shifts = [_LOG_RISK_PER_DEVIATION * each / deviation for each in figures(_difference(contrast))]
    note = (
        f"{contrast.outcome.var} has more than two values, so the E-value takes a difference of d standard deviations "
        f"as a risk ratio of exp({_LOG_RISK_PER_DEVIATION} d)."
    )
    return [math.exp(min(max(shift, -300), 300)) for shift in shifts], [note]


def _least_squares(contrast: Contrast, covariates: Sequence[str], sample: Sample) -> tuple[float, float, float]:
    """The treatment's t statistic, the standard error of the difference between the arms, and the freedom."""
    treatment, values = sample.columns[contrast.treatment], [arm.value for arm in contrast.arms.values()]
    if treatment.codes is None:
        dose, step = doses(treatment, ())[0], float(np.ptp(np.array(values, float)))
    else:
        first, second = (level_of(treatment.name, treatment.levels, value) for value in values)
        rows = np.flatnonzero(np.isin(treatment.codes, [first, second]))
        sample, dose, step = sample.take(rows), np.equal(treatment.codes[rows], first).astype(float), 1.0
    outcome, weights, features = outcome_of(contrast, sample), weights_of(sample), sample.features(covariates)
    freedom = float(1 / (weights @ weights) - features.shape[1] - 2)
    if freedom < 2 or not np.ptp(outcome):
        raise DataError("Sensitivity needs an outcome that varies, and more rows than the model has coefficients.")
    y, x = residuals(np.column_stack([outcome, dose]), features, weights).T
    left_y, left_x = (max(float(weights @ each**2), 1e-150) for each in (y, x))
    explained = min(1 - 1e-15, float(weights @ (x * y)) ** 2 / (left_x * left_y))
    error = step * math.sqrt(left_y * (1 - explained) / (left_x * freedom))
    return math.sqrt(freedom * explained / (1 - explained)), error, freedom
