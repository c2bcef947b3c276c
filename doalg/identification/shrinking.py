"""A minimal sublist that still passes a monotone test. Bisection finds k members among n in about k log n tests."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def shrunk(order: Sequence[T], passes: Callable[[frozenset[T]], bool]) -> frozenset[T]:
    """A minimal passing part of `order`, which passes as a whole. Earlier members are preferred."""
    kept: frozenset[T] = frozenset()
    end = len(order)
    while end and not passes(kept):
        end = bisect_left(range(1, end), True, key=lambda length: passes(kept.union(order[:length])))
        kept |= {order[end]}
    return kept
