"""The two models of a counterexample have the same domains, under every action too."""

import pytest

import doalg

GRAPH, QUERY = "X -> Z -> Y; X <-> Z", "sum_{Z} P(Y | do(Z))"


@pytest.mark.parametrize("order", [1, -1])
def test_a_value_that_is_seen_only_under_an_action(order):
    noise = {name: ["1/2", "1/2"] for name in ("U", "N", "N2")}
    models = [{"noise": noise, "equations": {"X": "U", "Z": z, "Y": "N2"}} for z in ("N", "N if X == U else 2")]
    forged = {"version": 1, "status": "not identifiable", "graph": GRAPH, "query": QUERY, "data": None, "reason": ""}
    forged["counterexample"] = {"models": models[::order], "at": {"Y": 0}, "values": ["1", "3/2"][::order]}
    assert doalg.identify(GRAPH, QUERY).status == "identified"
    checked = doalg.check(forged)
    assert not checked
    assert "Z has a value that is never observed" in str(checked)
