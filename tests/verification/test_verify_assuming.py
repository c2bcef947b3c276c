"""A claim under assumptions is about the models that obey them."""

import pytest

from doalg import verify

TRIAL = "Z -> X -> Y; X <-> Y"
LATE = "E[Y_{X=1} | X_{Z=1}=1, X_{Z=0}=0] - E[Y_{X=0} | X_{Z=1}=1, X_{Z=0}=0]"
WALD = "(E[Y | Z=1] - E[Y | Z=0]) / (E[X | Z=1] - E[X | Z=0])"
COMPLIERS = ["binary(X)", "monotone(Z -> X)"]
PANEL = "A [exposure]; A -> Y1; A <-> Y0; A <-> Y1"
ATT = "E[Y1(1) | A=1] - E[Y1(0) | A=1]"


@pytest.mark.parametrize(
    ("graph", "claim", "assume", "status"),
    [
        (TRIAL, f"{LATE} = {WALD}", COMPLIERS, "proved"),
        (TRIAL, f"{LATE} = {WALD}", COMPLIERS[:1], "refuted"),
        (TRIAL, f"{LATE} = {WALD}", COMPLIERS[1:], "refuted"),
        (TRIAL, "P(X=1) = 1 - P(X=0)", "binary(X)", "agrees"),
        (TRIAL, "P(X=1) = 1 - P(X=0)", (), "refuted"),
        (PANEL, f"{ATT} = E[Y1 | A=1] - E[Y0 | A=1] - (E[Y1 | A=0] - E[Y0 | A=0])", "parallel(Y0, Y1)", "proved"),
    ],
)
def test_verdicts(graph, claim, assume, status):
    assert verify(graph, claim, assume=assume).status == status


def test_a_refuting_model_has_no_defiers():
    verdict = verify(TRIAL, f"E[Y | do(X=1)] - E[Y | do(X=0)] = {WALD}", assume=COMPLIERS)
    assert verdict.status == "refuted" and verdict.model.evaluate("P(X_{Z=1}=0, X_{Z=0}=1)") == 0


def test_a_refuting_model_has_parallel_trends():
    verdict = verify(PANEL, f"{ATT} = E[Y1 | A=1] - E[Y1 | A=0]", assume="parallel(Y0, Y1)")
    trends = [verdict.model.evaluate(f"E[Y1_{{A=0}} | A={arm}] - E[Y0 | A={arm}]") for arm in (0, 1)]
    assert verdict.status == "refuted" and trends[0] == trends[1]


def test_a_slip_among_twenty_covariates_is_found():
    names = ", ".join(f"C{i}" for i in range(20))
    graph = PANEL + "".join(f"; C{i} -> A; C{i} -> Y0; C{i} -> Y1" for i in range(20))
    means = f"E[Y1 | A=1, {names}] - E[Y0 | A=1, {names}] - E[Y1 | A=0, {names}] + E[Y0 | A=0, {names}]"
    claim, assume = f"{ATT} = sum_{{{names}}} ({means}) P({names}%s)", f"parallel(Y0, Y1 | {names})"
    assert verify(graph, claim % " | A=1", assume=assume).status == "proved"
    assert verify(graph, claim % "", assume=assume).status == "refuted"


@pytest.mark.parametrize(
    ("graph", "claim", "assume"),
    [
        ("Z -> X", "P(X | do(Z)) = P(X)", ["binary(Z, X)", "monotone(Z -> X)"]),
        ("Z -> X -> Y; Z -> Y", "P(Y | do(X)) = P(Y | X)", ["binary(X, Y, Z)", "monotone(Z -> X)"]),
        ("A <-> Y0; A -> Y1; C -> Y0", "E[Y1 | do(A=0)] = E[Y1 | A=0] + E[Y0 | C=1] - E[Y0]", "parallel(Y0, Y1)"),
        ("A <-> Y0; A -> Y1; C -> {Y0 Y1}", "E[Y1 | do(A=0)] = E[Y1 | A=0, Y0=1]", "parallel(Y0, Y1)"),
    ],
)
def test_every_edge_is_live_in_the_models_that_obey(graph, claim, assume):
    assert verify(graph, claim, assume=assume).status == "refuted"


def test_a_true_claim_is_not_called_probably_wrong_for_want_of_a_model_that_obeys():
    treated = "(E[Y0] - E[Y0 | A=0] P(A=0)) / P(A=1)"
    claim = f"E[Y1(0) | A=1] = E[Y1 | A=0] + 2 E[Y0 | A=1] - E[Y0 | A=0] - {treated}"
    verdict = verify(PANEL, claim, assume=["parallel(Y0, Y1)", "binary(A)", "monotone(A -> Y1)"])
    assert verdict.status == "undecided" and "need not obey parallel(Y0, Y1)" in verdict.reason


ATE = "E[Y | do(X=1)] - E[Y | do(X=0)]"
NDE = "E[Y_{X=1, M_{X=0}}] - E[Y_{X=0}]"


@pytest.mark.parametrize(
    ("graph", "claim", "status"),
    [
        (TRIAL, f"{ATE} = {WALD}", "undecided"),
        (f"{TRIAL}; Z -> Y", f"{ATE} = {WALD}", "refuted"),
        (TRIAL, "P(y | do(x)) = sum_z P(y | x, z) P(z)", "refuted"),
        ("Z -> {X Y}; X -> Y", f"{ATE} = E[Y | X=5, Z=2] - E[Y | X=4, Z=2]", "undecided"),
        ("Z -> {X Y}; X -> Y", "E[Y | do(x)] = sum_z E[Y | x, z] P(z | x)", "refuted"),
        ("X -> M -> Y; X -> Y", f"{NDE} = E[Y | X=1, M=3] - E[Y | X=0, M=3]", "undecided"),
        ("X -> M -> Y; X -> Y", f"{NDE} = E[Y | X=1] - E[Y | X=0]", "refuted"),
    ],
)
def test_a_claim_under_linearity_is_refuted_just_if_a_linear_model_does_that(graph, claim, status):
    assert verify(graph, claim, assume="linear").status == status


def test_a_refuting_linear_model_has_the_values_that_are_stated():
    verdict = verify(f"{TRIAL}; U [latent]; U -> {{Z Y}}", "E[Y | do(X=2)] = E[Y]", assume="linear")
    means = [model.sample(40_000, seed=1)["Y"].mean() for model in (verdict.model.do(X=2), verdict.model)]
    assert means == pytest.approx([float(value) for value in verdict.values], abs=0.3)
    assert verdict.model.graph == verdict.graph and verdict.to_json()["model"]


def test_assumptions_keep_their_meaning_where_a_large_graph_is_projected():
    others = "; ".join(f"N{number}" for number in range(12))
    no_harm = "P(Y_{X=0}=1, Y_{X=1}=0) = 0"
    assume = ["binary(X, Y)", "monotone(X -> Y)"]
    assert verify(f"X -> Y; X -> M -> Y; {others}", no_harm, assume=assume).status == "refuted"
    # Through a binary M, the matrix P(y | x) has no rank of 3.
    even, odd = (
        " + ".join(" ".join(f"P(Y={y} | X={x})" for x, y in enumerate(order)) for order in orders.split())
        for orders in ("012 120 201", "102 021 210")
    )
    assert verify(f"X -> M -> Y; {others}", f"{even} = {odd}", assume="binary(M)").status == "agrees"


def test_a_refuting_model_with_trends_has_every_cell_of_its_tables():
    verdict = verify(PANEL, "E[Y1(0) | A=1] = E[Y1(1) | A=0]", assume="parallel(Y0, Y1)")
    assert sum(verdict.model.joint().values()) == 1
    assert verdict.model.evaluate(verdict.query) == verdict.values[0]
