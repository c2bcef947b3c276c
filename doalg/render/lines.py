"""Rows of measured pieces, and how they break into lines."""

from typing import NamedTuple


class Piece(NamedTuple):
    """What no line break splits. `sign` is its plain spelling if it is punctuation, and `height` counts lines."""

    source: str
    width: float
    sign: str = ""
    height: int = 1


PieceRow = list[Piece]


class Line(NamedTuple):
    """A line of a display. `indent` counts quads, and a `reason` stands in a column to the right.

    No page ends before a line that is `attached`.
    """

    indent: int
    row: PieceRow
    reason: PieceRow | None = None
    attached: bool = False


# The space between a sum's sign and its body, and that between two words.
GLUE, SPACE = "glue", "space"
_BREAK_BEFORE = {" + ": 0.0, " − ": 0.0, " = ": 2.0, " / ": 0.0, " ": 0.7, SPACE: 0.7, " | ": 0.5, GLUE: 3.0, "=": 6.0}
_BREAK_AFTER = {", ": 1.0}
_LAST_RESORT = 30.0
_DEPTH = {"(": 2.5, "do(": 2.5, "[": 2.5, "_{": 2.5, "⟦": 0.6, ")": -2.5, "]": -2.5, "}": -2.5, "⟧": -0.6}
_EMPTINESS = 4.0


def width_of(row: PieceRow) -> float:
    return sum([piece.width for piece in row])


def broken(row: PieceRow, first: float, later: float, times: Piece) -> list[PieceRow]:
    """Lines that fit in `first` and then in `later`. A product that is cut goes on with `times`.

    Each line ends where that costs least: at a loose operator, outside brackets, and with little left empty.
    """
    if width_of(row) <= first:
        return [row]
    costs, depth = [], 0.0
    for before, piece in zip([row[0], *row], row, strict=False):
        costs.append(depth + _BREAK_BEFORE.get(piece.sign, _BREAK_AFTER.get(before.sign, _LAST_RESORT)))
        depth += _DEPTH.get(piece.sign, 0)
    lines: list[PieceRow] = []
    start, room = 0, first
    while start < len(row):
        lead = {" ": [times], GLUE: [], SPACE: []}.get(row[start].sign, [row[start]])
        used, options = width_of(lead), []
        for end in range(start + 1, len(row) + 1):
            options.append((costs[end] + _EMPTINESS * (1 - used / room) if end < len(row) else -1, end))
            if end == len(row) or (used := used + row[end].width) > room:
                break
        end = min(options)[1]
        lines.append(lead + row[start + 1 : end])
        start, room = end, later
    return [line for line in lines if line]
