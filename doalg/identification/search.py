"""A search over the three rules and the laws of probability, for data that no complete algorithm covers.

It derives what dosearch (Tikka, Hyttinen and Karvanen 2021) derives, but a whole table of terms at a time.
Finding nothing proves nothing: the rules are not known to be complete for such data.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod

from doalg.expr.tree import Term
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.graph.reach import breadth_first
from doalg.identification.failures import SearchEnd
from doalg.identification.frames import Frame, fixed_in, projected
from doalg.identification.plans import Plan, Source
from doalg.identification.retracing import Retracing
from doalg.identification.table import TermTable, states_of

DEFAULT_BUDGET = 1000
# One unit of the budget, in bits operated on: a few milliseconds.
UNIT = 10**8
# A table of more terms would take gigabytes, whatever the budget. It holds twelve plain variables.
MOST_TERMS = 1 << 24
# A table of up to this many terms costs less than trying its parts first.
_SMALL = 1 << 16


class _Spent(Exception):
    pass


def search(graph: Diagram, term: Term, data: tuple[Term, ...], budget: int | None) -> tuple[Frame, Plan] | SearchEnd:
    budget = DEFAULT_BUDGET if budget is None else budget
    try:
        with _spending(budget) as spend:
            for frame, sources, goal in _problems(graph, term, data, spend):
                states = states_of(frame.masks, [*sources, goal])
                if (size := prod(map(len, states))) > MOST_TERMS:
                    return SearchEnd("too many variables", len(states))
                spend(size * 40 * len(states))
                if plan := _derive(frame, TermTable(frame.masks, states), sources, goal, spend):
                    return frame, plan
    except _Spent:
        return SearchEnd("budget spent", budget)
    return SearchEnd("search exhausted")


def _problems(
    graph: Diagram, term: Term, data: tuple[Term, ...], spend: Callable[[int], None]
) -> Iterator[tuple[Frame, list[Source], Source]]:
    """The problem on ever more variables, those nearest to the query first. The last has all that can matter."""
    spend(1)
    needed = graph.numbers(fixed_in(data).union(event.var for event in term.events))
    # A variable that is only ever an outcome, and causes none of those, can be summed out at no loss.
    optional = (
        graph.numbers(e.var for source in data for e in source.of) & closure(needed, graph.edges.parents) - needed
    )
    asked = graph.numbers(event.var for event in term.events)
    nearest = breadth_first(sorted(asked), lambda node: sorted(graph.edges.neighbours(node)))
    ranked = [node for node in nearest if node in optional] + sorted(optional.difference(nearest))
    first = max(0, min(len(ranked), _SMALL.bit_length() // 2 - len(needed)))
    for count in range(first, len(ranked) + 1):
        frame = projected(graph, needed.union(ranked[:count]))
        sources = [_in_order(source) for source in map(frame.source, data) if source.of]
        # A literal of the query that no source has is as good as a symbol.
        goal, pinned = frame.source(term), {pin for source in sources for pin in source.pins}
        yield frame, sources, _in_order(goal._replace(pins=tuple(pin for pin in goal.pins if pin in pinned)))


def _in_order(source: Source) -> Source:
    return source._replace(pins=tuple(sorted(source.pins)))


def _derive(
    frame: Frame, table: TermTable, sources: list[Source], goal: Source, spend: Callable[[int], None]
) -> Plan | None:
    given = sum({1 << table.number(source) for source in sources})
    stages = [table.instances(table.conditionals(table.margins(given)))]
    wanted, before = table.equals(1 << table.number(goal)), None
    while stages[-1] != before:
        spend(table.size * table.round_cost())
        before = stages[-1]
        for law in (table.equals, table.products, table.equals, table.margins, table.conditionals, table.instances):
            if stages[-1] & wanted:
                return Retracing(frame.masks, table, stages).plan(goal)
            if (known := law(stages[-1])) != stages[-1]:
                stages.append(known)
    return None


@contextmanager
def _spending(budget: int) -> Iterator[Callable[[int], None]]:
    """Count work against the budget; on a terminal, a long search shows it as a progress bar."""
    spent, bar = 0, None

    def spend(bits: int) -> None:
        nonlocal spent, bar
        spent += bits
        if spent > budget * UNIT:
            raise _Spent
        if bar is None and spent > 100 * UNIT and sys.stderr and sys.stderr.isatty():
            from tqdm import tqdm

            bar = tqdm(desc="Searching", total=budget, leave=False, bar_format="{l_bar}{bar}| of the budget")
        if bar is not None:
            bar.update(spent // UNIT - bar.n)

    try:
        yield spend
    finally:
        if bar is not None:
            bar.close()
