"""What a user assumes beyond the graph. Each is a hypothesis of the problem, which a step of a proof may cite."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

HypothesisKind = Literal["binary", "continuous", "monotone", "antitone", "parallel", "proxies", "linear"]
HYPOTHESIS_KINDS: tuple[HypothesisKind, ...] = get_args(HypothesisKind)


class Hypothesis(NamedTuple):
    """One entry of `assume`: its `kind`, and its nodes in `first`, `second` and `given`.

    They stand as in binary(first), monotone(first -> second), parallel(first, second | given) and proxies(first,
    second).
    """

    kind: HypothesisKind
    first: tuple[str, ...] = ()
    second: tuple[str, ...] = ()
    given: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """All its nodes."""
        return self.first + self.second + self.given


def binary(name: str) -> Hypothesis:
    return Hypothesis("binary", (name,))


def of_kind(hypotheses: Iterable[Hypothesis], *kinds: HypothesisKind) -> tuple[Hypothesis, ...]:
    return tuple(each for each in hypotheses if each.kind in kinds)


def restricting(hypotheses: Iterable[Hypothesis]) -> tuple[Hypothesis, ...]:
    """Those that can change a verdict.

    Continuity cannot: centred jitter, which every child rounds away, gives any finite model a density, and leaves two
    models as alike and as different as they were.
    """
    return tuple(each for each in hypotheses if each.kind != "continuous")


def declared(hypotheses: Iterable[Hypothesis], kind: Literal["binary", "continuous"]) -> frozenset[str]:
    """The variables that have this kind of domain."""
    return frozenset(name for each in of_kind(hypotheses, kind) for name in each.first)


def signs(hypotheses: Iterable[Hypothesis]) -> dict[tuple[str, str], int]:
    """1 for each monotone edge, and -1 for each antitone one."""
    edges = of_kind(hypotheses, "monotone", "antitone")
    return {(each.first[0], each.second[0]): 1 if each.kind == "monotone" else -1 for each in edges}
