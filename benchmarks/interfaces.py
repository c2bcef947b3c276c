"""Every feature through Python, a batch process, HTTP and the command line, on each shape of study at two sizes.

Each starts from text. A command prints the answer, and the other three give that output beside the answer's JSON.
"""

import argparse
import json
import math
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import doalg
from benchmarks.features import FEATURES, Request
from benchmarks.harness import best_time, duration, print_table
from benchmarks.shapes import LARGE, SHAPES, USUAL
from doalg.errors import DoalgError, TimeLimitError
from doalg.operations import operation
from doalg.operations.parameters import parameters_of
from doalg.workers import Workers

COMMAND = [sys.executable, "-m", "doalg"]
LIMIT = 6.0
# A request that takes longer than this is timed once.
_PATIENCE = 0.1
WAYS = ("Python", "batch", "HTTP", "command")
# Linux passes no longer argument to a command.
_LONGEST_WORD = 128 * 1024
# In place of a time, where the request is refused, as one past a limit of size is.
REFUSED = -1.0

Timer = Callable[[Request], float]


def _in_python(request: Request, clock: Callable[[], float]) -> float:
    fields = dict(request)
    return best_time(partial(doalg.ask, fields.pop("op"), **fields), clock=clock, patience=_PATIENCE)


@contextmanager
def _python(limit: float, clock: Callable[[], float]) -> Iterator[Timer]:
    """In a process apart, which can be stopped at the limit."""

    def timed(request: Request) -> float:
        try:
            return workers.call(_in_python, request, clock, timeout=limit)
        except TimeLimitError:
            return math.inf
        except DoalgError as error:
            print(f"Refused: {request['op']}: {error!s:.100}", file=sys.stderr)
            return REFUSED

    with closing(Workers()) as workers:
        yield timed


@contextmanager
def _running(*words: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([*COMMAND, *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def _batch() -> Iterator[Timer]:
    def ask(line: bytes) -> None:
        assert process.stdin and process.stdout
        process.stdin.write(line)
        process.stdin.flush()
        assert (reply := process.stdout.readline()).startswith(b'{"version"'), reply

    with _running("batch") as process:
        yield lambda request: best_time(partial(ask, json.dumps(request).encode() + b"\n"), patience=_PATIENCE)


@contextmanager
def _http() -> Iterator[Timer]:
    def ask(op: str, body: bytes) -> None:
        with closing(HTTPConnection(address)) as connection:
            connection.request("POST", f"/api/{op}", body)
            response = connection.getresponse()
            reply = response.read()
        assert response.status == 200, reply

    with _running("serve", "--port", "0", "--no-browser") as process:
        assert process.stdout
        address = urlsplit(process.stdout.readline().decode()).netloc
        yield lambda request: best_time(partial(ask, request["op"], json.dumps(request).encode()), patience=_PATIENCE)


def _words(request: Request, folder: Path) -> list[str]:
    """The command for a request. What a request holds inline goes in files."""
    words = [*COMMAND, request["op"], "--to", request["to"]]
    for parameter in parameters_of(operation(request["op"]).request).values():
        if (value := request.get(parameter.name)) is None or value is False:
            continue
        if parameter.kind == "tables":
            rows = [value, *zip(*value.values(), strict=True)]
            value = "\n".join(",".join("" if cell is None else str(cell) for cell in row) for row in rows)
        if parameter.kind in ("graph", "document", "source", "tables"):
            (file := folder / f"{parameter.name}.{'csv' if parameter.kind == 'tables' else 'txt'}").write_text(value)
            value = file
        for item in value if isinstance(value, list) else [value]:
            if not parameter.positional:
                words.append(parameter.flag)
            if item is not True:
                words.append(str(item))
    return words


@contextmanager
def _command() -> Iterator[Timer]:
    def launch(words: list[str]) -> None:
        done = subprocess.run(words, capture_output=True)
        assert done.returncode in (0, 1, 3), done.stderr

    def timed(request: Request) -> float:
        words = _words(request, Path(folder))
        return (
            REFUSED if max(map(len, words)) >= _LONGEST_WORD else best_time(partial(launch, words), patience=_PATIENCE)
        )

    with TemporaryDirectory() as folder:
        yield timed


def _request(feature: str, shape: str, size: int) -> Request:
    request = FEATURES[feature](SHAPES[shape](size))
    return {"to": operation(request["op"]).formats[0]} | request


def _shown(seconds: float, limit: float) -> str:
    if seconds == REFUSED:
        return "refused"
    return f"over {limit:g} s" if seconds == math.inf else duration(seconds)


def _slowest(timed: Timer, feature: str, shapes: Iterable[str], size: int) -> tuple[float, str, Request]:
    found = []
    for shape in shapes:
        found.append((timed(request := _request(feature, shape, size)), shape, request))
        if found[-1][0] == math.inf:
            break
    return max(found, key=lambda each: each[0])


def _worst(
    features: Iterable[str], shapes: Iterable[str], sizes: list[int], limit: float = LIMIT
) -> Iterator[list[str]]:
    """Python takes every shape, and the other interfaces the one that was slowest."""
    yield ["Feature", *(heading for size in sizes for heading in (f"Worst of {size} nodes", *WAYS))]
    with ExitStack() as stack:
        python, *others = map(stack.enter_context, (_python(limit, time.perf_counter), _batch(), _http(), _command()))
        for feature in features:
            row, small = [feature], _request(feature, "mediators", USUAL)
            # The running processes first load what the feature needs.
            for timed in (python, *others[:2]):
                timed(small)
            for size in sizes:
                seconds, shape, request = _slowest(python, feature, shapes, size)
                rest = [timed(request) if 0 < seconds < limit else math.nan for timed in others]
                row += [shape, *(_shown(each, limit) for each in (seconds, *rest))]
            yield row


def _every_shape(features: list[str], shapes: list[str], sizes: list[int], limit: float) -> Iterator[list[str]]:
    cells = [(shape, size) for size in sizes for shape in shapes]
    yield ["Feature", *(f"{shape}, {size}" for shape, size in cells)]
    with _python(limit, time.process_time) as python:
        for feature in features:
            python(_request(feature, "mediators", USUAL))
            yield [feature, *(_shown(python(_request(feature, *cell)), limit) for cell in cells)]


def tables(quick: bool) -> Iterator[Iterator[list[str]]]:
    yield _worst(FEATURES, SHAPES, [USUAL] if quick else [USUAL, LARGE])


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.interfaces", description=__doc__)
    parser.add_argument("features", nargs="?", default="", help="a regular expression for the features to time")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="by default, all four")
    parser.add_argument("--size", action="append", type=int, help=f"in nodes; by default, {USUAL} and {LARGE}")
    parser.add_argument("--limit", type=float, default=LIMIT, help="the seconds after which a cell is given up")
    parser.add_argument("--cpu", action="store_true", help="only Python, in processor time, with a column a shape")
    given = parser.parse_args()
    features = [feature for feature in FEATURES if re.search(given.features, feature)]
    table = _every_shape if given.cpu else _worst
    print_table(table(features, given.shape or list(SHAPES), given.size or [USUAL, LARGE], given.limit))


if __name__ == "__main__":
    # The process apart finds its functions under the module's own name.
    from benchmarks import interfaces

    interfaces.main()
