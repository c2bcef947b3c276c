"""Every operation through Python, the command line and an open batch process, on a small and a large input.

Each starts from text and ends with the answer's text or JSON.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import doalg
from benchmarks.graphs import effects
from benchmarks.harness import best_time, duration
from doalg.operations import operation
from doalg.operations.parameters import parameters_of

COMMAND = str(Path(sys.executable).with_name("doalg"))
Feature = tuple[dict[str, Any], Callable[[], object]]


def _features(nodes: int, rows: int) -> dict[str, Feature]:
    """For each feature, its request and the same job in Python."""
    problems = [next(effects(6, [nodes], {kind: 1})) for kind in ("adjustable", "general", "hedge")]
    easy, hard, lost = (p.graph.marked(exposure=p.treatments, outcome=p.outcomes).text() for p in problems)
    [x, *_], [y] = problems[0].treatments, problems[0].outcomes
    one = problems[0].graph.marked(exposure=x, outcome=y).text()
    answer = doalg.identify(hard)
    stored, claim = json.dumps(answer.to_json(True)), f"{answer.query.text()} = {answer.estimand.text()}"
    shown = [name for name in answer.graph.nodes if name != x]
    data = [f"P({', '.join(answer.graph.nodes)})", f"P({', '.join(shown)} | do({x}))"]
    model = "Z ~ Bernoulli(1/2); U ~ Bernoulli(1/3); X := Z ^ U ^ Bernoulli(1/4); Y := X * U ^ Bernoulli(1/5)"
    table = {name: column.astype(int).tolist() for name, column in doalg.SCM(model).sample(rows).items()}
    ate, iv, door = "E[Y | do(X=1)] - E[Y | do(X=0)]", "Z -> X -> Y; X <-> Y", "Z -> X -> Y; Z -> Y"
    statement, term, graph = f"{y}_{{{x}=1}} _||_ {x}", f"P({y} | do({x}))", doalg.Graph

    def first(items: Any) -> list[str]:
        return [str(item) for item in islice(items, 100)]

    return {
        "identify": ({"graph": hard}, lambda: str(doalg.identify(hard))),
        "identify, with the proof": ({"graph": hard, "proof": True}, lambda: str(doalg.identify(hard).proof)),
        "identify, a counterexample": (
            {"graph": lost, "proof": True},
            lambda: str(doalg.identify(lost).counterexample),
        ),
        "identify, two sources": ({"graph": hard, "data": data}, lambda: str(doalg.identify(hard, None, data))),
        "identify, the ATT": ({"graph": one, "query": "ATT"}, lambda: str(doalg.identify(one, "ATT"))),
        "check": ({"answer": stored}, lambda: doalg.check(stored)),
        "verify": ({"graph": hard, "claim": claim}, lambda: str(doalg.verify(hard, claim))),
        "rewrite": ({"graph": one, "expression": term}, lambda: first(doalg.moves(one, term))),
        "independent": ({"graph": one, "statement": statement}, lambda: doalg.independent(one, statement)),
        "remedy": ({"graph": lost}, lambda: str(doalg.identify(lost).remedies)),
        "adjust": ({"graph": easy, "limit": 100}, lambda: first(graph(easy).adjustment().minimal_sets())),
        "frontdoor": ({"graph": one}, lambda: graph(one).frontdoor().find()),
        "instruments": ({"graph": one, "limit": 100}, lambda: first(graph(one).instruments())),
        "paths": ({"graph": one}, lambda: first(graph(one).paths(x, y))),
        "separate": ({"graph": one}, lambda: graph(one).open_path(x, y)),
        "implications": (
            {"graph": one, "limit": 100},
            lambda: (first((g := graph(one)).independences()), first(g.verma_constraints())),
        ),
        "graph, as SVG": ({"graph": one, "to": "svg"}, lambda: graph(one).svg()),
        "report": ({"graph": hard, "to": "latex"}, lambda: doalg.report(doalg.identify(hard), to="latex")),
        "simulate": ({"model": model, "rows": rows}, lambda: doalg.SCM(model).sample(rows)),
        "estimate": ({"graph": door, "query": ate, "table": table}, lambda: str(doalg.estimate(door, ate, table))),
        "bounds": ({"graph": iv, "query": ate, "table": table}, lambda: str(doalg.bounds(iv, ate, table))),
        "falsify": ({"graph": "Z -> X -> Y", "table": table}, lambda: str(doalg.falsify("Z -> X -> Y", table))),
    }


def _words(name: str, request: dict[str, Any], folder: Path) -> list[str]:
    """The command for a request. What a request holds inline goes in files."""
    words = [COMMAND, name, *(["--to", request["to"]] if "to" in request else [])]
    for parameter in parameters_of(operation(name).request).values():
        if (value := request.get(parameter.name)) is None:
            continue
        if parameter.kind == "tables":
            value = "\n".join(",".join(map(str, row)) for row in [value, *zip(*value.values(), strict=True)])
        if parameter.kind in ("graph", "document", "tables"):
            (file := folder / f"{parameter.name}.{'csv' if parameter.kind == 'tables' else 'txt'}").write_text(value)
            value = file
        for item in value if isinstance(value, list) else [value]:
            words += [f"--{parameter.name}"] * (not parameter.positional) + [str(item)] * (item is not True)
    return words


def tables(quick: bool) -> Iterator[list[list[str]]]:
    sizes = [(10, 1_000)] if quick else [(10, 1_000), (200, 100_000)]
    header = [
        "Feature",
        *(f"{way}, {size}" for size in ("small", "large")[: len(sizes)] for way in ("Python", "batch", "command")),
    ]
    rows: dict[str, list[str]] = {}
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([COMMAND, "batch"], **pipes) as server, TemporaryDirectory() as folder:

        def ask(line: bytes) -> None:
            assert server.stdin and server.stdout
            server.stdin.write(line)
            server.stdin.flush()
            assert b'"status": "error"' not in (reply := server.stdout.readline())[:100], reply

        def launch(words: list[str]) -> None:
            done = subprocess.run(words, capture_output=True)
            assert done.returncode in (0, 1, 3), done.stderr

        for size in sizes:
            for feature, (request, call) in _features(*size).items():
                name = feature.partition(",")[0]
                line, words = json.dumps(request | {"op": name}).encode() + b"\n", _words(name, request, Path(folder))
                calls = (call, partial(ask, line), partial(launch, words))
                rows.setdefault(feature, [feature]).extend(duration(best_time(each)) for each in calls)
    yield [header, *rows.values()]
