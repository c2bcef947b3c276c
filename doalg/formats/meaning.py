"""From what a reader saw to a causal diagram, for every format.

Whatever could bear on an edge's kind, direction or time, or on whether a node is hidden, is understood or is refused
by name. Only what `vocabulary` knows to be harmless is passed over.
"""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping

from doalg.errors import GraphError
from doalg.formats import vocabulary as known
from doalg.formats.edge_attributes import SAY_KIND, ReadEdge, edge_of
from doalg.formats.node_attributes import ReadNode, require_no_doubt, require_no_hint
from doalg.formats.sketch import Link, Remark, Sketch, refusal
from doalg.formats.vocabulary import TRUTHS, said_in
from doalg.graph.diagram import Pair, Parts

_SERIAL = re.compile(r"n?[0-9]+")
_CLASSES = {"mag": "a MAG (maximal ancestral graph)", "pag": "a PAG (partial ancestral graph)"}
_ONE_DIAGRAM = "which stands for many causal diagrams. Give one diagram, with directed and bidirected edges."


def understand(sketch: Sketch, latent: Collection[str] = ()) -> Parts:
    """`latent` names nodes that are hidden whatever the sketch says, which settles any doubt about them."""
    for remark in sketch.remarks:
        _require_harmless(remark)
    names = _names(sketch)
    nodes = {
        names[key]: ReadNode(names[key], names[key] if sketch.naming == "labels" else str(key), remarks)
        for key, remarks in sketch.nodes.items()
        if remarks or names[key] in latent
    }
    for name in nodes.keys() & latent:
        nodes[name].hidden = True
    edges = _edges(sketch, names)
    _require_one_diagram(edges, names)
    if sketch.strict:
        _require_one_kind(edges, names)
    require_no_doubt(nodes.values(), len(names), sketch.explicit)
    if not sketch.explicit:
        require_no_hint(nodes, names.values(), sketch.declared)
    hidden = {name for name, node in nodes.items() if node.hidden}
    directed = _directed(edges, names, hidden, sketch.explicit)
    bidirected = [(names[link.first], names[link.second]) for link, edge in edges if edge.ends == "<->"]
    marks = {"latent": list(hidden)} if hidden else {}
    for name, node in nodes.items():
        for mark in node.marks:
            marks.setdefault(mark, []).append(name)
    positions = {name: node.position for name, node in nodes.items() if node.position}
    parts = Parts(list(names.values()), directed, bidirected, marks, positions, sketch.rows == "assumed")
    stand_ins = {name for name in hidden if TRUTHS.get(nodes[name].value("bidirected")) and not nodes[name].marks}
    return _without_stand_ins(parts, stand_ins) if stand_ins else parts


def _require_harmless(remark: Remark) -> None:
    """An attribute of the whole graph may give its class, or list its hidden nodes or its other edges."""
    for said in said_in(*remark):
        if said.value in _CLASSES and said.words & {"class", "type", "kind", "graphtype"}:
            raise refusal(said.place, f"This is {_CLASSES[said.value]}, {_ONE_DIAGRAM}")
        if said.written == "no_set_latent":  # y0's note to itself that each node is marked already.
            continue
        listing = known.OTHER_EDGE.search(said.key) or said.key in known.MARK_KEYS or said.key in known.OBSERVED_KEYS
        if (listing or said.words & known.LAG_WORDS) and TRUTHS.get(said.value) is not False:
            raise refusal(
                said.place,
                f"The graph as a whole has {said}, which doalg reads only on a node or an edge. Move it there.",
            )


def _names(sketch: Sketch) -> dict[Hashable, str]:
    """A node's name is its key. Its label serves where keys are serial numbers, or where the format says so."""

    def labels(field: str) -> dict[Hashable, str]:
        return {
            key: str(value)
            for key, remarks in sketch.nodes.items()
            for remark in remarks
            for written, value in remark.attributes
            if written == field and (sketch.naming == "labels" or str(value).strip('" ') not in known.BLANKS)
        }

    names = {key: str(key) for key in sketch.nodes}
    if sketch.naming == "labels":
        names |= labels("name") | labels("label")
    elif sketch.naming == "either" and all(map(_SERIAL.fullmatch, names.values())):
        for found in map(labels, ("label", "name")):
            if len(set(found.values())) == len(names):
                names = found
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise GraphError(f"Two nodes are both named {twice[0]}. Rename one.")
    return names


def _edges(sketch: Sketch, names: Mapping[Hashable, str]) -> list[tuple[Link, ReadEdge]]:
    """Most edges of a large graph have the same attributes, which are read once."""
    read: dict[Hashable, ReadEdge] = {}
    edges = []
    for link in sketch.links:
        key = (
            (link.ends, *[(str(name), str(value)) for name, value in link.attributes]) if link.attributes else link.ends
        )
        if (edge := read.get(key)) is None:
            edge = read[key] = edge_of(link, names[link.first], names[link.second], sketch.explicit)
        edges.append((link, edge))
    return edges


def _between(link: Link, names: Mapping[Hashable, str]) -> str:
    return f"The edge between {names[link.first]} and {names[link.second]}"


def _require_one_diagram(edges: list[tuple[Link, ReadEdge]], names: Mapping[Hashable, str]) -> None:
    others = [(link, edge) for link, edge in edges if edge.ends not in ("-->", "<--", "<->", None)]
    for link, edge in others:
        if edge.ends != "---":
            message = f"{_between(link, names)} ends in a circle. This is {_CLASSES['pag']}, {_ONE_DIAGRAM}"
            raise refusal(link.place, message)
    for link, _ in others:
        raise refusal(
            link.place,
            f"{_between(link, names)} is undirected. "
            "Say which is the cause, or make it bidirected (<->) for a hidden common cause.",
        )


def _require_one_kind(edges: Iterable[tuple[Link, ReadEdge]], names: Mapping[Hashable, str]) -> None:
    seen: dict[tuple[Hashable, Hashable], ReadEdge] = {}
    for link, edge in edges:
        if seen.setdefault((link.first, link.second), edge).ends != edge.ends:
            raise refusal(
                link.place,
                f"{_between(link, names)} comes twice, of two kinds, and in a strict graph the two are one edge. "
                "Remove the word strict to keep both, or remove one of them.",
            )


def _directed(
    edges: Iterable[tuple[Link, ReadEdge]], names: Mapping[Hashable, str], hidden: Collection[str], explicit: bool
) -> list[Pair]:
    """Between measured nodes a dashed arrow, or a second one that looks different, often stands for confounding."""
    seen: dict[Pair, ReadEdge] = {}
    pairs = []
    for link, edge in edges:
        if edge.ends not in ("-->", "<--"):
            continue
        a, b = names[link.first], names[link.second]
        pairs.append(pair := (a, b) if edge.ends == "-->" else (b, a))
        if edge.typed or a in hidden or b in hidden:
            continue
        if edge.broken_line and not explicit:
            raise refusal(
                link.place,
                f"{_between(link, names)} has {edge.broken_line}, which often means confounding or a hidden node. "
                f"{SAY_KIND} If {pair[0]} is hidden, mark it latent (or pass latent=, or --latent).",
            )
        twin = seen.setdefault(pair, edge)
        if twin is not edge and (bool(twin.broken_line), twin.colour) != (bool(edge.broken_line), edge.colour):
            raise refusal(link.place, f"{_between(link, names)} comes twice, drawn in two ways. {SAY_KIND}")
    return pairs


def _without_stand_ins(parts: Parts, stand_ins: Collection[str]) -> Parts:
    """`to_networkx` writes a bidirected edge as a hidden node with two children and no other edge."""
    children: dict[str, set[str]] = {name: set() for name in stand_ins}
    for a, b in parts.directed:
        if a in children:
            children[a].add(b)
    entered = {b for _, b in parts.directed}.union(*parts.bidirected)
    gone = {name: sorted(ends) for name, ends in children.items() if len(ends) == 2 and name not in entered}
    return parts._replace(
        nodes=[name for name in parts.nodes if name not in gone],
        directed=[(a, b) for a, b in parts.directed if a not in gone],
        bidirected=[*parts.bidirected, *((a, b) for a, b in gone.values())],
        marks={mark: [name for name in names if name not in gone] for mark, names in parts.marks.items()},
        positions={name: place for name, place in parts.positions.items() if name not in gone},
    )
