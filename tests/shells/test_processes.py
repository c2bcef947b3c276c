"""What doalg owes to the programs and the files around it."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from endless import ENDLESS

from doalg import extras
from doalg.errors import MissingExtraError
from doalg.shells import batch
from doalg.syntax.parser import _cache_file
from doalg.workers import WorkerLost, Workers

COMMAND = [sys.executable, "-m", "doalg"]
QUICK = {"graph": "X -> Y", "query": "P(Y | do(X))"}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")


@pytest.fixture
def stream():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "batch", "--jobs", "2"], **pipes) as process:
        send(process, QUICK)
        assert receive(process)["status"] == "identified"
        yield process
        process.kill()


def send(process, request):
    print(json.dumps(request), file=process.stdin, flush=True)


def receive(process):
    return json.loads(process.stdout.readline())


def workers_of(process):
    return [
        int(pid) for task in Path(f"/proc/{process.pid}/task").glob("*/children") for pid in task.read_text().split()
    ]


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def busy_worker(process):
    (worker,) = workers_of(process)
    assert soon(lambda: state_of(worker) == "S")
    send(process, ENDLESS | {"op": "paths", "id": "slow"})
    assert soon(lambda: state_of(worker) == "R")
    return worker


@on_linux
def test_a_batch_outlives_a_worker(stream):
    os.kill(busy_worker(stream), signal.SIGKILL)
    lost = receive(stream)
    assert (lost["id"], lost["code"]) == ("slow", "limit")
    send(stream, QUICK)
    assert receive(stream)["status"] == "identified"


@on_linux
def test_a_busy_worker_ends_with_a_batch_that_is_killed(stream):
    worker = busy_worker(stream)
    stream.kill()
    assert soon(lambda: state_of(worker) == "Z")


def test_a_batch_ends_when_its_reader_has_gone(stream):
    stream.stdout.close()
    send(stream, QUICK)
    assert stream.wait(20) == 0


@on_linux
def test_more_jobs_than_there_are_file_descriptors_for():
    command = ["sh", "-c", 'ulimit -n 20; exec "$@"', "-", *COMMAND, "batch", "--jobs", "12"]
    done = subprocess.run(command, input=(json.dumps(QUICK) + "\n") * 12, capture_output=True, text=True)
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == ["identified"] * 12


def test_only_the_request_that_kills_its_worker_is_lost():
    class Fragile:
        def call(self, function, lines):
            if any(b"fatal" in line for line in lines):
                raise WorkerLost
            return function(lines)

    lines = [json.dumps(QUICK | {"id": name}).encode() for name in ("before", "fatal", "after")]
    replies = map(json.loads, batch._answers_apart(Fragile(), lines).splitlines())
    assert [reply["status"] for reply in replies] == ["identified", "error", "identified"]


def test_workers_return_raise_and_are_replaced():
    with closing(Workers()) as workers:
        first = workers.call(os.getpid)
        with pytest.raises(ValueError, match="invalid literal"):
            workers.call(int, "x")
        assert workers.call(os.write, 1, b"noise") == 5
        assert workers.call(os.getpid) == first != os.getpid()
        with pytest.raises(WorkerLost):
            workers.call(os._exit, 1)
        assert workers.call(os.getpid) != first


@pytest.mark.skipif(os.name != "posix", reason="sets POSIX modes")
@pytest.mark.parametrize(
    ("above", "own", "kept"),
    [(0o700, 0o700, True), (0o1777, 0o755, True), (0o700, 0o777, False), (0o700, 0o770, False), (0o777, 0o700, False)],
)
def test_the_parsers_cache_is_used_only_where_nobody_else_can_write(tmp_path, above, own, kept):
    (folder := tmp_path / "doalg").mkdir()
    folder.chmod(own)
    tmp_path.chmod(above)
    command = [*COMMAND, "identify", "{A B} -> Y", "P(Y | do(A))"]
    subprocess.run(command, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)}, check=True, capture_output=True)
    assert any(folder.iterdir()) == kept


def test_the_install_hint_names_what_an_index_has(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(MissingExtraError, match=r'"\.\[estimate\]".*pip install numpy scikit-learn$'):
        extras.require("Estimating", "numpy", "sklearn")


@pytest.mark.skipif(os.name != "posix", reason="sets POSIX modes")
@pytest.mark.parametrize(
    ("folder", "file", "used"), [(0o700, 0o666, True), (0o755, 0o644, True), (0o755, 0o666, False)]
)
def test_a_cache_file_that_others_can_write_is_passed_over(tmp_path, monkeypatch, folder, file, used):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (path := Path(_cache_file("query"))).touch()
    path.chmod(file)
    path.parent.chmod(folder)
    assert bool(_cache_file("query")) == used
