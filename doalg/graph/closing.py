"""Checking that a PDAG, a MAG or a PAG stands for some graph, and closing a PDAG under Meek's rules.

Every question about a class starts here. One that has no member is refused, at the edges to blame.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from doalg.errors import DoalgError, GraphError, about, listed
from doalg.graph import meek
from doalg.graph.ancestral import ancestry, masks_of, maximal_edges
from doalg.graph.class_edges import ClassEdges, NumberedEdge
from doalg.graph.classes import TURNED, AnyGraph, GraphClass, MarkedEdge, edge_text, sign_of
from doalg.graph.diagram import CycleError, Diagram, NamedNodes, Pair
from doalg.graph.edges import closure
from doalg.graph.masks import members
from doalg.graph.mixed import Ends, refusal
from doalg.graph.reach import breadth_first, way_to_start
from doalg.graph.zhang import partial_edges

# Up to this many edges, a refusal lists the changes that mend the graph.
_MOST_MENDED = 300


class ClosedClass(GraphClass):
    """A class that has a member, and shows every end mark that its members share. `closed` makes one.

    No node is marked selected or population. Some may be marked latent: they are in every member, and unmeasured.
    `order` is a topological order of `member`.
    """

    edges: ClassEdges
    order: Sequence[int]
    _visible: dict[int, set[int]]

    def __init__(self, written: GraphClass, edges: ClassEdges, order: Sequence[int], changed: bool = False) -> None:
        """`changed` says that `edges` are not those that are written."""
        if changed:
            links = named_links(written.nodes, edges.links("---" if written.kind == "pdag" else "o-o"))
            super().__init__(written.parts._replace(links=links), written.place_of)
        else:
            vars(self).update(vars(written))
        vars(self).update(edges=edges, order=order, _visible={})

    @cached_property
    def member(self) -> Diagram:
        """One diagram of the class. All have the same separations. It numbers the nodes in its own way."""
        return _directed_by(self, self.edges, self.order)

    def visible(self, cause: int, effect: int) -> bool:
        """Whether every member has cause -> effect, and in none do the two share a hidden cause.

        It is judged in the whole graph, as it must be. A PDAG has no hidden causes, so all its arrows are visible.
        """
        if cause not in self.edges.parents[effect]:
            return False
        if self.kind == "pdag":
            return True
        if effect not in self._visible:
            self._visible[effect] = self.edges.visible_parents(effect)
        return cause in self._visible[effect]

    def oriented(self, cause: int, effect: int) -> "ClosedClass":
        """The members of a PDAG that direct one of its undirected edges in this way. There always are some."""
        assert self.kind == "pdag" and effect in self.edges.undecided[cause]
        edges = self.edges.copy()
        edges.direct(cause, effect)
        order, _ = meek.extension_order(edges, self.order)
        meek.apply_meek_rules(edges, order)
        return ClosedClass(self, edges, order, changed=True)

    def amenability_path(self, treatments: set[int], outcomes: set[int]) -> list[int] | None:
        """A proper possibly causal path that does not start with a visible edge (Perković et al. 2018).

        It is a shortest one, or None. No edge points back from one of its nodes to an earlier one.
        """
        edges, paths = self.edges, []
        for node in sorted(treatments):
            starts = [other for other in edges.possible_children(node) - treatments if not self.visible(node, other)]
            if starts and (path := edges.possibly_causal_path(starts, outcomes, treatments | edges.parents[node])):
                paths.append([node, *path])
        return min(paths, key=len, default=None)

    def ends(self, a: int, b: int) -> Ends:
        """The marks of the edge between two adjacent nodes, read from a to b."""
        return _ends(self.edges, a, b, "---" if self.kind == "pdag" else "o-o")


def closed(graph: GraphClass) -> ClosedClass:
    """The class, checked, and with all that Meek's rules direct if it is a PDAG. The result is kept with the graph."""
    if isinstance(graph, ClosedClass):
        return graph
    if "_closed" not in vars(graph):
        with about("graph"):
            edges = _numbered(graph)
            close = {"pdag": _closed_pdag, "mag": _closed_mag, "pag": _closed_pag}[graph.kind]
            vars(graph)["_closed"] = close(graph, edges)
    found: ClosedClass = vars(graph)["_closed"]
    return found


def with_members(graph: GraphClass) -> GraphClass:
    """The graph if it has members, and else a guess at a near one that has."""
    from doalg.graph.mending import mended

    _refuse_selection(graph)
    return mended(graph)


def representative(graph: AnyGraph) -> Diagram:
    """A diagram that has the graph's separations: itself, or a member of the class."""
    return graph if isinstance(graph, Diagram) else closed(graph).member


def require_no_selection(graph: NamedNodes, name: str) -> None:
    for mark in ("selected", "population"):
        if names := getattr(graph, mark):
            message = f"{min(names)} is marked {mark}, and doalg takes no selection variables in a {name}."
            raise GraphError(f"{message} Remove the mark, or ask about one diagram.", "graph")


def named_links(nodes: Sequence[str], links: Iterable[NumberedEdge]) -> list[MarkedEdge]:
    return [(nodes[a], ends, nodes[b]) for a, ends, b in links]


def _ends(edges: ClassEdges, a: int, b: int, undecided: Ends = "o-o") -> Ends:
    if b in edges.children[a]:
        return "-->"
    if b in edges.circle_children[a]:
        return "o->"
    if b in edges.undecided[a]:
        return undecided
    if b in edges.siblings[a]:
        return "<->"
    return "<--" if b in edges.parents[a] else "<-o"


def _directed_by(graph: GraphClass, edges: ClassEdges, order: Sequence[int]) -> Diagram:
    """Each o-> becomes an arrow, and each undecided edge follows the order (Zhang 2008, Theorem 2)."""
    directed = [(a, b) for kind in (edges.children, edges.circle_children) for a, own in enumerate(kind) for b in own]
    earlier = set()
    for b in order:
        if edges.undecided[b]:
            directed += [(a, b) for a in edges.undecided[b] if a in earlier]
            earlier.add(b)
    return Diagram.over(graph, directed, [(a, b) for a, own in enumerate(edges.siblings) for b in own if a < b])


def _no_graph(graph: GraphClass, blamed: Pair, why: str) -> DoalgError:
    from doalg.graph.mending import mended

    advice = "A search on a sample can give such a graph. Change these edges as you know best, or take the guess of "
    advice += "`mended()` (doalg graph --mended)"
    if len(graph.links) > _MOST_MENDED:
        advice += "."
    else:
        advice += ":" + "".join(f"\n  {change}" for change in _changes(graph, mended(graph)))
    return refusal(graph.place_of(*blamed), f"This {graph.kind.upper()} stands for no graph: {why}\n{advice}")


def _changes(graph: GraphClass, other: GraphClass) -> list[str]:
    """In words, the edges that `other` has instead, or besides."""
    changes = []
    for link in other.links:
        if (written := _written(graph, [link[::2]])) != edge_text(link):
            changes.append(f"{written} becomes {edge_text(link)}" if written else f"{edge_text(link)} is added")
    return changes


def _written(graph: GraphClass, pairs: Iterable[Pair]) -> str:
    """The edges between these pairs, as the graph has them."""
    wanted = {frozenset(pair) for pair in pairs}
    return listed([edge_text(link) for link in graph.links if frozenset(link[::2]) in wanted])


def _along(graph: GraphClass, path: Sequence[str]) -> str:
    """A path, with the marks that the graph has."""
    marks = {(a, b): ends for a, ends, b in graph.links}
    steps = [(marks[a, b] if (a, b) in marks else TURNED[marks[b, a]], b) for a, b in pairwise(path)]
    return path[0] + "".join(f" {sign_of(ends)} {name}" for ends, name in steps)


def _numbered(graph: GraphClass) -> ClassEdges:
    """The edges, if each is of a kind that the class has, and no two join the same nodes."""
    _refuse_selection(graph)
    if graph.kind == "pdag" and graph.bidirected:
        a, b = graph.bidirected[0]
        why = f"it has no hidden causes, so it cannot have {a} <-> {b}, which is how PC marks a conflict."
        raise _no_graph(graph, (a, b), f"{why} For hidden causes, give a PAG or one diagram.")
    index = graph.index
    edges = ClassEdges(len(index), [(index[a], ends, index[b]) for a, ends, b in graph.links])
    if sum(map(len, edges.adjacent)) == 2 * len(graph.links):
        return edges
    (a, b), _ = Counter((min(a, b), max(a, b)) for a, _, b in graph.links).most_common(1)[0]
    raise _no_graph(graph, (a, b), f"it has {_written(graph, [(a, b)])}, but two nodes can have only one edge.")


def _refuse_selection(graph: GraphClass) -> None:
    require_no_selection(graph, graph.kind.upper())
    if graph.kind == "pdag":
        return
    for link in graph.links:
        if link[1] in ("---", "o--"):
            raise refusal(
                graph.place_of(*link[::2]),
                f"{edge_text(link)} says that the sample is selected, and doalg takes no selection variables in a "
                f"{graph.kind.upper()}. Give one diagram, with the selection as a node marked selected.",
            )


def _extension(graph: GraphClass, edges: ClassEdges) -> list[int]:
    order, left = meek.extension_order(edges, range(len(graph.nodes)))
    if not left:
        return order
    _acyclic(graph, edges, ())
    left = meek.obstacle(edges, left)
    pairs = [(graph.nodes[a], graph.nodes[b]) for a in sorted(left) for b in sorted(edges.undecided[a] & left) if a < b]
    others = [(graph.nodes[a], graph.nodes[b]) for a in left for b in edges.children[a] & left]
    why = f"every way to direct {_written(graph, pairs)} makes a cycle or a new unshielded collider"
    if others:
        why += f", given {_written(graph, others)}"
    raise _no_graph(graph, pairs[0], f"{why}.")


def _acyclic(graph: GraphClass, edges: ClassEdges, order: Sequence[int]) -> Diagram:
    """An undecided edge is left out unless `order` has its nodes."""
    try:
        return _directed_by(graph, edges, order)
    except CycleError as error:
        why = f"{_along(graph, error.cycle)} is a cycle."
        raise _no_graph(graph, (error.cycle[-2], error.cycle[-1]), why) from None


def _closed_pdag(graph: GraphClass, edges: ClassEdges) -> ClosedClass:
    order = _extension(graph, edges)
    return ClosedClass(graph, edges, order, meek.apply_meek_rules(edges, order))


def _closed_mag(graph: GraphClass, edges: ClassEdges) -> ClosedClass:
    return _with_member(graph, edges, _checked_mag(graph, edges, ()))


def _with_member(graph: GraphClass, edges: ClassEdges, member: Diagram) -> ClosedClass:
    found = ClosedClass(graph, edges, [graph.index[name] for name in member.nodes])
    vars(found)["member"] = member
    return found


def _checked_mag(graph: GraphClass, edges: ClassEdges, order: Sequence[int]) -> Diagram:
    """The diagram with these edges, which must be ancestral and maximal."""
    member = _acyclic(graph, edges, order)
    if not any(member.edges.siblings):
        return member
    masks, names = masks_of(member, hide=False), member.nodes
    above = ancestry(masks.parents, range(len(names)))
    for b, own in enumerate(masks.siblings):
        for a in members(own & above[b]):
            path = way_to_start(a, breadth_first([b], member.edges.parents.__getitem__))
            steps = _along(graph, [names[node] for node in path])
            why = f"{names[a]} <-> {names[b]} says that neither causes the other"
            raise _no_graph(graph, (names[a], names[b]), f"{why}, but there is {steps}.")
    for b, (parents, siblings) in enumerate(zip(*maximal_edges(masks), strict=True)):
        for a in members((parents | siblings) & ~masks.parents[b] & ~masks.siblings[b]):
            inducing = member.open_path({a}, {b}, closure([a, b], member.edges.parents) - {a, b})
            assert inducing is not None
            why = (
                f"no set separates {names[a]} from {names[b]}, because of {_along(graph, inducing.nodes)}, "
                "and yet no edge joins them."
            )
            raise _no_graph(graph, (inducing.nodes[0], inducing.nodes[1]), why)
    return member


def _closed_pag(graph: GraphClass, edges: ClassEdges) -> ClosedClass:
    """A PAG is valid just if it is the PAG of the MAG that Zhang's construction makes from it."""
    circles: list[NumberedEdge] = [(a, "o-o", b) for a, others in enumerate(edges.undecided) for b in others if a < b]
    member = _checked_mag(graph, edges, _extension(graph, ClassEdges(len(graph.nodes), circles)))
    found, implied = _with_member(graph, edges, member), partial_edges(member.edges)
    index = member.index
    for a, ends, b in graph.links:
        if _ends(implied, index[a], index[b]) != ends:
            why = (
                f"its marks are not those of any Markov equivalence class, as at {edge_text((a, ends, b))}. "
                "Background knowledge does that too, and doalg takes it only in a PDAG. If every mark is known, "
                "give a MAG."
            )
            raise _no_graph(graph, (a, b), why)
    return found
