"""The schema asks of an answer what its status promises."""

import pytest
from schemas import ANSWERS

import doalg

EFFECT = {"query": "P(Y | do(X))"}
BOW = "X -> Y; X <-> Y"


@pytest.mark.parametrize(
    ("op", "graph", "fields", "needed"),
    [
        ("identify", "X -> Y", EFFECT, "method text latex estimand"),
        ("identify", BOW, EFFECT, "reason"),
        ("remedy", "X -> Y", EFFECT, "text estimand reliance"),
        ("remedy", BOW, EFFECT, "reason"),
        ("verify", BOW, {"claim": "P(y | do(x)) = P(y | x)"}, "model at values policies"),
    ],
)
def test_an_answer_without_its_substance_is_refused(op, graph, fields, needed):
    answer = doalg.ask(op, graph=graph, **fields)
    assert ANSWERS.is_valid(answer)
    for lost in needed.split():
        assert not ANSWERS.is_valid({name: value for name, value in answer.items() if name != lost})
