"""`doalg batch`: one JSON request a line in, one JSON answer a line out."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, BinaryIO, Literal, TextIO

from doalg import limits
from doalg.errors import DoalgError, OtherReading, ParseError
from doalg.expr.wire import field, parse_json
from doalg.operations.responses import ask
from doalg.records import Json, Record

if TYPE_CHECKING:
    from doalg.workers import Workers

_BLOCK = 1 << 16
_TASK = 32


class ErrorResult(Record):
    """`field` is the field at fault. `line`, `column` and `length` are the place in its text."""

    status: Literal["error"]
    code: str
    error: str
    field: str | None = None
    line: int | None = None
    column: int | None = None
    length: int | None = None
    alternatives: tuple[OtherReading, ...] | None = None


def perform(request: Json) -> Json:
    fields = {name: value for name, value in request.items() if name not in ("id", "op")}
    return ask(field(request, "op", str, "identify"), **fields)


def error_result(error: DoalgError) -> ErrorResult:
    place = {name: getattr(error, name) for name in ("field", "line", "column", "length")}
    return ErrorResult(
        status="error", code=error.code, error=str(error), **place, alternatives=error.alternatives or None
    )


def answer(line: bytes, respond: Callable[[Json], Json] = perform) -> str:
    return replied(line, respond)[0]


def replied(line: bytes, respond: Callable[[Json], Json]) -> tuple[str, str | None]:
    """The answer to one request, and its code if it is an error. Even a fault of ours is an answer."""
    echo: Json = {}
    try:
        request = parse_json(line)
        if not isinstance(request, dict):
            raise ParseError('A request is a JSON object, such as {"op": "identify", "graph": "X -> Y"}.')
        if isinstance(key := request.get("id"), list | dict) or (isinstance(key, float) and not math.isfinite(key)):
            raise ParseError('The field "id" must be text or a number.', field="id")
        echo = {"id": key} if "id" in request else {}
        return json.dumps(echo | respond(request), allow_nan=False), None
    except DoalgError as error:
        result = error_result(error)
    except Exception as fault:
        result = ErrorResult(status="error", code="internal", error=f"A fault in doalg: {fault!r}")
    return json.dumps(echo | result.to_json()), result.code


def answers(lines: list[bytes], respond: Callable[[Json], Json] = perform) -> str:
    return "".join([answer(line, respond) + "\n" for line in lines if line.strip()])


def _arrivals(requests: BinaryIO) -> Iterator[list[bytes]]:
    """The whole lines that have arrived, without waiting for more. An endless line is cut short, to be refused."""
    line = bytearray()
    while block := requests.read(_BLOCK):
        first, *others = block.split(b"\n")
        if len(line) <= limits.JSON_CHARACTERS:
            line += first
        if others:
            yield [bytes(line), *others[:-1]]
            line = bytearray(others[-1])
    yield [bytes(line)]


def serve(requests: BinaryIO, output: TextIO, jobs: int = 1) -> None:
    """Answer in order, as soon as each answer is ready. Memory does not grow with the number of requests.

    `requests` has no buffer, so that a read gives what has arrived.
    """
    if jobs > 1:
        _serve_in_parallel(requests, output, jobs)
        return
    for lines in _arrivals(requests):
        for line in lines:
            print(answers([line]), end="", file=output, flush=True)


def _answers_apart(workers: "Workers", lines: list[bytes]) -> str:
    """When a worker dies, its lines are tried again one by one, so that only the one to blame goes unanswered."""
    from doalg.workers import WorkerLost

    def lost(request: Json) -> Json:
        raise WorkerLost

    with suppress(WorkerLost):
        return workers.call(answers, lines)
    if len(lines) > 1:
        return "".join([_answers_apart(workers, [line]) for line in lines])
    return answers(lines, lost)


def _serve_in_parallel(requests: BinaryIO, output: TextIO, jobs: int) -> None:
    from concurrent.futures import Future, ThreadPoolExecutor
    from queue import Queue
    from threading import Thread

    from doalg.workers import Workers, most_workers

    pending: Queue[Future[str] | Exception | None] = Queue(4 * jobs)

    def read() -> None:
        try:
            for lines in _arrivals(requests):
                # A task holds a few lines: enough to pay for sending it, and few enough to keep every worker busy.
                size = min(_TASK, -(-len(lines) // jobs))
                for start in range(0, len(lines), size):
                    pending.put(threads.submit(_answers_apart, workers, lines[start : start + size]))
            pending.put(None)
        except Exception as fault:
            pending.put(fault)

    with ThreadPoolExecutor(min(jobs, most_workers())) as threads, closing(Workers()) as workers:
        # The reader may wait for input for ever, so nothing waits for it.
        Thread(target=read, daemon=True).start()
        while (task := pending.get()) is not None:
            if isinstance(task, Exception):
                raise task
            print(task.result(), end="", file=output, flush=True)
