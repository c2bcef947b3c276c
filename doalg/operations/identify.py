"""`doalg identify`."""

from dataclasses import replace
from typing import Annotated

from doalg.answers.identify import identify
from doalg.answers.kinds import AnswerResult, Identified, NotIdentifiable, Unknown
from doalg.answers.reasons import method_text
from doalg.operations import Operation, Outcome, Status
from doalg.operations.requests import (
    DataOptions,
    EvidenceOptions,
    NotationOptions,
    QuantityOptions,
    Query,
    SearchBudget,
)
from doalg.render.display import Display, lines_text, plain
from doalg.render.notation import Notation

STATUSES = {Identified: Status.RESULT, NotIdentifiable: Status.NO, Unknown: Status.UNKNOWN}


class IdentifyRequest(NotationOptions, QuantityOptions, EvidenceOptions, DataOptions):
    query: Query = None
    budget: SearchBudget = None
    alternatives: Annotated[int, "add up to this many other estimands"] = 0


class IdentifyResult(AnswerResult):
    alternatives: list[AnswerResult] | None = None


def run(request: IdentifyRequest) -> Outcome[IdentifyResult]:
    notation, evidence = request.notation, request.proof or request.certificate
    answer = identify(request.graph, request.spelled(request.query), request.data, request.missing, request.budget)

    def others() -> list[Identified]:
        wanted = zip(
            range(request.alternatives), answer.alternatives if isinstance(answer, Identified) else (), strict=False
        )
        return [estimand.answer for _, estimand in wanted]

    def result() -> IdentifyResult:
        more = [other.result(evidence, notation) for other in others()] if request.alternatives else None
        return IdentifyResult(**vars(answer.result(evidence, notation)), alternatives=more)

    def text() -> str:
        if not isinstance(answer, Identified):
            return _failure(answer, evidence)
        return "\n\n".join(_success(each, evidence, notation) for each in (answer, *others()))

    def latex() -> str:
        if not isinstance(answer, Identified):
            return commented(text())
        return "\n\n".join((each.proof if evidence else each).latex(notation) for each in (answer, *others()))

    return Outcome(STATUSES[type(answer)], result, {"text": text, "latex": latex})


def commented(text: str) -> str:
    """Words in place of a formula, as LaTeX that typesets nothing."""
    return "\n".join(f"% {line}" for line in text.splitlines())


def _success(answer: Identified, evidence: bool, notation: Notation) -> str:
    own = answer.proof.notation(notation) if evidence else answer.notation(notation)
    show = Display(own, [answer.estimand, answer.query])
    # One legend serves all that follows.
    own = replace(own, abbreviate=False)
    lines = [*filter(None, [lines_text(show.legend())]), answer.display(own), f"Method: {_method(answer, show)}"]
    if evidence:
        lines += ["", answer.proof.text(own), "", *map(str, answer.assumptions)]
    return "\n".join(lines)


def _method(answer: Identified, show: Display) -> str:
    used = answer.method_used
    if not (used and show.notation.abbreviate):
        return answer.method
    return method_text(used._replace(nodes=tuple(plain(row) for row in show.node_list(used.nodes))))


def _failure(answer: NotIdentifiable | Unknown, evidence: bool) -> str:
    from doalg.remedies.advice import quick_advice

    lines = [answer.reason, *quick_advice(answer.problem)]
    if evidence and isinstance(answer, NotIdentifiable) and answer.counterexample:
        lines += ["", str(answer.counterexample)]
    return "\n".join(lines)


OPERATION = Operation(run, ("text", "latex", "json"))
