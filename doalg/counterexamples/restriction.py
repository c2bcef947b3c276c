"""The assumptions as constraints on a finite model: binary domains, monotone response types and parallel trends."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

from doalg.hypotheses import Hypothesis, declared, of_kind, signs
from doalg.scm.sparse import Assignment, Domains, State

# Given the parents that a node reads, whether it may answer each row of their values with that value.
ResponseTest = Callable[[tuple[str, ...], Mapping[Assignment, State]], bool]


class Restriction(NamedTuple):
    """Some variables take no values but their `domains`, and some have no response types but those that pass a test.

    The `trends` must be parallel.
    """

    domains: Domains
    responses: Mapping[str, ResponseTest]
    trends: tuple[Hypothesis, ...]


def restriction_of(assumptions: Sequence[Hypothesis]) -> Restriction | None:
    """What the assumptions ask of finite models, or None if one of them cannot be put so.

    `continuous` asks nothing: a little noise that every child rounds away gives any finite variable a density.
    """
    if len(of_kind(assumptions, "binary", "continuous", "monotone", "antitone", "parallel")) < len(assumptions):
        return None
    by_effect: dict[str, dict[str, int]] = {}
    for (cause, effect), sign in signs(assumptions).items():
        by_effect.setdefault(effect, {})[cause] = sign
    tests = {effect: partial(_is_monotone, causes) for effect, causes in by_effect.items()}
    domains = dict.fromkeys(sorted(declared(assumptions, "binary")), (0, 1))
    return Restriction(domains, tests, of_kind(assumptions, "parallel"))


def _is_monotone(causes: Mapping[str, int], parents: tuple[str, ...], response: Mapping[Assignment, State]) -> bool:
    for i, parent in enumerate(parents):
        if parent not in causes:
            continue
        for (row, value), (other, next_value) in combinations(response.items(), 2):
            if value != next_value and row[:i] + row[i + 1 :] == other[:i] + other[i + 1 :]:
                if isinstance(value, str) or isinstance(next_value, str) or str in (type(row[i]), type(other[i])):
                    return False  # Text has no order.
                if (next_value - value) * (other[i] - row[i]) * causes[parent] < 0:
                    return False
    return True
