"""The kernel's independences in a class of graphs, where each must hold in every member.

An open path of a member is a walk in the class, with a choice of mark at each undecided end. So it is enough that no
choice opens any walk. The search tries all that keep to two facts. No member has a collider between nonadjacent nodes
that the class does not show. And in a DAG, a shortest open walk takes a -> b -> c only if a and c are not adjacent.
For a PDAG that is the whole argument. A MAG or a PAG takes the calculus of Jaber, Ribeiro, Zhang and Bareinboim (2022,
Theorem 1): only the colliders that it shows count, and cutting an edge that is not visible may leave a hidden cause.
"""

from collections.abc import Iterator, Set
from typing import NamedTuple

from doalg.graph.closing import ClosedClass
from doalg.graph.diagram import Path
from doalg.graph.reach import HEAD, TAIL

_ARROWS = {(TAIL, HEAD): "->", (HEAD, TAIL): "<-", (HEAD, HEAD): "<->"}


class Stride(NamedTuple):
    """Along an edge from `start` to `end`, with the marks that are chosen there, after the stride `before`."""

    start: int
    end: int
    leaving: int
    entering: int
    before: "Stride | None"

    def path(self, graph: ClosedClass) -> Path:
        """The walk up to here."""
        nodes, arrows = [self.end], []
        stride: Stride | None = self
        while stride:
            nodes.append(stride.start)
            arrows.append(_ARROWS[stride.leaving, stride.entering])
            stride = stride.before
        return Path(tuple(graph.nodes[node] for node in reversed(nodes)), tuple(reversed(arrows)))


def open_strides(
    graph: ClosedClass, starts: Set[int], given: Set[int], cut_into: Set[int], cut_out_of: Set[int] = frozenset()
) -> Iterator[Stride]:
    """The ends of the walks from `starts` that some member may leave open, nearest first.

    `cut_out_of` is among `starts`, as it is in the three rules.
    """
    edges, pending = graph.edges, list[Stride]()

    def go(node: int, other: int, leaving: int, before: Stride | None) -> None:
        if other in starts:
            return
        for entering in _far_marks(graph, node, other, leaving):
            if entering == TAIL or other not in cut_into:
                pending.append(Stride(node, other, leaving, entering, before))

    for node in sorted(starts):
        for other in sorted(edges.adjacent[node]):
            if node not in cut_into:
                go(node, other, HEAD, None)
                if other in edges.children[node] and not graph.visible(node, other) and other not in starts | cut_into:
                    pending.append(Stride(node, other, HEAD, HEAD, None))
            if node not in cut_out_of:
                go(node, other, TAIL, None)
    untried: dict[tuple[int, int], set[int]] = {}
    for stride in pending:
        yield stride
        node = stride.end
        for leaving in (TAIL,) if node in cut_into else (TAIL, HEAD):
            if (stride.entering == leaving == HEAD) == (node in given):
                if (node, leaving) not in untried:
                    untried[node, leaving] = set(edges.adjacent[node])
                for other in sorted(_onward(graph, stride, leaving, untried[node, leaving])):
                    untried[node, leaving].remove(other)
                    go(node, other, leaving, stride)


def _far_marks(graph: ClosedClass, node: int, other: int, mark: int) -> tuple[int, ...]:
    """The marks that the edge can have at `other`, if it has `mark` at `node`."""
    edges = graph.edges
    if mark == TAIL:
        pointed_at = (
            other in edges.parents[node] or other in edges.siblings[node] or other in edges.circle_parents[node]
        )
        return () if pointed_at else (HEAD,)
    if other in edges.children[node]:
        return ()
    if other in edges.parents[node] or graph.kind == "pdag":
        return (TAIL,)
    return (HEAD,) if other in edges.siblings[node] or other in edges.circle_children[node] else (TAIL, HEAD)


def _onward(graph: ClosedClass, stride: Stride, leaving: int, others: set[int]) -> set[int]:
    """Those of `others` that a member can have next on the walk."""
    edges, last, node = graph.edges, stride.start, stride.end
    if stride.entering == leaving == HEAD:
        found = others & edges.adjacent[last] | others & {last} if graph.kind == "pdag" else set()
        if not _far_marks(graph, node, last, TAIL):
            found |= others - edges.undecided[node] - edges.circle_children[node]
        return found
    if graph.kind == "pdag" and stride.leaving == leaving:
        return others - edges.adjacent[last] - {last}
    return others - {last}


def possible_core(graph: ClosedClass, of: Set[int], given: Set[int], do: Set[int]) -> tuple[set[int], set[int]]:
    """What P(of | do(do), given) rests on in some member: the conditions that rule 2 cannot set, and the rest."""
    conditions, reached = set(), set()
    for stride in open_strides(graph, of, given | do, do):
        reached.add(stride.end)
        if stride.end in given and graph.kind != "pdag" and not _far_marks(graph, stride.end, stride.start, TAIL):
            # An action may point at this collider. The walk that shows a collider for sure would enter it, and is cut.
            reached |= graph.edges.undecided[stride.end] & do
        if stride.entering == HEAD or not (graph.kind == "pdag" or graph.visible(stride.end, stride.start)):
            conditions.add(stride.end)
    conditions &= given
    return conditions, (reached & (given | do)) - conditions
