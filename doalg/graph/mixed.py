"""The mixed graph that every reader gives, and the causal diagram that is made from it.

Each end of an edge has a mark: a tail, an arrowhead or a circle (Zhang 2008). So a mixed graph can hold a CPDAG, a PAG,
a cycle or a lagged edge. A diagram has only directed and bidirected edges: `classes.graph_of` tells it from the rest.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from types import MappingProxyType
from typing import Literal, NamedTuple, Protocol

from doalg.errors import DoalgError, GraphError
from doalg.graph.diagram import CycleError, Diagram, Pair, Parts

# The marks at an edge's two ends, as Tetrad writes them.
Ends = Literal["-->", "<--", "<->", "---", "o->", "<-o", "o-o", "o--", "--o"]
ClassKind = Literal["pdag", "mag", "pag"]
CLASSES: dict[ClassKind, str] = {
    "pdag": "a PDAG (partly directed graph)",
    "mag": "a MAG (maximal ancestral graph)",
    "pag": "a PAG (partial ancestral graph)",
}

LAG_EDGES = "Give each variable one node, and each edge to a later period a lag, as in X -> Y [lag=1]."


class Location(Protocol):
    """A place in a text. Another library's object has none, so there the names of the nodes must do."""

    def error(self, message: str, kind: type[DoalgError]) -> DoalgError: ...


def refusal(place: Location | None, message: str) -> DoalgError:
    return place.error(message, GraphError) if place else GraphError(message)


class Lag(NamedTuple):
    """`key` is what the source calls it, such as tau."""

    key: str
    steps: float


# A plain tuple, which is much quicker to make than a named one.
MixedEdge = tuple[str, Ends, str, Lag | None]


class Doubt(NamedTuple):
    """Something that the source leaves open, unless one of `nodes` is known to be hidden."""

    nodes: Collection[str]
    place: Location | None
    message: str


class PathParameter(NamedTuple):
    """A coefficient, or a covariance of errors, in a source that is a linear model.

    Those of one `group` are equal. `label` is what the source calls it, if anything.
    """

    edge: tuple[str, Literal["-->", "<->"], str]
    fixed: Fraction | None
    group: str
    label: str


class MixedGraph(NamedTuple):
    """A graph as its source gives it, not yet checked. A node that an edge or a mark names need not be listed."""

    nodes: Collection[str] = ()
    edges: Sequence[MixedEdge] = ()
    marks: Mapping[str, Collection[str]] = MappingProxyType({})
    positions: Mapping[str, tuple[float, float]] = MappingProxyType({})
    # Where the edge with a given index is written. A reader may look for it only when asked.
    place_of: Callable[[int], Location | None] = lambda index: None
    # Those of `CLASSES` that the source says it is, and where.
    classes: Sequence[tuple[ClassKind, Location | None]] = ()
    doubts: Sequence[Doubt] = ()
    # For a matrix, whether anyone said which way it points.
    rows: Literal["given", "assumed"] | None = None
    # For a linear model. Its doubts are then about what these say and a graph cannot.
    parameters: Callable[[], Sequence[PathParameter]] | None = None
    # What such a source says that `parameters` leave out, in sentences.
    notes: Sequence[str] = ()

    def all_nodes(self) -> set[str]:
        """With those that only an edge, a mark or a position names."""
        return {*self.nodes}.union(*(edge[:3:2] for edge in self.edges), *self.marks.values(), self.positions)


def diagram_of(graph: MixedGraph, latent: Collection[str] = ()) -> Diagram:
    """The diagram of a graph that has only directed and bidirected edges, and no lags."""
    directed: list[Pair] = []
    bidirected: list[Pair] = []
    for a, ends, b, lag in graph.edges:
        assert lag is None
        if ends == "-->":
            directed.append((a, b))
        elif ends == "<->":
            bidirected.append((a, b))
        else:
            assert ends == "<--"
            directed.append((b, a))
    settle(graph, latent)
    try:
        return Diagram(Parts(graph.nodes, directed, bidirected, graph.marks, graph.positions, graph.rows == "assumed"))
    except CycleError as error:
        steps = set(pairwise(error.cycle))
        arrows = [(b, a) if ends == "<--" else (a, b) for a, ends, b, _ in graph.edges]
        last = max(i for i, arrow in enumerate(arrows) if arrow in steps and graph.edges[i][1] != "<->")
        raise refusal(graph.place_of(last), str(error)) from None


def settle(graph: MixedGraph, latent: Collection[str]) -> None:
    """Refuse what the source leaves open. `latent` names nodes that the caller will mark as hidden."""
    for doubt in graph.doubts:
        if not any(name in doubt.nodes for name in latent):
            raise refusal(doubt.place, doubt.message)
