"""Tetrad's text, which causal-learn prints too: "Graph Nodes:", then "Graph Edges:"."""

import re

from doalg.errors import ParseError
from doalg.formats.line_based import SourceLine, lines_of
from doalg.formats.sketch import Link, Remark, Sketch
from doalg.formats.vocabulary import ARROWS

_ARROW = re.compile(r"\s([-<o]-[->o])\s")
_NUMBER = re.compile(r"^[0-9]+\.\s+")
# After an edge may come how often each kind of edge arose in resampling, and its properties in a PAG.
_RESAMPLED = re.compile(r"(?:\[[^\[\]]*+\]: ?[-0-9.,Ee]++[; ]*+)*+(?:(?:dd|nl|pd|pl)\b[; ]*+)*+")
_OF_A_PAG = re.compile(r" (?:dd|nl|pd|pl)(?:$|[\];])| o-[->o] | [-<]-o ")
_BRACKETS = {"()": "latent", "[]": "selected"}
_PAG = [("class", "pag")]


def _sections(text: str) -> dict[str, list[SourceLine]]:
    sections: dict[str, list[SourceLine]] = {"": []}
    section = sections[""]
    for line in lines_of(text, "Tetrad graph"):
        heading = " ".join(line.text.lower().split())
        if heading in sections:
            raise line.error("A second graph starts here. Keep one graph in a file.")
        if heading.endswith(":"):
            line.skip()
            section = sections[heading] = []
        else:
            section.append(line)
    if not {"graph nodes:", "graph edges:"} <= sections.keys():
        raise ParseError('A Tetrad graph needs the lines "Graph Nodes:" and "Graph Edges:", each on its own.')
    return sections


def read(text: str) -> Sketch:
    sections = _sections(text)
    sketch = Sketch(naming="keys", explicit=True)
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
                sketch.remarks.append(Remark(_PAG, line))
            second, rest = re.split(r"(?= \[| (?:dd|nl|pd|pl)\b|$)", second, maxsplit=1)
            if not _RESAMPLED.fullmatch(rest.strip()):
                raise line.error(f"doalg does not know what {rest.strip()!r:.40} says about this edge. Remove it.")
        a, b = (names[line.node(name, names)] for name in (first, second))
        sketch.links.append(Link(a, b, ARROWS[arrow], place=line))
    for heading, lines in sections.items():
        if lines and "underline" in heading:
            sketch.remarks.append(Remark(_PAG, lines[0]))
        elif lines:
            sketch.remarks.append(Remark([(heading.rstrip(":"), lines[0].text)], lines[0]))
        for line in lines:
            line.skip()
    return sketch
