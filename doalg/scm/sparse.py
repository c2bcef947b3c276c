"""Sparse tables of exact numbers, and variable elimination over them (Zhang and Poole 1994)."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from heapq import heapify, heappop, heappush
from math import prod
from operator import itemgetter
from typing import Any, NamedTuple

from doalg.errors import LimitError
from doalg.expr.tree import Event, Events

State = int | Fraction | str
Assignment = tuple[Any, ...]
Domains = Mapping[str, Sequence[State]]
CELLS = 2_000_000


class SparseTable(NamedTuple):
    """A number for each row of values of the symbols in `axes`. A row that is left out holds 0."""

    axes: Events
    cells: dict[Assignment, Any]


UNIT = SparseTable((), {(): 1})


def state_of(value: Any) -> Any:
    """One spelling for each value: 0.1 is a tenth, and True and 1.0 are 1."""
    if isinstance(value, float):
        value = Fraction(repr(float(value)))
    return int(value) if isinstance(value, bool | Fraction) and value.denominator == 1 else value


def require_room(cells: int) -> None:
    if cells > CELLS:
        raise LimitError(
            f"Exact evaluation needs a table of more than {CELLS:,} cells, which is the limit. "
            "Use fewer variables, or fewer values of each."
        )


def rows_of(domains: Sequence[Sequence[State]]) -> Iterable[Assignment]:
    require_room(prod(map(len, domains)))
    return itertools.product(*domains)


def picker(places: Sequence[int]) -> Callable[[Assignment], Assignment]:
    """Like `itemgetter`, but the result is a tuple for any number of places."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def renamed(table: SparseTable, targets: Iterable[Event]) -> SparseTable:
    """With `targets` for its axes. A literal picks that value, and equal targets take the diagonal."""
    wanted = tuple(targets)
    first: dict[Event, int] = {}
    cells = table.cells
    for place, target in enumerate(wanted):
        if not target.symbol:
            value = state_of(target.value)
            cells = {row: cell for row, cell in cells.items() if row[place] == value}
        elif (twin := first.setdefault(target, place)) != place:
            cells = {row: cell for row, cell in cells.items() if row[place] == row[twin]}
    if len(first) < len(wanted):
        pick = picker(list(first.values()))
        cells = {pick(row): cell for row, cell in cells.items()}
    return SparseTable(tuple(first), cells)


def spread(table: SparseTable, axes: Events, domains: Domains) -> dict[Assignment, Any]:
    """The cells over `axes`, which hold the table's own."""
    if axes == table.axes:
        return table.cells
    new = [axis for axis in axes if axis not in table.axes]
    tails = list(rows_of([domains[axis.var] for axis in new]))
    require_room(len(table.cells) * len(tails))
    pick = picker([(*table.axes, *new).index(axis) for axis in axes])
    return {pick(row + tail): cell for row, cell in table.cells.items() for tail in tails}


def multiply(first: SparseTable, second: SparseTable, summed: Iterable[Event] = ()) -> SparseTable:
    """The product of two tables, summed over the axes in `summed` as it is built."""
    if len(first.cells) < len(second.cells):
        first, second = second, first
    gone = set(summed)
    shared = [axis for axis in second.axes if axis in first.axes]
    left = [i for i, axis in enumerate(first.axes) if axis not in gone]
    right = [i for i, axis in enumerate(second.axes) if axis not in gone and axis not in first.axes]
    head_of, tail_of = picker(left), picker(right)
    first_key, second_key = (picker([table.axes.index(axis) for axis in shared]) for table in (first, second))
    matches: dict[Assignment, list[tuple[Assignment, Any]]] = {}
    for row, cell in second.cells.items():
        matches.setdefault(second_key(row), []).append((tail_of(row), cell))
    require_room(len(first.cells) * len(second.cells) // max(1, len(matches)))
    cells: dict[Assignment, Any] = {}
    held = cells.get
    for row, cell in first.cells.items():
        head = head_of(row)
        for tail, other in matches.get(first_key(row), ()):
            cells[head + tail] = held(head + tail, 0) + cell * other
    return SparseTable(head_of(first.axes) + tail_of(second.axes), cells)


def _collapse(tables: list[SparseTable], summed: Iterable[Event], modulus: int | None) -> SparseTable:
    *others, largest = sorted(tables, key=lambda table: len(table.cells))
    result = others[0] if others else UNIT
    for table in others[1:]:
        result = multiply(result, table)
    return reduced(multiply(result, largest, summed), modulus)


def reduced(table: SparseTable, modulus: int | None) -> SparseTable:
    return SparseTable(table.axes, {row: cell % modulus for row, cell in table.cells.items()}) if modulus else table


def eliminate(
    factors: Sequence[SparseTable], over: Iterable[Event], domains: Domains, modulus: int | None
) -> SparseTable:
    """The product of `factors` summed over `over`, always taking next the axis that leaves the smallest table."""
    tables = dict(enumerate(factors))
    holders: dict[Event, set[int]] = {axis: set() for axis in over}
    for number, table in tables.items():
        for axis in table.axes:
            if axis in holders:
                holders[axis].add(number)

    def cost(axis: Event) -> int:
        if len(holders[axis]) > 50:  # A hub waits its turn, and is not measured again after every step.
            return CELLS * len(holders[axis])
        return prod([len(domains[a.var]) for a in {a for n in holders[axis] for a in tables[n].axes if a != axis}])

    costs = {axis: cost(axis) for axis in holders}
    ranks = {axis: rank for rank, axis in enumerate(holders)}
    queue = [(costs[axis], rank, axis) for axis, rank in ranks.items()]
    heapify(queue)
    numbers = itertools.count(len(tables))
    while queue:
        known, _, axis = heappop(queue)
        if axis not in holders or known != costs[axis]:
            continue
        taken = set(holders[axis])
        group = [tables.pop(number) for number in sorted(taken)] or [SparseTable((), {(): len(domains[axis.var])})]
        touched = Counter([a for table in group for a in table.axes if a in holders])
        summed = {axis, *(a for a, count in touched.items() if count == len(holders[a]))}
        tables[number := next(numbers)] = _collapse(group, summed, modulus)
        for a in summed:
            del holders[a]
        for a in touched.keys() - summed:
            holders[a] -= taken
            holders[a].add(number)
            costs[a] = cost(a)
            heappush(queue, (costs[a], ranks[a], a))
    left = list(tables.values()) or [UNIT]
    return left[0] if len(left) == 1 else _collapse(left, (), modulus)
