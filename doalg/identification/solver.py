"""A whole query: reduce it to ordinary terms, plan each, and read off the formula and, on request, its proof."""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from doalg import limits
from doalg.calculus.proof import Chain
from doalg.errors import LimitError
from doalg.expr.tree import Expr, Formula, Term
from doalg.expr.walk import free_symbols
from doalg.graph.any_member import AnyMember
from doalg.graph.diagram import Diagram
from doalg.hypotheses import restricting
from doalg.identification.algebra.tidying import finished
from doalg.identification.failures import Failure
from doalg.identification.reading import PlanReader
from doalg.identification.solutions import Solution, planned_term
from doalg.identification.terms import Planned, Planning, decide_term, plan_term
from doalg.problem import Problem, Sources

if TYPE_CHECKING:
    from doalg.identification.theorems import TwoModels


class Method(NamedTuple):
    """The `kind` of formula, and its `nodes`: the covariates, the mediators of a front door, or the instrument."""

    kind: Literal[
        "no effect", "no adjustment needed", "experiment", "adjustment", "front-door", "g-formula",
        "Wald ratio", "difference in differences", "proximal g-formula", "mediation formula",
        "invariance of the odds ratio", "general",
    ]  # fmt: skip
    nodes: tuple[str, ...] = ()

    @property
    def link(self) -> str:
        """The words between the kind and the nodes."""
        links = {"adjustment": "for", "front-door": "through", "Wald ratio": "with the instrument"}
        return links.get(self.kind, "given")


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
    from doalg.identification.compound import CompoundSolver

    return CompoundSolver(problem, planning, budget, textbook).solve(two_models)


def _is_plain(term: Term) -> bool:
    return not (term.mean or term.policies or term.counterfactual)


def _of_plain(graph: Diagram, query: Term, planning: Planning) -> Solution | Failure:
    planned = planning(query)
    if isinstance(planned, Failure):
        return planned
    free = tuple([event for event in query.of + query.do + query.given if event.symbol])
    reader = PlanReader(planned.frame, planned.frame.mask(query.of + query.do), set(free), [])
    piece, extra = planned_term(query, planned, reader)
    line = reader.read(piece.plan, piece.scope)
    finish = finished(graph, line) if reader.loose else Chain(line, ())
    if extra and finish.steps:
        extra = tuple(event for event in extra if event in free_symbols(finish.end))
    return Solution(Formula(finish.end, tuple(reader.where), free, extra), Chain(query, ()), [piece], finish)
