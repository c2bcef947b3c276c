"""How much hidden confounding an adjusted difference can stand."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from doalg.data.spellings import level_of
from doalg.errors import DataError, QueryError
from doalg.estimation.contrasts import Contrast
from doalg.estimation.fitting import doses, outcome_of, weights_of, within_group
from doalg.estimation.linear import residuals
from doalg.estimation.results import Estimated
from doalg.estimation.samples import Sample
from doalg.estimation.summaries import Sensitivity
from doalg.expr.tree import Expr, Ratio, add, negated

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
    """`estimator` estimates another query as it gave `result`: an outcome of 0 or 1 needs the risk ratio."""
    from scipy.special import stdtrit

    terms = list(contrast.arms)
    if (
        result.variables
        or len(terms) != 2
        or contrast.query not in [add([a, negated(b)]) for a, b in (terms, terms[::-1])]
    ):
        raise QueryError("Sensitivity is that of a difference of two means, as in E[Y | do(X=1)] - E[Y | do(X=0)].")
    if result.interval is None:
        raise QueryError("Sensitivity needs an interval, so the number of bootstrap replicates cannot be 0.")
    sample = within_group(contrast, sample)
    treatment = sample.columns[contrast.treatment]
    if treatment.codes is None:
        dose = doses(treatment, ())[0]
    else:
        first, second = (level_of(treatment.name, treatment.levels, arm.value) for arm in contrast.arms.values())
        rows = np.flatnonzero(np.isin(treatment.codes, [first, second]))
        sample, dose = sample.take(rows), np.equal(treatment.codes[rows], first).astype(float)
    outcome, weights, features = outcome_of(contrast, sample), weights_of(sample), sample.features(covariates)
    y, x = residuals(np.column_stack([outcome, dose]), features, weights).T
    freedom = 1 / (weights @ weights) - features.shape[1] - 2
    if freedom < 2 or not np.ptp(outcome):
        raise DataError("Sensitivity needs an outcome that varies, and more rows than the model has coefficients.")
    explained = min(1 - 1e-15, (weights @ (x * y)) ** 2 / max((weights @ x**2) * (weights @ y**2), 1e-300))
    t = math.sqrt(freedom * explained / (1 - explained))
    if np.isin(outcome, [0, 1]).all():
        ratio = estimator(Ratio(*terms))
        risks = [ratio.value, *(ratio.interval or ())]
    else:
        deviation = math.sqrt(weights @ (outcome - weights @ outcome) ** 2)
        risks = [math.exp(min(300, _LOG_RISK_PER_DEVIATION * d / deviation)) for d in (result.value, *result.interval)]
    if risks[0] <= 0:
        raise DataError("One of the two risks is estimated at 0 or less, so there is no risk ratio and no E-value.")
    nearest = min(max(1.0, risks[1]), risks[2])
    critical = float(stdtrit(freedom - 1, (1 + result.confidence) / 2))
    values = e_value(risks[0]), e_value(nearest), robustness_value(t, freedom), robustness_value(t, freedom, critical)
    return Sensitivity(*map(float, values))
