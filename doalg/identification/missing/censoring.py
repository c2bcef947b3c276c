"""Self-censoring, colluding paths and criss-crosses: the structures that make a term unrecoverable from missing data.

`theorems.by_censoring` has the papers and the argument.
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import product

from doalg.expr.tree import Event, Term
from doalg.graph.diagram import Diagram, Path
from doalg.graph.reach import breadth_first, way_to_start
from doalg.identification.failures import ColludingPath, CrissCross


def recorded_when(data: Iterable[Term]) -> dict[str, set[Event]]:
    """For each variable that the sources mention, the events that hold wherever it is seen, such as R_Y=1 for Y.

    A source that conditions on a variable tells of it in all the cases that its other conditions admit.
    """
    found: dict[str, set[Event]] = {}
    for source in data:
        conditions = {event for event in source.given if not event.symbol}
        every = conditions.union(event for event in source.of if not event.symbol)
        for events, pins in ((source.of, every), (source.given, conditions)):
            for event in events:
                found[event.var] = found.get(event.var, pins) & pins
    return {name: {pin for pin in pins if pin.var != name} for name, pins in found.items()}


class Censoring:
    """A term with its data. A node that some source sets is left idle, and so takes no part in a structure."""

    def __init__(self, graph: Diagram, term: Term, data: tuple[Term, ...]) -> None:
        self._graph, self._term = graph, term
        self._set = {event.var for source in data for event in source.do}
        self._gates = recorded_when(data)
        self._outcomes = {event.var for event in term.of}
        self._actions = {event.var for event in term.do}
        self._seen = {event.var for event in term.of + term.given} - self._set

    @cached_property
    def _projection(self) -> Diagram:
        return self._graph.project()

    def _indicators(self, name: str) -> list[Event]:
        """The events without which a variable is never seen, and to which the term does not keep."""
        gates = () if name in self._set else self._gates.get(name, ())
        barred = self._set | self._actions
        return sorted((pin for pin in gates if pin.var not in barred and pin not in self._term.events), key=repr)

    def _arrow(self, tail: str, head: str) -> str:
        """The edge that has an arrowhead at `head`, if there is one."""
        graph = self._projection
        if graph.index[head] in graph.edges.children[graph.index[tail]]:
            return "->"
        return "<->" if graph.index[head] in graph.edges.siblings[graph.index[tail]] else ""

    def colluding_path(self) -> ColludingPath | None:
        """A shortest one that holds an outcome, and whose colliders are all outcomes or conditions."""
        pairs = [(event.var, pin) for event in self._term.events for pin in self._indicators(event.var)]
        paths = [ColludingPath(path, pin) for name, pin in pairs if (path := self._path(name, pin.var))]
        return min(paths, key=lambda found: len(found.path.nodes), default=None)

    def _path(self, name: str, indicator: str) -> Path | None:
        graph = self._projection
        if name in self._outcomes and (self._arrow(name, indicator) or self._arrow(indicator, name)):
            return Path((name, indicator), (self._arrow(name, indicator) or "<-",))
        colliders = graph.numbers(self._seen - {name, indicator})
        start, end = graph.index[name], graph.index[indicator]
        # An action keeps only the edges that leave it.
        firsts = [*graph.edges.children[start], *(() if name in self._actions else graph.edges.siblings[start])]
        lasts = colliders.intersection([*graph.edges.children[end], *graph.edges.siblings[end]])
        onward = breadth_first(sorted(lasts), graph.edges.siblings.__getitem__, colliders)
        for first in (node for node in onward if node in firsts):
            nodes = [name, *(graph.nodes[node] for node in way_to_start(first, onward))]
            if not self._outcomes.isdisjoint(nodes):
                last = "<-" if self._arrow(indicator, nodes[-1]) == "->" else "<->"
                return Path((*nodes, indicator), (self._arrow(name, nodes[1]), *["<->"] * (len(nodes) - 2), last))
        return None

    def criss_cross(self) -> CrissCross | None:
        """One in which the first variable is an outcome, or else the second is and the term lacks the first."""
        graph, asked = self._projection, {event.var for event in self._term.events}
        apart = {event.var for event in self._term.given + self._term.do}
        apart.update(event.var for event in self._term.of if not event.symbol)
        owners: dict[str, list[str]] = {}
        for name in self._gates:
            for pin in self._indicators(name):
                if pin.var not in apart:
                    owners.setdefault(pin.var, []).append(name)
        linked = [(own, other) for own in owners for other in graph.parents(own) if other in owners]
        for own, other in linked:
            for first, second in product(owners[own], owners[other]):
                is_hidden = first in self._outcomes or (second in self._outcomes and first not in asked)
                crosses = self._arrow(first, other) == self._arrow(second, own) == "->"
                is_linked = self._arrow(first, second) or self._arrow(second, first)
                if is_hidden and crosses and is_linked and len({first, second, own, other}) == 4:
                    return CrissCross((first, second), (own, other))
        return None
