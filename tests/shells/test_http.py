"""The HTTP shell gives the answers of `doalg batch`, as its description says, to this machine's own pages."""

import json
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from endless import ENDLESS
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis_jsonschema import from_schema
from jsonschema import Draft202012Validator
from served import serving

from doalg.operations import SUMMARIES
from doalg.shells.batch import answer
from doalg.shells.http import BODY_BYTES

FRONT_DOOR = {"graph": "X -> M -> Y; X <-> Y", "query": "P(Y | do(X))"}
PLAUSIBLE = {
    "graph": [
        "X [exposure]; Y [outcome]; Z -> X -> Y; Z -> Y",
        "X [exposure]; Y [outcome]; Z -> X -> Y; X <-> Y",
        "X -- Y",
    ],
    "query": ["P(Y | do(X))", "ATE", "LATE"],
    "claim": ["P(Y | do(X)) = P(Y | X)"],
    "model": ["X ~ Bernoulli(1/2)"],
    "statement": ["Y _||_ Z | X"],
    "expression": ["P(Y | do(X))"],
    "table": [{"X": [0, 0, 1, 1] * 4, "Y": [0, 1] * 8, "Z": [0] * 8 + [1] * 8}],
}


@pytest.fixture(scope="module")
def server():
    with serving("A -> B") as served:
        yield served


@pytest.fixture(scope="module")
def description(server):
    return server.ask("/api/openapi.json")[1]


def test_it_says_where_it_listens_and_what_to_start_from(server):
    assert server.address.startswith("http://127.0.0.1:")
    assert server.ask("/api/start.json")[1]["graph"].strip() == "A -> B"


@pytest.mark.parametrize("op", SUMMARIES)
@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_generated_requests_get_the_batch_answer_as_described(server, description, op, data):
    post = description["paths"][f"/api/{op}"]["post"]
    described = post["requestBody"]["content"]["application/json"]["schema"]
    fields = described["properties"]
    request = {name: data.draw(st.sampled_from(values)) for name, values in PLAUSIBLE.items() if name in fields}
    # A timeout would make the two answers depend on the clock.
    for name in data.draw(st.lists(st.sampled_from(sorted(fields.keys() - {"timeout", "size"})), max_size=2)):
        request[name] = data.draw(from_schema(fields[name]))
    status, found = server.ask(f"/api/{op}", request)
    assert found == json.loads(answer(json.dumps(request | {"op": op}).encode()))
    assert (status == 200) == (found["status"] != "error") and status < 500
    promised = post["responses"]["200" if status == 200 else "4XX"]["content"]["application/json"]["schema"]
    Draft202012Validator(promised | {"components": description["components"]}).validate(found)


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("/api/identify", FRONT_DOOR, {"Host": "example.org"}, 403),
        ("/api/openapi.json", None, {"Host": "127.0.0.1.example.org"}, 403),
        ("/api/identify", FRONT_DOOR, {"Origin": "https://example.org"}, 403),
        ("/api/identify", FRONT_DOOR, {"Origin": "http://127.0.0.1:1"}, 403),
        ("/api/identify", FRONT_DOOR, {"Origin": "null"}, 403),
        ("/api/identity", FRONT_DOOR, {}, 404),
        ("/api/verify", FRONT_DOOR | {"op": "identify"}, {}, 400),
        ("/api/identify", b"{", {}, 400),
    ],
)
def test_a_refusal_is_an_error_answer(server, path, body, headers, status):
    found = server.ask(path, body, headers)
    assert (found[0], found[1]["status"]) == (status, "error")


def test_its_own_page_may_ask(server):
    assert server.ask("/api/identify", FRONT_DOOR, {"Origin": f"http://{server.host}"})[0] == 200


def test_a_body_past_the_limit_is_refused(server):
    status, found = server.ask("/api/identify", b" " * (BODY_BYTES + 1))
    assert (status, found["code"]) == (413, "limit")


def test_a_request_cannot_name_a_file(server, tmp_path):
    (path := tmp_path / "secret.txt").write_text("Hidden -> Away")
    for op, request in ("graph", {"graph": str(path)}), ("falsify", {"graph": "X -> Y", "table": str(path)}):
        assert "Hidden" not in json.dumps(server.ask(f"/api/{op}", request)[1])


def busy_children(process):
    """The workers that are running, and not waiting for a call."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # The process has just ended.
            state, parent = path.read_text().rpartition(")")[2].split()[:2]
            found += [path] if (state, int(parent)) == ("R", process.pid) else []
    return found


def soon(condition):
    for _ in range(400):
        if condition():
            return True
        time.sleep(0.05)
    return False


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it looks at processes as Linux lists them")
def test_slow_work_holds_up_nothing_and_stops_when_nobody_waits(server):
    with closing(server.send("/api/paths", ENDLESS)):
        assert soon(lambda: busy_children(server.process))
        assert server.ask("/api/identify", FRONT_DOOR)[1]["status"] == "identified"
        assert busy_children(server.process)
    assert soon(lambda: not busy_children(server.process))


def test_work_stops_at_the_timeout_of_the_request_or_of_the_server(server):
    assert server.ask("/api/paths", ENDLESS | {"timeout": 0.2})[0] == 408
    with serving("--timeout", "0.3") as hasty:
        status, found = hasty.ask("/api/paths", ENDLESS)
    assert (status, found["code"]) == (408, "timeout")


def test_a_port_in_use_is_a_clear_error(server, cli):
    status, _, err = cli("serve", "--no-browser", "--port", server.host.partition(":")[2])
    assert status == 2 and "--port 0" in err
