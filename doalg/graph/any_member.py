"""A diagram of which only the class is known: the graph of a problem that is posed on a PDAG, a MAG or a PAG."""

from collections.abc import Container, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, Self

from doalg.graph.classes import AnyGraph, GraphClass, one_diagram
from doalg.graph.diagram import Diagram, Names
from doalg.graph.edges import closure
from doalg.graph.masks import Masks

if TYPE_CHECKING:
    from doalg.graph.closing import ClosedClass
    from doalg.graph.pag_masks import PagMasks


class AnyMember(Diagram):
    """It has nodes and marks, and its ancestors and descendants are those of some member.

    It has no edges of its own: code that asks for them refuses the class by name, and so cannot take it for one member.
    """

    written: GraphClass
    whole: "ClosedClass"

    def __init__(self, written: GraphClass) -> None:
        from doalg.graph.closing import closed

        vars(self).update(written.marks, nodes=written.nodes, index=written.index, positions=written.positions)
        vars(self).update(rows_assumed=written.rows_assumed, written=written, whole=closed(written))

    def __getattr__(self, name: str) -> Any:
        if name in ("edges", "masks"):
            one_diagram(self.written)
        raise AttributeError(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return AnyMember, (self.written,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyMember) and self.written == other.written

    def __hash__(self) -> int:
        return hash(self.written)

    def ancestors(self, names: Names) -> tuple[str, ...]:
        return self.named(self.whole.edges.possible_ancestors(self.numbers(names)))

    def descendants(self, names: Names) -> tuple[str, ...]:
        return self.named(self.whole.edges.possible_descendants(self.numbers(names)))

    def marked(self, **marks: Names) -> Self:
        return type(self)(self.written.marked(**marks))

    def cut(self, into: Names = (), out_of: Names = ()) -> NoReturn:
        """Surgery is how a policy is checked."""
        one_diagram(self.written, "A policy")
        raise AssertionError("a class is always refused")

    @cached_property
    def member_masks(self) -> Masks:
        from doalg.graph.ancestral import masks_of

        return masks_of(self.whole.member, hide=False)

    @cached_property
    def pag_masks(self) -> "PagMasks":
        from doalg.graph.pag_masks import pag_masks

        return pag_masks(self.whole, self.member_masks)


def any_member(graph: AnyGraph) -> Diagram:
    """The graph as a problem holds it. The result is kept with a class."""
    if isinstance(graph, Diagram):
        return graph
    found: AnyMember | None = vars(graph).get("_any_member")
    if found is None or found.written is not graph:
        found = vars(graph)["_any_member"] = AnyMember(graph)
    return found


def as_written(graph: Diagram) -> AnyGraph:
    """The graph that a problem was posed on."""
    return graph.written if isinstance(graph, AnyMember) else graph


def one_member(graph: Diagram) -> Diagram:
    """The graph itself, or one member of its class."""
    return graph.whole.member if isinstance(graph, AnyMember) else graph


def causes_of(graph: Diagram, nodes: Iterable[int], avoid: Container[int] = ()) -> set[int]:
    """The nodes, and all with a directed path to one of them that avoids `avoid`; in a class, in some member."""
    if isinstance(graph, AnyMember):
        return graph.whole.edges.possible_ancestors(nodes, avoid)
    return closure(nodes, graph.edges.parents, avoid)
