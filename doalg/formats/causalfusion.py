"""The text of causalfusion: <NODES>, <EDGES> and <TASK>. Here, unlike anywhere else, -- is bidirected."""

import re

from doalg.errors import ParseError
from doalg.formats.line_based import SourceLine, lines_of
from doalg.formats.sketch import Link, Sketch
from doalg.formats.vocabulary import ARROWS
from doalg.syntax.graphs import position_of

_NODE = re.compile(r'(\S++)(?:\s++"([^"]*+)")?(?:\s++([a-zA-Z]++))?(?:\s++([-+.0-9]++,\s*+[-+.0-9]++))?')
# The number at the end is the edge's curvature.
_EDGE = re.compile(r"(\S++)\s++(->|<-|<->|--)\s++(\S++)(?:\s++[-+]?[.0-9]++)?")
_KINDS = {"": None, "basic": None, "latent": "latent", "sb": "selected"}
_ROLES = {"treatment": "exposure", "outcome": "outcome", "adjusted": "adjusted"}


def _sections(text: str) -> dict[str, list[SourceLine]]:
    sections: dict[str, list[SourceLine]] = {}
    heading = ""
    for line in lines_of(text, "causalfusion graph"):
        if re.fullmatch(r"<\w+>", line.text):
            if (heading := line.text.upper()) in sections:
                raise line.error("This section comes twice. Keep one graph in a file.")
            sections[heading] = []
        elif heading in ("<NODES>", "<EDGES>", "<TASK>"):
            sections[heading].append(line)
        elif heading:
            raise line.error(f"doalg does not read {heading}. Remove it, and give that as data beside the query.")
        else:
            line.skip()
    if not {"<NODES>", "<EDGES>"} <= sections.keys():
        raise ParseError("A causalfusion graph needs the lines <NODES> and <EDGES>, each on its own.")
    return sections


def read(text: str) -> Sketch:
    sections = _sections(text)
    sketch = Sketch(naming="keys", explicit=True)
    nodes = set()
    for line in sections["<NODES>"]:
        if not (node := _NODE.fullmatch(line.text)) or (kind := (node[3] or "").lower()) not in _KINDS:
            raise line.error('A node is a name without spaces, then perhaps a "label", latent or sb, and x,y.')
        nodes.add(node[1])
        sketch.describe(
            node[1], [("label", node[2]), ("caption", node[2]), ("graphics", position_of(node[4] or ""))], line
        )
        if mark := _KINDS[kind]:
            sketch.mark(mark, [node[1]])
    for line in sections["<EDGES>"]:
        if not (edge := _EDGE.fullmatch(line.text)):
            raise line.error("An edge is written X -> Y, or X -- Y for a hidden common cause.")
        ends = ARROWS[edge[2].replace("--", "<->")]
        sketch.links.append(Link(line.node(edge[1], nodes), line.node(edge[3], nodes), ends, place=line))
    for line in sections.get("<TASK>", ()):
        role, _, names = line.text.partition(":")
        if not (mark := _ROLES.get(role.strip().lower())):
            raise line.error("doalg reads the lines treatment:, outcome: and adjusted:. Put the rest in the query.")
        sketch.mark(mark, [line.node(name, nodes) for name in names.replace(",", " ").split()])
    return sketch
