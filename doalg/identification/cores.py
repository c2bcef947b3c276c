"""The normal form of a term under rules 1 to 3: its *core*, with the fewest actions and conditions.

Rule 2 turns each condition that it can into an action, and rule 3 drops each action that it can (Shpitser and Pearl
2006, IDC). Two terms are equal by the three rules just when they have the same core.
"""

from doalg.calculus.laws import is_ordinary
from doalg.expr.tree import Term
from doalg.expr.walk import shape
from doalg.graph.any_member import AnyMember
from doalg.graph.diagram import Diagram
from doalg.graph.masks import mask_of
from doalg.identification.cfactors import CFactors
from doalg.identification.frames import Frame, ancestral, member_frame
from doalg.identification.plans import Law, Plan

# A formula has many terms. Up to this many nodes, one set of masks for them all costs less than a frame for each.
_SHARED_MASKS = 1_000


def core_plan(graph: Diagram, term: Term) -> tuple[Frame, Plan]:
    """The plan that takes the term as it stands."""
    if isinstance(graph, AnyMember):
        return _in_every_member(graph, term)
    if len(graph.nodes) <= _SHARED_MASKS:
        frame = Frame(graph.whole_masks, graph.index)
    else:
        frame = ancestral(graph, [event.var for event in term.of + term.given])
    of, given = frame.mask(term.of), frame.mask(term.given)
    core, do = CFactors(frame.masks).core(of, given, frame.mask(term.do))
    return frame, Plan(Law.GIVEN, of, given & core, do)


def _in_every_member(graph: AnyMember, term: Term) -> tuple[Frame, Plan]:
    from doalg.calculus.every_member import possible_core

    frame = member_frame(graph)
    sides = map(graph.numbers_of, (term.of, term.given, term.do))
    given, do = (
        mask_of(frame.bits[name] for name in graph.named(nodes)) for nodes in possible_core(graph.whole, *sides)
    )
    return frame, Plan(Law.GIVEN, frame.mask(term.of), given, do)


def reduced(graph: Diagram, term: Term) -> Term:
    """The one spelling that all the terms equal to this one by rules 1 to 3 share."""
    frame, core = core_plan(graph, term)
    given, do = (tuple(e for e in term.given + term.do if frame.mask((e,)) & nodes) for nodes in (core.given, core.do))
    return term._replace(given=given, do=do)


def equal_by_rules(graph: Diagram, first: Term, second: Term) -> bool:
    if shape(first) == shape(second):
        return True
    return is_ordinary(first) and is_ordinary(second) and shape(reduced(graph, first)) == shape(reduced(graph, second))
