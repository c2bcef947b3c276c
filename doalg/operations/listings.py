"""What the operations that list sets, paths and constraints share: fields, and lists that stop at a limit."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from typing import Annotated, Generic, TypeVar

from doalg.api.graph import Graph
from doalg.errors import QueryError
from doalg.operations import Outcome, Result, Status
from doalg.operations.parameters import NodeNames
from doalg.operations.requests import GraphRequest

T = TypeVar("T")
First = Annotated[NodeNames | None, "a node of the first set; by default, those marked exposure"]
Second = Annotated[NodeNames | None, "a node of the second set; by default, those marked outcome"]
Limit = Annotated[int, "stop after this many"]
_MOST = 10_000_000


class MarkOptions(GraphRequest):
    """Marked nodes"""

    ignore_marks: Annotated[bool, "disregard the adjusted and selected marks"] = False

    @cached_property
    def graph(self) -> Graph:
        graph = super().graph
        return graph.marked(adjusted=(), selected=()) if self.ignore_marks else graph


class Listing(Generic[T]):
    """The first `limit` items of a lazy list, and whether they are all."""

    def __init__(self, items: Iterable[T], limit: int) -> None:
        if not 1 <= limit <= _MOST:
            raise QueryError(f"The limit is {limit}. Give a count from 1 to {_MOST:,}.", field="limit")
        self.items = list(islice(items, limit + 1))
        self.complete = len(self.items) <= limit
        del self.items[limit:]

    def lines(self, heading: str, show: Callable[[T], str] = str) -> list[str]:
        lines = [f"{heading}:", *["  " + show(item).replace("\n", "\n  ") for item in self.items]]
        stop = f"Stopped after {len(self.items):,}; there are more. Raise --limit to see them."
        return lines if self.complete else [*lines, stop]


def outcome_of(holds: object, result: Callable[[], Result], lines: Callable[[], Iterable[str]]) -> Outcome[Result]:
    return Outcome(Status.RESULT if holds else Status.NO, result, {"text": lambda: "\n".join(lines())})
