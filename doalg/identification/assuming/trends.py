"""Difference in differences: parallel trends carry the untreated outcome's change over from the controls.

With covariates this is the formula of Heckman, Ichimura and Todd (1997), and of Abadie (2005).
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import as_term
from doalg.errors import ProofError
from doalg.expr.tree import Event, Expr, Term, bare
from doalg.expr.walk import factual, fresh, terms
from doalg.hypotheses import Hypothesis, of_kind
from doalg.identification.assuming.rewritten import Rewrite, assuming
from doalg.problem import Problem


def by_trends(problem: Problem, term: Term) -> Iterator[Rewrite]:
    for trends in of_kind(problem.assumptions, "parallel"):
        if len(term.of) == 1 and term.of[0].var in trends.first + trends.second and not term.policies:
            others = tuple(each for each in problem.assumptions if each.kind != "parallel")
            yield partial(_carried_over, problem._replace(assumptions=(trends, *others)), trends, term)


def _carried_over(problem: Problem, trends: Hypothesis, term: Term, chain: Derivation) -> None:
    [treatment] = problem.treatments
    # The treated outcome beside it is averaged in the same way, which gives the four means that people know.
    beside = [other for other in terms(chain.line) if _is_treated_side(other, term)] if trends.given else []
    for other in beside:
        _observed(chain, _at_covariates(chain, _as_mean(problem, chain, other), trends.given))
    untreated = _at_covariates(chain, _as_mean(problem, chain, term), (treatment, *trends.given))
    for mean in list(terms(assuming(problem, chain, "parallel trends", untreated))):
        _observed(chain, mean)


def _is_treated_side(other: Term, term: Term) -> bool:
    alike = other._replace(of=factual(other.of)) == term._replace(of=factual(term.of))
    return alike and other is not term and set(other.of[0].world) <= set(other.given) and not other.do


def _as_mean(problem: Problem, chain: Derivation, term: Term) -> Term:
    """The term as the mean of a potential outcome, with factual conditions."""
    if not term.mean:
        [term] = terms(assuming(problem, chain, "indicator", term))
    if term.do:
        term = as_term(chain.law("subscripts", term))
    if term.given != factual(term.given):
        term = as_term(chain.law("exclusion", term, term.of, factual(term.given)))
    return term


def _at_covariates(chain: Derivation, term: Term, names: tuple[str, ...]) -> Term:
    present, taken = {event.var for event in term.given}, chain.taken(term)
    new: list[Event] = [fresh(bare(name), taken) for name in names if name not in present]
    standardised: Expr = chain.law("standardisation", term, tuple(new)) if new else term
    return next(terms(standardised))


def _observed(chain: Derivation, term: Term) -> None:
    """An outcome from before the treatment stays as it is if the graph lets the treatment affect it."""
    with suppress(ProofError):
        chain.law("consistency", term, factual(term.of), term.given)
