"""What the bootstraps share: the progress bar, and the interval."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from doalg.data.keys import Floats

T = TypeVar("T")


def progress(rounds: Sequence[T], what: str) -> Iterable[T]:
    """The rounds, with a bar on a terminal once they have taken a second."""
    if len(rounds) < 2:
        return rounds
    from tqdm import tqdm

    return tqdm(rounds, desc=what, delay=1, leave=False, disable=None)


def percentiles(replicates: Floats, confidence: float) -> list[tuple[float, float]]:
    """An interval for each row of replicates."""
    low, high = np.quantile(replicates, [(1 - confidence) / 2, (1 + confidence) / 2], axis=1).tolist()
    return list(zip(low, high, strict=True))
