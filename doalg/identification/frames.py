"""A *frame* is the part of a graph that one question needs, as bit masks: some ancestors, or their projection.

A mask operation takes time in proportion to the number of nodes, so a large graph is cut down in linear time first.
"""

from collections.abc import Collection, Iterable, Mapping

from doalg.expr.tree import Events, Term
from doalg.graph.any_member import AnyMember
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.graph.masks import Masks, mask_of, project
from doalg.graph.reach import HEAD, TAIL, Transition, breadth_first, walk
from doalg.identification.plans import Pins, Source

# How many nodes a frame offers beyond those that it needs.
SPARE_NODES = 50
# Districts and their parents, among the nodes `above`. A hidden node passes every walk, an observed one as a collider.
_districts = walk(
    Transition(HEAD, ("parents", "siblings"), only="above"),
    Transition(HEAD, ("children",), only="latent"),
    Transition(TAIL, ("children", "parents", "siblings"), only="latent"),
    start=HEAD,
)


class Frame:
    """`bits` gives each node's bit. A variable that the frame lacks makes no difference to the question."""

    __slots__ = ("bits", "masks")

    def __init__(self, masks: Masks, bits: Mapping[str, int]) -> None:
        self.masks, self.bits = masks, bits

    def mask(self, events: Events) -> int:
        index, mask = self.bits, 0
        for event in events:
            if event.var in index:
                mask |= 1 << index[event.var]
        return mask

    def pins(self, events: Events) -> Pins:
        return tuple([(self.bits[e.var], e.value) for e in events if e.value is not None and e.var in self.bits])

    def source(self, term: Term) -> Source:
        return Source(self.mask(term.of), self.mask(term.given), self.mask(term.do), self.pins(term.events))


def fixed_in(data: Iterable[Term]) -> set[str]:
    """The variables that cannot be summed out of some source."""
    return {e.var for source in data for e in (*source.given, *source.do, *(e for e in source.of if not e.symbol))}


def projected(graph: Diagram, kept: Iterable[int]) -> Frame:
    """The frame of the nodes `kept`, with all others projected out."""
    nodes = sorted(kept)
    masks = project(graph.nodes, graph.edges, sorted(closure(nodes, graph.edges.parents)), nodes)
    return Frame(masks, {name: i for i, name in enumerate(masks.names)})


def member_frame(graph: AnyMember) -> Frame:
    """The frame of all the nodes of a class, with the edges of one member."""
    return Frame(graph.member_masks, graph.whole.member.index)


def ancestral(graph: Diagram, names: Iterable[str]) -> Frame:
    """A frame that holds the ancestors of `names`."""
    if graph.masks:
        return Frame(graph.masks, graph.index)
    frame = projected(graph, closure(graph.numbers(names), graph.edges.parents))
    latent = mask_of(frame.bits[name] for name in graph.latent if name in frame.bits)
    return Frame(frame.masks._replace(latent=latent), frame.bits)


def ancestral_with(graph: Diagram, term: Term, data: Iterable[Term]) -> Frame:
    """A frame that holds the ancestors of a term, and of what the sources hold fixed."""
    return ancestral(graph, [*fixed_in(data), *(event.var for event in term.of + term.given)])


def nearby(graph: Diagram, term: Term, fixed: Collection[str] = ()) -> Frame:
    """A small frame, in which `term` is identifiable from the observed law just when it is in the graph.

    Only the actions' districts can hold a hedge, and hiding all but them and their parents leaves them as they are.
    The nodes that other data hold `fixed` get the same care, and so do their children; that usually suffices.
    """
    if graph.masks:
        return Frame(graph.masks, graph.index)
    edges, others = graph.edges, graph.numbers(fixed)
    asked = {graph.index[event.var] for event in term.of + term.given} | others
    above, latent = closure(asked, edges.parents), graph.numbers(graph.latent)
    if len(above) <= SPARE_NODES:
        return projected(graph, above - latent)
    actions = graph.numbers_of(term.do).union(others, *(edges.children[node] for node in others))
    near = above & asked.union(*_districts(edges, actions, above=above, latent=latent & above))
    # Further nodes are not needed, but one of them can stand in for several near ones and shorten the formula.
    kept = breadth_first(sorted(near), lambda node: sorted(edges.neighbours(node)), above, len(near) + SPARE_NODES)
    return projected(graph, kept.keys() - latent)
