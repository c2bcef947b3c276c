"""An error says which field is at fault, and where in its text."""

import json
import pickle
import random

import pytest

import doalg
from doalg.shells.batch import answer

GRAPH = 'Z -> X -> M -> Y; Z -> Y; U -> Y; U [latent]; X -> R_Y; "Low dose" -> Y'
REQUESTS = [
    {"op": "identify", "query": 'E[Y | do(X=1), "Low dose"]\n - E[Y | do(X=0)]'},
    {"op": "identify", "query": "P(Y | do(X))", "data": "P(X, Y, Z, R_Y)", "missing": "Y=R_Y"},
    {"op": "rewrite", "expression": "P(Y | do(X), Z)", "rule": "2", "variable": "X", "term": "P(Y | do(X), Z)"},
    {"op": "independent", "statement": "Y_{X=x} _||_ X | Z"},
    {"op": "remedy", "query": "Pr(y | do(x), z)"},
    {"op": "verify", "claim": r"P(y \mid do(x)) = \sum_z P(y \mid x, z) P(z)"},
    {"op": "simulate", "rows": 2, "model": "U ~ Bernoulli(1/2)\nX := U; Y := X ^ U", "do": "X := 1 - U"},
    {"op": "check", "answer": json.dumps(doalg.identify("X -> Y", "P(Y | do(X))").to_json(), indent=1)},
]


def asked(request):
    return json.loads(answer(json.dumps(request).encode()))


def marked(text, error):
    line = text.split("\n")[error["line"] - 1]
    start = sum(len(before) + 1 for before in text.split("\n")[: error["line"] - 1]) + error["column"] - 1
    assert 1 <= error["column"] <= len(line) + 1
    assert start + error["length"] <= len(text)
    return text[start : start + error["length"]]


@pytest.mark.parametrize("request_", REQUESTS, ids=lambda request: request["op"])
def test_the_error_of_a_damaged_request_lies_in_the_damaged_field(request_):
    rng, placed = random.Random(1), 0
    request_ = request_ if request_["op"] in ("simulate", "check") else {"graph": GRAPH} | request_
    assert asked(request_)["status"] != "error"
    for _ in range(150):
        name = rng.choice(sorted(request_.keys() - {"op", "graph", "rows"}))
        text = request_[name]
        cut = rng.randrange(len(text))
        text = text[:cut] + rng.choice(["", "U", "Q", "(", ")", "|", "\n", '"', "=", "é", "_{", ","]) + text[cut + 1 :]
        if (error := asked(request_ | {name: text}))["status"] != "error":
            continue
        assert error["code"] != "internal"
        assert error["field"] in request_, (text, error)
        if "line" in error:
            assert error["field"] == name
            marked(text, error)
            placed += 1
    assert placed > 30


@pytest.mark.parametrize(
    ("fields", "name", "word", "column"),
    [
        ({"query": "P(Y | do(Q))"}, "query", "Q", 10),
        ({"query": "P(Y=U |\n do(X), U)"}, "query", "U", 9),
        ({"query": 'P(Y | "Low dose", do("dose"))'}, "query", '"dose"', 22),
        ({"query": "P(Y | do(X)) ; 1"}, "query", ";", 14),
        ({"query": "P(Y)", "data": "P(X, U)"}, "data", "U", 6),
        ({"query": "P(Y)", "data": "P(X, Y"}, "data", "", 7),
        ({"op": "independent", "statement": "Y_{X=1} ⊥ X | U"}, "statement", "U", 15),
        ({"op": "independent", "statement": "Y ⊥ X | Z | M"}, "statement", "|", 11),
        ({"query": "P(y | do(u))"}, "query", "u", 10),
        ({"op": "verify", "claim": r"P(y \mid do(x)) = P(y \mid age)"}, "claim", "age", 28),
        ({"op": "verify", "claim": r"P(y \mid u) = P(y)"}, "claim", "u", 10),
        ({"op": "rewrite", "expression": "P(Y | do(U))"}, "expression", "U", 10),
    ],
)
def test_the_place_is_the_word_at_fault(fields, name, word, column):
    error = asked({"graph": GRAPH} | fields)
    assert (error["field"], marked(fields[name], error), error["column"]) == (name, word, column)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: doalg.identify("X -> Y -> X", "P(Y)"), "graph"),
        (lambda: doalg.Graph("X -> "), "graph"),
        (lambda: doalg.identify(GRAPH, "ATF"), "query"),
        (lambda: doalg.identify(GRAPH, "P(Y)", missing="M"), "missing"),
        (lambda: doalg.identify(GRAPH, "P(Y)", data=[]), "data"),
        (lambda: doalg.identify(GRAPH, "P(Y)", budget=-1), "budget"),
        (lambda: doalg.SCM("X := Q"), "model"),
        (lambda: doalg.SCM("X := 1").evaluate("P(q)"), "query"),
        (lambda: doalg.identify(GRAPH, "P(Y_{X=1} | X=0, X=1)"), "query"),
        (lambda: doalg.quantity(GRAPH, "NDE", "X", "Y", mediators="Q"), "mediators"),
        (lambda: doalg.estimate("X -> Y", "P(Y | do(X))", {"X": [0, 1]}), "table"),
    ],
)
def test_python_names_the_field_too(call, name):
    with pytest.raises(doalg.DoalgError) as caught:
        call()
    assert caught.value.field == name
    assert vars(pickle.loads(pickle.dumps(caught.value))) == vars(caught.value)
