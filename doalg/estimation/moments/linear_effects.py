"""The estimate of a query that is identified by linearity."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from doalg.answers.kinds import Identified
from doalg.answers.linear_answers import LinearIdentified
from doalg.data.tables import Reading
from doalg.errors import QueryError, listed
from doalg.estimation.bootstrap import too_weak
from doalg.estimation.moments.covariance_tables import moments_of_table
from doalg.estimation.moments.path_estimates import PathEstimator, interval_of, variables_for
from doalg.estimation.results import Estimated, EstimateRow, Uncertainty
from doalg.expr.tree import Term, Value
from doalg.linear_models.linear_estimand import LinearEstimand, under_linearity
from doalg.linear_models.linear_queries import AffineReader
from doalg.linear_models.polynomials import Atom, Monomial, Polynomial, atoms_in
from doalg.render.display import display

_OF_OTHER_ESTIMATORS = ("adjust", "using", "learner", "propensity", "sensitivity", "policies", "bootstrap")


def linear_if_possible(answer: Identified, options: Mapping[str, Any]) -> Identified:
    """A query that has a formula in any model is still estimated more precisely by the one in covariances."""
    if answer.by_linearity or _conflicts(options):
        return answer
    if isinstance(found := under_linearity(answer.problem, options["budget"]), LinearEstimand):
        with suppress(QueryError):
            if _in_moments(found):
                return LinearIdentified(problem=answer.problem, estimand=found)
    return answer


def _conflicts(options: Mapping[str, Any]) -> list[str]:
    given = [name for name in _OF_OTHER_ESTIMATORS if options[name] not in (None, False, (), [])]
    return given if options["method"] == "auto" else [*given, "method"]


def _in_moments(estimand: LinearEstimand) -> Polynomial:
    """In means and slopes."""
    estimand.require_mean()
    terms: list[Monomial] = []
    for slope, times in estimand.query.terms:
        for known, numbers in AffineReader(estimand.model).sum(times).items():
            if isinstance(known, Value):
                raise QueryError(f"Under linearity, give {known.of.var} a number, as in do({known.of.var}=1).", "query")
            if isinstance(known, Term) and known.given:
                why = f"Covariances do not give {display(known)}. Ask for a difference between two actions."
                raise QueryError(why, "query")
            mean = [Atom("mean", known.of[0].var)] if isinstance(known, Term) else []
            terms += [(*number, *mean, slope or 1) for number in numbers]
    return tuple(terms)


def by_linearity(
    answer: Identified, table: object, reading: Reading, uncertainty: Uncertainty, options: Mapping[str, Any]
) -> Estimated:
    """`options` are those of `estimate`."""
    estimand = answer.estimand
    assert isinstance(estimand, LinearEstimand)
    for name in _conflicts(options):
        raise QueryError(
            f"Under linearity the estimate is that of the formula in covariances. Leave out `{name}`.", name
        )
    terms = _in_moments(estimand)
    needed = variables_for(estimand.findings, atoms_in(terms)).union(answer.problem.variables)
    sample = moments_of_table(table, [name for name in estimand.model.observed if name in needed], reading, uncertainty)
    estimator = PathEstimator(estimand.findings, sample)
    found = estimator.polynomial(terms)
    _, interval = interval_of(found, sample, uncertainty.confidence)
    slopes = {each.atom: estimator.estimate(each.atom) for each in estimand.slopes}
    if interval is None and uncertainty.bootstrap != 0:
        denominator = f"The denominator of the formula for {listed(map(str, slopes))}"
        raise too_weak(denominator, "Find a stronger instrument, or more rows.")
    return Estimated(
        variables=(),
        rows=(EstimateRow((), found.value, None if uncertainty.bootstrap == 0 else interval),),
        method=f"linear, by {listed(dict.fromkeys(each.estimator for each in slopes.values())) or 'means'}",
        observations=sample.size,
        confidence=uncertainty.confidence,
        assumptions=tuple(each.statement for each in answer.assumptions if each.hypotheses),
        notes=tuple(sample.notes),
        query=display(answer.query),
    )
