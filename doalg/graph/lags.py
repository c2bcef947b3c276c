"""A graph that repeats over time: its nodes are variables, and an edge may lead from each period to a later one."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, Literal, NamedTuple

from doalg import limits
from doalg.errors import GraphError
from doalg.graph.diagram import Diagram, NamedNodes, Names, Pair, Parts
from doalg.graph.mixed import MixedGraph, diagram_of, refusal
from doalg.graph.period_names import numbered_name, timed

LONGEST_LAG = 400


class LaggedEdge(NamedTuple):
    """An edge from the node `earlier` in each period to the node `later`, `lag` periods on. `ends` is its arrow."""

    earlier: str
    ends: Literal["-->", "<->"]
    later: str
    lag: int


class LaggedGraph(NamedNodes):
    """`present` has every variable, their marks, and the edges within one period. `lagged` has all the other edges."""

    kind: Literal["lagged"] = "lagged"
    present: Diagram
    lagged: tuple[LaggedEdge, ...]

    def __init__(self, present: Diagram, lagged: Iterable[LaggedEdge]) -> None:
        index = present.index
        edges = sorted(set(lagged), key=lambda edge: (edge.lag, edge.ends, index[edge.earlier], index[edge.later]))
        vars(self).update(present.marks, nodes=present.nodes, index=index, positions=present.positions)
        vars(self).update(rows_assumed=present.rows_assumed, present=present, lagged=tuple(edges))

    def __reduce__(self) -> tuple[Any, ...]:
        return LaggedGraph, (self.present, self.lagged)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LaggedGraph) and (self.present, self.lagged) == (other.present, other.lagged)

    def __hash__(self) -> int:
        return hash((self.present, self.lagged))

    @property
    def longest_lag(self) -> int:
        return self.lagged[-1].lag

    @property
    def all_edges(self) -> list[LaggedEdge]:
        """Those within a period too, with a lag of 0."""
        edges = [LaggedEdge(a, "-->", b, 0) for a, b in self.present.directed]
        edges += [LaggedEdge(a, "<->", b, 0) for a, b in self.present.bidirected]
        return [*edges, *self.lagged]

    def marked(self, **marks: Names) -> "LaggedGraph":
        return LaggedGraph(self.present.marked(**marks), self.lagged)

    def over(self, periods: range, name: Callable[[str, int], str]) -> Parts:
        """Each variable in each of the periods, with the edges among them. Only the hidden ones are marked."""
        edges = self.all_edges
        limits.require(len(periods) * len(self.nodes), limits.NODES, "nodes")
        limits.require(sum(len(periods[edge.lag :]) for edge in edges), limits.EDGES, "edges")
        pairs: dict[str, list[Pair]] = {"-->": [], "<->": []}
        for earlier, ends, later, lag in edges:
            pairs[ends] += [(name(earlier, period - lag), name(later, period)) for period in periods[lag:]]
        nodes = [name(variable, period) for period in periods for variable in self.nodes]
        latent = [name(variable, period) for period in periods for variable in self.latent]
        return Parts(nodes, pairs["-->"], pairs["<->"], {"latent": latent}, rows_assumed=self.rows_assumed)


def unrolled(graph: LaggedGraph | Diagram, periods: int) -> Diagram:
    """A study that starts at period 0. An outcome is marked in its last period, and any other mark is in all."""
    if isinstance(periods, bool) or not hasattr(periods, "__index__") or periods < 1:
        raise GraphError(f"A study has a whole number of periods, 1 or more, and not {periods!r:.40}.", "unroll")
    limits.require(periods, limits.NODES, "periods")
    if isinstance(graph, Diagram):
        raise GraphError("This graph has no lags to unroll. Give an edge one, as in X -> Y [lag=1].", "unroll")
    marks = {
        mark: [numbered_name(name, period) for name in names for period in range(periods)]
        for mark, names in graph.marks.items()
    }
    marks["outcome"] = [numbered_name(name, periods - 1) for name in graph.outcome]
    return Diagram(graph.over(range(periods), numbered_name)._replace(marks=marks))


def lagged_of(graph: MixedGraph, latent: Collection[str] = ()) -> LaggedGraph:
    """Of a mixed graph that has only directed and bidirected edges, some of them with lags."""
    lagged, within = [], []
    for index, (a, ends, b, lag) in enumerate(graph.edges):
        if lag is None:
            within.append(index)
            continue
        if not (1 <= lag.steps <= LONGEST_LAG and lag.steps % 1 == 0):
            raise refusal(
                graph.place_of(index),
                f"The edge between {a} and {b} has {lag.key}={lag.steps:g}, but a lag counts the periods from the "
                f"cause to the effect: a whole number from 0 to {LONGEST_LAG}.",
            )
        if dated := [parts for parts in map(timed, (a, b)) if parts]:
            raise refusal(
                graph.place_of(index),
                f"{dated[0].called(dated[0].variable)} names a period, but an edge with a lag joins two variables in "
                f"every period. Write {dated[0].variable}.",
            )
        earlier, later = (b, a) if ends == "<--" else (a, b)
        lagged.append(LaggedEdge(earlier, "<->" if ends == "<->" else "-->", later, int(lag.steps)))
    limits.require(len(lagged), limits.EDGES, "edges")
    present = graph._replace(
        nodes={*graph.nodes}.union(*((edge.earlier, edge.later) for edge in lagged)),
        edges=[graph.edges[index] for index in within],
        place_of=lambda index: graph.place_of(within[index]),
    )
    return LaggedGraph(diagram_of(present, latent), lagged)
