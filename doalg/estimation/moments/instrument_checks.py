"""Whether instruments are strong, and whether they agree. Both allow for unequal variances, clusters and strata."""

from collections.abc import Callable

import numpy as np

from doalg.data.keys import Floats
from doalg.estimation.moments.linear import EXHAUSTED, WEAK, residuals, side_by_side, standardised
from doalg.estimation.summaries import InstrumentChecks, Overidentification


def instrument_checks(
    outcome: Floats,
    treatment: Floats,
    instruments: Floats,
    covariates: Floats,
    weights: Floats,
    slope: float,
    covariance: Callable[[Floats], Floats],
    freedom: int | None,
) -> InstrumentChecks:
    """`slope` is the estimate. `covariance` gives that of some sums from their rows' shares.

    `freedom` is the design's, if there is one.
    The F statistic is the effective one of Montiel Olea and Pflueger (2013), and the test is Hansen's (1982).
    """
    left = residuals(side_by_side(outcome, treatment, standardised(instruments, weights)), covariates, weights)
    y, x, z = left[:, 0], left[:, 1], left[:, 2:].T
    sizes, axes = np.linalg.eigh((z * weights) @ z.T)
    kept = sizes > EXHAUSTED
    z = (axes[:, kept] / np.sqrt(sizes[kept])).T @ z
    slopes, moments = z @ (weights * x), z @ (weights * y)
    spare = 1 - (covariates.shape[1] + len(z) + 1) / len(x)
    noise = float(covariance(z * weights * (x - slopes @ z)).trace()) / spare
    strength = float(slopes @ slopes)
    first_stage = strength / max(noise, 1e-15 * strength)
    if (extra := len(z) - 1) < 1 or (freedom is not None and freedom <= extra):
        return InstrumentChecks(first_stage, None)
    # Only the moments that the slope cannot absorb are evidence.
    others = np.linalg.qr(slopes[:, None], mode="complete")[0][:, 1:].T
    errors = y - x * (moments @ slopes) / strength
    if weights @ errors**2 <= EXHAUSTED * (weights @ y**2):
        return InstrumentChecks(first_stage, Overidentification(0.0, extra, 1.0))

    def misfit(gaps: Floats, shares: Floats) -> float:
        return float(gaps @ np.linalg.pinv(covariance(shares * weights), hermitian=True) @ gaps)

    # Weak instruments bias the two stages, and would then seem to disagree. The estimate's own misfit shows that.
    statistic = min(
        misfit(others @ moments, others @ z * errors), misfit(moments - slope * slopes, z * (y - slope * x))
    )
    return InstrumentChecks(first_stage, Overidentification(statistic, extra, _tail(statistic, extra, freedom)))


def _tail(statistic: float, extra: int, freedom: int | None) -> float:
    """A covariance from few clusters is itself uncertain, which Hotelling's distribution allows for."""
    from scipy.special import chdtrc, fdtrc

    if freedom is None:
        return float(chdtrc(extra, statistic))
    below = freedom - extra + 1
    return float(fdtrc(extra, below, statistic * below / (extra * freedom)))


def instrument_notes(checks: InstrumentChecks, confidence: float) -> list[str]:
    notes = []
    if checks.first_stage_f < WEAK:
        notes.append(f"The first stage is weak (F = {checks.first_stage_f:.1f}), so the estimate is imprecise.")
    if words := disagreement(checks, confidence):
        notes.append(words)
    return notes


def disagreement(checks: InstrumentChecks, confidence: float) -> str | None:
    if (test := checks.overidentification) is None or test.p_value >= 1 - confidence:
        return None
    return (
        f"The instruments disagree (p = {test.p_value:.2g}): one of them is not valid, or the effect is not the same "
        "for all. Try each alone, with `using`."
    )
