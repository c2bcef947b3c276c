"""The main job: a graph, a query and the data at hand in; an answer out."""

import re
from collections.abc import Callable, Iterable
from functools import cache, partial

from doalg.answers.kinds import Identified, NotIdentifiable, Unknown
from doalg.answers.reasons import reason_of
from doalg.api.assuming import Assumed
from doalg.api.class_posing import pose_anywhere
from doalg.api.expressions import Estimand
from doalg.api.posing import DataSource
from doalg.errors import QueryError, about
from doalg.expr.tree import Expr, Term, bare
from doalg.expr.walk import events_in, flattened
from doalg.graph.any_member import AnyMember
from doalg.graph.diagram import Diagram
from doalg.graph.windows import Window
from doalg.hypotheses import of_kind
from doalg.identification.failures import Failure, Hedge
from doalg.identification.solver import solve
from doalg.identification.terms import Planned, plan_term
from doalg.problem import Problem, Sources
from doalg.render.text import name_text

# The budget for two models in the middle of a long search, which has used as much by then.
_QUICK_MODELS = 100


def identify(
    graph: object,
    query: str | Expr | None = None,
    data: DataSource = None,
    missing: str | Iterable[str] = (),
    budget: int | None = None,
    assume: Assumed = (),
) -> Identified | NotIdentifiable | Unknown:
    """Find a short estimand for a query, or say why there is none.

    Args:
        graph: A `Graph`, or anything that `Graph` reads. For a class, the estimand holds in every member. With lags it
            holds in a stationary series, and the query counts periods from t: `P(Y[t] | do(X[t-1]))`.
        query: Such as `P(Y | do(X))`, or the name of a quantity, such as `ATE`. By default, the graph's marked exposure
            and outcome make one.
        data: The distributions at hand, such as `["P(X, Z)", "P(Y | do(Z))"]`, or "all experiments". By default it is
            the joint distribution of the observed nodes.
        missing: The variables that have missing values. The indicator of Y is the node R_Y; write "Y=R" to name
            another.
        budget: The most work for the search that takes over where no complete algorithm applies, and for the search for
            a counterexample. The default, 1,000, is a few seconds.
        assume: What you assume beyond the graph, such as `monotone(Z -> X)`. It is used only if the graph alone gives
            no formula.
    """
    problem = pose_anywhere(graph, query, data, missing, assume)
    if budget is not None and not (isinstance(budget, int) and budget >= 0):
        raise QueryError(f"The budget is a whole number, 0 or more, but it is {budget!r:.40}.", "budget")
    if isinstance(problem.graph, Window):
        from doalg.answers.series_answers import series_answer

        return series_answer(problem, budget, lambda windowed: _answer(windowed, query, budget))
    return _answer(problem, query, budget)


def _answer(problem: Problem, query: object, budget: int | None) -> Identified | NotIdentifiable | Unknown:
    """`query` is as the user gave it."""
    with about("query"):
        found = solve(problem, budget, _two_models, _giving_up(problem) if problem.sources.listed else plan_term)
    if not isinstance(found, Failure):
        estimand = Estimand.of(found.formula, problem.assumptions)
        return Identified(problem=problem, estimand=estimand, _solution=found, _budget=budget)
    fields: dict[str, object] = {"problem": problem}
    if not found.proven and isinstance(problem.graph, AnyMember) and problem.sources.observational:
        from doalg.answers.class_evidence import dissent_in
        from doalg.identification.theorems import by_dissent

        # Arithmetic on terms may have no formula in some member, or different ones in two.
        if dissent := dissent_in(problem):
            found, fields["_dissent"] = by_dissent(found), dissent
    if not found.proven:
        from doalg.counterexamples.pairs import settled

        found, models = settled(problem, found, budget)
        fields |= {"counterexample": models} if models else {}
    fields["_failure"] = found
    if isinstance(query, str) and (name := _perhaps_natural(problem.query, query)):
        mend = f"Here {name} in a subscript is set to a fixed value. For its natural value, write {name}_{{}}."
        fields["reason"] = f"{reason_of(found)} {mend}"
    if not found.proven and of_kind(problem.assumptions, "linear"):
        from doalg.answers.linear_answers import linear_answer

        return linear_answer(Unknown(**fields), budget)
    return NotIdentifiable(**fields, hedge=found.hedge) if found.proven else Unknown(**fields)


def _giving_up(problem: Problem) -> Callable[[Diagram, Term, Sources, int | None], Planned | Failure]:
    """`plan_term`, but a long search for a formula does not go on if two small models rule one out."""

    @cache
    def in_vain() -> bool:
        from doalg.counterexamples.pairs import two_models

        return two_models(problem, None, _QUICK_MODELS) is not None

    return partial(plan_term, in_vain=in_vain)


def _perhaps_natural(query: Expr, typed: str) -> str | None:
    """The A of Y(A, M(0)), which papers often mean as whatever A would be anyway."""
    for event in events_in([query]):
        inner = {each.var for setting in event.world for each in flattened(setting.world)}
        for setting in event.world:
            if setting == bare(setting.var) and setting.var in inner:
                name = name_text(setting.var)
                if re.search(rf"[({{,]\s*{re.escape(name)}\s*[,)}}]", typed):
                    return name
    return None


def _two_models(graph: Diagram, query: Expr, hedge: Hedge) -> object:
    from doalg.counterexamples.construction import counterexample

    return counterexample(graph, query, hedge)
