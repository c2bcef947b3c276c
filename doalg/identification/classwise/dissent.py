"""Witnesses for a failure in a class of graphs: a member with no formula, or two members with different ones."""

from collections.abc import Iterator
from itertools import pairwise

from doalg.expr.tree import Term
from doalg.graph import meek
from doalg.graph.class_edges import ClassEdges
from doalg.graph.closing import ClosedClass
from doalg.graph.diagram import Diagram, Pair
from doalg.identification.failures import Failure, InSomeMember
from doalg.identification.terms import plan_term
from doalg.problem import OBSERVED


def failing_members(graph: ClosedClass, term: Term, obstacle: InSomeMember) -> Iterator[Diagram]:
    """Members of a MAG or a PAG in which the term has a hedge.

    For an edge that is not visible, it is a MAG in which that edge starts a causal path, with a hidden cause of the
    edge's ends. That changes no separation (Zhang 2008, Lemma 9).
    """
    if obstacle.hedge:
        yield graph.member
        return
    asked, do = map(graph.numbers_of, (term.of + term.given, term.do))
    for cause, _, effect in obstacle.edges:
        for end in (graph.index[event.var] for event in term.of + term.given):
            if path := graph.edges.possibly_causal_path([graph.index[effect]], {end}, do | asked - {end}):
                mag = _directed_along(graph, [graph.index[cause], *path])
                member = Diagram(mag.parts._replace(bidirected=[*mag.bidirected, (cause, effect)]))
                if isinstance(plan_term(member, term, OBSERVED, None), Failure):
                    yield member


def _directed_along(graph: ClosedClass, path: list[int]) -> Diagram:
    """A MAG of the class with this causal path. Its first node leads its bucket, so that its edges stay invisible."""
    size = len(graph.nodes)
    circles = ClassEdges(size, [link for link in graph.edges.links() if link[1] == "o-o"])
    for a, b in [*((path[0], other) for other in graph.edges.undecided[path[0]]), *pairwise(path)]:
        if b in circles.undecided[a]:
            circles.join(a, "-->", b)
    return ClosedClass(graph, graph.edges, meek.extension_order(circles, range(size))[0], changed=True).member


def rival_members(graph: ClosedClass, obstacle: InSomeMember) -> tuple[Diagram, Diagram]:
    """Two DAGs of a PDAG that direct the edge to blame each way, and keep the obstacle's paths (Perković 2020)."""
    action, other = (graph.index[name] for name in obstacle.path[:2])
    for cause, effect in _arrows(obstacle):
        a, b = graph.index[cause], graph.index[effect]
        if b in graph.edges.undecided[a] and other in (smaller := graph.oriented(a, b)).edges.undecided[action]:
            graph = smaller
    return graph.oriented(action, other).member, graph.oriented(other, action).member


def other_obstacles(graph: ClosedClass, term: Term, obstacle: InSomeMember) -> Iterator[InSomeMember]:
    """The obstacle, and then one for each further undirected edge that it blames."""
    yield obstacle
    of, barred = map(graph.numbers_of, (term.of, term.given + term.do))
    for edge in obstacle.edges[1:]:
        action, other = graph.index[edge[0]], graph.index[edge[2]]
        if path := graph.edges.possibly_causal_path([other], of, barred | graph.edges.parents[action]):
            yield InSomeMember(obstacle.kind, (edge,), tuple(graph.nodes[node] for node in (action, *path)))


def _arrows(obstacle: InSomeMember) -> Iterator[Pair]:
    yield from pairwise(obstacle.path[1:])
    if obstacle.back_door:
        for pair, arrow in zip(pairwise(obstacle.back_door.nodes), obstacle.back_door.arrows, strict=True):
            yield pair if arrow == "->" else (pair[1], pair[0])
