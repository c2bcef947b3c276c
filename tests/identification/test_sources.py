"""Experiments, other populations, biased samples, missing values and policies."""

import io
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shares import formulas_in_at_least, has_formula
from strategies import graphs, roles, term
from truth import assert_equal_in_models

import doalg
from doalg import Graph, Identified, NotIdentifiable, Unknown, identify
from doalg.api.graph import as_diagram
from doalg.api.posing import pose
from doalg.errors import QueryError
from doalg.identification.failures import Failure, SearchEnd
from doalg.identification.searching.search import search
from doalg.identification.solver import failure_of, solve

EFFECT = "P(Y | do(X))"


@st.composite
def problems(draw, kind):
    """The arguments of `identify`."""
    graph, pick = draw(graphs(3, 5)), draw(st.randoms(use_true_random=True))
    (treatments, outcomes, conditions), names = draw(roles(graph)), list(graph.observed)

    def source(*context, partial=False):
        first, *others = pick.sample(names, len(names))
        places = {name: pick.choice("ooodg-" if partial else "oood") for name in others}
        of, do, given = ([name for name in others if places[name] == place] for place in "odg")
        pinned = [name + pick.choice(["", "", "", "=1"] if partial else [""]) for name in do]
        return term([first, *of], pinned, [*given, *context])

    def joined(*edges):
        return Graph(as_diagram(graph).parts._replace(directed=[*graph.directed, *edges]))

    query, count = term(outcomes, treatments, conditions), pick.randint(1, 3)
    if kind == "transport":
        data = [source(f"T={pick.randint(0, 1)}", partial=pick.random() < 0.3) for _ in range(count)]
        return joined(("T", pick.choice(names))), term(outcomes, treatments, [*conditions, "T=0"]), data
    if kind == "selection":
        data = [term(names, [], ["S=1"]), term(pick.sample(names, 2))][:count]
        return joined(*((name, "S") for name in pick.sample(names, pick.randint(1, 2)))), query, data
    if kind == "missing":
        missing = pick.sample(names, min(count, 2))
        return joined(*((pick.choice(names), f"R_{name}") for name in missing)), query, None, missing
    return graph, query, [source(partial=kind == "partial") for _ in range(count + 1)]


@pytest.mark.parametrize("kind", ["experiments", "transport", "selection", "missing", "partial"])
@formulas_in_at_least(0.15)
@settings(max_examples=100)
@given(st.data())
def test_formulas_are_right_and_refusals_agree_with_the_search(kind, data):
    answer = identify(*data.draw(problems(kind)))
    if has_formula(answer):
        assert_equal_in_models(answer.graph, answer.query, answer.estimand)
        assert doalg.check(answer)
    elif isinstance(answer, NotIdentifiable) and answer.data:
        assert search(as_diagram(answer.graph), answer.query, answer.data, None) == SearchEnd("search exhausted")
    assert kind != "experiments" or not isinstance(answer, Unknown)


@pytest.mark.parametrize(
    ("graph", "query", "data", "shown"),
    [
        ("X -> M -> Y; X <-> M; X <-> Y", EFFECT, ["P(M | do(X))", "P(Y | do(M))"], "Σ_m P(y | do(m)) P(m | do(x))"),
        (
            "Z -> X -> Y; Z <-> X; Z <-> Y",
            EFFECT,
            ["P(Z, X, Y)", "P(X, Y | do(Z))"],
            "P(y | do(z), x)\n  for any value of z",
        ),
        (
            "T -> Z -> {X Y}; X -> Y; X <-> Y; T [population]",
            "P*(Y | do(X))",
            ["P(Y, Z | do(X), T=1)", "P*(Z)"],
            "Σ_z P(y | do(x), z, T=1) P*(z)",
        ),
        (
            "Z -> {X Y}; X -> Y; W",
            EFFECT,
            ["P(X, Y, Z | do(W))", "P(Z)"],
            "Σ_z P(y | do(w), x, z) P(z)\n  for any value of w",
        ),
        # Recovery by c-components (RC) fails here.
        ("W -> X -> Y; {A B} -> S; W <-> Y; W <-> A; X <-> B", EFFECT, ["P(W, X, Y, A, B | S=1)"], None),
        ("X -> Y; Z -> {X S}; Z <-> Y", EFFECT, ["P(X, Y, Z | S=1)", "P(Z)"], "Σ_z P(y | x, z, S=1) P(z)"),
        ("X -> Y -> S", EFFECT, ["P(X, Y | S=1)", "P(Y)"], "[P(x | y, S=1) P(y)] / [Σ_y′ P(x | y′, S=1) P(y′)]"),
        ("X -> Y; X <-> Y", "P(Y | do(X=1))", ["P(Y | do(X=1))"], "P(y | do(X=1))"),
        ("X -> Y; X <-> Y; Y -> W", "P(Y | do(X, W))", "all experiments", "P(y | do(x))"),
    ],
)
def test_published_problems(graph, query, data, shown):
    answer = identify(graph, query, data)
    assert_equal_in_models(answer.graph, answer.query, answer.estimand)
    assert doalg.check(answer)
    assert shown in (None, answer.estimand.display(doalg.Notation(populations=answer.graph.population)))


def test_an_experiment_at_one_value_says_nothing_of_another():
    graph, data = "X -> Y; X <-> Y", ["P(Y | do(X=1))"]
    assert isinstance(identify(graph, "P(Y | do(X=0))", data), NotIdentifiable)
    assert isinstance(identify(graph, EFFECT, data), NotIdentifiable)
    assert isinstance(identify(graph, "E[Y | do(X=1)] - E[Y | do(X=0)]", data), NotIdentifiable)
    both = identify(graph, "E[Y | do(X=1)] - E[Y | do(X=0)]", [*data, "P(Y | do(X=0))"])
    assert isinstance(both, Identified) and doalg.check(both)


def test_missing_stands_for_the_patterns():
    graph = "X -> Y -> R_X; X -> R_Y"
    patterns = ["P(X, Y, R_X=1, R_Y=1)", "P(X, R_X=1, R_Y)", "P(Y, R_X, R_Y=1)", "P(R_X, R_Y)"]
    answer = identify(graph, "P(X, Y)", missing=["X", "Y"])
    assert {frozenset(source.of) for source in answer.data} == {frozenset(doalg.parse(p).of) for p in patterns}
    assert str(identify("X -> Y; X -> Seen", "P(Y)", missing="Y=Seen").estimand) == "Σ_x P(y | x, Seen=1) P(x)"


def test_a_refusal_names_the_factor_and_only_a_theorem_gives_one():
    refused = identify("Z -> X -> Y; Z <-> Y; X <-> Y", EFFECT, ["P(Z, X, Y)", "P(X, Y | do(Z))"])
    assert isinstance(refused, NotIdentifiable)
    assert "P(Y | do(X))" in refused.reason
    assert isinstance(identify("X -> Y -> S; S [selected]", EFFECT), NotIdentifiable)
    assert isinstance(identify("X -> Y", "P(Y)", ["P(X)"]), NotIdentifiable)
    open_case = identify("X -> Y", "P(X, Y)", ["P(X)", "P(Y)"], budget=1)
    assert isinstance(open_case, Unknown)
    assert "exhausted" in open_case.reason


def test_the_budget_is_deterministic_and_can_be_raised(monkeypatch):
    problem = "X -> Y -> S", EFFECT, ["P(X, Y | S=1)", "P(Y)"]
    assert "budget of 0" in identify(*problem, budget=0).reason
    assert isinstance(identify(*problem, budget=1), Identified)

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("doalg.identification.searching.search.UNIT", 10)
    monkeypatch.setattr(sys, "stderr", Terminal())
    assert isinstance(identify(*problem, budget=10_000), Identified)
    assert "Searching" in sys.stderr.getvalue()


@pytest.mark.parametrize("data", [["trial"], ["biased", "P(V60, V61)"]])
def test_large_graphs_need_no_search(data):
    names = [f"V{i}" for i in range(200)]
    graph = " -> ".join(names) + "; V60 -> S; V61 -> V150"
    laws = {"trial": term(names[:100] + names[101:] + ["S"], ["V100"]), "biased": term(names, [], ["S=1"])}
    answer = identify(graph, "P(V199 | do(V100))", [laws.get(name, name) for name in data], budget=0)
    assert doalg.check(answer)
    assert isinstance(answer, Identified)


@formulas_in_at_least(0.4)
@settings(max_examples=100)
@given(graphs(3, 5).flatmap(lambda g: st.tuples(st.just(g), roles(g), st.randoms(use_true_random=True))))
def test_policies_are_right(problem):
    graph, (treatments, outcomes, conditions), pick = problem
    policies = []
    for i, name in enumerate(treatments):
        reads = [earlier for earlier in graph.observed[: graph.observed.index(name)] if pick.random() < 0.5]
        policies.append(f"{name} {pick.choice('~=')} pi{i}({', '.join(reads)})")
    answer = identify(graph, term(outcomes, policies, conditions))
    if has_formula(answer):
        assert_equal_in_models(graph, answer.query, answer.estimand)
        assert doalg.check(answer)


def test_a_dynamic_regime_over_two_times():
    answer = identify("A -> Z -> B -> Y; A -> Y; Z <-> Y", "E[Y | do(A ~ pi(), B = g(Z))]")
    assert str(answer.estimand) == "Σ_{a, z, b} π(a) 1[b = g(z)] E[Y | a, z, b] P(z | a)"
    # What a policy reads can undo an effect that is identifiable for a fixed value.
    graph = "A -> Z -> B -> Y; A <-> Z"
    assert isinstance(identify(graph, "P(Y | do(A, B))"), Identified)
    assert isinstance(identify(graph, "P(Y | do(A, B ~ pi(Z)))"), NotIdentifiable)


@pytest.mark.parametrize(
    ("graph", "query", "options", "words"),
    [
        ("X -> Y", EFFECT, {"data": ["P(X, W)"]}, "W is not in the graph"),
        ("U -> X -> Y; U [latent]", EFFECT, {"data": ["P(U, X, Y)"]}, "U is latent"),
        ("X -> Y", EFFECT, {"data": ["E[Y | X]"]}, "not a distribution"),
        ("X -> Y", EFFECT, {"data": []}, "empty"),
        ("X -> Y", EFFECT, {"missing": "Y"}, "no indicator R_Y"),
        ("X -> Y", EFFECT, {"budget": -1}, "budget"),
        ("X -> Y", "P(Y | do(X ~ pi(Y)))", {}, "cycle: X -> Y -> X"),
        ("T -> X -> Y; T [population]", EFFECT, {}, "mix the populations"),
        ("X -> Y -> S; S [selected]", EFFECT, {"data": "all experiments"}, "stands alone"),
    ],
)
def test_bad_input(graph, query, options, words):
    with pytest.raises(QueryError) as caught:
        identify(graph, query, **options)
    assert words in str(caught.value)


@pytest.mark.parametrize("kind", ["experiments", "transport", "selection", "missing", "partial"])
@settings(max_examples=25)
@given(st.data())
def test_a_trial_fails_just_where_the_identifier_does(kind, data):
    problem = pose(*data.draw(problems(kind)))
    found = solve(problem, 10)
    assert failure_of(problem, 10) == (found if isinstance(found, Failure) else None)


def test_a_conditional_that_the_data_hold_at_literals_stands_as_it_is():
    answer = identify("R -> S", "P(S=1 | R=1)", ["P(R=1, S=1)", "P(R=1)"])
    assert answer.estimand.text() == "P(S=1 | R=1)" and doalg.check(answer)


def test_a_conditional_from_the_search_is_one_ratio_where_that_is_shorter():
    graph = "X -> Z -> Y -> R_Y; X <-> Y; R_Y -> {R_X R_Z}; R_Y <-> {R_X R_Z}; R_Z <-> R_X"
    answer = identify(graph, "P(Z | X)", [*identify(graph, "P(Z)", missing=list("XYZ")).data, "P(Y)"])
    assert answer.estimand.size == 14 and doalg.check(answer)
