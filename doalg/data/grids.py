"""Tables whose cells are text under a header, in a worksheet or a CSV file."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from doalg.data.columns import Column, numbered
from doalg.data.names import matches
from doalg.data.saved import Sheet, cell_text
from doalg.data.texts import has_decimal_comma, number_in, typed
from doalg.errors import DataError

HEADER_LINES = 50
TOTAL = r"(?i:(grand |sub-?)?totals?|sum)\b"
# In the last row, more words are suspect, and so is any remark after them.
LAST_TOTAL = rf"{TOTAL}|(?i:mean|average|overall)\b"


def columns_in(
    header: list[str],
    rows: Iterable[tuple[int, list[str]]],
    fields: Mapping[str, int],
    declared: Mapping[str, bool],
    commas: bool,
    place: Callable[[int], str],
) -> list[Column]:
    """Some fields of numbered rows, none of them blank. `commas` is whether a comma may be the decimal mark."""
    lines, firsts = [], []
    picked: dict[int, list[str]] = {field: [] for field in fields.values()}
    for line, cells in rows:
        lines.append(line)
        firsts.append(cells[0] or next(filter(None, cells), ""))
        if cells == header and any(number_in(cell) is None for cell in cells):
            raise DataError(f"{place(line)} repeats the header. Delete it if the rows below belong to the same table.")
        for field, column in picked.items():
            column.append(cells[field] if field < len(cells) else "")
    if (row := _row_of_totals(firsts)) is not None:
        raise DataError(
            f"{place(lines[row])} starts with {firsts[row]!r:.40}, like a row of totals. Delete that row or, if it is "
            "an observation, reword that cell."
        )
    texts = {name: numbered(picked[field]) for name, field in fields.items()}
    commas = commas and any(has_decimal_comma(distinct) for distinct, _ in texts.values())
    return [
        typed(name, distinct, codes, commas, declared.get(name), lambda row: place(lines[row]))
        for name, (distinct, codes) in texts.items()
    ]


def _row_of_totals(firsts: list[str]) -> int | None:
    """Judge by each row's first cell. A word that comes again is a category, unless it stands among numbers."""
    counts = Counter(firsts)
    for cell in filter(re.compile(rf"\s*{TOTAL}\s*([:(].*)?").fullmatch, counts):
        if counts[cell] == 1 or number_in(firsts[0].strip()) is not None:
            return firsts.index(cell)
    if firsts and counts[firsts[-1]] == 1 and re.match(LAST_TOTAL, firsts[-1].strip()):
        return len(firsts) - 1
    return None


class Worksheet:
    """A sheet, whose header is the first row that names the most of `wanted`."""

    def __init__(self, sheet: Sheet, label: str, wanted: set[str]) -> None:
        self._sheet, self._label = sheet, label
        self._start, self.header = max(
            islice(self._rows(0), HEADER_LINES),
            key=lambda row: (matches(row[1], wanted), sum(map(bool, row[1]))),
            default=(0, []),
        )

    def _rows(self, start: int) -> Iterator[tuple[int, list[str]]]:
        for number, row in enumerate(self._sheet.cells[start:], start + 1):
            if any(cells := list(map(cell_text, row))):
                yield number, cells

    def read(self, columns: Sequence[str], declared: Mapping[str, bool]) -> Iterator[list[Column]]:
        fields = {column: self.header.index(column) for column in columns}
        rows = self._rows(self._start)
        found = columns_in(self.header, rows, fields, declared, True, lambda number: f"Row {number} of {self._label}")
        # Whole numbers that were all entered as text are codes.
        below = self._sheet.cells[self._start :]
        yield [
            column.as_codes() if all(isinstance(row[field], str) for row in below) else column
            for field, column in zip(fields.values(), found, strict=True)
        ]
