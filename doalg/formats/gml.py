"""GML, which networkx parses."""

import re
from typing import Any

import networkx as nx

from doalg import limits
from doalg.errors import ParseError
from doalg.formats.meaning import understand
from doalg.formats.networks import from_networkx
from doalg.graph.mixed import MixedGraph

_BRACKETS = re.compile(r'"[^"]*+"|#.*|(\[)|(\])')


def read(text: str) -> MixedGraph:
    depth = 0
    for opens, closes in _BRACKETS.findall(text):
        depth += len(opens) - len(closes)
        limits.require(depth, limits.NESTING, "levels of brackets")
    # networkx takes a line with one quote in it to begin a long string, and then fails on an empty line.
    lines = [line for line in text.splitlines() if line.strip()]
    try:
        network: Any = nx.parse_gml(lines, label="id")
    except Exception as error:  # On a damaged file networkx raises errors of many kinds, its own and Python's.
        raise ParseError(f"This is not valid GML: {error!s:.200}.") from None
    sketch = from_networkx(network)
    sketch.names = {node: str(attrs.get("label", attrs.get("name", node))) for node, attrs in network.nodes(data=True)}
    return understand(sketch)
