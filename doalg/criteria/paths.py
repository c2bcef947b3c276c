"""The paths between two sets of nodes, shortest first, and why each is open or blocked."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cache, cached_property
from heapq import heapify, heappop, heappush
from itertools import count
from operator import itemgetter
from typing import Literal

from doalg.criteria.criterion import require_choice, sides
from doalg.errors import listed
from doalg.graph.diagram import Diagram, Names, Path
from doalg.graph.edges import Edges
from doalg.graph.reach import Trail, breadth_first, distance, open_walks, way_back

KINDS = ("all", "causal", "backdoor")
Shape = Literal["chain", "fork", "collider"]
PathKind = Literal["causal", "backdoor", "noncausal"]
# By whether an arrowhead meets the node from before it, and from after it. The others are chains.
_SHAPES: dict[tuple[bool, bool], Shape] = {(False, False): "fork", (True, True): "collider"}
# Nodes, and the arrow that leads to each. The arrow before a path's first node is empty.
Route = tuple[tuple[int, ...], tuple[str, ...]]
# An arrow, the node that it leads to, and the way on from there.
Hop = tuple[str, int, Trail]


@dataclass(frozen=True, repr=False)
class PathReport:
    """A path, and whether the given nodes block it.

    Attributes:
        path: Its nodes and arrows.
        below: For each inner node, the nearest given node among itself and its descendants, or None.
    """

    path: Path
    below: tuple[str | None, ...]

    @property
    def kind(self) -> PathKind:
        """A "noncausal" path leaves along an arrow, unlike a "backdoor" one, but later turns against one."""
        arrows = self.path.arrows
        if arrows[0] != "->":
            return "backdoor"
        return "causal" if set(arrows) == {"->"} else "noncausal"

    @property
    def junctions(self) -> tuple[tuple[str, Shape], ...]:
        """The inner nodes, each with its shape on the path."""
        inner = zip(self.path.arrows, self.path.nodes[1:], self.path.arrows[1:], strict=False)
        return tuple([(name, _SHAPES.get((before != "<-", after != "->"), "chain")) for before, name, after in inner])

    @cached_property
    def _decided(self) -> tuple[bool, dict[str, str]]:
        """Whether the path is open, and the nodes that decide it with a phrase for each."""
        blocks: dict[str, str] = {}
        opens: dict[str, str] = {}
        for (name, shape), given in zip(self.junctions, self.below, strict=True):
            if shape != "collider":
                if given == name:
                    blocks[name] = f"the given {shape} {name}"
            elif given is None:
                blocks[name] = f"the collider {name}"
            else:
                opens.setdefault(given, name if given == name else f"{given} (a descendant of the collider {name})")
        return not blocks, blocks or opens

    @property
    def open(self) -> bool:
        """Whether the path is open."""
        return self._decided[0]

    @property
    def deciders(self) -> tuple[str, ...]:
        """The nodes that block the path or, when it is open, the given nodes that open its colliders."""
        return tuple(self._decided[1])

    @property
    def reason(self) -> str:
        """A sentence that says why it is open or blocked."""
        is_open, phrases = self._decided
        nodes = listed(phrases.values())
        if not is_open:
            return f"{self.path} is blocked at {nodes}."
        verb = "opens" if len(phrases) == 1 else "open"
        return f"{nodes} {verb} {self.path}." if nodes else f"{self.path} is open."

    def __str__(self) -> str:
        return self.reason

    def __repr__(self) -> str:
        return f"<PathReport: {self.reason}>"


def _given_below(graph: Diagram, given: Set[int]) -> dict[int, str]:
    """For each ancestor of `given`, the nearest given node at or below it."""
    below: dict[int, str] = {}
    for node, child in breadth_first(sorted(given), graph.edges.parents.__getitem__).items():
        below[node] = graph.nodes[node] if child is None else below[child]
    return below


def explain(graph: Diagram, path: Path, given: Set[int]) -> PathReport:
    below = _given_below(graph, given)
    return PathReport(path, tuple([below.get(graph.index[name]) for name in path.nodes[1:-1]]))


class _Routes:
    """The shortest way on to `targets` from every node, keeping clear of `avoided`."""

    def __init__(self, edges: Edges, targets: Set[int], blocked: Set[int], opened: Set[int], avoided: Set[int]) -> None:
        self.blocked, self.opened = blocked | avoided, opened - avoided
        self.by_tail, self.by_head = open_walks(edges, sorted(targets), blocked=self.blocked, opened=self.opened)

    def passes(self, before: str, node: int, after: str) -> bool:
        return node in self.opened if before != "<-" and after != "->" else node not in self.blocked

    def start(self, arrow: str, node: int) -> Trail | None:
        """The shortest way on, for a path that comes to `node` along `arrow`."""
        down = None if node in self.blocked else self.by_tail.get(node)
        up = self.by_head.get(node)
        if up is None or not self.passes(arrow, node, "<-"):
            return down
        return down if down and distance(down) <= distance(up) else up


def path_sides(graph: Diagram, first: Names | None, second: Names | None, given: Names) -> list[set[int]]:
    """The two sets and the given nodes, among which are those marked adjusted or selected."""
    starts, ends, conditions = sides(graph, first, second, given)
    return [starts, ends, conditions | graph.numbers(graph.adjusted | graph.selected) - starts - ends]


def paths(
    graph: Diagram,
    first: Names | None,
    second: Names | None,
    given: Names = (),
    kind: str = "all",
    only_open: bool = False,
) -> Iterator[PathReport]:
    """The paths that touch the two sets at their ends alone, lazily and shortest first."""
    require_choice(kind, KINDS, "a kind of path")
    starts, ends, conditions = path_sides(graph, first, second, given)
    return _search(graph, starts, ends, conditions, kind, only_open)


def _search(
    graph: Diagram, first: Set[int], second: Set[int], given: Set[int], kind: str, only_open: bool
) -> Iterator[PathReport]:
    """Yen's algorithm (1971). The filters steer the search, so the paths that they drop cost nothing."""
    below, names, edges = _given_below(graph, given), graph.nodes, graph.edges
    moves = [("->", edges.children), ("<-", edges.parents), ("<->", edges.siblings)]
    if kind == "causal":
        nothing = [()] * len(names)
        edges, moves = edges._replace(children=nothing, siblings=nothing), moves[:1]
    blocked, opened = (given, below.keys()) if only_open else (set[int](), set(range(len(names))))
    routes = _Routes(edges, second, blocked, opened, first)

    @cache
    def steps(before: str, node: int) -> list[Hop]:
        """The steps from `node` that lead on to the second set, if the path's own nodes are not in the way."""
        return [
            (arrow, other, state)
            for arrow, neighbours in moves
            if not before or routes.passes(before, node, arrow)
            for other in neighbours[node]
            if (state := routes.start(arrow, other)) is not None
        ]

    # An entry has a length, a tie-breaker, a route, how many of its nodes are kept, and the step that follows those.
    # The length is a lower bound, unless there is no step: then the route is a whole path.
    order = count()
    heap: list[tuple[int, int, Route, int, Hop | None]] = [
        (1 + distance(step[2]), next(order), ((source,), ("",)), 1, step)
        for source in sorted(first)
        for step in steps("", source)
        if kind != "backdoor" or step[0] != "->"
    ]
    heapify(heap)
    while heap:
        _, _, (nodes, arrows), kept, step = heappop(heap)
        visited = set(nodes[:kept])
        if step is not None:
            arrow, node, state = step
            rest, onward = way_back(state)
            if not visited.isdisjoint(rest):
                detours = _Routes(edges, second, blocked, opened, first | visited)
                if (detour := detours.start(arrow, node)) is not None:
                    rest, onward = way_back(detour)
                    whole = (*nodes[:kept], *rest), (*arrows[:kept], arrow, *onward)
                    heappush(heap, (kept + len(rest) - 1, next(order), whole, kept, None))
                continue
            nodes, arrows = (*nodes[:kept], *rest), (*arrows[:kept], arrow, *onward)
        yield PathReport(Path(itemgetter(*nodes)(names), arrows[1:]), tuple(map(below.get, nodes[1:-1])))
        route = nodes, arrows
        for place in range(kept + 1, len(nodes)):
            visited.add(nodes[place - 1])
            for step in steps(arrows[place - 1], nodes[place - 1]):
                arrow, node, state = step
                if node not in visited and (node != nodes[place] or arrow != arrows[place]):
                    heappush(heap, (place + distance(state), next(order), route, place, step))
