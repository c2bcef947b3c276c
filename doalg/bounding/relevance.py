"""What a graph says about bounds: which nodes bear on them, which are instruments, and when they can be sharp."""

from collections.abc import Collection, Iterable

from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.graph.reach import breadth_first


def bearing_on(graph: Diagram, names: Iterable[str]) -> list[str]:
    """The nodes that can tighten a bound on `names`, nearest first, in a graph without latent nodes.

    They are closed under parents and districts, so the rest of the law is a factor that constrains none of them.
    """
    parents, siblings = graph.edges.parents, graph.edges.siblings
    order = breadth_first(sorted(graph.numbers(names)), lambda node: (*parents[node], *siblings[node]))
    return [graph.nodes[node] for node in order]


def rerooted(graph: Diagram, settings: Collection[str]) -> Diagram:
    """With Z -> X for Z <-> X, where Z has no other cause and is never set.

    The two allow the same laws, counterfactual ones too: X can draw the hidden cause afresh from Z (Evans 2016).
    """
    parents, siblings = graph.edges.parents, graph.edges.siblings
    arrows: dict[str, str] = {}
    for node, name in enumerate(graph.nodes):
        if not parents[node] and len(siblings[node]) == 1 and name not in settings and name not in arrows.values():
            arrows[name] = graph.nodes[siblings[node][0]]
    if not arrows:
        return graph
    bidirected = [pair for pair in graph.bidirected if arrows.keys().isdisjoint(pair)]
    return Diagram(graph.parts._replace(directed=[*graph.directed, *arrows.items()], bidirected=bidirected))


def pair_parents(graph: Diagram, x: str, y: str) -> tuple[set[str], set[str]] | None:
    """The other parents of each, if the two are a district of their own and x acts on y directly and only so."""
    of_x, of_y = set(graph.parents(x)), set(graph.parents(y))
    district = closure(graph.numbers(x), graph.edges.siblings)
    direct = of_y.intersection(graph.descendants(x)) == {x}
    return (of_x, of_y - {x}) if direct and district == graph.numbers([x, y]) else None


def one_cause(graph: Diagram, names: Collection[str]) -> bool:
    """Whether one hidden cause reaches all of `names`, so that their response types can have any joint law."""
    targets, hidden = graph.numbers(names), graph.numbers(graph.latent)
    visible = graph.numbers(graph.observed)
    above = [closure([node], graph.edges.parents, visible) for node in targets]
    if len(above) < 2 or hidden.intersection(*above):
        return True
    edges = ({node, other} for node in above[0] for other in graph.edges.siblings[node])
    return any(all(not ends.isdisjoint(nodes) for nodes in above) for ends in edges)
