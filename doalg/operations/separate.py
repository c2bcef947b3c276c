"""`doalg separate`: test a separation, or find separators."""

from functools import partial
from typing import Annotated, Literal

from doalg.api.graph import Graph
from doalg.criteria.criterion import Nodes, phrase, sides
from doalg.criteria.separators import separation
from doalg.errors import QueryError
from doalg.graph.diagram import Path
from doalg.operations import Operation, Outcome
from doalg.operations.listings import First, Limit, Second, outcome_of
from doalg.operations.parameters import NodeNames, Option
from doalg.operations.requests import GraphRequest
from doalg.operations.set_answers import (
    SEPARATOR_KINDS,
    Cost,
    ForbiddenNodes,
    Required,
    SetAnswers,
    SetsResult,
    kind_of,
    separator_search,
)
from doalg.records import Record


class SeparateRequest(GraphRequest):
    first: First = None
    second: Second = None
    given: Annotated[NodeNames | None, "a node that is conditioned on"] = None
    kind: Annotated[str | None, Option("test the given set (default), or find sets", choices=SEPARATOR_KINDS)] = None
    required: Required = ()
    forbidden: ForbiddenNodes = ()
    cost: Cost = ()
    limit: Limit = 1000


class SeparatorsResult(SetsResult):
    first: Nodes
    second: Nodes


class SeparationResult(Record):
    status: Literal["separated", "connected"]
    first: Nodes
    second: Nodes
    given: Nodes
    reason: str
    path: Path | None
    graph: str


def run(request: SeparateRequest) -> Outcome[SeparatorsResult | SeparationResult]:
    searching = request.required or request.forbidden
    kind = kind_of(request.kind, "minimal" if searching else "test", request.given, request.cost)
    question = request.call(Graph.separators, request.graph)
    graph = question.graph
    numbers = sides(graph, request.first, request.second, request.given or ())
    first, second, given = map(graph.named, numbers)
    if kind != "test":
        topic = f"of {phrase(first)} and {phrase(second)}"
        sets = SetAnswers(question, "separator", topic, partial(SeparatorsResult, first=first, second=second))
        return sets.listed(*separator_search(question, kind, request.cost), request.limit)
    if searching:
        message = "`require` and `forbid` go with a search for sets. Use `given` for the nodes of a test."
        raise QueryError(message, field="require" if request.required else "forbid")
    # A separation is a fact about the graph, so hidden nodes may be given too.
    verdict = separation(graph, graph.edges, numbers[0], numbers[1], numbers[2])
    if question.whole:
        from doalg.criteria.in_classes import in_member

        verdict = in_member(verdict)
    status: Literal["separated", "connected"] = "separated" if verdict else "connected"
    result = partial(
        SeparationResult,
        status=status,
        first=first,
        second=second,
        given=given,
        reason=verdict.reason,
        path=verdict.path,
    )
    return outcome_of(
        verdict, lambda: result(graph=request.graph.text()), lambda: [f"{status.capitalize()}: {verdict}"]
    )


OPERATION = Operation(run)
