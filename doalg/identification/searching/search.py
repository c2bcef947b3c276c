"""A search over the three rules and the laws of probability, for data that no complete algorithm covers.

It derives what dosearch (Tikka, Hyttinen and Karvanen 2021) derives, but a whole table of terms at a time, and also a
joint law from its conditionals. Where the variables are many, those with one role share a place (roles.py).
Finding nothing proves nothing: the rules are not known to be complete for such data.
"""

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from heapq import merge
from math import prod
from typing import NamedTuple

from doalg.expr.tree import Term
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.graph.masks import Masks, mask_of
from doalg.graph.reach import breadth_first
from doalg.identification.failures import SearchEnd
from doalg.identification.frames import Frame, fixed_in, projected
from doalg.identification.hiding import Effort, hide
from doalg.identification.plans import Plan, Source
from doalg.identification.searching.retracing import Retracing
from doalg.identification.searching.roles import Clusters, Roles, expanded, merged_graph, merged_term
from doalg.identification.searching.table import NodeState, TermTable, states_of
from doalg.limits import SpentError

DEFAULT_BUDGET, LONG_SEARCH = 1000, 100
# One unit of the budget, in bits operated on: a few milliseconds.
UNIT = 10**8
# A table of more terms would take gigabytes, whatever the budget. It holds twelve plain variables.
MOST_TERMS = 1 << 24
# A table of up to this many terms costs less than trying its parts first.
_SMALL = 1 << 16
# A table of up to this many terms, or ten plain variables, needs no clusters.
_ROOMY = 1 << 20
# How many ways to split the clusters are tried at each small size, and the largest table that a split may make.
_SPLITS, _SPLIT_TERMS = 4, 1 << 20
# Filling this many terms of a table takes as long as one unit of the effort for hiding.
_TERMS_A_VISIT = 16


class _Attempt(NamedTuple):
    """A table to fill. Its nodes are the `clusters` of the frame's, if there are any."""

    frame: Frame
    clusters: Clusters
    masks: Masks
    sources: list[Source]
    goal: Source
    states: list[list[NodeState]]

    @classmethod
    def of(cls, frame: Frame, sources: list[Source], goal: Source, clusters: Clusters = ()) -> "_Attempt":
        masks = frame.masks
        if clusters:
            masks, goal = merged_graph(masks, clusters), merged_term(goal, clusters)
            sources = [merged_term(source, clusters) for source in sources]
        return cls(frame, clusters, masks, sources, goal, states_of(masks, [*sources, goal]))

    @property
    def size(self) -> int:
        return prod(map(len, self.states))


def search(
    graph: Diagram, term: Term, data: tuple[Term, ...], budget: int | None, in_vain: Callable[[], bool] | None = None
) -> tuple[Frame, Plan] | SearchEnd:
    """Once the search grows long, it asks whether it is `in_vain`, and ends if so."""
    budget = DEFAULT_BUDGET if budget is None else budget
    try:
        with _spending(budget, in_vain) as spend:
            spend(1)
            return _Search(graph, term, data, spend).run()
    except SpentError:
        return SearchEnd("budget spent", budget)


class _Search:
    """Of the variables that can matter, some are `needed`. The `optional` ones come nearest to the query first."""

    def __init__(self, graph: Diagram, term: Term, data: tuple[Term, ...], spend: Callable[[int], None]) -> None:
        self.graph, self.term, self.data, self.spend = graph, term, data, spend
        asked = graph.numbers_of(term.events)
        self.needed = graph.numbers(fixed_in(data)) | asked
        # A variable that is only ever an outcome, and causes none of those, can be summed out at no loss.
        shown = graph.numbers(event.var for source in data for event in source.of)
        optional = shown & closure(self.needed, graph.edges.parents) - self.needed
        nearest = breadth_first(sorted(asked), lambda node: sorted(graph.edges.neighbours(node)))
        self.optional = [node for node in nearest if node in optional] + sorted(optional.difference(nearest))

    def run(self) -> tuple[Frame, Plan] | SearchEnd:
        """Fill ever larger tables, until one holds the goal."""
        whole = self._on(self.optional)
        by_roles = self._by_roles(whole) if whole.size > _ROOMY else ()
        for attempt in merge(self._by_nodes(whole), by_roles, key=lambda attempt: max(attempt.size, _SMALL)):
            # The whole table, if it is in easy reach, may have a formula without reciprocals.
            reciprocals = attempt is whole or whole.size > _ROOMY
            if attempt.size <= MOST_TERMS and (plan := self._derive(attempt, reciprocals)):
                return self._trimmed(attempt, plan) if attempt.clusters else (attempt.frame, plan)
        if whole.size > MOST_TERMS:
            return SearchEnd("too many variables", len(whole.states))
        return SearchEnd("search exhausted")

    def _on(self, optional: Iterable[int]) -> _Attempt:
        frame = projected(self.graph, self.needed.union(optional))
        sources = [_in_order(source) for source in map(frame.source, self.data) if source.of]
        # A literal of the query that no source has is as good as a symbol.
        goal, pinned = frame.source(self.term), {pin for source in sources for pin in source.pins}
        goal = _in_order(goal._replace(pins=tuple(pin for pin in goal.pins if pin in pinned)))
        return _Attempt.of(frame, sources, goal)

    def _by_nodes(self, whole: _Attempt) -> Iterator[_Attempt]:
        """The problem on ever more variables."""
        for count in range(max(0, _SMALL.bit_length() // 2 - len(self.needed)), len(self.optional)):
            if (attempt := self._on(self.optional[:count])).size > MOST_TERMS:
                return
            yield attempt
        yield whole

    def _by_roles(self, whole: _Attempt) -> Iterator[_Attempt]:
        """The problem on ever more clusters. Splits seldom help once they make a table large, so they stop there."""
        roles = Roles(whole.masks, [*whole.sources, whole.goal])
        ways, most = [roles.roles], MOST_TERMS
        while ways and len(ways[0]) < len(whole.states):
            for clusters in ways:
                if (attempt := _Attempt.of(whole.frame, whole.sources, whole.goal, clusters)).size > most:
                    return
                yield attempt
            ways, most = roles.finer(ways)[: _SPLITS if attempt.size <= _SMALL else 1], _SPLIT_TERMS

    def _trimmed(self, attempt: _Attempt, plan: Plan) -> tuple[Frame, Plan]:
        """The plan for the clusters' members, without those members that it can do without."""
        names = [attempt.frame.masks.named(cluster) for cluster in attempt.clusters]
        known: dict[Hashable, Plan | None] = {_key(attempt): plan}
        best, effort = (attempt.frame, expanded(plan, attempt.clusters)), Effort()

        def obstacle(hidden: int) -> bool:
            nonlocal best
            frame, _, _, sources, goal, _ = self._on(
                node for i, node in enumerate(self.optional) if not hidden >> i & 1
            )
            clusters = (mask_of(frame.bits[name] for name in own if name in frame.bits) for own in names)
            fewer = _Attempt.of(frame, sources, goal, tuple(filter(None, clusters)))
            if (key := _key(fewer)) not in known:
                effort.left -= max(fewer.size, _SMALL) // _TERMS_A_VISIT
                known[key] = self._derive(fewer) if effort.left > 0 else None
            if found := known[key]:
                best = min((frame, expanded(found, fewer.clusters)), best, key=lambda pair: pair[1].size)
            return not found

        with suppress(SpentError):
            hide((1 << len(self.optional)) - 1, 0, effort.test(10 * len(attempt.frame.bits), obstacle))
        return best

    def _derive(self, attempt: _Attempt, reciprocals: bool = True) -> Plan | None:
        self.spend(attempt.size * 40 * len(attempt.states))
        table = TermTable(attempt.masks, attempt.states)
        given = sum({1 << table.number(source) for source in attempt.sources})
        stages = [table.instances(table.conditionals(table.margins(given)))]
        wanted, before, inverted = table.equals(1 << table.number(attempt.goal)), None, False
        while stages[-1] != before:
            self.spend(table.size * table.round_cost())
            before = stages[-1]
            for law in (table.equals, table.products, table.equals, table.margins, table.conditionals, table.instances):
                if stages[-1] & wanted:
                    return Retracing(attempt.masks, table, stages, inverted).goal_plan(attempt.goal)
                if (known := law(stages[-1])) != stages[-1]:
                    stages.append(known)
            # Its formulas are the hardest to read and to estimate, so this law waits until the others are done.
            if reciprocals and stages[-1] == before and (known := table.reciprocals(before)) != before:
                stages.append(known)
                inverted = True
        return None


def _key(attempt: _Attempt) -> Hashable:
    return attempt.masks, tuple(attempt.sources), attempt.goal


def _in_order(source: Source) -> Source:
    return source._replace(pins=tuple(sorted(source.pins)))


@contextmanager
def _spending(budget: int, in_vain: Callable[[], bool] | None) -> Iterator[Callable[[int], None]]:
    """Count work against the budget; on a terminal, a long search shows it as a progress bar."""
    spent, bar = 0, None

    def spend(bits: int) -> None:
        nonlocal spent, bar
        spent += bits
        is_long = spent > LONG_SEARCH * UNIT
        if spent > budget * UNIT or (is_long and in_vain and in_vain()):
            raise SpentError
        if bar is None and is_long and sys.stderr and sys.stderr.isatty():
            from tqdm import tqdm

            bar = tqdm(desc="Searching", total=budget, leave=False, bar_format="{l_bar}{bar}| of the budget")
        if bar is not None:
            bar.update(spent // UNIT - bar.n)

    try:
        yield spend
    finally:
        if bar is not None:
            bar.close()
