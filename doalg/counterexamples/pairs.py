"""Two models for a failure: built around its hedge if it has one, and else searched for."""

from dataclasses import replace

from doalg.counterexamples.checking import check_counterexample
from doalg.counterexamples.construction import counterexample
from doalg.counterexamples.counterexample import Counterexample, with_fixed_actions
from doalg.errors import LimitError, ProofError
from doalg.graph.any_member import AnyMember
from doalg.identification.failures import Failure, Hedge, LongFormula, Unsettled
from doalg.identification.solver import solve
from doalg.identification.theorems import by_model_pair
from doalg.problem import Problem
from doalg.scm.tabulation import network_of
from doalg.scm.writing import load_model


def two_models(problem: Problem, hedge: Hedge | None, budget: int | None = None) -> Counterexample | None:
    """`hedge` makes some term fail in the graph, if the assumptions are set aside. None proves nothing."""
    if isinstance(problem.graph, AnyMember):  # Not every model with the edges of a class belongs to a member.
        return None
    if built := _around(problem, hedge):
        return built
    if budget == 0:
        return None
    from doalg.counterexamples.finder import small_models

    return small_models(problem, budget) or _around(problem, _hedge_behind(problem))


def _hedge_behind(problem: Problem) -> Hedge | None:
    """One that would be left if the listed sources were the whole observed law. Its models can be of any size."""
    if not problem.sources.listed:
        return None
    found = solve(Problem(problem.graph, with_fixed_actions(problem.query)), two_models=counterexample)
    return found.hedge if isinstance(found, Failure) else None


def _around(problem: Problem, hedge: Hedge | None) -> Counterexample | None:
    listed = problem.sources.listed
    if not (hedge and (built := counterexample(problem.graph, with_fixed_actions(problem.query), hedge, listed))):
        return None
    try:
        # They were built for the observed law alone.
        if problem.assumptions or not problem.sources.observational:
            check_counterexample(problem, built)
    except (ProofError, LimitError):
        return None
    return replace(built, problem=problem)


def settled(problem: Problem, failure: Failure, budget: int | None) -> tuple[Failure, Counterexample | None]:
    """A failure that no theorem proves, proven after all if two models can be found; and those models."""
    if isinstance(failure.cause, LongFormula):
        return failure, None
    hedge = failure.cause.inner.hedge if isinstance(failure.cause, Unsettled) else None
    if not (found := two_models(problem, hedge, budget)):
        return failure, None
    domains = network_of(load_model(found.definitions[0]), {}).domains
    sizes = {name: len(domains[name]) for name in found.part.nodes if len(domains[name]) > 2}
    return by_model_pair(problem.query, found.part, sizes, failure), found
