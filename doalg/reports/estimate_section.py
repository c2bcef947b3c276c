"""The section of a report that gives the estimate."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from doalg.render.lines import PieceRow
from doalg.reports.page import Page, Text

if TYPE_CHECKING:
    from doalg.estimation.results import Estimated

_MOST_ESTIMATES = 40


def write_estimate(page: Page, prose: Callable[[str], Text], found: "Estimated") -> None:
    """`prose` sets the names in a sentence as mathematics."""
    from doalg.estimation.results import number_text

    page.section("Estimate")
    rows: list[Text] = []
    for at, value, interval in found.rows[:_MOST_ESTIMATES]:
        settings = [f"{name} = {level}" for name, level in zip(found.variables, at, strict=True)]
        words = f"At {', '.join(settings)}, the estimate is " if settings else "The estimate is "
        if found.possibilities:
            place = f", at {', '.join(settings[1:])}" if settings[1:] else ""
            words = f"If {at[0]}{place}, the estimate is "
        numbers: list[str | PieceRow] = [page.show.numerals(number_text(value))]
        if interval:
            lower, upper = (page.show.numerals(number_text(end)) for end in interval)
            numbers += [f" ({100 * found.confidence:g}% interval ", lower, " to ", upper, ")"]
        rows.append([*prose(words), *numbers, "."])
    if len(found.rows) > _MOST_ESTIMATES:
        rows.append([f"There are {len(found.rows) - _MOST_ESTIMATES:,} more, which doalg estimate gives."])
    if rows[1:]:
        page.items(rows)
    sentences = [f"Method: {found.method}, on {found.observations:,} observations."]
    sentences += [*(f"Assumes: {words}" for words in found.assumptions), *found.notes]
    page.paragraph(*(() if rows[1:] else (*rows[0], " ")), *prose(" ".join(sentences)))
