"""`doalg members`: list and count the members of a class of graphs."""

from collections.abc import Callable, Sequence
from math import log10
from typing import Annotated, Literal

from doalg.api.graph import Graph, as_graph
from doalg.errors import LimitError
from doalg.graph.diagram import Pair
from doalg.operations import Operation, Outcome
from doalg.operations.listings import Limit, Listing, outcome_of
from doalg.operations.requests import GraphRequest
from doalg.records import Record
from doalg.render.text import name_text

_NOUNS = {"dag": "diagram", "pdag": "DAG", "mag": "diagram", "pag": "MAG"}
# Python writes no longer number than one of 4,300 digits.
_MOST_DIGITS = 4_000
# Among more arrows than this that all members share, one cannot see how they differ.
_MOST_REPEATED = 8


class MembersRequest(GraphRequest):
    count: Annotated[bool, "only count them"] = False
    limit: Limit = 20
    budget: Annotated[int, "the most work that counting may do, where it can take exponential time"] = 1000


class MembersResult(Record):
    """`members` are graph text, and `complete` says that they are all. If `count` is null, `notes` say why."""

    status: Literal["members"]
    count: int | None
    members: list[str]
    complete: bool
    notes: list[str]
    graph: str


def run(request: MembersRequest) -> Outcome[MembersResult]:
    graph, noun = request.graph, _NOUNS[as_graph(request.graph, "`members`").kind]
    listing = Listing(() if request.count else graph.members(), request.limit)
    complete = listing.complete and not request.count
    count, notes = None, []
    try:
        count = len(listing.items) if complete else graph.count_members(request.budget)
    except LimitError as error:
        if request.count:
            raise
        notes.append(str(error))
    if count and log10(count) > _MOST_DIGITS:
        notes.append(f"There are about 10^{log10(count):.0f} {noun}s.")
        count = None

    def result() -> MembersResult:
        members = [*map(str, listing.items)]
        return MembersResult(
            status="members", count=count, members=members, complete=complete, notes=notes, graph=graph.text()
        )

    def lines() -> list[str]:
        heading = f"{noun[0].upper()}{noun[1:]}s"
        if count:
            heading = f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
        if request.count:
            return notes or [heading]
        if noun == "DAG" and graph.undirected and len(graph.directed) > _MOST_REPEATED:
            return (
                listing.lines(f"{heading}, each with the graph's arrows and these", _arrows(graph.undirected)) + notes
            )
        return listing.lines(heading) + notes

    return outcome_of(True, result, lines)


def _arrows(undirected: Sequence[Pair]) -> Callable[[Graph], str]:
    """How to show a member by its directions of these edges."""
    pairs = {*undirected, *((b, a) for a, b in undirected)}
    return lambda member: "; ".join(f"{name_text(a)} -> {name_text(b)}" for a, b in member.directed if (a, b) in pairs)


OPERATION = Operation(run)
