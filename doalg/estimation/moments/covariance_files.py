"""Reading a covariance matrix, as a paper prints it or as R and pandas save it."""

from collections.abc import Mapping, Sequence
from itertools import dropwhile
from os import PathLike, fspath
from typing import Any, NamedTuple

import numpy as np

from doalg.data.names import column_for
from doalg.data.saved import is_saved
from doalg.disk import read_text
from doalg.errors import DataError, GraphError, about, propose
from doalg.estimation.moments.covariance_tables import SampleMoments
from doalg.formats import cells
from doalg.formats.vocabulary import number_in

_NORMAL = "A matrix says nothing of the tails, so the intervals take the errors to be normal, with constant variances."
_CORRELATIONS = "These are correlations. The unit of each variable is its standard deviation in this sample."


class MatrixText(NamedTuple):
    """The contents of a file, as a request has them."""

    text: str


def moments_of_matrix(source: object, names: Sequence[str], size: object) -> SampleMoments:
    if not isinstance(size, int | np.integer):
        raise DataError("Say how many `observations` the covariances come from, as a whole number.", "observations")
    with about("covariances"):
        entries = _entries(source)
        header = list(dict.fromkeys(name for pair in entries for name in pair))
        columns = [column_for(name, header, names) for name in names]
        for name, column in zip(names, columns, strict=True):
            if column is None:
                others = set(header) - set(columns)
                raise DataError(f"The covariances have no {name}. {propose(name, others) if others else 'Add it.'}")
        matrix = np.array([[_entry(entries, str(a), str(b)) for b in columns] for a in columns])
        notes = [_NORMAL, _CORRELATIONS] if (matrix.diagonal() == 1).all() else [_NORMAL]
        return SampleMoments(names, matrix, int(size), notes)


def _entry(entries: Mapping[tuple[str, str], object], a: str, b: str) -> float:
    """Either triangle will do."""
    given = [cell for pair in ((a, b), (b, a)) if (cell := entries.get(pair)) not in (None, "", "NA") and cell == cell]
    numbers = [number_in(str(cell)) for cell in given]
    values = [number for number in numbers if number is not None and np.isfinite(number)]
    if not values or len(values) < len(given):
        bad = (f"{cell!r:.40}" for cell, number in zip(given, numbers, strict=True) if number not in values)
        raise DataError(f"The covariance of {a} and {b} is {next(bad, 'empty')}. Give a number.")
    if not np.isclose(values[0], values[-1], rtol=1e-6, atol=0):
        raise DataError(f"The covariance of {a} and {b} is both {values[0]:g} and {values[-1]:g}. Correct one.")
    return values[0]


def _entries(source: Any) -> dict[tuple[str, str], object]:
    """The cells, by the names of their row and column. Rows without names are in the order of the columns."""
    if isinstance(source, str | PathLike | MatrixText):
        return _written(source)
    columns = source.to_dict() if hasattr(source, "to_dict") else source
    if not (isinstance(columns, Mapping) and all(hasattr(column, "__len__") for column in columns.values())):
        raise DataError("Give the covariances with their names: a file, a data frame, or a dict of columns.")
    entries: dict[tuple[str, str], object] = {}
    for name, column in columns.items():
        if not (isinstance(column, Mapping) and name in column):
            if len(column) != len(columns):
                raise DataError(f"The column {name} has {len(column)} cells, and there are {len(columns)} columns.")
            column = dict(zip(columns, column.values() if isinstance(column, Mapping) else column, strict=True))
        entries |= {(str(row), str(name)): cell for row, cell in column.items()}
    return entries


def _written(source: str | PathLike[str] | MatrixText) -> dict[tuple[str, str], object]:
    try:
        if isinstance(source, MatrixText):
            rows = cells.rows_of_text(source.text)
        else:
            path = fspath(source)
            rows = cells.rows_of_file(path) if is_saved(path) else cells.rows_of_text(read_text(path))
    except GraphError as error:
        raise DataError(str(error)) from None
    # A title above the header is alone in its row.
    header, *body = [row.cells for row in dropwhile(lambda row: len(row.cells) < 2, rows)] or [[]]
    if not body:
        raise DataError("A covariance matrix needs a header of names, and under it one row for each name.")
    labelled = _labelled(header, body)
    return {(down, across): cell for down, row in labelled.items() for across, cell in row.items()}


def _labelled(header: list[str], body: list[list[str]]) -> dict[str, dict[str, str]]:
    """The cells by row and column. The names of the rows are in the first column that starts with a name, if any."""
    at = next((place for place, cell in enumerate(body[0]) if _is_name(cell, header, place)), None)
    if at is None:
        if len(body) != len(header):
            raise DataError(
                f"The matrix has {len(header)} names in its header, but {len(body)} rows under it. Keep one for each."
            )
        names, labels = header, header
    else:
        # R writes no cell above the names of the rows.
        has_corner = at > 0 or not any(column_for(row[0], header[:1]) for row in body)
        names = header[:at] + header[at + 1 :] if has_corner else header
        labels = [row[at] if row[at:] else "" for row in body]
        body = [row[:at] + row[at + 1 :] for row in body]
    downs = [column_for(label, names) for label in labels]
    strays = [f"row {label!r:.40}, but no such column" for label, down in zip(labels, downs, strict=True) if not down]
    strays += [f"column {name!r:.40}, but no such row" for name in names if name not in downs]
    if strays:
        raise DataError(
            f"The matrix has a {strays[0]}. Keep one row and one column for each variable. If there are correlations "
            "with standard deviations, multiply them out to covariances."
        )
    if len(downs) > len(names) or any(row[len(names) :] for row in body):
        raise DataError(f"The matrix has {len(names)} names, and more rows or cells than that. Remove the others.")
    return {str(down): dict(zip(names, row, strict=False)) for down, row in zip(downs, body, strict=True)}


def _is_name(cell: str, header: list[str], place: int) -> bool:
    """A number names a row only in the first column, and under an empty corner."""
    if number_in(cell) is not None:
        return place == 0 and not header[0]
    return bool(cell) and (place == 0 or column_for(cell, header) is not None)
