"""The public graph."""

from os import PathLike

from doalg.api.conversions import Conversions
from doalg.api.questions import Questions
from doalg.errors import about
from doalg.formats.loading import diagram_from
from doalg.graph.diagram import Diagram, Names


class Graph(Questions, Conversions):
    """A causal graph, as in `Graph("X -> M -> Y; X <-> Y")`. It never changes; its methods return new ones.

    `source` is text in any format that doalg reads, a `pathlib.Path`, the object that `to_json` gives, a list of
    edges, or a graph or model of networkx, DoWhy, pgmpy, y0 or pyAgrum. `rows` says whether the rows of a matrix are
    the "causes" or the "effects". `latent` names more hidden nodes.
    """

    def __init__(self, source: object = "", *, rows: str | None = None, latent: Names = ()) -> None:
        with about("graph"):
            super().__init__(diagram_from(source._diagram if isinstance(source, Graph) else source, rows, latent))


def as_diagram(source: object) -> Diagram:
    if isinstance(source, Graph):
        return source._diagram
    with about("graph"):
        return diagram_from(source)


def read_graph(path: str | PathLike[str], latent: Names = (), rows: str | None = None) -> Graph:
    """Read a graph file. `latent` marks hidden nodes, and `rows` says if a matrix's are "causes" or "effects"."""
    from pathlib import Path

    return Graph(Path(path), rows=rows, latent=latent)
