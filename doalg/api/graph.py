"""The public graph."""

from os import PathLike

from doalg.api.formats import Formats, parts_from
from doalg.api.questions import Questions
from doalg.graph.diagram import Names


class Graph(Questions, Formats):
    """A causal graph, as in `Graph("X -> M -> Y; X <-> Y")`. It never changes; its methods return new ones.

    `source` is text in any format that doalg reads, a `pathlib.Path`, the object that `to_json` gives, a list of
    edges, or a graph or model of networkx, DoWhy, pgmpy, y0 or pyAgrum. `rows` says whether the rows of a matrix are
    the "causes" or the "effects". `latent` names more hidden nodes.
    """

    def __init__(self, source: object = "", *, rows: str | None = None, latent: Names = ()) -> None:
        super().__init__(parts_from(source, rows, latent))


def as_graph(source: object) -> Graph:
    return source if isinstance(source, Graph) else Graph(source)


def read_graph(path: str | PathLike[str], latent: Names = (), rows: str | None = None) -> Graph:
    """Read a graph file. `latent` marks hidden nodes, and `rows` says if a matrix's are "causes" or "effects"."""
    from pathlib import Path

    return Graph(Path(path), rows=rows, latent=latent)
