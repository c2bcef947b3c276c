"""The public graph."""

from collections.abc import Iterable
from os import PathLike

from doalg.api.conversions import Conversions
from doalg.api.equivalence_methods import Equivalence
from doalg.api.questions import Questions
from doalg.errors import about
from doalg.formats.loading import graph_from
from doalg.formats.settings import ReadSettings
from doalg.graph.any_member import any_member
from doalg.graph.classes import AnyGraph, WrittenGraph, one_diagram, without_lags
from doalg.graph.diagram import Diagram, Names


class Graph(Questions, Equivalence, Conversions):
    """A causal graph, as in `Graph("X -> M -> Y; X <-> Y")`. It never changes; its methods return new ones.

    Args:
        source: Text in any format that doalg reads, a `pathlib.Path`, the object that `to_json` gives, a list of edges,
            a matrix, the result of a causal search, or another library's graph.
        rows: Whether the rows of a matrix are the "causes" or the "effects".
        latent: More nodes to mark as hidden.
        coding: Whose codes for the ends of edges a matrix holds, such as "pcalg" or "causal-learn".
        names: Names, in order, for nodes that are only numbered, such as X1 and X2.
        pick: The number or the name of one graph, in a script that has several.
    """

    def __init__(
        self,
        source: object = "",
        *,
        rows: str | None = None,
        latent: Names = (),
        coding: str | None = None,
        names: Iterable[str] = (),
        pick: int | str | None = None,
    ) -> None:
        settings = ReadSettings(rows, coding, (names,) if isinstance(names, str) else tuple(map(str, names)), pick)
        with about("graph"):
            super().__init__(graph_from(source._graph if isinstance(source, Graph) else source, settings, latent))


def written_graph(source: object) -> WrittenGraph:
    if isinstance(source, Graph):
        return source._graph
    with about("graph"):
        return graph_from(source)


def as_graph(source: object, what: str = "This") -> AnyGraph:
    """The diagram or the class that `what` needs. Lags are refused."""
    return without_lags(written_graph(source), what)


def as_diagram(source: object, what: str = "This") -> Diagram:
    """The one diagram that `what` needs. A class and lags are refused."""
    return source if isinstance(source, Diagram) else one_diagram(written_graph(source), what)


def posed_graph(source: object) -> Diagram:
    """The graph as a problem holds it: one diagram, or any member of a class."""
    return any_member(as_graph(source))


def read_graph(
    path: str | PathLike[str],
    latent: Names = (),
    rows: str | None = None,
    *,
    coding: str | None = None,
    names: Iterable[str] = (),
    pick: int | str | None = None,
) -> Graph:
    """Read the graph in the file at `path`. The options are those of `Graph`."""
    from pathlib import Path

    return Graph(Path(path), rows=rows, latent=latent, coding=coding, names=names, pick=pick)
