"""A straight-line program over columns of numbers. It is built and costed first, and then run on many weightings.

A slot holds an array with one row for each row of a sparse table, and one column for each weighting.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Floats, Ints
from doalg.errors import LimitError

ROWS = 20_000_000
STEPS = 1_000_000
# A sum this small beside its terms is the rounding error of a true zero, which no one may divide by.
CANCELLED = 1e-13


class _Step(NamedTuple):
    compute: Callable[..., Floats] | None
    slots: tuple[int, ...]
    rows: int


class Contraction:
    def __init__(self) -> None:
        self._steps: list[_Step] = []
        self._inputs: dict[Hashable, int] = {}

    @property
    def widest(self) -> int:
        return max(step.rows for step in self._steps)

    def input(self, name: Hashable, rows: int) -> int:
        if name not in self._inputs:
            self._inputs[name] = self._add(None, (), rows)
        return self._inputs[name]

    def constant(self, values: Floats) -> int:
        return self._add(lambda: values[:, None], (), len(values))

    def product(self, left: int, left_rows: Ints, right: int, right_rows: Ints) -> int:
        return self._add(lambda a, b: a[left_rows] * b[right_rows], (left, right), len(left_rows))

    def quotient(self, left: int, left_rows: Ints, right: int, right_rows: Ints) -> int:
        def compute(above: Floats, below: Floats) -> Floats:
            # NaN and not infinity, which a later division would turn into an innocent 0.
            return above[left_rows] / np.where(below, below, np.nan)[right_rows]

        return self._add(compute, (left, right), len(left_rows))

    def total(self, slot: int, rows: Ints, groups: Ints) -> int:
        """The sums of the chosen rows by group. Every group up to the last has a row."""
        order, sizes = rows[groups.argsort(kind="stable")], np.bincount(groups)
        starts = sizes.cumsum() - sizes
        return self._add(lambda values: np.add.reduceat(values[order], starts), (slot,), len(sizes))

    def added(self, slots: Sequence[int], places: Sequence[Ints], rows: int) -> int:
        """The sum of several slots, each of which fills its own places."""

        def compute(*parts: Floats) -> Floats:
            total, scale = np.zeros((2, rows, max(part.shape[1] for part in parts)))
            for part, place in zip(parts, places, strict=True):
                total[place] += part
                scale[place] += abs(part)
            return np.where(abs(total) < CANCELLED * scale, 0, total)

        return self._add(compute, tuple(slots), rows)

    def run(self, result: int, inputs: Mapping[Hashable, Floats]) -> Floats:
        """Compute just what `result` rests on, and let go of each array after its last use."""
        last_use = {result: result + 1}
        for slot in range(result, -1, -1):
            for used in self._steps[slot].slots if slot in last_use else ():
                last_use.setdefault(used, slot)
        values = {slot: inputs[name] for name, slot in self._inputs.items()}
        with np.errstate(all="ignore"):
            for slot in sorted(last_use):
                compute, slots, _ = self._steps[slot]
                if compute is not None:
                    values[slot] = compute(*[values[used] for used in slots])
                for used in slots:
                    if last_use[used] == slot:
                        values.pop(used, None)
        return values[result]

    def _add(self, compute: Callable[..., Floats] | None, slots: tuple[int, ...], rows: int) -> int:
        if len(self._steps) >= STEPS:
            raise LimitError(f"Evaluating this formula takes over {STEPS:,} steps, which is the limit.")
        self._steps.append(_Step(compute, slots, rows))
        return len(self._steps) - 1


def require_rows(rows: int, columns: int) -> None:
    """Refuse a table before it is built. A wide one counts for more."""
    if rows * max(1, columns / 5) > ROWS:
        raise LimitError(
            f"Evaluating this formula needs a table of {rows:,} rows and {columns} columns, and the limit is "
            f"{ROWS:,} rows of 5. Fix some variables at values, as in X=1, or merge categories."
        )
