"""The range of a linear form, or a ratio of two, over the laws that fit the data. The solver is not trusted.

HiGHS proposes multipliers and a law. Any multipliers prove some bound, by weak duality (Neumaier and Shcherbina
2004), so trouble in the solver can only widen an interval. An end is reached if the law fits the data and attains it.
"""

from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linprog

Array = NDArray[Any]
# An end is reached by a law that comes this near to it.
ACCURACY = 1e-6
# Probabilities that differ by less than this differ by rounding alone.
NOISE = 1e-12
_ROUNDING = 8 * float(np.finfo(float).eps)
# HiGHS's tolerances are 1e-7 and absolute, so it counts in millionths. If that fails, it tries larger units.
_SCALES = 1e6, 1e3, 1.0
_MOST_STEPS = 30


class SolverError(Exception):
    """HiGHS found no optimum of a programme that has one."""


class Extent(NamedTuple):
    """A proven range. `reached` says that laws which fit the data come up to both its ends."""

    low: float
    high: float
    reached: bool = False


class _Minimum(NamedTuple):
    """`bound` is proven, with `rounding` allowed for. `point` is the solver's, and may not meet the constraints."""

    bound: float
    rounding: float
    point: Array


class _Constraints(NamedTuple):
    """rows @ x = sides for the first `equalities` rows and ≤ for the others, with 0 ≤ x ≤ caps and Σx ≤ total."""

    rows: Any
    sides: Array
    equalities: int
    caps: Array
    total: float

    def minimum(self, cost: Array) -> _Minimum:
        cost = np.where(self.caps > 0, cost, 0)
        size, split = float(np.abs(cost).max()) or 1.0, self.equalities
        # The rows imply the caps. HiGHS is quicker without them, and twice as quick without its presolve.
        box = np.column_stack([np.zeros_like(self.caps), np.where(self.caps > 0, inf, 0)])
        for scale in _SCALES:
            sides = self.sides * scale
            constraints = self.rows[split:], sides[split:], self.rows[:split], sides[:split]
            result = linprog(cost * (scale / size), *constraints, box, options={"presolve": False})
            # The other statuses are a limit, infeasible, unbounded and numerical difficulties.
            if result.status == 0:
                multipliers = np.append(result.eqlin.marginals, np.minimum(result.ineqlin.marginals, 0))
                proofs = self._proven(cost, multipliers * (size / scale)), self._proven(cost, 0 * self.sides)
                return _Minimum(*max(proofs), np.clip(result.x / scale, 0, self.caps))
        raise SolverError

    def _proven(self, cost: Array, multipliers: Array) -> tuple[float, float]:
        """The bound that some multipliers prove, and how much of it was given up to rounding."""

        def least(reduced: Array) -> float:
            below = np.where(self.caps > 0, np.minimum(reduced, 0), 0)
            return float(max(below @ self.caps, below.min() * self.total))

        reduced = cost - self.rows.T @ multipliers
        errors = _ROUNDING * (np.abs(cost) + abs(self.rows).T @ np.abs(multipliers))
        error = _ROUNDING * float(np.abs(multipliers) @ np.abs(self.sides))
        return float(multipliers @ self.sides) - error + least(reduced - errors), error - least(-errors)

    def met_by(self, point: Array) -> bool:
        """To rounding, and in a rare cell to a small share of that cell."""
        excess = self.rows @ point - self.sides
        excess[: self.equalities] = np.abs(excess[: self.equalities])
        return bool((excess <= np.minimum(NOISE, ACCURACY * np.abs(self.sides))).all())


class Fit(NamedTuple):
    """Laws q ≥ 0 with wholes @ q = 1, for which chances @ q should be `seen`. No entry of either matrix is negative."""

    wholes: Any
    chances: Any
    seen: Array

    def misfit(self) -> float:
        """An amount by which, in every law, some observed probability is off. It is the greatest such, to rounding."""
        if not len(self.seen):
            return 0.0
        blocks, columns = self.wholes.shape
        off = -np.ones((len(self.seen), 1))
        rows = sparse.block_array([[self.wholes, None], [self.chances, off], [-self.chances, off]], format="csr")
        sides = np.concatenate([np.ones(blocks), self.seen, -self.seen])
        constraints = _Constraints(rows, sides, blocks, np.ones(columns + 1), blocks + 1)
        return max(0.0, constraints.minimum(np.append(np.zeros(columns), 1)).bound)


class Polytope:
    """The laws that fit within a tolerance; there must be some. A form is a weight for each column, and a constant."""

    def __init__(self, fit: Fit, tolerance: float) -> None:
        blocks, columns = fit.wholes.shape
        live = np.flatnonzero(fit.chances.sum(axis=1))
        chances, seen = fit.chances[live], fit.seen[live]
        # No type is commoner than a cell that it falls in, which keeps the proofs tight where cells are rare.
        caps, entries = np.ones(columns), chances.tocoo()
        used = entries.data > 0
        np.minimum.at(caps, entries.col[used], (seen + tolerance)[entries.row[used]] / entries.data[used])
        if tolerance:
            rows, sides = [chances, -chances], [seen + tolerance, tolerance - seen]
        else:
            rows, sides = [chances], [seen]
        self._constraints = _Constraints(
            sparse.vstack([fit.wholes, *rows], format="csr"),
            np.concatenate([np.ones(blocks), *sides]),
            blocks if tolerance else blocks + len(seen),
            caps,
            blocks,
        )
        # A denominator is asked for several times.
        self._solved = lru_cache(8)(lambda cost: self._constraints.minimum(np.frombuffer(cost)))

    def _minimum(self, form: Array) -> _Minimum:
        """Its point ends in 1, so that a form's value there is their product."""
        bound, rounding, point = self._solved((form[:-1] + 0.0).tobytes())
        error = _ROUNDING * abs(form[-1])
        return _Minimum(float(bound + form[-1] - error), float(rounding + error), np.append(point, 1))

    def is_zero(self, form: Array) -> bool:
        """Whether the form cannot be told from zero in any law."""
        return all(found.bound >= -2 * found.rounding for found in map(self._minimum, (form, -form)))

    def span(self, top: Array, bottom: Array) -> Extent:
        """The range of a ratio, where its denominator is positive. That is never negative, nor always zero."""
        (low, first), (high, second) = self._least(top, bottom), self._least(-top, bottom)
        return Extent(low, -high, first and second)

    def _least(self, top: Array, bottom: Array) -> tuple[float, bool]:
        if bottom[:-1].any():
            bound, value, point = self._least_ratio(top, bottom)
        else:
            bound, _, point = self._minimum(top / bottom[-1])
            value = float(top @ point / bottom[-1])
        near = value == bound or abs(value - bound) <= ACCURACY * max(1, abs(value))
        return bound, near and self._constraints.met_by(point[:-1])

    def _least_ratio(self, top: Array, bottom: Array) -> tuple[float, float, Array]:
        """A proven bound, and the least value found with its law. Dinkelbach (1967): top - value * bottom has the
        minimum 0 at the least value, and otherwise is least in a law that has a lesser one."""
        floor, point = self._minimum(bottom), self._minimum(-bottom).point
        if bottom @ point <= 0:
            raise SolverError
        # Where the denominator can vanish, only a minimum of 0 proves anything. One that is 0 to rounding is weighed
        # against the rarest type that counts towards the denominator.
        shares = np.abs(bottom * np.append(self._constraints.caps, 1))
        least = floor.bound if floor.bound > 0 else float(shares[shares > 0].min())
        bound, value = -inf, float(top @ point / (bottom @ point))
        for _ in range(_MOST_STEPS):
            found = self._minimum(top - value * bottom)
            if found.bound >= -2 * found.rounding:
                return max(bound, value + min(found.bound, 0) / least), value, point
            if floor.bound > 0:
                bound = max(bound, value + found.bound / floor.bound)
            below, above = float(bottom @ found.point), float(top @ found.point)
            if below <= floor.rounding:
                if below == 0 and above < -NOISE and floor.bound <= 0:
                    return -inf, -inf, found.point
                break
            if above / below >= value:
                break
            value, point = above / below, found.point
        return bound, value, point
