"""The model strings of bnlearn: [A][B][C|A:B]."""

import re

from doalg.formats.line_based import lines_of
from doalg.formats.meaning import understand
from doalg.formats.sketch import Link, Sketch
from doalg.graph.mixed import MixedGraph

_FAMILY = re.compile(r"\[([^\[\]|]++)(?:\|([^\[\]|]++))?\]\s*+")


def read(text: str) -> MixedGraph:
    families = []
    for line in lines_of(text, "bnlearn model string"):
        # R prints a string in quotes, after [1].
        model = re.sub(r'^(?:\[1\]\s*)?"(.*)"$', r"\1", line.text)
        if rest := _FAMILY.sub("", model):
            raise line.error(f"Found {rest[:30]!r}, but expected a node and its parents, as in [C|A:B].")
        families += [(line, node.strip(), parents) for node, parents in _FAMILY.findall(model)]
    nodes = dict.fromkeys(node for _, node, _ in families)
    sketch = Sketch({node: [] for node in nodes})
    for line, node, parents in families:
        if parents:
            sketch.links += [Link(line.node(name.strip(), nodes), node, place=line) for name in parents.split(":")]
    return understand(sketch)
