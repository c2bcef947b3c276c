"""The functions of its inputs that the default learner combines: lines, curves, categories and their products."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from doalg import limits
from doalg.data.keys import Floats, Ints
from doalg.estimation.samples import CELLS, Variate

FREE = 0
# Products are taken among this many columns, those that say most about the target.
INTERACTING = 10
FEW_LEVELS = 6
# Categories with this many rows each borrow nothing from one another.
AMPLE = 20
MOST_CELLS = 64
MOST_COLUMNS = 2000
# Curves get fewer knots where the whole design would have more numbers than this.
_ROOMY = 60_000_000
# Among many numbers, this many that bend most keep their whole curves. The others share so many functions.
BENDING, _SHARED_WIDTH, _LEAST_WIDTH = 20, 300, 2
# A curve's errors cancel in an average but not at a dose, which gets this many times the knots.
_FINER = 3
# A range of this many times that of the middle eight tenths is a long tail.
LONG_TAIL = 8
# A jump is looked for among this many places, and taken if it is this many standard errors high.
_PLACES, JUMP, MOST_JUMPS = 512, 4.5, 3
_WAVES = 8
# Values are codes if their means stray from a curve by this many standard errors, and this share of the variance.
_RAGGED, _TELLING = 3.5, 0.005
_BATCH = 4096
_SMALL_MATRIX = 48

_Inputs = Sequence[Variate]
_Function = Callable[[_Inputs], Floats]


class _Block(NamedTuple):
    """Some functions, one to a row. Those of one `group` share a penalty, and the FREE ones have next to none.

    `repeats` is that of the inputs which they read.
    """

    group: object
    width: int
    rows: _Function
    repeats: float = 1.0


class Basis:
    """Chosen from the inputs of some rows, and then evaluated at any others. The order of the rows plays no part."""

    def __init__(self, inputs: _Inputs, target: Floats) -> None:
        size = len(target)
        knots = min(max(4, round(1.8 * size**0.2)), 12, 1 + _ROOMY // (size * len(inputs) or 1))
        widths = _curve_widths(inputs, target, knots)
        blocks = [_Block(FREE, 1, lambda _: np.ones((1, 1)))]
        # Each factor of a product is there twice: as it is, and bounded.
        factors: list[tuple[int, _Function]] = []
        cells: list[tuple[int, int]] = []
        for place, column in enumerate(inputs):
            if place in widths:
                own, factor = _number(place, inputs, knots * (_FINER if column.dose else 1), widths[place])
                own += _jumps(place, inputs, own, factor, target)
                own += _codes(place, inputs, own, target)
                blocks += [block._replace(repeats=column.repeats) for block in own]
                factors.append((place, factor))
            if column.codes is None:
                continue
            shares = np.bincount(column.codes, minlength=len(column.levels)) / size
            present = np.flatnonzero(shares)
            if len(present) < 2:
                continue
            cells.append((place, len(column.levels)))
            if len(present) == 2:
                present = present[1:]
            elif column.numbers is not None and not column.nominal:
                blocks.append(_Block(FREE, 1, _line(place, column.numbers)))
            group = FREE if len(present) == 1 or shares[present].min() * size >= AMPLE else place + 1
            blocks.append(_Block(group, len(present), _indicators(place, present, shares)))
            if len(present) <= FEW_LEVELS:
                factors += [(place, _indicators(place, present[i : i + 1], shares)) for i in range(len(present))]
        blocks += _products(factors, inputs, target)
        if len(cells) > 1 and math.prod(levels for _, levels in cells) <= MOST_CELLS:
            blocks.append(_cells(cells, inputs))
        numbers = {group: number for number, group in enumerate(dict.fromkeys(block.group for block in blocks))}
        self.groups: Ints = np.repeat([numbers[block.group] for block in blocks], [block.width for block in blocks])
        self.repeats: Floats = np.ones(len(numbers))
        self.repeats[[numbers[block.group] for block in blocks]] = [block.repeats for block in blocks]
        widest = max(inputs, key=lambda column: len(column.levels), default=None)
        cause = f" ({widest.name} has {len(widest.levels):,} categories)" if widest and widest.levels else ""
        limits.require(len(self.groups), MOST_COLUMNS, f"columns in a model{cause}")
        limits.require(len(self.groups) * size, CELLS, f"cells to fit a model to{cause}")
        self._blocks = blocks

    def batches(self, inputs: _Inputs, size: int) -> Iterator[tuple[slice, Floats]]:
        """Runs of observations that fit in a cache, each with a row for each function and a column for each of them."""
        for first in range(0, size, _BATCH):
            run = slice(first, min(first + _BATCH, size))
            part = inputs if size <= _BATCH else [column.take(run) for column in inputs]
            design, start = np.empty((len(self.groups), run.stop - first)), 0
            for _, width, rows, _ in self._blocks:
                design[start : start + width] = rows(part)
                start += width
            yield run, design


def _numbers(column: Variate) -> Floats:
    assert column.numbers is not None
    return column.numbers


def _curve_widths(inputs: _Inputs, target: Floats, knots: int) -> dict[int, int]:
    """The most functions in the curve of each continuous input, by its place. A fit costs the cube of their total."""
    places = [place for place, column in enumerate(inputs) if column.codes is None and np.ptp(_numbers(column))]
    widths = dict.fromkeys(places, _FINER * knots)
    if len(places) > BENDING and (few := max(_SHARED_WIDTH // (len(places) - BENDING), _LEAST_WIDTH)) < knots - 2:
        lines = [_line(place, _numbers(inputs[place]))(inputs)[0] for place in places]
        straighter = [places[i] for i in _strongest_first(_bends(lines, target))[BENDING:]]
        widths |= {place: few for place in straighter if not inputs[place].dose}
    return widths


def _bends(lines: Sequence[Floats], target: Floats) -> Floats:
    """For each standardised input, how much of what all the lines leave of the target lies between its bands."""
    axes, left = _orthonormal(np.array(lines)), target - target.mean()
    left -= axes @ left @ axes
    bands = ((2 * line + 4).clip(0, 7).astype(np.intp) for line in lines)
    return np.array([np.sum(np.bincount(band, left) ** 2 / np.bincount(band).clip(1)) for band in bands])


def _strongest_first(strengths: Floats) -> Ints:
    """Rounding keeps ties, which the order of the rows would otherwise break."""
    return np.argsort(-(strengths / (strengths.max() or 1)).round(9), kind="stable")


def _number(place: int, inputs: _Inputs, knots: int, width: int) -> tuple[list[_Block], _Function]:
    """The functions of a continuous input, and the one of them that enters products.

    A value at either end that a tenth of the rows share, such as earnings of 0, gets a step. A long tail would leave
    most rows in a corner of the curve, so it gets a second curve, on the logit of the ranks.
    """
    ordered, tenth = np.sort(_numbers(inputs[place])), max(len(inputs[place].values) // 10, 5)
    line, quantiles = _line(place, ordered), list(inputs)
    places = (_shares(knots) * (len(ordered) - 1)).round().astype(np.intp)
    quantiles[place] = inputs[place]._replace(numbers=ordered[places])
    blocks = [_Block(FREE, 1, line), *_curve(("curve", place), line, line(quantiles), width)]
    if len(ordered) <= 2 * tenth:
        return blocks, line
    for heap in sorted({ordered[0], ordered[-1]} & {ordered[tenth], ordered[-1 - tenth]}):
        blocks.append(_Block(("step", place), 1, partial(_step, place, heap)))
    if ordered[-1] - ordered[0] <= LONG_TAIL * (ordered[-1 - tenth] - ordered[tenth]):
        return blocks, line
    logits = np.linspace(-5, 5, 21)
    marks, firsts = np.unique(ordered[(len(ordered) / (1 + np.exp(-logits))).astype(np.intp)], return_index=True)

    def ranks(at: _Inputs) -> Floats:
        return np.asarray(np.interp(_numbers(at[place]), marks, logits[firsts] / 2))[None]

    rank_curve = _curve(("rank curve", place), ranks, ranks(quantiles), width)
    return [*blocks, _Block(("ranks", place), 1, ranks), *rank_curve], ranks


def _jumps(place: int, inputs: _Inputs, smooth: list[_Block], scale: _Function, target: Floats) -> list[_Block]:
    """Steps where the target jumps by more than the `smooth` functions can follow, as at an age of eligibility.

    Each is the split with the largest score statistic (Andrews 1993), among equal bins along the `scale`.
    """
    column, along = inputs[place], scale(inputs)[0]
    low, width, reach = along.min(), np.ptp(along), np.ptp(target)
    if not width or not reach:
        return []

    def binned(values: Floats) -> Floats:
        return np.asarray((values - low) * (_PLACES / width) + 0.5)

    bins = binned(along).astype(np.intp)
    sizes = np.bincount(bins)
    filled = np.flatnonzero(sizes)
    sizes, centred = sizes[filled], (target - target.mean()) / reach
    roots, below = np.sqrt(sizes), sizes.cumsum()[:-1]
    middles = list(inputs)
    middles[place] = column._replace(numbers=np.bincount(bins, _numbers(column))[filled] / sizes)
    functions = [np.ones((1, len(filled))), *(block.rows(middles) for block in smooth)]
    # A steep curve is no jump, so the step must also beat some waves along the ranks.
    angles = (sizes.cumsum() - sizes / 2) * (np.pi / len(target))
    functions.append(np.cos(np.arange(1.0, _WAVES)[:, None] * angles))
    totals, squares = np.bincount(bins, centred)[filled] / roots, centred @ centred
    inside = np.minimum(below, len(target) - below) >= max(AMPLE * column.repeats, len(target) / 50)
    cuts: list[float] = []
    while len(cuts) < MOST_JUMPS and inside.any():
        axes = _orthonormal(np.concatenate(functions) * roots)
        fitted = (axes @ totals) @ axes
        scores = (roots * (totals - fitted)).cumsum()[:-1]
        spreads = below - np.square((axes * roots).cumsum(axis=1)).sum(axis=0)[:-1]
        gains = np.where(inside, scores**2 / spreads.clip(1), 0)
        best = int(gains.argmax())
        if gains[best] <= JUMP**2 * column.repeats * max((squares - fitted @ fitted) / len(target), 1e-12):
            break
        cuts.append((filled[best] + filled[best + 1] + 1) / 2)
        functions.append(np.greater(filled, filled[best]).astype(float)[None])

    def rows(at: _Inputs) -> Floats:
        return np.asarray(2.0 * (binned(scale(at)) >= np.array(cuts)[:, None]))

    return [_Block(("jumps", place), len(cuts), rows)] if cuts else []


def _codes(place: int, inputs: _Inputs, smooth: list[_Block], target: Floats) -> list[_Block]:
    """An indicator of each whole number, if an F test says that the `smooth` functions miss their means."""
    column = inputs[place]
    if not column.may_be_codes or column.dose:
        return []
    values, codes, sizes = np.unique(_numbers(column), return_inverse=True, return_counts=True)
    between, within = len(values) - 1 - sum(block.width for block in smooth), len(target) / column.repeats - len(values)
    if between < 1 or within < len(values):
        return []
    distinct, roots, centred = list(inputs), np.sqrt(sizes), target - target.mean()
    distinct[place] = column._replace(numbers=values)
    axes = _orthonormal(np.concatenate([np.ones((1, len(values))), *(each.rows(distinct) for each in smooth)]) * roots)
    totals, squares = np.bincount(codes, centred) / roots, centred @ centred
    misfit = totals @ totals - np.square(axes @ totals).sum()
    by_chance = (squares - totals @ totals) * between / within
    if misfit - by_chance <= max(_RAGGED * by_chance * math.sqrt(2 / between + 2 / within), _TELLING * squares):
        return []
    mend = "If they are amounts and not codes, name it in `continuous`"
    limits.require(len(values), MOST_COLUMNS, f"values of {column.name}, which act as categories. {mend}")
    return [_Block(("codes", place), len(values), lambda at: 2.0 * np.equal.outer(values, _numbers(at[place])))]


@cache
def _shares(knots: int) -> Floats:
    return np.linspace(0.01, 0.99, knots)


def _orthonormal(rows: Floats) -> Floats:
    """Orthonormal rows with the same span. A faint ridge leaves next to nothing of a row that repeats the others."""
    gram = rows @ rows.T
    gram += np.diag(1e-12 * gram.diagonal() + 1e-12)
    return inverse_root(gram) @ rows


def inverse_root(matrix: Floats) -> Floats:
    """The inverse R of a positive definite matrix's Cholesky factor, so that RᵀR is the matrix's inverse.

    By halves it is over twice as fast as NumPy's inverse, and SciPy's triangular one takes longer to import than a fit.
    """
    if len(matrix) <= _SMALL_MATRIX:
        return np.linalg.inv(np.linalg.cholesky(matrix))
    half, root = len(matrix) // 2, np.zeros_like(matrix)
    root[:half, :half] = first = inverse_root(matrix[:half, :half])
    below = matrix[half:, :half] @ first.T
    root[half:, half:] = second = inverse_root(matrix[half:, half:] - below @ below.T)
    root[half:, :half] = -second @ below @ first
    return root


def _step(place: int, heap: float, inputs: _Inputs) -> Floats:
    return np.asarray(2.0 * (_numbers(inputs[place]) == heap))[None]


def _line(place: int, numbers: Floats) -> _Function:
    """Standardised, and flat from one range beyond the data, so that one wild value elsewhere does no harm."""
    low, width = numbers.min(), np.ptp(numbers)
    scaled = (numbers - low) / width
    centre, spread = scaled.mean(), scaled.std()
    middle, unit, least, most = low + centre * width, spread * width, low - width, low + 2 * width

    def rows(inputs: _Inputs) -> Floats:
        values = np.maximum(_numbers(inputs[place]), least)
        np.minimum(values, most, out=values)
        values -= middle
        values /= unit
        return np.asarray(values[None])

    return rows


def _indicators(place: int, codes: Ints, shares: Floats) -> _Function:
    return lambda inputs: 2 * (np.equal.outer(codes, np.asarray(inputs[place].codes)) - shares[codes, None])


def _curve(group: object, line: _Function, knots: Floats, width: int) -> list[_Block]:
    """A natural cubic spline less its line, on which the squared coefficients sum to the roughness (Wood 2003).

    Of its functions, only the `width` smoothest are kept.
    """
    knots = np.unique(knots)
    if len(knots) < 3:
        return []
    # This projects out the constant and the line.
    centred = knots - knots.sum() / len(knots)
    bent = np.eye(len(knots)) - 1 / len(knots) - centred[:, None] * centred / (centred @ centred)
    sizes, axes = np.linalg.eigh(bent @ np.abs(knots[:, None] - knots) ** 3 @ bent)
    sizes, axes = sizes[2:][-width:], axes[:, 2:][:, -width:]
    if not (kept := sizes > max(1e-9 * sizes[-1], 1e-12)).any():
        return []
    mixture = (bent @ axes[:, kept] / np.sqrt(sizes[kept] * sizes[-1])).T

    def rows(inputs: _Inputs) -> Floats:
        distances = line(inputs) - knots[:, None]
        np.abs(distances, out=distances)
        distances *= np.square(distances)
        return np.asarray(mixture @ distances)

    return [_Block(group, len(mixture), rows)]


def _products(factors: list[tuple[int, _Function]], inputs: _Inputs, target: Floats) -> list[_Block]:
    if len(factors) > INTERACTING:
        centred = target - target.mean()
        rows = (factor(inputs)[0] for _, factor in factors)
        ranked = _strongest_first(np.array([abs(row @ centred) / np.linalg.norm(row) for row in rows]))
        factors = [factors[i] for i in sorted(ranked[:INTERACTING])]
    pairs = [(i, j) for i, j in combinations(range(len(factors)), 2) if factors[i][0] != factors[j][0]]
    smooth = [inputs[place].codes is None for place, _ in factors]

    repeats = {(i, j): min(inputs[factors[i][0]].repeats, inputs[factors[j][0]].repeats) for i, j in pairs}

    def block(group: str, chosen: list[tuple[int, int]], bound: Callable[[Floats], Floats], size: float) -> _Block:
        def rows(at: _Inputs) -> Floats:
            values = [factor(at)[0] for _, factor in factors]
            values = [bound(row) if is_smooth else row for row, is_smooth in zip(values, smooth, strict=True)]
            return np.array([values[i] * values[j] for i, j in chosen])

        return _Block((group, size), len(chosen), rows, size)

    blocks = []
    for size in sorted(set(repeats.values())):
        alike = [pair for pair in pairs if repeats[pair] == size]
        blocks.append(block("products", alike, lambda row: row.clip(-4, 4), size))
        blocks.append(block("bounded products", [(i, j) for i, j in alike if smooth[i] or smooth[j]], np.tanh, size))
    return [each for each in blocks if each.width]


def _cells(cells: list[tuple[int, int]], own: _Inputs) -> _Block:
    """An indicator of each combination of categories, so that with enough rows the fit is the table's own."""
    sizes = [levels for _, levels in cells]

    def numbers(inputs: _Inputs) -> Ints:
        return np.asarray(np.ravel_multi_index([inputs[place].values for place, _ in cells], sizes))

    def rows(inputs: _Inputs) -> Floats:
        return np.asarray(2.0 * np.equal.outer(np.arange(math.prod(sizes)), numbers(inputs)))

    ample = len(cells) == len(own) and np.bincount(numbers(own), minlength=math.prod(sizes)).min() >= AMPLE
    return _Block(FREE if ample else "cells", math.prod(sizes), rows)
