"""The members of a class in which a claim is tried. It is false in the class if it is false in one of them."""

from collections.abc import Iterable, Iterator
from itertools import islice

from doalg.expr.tree import Expr, Term
from doalg.expr.walk import terms
from doalg.graph.any_member import AnyMember, one_member
from doalg.graph.diagram import Diagram
from doalg.identification.classwise.class_terms import obstacle_to
from doalg.identification.classwise.dissent import failing_members, rival_members
from doalg.identification.classwise.subclasses import subclasses
from doalg.identification.failures import InSomeMember
from doalg.problem import Problem

MOST_MEMBERS = 16


def members_to_try(graph: AnyMember, exprs: Iterable[Expr]) -> list[Diagram]:
    """One member speaks for all on the terms that the class identifies. Each other term adds those that stand out."""
    if graph.latent:
        # Where the members differ does not depend on what is measured.
        return [member.marked(latent=graph.latent) for member in members_to_try(graph.marked(latent=()), exprs)]
    found = {graph.whole.member: None}
    for term in dict.fromkeys(term for expr in exprs for term in terms(expr) if term.do):
        if obstacle := obstacle_to(graph, term):
            found |= dict.fromkeys(islice(_telling(graph, term, obstacle), MOST_MEMBERS))
    return list(found)[:MOST_MEMBERS]


def _telling(graph: AnyMember, term: Term, obstacle: InSomeMember) -> Iterator[Diagram]:
    if graph.whole.kind != "pdag":
        yield from failing_members(graph.whole, term, obstacle)
        return
    yield from rival_members(graph.whole, obstacle)
    yield from (one_member(part.problem.graph) for part in subclasses(Problem(graph, term)))
