"""What the formats that are read line by line share."""

import re
from collections.abc import Collection
from typing import NamedTuple

from doalg.errors import DoalgError, ParseError, listed, propose


class SourceLine(NamedTuple):
    form: str
    number: int
    text: str

    def error(self, message: str, kind: type[DoalgError] = ParseError) -> DoalgError:
        error = kind(f"In the {self.form}, line {self.number}:\n  {self.text[:100]}\n{message}")
        error.line = self.number
        return error

    def skip(self) -> None:
        """Pass over a title or a note, but not over an edge."""
        if re.search(r"\S\s+(<?--?>|<--?|[-<o]-[->o]|--)\s+\S", self.text):
            raise self.error("This edge stands outside the list of edges. Move it there, or start the line with #.")

    def node(self, name: str, declared: Collection[str]) -> str:
        """A name that this line uses. Where a format declares its nodes, any other name is a slip."""
        if name not in declared:
            raise self.error(f"{name[:100]} is not among the declared nodes. {propose(name[:100], declared)}")
        return name


def lines_of(text: str, form: str) -> list[SourceLine]:
    """The lines that are neither blank nor comments, stripped."""
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    return [SourceLine(form, number, line) for number, line in stripped if line and not line.startswith("#")]


def sections_of(text: str, form: str, heading: str, *needed: str) -> dict[str, list[SourceLine]]:
    """The lines under each that matches `heading`, by that line in lower case. Those above the first are under ""."""
    sections: dict[str, list[SourceLine]] = {"": []}
    title = ""
    for line in lines_of(text, form):
        if not re.fullmatch(heading, line.text):
            sections[title].append(line)
        elif (title := " ".join(line.text.lower().split())) in sections:
            raise line.error("This section comes twice, as if a second graph starts here. Keep one graph in a file.")
        else:
            line.skip()
            sections[title] = []
    if any(title.lower() not in sections for title in needed):
        raise ParseError(f"A {form} needs the lines {listed(needed)}, each on its own.")
    return sections
