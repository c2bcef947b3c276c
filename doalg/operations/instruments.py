"""`doalg instruments`: find or test instrumental variables."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from doalg.api.graph import Graph
from doalg.criteria.instruments import Instrument
from doalg.errors import QueryError
from doalg.graph.diagram import Path
from doalg.operations import Operation, Outcome
from doalg.operations.listings import Listing, outcome_of
from doalg.operations.parameters import NodeNames
from doalg.operations.set_answers import EffectOptions
from doalg.records import ABSENT, Record


class InstrumentsRequest(EffectOptions):
    instrument: Annotated[NodeNames, "a node to test as an instrument"] = ()
    given: Annotated[NodeNames, "a node that the tested instrument is conditioned on"] = ()


class InstrumentsResult(Record):
    status: Literal["found", "none", "valid", "invalid"]
    treatment: list[str]
    outcome: list[str]
    instruments: list[Instrument] | None = None
    complete: bool | None = None
    reason: str | None = None
    path: Path | None = ABSENT
    graph: str


def run(request: InstrumentsRequest) -> Outcome[InstrumentsResult]:
    question = request.call(Graph.instruments, request.graph)

    def result(**fields: Any) -> Callable[[], InstrumentsResult]:
        treatment, outcome = [question.treatment], [question.outcome]
        return lambda: InstrumentsResult(**fields, treatment=treatment, outcome=outcome, graph=request.graph.text())

    if request.instrument:
        verdict = question.test(request.instrument, request.given)
        word = "valid" if verdict else "invalid"
        tested = result(status=word, reason=verdict.reason, path=verdict.path)
        return outcome_of(verdict, tested, lambda: [f"{word.capitalize()}: {verdict}"])
    if request.given:
        message = "`given` goes with an `instrument` to test. Use `require` to condition on a node in a search."
        raise QueryError(message, field="given")
    found = Listing(question, request.limit)
    topic = f"for the effect of {question.treatment} on {question.outcome}"
    if found.items:
        listed = result(status="found", instruments=found.items, complete=found.complete)
        return outcome_of(True, listed, lambda: found.lines(f"Instruments {topic}"))
    reason = question.exists().reason
    none = result(status="none", instruments=[], complete=True, reason=reason)
    return outcome_of(False, none, lambda: [f"There is no instrument {topic}.", reason])


OPERATION = Operation(run)
