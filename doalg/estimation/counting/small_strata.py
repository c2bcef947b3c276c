"""How much further the plug-in's interval must reach where strata with few rows make much of its error.

The bootstrap takes each stratum's spread as known, and understates it. So each small stratum's part in the variance is
found by nudging its cells, and gets the allowance of Welch's (1947) test.
"""

import math
from collections.abc import Callable, Collection, Hashable, Mapping

import numpy as np

from doalg.data.counts import Counts
from doalg.data.keys import Floats, grouped
from doalg.estimation.counting.priors import lists_a_law
from doalg.estimation.variances import t_quantile

# With this many effective rows, Student's quantile is within 4% of the normal one.
SMALL = 30
# Of more small strata than this, an even sample is nudged, and stands for them all.
MOST_STRATA = 200
# A nudge, in standard errors.
_NUDGE = 1e-4

Inputs = Mapping[Hashable, Floats]


class SmallStrata:
    """`run` gives the result's rows at some inputs, which have a column for each case. `batch` cases fit at once."""

    def __init__(self, run: Callable[[Inputs, int], Floats], observed: Inputs, batch: int) -> None:
        self._run, self._observed, self._batch = run, observed, batch

    def quantiles(
        self, tables: Mapping[int, Counts], outcomes: Collection[str], variances: Floats, confidence: float
    ) -> list[float]:
        """For each row, how many of the bootstrap's standard errors its interval must reach on each side."""
        missed, noise = np.zeros((2, len(variances)))
        for table, counts in tables.items():
            if not lists_a_law(counts) and (found := self._allowances(table, counts, outcomes)):
                missed, noise = missed + found[0], noise + found[1]
        normal, quantiles = t_quantile(confidence, math.inf), []
        for variance, more, square in zip(variances.tolist(), missed.tolist(), noise.tolist(), strict=True):
            if more <= 0.01 * variance or not variance:
                quantiles.append(normal)
            else:
                freedom = max((variance + more) ** 2 / square, 1)
                quantiles.append(t_quantile(confidence, freedom) * math.sqrt(1 + more / variance))
        return quantiles

    def _allowances(self, table: int, counts: Counts, outcomes: Collection[str]) -> tuple[Floats, Floats] | None:
        """For each row, the variance that the bootstrap misses, and the denominator of Welch's degrees of freedom."""
        others = [codes + 1 for name, codes in counts.codes.items() if name not in outcomes]
        strata = grouped(others, len(counts.sizes))[0]
        totals = np.bincount(strata, counts.totals)
        sizes = totals**2 / np.bincount(strata, counts.squares)
        if not len(small := np.flatnonzero((sizes < SMALL) & (sizes > 1))):
            return None
        chosen = small[:: math.ceil(len(small) / MOST_STRATA)]
        cells = np.flatnonzero(np.isin(strata, chosen))
        rows = sizes[strata[cells]].clip(2)

        def totals_nudged(run: slice) -> Floats:
            """A cell gains what its stratum as a whole loses."""
            shares = np.equal.outer(strata, strata[cells[run]]) * (counts.totals / totals[strata])[:, None]
            return np.asarray((own(run) - shares) * np.sqrt(counts.squares[cells[run]]))

        def own(run: slice) -> Floats:
            return np.equal.outer(np.arange(len(strata)), cells[run]).astype(float)

        parts = self._squared_changes(("totals", table), totals_nudged, len(cells)) * (rows / (rows - 1))
        missed = parts @ (2 / (rows + 1))
        if counts.measure is not None:
            errors = np.sqrt(counts.measure.variances[cells])
            of_means = self._squared_changes(("means", table), lambda run: own(run) * errors[run], len(cells))
            parts, missed = parts + of_means * (rows / (rows - 1)), missed + of_means @ (1 / (rows - 1))
        by_stratum = parts @ np.equal.outer(strata[cells], chosen)
        scale = len(small) / len(chosen)
        return scale * missed, scale * (by_stratum**2 @ (1 / (sizes[chosen].clip(2) - 1)))

    def _squared_changes(self, key: Hashable, nudges: Callable[[slice], Floats], count: int) -> Floats:
        """A column for each of some nudges to one input: the square of what each row would change by."""
        before, changes = self._run(self._observed, 1), []
        for start in range(0, count, self._batch):
            nudged = self._observed[key] + _NUDGE * nudges(slice(start, start + self._batch))
            changes.append(self._run({**self._observed, key: nudged}, nudged.shape[1]) - before)
        return np.asarray((np.hstack(changes) / _NUDGE) ** 2)
