"""From a model's data to its number, through Python, the command line and batch."""

import json
import pickle
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from schemas import conforming

import doalg
from doalg.errors import DataError, PositivityError, QueryError
from doalg.shells.batch import answer
from doalg.shells.cli import main

EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"
CONFOUNDED = "Z -> X -> Y; Z -> Y"
# Kidney stones (Charig et al. 1986): X=1 is open surgery, Z the stone's size, and Y success.
STONES = {
    "Z": ["small"] * 4 + ["large"] * 4,
    "X": [1, 1, 0, 0] * 2,
    "Y": [1, 0] * 4,
    "n": [81, 6, 234, 36, 192, 71, 55, 25],
}
STONES_EFFECT = (81 / 87 - 234 / 270) * 357 / 700 + (192 / 263 - 55 / 80) * 343 / 700


def exact_table(model):
    rows = [(*row, float(chance)) for row, chance in model.joint().items()]
    return pd.DataFrame(rows, columns=[*model.observed, "chance"])


def request(**fields):
    return json.loads(answer(json.dumps(fields).encode()))


def test_a_treatment_that_copies_its_cause_fails_positivity():
    model = doalg.SCM("A := Bernoulli(1/2); N ~ Bernoulli(0.3); W := A; Y := (1 - W)*A + W*N")
    assert model.evaluate("E[Y | W=1] - E[Y | W=0]") == Fraction(3, 10)
    query = EFFECT.replace("X", "W")
    assert model.evaluate(query) == Fraction(-1, 5)
    estimand = doalg.identify(model.graph, query).estimand
    for table, options in ((model.sample(1000), {}), (exact_table(model), {"weights": "chance"})):
        with pytest.raises(PositivityError, match=r"(W=1, A=0|A=0, W=1)"):
            estimand.evaluate(table, **options)


def test_the_front_door_gives_the_product_of_the_coefficients():
    model = doalg.SCM(
        "U ~ Normal(0, 1); X := 0.6*U + Normal(0, 1); M := 0.7*X + Normal(0, 1); Y := 0.9*M + 0.5*U + Normal(0, 1)"
    )
    found = doalg.estimate(model.graph, EFFECT, model.sample(50_000, seed=0))
    assert (found.value, found.naive.value) == pytest.approx([0.63, 0.63 + 0.3 / 1.36], abs=0.035)
    assert "front-door" in found.method
    assert "smoothed curve" in found.assumptions[0]


def test_a_table_of_numbers_has_a_row_for_each_value():
    found = doalg.estimate(CONFOUNDED, "P(Y | do(X))", STONES, counts="n")
    assert found.at(X=1, Y=1).value - found.at(X=0, Y=1).value == pytest.approx(STONES_EFFECT)
    assert found.naive.at(X=1, Y=1).value == pytest.approx(273 / 350)
    assert pickle.loads(pickle.dumps(found)) == found
    unaffected = doalg.estimate("Z -> X; Z -> Y", "P(Y | do(X))", STONES, counts="n")
    assert [row.value for row in unaffected.rows if row.at[unaffected.variables.index("Y")]] == [562 / 700] * 2


@pytest.mark.parametrize("indicator", ["R_Y", "seen"])
@pytest.mark.parametrize("has_column", [True, False])
def test_missing_cells_are_corrected_for_as_the_graph_says(indicator, has_column):
    model = doalg.SCM.random(graph := f"{CONFOUNDED}; Z -> {indicator}; X -> {indicator}", seed=3)
    table = exact_table(model)
    table["Y"] = table.Y.where(table[indicator] == 1)
    table = table if has_column else table.drop(columns=indicator)
    options = {"weights": "chance", "missing": "Y" if indicator == "R_Y" else "Y=seen"}
    truth = pytest.approx(float(model.evaluate(EFFECT)))
    assert doalg.estimate(graph, EFFECT, table, **options).value == truth
    assert doalg.identify(graph, EFFECT, missing=options["missing"]).estimand.evaluate(table, **options).value == truth
    if indicator == "R_Y":
        with pytest.raises(DataError, match=r'R_Y <- .* Use missing="Y"'):
            doalg.estimate(graph, EFFECT, table, weights="chance", drop_missing=True)
    assert doalg.estimate(CONFOUNDED, EFFECT, table, weights="chance", drop_missing=True).value != truth


@pytest.mark.parametrize("missing", ["Y=Seen", {"Y": "Seen"}])
def test_an_indicator_is_named_as_for_identify(missing):
    graph, table = "X -> Y; X -> Seen", {"X": [0, 0, 1, 1], "Y": [0, None, 1, 1], "Seen": [1, 0, 1, 1]}
    assert doalg.estimate(graph, "P(Y=1)", table, missing=missing, bootstrap=0).value == pytest.approx(0.5)
    estimand = doalg.identify(graph, "P(Y=1)", missing=missing).estimand
    assert estimand.evaluate(table, missing=missing).value == pytest.approx(0.5)


def test_a_selected_sample_needs_no_column_for_its_selection():
    model = doalg.SCM.random("Z -> X -> Y; X -> S", seed=2)
    table = exact_table(model)
    for sample in (table, table[table.S == 1].drop(columns="S")):
        found = doalg.estimate("Z -> X -> Y; X -> S; S [selected]", EFFECT, sample, weights="chance")
        assert found.value == pytest.approx(float(model.evaluate(EFFECT)))


def test_a_trial_is_carried_to_the_target_population():
    trial = {"Z": [0, 0, 1, 1], "X": [0, 1, 0, 1], "Y": [1, 2, 3, 7]}
    tables = {"P(Y, Z | do(X), T=1)": trial, "P*(Z)": {"Z": [1, 1, 1, 0]}}
    graph = "T [population]; T -> Z -> Y; X -> Y; X <-> Y"
    assert doalg.estimate(graph, EFFECT.replace("E", "E*"), tables).value == 0.25 * 1 + 0.75 * 4
    with pytest.raises(DataError, match="its own table"):
        doalg.estimate(graph, EFFECT.replace("E", "E*"), trial, data=list(tables))
    with pytest.raises(DataError, match="Code it one way"):
        doalg.estimate(graph, EFFECT.replace("E", "E*"), tables | {"P*(Z)": {"Z": ["no", "yes"]}})
    with pytest.raises(PositivityError, match="Z=2"):
        doalg.estimate(graph, EFFECT.replace("E", "E*"), tables | {"P*(Z)": {"Z": [0, 2]}})


def test_a_biased_sample_cannot_stand_in_for_the_population():
    with pytest.raises(DataError, match="no column S"):
        doalg.estimate(CONFOUNDED + "; Z -> S", EFFECT, STONES, data=["P(X, Y, Z | S=1)", "P(Z)"], counts="n")


def test_a_continuous_outcome_needs_no_model_when_all_else_is_discrete():
    model = doalg.SCM.random(graph := "W -> Z -> X -> Y; W <-> X; W <-> Y", seed=1)
    table = model.sample(20_000)
    table["Y"] = table["Y"] + np.random.default_rng(0).normal(0, 0.1, 20_000)
    found = doalg.estimate(graph, EFFECT, table, bootstrap=50, confidence=0.99)
    assert found.method == "plug-in"
    assert found.value == pytest.approx(float(model.evaluate(EFFECT)), abs=0.04)


def test_a_node_without_a_column_is_an_error_only_where_it_is_needed():
    found = doalg.estimate("W -> X; " + CONFOUNDED, EFFECT, STONES, counts="n")
    assert (found.value, "no column for W" in found.notes[0]) == (pytest.approx(STONES_EFFECT), True)
    with pytest.raises(DataError, match=r"W \[latent\]"):
        doalg.estimate("W -> {X Y}; " + CONFOUNDED, EFFECT, STONES, counts="n")


def test_a_symbol_that_spells_a_category_is_refused():
    for method in ("plug-in", "regression"):
        with pytest.raises(QueryError, match='Z="small"'):
            doalg.estimate("Z -> Y", "E[Y | do(Z=small)]", STONES, counts="n", method=method)


@pytest.fixture
def stones(tmp_path):
    pd.DataFrame(STONES).to_csv(tmp_path / "stones.csv", index=False)
    return tmp_path / "stones.csv"


def test_the_command_and_batch_agree(cli, stones):
    status, out, _ = cli("estimate", CONFOUNDED, EFFECT, stones, "--counts", "n", "--sensitivity", "--to", "json")
    output = conforming(json.loads(out))
    assert status == 0
    assert output["interval"][0] < output["estimate"] == pytest.approx(STONES_EFFECT)
    assert output["naive"]["estimate"] < 0
    for table in (STONES, pd.DataFrame(STONES).to_dict("records")):
        assert (
            request(op="estimate", graph=CONFOUNDED, query=EFFECT, table=table, counts="n", sensitivity=True) == output
        )


def test_batch_takes_several_tables_and_policies():
    tables = [{"X": [0, 0, 1, 1], "M": [0, 1, 1, 1]}, {"M": [0, 1], "Y": [2, 10]}]
    question = {"op": "estimate", "graph": "X -> M -> Y; X <-> M", "query": EFFECT, "table": tables}
    assert request(**question, data=["P(M | do(X))", "P(Y | do(M))"])["estimate"] == 4
    assert "2 tables" in request(**question)["error"]
    policies = {"g": {"small": 0, "large": 1}}
    found = request(
        op="estimate", graph=CONFOUNDED, query="E[Y | do(X = g(Z))]", table=STONES, counts="n", policies=policies
    )
    assert conforming(found)["estimate"] == pytest.approx(234 / 270 * 357 / 700 + 192 / 263 * 343 / 700)


def test_a_request_cannot_name_a_file(stones):
    for table in (str(stones), {"P(X, Y, Z)": str(stones)}, [{"P(X, Y, Z)": str(stones), "P(X)": [{"X": 1}]}]):
        assert request(op="estimate", graph=CONFOUNDED, query=EFFECT, table=table)["status"] == "error"


def test_no_formula_is_a_definite_no(cli, stones):
    status, out, _ = cli("estimate", "X -> Y; X <-> Y", "P(Y | do(X))", stones, "--to", "json")
    assert (status, conforming(json.loads(out))["status"]) == (1, "not identifiable")


def test_falsify_exits_by_its_verdict(cli, stones):
    for graph, expected in (("X -> Y; Z -> Y", 1), ("Z -> X; Z -> Y", 0), (CONFOUNDED, 3)):
        status, out, _ = cli("falsify", graph, stones, "--counts", "n", "--to", "json")
        assert status == expected
        conforming(json.loads(out))


def test_the_plot_shows_both_series_and_keeps_names_as_text(cli, stones):
    table = STONES | {"Z": [r"$\bad$"] * 4 + ["<b>"] * 4}
    found = doalg.estimate(CONFOUNDED, "E[Y | do(X), Z]", table, counts="n")
    figure = found.plot()
    figure.draw_without_rendering()
    points = {line.get_label(): list(line.get_xdata()) for line in figure.axes[0].lines}
    assert points["estimate, with 95% interval"] == [row.value for row in found.rows]
    assert points["naive association"] == [row.value for row in found.naive.rows]
    picture = cli("estimate", CONFOUNDED, EFFECT, stones, "--counts", "n", "--to", "svg")[1]
    assert ElementTree.fromstring(picture).tag.endswith("svg")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"seed": None}, "whole number"),
        ({"confidence": "95"}, "between 0 and 1"),
        ({"bootstrap": 100.5}, "replicates"),
        ({"weights": np.ones(8)}, "name of a column"),
        ({"policies": lambda z: 1}, "policies="),
    ],
)
def test_an_option_of_the_wrong_type_gets_its_mend(options, words):
    with pytest.raises(doalg.DoalgError, match=words):
        doalg.estimate(CONFOUNDED, "E[Y | do(X = g(Z))]", STONES, **{"counts": "n"} | options)


def test_no_plot_file_is_written_without_an_estimate(tmp_path, capsys):
    (table := tmp_path / "data.csv").write_text("X,Y\n0,0\n1,1\n")
    assert main(["estimate", "X -> Y; X <-> Y", EFFECT, str(table), "-o", str(tmp_path / "plot.svg")]) == 2
    assert "not identifiable" in capsys.readouterr().err
    assert not (tmp_path / "plot.svg").exists()
