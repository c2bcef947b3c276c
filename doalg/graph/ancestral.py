"""The maximal ancestral graph of a diagram (Richardson and Spirtes 2002).

It joins two nodes if no set separates them: if a path of colliders links them, each an ancestor of one of the two.
"""

from collections.abc import Sequence

from doalg import limits
from doalg.graph.diagram import Diagram
from doalg.graph.masks import Masks, around, members, spread

# Masks take memory that grows with the square of the graph's size.
MOST_MAG_NODES = 20_000


def masks_of(graph: Diagram, hide: bool = True) -> Masks:
    """The observed nodes, with the hidden paths between them as edges. Without `hide`, all the nodes."""
    limits.require(len(graph.nodes), MOST_MAG_NODES, "nodes for a MAG or a PAG")
    return graph.projected_masks() if hide else graph.whole_masks


def ancestry(neighbours: Sequence[int], order: range) -> list[int]:
    """For each node, itself and all that `neighbours` leads to. `order` has a node after its neighbours."""
    found = [0] * len(neighbours)
    for node in order:
        found[node] = 1 << node | around(neighbours[node], found)
    return found


def maximal_edges(graph: Masks) -> tuple[list[int], list[int]]:
    """Each node's parents and siblings in the MAG (Hu and Evans 2020)."""
    parents, siblings = list(graph.parents), [0] * len(graph.names)
    if not any(graph.siblings):
        return parents, siblings
    nodes = range(len(parents))
    above, below = ancestry(graph.parents, nodes), ancestry(graph.children, nodes[::-1])
    districts, partners = {}, [0] * len(parents)
    for node in nodes:
        if graph.siblings[node]:
            district = districts[node] = spread(1 << node, graph.siblings, above[node])
            parents[node] = (district | around(district, graph.parents)) ^ 1 << node
            # The first node of the path that is no ancestor of this end is an ancestor of the other.
            border = around(district, graph.siblings) & ~above[node]
            partners[node] = around(border, below) & ~above[node] & ~below[node]
    for a, district in districts.items():
        for b in members(partners[a] & (1 << a) - 1):
            if partners[b] >> a & 1 and spread(district, graph.siblings, above[a] | above[b]) >> b & 1:
                siblings[a] |= 1 << b
                siblings[b] |= 1 << a
    return parents, siblings
