"""Evaluation on exact tables equals the exact value, and refuses just where that does not exist."""

import pickle
import tracemalloc
from random import Random

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from strategies import graphs

import doalg
from doalg import Graph
from doalg.api.graph import as_diagram
from doalg.errors import DataError, LimitError, PositivityError, QueryError
from doalg.estimation.estimate import evaluate
from doalg.expr import tree
from doalg.expr.tree import Event, Formula, Term, bare
from doalg.expr.walk import free_symbols, terms
from doalg.scm.exact import Exact, Undefined
from doalg.scm.generic import random_network, random_policies
from doalg.scm.network import Mechanism
from doalg.syntax.queries import parse_expression, parse_formula

BACK_DOOR = parse_formula("sum_{Z} E[Y | X=1, Z] P(Z) - sum_{Z} E[Y | X=0, Z] P(Z)")


def value(text, table, **options):
    return evaluate(parse_formula(text), table, **options).value


def exact_table(exact, law):
    """One row for each combination of values, with its chance."""
    table = exact.evaluate(Formula(law))
    rows = [(*row, float(chance)) for row, chance in table.cells.items()]
    return dict(zip([axis.var for axis in table.axes] + ["chance"], map(list, zip(*rows, strict=True)), strict=True))


def assert_same(estimate, table, symbols):
    names = {symbol: symbol.var if symbol.var in estimate.variables else symbol.symbol for symbol in symbols}
    for row in estimate.rows:
        at = dict(zip(estimate.variables, row.at, strict=True))
        truth = table.cells.get(tuple(at[names[axis]] for axis in table.axes), 0)
        assert not isinstance(truth, Undefined)
        assert row.value == pytest.approx(float(truth), rel=1e-8, abs=1e-10)


def random_expression(random, depth):
    def event(var):
        return random.choice([bare(var), bare(var), Event(var, var.lower() + "'"), Event(var, value=1)])

    names = random.sample("ABCD", random.randint(1, 3))
    kind = random.choice(["sum", "sum", "product", "product", "ratio", "add"] if depth else ["P"] * 5 + ["E", "v", "="])
    parts = [random_expression(random, random.randrange(depth)) for _ in range(3)] if depth else []
    cut = random.randint(1, len(names))
    return {
        "P": lambda: Term(tuple(map(event, names[:cut])), tuple(map(event, names[cut:]))),
        "E": lambda: Term((bare(names[0]),), tuple(map(event, names[1:])), mean=True),
        "v": lambda: tree.Value(event(names[0])),
        "=": lambda: tree.Same(event(names[0]), event(names[0])),
        "sum": lambda: tree.Sum(tuple(map(bare, names)), tree.product(parts)),
        "product": lambda: tree.product(parts),
        "ratio": lambda: tree.Ratio(*parts[:2]),
        "add": lambda: tree.add([parts[0], tree.negated(parts[1])]),
    }[kind]()


@pytest.mark.parametrize("seed", range(150))
def test_any_expression_equals_its_exact_value(seed):
    random = Random(seed)
    network = random_network(as_diagram(Graph("A -> {B C D}; B -> {C D}; C -> D")), seed, grain=50)
    if seed % 2:
        copy = {(a, min(a, 1)): 1 for a in network.domains["A"]}
        network.mechanisms["B"], network.domains["B"] = Mechanism(("A",), copy), [0, 1]
    exact, expr = Exact(network), random_expression(random, 3)
    formula = Formula(expr, free=tuple(free_symbols(expr)))
    table, truth = exact_table(exact, Term(tuple(map(bare, "ABCD")))), exact.evaluate(formula)
    if any(isinstance(cell, Undefined) for cell in truth.cells.values()):
        with pytest.raises(DataError):
            evaluate(formula, table, weights="chance")
        return
    assert_same(evaluate(formula, table, weights="chance"), truth, formula.free)


def random_question(random, kind, graph):
    x, y, z = sorted(random.sample(graph.observed, 3), key=graph.nodes.index)
    z, x, y = (x, y, z) if kind in ("policy", "random policy") else random.choice([(z, x, y), (x, y, z), (y, x, z)])
    every = ", ".join(graph.observed)
    trial = [f"P({', '.join(n for n in graph.observed if n != a)} | do({a}))" for a in (x, z)]
    return {
        "effect": (f"P({y} | do({x}))", None),
        "conditional": (f"P({y} | do({x}), {z})", None),
        "mean": (f"E[{y} | do({x}=1)] - E[{y} | do({x}=0)]", None),
        "ratio": (f"P({y}=1 | do({x}=1)) / P({y}=1 | do({x}=0))", None),
        "treated": (f"P({y}_{{{x}}} | {x}={x.lower()}')", None),
        "nested": (f"E[{y}_{{{x}=1, {z}_{{{x}=0}}}}]", None),
        "policy": (f"P({y} | do({x} = g({z})))", None),
        "random policy": (f"E[{y} | do({x} ~ pi({z}))]", None),
        "experiments": (f"P({y} | do({x}, {z}))", [f"P({every})", *trial]),
    }[kind]


KINDS = ["effect", "conditional", "mean", "ratio", "treated", "nested", "policy", "random policy", "experiments"]


def assert_estimates_truth(graph, query, data, seed):
    answer = doalg.identify(graph, query, data=data)
    assume(isinstance(answer, doalg.Identified))
    network = random_network(as_diagram(answer.graph), seed, cross_world="_{" in query, grain=50)
    law = random_policies(network.domains, seed, grain=10)
    exact = Exact(network, law)
    rules = [policy for term in terms(answer.query) for policy in term.policies]
    policies = {
        rule.name: lambda *row, rule=rule: law(rule, row) if rule.random else next(iter(law(rule, row)))
        for rule in rules
    }
    tables = {term: exact_table(exact, parse_expression(term)) for term in data or ()}
    table = tables or exact_table(exact, Term(tuple(map(bare, answer.graph.observed))))
    estimate = doalg.estimate(graph, query, table, weights="chance", policies=policies, bootstrap=0)
    assert_same(estimate, exact.evaluate(Formula(answer.query)), answer.estimand.free)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=15)
@given(graphs(most=5), st.integers(0, 10**6))
def test_on_exact_tables_an_estimate_is_the_models_value(kind, graph, seed):
    assert_estimates_truth(graph, *random_question(Random(seed), kind, graph), seed)


@pytest.mark.parametrize(
    ("graph", "query", "data"),
    [
        ("W -> Z -> X -> Y; W <-> X; W <-> Y", "P(Y | do(X))", None),
        ("W -> Z -> X -> Y; W <-> X; W <-> Y", "E[Y | do(X=1)]", None),
        ("X -> M -> Y; X <-> Y; X <-> M", "P(Y | do(X))", ["P(M | do(X))", "P(Y | do(M))"]),
        ("Z -> X -> Y; Z -> Y; Z -> S", "P(Y | do(X))", ["P(X, Y, Z | S=1)", "P(Z)"]),
        ("T -> Z -> X -> Y; Z -> Y; X <-> Y", "P(Y | do(X), T=0)", ["P(Y, Z | do(X), T=1)", "P(X, Y, Z | T=0)"]),
    ],
)
@settings(max_examples=2)
@given(seed=st.integers(0, 100))
def test_textbook_problems_on_exact_tables(graph, query, data, seed):
    assert isinstance(doalg.identify(graph, query, data=data), doalg.Identified)
    assert_estimates_truth(graph, query, data, seed)


def test_named_parts_are_planned_once_for_each_use_that_differs():
    parts = "; ".join(f"Q{i + 1}(A) = Q{i}(A) Q{i}(A) / Q{i}(A)" for i in range(40))
    assert value(f"Q40(A=1) where Q0(A) = P(A); {parts}", {"A": [0, 1, 1, 1]}) == pytest.approx(0.75)


def test_an_empty_stratum_matters_only_where_it_has_weight():
    table = {"Z": ["a", "a", "b", "b"], "X": [0, 1, 0, 0], "Y": [1, 3, 5, 7]}
    with pytest.raises(PositivityError, match='X=1, Z="b"'):
        evaluate(BACK_DOOR, table)
    assert value("sum_{Z} E[Y | X=1, Z] P(X=1 | Z) P(Z)", table) == 0.75
    assert value("sum_{Z} E[Y | X=0, Z] P(Z | X=1)", table) == 1
    policy = "sum_{Z, X} E[Y | X, Z] policy(X=x = g(Z=z)) P(Z)"
    assert value(policy, table, policies={"g": {"a": 1, "b": 0}}) == 4.5
    with pytest.raises(PositivityError, match='X=1, Z="b"'):
        value(policy, table, policies={"g": lambda z: 1})


def test_an_arbitrary_value_is_the_commonest_that_works():
    table = {"Z": [0, 0, 0, 1, 1, 2], "X": [0, 0, 0, 1, 0, 1], "Y": [9, 9, 9, 4, 9, 2]}
    formula = Formula(parse_expression("E[Y | X=1, Z]"), any_value=(bare("Z"),))
    assert (found := evaluate(formula, table)).value == 4
    assert "Z=1" in found.notes[0]
    assert evaluate(formula, table, at={"Z": 2}).value == 2


@pytest.mark.parametrize(
    ("text", "options", "error", "words"),
    [
        ("P(Y=1 | Sex=male)", {}, QueryError, 'Sex="male"'),
        ('P(Sex="mail")', {}, PositivityError, 'Did you mean "male"'),
        ("E[Sex]", {}, DataError, "no mean"),
        ("P(Y=1 | do(Sex))", {}, DataError, "No table gives"),
        ("P(Y=1 | S=1)", {}, DataError, "If all the rows have S=1"),
        ("P(Y=1) / (P(Y=1) - P(Y=0))", {}, DataError, "divides by zero"),
        ("1 / (P(Y=1) / (P(Y=1) - P(Y=0)))", {}, DataError, "divides by zero"),
        ("sum_{Y} policy(Y=y ~ pi()) value(Y=y)", {}, QueryError, "Say what the policy pi does"),
        ("sum_{Y} policy(Y=y ~ pi()) value(Y=y)", {"policies": {"pi": {0: 0.5, 1: 0.6}}}, QueryError, "sum to 1"),
        ("P(Y)", {"at": {"X": 1}}, QueryError, "no free variable X"),
        ("P(Y)", {}, QueryError, r"\.at\(Y=0\)"),
    ],
)
def test_refusals(text, options, error, words):
    with pytest.raises(error, match=words):
        value(text, {"Sex": ["male", "female"], "Y": [0, 1]}, **options)


def test_memory_follows_the_counts():
    """Forty covariates with ten values each have 10^40 combinations, of which 500 occur."""
    random = np.random.default_rng(0)
    profiles = random.integers(10, size=(500, 40)).repeat(2, axis=0)
    table = {f"Z{i}": column for i, column in enumerate(profiles.T)}
    z = ", ".join(table)
    table |= {"X": np.tile([0, 1], 500), "Y": random.integers(2, size=1000)}
    tracemalloc.start()
    found = value(f"sum_{{{z}}} E[Y | X=1, {z}] P({z})", table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx(table["Y"][1::2].mean())
    assert peak < 20e6
    margins = " ".join(f"P(Z{i})" for i in range(40))
    with pytest.raises(PositivityError):
        value(f"sum_{{{z}}} E[Y | X=1, {z}] {margins}", table)


def test_a_long_chain_is_eliminated_link_by_link():
    table = {f"V{i}": [0, 0, 1, 1, 1][:: -1 if i % 2 else 1] for i in range(101)}
    links = " ".join(f"P(V{i + 1} | V{i})" for i in reversed(range(100)))
    assert value(f"sum_{{{', '.join(list(table)[:-1])}}} P(V0) {links}", table, at={"V100": 1}) == pytest.approx(0.6)


def test_a_plan_that_is_too_large_is_refused():
    with pytest.raises(LimitError, match="rows"):
        value("P(A) P(B)", {name: [str(i) for i in range(10_000)] for name in "AB"})


def test_an_estimate_pickles_and_repeats():
    table = {"Z": [0, 0, 1, 1] * 9, "X": [0, 1] * 18, "Y": [0, 1, 1] * 12}
    found = evaluate(BACK_DOOR, table, bootstrap=100)
    assert pickle.loads(pickle.dumps(found)) == found == evaluate(BACK_DOOR, table, bootstrap=100)
    assert found.interval != evaluate(BACK_DOOR, table, bootstrap=100, seed=1).interval
