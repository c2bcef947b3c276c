"""Intervals for arithmetic on estimated means, from the rows' shares of their errors."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Bools, Floats
from doalg.errors import DataError
from doalg.estimation.bootstrap import require_sign
from doalg.estimation.pooling import Pool
from doalg.estimation.results import STRETCHES, EstimateRow, Uncertainty
from doalg.estimation.samples import Variate
from doalg.expr.tree import Add, Expr, Literal, Number, Product, Ratio, Term

Span = tuple[float, float]
ANYTHING = -math.inf, math.inf
# With fewer events than this, their own spread says too little about the error.
FEW_EVENTS = 10
_DRAWS = 10_000


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    order, adjusted = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, p) for p in adjusted.tolist()]


class Margins(NamedTuple):
    """Some means, how far each one's interval reaches `below` and `above` it, and the correlations of their errors."""

    values: Floats
    below: Floats
    above: Floats
    correlations: Floats
    chances: Bools

    def interval(self, value: float, gradient: Floats, logarithmic: bool) -> Span:
        """Each end takes the variances that the means' own intervals have on that side (Zou and Donner 2008).

        For symmetric intervals this is the delta method.
        """
        below, above = self.below, self.above
        if logarithmic := logarithmic and value > 0:
            gradient = gradient / value
            inside = self.chances & (self.values > 0)
            centres = np.where(inside, self.values, 1)
            below = np.where(inside, -centres * np.log((1 - below / centres).clip(1e-300)), below)
            above = np.where(inside, centres * np.log1p(above / centres), above)
        down, up = (gradient * np.where(gradient > 0, *sides) for sides in ((below, above), (above, below)))
        low, high = (math.sqrt(max(float(reach @ self.correlations @ reach), 0)) for reach in (down, up))
        if logarithmic:
            return value * math.exp(-low), value * math.exp(min(high, 300))
        return value - low, value + high


def fieller(above: tuple[float, Floats], below: tuple[float, Floats], covariances: Floats, quantile: float) -> Span:
    """The ratios r at which above − r below may be 0 (Fieller 1954). Each side is a value with its gradient.

    For an instrument this is the interval of Anderson and Rubin (1949), which holds however weak it is.
    """
    (n, up), (d, down) = above, below
    reach = quantile * math.sqrt(max(float(down @ covariances @ down), 0))
    require_sign((d - reach, d + reach))
    square, middle = d**2 - reach**2, n * d - quantile**2 * float(up @ covariances @ down)
    half = math.sqrt(max(middle**2 - square * (n**2 - quantile**2 * float(up @ covariances @ up)), 0))
    return (middle - half) / square, (middle + half) / square


def over_denominator(value: float, covariances: Floats, quantile: float) -> Span:
    """Fieller's interval for an estimate, from the covariances of its error and its denominator's relative error.

    It is endless where the denominator may be 0.
    """
    if quantile**2 * covariances[1, 1] >= 1:
        return ANYTHING
    error, denominator = np.eye(2)
    low, high = fieller((0, error), (1, denominator), covariances, quantile)
    return value + low, value + high


def margins(values: Floats, covariances: Floats, quantile: float, sizes: list[float | None]) -> Margins:
    """`sizes` gives an effective number of rows for each mean that is a probability, and None for any other."""
    errors = np.sqrt(covariances.diagonal())
    below, above = quantile * errors, quantile * errors
    for i, size in enumerate(sizes):
        if size:
            low, high = _wilson(float(values[i]), float(errors[i]), size, quantile)
            below[i], above[i] = max(values[i] - low, 0), max(high - values[i], 0)
    scales = np.where(errors > 0, errors, 1)
    correlations = covariances / np.outer(scales, scales)
    np.fill_diagonal(correlations, 1)
    return Margins(values, below, above, correlations, np.array([bool(size) for size in sizes], bool))


def _wilson(chance: float, error: float, rows: float, quantile: float) -> Span:
    """Wilson's interval, for as many trials as would give this error (after Korn and Graubard 1998)."""
    spread = chance * (1 - chance)
    trials = spread / error**2 if spread > 0 and error > 0 else rows
    if spread * rows < FEW_EVENTS:
        trials = min(trials, rows)
    pull = quantile**2 / trials
    reach = math.sqrt(pull * spread + pull**2 / 4)
    return (chance + pull / 2 - reach) / (1 + pull), (chance + pull / 2 + reach) / (1 + pull)


def span_of(query: Expr, columns: Mapping[str, Variate]) -> Span:
    """Limits that the query cannot pass, in any population with values like these."""
    match query:
        case Number(value):
            return float(value), float(value)
        case Term(mean=False):
            return 0, 1
        case Term(of) if (column := columns.get(of[0].var)) is not None and column.numbers is not None:
            if column.binary:
                return 0, 1
            return (0, math.inf) if np.nanmin(column.numbers) >= 0 else ANYTHING
        case Add(parts):
            lows, highs = zip(*(span_of(part, columns) for part in parts), strict=True)
            return sum(lows), sum(highs)
        case Product(factors):
            span: Span = 1, 1
            for ends in (span_of(factor, columns) for factor in factors):
                corners = [a * b if a and b else 0 for a in span for b in ends]
                span = min(corners), max(corners)
            return span
        case Ratio(numerator, denominator) if (
            min(span_of(numerator, columns)[0], span_of(denominator, columns)[0]) >= 0
        ):
            return 0, math.inf
    return ANYTHING


def bounded_row(at: tuple[Literal, ...], value: float, interval: Span | None, span: Span) -> EstimateRow:
    if not np.isfinite([value, *(interval or ())]).all():
        raise DataError("The model gives no finite estimate. Rescale columns that hold very large numbers.")
    value, *ends = (float(min(max(number, span[0]), span[1])) for number in (value, *(interval or ())))
    return EstimateRow(at, value, (ends[0], ends[1]) if ends else None)


def sampling_assumptions(pool: Pool, uncertainty: Uncertainty) -> list[str]:
    if not uncertainty.design:
        return []
    if uncertainty.cluster == STRETCHES:
        return [f"dependence fades, so that the {pool.units.max() + 1:,} {STRETCHES} are nearly independent."]
    units = "rows" if uncertainty.cluster is None else f"{pool.units.max() + 1:,} clusters of {uncertainty.cluster}"
    within = (
        "" if uncertainty.strata is None else f" within the {pool.strata.max() + 1:,} strata of {uncertainty.strata}"
    )
    return [f"the {units} were sampled independently{within}."]


def band_factor(covariances: Floats, confidence: float, random: np.random.Generator) -> float:
    """How much wider intervals must be to hold all at once (the sup-t band; Montiel Olea and Plagborg-Møller 2019)."""
    errors = np.sqrt(covariances.diagonal().clip(1e-300))
    sizes, axes = np.linalg.eigh(covariances / np.outer(errors, errors))
    draws = (axes * np.sqrt(sizes.clip(0))) @ random.normal(size=(len(errors), _DRAWS))
    return max(
        float(np.quantile(np.abs(draws).max(axis=0), confidence)) / NormalDist().inv_cdf((1 + confidence) / 2), 1
    )
