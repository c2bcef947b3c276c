"""`doalg graph`: convert a graph, or draw it."""

from typing import Annotated, Literal

from doalg.api.graph import Graph
from doalg.errors import QueryError
from doalg.graph.diagram import Pair
from doalg.operations import Operation, Outcome, Status
from doalg.operations.option_values import sets_in, symbols_in
from doalg.operations.parameters import NodeNames, Option, Texts
from doalg.operations.requests import GraphRequest
from doalg.records import Record


class ConversionRequest(GraphRequest):
    nodes: Annotated[NodeNames, Option("in a picture, highlight this node", "highlight")] = ()
    path: Annotated[str | None, "in a picture, highlight this path, such as 'X <- Z -> Y'"] = None
    symbol: Annotated[Texts, 'in a picture, what to call a node, as in "Blood pressure=B"'] = ()
    set: Annotated[Texts, 'in a picture, draw several nodes as one, as in "L=Age,Sex"'] = ()
    cut_into: Annotated[NodeNames, "cut the edges into this node, as do() does; a picture shows them cut"] = ()
    cut_out_of: Annotated[NodeNames, "cut the edges out of this node"] = ()
    project: Annotated[bool, "replace the hidden nodes by edges (the latent projection)"] = False
    mag: Annotated[bool, "give the maximal ancestral graph"] = False
    equivalence_class: Annotated[bool, "give the CPDAG or, if anything is hidden, the PAG"] = False
    closed: Annotated[bool, "check that a class has members, and direct what Meek's rules direct"] = False
    mended: Annotated[bool, "if no graph fits a class's edges, guess a near class that some do"] = False
    swig: Annotated[NodeNames, "give the single-world intervention graph for this action: X or X=1"] = ()
    twin: Annotated[NodeNames, "give the twin network for this action: X or X=1"] = ()


class ConversionResult(Record):
    """A dag's `nodes` stand in a topological order. A position is x and y, and y grows downwards.

    In `circle_arrow` and `circle_tail` the circle is at the first node. A lagged edge is the earlier variable, the
    later one and the lag; the other lists then hold the edges within one period.
    """

    status: Literal["graph"]
    kind: Literal["dag", "lagged", "pdag", "mag", "pag"]
    nodes: list[str]
    directed: list[Pair]
    bidirected: list[Pair]
    undirected: list[Pair]
    circle_arrow: list[Pair]
    circle_circle: list[Pair]
    circle_tail: list[Pair]
    lagged_directed: list[tuple[str, str, int]] | None = None
    lagged_bidirected: list[tuple[str, str, int]] | None = None
    latent: list[str]
    exposure: list[str]
    outcome: list[str]
    adjusted: list[str]
    selected: list[str]
    population: list[str]
    positions: dict[str, tuple[float, float]]


def _actions(words: NodeNames, graph: Graph) -> dict[str, str | None]:
    """Each word is a node, or a node at a value: X or X=1."""
    pairs = [(word, "", "") if word in graph.nodes else word.partition("=") for word in words]
    return {name.strip() if sign else name: value.strip() or None for name, sign, value in pairs}


def run(request: ConversionRequest) -> Outcome[ConversionResult]:
    if request.swig and request.twin:
        raise QueryError("A single-world graph and a twin network are two graphs. Ask for one of them.", field="twin")
    graph = request.graph.project() if request.project else request.graph
    if request.mended:
        graph = graph.mended()
    if request.closed:
        graph = graph.closed()
    if request.mag:
        graph = graph.mag()
    if request.equivalence_class:
        graph = graph.equivalence_class()
    if request.swig:
        graph = graph.swig(_actions(request.swig, graph))
    if request.twin:
        graph = graph.twin(_actions(request.twin, graph))

    def cut() -> Graph:
        return graph.cut(request.cut_into, request.cut_out_of) if request.cut_into or request.cut_out_of else graph

    picture = request.call(
        Graph.draw, graph, symbols=symbols_in(request.symbol), sets=sets_in(request.set, graph.nodes)
    )
    texts = {
        "text": lambda: cut().text(),
        "dagitty": lambda: cut().dagitty(),
        "dot": lambda: cut().dot(),
        "mermaid": lambda: cut().mermaid(),
    }
    views = texts | {"svg": picture.svg, "tikz": picture.tikz}
    return Outcome(Status.RESULT, lambda: ConversionResult(status="graph", **cut().to_json()), views)


OPERATION = Operation(run, ("text", "json", "dagitty", "dot", "mermaid", "svg", "tikz"))
