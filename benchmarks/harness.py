"""Timing doalg and its peers side by side, with a time limit for each case."""

import math
import multiprocessing
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from statistics import geometric_mean
from typing import NamedTuple

TIME_LIMIT = 5.0


class Row(NamedTuple):
    """Geometric means over the cases of one task. `ratio` is the peer's time over doalg's, case by case.

    `slower` counts the cases on which doalg takes longer than the peer.
    """

    task: str
    peer: str
    cases: int
    ours: float
    theirs: float
    ratio: float
    slower: int
    timeouts: int


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return ""
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.{1 if seconds * scale < 10 else 0}f} {unit}"


def installed(module: str) -> bool:
    if find_spec(module) is None:
        print(f"Skipped {module}: it is not installed (uv sync --group peers).", file=sys.stderr)
    return find_spec(module) is not None


def rscript_with(package: str) -> str | None:
    """The Rscript on PATH, if it can load the package."""
    rscript = shutil.which("Rscript")
    if not rscript or subprocess.run([rscript, "-e", f"library({package})"], capture_output=True).returncode:
        return None
    return rscript


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, each row as soon as it is known. The first has the headings."""
    for number, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", flush=True)
        if number == 0:
            print(f"| {' | '.join(['---'] * len(row))} |")
    print()


def best_time(
    call: Callable[[], object], spend: float = 0.02, patience: float = 1, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The least of up to 50 runs in `spend` seconds. There are three at least, unless `patience` runs out first."""
    times: list[float] = []
    while len(times) < 50 and (sum(times) < spend or (len(times) < 3 and sum(times) < patience)):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def limited_time(call: Callable[[], object], limit: float = TIME_LIMIT) -> float:
    """`best_time` in a forked process, since compiled code cannot be interrupted.

    A call that runs past the limit counts as the limit. One that fails, or crashes, gives NaN.
    """
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work() -> None:
        try:
            sender.send(best_time(call))
        except Exception:
            sender.send(math.nan)

    process = context.Process(target=work)
    process.start()
    sender.close()
    try:
        return min(receiver.recv(), limit) if receiver.poll(limit + 1) else limit
    except EOFError:
        return math.nan
    finally:
        process.kill()
        process.join()


def compare(task: str, times: Iterable[tuple[float, Mapping[str, float]]], limit: float = TIME_LIMIT) -> list[Row]:
    """From our time and the peers' on each case: a row for each peer, and one for the fastest on each case."""
    cases = [(ours, {p: t for p, t in peers.items() if not math.isnan(t)}) for ours, peers in times]
    names = sorted({peer for _, peers in cases for peer in peers})
    if not names:
        return [Row(task, "none", len(cases), geometric_mean(ours for ours, _ in cases), math.nan, math.nan, 0, 0)]
    columns = {name: [(ours, peers[name]) for ours, peers in cases if name in peers] for name in names}
    if len(names) > 1:
        columns["fastest"] = [(ours, min(peers.values())) for ours, peers in cases if peers]
    rows = []
    for name, pairs in columns.items():
        ours, theirs = map(geometric_mean, zip(*pairs, strict=True))
        slower, timeouts = sum(own > peer for own, peer in pairs), sum(peer >= limit for _, peer in pairs)
        rows.append(Row(task, name, len(pairs), ours, theirs, theirs / ours, slower, timeouts))
    return rows
