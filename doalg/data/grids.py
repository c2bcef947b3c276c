"""Tables whose cells are text under a header, in a worksheet or a CSV file."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from doalg.data.columns import Column, numbered
from doalg.data.names import matches
from doalg.data.saved import Sheet, cell_text
from doalg.data.texts import has_decimal_comma, number_in, typed
from doalg.errors import DataError

HEADER_LINES = 50
TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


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
    if firsts and TOTAL.fullmatch(firsts[-1].strip()) and firsts.count(firsts[-1]) == 1:
        raise DataError(f"{place(lines[-1])} is a row of totals. Delete that row.")
    texts = {name: numbered(picked[field]) for name, field in fields.items()}
    commas = commas and any(has_decimal_comma(distinct) for distinct, _ in texts.values())
    return [
        typed(name, distinct, codes, commas, declared.get(name, False), lambda row: place(lines[row]))
        for name, (distinct, codes) in texts.items()
    ]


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
        yield columns_in(self.header, rows, fields, declared, True, lambda number: f"Row {number} of {self._label}")
