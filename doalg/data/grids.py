"""Tables whose cells are text under a header, in a worksheet or a CSV file."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from doalg.data.columns import Column, TableReader, Wanted
from doalg.data.names import matches
from doalg.data.saved import Sheet, cell_text
from doalg.data.texts import number_in, typed_columns
from doalg.errors import DataError

HEADER_LINES = 50
TOTAL = r"(?i:(grand |sub-?)?totals?|sum)\b"
# In the last row, more words are suspect, and so is any remark after them.
LAST_TOTAL = rf"{TOTAL}|(?i:mean|average|overall)\b"


def columns_in(
    header: list[str], rows: Iterable[tuple[int, list[str]]], wanted: Wanted, commas: bool, place: Callable[[int], str]
) -> list[Column]:
    """Some columns of numbered rows, none of them blank. `commas` is whether a comma may be the decimal mark."""
    lines, firsts = [], []
    picked: list[tuple[int, list[str]]] = [(header.index(name), []) for name in wanted]
    for line, cells in rows:
        lines.append(line)
        firsts.append(cells[0] or next(filter(None, cells), ""))
        if cells == header and any(number_in(cell) is None for cell in cells):
            raise DataError(f"{place(line)} repeats the header. Delete it if the rows below belong to the same table.")
        for field, column in picked:
            column.append(cells[field] if field < len(cells) else "")
    if (row := _row_of_totals(firsts)) is not None:
        raise DataError(
            f"{place(lines[row])} starts with {firsts[row]!r:.40}, like a row of totals. Delete that row or, if it is "
            "an observation, reword that cell."
        )
    return typed_columns(wanted, [column for _, column in picked], commas, lambda row: place(lines[row]))


def _row_of_totals(firsts: list[str]) -> int | None:
    """Judge by each row's first cell. A word that comes again is a category, unless it stands among numbers."""
    counts = Counter(firsts)
    for cell in filter(re.compile(rf"\s*{TOTAL}\s*([:(].*)?").fullmatch, counts):
        if counts[cell] == 1 or number_in(firsts[0].strip()) is not None:
            return firsts.index(cell)
    if firsts and counts[firsts[-1]] == 1 and re.match(LAST_TOTAL, firsts[-1].strip()):
        return len(firsts) - 1
    return None


def worksheet(sheet: Sheet, label: str, names: set[str]) -> TableReader:
    """The header is the first row that has the most of the `names`."""

    def rows(start: int) -> Iterator[tuple[int, list[str]]]:
        for number, row in enumerate(sheet.cells[start:], start + 1):
            if any(cells := list(map(cell_text, row))):
                yield number, cells

    def read(wanted: Wanted) -> list[list[Column]]:
        found = columns_in(header, rows(start), wanted, True, lambda number: f"Row {number} of {label}")
        # Whole numbers that were all entered as text are codes.
        columns = [
            column.as_codes() if all(isinstance(row[field], str) for row in sheet.cells[start:]) else column
            for field, column in zip(map(header.index, wanted), found, strict=True)
        ]
        return [columns]

    top = islice(rows(0), HEADER_LINES)
    start, header = max(top, key=lambda row: (matches(row[1], names), sum(map(bool, row[1]))), default=(0, []))
    return TableReader(header, read)
