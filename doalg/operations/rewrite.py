"""`doalg rewrite`."""

from typing import Annotated, Literal, NamedTuple

from doalg.api.rewriting import Move, moves, rewrite
from doalg.errors import QueryError
from doalg.operations import Operation, Outcome, Status
from doalg.operations.parameters import Option, Texts
from doalg.operations.requests import GraphRequest
from doalg.records import Record


class RewriteRequest(GraphRequest):
    expression: Annotated[str, Option("a term or a formula", positional=True)]
    rule: Annotated[str | None, "1, 2, 3 or the name of a law; without it, list the moves that apply"] = None
    variables: Annotated[Texts, Option("a variable to insert, delete, exchange or sum over", "variable")] = ()
    term: Annotated[str | None, "the term to rewrite; by default the first where the rule is valid"] = None
    limit: Annotated[int, "list at most this many moves"] = 100


class ListedMove(NamedTuple):
    rule: str
    at: tuple[int, ...]
    result: str


class RewriteResult(Record):
    status: Literal["rewritten", "forbidden"]
    moves: list[ListedMove] | None = None
    truncated: bool | None = None
    reason: str | None = None
    path: str | None = None


def run(request: RewriteRequest) -> Outcome[RewriteResult]:
    limit = max(request.limit, 1)
    if request.rule is None:
        if request.variables or request.term:
            raise QueryError("A variable or a term goes with a rule. Give `rule`, or leave them out.", field="rule")
        found = [move for _, move in zip(range(limit + 1), moves(request.graph, request.expression), strict=False)]
    elif isinstance(move := request.call(rewrite, request.graph), Move):
        found = [move]
    else:
        refusal = RewriteResult(status="forbidden", reason=str(move), path=str(move.path))
        return Outcome(Status.NO, lambda: refusal, {"text": lambda: str(move)})
    shown, more = found[:limit], len(found) > limit

    def result() -> RewriteResult:
        listed = [ListedMove(move.step.law or move.step.rule, move.step.at, move.result.text()) for move in shown]
        return RewriteResult(status="rewritten", moves=listed, truncated=more)

    def text() -> str:
        note = [f"Stopped at {len(shown)} moves. Raise --limit for more."] if more else []
        return "\n\n".join([*map(str, shown), *note]) or "No move applies."

    return Outcome(Status.RESULT, result, {"text": text})


OPERATION = Operation(run)
