"""Estimates of linear models: their values, their errors, and the forms in which a matrix comes."""

import json

import numpy as np
import pandas as pd
import pytest
from linear_truth import Linear

import doalg
from doalg.errors import DataError

INSTRUMENTS = Linear("ZWXY", [("Z", "X"), ("W", "X"), ("X", "Y")], [("X", "Y")])
HALF_TREKS = Linear("ABCD", [("A", "B"), ("B", "C"), ("C", "D")], [("A", "C"), ("A", "D"), ("B", "D")])
TABLE = pd.DataFrame(INSTRUMENTS.sample(500, np.random.default_rng(0), skewed=True))
MODEL = doalg.linear(INSTRUMENTS.text)


def test_two_stages_and_the_sandwich():
    rows = TABLE - TABLE.mean()
    z, x, y = rows[["Z"]].to_numpy(), rows["X"].to_numpy(), rows["Y"].to_numpy()
    fitted = z @ np.linalg.lstsq(z, x, rcond=None)[0]
    slope = fitted @ y / (fitted @ x)
    spread = np.linalg.norm(fitted * (y - slope * x)) / (fitted @ x) * np.sqrt(500 / 498)
    found = doalg.linear("Z -> X -> Y; X <-> Y").estimate(TABLE)["X", "Y"]
    assert (found.value, found.standard_error) == pytest.approx((slope, spread)) and not found.weak


@pytest.mark.parametrize("seed", range(6))
def test_the_true_covariances_give_the_true_coefficients(seed):
    truth = Linear.drawn(seed, 7, loops=seed % 2, hidden=seed % 3 // 2)
    exact = {a: {b: float(truth.cov(a, b)) for b in truth.observed} for a in truth.observed}
    found = doalg.linear(truth.text, feedback=True).estimate(covariances=exact, observations=100).coefficients
    assert found and all(each.value == pytest.approx(float(truth.weights[each[:2]])) for each in found)


@pytest.mark.parametrize("from_matrix", [False, True])
def test_errors_match_the_spread_of_estimates_that_rest_on_others(from_matrix):
    model, rng, scores = doalg.linear(HALF_TREKS.text), np.random.default_rng(1), []
    assert model["C", "D"].method == "half-trek"
    for _ in range(80):
        table = pd.DataFrame(HALF_TREKS.sample(3000, rng, skewed=not from_matrix))
        found = model.estimate(covariances=table.cov(), observations=3000) if from_matrix else model.estimate(table)
        scores.append([(e.value - HALF_TREKS.weights[e[:2]]) / e.standard_error for e in found.coefficients])
    assert np.sqrt(np.mean(np.square(scores), axis=0)) == pytest.approx(1, abs=0.25)


def test_copies_in_a_cluster_add_nothing():
    copied = pd.concat([TABLE.assign(unit=range(500))] * 3)
    once, thrice = MODEL.estimate(TABLE)["X", "Y"], MODEL.estimate(copied, cluster="unit")["X", "Y"]
    assert thrice.standard_error == pytest.approx(once.standard_error, rel=0.04)


def test_weak_instruments_and_false_constraints_are_named():
    noise = np.random.default_rng(2).normal(size=(2, 500))
    found = MODEL.estimate(TABLE.assign(Z=noise[0], W=noise[1]))
    assert found["X", "Y"].weak and found["X", "Y"].interval is None and "any value" in str(found)
    assert json.loads(json.dumps(found.to_json()))["coefficients"][-1]["interval"] is None
    true, false = (
        min(each.adjusted for each in model.estimate(TABLE, constraints=model.constraints()).tests)
        for model in (MODEL, doalg.linear("Z -> W -> X -> Y"))
    )
    assert false < 1e-6 and true > 0.01


def test_what_is_set_equal_is_pooled():
    rng = np.random.default_rng(3)
    x = rng.normal(size=400)
    table = {"X": x, "A": x + rng.normal(size=400), "B": x + rng.normal(size=400)}
    apart, pooled = (doalg.linear(f"A ~ a*X; B ~ {b}*X").estimate(table) for b in "ba")
    assert pooled["X", "A"].value == pooled["X", "B"].value == pytest.approx(1, abs=0.1)
    assert pooled["X", "A"].standard_error < 0.8 * apart["X", "A"].standard_error


def test_a_matrix_as_people_save_it(tmp_path):
    full = TABLE.cov()
    lower = full.where(np.tri(4, dtype=bool))
    texts = [
        full.to_csv(),
        full.to_csv(index=False),
        full.iloc[::-1].to_csv(sep="\t"),
        "\ufeffCovariances\r\n\r\n" + lower.rename(index=str.lower, columns=str.lower).to_csv(lineterminator="\r\n"),
        full.to_csv(sep=";", decimal=","),
        full.to_csv(sep=" ", index_label=False),
        full.rename(columns=str.lower).to_csv(),
        full.assign(variable=full.index).to_csv(index=False),
        lower.to_csv(index_label="Variable"),
    ]
    sources = [full, lower, full.to_dict("list"), full.reset_index(drop=True)]
    for number, text in enumerate(texts):
        sources.append(path := tmp_path / f"{number}.csv")
        path.write_text(text, "utf-8", newline="")
    expected = MODEL.estimate(TABLE)["X", "Y"].value
    for source in sources:
        assert MODEL.estimate(covariances=source, observations=500)["X", "Y"].value == pytest.approx(expected), source
    for document in (texts[0], json.loads(full.to_json())):
        answer = doalg.ask("linear", graph=INSTRUMENTS.text, covariances=document, observations=500)
        assert answer["estimates"]["coefficients"][-1]["value"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",X,Y\nX,1\nY,0.5,1\nSD,2,3", "row 'SD', but no such column"),
        ("X,Y\nX,1\nY,0.5,1\nMean,2,3", "row 'Mean', but no such column"),
        (",SD,X,Y\nX,2,1\nY,3,0.5,1", "column 'SD', but no such row"),
        ("X,Y\n1\n0.5,1\n2,3", "2 names in its header, but 3 rows"),
        (",X,Y\nX,1,0.5,7\nY,0.5,1", "more rows or cells"),
        (",X,Y\nX,1,0.5\nY,0.5,1\nY,0.6,1", "more rows or cells"),
        (",X,Y\nX,1,0.5\nY,0.5**,1", "is '0.5[*][*]'"),
        ("", "needs a header"),
    ],
)
def test_what_is_wrong_with_a_matrix_is_named(text, message):
    with pytest.raises(DataError, match=message):
        doalg.ask("linear", graph="X -> Y", covariances=text, observations=50)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either a `table`"),
        ({"table": TABLE, "observations": 5}, "Leave `observations` out"),
        ({"table": TABLE.assign(Z=["a", "b"] * 250)}, "Z holds text"),
        ({"table": TABLE.assign(Z=0.1)}, "Z has no variance"),
        ({"table": TABLE.assign(Z=2 * TABLE["W"])}, "one of W and Z is a weighted sum"),
        ({"table": TABLE[:5]}, "too few"),
        ({"covariances": TABLE.cov()}, "how many `observations`"),
        ({"covariances": TABLE.cov(), "observations": 50, "cluster": "g"}, "belong to a table"),
        ({"covariances": TABLE.cov().to_numpy(), "observations": 50}, "with their names"),
        ({"covariances": TABLE[["X", "Y"]].cov(), "observations": 50}, "have no W"),
        ({"covariances": TABLE.cov() + np.tri(4), "observations": 50}, "is both"),
        ({"covariances": TABLE.cov() + 9 - 9 * np.eye(4), "observations": 50}, "No data can have"),
        ({"covariances": TABLE, "observations": 50}, "500 cells"),
    ],
)
def test_bad_data(options, message):
    with pytest.raises(DataError, match=message):
        MODEL.estimate(**options)
