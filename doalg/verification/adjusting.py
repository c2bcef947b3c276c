"""Why a refuted adjustment formula is wrong, in terms of the graph. A model shows only that it is."""

from contextlib import suppress

from doalg.criteria.adjustment import Adjustment
from doalg.errors import DoalgError, listed
from doalg.expr.tree import Events, Formula, Term
from doalg.expr.walk import terms
from doalg.graph.any_member import AnyMember
from doalg.problem import Problem
from doalg.render.subscripts import as_intervention


def adjustment_fault(problem: Problem, formula: Formula) -> str | None:
    """The criterion's objection, if the query is one effect and the formula has only P(y | x, z) and P(z)."""
    graph, asked = problem.graph, {_variables(as_intervention(term)) for term in terms(problem.query)}
    used = list(terms(formula.formula))
    if len(asked) != 1 or formula.where or isinstance(graph, AnyMember) or graph.selected or graph.population:
        return None
    [(outcomes, group, treatments)] = asked
    responses = {_variables(term)[1] for term in used if _variables(term)[0] == outcomes}
    if group or not treatments or len(responses) != 1 or any(t.do or t.counterfactual or t.policies for t in used):
        return None
    [conditions] = responses
    covariates = conditions - treatments
    weights = [term for term in used if _variables(term)[0] != outcomes]
    if not treatments <= conditions or not all(_names(term.events) <= covariates for term in weights):
        return None
    with suppress(DoalgError):
        verdict = Adjustment(graph.marked(adjusted=()), sorted(treatments), sorted(outcomes)).test(sorted(covariates))
        if not verdict:
            return f"Adjusting for {listed(graph.in_order(covariates)) or 'nothing'} is not valid: {verdict}"
    return None


def _variables(term: Term) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    return _names(term.of), _names(term.given), _names(term.do)


def _names(events: Events) -> frozenset[str]:
    return frozenset(event.var for event in events)
