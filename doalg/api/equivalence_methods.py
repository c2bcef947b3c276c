"""A public graph's classes, and a class's members. Every command imports this, so the methods import on use."""

from collections.abc import Iterator
from typing import Self

from doalg.api.structure import Structure
from doalg.graph.classes import GraphClass
from doalg.graph.diagram import Names


class Equivalence(Structure):
    """The methods of `Graph` that go between one diagram and a class of them."""

    def equivalence_class(self) -> Self:
        """The CPDAG or, if anything is hidden, the PAG: all the graphs that imply the same independences."""
        from doalg.graph.equivalence import equivalence_class

        return type(self)(equivalence_class(self._timeless("An equivalence class")))

    def mag(self) -> Self:
        """The maximal ancestral graph over the observed nodes."""
        from doalg.graph.equivalence import mag_of

        return type(self)(mag_of(self._timeless("A MAG")))

    def closed(self) -> Self:
        """A PDAG with every edge directed that Meek's rules direct. A class that has no member is refused."""
        from doalg.graph.closing import closed

        return type(self)(closed(self._graph)) if isinstance(self._graph, GraphClass) else self

    def mended(self) -> Self:
        """For a class that has no member, a near one that has some. It is a guess, made without the data."""
        from doalg.graph.closing import with_members

        return type(self)(with_members(self._graph)) if isinstance(self._graph, GraphClass) else self

    def members(self) -> Iterator[Self]:
        """One by one, a PDAG's DAGs, a PAG's MAGs, or the graphs with a given MAG. A DAG is its own only member."""
        from doalg.graph.membership import members_of

        return map(type(self), members_of(self._timeless("`members`")))

    def count_members(self, budget: int = 1000) -> int:
        """How many `members` there are. `budget` limits the work where it can be exponential: not for a CPDAG."""
        from doalg.graph.membership import count_members

        return count_members(self._timeless("`count_members`"), budget)

    def possible_ancestors(self, names: Names) -> tuple[str, ...]:
        """The nodes `names` themselves, and all that are an ancestor of one of them in some member."""
        from doalg.graph.closing import closed

        if not isinstance(graph := self._timeless("`possible_ancestors`"), GraphClass):
            return graph.ancestors(names)
        return graph.named(closed(graph).edges.possible_ancestors(graph.numbers(names)))

    def possible_descendants(self, names: Names) -> tuple[str, ...]:
        """The nodes `names` themselves, and all that are a descendant of one of them in some member."""
        from doalg.graph.closing import closed

        if not isinstance(graph := self._timeless("`possible_descendants`"), GraphClass):
            return graph.descendants(names)
        return graph.named(closed(graph).edges.possible_descendants(graph.numbers(names)))
