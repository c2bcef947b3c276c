"""The command line, the batch stream and its schema, and use from threads, processes and clusters."""

import json
import os
import pickle
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path

import jsonschema
import pytest
from schemas import ANSWERS, SCHEMA, conforming

import doalg
from doalg.errors import GraphError, ParseError
from doalg.operations import SUMMARIES, operation
from doalg.shells import batch
from doalg.shells.schema import error_codes

EFFECT = "P(Y | do(X))"
MARKS = "; X [exposure]; Y [outcome]"
BACK_DOOR, FRONT_DOOR, BOW = "Z -> X -> Y; Z -> Y" + MARKS, "X -> M -> Y; X <-> Y" + MARKS, "X -> Y; X <-> Y" + MARKS
COMMAND = [sys.executable, "-m", "doalg"]
TABLE = {"Z": [0, 0, 0, 0, 1, 1, 1, 1] * 5, "X": [0, 0, 1, 1] * 10, "Y": [0, 1] * 20}
REQUESTS = [
    {"op": "identify", "graph": FRONT_DOOR, "certificate": True, "alternatives": 1},
    {"op": "identify", "graph": BOW, "query": "ATE", "certificate": True},
    {"op": "identify", "graph": BACK_DOOR, "query": "E[Y | do(X = g(Z))] / P(X_{X=x}=1)", "certificate": True},
    {"op": "identify", "graph": "X -> Y -> R_Y", "query": "P(Y)", "missing": ["Y"], "budget": 5},
    {"op": "verify", "graph": BACK_DOOR, "claim": "P(Y | do(X)) = P(Y | X)"},
    {"op": "check", "answer": doalg.identify(FRONT_DOOR).to_json(certificate=True)},
    {"op": "rewrite", "graph": BACK_DOOR, "expression": EFFECT},
    {"op": "rewrite", "graph": BACK_DOOR, "expression": EFFECT, "rule": "2", "variable": "X"},
    {"op": "independent", "graph": BACK_DOOR, "statement": "Y(x) _||_ X | Z"},
    {"op": "remedy", "graph": BOW},
    {"op": "bounds", "graph": BOW, "query": "E[Y | do(X=1)]", "table": TABLE},
    {"op": "linear", "graph": BACK_DOOR, "treatment": "Z", "outcome": "Y", "bias": True, "table": TABLE},
    {"op": "linear", "graph": "A -> B -> C -> D -> E; A <-> {B C D}; D <-> E", "constraints": True, "budget": 50},
    {"op": "adjust", "graph": BACK_DOOR},
    {"op": "frontdoor", "graph": FRONT_DOOR},
    {"op": "instruments", "graph": "Z -> X; " + BOW},
    {"op": "paths", "graph": BACK_DOOR},
    {"op": "separate", "graph": BACK_DOOR},
    {"op": "implications", "graph": "A -> B -> C"},
    {"op": "graph", "graph": BACK_DOOR, "latent": ["Z"], "to": "dot"},
    {"op": "layout", "graph": "A -> B -> A; B -- C; A [latent]"},
    {"op": "gallery"},
    {"op": "explain", "graph": FRONT_DOOR, "evidence": True},
    {"op": "explain", "graph": "Z -> X; " + BOW, "evidence": True},
    {"op": "members", "graph": "A -- B -- C"},
    {"op": "estimate", "graph": BACK_DOOR, "query": "E[Y | do(X=1)]", "table": TABLE, "bootstrap": 20},
    {"op": "falsify", "graph": "Z -> X -> Y", "table": TABLE},
    {"op": "simulate", "model": "U ~ Bernoulli(1/2); X := U", "rows": 3},
    {"op": "report", "graph": FRONT_DOOR},
]


def ask(request):
    return json.loads(batch.answer(json.dumps(request).encode()))


def test_every_operation_answers_within_the_schema():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    assert {request["op"] for request in REQUESTS} == set(SUMMARIES)
    requests = jsonschema.Draft202012Validator({"$ref": "#/$defs/request", "$defs": SCHEMA["$defs"]})
    for request in REQUESTS:
        requests.validate(request)
        reply = ask(request)
        assert reply["status"] != "error", reply
        conforming(reply)
        for form in operation(request["op"]).formats:
            assert form == "json" or ask(request | {"to": form})["output"]
    broken = ask(REQUESTS[0])
    del broken["estimand"]["formula"]["body"]
    assert not ANSWERS.is_valid(broken)


def test_error_codes_are_stable():
    stable = (
        "data file graph input internal limit missing-extra model no-estimand positivity proof query syntax timeout"
    )
    assert error_codes() == stable.split()


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        (b"{", "syntax", "not valid JSON"),
        (b"\xff\xfe\xfd", "syntax", "not valid JSON"),
        (b"[" * 100_000, "syntax", "not valid JSON"),
        (b"[1]", "syntax", "JSON object"),
        (b'{"op": "identfy"}', "syntax", "Did you mean identify"),
        (b'{"op": "identify"}', "syntax", '"graph" is missing'),
        (b'{"graph": "X -> Y", "qeury": ""}', "syntax", "Did you mean query"),
        (b'{"graph": "X -> Y", "query": 3}', "syntax", "must be text"),
        (b'{"graph": "X -> Y -> X"}', "graph", "cycle"),
        (b'{"graph": "pyproject.toml", "query": "P(Y)"}', "query", "not in the graph"),
        (b'{"graph": "X -> Y", "query": "' + b"(" * 500 + b'"}', "limit", "brackets"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_line_gets_an_error(line, code, words):
    ANSWERS.validate(reply := json.loads(batch.answer(line)))
    assert (reply["code"], words in reply["error"]) == (code, True)


def _damaged(value, pick):
    """The value with one part replaced, dropped or, in text, mistyped."""
    if isinstance(value, dict | list) and value and pick.random() < 0.93:
        value = deepcopy(value)
        key = pick.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if pick.random() < 0.15:
            del value[key]
        else:
            value[key] = _damaged(value[key], pick)
        return value
    if isinstance(value, str) and pick.random() < 0.8:
        at = pick.randrange(len(value) + 1)
        inserted = pick.choice([*"()[]{}|,;=-'\"*~/\\\0 \nXY01é\ud800", "->", "<->", "_{", "do(", "P(", "sum_{", ""])
        return value[:at] + inserted + value[at + pick.randint(0, 2) :]
    return pick.choice([None, True, -1, 0, 2, 1.5, "", "X", [], [[]], ["X"], {}, {"kind": "P"}])


@pytest.mark.parametrize("original", REQUESTS, ids=lambda request: request["op"])
def test_no_damaged_request_is_a_fault_of_ours(original):
    pick = random.Random(json.dumps(original))
    for _ in range(int(os.environ.get("DOALG_FUZZ", 60)) * (10 if original["op"] == "check" else 1)):
        request = _damaged(original, pick)
        assert ask(request).get("code") != "internal", (request, ask(request))


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_batch_keeps_its_order_and_answers_as_it_goes(jobs):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*COMMAND, "batch", "--jobs", jobs], **pipes) as process:
        process.stdin.write("\ufeff" + json.dumps({"id": "first", "graph": FRONT_DOOR}) + "\r\n\n")
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["id"] == "first"
        lines = [json.dumps({"id": i, "graph": [BOW, BACK_DOOR, "?"][i % 3]}) for i in range(600)]
        out, _ = process.communicate("\n".join(lines))
    replies = [json.loads(line) for line in out.splitlines()]
    assert [reply["id"] for reply in replies] == list(range(600))
    assert [reply["status"] for reply in replies[:3]] == ["not identifiable", "identified", "error"]
    assert process.returncode == 0


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_stops_a_search_cleanly(jobs):
    names = [f"V{i}" for i in range(12)]
    data = [f"P({a}, {b} | {c})" for a, b, c in zip(names, names[1:], names[2:], strict=False)]
    graph = " -> ".join(names) + "".join(f"; V0 <-> {name}" for name in names[2:])
    slow = json.dumps({"graph": graph, "query": "P(V11 | V0)", "data": [*data, "P(V11)"], "budget": 10**9})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "batch", "--jobs", jobs], start_new_session=True, **pipes) as process:
        process.stdin.write(json.dumps({"graph": BOW}) + "\n")
        process.stdin.flush()
        process.stdout.readline()
        process.stdin.write((slow + "\n") * 20)
        process.stdin.flush()
        time.sleep(0.2)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(20) == 130
        assert process.stderr.read() == "doalg: interrupted\n"


@pytest.mark.parametrize(
    ("words", "status", "shown"),
    [
        ([FRONT_DOOR, EFFECT, "--to", "latex"], 0, r"\sum_{m}"),
        ([BACK_DOOR, "--latent", "Z"], 1, "hedge"),
        (["X -> Y -> R_Y", "P(Y)", "--missing", "Y"], 1, "self-censoring"),
        (["X -> Y", "P(X, Y)", "--data", "P(X)", "--data", "P(Y)", "--budget", "1"], 3, "exhausted"),
        ([BOW, "--data", "P(Y | do(X))"], 0, "experiment"),
        (["grpah.txt", EFFECT], 2, "There is no file grpah.txt"),
        (["X", "P(X)"], 2, "There is no file X"),
        ([BOW, "-o", "out.pdf"], 2, "cannot write a .pdf"),
        ([BOW, "-o", "out.csv"], 2, "cannot write a .csv"),
        ([BOW, "-o", "no/such/folder.txt"], 2, "Cannot write"),
    ],
)
def test_exit_statuses(cli, words, status, shown):
    found, out, err = cli("identify", *words)
    assert found == status
    assert shown in (err if status == 2 else out)
    assert not (out if status == 2 else err)


def test_the_command_prints_the_batch_object_and_reads_stdin():
    done = subprocess.run([*COMMAND, "identify", "-", "--to", "json"], input=FRONT_DOOR.encode(), capture_output=True)
    assert json.loads(done.stdout) == ask({"op": "identify", "graph": FRONT_DOOR})


def test_a_failed_command_leaves_its_output_file_alone(cli, tmp_path):
    (file := tmp_path / "formula.tex").write_text("mine")
    assert cli("identify", "X -> Y -> X", EFFECT, "-o", file)[0] == 2
    assert (file.read_text(), list(tmp_path.iterdir())) == ("mine", [file])


def test_the_main_job_imports_nothing_heavy():
    code = f"import sys; from doalg.shells.cli import main; main(['identify', {BOW!r}]); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "doalg.remedies.advice" in modules
    assert not {"numpy", "scipy", "sympy", "networkx", "tqdm"} & set(modules)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
def test_oversized_input_is_refused_under_a_memory_cap():
    import resource

    group = "{" + " ".join(f"V{i}" for i in range(20_000)) + "}"
    requests = [
        {"graph": f"{group} -> {group.replace('V', 'W')}"},
        {"graph": "; ".join(f"V{i}" for i in range(100_001))},
        {"graph": "{" * 100_000},
        {"graph": "X" * 20_000_001},
        {"graph": "X -> Y", "query": "P(Y" + "_{X" * 5_000},
        {"graph": "X -> Y", "query": "sum_{X} " * 5_000 + "P(X)"},
        {"graph": "X -> Y", "query": "P(Y) / " * 5_000 + "P(X)"},
        {"graph": "X -> Y", "query": "P(Y) + " * 5_000 + "P(X)"},
        {"graph": "X -> Y", "query": EFFECT, "missing": ["X"] * 400},
    ]
    done = subprocess.run(
        [*COMMAND, "batch"],
        input="\n".join(map(json.dumps, requests)).encode(),
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 29, 1 << 29)),
    )
    assert [json.loads(line).get("code") for line in done.stdout.splitlines()] == ["limit"] * len(requests)


def test_values_pickle_are_immutable_and_display():
    answers = [doalg.identify(FRONT_DOOR), doalg.identify(BOW), doalg.identify("X -> Y -> R_Y", "P(Y)", missing="Y")]
    found = answers[0]
    for value in (*answers, found.graph, found.query, found.estimand, found.proof):
        assert pickle.loads(pickle.dumps(value)) == value
        assert any(hasattr(value, f"_repr_{form}_") for form in ("latex", "markdown", "svg", "mimebundle"))
        with pytest.raises(AttributeError):
            value.graph = None
    assert r"\sum" in found._repr_latex_()
    assert pickle.loads(pickle.dumps(doalg.identify(FRONT_DOOR))).proof == found.proof
    with pytest.raises(doalg.DoalgError) as caught:
        doalg.identify("X ->")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


GRAPHS = [FRONT_DOOR, BOW, BACK_DOOR, "W -> Z -> X -> Y; W <-> X; W <-> Y" + MARKS] * 25


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_identify_maps_over_a_pool(pool):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with pool(2) as workers:
            answers = list(workers.map(doalg.identify, GRAPHS, [EFFECT] * len(GRAPHS)))
    finally:
        sys.setswitchinterval(interval)
    assert answers == [doalg.identify(graph, EFFECT) for graph in GRAPHS]


def test_identify_maps_over_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    local = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**local) as cluster, distributed.Client(cluster) as client:
        answers = client.gather(client.map(doalg.identify, [doalg.Graph(graph) for graph in GRAPHS[:4]]))
        errors = [future.exception() for future in client.map(doalg.identify, ["X ->", "X -> Y -> X"])]
    assert answers == [doalg.identify(graph) for graph in GRAPHS[:4]]
    assert len(answers[0].proof.steps) == 7
    assert [type(error) for error in errors] == [ParseError, GraphError]


def test_the_public_names_are_typed():
    source = Path(doalg.__file__).read_text()
    for name in doalg.__all__:
        assert getattr(doalg, name).__doc__
        assert f"import {name} as {name}" in source


def test_the_manual_lists_every_command():
    page = (Path(__file__).parents[2] / "docs/cli.md").read_text("utf-8")
    assert all(f"`{name}" in page for name in SUMMARIES)
