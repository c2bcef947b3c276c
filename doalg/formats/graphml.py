"""GraphML (graphml.graphdrawing.org/primer), with the drawings of yEd.

networkx's reader drops the keys' defaults, yEd's arrows and one of two edges that share an id, so it is not used.
"""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from doalg import limits
from doalg.errors import ParseError
from doalg.formats.meaning import understand
from doalg.formats.sketch import MOST_ATTRIBUTES, Link, Sketch
from doalg.formats.vocabulary import KeyValues, attributes_in
from doalg.formats.xml_trees import XmlTree
from doalg.graph.mixed import MixedGraph, refusal

# For each of yEd's elements, what its attributes are called in DOT.
_YED = {
    "Arrows": {"source": "arrowtail", "target": "arrowhead"},
    "LineStyle": {"type": "style", "color": "color"},
    "BorderStyle": {"type": "style", "color": "color"},
    "Fill": {"color": "fillcolor"},
    "Shape": {"type": "shape"},
}
_YED_DRAWINGS = {f"{kind}Node" for kind in ("Shape", "Generic", "SVG", "Image")}
_YED_DRAWINGS |= {f"{kind}Edge" for kind in ("PolyLine", "Spline", "QuadCurve", "Bezier", "Arc", "Generic")}


class _Document:
    """A tree with its keys, and their defaults."""

    def __init__(self, tree: XmlTree) -> None:
        self.root, self.line, self.required = tree.root, tree.line, tree.required
        self.keys = {key.get("id"): key for key in self.root.findall("key")}
        limits.require(len(self.keys), MOST_ATTRIBUTES, "keys")
        self.defaults = {
            scope: {
                name: default
                for name, key in self.keys.items()
                if key.get("for", "all") in (scope, "all") and (default := key.find("default")) is not None
            }
            for scope in ("graph", "node", "edge")
        }

    def attributes(self, element: Element, *own: str) -> KeyValues:
        """Its data, the defaults of the keys that it lacks, and its XML attributes but GraphML's `own`."""
        given = [(data.get("key"), data) for data in element.findall("data")]
        present = {name for name, _ in given}
        found: list[tuple[object, object]] = [(key, value) for key, value in element.items() if key not in own]
        for name, data in given + [pair for pair in self.defaults[element.tag].items() if pair[0] not in present]:
            if name not in self.keys:
                raise self.line(data).error(f"No <key> has the id {name!r:.40}. Declare it above the graph.")
            if not len(data):
                found.append((self.keys[name].get("attr.name", name), (data.text or "").strip()))
            elif element.tag != "graph":
                found += self._drawing(data)
        return found + [("description", each.text) for each in element.findall("desc")]

    def _drawing(self, data: Element) -> Iterator[tuple[object, object]]:
        for drawing in data:
            if drawing.tag not in _YED_DRAWINGS:
                raise refusal(
                    self.line(drawing),
                    f"doalg does not read <{drawing.tag}>, which may draw an arrowhead or a hidden node. "
                    "Remove it, or save the graph from yEd's desktop editor.",
                )
            labels = [text for part in drawing if part.tag.endswith("Label") and (text := (part.text or "").strip())]
            yield from (("text" if place else "label", text) for place, text in enumerate(labels))
            for part in drawing:
                yield from ((key, part.get(name)) for name, key in _YED.get(part.tag, {}).items())
                if part.tag == "Geometry":
                    yield "graphics", (part.get("x"), part.get("y"))
                elif part.tag == "Arrows":
                    yield "dir", "both"


def read(text: str) -> MixedGraph:
    document = _Document(XmlTree(text, "GraphML"))
    if document.root.tag != "graphml":
        raise document.line(document.root).error(
            f"This XML is <{document.root.tag}>, and of XML doalg reads GraphML, XDSL and XMLBIF. "
            "Export the graph as DOT or, from Tetrad, as text."
        )
    if len(graphs := list(document.root.iter("graph"))) != 1:
        raise ParseError(
            f"This GraphML holds {len(graphs)} graphs, side by side or nested. Save one graph, without groups."
        )
    graph = graphs[0]
    sketch = Sketch(attributes=attributes_in(document.attributes(graph, "id", "edgedefault"), document.line(graph)))
    for element in graph:
        place = document.line(element)
        if element.tag not in ("node", "edge", "data", "desc"):
            raise refusal(place, f"doalg does not read <{element.tag}>. Write each edge as an <edge> of two nodes.")
        for child in element if element.tag in ("node", "edge") else ():
            if child.tag not in ("data", "desc", "port"):
                raise refusal(place, f"doalg does not read <{child.tag}> in this <{element.tag}>. Write it as <data>.")
        if element.tag == "node":
            sketch.describe(document.required(element, "id"), document.attributes(element, "id"), place)
        elif element.tag == "edge":
            a, b = (document.required(element, end) for end in ("source", "target"))
            attrs = document.attributes(element, "id", "source", "target", "directed")
            directed = element.get("directed", str(graph.get("edgedefault") == "directed")).lower() in ("true", "1")
            sketch.links.append(Link(a, b, "-->" if directed else "---", attrs, place))
    return understand(sketch)
