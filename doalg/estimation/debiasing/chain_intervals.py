"""Intervals for arithmetic on chains, from their debiased estimates."""

import math
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from doalg.data.keys import Floats
from doalg.estimation.bootstrap import require_sign, too_weak
from doalg.estimation.contrasts import DeltaMethod, Linearised
from doalg.estimation.debiasing.debiased import ChainEstimate
from doalg.estimation.margins import ANYTHING, Span, band_factor, fieller, margins, over_denominator, span_of
from doalg.estimation.pooling import Pool
from doalg.estimation.results import Uncertainty
from doalg.estimation.variances import Sampling
from doalg.expr.tree import Expr, Ratio
from doalg.expr.walk import children, places, subtracts


class ChainArithmetic(DeltaMethod):
    """Arithmetic whose leaves are chains, which have these `values`."""

    def __init__(self, chains: Sequence[Expr], values: Floats) -> None:
        super().__init__({})
        self.means, self._unit = values, np.eye(len(chains))
        self._known = {key: (float(values[i]), self._unit[i]) for i, key in enumerate(chains)}

    def visit(self, expr: Expr) -> Linearised:
        return self._known[expr] if expr in self._known else super().visit(expr)

    def denominators(self, expr: Expr) -> list[Expr]:
        if expr in self._known:
            return []
        inner = [found for child in children(expr) for found in self.denominators(child)]
        return [*inner, expr.denominator] if isinstance(expr, Ratio) else inner

    def linearised(self, expr: Expr) -> tuple[float, Floats]:
        value, gradient = self.visit(expr)
        return value, gradient + np.zeros(len(self._unit))


class ChainErrors:
    """The errors of some `exprs`, a row of the result each. `fits` has each chain's estimate in each split."""

    def __init__(
        self,
        exprs: Sequence[Expr],
        arithmetic: ChainArithmetic,
        fits: Sequence[Sequence[ChainEstimate]],
        pool: Pool,
        uncertainty: Uncertainty,
    ) -> None:
        self._exprs, self._arithmetic, self._fits, self._pool = exprs, arithmetic, fits, pool
        self._sampling = Sampling(pool.units, pool.strata, uncertainty)
        linearised = list(map(arithmetic.linearised, exprs))
        self.values = [value for value, _ in linearised]
        self._gradients = np.array([gradient for _, gradient in linearised])
        shares = [np.mean([fit.shares for fit in splits], axis=0) for splits in fits]
        self._shares = np.array(shares).reshape(-1, pool.size)
        self.influence: Floats = self._gradients @ self._shares
        # For each row, how far off the extrapolations may put it.
        self.biases: list[float] = np.linalg.norm(self._gradients * [each[0].bias for each in fits], axis=1).tolist()

    def quantiles(self) -> list[float]:
        arms = [splits[0].reweightings[-1].rows for splits in self._fits if splits[0].reweightings]
        return [self._sampling.quantile(shares, arms) for shares in self.influence]

    def intervals(self, query: Expr, chances: Sequence[bool], band: np.random.Generator | None) -> list[Span]:
        """`chances` tells the chains that are probabilities. With a `band` to draw by, the intervals hold at once."""
        covariances, quantiles = self._sampling.covariance(self._shares), self.quantiles()
        if self._fits and (splits := len(self._fits[0])) > 1:
            covariances += np.cov([[fit.debiased for fit in each] for each in self._fits]) / splits
        if band is not None:
            confidence = self._sampling.uncertainty.confidence
            factor = band_factor(self._gradients @ covariances @ self._gradients.T, confidence, band)
            quantiles = [factor * quantile for quantile in quantiles]
        sizes = [
            splits[0].reweightings[-1].effective_size if is_chance else None
            for splits, is_chance in zip(self._fits, chances, strict=True)
        ]
        reach = cache(partial(margins, self._arithmetic.means, covariances, sizes=sizes))
        columns, linearised = self._pool.columns, self._arithmetic.linearised
        logarithmic = isinstance(query, Ratio) and span_of(query, columns)[0] >= 0
        has_signs = any(isinstance(node, Ratio) and span_of(node, columns)[0] < 0 for _, node in places(query))
        spans = []
        for row, (expr, quantile) in enumerate(zip(self._exprs, quantiles, strict=True)):
            for denominator in self._arithmetic.denominators(expr) if has_signs else ():
                require_sign(reach(quantile).interval(*linearised(denominator), False))
            if isinstance(expr, Ratio) and subtracts(expr.denominator):
                span = fieller(linearised(expr.numerator), linearised(expr.denominator), covariances, quantile)
            else:
                span = reach(quantile).interval(self.values[row], self._gradients[row], logarithmic)
            lows, highs = zip(span, *self._over_slopes(row, quantile), strict=True)
            spans.append((min(lows), max(highs)))
        return spans

    def _over_slopes(self, row: int, quantile: float) -> list[Span]:
        """Fieller's interval in the denominator of each slope of a bridge that the row depends on."""
        spans = [
            over_denominator(
                self.values[row], self._sampling.covariance(np.array([self.influence[row], own])), quantile
            )
            for splits, slope in zip(self._fits, self._gradients[row], strict=True)
            if slope and (own := splits[0].denominator) is not None
        ]
        if ANYTHING in spans:
            raise too_weak("What the two kinds of proxy have in common", "Find closer proxies, or more rows.")
        return spans


def widened(interval: Span, value: float, bias: float, shift: float = 0) -> Span:
    """An interval about the debiased `value`, with room for the `bias` of extrapolation.

    Half the estimator lies a `shift` away, by what the other half would have corrected, and that needs room too.
    """
    low, high = interval
    if bias:
        low, high = value - math.hypot(value - low, bias), value + math.hypot(high - value, bias)
    return low + min(shift, 0), high + max(shift, 0)
