"""`doalg check`."""

from typing import Annotated, Literal

from doalg.answers.stored import check
from doalg.operations import Operation, Outcome, Status
from doalg.operations.parameters import Option, Request
from doalg.records import Record


class CheckRequest(Request):
    answer: Annotated[str, Option("what `identify --proof --to json` wrote", kind="document", positional=True)]


class CheckResult(Record):
    status: Literal["valid", "invalid"]
    reason: str


def run(request: CheckRequest) -> Outcome[CheckResult]:
    verdict = check(request.answer)
    result = CheckResult(status="valid" if verdict else "invalid", reason=verdict.reason)
    text = f"{result.status.capitalize()}. {verdict.reason}"
    return Outcome(Status.RESULT if verdict else Status.NO, lambda: result, {"text": lambda: text})


OPERATION = Operation(run)
