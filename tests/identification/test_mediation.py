"""The effect on the treated and the natural effects have the formulas that people know, and those are right."""

from itertools import combinations
from random import Random

import pytest
from truth import as_formula, assert_equal_in_models

import doalg
from doalg import Graph, Notation, identify
from doalg.expr.walk import shape
from doalg.graph.diagram import Parts

# The mediator needs only one of the three covariates, and I is an instrument.
STUDY = "{B C D} -> {A Y}; B -> {C M}; I -> A; A -> {M Y}; M -> Y; A [exposure]; Y [outcome]"


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("ATT", "E[Y | A=1] - sum_{B, C, D} E[Y | A=0, B, C, D] P(B, C, D | A=1)"),
        ("NDE", "sum_{B, C, D, M} (E[Y | A=1, M, B, C, D] - E[Y | A=0, M, B, C, D]) P(M | A=0, B, C, D) P(B, C, D)"),
        ("NIE", "sum_{B, C, D, M} E[Y | A=1, M, B, C, D] (P(M | A=1, B, C, D) - P(M | A=0, B, C, D)) P(B, C, D)"),
    ],
)
def test_a_study_gets_the_textbook_formula_in_at_most_seven_steps(name, formula):
    answer = identify(STUDY, name)
    assert shape(answer.estimand.formula) == shape(as_formula(formula).formula)
    for style in (None, "do", "potential"):
        text = answer.proof.text(Notation(style=style, columns=0))
        assert text.count("\n  = ") <= 7
        assert ("cross-world independence:" in text) == (name != "ATT")


QUERIES = [
    "ATT",
    "NDE",
    "NIE",
    "E[Y_{A=0} | A=1, B]",
    "P(Y_{A=a} | A=a')",
    "P(Y_{A=a, M_{A=a'}} | B)",
    "E[Y_{A=1, M_{A=0}, N_{A=0}}] / E[Y_{A=0}]",
    "E[Y_{A=0, M=1} | A=1, M=1]",
]


@pytest.mark.parametrize("query", QUERIES)
def test_the_formulas_are_right_in_random_graphs(query):
    random, direct = Random(query), 0
    for _ in range(30):
        names = ["B", "C", "A", "N", "M", "Y"]
        pairs = list(combinations(names, 2))
        directed = {("A", "M"), ("M", "Y"), *(pair for pair in pairs if random.random() < 0.5)}
        bidirected = [pair for pair in pairs if random.random() < 0.08]
        graph = Graph(Parts(names, sorted(directed), bidirected, {"exposure": ["A"], "outcome": ["Y"]}))
        answer = identify(graph, query)
        if isinstance(answer, doalg.Identified):
            assert_equal_in_models(graph, answer.query, answer.estimand, sizes=[2])
            assert doalg.check(answer)
            direct += any(step.law == "independence" for step in answer.proof.steps)
    assert direct >= 5


def test_the_data_must_give_each_term():
    graph = "L -> {A Y}; A -> Y; A [exposure]; Y [outcome]"
    assert not isinstance(identify(graph, "ATT", ["P(Y | A, L)", "P(L)"]), doalg.Identified)
    assert doalg.check(identify(graph, "E[Y_{A=0} | A=1]", ["P(Y | A=0, L)", "P(L | A=1)"]))


def test_the_effect_on_the_treated_is_an_adjustment_with_alternatives():
    answer = identify("B -> {A C}; C -> Y; A -> Y; A [exposure]; Y [outcome]", "ATT")
    assert answer.method_used.kind == "adjustment"
    others = list(answer.alternatives)
    assert len(others) >= 2
    for other in others:
        assert_equal_in_models(answer.graph, answer.query, other)


def test_a_condition_that_tells_nothing_is_dropped():
    answer = identify("I -> A -> Y", "P(Y_{A=0} | A=1, I)")
    assert answer.estimand.text() == "P(Y=y | A=0)"
    assert doalg.check(answer)
