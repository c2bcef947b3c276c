"""A named part is worked out once, and its axes are renamed for each use. That must equal writing it out."""

import pytest
from truth import as_formula

from doalg import Graph
from doalg.scm.blind_spots import BlindSpot, blind_spot
from doalg.scm.gaussian import Gaussian

ADJUSTED = " where q(X=a, Y=b) = sum_{Z=z} P(Y=b | X=a, Z=z) P(Z=z)"
CONDITIONAL = " where q(X=a, Y=b) = P(Y=b | X=a)"


@pytest.mark.parametrize(
    ("query", "formula", "is_equal"),
    [
        ("P(Y=y | do(X=x))", "q(X=x, Y=y)", True),
        ("P(Y=y | do(X=1))", "q(X=1, Y=y)", True),
        ("P(Y=y | do(X=1))", "q(X=0, Y=y)", False),
        ("P(Y=y | do(X=x)) / P(Y=y | do(X=x'))", "q(X=x, Y=y) / q(X=x', Y=y)", True),
        ("P(Y=y | do(X=x)) / P(Y=y | do(X=x'))", "q(X=x', Y=y) / q(X=x, Y=y)", False),
    ],
)
def test_a_gaussian_model_gives_a_part_its_arguments(query, formula, is_equal):
    graph = Graph("Z -> X -> Y; Z -> Y")
    model = Gaussian(graph.nodes, graph.directed, graph.bidirected, 0)
    assert model.equal(as_formula(query), as_formula(formula + ADJUSTED)) == is_equal


@pytest.mark.parametrize(
    ("formula", "found"),
    [
        ("q(X=1, Y=1) q(X=0, Y=0) / (q(X=1, Y=0) q(X=0, Y=1))", BlindSpot.INTERACTION),
        ("q(X=1, Y=1) / q(X=0, Y=1)", None),
        ("sum_{Y=y} q(X=x, Y=y) q(X=x, Y=y)", BlindSpot.SHAPE),
        ("sum_{Y=y} q(X=x, Y=y) P(Z=z | Y=y)", None),
    ],
)
def test_a_blind_spot_is_seen_through_a_part(formula, found):
    assert blind_spot(as_formula(formula + CONDITIONAL)) is found
