"""A mean needs one source that has every value of its variable, whatever other sources there are."""

import pytest

import doalg


@pytest.mark.parametrize(
    ("graph", "query", "options"),
    [
        ("X -> Y", "E[Y | do(X)]", {"data": ["P(X, Y)", "P(Y=1)"]}),
        ("X -> Y", "E[Y | do(X)]", {"data": ["P(X, Y=1)", "P(Y | X)"]}),
        ("X -> Y; X -> R_Y", "E[R_Y | X]", {"missing": "Y"}),
        ("X -> Y; X -> {R_Y R_Z}; Z", "E[R_Y | X]", {"missing": ["Y", "Z"]}),
        ("X -> Y -> R_Y", "E[R_Y]", {"missing": ["Y"]}),
    ],
)
def test_a_mean_has_a_proof_beside_a_source_at_a_literal(graph, query, options):
    answer = doalg.identify(graph, query, **options)
    assert answer.proof
    assert doalg.check(answer)


@pytest.mark.parametrize("data", [["P(Y=1 | X)"], ["P(Y=1 | X)", "P(Y)"], ["P(X, Y=1)", "P(X)"]])
def test_one_value_gives_no_mean(data):
    assert doalg.verify("X -> Y", "E[Y | do(X)] = E[Y | X]", data=data).unavailable == (doalg.parse("E[Y | X]"),)
