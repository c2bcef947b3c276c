"""`doalg bounds`: bound a query in closed form or, from tables, in numbers."""

from typing import Annotated

from doalg.bounding.bound import COLUMNS, bounds
from doalg.bounding.intervals import BoundsResult
from doalg.data.saved import is_saved
from doalg.errors import QueryError
from doalg.operations import Operation, Outcome, Status
from doalg.operations.identify import commented
from doalg.operations.option_values import by_distribution, tables_in
from doalg.operations.requests import (
    DataOptions,
    NotationOptions,
    QuantityOptions,
    Query,
    TableOptions,
    Tables,
    Weights,
)

_STATUSES = {"bounded": Status.RESULT, "contradicted": Status.NO, "unknown": Status.UNKNOWN}


class BoundsRequest(NotationOptions, QuantityOptions, TableOptions, DataOptions):
    query: Query = None
    table: Tables = ()
    least: Annotated[float | None, "the least value that an outcome can take, for a mean"] = None
    greatest: Annotated[float | None, "the greatest value that an outcome can take, for a mean"] = None
    tolerance: Annotated[float, "how far each observed probability may be off"] = 0
    weights: Weights = None
    budget: Annotated[int, "the most response types in a linear programme"] = COLUMNS


def run(request: BoundsRequest) -> Outcome[BoundsResult]:
    notation, query, data = request.notation, request.query, request.data
    if query and (query.lower().endswith((".csv", ".tsv", ".parquet")) or is_saved(query)):
        message = f'{query} stands where the query goes. Put one before it, such as "P(Y | do(X))".'
        raise QueryError(message, field="query")
    if (request.least is None) != (request.greatest is None):
        raise QueryError("The outcome's range needs both its ends: give `least` and `greatest`.", field="least")
    if request.continuous:
        message = "Bounds are printed for discrete variables. For a continuous outcome, give `least` and `greatest`."
        raise QueryError(message, field="continuous")
    table = None
    if request.table:
        tables = tables_in(request.table)
        table = by_distribution(tables, data) if data or len(tables) > 1 else tables[0]
        data = None
    ends = None if request.least is None else (request.least, request.greatest)
    found = request.call(bounds, request.graph, request.spelled(query), table, data=data, outcome_range=ends)

    def latex() -> str:
        return found.latex(notation) if found.status == "bounded" else commented(found.display())

    return Outcome(_STATUSES[found.status], found.result, {"text": lambda: found.display(notation), "latex": latex})


OPERATION = Operation(run, ("text", "latex", "json"))
