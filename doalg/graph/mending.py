"""Repairing the output of a discovery algorithm that stands for no graph: a guess at a near class that has members."""

from doalg.graph import meek
from doalg.graph.ancestral import masks_of, maximal_edges
from doalg.graph.class_edges import ClassEdges, NumberedEdge
from doalg.graph.classes import GraphClass, MarkedEdge
from doalg.graph.diagram import Diagram
from doalg.graph.masks import members
from doalg.graph.zhang import partial_edges

_Numbers = tuple[int, int]


def mended(graph: GraphClass) -> GraphClass:
    """It keeps every adjacency, and is the graph itself if that has members. The graph has no selection edge."""
    links = _partly_directed(graph) if graph.kind == "pdag" else _ancestral(graph)
    return GraphClass(graph.parts._replace(links=links))


def _arrows_and_others(graph: GraphClass, arrow_kinds: tuple[str, ...]) -> tuple[set[_Numbers], set[_Numbers]]:
    """The arrows that no other edge contradicts, and the other adjacent pairs."""
    numbered = [(graph.index[a], ends, graph.index[b]) for a, ends, b in graph.links]
    drawn = {(a, b) for a, ends, b in numbered if ends in arrow_kinds}
    arrows = {(a, b) for a, b in drawn if (b, a) not in drawn}
    return arrows, {(min(a, b), max(a, b)) for a, _, b in numbered if arrows.isdisjoint([(a, b), (b, a)])}


def _directed(size: int, arrows: set[_Numbers], undirected: set[_Numbers]) -> set[_Numbers]:
    """All the edges, with no cycle. Where Dor and Tarsi's method sticks, the node that spoils least comes last."""
    links: list[NumberedEdge] = [(a, "-->", b) for a, b in arrows]
    links += [(a, "---", b) for a, b in undirected]
    edges = ClassEdges(size, links)
    order, left = meek.extension_order(edges, range(size))
    while left:
        last = min((_spoilt(edges, node, left), node) for node in meek.obstacle(edges, left))[1]
        earlier, left = meek.extension_order(edges, left - {last})
        order = [*earlier, last, *order]
    place = {node: i for i, node in enumerate(order)}
    return {(a, b) if place[a] < place[b] else (b, a) for a, b in arrows | undirected}


def _spoilt(edges: ClassEdges, node: int, left: set[int]) -> int:
    """How many arrows are turned, and how many edges join a new unshielded collider, if `node` comes last."""
    near = edges.adjacent[node] & left
    return len(edges.children[node] & left) + len(set(meek.colliding(near, edges)) - edges.parents[node])


def _partly_directed(graph: GraphClass) -> list[MarkedEdge]:
    """The unshielded colliders of one DAG, and the written arrows that it has. Its other edges are undirected."""
    names = graph.nodes
    arrows, others = _arrows_and_others(graph, ("-->",))
    dag = _directed(len(names), arrows, others)
    edges = ClassEdges(len(names), [(a, "-->", b) for a, b in dag])
    kept = arrows | {(a, b) for b, own in enumerate(edges.parents) for a in meek.colliding(own, edges)}
    # An arrow that Meek's rules would turn round is written so, lest it seem to be left open.
    edges = ClassEdges(len(names), [(a, "-->" if (a, b) in kept else "---", b) for a, b in dag])
    meek.apply_meek_rules(edges, meek.extension_order(edges, range(len(names)))[0])
    kept |= {(b, a) for a, b in arrows if b in edges.parents[a]}
    return [(names[a], "-->" if (a, b) in kept else "---", names[b]) for a, b in dag]


def _ancestral(graph: GraphClass) -> list[MarkedEdge]:
    """The MAG or the PAG of one diagram. It has every hidden cause that is drawn, and one for an arrow on a cycle."""
    size, index = len(graph.nodes), graph.index
    arrows, others = _arrows_and_others(graph, ("-->", "o->"))
    circles = others & {(index[a], index[b]) for a, b in graph.pairs("o-o")}
    arrows |= _directed(size, set(), circles)
    acyclic = arrows & _directed(size, arrows, set())
    hidden = (others - circles) | (arrows - acyclic) | {(index[a], index[b]) for a, b in graph.bidirected}
    diagram = Diagram.over(graph, sorted(acyclic), sorted({(min(pair), max(pair)) for pair in hidden}))
    number = [index[name] for name in diagram.nodes]
    directed, bidirected = (
        [(number[a], number[b]) for b, own in enumerate(kind) for a in members(own) if a < b]
        for kind in maximal_edges(masks_of(diagram, hide=False))
    )
    mag = Diagram.over(graph, directed, bidirected)
    if graph.kind == "pag":
        return [(mag.nodes[a], ends, mag.nodes[b]) for a, ends, b in partial_edges(mag.edges).links()]
    links: list[MarkedEdge] = [(a, "-->", b) for a, b in mag.directed]
    return links + [(a, "<->", b) for a, b in mag.bidirected]
