"""A graph's implications against data."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import doalg
from doalg.errors import DataError
from doalg.estimation.falsification import pearson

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
