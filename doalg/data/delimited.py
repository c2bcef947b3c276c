"""CSV files as people and R's write.table save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from operator import itemgetter
from typing import Any

from doalg.data.columns import Column, Wanted
from doalg.data.dataframes import arrow_column, arrow_numbered
from doalg.data.grids import HEADER_LINES, LAST_TOTAL, columns_in
from doalg.data.names import matches
from doalg.data.texts import BLANKS, DECIMAL_COMMA, typed, typed_columns
from doalg.disk import Readable, decoded, read_bytes
from doalg.errors import DataError, FileError

SEPARATORS = ",;\t| "
# From this size on, Arrow's parser repays the time that it takes to import.
LARGE = 500_000


class Delimited:
    """A CSV file, whose header is the first line that names the most of `wanted`."""

    def __init__(self, path: Readable, wanted: set[str]) -> None:
        self._path = path
        self._data = decoded(read_bytes(path), path).encode()
        lines = list(islice(_lines(self._data), HEADER_LINES))
        try:
            headers = [header for separator in SEPARATORS for header in _headers(lines, separator)]
        except csv.Error as error:
            raise FileError(f"{path} is not a CSV file: {error}.") from None
        if not headers:
            raise DataError(f"{path} is empty. It needs a header line, and a line for each observation.")

        def rank(header: tuple[int, str, list[str]]) -> tuple[int, bool, int, int]:
            line, separator, cells = header
            return matches(cells, wanted), separator != " " and len(cells) > 1, sum(map(bool, cells)), -line

        self._start, self._separator, self.header = max(headers, key=rank)
        self._quoted_header = lines[self._start - 1].startswith('"')
        self._data = self._data[len("".join(lines[: self._start]).encode()) :]

    def read(self, wanted: Wanted) -> list[list[Column]]:
        found = None
        if self._looks_plain():
            found = self._by_arrow(wanted) if len(self._data) > LARGE else self._at_once(wanted)
        return [found or columns_in(self.header, self._rows(), wanted, self._separator != ",", self._place)]

    def _place(self, line: int) -> str:
        return f"Line {line} of {self._path}"

    def _row_place(self, row: int) -> str:
        return self._place(self._start + 1 + row)

    def _parsed(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that hold anything, each with the line that it starts on."""
        data = _requoted(self._data, self._separator)
        reader = csv.reader(_lines(data), delimiter=self._separator, skipinitialspace=True, strict=True)
        line = self._start + 1
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield line, cells
                line = self._start + reader.line_num + 1
        except csv.Error as error:
            raise FileError(
                f"{self._place(line)} cannot be read: {error}. Close each quote, and double a quote inside quotes."
            ) from None

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        width, named = len(self.header), self._has_row_names()
        for line, cells in self._parsed():
            if cells[0].startswith("```"):
                raise DataError(f"{self._place(line)} is a Markdown fence. Keep only the lines inside it.")
            if named:
                del cells[0]
            if len(cells) > width and "".join(cells[width:]).strip():
                raise DataError(
                    f"{self._place(line)} has more fields than the header. "
                    f"Put quotes around a value that holds {self._separator!r}, and give each column a heading, "
                    "also one of row names."
                )
            if len(cells) < width and self._separator == " ":
                raise DataError(f"{self._place(line)} has fewer fields than the header. Write NA for a missing cell.")
            yield line, cells

    def _has_row_names(self) -> bool:
        """Whether each row starts with a name of its own that has no heading, as R's write.table saves it."""
        # Without R's quotes, the field too many may as well be the last, or come of a decimal comma.
        quoted = self._data.startswith(b'"')
        if not self._quoted_header or (self._separator == "," and not quoted):
            return False
        names, filled = [], []
        for _, cells in self._parsed():
            if len(cells) != len(self.header) + 1:
                return False
            names.append(cells[0])
            filled.append(bool(cells[-1].strip()))
        if quoted:
            return any(filled) and len(set(names)) == len(names)
        # pandas leaves the numbers of its rows bare.
        return all(filled) and names == list(map(str, range(len(names))))

    def _looks_plain(self) -> bool:
        """Whether no line is blank, or starts like the header or like totals. Other files are read row by row."""
        separator = re.escape(self._separator.encode())
        blank = rb'[ \t"%b]+(?:[\r\n]|\Z)' % separator
        header = (b'["%b ]+' % separator).join(re.escape(name.encode()) for name in self.header[:2])
        total = rb'[ "%b]*(?:%b)' % (separator, LAST_TOTAL.encode())
        # Most lines are passed over at their first byte.
        start = rb'[ \t"`GSTgst%b]' % (separator + re.escape(self.header[0].encode()[:1]))
        doubtful = rb'\n(?=%b)(?:%b|```|%b|"?%b)' % (start, blank, total, header)
        data = b"\n" + self._data.rstrip(b"\r\n")
        last = data[data.rfind(b"\n") + 1 :]
        return self._separator != " " and not re.search(doubtful, data) and not re.match(total, last)

    def _at_once(self, wanted: Wanted) -> list[Column] | None:
        """The columns, if each line is one full row."""
        data = _requoted(self._data.rstrip(b"\r\n"), self._separator)
        try:
            rows = list(csv.reader(_lines(data), delimiter=self._separator, skipinitialspace=True, strict=True))
        except csv.Error:
            return None
        if len(rows) != data.count(b"\n") + 1 or set(map(len, rows)) != {len(self.header)}:
            return None
        cells = [list(map(itemgetter(self.header.index(name)), rows)) for name in wanted]
        return typed_columns(wanted, cells, self._separator != ",", self._row_place)

    def _by_arrow(self, wanted: Wanted) -> list[Column] | None:
        """The same, for a large file."""
        import pyarrow as pa
        from pyarrow import compute
        from pyarrow import csv as arrow_csv

        data, separator = self._data.rstrip(b"\r\n"), self._separator.encode()
        chosen = [str(self.header.index(name)) for name in wanted]
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(column_names=list(map(str, range(len(self.header))))),
                arrow_csv.ParseOptions(delimiter=self._separator),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(chosen, pa.string()),
                    include_columns=chosen,
                    null_values=[*BLANKS, *map(str.upper, BLANKS)],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != data.count(b"\n") + 1:
            return None
        commas = separator != b"," and b"," in data
        commas = commas and any(compute.any(compute.match_substring_regex(c, DECIMAL_COMMA)).as_py() for c in table)
        columns = []
        for (name, categorical), text in zip(wanted.items(), table.columns, strict=True):
            if not categorical and (numbers := _plain_numbers(text, commas)) is not None:
                columns.append(arrow_column(name, numbers))
            else:
                columns.append(typed(name, *arrow_numbered(text), commas, categorical, self._row_place))
        return columns


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _requoted(data: bytes, separator: str) -> bytes:
    """Drop the spaces after a closing quote, and double a quote that R has written as \\"."""
    data = re.sub(rb'" +(?=[,;\t|\r\n])', b'"', data)
    return re.sub(rb'\\"(?![\t\r\n]|\Z)', b'""', data) if separator in " \t" else data


def _headers(lines: Sequence[str], separator: str) -> Iterator[tuple[int, str, list[str]]]:
    """The lines that could be the header, by their number from 1."""
    rows = [
        (number, [cell.strip() for cell in cells])
        for number, line in enumerate(_lines(_requoted("".join(lines).encode(), separator)), 1)
        for cells in csv.reader([line.rstrip(" \r\n")], delimiter=separator, skipinitialspace=True)
        if "".join(cells).strip()
    ]
    for (number, cells), (_, below) in zip(rows, rows[1:] + rows[-1:], strict=True):
        # A title has spaces too.
        if separator != " " or len(below) - len(cells) in (0, 1):
            yield number, separator, cells


def _plain_numbers(text: Any, commas: bool) -> Any:
    """An Arrow column of text as numbers, if all of them are written in the plainest way."""
    import pyarrow as pa
    from pyarrow import compute

    text = compute.ascii_trim_whitespace(text)
    if commas:
        text = compute.replace_substring(compute.replace_substring(text, ".", "?"), ",", ".")
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            # A cast is slow to fail on many cells.
            text[:1000].cast(kind)
            numbers = text.cast(kind)
            if kind == pa.int64():
                # A zero in front marks a code.
                lengths = compute.binary_length(text).filter(compute.starts_with(text, "0"))
                if compute.max(lengths).as_py() not in (None, 1):
                    return None
            return numbers
    return None
