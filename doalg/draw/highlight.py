"""What a picture draws the eye to."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from doalg.errors import GraphError
from doalg.graph.classes import TURNED, AnyGraph, sign_of
from doalg.graph.diagram import Diagram, Names, Path
from doalg.graph.edges import closure
from doalg.graph.links import links_of

# Two nodes and their edge's sign in graph text, the way round that the graph keeps it.
DrawnEdge = tuple[str, str, str]


class Highlight(NamedTuple):
    """`nodes` and `edges` are outlined in the accent colour, and `core` is filled with it. `cut` is struck out."""

    nodes: frozenset[str] = frozenset()
    core: frozenset[str] = frozenset()
    edges: frozenset[DrawnEdge] = frozenset()
    cut: frozenset[DrawnEdge] = frozenset()

    def __or__(self, other: "Highlight") -> "Highlight":
        return Highlight(
            self.nodes | other.nodes, self.core | other.core, self.edges | other.edges, self.cut | other.cut
        )


PLAIN = Highlight()


def edges_of(graph: AnyGraph) -> list[DrawnEdge]:
    return [(a, sign_of(ends), b) for a, ends, b in links_of(graph)]


def of_nodes(graph: AnyGraph, names: Names) -> Highlight:
    return Highlight(frozenset(graph.in_order(names)))


def steps_of(graph: AnyGraph) -> dict[DrawnEdge, DrawnEdge]:
    """Each edge by the two ways in which a path may write it. Of those between two nodes, a directed one is first."""
    steps = {}
    for a, ends, b in links_of(graph):
        steps[a, sign_of(ends), b] = steps[b, sign_of(TURNED[ends]), a] = a, sign_of(ends), b
    return steps


def of_path(graph: AnyGraph, path: Path) -> Highlight:
    highlight, steps = of_nodes(graph, path.nodes), steps_of(graph)
    edges = set()
    for (a, b), arrow in zip(pairwise(path.nodes), path.arrows, strict=True):
        if (a, arrow, b) not in steps:
            raise GraphError(f"The graph has no edge {a} {arrow} {b}, so the path cannot be drawn.", "path")
        edges.add(steps[a, arrow, b])
    return highlight._replace(edges=frozenset(edges))


def of_hedge(graph: Diagram, inner: Iterable[str], outer: Iterable[str]) -> Highlight:
    """A hedge lives in the latent projection, so the hidden nodes that link its nodes belong to its picture."""
    nodes = set(graph.named(closure(graph.numbers(outer), graph.edges.parents, graph.numbers(graph.observed))))
    while True:
        edges = frozenset(edge for edge in edges_of(graph) if edge[0] in nodes and edge[2] in nodes)
        degrees = Counter(name for edge in edges for name in edge[::2])
        if not (loose := {name for name in nodes & graph.latent if degrees[name] < 2}):
            return Highlight(frozenset(nodes), of_nodes(graph, inner).nodes, edges)
        nodes -= loose


def of_surgery(graph: Diagram, into: Names = (), out_of: Names = ()) -> Highlight:
    """The edges that `graph.cut` would remove."""
    heads, tails = (set(graph.in_order(names)) for names in (into, out_of))
    directed = [(a, "->", b) for a, b in graph.directed if a in tails or b in heads]
    bidirected = [(a, "<->", b) for a, b in graph.bidirected if a in heads or b in heads]
    return Highlight(cut=frozenset(directed + bidirected))
