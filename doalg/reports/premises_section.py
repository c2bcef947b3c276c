"""The section of a report that says what the formula rests on."""

from collections.abc import Sequence

from doalg.identification.interpretation.assumptions import Assumption
from doalg.render.statements import statement
from doalg.reports.page import Page


def write_assumptions(page: Page, assumptions: Sequence[Assumption]) -> None:
    page.section("Assumptions")
    for assumption in assumptions:
        first, *rest = statement(assumption, page.show)
        opening = first[:1].upper() + first[1:] if isinstance(first, str) else first
        page.paragraph(opening, *rest, lead=f"{assumption.title}.")
