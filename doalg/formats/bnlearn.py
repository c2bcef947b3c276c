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
    nodes = {node for _, node, _ in families}
    edges = [
        Link(line.node(parent.strip(), nodes), node, place=line)
        for line, node, parents in families
        if parents
        for parent in parents.split(":")
    ]
    return understand(Sketch({node: [] for _, node, _ in families}, edges))
