"""`doalg remedy`: what would make a query identifiable or, if it is, which absent edges that leans on."""

from typing import Annotated

from doalg.answers.answer_records import VerdictResult
from doalg.answers.identify import identify
from doalg.answers.kinds import Identified, NotIdentifiable, Unknown
from doalg.api.graph import as_graph
from doalg.expr.linear_wire import LinearEstimandJson
from doalg.expr.wire import FormulaJson
from doalg.graph.any_member import AnyMember
from doalg.operations import Operation, Outcome, Status
from doalg.operations.option_values import costs_in
from doalg.operations.parameters import NodeNames
from doalg.operations.requests import DataOptions, NotationOptions, QuantityOptions, Query
from doalg.remedies.catalogue import MOST, Remedies, RemediesResult
from doalg.remedies.class_remedies import ClassRemedies, ClassRemediesResult
from doalg.remedies.options import STEPS
from doalg.remedies.reliance import RelianceResult, reliance

_NEEDLESS = "The query is identifiable, and needs no remedy."
_BOUNDS = "For what the data say without any of these, try `doalg bounds`."


class RemedyRequest(NotationOptions, QuantityOptions, DataOptions):
    query: Query = None
    cost: Annotated[NodeNames, "NODE=NUMBER, the cost of setting a node; other nodes cost 1"] = ()
    unsettable: Annotated[NodeNames, "a node that no experiment can set"] = ()
    most: Annotated[int, "how many remedies of each kind to list"] = MOST
    budget: Annotated[int, "the steps that each search may take"] = STEPS


class RemedyResult(RemediesResult, VerdictResult):
    """Here `assume` lists the edges that could be assumed absent, so the problem's own assumptions are `assuming`."""

    assuming: tuple[str, ...] | None = None
    reason: str | None = None
    text: str | None = None
    estimand: FormulaJson | LinearEstimandJson | None = None
    reliance: RelianceResult | None = None


class ClassRemedyResult(VerdictResult, ClassRemediesResult):
    reason: str | None = None


def run(request: RemedyRequest) -> Outcome[RemedyResult | ClassRemedyResult]:
    as_graph(request.graph, "A search for remedies")
    notation = request.notation
    answer = identify(
        request.graph, request.spelled(request.query), request.data, request.missing, assume=request.assume
    )
    if isinstance(answer.problem.graph, AnyMember):
        return _in_class(request, answer)
    found = request.call(Remedies.under, Remedies(answer.problem), costs=costs_in(request.cost))
    verdict = vars(answer.verdict())
    verdict["assuming"] = verdict.pop("assume")
    if isinstance(answer, Identified):
        estimand = answer.estimand
        leaning = reliance(answer.problem, estimand, request.budget)
        result = RemedyResult(
            **verdict,
            measure=[],
            randomise=[],
            text=estimand.text(),
            estimand=estimand.dumped(),
            reliance=leaning.result(),
        )
        return Outcome(
            Status.RESULT, lambda: result, {"text": lambda: f"{_NEEDLESS}\n{answer.display(notation)}\n\n{leaning}"}
        )
    return Outcome(
        _status(found),
        lambda: RemedyResult(**verdict, reason=answer.reason, **vars(found.result())),
        {"text": lambda: f"{answer.reason}\n\n{found.display(notation)}\n{_BOUNDS}"},
    )


def _in_class(
    request: RemedyRequest, answer: Identified | NotIdentifiable | Unknown
) -> Outcome[RemedyResult | ClassRemedyResult]:
    found = request.call(ClassRemedies.under, ClassRemedies(answer.problem), costs=costs_in(request.cost))
    verdict, notation = vars(answer.verdict()), request.notation
    if isinstance(answer, Identified):
        result = ClassRemedyResult(**verdict, orient=[], randomise=[], remedies=[], proven={}, notes=())
        return Outcome(Status.RESULT, lambda: result, {"text": lambda: f"{_NEEDLESS}\n{answer.display(notation)}"})
    return Outcome(
        _status(found),
        lambda: ClassRemedyResult(**verdict, reason=answer.reason, **vars(found.result())),
        {"text": lambda: f"{answer.reason}\n\n{found.display(notation)}"},
    )


def _status(found: Remedies | ClassRemedies) -> Status:
    if len(found):
        return Status.RESULT
    return Status.NO if all(found.proven.values()) else Status.UNKNOWN


OPERATION = Operation(run)
