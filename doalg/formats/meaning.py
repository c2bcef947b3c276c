"""From the attributes that a reader saw to the end marks, lags and node marks of a mixed graph, for every format.

Whatever could bear on an edge's kind, direction or time, or on whether a node is hidden, is understood or is refused
by name. Only what `vocabulary` knows to be harmless is passed over.
"""

import re
from collections.abc import Collection, Hashable, Iterator

from doalg.formats import vocabulary as known
from doalg.formats.edge_attributes import edge_doubts, read_edges
from doalg.formats.node_attributes import ReadNode, node_doubts
from doalg.formats.sketch import Sketch
from doalg.formats.vocabulary import TRUTHS, Attribute
from doalg.graph.mixed import CLASSES, ClassKind, Location, MixedEdge, MixedGraph, refusal

_SERIAL = re.compile(r"n?[0-9]+")
_Placed = list[tuple[MixedEdge, Location | None]]


def understand(sketch: Sketch) -> MixedGraph:
    places: dict[Hashable, Location | None] = {}
    for first, second, _, _, place in reversed(sketch.links):
        places[first] = places[second] = place
    names = _names(sketch, [*sketch.nodes, *places])
    nodes: dict[str, ReadNode] = {}
    for key, name in names.items():
        attributes = sketch.nodes.get(key, [])
        place = attributes[0].place if attributes else places.get(key)
        if name in nodes:
            raise refusal(place, f"Two nodes are both named {name}. Rename one.")
        nodes[name] = ReadNode(name, name if sketch.names else str(key), attributes, place)
    classes = list(_classes(sketch.attributes))
    read = read_edges(sketch, names)
    hidden = {name for name, node in nodes.items() if node.hidden}
    doubts = [*node_doubts(nodes.values(), sketch), *edge_doubts(read, hidden, sketch.explicit)]
    edges: _Placed = [((a, edge.ends, b, edge.lag), place) for a, b, edge, place in read if edge.ends]
    if stand_ins := {name for name in hidden if TRUTHS.get(nodes[name].value("bidirected")) and not nodes[name].marks}:
        edges = _without_stand_ins(edges, nodes, stand_ins)
    marks = {"latent": list(hidden & nodes.keys())}
    for name, node in nodes.items():
        for mark in node.marks:
            marks.setdefault(mark, []).append(name)
    positions = {name: node.position for name, node in nodes.items() if node.position}
    return MixedGraph(
        list(nodes), [edge for edge, _ in edges], marks, positions, lambda i: edges[i][1], classes, doubts
    )


def _classes(attributes: list[Attribute]) -> Iterator[tuple[ClassKind, Location | None]]:
    """An attribute of the whole graph may give its class, or list its hidden nodes or its other edges."""
    for attr in attributes:
        listing = known.OTHER_EDGE.search(attr.key) or attr.key in known.MARK_KEYS or attr.key in known.OBSERVED_KEYS
        if attr.value in CLASSES and attr.words & {"class", "type", "kind", "graphtype"}:
            yield attr.value, attr.place
        elif attr.written == "no_set_latent":  # y0's note to itself that each node is marked already.
            continue
        elif (listing or attr.words & known.LAG_WORDS) and TRUTHS.get(attr.value) is not False:
            raise refusal(
                attr.place,
                f"The graph as a whole has {attr}, which doalg reads only on a node or an edge. Move it there.",
            )


def _names(sketch: Sketch, keys: list[Hashable]) -> dict[Hashable, str]:
    """A node's name is its key. Its label serves where keys are serial numbers, or where the format says so."""
    names = {key: str(key) for key in keys}
    if sketch.names is not None:
        return names | sketch.names
    for field in ("name", "label") if all(map(_SERIAL.fullmatch, names.values())) else ():
        found = {key: attr.text for key, own in sketch.nodes.items() for attr in own if attr.written == field}
        if len(set(found.values())) == len(names):
            return found
    return names


def _without_stand_ins(edges: _Placed, nodes: dict[str, ReadNode], stand_ins: Collection[str]) -> _Placed:
    """`to_networkx` writes a bidirected edge as a hidden node with two children and no other edge.

    Each such node becomes the edge again, and is taken out of `nodes`.
    """
    children: dict[str, set[str]] = {name: set() for name in stand_ins}
    for (a, ends, b, lag), _ in edges:
        children.pop(b, None)
        if ends != "-->" or lag:
            children.pop(a, None)
        elif a in children:
            children[a].add(b)
    joined: _Placed = [
        ((min(pair), "<->", max(pair), None), nodes.pop(name).place)
        for name, pair in children.items()
        if len(pair) == 2
    ]
    return [(edge, place) for edge, place in edges if edge[0] in nodes] + joined
