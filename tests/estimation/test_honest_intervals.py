"""Where the data say little, an interval is wide or refused: weak instruments, few clusters, poor overlap."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import doalg
from doalg.errors import DataError, PositivityError

EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"
CONFOUNDED = "{Z W} -> {X Y}; X -> Y"
BY_INSTRUMENT = [{"method": "instrument"}, {"assume": "linear"}]


def covers(found, truth=1):
    return found.interval[0] <= truth <= found.interval[1]


def treated(random, scores):
    return (random.logistic(size=len(scores)) < scores).astype(int)


def instrumented(seed, count, strength, rows=500):
    random = np.random.default_rng(seed)
    z, (u, noise) = random.normal(size=(count, rows)), random.normal(size=(2, rows))
    x = z.sum(axis=0) * np.sqrt(strength / rows) + u
    table = {f"Z{i}": column for i, column in enumerate(z)}
    return f"{{{' '.join(table)}}} -> X -> Y; X <-> Y", EFFECT, table | {"X": x, "Y": x + u + noise / 2}


@pytest.mark.parametrize("options", BY_INSTRUMENT)
def test_the_interval_of_an_instrument_is_that_of_anderson_and_rubin(options):
    graph, query, table = instrumented(0, 1, 10)
    z = table["Z0"] - table["Z0"].mean()
    for end in doalg.estimate(graph, query, table, **options).interval:
        rest = table["Y"] - end * table["X"]
        slope = z @ rest / (z @ z)
        error = np.linalg.norm(z * (rest - rest.mean() - slope * z)) / (z @ z)
        assert abs(slope / error) == pytest.approx(1.96, abs=0.02)


@pytest.mark.parametrize("options", BY_INSTRUMENT)
def test_an_instrument_that_may_do_nothing_gives_no_interval(options):
    with pytest.raises(DataError, match="no finite interval"):
        doalg.estimate(*instrumented(0, 1, 0), **options)
    assert doalg.estimate(*instrumented(0, 1, 0), bootstrap=0, **options).interval is None


@pytest.mark.parametrize("options", BY_INSTRUMENT)
def test_many_weak_instruments_leave_no_bias(options):
    # Two-stage least squares is off by 0.2 here.
    found = [doalg.estimate(*instrumented(seed, 12, 4), **options) for seed in range(15)]
    assert np.median([each.value for each in found]) == pytest.approx(1, abs=0.1)
    assert sum(map(covers, found)) >= 13 and sum("disagree" in str(each) for each in found) <= 2


def clustered(seed, sizes, treated_clusters):
    random, cluster = np.random.default_rng(seed), np.arange(len(sizes)).repeat(sizes)
    x = (cluster < treated_clusters).astype(int)
    return {"X": x, "Y": x + random.normal(size=len(sizes))[cluster] + random.normal(size=len(x)), "C": cluster}


@pytest.mark.parametrize("options", [{}, {"assume": "linear"}])
@pytest.mark.parametrize(("sizes", "treated_clusters"), [([10] * 30, 3), ([200] + [10] * 19, 10)])
def test_a_few_clusters_that_make_the_error_widen_the_interval(sizes, treated_clusters, options):
    # The usual cluster-robust interval covers about 80% of the time in the first design, and 60% in the second.
    tables = (clustered(seed, sizes, treated_clusters) for seed in range(40))
    assert sum(covers(doalg.estimate("X -> Y", EFFECT, table, cluster="C", **options)) for table in tables) >= 36


@pytest.mark.parametrize("options", [{}, {"assume": "linear"}])
def test_one_treated_cluster_is_refused(options):
    with pytest.raises(DataError, match="two clusters or more"):
        doalg.estimate("X -> Y", EFFECT, clustered(0, [10] * 30, 1), cluster="C", **options)


@pytest.mark.parametrize("rounded", [False, True])
def test_a_small_arm_gets_about_the_interval_of_welch(rounded):
    x = (np.arange(100) < 8).astype(int)
    y = x + np.random.default_rng(0).normal(size=100)
    y = y.round() if rounded else y
    found = doalg.estimate("X -> Y", EFFECT, {"X": x, "Y": y}, bootstrap=10_000)
    welch = stats.ttest_ind(y[:8], y[8:], equal_var=False).confidence_interval()
    assert found.method == "plug-in" and 0.95 < np.ptp(found.interval) / np.ptp(welch) < 1.3


def test_the_interval_allows_for_extrapolation():
    random = np.random.default_rng(0)
    z, w, noise = random.normal(size=(3, 2000))
    x, gains = treated(random, z) * (z > -1), 1 + 2.5 * np.minimum(z + 0.8, 0) ** 2
    found = doalg.estimate(CONFOUNDED, EFFECT, {"Z": z, "W": w, "X": x, "Y": x * gains + z + noise})
    assert found.value < gains.mean() - 0.2 and covers(found, gains.mean())
    assert "where a model extrapolates" in str(found)


def test_whole_numbers_may_be_codes():
    random = np.random.default_rng(0)
    z, quality, (w, noise) = random.integers(40, size=2000), random.normal(size=40), random.normal(size=(2, 2000))
    x = treated(random, 0.8 * quality[z] + w / 2)
    table = {"Z": z, "W": w, "X": x, "Y": x + quality[z] + w + noise}
    assert doalg.estimate(CONFOUNDED, EFFECT, table).value == pytest.approx(1, abs=0.12)
    assert doalg.estimate(CONFOUNDED, EFFECT, table, continuous="Z").value > 1.2


def test_weights_follow_a_policy_that_reads_nothing():
    table = {"X": [0, 0, 0, 1] * 10, "Y": [0, 0, 0, 1] * 10}
    policies = {"pi": lambda: {0: 0.1, 1: 0.9}}
    found = doalg.estimate("X -> Y", "E[Y | do(X ~ pi())]", table, policies=policies, method="weighting")
    assert found.value == pytest.approx(0.9)


@pytest.mark.parametrize(("hidden", "faint", "refusal"), [("U V", 0.1, "no finite"), ("U", 1, "in 2 directions")])
def test_proxies_that_miss_a_hidden_cause_are_refused(hidden, faint, refusal):
    random = np.random.default_rng(0)
    u, v, *noise = random.normal(size=(7, 1000))
    x = treated(random, u + v)
    table = {"X": x, "Y": x + u + v + noise[0], "Z": u + noise[1], "Z2": u + noise[2], "W": u + noise[3]}
    graph = "".join(f"{name} [latent]; " for name in hidden.split()) + f"{{{hidden}}} -> {{X Y Z Z2 W W2}}; X -> Y"
    with pytest.raises(DataError, match=refusal):
        doalg.estimate(graph, EFFECT, table | {"W2": u + faint * v + noise[4]}, assume="proxies({Z, Z2}, {W, W2})")


def test_a_series_too_short_for_its_error_gives_no_interval():
    random = np.random.default_rng(0)
    x, drift = random.integers(2, size=200), random.normal(size=200).cumsum()
    graph, table = "U [latent]; U -> U [lag=1]; U -> Y; X -> Y", {"X": x, "Y": x + drift, "Day": np.arange(200)}
    with pytest.raises(DataError, match="error of this estimate lasts"):
        doalg.estimate(graph, "E[Y[t] | do(X[t]=1)]", table, time="Day")
    assert covers(doalg.estimate(graph, "E[Y[t] | do(X[t]=1)] - E[Y[t] | do(X[t]=0)]", table, time="Day"))


def test_an_instrument_is_valid_given_a_curve_in_its_covariate():
    w, u, *noise = np.random.default_rng(0).normal(size=(4, 1000))
    z = w**2 / 2 + noise[0]
    table = {"W": w, "Z": z, "X": z + u, "Y": z + 2 * u + w**2 + noise[1]}
    found = doalg.estimate("W -> {Z Y}; Z -> X -> Y; X <-> Y", EFFECT, table, method="instrument")
    assert found.value == pytest.approx(1, abs=0.1) and covers(found)


def test_categories_are_no_scale_unless_the_user_says_so():
    x = np.arange(30) % 3
    table = pd.DataFrame({"X": pd.Categorical(x), "Y": 2 * x + np.arange(30) % 2})
    with pytest.raises(DataError, match="X has 3 categories"):
        doalg.linear("X -> Y").estimate(table)
    assert doalg.linear("X -> Y").estimate(table, continuous="X")["X", "Y"].value == pytest.approx(2)


def test_what_the_graph_alone_gives_needs_no_model():
    table = clustered(0, [5] * 8, 4) | {"M": np.arange(40) % 2}
    assert doalg.estimate("X -> M; Y", "E[Y_{X=1, M_{X=0}}] - E[Y_{X=0}]", table, cluster="C").interval == (0, 0)


def test_one_row_that_stands_for_many_widens_the_interval():
    z, x = np.maximum(np.arange(1500) // 44 - 9, 0), np.arange(1500) % 2
    x[2:440] = 0
    y = x + np.random.default_rng(0).normal(size=1500)
    y[1] = 1
    found = doalg.estimate("Z -> {X Y}; X -> Y", EFFECT, {"Z": z, "X": x, "Y": y})
    # Counting gives a width of 0.2, as if the one treated row with Z=0 were its stratum's true mean.
    assert np.ptp(found.interval) > 0.5


def test_a_shock_to_all_units_is_no_less_uncertain_for_their_number():
    random, (unit, day) = np.random.default_rng(0), np.divmod(np.arange(800), 20)
    shocks, x = random.normal(size=20), random.integers(2, size=800)
    table = {"X": x, "Y": x + shocks[day] + random.normal(size=800), "Unit": unit, "Day": day}
    found = doalg.estimate("X -> X [lag=1]; X -> Y", "E[Y[t] | do(X[t]=1)]", table, time="Day", unit="Unit")
    assert 0.9 < np.ptp(found.interval) / (2 * 1.96 * shocks.std() / np.sqrt(20)) < 2


def test_complete_cases_cannot_stand_for_a_group_that_has_none():
    random, group = np.random.default_rng(0), np.arange(1200) % 6
    z, noise = random.normal(size=(2, 1200))
    x = treated(random, z / 2)

    def estimated(unseen):
        table = {"Z": np.where(unseen, np.nan, z), "G": group, "X": x, "Y": x * (1 + 3 * (group == 0)) + z + noise}
        return doalg.estimate("Z -> {X Y}; X -> Y; G -> {Y R_Z}", EFFECT, table, missing="Z")

    found = estimated(group == 0)
    assert found.value < 1.2 and covers(found, 1.5) and "lies beyond every row with R_Z=1" in str(found)
    with pytest.raises(PositivityError, match="beyond every row with R_Z=1"):
        estimated(group < 2)
