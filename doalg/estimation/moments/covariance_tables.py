"""Sample covariances, from a table's rows or from a matrix, and the errors of smooth functions of them."""

from collections.abc import Mapping, Sequence

import numpy as np

from doalg.data.keys import Floats
from doalg.data.tables import Reading, Table
from doalg.errors import DataError, listed
from doalg.estimation.results import Uncertainty
from doalg.estimation.samples import Sample, load
from doalg.estimation.variances import Sampling
from doalg.linear_models.polynomials import Atom

# The derivative by each sample covariance and mean.
Gradient = Mapping[Atom, float]
_COLLINEAR = 1e-10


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
            raise DataError(
                f"{name} has {len(column.levels)} categories, and a linear model needs numbers. If their codes are "
                "steps on one scale, name it in `continuous`. Otherwise make a node of each category but one."
            )
    return RowMoments(sample, uncertainty)
