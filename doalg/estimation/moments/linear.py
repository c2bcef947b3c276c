"""Estimators that are linear in the treatment, each with its influence function.

An influence is held as each row's share of the estimate's error, so that the variance is the sum of the squares.
Weights sum to 1.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Floats
from doalg.errors import PositivityError

# Less variance than this, as a share of what there was, is none.
EXHAUSTED = 1e-9
# The first stage's F below which instruments are weak (Staiger and Stock 1997).
WEAK = 10
TWO_STAGES, LIML = "two-stage least squares", "limited-information maximum likelihood"


class Slope(NamedTuple):
    """`denominator` is the influence on the relative error of what the slope divides by."""

    value: float
    influence: Floats
    denominator: Floats


def side_by_side(*blocks: Floats) -> Floats:
    """Columns, or blocks of them. Each column stays contiguous, which makes sums over the rows several times faster."""
    return np.vstack([block.T for block in blocks]).T


def design_of(blocks: Sequence[Floats], weights: Floats) -> Floats:
    """An intercept, and then the columns standardised, which suits every learner and keeps least squares exact."""
    design = side_by_side(np.ones(len(weights)), *blocks)
    for column in design.T[1:]:
        # Taking a value away first leaves a constant column exactly 0.
        column -= column[0]
        column -= weights @ column
        column /= math.sqrt(np.einsum("i,i,i", weights, column, column)) or 1
    return design


def standardised(features: Floats, weights: Floats) -> Floats:
    return design_of([features], weights)[:, 1:]


def solver(design: Floats, weights: Floats) -> Floats:
    """The inverse of the weighted Gram matrix, where columns may repeat one another."""
    gram = (design.T * weights) @ design if np.ptp(weights) else weights[0] * (design.T @ design)
    return np.linalg.pinv(gram, rcond=1e-11, hermitian=True)


def residuals(targets: Floats, features: Floats, weights: Floats) -> Floats:
    """What least squares on the features leaves of one target, or of several in columns."""
    design = design_of([features], weights)
    return targets - design @ (solver(design, weights) @ ((design.T * weights) @ targets))


def require_variation(left: Floats, whole: Floats, weights: Floats, message: str) -> None:
    if np.ptp(whole) == 0 or weights @ left**2 <= EXHAUSTED * (weights @ (whole - weights @ whole) ** 2):
        raise PositivityError(f"Positivity fails: {message}")


def chance_share(explained: Floats, total: Floats) -> float:
    """The least share of any combination of some variables that instruments explain, from the two Gram matrices.

    With more instruments than regressors it is chance that explains this much, and that biases two-stage least squares.
    Taking it away gives limited-information maximum likelihood (Anderson and Rubin 1949).
    """
    scales = np.sqrt(total.diagonal().clip(1e-300))
    sizes, axes = np.linalg.eigh(total / np.outer(scales, scales))
    if sizes[0] <= EXHAUSTED:
        return 0.0
    whitening = axes / np.sqrt(sizes) / scales[:, None]
    return max(float(np.linalg.eigvalsh(whitening.T @ explained @ whitening)[0]), 0.0)


def instrument_slope(
    outcome: Floats, treatment: Floats, instruments: Floats, features: Floats, weights: Floats
) -> Slope:
    """Two-stage least squares or, with several instruments, limited-information maximum likelihood."""
    left = residuals(side_by_side(outcome, treatment, instruments), features, weights)
    both, z = left[:, :2], left[:, 2:]
    varying = weights @ z**2 > EXHAUSTED * (weights @ (instruments - weights @ instruments) ** 2)
    fits = both - residuals(both, np.where(varying, z, 0), weights)
    (y, x), fitted = both.T, fits[:, 1]
    require_variation(fitted, treatment, weights, "in these data the instrument does not move the treatment.")
    explained, total = ((each.T * weights) @ each for each in (fits, both))
    above, below = (explained - chance_share(explained, total) * total if varying.sum() > 1 else explained)[1]
    value, leverage = float(above / below), weights * fitted / below
    return Slope(value, leverage * (y - value * x), leverage * (x - fitted))
