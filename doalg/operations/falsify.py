"""`doalg falsify`: test a graph's implications against data."""

from collections.abc import Sequence
from typing import Annotated, Any

from doalg.errors import DataError
from doalg.estimation.summaries import FalsificationSummary
from doalg.operations import Operation, Outcome, Status
from doalg.operations.option_values import tables_in
from doalg.operations.parameters import Option
from doalg.operations.requests import Continuous, GraphRequest, Missing, TableOptions

_STATUSES = {"refuted": Status.NO, "not refuted": Status.RESULT, "untested": Status.UNKNOWN}


class FalsifyRequest(TableOptions, GraphRequest):
    table: Annotated[
        Sequence[Any], Option("a CSV, Parquet, Excel, Stata, SPSS or R file", kind="tables", positional=True)
    ]
    alpha: Annotated[float, "the risk of refuting a true graph"] = 0.05
    continuous: Continuous = ()
    missing: Missing = ()


class FalsifyResult(FalsificationSummary):
    graph: str


def run(request: FalsifyRequest) -> Outcome[FalsifyResult]:
    from doalg.estimation.model_checks.falsification import falsify

    if len(tables := tables_in(request.table)) != 1:
        raise DataError(f"A graph is tested against one table, and there are {len(tables)}.", field="table")
    found = request.call(falsify, request.graph, tables[0])
    return Outcome(
        _STATUSES[found.status],
        lambda: FalsifyResult(graph=request.graph.text(), **vars(found.summary())),
        {"text": lambda: str(found)},
    )


OPERATION = Operation(run)
