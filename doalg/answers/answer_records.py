"""An answer as JSON holds it. The schema and the OpenAPI description follow from these declarations."""

from typing import Literal, NamedTuple

from doalg.answers.reasons import Witness
from doalg.api.posing import ProblemResult
from doalg.calculus.proof import ChainResult
from doalg.counterexamples.result import CounterexampleResult
from doalg.expr.linear_wire import LinearEstimandJson
from doalg.expr.wire import FormulaJson
from doalg.graph.diagram import Pair
from doalg.identification.failures import Hedge
from doalg.identification.solver import Method
from doalg.records import Record

AnswerStatus = Literal["identified", "not identifiable", "unknown"]


class VerdictResult(ProblemResult):
    version: int
    status: AnswerStatus


class ListedAssumption(NamedTuple):
    name: str
    statement: str


class PossibilityResult(Record):
    """`graph` is the part of the class that has the arrows `orientations`."""

    orientations: tuple[Pair, ...]
    graph: str
    method: str
    text: str
    latex: str
    estimand: FormulaJson
    proof: list[ChainResult]


class AnswerResult(VerdictResult):
    """An identified query has `method` to `estimand`, and any other a `reason`. The rest is evidence."""

    method: str | None = None
    method_used: Method | None = None
    text: str | None = None
    latex: str | None = None
    notes: tuple[str, ...] | None = None
    assumed: tuple[str, ...] | None = None
    estimand: FormulaJson | LinearEstimandJson | None = None
    proof: list[ChainResult] | None = None
    assumptions: list[ListedAssumption] | None = None
    reason: str | None = None
    witness: Witness | None = None
    hedge: Hedge | None = None
    counterexample: CounterexampleResult | None = None
    blamed: tuple[tuple[str, str, str], ...] | None = None
    members: list[str] | None = None
    through: tuple[str, ...] | None = None
    possibilities: list[PossibilityResult] | None = None
    more_possibilities: bool = False
