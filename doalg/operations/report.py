"""`doalg report`."""

from functools import cache, partial
from typing import Annotated

from doalg.answers.identify import identify
from doalg.answers.kinds import AnswerStatus
from doalg.operations import Operation, Outcome
from doalg.operations.identify import STATUSES
from doalg.operations.requests import DataOptions, NotationOptions, QuantityOptions, Query, SearchBudget
from doalg.records import Record
from doalg.reports.compose import FORMATS
from doalg.reports.report import report


class ReportRequest(NotationOptions, QuantityOptions, DataOptions):
    query: Query = None
    budget: SearchBudget = None
    title: Annotated[str | None, "the report's heading"] = None


class ReportResult(Record):
    status: AnswerStatus
    latex: str


def run(request: ReportRequest) -> Outcome[ReportResult]:
    notation = request.notation
    answer = request.call(identify, request.graph, request.spelled(request.query))
    views = {form: cache(partial(request.call, report, answer, to=form, notation=notation)) for form in FORMATS}
    return Outcome(STATUSES[type(answer)], lambda: ReportResult(status=answer.status, latex=views["latex"]()), views)


OPERATION = Operation(run, (*FORMATS, "json"))
