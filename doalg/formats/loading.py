"""From whatever a user gives as a graph to a diagram, one with lags or a class. Each reader is imported on use."""

from collections.abc import Callable
from os import PathLike, fspath

from doalg.disk import Upload
from doalg.errors import GraphError
from doalg.formats.settings import NO_SETTINGS, ReadSettings, renamed
from doalg.graph.classes import GraphClass, WrittenGraph, graph_of
from doalg.graph.diagram import Diagram, Names, Parts, listed_names
from doalg.graph.lags import LaggedGraph
from doalg.graph.mixed import MixedGraph
from doalg.syntax.graphs import scan_graph

# Said wherever no causal path is found in a matrix whose direction was assumed.
OTHER_CONVENTION = (
    "The matrix was read with the causes in its rows. If they hold the effects, as in LiNGAM and pcalg, "
    'give rows="effects" (--rows effects).'
)


def graph_from(
    source: object,
    settings: ReadSettings = NO_SETTINGS,
    latent: Names = (),
    adapt: Callable[[MixedGraph], MixedGraph] | None = None,
) -> WrittenGraph:
    """`adapt` may first take out of what was read the things that no graph can hold."""
    hidden = listed_names(latent) if latent else []
    given = source if isinstance(source, (Diagram, GraphClass, LaggedGraph, Parts)) else read_mixed(source, settings)
    if settings != NO_SETTINGS:
        _require_used(settings, source, given if isinstance(given, MixedGraph) else None)
    if isinstance(given, MixedGraph):
        graph = graph_of(adapt(given) if adapt else given, hidden)
    else:
        graph = Diagram(given) if isinstance(given, Parts) else given
    if not graph.nodes and isinstance(source, PathLike):
        raise GraphError(f"{fspath(source)} holds no nodes. Check that it is the file you meant.")
    return graph.marked(latent=[*graph.latent, *hidden]) if hidden else graph


def _require_used(settings: ReadSettings, source: object, read: MixedGraph | None) -> None:
    if settings.rows and not (read and read.rows):
        raise GraphError(
            "rows says which way a matrix points, but this graph is not given as a matrix. Leave rows out."
        )
    if settings.coding and not (read and read.rows):
        raise GraphError("coding says how a matrix marks its edges, but this graph is not given as one. Leave it out.")
    if settings.pick is not None and not isinstance(source, str | PathLike | Upload):
        raise GraphError("pick chooses among the graphs in a script or a page, but this is no text. Leave it out.")
    if settings.names and not read:
        raise GraphError("names is for a matrix or the result of a search, and not for a Graph. Leave it out.")


def read_mixed(source: object, settings: ReadSettings = NO_SETTINGS) -> MixedGraph:
    if settings != NO_SETTINGS:
        settings.check()
    graph = _read(source, settings)
    return renamed(graph, settings.names) if settings.names else graph


def _read(source: object, settings: ReadSettings) -> MixedGraph:
    if isinstance(source, str):
        # Without an arrow, lines such as "A;B" may be a table. In g <- "..." the arrow may be R's.
        may_be_code = settings.pick is not None or '<- "' in source or '<-"' in source
        if not may_be_code and (graph := scan_graph(source)) and graph.edges:
            return graph
        from doalg.formats import detection

        return detection.read(source, settings)
    if isinstance(source, PathLike | Upload):
        from doalg.formats import detection

        return detection.read_file(source if isinstance(source, Upload) else fspath(source), settings)
    # GES and tigramite return dictionaries too.
    if isinstance(source, dict) and not ("G" in source or "val_matrix" in source):
        from doalg.formats.graph_json import from_json

        return from_json(source)
    from doalg.formats import objects

    return objects.read(source, settings)
