"""DAGitty's first format: a line for each node, a blank line, then lists of children or a matrix."""

import re
from collections.abc import Collection
from itertools import pairwise
from urllib.parse import unquote

from doalg import limits
from doalg.errors import ParseError
from doalg.formats.line_based import SourceLine, lines_of
from doalg.formats.meaning import understand
from doalg.formats.sketch import Link, Sketch
from doalg.graph.mixed import MixedGraph
from doalg.syntax.graphs import position_of

_NODE = re.compile(r"(.+?) ([0-9]+|[EOAU]{1,4})(?: @(\S+))?")
_MARKS = {"E": "exposure", "O": "outcome", "A": "adjusted", "U": "latent"}
_LONGEST_NAME = 20


def _names(line: SourceLine, nodes: Collection[str]) -> list[str]:
    """A name may hold spaces, so words gather until they spell one. An @x,y bends the edge before it."""
    names: list[str] = []
    words: list[str] = []
    for word in line.text.split():
        if not word.startswith("@"):
            words.append(unquote(word))
            if (name := " ".join(words)) in nodes:
                names.append(name)
                words = []
            elif len(words) > _LONGEST_NAME:
                break
    return [*names, line.node(words[0], nodes)] if words else names


def _matrix(rows: list[SourceLine], nodes: list[str]) -> list[Link]:
    edges: list[Link] = []
    for cause, row in zip(nodes, rows, strict=False):
        if not len(cells := row.text.split()) == len(rows) == len(nodes):
            raise row.error(f"The matrix needs {len(nodes)} rows of {len(nodes)} numbers, one for each node.")
        edges += [Link(cause, effect, place=row) for effect, cell in zip(nodes, cells, strict=True) if cell != "0"]
        limits.require(len(edges), limits.EDGES, "edges")
    return edges


def read(text: str) -> MixedGraph:
    lines = lines_of(text, "DAGitty code of the older kind")
    if not (count := next((i for i, (a, b) in enumerate(pairwise(lines), 1) if b.number > a.number + 1), 0)):
        raise ParseError(
            "This looks like DAGitty code of the older kind, without the blank line between its nodes and its edges. "
            'Add that line or, in graph text, write arrows, and quotes around a name with spaces: "Dose 1" -> Y.'
        )
    sketch = Sketch(names={}, explicit=True)
    nodes: dict[str, None] = {}
    for line in lines[:count]:
        if not (node := _NODE.fullmatch(" ".join(line.text.split()))) or (node[3] and not position_of(node[3])):
            raise line.error("A node is its name, then 1 or its marks (E, O, A, U), then perhaps @x,y.")
        nodes[name := unquote(node[1])] = None
        marks = [(_MARKS[letter], "yes") for letter in node[2] if letter in _MARKS]
        sketch.describe(name, [*marks, ("graphics", position_of(node[3] or ""))], line)
    if all(re.fullmatch(r"[01\s]+", line.text) for line in lines[count:]):
        sketch.links = _matrix(lines[count:], list(nodes))
        return understand(sketch)
    lists = [(line, _names(line, nodes)) for line in lines[count:]]
    edges = {(names[0], child): line for line, names in lists for child in names[1:]}
    # Each of two nodes lists the other when they share a hidden cause.
    sketch.links = [Link(a, b, "<->" if (b, a) in edges else "-->", place=line) for (a, b), line in edges.items()]
    return understand(sketch)
