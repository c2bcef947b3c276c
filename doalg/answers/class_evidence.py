"""The evidence that no formula serves a whole class: a member that has none, or two members that disagree."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from doalg.counterexamples.construction import counterexample
from doalg.counterexamples.pairs import two_models
from doalg.errors import LimitError, ProofError, QueryError
from doalg.expr.tree import Formula, Term
from doalg.expr.walk import terms
from doalg.graph.any_member import AnyMember, one_member
from doalg.graph.classes import GraphClass
from doalg.graph.closing import ClosedClass
from doalg.graph.diagram import Diagram, Parts
from doalg.graph.equivalence import equivalence_class, mag_of
from doalg.hypotheses import declared, restricting
from doalg.identification.classwise.class_terms import obstacle_to
from doalg.identification.classwise.dissent import failing_members, other_obstacles, rival_members
from doalg.identification.classwise.subclasses import subclasses
from doalg.identification.failures import Failure, Hedge, InSomeMember
from doalg.identification.solver import solve
from doalg.problem import Problem

# How many pairs of a kind are tried, and the most nodes that all vary in an exact model.
_MOST_TRIED, _MOST_LIVE = 16, 14


class Dissent(NamedTuple):
    """One member with its `hedge`, or two DAGs that disagree even if only the edges among `through` are live."""

    members: tuple[Diagram, ...]
    hedge: Hedge | None = None
    through: tuple[str, ...] = ()


def dissent_in(problem: Problem) -> Dissent | None:
    """For one term there always is some. In arithmetic, what its terms lack may cancel, so the whole is tried."""
    graph = problem.graph
    assert isinstance(graph, AnyMember)
    if graph.whole.kind == "pdag":
        return next((each for each, is_sure in _rivals(graph, problem) if is_sure or disagree(problem, each)), None)
    for term, obstacle in _obstacles(graph, problem):
        for member in failing_members(graph.whole, term, obstacle):
            found = solve(Problem(member, problem.query), 0, counterexample)
            if isinstance(found, Failure) and found.proven and _stands(problem._replace(graph=member), found.hedge):
                return Dissent((member,), found.hedge)
    return None


def _stands(problem: Problem, hedge: Hedge | None) -> bool:
    """A theorem is about all models. Where assumptions rule some out, it takes two that obey them."""
    return not restricting(problem.assumptions) or two_models(problem, hedge) is not None


def _rivals(graph: AnyMember, problem: Problem) -> Iterator[tuple[Dissent, bool]]:
    """Pairs to try, each with whether a theorem says that they disagree. Last come those of the possibilities."""
    for term, first in _obstacles(graph, problem):
        for obstacle in islice(other_obstacles(graph.whole, term, first), _MOST_TRIED):
            pair, back_door = rival_members(graph.whole, obstacle), obstacle.back_door
            nodes = [*obstacle.path, *(back_door.nodes if back_door else ())]
            is_sure = isinstance(problem.query, Term) and not (back_door or restricting(problem.assumptions))
            for through in (nodes, [*nodes, *problem.variables]):
                yield Dissent(pair, through=graph.in_order(through)), is_sure
    if len(through := list(graph.ancestors(problem.variables))) <= _MOST_LIVE:
        one, *others = (one_member(part.problem.graph) for part in islice(subclasses(problem), _MOST_TRIED))
        yield from ((Dissent((one, other), through=tuple(through)), False) for other in others)


def _obstacles(graph: AnyMember, problem: Problem) -> Iterator[tuple[Term, InSomeMember]]:
    seen = set()
    for term in terms(problem.query):
        if (obstacle := obstacle_to(graph, term)) and obstacle not in seen:
            seen.add(obstacle)
            yield term, obstacle


def disagree(problem: Problem, rivals: Dissent) -> bool:
    """Whether two equivalent DAGs give the query different values, at one positive law in which only `through` vary.

    The law is that of a random model of the second. The first has a model of it too, where its own formula holds.
    """
    from doalg.scm.echelon import PRIME
    from doalg.scm.exact import Exact, Undefined
    from doalg.scm.generic import literals_in, random_network

    live, nodes = set(rivals.through), {*rivals.through, *problem.variables}
    first, second = (Diagram(Parts(nodes, filter(live.issuperset, each.directed))) for each in rivals.members)
    # With so few edges left, the query may divide by 0.
    with suppress(LimitError, QueryError):
        if not isinstance(solution := solve(Problem(first, problem.query)), Failure):
            binary, literals = declared(problem.assumptions, "binary"), literals_in([problem.query])
            network = random_network(second, 0, literals, (2,), idle=nodes - live, binary=binary)
            gap = Exact(network, None, PRIME).difference(Formula(problem.query), solution.formula)
            return gap is not None and not isinstance(gap.second, Undefined)
    return False


def require_member(graph: ClosedClass, member: Diagram) -> None:
    """Raise ProofError unless the class stands for this diagram."""
    if set(member.nodes) != set(graph.nodes) or any(member.marks[m] for m in ("latent", "selected", "population")):
        raise ProofError("A stored member does not have just the nodes of the class, all of them observed.")
    if graph.kind == "pdag":
        belongs = not member.bidirected and set(graph.directed) <= set(member.directed)
        belongs = belongs and equivalence_class(member).links == equivalence_class(graph).links
    else:
        own: GraphClass = mag_of(member)
        belongs = graph.links == (own if graph.kind == "mag" else equivalence_class(own)).links
    if not belongs:
        raise ProofError("A stored member is not in the class.")
