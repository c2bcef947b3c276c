"""A query as the model-based estimators see it: arithmetic on the means of one outcome under one treatment."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Floats
from doalg.errors import DataError
from doalg.estimation.counting.contraction import CANCELLED
from doalg.expr.fold import Fold, Leaf
from doalg.expr.tree import Add, Event, Events, Expr, Number, Product, Ratio, Term, bare, product, summed
from doalg.expr.walk import map_terms, places


class Contrast(NamedTuple):
    """`outcome` has a value when the means are of its indicator. `arms` gives each term's setting of the treatment.

    `group` holds conditions on other variables, at values or at symbols, and `among` the factual treatment, as in an
    effect on the treated.
    """

    query: Expr
    treatment: str
    outcome: Event
    arms: Mapping[Term, Event]
    group: Events
    among: Event | None


def as_contrast(query: Expr) -> Contrast | None:
    arms, forms = {}, set()
    for _, node in places(query):
        if isinstance(node, Term):
            settings = node.do + node.of[0].world
            if len(node.of) != 1 or len(settings) != 1 or settings[0].nested or node.policies:
                return None
            if any(event.world for event in node.given) or (node.of[0].symbol and not node.mean):
                return None
            arms[node] = settings[0]
            outcome = Event(node.of[0].var, value=None if node.mean else node.of[0].value)
            forms.add((settings[0].var, outcome, frozenset(node.given)))
        elif not isinstance(node, Add | Product | Ratio | Number):
            return None
    if len(forms) != 1 or len({arm for arm in arms.values() if arm.symbol}) > 1:
        return None
    treatment, outcome, given = forms.pop()
    group = tuple(sorted((event for event in given if event.var != treatment), key=str))
    among = [event for event in given if event.var == treatment]
    if (
        len(among) > 1
        or any(event.symbol for event in among)
        or outcome.var in (treatment, *[event.var for event in group])
    ):
        return None
    return Contrast(query, treatment, outcome, arms, group, among[0] if among else None)


Linearised = tuple[float, Floats | float]


class DeltaMethod(Fold[Linearised]):
    """The value and the gradient of arithmetic on terms, from those of the terms."""

    def __init__(self, means: Mapping[Term, Linearised]) -> None:
        self._means = means

    def leaf(self, expr: Leaf) -> Linearised:
        if isinstance(expr, Number):
            return float(expr.value), 0.0
        assert isinstance(expr, Term)
        return self._means[expr]

    def sum_product(self, factors: Sequence[Linearised], over: Events) -> Linearised:
        assert not over, "a contrast has no sums"
        value, gradient = factors[0]
        for other, its in factors[1:]:
            value, gradient = value * other, gradient * other + value * its
        return value, gradient

    def ratio(self, numerator: Linearised, denominator: Linearised) -> Linearised:
        (above, up), (below, down) = numerator, denominator
        if not below:
            raise DataError("On these data the query divides by zero, so it has no value.")
        return above / below, np.subtract(up, above / below * down) / below

    def add(self, terms: Sequence[Linearised]) -> Linearised:
        values, gradients = zip(*terms, strict=True)
        cancelled = abs(sum(values)) < CANCELLED * sum(map(abs, values))
        return 0.0 if cancelled else sum(values), sum(gradients)


def linearised(expr: Expr, means: Mapping[Term, Linearised]) -> Linearised:
    return DeltaMethod(means).visit(expr)


def association(query: Expr) -> Expr | None:
    """The query with seeing in place of doing, where that makes sense: what a naive analyst would report."""
    terms = [node for _, node in places(query) if isinstance(node, Term)]
    for term in terms:
        worlds = {event.world for event in term.of}
        if term.policies or len(worlds) > 1 or any(e.nested or e.world for e in (*term.of[0].world, *term.given)):
            return None
        if {event.var for event in term.of} & {event.var for event in term.do + term.of[0].world + term.given}:
            return None

    def seen(term: Term) -> Term:
        settings = {event.var: event for event in (*term.given, *term.do, *term.of[0].world)}
        return Term(tuple([event.within(()) for event in term.of]), tuple(settings.values()), mean=term.mean)

    return map_terms(query, seen) if any(term.do or term.counterfactual for term in terms) else None


def adjusted(query: Expr, contrast: Contrast, covariates: Sequence[str]) -> Expr:
    """Arithmetic on the contrast's terms, with the adjustment formula in place of each."""
    z = tuple(map(bare, covariates))

    def formula(term: Term) -> Expr:
        response = Term((term.of[0].within(()),), (contrast.arms[term], *contrast.group, *z), mean=term.mean)
        return summed(z, product([response, Term(z, term.given)])) if z else response

    return map_terms(query, formula)
