"""`doalg report`."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Annotated, Any

from doalg.answers.answer_records import AnswerStatus
from doalg.answers.identify import identify
from doalg.operations import STATUSES, Operation, Outcome
from doalg.operations.option_values import policies_in, table_and_data
from doalg.operations.parameters import Option
from doalg.operations.requests import (
    Cluster,
    DataOptions,
    NotationOptions,
    Policies,
    QuantityOptions,
    Query,
    SearchBudget,
    TableOptions,
    TimeOptions,
    Weights,
)
from doalg.records import Record
from doalg.reports.compose import FORMATS
from doalg.reports.report import report


class ReportRequest(NotationOptions, QuantityOptions, TableOptions, TimeOptions, DataOptions):
    query: Query = None
    budget: SearchBudget = None
    title: Annotated[str | None, "the report's heading"] = None
    table: Annotated[
        Sequence[Any], Option("a table, or one for each --data, to estimate the query from", kind="tables")
    ] = ()
    policies: Policies = None
    weights: Weights = None
    cluster: Cluster = None
    influence: Annotated[bool, "add the estimand's influence function"] = False


class ReportResult(Record):
    status: AnswerStatus
    latex: str


def run(request: ReportRequest) -> Outcome[ReportResult]:
    notation = request.notation
    answer = request.call(identify, request.graph, request.spelled(request.query))
    options = {
        name: value
        for name, value in vars(request).items()
        if name in (*TableOptions.__annotations__, *TimeOptions.__annotations__, "weights", "cluster")
    }
    if request.policies is not None:
        options["policies"] = policies_in(request.policies)
    if request.table:
        table, data = table_and_data(request.table, request.data)
        continuous = [name for name in request.continuous if name != "*"]
        options |= {"table": table, "data": data, "missing": request.missing, "continuous": continuous}
    write = partial(report, answer, notation=notation, title=request.title, influence=request.influence, **options)
    views = {form: cache(partial(write, to=form)) for form in FORMATS}
    return Outcome(STATUSES[answer.status], lambda: ReportResult(status=answer.status, latex=views["latex"]()), views)


OPERATION = Operation(run, (*FORMATS, "json"))
