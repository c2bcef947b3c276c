"""The conditional independences that a graph implies among its observed nodes."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from doalg import limits
from doalg.criteria.criterion import Nodes, require_choice, require_unselected
from doalg.criteria.separators import Separators
from doalg.graph.diagram import Diagram
from doalg.graph.masks import Masks, around, members, spread

KINDS = ("pairs", "all", "basis")
# The masks of a graph take memory that grows with the square of its size.
MOST_NODES = 20_000


class Independence(NamedTuple):
    """`first` is independent of `second` given `given`. Only in a basis has `second` more than one node."""

    first: Nodes
    second: Nodes
    given: Nodes

    def __str__(self) -> str:
        first, second, given = map(", ".join, self)
        return f"{first} ⊥ {second}" + (f" | {given}" if given else "")


def independences(graph: Diagram, kind: str = "pairs") -> Iterator[Independence]:
    """Lazily, one statement for each separable pair, or "all" its minimal separators, or a "basis" implying the rest.

    With nodes marked `selected`, the statements hold within the selected sample, and do not name those nodes.
    """
    require_choice(kind, KINDS, "a kind of list")
    if kind == "basis":
        require_unselected(graph, "The statements of a basis")
        return _basis(observed_masks(graph))
    return _pairs(graph, every=kind == "all")


def _pairs(graph: Diagram, every: bool) -> Iterator[Independence]:
    selected = graph.numbers(graph.selected)
    nodes = sorted(graph.numbers(graph.observed) - selected)
    # One question is pointed at each pair in turn: building a new one would cost more than answering it.
    question = Separators(graph, set(), set(), graph.selected, ())
    question.unlisted = selected
    question.allowed |= selected
    for place, second in enumerate(nodes):
        adjacent = {*graph.edges.parents[second], *graph.edges.siblings[second]}
        for first in nodes[:place]:
            if first not in adjacent:
                question.first, question.second = {first}, {second}
                question.allowed -= {first, second}
                for given in question.minimal_sets():
                    yield Independence((graph.nodes[first],), (graph.nodes[second],), given)
                    if not every:
                        break
                question.allowed |= {first, second}


def observed_masks(graph: Diagram) -> Masks:
    limits.require(len(graph.nodes), MOST_NODES, "nodes for a basis or for Verma constraints")
    return graph.projected_masks()


def blanket(graph: Masks, node: int, within: int) -> int:
    """A node's district among `within`, with the parents of that district."""
    district = spread(1 << node, graph.siblings, within)
    return district | around(district, graph.parents)


def _dense_names(graph: Masks, mask: int) -> Nodes:
    """As `Masks.named`, but in linear time however many bits are set."""
    return tuple(compress(graph.names, f"{mask:b}"[::-1].encode().replace(b"0", b"\0")))


def _basis(graph: Masks) -> Iterator[Independence]:
    """The c-component local Markov property, with polynomial delay (Jeong, Ejaz, Tian and Bareinboim 2025).

    A node has one statement for each district that it can have in an ancestral set of earlier nodes. Without hidden
    causes that is one statement: given its parents, it is independent of the other earlier nodes.
    """
    for node in range(len(graph.names)):
        # Each search has the nodes that the ancestral set holds, and those that it may hold.
        pending = [(1 << node, (2 << node) - 1)]
        while pending:
            held, room = pending.pop()
            if graph.siblings[node] & room:
                held = spread(held, graph.parents, room)
            district = spread(1 << node, graph.siblings, held)
            given = blanket(graph, node, held)
            border = around(district, graph.siblings) & room & ~district
            if not border:
                if others := room & ~given:
                    yield Independence(
                        (graph.names[node],), _dense_names(graph, others), graph.named(given ^ 1 << node)
                    )
            elif any(
                not blanket(graph, node, spread(held | 1 << other, graph.parents, room)) >> other & 1
                for other in members(room & ~given)
            ):
                sibling = border & -border
                pending += [(held | sibling, room), (held, room & ~spread(sibling, graph.children, room))]
