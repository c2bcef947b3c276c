"""Which instruments an estimate takes, how strong they are, and whether they agree."""

import numpy as np
import pytest

import doalg

EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"
GRAPH = "{A B} -> X -> Y; X <-> Y"


def study(seed, rows=400, leak=0.0, clusters=0):
    random = np.random.default_rng(seed)
    group = np.arange(rows) % (clusters or rows)
    a, b, u = random.normal(size=(3, clusters or rows))[:, group]
    x = a + 0.7 * b + u + random.normal(size=rows)
    return {"A": a, "B": b, "X": x, "Y": 2 * x + leak * b + u + (0.5 + abs(a)) * random.normal(size=rows), "G": group}


def estimated(table, graph=GRAPH, **options):
    return doalg.estimate(graph, EFFECT, table, method="instrument", **options)


def test_the_figures_are_those_of_the_textbook():
    table = study(0)
    z, x, y = np.column_stack([np.ones(400), table["A"], table["B"]]), table["X"], table["Y"]
    design = np.column_stack([np.ones(400), x])
    first = np.linalg.lstsq(z @ np.linalg.lstsq(z, design)[0], y)[0]
    inverse = np.linalg.inv((z.T * (y - design @ first) ** 2) @ z)
    second = np.linalg.solve(design.T @ z @ inverse @ z.T @ design, design.T @ z @ inverse @ z.T @ y)
    moments = z.T @ (y - design @ second)
    found = estimated(table)
    # Limited-information maximum likelihood is the slope whose residual the instruments explain least of.
    slopes = first[1] + np.linspace(-0.01, 0.01, 2001)
    left = (y - y.mean())[:, None] - np.outer(x - x.mean(), slopes)
    explained = np.square(z @ np.linalg.lstsq(z, left)[0]).sum(axis=0) / np.square(left).sum(axis=0)
    assert found.value == pytest.approx(slopes[explained.argmin()], abs=1e-5)
    assert found.instruments.overidentification[:2] == pytest.approx((moments @ inverse @ moments, 1))
    z = z[:, :2]
    slopes, bread = np.linalg.lstsq(z, x)[0], np.linalg.inv(z.T @ z)
    variance = (bread @ (z.T * (x - z @ slopes) ** 2) @ z @ bread)[1, 1] * 400 / 398
    assert estimated(table, using="A").instruments == (pytest.approx(slopes[1] ** 2 / variance), None)


@pytest.mark.parametrize("clusters", [0, 25])
def test_valid_instruments_seldom_disagree_and_an_invalid_one_does(clusters):
    options = {"cluster": "G"} if clusters else {}
    found = [estimated(study(seed, clusters=clusters), bootstrap=0, **options) for seed in range(150)]
    assert 15 <= sum(each.instruments.overidentification.p_value < 0.2 for each in found) <= 48
    assert "disagree" in str(estimated(study(0, leak=3, clusters=clusters), bootstrap=0, **options))


def test_clusters_weaken_the_first_stage():
    table = study(0, 2000, clusters=20)
    plain, clustered = (estimated(table, cluster=name).instruments.first_stage_f for name in (None, "G"))
    assert clustered < plain / 10


@pytest.mark.parametrize(
    ("more", "options", "method"),
    [
        ("", {}, "instruments A and B"),
        ("; B -> Y", {}, "instrument A"),
        ("; W -> {B Y}", {}, "instruments A and B, given W"),
        ("; W -> {B Y}", {"adjust": []}, "instrument A"),
        ("; W -> {B Y}", {"using": ["A", "B"]}, "instruments A and B, given W"),
        ("; Absent -> X", {}, "instruments A and B"),
        ("; Gappy -> X", {}, "instruments A and B"),
        # B needs W, and W is a collider between A and Y.
        ("; W -> B; W <-> Y; A -> W", {"adjust": []}, "instrument A"),
    ],
)
def test_all_that_are_valid_together_are_taken(more, options, method):
    w = np.random.default_rng(9).normal(size=400)
    table = study(0) | {"W": w, "Gappy": np.where(w > 1, np.nan, w)}
    estimator = "limited-information maximum likelihood" if "and" in method else "two-stage least squares"
    assert estimated(table, GRAPH + more, **options).method == f"{estimator} with the {method}"


def test_an_instrument_that_repeats_another_adds_no_test():
    table = study(0)
    found = estimated(table | {"B": 1000 * table["A"]})
    assert found.instruments == (pytest.approx(estimated(table, using="A").instruments.first_stage_f), None)


def test_the_checks_are_in_text_and_json():
    found = estimated(study(0))
    assert f"F = {found.instruments.first_stage_f:.1f}. Overidentification: J(1)" in str(found)
    assert found.to_json()["instruments"]["overidentification"]["freedom"] == 1
