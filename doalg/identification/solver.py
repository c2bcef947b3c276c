"""A whole query: reduce it to ordinary terms, plan each, and read off the formula and, on request, its proof."""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from doalg import limits
from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import is_ordinary
from doalg.calculus.proof import Chain
from doalg.errors import LimitError
from doalg.expr.tree import Definition, Event, Expr, Formula, Term
from doalg.expr.walk import free_symbols, map_terms, places, symbols_at, symbols_in, terms
from doalg.graph.any_member import AnyMember
from doalg.graph.diagram import Diagram
from doalg.graph.masks import mask_of
from doalg.hypotheses import restricting
from doalg.identification.algebra.tidying import finished, shorten
from doalg.identification.failures import Failure
from doalg.identification.frames import Frame
from doalg.identification.plans import Plan
from doalg.identification.reading import NAMING_SIZE, PlanReader, Scope
from doalg.identification.reductions.means import averaged
from doalg.identification.solutions import PlannedTerm, Solution, formula_of
from doalg.identification.terms import Planned, Planning, decide_term, plan_term
from doalg.problem import Problem, Sources

if TYPE_CHECKING:
    from doalg.identification.theorems import TwoModels

# A search that tries one of many ways to write a query gets a hundredth of the budget, and at most this.
TRIAL_BUDGET = 10


__all__ = ["Method", "Solution", "solve", "solve_with"]


class Method(NamedTuple):
    """The `kind` of formula, and its `nodes`: the covariates, the mediators of a front door, or the instrument."""

    kind: Literal[
        "no effect", "no adjustment needed", "experiment", "adjustment", "front-door", "g-formula",
        "Wald ratio", "difference in differences", "proximal g-formula", "general",
    ]  # fmt: skip
    nodes: tuple[str, ...] = ()

    @property
    def link(self) -> str:
        """The words between the kind and the nodes."""
        return {"adjustment": "for", "front-door": "through", "Wald ratio": "with the instrument"}.get(
            self.kind, "given"
        )


def solve(
    problem: Problem,
    budget: int | None = None,
    two_models: "TwoModels | None" = None,
    plan: Callable[[Diagram, Term, Sources, int | None], Planned | Failure] = plan_term,
) -> Solution | Failure:
    """Identify a bound query. `budget` is that of the search, should one be needed.

    A failure is `proven` only by a theorem about the whole query. Some contrasts have one only with `two_models`.
    """

    def planning(term: Term) -> Planned | Failure:
        return plan(problem.graph, term, problem.sources, budget)

    by_graph = problem._replace(assumptions=()) if problem.assumptions else problem
    try:
        if isinstance(problem.graph, AnyMember):
            from doalg.identification.classwise.class_terms import plan_in_class

            found = solve_with(by_graph, partial(plan_in_class, problem.graph, problem.sources))
            # Its theorem is about all models, and the assumptions rule some out.
            if isinstance(found, Failure) and found.proven and restricting(problem.assumptions):
                return found._replace(proven=False, may_cancel=True)
            return found
        found = solve_with(by_graph, planning, budget, two_models, textbook=True)
        if not (problem.assumptions and isinstance(found, Failure)):
            return found
        from doalg.identification.assuming.choice import by_assumptions

        return by_assumptions(problem, plain_solver(problem, budget), found)
    except RecursionError:
        raise LimitError(f"Too large: the formula would nest more than {limits.NESTING} levels deep.") from None


def failure_of(problem: Problem, budget: int | None = None) -> Failure | None:
    """How `solve` fails, if it does. This is quicker, for a trial that needs no formula."""
    found = solve(problem, budget, plan=decide_term)
    return found if isinstance(found, Failure) else None


def plain_solver(problem: Problem, budget: int | None) -> Callable[[Expr], Solution | Failure]:
    """It solves any expression from the problem's graph and data alone, and each only once."""
    return cache(lambda line: solve(problem._replace(query=line, assumptions=()), budget))


def solve_with(
    problem: Problem,
    planning: Planning,
    budget: int | None = None,
    two_models: "TwoModels | None" = None,
    textbook: bool = False,
) -> Solution | Failure:
    """Identify a query, with `planning` to take care of its ordinary terms.

    With `textbook`, an effect on the treated or a natural effect needs none, if one set of covariates serves it.
    """
    if isinstance(problem.query, Term) and _is_plain(problem.query):
        return _of_plain(problem.graph, problem.query, planning)
    return _of_compound(problem, planning, budget, two_models, textbook)


def _is_plain(term: Term) -> bool:
    return not (term.mean or term.policies or term.counterfactual)


def _of_plain(graph: Diagram, query: Term, planning: Planning) -> Solution | Failure:
    planned = planning(query)
    if isinstance(planned, Failure):
        return planned
    free = tuple([event for event in query.of + query.do + query.given if event.symbol])
    reader = PlanReader(planned.frame, planned.frame.mask(query.of + query.do), set(free), [])
    piece, extra = _piece(query, planned, reader)
    line = reader.read(piece.plan, piece.scope)
    finish = finished(graph, line) if reader.loose else Chain(line, ())
    if extra and finish.steps:
        extra = tuple(event for event in extra if event in free_symbols(finish.end))
    return Solution(Formula(finish.end, tuple(reader.where), free, extra), Chain(query, ()), [piece], finish)


def _of_compound(
    problem: Problem, planning: Planning, budget: int | None, two_models: "TwoModels | None", textbook: bool
) -> Solution | Failure:
    from doalg.identification.algebra.arithmetic import by_bayes, by_lemmas
    from doalg.identification.algebra.patterns import pinned_in
    from doalg.identification.reductions.mediation import by_exchangeability, composed
    from doalg.identification.reductions.reduction import Fallback, in_cores, reduce_query, remembering
    from doalg.identification.theorems import Setting, Stuck, verdict

    graph, query, sources = problem.graph, problem.query, problem.sources
    pinned = pinned_in(sources.listed)
    planning, fallback = remembering(planning, pinned), None
    if sources.listed:
        share = TRIAL_BUDGET if budget is None else min(TRIAL_BUDGET, budget // 100)
        trial = remembering(lambda term: decide_term(graph, term, sources, share), pinned)
        fallback = Fallback(sources.listed, lambda term: isinstance(trial(term), Planned), thorough=share > 0)

    # A term comes up again with each way of writing the query.
    @cache
    def reduction(expr: Expr) -> tuple[Chain, list[Planned]] | Stuck:
        found = reduce_query(graph, expr, planning)
        if fallback and isinstance(found, Stuck) and found.fail and any(term.counterfactual for term in terms(expr)):
            return reduce_query(graph, expr, planning, fallback)
        return found

    @cache
    def as_in_papers(part: Term) -> tuple[Chain, list[Planned]] | None:
        return by_exchangeability(problem, part) if textbook else None

    def shortest(part: Term) -> tuple[Chain, list[Planned]] | Stuck:
        return as_in_papers(part) or reduction(part)

    def attempt(part: Term) -> Expr | Stuck:
        return found if isinstance(found := reduction(part), Stuck) else found[0].end

    def identifiable(part: Term) -> bool:
        return fallback.identifiable(part) if fallback else isinstance(planning(part), Planned)

    def derive(part: Term, where: list[Definition]) -> Solution | None:
        if not isinstance(found := shortest(part), Stuck):
            return _assembled(graph, *found, where)
        # Its named parts would be numbered apart from those in `where`.
        solution = cancelling(part, found) if part.policies else None
        return solution if solution and not solution.formula.where else None

    def cancelling(part: Term, stuck: Stuck) -> Solution | None:
        """What the data lack may cancel from the ratio that a conditional was reduced to."""
        return None if stuck.conflict else by_bayes(problem._replace(query=part), stuck.chain, derive, identifiable)

    def simplify(part: Term, where: list[Definition]) -> Solution | None:
        chain = Chain(part, ())
        if not is_ordinary(part):
            found = reduction(part)
            if isinstance(found, Stuck) and found.conflict:
                return None
            chain = found.chain if isinstance(found, Stuck) else found[0]
        chain = in_cores(graph, chain)
        return Solution(Formula(chain.end), chain, [], Chain(chain.end, ()))

    setting = Setting(problem, attempt, two_models)
    if isinstance(query, Term):
        reduced = shortest(query)
        if not isinstance(reduced, Stuck):
            return _assembled(graph, *reduced, [])
        failure = verdict(setting, query, reduced)
        return failure if failure.proven else cancelling(query, reduced) or failure
    solution = by_lemmas(
        problem, derive, simplify, identifiable, partial(composed, graph, as_in_papers) if textbook else None
    )
    if isinstance(solution, Solution):
        return solution
    failures = [verdict(setting, query, Stuck(line, Chain(query, ()), [])) for line in solution]
    return max(failures, key=lambda failure: failure.proven)


def _scope(term: Term, frame: Frame) -> Scope:
    bits, scope = frame.bits, {}
    for event in term.events:
        if event.var in bits:
            scope[bits[event.var]] = event
    return scope


def _piece(term: Term, planned: Planned, reader: PlanReader) -> tuple[PlannedTerm, tuple[Event, ...]]:
    """The piece for a term, and the symbols that its formula mentions though the term does not."""
    frame, plan = planned
    if term.mean:
        in_means = averaged(plan, plan.of)
        assert in_means, "a reduction leaves no other mean"
        plan = in_means
    scope = _scope(term, frame)
    extra: tuple[Event, ...] = ()
    if arbitrary := plan.free & ~mask_of(scope):
        scope = reader.widened(scope, arbitrary)
        extra = reader.events(arbitrary, scope)
        reader.taken.update(extra)
    if plan.size >= NAMING_SIZE:
        reader.name_repeats(plan)
    return PlannedTerm(planned, plan, reader, scope), extra


def _assembled(graph: Diagram, reduction: Chain, plans: list[Planned], where: list[Definition]) -> Solution:
    """Read the plans into the reduced line. Terms with one plan share its names and arbitrary values."""
    free = free_symbols(reduction.start)
    every_symbol = symbols_in(reduction.end).union(free)
    asked = tuple(e for term in terms(reduction.start) for e in (*term.of, *term.do, *term.of[0].world))
    spots = [(place, node) for place, node in places(reduction.end) if isinstance(node, Term)]
    firsts: dict[tuple[Plan, bool], PlannedTerm] = {}
    pieces, arbitrary = [], list[Event]()
    for (_, term), planned in zip(spots, plans, strict=True):
        frame, plan = planned
        if (key := (plan, term.mean)) not in firsts:
            firsts[key], extra = _piece(term, planned, PlanReader(frame, frame.mask(asked), every_symbol, where))
            arbitrary += extra
        pieces.append(firsts[key]._replace(scope=firsts[key].scope | _scope(term, frame)))
    for piece in firsts.values():
        piece.reader.taken = {*free, *arbitrary}
    for (place, _), piece in zip(spots, pieces, strict=True):
        piece.reader.taken |= symbols_at(reduction.end, place)
    read = iter([reader.read(plan, scope) for _, plan, reader, scope in pieces])
    chain = Derivation(graph, map_terms(reduction.end, lambda _: next(read)))
    shorten(chain)
    finish = chain.chain()
    return Solution(formula_of(finish.end, where, free), reduction, pieces, finish)
