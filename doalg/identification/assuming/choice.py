"""Identification under assumptions: try each design and keep the shortest formula, or say what else would give one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from doalg.errors import QueryError
from doalg.expr.tree import Ratio
from doalg.expr.walk import events_in, settings_in, size, subtrees, terms
from doalg.hypotheses import Hypothesis, binary, declared, of_kind, restricting, signs
from doalg.identification.assuming.odds import by_odds
from doalg.identification.assuming.proximal import by_proxies, unbridged
from doalg.identification.assuming.rewrite_search import by_rewriting
from doalg.identification.assuming.rewritten import AssumedDesign, PlainSolver
from doalg.identification.failures import Failure, Uncovered, Unsettled
from doalg.identification.solutions import Solution
from doalg.problem import Problem

DESIGNS: tuple[AssumedDesign, ...] = (
    by_rewriting,
    by_odds,
    by_proxies,
)


def by_assumptions(problem: Problem, plain: PlainSolver, failure: Failure) -> Solution | Failure:
    """`failure` is the query's without assumptions. Its theorem is about all models, and these rule some out."""
    if not restricting(problem.assumptions):
        return failure
    try:
        solution = shortest_assuming(problem, plain)
    except QueryError:
        why = "it divides by a quantity that is 0 in every model that obeys them"
        raise QueryError(f"The query has no value under these assumptions: {why}.") from None
    if solution:
        return solution
    cause = Unsettled(failure, _lacking(problem, plain), unbridged(problem, plain), _uncovered(problem))
    return Failure(failure.term, cause, proven=False)


def shortest_assuming(problem: Problem, plain: PlainSolver, compared: int | None = None) -> Solution | None:
    """Of all the solutions that the designs give, or of the first `compared`."""
    found = (solution for design in DESIGNS for solution in design(problem, plain))
    return min(islice(found, compared), key=_burden, default=None)


def _lacking(problem: Problem, plain: PlainSolver) -> tuple[Hypothesis, ...]:
    """What else would give a formula, of the things that a user may think go without saying."""
    more = (*_two_valued(problem), *_wider_trends(problem))
    with suppress(QueryError):
        if more and (solution := shortest_assuming(problem._replace(assumptions=problem.assumptions + more), plain)):
            return tuple(each for each in more if each in solution.cited)
    return ()


def _two_valued(problem: Problem) -> Iterator[Hypothesis]:
    """Whoever writes only Y=0 and Y=1 may mean that Y is binary."""
    events = events_in([problem.query, *problem.sources.listed])
    names = {event.var for event in events if event.value in (0, 1)}
    names.update(effect for _, effect in signs(problem.assumptions))
    names.update(name for trends in of_kind(problem.assumptions, "parallel") for name in trends.first + trends.second)
    names -= declared(problem.assumptions, "binary")
    return map(binary, problem.graph.in_order(problem.may_be_binary(names)))


def _wider_trends(problem: Problem) -> Iterator[Hypothesis]:
    """Whoever asks about one group or population may mean that the trends are parallel within it."""
    graph = problem.graph
    for trends in of_kind(problem.assumptions, "parallel"):
        asked = {event.var for term in terms(problem.query) for event in term.given}
        if new := asked.difference(graph.descendants(problem.treatments), graph.latent, trends.names):
            yield trends._replace(given=graph.in_order([*trends.given, *new]))


def _uncovered(problem: Problem) -> Uncovered | None:
    asked = list(terms(problem.query))
    settings = [each for term in asked for each in settings_in(term) if not each.nested]
    for trends in of_kind(problem.assumptions, "parallel"):
        if settings and all(each.value != 0 for each in settings):
            return Uncovered(trends, settings[-1])
    if any(term.counterfactual for term in asked):
        for edge, each in product(of_kind(problem.assumptions, "monotone", "antitone"), settings):
            is_ordered = isinstance(each.value, int | float) or binary(each.var) in problem.assumptions
            if each.var in edge.first and not is_ordered:
                return Uncovered(edge, each)
    return None


def _burden(solution: Solution) -> int:
    """A ratio of ratios is harder to read than a few more names."""
    return size(solution.formula) + 4 * len(list(subtrees(solution.formula.formula, Ratio)))
