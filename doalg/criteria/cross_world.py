"""Independence of counterfactuals, by separation in the network of their worlds (Correa and Bareinboim 2025)."""

from doalg.calculus.worlds import Worlds, network
from doalg.expr.tree import Event, Events, Term, bare
from doalg.graph.diagram import Diagram, Path
from doalg.render.display import display


def open_path_across(graph: Diagram, first: Events, second: Events, given: Events) -> Path | None:
    """A path that links the two sets, or None if the graph implies that they are independent."""
    worlds = Worlds(graph, first + second + given)
    names: dict[int, str] = {}
    for world, states in worlds.states.items():
        for node in states.keys() - worlds.settings[world].keys():
            if isinstance(copy := states[node], int) and copy not in names:
                names[copy] = _variable_text(worlds.minimal(bare(graph.nodes[node]).within(world)))
    # A variable that is set is a constant, and one that is given is independent of everything.
    a, b, c = ({s for s in map(worlds.state, events) if isinstance(s, int)} for events in (first, second, given))
    if shared := a & b - c:
        return Path((min(names[copy] for copy in shared),), ())
    found = network(worlds).open_path(a - c, b - c, c)
    return found and Path(tuple(names[copy] for copy in found[0]), tuple(found[1]))


def _variable_text(event: Event) -> str:
    """Such as Y_{x}."""
    return display(Term((bare(event.var).within(event.world),), mean=True))[2:-1]
