"""`doalg.check` ties a stored proof to the graph, query, data and estimand that are stored with it."""

import pytest
from forgeries import NOTHING, line, proof, step

import doalg
from doalg.calculus.proof import step_result
from doalg.expr.wire import dump, dump_formula

BACK_DOOR, EFFECT = "Z -> X -> Y; Z -> Y", "P(Y | do(X))"
STORED = doalg.identify(BACK_DOOR, EFFECT).to_json(certificate=True)
OTHER = doalg.identify("Z -> X -> Y", EFFECT).to_json(certificate=True)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"graph": BACK_DOOR + "; X <-> Y"}, "is open"),
        ({"graph": BACK_DOOR + "; Z [latent]"}, "do not give"),
        ({"graph": BACK_DOOR + "; Y -> S; S [selected]"}, "do not give"),
        ({"graph": "X -> Y"}, "Z is not in the graph"),
        ({"query": "P(Y | do(X), Z)"}, '"free" symbols'),
        ({"query": "P(Y | X)"}, "does not start at the query"),
        ({"query": "P(X | do(Y))"}, "does not start at the query"),
        ({"data": ["P(X, Y)", "P(Z)"]}, "do not give"),
        ({"data": ["P(X, Y, Z=1)"]}, "do not give"),
        ({"text": OTHER["text"]}, '"text" is not'),
        ({"estimand": OTHER["estimand"], "text": OTHER["text"]}, "does not end at the formula"),
        ({"estimand": STORED["estimand"] | {"free": []}}, '"free" symbols'),
        ({name: OTHER[name] for name in ("estimand", "text", "proof")}, "is open"),
        ({"proof": []}, "empty"),
    ],
)
def test_a_proof_of_something_else_is_refused(change, why):
    assert doalg.check(STORED)
    verdict = doalg.check(STORED | change)
    assert not verdict
    assert why in verdict.reason


@pytest.mark.parametrize(
    ("query", "step"),
    [
        (f"{NOTHING} / {NOTHING}", step("cancel", to="1")),
        ("P(Y_{Y=1}=1 | X_{X=0}=1)", step("implication", "Y_{Y=1}=1", to="1")),
        ("P(X=0, X_{Z=0}=1, Z=0) / P(X=0, X_{Z=0}=1, Z=0)", step("cancel", to="1")),
    ],
)
def test_nothing_is_proved_about_a_query_that_never_has_a_value(query, step):
    forged = proof(line(query), step)
    stored = {"version": 1, "status": "identified", "graph": forged.graph.text(), "query": query}
    chains = [
        {"start": dump(start), "steps": [step_result(step).to_json() for step in steps]}
        for start, steps in forged.chains
    ]
    verdict = doalg.check(stored | {"estimand": dump_formula(forged.formula), "proof": chains})
    assert not verdict
    assert "0 in every model" in verdict.reason or "is impossible" in verdict.reason


@pytest.mark.parametrize(
    ("query", "estimand", "everywhere"),
    [
        ("0 / P(Y | do(X))", "0", True),
        ("P(Z) P(Y | do(X)) / P(Y | do(X))", "P(z)", True),
        ("E[Y | do(X=1)] / E[Y | do(X=1)]", "1", False),
        ("(E[Y | do(X=1)] - E[Y]) / (E[Y | do(X=1)] - E[Y])", "1", False),
    ],
)
def test_a_divisor_of_the_query_cancels_and_the_verdict_says_where(query, estimand, everywhere):
    answer = doalg.identify(BACK_DOOR, query)
    verdict = doalg.check(answer)
    assert (str(answer.estimand), bool(verdict)) == (estimand, True)
    assert ("wherever the query has a value" in verdict.reason) != everywhere


@pytest.mark.parametrize(
    "query",
    [
        "P(Y=0, Z_{X=0}=1 | Y=y, X_{X=x}=x)",
        "P(X_{X=0}=x, W | Y_{X=x}=1, Y_{X=x'}=0)",
    ],
)
def test_an_indicator_beside_conditions_across_worlds_is_still_proved(query):
    assert doalg.check(answer := doalg.identify("X -> Y; W; Z", query))
    assert answer.status == "identified"
