"""What a reader saw: nodes and links with their attributes and places. `meaning` makes a diagram of it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from doalg.errors import GraphError, pointed
from doalg.formats.line_based import SourceLine

# The marks at an edge's two ends, as in Tetrad: at each a tail (-), an arrowhead or a circle (o).
Ends = Literal["-->", "<--", "<->", "---", "o->", "<-o", "o-o", "o--", "--o"]
# Keys and values as they were written. A key may come twice.
Attributes = Sequence[tuple[object, object]]
# Defaults are copied to every node or edge that they apply to, so their number has a limit.
MOST_ATTRIBUTES = 500


class Span(NamedTuple):
    """A place in the text of a language with a grammar."""

    form: str
    text: str
    start: int
    width: int

    def __str__(self) -> str:
        return f"In the {self.form}, {pointed(self.text, self.start, self.width)}"


# An object has no places, so there the names of the nodes must do.
Location = SourceLine | Span | None


def refusal(place: Location, message: str) -> GraphError:
    return GraphError(f"{place}\n{message}" if place else message)


class Link(NamedTuple):
    """`ends` are what the format's own syntax says. Attributes may say more."""

    first: Hashable
    second: Hashable
    ends: Ends = "-->"
    attributes: Attributes = ()
    place: Location = None


class Remark(NamedTuple):
    """The attributes that one statement gives a node, or the whole graph."""

    attributes: Attributes
    place: Location = None


@dataclass
class Sketch:
    """A mixed graph, not yet checked. `nodes` lists every end of a link."""

    nodes: dict[Hashable, list[Remark]] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    # What names a node: its key, its label, or its label where all keys are serial numbers.
    naming: Literal["keys", "labels", "either"] = "either"
    # The format has its own sign for each kind of edge, so an edge's looks are only looks.
    explicit: bool = False
    # DOT's `strict`: links with the same first and second node are one edge.
    strict: bool = False
    # Nodes that are declared as doalg's own DOT declares a measured one, so that their names raise no doubt.
    declared: set[str] = field(default_factory=set)
    # For a matrix, whether anyone said which way it points.
    rows: Literal["given", "assumed"] | None = None

    @classmethod
    def of(cls, nodes: Iterable[Hashable], links: Iterable[Link]) -> "Sketch":
        sketch = cls({node: [] for node in nodes}, list(links))
        for link in sketch.links:
            sketch.nodes.setdefault(link.first, [])
            sketch.nodes.setdefault(link.second, [])
        return sketch

    def describe(self, node: Hashable, attributes: Attributes, place: Location = None) -> None:
        remarks = self.nodes.setdefault(node, [])
        if attributes:
            remarks.append(Remark(attributes, place))

    def mark(self, mark: str, nodes: Iterable[Hashable]) -> None:
        for node in nodes:
            self.describe(node, [(mark, "yes")])
