import itertools
import json
import pickle
import subprocess
import sys
from collections import Counter
from fractions import Fraction as F
from math import prod

import jsonschema
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import graphs, roles
from truth import equal_in_models

from doalg import SCM, DoalgError, Graph, identify
from doalg.errors import LimitError, ModelError, ParseError, PositivityError, QueryError
from doalg.shells.batch import answer
from doalg.shells.schema import schema

DETERMINED = "A ~ Bernoulli(1/2), W := A, Y := (1 − W)·A + W·N, N ~ Bernoulli(0.3)"
SOIL = "S ~ Normal(0, 1); T := [0.5*S + Normal(0, 1) > 0]; Y := 2*T + 0.8*S + Normal(0, 1)"
NOISE = {"U": [F(1, 3), F(2, 3)], "N1": [F(1, 2), F(1, 4), F(1, 4)], "N2": [F(1, 5), F(4, 5)], "N3": [F(1, 2)] * 2}
seeds = st.integers(0, 10**6)


def expressions(names):
    """Text that means the same in Python."""
    leaves = st.sampled_from([*names, *names, "1", "2"])
    forms = ["({} + {})", "{} - {}", "{} * {}", "({}) % 3 + {}", "({}) // 2 - -{}", "(({}) ^ ({} + 0))", "({} < {})"]
    forms += ["max({}, {})", "({0} if {1} else 1 - {0})", "(not {} == {})", "abs({}) ** 2 + {}"]
    step = lambda inner: st.builds(str.format, st.sampled_from(forms), inner, inner)  # noqa: E731
    return st.recursive(leaves, step, max_leaves=5)


equations = st.builds(
    dict, X=expressions(["U", "N1"]), M=expressions(["X", "N2"]), Y=expressions(["X", "M", "U", "N3"])
)


def units(equations):
    """Every unit with its chance, and a function that solves it under an action: the naive oracle."""
    for row in itertools.product(*(range(len(law)) for law in NOISE.values())):

        def solve(row=row, **action):
            values = dict(zip(NOISE, row, strict=True))
            for name, text in equations.items():
                values[name] = action[name] if name in action else int(eval(text, {}, values))
            return values

        yield prod(law[value] for law, value in zip(NOISE.values(), row, strict=True)), solve


@given(equations)
def test_exact_values_equal_enumeration(equations):
    model, population = SCM(equations, NOISE), list(units(equations))
    joint = Counter()
    for chance, solve in population:
        joint[tuple(solve()[name] for name in "XMY")] += chance
    assert model.joint() == joint == SCM(str(model)).joint() == SCM.from_json(model.to_json()).joint()
    effect = sum(chance * solve(X=7)["Y"] for chance, solve in population)
    assert model.evaluate("E[Y | do(X=7)]") == model.do(X=7).evaluate("E[Y]") == effect
    x, _, y = next(iter(joint))
    seen = [(chance, solve) for chance, solve in population if (solve()["X"], solve()["Y"]) == (x, y)]
    nested = sum(chance * solve(X=1, M=solve(X=0)["M"])["Y"] for chance, solve in seen) / sum(c for c, _ in seen)
    assert model.evaluate("E[Y_{X=1, M_{X=0}} | X, Y]", at={"X": x, "Y": y}) == nested


@given(equations)
@settings(max_examples=30)
def test_each_sampled_unit_obeys_its_equations(equations):
    columns = SCM(equations, NOISE).sample(20, hidden=True)
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        values = dict(zip(columns, row, strict=True))
        assert all(values[name] == eval(text, {}, values) for name, text in equations.items())


@given(graphs(most=5), seeds, st.booleans())
@settings(max_examples=25)
def test_random_models_are_positive_and_of_their_graph(graph, seed, cross_world):
    model = SCM.random(graph, seed, sizes=[2, 3], cross_world=cross_world)
    joint = model.joint()
    assert model.graph == graph == SCM(str(model)).graph
    assert sum(joint.values()) == 1
    assert len(joint) == prod(len(set(column)) for column in zip(*joint, strict=True)) >= 2 ** len(graph.observed)


@given(graphs(), st.data(), seeds)
@settings(max_examples=200)
def test_separation_is_independence(graph, data, seed):
    first, second, given = (", ".join(names) for names in data.draw(roles(graph)))
    left, right = f"P({first} | {second}{given and ', '}{given})", f"P({first}{given and ' | '}{given})"
    sets = [text.split(", ") if text else [] for text in (first, second, given)]
    assert equal_in_models(graph, left, right, seed) == graph.separated(*sets)


@given(graphs(most=5), st.data(), seeds)
@settings(max_examples=30)
def test_estimand_equals_surgery(graph, data, seed):
    (x, *_), (y, *_), _ = data.draw(roles(graph))
    found, model = identify(graph, f"P({y} | do({x}))"), SCM.random(graph, seed, sizes=[2, 3])
    if found.status == "identified":
        assert model.evaluate(found.estimand, at={x: 1}) == model.do({x: 1}).joint(y)


@pytest.mark.parametrize(
    ("graph", "left", "right", "equal"),
    [
        ("X -> Y", "P(Y=0, Y_{X=0}=1, X=0)", "0", True),
        ("X -> Y", "P(Y_{X=0}=1, Y_{X=1}=1)", "P(Y=1 | X=0) P(Y=1 | X=1)", False),
        ("X -> Y", "P(Y_{X=0}=1, Y_{X=1}=1)", "P(Y=1 | X=0)", False),
        ("X -> Y", "P(Y_{X=x}=y, Y_{X=x}=y')", "same(Y=y, Y=y') P(Y=y | X=x)", True),
        ("X -> Y", "E[Y | do(X)]", "sum_{Y} value(Y) P(Y | X)", True),
        ("X -> Y; Z", "P(Y | do(X))", "sum_{Z} P(Y | X)", False),
        ("Z -> X -> Y; Z -> Y", "P(Y | do(X))", "P(Y | X, Z)", False),
        ("Z -> X -> Y; Z -> Y", "P(Y | do(X ~ pi(Z)))", "sum_{X, Z} P(Y | X, Z) P(Z) policy(X ~ pi(Z))", True),
        ("Z -> X -> Y; Z -> Y", 'P(Y="a" | do(X=-2.5))', 'sum_{Z} Q(Z) where Q(Z) = P(Y="a" | X=-2.5, Z) P(Z)', True),
    ],
)
def test_the_ground_truth_can_say_no(graph, left, right, equal):
    assert [equal_in_models(Graph(graph), left, right, seed) for seed in range(3)] == [equal] * 3


def test_a_determined_treatment():
    model = SCM(DETERMINED)
    assert model.graph == Graph("A -> W -> Y; A -> Y")
    assert model.evaluate("E[Y | W=1] - E[Y | W=0]") == F(3, 10)
    assert model.evaluate("E[Y | do(W=1)] - E[Y | do(W=0)]") == F(-1, 5)
    with pytest.raises(PositivityError, match="A=0"):
        model.evaluate(identify(model.graph, "E[Y | do(W=1)]").estimand)
    # An empty stratum does no harm where it has no weight.
    assert model.evaluate("sum_{A, W} P(Y=1 | A, W) P(A, W)") == F(3, 20)


def test_noise_latents_and_the_graph():
    model = SCM("U ~ Bernoulli(1/2); noise Z ~ Bernoulli(1/2); latent L := Z; N := U + L; X ~ Bernoulli(U/2)")
    assert (model.noise, model.observed) == (("U", "Z"), ("N", "X"))
    assert model.graph == Graph("L [latent]; L -> N; N <-> X")
    assert SCM(str(model)) == model == pickle.loads(pickle.dumps(model))


def test_a_draw_keeps_its_rank_across_worlds():
    model = SCM("X ~ Bernoulli(1/2); Y ~ Bernoulli(1/4 + X/2)")
    assert model.evaluate("P(Y_{X=0}, Y_{X=1}=y')") == {(0, 0): F(1, 4), (0, 1): F(1, 2), (1, 0): 0, (1, 1): F(1, 4)}
    untreated, treated = (model.do(X=x).sample(2000, seed=3)["Y"] for x in (0, 1))
    assert (treated >= untreated).all()
    assert (treated - untreated).mean() == pytest.approx(0.5, abs=0.04)


def test_policies_equal_surgery():
    model = SCM.random("Z -> X -> Y; Z -> Y; X <-> Y")
    assert model.evaluate("P(Y | do(X = g(Z)))", policies={"g": lambda z: 1 - z}) == model.do("X := 1 - Z").joint("Y")
    soft = model.evaluate("P(Y | do(X ~ pi(Z)))", policies={"pi": lambda z: {0: 1 - z / 4, 1: z / 4}})
    assert soft == model.do("X ~ Bernoulli(Z/4)").joint("Y")


def test_wide_and_long_models_need_no_enumeration():
    names = [f"X{i}" for i in range(60)]
    wide = SCM({**dict.fromkeys(names, "Bernoulli(1/3)"), "Y": " + ".join(names)})
    assert wide.evaluate("E[Y | do(X0=1)]") == 1 + F(59, 3)
    long = SCM("X0 := 0;" + ";".join(f"X{i + 1} := X{i} ^ Bernoulli(1/4)" for i in range(1200)))
    assert long.evaluate("P(X1200=0)") == (1 + F(1, 2**1200)) / 2
    with pytest.raises(LimitError):
        SCM("A ~ Binomial(200, 1/2); B ~ Binomial(200, 1/2); C ~ Binomial(200, 1/2); Y := max(A, B, C)").joint("Y")


def test_samples_follow_the_exact_law():
    model = SCM("""U ~ Categorical(1/2, 1/4, 1/4)
        Sex := ['f', 'm'][Bernoulli([0.2, 0.5, 0.9][U])]
        "Pill count" ~ Binomial(2, {'f': 1/4, 'm': 1/2}[Sex])  # a comment
        Y := Categorical(U/4, 1/2 - U/4,
                         1/2) if Sex == 'm' else "Pill count" / 2""")
    rows = Counter(zip(*(column.tolist() for column in model.sample(40_000).values()), strict=True))
    assert {row: count / 40_000 for row, count in rows.items()} == pytest.approx(model.joint(), abs=0.01)


@pytest.mark.parametrize(
    ("draw", "mean", "variance"),
    [
        ("Normal(1, 2)", 1, 4),
        ("Uniform(1, 4)", 2.5, 0.75),
        ("Exponential(2)", 0.5, 0.25),
        ("Logistic(1, 2)", 1, 4 * np.pi**2 / 3),
        ("Laplace(1, 2)", 1, 8),
        ("Poisson(3)", 3, 3),
        ("Gamma(3, 2)", 6, 12),
        ("Beta(2, 6)", 0.25, 12 / 576),
        ("StudentT(10)", 0, 1.25),
    ],
)
def test_distributions_have_their_moments(draw, mean, variance):
    values = SCM(f"X ~ {draw}").sample(20_000)["X"]
    assert (values.mean(), values.var()) == (pytest.approx(mean, abs=variance**0.5 / 30), pytest.approx(variance, 0.07))


def test_a_seed_fixes_the_units():
    model = SCM(SOIL)
    assert np.allclose(model.do(T=1).sample(50, seed=1)["Y"] - model.do(T=0).sample(50, seed=1)["Y"], 2)
    assert not np.allclose(model.sample(50, seed=1)["S"], model.sample(50, seed=2)["S"])


def test_python_functions():
    from scipy import stats

    model = SCM({"X": lambda U: U, "Y": lambda X, N: X if N else X / 2 + 1}, noise={"U": [0.5, 0.5], "N": NOISE["U"]})
    assert model.graph == Graph("X -> Y")
    assert model.evaluate("E[Y | do(X=1)]") == F(7, 6)
    assert model.do(X=1).sample(4000)["Y"].mean() == pytest.approx(7 / 6, abs=0.02)
    skewed = SCM({"Y": lambda U: np.log(U)}, noise={"U": stats.lognorm(2)})
    assert skewed.sample(4000)["Y"].std() == pytest.approx(2, abs=0.1)


def test_one_units_counterfactual():
    linear = SCM("U ~ Normal(0, 1); X := 0.6*U + Normal(0, 1); M ~ Normal(0.7*X, 1); Y := 0.9*M + 0.5*U + Normal(0, 1)")
    assert linear.counterfactual({"X": 1, "M": 1, "Y": 2}, {"X": 2}) == {"X": 2, "M": 1.7, "Y": 2.63}
    assert linear.counterfactual({"X": 1, "Y": 2}, {"X": 2}) == {"X": 2, "M": None, "Y": 2.63}
    assert SCM(DETERMINED).counterfactual({"W": 1}, {"W": 0}) == {"A": 1, "W": 0, "Y": 1}
    assert SCM(DETERMINED).counterfactual({"W": 0}, {"W": 1}) == {"A": 0, "W": 1, "Y": None}
    bent = SCM(f"{SOIL}; Z := exp(Y) + (1 + T)*Uniform(0, 1)")
    seen, imagined = bent.sample(5), bent.do(T=0).sample(5)
    for i in range(5):
        found = bent.counterfactual({name: column[i] for name, column in seen.items()}, {"T": 0})
        assert found == pytest.approx({name: column[i] for name, column in imagined.items()})
    with pytest.raises(QueryError, match="No unit"):
        SCM("X ~ Normal(0, 1); Y := 2*X").counterfactual({"X": 1, "Y": 3}, {"X": 0})


@pytest.mark.parametrize(
    ("text", "error", "words"),
    [
        ("X := Y; Y := X", ModelError, "cycle: X -> Y -> X"),
        ("Age := 1; Y := Agee", ModelError, "Did you mean Age"),
        ("X := 1; X := 2", ModelError, "twice"),
        ("X := 1; Y := X^2", ModelError, r"write \*\* 2"),
        ("X ~ normal(0, 1)", ParseError, "Did you mean Normal"),
        ("X ~ Normal(0)", ParseError, r"Normal\(mean, sd\)"),
        ("X := 1; Y ~ X + 1", ParseError, "needs a distribution"),
        ("X := 1; Y := 2X", ParseError, "between factors"),
        ("Blood pressure := 1", ParseError, "quotes"),
        ("X := 1; Y := [X, 2][X]", ParseError, "plain numbers"),
        ("", ModelError, "no variable"),
    ],
)
def test_bad_text(text, error, words):
    with pytest.raises(error, match=words):
        SCM(text)


@pytest.mark.parametrize(
    "equation",
    ["1 / X", "1 % X", "log(X)", "[5, 6][X + 1]", "['a', 'b'][X + 1]", "Bernoulli(2*X)", "1 / X > 0", "'a' + X",
     "Categorical(X, 1/2)", "X/2 ^ 1", "9 ** 9 ** 9 ** X", "Bernoulli(1 / X)"],
)  # fmt: skip
def test_a_failing_equation_gives_no_number(equation):
    model = SCM(f"X ~ Bernoulli(1/2); Y := {equation}")
    for run in (model.joint, lambda: model.sample(50)):
        with pytest.raises(ModelError, match="equation of Y"):
            run()


def test_a_guarded_failure_is_none():
    model = SCM("X ~ Bernoulli(1/2); Y := 1 / X if X else 5; W := X; Z := 1 / (1 + X - W)")
    assert model.joint() == {(0, 5, 0, 1): F(1, 2), (1, 1, 1, 1): F(1, 2)}
    assert set(model.sample(50)["Y"]) == {1, 5}
    assert SCM("X := 2**40; Y := X*X").sample(1)["Y"][0] == 2**80


def test_bad_questions():
    model = SCM("Sex := ['female', 'male'][Bernoulli(1/2)]; Y := Sex == 'male'")
    for query, words in [("P(Y | Sex=male)", "quotes"), ("E[Sex]", "no mean"), ("P(Z)", "not in the model")]:
        with pytest.raises(DoalgError, match=words):
            model.evaluate(query)
    with pytest.raises(ModelError, match="finite noise"):
        SCM(SOIL).evaluate("E[Y]")


@given(st.lists(st.sampled_from([*"XUY()[]{},:;~+-*/^%<01'\"\n", ":=", " if ", " else ", "Bernoulli(", "0.5"])))
@settings(max_examples=200)
def test_only_our_errors_come_out(pieces):
    try:
        model = SCM("X ~ Bernoulli(1/2); Y := " + "".join(pieces))
        assert sum(model.joint().values()) == 1
        assert len(model.sample(3)["Y"]) == 3
    except DoalgError:
        pass


def test_exact_values_need_no_numpy():
    code = "import sys, doalg; doalg.SCM('X ~ Bernoulli(1/2)').joint(); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_simulate(cli, tmp_path):
    (tmp_path / "soil.txt").write_text("\ufeff" + SOIL.replace("; ", "\r\n") + "\r\n", "utf-8")
    assert cli("simulate", tmp_path / "soil.txt", "--rows", 5, "--do", "T=1", "-o", tmp_path / "out.csv")[0] == 0
    table, expected = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True), SCM(SOIL).do(T=1).sample(5)
    assert all((table[name] == column).all() for name, column in expected.items())
    assert cli("simulate", '"a,b" := \'x"y\'', "--rows", 1)[1] == '"a,b"\n"x""y"\n'
    assert [cli("simulate", SOIL, "--rows", rows)[0] for rows in (-1, 10**9)] == [2, 2]
    assert "formula" in cli("simulate", "X := '=1+1'")[2]
    request = {"op": "simulate", "model": SCM(DETERMINED).to_json(), "rows": 4}
    reply = json.loads(answer(json.dumps(request).encode()))
    jsonschema.validate(reply, schema())
    assert reply["columns"]["A"] == reply["columns"]["W"]


@pytest.mark.parametrize("rule", ["0.1*A + 0.2*B > 0.3", "0.1*A + 0.2*B - 0.3 > 0", "0.1*A + 0.2*B == 0.3"])
def test_samples_fall_on_the_same_side_of_a_threshold_as_exact_values(rule):
    model = SCM(f"A ~ Bernoulli(1/2); B ~ Bernoulli(1/2); Y := {rule}")
    assert set(zip(*model.sample(100, seed=0).values(), strict=True)) == set(model.joint())


@pytest.mark.parametrize(("noise", "impossible"), [("Uniform(0, 1)", 30), ("Exponential(2)", 0.5)])
def test_a_unit_beyond_the_range_of_its_noise_has_no_counterfactual(noise, impossible):
    model = SCM(f"X := Normal(0, 1); Y := X + {noise}")
    assert model.counterfactual({"X": 1, "Y": 2}, do={"X": 0}) == {"X": 0, "Y": 1}
    with pytest.raises(QueryError, match="out of range"):
        model.counterfactual({"X": 1, "Y": impossible}, do={"X": 0})
