"""Two circuits with one positive observed law that differ under an action, built around a hedge.

The hedge (Shpitser and Pearl 2006). Fair bits lie on a tree of bidirected edges that spans a part S of the
inner set and a part T of the outer one. Each node of T passes its parity to one child, so that every fair bit
reaches S twice, and the parity of S is one biased bit. In the second model S ignores T, with the same result.
An action on T lets a fair bit through in the first model alone.

The flow. Every node hands its flow bit to one child, down to an outcome or a condition: a sink. The parity of
the sinks is then that of S, while fewer of them are uniform. So the outcomes differ given the conditions, if
one of them is a sink. Where none is, fair bits link sink to sink along the path that stopped rule 2.
The flow is one and the same channel in both models, which keeps their observed laws equal.
"""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from itertools import count

from doalg.counterexamples.circuits import FAIR, Parity, Signal
from doalg.graph.diagram import Diagram
from doalg.graph.reach import breadth_first, way_to_start
from doalg.identification.failures import Hedge

BIASED = Fraction(1, 4)


def _siblings(graph: Diagram, node: str) -> tuple[str, ...]:
    return graph.named(graph.edges.siblings[graph.index[node]])


class Wiring:
    """The noise, and the bits of the nodes in each model. `projection` is the latent projection of `graph`."""

    def __init__(self, graph: Diagram, projection: Diagram, hedge: Hedge) -> None:
        self._graph, self._projection, self._hedge = graph, projection, hedge
        self.noise: dict[str, Fraction] = {}
        self._numbers = {"U": count(1), "N": count(1)}
        # For each node, the place of its bit in each role; and what each bit is the parity of.
        self._roles: dict[str, dict[object, int]] = defaultdict(dict)
        self._inputs: dict[Signal, set[Signal]] = defaultdict(set)
        self._first_only: dict[Signal, set[Signal]] = defaultdict(set)
        self._flowing: set[str] = set()
        self._forks: list[tuple[Signal, Signal]] = []
        self._sinks: dict[str, None] = {}
        self._paths: dict[str, dict[str, str | None]] = {}
        # Outcomes draw the flow first, so that it ends in a condition only where it must.
        free = set(projection.nodes).difference(hedge.actions, hedge.conditions)
        self._next = breadth_first(hedge.outcomes, projection.parents, free)
        self._next |= breadth_first(hedge.conditions, projection.parents, free - self._next.keys())
        self._sink_of: dict[str, str] = {}
        for node, onward in self._next.items():
            self._sink_of[node] = node if onward is None else self._sink_of[onward]

    def build(self, gate: str | None) -> bool:
        """With a `gate`, that variable's value flips the parity of the sinks. False if no outcome can be reached."""
        if not self._next.keys() >= set(self._hedge.inner):
            return False
        for node in self._parity():
            self._flow(node)
        if self._link(self._hedge.outcomes) is None:
            return False
        if gate in self._next:
            self._link([gate])
        elif gate is not None and (children := [c for c in self._projection.children(gate) if c in self._next]):
            child = self._link(children) or children[0]
            self.widen(gate, 1)
            self._send((gate, 0), self._flow(child))
        # Causes first, so that all that will flow through a parent is known.
        for parent, end in sorted(self._forks, key=lambda ends: self._graph.index[ends[0][0]]):
            self._fork(parent, end)
        return True

    def widen(self, node: str, bits: int) -> None:
        """Give a node coins of its own until it has so many bits."""
        while len(self._roles[node]) < bits:
            self._inputs[self._bit(node, len(self._roles[node]))].add(self._noise("N", FAIR))

    def bits(self, model: int) -> dict[str, list[Parity]]:
        def parity(bit: Signal) -> Parity:
            # A gate may cancel a signal of the first model. Taking it out once more then puts it into the second.
            return frozenset(self._inputs[bit] ^ self._first_only[bit] if model else self._inputs[bit])

        nodes = self._graph.in_order(self._roles)
        return {node: [parity((node, i)) for i in range(len(self._roles[node]))] for node in nodes}

    def _parity(self) -> list[str]:
        """Wire as little of the hedge as holds an action, and give the part of the inner set that this takes."""
        graph, inner, outer = self._projection, set(self._hedge.inner), set(self._hedge.outer)
        child = breadth_first(self._hedge.inner, graph.parents, outer)
        partner = breadth_first(self._hedge.inner, lambda node: _siblings(graph, node), outer)
        actions = set(self._hedge.actions)
        action = next(node for node in child if node in actions)
        taken = breadth_first([action], lambda node: filter(None, [child[node], partner[node]]))
        anchors = [node for node in taken if node in inner]
        span = breadth_first(anchors[:1], lambda node: _siblings(graph, node), inner)
        core: dict[str, None] = {}
        for anchor in anchors:
            core |= dict.fromkeys(way_to_start(anchor, span, core))

        def bit(node: str) -> Signal:
            return self._bit(node, "flow" if node in inner else "hedge")

        for node in taken:
            if (onward := child[node]) is not None and (across := partner[node]) is not None:
                sent, shared = self._send(bit(node), bit(onward)), self._share(bit(node), bit(across))
                for end, signal in ((onward, sent), (across, shared)):
                    if end in inner:
                        self._first_only[bit(end)].add(signal)
        for node in core:
            if (across := span[node]) is not None:
                self._share(bit(node), bit(across))
        self._inputs[bit(anchors[0])].add(self._noise("N", BIASED))
        return list(core)

    def _flow(self, start: str) -> Signal:
        """A node's flow bit, wired down to its sink. A new one has noise of its own, which keeps the law positive."""
        way = way_to_start(start, self._next, self._flowing)
        self._flowing.update(way)
        for node in way:
            if "flow" not in self._roles[node]:
                self._inputs[self._bit(node, "flow")].add(self._noise("N", BIASED))
        for node in way:
            if (onward := self._next[node]) is not None:
                self._send(self._bit(node, "flow"), self._bit(onward, "flow"))
        self._sinks[self._sink_of[start]] = None
        return self._bit(start, "flow")

    def _link(self, targets: Iterable[str]) -> str | None:
        """Link the sinks in use to the sink of the nearest target, and give that target."""
        graph, sink_of, conditions = self._projection, self._sink_of, set(self._hedge.conditions)
        edges: dict[str, dict[str, tuple[str, str, bool]]] = defaultdict(dict)
        for b in self._next:
            ends = [(a, True) for a in _siblings(graph, b)]
            ends += [(a, False) for a in graph.parents(b) if a not in conditions]
            for a, shared in ends:
                if a in sink_of:
                    edges[sink_of[a]].setdefault(sink_of[b], (a, b, shared))
                    edges[sink_of[b]].setdefault(sink_of[a], (a, b, shared))
        back = breadth_first(self._sinks, edges.__getitem__, sink_of)
        wanted = {sink_of[target]: target for target in targets}
        if (nearest := next((sink for sink in back if sink in wanted), None)) is None:
            return None
        for sink in way_to_start(nearest, back):
            if (earlier := back[sink]) is not None:
                self._join(*edges[sink][earlier])
        return wanted[nearest]

    def _join(self, a: str, b: str, shared: bool) -> None:
        """Put one fair bit into the flows of the two ends of an edge."""
        ends = self._flow(a), self._flow(b)
        if shared:
            self._share(*ends)
        else:
            self._forks.append(ends)

    def _fork(self, parent: Signal, child: Signal) -> None:
        """A parent's flow bit can serve as the fair bit itself, unless something else flows through it."""
        (noise, _), *others = self._inputs[parent]
        if not others and self.noise.get(noise) == BIASED:
            self.noise[noise], source = FAIR, parent
        else:
            coin, source = self._noise("N", FAIR), self._bit(parent[0], ("fork", child))
            self._inputs[source].add(coin)
            self._inputs[parent].add(coin)
        self._send(source, child)

    def _bit(self, node: str, role: object) -> Signal:
        return node, self._roles[node].setdefault(role, len(self._roles[node]))

    def _noise(self, letter: str, chance: Fraction) -> Signal:
        while (name := f"{letter}{next(self._numbers[letter])}") in self._graph.index:
            pass
        self.noise[name] = chance
        return name, 0

    def _hidden_above(self, node: str) -> dict[str, str | None]:
        """The node and the latent ones with a hidden path to it, each with its next step on that path."""
        if node not in self._paths:
            self._paths[node] = breadth_first([node], self._graph.parents, self._graph.latent)
        return self._paths[node]

    def _deliver(self, signal: Signal, first: str, target: Signal) -> Signal:
        """Add a signal that `first` can read to a bit. Each latent node on the way copies it into a bit of its own."""
        copy = signal
        for node in way_to_start(first, self._hidden_above(target[0]))[:-1]:
            if not self._inputs[bit := self._bit(node, signal)]:
                self._inputs[bit].add(copy)
            copy = bit
        self._inputs[target] ^= {copy}
        return copy

    def _send(self, signal: Signal, target: Signal) -> Signal:
        """Along a directed edge of the projection."""
        above = self._hidden_above(target[0])
        return self._deliver(signal, next(node for node in above if signal[0] in self._graph.parents(node)), target)

    def _share(self, first: Signal, second: Signal) -> Signal:
        """A fair bit, along a bidirected edge of the projection. Gives the copy that the second end reads."""
        left, right = self._hidden_above(first[0]), self._hidden_above(second[0])
        a, b = next((a, b) for a in left for b in (a, *_siblings(self._graph, a)) if b in right)
        coin = self._noise("U", FAIR)
        self._deliver(coin, a, first)
        return self._deliver(coin, b, second)
