"""The ways into and out of a graph: text, files, other libraries' objects and pictures.

Every command imports this module, so each format is imported only when it is used.
"""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, Self

from doalg.errors import GraphError
from doalg.graph.diagram import Diagram, Names, Parts, Path
from doalg.syntax.graphs import scan_graph

if TYPE_CHECKING:
    from networkx import DiGraph

    from doalg.api.pictures import Picture
    from doalg.files.sketch import Sketch

ROWS = ("causes", "effects")
_SHOWN = 200


def parts_from(source: object, rows: str | None = None, latent: Names = ()) -> Parts:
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
        from doalg.files.meaning import understand

        parts = understand(seen, hidden)
    if isinstance(source, PathLike) and not (parts.nodes or parts.directed or parts.bidirected):
        raise GraphError(f"{fspath(source)} holds no nodes. Check that it is the file you meant.")
    if hidden:
        graph = Diagram(parts)
        return graph.marked(latent=[*graph.latent, *hidden]).parts
    return parts


def _seen_in(source: object, rows: str | None) -> "Sketch | Parts":
    if isinstance(source, Parts):
        return source
    if isinstance(source, str):
        # Without an arrow, lines such as "A;B" may be a table.
        if (parts := scan_graph(source)) and (parts.directed or parts.bidirected):
            return parts
        from doalg.files import reading

        return reading.read(source, rows)
    if isinstance(source, Diagram):
        return source.parts
    if isinstance(source, PathLike):
        from doalg.files import reading

        return reading.read_file(fspath(source), rows)
    if isinstance(source, dict):
        from doalg.files.records import from_json

        return from_json(source)
    from doalg.files import objects

    return objects.read(source)


class Formats(Diagram):
    """The methods of `Graph` that convert and draw it."""

    @classmethod
    def from_networkx(cls, network: "DiGraph[Any]", latent: Names = ()) -> Self:
        """From a directed networkx graph. A node is hidden if it has observed="no", or is named in `latent`."""
        from networkx import Graph

        if not isinstance(network, Graph):
            raise GraphError(f"Expected a networkx graph, but found {type(network).__name__}.")
        return cls(parts_from(network, latent=latent))

    def _rows_note(self) -> str:
        """What to add to "no causal path" if the graph is a matrix whose rows were taken for the causes, or else ""."""
        if not self._rows_assumed:
            return ""
        return (
            " The matrix was read with the causes in its rows. If they hold the effects, as in LiNGAM and pcalg, "
            'give rows="effects" (--rows effects).'
        )

    def to_networkx(self) -> "DiGraph[str]":
        """A DAG as DoWhy takes it, where a hidden node of its own stands for each bidirected edge."""
        from doalg.files.networks import to_networkx

        return to_networkx(self)

    def text(self) -> str:
        """Graph text, on one line, that reads back as an equal graph."""
        from doalg.files.writers import one_line

        return one_line(self)

    def dagitty(self) -> str:
        """Model code for dagitty.net and R's dagitty."""
        from doalg.files.writers import dagitty

        return dagitty(self)

    def dot(self) -> str:
        """DOT, for Graphviz."""
        from doalg.files.writers import dot

        return dot(self)

    def mermaid(self) -> str:
        """A Mermaid flowchart, for Markdown pages."""
        from doalg.files.writers import mermaid

        return mermaid(self)

    def to_json(self) -> dict[str, Any]:
        """The nodes, edges, marks and positions as plain values, which `Graph` takes back."""
        from doalg.files.records import to_json

        return to_json(self)

    def swig(self, actions: Names | Mapping[str, object] = ()) -> Self:
        """The single-world intervention graph for `actions`, which are by default the marked exposures."""
        from doalg.draw.worlds import swig

        return type(self)(swig(self, actions))

    def twin(self, actions: Names | Mapping[str, object] = ()) -> Self:
        """The twin network: the actual world beside the one under `actions`, by default the marked exposures."""
        from doalg.draw.worlds import twin

        return type(self)(twin(self, actions))

    def draw(
        self,
        *,
        nodes: Names = (),
        path: Path | str | Sequence[str] | None = None,
        hedge: Any = None,
        cut_into: Names = (),
        cut_out_of: Names = (),
        symbols: Mapping[str, str] | None = None,
    ) -> "Picture":
        """A picture, with `nodes`, a `path` or an answer's `hedge` highlighted, and the edges that surgery cuts.

        `symbols` maps a node's name to the text shown in its place.
        """
        from doalg.api.pictures import picture

        return picture(self, nodes, path, hedge, cut_into, cut_out_of, symbols or {})

    def svg(self) -> str:
        """The plain picture as SVG."""
        return self.draw().svg()

    def tikz(self) -> str:
        """The plain picture as a tikzpicture."""
        return self.draw().tikz()

    def _repr_svg_(self) -> str | None:
        # Jupyter asks unbidden, so it gets only a picture that is quick to make and can be read.
        return self.svg() if self._small else None

    @property
    def _small(self) -> bool:
        return max(len(self.nodes), len(self.directed) + len(self.bidirected)) <= _SHOWN

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        if self._small:
            return f"{type(self).__name__}({self.text()!r})"
        edges = len(self.directed) + len(self.bidirected)
        return f"<{type(self).__name__} with {len(self.nodes):,} nodes and {edges:,} edges>"
