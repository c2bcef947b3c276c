"""The public picture of a graph."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from doalg.disk import write_text
from doalg.draw.highlight import Highlight, of_hedge, of_nodes, of_path, of_surgery, steps_of
from doalg.draw.merging import merged
from doalg.errors import FileError, GraphError
from doalg.graph.classes import AnyGraph, WrittenGraph, one_diagram
from doalg.graph.diagram import Names, Path, listed_names
from doalg.graph.lags import LaggedGraph
from doalg.graph.period_names import in_every_period, with_periods
from doalg.graph.windows import Stretch, window_of

if TYPE_CHECKING:
    from doalg.draw.scene import Scene


@dataclass(frozen=True, repr=False)
class Picture:
    """A drawing of a graph, from `Graph.draw`. It shows in Jupyter."""

    _graph: AnyGraph
    highlight: Highlight
    symbols: Mapping[str, str]
    sets: tuple[str, ...] = ()

    @cached_property
    def _scene(self) -> "Scene":
        from doalg.draw.scene import scene

        return scene(self._graph, self.highlight, self.symbols, self.sets)

    def svg(self) -> str:
        """The picture as SVG text."""
        from doalg.draw.svg import svg

        return svg(self._scene)

    def tikz(self) -> str:
        """A tikzpicture that needs only the package tikz, and shrinks to fit the line."""
        from doalg.draw.tikz import tikz

        return tikz(self._scene)

    def save(self, path: str | PathLike[str]) -> None:
        """Write SVG if `path` ends in .svg, and TikZ if it ends in .tex or .tikz."""
        ending = fspath(path).rpartition(".")[2].lower()
        if ending not in ("svg", "tex", "tikz"):
            raise FileError(f"A picture is saved as SVG or TikZ. End the name {path} with .svg or .tex.")
        write_text(path, (self.svg() if ending == "svg" else self.tikz()) + "\n")

    _repr_svg_ = svg

    def __repr__(self) -> str:
        return f"<Picture of a graph with {len(self._graph.nodes):,} nodes>"


def _path(graph: AnyGraph, path: Any) -> Path:
    """From a path that a graph found, its text, or its nodes alone."""
    if hasattr(path, "arrows"):
        return Path(path.nodes, path.arrows)
    if isinstance(path, str):
        from doalg.formats.tokens import with_circles

        pieces = [
            piece.strip() for piece in re.split(r"(<->|@->|<-@|@-@|@--|--@|->|<-|(?<=\s)--(?=\s))", with_circles(path))
        ]
        if not all(pieces):
            raise GraphError("A path has a node at each end of every arrow, as in X <- Z -> Y.", "path")
        return Path(tuple(name if name in graph.index else name.strip('"') for name in pieces[::2]), (*pieces[1::2],))
    signs = {(a, b): sign for a, sign, b in reversed(steps_of(graph))}
    return Path(tuple(path), tuple(signs.get(pair, "->") for pair in pairwise(path)))


def _by_period(graph: LaggedGraph, names: Sequence[str]) -> AnyGraph:
    """Three periods or enough for the longest lag, and all that `names` are in. Marks show in every period."""
    stretch = Stretch(-max(graph.longest_lag, 2), 0).covering(names)
    window = window_of(graph, stretch, with_past=False)
    return window.marked(**{mark: in_every_period(own, window.nodes) for mark, own in graph.marks.items()})


def picture(
    graph: WrittenGraph,
    nodes: Names,
    path: Path | str | Sequence[str] | None,
    hedge: Any,
    cut_into: Names,
    cut_out_of: Names,
    symbols: Mapping[str, str],
    sets: Mapping[str, Names],
) -> Picture:
    nodes, cut_into, cut_out_of = map(listed_names, (nodes, cut_into, cut_out_of))
    if isinstance(path, Iterator):
        path = tuple(path)
    if isinstance(graph, LaggedGraph):
        named = [*nodes, *cut_into, *cut_out_of, *getattr(hedge, "outer", ())]
        graph = _by_period(graph, [*named, *(_path(graph.present, path).nodes if path else ())])
        nodes, cut_into, cut_out_of = (in_every_period(each, graph.nodes) for each in (nodes, cut_into, cut_out_of))
        sets = {name: in_every_period(listed_names(members), graph.nodes) for name, members in sets.items()}
    symbols = with_periods(symbols, graph.nodes)
    if sets:
        graph = merged(
            one_diagram(graph, "Drawing several nodes as one"),
            {name: graph.in_order(members) for name, members in sets.items()},
        )
    highlight = of_nodes(graph, nodes)
    if path:
        highlight |= of_path(graph, _path(graph, path))
    if hedge is not None:
        if not hasattr(hedge, "outer"):
            raise GraphError(f"Expected the hedge of an answer, as in answer.hedge, but found {type(hedge).__name__}.")
        highlight |= of_hedge(one_diagram(graph, "A hedge"), hedge.inner, hedge.outer)
    if cut_into or cut_out_of:
        highlight |= of_surgery(one_diagram(graph, "Cutting edges"), cut_into, cut_out_of)
    graph.numbers(symbols)
    return Picture(graph, highlight, {name: str(symbol) for name, symbol in symbols.items()}, tuple(sets))
