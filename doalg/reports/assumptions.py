"""The section of a report that says what the formula rests on."""

from collections.abc import Callable

from doalg.identification.positivity import positivity
from doalg.identification.premises import KINDS, Premises
from doalg.problem import Problem
from doalg.reports.findings import Derived
from doalg.reports.page import Page, Text
from doalg.reports.prose import in_sentence


def write_assumptions(page: Page, problem: Problem, result: Derived, prose: Callable[[str], Text]) -> None:
    show = page.show
    page.section("Assumptions")
    premises = Premises(problem, result.chains) if result.is_readable else None
    for name, statement in result.assumptions:
        text: Text
        if premises and name in KINDS:
            claims = [show.exchangeable(*claim) for claim in premises.independences(name)]
            text = ["The graph implies ", *in_sentence(claims, "; "), "."]
        elif name == "positivity":
            positive, nonzero = positivity(result.formula)
            needs = [show.row(show(term), " > ", show.literal(0)) for term in positive]
            needs += [show.row(show(part), " ≠ ", show.literal(0)) for part in nonzero]
            text = ["At all the values that the formula takes, ", *in_sentence(needs), "."]
        else:
            text = prose(statement[0].upper() + statement[1:])
        page.paragraph(*text, lead=f"{name.capitalize()}.")
