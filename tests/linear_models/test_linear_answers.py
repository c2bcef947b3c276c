"""`identify` under linearity: its formulas in exact models, and what stores, checks, proposes and estimates them."""

import json
from collections import Counter
from copy import deepcopy
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from linear_truth import Linear
from schemas import conforming

import doalg
from doalg.errors import ParseError, ProofError, QueryError
from doalg.scm.echelon import PRIME

HIDDEN_PATHS = "Z -> X -> M -> Y; X -> Y; X <-> M; M <-> Y; X <-> Y; X [exposure]; Y [outcome]"
TWO_INSTRUMENTS = "Z -> X -> M -> Y; X -> Y; W -> M; X <-> M; M <-> Y; X <-> Y; X [exposure]; Y [outcome]"
AT = {"x": Fraction(3), "m": Fraction(-2)}


def truth_of(text):
    graph = doalg.Graph(text)
    return Linear(graph.nodes, graph.directed, graph.bidirected, graph.latent)


def mean(truth, name, world=None):
    """By the equations themselves. A value in `world` is a number, or the world in which it is the variable's own."""
    world = world or {}
    if name in world:
        return mean(truth, name, world[name]) if isinstance(world[name], dict) else world[name]
    causes = [(cause, weight) for (cause, effect), weight in truth.weights.items() if effect == name]
    return truth.means[name] + sum(weight * mean(truth, cause, world) for cause, weight in causes)


def value(truth, answer):
    def known(node):
        match node["kind"]:
            case "E":
                assert not node["do"] and not node["given"]
                return mean(truth, node["of"][0]["var"])
            case "value":
                return AT[node["of"][0]["symbol"]]
            case "add":
                return sum(map(known, node["terms"]))
            case "product":
                return np.prod(list(map(known, node["factors"])))
        return Fraction(node["value"])

    estimand = answer.to_json()["estimand"]
    slopes = truth.values(estimand["coefficients"])
    return sum(truth.value(term["slope"], slopes) * known(term["times"]) for term in estimand["linear"])


@pytest.mark.parametrize(
    ("query", "worlds"),
    [
        ("ATE", [{"X": 1}, {"X": 0}]),
        ("ATT", [{"X": 1}, {"X": 0}]),
        ("CDE", [{"X": 1, "M": -2}, {"X": 0, "M": -2}]),
        ("NDE", [{"X": 1, "M": {"X": 0}}, {"X": 0}]),
        ("NIE", [{"X": 1}, {"X": 1, "M": {"X": 0}}]),
        ("E[Y | do(X)]", [{"X": 3}]),
        ("E[Y | do(X=2.5, M)]", [{"X": Fraction(5, 2), "M": -2}]),
        ("E[Y | do(X=2), Z] - E[Y | do(X=1), Z]", [{"X": 2}, {"X": 1}]),
    ],
)
def test_means_in_exact_models(query, worlds):
    truth, answer = truth_of(TWO_INSTRUMENTS), doalg.identify(TWO_INSTRUMENTS, query, assume="linear")
    first, *others = (mean(truth, "Y", world) for world in worlds)
    assert value(truth, answer) == first - sum(others)
    assert answer.assumed == ("linear",) and doalg.check(answer)
    assert doalg.load(json.dumps(answer.to_json(certificate=True))) == answer


def test_random_effects():
    tally = Counter()
    for seed in range(40):
        truth = Linear.drawn(seed, 6, hidden=seed % 2)
        cause, outcome = Random(seed).choice(truth.observed[:3]), truth.observed[-1]
        query = f"E[{outcome} | do({cause}=1)] - E[{outcome} | do({cause}=0)]"
        answer = doalg.identify(truth.text, query, assume="linear")
        tally[answer.status, answer.by_linearity] += 1
        if answer.by_linearity:
            assert value(truth, answer) == truth.effect(cause, outcome)
        elif answer.status == "not identifiable":
            assert truth.is_confined(truth.effect_gradient(cause, outcome)) == ("several values" in answer.reason)
    assert tally["identified", True] and tally["not identifiable", False] and not tally["unknown", False]


def test_what_is_printed():
    assert str(doalg.identify(HIDDEN_PATHS, "E[Y | do(X)]", assume="linear")).splitlines()[:4] == [
        "E[Y | do(x)] = E[Y] + τ_{X→Y} (x − E[X])",
        "where",
        "  τ_{X→Y} = cov(Z, Y) / cov(Z, X)",
        "Assumes: linear.",
    ]
    assert str(doalg.identify(HIDDEN_PATHS, assume="linear")).startswith("P(y | do(x)) = P(Y + τ_{X→Y} (x − X) = y)")
    assert "β_{1} = λ_{M→Y} λ_{X→M}" in str(doalg.identify(TWO_INSTRUMENTS, "NIE", assume="linear"))


def test_linearity_is_used_only_where_it_is_needed():
    answer = doalg.identify("Z -> X -> Y; Z -> Y", "P(Y | do(X))", assume="linear")
    assert answer.method == "adjustment for Z" and answer.assumed == ()


def test_a_no_needs_normal_models_that_obey_every_assumption():
    answer = doalg.identify(HIDDEN_PATHS, "NDE", assume="linear")
    assert answer.status == "not identifiable" and "It is free" in answer.reason and answer.counterexample is None
    assert doalg.check(answer) and doalg.load(answer.to_json()) == answer
    assert doalg.identify(HIDDEN_PATHS, "NDE", assume=["linear", "binary(X)"]).status == "unknown"


@pytest.mark.parametrize(
    ("query", "data", "words"),
    [
        ("E[Y | do(X), M]", None, "no condition that an action affects"),
        ("P(Y, M | do(X))", None, "one outcome"),
        ("E[Y | do(X = g(Z))]", None, "policies"),
        ("ATE", ["P(Z, X)", "P(Z, Y)"], "joint law"),
    ],
)
def test_what_linearity_does_not_serve_is_named(query, data, words):
    answer = doalg.identify(HIDDEN_PATHS, query, data, assume="linear")
    assert answer.status == "unknown" and words in answer.reason


def test_forged_answers_are_refused():
    stored = doalg.identify(HIDDEN_PATHS, "E[Y | do(X=1)]", assume="linear").to_json()

    def forgeries():
        yield stored | {"assume": []}
        yield stored | {"graph": HIDDEN_PATHS + "; Z -> Y"}
        yield stored | {"graph": HIDDEN_PATHS + "; Z [latent]"}
        yield stored | {"query": "E[Y | do(X=2)]"}
        yield json.loads(json.dumps(stored).replace('["X", "Z"]', '["X", "X"]'))
        for change in ({"coefficients": []}, {"linear": stored["estimand"]["linear"][:1]}):
            yield stored | {"estimand": stored["estimand"] | change}
        circular = deepcopy(stored)
        circular["estimand"]["linear"] = circular["estimand"]["linear"][:1]
        circular["estimand"]["linear"][0]["times"]["do"] = [{"var": "X", "value": 1}]
        yield circular

    for forged in forgeries():
        assert not doalg.check(forged)
        with pytest.raises(ProofError):
            doalg.load(forged)


def test_a_forgery_cannot_lean_on_the_prime_or_hide_beside_a_true_formula():
    stored = doalg.identify(HIDDEN_PATHS, "E[Y | do(X=1)]", assume="linear").to_json()
    (mean_of_y, sloped), [effect] = stored["estimand"]["linear"], stored["estimand"]["coefficients"]

    def number(value):
        return {"kind": "number", "value": str(value)}

    def plus(formula, value):
        return {"kind": "add", "terms": [formula, number(value)]}

    def changed(**fields):
        return stored | {"estimand": stored["estimand"] | fields}

    assert doalg.check(changed(linear=[mean_of_y, sloped | {"slope": plus(sloped["slope"], 0)}]))
    for forged in [
        changed(linear=[mean_of_y | {"slope": number(1 + PRIME)}, sloped]),
        stored | {"query": f"E[Y | do(X={1 + PRIME})]"},
        changed(coefficients=[effect, {"cause": "Z", "effect": "X", "formula": number(7)}]),
        changed(coefficients=[effect, {"cause": "Y", "effect": "Q", "held": [], "formula": number(0)}]),
        changed(
            coefficients=[effect | {"formula": plus(effect["formula"], 1)}],
            linear=[mean_of_y, sloped | {"slope": plus(sloped["slope"], -1)}],
        ),
        stored | {"text": "cov(X, Y) / var(X)"},
        changed(remark="") | {"text": "cov(X, Y) / var(X)"},
    ]:
        assert not doalg.check(json.dumps(forged))
    with pytest.raises(ParseError, match="an answer of 'linear'"):
        doalg.check(doalg.ask("linear", graph="X -> Y"))


def test_remedies_propose_it_just_where_it_works():
    [remedy] = doalg.identify(TWO_INSTRUMENTS, "NDE").remedies.linear
    assert remedy.assume == ("linear",) and "cov(" in remedy.display()
    assert "assume linear" in doalg.ask("identify", graph=TWO_INSTRUMENTS, query="NDE", to="text")["output"]
    assert doalg.identify(HIDDEN_PATHS, "NDE").remedies.linear == ()


def test_reliance():
    leaning = doalg.identify("Z -> X -> Y; X <-> Y; W -> Z", "E[Y | do(X)]", assume="linear").reliance
    assert set(map(str, leaning.unidentifiable)) == {"Z -> Y"}
    assert set(map(str, leaning.wrong)) == {"Z -> Y", "Z <-> Y", "W -> Y", "W <-> Y"}


@pytest.mark.parametrize("op", ["identify", "remedy", "report"])
@pytest.mark.parametrize("assume", [[], ["linear"]])
def test_answers_are_within_the_schema(op, assume):
    assert conforming(doalg.ask(op, graph=TWO_INSTRUMENTS, query="NIE", assume=assume))


def test_estimates():
    truth = truth_of(TWO_INSTRUMENTS)
    table = truth.sample(4000, np.random.default_rng(0))
    shift = {name: float(mean(truth, name) - truth.means[name]) for name in table}
    table = {name: column + shift[name] for name, column in table.items()}
    found = doalg.estimate(TWO_INSTRUMENTS, "E[Y | do(X=2)]", table, assume="linear")
    low, high = found.interval
    assert low < mean(truth, "Y", {"X": 2}) < high < low + 2
    with pytest.raises(QueryError, match="give X a number"):
        doalg.estimate(TWO_INSTRUMENTS, "E[Y | do(X)]", table, assume="linear")
    with pytest.raises(QueryError, match="Leave out `sensitivity`"):
        doalg.estimate(TWO_INSTRUMENTS, "ATE", table, assume="linear", sensitivity=True)


def test_an_estimate_uses_linearity_where_the_graph_alone_has_a_formula():
    graph = "Z -> X -> Y; Z -> Y; X [exposure]; Y [outcome]"
    table = truth_of(graph).sample(300, np.random.default_rng(0))
    design = np.column_stack([np.ones(300), table["X"], table["Z"]])
    slope = np.linalg.lstsq(design, table["Y"], rcond=None)[0][1]
    assert doalg.estimate(graph, "ATE", table, assume="linear").value == pytest.approx(slope)
    far = doalg.estimate(graph, "E[Y | do(X=1000)]", table, assume="linear")
    assert far.value == pytest.approx(table["Y"].mean() + slope * (1000 - table["X"].mean()))
    assert "linear" not in doalg.estimate(graph, "E[Y | do(X=5)]", table, assume="linear", adjust="Z").method


def test_an_estimate_reads_only_the_columns_that_it_needs():
    graph = "Z -> X -> Y; X <-> Y; X [exposure]; Y [outcome]"
    table = truth_of(graph).sample(300, np.random.default_rng(0))
    expected = np.cov(table["Z"], table["Y"])[0, 1] / np.cov(table["Z"], table["X"])[0, 1]
    for more in ({}, {"W": np.where(table["Y"] > 0, 1, np.nan)}, {"W": ["ill", "well"] * 150}):
        found = doalg.estimate(f"{graph}; Y -> W", "ATE", table | more, assume="linear", drop_missing=True)
        assert (found.value, found.observations) == (pytest.approx(expected), 300)


def test_a_request_keeps_its_periods_and_its_notes():
    answer = doalg.ask("linear", graph="{X} -> {X Y} [lag=1]; X <-> Y [lag=1]", unroll=3)
    found = {(each["cause"], each["effect"]): each.get("method") for each in answer["coefficients"]}
    assert (found["X[0]", "Y[1]"], found["X[1]", "Y[2]"]) == (None, "instrument")
    assert "not worked out: twice" in doalg.ask("linear", graph="Y ~ a*X; twice := 2*a")["notes"][-1]


def test_terms_that_are_equal_in_one_group_are_not_equal_in_all():
    model = "X ~ c(a, b)*Z; Y ~ c(a, {})*X; Y ~~ X + Z; X ~~ 0*Z"
    assert doalg.linear(model.format("b"))["X", "Y"].status == "identified"
    assert doalg.linear(model.format("d"))["X", "Y"].status == "not identifiable"


def test_what_is_said_of_scales():
    edge = doalg.linear("U -> {A B C D}; U [latent]; A -> B")["A", "B"]
    assert edge.description == "elimination, with U -> A taken to be 1, which changes only the steps"
    assert doalg.linear("f =~ NA*a + b + c; f ~~ 1*f")["f", "a"].reason.startswith("It changes with the sign of f")
    both = doalg.linear("f =~ a + b; g =~ c + d; y ~ f + g")["f", "y"]
    assert both.description.endswith("with a for f and c for g")


def test_an_effect_with_an_instrument_is_found_without_solving_for_the_rest():
    rest = "; ".join(f"W{i} -> {{W{i + 1} V{i} Y}}; V{i} -> W{i + 1}; W{i} <-> W{i + 1}" for i in range(8))
    answer = doalg.identify(f"Z -> X -> Y; X <-> Y; {rest}", "E[Y | do(X=1)] - E[Y | do(X=0)]", assume="linear")
    findings = answer.estimand.findings
    assert [each.method for each in answer.estimand.slopes] == ["instrument"]
    assert not findings.obstructions and not [atom for atom in findings.formulas if atom.second.startswith("W")]


def test_an_edge_that_leaves_the_whole_formula_right_is_not_leaned_on():
    """With M -> Y, the slope that was one coefficient is the total effect, which is what the query needs."""
    leaning = doalg.identify("X -> {M Y}", "E[Y_{X=0} | X=1, Y=2]", assume="linear").reliance
    assert ("M", "->", "Y") not in leaning.wrong and ("X", "<->", "Y") in leaning.wrong
