"""Variables that travel together, as one node each: the search then spends its places on roles.

Variables can share a node if every source, and the query, treats them alike. Two such clusters have an edge wherever
two of their members do. An open walk in the graph is then one among the clusters, so what the three rules derive for
them holds in the graph (Anand, Ribeiro, Tian and Bareinboim 2023), even if they form cycles (Ferreira and Assaad 2025).
An edge that only some members have may cost a derivation. So the clusters start as large as they can be, and are split
where that removes most of those edges.
"""

from collections.abc import Hashable, Iterator, Sequence

from doalg.graph.masks import Masks, around, mask_of, members, spread
from doalg.identification.plans import Pins, Plan, Source

# Disjoint sets of nodes that hold them all.
Clusters = tuple[int, ...]


class Roles:
    """The ways to cluster a graph's nodes for the `terms` of a problem. `roles` is the coarsest."""

    def __init__(self, graph: Masks, terms: Sequence[Source]) -> None:
        self.graph = graph
        alike: dict[Hashable, int] = {}
        values = [dict(term.pins) for term in terms]
        for node in range(len(graph.names)):
            places = tuple([side >> node & 1 for term in terms for side in (term.of, term.given, term.do)])
            key = places, tuple([pins.get(node) for pins in values])
            alike[key] = alike.get(key, 0) | 1 << node
        self.roles: Clusters = tuple(alike.values())
        self._neighbours: dict[int, list[int]] = {}

    def finer(self, several: Sequence[Clusters]) -> list[Clusters]:
        """The ways to split one cluster of one of these, the most faithful to the graph first."""
        found = {frozenset(split): split for clusters in several for split in self._splits(clusters)}
        return sorted(found.values(), key=self._false_edges)

    def _splits(self, clusters: Clusters) -> Iterator[Clusters]:
        """The members that have an edge with another cluster go apart, with their ancestors or their descendants."""
        graph = self.graph
        for i, cluster in enumerate(clusters):
            linked = (nodes & cluster for other in clusters if other != cluster for nodes in self._around(other))
            for nodes in dict.fromkeys(linked):
                for first in (spread(nodes, graph.parents, cluster), cluster ^ spread(nodes, graph.children, cluster)):
                    if first not in (0, cluster):
                        yield (*clusters[:i], first, cluster ^ first, *clusters[i + 1 :])

    def _false_edges(self, clusters: Clusters) -> int:
        """How often a cluster has an edge with one of another role, and a member of it has none."""
        count = 0
        for cluster in clusters:
            role = next(role for role in self.roles if role & cluster)
            for nodes in self._around(cluster):
                count += sum((other & ~nodes).bit_count() for other in clusters if other & nodes & ~role)
        return count

    def _around(self, cluster: int) -> list[int]:
        if cluster not in self._neighbours:
            self._neighbours[cluster] = [around(cluster, kind) for kind in _edges(self.graph)]
        return self._neighbours[cluster]


def _edges(graph: Masks) -> tuple[Sequence[int], ...]:
    return graph.parents, graph.children, graph.siblings


def _touched(nodes: int, clusters: Clusters) -> int:
    return mask_of(i for i, cluster in enumerate(clusters) if cluster & nodes)


def merged_graph(graph: Masks, clusters: Clusters) -> Masks:
    """The graph of the clusters, which have no names."""
    parents, children, siblings = (
        tuple([_touched(around(cluster, kind) & ~cluster, clusters) for cluster in clusters]) for kind in _edges(graph)
    )
    return Masks(("",) * len(clusters), parents, children, siblings, 0)


def merged_term(term: Source, clusters: Clusters) -> Source:
    values = dict(term.pins)
    pins = [(i, values[last]) for i, cluster in enumerate(clusters) if (last := cluster.bit_length() - 1) in values]
    of, given, do = (_touched(nodes, clusters) for nodes in (term.of, term.given, term.do))
    return Source(of, given, do, tuple(pins))


def expanded(plan: Plan, clusters: Clusters) -> Plan:
    """A plan for the clusters, as one for their members."""
    done: dict[Plan, Plan] = {}

    def visit(plan: Plan) -> Plan:
        if plan not in done:
            of, given, do = (sum(clusters[i] for i in members(side)) for side in (plan.of, plan.given, plan.do))
            pins: Pins = tuple(sorted((node, value) for i, value in plan.pins for node in members(clusters[i])))
            done[plan] = Plan(plan.law, of, given, do, [visit(part) for part in plan.parts], pins)
        return done[plan]

    return visit(plan)
