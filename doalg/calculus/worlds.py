"""Parallel worlds that share their noise: the ancestral multi-world network of Correa and Bareinboim (2025).

A variable has a copy in each world that an event mentions. Two copies whose parents take the same values are one.
"""

from collections import Counter
from collections.abc import Iterable

from doalg.calculus.laws import without
from doalg.expr.tree import Event, Events, bare
from doalg.expr.walk import flattened
from doalg.graph.diagram import Diagram
from doalg.graph.edges import Edges
from doalg.graph.reach import breadth_first

# What a node is in a world: a known value, or the number of a copy, which is a function of the noise.
WorldState = Event | int
Copies = dict[tuple[int, tuple[WorldState, ...]], int]


def _depth(world: Events) -> int:
    return max((1 + _depth(event.world) for event in world if event.nested), default=0)


class Worlds:
    """The copies that `events` depend on. Each of the `known` events puts its value in place of its copy.

    Numbers mean the same in two instances that share `copies`.
    """

    def __init__(self, graph: Diagram, events: Events, known: Events = (), copies: Copies | None = None) -> None:
        self.graph = graph
        self.copies: Copies = {} if copies is None else copies
        self.settings: dict[Events, dict[int, Event]] = {}
        self.needed: dict[Events, set[int]] = {}
        self.states: dict[Events, dict[int, WorldState]] = {}
        self.values: dict[int, Event] = {}
        # The known events whose variable has a value already, each with that value.
        self.implied: list[tuple[Event, Event]] = []
        self._demand(events + known)
        facts: dict[int, list[Event]] = {}
        for event in known:
            facts.setdefault(graph.index[event.var], []).append(event)
        # What its children read of a node is its state or, if that is known, its value.
        worlds = [
            (self.needed[world], self.settings[world], self.states[world], dict[int, WorldState]())
            for world in sorted(self.needed, key=_depth)
        ]
        for node in sorted(set().union(*self.needed.values())):
            present = [(settings, states, read) for needed, settings, states, read in worlds if node in needed]
            for settings, states, read in present:
                if setting := settings.get(node):
                    states[node] = self.states[setting.world][node] if setting.nested else setting
                else:
                    inputs = tuple(map(read.__getitem__, graph.edges.parents[node]))
                    states[node] = self.copies.setdefault((node, inputs), len(self.copies))
            for event in facts.get(node, ()):
                if isinstance(state := self.value(self.states[event.world][node]), Event):
                    self.implied.append((event, state))
                else:
                    self.values[state] = event.within(())
            for _, states, read in present:
                read[node] = self.value(states[node])

    def _demand(self, events: Iterable[Event]) -> None:
        """The nodes that each world needs: the events' ancestors, up to those that it sets."""
        index, pending = self.graph.index, list(events)
        for event in pending:
            if (world := event.world) not in self.needed:
                self.settings[world] = {index[setting.var]: setting for setting in world}
                self.needed[world], self.states[world] = set(), {}
            needed, settings = self.needed[world], self.settings[world]
            nodes = [] if index[event.var] in needed else [index[event.var]]
            needed.update(nodes)
            for node in nodes:
                if (setting := settings.get(node)) is None:
                    nodes += (new := [parent for parent in self.graph.edges.parents[node] if parent not in needed])
                    needed.update(new)
                elif setting.nested:
                    pending.append(setting)

    def value(self, state: WorldState) -> WorldState:
        return state if isinstance(state, Event) else self.values.get(state, state)

    def state(self, event: Event) -> WorldState:
        return self.states[event.world][self.graph.index[event.var]]

    def minimal(self, event: Event) -> Event:
        """The event with just the subscripts that reach it, the known values of its ancestors among them."""
        graph, start = self.graph, self.graph.index[event.var]
        settings, states = self.settings[event.world], self.states[event.world]
        if start in settings and settings[start].nested:
            return self.minimal(event.within(settings[start].world))

        def known(node: int) -> bool:
            return node in settings or (node != start and isinstance(self.value(states[node]), Event))

        world = []
        for node in filter(known, breadth_first([start], lambda n: () if known(n) else graph.edges.parents[n])):
            value = self.value(states[node])
            world.append(value if isinstance(value, Event) else self.minimal(settings[node]))
        return event.within(tuple(sorted(world, key=lambda setting: graph.index[setting.var])))

    def noise(self) -> set[int]:
        """The nodes whose own noise the events read."""
        return {node for world, nodes in self.needed.items() for node in nodes if node not in self.settings[world]}


def always_possible(graph: Diagram, events: Events) -> bool:
    """Whether the events can hold together at all values of their symbols.

    Equal values only ever make more copies one, so the worst case has one value for each variable with a symbol.
    """
    events = tuple(dict.fromkeys(events))
    repeats = tuple(event for event, value in Worlds(graph, (), events).implied if event.within(()) == value)
    events = without(events, repeats)
    loose = {event.var for event in flattened(events) if event.symbol}

    def worst(events: Events) -> Events:
        return tuple((bare(e.var) if e.var in loose and not e.nested else e).within(worst(e.world)) for e in events)

    values = Counter(event.var for event in {event.within(()) for event in flattened(events) if not event.nested})
    return all(values[event.var] == 1 for event, _ in Worlds(graph, (), worst(events)).implied)


def may_be_given(graph: Diagram, events: Events) -> bool:
    """Whether the events can always hold together, however few values their causes have.

    One variable in several worlds may not: if A is binary, B must equal B_{A=0} or B_{A=1}.
    """
    distinct = set(events)
    return len({event.var for event in distinct}) == len(distinct) and always_possible(graph, events)


def is_exogenous(graph: Diagram, name: str) -> bool:
    """Whether the node is an unconfounded root, so that setting it is the same as seeing it."""
    node = graph.index[name]
    return not (graph.edges.parents[node] or graph.edges.siblings[node])


def linked(graph: Diagram, first: set[int], second: set[int]) -> bool:
    """Whether two sets of nodes share noise."""
    return any(node in second or not second.isdisjoint(graph.edges.siblings[node]) for node in first)


def network(worlds: Worlds) -> Edges:
    """The graph of the copies. Those of one node share its noise, so they are joined as by a hidden common cause."""
    parents: list[list[int]] = [[] for _ in worlds.copies]
    children: list[list[int]] = [[] for _ in worlds.copies]
    siblings: list[list[int]] = [[] for _ in worlds.copies]
    of_node: dict[int, list[int]] = {}
    for (node, inputs), copy in worlds.copies.items():
        of_node.setdefault(node, []).append(copy)
        parents[copy] = [state for state in inputs if isinstance(state, int)]
        for parent in parents[copy]:
            children[parent].append(copy)
    for (node, _), copy in worlds.copies.items():
        sharing = (node, *worlds.graph.edges.siblings[node])
        siblings[copy] = [other for each in sharing for other in of_node.get(each, ()) if other != copy]
    return Edges(parents, children, siblings)


def are_independent(graph: Diagram, first: Events, second: Events, given: Events) -> bool:
    """Whether the variables are separated in the network of their worlds. One that is set is a constant."""
    worlds = Worlds(graph, first + second + given)
    a, b, c = ({s for s in map(worlds.state, events) if isinstance(s, int)} for events in (first, second, given))
    return network(worlds).separated(a - c, b - c, c)
