"""Independence of counterfactuals, by separation in the network of their worlds (Correa and Bareinboim 2025)."""

from doalg.calculus.worlds import Worlds
from doalg.expr.tree import Events, bare
from doalg.graph.diagram import Diagram, Parts, Path
from doalg.identification.failures import variable_text


def open_path_across(graph: Diagram, first: Events, second: Events, given: Events) -> Path | None:
    """A path that links the two sets, or None if the graph implies that they are independent.

    Copies of a node share its noise, so they are joined as by a hidden common cause.
    """
    worlds = Worlds(graph, first + second + given)
    names: dict[int, str] = {}
    for world, states in worlds.states.items():
        for node in states.keys() - worlds.settings[world].keys():
            if isinstance(copy := states[node], int) and copy not in names:
                names[copy] = variable_text(worlds.minimal(bare(graph.nodes[node]).within(world)))
    of_node: dict[int, list[str]] = {}
    directed = []
    for (node, inputs), copy in worlds.copies.items():
        of_node.setdefault(node, []).append(names[copy])
        directed += [(names[state], names[copy]) for state in inputs if isinstance(state, int)]
    bidirected = [
        (a, b)
        for node, own in of_node.items()
        for other in (node, *graph.edges.siblings[node])
        for a in own
        for b in of_node.get(other, ())
        if a != b
    ]
    # A variable that is set is a constant, and one that is given is independent of everything.
    a, b, c = ({names[s] for s in map(worlds.state, events) if isinstance(s, int)} for events in (first, second, given))
    if shared := sorted(a & b - c):
        return Path((shared[0],), ())
    network = Diagram(Parts(names.values(), directed, bidirected))
    return network.open_path(*map(network.numbers, (a - c, b - c, c)))
