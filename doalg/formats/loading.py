"""From whatever a user gives as a graph to a diagram. Every command imports this, so each reader is imported on use."""

from os import PathLike, fspath
from typing import TYPE_CHECKING

from doalg.errors import GraphError
from doalg.graph.diagram import Diagram, Names, Parts
from doalg.syntax.graphs import scan_graph

if TYPE_CHECKING:
    from doalg.formats.sketch import Sketch

ROWS = ("causes", "effects")


def diagram_from(source: object, rows: str | None = None, latent: Names = ()) -> Diagram:
    if isinstance(source, Diagram) and not (rows or latent):
        return source
    if rows not in (None, *ROWS):
        raise GraphError(f'The rows of a matrix are "causes" or "effects", but rows is {rows!r:.40}.')
    hidden = [latent] if latent and isinstance(latent, str) else list(latent or ())
    seen = _seen_in(source, rows)
    if rows and (isinstance(seen, Parts) or seen.rows is None):
        raise GraphError(
            "rows says which way a matrix points, but this graph is not given as a matrix. Leave rows out."
        )
    if isinstance(seen, Parts):
        parts = seen
    else:
        from doalg.formats.meaning import understand

        parts = understand(seen, hidden)
    if isinstance(source, PathLike) and not (parts.nodes or parts.directed or parts.bidirected):
        raise GraphError(f"{fspath(source)} holds no nodes. Check that it is the file you meant.")
    graph = Diagram(parts)
    return graph.marked(latent=[*graph.latent, *hidden]) if hidden else graph


def _seen_in(source: object, rows: str | None) -> "Sketch | Parts":
    if isinstance(source, Parts):
        return source
    if isinstance(source, str):
        # Without an arrow, lines such as "A;B" may be a table.
        if (parts := scan_graph(source)) and (parts.directed or parts.bidirected):
            return parts
        from doalg.formats import detection

        return detection.read(source, rows)
    if isinstance(source, Diagram):
        return source.parts
    if isinstance(source, PathLike):
        from doalg.formats import detection

        return detection.read_file(fspath(source), rows)
    if isinstance(source, dict):
        from doalg.formats.graph_json import from_json

        return from_json(source)
    from doalg.formats import objects

    return objects.read(source)
