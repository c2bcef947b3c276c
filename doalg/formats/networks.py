"""To and from networkx, with what it keeps of DOT, GraphML and GML."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from doalg.errors import GraphError
from doalg.formats.sketch import Link, Sketch
from doalg.formats.vocabulary import attributes_in
from doalg.graph.diagram import Diagram

if TYPE_CHECKING:
    import networkx as nx

_Pairs = Iterator[tuple[object, object]]
# Where networkx keeps the defaults of a DOT file, and those of a GraphML file.
_DEFAULTS = {"node": ("node", "node_default"), "edge": ("edge", "edge_default"), "graph": ("graph",)}
# GML's `graphics`, in DOT's words (docs.yworks.com, "GML File Format").
_NODE_GRAPHICS = {"type": "shape", "outlineStyle": "style", "style": "style", "fill": "fillcolor", "outline": "color"}
_EDGE_GRAPHICS = {"style": "style", "stipple": "style", "fill": "color"}
_DIRECTIONS = {"last": "forward", "first": "back"}
_ARROW_KEYS = {"arrow", "sourceArrow", "targetArrow"}


def from_networkx(graph: Any) -> Sketch:
    edges: list[Any] = list(graph.edges(data=True))
    if edges and not graph.is_directed():
        raise GraphError('This graph is undirected. Make it directed: a DiGraph in networkx, "directed 1" in GML.')
    own: dict[str, Any] = dict(graph.graph)
    defaults = {
        scope: {key: value for name in names for key, value in _section(own.pop(name, None)).items()}
        for scope, names in _DEFAULTS.items()
    }
    sketch = Sketch(attributes=attributes_in([*own.items(), *defaults["graph"].items()], None))
    for node, attrs in graph.nodes(data=True):
        attrs = defaults["node"] | attrs
        sketch.nodes[node] = attributes_in(list(_node_attributes(attrs)), None) if attrs else []
    # yEd leaves out the arrows that it does not draw. Other programs leave out all of them.
    arrows_drawn = any(_ARROW_KEYS & _section(attrs.get("graphics")).keys() for _, _, attrs in edges if attrs)
    for a, b, attrs in edges:
        attributes = list(_edge_attributes(defaults["edge"] | attrs, arrows_drawn)) if attrs or defaults["edge"] else ()
        sketch.links.append(Link(a, b, "-->", attributes))
    return sketch


def _section(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _flattened(attrs: Mapping[str, Any]) -> _Pairs:
    for key, value in attrs.items():
        if key == "LabelGraphics":
            yield from (
                ("text", _section(each).get("text")) for each in (value if isinstance(value, list) else [value])
            )
        elif key not in ("graphics", "edgeAnchor") or not isinstance(value, Mapping):
            yield key, value


def _node_attributes(attrs: Mapping[str, Any]) -> _Pairs:
    yield from _flattened(attrs)
    if graphics := _section(attrs.get("graphics")):
        yield "graphics", (graphics.get("x"), graphics.get("y"))
        yield from ((_NODE_GRAPHICS[key], value) for key, value in graphics.items() if key in _NODE_GRAPHICS)


def _edge_attributes(attrs: Mapping[str, Any], arrows_drawn: bool) -> _Pairs:
    yield from _flattened(attrs)
    if not isinstance(graphics := attrs.get("graphics"), Mapping):
        return
    for key, value in graphics.items():
        if key in _EDGE_GRAPHICS:
            yield _EDGE_GRAPHICS[key], value
        elif key == "arrow":
            yield "dir", _DIRECTIONS.get(str(value), value)
        elif key not in _ARROW_KEYS and "arrow" in str(key).lower() and (key, value) != ("source_arrow", 0):
            yield key, value
    if "arrow" not in graphics and arrows_drawn:
        yield "dir", "both"
        yield "arrowtail", graphics.get("sourceArrow", "none")
        yield "arrowhead", graphics.get("targetArrow", "none")
    else:
        yield "arrowtail", graphics.get("sourceArrow")
        yield "arrowhead", graphics.get("targetArrow")


def to_networkx(graph: Diagram) -> "nx.DiGraph[str]":
    import networkx as nx

    network: nx.DiGraph[str] = nx.DiGraph()
    for name in graph.nodes:
        network.add_node(name, observed="no" if name in graph.latent else "yes")
    for mark, names in graph.marks.items():
        if mark != "latent":
            network.add_nodes_from(names, **{mark: True})
    for name, (x, y) in graph.positions.items():
        network.add_node(name, x=x, y=0 - y)
    network.add_edges_from(graph.directed)
    for a, b in graph.bidirected:
        cause = f"{a} <-> {b}"
        while cause in network:
            cause += "'"
        network.add_node(cause, observed="no", bidirected=True)
        network.add_edges_from([(cause, a), (cause, b)])
    return network
