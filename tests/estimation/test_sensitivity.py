"""E-values on every scale, and when they are approximate."""

import numpy as np
import pytest

import doalg
from doalg.errors import QueryError
from doalg.estimation.sensitivity import e_value

GRAPH = "Z -> X -> Y; Z -> Y"
A, B = "E[Y | do(X=1)]", "E[Y | do(X=0)]"


def study(continuous, rows=2000):
    random = np.random.default_rng(0)
    z = random.random(rows) if continuous else random.integers(0, 2, rows)
    x = (random.random(rows) < 0.3 + 0.4 * z) * 1
    return {"Z": z, "X": x, "Y": (random.random(rows) < 0.05 * (1 + z) * (1 + 3 * x)) * 1}


def sensitivity(query, table, **options):
    return doalg.estimate(GRAPH, query, table, sensitivity=True, **options).sensitivity


@pytest.mark.parametrize("continuous", [False, True])
def test_two_values_give_the_risk_ratios_e_value_on_any_scale_and_in_any_coding(continuous):
    table = study(continuous)
    ratio = doalg.estimate(GRAPH, f"{A} / {B}", table)
    expected = pytest.approx([e_value(ratio.value), e_value(ratio.interval[0])], rel=0.03)
    odds = f"({A} / (1 - {A})) / ({B} / (1 - {B}))"
    found = [sensitivity(query, table) for query in (f"{A} / {B}", f"{B} / {A}", f"{A} - {B}", f"1 - {A} / {B}", odds)]
    found += [sensitivity(f"{A} - {B}", table | {"Y": 5 * table["Y"] + shift}) for shift in (1, -2.5)]
    worded = table | {"Y": np.array(["no", "yes"])[table["Y"]]}
    found.append(sensitivity('P(Y="yes" | do(X=1)) / P(Y="yes" | do(X=0))', worded))
    for each in found:
        assert (each[:2], each.approximations) == (expected, ())
        assert each.robustness_value == pytest.approx(found[0].robustness_value)


def test_a_difference_of_a_measure_is_approximate_and_a_ratio_of_counts_is_not():
    table = study(True)
    table["Y"] = np.random.default_rng(1).poisson(1 + table["X"] + table["Z"])
    assert "Approximate: Y has more than two values" in str(sensitivity(f"{A} - {B}", table))
    found = doalg.estimate(GRAPH, f"{A} / {B}", table, sensitivity=True)
    assert (found.sensitivity.e_value, found.sensitivity.approximations) == (e_value(found.value), ())


def test_clusters_count_against_the_interval():
    random, school = np.random.default_rng(0), np.arange(2000) % 20
    table = {"Z": random.normal(size=2000), "X": school % 2, "School": school}
    table["Y"] = 0.3 * table["X"] + np.linspace(-1.5, 1.5, 20)[school] + random.normal(size=2000)
    plain, clustered = (sensitivity(f"{A} - {B}", table, cluster=name) for name in (None, "School"))
    assert clustered.robustness_value == plain.robustness_value
    assert clustered.robustness_value_interval == 0 < plain.robustness_value_interval
    assert "clusters" in clustered.approximations[-1]


@pytest.mark.parametrize("query", [f"{A} + {B}", f"{A} - 2 * {B}", A])
def test_a_query_without_a_null_has_no_sensitivity(query):
    with pytest.raises(QueryError, match="ratio or a difference"):
        sensitivity(query, study(False))
