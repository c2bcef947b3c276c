"""Separation and adjustment in a class of graphs, by the routines for one graph, run on one member.

All members have the same separations. They have the same adjustment sets too, if every proper possibly causal path
starts with a visible edge, and otherwise no set is valid in all (Perković, Textor, Kalisch and Maathuis 2018).
In the member that `closed` picks, the forbidden nodes are just those of the class.
"""

from collections.abc import Set
from itertools import pairwise

from doalg.criteria.adjustment import Adjustment, AdjustmentQuestion
from doalg.criteria.criterion import Verdict
from doalg.criteria.separators import Separators
from doalg.errors import QueryError
from doalg.graph.classes import sign_of
from doalg.graph.closing import ClosedClass
from doalg.graph.diagram import Path


def in_member(verdict: Verdict) -> Verdict:
    """A verdict about one member, worded for its class: the open path has that member's arrows."""
    return Verdict(False, f"In one member of the class, {verdict}", verdict.path) if verdict.path else verdict


class ClassSeparators(Separators):
    """The sets that separate two sets in every member of a class."""

    def _judge(self, nodes: set[int]) -> Verdict:
        return in_member(super()._judge(nodes))

    def _obstacle(self) -> Verdict:
        return in_member(super()._obstacle())


class ClassAdjustment(ClassSeparators, Adjustment):
    """The sets that are adjustment sets in every member of a class."""

    whole: ClosedClass

    def __init__(self, whole: ClosedClass, question: AdjustmentQuestion) -> None:
        self.whole = whole
        super().__init__(whole.member, *question)
        if self.criterion != "complete":
            message = f"The {self.criterion} criterion is for one diagram, but the graph is a {whole.kind.upper()}."
            raise QueryError(f"{message} Use the complete criterion.", "criterion")
        treatments, outcomes = (whole.numbers(self.graph.named(nodes)) for nodes in (self.first, self.second))
        path = whole.amenability_path(treatments, outcomes)
        self._unamenable = None if path is None else _not_amenable(whole, path)

    def _moved(self) -> set[int]:
        whole = self.whole
        moved = whole.edges.possible_descendants(whole.numbers(self.graph.named(self.first)))
        return self.graph.numbers(whole.named(moved))

    def _fault(self, nodes: Set[int]) -> Verdict | None:
        if self._unamenable is not None:
            return self._unamenable
        fault = super()._fault(nodes)
        # Every member forbids such a node, but its role may differ from one to the next.
        if fault is not None and min(nodes - self.allowed, default=None) in self._affected - self.second:
            return Verdict(False, f"In one member of the class, {fault}")
        return fault


def _not_amenable(whole: ClosedClass, nodes: list[int]) -> Verdict:
    names = tuple(whole.nodes[node] for node in nodes)
    path = Path(names, tuple(sign_of(whole.ends(a, b)) for a, b in pairwise(nodes)))
    first = Path(names[:2], path.arrows[:1])
    if whole.kind == "pdag":
        why = f"is undirected, so the members disagree on it. Direct {first} if you know its direction"
    elif path.arrows[0] == "->":
        why = f"is not visible: in some member, {names[0]} and {names[1]} share a hidden cause"
    else:
        why = f"has a circle: in some member, {names[0]} and {names[1]} share a hidden cause"
    causal = "is" if set(path.arrows) == {"->"} else "may be"
    return Verdict(False, f"{path} {causal} a causal path, and its first edge {why}.", path)
