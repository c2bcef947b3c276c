"""The causal diagram: an immutable acyclic graph with directed and bidirected edges, and marked nodes."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property, lru_cache
from heapq import heappop, heappush
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Self
from unicodedata import normalize

from doalg import limits
from doalg.errors import GraphError, propose
from doalg.expr.tree import Event
from doalg.graph.edges import Edges, closure
from doalg.graph.masks import Masks, members, project

Pair = tuple[str, str]
Numbers = tuple[int, int]
Names = str | Iterable[str]
MARKS = ("latent", "exposure", "outcome", "adjusted", "selected", "population")
# Above this many nodes a mask operation is no longer cheap, and a question first cuts the graph down.
MASKED_NODES = 64
_DIGITS = re.compile(r"[0-9]+")


class CycleError(GraphError):
    """`cycle` follows the arrows, and ends at the node where it starts."""

    cycle: list[str]


class Parts(NamedTuple):
    """All that defines a diagram. A node that an edge or a mark names need not be listed."""

    nodes: Iterable[str] = ()
    directed: Iterable[Pair] = ()
    bidirected: Iterable[Pair] = ()
    marks: Mapping[str, Iterable[str]] = MappingProxyType({})
    positions: Mapping[str, tuple[float, float]] = MappingProxyType({})
    # The edges come from a matrix whose rows were taken for the causes, though nobody said so.
    rows_assumed: bool = False


class Path(NamedTuple):
    """A path's `nodes`, and the `arrows` between them: "->", "<-" or "<->"."""

    nodes: tuple[str, ...]
    arrows: tuple[str, ...]

    def __str__(self) -> str:
        steps = zip(self.arrows, self.nodes[1:], strict=True)
        return self.nodes[0] + "".join(f" {arrow} {node}" for arrow, node in steps)


@lru_cache(maxsize=4096)
def natural(name: str) -> tuple[str, str]:
    """A sort key that puts V2 before V10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), name), name


def listed_names(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


class NamedNodes:
    """The nodes of a diagram or of a class of diagrams, with their marks. A node's number is its place in `nodes`."""

    nodes: tuple[str, ...]
    index: Mapping[str, int]
    positions: Mapping[str, tuple[float, float]]
    latent: frozenset[str]
    exposure: frozenset[str]
    outcome: frozenset[str]
    adjusted: frozenset[str]
    selected: frozenset[str]
    population: frozenset[str]
    rows_assumed: bool

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A graph cannot be changed.")

    @property
    def observed(self) -> tuple[str, ...]:
        return tuple(name for name in self.nodes if name not in self.latent)

    @property
    def has_periods(self) -> bool:
        """Whether a node may be a variable in a period, as X[0] is."""
        return "]" in "".join(self.nodes)

    @property
    def marks(self) -> dict[str, frozenset[str]]:
        return {mark: getattr(self, mark) for mark in MARKS}

    def numbers(self, names: Names) -> set[int]:
        """The places of one name or of several; an unknown name is an error."""
        try:
            return {self.index[name] for name in ([names] if isinstance(names, str) else names)}
        except KeyError as error:
            name = str(error.args[0])
            raise GraphError(f"{name} is not in the graph. {propose(name, self.nodes)}", node=name) from None

    def named(self, numbers: Iterable[int]) -> tuple[str, ...]:
        """The names of nodes, in the graph's order."""
        return tuple([self.nodes[number] for number in sorted(numbers)])

    def numbers_of(self, events: Iterable[Event]) -> set[int]:
        """The places of the events' variables."""
        return self.numbers([event.var for event in events])

    def in_order(self, names: Names) -> tuple[str, ...]:
        """Each name once, in the graph's order; an unknown name is an error."""
        return self.named(self.numbers(names))


class Diagram(NamedNodes):
    """`nodes` stand in a topological order that depends on the graph alone, never on how it was written.

    Algorithms work on `edges`, where a node is its place in that order (`index`).
    """

    kind: Literal["dag"] = "dag"
    edges: Edges
    masks: Masks | None

    def __init__(self, parts: Parts) -> None:
        directed, bidirected = set(parts.directed), set(parts.bidirected)
        limits.require(len(directed) + len(bidirected), limits.EDGES, "edges")
        names, marks = checked_nodes(parts.nodes, [*directed, *bidirected], parts.marks, parts.positions)
        if loops := sorted(a for a, b in bidirected if a == b):
            raise GraphError(f"{loops[0]} <-> {loops[0]} joins a node to itself. Remove that edge.")
        listed = sorted(names, key=natural)
        rank = {name: i for i, name in enumerate(listed)}
        vars(self).update(marks, rows_assumed=parts.rows_assumed)
        self._arrange(
            listed,
            [(rank[a], rank[b]) for a, b in directed],
            [(rank[a], rank[b]) for a, b in bidirected],
            parts.positions,
        )

    @classmethod
    def over(cls, named: NamedNodes, directed: list[Numbers], bidirected: list[Numbers]) -> Self:
        """With the nodes and marks of `named`, whose nodes are checked, and stand in the order of their names."""
        graph = cls.__new__(cls)
        vars(graph).update(named.marks, rows_assumed=named.rows_assumed)
        graph._arrange(named.nodes, directed, bidirected, named.positions)
        return graph

    def _arrange(
        self,
        names: Sequence[str],
        directed: list[Numbers],
        bidirected: list[Numbers],
        placed: Mapping[str, tuple[float, float]],
    ) -> None:
        order = _topological(names, directed)
        nodes = tuple([names[node] for node in order])
        index = {name: i for i, name in enumerate(nodes)}
        edges = _adjacency([index[name] for name in names], directed, bidirected)
        latent = [index[name] for name in self.latent]
        masks = Masks.of(nodes, edges, latent) if len(nodes) <= MASKED_NODES else None
        positions = MappingProxyType({name: placed[name] for name in nodes if name in placed} if placed else {})
        vars(self).update(nodes=nodes, index=index, edges=edges, masks=masks, positions=positions)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.parts,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Diagram) and self.parts == other.parts._replace(rows_assumed=self.rows_assumed)

    def __hash__(self) -> int:
        return hash((self.nodes, self.edges))

    @property
    def directed(self) -> tuple[Pair, ...]:
        nodes = self.nodes
        return tuple((nodes[a], nodes[b]) for a, ends in enumerate(self.edges.children) for b in ends)

    @property
    def bidirected(self) -> tuple[Pair, ...]:
        nodes = self.nodes
        return tuple((nodes[a], nodes[b]) for a, ends in enumerate(self.edges.siblings) for b in ends if a < b)

    @property
    def parts(self) -> Parts:
        return Parts(self.nodes, self.directed, self.bidirected, self.marks, dict(self.positions), self.rows_assumed)

    def parents(self, name: str) -> tuple[str, ...]:
        return self.named(self.edges.parents[self.numbers(name).pop()])

    def children(self, name: str) -> tuple[str, ...]:
        return self.named(self.edges.children[self.numbers(name).pop()])

    def ancestors(self, names: Names) -> tuple[str, ...]:
        """The nodes themselves, and all with a directed path to one of them."""
        return self.named(closure(self.numbers(names), self.edges.parents))

    def descendants(self, names: Names) -> tuple[str, ...]:
        """The nodes themselves, and all with a directed path from one of them."""
        return self.named(closure(self.numbers(names), self.edges.children))

    def districts(self) -> tuple[tuple[str, ...], ...]:
        """The observed nodes, grouped by the hidden common causes that link them."""
        graph = self.project()
        found: list[tuple[str, ...]] = []
        seen: set[int] = set()
        for node in range(len(graph.nodes)):
            if node not in seen:
                district = closure([node], graph.edges.siblings)
                seen |= district
                found.append(graph.named(district))
        return tuple(found)

    def open_path(
        self, first: Set[int], second: Set[int], given: Set[int], *, edges: Edges | None = None
    ) -> Path | None:
        """A shortest open path among `edges`, which are the graph's own or some of them."""
        found = (edges or self.edges).open_path(first, second, given)
        return None if found is None else Path(tuple(self.nodes[n] for n in found[0]), tuple(found[1]))

    def cut(self, into: Names = (), out_of: Names = ()) -> "Diagram":
        """Surgery: without the arrowheads at `into`, and without the directed edges that leave `out_of`."""
        heads, tails = (set(self.in_order(names)) for names in (into, out_of))
        directed = [(a, b) for a, b in self.directed if a not in tails and b not in heads]
        bidirected = [pair for pair in self.bidirected if heads.isdisjoint(pair)]
        return Diagram(self.parts._replace(directed=directed, bidirected=bidirected))

    def marked(self, **marks: Names) -> "Diagram":
        """With each given mark on just the given nodes, as in `graph.marked(latent=["U"])`."""
        changed = {mark: self.in_order(names) for mark, names in marks.items()}
        return Diagram(self.parts._replace(marks={**self.marks, **changed}))

    @cached_property
    def whole_masks(self) -> Masks:
        """The masks of a graph of any size. They take memory that grows with the square of that."""
        return self.masks or Masks.of(self.nodes, self.edges, self.numbers(self.latent))

    def projected_masks(self) -> Masks:
        """The latent projection as masks."""
        if self.latent:
            return project(self.nodes, self.edges, range(len(self.nodes)), sorted(self.numbers(self.observed)))
        return self.whole_masks

    def project(self) -> "Diagram":
        """The latent projection: the observed nodes, with the hidden paths between them as edges."""
        if not self.latent:
            return self
        masks = self.projected_masks()
        directed, bidirected = (
            [(name, masks.names[end]) for name, ends in zip(masks.names, kind, strict=True) for end in members(ends)]
            for kind in (masks.children, masks.siblings)
        )
        marks = {mark: names - self.latent for mark, names in self.marks.items()}
        positions = {name: place for name, place in self.positions.items() if name not in self.latent}
        return Diagram(Parts(masks.names, directed, bidirected, marks, positions, self.rows_assumed))


def checked_nodes(
    nodes: Iterable[str], pairs: Iterable[Pair], marked: Mapping[str, Iterable[str]], placed: Iterable[str]
) -> tuple[set[str], dict[str, frozenset[str]]]:
    """Every name that a graph's parts use, and the nodes that have each mark."""
    for mark in marked:
        if mark not in MARKS:
            raise GraphError(f"{mark} is not a mark. {propose(mark, MARKS)}")
    marks = {mark: frozenset(marked.get(mark, ())) for mark in MARKS}
    names = set(nodes).union(placed, *pairs, *marks.values())
    limits.require(len(names), limits.NODES, "nodes")
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise GraphError(f"{name!r} cannot name a node: a name is text, and is not blank.")
    if not "".join(names).isascii():
        _require_distinct(sorted(name for name in names if not name.isascii()))
    return names, marks


def _require_distinct(names: list[str]) -> None:
    spellings: dict[str, str] = {}
    for name in names:
        if spellings.setdefault(normalize("NFC", name), name) != name:
            raise GraphError(f"{name} is typed in two ways, with its accents as separate marks and not. Use one way.")


def _adjacency(place: list[int], directed: list[Numbers], bidirected: list[Numbers]) -> Edges:
    """The edges, with each node's number replaced by its `place`."""
    parents: list[list[int]] = [[] for _ in place]
    children: list[list[int]] = [[] for _ in place]
    for a, b in directed:
        parents[place[b]].append(place[a])
    for node, own in enumerate(parents):
        own.sort()
        for parent in own:
            children[parent].append(node)
    ends: dict[int, set[int]] = {}
    for a, b in bidirected:
        ends.setdefault(place[a], set()).add(place[b])
        ends.setdefault(place[b], set()).add(place[a])
    siblings: list[tuple[int, ...]] = [()] * len(place)
    for node, others in ends.items():
        siblings[node] = tuple(sorted(others))
    return Edges(parents=tuple(map(tuple, parents)), children=tuple(map(tuple, children)), siblings=tuple(siblings))


def _topological(names: Sequence[str], directed: list[Numbers]) -> list[int]:
    """Kahn's algorithm, taking the first of `names` whenever there is a choice."""
    children: list[list[int]] = [[] for _ in names]
    waiting = [0] * len(names)
    for a, b in directed:
        children[a].append(b)
        waiting[b] += 1
    ready = [node for node, count in enumerate(waiting) if not count]
    order = []
    while ready:
        order.append(node := heappop(ready))
        for child in children[node]:
            waiting[child] -= 1
            if not waiting[child]:
                heappush(ready, child)
    if len(order) < len(names):
        cycle = _cycle({b: a for a, b in sorted((names[a], names[b]) for a, b in directed if waiting[a])})
        # bnlearn and networkx list an undirected edge as two arrows.
        undirected = f" If the direction is unknown, write {cycle[0]} -- {cycle[1]}." if len(cycle) == 3 else ""
        error = CycleError(
            f"The graph has a cycle: {' -> '.join(cycle)}. Remove one of these edges, "
            f"or give the one that takes time a lag, as in {cycle[-2]} -> {cycle[-1]} [lag=1]. If the feedback is "
            "instantaneous, as between supply and demand, use a linear model: `linear`, with `feedback`."
            f"{undirected}"
        )
        error.cycle = cycle
        raise error
    return order


def _cycle(parent: dict[str, str]) -> list[str]:
    """Follow parents, of which every node left over has one, until a node comes again."""
    trail: dict[str, int] = {}
    node = min(parent)
    while node not in trail:
        trail[node] = len(trail)
        node = parent[node]
    return [node, *reversed(list(trail)[trail[node] :])]
