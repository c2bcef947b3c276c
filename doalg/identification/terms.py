"""One ordinary term, from the data at hand: complete algorithms first, and a search for what they leave."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from doalg.errors import LimitError
from doalg.expr.tree import Term
from doalg.graph.diagram import Diagram
from doalg.identification.cores import core_plan
from doalg.identification.failures import Failure, Hedge, LongFormula, SearchEnd
from doalg.identification.frames import Frame, ancestral_with, fixed_in, nearby
from doalg.identification.fusion import Fusion
from doalg.identification.planner import Planner
from doalg.identification.plans import Law, Plan, Source
from doalg.problem import Problem, Sources

# Where missing values are recovered from, each pattern is tried as a source of its own only up to this many.
WORTH_FUSING = 8


class Planned(NamedTuple):
    frame: Frame
    plan: Plan


Planning = Callable[[Term], Planned | Failure]


def plan_term(
    graph: Diagram, term: Term, sources: Sources, budget: int | None, in_vain: Callable[[], bool] | None = None
) -> Planned | Failure:
    if sources.observational:
        return from_observation(nearby(graph, term), term)
    if sources.all_experiments:
        return core_of(graph, term)
    return _from_sources(graph, term, sources, budget, in_vain)


def decide_term(graph: Diagram, term: Term, sources: Sources, budget: int | None) -> Planned | Failure:
    """It fails where `plan_term` does, and saves the search for a short plan: the term itself may stand in for one."""
    if sources.all_experiments or _is_supplied(graph, term, sources):
        return core_of(graph, term)
    return plan_term(graph, term, sources, budget)


def _is_supplied(graph: Diagram, term: Term, sources: Sources) -> bool:
    """Whether the sources without selection give every c-factor that the term needs."""
    frame = ancestral_with(graph, term, sources.listed)
    masks, of, given = frame.masks, frame.mask(term.of), frame.mask(term.given)
    laws = [frame.source(source) for source in sources.listed] or [Source(masks.everything & ~masks.latent)]
    fusion = Fusion(masks, laws, frame.pins(term.given + term.do))
    fusion.planners = [planner for planner in fusion.planners if not planner.selected]
    core, do = fusion.core(of, given, frame.mask(term.do))
    return not fusion.lacking(core, fusion.unseen & ~(of | given & core | do))


def core_of(graph: Diagram, term: Term) -> Planned:
    """The term as it stands, with the fewest actions and conditions."""
    return Planned(*core_plan(graph, term))


def from_observation(frame: Frame, term: Term, hidden: int = 0) -> Planned | Failure:
    masks = frame.masks
    of, given = frame.mask(term.of), frame.mask(term.given)
    planner = Planner(masks, Source(masks.everything & ~(masks.latent | hidden)))
    core, do = planner.core(of, given, frame.mask(term.do))
    if plan := planner.best(of, given & core, do, core):
        return Planned(frame, plan)
    from doalg.identification.theorems import by_hedge

    hedge = planner.stuck
    assert hedge, "ID is complete"
    inner, outer = masks.named(hedge[0] & ~planner.hidden), masks.named(hedge[1] & ~planner.hidden)
    conditions = masks.named(given & core)
    actions = tuple([event.var for event in term.do + term.given if event.var not in conditions])
    return by_hedge(term, Hedge(inner, outer, actions, masks.named(of), conditions))


def _from_sources(
    graph: Diagram, term: Term, at_hand: Sources, budget: int | None, in_vain: Callable[[], bool] | None
) -> Planned | Failure:
    from doalg.identification.theorems import by_censoring, by_lacking_factor, by_relabelling, by_selection

    data = at_hand.listed
    if ruled_out := by_relabelling(term, data):
        return ruled_out
    recovered = _from_incomplete(graph, term, at_hand, last_resort=False)
    assert not isinstance(recovered, LongFormula)
    if recovered and len(data) > WORTH_FUSING:
        return recovered
    for frame in _frames(graph, term, data):
        of, given, do = frame.mask(term.of), frame.mask(term.given), frame.mask(term.do)
        sources, literals = [frame.source(source) for source in data], frame.pins(term.given + term.do)
        fusion = Fusion(frame.masks, sources, literals)
        if plan := fusion.solve(of, given, do, 0):
            return recovered if recovered and recovered.plan.size < plan.size else Planned(frame, plan)
    if recovered:
        return recovered
    if plan := _at_literals(frame, Problem(graph, term, at_hand), term):
        return Planned(frame, plan)
    for theorem in (by_lacking_factor, by_selection, by_censoring):
        if ruled_out := theorem(graph, term, data):
            return ruled_out
    if plan := fusion.reweighted(of, given, do):
        return Planned(frame, plan)
    if last := _from_incomplete(graph, term, at_hand, last_resort=True):
        return last if isinstance(last, Planned) else Failure(term, last, proven=False)
    from doalg.identification.searching.search import search

    with suppress(LimitError):
        data = at_hand.spelled_out()
    found = search(graph, term, data, budget, in_vain)
    return Failure(term, found, proven=False) if isinstance(found, SearchEnd) else Planned(*found)


def _at_literals(frame: Frame, problem: Problem, term: Term) -> Plan | None:
    """The term as it stands, if the data hold it only at its outcomes' literals. The planners take those as symbols."""
    from doalg.calculus.availability import available

    if not available(problem, term):
        return None
    pinned = {event for source in problem.sources.listed for event in source.events}
    of, given, do = map(frame.mask, (term.of, term.given, term.do))
    return Plan(Law.GIVEN, of, given, do, (), frame.pins(tuple([event for event in term.events if event in pinned])))


def _from_incomplete(graph: Diagram, term: Term, sources: Sources, last_resort: bool) -> Planned | LongFormula | None:
    """A plan that takes some of the sources as the patterns of a law with missing values."""
    if all(event.symbol for source in sources.listed for event in source.of):
        return None
    from doalg.identification.missing.missing_data import recovered
    from doalg.identification.missing.recovery import Resort

    frame = ancestral_with(graph, term, sources.listed)
    for resort in (Resort.OTHER_PATTERNS, Resort.ODDS_RATIOS) if last_resort else (Resort.SEEN,):
        if found := recovered(frame, term, sources, resort):
            return Planned(frame, found) if isinstance(found, Plan) else found
    return None


def _frames(graph: Diagram, term: Term, data: tuple[Term, ...]) -> Iterator[Frame]:
    if not graph.masks:
        yield nearby(graph, term, fixed_in(data))
    yield ancestral_with(graph, term, data)
