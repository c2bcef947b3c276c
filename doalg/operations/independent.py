"""`doalg independent`."""

from typing import Annotated, Literal

from doalg.api.rewriting import independent
from doalg.operations import Operation, Outcome, Status
from doalg.operations.parameters import Option
from doalg.operations.requests import GraphRequest
from doalg.records import Record


class IndependentRequest(GraphRequest):
    statement: Annotated[str, Option("such as Y(x) _||_ X | Z", positional=True)]


class IndependentResult(Record):
    status: Literal["implied", "not shown"]
    reason: str
    path: str | None


def run(request: IndependentRequest) -> Outcome[IndependentResult]:
    verdict = independent(request.graph, request.statement)
    path = str(verdict.path) if verdict.path else None
    result = IndependentResult(status="implied" if verdict else "not shown", reason=verdict.reason, path=path)
    return Outcome(Status.RESULT if verdict else Status.NO, lambda: result, {"text": lambda: verdict.reason})


OPERATION = Operation(run)
