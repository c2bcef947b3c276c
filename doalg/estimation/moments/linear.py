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


class Slope(NamedTuple):
    value: float
    influence: Floats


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


def slope(outcome: Floats, treatment: Floats, instrument: Floats, weights: Floats) -> Slope:
    """Solve E[instrument (outcome − slope treatment)] = 0 on residuals. Least squares is its own instrument."""
    scale = weights @ (instrument * treatment)
    value = weights @ (instrument * outcome) / scale
    return Slope(float(value), weights * instrument * (outcome - value * treatment) / scale)


def instrument_slope(
    outcome: Floats, treatment: Floats, instruments: Floats, features: Floats, weights: Floats
) -> Slope:
    """Two-stage least squares."""
    left = residuals(side_by_side(outcome, treatment, instruments), features, weights)
    y, x, z = left[:, 0], left[:, 1], left[:, 2:]
    varying = weights @ z**2 > EXHAUSTED * (weights @ (instruments - weights @ instruments) ** 2)
    z = np.where(varying, z, 0)
    fitted = x - residuals(x, z, weights)
    require_variation(fitted, treatment, weights, "in these data the instrument does not move the treatment.")
    return slope(y, x, fitted, weights)
