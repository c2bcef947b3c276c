"""Separating sets: one, all the minimal ones, and the cheapest (van der Zander, Liśkiewicz and Textor 2019).

A minimal separator lies among the ancestors of the two sides and of the required nodes. With all those colliders
opened, `Edges.reached` walks the moral graph of the ancestors without ever building it.
"""

import math
from collections.abc import Iterator, Mapping, Set
from fractions import Fraction
from numbers import Real

from doalg.criteria.criterion import Criterion, Nodes, Verdict, braced, phrase
from doalg.criteria.paths import explain
from doalg.errors import QueryError, listed
from doalg.graph.diagram import Diagram, Path
from doalg.graph.edges import Edges, closure


def touched(edges: Edges, starts: Set[int], wall: Set[int], allowed: Set[int], ancestors: Set[int]) -> set[int]:
    """The nodes of `wall` that a walk meets. It cannot come back from outside `ancestors`, so it is stopped there."""
    return edges.reached(starts, allowed - ancestors | wall, ancestors) & wall


def separation(
    graph: Diagram, edges: Edges, first: Set[int], second: Set[int], given: Set[int], paths: str = "path"
) -> Verdict:
    """Whether `given` blocks every path among `edges`, with an open one if not."""
    if path := graph.open_path(first, second, given, edges=edges):
        return Verdict(False, explain(graph, path, given).reason, path)
    starts, ends = phrase(graph.named(first)), phrase(graph.named(second))
    return Verdict(True, f"{braced(graph.named(given))} blocks every {paths} from {starts} to {ends}.")


class Separators(Criterion):
    """The sets of observed nodes that block every path between two sets, from `Graph.separators`.

    A set is a tuple of names. `()` is the empty set, and None means that there is no set.
    """

    # What is said of a set that passes; a subclass cuts `edges`, so that only some paths count.
    _paths = "path"

    def _ancestors(self, required: Set[int]) -> set[int]:
        return closure([*self.first, *self.second, *required], self.edges.parents)

    def _nearest(self, edges: Edges, blocked: Set[int], required: Set[int], ancestors: Set[int]) -> set[int] | None:
        """The minimal separator within `blocked` that is nearest to `second` (van der Zander and Liśkiewicz 2020)."""
        near = edges.reached(self.second, blocked, ancestors)
        if not near.isdisjoint(self.first):
            return None
        wall = near & blocked & ancestors | required
        return touched(edges, self.first, wall, blocked, ancestors) | required if wall != required else wall

    def _minimal(self, required: Set[int], allowed: Set[int]) -> set[int] | None:
        return self._nearest(self.edges, allowed, required, self._ancestors(required))

    def _judge(self, nodes: set[int]) -> Verdict:
        return separation(self.graph, self.edges, self.first, self.second, nodes, self._paths)

    def _obstacle(self) -> Verdict:
        # Without the edges that leave allowed nodes, only paths that no allowed node blocks are left.
        free = self.edges.cut(out_of=self.allowed)
        path = self.graph.open_path(self.first, self.second, self.required, edges=free)
        if path is not None:
            return Verdict(False, f"{path} cannot be blocked{self._why_open(path, self.required)}.", path)
        given = self._ancestors(self.required) & self.allowed
        path = self.graph.open_path(self.first, self.second, given, edges=self.edges)
        assert path is not None
        reason = f"{path} cannot be blocked along with the other paths{self._why_open(path, given)}."
        return Verdict(False, reason, path)

    def _why_open(self, path: Path, given: Set[int]) -> str:
        report = explain(self.graph, path, given)
        index = self.graph.index
        clauses = [self._why_barred(index[node]) for node, shape in report.junctions if shape != "collider"]
        clauses += [
            f"{self._why_required(index[node])} and opens it"
            if index[node] in self.required
            else f"adjusting for {node} opens it"
            for node in report.deciders
        ]
        return f": {listed(clauses)}" if clauses else ""

    def canonical(self) -> Nodes | None:
        """Every allowed ancestor of the two sides: a valid set whenever there is one."""
        return None if self._found() is None else self._named(self._ancestors(self.required) & self.allowed)

    def minimal_sets(self) -> Iterator[Nodes]:
        """One by one, every valid set from which no node but a required one can go. The wait for each is polynomial.

        Each node of a separator either stays in it, or moves over to the far side (Takata 2010).
        """
        if (found := self._found()) is None:
            return
        yield self._named(found)
        if found == self.required:
            return
        ancestors = self._ancestors(self.required)
        allowed = self.allowed & ancestors
        children = list(self.edges.children)
        for node in ancestors:
            children[node] = [child for child in children[node] if child in ancestors]
        edges = self.edges._replace(children=children)
        # A node next to `first` cannot move.
        stuck = edges.reached(self.first, allowed, ancestors) | self.required
        movable = sorted(found - stuck)
        pending = [(allowed, set[int](), movable, place) for place in range(len(movable))]
        while pending:
            blocked, kept, movable, place = pending.pop()
            allowed, kept = blocked - {movable[place]}, {*kept, *movable[:place]}
            found = self._nearest(edges, allowed, self.required, ancestors)
            if found is not None and kept <= found:
                yield self._named(found)
                movable = sorted(found - stuck - kept)
                pending += [(allowed, kept, movable, place) for place in range(len(movable))]

    def smallest(self, costs: Mapping[str, float] | None = None) -> Nodes | None:
        """A set with the fewest nodes or, given `costs`, the least total cost. An unlisted node costs 1."""
        prices = {self.graph.numbers(name).pop(): _price(name, cost) for name, cost in (costs or {}).items()}
        if (found := self._found()) is None:
            return None
        ancestors = self._ancestors(self.required)
        # A node next to both sides is in every separator. Setting those aside often leaves no flow to compute.
        first, second = (self.edges.reached(side, self.allowed, ancestors) for side in (self.first, self.second))
        settled = found & first & second | self.required
        if len(found - settled) > (0 if prices else 1):
            found = self._minimum_cut(ancestors, settled, prices) | settled
        return self._named(found)

    def _minimum_cut(self, ancestors: set[int], settled: set[int], prices: Mapping[int, Fraction]) -> set[int]:
        """A cut of the moral graph. Its cliques, each a district with its parents, are hubs: that keeps it linear."""
        import networkx as nx

        outside = set(range(len(self.graph.nodes))) - ancestors
        free = self.allowed & ancestors - settled
        # Whole numbers keep the flow exact, and the added 1 settles a tie in favour of fewer nodes.
        scale = math.lcm(*(price.denominator for price in prices.values())) * (len(free) + 1)
        hubs: dict[int, list[object]] = {node: [] for node in ancestors - settled}
        seen: set[int] = set()
        for hub in ancestors:
            if hub not in seen:
                district = closure([hub], self.edges.siblings, outside)
                seen |= district
                for node in district.union(*[self.edges.parents[member] for member in district]) - settled:
                    hubs[node].append(("hub", hub))
        terminals = dict.fromkeys(self.first, "first") | dict.fromkeys(self.second, "second")
        network: nx.DiGraph[object] = nx.DiGraph()
        for node, near in hubs.items():
            entry = terminals.get(node, node)
            if node in free and len(near) < 2:
                continue
            exit = ~node if node in free else entry
            if node in free:
                network.add_edge(entry, exit, capacity=int(prices.get(node, 1) * scale) + 1)
            network.add_edges_from([edge for hub in near for edge in ((hub, entry), (exit, hub))])
        _, (side, _) = nx.minimum_cut(network, "first", "second", flow_func=nx.flow.dinitz)
        return {node for node in free if node in side and ~node not in side}


def _price(name: str, cost: object) -> Fraction:
    if not isinstance(cost, Real) or not 0 <= float(cost) < math.inf:
        raise QueryError(
            f"The cost of {name} is {cost!r}. Give a finite number, 0 or more, or forbid the node.", "cost"
        )
    return Fraction(str(float(cost)))
