"""`doalg linear`: the coefficients of a linear model, and what else it says."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import Annotated, Any, NamedTuple

from doalg import extras
from doalg.errors import DataError, QueryError, about
from doalg.expr.wire import parse_json
from doalg.linear_models.analysis import LinearModel, linear
from doalg.linear_models.coefficient_search import LinearStatus
from doalg.linear_models.estimated_paths import PathEstimates
from doalg.linear_models.linear_study import Implied, LinearStudy
from doalg.linear_models.path_coefficients import GENERIC, CoefficientResult
from doalg.linear_models.vanishing import Vanishing
from doalg.operations import STATUSES, Operation, Outcome
from doalg.operations.listings import Listing
from doalg.operations.option_values import symbols_in, tables_in
from doalg.operations.parameters import NodeNames, Option
from doalg.operations.requests import (
    Cluster,
    Confidence,
    Continuous,
    CountsOption,
    DropMissing,
    GraphRequest,
    SearchBudget,
    Strata,
    SymbolsOption,
    Weights,
)
from doalg.records import Record
from doalg.render.notation import Notation


class LinearRequest(GraphRequest):
    feedback: Annotated[bool, "allow directed cycles, such as supply and demand"] = False
    budget: SearchBudget = None
    treatment: Annotated[str | None, "with --outcome, add this node's total effect"] = None
    outcome: Annotated[str | None, "the outcome of that effect"] = None
    held: Annotated[NodeNames, "a node to hold fixed in that effect, which is then a direct one"] = ()
    bias: Annotated[bool, "add the bias of regressing the outcome on the treatment, in the coefficients"] = False
    given: Annotated[NodeNames, "a covariate of that regression"] = ()
    implied: Annotated[NodeNames, "add the covariances that the model implies among these nodes"] = ()
    constraints: Annotated[bool, "add the partial correlations and tetrads that vanish; with data, test them"] = False
    limit: Annotated[int, "the most constraints to list"] = 1000
    table: Annotated[Sequence[Any], Option("a table to estimate the coefficients from", kind="tables")] = ()
    covariances: Annotated[str | None, Option("or else a covariance matrix, as CSV or JSON", kind="document")] = None
    observations: Annotated[int | None, "how many observations the covariances come from"] = None
    confidence: Confidence = 0.95
    weights: Weights = None
    counts: CountsOption = None
    cluster: Cluster = None
    strata: Strata = None
    continuous: Continuous = ()
    drop_missing: DropMissing = False
    symbol: SymbolsOption = ()
    abbreviate: Annotated[bool | None, "use initials for long names, and a legend (default: when typeset)"] = None
    title: Annotated[str | None, "the heading of a LaTeX or HTML document"] = None


class InParameters(NamedTuple):
    """A formula in the model's parameters: an implied covariance, an effect by the path rule, or a bias."""

    of: str
    text: str
    latex: str


class LinearResult(Record):
    """`status` is that of the effect if one was asked for, and else of all the coefficients together."""

    status: LinearStatus
    coefficients: list[CoefficientResult]
    notes: list[str]
    effect: CoefficientResult | None = None
    implied: list[InParameters] | None = None
    constraints: list[Vanishing] | None = None
    complete: bool | None = None
    estimates: PathEstimates | None = None


def run(request: LinearRequest) -> Outcome[LinearResult]:
    model = _model(request)
    notation = Notation(symbols=symbols_in(request.symbol), abbreviate=request.abbreviate)
    study = _study(request, model)
    status = study.effects[0].status if study.effects else model.status

    def result() -> LinearResult:
        implied = [InParameters(each.of, str(each.formula), each.latex()) for each in study.implied]
        return LinearResult(
            status=status,
            coefficients=model.results(),
            notes=[GENERIC, *model.paths.notes],
            effect=study.effects[0].result() if study.effects else None,
            implied=implied or None,
            constraints=study.constraints,
            complete=study.complete if request.constraints else None,
            estimates=study.estimates,
        )

    def document(form: str) -> str:
        from doalg.reports.linear_report import linear_document

        return linear_document(study, form, notation, request.title)

    views = {form: partial(document, form) for form in ("latex", "html", "bibtex")}
    return Outcome(STATUSES[status], result, {"text": partial(study.display, notation), **views})


def _model(request: LinearRequest) -> LinearModel:
    if request.unroll is None:
        return request.call(linear, request.source, names=request.settings.names)
    if request.feedback:
        raise QueryError("An unrolled graph has no cycles. Leave out `feedback` or `unroll`.", field="feedback")
    return linear(request.graph, budget=request.budget)


def _require_companions(request: LinearRequest) -> None:
    data = "table" if request.covariances is None else "covariances"
    needs = {"treatment": "outcome", "outcome": "treatment", "held": "treatment", "bias": "treatment", "given": "bias"}
    needs |= dict.fromkeys(["weights", "counts", "cluster", "strata", "continuous", "drop_missing", "confidence"], data)
    for field, other in (needs | {"observations": "covariances", "limit": "constraints"}).items():
        if vars(request).get(field) not in (None, False, [], ()) and getattr(request, other) in (None, False, [], ()):
            raise QueryError(f"`{field}` goes with `{other}`. Give that too, or leave `{field}` out.", field=field)


def _study(request: LinearRequest, model: LinearModel) -> LinearStudy:
    _require_companions(request)
    effects, implied = [], []
    if request.treatment is not None and request.outcome is not None:
        effects.append(model.effect(request.treatment, request.outcome, request.held))
        if request.bias:
            implied.append(Implied.bias(model, request.treatment, request.outcome, request.given, request.held))
    implied += [Implied.covariance(model, *pair) for pair in combinations_with_replacement(request.implied, 2)]
    listing = Listing(model.constraints() if request.constraints else (), request.limit)
    constraints, estimates = listing.items if request.constraints else None, None
    if request.table or request.covariances is not None:
        known = [each for each in effects if each.status == "identified"]
        estimates = request.call(model.estimate, **_data(request), effects=known, constraints=listing.items)
    return LinearStudy(model, effects, implied, constraints, listing.complete, estimates)


def _data(request: LinearRequest) -> dict[str, Any]:
    extras.require("Working with data", "numpy", "scipy")
    table, *others = tables_in(request.table) if request.table else [None]
    if others:
        raise DataError("A linear model is estimated from one table.")
    if (text := request.covariances) is None:
        return {"table": table}
    from doalg.estimation.moments.covariance_files import MatrixText

    with about("covariances"):
        return {"table": table, "covariances": parse_json(text) if text.lstrip().startswith("{") else MatrixText(text)}


OPERATION = Operation(run, ("text", "json", "latex", "html", "bibtex"))
