"""`doalg batch`: one JSON request a line in, one JSON answer a line out."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from io import BufferedIOBase
from typing import TYPE_CHECKING, Any, TextIO

from doalg import limits
from doalg.errors import DoalgError, LimitError, ParseError, propose
from doalg.expr.wire import Json, field, parse_json
from doalg.operations import SUMMARIES, Parameter, operation, parameters_of, perform

if TYPE_CHECKING:
    from doalg.workers import Workers

_BLOCK = 1 << 16
_TASK = 32


def _argument(parameter: Parameter, request: Json) -> Any:
    name, value = parameter.name, request.get(parameter.name)
    if value is None:
        if parameter.required:
            raise ParseError(f'The field "{name}" is missing: {parameter.help}.')
        return False if parameter.kind == "flag" else parameter.default
    match parameter.kind:
        case "graph":
            return value if isinstance(value, dict) else field(request, name, str)
        case "texts":
            return [field({name: item}, name, str) for item in (value if isinstance(value, list) else [value])]
        case "tables":
            return [field({name: item}, name, dict) for item in (value if isinstance(value, list) else [value])]
        case "flag":
            return field(request, name, bool)
        case "int":
            return field(request, name, int)
        case "number":
            return value if isinstance(value, float) else field(request, name, int)
        case "document" | "source" if isinstance(value, dict):
            return json.dumps(value)
    text = field(request, name, str)
    if parameter.choices and text not in parameter.choices:
        raise ParseError(f'"{name}" cannot be {text!r:.40}. {propose(text, parameter.choices)}')
    return text


def _perform(request: Json) -> Json:
    if (name := field(request, "op", str, "identify")) not in SUMMARIES:
        raise ParseError(f"{name!r:.40} is not an operation. {propose(name, SUMMARIES)}")
    chosen = operation(name)
    parameters = parameters_of(chosen)
    known = {"id", "op", "to", *(parameter.name for parameter in parameters)}
    if unknown := sorted(request.keys() - known):
        raise ParseError(f'"{name}" has no field {unknown[0]!r:.40}. {propose(unknown[0], known)}')
    form = _argument(Parameter("to", "text", "", default="json", choices=(*chosen.formats, "json")), request)
    outcome = perform(chosen, {parameter.name: _argument(parameter, request) for parameter in parameters})
    return outcome.answer(name) | ({} if form == "json" else {"output": outcome.views[form]()})


def answer(line: bytes, respond: Callable[[Json], Json] = _perform) -> str:
    """The answer to one request. A bad request, and even a fault of ours, is an answer too."""
    echo: Json = {}
    try:
        request = parse_json(line)
        if not isinstance(request, dict):
            raise ParseError('A request is a JSON object, such as {"op": "identify", "graph": "X -> Y"}.')
        if isinstance(key := request.get("id"), list | dict) or (isinstance(key, float) and not math.isfinite(key)):
            raise ParseError('The field "id" must be text or a number.')
        echo = {"id": key} if "id" in request else {}
        return json.dumps(echo | respond(request), allow_nan=False)
    except DoalgError as error:
        return json.dumps(echo | {"status": "error", "code": error.code, "error": str(error)})
    except Exception as fault:
        return json.dumps(echo | {"status": "error", "code": "internal", "error": f"A fault in doalg: {fault!r}"})


def answers(lines: list[bytes], respond: Callable[[Json], Json] = _perform) -> str:
    return "".join([answer(line, respond) + "\n" for line in lines if line.strip()])


def _arrivals(requests: BufferedIOBase) -> Iterator[list[bytes]]:
    """The whole lines that have arrived, without waiting for more. An endless line is cut short, to be refused."""
    line = bytearray()
    while block := requests.read1(_BLOCK):
        first, *others = block.split(b"\n")
        if len(line) <= limits.JSON_CHARACTERS:
            line += first
        if others:
            yield [bytes(line), *others[:-1]]
            line = bytearray(others[-1])
    yield [bytes(line)]


def serve(requests: BufferedIOBase, output: TextIO, jobs: int = 1) -> None:
    """Answer in order, as soon as each answer is ready. Memory does not grow with the number of requests."""
    if jobs > 1:
        return _serve_in_parallel(requests, output, jobs)
    for lines in _arrivals(requests):
        for line in lines:
            print(answers([line]), end="", file=output, flush=True)
    return None


def _answers_apart(workers: "Workers", lines: list[bytes]) -> str:
    """When a worker dies, its lines are tried again one by one, so that only the one to blame goes unanswered."""
    from doalg.workers import WorkerLost

    with suppress(WorkerLost):
        return workers.call(answers, lines)
    if len(lines) > 1:
        return "".join([_answers_apart(workers, [line]) for line in lines])
    return answers(lines, _lost)


def _lost(request: Json) -> Json:
    raise LimitError("The process that worked on this request was ended, perhaps for the memory that it took.")


def _serve_in_parallel(requests: BufferedIOBase, output: TextIO, jobs: int) -> None:
    from concurrent.futures import Future, ThreadPoolExecutor
    from queue import Queue
    from threading import Thread

    from doalg.workers import Workers

    pending: Queue[Future[str] | None] = Queue(4 * jobs)
    faults: list[BaseException] = []

    def write() -> None:
        # After a fault it goes on taking from the queue, so that the reader is never left waiting.
        while future := pending.get():
            try:
                if not faults:
                    print(future.result(), end="", file=output, flush=True)
            except BaseException as fault:
                faults.append(fault)

    writer = Thread(target=write, daemon=True)
    writer.start()
    with ThreadPoolExecutor(jobs) as threads, closing(Workers()) as workers:
        try:
            for lines in _arrivals(requests):
                if faults:
                    break
                # A task holds a few lines: enough to pay for sending it, and few enough to keep every worker busy.
                size = min(_TASK, -(-len(lines) // jobs))
                for start in range(0, len(lines), size):
                    pending.put(threads.submit(_answers_apart, workers, lines[start : start + size]))
            pending.put(None)
            writer.join()
        except KeyboardInterrupt as interruption:
            faults.append(interruption)
    if faults:
        raise faults[0]
