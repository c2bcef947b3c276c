"""Tests of conditional independence where some column is continuous.

If A ⊥ B | Z, then any functions f(A, Z) and g(B, Z) are uncorrelated once their means given Z are taken away (Shah
and Peters 2020). A true independence is refuted where the two means are fitted with the same error, so they are taken
away twice: by a generous regression on Z, and then within small cells of rows that are alike in Z. The second needs
no model, and sharpens as the rows grow in number.
"""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from doalg import limits
from doalg.data.keys import Floats, Ints
from doalg.estimation.learning.basis import Basis, inverse_root
from doalg.estimation.moments.linear import EXHAUSTED
from doalg.estimation.samples import CELLS, Variate

ROWS_PER_COEFFICIENT = 10
# A cell has this many rows, or up to twice as many. Its mean costs the information of one.
CELL_ROWS = 4
# A chi-square tail needs this many cells for each degree of freedom.
_CELLS_PER_MOMENT = 3
_MOST_MODIFIERS = 20
_ROWS_FOR_INDICES = 80
# A test that is made again gets at most this many more functions of the conditions, and then so many boxes.
_MOST_EXTRA, _MOST_BOXES = 400, 12
# How the risk is shared among a straight dependence, a curved one, and one that changes with the conditions.
_RISKS = 0.6, 0.25, 0.15


class _Side(NamedTuple):
    """One of the two variables, as standardised numbers or indicators, one to a row."""

    rows: Floats
    continuous: bool


class Residuals(NamedTuple):
    """What a regression leaves of one side, and of some curves of that."""

    straight: Floats
    bent: Floats


class _LeastSquares:
    """Least squares, since bias matters more here than noise. `spare` is the share of the freedom that it leaves."""

    def __init__(self, design: Floats) -> None:
        columns, size = design.shape
        gram = design @ design.T
        # A product of long tails can be huge, and needs a ridge to match if it repeats another.
        ridge = 1e-9 * gram.diagonal().clip(size)
        self._design, self._root = design, inverse_root(gram + np.diag(ridge))
        self.spare = 1 - (columns - float(np.square(self._root).sum(axis=0) @ ridge)) / size

    def left(self, targets: Floats) -> Floats:
        return targets - targets @ self._design.T @ self._root.T @ self._root @ self._design


def chi_square_tail(statistic: float, freedom: float) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(freedom, max(statistic, 0)))


def residual_test(
    first: Variate, second: Variate, given: Sequence[Variate], suspect: float, alone: dict[str, Residuals]
) -> float | None:
    """The p-value, or None if the rows hold no comparison. Their order must say nothing of their values.

    One below `suspect` is tested again. `alone` keeps what the tests of these rows without conditions share.
    """
    size = len(first.values)
    moments = math.prod(max(len(column.levels) - 1, 1) for column in (first, second))
    if size < ROWS_PER_COEFFICIENT * (len(given) + moments):
        return None
    limits.require(size * moments, CELLS, f"cells in a test of {first.name} and {second.name}")
    conditions = np.vstack([np.empty((0, size)), *(_side(column).rows for column in given)])
    if not len(conditions):
        mean = _LeastSquares(np.ones((1, size)))
        alone |= {each.name: _residuals(_side(each), mean, None) for each in (first, second) if each.name not in alone}
        return _compared(alone[first.name], alone[second.name], mean.spare, None, conditions)
    sides = [_side(first), _side(second)]
    if not all(len(side.rows) for side in sides):
        return None
    target = sides[0].rows[0] + sides[1].rows[0]
    design = _functions(given, target)
    if 3 * len(design) > size:
        curves = [_functions([column], target)[1:] for column in given]
        design = np.vstack([np.ones(size), *curves])
    if 2 * len(design) > size:
        return None
    indices = conditions[:0]
    if len(given) > 1 and size > _ROWS_FOR_INDICES and len(indices := _indices(sides, conditions)):
        inputs = [Variate("", row) for row in indices]
        design = np.vstack([design, _functions(inputs, indices[0])])
    cells, modifiers = _cells(np.vstack([conditions, indices])), np.tanh(conditions[:_MOST_MODIFIERS])
    regression = _LeastSquares(design)
    found = _tested(sides, regression, cells, modifiers)
    if found is None or found > suspect or len(given) < 2:
        return found
    # Only a dependence that outlasts a costlier fit counts.
    room = max(min(size // 6, _MOST_EXTRA, CELLS // size - len(design)), 0)
    pairs = _telling_pairs(conditions, [regression.left(side.rows)[0] for side in sides], room // 4)
    design = np.vstack([design, pairs, _bumps(conditions, room - len(pairs))])
    found = max(found, _tested(sides, _LeastSquares(design), cells, modifiers) or 0)
    if found > suspect:
        return found
    design = np.vstack([design, *(_boxes(conditions, side.rows[0], min(size // 40, _MOST_BOXES)) for side in sides)])
    return max(found, _tested(sides, _LeastSquares(design), cells, modifiers) or 0)


def _side(column: Variate) -> _Side:
    return _Side(_standardised(column.features().T), column.codes is None)


def _tested(sides: Sequence[_Side], regression: _LeastSquares, cells: Ints | None, modifiers: Floats) -> float | None:
    first, second = (_residuals(side, regression, cells) for side in sides)
    return _compared(first, second, regression.spare, cells, modifiers)


def _residuals(side: _Side, regression: _LeastSquares, cells: Ints | None) -> Residuals:
    left = _standardised(regression.left(side.rows), 1)
    bent = _standardised(regression.left(_bent(left[0]))) if side.continuous and len(left) else left[:0]
    return Residuals(_centred(left, cells), _centred(bent, cells))


def _compared(first: Residuals, second: Residuals, spare: float, cells: Ints | None, modifiers: Floats) -> float | None:
    (a, bent_a), (b, bent_b) = first, second
    if not len(a) or not len(b):
        return None
    kinds = [(a, b)], [(a, bent_b), (bent_a, b), (bent_a, bent_b)], [(a[:1], b[:1] * modifiers)]
    chances = [_uncorrelated(pairs, cells, spare) for pairs in kinds]
    found = [(p, risk) for p, risk in zip(chances, _RISKS, strict=True) if p is not None]
    if not found:
        return None
    return min(1.0, sum(risk for _, risk in found) * min(p / risk for p, risk in found))


def _functions(inputs: Sequence[Variate], target: Floats) -> Floats:
    """Those of the default learner, one to a row. The first is constant."""
    return np.hstack([design for _, design in Basis(inputs, target).batches(inputs, len(target))])


def _standardised(rows: Floats, before: float = 0) -> Floats:
    """Without the rows that are constant, or have next to none left of the variance that they had `before`."""
    rows = rows[np.ptp(rows, axis=1) > 0]
    rows = rows - rows.mean(axis=1, keepdims=True)
    variances = (rows**2).mean(axis=1)
    kept = variances > EXHAUSTED * before
    return np.asarray(rows[kept] / np.sqrt(variances[kept, None]))


def _indices(sides: Sequence[_Side], conditions: Floats) -> Floats:
    """For each side, the sum of the conditions that says most about it. A mean is often a curve of such a sum."""
    regression = _LeastSquares(conditions)
    fits = [side.rows - regression.left(side.rows) for side in sides]
    return _standardised(np.array([fit[fit.var(axis=1).argmax()] for fit in fits]), 1)


def _telling_pairs(conditions: Floats, lefts: Sequence[Floats], count: int) -> Floats:
    """The products of two conditions, each plain or bounded, that say most about what is left of both sides."""
    factors = np.vstack([conditions, np.tanh(conditions)])
    scales = factors**2 @ factors.T**2 + 1e-9
    strengths = np.triu(sum(((factors * left / (left.std() or 1)) @ factors.T) ** 2 for left in lefts) / scales)
    chosen = (-strengths.round(6)).argsort(axis=None, kind="stable")[: min(count, len(factors))]
    first, second = np.unravel_index(chosen, strengths.shape)
    return np.asarray(factors[first] * factors[second])


def _bumps(conditions: Floats, count: int) -> Floats:
    """Gaussian bumps about the first rows, wide and narrow, which span interactions of any order."""
    squares = (conditions**2).sum(axis=0)
    distances = squares[:count, None] + squares - 2 * conditions[:, :count].T @ conditions
    widths = len(conditions) * np.resize([4, 0.4], count)
    return np.asarray(np.exp(-distances / widths[:, None]))


def _boxes(conditions: Floats, target: Floats, count: int) -> Floats:
    """The indicators of the nodes of a regression tree, which follow a jump at several thresholds at once."""

    def best_split(rows: Ints) -> tuple[float, Ints, Ints]:
        orders = rows[conditions[:, rows].argsort(axis=1, kind="stable")]
        sums, below = (target[orders] - target[rows].mean()).cumsum(axis=1)[:, :-1], np.arange(1, len(rows))
        gains = sums**2 * len(rows) / (below * below[::-1])
        gains *= np.diff(np.take_along_axis(conditions, orders, axis=1)) > 0
        along, cut = np.unravel_index(gains.round(6).argmax(), gains.shape)
        return float(gains[along, cut]), orders[along, : cut + 1], orders[along, cut + 1 :]

    boxes, splits = np.zeros((count, len(target))), [best_split(np.arange(len(target)))]
    for box in boxes:
        if splits:
            splits.sort(key=itemgetter(0))
            _, *halves = splits.pop()
            box[halves[0]] = 1
            splits += [best_split(half) for half in halves if len(half) >= 2 * CELL_ROWS]
    return boxes


def _bent(values: Floats) -> Floats:
    """Legendre polynomials of the ranks, up to the fourth. They are bounded, so no outlier decides a test."""
    _, places, counts = np.unique(values.round(9), return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[places] / len(values)
    return np.asarray(np.polynomial.legendre.legvander(2 * ranks - 1, 4).T[1:], float)


def _cells(coordinates: Floats) -> Ints | None:
    """Each row's leaf in a k-d tree: every cell is halved along the coordinate in which it is widest."""
    if not len(coordinates):
        return None
    size = coordinates.shape[1]
    places = np.arange(size)
    order, count, reach = places, 1, 2 * np.abs(coordinates).max() + 1
    while size >= 2 * count * CELL_ROWS:
        cells, ordered = places * count // size, coordinates[:, order]
        starts = cells.searchsorted(np.arange(count))
        sums, squares = (np.add.reduceat(each, starts, axis=1) for each in (ordered, ordered**2))
        widest = (squares - sums**2 / np.bincount(cells)).round(6).argmax(axis=0)
        order = order[(cells * reach + ordered[widest[cells], places].round(6)).argsort(kind="stable")]
        count *= 2
    leaves = np.empty(size, np.intp)
    leaves[order] = places * count // size
    return leaves


def _totals(rows: Floats, cells: Ints) -> Floats:
    return np.asarray(np.array([np.bincount(cells, row) for row in rows]).reshape(len(rows), cells.max() + 1), float)


def _centred(rows: Floats, cells: Ints | None) -> Floats:
    return rows if cells is None else rows - (_totals(rows, cells) / np.bincount(cells))[:, cells]


def _products(first: Floats, second: Floats) -> Floats:
    return (first[:, None] * second[None]).reshape(-1, first.shape[1])


def _uncorrelated(pairs: Sequence[tuple[Floats, Floats]], cells: Ints | None, spare: float) -> float | None:
    """The score test that in each pair all products of two rows have mean zero. The cells are the independent units.

    A regression shrinks each residual, and so the products' variance by `spare` more than that of their sum.
    """
    products = np.vstack([_products(*pair) for pair in pairs])
    totals = products if cells is None else _totals(products, cells)
    if not len(totals) or totals.shape[1] < _CELLS_PER_MOMENT * len(totals):
        return None
    # Skewed products vary too little in a sample that lacks their rare large values. Their factors show what is due.
    due = np.concatenate([np.outer(np.square(a).mean(axis=1), np.square(b).sum(axis=1)).ravel() for a, b in pairs])
    variances = totals @ totals.T
    sizes, axes = np.linalg.eigh(variances + np.diag((due - variances.diagonal()).clip(0)))
    if not (kept := sizes > EXHAUSTED * max(sizes[-1], 1)).any():
        return None
    return chi_square_tail(
        spare * float(((totals.sum(axis=1) @ axes[:, kept]) ** 2 / sizes[kept]).sum()), int(kept.sum())
    )
