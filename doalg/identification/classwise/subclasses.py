"""The parts of a PDAG in which a query is identifiable, and the edges whose directions decide among them."""

from collections.abc import Iterator
from typing import NamedTuple

from doalg.expr.tree import Expr
from doalg.expr.walk import terms
from doalg.graph.any_member import AnyMember
from doalg.graph.closing import ClosedClass
from doalg.graph.diagram import Pair
from doalg.identification.classwise.class_terms import amenable_actions
from doalg.identification.failures import Failure, InSomeMember
from doalg.identification.solutions import Solution
from doalg.identification.solver import solve
from doalg.problem import Problem


class Subclass(NamedTuple):
    """The members that have the arrows `chosen`. They are the graph of `problem`."""

    chosen: tuple[Pair, ...]
    problem: Problem
    solution: Solution


def subclasses(problem: Problem) -> Iterator[Subclass]:
    """Lazily, with each member in just one: direct the edge to blame both ways, and go on (Guo and Perković 2021).

    That edge starts a shortest offending path. So without conditions, no two of them give a term the same value.
    """
    pending: list[tuple[tuple[Pair, ...], Problem]] = [((), problem)]
    while pending:
        chosen, part = pending.pop()
        found = solve(part)
        if not isinstance(found, Failure):
            yield Subclass(chosen, part, found)
            continue
        assert isinstance(part.graph, AnyMember) and isinstance(found.cause, InSomeMember)
        whole, (action, _, other) = part.graph.whole, found.cause.edges[0]
        for a, b in ((other, action), (action, other)):
            smaller = AnyMember(whole.oriented(whole.index[a], whole.index[b]))
            pending.append(((*chosen, (a, b)), part._replace(graph=smaller)))


class DecidingEdges(NamedTuple):
    """Whichever way they point, every term is then identifiable. If `fewest`, every such set holds them."""

    edges: tuple[Pair, ...]
    fewest: bool


def deciding_edges(graph: ClosedClass, query: Expr, steps: int) -> DecidingEdges:
    """Any two members are joined by reversing one edge at a time, each of which they differ in (Chickering 1995).

    So a set decides the query just if it holds each edge whose reversal alone can change it, and one set is the least.
    Such an edge joins an action to a node that may lead on to the term's other variables.
    """
    candidates: set[tuple[int, int]] = set()
    for term in terms(query):
        asked, do = map(graph.numbers_of, (term.of + term.given, term.do))
        above = graph.edges.possible_ancestors(asked, avoid=do)
        candidates.update((min(x, other), max(x, other)) for x in do for other in graph.edges.undecided[x] & above)
    splits, fewest = max(1, steps // (len(graph.nodes) + len(graph.links)) // len(candidates)), True
    for edge in sorted(candidates):
        decided = _decides(graph, query, candidates - {edge}, splits)
        if decided:
            candidates.remove(edge)
        fewest = fewest and decided is not None
    return DecidingEdges(tuple((graph.nodes[a], graph.nodes[b]) for a, b in sorted(candidates)), fewest)


def _decides(graph: ClosedClass, query: Expr, edges: set[tuple[int, int]], splits: int) -> bool | None:
    """None if that many splits of the class do not tell."""
    pending = [graph]
    while pending:
        part = pending.pop()
        if not any(amenable_actions(part, term)[1] for term in terms(query)):
            continue
        if not (left := sorted((a, b) for a, b in edges if b in part.edges.undecided[a])):
            return False
        if (splits := splits - 1) < 0:
            return None
        pending += [part.oriented(*left[0]), part.oriented(*reversed(left[0]))]
    return True
