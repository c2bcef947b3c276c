"""`doalg layout`: a graph as it is written, with a place for each node. A cycle is shown, to be mended."""

from typing import Annotated, Literal, NamedTuple

from doalg.draw.positions import PAGE
from doalg.draw.scene import centres
from doalg.errors import DoalgError, OtherReading, about
from doalg.formats.loading import OTHER_CONVENTION, read_mixed
from doalg.formats.settings import ROWS
from doalg.graph.classes import EDGE_KINDS, TURNED, ClassParts, GraphClass, class_of, sign_of
from doalg.graph.diagram import MARKS
from doalg.graph.mixed import MixedEdge, settle
from doalg.operations import Operation, Outcome, Status
from doalg.operations.requests import GraphRequest
from doalg.records import Record
from doalg.render.text import name_text


class LayoutRequest(GraphRequest):
    tidy: Annotated[bool, "disregard the positions that the graph has"] = False
    shape: Annotated[float, "the width at hand over the height"] = PAGE


class PlacedNode(NamedTuple):
    """`x` and `y` are in points, for letters of 10 points, and y grows downwards."""

    name: str
    marks: list[str]
    x: float
    y: float


class WrittenEdge(NamedTuple):
    """`sign` is as in graph text. `second` is `lag` periods later than `first`."""

    first: str
    sign: str
    second: str
    lag: float


class LayoutResult(Record):
    """`positions` are the graph's own, as it gives them. `alternatives` are other ways to read the source."""

    status: Literal["graph"]
    kind: Literal["dag", "pdag", "mag", "pag"]
    nodes: list[PlacedNode]
    edges: list[WrittenEdge]
    positions: dict[str, tuple[float, float]]
    notes: list[str]
    alternatives: list[OtherReading]


def _written(edge: MixedEdge) -> WrittenEdge:
    first, ends, second, lag = edge
    if ends not in EDGE_KINDS:
        first, ends, second = second, TURNED[ends], first
    if not lag and ends == TURNED[ends]:
        first, second = sorted((first, second))
    return WrittenEdge(first, sign_of(ends), second, lag.steps if lag else 0)


def run(request: LayoutRequest) -> Outcome[LayoutResult]:
    if not 0.01 <= request.shape <= 100:
        raise DoalgError("The shape is a width over a height, from 0.01 to 100.", field="shape")
    with about("graph"):
        read = read_mixed(request.source, request.settings)
        settle(read, request.latent)
        # A class is checked only when a question is asked of it, so it can stand in for any graph.
        links = [edge[:3] for edge in read.edges if edge[0] != edge[2]]
        names = [*read.nodes, *(edge[0] for edge in read.edges)]
        graph = GraphClass(ClassParts("pag", names, links, read.marks, {} if request.tidy else read.positions))
        graph = graph.marked(latent=[*graph.latent, *request.latent])
        nodes = [
            PlacedNode(name, [mark for mark in MARKS if name in graph.marks[mark]], centre.real, centre.imag)
            for name, centre in centres(graph, request.shape).items()
        ]
    result = LayoutResult(
        status="graph",
        kind=class_of(read) or "dag",
        nodes=nodes,
        edges=list(dict.fromkeys(map(_written, read.edges))),
        positions=dict(read.positions),
        notes=[OTHER_CONVENTION] if read.rows == "assumed" else [],
        alternatives=[ROWS["effects"]] if read.rows == "assumed" else [],
    )
    lines = (f'{name_text(name)} [pos="{x:.1f},{y:.1f}"]' for name, _, x, y in nodes)
    return Outcome(Status.RESULT, lambda: result, {"text": lambda: "\n".join(lines)})


OPERATION = Operation(run)
