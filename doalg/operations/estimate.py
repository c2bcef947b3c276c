"""`doalg estimate`: from a graph, a query and data to a number."""

from functools import partial
from typing import Any

from doalg.api.graph import Graph
from doalg.errors import DataError, NoEstimandError
from doalg.expr.wire import field, parse_json
from doalg.operations import GRAPH, Operation, Outcome, Parameter, Status
from doalg.operations.data_options import READING, TABLE, tables_in
from doalg.operations.identify import DATA_PARAMETERS, STATUSES

FORMATS = ("text", "json", "svg")


def _no_plot(reason: str) -> str:
    raise NoEstimandError(reason)


def run(
    graph: Graph, query: str, table: list[Any], data: list[str] | None, policies: str | None, **options: Any
) -> Outcome:
    from doalg.api.estimation import Unidentified, estimate
    from doalg.estimation.plot import svg

    tables = tables_in(table)
    if len(tables) != 1 and len(tables) != len(set(data or ())):
        raise DataError(f"There are {len(tables)} tables. Say what each samples with one `data` term, in their order.")
    given = (
        {"table": tables[0], "data": data}
        if len(tables) == 1
        else {"table": dict(zip(data or (), tables, strict=False))}
    )
    rules = None if policies is None else field({"policies": parse_json(policies)}, "policies", dict)
    question = {"graph": graph.text(), "query": query, "data": data}
    try:
        found = estimate(graph, query, **given, policies=rules, **options)
    except Unidentified as error:
        reason = str(error)
        fields = {"status": error.answer.status, **question, "reason": reason}
        return Outcome(
            STATUSES[type(error.answer)], lambda: fields, {"text": lambda: reason, "svg": partial(_no_plot, reason)}
        )
    views = {"text": lambda: str(found), "svg": lambda: svg(found)}
    return Outcome(Status.RESULT, lambda: {"status": "estimated"} | question | found.to_json(), views)


OPERATION = Operation(
    run,
    (
        GRAPH,
        Parameter("query", "text", "such as E[Y | do(X=1)] - E[Y | do(X=0)]", positional=True, required=True),
        TABLE._replace(help="a CSV, Parquet, Excel, Stata, SPSS or R file, or one for each --data"),
        *DATA_PARAMETERS,
        Parameter(
            "method",
            "text",
            "auto (the default), plug-in, regression, weighting, doubly-robust, front-door or instrument",
            default="auto",
        ),
        Parameter("adjust", "texts", "a covariate, in place of the set that the graph suggests"),
        Parameter("using", "texts", "a mediator or an instrument, in place of the graph's suggestion", default=[]),
        Parameter("sensitivity", "flag", "give the E-value and the robustness value"),
        Parameter("policies", "source", 'a JSON table for each policy, such as {"g": {"0": 1, "1": 0}}'),
        Parameter("weights", "text", "the column of sampling weights"),
        *READING,
        Parameter("bootstrap", "int", "the number of bootstrap replicates; 0 gives no interval"),
        Parameter("confidence", "number", "the level of the intervals (default: 0.95)", default=0.95),
        Parameter("seed", "int", "for the bootstrap and the folds (default: 0)", default=0),
    ),
    FORMATS,
)
