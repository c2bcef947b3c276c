"""The ways into and out of a graph: text, files, other libraries' objects and pictures.

Every command imports this module, so each format is imported only when it is used.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from doalg.api.structure import Structure
from doalg.errors import GraphError
from doalg.formats.loading import graph_from
from doalg.graph.classes import one_diagram
from doalg.graph.diagram import Diagram, Names, Path
from doalg.graph.links import links_of, within_a_period

if TYPE_CHECKING:
    from networkx import DiGraph

    from doalg.api.pictures import Picture

_SHOWN = 200


class Conversions(Structure):
    """The methods of `Graph` that convert and draw it."""

    @classmethod
    def from_networkx(cls, network: "DiGraph[Any]", latent: Names = ()) -> Self:
        """Read a `network` of networkx. A node is hidden if it has observed="no", or is named in `latent`."""
        from networkx import Graph

        if not isinstance(network, Graph):
            raise GraphError(f"Expected a networkx graph, but found {type(network).__name__}.")
        return cls(graph_from(network, latent=latent))

    def to_networkx(self) -> "DiGraph[str]":
        """A DAG as DoWhy takes it, where a hidden node of its own stands for each bidirected edge."""
        from doalg.formats.networks import to_networkx

        return to_networkx(one_diagram(self._graph, "A DAG of networkx"))

    def text(self) -> str:
        """Graph text, on one line, that reads back as an equal graph."""
        from doalg.formats.writers import one_line

        return one_line(self._graph)

    def dagitty(self) -> str:
        """Model code for dagitty.net and R's dagitty."""
        from doalg.formats.writers import dagitty

        return dagitty(self._graph)

    def dot(self) -> str:
        """DOT, for Graphviz."""
        from doalg.formats.writers import dot

        return dot(self._graph)

    def mermaid(self) -> str:
        """A Mermaid flowchart, for Markdown pages."""
        from doalg.formats.writers import mermaid

        return mermaid(self._graph)

    def to_json(self) -> dict[str, Any]:
        """The nodes, edges, marks and positions as plain values, which `Graph` takes back."""
        from doalg.formats.graph_json import to_json

        return to_json(self._graph)

    def swig(self, actions: Names | Mapping[str, object] = ()) -> Self:
        """The single-world intervention graph for `actions`, which are by default the marked exposures."""
        from doalg.graph.swig import swig

        return type(self)(Diagram(swig(one_diagram(self._graph, "A single-world graph"), actions)))

    def twin(self, actions: Names | Mapping[str, object] = ()) -> Self:
        """The twin network: the actual world beside the one under `actions`, by default the marked exposures."""
        from doalg.graph.swig import twin

        return type(self)(Diagram(twin(one_diagram(self._graph, "A twin network"), actions)))

    def draw(
        self,
        *,
        nodes: Names = (),
        path: Path | str | Sequence[str] | None = None,
        hedge: Any = None,
        cut_into: Names = (),
        cut_out_of: Names = (),
        symbols: Mapping[str, str] | None = None,
        sets: Mapping[str, Names] | None = None,
    ) -> "Picture":
        """A picture of the graph. One with lags is drawn by period, and its nodes are named as in a query: X[t-1].

        Args:
            nodes: The nodes to highlight.
            path: A path to highlight, such as "X <- Z -> Y", a list of names, or one that the graph found.
            hedge: The `hedge` of an answer, to highlight.
            cut_into: The nodes whose incoming edges are struck out.
            cut_out_of: The nodes whose outgoing edges are struck out.
            symbols: The text to show in place of a node's name, as in {"Blood pressure": "B"}.
            sets: Groups of nodes to draw as one, as in {"L": ["Age", "Sex"]}.
        """
        from doalg.api.pictures import picture

        return picture(self._graph, nodes, path, hedge, cut_into, cut_out_of, symbols or {}, sets or {})

    def svg(self) -> str:
        """The plain picture as SVG."""
        return self.draw().svg()

    def tikz(self) -> str:
        """The plain picture as a tikzpicture."""
        return self.draw().tikz()

    def _repr_svg_(self) -> str | None:
        # Jupyter asks unbidden, so it gets only a picture that is quick to make and can be read.
        periods = 1 + max((edge.lag for edge in self.lagged), default=0)
        return self.svg() if periods * max(len(self.nodes), self._edge_count) <= _SHOWN else None

    @property
    def _edge_count(self) -> int:
        graph, lagged = within_a_period(self._graph)
        return len(links_of(graph)) + len(lagged)

    @property
    def _small(self) -> bool:
        return max(len(self.nodes), self._edge_count) <= _SHOWN

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        if self._small:
            return f"{type(self).__name__}({self.text()!r})"
        return f"<{type(self).__name__} with {len(self.nodes):,} nodes and {self._edge_count:,} edges>"
