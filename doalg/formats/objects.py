"""Graphs from other libraries' objects, which are known by their classes' names and never imported."""

from collections.abc import Callable
from typing import Any

from doalg.errors import GraphError
from doalg.formats import discovery
from doalg.formats.end_marks import ends_of
from doalg.formats.meaning import understand
from doalg.formats.networks import from_networkx
from doalg.formats.settings import ReadSettings
from doalg.formats.sketch import Link, Sketch
from doalg.formats.vocabulary import attributes_in
from doalg.graph.mixed import LAG_EDGES, MixedGraph


def _networkx(graph: Any) -> Sketch:
    """Another library's subclass may keep hidden nodes, or more edges, in fields of its own."""
    sketch = from_networkx(graph)
    fields = [(name, value) for name, value in vars(graph).items() if isinstance(value, list | tuple | set | frozenset)]
    sketch.attributes += attributes_in(fields, None)
    return sketch


def _dowhy(graph: Any) -> Sketch:
    sketch = from_networkx(graph._graph)
    sketch.mark("exposure", graph.treatment_name)
    sketch.mark("outcome", graph.outcome_name)
    return sketch


def _pgmpy(graph: Any) -> Sketch:
    # Before version 1.1 pgmpy kept hidden nodes in this set alone, and not among the nodes' roles.
    sketch = from_networkx(graph)
    sketch.mark("latent", graph.latents)
    return sketch


def _pgmpy_partial(graph: Any) -> Sketch:
    sketch = _pgmpy(graph)
    # pgmpy keeps an undirected edge as two arrows as well.
    undirected = {frozenset(pair) for pair in graph.undirected_edges}
    sketch.links = [link for link in sketch.links if frozenset(link[:2]) not in undirected]
    sketch.links += [Link(a, b, "---") for a, b in sorted(graph.undirected_edges, key=str)]
    return sketch


def _pgmpy_ancestral(graph: Any, kind: str) -> Sketch:
    sketch = Sketch(attributes=attributes_in([("class", kind)], None))
    for node, attrs in graph.nodes(data=True):
        sketch.describe(node, list(attrs.items()))
    sketch.mark("latent", graph.latents)
    for a, b, attrs in graph.edges(data=True):
        others = [pair for pair in attrs.items() if pair[0] != "marks"]
        sketch.links.append(Link(a, b, ends_of(attrs["marks"][a], attrs["marks"][b]), others))
    return sketch


def _pgmpy_dynamic(graph: Any) -> Sketch:
    raise GraphError(
        f"A dynamic Bayesian network has nodes for two slices of time, which doalg does not read. {LAG_EDGES}"
    )


def _y0(graph: Any) -> Sketch:
    # What y0 calls undirected edges are bidirected ones.
    sketch = from_networkx(graph.directed)
    for node, attrs in graph.undirected.nodes(data=True):
        sketch.describe(node, list(attrs.items()))
    sketch.links += [Link(a, b, "<->", list(attrs.items())) for a, b, attrs in graph.undirected.edges(data=True)]
    return sketch


def _agrum(graph: Any, name_of: Callable[[int], str | None]) -> Sketch:
    names = {node: name_of(node) or str(node) for node in graph.nodes()}
    links = [Link(names[a], names[b]) for a, b in graph.arcs()]
    if hasattr(graph, "edges"):
        links += [Link(names[a], names[b], "---") for a, b in sorted(graph.edges())]
    return Sketch({name: [] for name in names.values()}, links)


def _agrum_causal(model: Any) -> Sketch:
    sketch = _agrum(model.causalDAG(), model.nameFromId)
    sketch.mark("latent", model.latentVariablesNames())
    return sketch


def _agrum_pag(graph: Any) -> Sketch:
    # markAt(a, b) is the mark at b: 0 for a circle, 1 for a tail and 2 for an arrowhead.
    names = {node: graph.nameFromId(node) or str(node) for node in graph.nodes()}
    links = [
        Link(names[a], names[b], ends_of("o->"[graph.markAt(b, a)], "o->"[graph.markAt(a, b)]))
        for a, b in sorted(graph.edges())
    ]
    return Sketch({name: [] for name in names.values()}, links, attributes_in([("class", "pag")], None))


_READERS: dict[str, Callable[[Any], Sketch]] = {
    "networkx.Graph": _networkx,
    "dowhy.CausalModel": lambda model: _dowhy(model._graph),
    "dowhy.CausalGraph": _dowhy,
    "dowhy.ProbabilisticCausalModel": lambda model: _networkx(model.graph),
    "pgmpy.DAG": _pgmpy,
    "pgmpy.ADMG": _pgmpy,
    "pgmpy.DynamicBayesianNetwork": _pgmpy_dynamic,
    "pgmpy.PDAG": _pgmpy_partial,
    "pgmpy.MAG": lambda graph: _pgmpy_ancestral(graph, "mag"),
    "pgmpy.AncestralBase": lambda graph: _pgmpy_ancestral(graph, "pag"),
    "y0.NxMixedGraph": _y0,
    "pyagrum.CausalModel": _agrum_causal,
    "pyagrum.DAGmodel": lambda network: _agrum(network, lambda node: network.variable(node).name()),
    "pyagrum.DiGraph": lambda graph: _agrum(graph, getattr(graph, "nameFromId", str)),
    "pyagrum.PAG": _agrum_pag,
}
_RESULTS: dict[str, Callable[[Any], MixedGraph]] = {
    "causallearn.GeneralGraph": discovery.general_graph,
    "causallearn.CausalGraph": discovery.pc_result,
    **{
        f"{package}.{model}": discovery.lingam
        for package in ("causallearn", "lingam")
        for model in ("_BaseLiNGAM", "VARLiNGAM", "RCD", "BottomUpParceLiNGAM")
    },
}
_TABLES = ("numpy.ndarray", "pandas.DataFrame", "polars.DataFrame")


def _unwrapped(source: Any) -> Any:
    """The graph in what a search returns."""
    if isinstance(source, dict):
        if "G" not in source and "graph" not in source:
            raise GraphError("These results of tigramite hold no graph. Give what get_graph_from_pmatrix makes.")
        return source["G"] if "G" in source else source["graph"]
    if isinstance(source, tuple) and source and hasattr(source[0], "get_graph_edges"):  # FCI's, with its edges.
        return source[0]
    return getattr(source, "causal_graph_", source)  # pgmpy's searches keep it so.


def _table(source: object, kind: str, settings: ReadSettings) -> MixedGraph:
    from doalg.formats.frames_and_arrays import READERS

    return READERS[kind](source, settings)


def _holds_numbers(row: object) -> bool:
    return isinstance(row, list) and all(isinstance(cell, int | float) for cell in row)


def read(source: object, settings: ReadSettings) -> MixedGraph:
    source = _unwrapped(source)
    for kind in type(source).__mro__:
        name = f"{kind.__module__.partition('.')[0].lower()}.{kind.__name__}"
        if name in _READERS:
            return understand(_READERS[name](source))
        if name in _RESULTS:
            return _RESULTS[name](source)
        if name in _TABLES:
            return _table(source, name, settings)
    if hasattr(type(source), "getAmbiguousTriples"):  # A Java object of Tetrad's, which prints as its text.
        from doalg.formats import tetrad

        return tetrad.read(str(source))
    if isinstance(source, list) and source and all(map(_holds_numbers, source)):
        return _table(source, "list", settings)
    if isinstance(source, list | tuple | set | frozenset):
        for edge in source:
            if not isinstance(edge, tuple | list) or [isinstance(name, str) for name in edge] != [True, True]:
                raise GraphError(f'An edge is two names, as in ("X", "Y"), but found {edge!r:.40}.')
        return understand(Sketch(links=[Link(a, b) for a, b in source]))
    raise GraphError(
        f"Cannot make a graph from {type(source).__name__}. Give graph text, a list of edges, a matrix, the result "
        "of a search that has been run, or a graph of networkx, DoWhy, pgmpy, y0, pyAgrum, causal-learn or Tetrad."
    )
