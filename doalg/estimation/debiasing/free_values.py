"""The values at which a model-based estimate is given, where the query leaves a symbol free."""

import math
from collections.abc import Sequence

import numpy as np

from doalg.data.columns import MISSING
from doalg.estimation.debiasing.chains import ObstacleError
from doalg.estimation.debiasing.overlap import in_hole
from doalg.estimation.samples import Variate
from doalg.expr.tree import Event, Expr, Literal
from doalg.expr.walk import terms

CURVE_POINTS = 15


def typical(column: Variate) -> Literal:
    if column.codes is None:
        return float(f"{np.nanmedian(column.values):.6g}")
    return column.levels[int(np.bincount(column.codes[column.codes != MISSING]).argmax())]


def grid_of(symbol: Event, column: Variate, query: Expr) -> Sequence[Literal]:
    """Every category, or round values across the middle nine tenths of a continuous variable."""
    if column.codes is not None:
        return column.levels
    if any(event.within(()) == symbol for term in terms(query) if not term.mean for event in term.of):
        name = column.name
        raise ObstacleError(
            f"{name} is continuous, so it has a density, which is not estimated. Ask for its mean, as in "
            f"E[{name} | …], or name it in `categorical`."
        )
    low, high = np.nanquantile(column.values, [0.05, 0.95])
    if low == high:
        return [float(low)]
    unit = 10 ** math.floor(math.log10((high - low) / CURVE_POINTS))
    step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) <= CURVE_POINTS * 1.3)
    grid = [float(f"{i * step:.12g}") for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
    grid = np.array(grid)[~in_hole(column.values[~column.absent], np.array(grid))].tolist()
    return [int(value) if value.is_integer() else value for value in grid]
