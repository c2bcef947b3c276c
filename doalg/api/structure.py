"""What a public graph says of its own shape, in names. The numbered diagram that algorithms use stays inside."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from doalg.errors import GraphError
from doalg.graph.classes import AnyGraph, GraphClass, WrittenGraph, one_diagram, without_lags
from doalg.graph.diagram import Diagram, Names, Pair, Path
from doalg.graph.lags import LaggedEdge, unrolled
from doalg.graph.links import within_a_period
from doalg.graph.mixed import Ends


class Structure:
    """The parts of a `Graph`, and the methods that walk and change them.

    Attributes:
        kind: "dag" for one graph, "lagged" for one that repeats over time, and "pdag", "mag" or "pag" for a class.
        nodes: The names, causes first, in an order that does not depend on how the graph was written. A class has them
            in the order of their names.
        positions: Where to draw each node that has a position, as x and y.
        latent: The hidden nodes.
        exposure: The nodes that are marked as the treatment.
        outcome: The nodes that are marked as the outcome.
        adjusted: The nodes that every adjustment set must hold.
        selected: The selection nodes. The sample has only the units for which these are 1.
        population: The nodes that say which population a unit is from. The target has them at 0.
    """

    _graph: WrittenGraph
    kind: Literal["dag", "lagged", "pdag", "mag", "pag"]
    nodes: tuple[str, ...]
    positions: Mapping[str, tuple[float, float]]
    latent: frozenset[str]
    exposure: frozenset[str]
    outcome: frozenset[str]
    adjusted: frozenset[str]
    selected: frozenset[str]
    population: frozenset[str]

    def __init__(self, graph: WrittenGraph) -> None:
        vars(self).update(graph.marks, _graph=graph, kind=graph.kind, nodes=graph.nodes, positions=graph.positions)

    def _one(self, what: str) -> Diagram:
        """The one diagram that `what` needs. A class is refused."""
        return one_diagram(self._graph, what)

    def _timeless(self, what: str) -> AnyGraph:
        """The diagram or the class that `what` needs. Lags are refused."""
        return without_lags(self._graph, what)

    @property
    def _member(self) -> Diagram:
        """A diagram with the same separations: the graph itself, or a member of its class."""
        if isinstance(graph := self._timeless("A question about separation"), Diagram):
            return graph
        from doalg.graph.closing import closed

        return closed(graph).member

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A graph cannot be changed. Its methods return new graphs.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._graph,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Structure) and self._graph == other._graph

    def __hash__(self) -> int:
        return hash(self._graph)

    @property
    def directed(self) -> tuple[Pair, ...]:
        """Each cause with its effect; with lags, within one period."""
        return within_a_period(self._graph)[0].directed

    @property
    def bidirected(self) -> tuple[Pair, ...]:
        """The pairs that share a hidden cause; with lags, within one period."""
        return within_a_period(self._graph)[0].bidirected

    @property
    def lagged(self) -> tuple[LaggedEdge, ...]:
        """The edges from one period to a later one, each as `earlier`, `ends`, `later` and `lag`."""
        return tuple(within_a_period(self._graph)[1])

    @property
    def undirected(self) -> tuple[Pair, ...]:
        """In a class, the pairs joined by `--`."""
        return self._pairs("---")

    @property
    def circle_arrow(self) -> tuple[Pair, ...]:
        """In a PAG, the pairs joined by `@->`, with the circle at the first."""
        return self._pairs("o->")

    @property
    def circle_circle(self) -> tuple[Pair, ...]:
        """In a PAG, the pairs joined by `@-@`."""
        return self._pairs("o-o")

    def _pairs(self, ends: Ends) -> tuple[Pair, ...]:
        return self._graph.pairs(ends) if isinstance(self._graph, GraphClass) else ()

    @property
    def observed(self) -> tuple[str, ...]:
        """The nodes that are not marked latent."""
        return self._graph.observed

    def parents(self, name: str) -> tuple[str, ...]:
        """The direct causes of the node `name`."""
        return self._one("`parents`").parents(name)

    def children(self, name: str) -> tuple[str, ...]:
        """The direct effects of the node `name`."""
        return self._one("`children`").children(name)

    def ancestors(self, names: Names) -> tuple[str, ...]:
        """The nodes `names` themselves, and all with a directed path to one of them."""
        return self._one("`ancestors`").ancestors(names)

    def descendants(self, names: Names) -> tuple[str, ...]:
        """The nodes `names` themselves, and all with a directed path from one of them."""
        return self._one("`descendants`").descendants(names)

    def districts(self) -> tuple[tuple[str, ...], ...]:
        """The c-components: the observed nodes, grouped by the hidden common causes that link them."""
        return self._one("`districts`").districts()

    def open_path(self, first: Names, second: Names, given: Names = ()) -> Path | None:
        """A shortest path from `first` to `second` that `given` leaves open, or None when it blocks them all.

        In a class it is a path of one member: they all have the same separations.
        """
        return self._member.open_path(*self._disjoint(first, second, given))

    def separated(self, first: Names, second: Names, given: Names = ()) -> bool:
        """Whether `given` blocks every path between `first` and `second` (d-separation, or m-separation)."""
        return self._member.edges.separated(*self._disjoint(first, second, given))

    def _disjoint(self, first: Names, second: Names, given: Names) -> tuple[set[int], set[int], set[int]]:
        graph = self._member
        a, b, c = graph.numbers(first), graph.numbers(second), graph.numbers(given)
        if shared := graph.named(a & b | a & c | b & c):
            raise GraphError(f"{shared[0]} stands in two of the sets. Keep it in one.")
        return a, b, c

    def cut(self, into: Names = (), out_of: Names = ()) -> Self:
        """The graph without the edges that point at `into`, and without the directed edges that leave `out_of`."""
        return type(self)(self._one("`cut`").cut(into, out_of))

    def marked(self, **marks: Names) -> Self:
        """A copy that has each of `marks` on just the given nodes, as in `graph.marked(latent=["U"])`."""
        return type(self)(self._graph.marked(**marks))

    def unroll(self, periods: int) -> Self:
        """For a graph with lags, the ordinary graph of a study of so many `periods`: X[0], X[1] and so on."""
        graph = self._graph
        return type(self)(unrolled(one_diagram(graph, "`unroll`") if isinstance(graph, GraphClass) else graph, periods))

    def project(self) -> Self:
        """The latent projection: the observed nodes, with the hidden paths between them as edges."""
        return type(self)(self._one("`project`").project())
