"""The one table of operations. The command line, `doalg batch` and `doalg.ask` are thin shells over it.

An operation is a request type, a result type, and a function from one to the other. The options of its command, the
checks on a request, its JSON, the schema and the reference all follow from the two types.
"""

from collections.abc import Callable, Mapping
from enum import IntEnum
from importlib import import_module
from typing import Any, Generic, NamedTuple, TypeVar, get_args

from doalg.errors import ParseError, propose
from doalg.records import Record

Result = TypeVar("Result", bound=Record, covariant=True)

# Each operation is the OPERATION of the module of its name, imported only when it is asked for.
SUMMARIES = {
    "identify": "find an estimand for a query, or show that none exists",
    "verify": "test whether a formula equals a query",
    "check": "check the proof or the counterexample of a stored answer",
    "rewrite": "apply a rule of do-calculus or of probability, or list those that apply",
    "independent": "test an independence of counterfactuals, such as Y_{X=x} _||_ X | Z",
    "remedy": "say what would make a query identifiable",
    "bounds": "bound a query that is not identifiable",
    "linear": "identify and estimate the coefficients of a linear model",
    "adjust": "find or test adjustment sets",
    "frontdoor": "find or test front-door sets",
    "instruments": "find or test instrumental variables",
    "paths": "list the paths between two sets of nodes",
    "separate": "test a separation, or find separators",
    "implications": "list what a graph implies about data",
    "graph": "convert or draw a graph",
    "layout": "place a graph's nodes, and list its edges as they are written",
    "gallery": "list the textbook graphs",
    "members": "list and count the members of a class of graphs",
    "estimate": "estimate a query from data",
    "falsify": "test a graph's implications against data",
    "simulate": "draw a sample from a structural model",
    "report": "write a LaTeX appendix or an HTML page",
    "explain": "typeset an answer for a web page, with the nodes and edges that each piece is about",
}


class Status(IntEnum):
    """The exit status of the command line."""

    RESULT = 0
    NO = 1
    BAD_INPUT = 2
    UNKNOWN = 3
    FAULT = 70
    INTERRUPTED = 130


STATUSES = {"identified": Status.RESULT, "not identifiable": Status.NO, "unknown": Status.UNKNOWN}


class Outcome(NamedTuple, Generic[Result]):
    """Only the form that is asked for is worked out: the `result` for JSON, or one of the `views`."""

    status: Status
    result: Callable[[], Result]
    views: Mapping[str, Callable[[], str]]


class Operation(NamedTuple):
    """`run` is annotated as `(request: Request) -> Outcome[Result]`. The first of `formats` is a command's default."""

    run: Callable[[Any], Outcome[Record]]
    formats: tuple[str, ...] = ("text", "json")

    @property
    def request(self) -> Any:
        return self.run.__annotations__["request"]

    @property
    def result(self) -> Any:
        return get_args(self.run.__annotations__["return"])[0]


def operation(name: str) -> Operation:
    if name not in SUMMARIES:
        raise ParseError(f"{name!r:.40} is not an operation. {propose(str(name), SUMMARIES)}", field="op")
    found: Operation = import_module(f"{__name__}.{name}").OPERATION
    return found
