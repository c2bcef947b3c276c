"""The main job: a graph, a query and the data at hand in; an answer out."""

from collections.abc import Iterable

from doalg.answers.kinds import Identified, NotIdentifiable, Unknown
from doalg.api.expressions import Estimand
from doalg.api.posing import DataSource, pose
from doalg.errors import QueryError
from doalg.expr.tree import Expr
from doalg.graph.diagram import Diagram
from doalg.identification.failures import Failure, Hedge
from doalg.identification.solver import solve


def identify(
    graph: object,
    query: str | Expr | None = None,
    data: DataSource = None,
    missing: str | Iterable[str] = (),
    budget: int | None = None,
) -> Identified | NotIdentifiable | Unknown:
    """Find a short estimand for `query`, or say why there is none.

    Without a query, the graph's marked exposure and outcome make one. `data` lists the distributions at hand,
    or is "all experiments"; by default it is the joint law of the observed nodes. `missing` names the variables
    that are missing when their indicator (R_Y for Y, or as in "Y=R") is 0. `budget` bounds the search that
    takes over where no complete algorithm applies.
    """
    problem = pose(graph, query, data, missing)
    if budget is not None and not (isinstance(budget, int) and budget >= 0):
        raise QueryError(f"The budget is a whole number, 0 or more, but it is {budget!r:.40}.")
    found = solve(problem, budget, _two_models)
    if not isinstance(found, Failure):
        estimand = Estimand.of(found.formula)
        return Identified(problem=problem, estimand=estimand, _solution=found, _budget=budget)
    if found.proven:
        return NotIdentifiable(problem=problem, hedge=found.hedge, _failure=found)
    return Unknown(problem=problem, _failure=found)


def _two_models(graph: Diagram, query: Expr, hedge: Hedge) -> object:
    from doalg.counterexamples.construction import counterexample

    return counterexample(graph, query, hedge)
