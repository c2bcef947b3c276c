"""A long table, with a row for each unit and period, as runs of consecutive periods."""

from typing import NamedTuple

import numpy as np

from doalg.data.columns import MISSING
from doalg.data.keys import Bools, Ints
from doalg.data.spellings import setting
from doalg.data.tables import Table
from doalg.data.time_column import clock_of
from doalg.errors import DataError
from doalg.expr.tree import Literal

# Fractions of a year are often rounded, as 2020.083 is for February.
_SLACK = 0.1


class Timeline(NamedTuple):
    """The table's rows in `order` of unit and time. In that order, each has its unit and the periods just `before` it.

    `periods` count from the table's first time, and `step` says how long one is.
    `gaps` counts the places where a unit's series is interrupted.
    """

    order: Ints
    units: Ints
    before: Ints
    periods: Ints
    step: str
    gaps: int

    def ends(self, periods: int) -> Ints:
        """The places in `order` at which this many consecutive periods end."""
        return np.flatnonzero(self.before >= periods - 1)


def _labels(table: Table, name: str, field: str) -> tuple[list[Literal], Ints]:
    if not table.has(name):
        raise DataError(f"There is no column {name} in {table.label}, which `{field}` names.", field)
    levels, codes = table.columns([name])[name].encoded()
    if lacking := int((codes == MISSING).sum()):
        raise DataError(f"{name} is empty in {lacking:,} of the rows, so they have no place. Fill or drop them.", field)
    if not len(codes):
        raise DataError(f"There are no observations in {table.label}.")
    return levels, codes


def _run_starts(continues: Bools) -> Ints:
    """For each row, the first of its run. `continues` says whether each row after the first is in the run before it."""
    return np.maximum.accumulate(np.where(np.concatenate([[False], continues]), 0, np.arange(len(continues) + 1)))


def timeline_of(table: Table, time: str, unit: str | None) -> Timeline:
    """A period is the shortest step between two times of one unit. Any longer step is a gap."""
    times, moments = _labels(table, time, "time")
    names, units = _labels(table, unit, "unit") if unit is not None else ([], np.zeros(len(moments), np.intp))
    clock = clock_of(time, times)
    order = np.lexsort((clock.readings[moments], units))
    units, moments = units[order], moments[order]
    readings = clock.readings[moments]
    steps, same = np.diff(readings), units[1:] == units[:-1]

    def place(row: int) -> str:
        own = setting(time, times[moments[row]])
        return own if unit is None else f"{own} and {setting(unit, names[units[row]])}"

    if len(twice := np.flatnonzero(same & (steps == 0))):
        mend = "Keep one." if unit is not None else "For a panel, name the column of its units in `unit`."
        raise DataError(f"Two rows have {place(twice[0])}. {mend}", "time")
    if not same.any():
        raise DataError(f"No unit has two rows in {table.label}, and a lag needs consecutive periods.", "time")
    is_next = same & (steps <= steps[same].min() * (1 + _SLACK))
    step = float(np.median(steps[is_next]))
    # After a long gap, rounding hides whether a time is on the grid, and no row reaches across a gap anyway.
    counts = steps / step
    if len(odd := np.flatnonzero(same & (counts < 10) & (np.abs(counts - counts.round()) > _SLACK * counts))):
        raise DataError(
            f"The shortest step in {time} is {clock.spelled(step)}, but the row with {place(odd[0] + 1)} comes "
            f"{clock.spelled(steps[odd[0]])} after the one before. Lags need equal periods: number them in a column.",
            "time",
        )
    firsts = _run_starts(same)
    # Steps are rounded one by one, since their errors would add up.
    taken = np.concatenate([[0], (counts * same).round().cumsum()])
    periods = ((readings[firsts] - readings.min()) / step).round() + taken - taken[firsts]
    return Timeline(
        order,
        units,
        np.arange(len(order)) - _run_starts(is_next),
        periods.clip(0, 2**53).astype(np.intp),
        clock.spelled(step),
        int((same & ~is_next).sum()),
    )
