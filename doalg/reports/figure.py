"""A report's figure: the most that can be shown of the graph with labels that can be read in print."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from doalg.draw import style
from doalg.draw.highlight import Highlight
from doalg.draw.merging import merged
from doalg.draw.scene import Scene, scene, with_key
from doalg.errors import GraphError, LimitError
from doalg.graph.any_member import AnyMember
from doalg.graph.classes import AnyGraph, ClassParts, GraphClass
from doalg.graph.diagram import Diagram
from doalg.graph.period_names import variable_of
from doalg.graph.windows import Window, window_of
from doalg.problem import Problem
from doalg.render.legend import LONG, with_symbols
from doalg.render.notation import Notation
from doalg.reports.page import WIDTH

# A label may shrink to 8 points.
_SHRINKING = style.FONT / 8.0
# In points: under half a page and, for a graph of many nodes, most of one.
_HEIGHTS = {30: 340.0, 300: 580.0}


class Figure(NamedTuple):
    """`scene` is to be shrunk to at most `height`. `graph` is what it shows, with the symbols of `notation`."""

    scene: Scene
    height: float
    graph: AnyGraph
    notation: Notation


def is_legible(drawn: Scene, width: float, height: float) -> bool:
    """Whether its labels can still be read once it is shrunk to fit this space, in points."""
    return drawn.frame.width + 2 <= width * _SHRINKING and drawn.frame.height <= height * _SHRINKING


def figure(
    problem: Problem, notation: Notation, highlight: Highlight, mentioned: Collection[str], asked: Notation
) -> Figure | None:
    """Names if they fit, and else symbols; failing that, only the `mentioned` variables, with each set as one node.

    The user's own symbols and sets, in `asked`, are used in any case.
    """
    height = next((points for nodes, points in _HEIGHTS.items() if len(problem.graph.nodes) <= nodes), _HEIGHTS[30])
    width = asked.width or WIDTH
    for graph, own in _views(problem, notation, mentioned, asked):
        with suppress(LimitError):
            drawn = scene(graph, highlight, dict(own.symbols), dict(own.sets), width / height, height * _SHRINKING)
            if is_legible(drawn := with_key(drawn, graph), width, height):
                return Figure(drawn, height, graph, own)
    return None


def _views(
    problem: Problem, notation: Notation, mentioned: Collection[str], asked: Notation
) -> Iterator[tuple[AnyGraph, Notation]]:
    whole, sets = problem.graph, dict(notation.sets)
    members = {var for names in sets.values() for var in names}

    def labelled(graph: AnyGraph) -> Iterator[tuple[AnyGraph, Notation]]:
        yield graph, replace(notation, symbols=asked.symbols)
        if asked.abbreviate is not False:
            long = [
                name for name in graph.nodes if name not in sets and (len(variable_of(name)) > LONG or name in members)
            ]
            yield graph, with_symbols(notation, problem, long)

    if isinstance(whole, AnyMember):
        for shown in _parts_of(whole, problem, mentioned):
            yield from labelled(shown)
        return
    drawn = window_of(whole.series, whole.stretch, False).marked(**whole.marks) if isinstance(whole, Window) else whole
    yield from labelled(graph := _merging(drawn, asked))
    if graph.positions:
        yield from labelled(Diagram(graph.parts._replace(positions={})))
    part = whole.marked(latent=set(whole.nodes).difference(mentioned)).project()
    part = part.marked(latent=whole.latent.intersection(mentioned))
    yield from labelled(_merging(Diagram(part.parts._replace(positions={})), notation))


def _parts_of(graph: AnyMember, problem: Problem, mentioned: Collection[str]) -> Iterator[GraphClass]:
    """The whole; the possible ancestors of what is mentioned; and the treatments' neighbours. Edges are only edges."""
    written, nodes = graph.written, {*mentioned, *problem.variables}
    yield written
    near = nodes.union(*(link[::2] for link in written.links if not set(problem.treatments).isdisjoint(link[::2])))
    for kept in (set(written.nodes), set(graph.ancestors(nodes)), near):
        links = [link for link in written.links if kept.issuperset(link[::2])]
        marks = {mark: names & kept for mark, names in written.marks.items()}
        yield GraphClass(ClassParts(written.kind, kept, links, marks))


def _merging(graph: Diagram, notation: Notation) -> Diagram:
    """A set whose node would lie on a cycle stays apart."""
    for name, members in dict(notation.sets).items():
        with suppress(GraphError):
            graph = merged(graph, {name: members})
    return graph
