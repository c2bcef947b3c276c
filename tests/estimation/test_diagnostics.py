"""What an estimate says of its covariates and weights, in Python, text, JSON and plots."""

import pickle
import re
import subprocess
import sys
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

import doalg
from doalg.errors import QueryError

GRAPH, EFFECT = "{A G} -> {X Y}; X -> Y", "E[Y | do(X=1)] - E[Y | do(X=0)]"


def study(rows=3000, discrete=False):
    random = np.random.default_rng(0)
    a = random.integers(0, 2, rows) if discrete else random.uniform(-1.5, 1.5, rows)
    g = random.choice(["east", "north", "west"], rows)
    chance = 1 / (1 + np.exp(0.3 - a - 0.5 * (g == "west")))
    x = (random.random(rows) < chance) * 1
    return pd.DataFrame({"A": a, "G": g, "X": x, "Y": x + a + random.normal(size=rows), "chance": chance})


def kish(weights):
    return weights.sum() ** 2 / (weights**2).sum()


def test_a_models_figures_are_those_of_the_true_propensities():
    table = study()
    found = doalg.estimate(GRAPH, EFFECT, table).diagnostics
    assert found.covariates == (("A", "continuous", ()), ("G", "3 categories", ("east", "north", "west")))
    treated, rows = found.weightings[0], table[table.X == 1]
    weights = 1 / rows.chance
    assert (treated.rows, treated.observations) == ("X=1", len(rows))
    assert treated.effective_size == pytest.approx(kish(weights), rel=0.05)
    assert treated.overlap == pytest.approx(np.minimum(weights / weights.sum(), 1 / len(rows)).sum(), abs=0.02)
    scale = np.sqrt((rows.A.var(ddof=0) + table.A.var(ddof=0)) / 2)
    assert treated.balance[0][:2] == ("A", pytest.approx((rows.A.mean() - table.A.mean()) / scale))
    assert treated.balance[0].before > 0.3
    assert max(abs(each.after) for weighting in found.weightings for each in weighting.balance) < 0.05


def test_a_propensity_that_ignores_the_covariates_leaves_them_unbalanced():
    from sklearn.dummy import DummyClassifier

    found = doalg.estimate(GRAPH, EFFECT, study(), propensity=DummyClassifier()).diagnostics
    assert found.weightings[0].balance[0].after > 0.3


@pytest.mark.parametrize("weights", [None, "chance"])
def test_the_plug_ins_weights_give_its_estimate(weights):
    table = study(discrete=True)
    table["w"] = table.chance if weights else 1.0
    found = doalg.estimate(GRAPH, "E[Y | do(X=1)]", table, weights=weights)
    totals = table.assign(treated=table.w * table.X).groupby(["A", "G"])[["w", "treated"]].transform("sum")
    inverse = (table.w * totals.w / totals.treated)[table.X == 1]
    assert (found.method, found.value) == ("plug-in", pytest.approx(np.average(table.Y[table.X == 1], weights=inverse)))
    (weighting,) = found.diagnostics.weightings
    assert weighting.effective_size == pytest.approx(kish(inverse))
    assert weighting.largest_weight == pytest.approx(inverse.max() / inverse.mean())
    assert [each.after for each in weighting.balance] == pytest.approx([0] * 4, abs=1e-9)


@pytest.mark.parametrize("discrete", [False, True])
def test_for_the_effect_on_the_treated_only_the_controls_are_reweighted(discrete):
    found = doalg.estimate(GRAPH, "E[Y_{X=1} - Y_{X=0} | X=1]", study(discrete=discrete)).diagnostics
    shares = {each.rows: each.effective_size / each.observations for each in found.weightings}
    assert shares["X=0"] < 0.9
    assert shares.get("X=1", 1) == pytest.approx(1)


def test_text_json_and_a_pickle_say_the_same(cli, tmp_path):
    table = study(500)
    table.to_csv(path := tmp_path / "t.csv", index=False)
    found = doalg.estimate(GRAPH, EFFECT, table)
    assert "Covariates, continuous: A.\nCovariates, 3 categories: G." in str(found)
    assert f"  {found.diagnostics.weightings[0].effective_size:.0f}  " in str(found)
    assert pickle.loads(pickle.dumps(found)).to_json() == found.to_json()
    assert found.to_json()["diagnostics"]["weightings"][1]["balance"][1]["covariate"] == 'G="east"'
    assert str(found.diagnostics) in cli("estimate", GRAPH, EFFECT, str(path), "--diagnostics")[1]
    assert "Overlap and balance" in cli("estimate", GRAPH, EFFECT, str(path), "--diagnostics", "--to", "svg")[1]
    page = cli("estimate", GRAPH, EFFECT, str(path), "--to", "html")[1]
    estimates, balance = (b64decode(image).decode() for image in re.findall('base64,(.*)"', page))
    assert "naive association" in estimates and "Overlap and balance" in balance


def test_long_names_stay_apart_and_inside_the_plot():
    random = np.random.default_rng(0)
    table = {f"income_in_$_before_tax_and_$_transfers_{'x' * 40}_wave_{i}": random.normal(size=400) for i in range(20)}
    graph = "{" + " ".join(f'"{name}"' for name in table) + "} -> {X Y}; X -> Y"
    found = doalg.estimate(graph, EFFECT, table | {"X": random.integers(0, 2, 400), "Y": random.normal(size=400)})
    assert all(name in str(found) for name in table)
    figure = found.plot_diagnostics()
    figure.draw_without_rendering()
    labels = figure.axes[2].get_yticklabels()
    boxes = [label.get_window_extent() for label in labels]
    assert len({label.get_text() for label in labels}) == 20
    assert min(box.x0 for box in boxes) >= 0
    assert not any(box.count_overlaps(boxes[i + 1 :]) for i, box in enumerate(boxes[:-1]))


def test_a_dose_is_plotted_as_a_curve_and_has_no_balance():
    found = doalg.estimate("G -> {A Y}; A -> Y", "E[Y | do(A)]", study(500))
    line = found.plot().axes[0].lines[0]
    assert line.get_xydata().tolist() == [[*row.at, row.value] for row in found.rows]
    assert all(each.effective_size < 500 and each.overlap is None for each in found.diagnostics.weightings)
    with pytest.raises(QueryError, match="no balance"):
        found.plot_diagnostics()


def test_an_estimate_carries_the_notes_of_its_answer(tmp_path):
    (path := tmp_path / "m.csv").write_text(",X,Y\nX,0,0\nY,1,0\n")
    (note,) = doalg.estimate(path, EFFECT, {"X": [0, 1] * 20, "Y": [1, 7] * 20}).notes
    assert "no causal path from X to Y" in note
    assert "--rows effects" in note


@pytest.mark.parametrize(("discrete", "spared"), [(True, {"doalg.estimation.debiasing.modelled"}), (False, set())])
def test_a_small_csv_is_estimated_without_the_heavy_libraries(discrete, spared, tmp_path):
    study(500, discrete).to_csv(path := tmp_path / "t.csv", index=False)
    code = "import sys, doalg; str(doalg.estimate(*sys.argv[1:])); print(*sys.modules)"
    graph = "A -> X; A -> Y; G -> X; G -> Y; X -> Y"
    ran = subprocess.run([sys.executable, "-c", code, graph, EFFECT, path], capture_output=True, text=True, check=True)
    assert set(ran.stdout.split()) & {"scipy", "sklearn", "pandas", "pyarrow", "matplotlib", *spared} == set()
