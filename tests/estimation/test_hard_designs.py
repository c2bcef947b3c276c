"""Studies that a smooth model of independent rows gets wrong, and those in which the data hold no comparison."""

import numpy as np
import pytest

import doalg
from doalg.errors import DataError, PositivityError, QueryError
from doalg.estimation.output.plot import svg

GRAPH = "Z -> X -> Y; Z -> Y; W -> X; W -> Y"
EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"


@pytest.mark.parametrize("whole", [False, True])
def test_a_jump_in_both_treatment_and_outcome_is_adjusted_for(whole):
    random, size = np.random.default_rng(0), 20_000
    age = random.integers(20, 90, size) if whole else random.uniform(20, 90, size)
    w, x = random.normal(size=size), (random.random(size) < 0.2 + 0.55 * (age >= 65)).astype(int)
    table = {"Z": age, "W": w, "X": x, "Y": x + 6 * (age >= 65) + w + random.normal(size=size)}
    found = doalg.estimate(GRAPH, EFFECT, table)
    assert found.value == pytest.approx(1, abs=0.05)
    assert doalg.estimate(GRAPH, EFFECT, table | {"Z": 7 - 12 * age}).value == pytest.approx(found.value, abs=1e-6)


def test_a_covariate_of_whole_clusters_does_not_fit_their_noise():
    found = []
    for seed in range(40):
        random, home = np.random.default_rng(seed), np.arange(600) // 25
        z, shared, w = random.normal(size=24), random.normal(size=24), random.normal(size=600)
        x = (random.logistic(size=24) < z / 2).astype(int)
        y = (x + z + shared)[home] + w + random.normal(size=600)
        table = {"Z": z[home], "W": w, "X": x[home], "Y": y, "home": home}
        found.append(doalg.estimate(GRAPH, EFFECT, table, cluster="home"))
    assert np.sqrt(np.mean([(each.value - 1) ** 2 for each in found])) < 0.7
    assert sum(each.interval[0] <= 1 <= each.interval[1] for each in found) >= 35


@pytest.mark.parametrize("method", ["auto", "doubly-robust"])
def test_a_common_combination_of_categories_without_an_arm_is_refused(method):
    random = np.random.default_rng(0)
    z, w, x = random.integers(2, size=(3, 1000))
    table = {"Z": z, "W": w, "X": x * (1 - z * w), "Y": random.normal(size=1000)}
    with pytest.raises(PositivityError, match="X=1, W=1, Z=1"):
        doalg.estimate(GRAPH, EFFECT, table, method=method)


def test_a_dose_must_vary_given_its_covariates():
    z, w, spread, noise = np.random.default_rng(0).normal(size=(4, 1500))

    def estimated(scale):
        x = z + w + scale * spread
        return doalg.estimate(GRAPH, EFFECT, {"Z": z, "W": w, "X": x, "Y": 2 * x + z + noise})

    with pytest.raises(PositivityError, match="X is all but fixed by W and Z"):
        estimated(0)
    assert any("Overlap is poor: given W and Z" in note for note in estimated(0.3).notes)
    assert not estimated(2).notes
    assert estimated(2).value == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"confidence": 95}, "confidence"),
        ({"method": "magic"}, "method"),
        ({"bootstrap": 3}, "bootstrap"),
        ({"seed": -1}, "seed"),
        ({"method": "plug-in", "adjust": "Z"}, "adjust"),
        ({"categorical": "Z", "continuous": "Z"}, "continuous"),
    ],
)
def test_an_option_that_cannot_be_followed_is_named(options, field):
    table = dict(zip("ZWXY", np.random.default_rng(0).integers(2, size=(4, 200)), strict=True))
    with pytest.raises(QueryError) as caught:
        doalg.estimate(GRAPH, EFFECT, table, **options)
    assert caught.value.field == field


def test_a_plot_is_the_same_file_each_time():
    table = dict(zip("ZWXY", np.random.default_rng(0).integers(2, size=(4, 200)), strict=True))
    found = doalg.estimate(GRAPH, EFFECT, table)
    assert svg(found.plot()) == svg(found.plot())


def test_policies_that_the_query_cannot_use_are_noted():
    table = dict(zip("ZWXY", np.random.default_rng(0).integers(2, size=(4, 200)), strict=True))
    policies = {"g": {0: 1, 1: 0}}
    assert "`policies` was not used" in doalg.estimate(GRAPH, EFFECT, table, policies=policies).notes[-1]
    assert not doalg.estimate(GRAPH, "E[Y | do(X = g(Z))]", table, policies=policies).notes


def test_a_gap_in_the_doses_is_not_filled_in():
    z, w, side, spread, noise = np.random.default_rng(0).normal(size=(5, 1500))
    x = 3 * np.sign(side) + 0.3 * spread
    table = {"Z": z, "W": w, "X": x, "Y": 3 * np.cos(x) + z + noise}
    with pytest.raises(PositivityError, match="X=0 lies in a gap"):
        doalg.estimate(GRAPH, "E[Y | do(X=0)]", table)
    doses = [row.at[0] for row in doalg.estimate(GRAPH, "E[Y | do(X)]", table).rows]
    assert {-3, 3} <= set(doses)
    assert min(map(abs, doses)) >= 1


@pytest.mark.parametrize("form", ["{}", "100 * ({})", "1 - {}"])
def test_a_denominator_that_may_be_zero_is_refused_wherever_it_stands(form):
    z, w, side, noise = np.random.default_rng(0).normal(size=(4, 500))
    x, query = (side > 0).astype(int), form.format("E[Y | do(X=1)] / E[Y | do(X=0)]")
    with pytest.raises(DataError, match="may be 0"):
        doalg.estimate(GRAPH, query, {"Z": z, "W": w, "X": x, "Y": x + z + noise})
    assert doalg.estimate(GRAPH, query, {"Z": z, "W": w, "X": x, "Y": 2 + x + z + noise}).interval


def test_a_dose_follows_a_curve_that_bends_often():
    z, w, spread, noise = np.random.default_rng(0).normal(size=(4, 2000))
    x = z + 2.5 * spread
    table = {"Z": z, "W": w, "X": x, "Y": 2 * np.cos(2 * x) + z + 0.3 * noise}
    assert doalg.estimate(GRAPH, EFFECT, table).rows[0].value == pytest.approx(2 * np.cos(2) - 2, abs=0.15)
