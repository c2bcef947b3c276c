"""A class of causal diagrams as it is written: a partly directed graph, a MAG or a PAG.

Any such graph can be read, converted and drawn. Only a question needs it to stand for some diagram.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from operator import itemgetter
from types import MappingProxyType
from typing import Any, NamedTuple

from doalg import limits
from doalg.errors import DoalgError, GraphError
from doalg.graph.diagram import Diagram, NamedNodes, Names, Pair, checked_nodes, natural
from doalg.graph.lags import LaggedGraph, lagged_of
from doalg.graph.mixed import CLASSES, ClassKind, Ends, Location, MixedGraph, diagram_of, refusal, settle

# Two nodes and the marks between them.
MarkedEdge = tuple[str, Ends, str]
# Each edge as it is written from its other end.
TURNED: dict[Ends, Ends] = {
    "-->": "<--",
    "<--": "-->",
    "o->": "<-o",
    "<-o": "o->",
    "o--": "--o",
    "--o": "o--",
    "<->": "<->",
    "---": "---",
    "o-o": "o-o",
}
# The kinds of edge, each from the end that it is kept from, with its name in JSON and its sign in graph text.
EDGE_KINDS: dict[Ends, tuple[str, str]] = {
    "-->": ("directed", "->"),
    "<->": ("bidirected", "<->"),
    "---": ("undirected", "--"),
    "o->": ("circle_arrow", "@->"),
    "o-o": ("circle_circle", "@-@"),
    "o--": ("circle_tail", "@--"),
}


class ClassParts(NamedTuple):
    """All that defines a class. A node that an edge or a mark names need not be listed."""

    kind: ClassKind
    nodes: Iterable[str] = ()
    links: Iterable[MarkedEdge] = ()
    marks: Mapping[str, Iterable[str]] = MappingProxyType({})
    positions: Mapping[str, tuple[float, float]] = MappingProxyType({})
    rows_assumed: bool = False


class GraphClass(NamedNodes):
    """`nodes` stand in the order of their names, so a node keeps its number however the edges are directed.

    `links` has each edge once, as one of `EDGE_KINDS`. `place_of` says where the edge between two nodes is written.
    """

    kind: ClassKind
    links: tuple[MarkedEdge, ...]
    place_of: Callable[[str, str], Location | None]

    def __init__(self, parts: ClassParts, place_of: Callable[[str, str], Location | None] = lambda a, b: None) -> None:
        written = list(parts.links)
        limits.require(len(written), limits.EDGES, "edges")
        names, marks = checked_nodes(parts.nodes, [link[::2] for link in written], parts.marks, parts.positions)
        nodes = tuple(sorted(names, key=natural))
        index = {name: i for i, name in enumerate(nodes)}
        numbered = set()
        for a, ends, b in written:
            if a == b:
                raise refusal(place_of(a, b), f"{edge_text((a, ends, b))} joins a node to itself. Remove that edge.")
            if ends in EDGE_KINDS and (ends != TURNED[ends] or index[a] < index[b]):
                numbered.add((index[a], index[b], ends))
            else:
                numbered.add((index[b], index[a], TURNED[ends]))
        links = tuple([(nodes[a], ends, nodes[b]) for a, b, ends in sorted(numbered)])
        positions = MappingProxyType({name: parts.positions[name] for name in nodes if name in parts.positions})
        vars(self).update(marks, kind=parts.kind, nodes=nodes, index=index, links=links, positions=positions)
        vars(self).update(rows_assumed=parts.rows_assumed, place_of=place_of)

    def __reduce__(self) -> tuple[Any, ...]:
        return GraphClass, (self.parts,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GraphClass) and self.parts == other.parts._replace(rows_assumed=self.rows_assumed)

    def __hash__(self) -> int:
        return hash((self.kind, self.nodes, self.links))

    @property
    def parts(self) -> ClassParts:
        return ClassParts(self.kind, self.nodes, self.links, self.marks, dict(self.positions), self.rows_assumed)

    def pairs(self, ends: Ends) -> tuple[Pair, ...]:
        """The edges of one of `EDGE_KINDS`."""
        return tuple([(a, b) for a, own, b in self.links if own == ends])

    @property
    def directed(self) -> tuple[Pair, ...]:
        return self.pairs("-->")

    @property
    def bidirected(self) -> tuple[Pair, ...]:
        return self.pairs("<->")

    def marked(self, **marks: Names) -> "GraphClass":
        """With each given mark on just the given nodes."""
        changed = {mark: self.in_order(names) for mark, names in marks.items()}
        return GraphClass(self.parts._replace(marks={**self.marks, **changed}), self.place_of)


AnyGraph = Diagram | GraphClass
# All that users can write. Only what has a meaning over time takes a graph with lags.
WrittenGraph = AnyGraph | LaggedGraph


def sign_of(ends: Ends) -> str:
    """An edge's sign in graph text."""
    return EDGE_KINDS[ends][1] if ends in EDGE_KINDS else EDGE_KINDS[TURNED[ends]][1][::-1].replace(">", "<")


def edge_text(link: MarkedEdge) -> str:
    return f"{link[0]} {sign_of(link[1])} {link[2]}"


def without_lags(graph: WrittenGraph, what: str = "This") -> AnyGraph:
    """Refuse lags where `what`, the subject of a sentence, cannot take them."""
    if isinstance(graph, LaggedGraph):
        earlier, ends, later, lag = graph.lagged[0]
        raise GraphError(
            f"{what} needs a graph without lags, but this one has {edge_text((earlier, ends, later))} [lag={lag}]. "
            "For a study that starts at period 0, write its periods out with `unroll`.",
            "graph",
        )
    return graph


def one_diagram(graph: WrittenGraph, what: str = "This") -> Diagram:
    """Refuse a class, or lags, where `what`, the subject of a sentence, has a meaning only in one diagram."""
    graph = without_lags(graph, what)
    if isinstance(graph, GraphClass):
        raise GraphError(
            f"{what} needs one causal diagram, but the graph is {CLASSES[graph.kind]}, which stands for a class of "
            "them. Give one diagram: `members` lists those of the class.",
            "graph",
        )
    return graph


def class_of(graph: MixedGraph) -> ClassKind | None:
    """The class that the source names, or else the one that its circles or undirected edges call for, if any."""
    if not graph.classes:
        used = {edge[1] for edge in graph.edges}
        if used <= {"-->", "<--", "<->"}:
            return None
        return "pag" if any("o" in ends for ends in used) else "pdag"
    kind = graph.classes[0][0]
    for other, place in graph.classes:
        if other != kind:
            raise refusal(place, f"The graph is said to be both {CLASSES[kind]} and {CLASSES[other]}. Keep one.")
    return kind


def graph_of(graph: MixedGraph, latent: Collection[str] = ()) -> WrittenGraph:
    """A diagram, one with lags, or a class."""
    kind, has_lags = class_of(graph), any(map(itemgetter(3), graph.edges))
    if kind is None:
        return lagged_of(graph, latent) if has_lags else diagram_of(graph, latent)
    if has_lags:
        raise _lagged_class(graph, kind)
    for index, (a, ends, b, _) in enumerate(graph.edges):
        if kind != "pag" and "o" in ends:
            message = f"{edge_text((a, ends, b))} ends in a circle, which only a PAG has, but this is {CLASSES[kind]}."
            raise refusal(graph.place_of(index), f"{message} Call it a pag, or replace the circle.")
    settle(graph, latent)

    def place_of(first: str, second: str) -> Location | None:
        found = [index for index, (a, _, b, _) in enumerate(graph.edges) if {a, b} == {first, second}]
        return graph.place_of(found[-1]) if found else None

    links = [edge[:3] for edge in graph.edges]
    parts = ClassParts(kind, graph.nodes, links, graph.marks, graph.positions, graph.rows == "assumed")
    return GraphClass(parts, place_of)


def _lagged_class(graph: MixedGraph, kind: ClassKind) -> DoalgError:
    why = f"This is {CLASSES[kind]} with lags, but doalg takes lags only in one causal diagram."
    for index, (a, ends, b, _) in enumerate(graph.edges):
        if ends not in ("-->", "<--", "<->"):
            return refusal(graph.place_of(index), f"{why} Decide on {edge_text((a, ends, b))}: make it ->, <- or <->.")
    index = next(index for index, edge in enumerate(graph.edges) if edge[3])
    return refusal(graph.place_of(index), f"{why} If its edges are those of a diagram, do not call it a {kind}.")
