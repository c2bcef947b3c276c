"""Answering a request: what the shells share."""

import os
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from doalg.errors import GraphError, ParseError, propose
from doalg.expr.wire import VERSION
from doalg.operations import Status, operation
from doalg.operations.parameters import Request, read_request
from doalg.records import Json

if TYPE_CHECKING:
    from doalg.workers import Workers


class Response(NamedTuple):
    """The `answer` in JSON, and the `output` in another format, each if it was asked for."""

    status: Status
    answer: Json
    output: str


def respond(name: str, fields: Json, form: str, with_json: bool) -> Response:
    request: Request = read_request(operation(name).request, fields)
    if request.timeout is None:
        return _response(name, request, form, with_json)
    # Only a process can be stopped wherever it is. It has loaded the operation before its time starts.
    workers = _timed_workers(os.getpid())
    workers.call(operation, name)
    return workers.call(_response, name, request, form, with_json, timeout=request.timeout)


@cache
def _timed_workers(process: int) -> "Workers":
    """A forked process gets workers of its own."""
    from doalg.workers import Workers

    return Workers()


def _response(name: str, request: Request, form: str, with_json: bool) -> Response:
    request = request.spelled_out()
    try:
        outcome = operation(name).run(request)
        answer = {"version": VERSION, "op": name} | outcome.result().to_json() if with_json else {}
        return Response(outcome.status, answer, "" if form == "json" else outcome.views[form]())
    except GraphError as error:
        if error.node and not error.field:
            error.field = request.field_naming(error.node)
        raise


def ask(op: str, /, *, to: str | None = None, **fields: Any) -> Json:
    """Run any command and return its JSON answer, as in `ask("adjust", graph=graph, kind="optimal", timeout=2)`.

    Args:
        op: The command's name.
        to: Another of the command's formats, whose text is added as `output`.
        **fields: The command's arguments. A graph may also be a `Graph` or a path, and a table a frame or a path.
    """
    form, formats = "json" if to is None else to, operation(op).formats
    if form not in formats:
        raise ParseError(f'"to" cannot be {form!r:.40}. {propose(str(form), formats)}', field="to")
    _, answer, output = respond(op, fields, form, with_json=True)
    return answer if form == "json" else answer | {"output": output}
