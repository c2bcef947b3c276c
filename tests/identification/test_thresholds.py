"""Terms such as P(Y ≤ y | do(x)), from text to numbers."""

import operator
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from schemas import conforming
from strategies import graphs, roles, term
from truth import assert_equal_in_models

import doalg
from doalg import SCM, DoalgError, Estimand, Notation, estimate, identify, parse, verify
from doalg.calculus import kernel
from doalg.errors import ProofError
from doalg.symbolic import Probability

BACK_DOOR, BOW = "L -> {X Y}; X -> Y", "X -> Y; X <-> Y"
SIGNS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}
NOTATIONS = [Notation(), Notation(style="potential"), Notation(continuous=True), Notation(expectations=True)]


@settings(max_examples=40)
@given(graphs(3, 5), st.data())
def test_a_threshold_has_the_verdict_of_its_term_and_a_right_formula(graph, data):
    do, of, conditions = data.draw(roles(graph))
    limits = st.tuples(st.sampled_from([*SIGNS]), st.sampled_from(["0", "1", "0.5", "-2", "{}", "{}'"]))
    limited = [f"{name} {' '.join(data.draw(limits)).format(name.lower())}" for name in of[:2]]
    query = term([*limited, *of[2:]], do, conditions)
    answer = identify(graph, query)
    assert answer.status == identify(graph, term(of, do, conditions)).status
    assert parse(answer.query.text()) == answer.query
    if answer.status == "identified":
        assert_equal_in_models(graph, query, answer.estimand)
        assert doalg.load(answer.to_json(certificate=True)) == answer
        assert Estimand.from_text(answer.estimand.text()).formula == answer.estimand.formula
        notation = data.draw(st.sampled_from(NOTATIONS))
        for printed in answer.display(notation), answer.latex(notation):
            read = verify(graph, printed)
            assert_equal_in_models(graph, query, read.query)
            assert read.status in ("proved", "agrees")
    if answer.status == "identified" or answer.counterexample:
        assert doalg.check(answer.to_json(certificate=True))


@pytest.mark.parametrize(
    ("query", "printed"),
    [
        (r"\Pr(Y \leq y \mid do(x))", "Σ_l P(Y ≤ y | x, l) P(l)"),
        ("Pr[Y^x ≥ -1.5]", "Σ_l P(Y ≥ -1.5 | x, l) P(l)"),
        ("P(Y_{X=1} < 2 | X=0)", "Σ_l P(Y < 2 | X=1, l) P(l | X=0)"),
        ("P(Y > t | do(X=1)) - P(Y > t | do(X=0))", "Σ_l [P(Y > t | X=1, l) − P(Y > t | X=0, l)] P(l)"),
        ("P(Y=1, L > 0 | do(X))", "Σ_l 1[l > 0] P(Y=1 | l, x) P(l)"),
    ],
)
def test_it_prints_as_papers_write_it_and_reads_back(query, printed):
    answer = identify(BACK_DOOR, query)
    assert answer.estimand.display() == printed
    assert verify(BACK_DOOR, answer.display()).status == verify(BACK_DOOR, answer.latex()).status == "proved"


def test_json_fits_the_schema_and_a_page_escapes_the_sign():
    request = {"graph": BACK_DOOR, "query": "P(Y < y | do(x))"}
    assert conforming(doalg.ask("identify", **request, certificate=True))["status"] == "identified"
    assert "&lt;</mo>" in doalg.report(identify(BACK_DOOR, request["query"]), to="html")


@pytest.mark.parametrize("other", ["P(Y < y | do(X))", "P(Y >= y | do(X))", "P(Y <= 1 | do(X))", "P(Y | do(X))"])
def test_the_kernel_tells_thresholds_apart(other):
    answer, forged = identify(BACK_DOOR, "P(Y <= y | do(X))"), identify(BACK_DOOR, other).estimand
    *lemmas, last = answer.proof.chains
    last = last._replace(steps=(*last.steps[:-1], last.steps[-1]._replace(result=forged.formula)))
    with pytest.raises(ProofError, match="another line"):
        kernel.check(answer.problem, forged, [*lemmas, last])


@pytest.mark.parametrize("sign", SIGNS)
@pytest.mark.parametrize("bound", [1, 1.5])
def test_models_sympy_and_counts_add_up_the_values_in_the_range(sign, bound):
    model = SCM.random(BACK_DOOR, seed=3, sizes=(3,))
    truth = sum(model.evaluate(f"P(Y={y} | do(X=1))") for y in range(3) if SIGNS[sign](y, bound))
    answer = identify(BACK_DOOR, f"P(Y {sign} {bound} | do(X=1))")
    assert model.evaluate(answer.query) == model.evaluate(answer.estimand) == truth

    def chance(atom):
        of, given = ([f"{var}={value}" for var, value in side.items()] for side in (atom.of, atom.given))
        return sympy.Rational(model.evaluate(term(of, (), given)))

    formula = answer.estimand.sympy(3).doit()
    assert Fraction(str(formula.subs({atom: chance(atom) for atom in formula.atoms(Probability)}))) == truth
    law = model.joint(["L", "X", "Y"])
    table = dict(zip("LXY", map(list, zip(*law, strict=True)), strict=True), w=[*map(float, law.values())])
    assert answer.estimand.evaluate(table, weights="w").value == pytest.approx(truth)
    assert estimate(BACK_DOOR, answer.query, table, weights="w", method="plug-in").value == pytest.approx(truth)


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("P(Y <= 3) = 1", False),
        ("P(Y >= 0) = 1", False),
        ("P(Y <= 0) = P(Y=0)", False),
        ("P(Y < 3) = P(Y <= 2)", False),
        ("P(Y < 3) = P(Y=2) + P(Y=1)", False),
        ("P(Y < y) = P(Y <= y)", False),
        ("P(Y <= 3 | do(x)) = P(Y <= 3 | x)", False),
        ("sum_{Y} value(Y > 3) P(Y) P(Y) = P(Y > 3) P(Y > 3)", False),
        ("P(Y <= 3) = 1 - P(Y > 3)", True),
        ("P(Y <= y) = P(Y < y) + P(y)", True),
    ],
)
def test_verify_has_values_on_both_sides_of_a_threshold(claim, holds):
    assert verify(BACK_DOOR, claim).status in (("proved", "agrees") if holds else ("refuted",))


def test_no_verdict_passes_to_thresholds_that_add_up_to_one():
    assert identify(BOW, "P(Y <= 3 | do(X)) + P(Y > 3 | do(X))").status == "unknown"
    assert identify(BOW, "P(Y <= 3 | do(X=1)) - P(Y <= 3 | do(X=0))").counterexample


@pytest.mark.parametrize("missing", [(), "Y"])
def test_the_estimate_for_a_continuous_outcome(missing):
    random, size = np.random.default_rng(0), 4000
    covariate = random.normal(size=size)
    treated = (random.random(size) < 1 / (1 + np.exp(-covariate))).astype(int)
    outcome = treated + covariate + random.normal(size=size)
    if missing:
        outcome[random.random(size) < 0.1 + 0.2 * treated] = np.nan
    graph = BACK_DOOR + ("; X -> R_Y" if missing else "")
    found = estimate(graph, "P(Y <= 2 | do(X=1))", {"L": covariate, "X": treated, "Y": outcome}, missing=missing)
    # Under the action, Y is normal with mean 1 and variance 2.
    assert found.value == pytest.approx(0.7602, abs=0.025)


TEXT = {"X": [0, 1], "Y": ["low", "high"]}


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: identify(BACK_DOOR, "P(y | do(x), L > 1)"), "For a condition"),
        (lambda: identify(BACK_DOOR, "P(Y > 1, Y < 3 | do(X))"), "For an interval"),
        (lambda: identify(BACK_DOOR, "P(Y > L | do(X))"), "names a variable"),
        (lambda: identify(BACK_DOOR, 'P(Y > "low" | do(X))'), "no order"),
        (lambda: identify(BACK_DOOR, "P(Y | do(X))", data="P(X, Y > 1)"), "not a distribution"),
        (lambda: verify(BACK_DOOR, 'P(Y > y) = P(Y="low")'), "no order"),
        (lambda: estimate("X -> Y", "P(Y > 1 | do(X=1))", TEXT), "no order"),
        (lambda: Estimand.from_text("P(Y > 1)").evaluate(TEXT), "no order"),
        (lambda: Estimand.from_text("P(Y > 1)").sympy({"Y": TEXT["Y"]}), "no order"),
        (lambda: estimate("X -> Y", "P(Y > y | do(X=1))", TEXT), "as a number"),
        (lambda: doalg.bounds(BOW, "P(Y > 1 | do(X))"), "threshold on Y"),
        (lambda: Estimand.from_text("P(Y > 1)").influence(), "threshold on Y"),
    ],
)
def test_what_cannot_take_a_threshold_says_so(call, said):
    with pytest.raises(DoalgError, match=said):
        call()
