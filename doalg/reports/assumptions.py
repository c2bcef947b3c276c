"""The section of a report that says what the formula rests on."""

from doalg.problem import Problem
from doalg.render.statements import statement
from doalg.reports.findings import Derived
from doalg.reports.page import Page


def write_assumptions(page: Page, problem: Problem, result: Derived, prose: object) -> None:
    page.section("Assumptions")
    for assumption in result.assumptions:
        first, *rest = statement(assumption, page.show)
        opening = first[0].upper() + first[1:] if isinstance(first, str) else first
        page.paragraph(opening, *rest, lead=f"{assumption.title}.")
