"""What the formats that are read line by line share."""

import re
from collections.abc import Collection
from typing import NamedTuple

from doalg.errors import ParseError, propose


class SourceLine(NamedTuple):
    form: str
    number: int
    text: str

    def __str__(self) -> str:
        return f"In the {self.form}, line {self.number}:\n  {self.text[:100]}"

    def error(self, mend: str) -> ParseError:
        return ParseError(f"{self}\n{mend}")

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
