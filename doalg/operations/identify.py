"""`doalg identify`."""

from dataclasses import replace
from typing import Annotated

from doalg.answers.answer_records import AnswerResult
from doalg.answers.identify import identify
from doalg.answers.kinds import Identified, NotIdentifiable, Unknown
from doalg.answers.reasons import method_text
from doalg.expr.wire import FormulaJson, dump_formula
from doalg.graph.any_member import AnyMember
from doalg.identification.interpretation.saturation import is_unconstrained
from doalg.operations import STATUSES, Operation, Outcome
from doalg.operations.requests import (
    DataOptions,
    EvidenceOptions,
    NotationOptions,
    QuantityOptions,
    Query,
    SearchBudget,
)
from doalg.records import Record
from doalg.render.display import Display, lines_text, plain
from doalg.render.legend import abbreviated, in_full
from doalg.render.notation import Notation

_SHOWN_POSSIBILITIES = 16
_CHECKED = "No rule of do-calculus uses linearity. The formula was checked in an exact random linear model."
_NOT_KNOWN_EFFICIENT = "Influence function (another may have less variance):"


class IdentifyRequest(NotationOptions, QuantityOptions, EvidenceOptions, DataOptions):
    query: Query = None
    budget: SearchBudget = None
    alternatives: Annotated[int, "add up to this many other estimands"] = 0
    influence: Annotated[bool, "add the estimand's influence function"] = False


class InfluenceResult(Record):
    """`observation` has each variable's symbol. `efficient` is false where no theorem says that it is."""

    text: str
    latex: str
    formula: FormulaJson
    observation: dict[str, str]
    efficient: bool


class IdentifyResult(AnswerResult):
    alternatives: list[AnswerResult] | None = None
    influence: InfluenceResult | None = None


def run(request: IdentifyRequest) -> Outcome[IdentifyResult]:
    notation, evidence = request.notation, request.proof or request.certificate
    answer = request.call(identify, request.graph, request.spelled(request.query))

    def others() -> list[Identified]:
        wanted = zip(
            range(request.alternatives), answer.alternatives if isinstance(answer, Identified) else (), strict=False
        )
        return [estimand.answer for _, estimand in wanted]

    def result() -> IdentifyResult:
        more = [other.result(evidence, notation) for other in others()] if request.alternatives else None
        derived = _influence(answer, notation) if request.influence and isinstance(answer, Identified) else None
        return IdentifyResult(**vars(answer.result(evidence, notation)), alternatives=more, influence=derived)

    def text() -> str:
        if not isinstance(answer, Identified):
            return _failure(answer, evidence, notation)
        parts = [_success(each, evidence, notation) for each in (answer, *others())]
        if request.influence:
            heading = "Efficient influence function:" if is_unconstrained(answer.problem) else _NOT_KNOWN_EFFICIENT
            parts.insert(1, f"{heading}\n{answer.estimand.influence().display(_after_legend(answer, notation))}")
        return "\n\n".join(parts)

    def latex() -> str:
        if not isinstance(answer, Identified):
            return commented(text())
        parts = [
            (each.proof if evidence and not each.by_linearity else each).latex(notation) for each in (answer, *others())
        ]
        if request.influence:
            parts.insert(1, answer.estimand.influence().latex(_after_legend(answer, notation)))
        return "\n\n".join(parts)

    return Outcome(STATUSES[answer.status], result, {"text": text, "latex": latex})


def _after_legend(answer: Identified, notation: Notation) -> Notation:
    """The answer's own symbols, which its legend has explained already."""
    return replace(answer.notation(notation), abbreviate=False)


def _influence(answer: Identified, notation: Notation) -> InfluenceResult:
    found = answer.estimand.influence()
    return InfluenceResult(
        text=found.text(),
        latex=found.latex(in_full(notation.on(answer.problem.graph))),
        formula=dump_formula(found),
        observation={event.var: event.symbol for event in found.observation},
        efficient=is_unconstrained(answer.problem),
    )


def commented(text: str) -> str:
    """Words in place of a formula, as LaTeX that typesets nothing."""
    return "\n".join(f"% {line}" for line in text.splitlines())


def _success(answer: Identified, evidence: bool, notation: Notation) -> str:
    derived = evidence and not answer.by_linearity
    own = answer.proof.notation(notation) if derived else answer.notation(notation)
    show = Display(own, [answer.estimand, answer.query])
    # One legend serves all that follows.
    own = replace(own, abbreviate=False)
    lines = [*filter(None, [lines_text(show.legend())]), answer.display(own), f"Method: {_method(answer, show)}"]
    if evidence:
        lines += [
            "",
            answer.proof.text(own) if derived else _CHECKED,
            "",
            *(each.display(own) for each in answer.assumptions),
        ]
    return "\n".join(lines)


def _method(answer: Identified, show: Display) -> str:
    used = answer.method_used
    if not (used and show.notation.abbreviate):
        return answer.method
    return method_text(used._replace(nodes=tuple(plain(row) for row in show.node_list(used.nodes))))


def _failure(answer: NotIdentifiable | Unknown, evidence: bool, notation: Notation) -> str:
    from doalg.remedies.advice import quick_advice

    if isinstance(answer.problem.graph, AnyMember):
        return _class_failure(answer, evidence, notation)
    lines = [answer.reason, *(() if answer.window else quick_advice(answer.problem))]
    if evidence and isinstance(answer, NotIdentifiable) and answer.counterexample:
        lines += ["", str(answer.counterexample)]
    return "\n".join(lines)


def _class_failure(answer: NotIdentifiable | Unknown, evidence: bool, notation: Notation) -> str:
    parts = ["\n".join([answer.reason, *(remedy.advice for remedy in answer.remedies)])]
    if some := answer.possibilities[: _SHOWN_POSSIBILITIES + 1]:
        formulas = [each.estimand for each in some[:_SHOWN_POSSIBILITIES]]
        own = abbreviated(notation.on(answer.problem.graph), answer.problem, formulas)
        # One legend serves them all.
        lines = [*filter(None, [lines_text(Display(own, [*formulas, answer.query]).legend())])]
        lines += [each.display(replace(own, abbreviate=False)) for each in some[:_SHOWN_POSSIBILITIES]]
        more = ["There are more, which --certificate --to json lists."] if some[_SHOWN_POSSIBILITIES:] else []
        parts.append("\n".join([*lines, *more]))
    if evidence and isinstance(answer, NotIdentifiable) and answer.members:
        heading = "These two members disagree:" if answer.members[1:] else "It is not identifiable in this member:"
        parts.append("\n\n".join([heading, *(member.text() for member in answer.members)]))
        if answer.counterexample:
            parts.append(str(answer.counterexample))
    return "\n\n".join(parts)


OPERATION = Operation(run, ("text", "latex", "json"))
