"""Pairs of small models: they are found, they are what they claim to be, and the checker refuses any that is not."""

import copy
from itertools import product
from math import prod

import pytest
from posed import answers

import doalg
from doalg import NotIdentifiable, Unknown, identify
from doalg.api.posing import pose
from doalg.counterexamples import subproblems
from doalg.counterexamples.finder import small_models

ATE = "E[Y | do(X=1)] - E[Y | do(X=0)]"
NECESSITY = "P(Y_{X=0}=0 | X=1, Y=1)"


def assert_shows(answer):
    """In the models as a user gets them, on the whole of each source: no variable is struck out for being idle."""
    found, graph = answer.counterexample, answer.graph
    first, second = found.models
    for model in (first, second):
        law = model.joint(graph.observed)
        assert len(law) == prod(len(set(column)) for column in zip(*law, strict=True))
        assert set(model.graph.directed) <= set(graph.directed)
        assert set(map(frozenset, model.graph.bidirected)) <= set(map(frozenset, graph.bidirected))
    for source in answer.data if isinstance(answer.data, tuple) else [f"P({', '.join(graph.observed)})"]:
        assert first.evaluate(source) == second.evaluate(source)
    assert tuple(model.evaluate(answer.query, found.at) for model in found.models) == found.values
    assert found.values[0] != found.values[1]
    assert doalg.load(answer.to_json(certificate=True)).counterexample == found


@pytest.mark.parametrize("kind", ["experiments", "pinned", "transport", "selection", "missing", "counterfactual"])
def test_nearly_every_failure_gets_models(kind):
    shown = [answer for answer in answers(kind, False, 5) if isinstance(answer, NotIdentifiable)]
    assert len(shown) >= 4
    for answer in shown:
        assert_shows(answer)


@pytest.mark.parametrize("kind", ["experiments", "transport", "selection", "missing"])
def test_none_are_found_where_there_is_a_formula(kind, monkeypatch):
    """Even if the whole graph is searched, as it would be had the formula been missed."""
    identified = answers(kind, True, 1)
    monkeypatch.setattr(subproblems.Subproblems, "__iter__", lambda self: iter([self._problem]))
    assert not any(small_models(answer.problem, 100) for answer in identified)


@pytest.mark.parametrize(
    ("graph", "query", "data", "missing"),
    [
        # With two values, Y could be read off X.
        ("X -> Y -> R_Y", ATE, None, "Y"),
        ("Z -> {X Y R_Z}; X -> Y", "P(Y | do(X))", None, "Z"),
        ("X -> Y -> S; S [selected]", 'P(Y="ill" | do(X="drug")) / P(Y="ill" | do(X="placebo"))', None, ()),
        ("X -> Y -> S; S [selected]", "P(Y <= 2.5 | do(X=1)) - P(Y <= 2.5 | do(X=0))", None, ()),
        ("U1 -> X -> Y; U1 -> Y; U1 [latent]", ATE, ["P(X, Y)", "P(Y)"], ()),
        ("Z -> X -> Y; Z -> Y", "P(Y | do(X))", ["P(X, Y)", "P(X, Z)", "P(Y, Z)"], ()),
        # Its fractions have more digits than a float holds.
        ("Z -> X -> Y; Z <-> Y; Z -> R_Z", "P(Y | do(X))", None, "Z"),
    ],
)
def test_models_settle_what_no_theorem_does(graph, query, data, missing):
    assert isinstance(identify(graph, query, data, missing, budget=0), Unknown)
    answer = identify(graph, query, data, missing)
    assert answer.witness.kind == "two models"
    assert_shows(answer)


def test_they_agree_on_every_experiment():
    answer = identify("X -> M -> Y; X -> Y; X <-> Y", "P(Y_{X=0} | X=1)", "all experiments")
    first, second = answer.counterexample.models
    for source in ["P(X, M, Y)", "P(M, Y | do(X))", "P(X, Y | do(M))", "P(Y | do(X, M))", "P(X, M | do(Y))"]:
        assert first.evaluate(source) == second.evaluate(source)
    assert doalg.check(answer)


def test_a_policy_is_shown_at_a_fixed_action():
    answer = identify("Z -> X -> Y -> S; S [selected]", "P(Y | do(X ~ pi(Z)))")
    found = answer.counterexample
    always = {"pi": lambda z: {found.at["X"]: 1}}
    assert tuple(model.evaluate(answer.query, {"Y": found.at["Y"]}, always) for model in found.models) == found.values
    assert "pi always takes the same action" in str(found) and doalg.check(answer)


def test_the_models_obey_the_assumptions():
    assume = ["binary(X, Y)", "monotone(X -> Y)"]
    assert identify("X -> Y", NECESSITY, assume=assume).status == "identified"
    answer = identify("X -> Y; X <-> Y", NECESSITY, assume=assume)
    assert_shows(answer)
    for model in answer.counterexample.models:
        assert model.evaluate("P(Y_{X=0}=1, Y_{X=1}=0)") == 0
        assert set(model.joint(["X", "Y"])) == set(product((0, 1), repeat=2))


@pytest.mark.parametrize(
    ("query", "assume", "flaw"),
    [
        ("P(Y_{X=0}=0, Y_{X=1}=1)", ["monotone(X -> Y)"], "Y responds to its causes in a way that is assumed away"),
        ("P(Y_{X=0}=0, Y_{X=1}=1)", ["antitone(X -> Y)"], "assumed away"),
        ("P(Y_{X=0} | X=1)", ["binary(X)"], "X may take only the values 0 and 1"),
    ],
)
def test_the_checker_holds_models_to_the_assumptions(query, assume, flaw):
    stored = identify("X -> Y; X <-> Y", query, "all experiments").to_json(certificate=True)
    assert flaw in str(doalg.check(stored | {"assume": assume}))


def test_the_checker_compares_every_source_and_trusts_no_idle_variable():
    stored = identify("W; Y -> R_Y", "P(Y)", missing="Y").to_json(certificate=True)
    assert doalg.check(stored)
    assert "differ in P(y)" in str(doalg.check(stored | {"data": [*stored["data"], "P(Y, W)"]}))
    assert "a value of W that is never observed" in str(doalg.check(stored | {"data": ["P(Y, R_Y=1 | W=5)"]}))
    for name, equations, flaw in [
        ("W", ["Bernoulli(1/2)", "Bernoulli(1/3)"], "differ in P("),
        ("W", ["0", "1"], "W has a value that is never observed"),
        ("R_Y", ["Y", "Y"], "not positive"),
    ]:
        forged = copy.deepcopy(stored)
        for model, equation in zip(forged["counterexample"]["models"], equations, strict=True):
            model["equations"][name] = equation
        assert flaw in str(doalg.check(forged))


def test_the_checker_compares_the_patterns_that_are_not_listed():
    """These two agree on the complete cases, and wherever just one variable is seen, but not on A and B together."""
    names = ["A", "B", "C", *(f"Z{i}" for i in range(9))]
    graph = "; ".join([*(f"{name}; R_{name}" for name in names), "{A B} -> R_C; A -> B"])
    stored = identify(graph + "; C -> R_C", "P(C)", missing=names).to_json(certificate=True)
    shared = dict.fromkeys(names, "0") | {f"R_{name}": "1" for name in names} | {"A": "Bernoulli(1/2)"}
    shared |= {"R_A": "Bernoulli(1/2)", "R_B": "Bernoulli(1/2)", "C": "Bernoulli(1/2)"}
    first = shared | {"B": "Bernoulli(1/2)", "R_C": "Bernoulli(1/2)"}
    second = shared | {"B": "Bernoulli([5/8, 3/8][A])", "R_C": "Bernoulli([2/3, 2/5][A ^ B])"}
    models = [{"noise": {}, "equations": equations} for equations in (first, second)]
    forged = {"models": models, "at": {"A": 0, "B": 0}, "values": ["1/4", "3/16"]}
    assert "differ in P(" in str(doalg.check(stored | {"query": "P(A, B)", "counterexample": forged}))


@pytest.mark.parametrize(
    ("edges", "query", "missing", "used"),
    [
        ("Y -> R_Y", ATE, "Y", {"X", "M", "Y", "R_Y"}),
        ("Z31 -> S; S [selected]", ATE, (), {"X", "M", "Y", "Z31", "S"}),
        ("X -> Y", "P(Y_{X=1}=1, Y_{X=0}=0)", (), {"X", "Y"}),
    ],
)
def test_a_few_nodes_of_a_large_study_suffice(edges, query, missing, used):
    covariates = " ".join(f"Z{i}" for i in range(50))
    answer = identify(f"{{{covariates}}} -> {{X Y}}; X -> M -> Y; {edges}", query, missing=missing)
    assert set(answer.counterexample.part.nodes) == used
    assert doalg.check(answer)
    assert len(str(answer.counterexample).splitlines()) < 20


def test_the_budget_ends_the_search():
    problem = pose("X -> Y -> R_Y", ATE, missing="Y")
    assert small_models(problem, 1) is None and small_models(problem, 100)


def test_a_hedge_too_large_to_search_gets_models_under_selection_too():
    names = ["X", *(f"M{i}" for i in range(20)), "Y"]
    answer = identify(f"{' -> '.join(names)}; X <-> M0; Z -> S; S [selected]", "P(Y | do(X))")
    assert set(answer.counterexample.part.nodes) >= set(names) and doalg.check(answer)


def test_one_observed_law_does_not_settle_an_experiment():
    stored = identify("X -> Y; X <-> Y", "P(Y | do(X))").to_json(certificate=True)
    assert doalg.check(stored | {"data": ["P(Y | X=1)"]})
    assert "differ in P(y | do(x))" in str(doalg.check(stored | {"data": ["P(Y | do(X))"]}))


def test_idle_mediators_are_struck_out_of_a_subscript():
    mediators = [f"M{i}" for i in range(15)]
    graph = "X [exposure]; Y [outcome]; X -> W -> {Y M0}; " + "; ".join(f"X -> {name} -> Y" for name in mediators)
    answer = identify(graph, doalg.quantity(graph, "NDE", mediators=mediators))
    assert set(answer.counterexample.part.nodes) == {"X", "W", "M0", "Y"}
    assert doalg.check(answer.to_json(certificate=True))
