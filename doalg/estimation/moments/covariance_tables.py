"""Sample covariances, from a table's rows or from a matrix, and the errors of smooth functions of them."""

from collections.abc import Mapping, Sequence
from itertools import dropwhile
from os import PathLike, fspath
from typing import Any, NamedTuple

import numpy as np

from doalg.data.keys import Floats
from doalg.data.names import column_for
from doalg.data.saved import is_saved
from doalg.data.tables import Reading, Table
from doalg.disk import read_text
from doalg.errors import DataError, GraphError, about, listed, propose
from doalg.estimation.results import Uncertainty
from doalg.estimation.samples import Sample, load
from doalg.estimation.variances import Sampling
from doalg.formats import cells
from doalg.formats.vocabulary import number_in
from doalg.linear_models.polynomials import Atom

# The derivative by each sample covariance and mean.
Gradient = Mapping[Atom, float]
_COLLINEAR = 1e-10
_NORMAL = "A matrix says nothing of the tails, so the intervals take the errors to be normal, with constant variances."
_CORRELATIONS = "These are correlations. The unit of each variable is its standard deviation in this sample."


class MatrixText(NamedTuple):
    """The contents of a file, as a request has them."""

    text: str


class SampleMoments:
    """The covariance `matrix` of `size` observations."""

    def __init__(self, names: Sequence[str], matrix: Floats, size: int, notes: Sequence[str]) -> None:
        self.places = {name: place for place, name in enumerate(names)}
        self.matrix, self.size, self.notes = matrix, size, list(notes)
        if size <= len(names) + 2:
            raise DataError(f"{size} observations are too few for the covariances of {len(names)} variables.")
        if constant := [name for name, variance in zip(names, matrix.diagonal(), strict=True) if variance <= 0]:
            raise DataError(f"{constant[0]} has no variance in these data. Leave it out of the model.")
        scale = np.sqrt(matrix.diagonal())
        values, vectors = np.linalg.eigh(matrix / np.outer(scale, scale))
        if values[0] < _COLLINEAR:
            culprits = listed(name for name, share in zip(names, vectors[:, 0], strict=True) if abs(share) > 0.01)
            if values[0] < -_COLLINEAR:
                raise DataError(f"No data can have these covariances of {culprits}. Look for a mistyped cell.")
            raise DataError(f"In these data, one of {culprits} is a weighted sum of the others. Leave one out.")

    def __getitem__(self, atom: Atom) -> float:
        return float(self.matrix[self.places[atom.first], self.places[atom.second]])

    def _quadratic(self, gradients: Sequence[Gradient]) -> tuple[list[int], Floats]:
        """The variables whose covariances matter, and each symmetric matrix of the derivatives by those."""
        names = {name for gradient in gradients for atom in gradient if atom.kind == "cov" for name in atom[1:3]}
        places = {name: place for place, name in enumerate(sorted(names))}
        slopes = np.zeros((len(gradients), len(names), len(names)))
        for matrix, gradient in zip(slopes, gradients, strict=True):
            for atom, slope in gradient.items():
                if atom.kind == "cov":
                    matrix[places[atom.first], places[atom.second]] = slope
        return [self.places[name] for name in places], (slopes + slopes.transpose(0, 2, 1)) / 2

    def covariances(self, gradients: Sequence[Gradient]) -> Floats:
        """Those of some functions' errors, by the delta method, for normal data."""
        used, slopes = self._quadratic(gradients)
        products = slopes @ self.matrix[np.ix_(used, used)]
        return np.asarray(2 * np.einsum("aij,bji->ab", products, products) / (self.size - 1))

    def variance(self, gradient: Gradient) -> float:
        return max(0.0, float(self.covariances([gradient])[0, 0]))

    def freedom(self, gradient: Gradient) -> float:
        """That of the function's variance, before any slope is fitted."""
        return self.size - 1


class RowMoments(SampleMoments):
    """With the rows at hand, the variance is the sandwich, which needs no normality."""

    def __init__(self, sample: Sample, uncertainty: Uncertainty) -> None:
        rows = np.column_stack([np.asarray(column.numbers) for column in sample.columns.values()])
        weights = np.ones(sample.size) if sample.weights is None else sample.weights
        self._weights = weights / weights.sum()
        # Taking a row away first leaves a constant column exactly 0.
        shift = self._weights @ (rows - rows[0])
        self._means, self._rows = rows[0] + shift, rows - rows[0] - shift
        super().__init__(list(sample.columns), (self._rows.T * self._weights) @ self._rows, sample.size, sample.notes)
        labels = {name: column.values for name, column in sample.labels.items()}
        strata = labels.get(str(uncertainty.strata), np.zeros(sample.size, np.intp))
        clusters = labels.get(str(uncertainty.cluster), np.arange(sample.size))
        units = np.unique(strata * (clusters.max() + 1) + clusters, return_inverse=True)[1]
        self._sampling = Sampling(units, np.unique(strata, return_inverse=True)[1], uncertainty)
        for column in sample.columns.values():
            self._sampling.require_several(column)

    def __getitem__(self, atom: Atom) -> float:
        return float(self._means[self.places[atom.first]]) if atom.kind == "mean" else super().__getitem__(atom)

    def covariances(self, gradients: Sequence[Gradient]) -> Floats:
        return self._sampling.covariance(self._sampling.unshrunk(np.array([*map(self._shares, gradients)])))

    def freedom(self, gradient: Gradient) -> float:
        has_design = self._sampling.uncertainty.design
        return self._sampling.freedom(self._shares(gradient)) if has_design else super().freedom(gradient)

    def _shares(self, gradient: Gradient) -> Floats:
        used, (slopes,) = self._quadratic([gradient])
        rows = self._rows[:, used]
        influence = np.einsum("ij,ij->i", rows @ slopes, rows)
        for atom, slope in gradient.items():
            if atom.kind == "mean":
                influence += slope * self._rows[:, self.places[atom.first]]
        return np.asarray(self._weights * (influence - self._weights @ influence))


def moments_of_table(source: object, names: Sequence[str], reading: Reading, uncertainty: Uncertainty) -> RowMoments:
    sample = load(Table(source, [*names, *uncertainty.design], reading), names, uncertainty.design)
    for name, column in sample.columns.items():
        if column.numbers is None:
            raise DataError(f"{name} holds text, such as {column.levels[0]!r:.40}. A linear model needs numbers.")
        if column.nominal and len(column.levels) > 2:
            sample.notes.append(f"The categories of {name} were taken for numbers on one scale.")
    return RowMoments(sample, uncertainty)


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
