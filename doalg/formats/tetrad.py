"""Tetrad's text, which causal-learn prints too: "Graph Nodes:", then "Graph Edges:". And its JSON."""

import re
from typing import Any

from doalg.errors import ParseError
from doalg.formats.end_marks import ends_of
from doalg.formats.line_based import sections_of
from doalg.formats.meaning import understand
from doalg.formats.sketch import Link, Sketch
from doalg.formats.vocabulary import ARROWS, attributes_in
from doalg.graph.mixed import MixedGraph
from doalg.records import Json

_ARROW = re.compile(r"\s([-<o]-[->o])\s")
_NUMBER = re.compile(r"^[0-9]+\.\s+")
# After an edge may come how often each kind of edge arose in resampling, and its properties in a PAG.
_RESAMPLED = re.compile(r"(?:\[[^\[\]]*+\]: ?[-0-9.,Ee]++[; ]*+)*+(?:(?:dd|nl|pd|pl)\b[; ]*+)*+")
_OF_A_PAG = re.compile(r" (?:dd|nl|pd|pl)(?:$|[\];])| o-[->o] | [-<]-o ")
_BRACKETS = {"()": "latent", "[]": "selected"}
_ENDPOINTS = {"TAIL": "-", "ARROW": ">", "CIRCLE": "o"}
_NODE_TYPES = {"MEASURED": "observed", "LATENT": "latent", "SELECTION": "selected"}
_PAG = [("class", "pag")]


def read(text: str) -> MixedGraph:
    sections = sections_of(text, "Tetrad graph", ".*:", "Graph Nodes:", "Graph Edges:")
    sketch = Sketch(names={}, explicit=True)
    names: dict[str, str] = {}
    for line in sections.pop("graph nodes:"):
        for written in filter(None, map(str.strip, re.split("[;,]", line.text))):
            mark = _BRACKETS.get(written[0] + written[-1])
            name = written[1:-1] if mark else written
            names[written] = names[name] = name
            sketch.describe(name, [(mark, "yes")] if mark else (), line)
    for line in sections.pop("graph edges:"):
        pieces = _ARROW.split(_NUMBER.sub("", " ".join(line.text.split())), maxsplit=1)
        if len(pieces) < 3:
            raise line.error("An edge is written as in: 1. X --> Y")
        first, arrow, second = pieces
        if second not in names:
            if _OF_A_PAG.search(second):
                sketch.attributes += attributes_in(_PAG, line)
            second, rest = re.split(r"(?= \[| (?:dd|nl|pd|pl)\b|$)", second, maxsplit=1)
            if not _RESAMPLED.fullmatch(rest.strip()):
                raise line.error(f"doalg does not know what {rest.strip()!r:.40} says about this edge. Remove it.")
        a, b = (names[line.node(name, names)] for name in (first, second))
        sketch.links.append(Link(a, b, ARROWS[arrow], place=line))
    for heading, lines in sections.items():
        if lines:
            sketch.attributes += attributes_in(
                _PAG if "underline" in heading else [(heading.rstrip(":"), lines[0].text)], lines[0]
            )
        for line in lines:
            line.skip()
    return understand(sketch)


def _constant(value: Any, known: dict[str, str], ordinals: int) -> str:
    """Older versions write a constant's place in its list. The first `ordinals` of `known` stand in that order."""
    if isinstance(value, dict):
        value = dict(enumerate(list(known)[:ordinals]))[value["ordinal"]]
    return known[value]


def from_json(record: Json) -> MixedGraph:
    sketch = Sketch(names={}, explicit=True)
    try:
        for node in record["nodes"]:
            marks = [_constant(node["nodeType"], _NODE_TYPES, 2), *(["selected"] if node.get("selectionBias") else [])]
            sketch.describe(str(node["name"]), [(mark, "yes") for mark in marks])
        for edge in record["edgesSet"]:
            ends = ends_of(*(_constant(edge[end], _ENDPOINTS, 3) for end in ("endpoint1", "endpoint2")))
            sketch.links.append(Link(str(edge["node1"]["name"]), str(edge["node2"]["name"]), ends))
        if record.get("pag") or any(edge.get("properties") for edge in record["edgesSet"]):
            sketch.attributes += attributes_in(_PAG, None)
    except (KeyError, TypeError) as error:
        raise ParseError(
            f"doalg cannot follow this JSON of Tetrad's ({error!s:.60}). Save the graph from Tetrad as text."
        ) from None
    return understand(sketch)
