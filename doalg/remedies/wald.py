"""The Wald estimand: an instrument's effect on the outcome over its effect on the treatment.

The graph alone does not make that ratio an effect. It takes linearity, or monotonicity (Imbens and Angrist 1994).
"""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from doalg.criteria.instruments import Instrument, Instruments, instruments_for
from doalg.expr.thresholds import thresholds_in
from doalg.expr.tree import Expr, Formula, Ratio, Term, add, bare, negated, product, summed
from doalg.expr.walk import fresh, terms
from doalg.graph.diagram import Diagram
from doalg.identification.interpretation.indicators import indicators_of
from doalg.problem import Problem
from doalg.remedies.changes import TRIAL_BUDGET, is_blocked, written

_MOST_TRIED = 50


class Wald(NamedTuple):
    """With `compliers`, the instrument is as good as randomised, so monotonicity gives the ratio a meaning too."""

    instrument: Instrument
    treatment: str
    outcome: str
    formula: Formula
    compliers: bool


def has_instrument_form(problem: Problem) -> bool:
    """Whether the query is about the total effect of one treatment on one outcome, with no conditions.

    The ratio is of means, so it says nothing of a threshold.
    """
    if thresholds_in([problem.query]):
        return False
    unconditional = not any(term.given or term.policies or len(term.of) > 1 for term in terms(problem.query))
    single = len(problem.treatments) == len(problem.outcomes) == 1
    return unconditional and single and problem.treatments != problem.outcomes


def tries_covariates(graph: Diagram, steps: int) -> bool:
    """Plain instruments take linear time to list, but those that need covariates can take quadratic time."""
    return len(graph.nodes) ** 2 <= steps


def wald_estimands(problem: Problem, most: int, steps: int) -> list[Wald]:
    """Those that the data can give, with the fewest covariates first."""
    if not has_instrument_form(problem):
        return []
    graph, (x,), (y,) = problem.graph, problem.treatments, problem.outcomes
    if graph.adjusted or graph.selected:
        graph = graph.marked(adjusted=(), selected=())
    if y not in (changed := set(graph.descendants(x))):
        return []
    barred = (changed | indicators_of(problem).nodes) - {x, y}
    candidates: Iterable[Instrument]
    if tries_covariates(graph, steps):
        candidates = Instruments(graph, x, y, forbidden=barred)
    else:
        candidates = [Instrument(name, ()) for name in instruments_for(graph, [x], [y]) if name not in barred]
    causes = set(graph.parents(x))
    best = sorted(candidates, key=lambda found: (len(found.given), found.node not in causes))[:_MOST_TRIED]
    found = (
        Wald(instrument, x, y, formula, _is_randomised(graph, instrument, x))
        for instrument in best
        if _has_reduced_form(problem, instrument, y)
        and (formula := written(problem, Ratio(_contrast(y, instrument), _contrast(x, instrument))))
    )
    return list(islice(found, most))


def _has_reduced_form(problem: Problem, instrument: Instrument, outcome: str) -> bool:
    """Without it, a long search for what might cancel from the ratio would be in vain."""
    mean = Term((bare(outcome),), tuple(map(bare, (instrument.node, *instrument.given))), mean=True)
    return not (problem.sources.listed and is_blocked(problem._replace(query=mean, assumptions=()), TRIAL_BUDGET))


def _contrast(name: str, instrument: Instrument) -> Expr:
    """The change in a mean between two values of the instrument, averaged over the covariates (Frölich 2007)."""
    z, given = bare(instrument.node), tuple(map(bare, instrument.given))
    first, second = (Term((bare(name),), (value, *given), mean=True) for value in (z, fresh(z, [z])))
    difference = add([first, negated(second)])
    return summed(given, product([difference, Term(given)])) if given else difference


def _is_randomised(graph: Diagram, instrument: Instrument, treatment: str) -> bool:
    """Whether the instrument is independent of the potential treatments (Imbens and Angrist 1994, condition 1)."""
    node, given = graph.numbers(instrument.node), graph.numbers(instrument.given)
    before = given.isdisjoint(graph.numbers(graph.descendants(instrument.node)))
    return before and graph.edges.cut(out_of=node).separated(node, graph.numbers(treatment), given)
