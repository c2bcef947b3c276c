import json
import pickle
from math import prod
from types import SimpleNamespace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from strategies import graphs, roles

import doalg
from doalg.api.graph import as_diagram
from doalg.api.posing import pose
from doalg.counterexamples.checking import check_counterexample
from doalg.counterexamples.construction import counterexample
from doalg.counterexamples.counterexample import Counterexample
from doalg.errors import ParseError, ProofError
from doalg.problem import Problem

ATE = "E[Y | do(X=1)] - E[Y | do(X=0)]"


def assert_shows(answer):
    """By the models' own joint laws, which know nothing of how the pair was built."""
    graph, found = answer.graph, answer.counterexample
    first, second = (model.joint(graph.observed) for model in found.models)
    assert first == second
    assert len(first) == prod(len(set(column)) for column in zip(*first, strict=True))
    for model in found.models:
        assert set(model.graph.directed) <= set(graph.directed)
        assert set(map(frozenset, model.graph.bidirected)) <= set(map(frozenset, graph.bidirected))
        assert (set(model.graph.nodes), model.graph.latent) == (set(graph.nodes), graph.latent)
    assert tuple(model.evaluate(answer.query, found.at) for model in found.models) == found.values
    assert found.values[0] != found.values[1]
    check_counterexample(Problem(as_diagram(graph), answer.query), found)


@given(graphs(most=7), st.data(), st.sampled_from(["P", "-", "/"]), st.sampled_from(["1 0", "7 -2", '"a" "b"']))
@settings(max_examples=250)
def test_every_failing_effect_has_two_models(graph, data, kind, values):
    (x, *others), outcomes, conditions = data.draw(roles(graph))
    rest = "".join(f", {name}" for name in others) + ")" + "".join(f", {name}" for name in conditions)
    means = [f"E[{outcomes[0]} | do({x}={value}{rest}]" for value in values.split()]
    answer = doalg.identify(graph, f"P({', '.join(outcomes)} | do({x}{rest})" if kind == "P" else kind.join(means))
    assume(answer.status != "identified")
    assert answer.status == "not identifiable"
    assert_shows(answer)


@pytest.mark.parametrize(
    ("graph", "query"),
    [
        ("X -> Z <- Y; X <-> Z", "P(Y | do(X), Z)"),
        ("X -> Z <-> W <- A -> Y; X <-> Z", "P(Y | do(X), Z, W)"),
        ("X -> Z; X <-> Z; A -> Z; A -> W <- Y; X <-> A", "P(Y | do(X), Z, W)"),
        ("X -> S -> T -> Y; X <-> T; T <-> S; T -> X2 -> S2; S2 -> Y", "P(Y | do(X))"),
        ("X -> Y; X <- U -> Y; U [latent]; Z -> X", ATE),
        ("X -> L -> Y; X <- K <-> L; K [latent]; L [latent]", ATE),
        ("X -> Y; X <-> Y; Z -> Y", "E[Y | do(X=1), Z=1] - E[Y | do(X=1), Z=0]"),
        ("X -> Y; X <-> Y", "P(Y | do(X=x)) - P(Y | do(X=x'))"),
        ("X -> Y; X <-> Y", "E[Y | do(X=2)] - 2 E[Y | do(X=1)] + E[Y | do(X=0)]"),
        ("X -> Y; X <-> Y", "P(Y=0.5 | do(X=-1))"),
        ('"if" -> "Blood pressure" <-> "if"; U1; N1', 'P("Blood pressure"="it\'s high" | do("if"=12))'),
    ],
)
def test_hard_cases(graph, query):
    assert_shows(doalg.identify(graph, query))


def test_potential_outcomes():
    answer = doalg.identify("X -> M -> Y; X <-> M", ATE)
    for query in map(doalg.parse, ["E[Y_{X=1} - Y_{X=0}]", "E[Y_{X=0, M_{X=1}} - Y_{X=0}]"]):
        found = counterexample(as_diagram(answer.graph), query, answer.hedge)
        assert_shows(SimpleNamespace(graph=answer.graph, query=query, counterexample=found))


def test_terms_that_offset_each_other_have_none():
    answer = doalg.identify("X -> Y; X <-> Y", "P(Y | do(X))")
    assert counterexample(as_diagram(answer.graph), doalg.parse("sum_{Y} P(Y | do(X))"), answer.hedge) is None


def test_large_models_are_linear_and_checked():
    def written(n):
        # Every node is needed, and the two trees together are far too tangled for variable elimination.
        edges = [f"V{i} -> V{i + 1}; V{37 * i % n} <-> V{37 * (i + 1) % n}" for i in range(n - 1)]
        answer = doalg.identify("; ".join(edges), f"P(V{n - 1} | do(V0))")
        check_counterexample(answer.problem, answer.counterexample)
        return len(json.dumps(answer.counterexample.to_json()))

    assert written(300) < 3.5 * written(100)


def test_it_is_stored_and_read():
    answer = doalg.identify("X -> M -> Y; X <-> M", "P(Y | do(X))")
    found = answer.counterexample
    assert Counterexample.from_json(json.loads(json.dumps(found.to_json()))) == found
    assert pickle.loads(pickle.dumps(found)).models == found.models
    common, first, _ = ("\n".join(part.splitlines()[:-1]) for part in str(found).split(":\n")[1:])
    assert doalg.SCM(f"{common}\n{first}").joint(list("XMY")) == found.models[0].joint(list("XMY"))
    with pytest.raises(ParseError):
        Counterexample.from_json(found.to_json() | {"values": ["1/0", "1"]})


def by_hand(**changes):
    noise = {"U": ["1/2", "1/2"], "N": ["3/4", "1/4"]}
    equations = [{"X": "U", "Y": "(X + U + N) % 2"}, {"X": "U", "Y": "N"}]
    models = [{"noise": noise | changes.get("noise", {}), "equations": e | changes.get("both", {})} for e in equations]
    models[1]["equations"] |= changes.get("second", {})
    return {
        "models": models,
        "at": changes.get("at", {"X": 0, "Y": 0}),
        "values": changes.get("values", ["1/2", "3/4"]),
    }


def check(node, graph="X -> Y; X <-> Y"):
    check_counterexample(pose(graph, "P(Y | do(X))"), Counterexample.from_json(node))


def test_the_checker_takes_anyones_models():
    check(by_hand())
    check(by_hand(noise={"N": ["1/2", "1/4", "1/4"]}, second={"Y": "N % 2"}))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"values": ["1/2", "5/8"]}, "values are"),
        ({"second": {"Y": "1 - N"}}, "observed laws"),
        ({"second": {"Y": "N ^ X"}}, "observed laws"),
        ({"second": {"Y": "N ^ U ^ X"}}, "in both models"),
        ({"both": {"Y": "X"}}, "not positive"),
        ({"noise": {"N": ["1", "0"]}, "values": ["1/2", "1"], "at": {"X": 0, "Y": 1}}, "never observed"),
        ({"noise": {"N": ["1/2", "1/4"]}}, "add up to 1"),
        ({"at": {"X": 2, "Y": 0}}, "never observed"),
        ({"at": {"X": 0}}, "no value to Y"),
        ({"second": {"X": "Y"}}, "not its parent"),
        ({"both": {"Z": "0"}}, "variables Z"),
    ],
)
def test_the_checker_refuses(changes, words):
    with pytest.raises(ProofError, match=words):
        check(by_hand(**changes))


def test_shared_noise_needs_an_edge():
    with pytest.raises(ProofError, match="share the noise"):
        check(by_hand(), "X -> Y")


@given(st.data())
@settings(max_examples=150)
def test_the_checker_is_right_about_mutants(data):
    answer = doalg.identify("X -> A -> Z <- Y; X <-> A; X <-> Z; X -> Z", "P(Y | do(X), Z)")
    node = answer.counterexample.to_json()
    model = data.draw(st.sampled_from(node["models"]))
    name = data.draw(st.sampled_from(answer.graph.nodes))
    extra = data.draw(st.sampled_from(["1", *model["noise"], *answer.graph.parents(name)]))
    for each in node["models"] if data.draw(st.booleans()) else [model]:
        each["equations"][name] = f"({each['equations'][name]}) ^ {extra}"
    mutant = Counterexample.from_json(node)
    try:
        check_counterexample(answer.problem, mutant)
    except ProofError:
        return
    assert_shows(SimpleNamespace(graph=answer.graph, query=answer.query, counterexample=mutant))


def test_a_variable_that_plays_no_part_is_not_shown_as_a_constant():
    answer = doalg.identify("Z -> X -> Y; X <- U -> Y; U [latent]", ATE)
    assert_shows(answer)
    shown = str(answer.counterexample)
    assert "latent U := " in shown
    assert "Z := 0" not in shown
    assert "playing no part: Z." in shown
