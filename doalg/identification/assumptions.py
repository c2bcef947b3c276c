"""What an estimand takes for granted, stated for the case at hand."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from doalg.calculus.proof import Chain
from doalg.errors import listed
from doalg.expr.tree import Expr, Formula
from doalg.expr.walk import terms
from doalg.graph.diagram import Diagram
from doalg.identification.positivity import positivity
from doalg.identification.premises import KINDS, MOST_LISTED, SAMPLING, Premises
from doalg.problem import Problem, treatments_of
from doalg.render.display import display

_GRAPH = "every direct effect of one of its nodes on another, and every hidden common cause of two, is drawn."


class Assumption(NamedTuple):
    """`name` is the kind, such as "exchangeability" or "positivity". docs/identification.md lists them."""

    name: str
    statement: str

    def __str__(self) -> str:
        return f"{self.name.capitalize()}: {self.statement}"


def assumptions(problem: Problem, formula: Formula, chains: Sequence[Chain]) -> tuple[Assumption, ...]:
    premises = Premises(problem, chains)
    implied = {
        kind: _clauses(premises.independences(kind, MOST_LISTED + 1), None if kind in SAMPLING else MOST_LISTED)
        for kind in KINDS
    }
    implied["exclusion"] = _clauses(premises.exclusions(), MOST_LISTED)
    found = [Assumption("graph", _GRAPH)]
    found += [Assumption(kind, f"the graph implies that {words}.") for kind, words in implied.items() if words]
    positive, nonzero = positivity(formula)
    if needs := [f"{display(term)} > 0" for term in positive] + [f"{display(part)} ≠ 0" for part in nonzero]:
        found.append(Assumption("positivity", f"at all the values that the formula takes, {'; '.join(needs)}."))
    return (*found, *_stable_units(problem.graph, problem.query, premises.settings()))


def _clauses(claims: Iterator[object], most: int | None) -> str:
    words = "; ".join(map(str, islice(claims, most)))
    return f"{words}; and others, which the proof shows" if next(claims, None) else words


def _stable_units(graph: Diagram, query: Expr, settings: set[str]) -> list[Assumption]:
    """Consistency and no interference, for the variables that the query looks at after an action."""
    responses = [
        event.var
        for term in terms(query)
        for event in (*term.of, *(condition for condition in term.given if condition.world))
        if (term.do or term.policies or event.world) and all(setting.var != event.var for setting in event.world)
    ]
    if not responses:
        return []
    asked = treatments_of(query)
    treatments, others = (listed(graph.named(graph.numbers(names))) for names in (asked, settings - asked))
    outcomes = listed(dict.fromkeys(responses))
    consistency = f"a unit seen at some value of {treatments} has the {outcomes} that setting that value would give."
    if others:
        consistency += f" Likewise for {others}, which the proof also sets."
    interference = f"setting one unit's {treatments} does not affect another unit's {outcomes}."
    return [Assumption("consistency", consistency), Assumption("no interference", interference)]
