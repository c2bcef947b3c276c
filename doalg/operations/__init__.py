"""The one table of operations. The command line and `doalg batch` are thin shells over it."""

from collections.abc import Callable, Mapping
from enum import IntEnum
from importlib import import_module
from typing import Any, Literal, NamedTuple

from doalg.expr.wire import VERSION, Json

# Each operation is the OPERATION of the module of its name, imported only when it is asked for.
SUMMARIES = {
    "identify": "find an estimand for a query, or show that none exists",
    "verify": "test whether a formula equals a query",
    "check": "replay the evidence of a stored answer",
    "rewrite": "apply a rule of do-calculus or of probability, or list those that apply",
    "independent": "test an independence of counterfactuals, such as Y_{X=x} _||_ X | Z",
    "remedy": "say what would make a query identifiable",
    "bounds": "bound a query that is not identifiable",
    "adjust": "find or test adjustment sets",
    "frontdoor": "find or test front-door sets",
    "instruments": "find or test instrumental variables",
    "paths": "list the paths between two sets of nodes",
    "separate": "test a separation, or find separators",
    "implications": "list what a graph implies about data",
    "graph": "convert or draw a graph",
    "estimate": "estimate a query from data",
    "falsify": "test a graph's implications against data",
    "simulate": "draw a sample from a structural model",
    "report": "write a LaTeX appendix or an HTML page",
}


class Status(IntEnum):
    """The exit status of the command line."""

    RESULT = 0
    NO = 1
    BAD_INPUT = 2
    UNKNOWN = 3
    FAULT = 70
    INTERRUPTED = 130


class Parameter(NamedTuple):
    """A field of a batch request, and the argument `--name` (with hyphens) of a command.

    What `run` receives for each `kind`; an absent one gives `default`:

    - "graph": a `Graph`. A shell gives what to make it from, and adds the parameters `latent` and `rows` beside it.
    - "text", "int", "number", "flag": a str, an int, a float, a bool.
    - "texts": a list of str, from an option that may be repeated.
    - "document": a str, being the text of a file (or of stdin, for `-`); a request holds the text, or JSON.
    - "source": as "document", but a command may give the text itself in place of a file name.
    - "tables": a list, of a `Path` for each file that a command names or of a request's inline JSON tables.
    """

    name: str
    kind: Literal["graph", "text", "texts", "int", "number", "flag", "document", "source", "tables"]
    help: str
    positional: bool = False
    required: bool = False
    default: Any = None
    choices: tuple[str, ...] = ()


class Outcome(NamedTuple):
    """A result, rendered only in the form that is asked for.

    `json` gives the operation's own fields, `status` (a short phrase) among them.
    `views` holds a renderer for each of the operation's other formats.
    """

    status: Status
    json: Callable[[], Json]
    views: Mapping[str, Callable[[], str]]

    def answer(self, name: str) -> Json:
        """The JSON object that both shells print."""
        return {"version": VERSION, "op": name} | self.json()


class Operation(NamedTuple):
    """`run` takes the parameters by keyword. `formats` are the choices of `--to`, the default first."""

    run: Callable[..., Outcome]
    parameters: tuple[Parameter, ...]
    formats: tuple[str, ...] = ("text", "json")


GRAPH = Parameter("graph", "graph", "a graph file, - for stdin, or graph text", positional=True, required=True)
QUERY = Parameter("query", "text", "such as P(Y | do(X)); by default, from the graph's marks", positional=True)
LATENT = Parameter("latent", "texts", "mark this node as hidden")
ROWS = Parameter("rows", "text", "what the rows of a matrix stand for", choices=("causes", "effects"))


def operation(name: str) -> Operation:
    found: Operation = import_module(f"{__name__}.{name}").OPERATION
    return found


def parameters_of(operation: Operation) -> tuple[Parameter, ...]:
    return (*operation.parameters, LATENT, ROWS) if _reads_graph(operation) else operation.parameters


def _reads_graph(operation: Operation) -> bool:
    return any(parameter.kind == "graph" for parameter in operation.parameters)


def perform(operation: Operation, arguments: dict[str, Any]) -> Outcome:
    """Run an operation on what a shell has read for `parameters_of(operation)`."""
    if _reads_graph(operation):
        from doalg.api.graph import Graph

        source, latent, rows = arguments["graph"], arguments.pop("latent", None), arguments.pop("rows", None)
        if source is not None and (latent or rows or not isinstance(source, Graph)):
            arguments["graph"] = Graph(source, rows=rows, latent=latent or ())
    return operation.run(**arguments)
