"""The text of causalfusion: <NODES>, <EDGES> and <TASK>. Here, unlike anywhere else, -- is bidirected."""

import re

from doalg.formats.line_based import sections_of
from doalg.formats.meaning import understand
from doalg.formats.sketch import Link, Sketch
from doalg.formats.vocabulary import ARROWS
from doalg.graph.mixed import MixedGraph
from doalg.syntax.graphs import position_of

_NODE = re.compile(r'(\S++)(?:\s++"([^"]*+)")?(?:\s++([a-zA-Z]++))?(?:\s++([-+.0-9]++,\s*+[-+.0-9]++))?')
# The number at the end is the edge's curvature.
_EDGE = re.compile(r"(\S++)\s++(->|<-|<->|--)\s++(\S++)(?:\s++[-+]?[.0-9]++)?")
_KINDS = {"": None, "basic": None, "latent": "latent", "sb": "selected"}
_ROLES = {"treatment": "exposure", "outcome": "outcome", "adjusted": "adjusted"}


def read(text: str) -> MixedGraph:
    sections = sections_of(text, "causalfusion graph", r"<\w+>", "<NODES>", "<EDGES>")
    sketch = Sketch(names={}, explicit=True)
    for heading, lines in sections.items():
        if lines and heading not in ("", "<nodes>", "<edges>", "<task>"):
            raise lines[0].error(
                f"doalg does not read {heading.upper()}. Remove it, and give that as data beside the query."
            )
    for line in sections[""]:
        line.skip()
    nodes = set()
    for line in sections.pop("<nodes>"):
        if not (node := _NODE.fullmatch(line.text)) or (kind := (node[3] or "").lower()) not in _KINDS:
            raise line.error('A node is a name without spaces, then perhaps a "label", latent or sb, and x,y.')
        nodes.add(node[1])
        sketch.describe(
            node[1], [("label", node[2]), ("caption", node[2]), ("graphics", position_of(node[4] or ""))], line
        )
        if mark := _KINDS[kind]:
            sketch.mark(mark, [node[1]])
    for line in sections.pop("<edges>"):
        if not (edge := _EDGE.fullmatch(line.text)):
            raise line.error("An edge is written X -> Y, or X -- Y for a hidden common cause.")
        ends = ARROWS[edge[2].replace("--", "<->")]
        sketch.links.append(Link(line.node(edge[1], nodes), line.node(edge[3], nodes), ends, place=line))
    for line in sections.pop("<task>", []):
        role, _, names = line.text.partition(":")
        if not (mark := _ROLES.get(role.strip().lower())):
            raise line.error("doalg reads the lines treatment:, outcome: and adjusted:. Put the rest in the query.")
        sketch.mark(mark, [line.node(name, nodes) for name in names.replace(",", " ").split()])
    return understand(sketch)
