"""A model and its exact table read `at` and `policies` alike."""

import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import doalg
from doalg.api.arguments import fixed_by, keyed
from doalg.data.columns import WholeCode
from doalg.errors import QueryError
from doalg.estimation.estimate import evaluate
from doalg.expr.tree import Event
from doalg.render.symbolic import to_sympy
from doalg.syntax.queries import parse_formula

GRAPH = doalg.Graph("A -> X -> Y; B -> X; A -> Y; B -> Y")
BITS = st.integers(0, 1)
SPELLINGS = st.sampled_from([int, str, float, bool, np.int64, Fraction])


def table_of(model):
    law = model.joint()
    columns = {name: [float(row[i]) for row in law] for i, name in enumerate(model.observed)}
    return columns | {"chance": [*map(float, law.values())]}


def everywhere(model, query, **options):
    """The query's one value by each way to evaluate it."""
    estimand, table = doalg.identify(model.graph, query).estimand, table_of(model)
    values = [model.evaluate(query, **options), model.evaluate(estimand, **options)]
    values.append(estimand.evaluate(table, weights="chance", **options).value)
    if "at" not in options:
        values.append(doalg.estimate(model.graph, query, table, weights="chance", bootstrap=0, **options).value)
    return [*map(float, values)]


@settings(max_examples=30)
@given(st.integers(0, 999), BITS, BITS, BITS, SPELLINGS, st.sampled_from("Xx"), st.sampled_from("Yy"))
def test_at_means_the_same_everywhere(seed, x, other, y, spell, x_key, y_key):
    model = doalg.SCM.random(GRAPH, seed)
    truth = model.evaluate(f"P(Y_{{X={x}}}={y} | X={other})")
    at = {x_key: spell(x), "x'": spell(other), y_key: spell(y)}
    assert everywhere(model, "P(Y_{X=x}=y | X=x')", at=at) == pytest.approx([truth] * 3)


@settings(max_examples=30)
@given(st.integers(0, 999), st.lists(st.integers(0, 8), min_size=4, max_size=4), st.booleans(), st.integers(0, 2))
def test_a_policy_means_the_same_everywhere(seed, draws, random, form):
    model = doalg.SCM.random(GRAPH, seed)
    chances = [Fraction(draw, 8) if random else draw % 2 for draw in draws]
    truth = sum(
        model.evaluate(f"P(Y=1, A={i // 2}, B={i % 2} | do(X={x}))") * (p if x else 1 - p)
        for i, p in enumerate(chances)
        for x in (0, 1)
    )

    def rule(a, b):
        p = chances[2 * a + b]
        return {0: float(1 - p), 1: float(p)} if random else p

    nested = {a: {b: rule(a, b) for b in (0, 1)} for a in (0, 1)}
    policies = {"g": [rule, nested, json.loads(json.dumps(nested))][form]}
    query = f"E[Y | do(X {'~' if random else '='} g(A, B))]"
    assert everywhere(model, query, policies=policies) == pytest.approx([truth] * 4)


def test_decimals_are_the_same_values_in_a_model_and_in_a_table():
    model = doalg.SCM("A := 0.1 + Bernoulli(1/4)/10; X := Bernoulli(A); Y := Bernoulli(A + X/2)")
    for rule in {0.1: 1, 0.2: 0}, {"0.1": "1", "0.2": "0"}:
        assert everywhere(model, "E[Y | do(X = g(A))]", policies={"g": rule}) == pytest.approx([0.5] * 4)
    for value in 0.1, "0.1", Fraction(1, 10):
        assert everywhere(model, "E[Y | do(X=1), A]", at={"A": value}) == pytest.approx([0.6] * 3)


@pytest.mark.parametrize(
    ("query", "options", "words"),
    [
        ("P(Y | do(X))", {"at": [1]}, "by name"),
        ("P(Y | do(X))", {"at": {"XX": 1}}, "no free variable XX. Did you mean X"),
        ("P(Y | do(X))", {"at": {"X": None}}, "number or text"),
        ("P(Y | do(X))", {"at": {"X": float("nan")}}, "number or text"),
        ("E[Y | do(X = g(A))]", {}, "Say what the policy g does"),
        ("E[Y | do(X = g(A))]", {"policies": {"g": {0: 1}}}, "at A=1, has no entry"),
        ("E[Y | do(X = g(A))]", {"policies": {"g": lambda a: {0: 1}}}, "one value of X"),
        ("E[Y | do(X ~ g(A))]", {"policies": {"g": lambda a: 1}}, "sum to 1"),
        ("E[Y | do(X ~ g(A))]", {"policies": {"g": lambda a: {0: -1, 1: 2}}}, "sum to 1"),
    ],
)
def test_a_model_and_a_table_refuse_in_the_same_words(query, options, words):
    model = doalg.SCM.random(GRAPH)
    estimand = doalg.identify(GRAPH, query).estimand
    with pytest.raises(QueryError, match=words) as in_model:
        model.evaluate(estimand, **options)
    with pytest.raises(QueryError) as on_table:
        estimand.evaluate(table_of(model), weights="chance", **options)
    assert str(in_model.value) == str(on_table.value)


@given(st.sampled_from("Xx"), st.dictionaries(st.sampled_from(["x", "x'", "t"]), BITS))
def test_values_that_are_keyed_read_back(var, by_symbol):
    values = {Event(var, symbol): value for symbol, value in by_symbol.items()}
    assert fixed_by(tuple(values), keyed(values)) == values


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Q1(X) where Q1(X) = Q1(X)", "not defined before"),
        ("Q1(X) where Q1(X) = P(X); Q1(X) = 1", "defined twice"),
        ("Q1(Y) where Q1(X) = P(X)", r"takes values of \(X\)"),
    ],
)
def test_every_evaluator_refuses_a_faulty_named_part(text, words):
    model, formula = doalg.SCM.random(GRAPH), parse_formula(text)
    for evaluator in model.evaluate, to_sympy, lambda formula: evaluate(formula, table_of(model), weights="chance"):
        with pytest.raises(QueryError, match=words):
            evaluator(formula)


def test_true_is_not_taken_for_a_code_labelled_no():
    no, yes = WholeCode(1), WholeCode(2)
    no.label, yes.label = "No", "Yes"
    table = {"X": [no, yes], "Y": [3, 5]}
    fixed, ruled = (doalg.identify("X -> Y", f"E[Y | do({action})]").estimand for action in ("X", "X = g()"))
    assert fixed.evaluate(table, at={"X": "Yes"}).value == ruled.evaluate(table, policies={"g": "Yes"}).value == 5
    for estimand, options in (fixed, {"at": {"X": True}}), (ruled, {"policies": {"g": True}}):
        with pytest.raises(doalg.DoalgError, match="labels that code"):
            estimand.evaluate(table, **options)
