"""Nodes and links with their attributes as a file words them. `meaning` makes a mixed graph of them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from doalg.formats.vocabulary import Attribute, KeyValues, attributes_in
from doalg.graph.mixed import Ends, Location

# Defaults are copied to every node or edge that they apply to, so their number has a limit.
MOST_ATTRIBUTES = 500


class Link(NamedTuple):
    """`ends` are what the format's own syntax says. Attributes may say more."""

    first: Hashable
    second: Hashable
    ends: Ends = "-->"
    attributes: KeyValues = ()
    place: Location | None = None


@dataclass
class Sketch:
    """The end of a link need not be among `nodes`. `attributes` are those of the whole graph."""

    nodes: dict[Hashable, list[Attribute]] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    attributes: list[Attribute] = field(default_factory=list)
    # The names that are not the nodes' keys. None leaves it open: labels serve if all keys are serial numbers.
    names: dict[Hashable, str] | None = None
    # The format has its own sign for each kind of edge, so an edge's looks are only looks.
    explicit: bool = False
    # DOT's `strict`: links with the same first and second node are one edge.
    strict: bool = False
    # Nodes that are declared as doalg's own DOT declares a measured one, so that their names raise no doubt.
    declared: set[str] = field(default_factory=set)

    def describe(self, node: Hashable, attributes: KeyValues = (), place: Location | None = None) -> None:
        self.nodes.setdefault(node, []).extend(attributes_in(attributes, place))

    def mark(self, mark: str, nodes: Iterable[Hashable]) -> None:
        for node in nodes:
            self.describe(node, [(mark, "yes")])
