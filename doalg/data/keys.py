"""Grouping and joining rows of small integer codes, in memory that follows the rows."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.floating[Any]]


def grouped(columns: Iterable[Ints], size: int) -> tuple[Ints, Ints]:
    """Each row's group, numbered in the order of the codes, and one row of each group."""
    key, span = np.zeros(size, np.intp), 1
    for column in columns:
        radix = int(column.max(initial=0)) + 1
        if span * radix >= 1 << 62:
            key, span = _renumbered(key, span)
        key *= radix
        key += column
        span *= radix
    key, span = _renumbered(key, span)
    members = np.empty(span, np.intp)
    members[key] = np.arange(size)
    return key, members


def _renumbered(key: Ints, span: int) -> tuple[Ints, int]:
    if span > 4 * len(key) + 256:
        distinct, key = np.unique(key, return_inverse=True)
        return key, len(distinct)
    ranks = (np.bincount(key, minlength=span) > 0).cumsum()
    count = int(ranks[-1]) if span else 0
    return key if count == span else (ranks - 1)[key], count


class Matches:
    """Which rows on the right agree with each on the left. `counts` is known before any pair is listed."""

    def __init__(self, left: Sequence[Ints], left_size: int, right: Sequence[Ints], right_size: int) -> None:
        both = [np.concatenate(pair) for pair in zip(left, right, strict=True)]
        key, members = grouped(both, left_size + right_size)
        self._left, self._right = key[:left_size], key[left_size:]
        self._sizes = np.bincount(self._right, minlength=len(members))
        self.counts: Ints = self._sizes[self._left]

    def pairs(self) -> tuple[Ints, Ints]:
        left = np.arange(len(self.counts)).repeat(self.counts)
        offsets = self._sizes.cumsum()[self._left] - self.counts.cumsum()
        return left, self._right.argsort(kind="stable")[np.arange(len(left)) + offsets[left]]
