"""What the bootstraps share: the progress bar, the interval, and when a ratio has none."""

import sys
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import TypeVar

import numpy as np

from doalg.data.keys import Floats
from doalg.errors import DataError

T = TypeVar("T")


def progress(rounds: Sequence[T], what: str) -> Iterable[T]:
    """The rounds, with a bar on a terminal once they have taken a second."""
    if len(rounds) < 2 or not (sys.stderr and sys.stderr.isatty()):
        return rounds
    from tqdm import tqdm

    return tqdm(rounds, desc=what, delay=1, leave=False)


def percentiles(replicates: Floats, quantiles: Sequence[float]) -> list[tuple[float, float]]:
    """An interval for each row of replicates, which reaches as far as the row's quantile does in a normal law.

    A bootstrap knows nothing of how few the units are, so Student's quantile expands it (Hesterberg 2015).
    """
    ends, wanted = np.empty((len(replicates), 2)), np.array(quantiles)
    for quantile in set(quantiles):
        rows, tail = wanted == quantile, NormalDist().cdf(-quantile)
        ends[rows] = np.quantile(replicates[rows], [tail, 1 - tail], axis=1).T
    return [(low, high) for low, high in ends.tolist()]


def require_sign(denominator: tuple[float, float]) -> None:
    if denominator[0] <= 0 <= denominator[1]:
        raise DataError(
            f"The denominator lies between {denominator[0]:.3g} and {denominator[1]:.3g}, and may be 0, so no finite "
            "interval holds the ratio. Ask for a difference or, for the number alone, set `bootstrap` to 0."
        )


def too_weak(what: str, mend: str) -> DataError:
    """`what` names a denominator that may be 0."""
    return DataError(
        f"{what} may be 0 in these data, so no finite interval holds the estimate. {mend} For the number alone, set "
        "`bootstrap` to 0."
    )
