"""Closed-form bounds for people, as text and as LaTeX."""

from dataclasses import replace

from doalg.expr.tree import Expr, Formula
from doalg.render.display import Display, lines_text, plain
from doalg.render.latex import Latex, aligned, block
from doalg.render.lines import Line
from doalg.render.notation import Notation

Side = tuple[Formula, ...]
# The width in points of the indent, the sign, max and its braces.
_BRACES = 70


def bound_text(query: Expr, lower: Side, upper: Side, notation: Notation) -> list[str]:
    show = Display(notation, [query, *lower, *upper])
    if lower == upper:
        return lines_text(show.legend() + show.equation(lower[0], query)).splitlines()
    lines = [*lines_text(show.legend()).splitlines(), plain(show(query))]
    for sign, choice, side in ("≥", "the greatest of", lower), ("≤", "the least of", upper):
        shown = [line for formula in side for line in lines_text(show.equation(formula, None)).splitlines()]
        first = choice if len(side) > 1 else shown.pop(0)
        lines += [f"  {sign} {first}", *(f"      {line}" for line in shown)]
    return lines


def bound_latex(query: Expr, lower: Side, upper: Side, notation: Notation) -> str:
    """For math mode."""
    room = max(200, 10 * Latex(notation, []).width - _BRACES)
    show = Latex(replace(notation, width=room), [query, *lower, *upper])

    if lower == upper:
        return block(show.equation(lower[0], query))
    rows = [block(show.equation(Formula(query), None))]
    for sign, choice, side in (r"\ge", r"\max", lower), (r"\le", r"\min", upper):
        lines: list[Line] = []
        for formula in side:
            if lines:
                lines[-1] = lines[-1]._replace(row=show.row(lines[-1].row, ", "))
            lines += show.equation(formula, None)
        shown = rf"{choice}\left\{{{aligned(lines)}\right\}}" if len(side) > 1 else block(lines)
        rows.append(rf"\quad {sign} {shown}")
    return "\\begin{aligned}\n&" + " \\\\\n&".join(rows) + "\n\\end{aligned}"
