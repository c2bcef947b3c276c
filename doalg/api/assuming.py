"""Reading what is assumed, and holding it against the graph, the query and the data."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import permutations

from doalg import limits
from doalg.api.reader import read_with_periods
from doalg.calculus.laws import without
from doalg.errors import QueryError, about, listed
from doalg.expr.tree import Expr, Term
from doalg.expr.walk import events_in, terms
from doalg.graph.diagram import Diagram
from doalg.graph.period_names import in_every_period
from doalg.hypotheses import Hypothesis, HypothesisKind, binary, declared, of_kind, signs
from doalg.problem import Problem
from doalg.render.display import display
from doalg.render.text import hypothesis_text, literal_text, name_text

Assumed = str | Iterable[str]
MONOTONE_EDGES = 200
_OPPOSITES: dict[str, HypothesisKind] = {"binary": "continuous", "monotone": "antitone"}


def assumed_texts(assume: Assumed | None) -> list[str]:
    if not assume:
        return []
    return list(assume) if isinstance(assume, Iterable) and not isinstance(assume, str) else [assume]


def read_hypotheses(graph: Diagram, assume: Assumed | None) -> dict[Hypothesis, str]:
    """Each with the text that it came from."""
    found: dict[Hypothesis, str] = {}
    for text in assumed_texts(assume):
        with about("assume", text):
            stated = (each for written in hypotheses_in(graph, text) for each in _in_each_period(graph, written))
            found |= {_in_order(graph, hypothesis): text for hypothesis in stated}
    return found


def hypotheses_in(graph: Diagram, text: str) -> list[Hypothesis]:
    """As they are written. Where nodes have periods, X[0] names one without quotes."""
    from doalg.syntax.hypothesis_text import parse_hypotheses

    return read_with_periods(graph, text, "assume", parse_hypotheses)


def _in_each_period(graph: Diagram, hypothesis: Hypothesis) -> list[Hypothesis]:
    """A domain or a sign that is given to variables without their periods holds for all their nodes and edges."""
    if all(name in graph.index for name in hypothesis.names) or hypothesis.kind in ("parallel", "proxies"):
        return [hypothesis]
    first, second = (in_every_period(names, graph.nodes) for names in (hypothesis.first, hypothesis.second))
    if not second:
        return [hypothesis._replace(first=(name,)) for name in first]
    causes = graph.in_order(first)
    edges = [(cause, effect) for effect in second for cause in graph.parents(effect) if cause in causes]
    if not edges:
        raise refusal(hypothesis, "the graph has no such edge in any period. Add it, or name another.")
    return [Hypothesis(hypothesis.kind, (cause,), (effect,)) for cause, effect in edges]


def instrument_in(hypotheses: Iterable[Hypothesis], treatments: Collection[str]) -> str | None:
    """The one cause of the treatment that is assumed to move it one way, as `quantity` takes an instrument."""
    found = [f"{cause}={max(sign, 0)}" for (cause, effect), sign in signs(hypotheses).items() if effect in treatments]
    return found[0] if len(found) == 1 else None


def with_assumptions(problem: Problem, assumed: Mapping[Hypothesis, str]) -> Problem:
    """The problem with these hypotheses. One that contradicts the rest of it is an error."""
    if not assumed:
        return problem
    for hypothesis, text in assumed.items():
        with about("assume", text):
            _require_fitting(problem, hypothesis)
    problem = problem._replace(assumptions=tuple(assumed))
    with about("assume"):
        _require_consistent(problem)
    return problem


def with_fitting(problem: Problem) -> Problem:
    """A problem that was made from another, without the assumptions that its graph or its query cannot have.

    An absent edge has no sign, a measured cause has no proxies, and trends are those of just one treatment.
    """
    kept = []
    for hypothesis in problem.assumptions:
        if all(name in problem.graph.index for name in hypothesis.names):
            with suppress(QueryError):
                _require_fitting(problem, hypothesis)
                kept.append(hypothesis)
    return problem._replace(assumptions=tuple(kept))


def _in_order(graph: Diagram, hypothesis: Hypothesis) -> Hypothesis:
    return Hypothesis(hypothesis.kind, *(graph.in_order(names) for names in hypothesis[1:]))


def refusal(hypothesis: Hypothesis, why: str, node: str | None = None) -> QueryError:
    return QueryError(f"{hypothesis_text(hypothesis)} cannot be assumed: {why}", "assume", node)


def _require_fitting(problem: Problem, hypothesis: Hypothesis) -> None:
    names = hypothesis.names
    if twice := [name for name in names if names.count(name) > 1]:
        raise refusal(hypothesis, f"it names {name_text(twice[0])} twice. Give each variable one role.", twice[0])
    if hypothesis.kind in ("monotone", "antitone"):
        _require_edge(problem.graph, hypothesis)
    elif hypothesis.kind == "parallel":
        _require_trends(problem, hypothesis)
    elif hypothesis.kind == "proxies":
        from doalg.api.proxy_roles import objection_to

        if why := objection_to(problem, hypothesis):
            raise refusal(hypothesis, why)


def _require_edge(graph: Diagram, hypothesis: Hypothesis) -> None:
    cause, effect = hypothesis.names
    if cause in graph.parents(effect):
        return
    mend = "Add the edge, or name another."
    if effect in graph.parents(cause):
        mend = "Write the cause first."
    elif effect in graph.descendants(cause):
        mend = "Assume it of each edge on the paths between them."
    raise refusal(hypothesis, f"the graph has no edge {name_text(cause)} -> {name_text(effect)}. {mend}", cause)


def _require_trends(problem: Problem, hypothesis: Hypothesis) -> None:
    graph, treatments = problem.graph, problem.treatments
    if len(treatments) != 1:
        found = listed(map(name_text, treatments)) or "none"
        raise refusal(hypothesis, f"it is about the one treatment that the query sets, and this query sets {found}.")
    treatment = name_text(treatments[0])
    if treatments[0] in hypothesis.names:
        why = f"{treatment} is the treatment. Name the outcome before it, the outcome after it, and any covariates."
        raise refusal(hypothesis, why, treatments[0])
    if hidden := [name for name in hypothesis.names if name in graph.latent]:
        raise refusal(hypothesis, f"{name_text(hidden[0])} is latent. Name only measured variables.", hidden[0])
    affected = graph.descendants(treatments)
    if later := [name for name in hypothesis.given if name in affected]:
        why = (
            f"the treatment {treatment} affects {listed(map(name_text, later))}, so the arms are not alike at one "
            "value of it. Use only covariates that the treatment does not affect."
        )
        raise refusal(hypothesis, why, later[0])


def _require_consistent(problem: Problem) -> None:
    for hypothesis in of_kind(problem.assumptions, "binary", "monotone"):
        if (opposite := hypothesis._replace(kind=_OPPOSITES[hypothesis.kind])) in problem.assumptions:
            raise refusal(hypothesis, f"{hypothesis_text(opposite)} is assumed too. Keep one of them.")
    limits.require(len(signs(problem.assumptions)), MONOTONE_EDGES, "monotone and antitone edges")
    require_values(problem, "the query", [problem.query])
    require_values(problem, "a source", problem.sources.listed)
    if signs(problem.assumptions):
        for term in terms(problem.query):
            _require_possible(problem, term)


def _require_possible(problem: Problem, term: Term) -> None:
    """Monotonicity empties some strata, such as the defiers."""
    from doalg.calculus.monotonicity import is_ruled_out

    for low, high in permutations(term.given if term.counterfactual else (), 2):
        if is_ruled_out(problem, low, high, without(term.given, (low, high))):
            edges = of_kind(problem.assumptions, "monotone", "antitone")
            # With no edge to blame, the events contradict each other in any model, which the identifier says.
            if not (last := [hypothesis_text(edge) for edge in edges if low.var in edge.second]):
                continue
            raise QueryError(
                f"The query conditions on units that do not exist: given {listed(last)}, {display(Term((high, low)))} "
                "is 0. Swap the two values, or check the direction of the assumption.",
                "assume",
                low.var,
            )


def require_values(problem: Problem, place: str, exprs: Iterable[Expr]) -> None:
    if not (two_valued := declared(problem.assumptions, "binary")):
        return
    for event in events_in(exprs):
        if event.var in two_valued and event.value not in (None, 0, 1):
            why = f"{place} gives it the value {literal_text(event.value)}, and a binary variable is 0 or 1."
            raise refusal(binary(event.var), why, event.var)
