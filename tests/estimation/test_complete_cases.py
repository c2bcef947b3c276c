"""Estimates from data with gaps, by weighted complete cases."""

from itertools import product

import numpy as np
import pytest

import doalg
from doalg.errors import DataError, PositivityError
from doalg.estimation.debiasing.complete_cases import _over_patterns

EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"
# For each variable with gaps, the slopes of the log odds that it is seen. None is for drop-out.
MECHANISMS = {
    "on the outcome": {"A": {"Y": -0.5}, "B": {"X": 1, "C": 0.8}},
    "not at random": {"A": {"B": -1}, "B": {"A": -1}, "Y": {"A": -0.8, "X": 0.5}},
    "drop-out": {"A": {"C": -1}, "B": {"R_A": None, "A": -1}, "Y": {"R_B": None, "A": -0.7, "B": -0.5}},
    "odds ratios": {"A": {"B": -0.7}, "B": {"R_A": 1.5, "C": -0.7}, "C": {"R_B": 1.5, "A": -0.9}},
}


def study(mechanism, rows, seed=0):
    """The effect is 1 on average, and grows with A. The graph leaves out the edges among the covariates."""
    random, edges = np.random.default_rng(seed), ["{A B C} -> {X Y}; X -> Y"]
    shared = random.normal(size=rows)
    table = {name: 0.6 * shared + 0.8 * random.normal(size=rows) for name in "ABC"}
    table["X"] = 1 * (random.logistic(size=rows) < 0.3 * sum(table.values()))
    table["Y"] = 0.3 * sum(table.values()) + table["X"] * (0.7 + table["A"]) + random.normal(size=rows)
    for name, slopes in MECHANISMS[mechanism].items():
        score = sum(slope * (table[cause] - cause.startswith("R_")) for cause, slope in slopes.items() if slope)
        stayed = np.prod([table[cause] for cause, slope in slopes.items() if not slope], axis=0)
        table[f"R_{name}"] = stayed * (random.logistic(size=rows) < 1.7 + score)
        edges += [f"{cause} -> R_{name}" for cause in slopes]
    for name in MECHANISMS[mechanism]:
        table[name] = np.where(table.pop(f"R_{name}"), table[name], np.nan)
    return "; ".join(edges), table, list(MECHANISMS[mechanism])


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_the_weights_remove_the_bias_of_the_complete_cases(mechanism):
    graph, table, missing = study(mechanism, 20_000)
    found = doalg.estimate(graph, EFFECT, table, missing=missing, confidence=0.99)
    assert found.interval[0] < 1 < found.interval[1] < found.interval[0] + 0.2
    assert "weighted complete cases" in found.method
    assert "complete cases" in [each.rows for each in found.diagnostics.weightings]
    assert doalg.estimate("{A B C} -> {X Y}; X -> Y", EFFECT, table, drop_missing=True).value < 0.9


@pytest.mark.parametrize("mechanism", ["drop-out", "odds ratios"])
def test_the_influence_function_is_the_derivative_in_the_rows_weights(mechanism):
    """A row with gaps moves the estimate only through the models of the gaps."""
    graph, table, missing = study(mechanism, 5_000)
    table = {name: np.where(np.isnan(column), np.nan, column > 0) for name, column in table.items()}

    def estimated(weights):
        options = {"missing": missing, "weights": "W", "method": "doubly-robust"}
        return doalg.estimate(f"{graph}; A -> {{B C}}; B -> C", "E[B]", table | {"W": weights}, **options)

    found = estimated(np.ones(5_000))
    influence = np.empty(5_000)
    influence[found.workings.pool.places] = found.workings.influence[0]
    for rows in (np.isnan(table["B"]) & (table[name] == 1) for name in "AC"):
        slope = (estimated(1 + 0.01 * rows).value - found.value) / 0.01
        assert influence[rows].sum() == pytest.approx(slope, rel=0.1)
        assert abs(slope) > 0.001


def test_a_trial_and_a_survey_each_have_their_own_gaps():
    random, rows = np.random.default_rng(0), 20_000

    def sample(shift):
        z, x = random.normal(shift, size=rows), random.integers(2, size=rows)
        y = z + x * (1 + z) + random.normal(size=rows)
        return {"X": x, "Y": y, "Z": np.where(random.logistic(size=rows) < 1.5 - 0.5 * y, z, np.nan)}

    tables = {"P(Y, Z | do(X), T=1)": sample(0), "P*(X, Y, Z)": sample(0.5)}
    graph = "T [population]; T -> Z; Z -> {X Y}; X -> Y; X <-> Y; Y -> R_Z"
    found = doalg.estimate(graph, EFFECT.replace("E[", "E*["), tables, missing="Z", confidence=0.99)
    assert found.interval[0] < 1.5 < found.interval[1] < found.interval[0] + 0.3


def test_too_few_complete_cases_are_refused():
    graph, table, missing = study("not at random", 500)
    table["A"][:250], table["B"][245:] = np.nan, np.nan
    with pytest.raises(PositivityError, match="Only 0 of the rows have"):
        doalg.estimate(graph, EFFECT, table, missing=missing)


def test_an_indicator_that_is_coded_the_other_way_round_is_refused():
    graph, table, missing = study("not at random", 500)
    for column in 1 * np.isnan(table["A"]), np.where(np.isnan(table["A"]), "yes", "no"):
        with pytest.raises(DataError, match="R_A must be 1 where A is seen"):
            doalg.estimate(graph, EFFECT, table | {"R_A": column}, missing=missing)


def test_the_sum_over_patterns_is_that_of_listing_them():
    random = np.random.default_rng(0)
    odds = {frozenset(each): random.random(3) for each in ["a", "b", "c", "d", "ab", "bc", "ac", "ad", "abc"]}
    patterns = [{name for name, gap in zip("abcd", gaps, strict=True) if gap} for gaps in product((0, 1), repeat=4)]
    for absent in [frozenset(), *odds]:
        each = [
            np.prod([np.ones(3), *(odds[s] for s in odds if s <= gaps)], axis=0) for gaps in patterns if absent <= gaps
        ]
        assert _over_patterns(odds, absent) == pytest.approx(sum(each))
