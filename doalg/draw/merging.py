"""A set of nodes drawn as one, as in a cluster graph (Anand, Ribeiro, Tian and Bareinboim 2023)."""

from collections.abc import Mapping, Sequence

from doalg.errors import GraphError
from doalg.graph.diagram import Diagram, Parts


def merged(graph: Diagram, sets: Mapping[str, Sequence[str]]) -> Diagram:
    """A set's node has every edge that a member has to the outside, and the marks that all its members have."""
    node_of = {name: name for name in graph.nodes}
    for name, members in sets.items():
        numbers = graph.numbers(members)
        if name in graph.index or not numbers or any(node_of[member] != member for member in members):
            raise GraphError(f"The set {name} needs a name that no node has, and members that are in no other set.")
        between = set(graph.descendants(members)).intersection(graph.ancestors(members)).difference(members)
        if between:
            raise GraphError(
                f"{min(between)} lies between members of {name}, so they cannot be one node. Add it to them."
            )
        node_of |= dict.fromkeys(members, name)
    directed, bidirected = (
        [(node_of[a], node_of[b]) for a, b in pairs if node_of[a] != node_of[b]]
        for pairs in (graph.directed, graph.bidirected)
    )
    marks = {
        mark: {node_of[name] for name in names if names.issuperset(sets.get(node_of[name], ()))}
        for mark, names in graph.marks.items()
    }
    return Diagram(Parts(node_of.values(), directed, bidirected, marks))
