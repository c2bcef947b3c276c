"""A graph's implications against data."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import doalg
from doalg.errors import DataError
from doalg.estimation.model_checks.falsification import pearson

CHAIN = "A -> Z -> B"


def chain(seed, rows=400, discrete="ABZ", leak=0.0):
    random = np.random.default_rng(seed)

    def node(name, drive):
        values = drive + random.normal(size=rows)
        return (values > 0.3).astype(int) if name in discrete else values

    a = node("A", 0)
    z = node("Z", a)
    return {"A": a, "Z": z, "B": node("B", z + leak * a)}


def test_the_statistics_moments_are_those_of_all_permutations():
    a, b = np.array([0, 0, 0, 1, 1, 2]), (0, 0, 1, 1, 1, 1)
    found = np.array([pearson([a, np.array(order)], np.ones(6)) for order in set(permutations(b))])
    assert found[0, 1:] == pytest.approx([found[:, 0].mean(), found[:, 0].var()])


@pytest.mark.parametrize("discrete", ["ABZ", "", "A", "Z"])
def test_a_true_graph_is_seldom_refuted_and_a_false_one_is(discrete):
    refuted = [bool(doalg.falsify(CHAIN, chain(seed, discrete=discrete), alpha=0.2).failed) for seed in range(100)]
    assert 8 <= sum(refuted) <= 32
    assert [str(check) for check in doalg.falsify(CHAIN, chain(0, discrete=discrete, leak=1)).failed] == ["A ⊥ B | Z"]


def test_a_dependence_that_cancels_across_strata_is_found():
    table = chain(0)
    noise = np.random.default_rng(1).random(400) < 0.2
    assert doalg.falsify(CHAIN, table | {"B": table["A"] ^ table["Z"] ^ noise}).status == "refuted"


def test_p_values_are_adjusted_for_their_number():
    random = np.random.default_rng(0)
    checks = doalg.falsify("A; B; C; D", {name: random.integers(2, size=200) for name in "ABCD"}).checks
    assert len(checks) == 6
    assert checks[0].adjusted == pytest.approx(min(1, 6 * checks[0].p_value))
    assert [check.adjusted for check in checks] == sorted(check.adjusted for check in checks)


def test_counts_give_what_their_rows_give():
    rows = pd.DataFrame(chain(0))
    counted = doalg.falsify(CHAIN, rows.value_counts().reset_index(), counts="count")
    assert counted.checks[0].p_value == pytest.approx(doalg.falsify(CHAIN, rows).checks[0].p_value)


def test_no_comparison_is_no_pass():
    assert doalg.falsify(CHAIN, {"A": [0, 1] * 9, "Z": [0, 1] * 9, "B": [0, 1] * 9}).status == "untested"
    assert doalg.falsify("A -> B", {"A": [0], "B": [0]}).status == "untested"


def test_a_node_needs_a_column_or_a_mark():
    with pytest.raises(DataError, match=r"U \[latent\]"):
        doalg.falsify(CHAIN + "; U -> B", chain(0))
    assert doalg.falsify(CHAIN + "; U -> B; U [latent]", chain(0)).status == "not refuted"


def test_a_node_without_a_column_is_noted_even_if_no_test_needs_it():
    assert "Z [latent]" in str(doalg.falsify("Z -> A -> B; Z -> B", {"A": [0, 1], "B": [0, 1]}))


SHARED = {
    "product": lambda u, v, noise: u * v + noise,
    "square times another": lambda u, v, noise: u**2 * v + noise,
    "sine": lambda u, v, noise: 2 * np.sin(3 * u) + v + noise,
    "growing noise": lambda u, v, noise: np.exp((u + v) / 2) * noise,
    "threshold": lambda u, v, noise: (u * v + noise > 0.5) * 1,
}


@pytest.mark.parametrize("mechanism", SHARED.values(), ids=SHARED)
def test_curved_causes_refute_no_true_graph_and_hide_no_false_one(mechanism):
    def refuted(seed, leak):
        u, v, a, b = np.random.default_rng(seed).normal(size=(4, 600))
        table = {"U": u, "V": v, "A": mechanism(u, v, a), "B": mechanism(u, v, b + leak * a)}
        return bool(doalg.falsify("U -> V; {U V} -> {A B}", table).failed)

    assert sum(refuted(seed, 0) for seed in range(30)) <= 4
    assert refuted(0, 1)


@pytest.mark.parametrize(
    "drive", [lambda a, z: a**2, lambda a, z: np.cos(2 * a), lambda a, z: a * z], ids=["square", "wave", "modified"]
)
@pytest.mark.parametrize("graph", ["A; B; Z [latent]", "Z -> {A B}"])
def test_a_dependence_without_correlation_is_found(drive, graph):
    a, z, noise = np.random.default_rng(0).normal(size=(3, 1000))
    assert doalg.falsify(graph, {"A": a, "Z": z, "B": drive(a, z) + noise}).status == "refuted"


@pytest.mark.parametrize("discrete", ["", "AZ"])
def test_the_order_of_the_rows_changes_no_p_value(discrete):
    rows = pd.DataFrame(chain(0, discrete=discrete))
    first, second = (doalg.falsify(CHAIN, table).checks[0].p_value for table in (rows, rows.sort_values("A")))
    assert first == second


def blanked(table, name, drive):
    seen = drive + np.random.default_rng(1).normal(size=len(drive)) > 0
    return table | {name: np.where(seen, table[name], np.nan)}


@pytest.mark.parametrize("drop_missing", [False, True])
def test_rows_are_not_dropped_where_that_opens_a_path(drop_missing):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 2000))
    table = blanked({"A": a, "B": b, "Y": a + b + noise}, "Y", 2 * (a + b))
    assert doalg.falsify("{A B} -> Y", pd.DataFrame(table).dropna()).status == "refuted"
    found = doalg.falsify("{A B} -> {Y R_Y}", table, drop_missing=drop_missing)
    assert found.status == "not refuted"
    assert {str(check): check.test for check in found.checks if check.given == ()} == {"A ⊥ B": "residual"}
    assert [check.test for check in found.checks if check.given] == ["none"]
    assert "no column" not in str(found)
    assert doalg.falsify("{A B} -> Y; A -> R_Y", table).status == "refuted"


def test_an_independence_is_tested_only_if_it_holds_among_the_complete_rows():
    table = chain(0, 3000, "")
    gappy = blanked(table, "Z", 2 * (table["A"] + table["B"]))
    found = doalg.falsify(CHAIN + "; {A B} -> Seen", gappy, missing="Z=Seen")
    assert found.status == "untested"
    assert "hidden by missing cells" in str(found)
    for leak, status in ((0, "not refuted"), (0.5, "refuted")):
        table = chain(0, 3000, "", leak)
        assert doalg.falsify(CHAIN + "; A -> R_Z", blanked(table, "Z", table["A"])).status == status


def test_another_separator_serves_where_the_first_has_gaps():
    table = chain(0, 3000, "")
    table |= {"C": table["B"] + np.random.default_rng(5).normal(size=3000)}
    for name in "ZB":
        graph = f"{CHAIN} -> C; {{A C}} -> R_{name}"
        found = doalg.falsify(graph, blanked(table, name, table["A"] + table["C"]))
        (check,) = [check for check in found.checks if (check.first, check.second) == ("A", "C")]
        assert name not in check.given
        assert check.p_value > 0.01


def test_gaps_that_the_graph_does_not_explain_are_still_refused():
    table = chain(0, 500, "")
    table = blanked(blanked(table, "Z", table["A"]), "B", np.ones(500))
    with pytest.raises(DataError, match="B is missing"):
        doalg.falsify(CHAIN + "; A -> R_Z", table)
    assert "Left out" in str(doalg.falsify(CHAIN + "; A -> R_Z", table, drop_missing=True))
    with pytest.raises(doalg.DoalgError, match="the graph has no indicator R_B"):
        doalg.falsify(CHAIN, table, missing="B")


def test_a_joint_threshold_of_the_conditions_is_no_dependence():
    *z, a, b = np.random.default_rng(0).normal(size=(5, 3000))
    jump = 4 * np.all(np.array(z) > 0, axis=0)
    table = dict(zip("UVW", z, strict=True)) | {"A": jump + a, "B": jump + b}
    graph = "{U V W} -> {A B}; U -> V -> W; U -> W"
    assert doalg.falsify(graph, table).status == "not refuted"
    assert doalg.falsify(graph, table | {"B": jump + b + a / 5}).status == "refuted"


def test_two_coincidences_of_rare_events_are_weak_evidence():
    def p_value(both):
        counts = [both, 6 - both, 6 - both, 188 + both]
        return doalg.falsify("A; B", {"A": [1, 1, 0, 0], "B": [1, 0, 1, 0], "n": counts}, counts="n").checks[0].p_value

    # Fisher's exact test gives 0.011 for two.
    assert p_value(2) > 0.005 and p_value(5) < 0.001


def test_skewed_columns_keep_the_level():
    def status(seed):
        random = np.random.default_rng(seed)
        columns = [*np.exp(random.normal(size=(3, 200))), *(random.random((3, 200)) < 0.1).astype(int)]
        return doalg.falsify("A; B; C; D; E; F", dict(zip("ABCDEF", columns, strict=True))).status

    assert [*map(status, range(40))].count("refuted") <= 3


def test_a_long_implication_leaves_the_verdicts_on_the_screen():
    long = "Z" * 200
    table = chain(0, leak=2.0)
    found = doalg.falsify(f"A -> {long} -> B", {"A": table["A"], long: table["Z"], "B": table["B"]})
    assert "fails" in str(found).splitlines()[2][:80]
