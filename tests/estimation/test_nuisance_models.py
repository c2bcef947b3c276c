"""The estimators on samples from known models."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import doalg
from doalg.errors import DoalgError, NoEstimandError, PositivityError
from doalg.estimation.sensitivity import e_value, robustness_value

EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"
CONFOUNDED, DOOR, INSTRUMENT = "S -> X -> Y; S -> Y", "X -> M -> Y; X <-> Y", "Z -> X -> Y; X <-> Y"
ADJUSTING = ["regression", "weighting", "doubly-robust"]


def soil(seed, rows=500):
    s, a, b = np.random.default_rng(seed).normal(size=(3, rows))
    x = (0.5 * s + a > 0).astype(int)
    return {"S": s, "X": x, "Y": 2 * x + 0.8 * s + b}


def mediated(seed, rows=500):
    u, z, a, b, c = np.random.default_rng(seed).normal(size=(5, rows))
    x = 0.6 * u + 0.5 * z + a
    m = 0.7 * x + b
    return {"S": u, "Z": z, "X": x, "M": m, "Y": 0.9 * m + 0.5 * u + c}


def banded(seed, rows=500):
    """The effect is 1 + S, and so 2 on average. S is three bands, and the weights are uneven."""
    random = np.random.default_rng(seed)
    s = random.integers(3, size=rows)
    x = (s - 1 + random.logistic(size=rows) > 0).astype(int)
    return {"S": s, "X": x, "Y": x * (1 + s) + s + random.normal(size=rows), "w": random.uniform(0.2, 3, rows)}


@pytest.mark.parametrize(
    ("graph", "sample", "truth", "options"),
    [
        *[(CONFOUNDED, soil, 2, {"method": method}) for method in ADJUSTING],
        (CONFOUNDED, banded, 2, {"weights": "w", "bootstrap": 200}),
        (CONFOUNDED, mediated, 0.63, {}),
        (DOOR, mediated, 0.63, {}),
        (INSTRUMENT, mediated, 0.63, {"method": "instrument"}),
    ],
)
def test_intervals_cover_at_their_rate_and_the_naive_ones_do_not(graph, sample, truth, options):
    found = [doalg.estimate(graph, EFFECT, sample(seed), confidence=0.8, **options) for seed in range(80)]
    assert 54 <= sum(e.interval[0] < truth < e.interval[1] for e in found) <= 73
    assert np.mean([e.value for e in found]) == pytest.approx(truth, abs=0.04)
    assert np.mean([e.naive.value for e in found]) > truth + 0.1


@pytest.mark.parametrize("method", ADJUSTING)
@pytest.mark.parametrize(
    "query",
    [
        "E[Y | do(X)]",
        "E[Y_{X=1} - Y_{X=0} | X=1]",
        "E[Y | do(X=1)] / E[Y | do(X=0)]",
        "E[Y | do(X=1), S=2] - E[Y | do(X=0), S=2]",
    ],
)
def test_saturated_models_agree_with_the_counts(method, query):
    table = banded(0, 4000)
    counted, fitted = (doalg.estimate(CONFOUNDED, query, table, weights="w", method=m) for m in ("plug-in", method))
    for first, second in zip(counted.rows, fitted.rows, strict=True):
        assert second.at == first.at
        assert second.value == pytest.approx(first.value, abs=2e-3 if method == "weighting" else 1e-6)
        assert np.diff(second.interval) == pytest.approx(np.diff(first.interval), rel=0.12)


def test_one_right_model_saves_the_doubly_robust_estimate():
    random = np.random.default_rng(0)
    s = random.uniform(-2, 2, 6000)
    x = (s**2 - 1.3 + random.logistic(size=6000) > 0).astype(int)
    table = {"S": s, "X": x, "Y": 2 * x + s**2 + random.normal(size=6000)}
    mean, chance = (make_pipeline(PolynomialFeatures(2), last) for last in (LinearRegression(), LogisticRegression()))
    straight = {"learner": LinearRegression(), "propensity": LogisticRegression()}
    assert doalg.estimate(CONFOUNDED, EFFECT, table, **straight).value > 3
    for options in ({}, straight | {"learner": mean}, straight | {"propensity": chance}):
        assert doalg.estimate(CONFOUNDED, EFFECT, table, **options).value == pytest.approx(2, abs=0.15)
    for options in ({"learner": mean, "method": "regression"}, {"propensity": chance, "method": "weighting"}):
        low, high = doalg.estimate(CONFOUNDED, EFFECT, table, bootstrap=20, confidence=0.99, **options).interval
        assert 1.8 < low < high < 2.2
    assert not hasattr(mean[-1], "coef_")


def test_a_learner_sees_a_continuous_treatment():
    table = mediated(0, 4000)
    table["Y"] += table["X"] ** 2
    options = {"learner": make_pipeline(PolynomialFeatures(2), LinearRegression()), "bootstrap": 0}
    found = doalg.estimate(CONFOUNDED, EFFECT, table, method="regression", **options)
    assert found.value == pytest.approx(1.63, abs=0.07)


@pytest.mark.parametrize("method", ["auto", *ADJUSTING])
def test_no_method_estimates_without_overlap(method):
    table = soil(0)
    for s in (table["S"] if method != "auto" else table["S"].round().clip(-1, 1), (table["S"] > 0).astype(int)):
        with pytest.raises(PositivityError):
            doalg.estimate(CONFOUNDED, EFFECT, table | {"S": s, "X": (s > 0).astype(int)}, method=method)


@pytest.mark.parametrize("method", ADJUSTING)
def test_rounding_is_no_effect(method):
    low, high = doalg.estimate(CONFOUNDED, EFFECT, soil(0) | {"Y": np.full(500, 1.5)}, method=method).interval
    assert -1e-9 < low <= 0 <= high < 1e-9


def test_an_instrument_is_offered_but_never_assumed():
    with pytest.raises(NoEstimandError, match="Z is an instrument"):
        doalg.estimate(INSTRUMENT, EFFECT, mediated(0))
    weak = mediated(0) | {"Z": mediated(1)["Z"]}
    assert "weak" in doalg.estimate(INSTRUMENT, EFFECT, weak, method="instrument", bootstrap=0).notes[0]


def test_an_instrument_may_need_a_covariate():
    table = mediated(0, 20000)
    table |= {"W": table["Z"] + mediated(1, 20000)["Z"]}
    table |= {"Y": table["Y"] + table["W"]}
    found = doalg.estimate(INSTRUMENT + "; W -> Z; W -> Y", EFFECT, table, method="instrument")
    assert "given W" in found.method
    assert found.value == pytest.approx(0.63, abs=0.07)


@pytest.mark.parametrize(
    ("graph", "query", "options", "words"),
    [
        ("S -> X -> M -> Y; S -> Y", EFFECT, {"adjust": ["S", "M"]}, "M is a mediator"),
        (CONFOUNDED, EFFECT, {"adjust": []}, "X <- S -> Y"),
        (CONFOUNDED, EFFECT, {"method": "plug-in"}, "is continuous"),
        (CONFOUNDED, EFFECT, {"method": "weighting"}, "discrete treatment"),
        (CONFOUNDED, EFFECT, {"method": "regresion"}, "Did you mean regression"),
        (CONFOUNDED, EFFECT, {"method": "instrument"}, "no instrument"),
        (CONFOUNDED, EFFECT, {"method": "regression", "propensity": LogisticRegression()}, "no use for"),
        (CONFOUNDED, EFFECT, {"learner": "forest"}, "not a scikit-learn learner"),
        (CONFOUNDED, EFFECT, {"confidence": 95}, "between 0 and 1"),
        (CONFOUNDED, "P(Y | do(X))", {}, r"density.*E\[Y \|"),
        (CONFOUNDED, "E[Y | do(X=9)]", {}, "X=9 lies outside the data"),
        (CONFOUNDED, "E[Y | do(X=1)]", {"sensitivity": True}, "difference of two means"),
        (DOOR, EFFECT, {"adjust": []}, "will not do"),
        (DOOR, EFFECT, {"sensitivity": True}, "for adjustment"),
        ("U -> X -> Y; U -> Y", EFFECT, {}, r"U \[latent\]"),
    ],
)
def test_refusals(graph, query, options, words):
    with pytest.raises(DoalgError, match=words):
        doalg.estimate(graph, query, mediated(0), **options)


def test_sensitivity_gives_the_published_values():
    # Breastfeeding (VanderWeele and Ding 2017), and Darfur (Cinelli and Hazlett 2020).
    assert [e_value(3.9), e_value(1 / 3.9), e_value(1.8)] == pytest.approx([7.26, 7.26, 3.0], abs=0.005)
    assert [robustness_value(4.18, 783, t) for t in (0, 1.963)] == pytest.approx([0.139, 0.076], abs=0.0006)


def test_sensitivity_follows_the_estimate():
    table = soil(0)
    found = doalg.estimate(CONFOUNDED, EFFECT, table, method="regression", sensitivity=True)
    assert found.sensitivity.e_value == pytest.approx(e_value(np.exp(0.91 * found.value / table["Y"].std())))
    design = np.column_stack([table["X"], table["S"], np.ones(500)])
    slopes, (squares,), *_ = np.linalg.lstsq(design, table["Y"])
    t = slopes[0] / np.sqrt(squares / 497 * np.linalg.inv(design.T @ design)[0, 0])
    assert found.sensitivity.robustness_value == pytest.approx(robustness_value(t, 497))
    table = banded(0)
    table["Y"] = (table["Y"] > 1).astype(int)
    ratio = doalg.estimate(CONFOUNDED, EFFECT.replace("-", "/"), table)
    found = doalg.estimate(CONFOUNDED, EFFECT, table, sensitivity=True).sensitivity
    assert found[:2] == pytest.approx([e_value(ratio.value), e_value(ratio.interval[0])], rel=0.03)
    nothing = doalg.estimate(CONFOUNDED, EFFECT, table | {"Y": banded(1)["X"]}, sensitivity=True).sensitivity
    assert (nothing.e_value_interval, nothing.robustness_value_interval) == (1, 0)
