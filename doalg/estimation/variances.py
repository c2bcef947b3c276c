"""The variance of an estimate from the rows' shares of its error, and how well that variance is itself known."""

from collections.abc import Iterable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Floats, Ints
from doalg.errors import DataError
from doalg.estimation.results import Uncertainty
from doalg.estimation.samples import Variate

# No unit is taken to pull a fit further towards itself than this.
MOST_LEVERAGE = 0.8
# A unit that makes most of an error makes most of its standard error too, so their ratio has no longer tails than this.
_LEAST_FREEDOM = 3
# From here on, Fisher's expansion gives Student's quantile to four digits, and spares the import of SciPy.
_AMPLE_FREEDOM = 30


def t_quantile(confidence: float, freedom: float) -> float:
    """How many standard errors an interval reaches on each side."""
    if freedom >= _AMPLE_FREEDOM:
        z = NormalDist().inv_cdf((1 + confidence) / 2)
        return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom * freedom)
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + confidence) / 2))


def kept_by_mean(weights: Floats, units: Ints, means: int = 1) -> Floats:
    """For each row, how much of its unit's error is left in the residuals from some weighted means."""
    leverage = np.bincount(units, weights) * (means / (weights.sum() or 1))
    leverage = leverage.clip(0, MOST_LEVERAGE) if means > 1 else leverage
    left = 1 - 2 * leverage + leverage @ leverage / means
    return np.asarray(np.sqrt(left.clip((1 - MOST_LEVERAGE) ** 2, 1))[units])


class Sampling(NamedTuple):
    """`units` number what was sampled independently, within `strata`: clusters, or rows. Each row has one of both."""

    units: Ints
    strata: Ints
    uncertainty: Uncertainty

    def covariance(self, shares: Floats) -> Floats:
        """That of some estimates, each with a row of `shares`. Units are drawn with replacement (Binder 1983)."""
        count = int(self.units.max()) + 1
        totals = np.array([np.bincount(self.units, row) for row in shares]).reshape(len(shares), count)
        if not self.uncertainty.design:
            return totals @ totals.T
        homes = np.empty(count, np.intp)
        homes[self.units] = self.strata
        sizes = np.bincount(homes)
        if (sizes == 1).any():
            raise self._too_few()
        for row in totals:
            row -= np.bincount(homes, row)[homes] / sizes[homes]
        totals *= np.sqrt(sizes[homes] / (sizes[homes] - 1))
        return totals @ totals.T

    def _too_few(self) -> DataError:
        cluster, strata = self.uncertainty.cluster, self.uncertainty.strata
        if strata is None:
            return DataError(f"{cluster} has one value, and an interval needs two clusters or more.")
        return DataError(
            f"A stratum of {strata} has just one {'row' if cluster is None else 'cluster'}, which says nothing of its "
            "spread. Merge it with a similar stratum."
        )

    def require_several(self, column: Variate) -> None:
        """Refuse a cause whose slope would rest on one cluster, since that cluster's residuals would sum to 0."""
        if self.uncertainty.cluster is None:
            return
        # The usual value is that of the first cluster or, if that is the odd one, that of the last.
        for row in self.units.argmin(), self.units.argmax():
            odd = self.units[column.values != column.values[row]]
            if len(odd) and not np.ptp(odd):
                raise DataError(
                    f"{column.name} is the same in all the clusters but one, so nothing tells its effect from that "
                    "cluster's luck. That takes two clusters or more."
                )

    def unshrunk(self, shares: Floats) -> Floats:
        """Shares from the residuals of a slope, as large as they were before their cluster pulled the fit its way.

        The first row says how hard each one pulls. That is exact for a comparison of two groups of clusters.
        """
        if self.uncertainty.cluster is None:
            return shares
        return shares / kept_by_mean(np.abs(shares[0]), self.units, 2)

    def freedom(self, shares: Floats, arms: Iterable[Ints] = ()) -> float:
        """Satterthwaite's degrees of freedom for one estimate: few, if a few units make most of its variance.

        A cluster's part is what rows of such sizes would give, if they were as alike as those of a typical cluster
        (after Imbens and Kolesár 2016). Its own total would not do, since that may be small by chance.
        `arms` are sets of rows that each have a mean of their own.
        """
        if not self.uncertainty.design:
            return np.inf
        count = int(self.units.max()) + 1
        most = count - int(self.strata.max()) - 1
        if not shares.any():
            return most
        shares = shares / np.abs(shares).max()
        parts = np.bincount(self.units, shares**2)
        pairs = np.bincount(self.units, np.abs(shares)) ** 2 - parts
        if (several := pairs > parts / 2).any():
            alike = np.mean((np.bincount(self.units, shares) ** 2 - parts)[several] / pairs[several])
            parts = parts + max(float(alike), 0) * pairs
        least = min(_LEAST_FREEDOM, most, *(len(np.unique(self.units[rows])) - 1 for rows in arms))
        return max(float(parts.sum() ** 2 / (parts @ parts) - 1) * most / (count - 1), least, 1)

    def quantile(self, shares: Floats, arms: Iterable[Ints] = ()) -> float:
        return t_quantile(self.uncertainty.confidence, self.freedom(shares, arms))
