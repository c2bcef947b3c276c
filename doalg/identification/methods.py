"""The method that a solution amounts to, and other solutions than the shortest."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import chain, islice
from operator import or_

from doalg.calculus.proof import Step
from doalg.errors import DoalgError
from doalg.expr.tree import Event, Events, Expr, Number, Product, Ratio, Sum, Term
from doalg.expr.walk import shape, terms
from doalg.graph.any_member import AnyMember
from doalg.graph.classes import AnyGraph, GraphClass, one_diagram
from doalg.graph.diagram import Diagram
from doalg.graph.masks import around, mask_of
from doalg.identification.cfactors import CFactors
from doalg.identification.failures import Failure
from doalg.identification.frames import ancestral
from doalg.identification.planner import Planner
from doalg.identification.plans import Law, Plan, Source
from doalg.identification.solutions import Solution
from doalg.identification.solver import Method, solve, solve_with
from doalg.identification.terms import Planned, from_observation, plan_term
from doalg.problem import Problem, Sources

GENERAL = Method("general")
_NO_EFFECT = Method("no effect")


def method_of(graph: Diagram, solution: Solution) -> Method:
    asked = list(terms(solution.reduction.start))
    laws = {step.law for part in (solution, *solution.lemmas) for step in part.reduction.steps}
    if "bridge" in laws:
        return Method("proximal g-formula")
    if assumed := [step for step in solution.reduction.steps if step.cites]:
        return _by_assumption(assumed)
    if "Bayes' rule" in laws and _is_odds_ratio(solution.formula.formula):
        return Method("invariance of the odds ratio")
    # A query that averages one effect over another, as an interventional effect does, is none of the simple designs.
    is_mixture = isinstance(solution.reduction.start, Sum) and len(asked) > 1
    if is_mixture or any(term.policies for term in asked) or "factorising" in laws:
        return GENERAL
    if "independence" in laws:
        return _over_covariates(graph, solution)
    methods = {_method(graph, term, planned) for term, planned in solution.planned if term.do}
    method = methods.pop() if len(methods) == 1 else GENERAL
    # Where the terms cancel, the formula uses no method.
    return GENERAL if isinstance(solution.formula.formula, Number) and method != _NO_EFFECT else method


def _by_assumption(steps: list[Step]) -> Method:
    match [step for step in steps if step.law != "indicator"]:
        case [Step(law="parallel trends", cites=(trends,))]:
            return Method("difference in differences", trends.given)
        case [Step(law="principal strata", args=((Event(world=(arm,)), _),)), Step(law="monotonicity")]:
            return Method("Wald ratio", (arm.var,))
    return GENERAL


def _is_odds_ratio(formula: Expr) -> bool:
    """Whether it is P(y | x) P(y′ | x′) / [P(y′ | x) P(y | x′)]."""
    match formula:
        case Ratio(Product((Term() as a, Term() as b)), Product((Term() as c, Term() as d))):
            crossed = {(a.of, frozenset(b.given)), (b.of, frozenset(a.given))}
            return a.of != b.of and a.given != b.given and crossed == {(t.of, frozenset(t.given)) for t in (c, d)}
    return False


def _over_covariates(graph: Diagram, solution: Solution) -> Method:
    """An effect on the treated is an adjustment, and a natural effect the mediation formula, if it has one set."""
    steps = [step for part in (solution, *solution.lemmas) for step in part.reduction.steps]
    blocks: list[Events] = [sum(step.args, ()) for step in steps if step.law == "standardisation"]
    if len({frozenset(e.var for e in block) for block in blocks}) > 1 or any(term.do for term, _ in solution.planned):
        return GENERAL
    summed = [event for block in blocks for event in block]
    names = graph.in_order(event.var for event in summed if not event.world)
    treatments = {setting.var for event in summed for setting in event.world}
    if treatments or any(step.law == "unnesting" for step in steps):
        # A population intervention effect averages over the treatment too.
        return Method("mediation formula", names) if treatments and treatments.isdisjoint(names) else GENERAL
    return Method("adjustment", names) if names else Method("no adjustment needed")


def _method(graph: Diagram, term: Term, planned: Planned) -> Method:
    frame, plan = planned
    of, do = frame.mask(term.of), frame.mask(term.do)
    _, acting = CFactors(frame.masks).core(of, frame.mask(term.given), do)
    # A condition may screen off an action that does have an effect.
    idle = not acting & do
    if idle and {event.var for event in term.do}.isdisjoint(graph.ancestors(event.var for event in term.of)):
        return _NO_EFFECT
    if not plan.parts:
        return Method("experiment" if plan.do else "no adjustment needed")
    divides = any(each.law is Law.RECIPROCAL for each in (plan, *plan.parts)) or plan.law is Law.RATIO
    if idle or divides or any(part.do for part in plan.parts if not part.parts):
        return GENERAL
    # A variable at an arbitrary value may block a path, so the set that is summed over does not tell the whole story.
    if plan.free & ~frame.mask(term.events):
        return GENERAL
    if plan.parts[0].weighs_actions:
        return Method("adjustment", frame.masks.named(plan.over))
    # A part without an action has parts of its own only where it is recovered from gaps or from selection.
    if not any(part.do for part in plan.parts):
        # An action that makes no difference may serve as a covariate.
        treated = [part for part in plan.parts if (part.of | part.given) & (do & ~plan.over | of)]
        if len(treated) == 1 and treated[0].of == of and (covariates := treated[0].given & plan.over):
            return Method("adjustment", frame.masks.named(covariates))
        return GENERAL if any(part.parts for part in plan.parts) else Method("g-formula")
    affected = graph.descendants(event.var for event in term.do)
    if len(plan.parts) == 2 and not any(event.var in affected for event in term.given):
        mediation, response = sorted(plan.parts, key=lambda part: bool(part.parts))
        simple = not mediation.parts and not any(part.parts or part.do for part in response.parts)
        averaged = response.over and not response.over & ~do and not _mentioned(response) & do
        if simple and averaged and mediation.of == plan.over:
            return Method("front-door", frame.masks.named(plan.over))
    return GENERAL


def _mentioned(plan: Plan) -> int:
    """The nodes of a plan's formula that it does not sum over, those at literals too."""
    if not plan.parts:
        return plan.of | plan.given | plan.do
    return reduce(or_, map(_mentioned, plan.parts)) & ~plan.over


def alternatives(problem: Problem, shortest: Solution, budget: int | None) -> Iterator[Solution]:
    """Solutions with other formulas, lazily. Among several sources, those that do without one of them."""
    graph = problem.graph
    if isinstance(graph, AnyMember):
        found = _adjustments(graph, problem, shortest)
    elif data := problem.sources.without_gaps:
        gaps = dict(problem.sources.missing)
        fewer = (data[:i] + data[i + 1 :] for i in range(len(data) if len(data) > 1 else 0))
        found = (solve(problem._replace(sources=Sources.with_gaps(listed, gaps)), budget) for listed in fewer)
    else:
        # A textbook formula has no term with an action, so the sets come from the reduction to c-factors.
        reduced = shortest
        if any(term.counterfactual for term in terms(problem.query)):
            general = solve_with(problem, lambda term: plan_term(graph, term, problem.sources, budget), budget)
            reduced = general if isinstance(general, Solution) else shortest
        first = next((term for term, _ in reduced.planned if term.do), None)
        adjusting, mediating = (_sets(graph, first, front_door) for front_door in (False, True))
        sets = chain(islice(adjusting, 1), islice(mediating, 1), [None], adjusting, mediating)
        found = (solve_with(Problem(graph, problem.query), partial(_planned_through, graph, nodes)) for nodes in sets)
    seen = {shape(shortest.formula.formula)}
    for solution in found:
        if isinstance(solution, Solution) and (key := shape(solution.formula.formula)) not in seen:
            seen.add(key)
            yield solution


def _adjustments(graph: AnyMember, problem: Problem, shortest: Solution) -> Iterator[Solution | Failure]:
    """In a class, the alternatives are the minimal adjustment sets that serve every member."""
    from doalg.identification.classwise.class_terms import adjusted_for

    if not problem.sources.observational:
        return
    first = next((term for term, _ in shortest.planned if term.do), None)
    for nodes in _sets(graph.written, first, front_door=False):
        yield solve_with(problem._replace(assumptions=()), partial(adjusted_for, graph, nodes))


def _sets(graph: AnyGraph, term: Term | None, front_door: bool) -> Iterator[tuple[str, ...]]:
    from doalg.criteria.adjustment import Adjustment, AdjustmentQuestion
    from doalg.criteria.frontdoor import FrontDoor

    if term:
        of, given, do = ([event.var for event in events] for events in (term.of, term.given, term.do))
        unmarked = graph.marked(adjusted=[], selected=[])
        with suppress(DoalgError):
            if front_door:
                yield from FrontDoor(one_diagram(unmarked), do, of).all_sets()
            elif isinstance(unmarked, GraphClass):
                from doalg.criteria.in_classes import ClassAdjustment
                from doalg.graph.closing import closed

                yield from ClassAdjustment(closed(unmarked), AdjustmentQuestion(do, of, required=given)).minimal_sets()
            else:
                yield from Adjustment(unmarked, do, of, required=given).minimal_sets()


def _planned_through(graph: Diagram, nodes: tuple[str, ...] | None, term: Term) -> Planned | Failure:
    """A plan that mentions only `nodes` beside the term's own; for None, the factorisation into all districts."""
    frame = ancestral(graph, [*(event.var for event in term.events), *(nodes or ())])
    masks = frame.masks
    if nodes is not None:
        shown = frame.mask(term.events) | mask_of(frame.bits[name] for name in nodes)
        return from_observation(frame, term, masks.everything & ~shown)
    planner = Planner(masks, Source(masks.everything & ~masks.latent))
    of, given = frame.mask(term.of), frame.mask(term.given)
    core, do = planner.core(of, given, frame.mask(term.do))
    parts = []
    for district in planner.districts(core, masks.latent):
        part = planner.best(district & ~masks.latent, 0, around(district, masks.parents) & ~district, district)
        if not part:
            return from_observation(frame, term)  # The term fails with its district, and this says why.
        parts.append(part)
    joint = Plan(Law.DISTRICTS, of | given & core, 0, do, parts)
    return Planned(frame, planner.normalised(joint, of, do, masks.latent) if given & core else joint)
