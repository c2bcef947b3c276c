"""From one model of a family to a second, in simple fractions, with the same data and another answer.

1. The directions in which the data stand still are the null space of their gradients. Unless one of them moves the
   query, there is no such model nearby.
2. Cell after cell is frozen, as long as the query can still move. One direction is left, along a curve of models.
3. One cell on that curve is put at a simple fraction, and Newton's method finds the others. Usually they are rational
   functions of that cell, and continued fractions recover them.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice
from random import Random

import numpy as np

from doalg.counterexamples.families import Codes, Family, Floats
from doalg.expr.tree import Expr

_NOISE = 1e-10
_FAINT = 1e-6
_FLOAT_DIGITS = 12
_MANY_DIGITS = 60
_NEWTON_STEPS = 12
_TARGETS = 6
# Where more cells than this move together, their fractions are hardly ever short.
_SHORT_CURVE = 40
_SIMPLE = list(dict.fromkeys(top / bottom for bottom in (2, 4, 3, 8, 5, 6, 10, 16, 32, 64) for top in range(1, bottom)))


def generic_model(family: Family, random: Random) -> Floats:
    """A model in which nothing cancels by chance."""
    cells = np.array([0.05 + random.random() ** 2 for _ in range(family.size)])
    for table in family.tables.values():
        cells[table] /= cells[table].sum(axis=-1, keepdims=True)
    return family.tied(cells)


def simple_model(family: Family, random: Random, fineness: int) -> Floats:
    """A model whose chances are multiples of one small fraction in each table: the smaller, the greater `fineness`."""
    cells = np.zeros(family.size)
    for table in family.tables.values():
        choices = table.shape[-1]
        total = 1 << (2 * choices - 1).bit_length() + fineness
        cuts: list[int] = []
        for row in table.reshape(-1, choices):
            # Rows that are alike would leave an edge idle, and one idle edge breaks a long path.
            above = cuts
            while cuts == above and choices > 1:
                cuts = sorted(random.sample(range(1, total), choices - 1))
            cells[row] = np.diff([0, *cuts, total]) / total
    return family.tied(cells)


def _directions(family: Family, query: Expr, cells: Floats) -> tuple[Floats, Floats]:
    """A basis of the changes that keep the data, as columns, and the query's gradients."""
    _, slopes = family.held(cells)
    family.budget.spend(slopes.size * family.size // 200_000)
    _, sizes, rows = np.linalg.svd(slopes, full_matrices=len(slopes) < family.size)
    wanted = np.array([answer.slopes for answer in family.answers(query, cells).values()])
    return rows[np.count_nonzero(sizes > _NOISE) :].T, wanted.reshape(-1, family.size)


def _moves(wanted: Floats, free: Floats) -> bool:
    return bool(np.abs(wanted @ free).max(initial=0) > 10 * _NOISE)


def can_vary(family: Family, query: Expr, cells: Floats) -> bool:
    """Whether the query can change from this model, to first order, while the data do not."""
    free, wanted = _directions(family, query, cells)
    return _moves(wanted, free)


def _sparsest(family: Family, free: Floats, wanted: Floats, random: Random) -> Floats:
    """A direction that moves the query, and could not do so with fewer cells. Whole tables are frozen first."""
    tables = [table.ravel() for table in random.sample(list(family.tables.values()), len(family.tables))]
    for group in [*tables, *np.concatenate(tables).reshape(-1, 1)]:
        left = free
        for cell in group:
            if (length := left[cell] @ left[cell]) > _NOISE**2:
                left = left - np.outer(left @ left[cell], left[cell]) / length
        if left is not free and _moves(wanted, left):
            free = left
    direction: Floats = free[:, np.abs(wanted @ free).max(axis=0).argmax()]
    return direction / float(np.abs(direction).max())


def _starts(cells: Floats, direction: Floats, moving: Codes) -> Iterator[tuple[int, Floats]]:
    """Models along the tangent with one cell at a simple fraction, the simplest first."""
    for value in _SIMPLE:
        for cell in moving:
            start = cells + direction * (value - cells[cell]) / direction[cell]
            if abs(value - cells[cell]) > _FAINT and (start > cells / 5).all():
                yield int(cell), start


def _settled(family: Family, start: Floats, unknown: Codes, data: Floats) -> Floats | None:
    """Newton's method on the `unknown` cells. None if it leaves the positive models, or does not converge."""
    cells = start.copy()
    for _ in range(_NEWTON_STEPS):
        values, slopes = family.held(cells)
        cells[unknown] += np.linalg.lstsq(slopes[:, unknown], data - values, rcond=None)[0]
        if cells.min() < _FAINT:
            return None
        if np.abs(data - values).max() < 1e-13:
            return cells
    return None


def _rational(cells: Iterable[Fraction], digits: int) -> list[Fraction] | None:
    """The fractions that the cells are, to so many digits. Any number is near one with half as many in its divisor."""
    fractions = []
    for cell in cells:
        fractions.append(cell.limit_denominator(10 ** (digits // 2 - 1)))
        if abs(fractions[-1] - cell) * 10**digits > 1:
            return None
    return fractions


def _refined(family: Family, first: Floats, second: Floats, unknown: Codes) -> Iterator[Fraction]:
    """More digits of the second model, from exact residuals (iterative refinement; Wilkinson 1963)."""
    one = 10 ** (_MANY_DIGITS + 10) * 2**20
    data = family.held_closely([int(Fraction(cell) * one) for cell in first], one)
    cells = [int(Fraction(cell).limit_denominator(10**6) * one) for cell in second]
    inverse = np.linalg.pinv(family.held(second)[1][:, unknown])
    for _ in range(_MANY_DIGITS // 10):
        gaps = [
            float((wanted - value) * one) for wanted, value in zip(data, family.held_closely(cells, one), strict=True)
        ]
        for cell, change in zip(unknown, inverse @ gaps, strict=True):
            cells[cell] += int(change)
    return (Fraction(cell, one) for cell in cells)


def perturbed(family: Family, query: Expr, cells: Floats, random: Random, long: bool) -> Iterator[list[Fraction]]:
    """Other models that seem to have the same data. With `long`, their fractions may have many digits."""
    free, wanted = _directions(family, query, cells)
    if not _moves(wanted, free):
        return
    family.budget.spend(family.size // 5)
    direction = _sparsest(family, free, wanted, random)
    moving = np.flatnonzero(np.abs(direction) > _FAINT)
    if len(moving) > _SHORT_CURVE and not long:
        return
    data, _ = family.held(cells)
    for cell, start in islice(_starts(cells, direction, moving), 2 if long else _TARGETS):
        unknown = moving[moving != cell]
        if (settled := _settled(family, start, unknown, data)) is None:
            continue
        fractions = _rational(map(Fraction, settled), _FLOAT_DIGITS)
        if long and not fractions:
            fractions = _rational(_refined(family, cells, settled, unknown), _MANY_DIGITS)
        if fractions:
            yield fractions
