"""`doalg estimate`: from a graph, a query and data to a number."""

from typing import Annotated, Literal

from doalg.errors import NoEstimandError
from doalg.estimation.summaries import EstimateSummary
from doalg.operations import STATUSES, Operation, Outcome, Status
from doalg.operations.option_values import policies_in, table_and_data
from doalg.operations.parameters import NodeNames, Option, Texts
from doalg.operations.requests import (
    Cluster,
    Confidence,
    Continuous,
    DataOptions,
    Policies,
    QuantityOptions,
    SearchBudget,
    Strata,
    TableOptions,
    Tables,
    TimeOptions,
    Weights,
)
from doalg.records import Record


class EstimateRequest(QuantityOptions, TableOptions, TimeOptions, DataOptions):
    query: Annotated[str, Option("such as E[Y | do(X=1)] - E[Y | do(X=0)], or a quantity such as ATE", positional=True)]
    table: Tables
    budget: SearchBudget = None
    method: Annotated[str, "auto, plug-in, regression, weighting, doubly-robust, front-door or instrument"] = "auto"
    adjust: Annotated[NodeNames | None, "a covariate, in place of the set that the graph suggests"] = None
    using: Annotated[NodeNames, "a mediator or an instrument, in place of the graph's suggestion"] = ()
    sensitivity: Annotated[bool, "give the E-value and the robustness value"] = False
    diagnostics: Annotated[bool, "print the balance of every covariate, or plot it in place of the estimates"] = False
    policies: Policies = None
    weights: Weights = None
    continuous: Continuous = ()
    cluster: Cluster = None
    strata: Strata = None
    bootstrap: Annotated[int | None, "the number of bootstrap replicates; 0 gives no interval"] = None
    confidence: Confidence = 0.95
    seed: Annotated[int, "for the bootstrap and the folds"] = 0


class _Asked(Record):
    graph: str
    query: str
    data: Texts | None


class EstimatedResult(EstimateSummary, _Asked):
    status: Literal["estimated"]


class UnestimatedResult(_Asked):
    status: Literal["not identifiable", "unknown"]
    reason: str


def run(request: EstimateRequest) -> Outcome[EstimatedResult | UnestimatedResult]:
    from doalg.estimation.estimate import Unidentified, estimate

    table, data = table_and_data(request.table, request.data)
    policies = policies_in(request.policies)
    asked = vars(_Asked(graph=request.graph.text(), query=request.query, data=request.data))
    try:
        found = request.call(
            estimate, request.graph, request.spelled(request.query), table, data=data, policies=policies
        )
    except Unidentified as error:
        failure = UnestimatedResult(status=error.answer.status, **asked, reason=str(error))

        def no_plot() -> str:
            raise NoEstimandError(failure.reason)

        views = {"text": lambda: failure.reason, "svg": no_plot, "html": no_plot}
        return Outcome(STATUSES[error.answer.status], lambda: failure, views)

    def picture() -> str:
        from doalg.estimation.output.plot import svg

        return svg(found.plot_diagnostics() if request.diagnostics else found.plot())

    def pictures() -> str:
        from doalg.estimation.output.plot import page

        figures = {"The estimates, with their intervals": found.plot()}
        if any(weighting.balance for weighting in found.diagnostics.weightings):
            figures["Overlap, and the balance of covariates"] = found.plot_diagnostics()
        return page(found.query, figures)

    return Outcome(
        Status.RESULT,
        lambda: EstimatedResult(status="estimated", **asked, **vars(found.summary())),
        {"text": lambda: found.text(request.diagnostics), "svg": picture, "html": pictures},
    )


OPERATION = Operation(run, ("text", "json", "svg", "html"))
