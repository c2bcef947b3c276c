"""Estimates from one series or a panel."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import doalg
from doalg import DoalgError

CONFOUNDED = "Z -> X; {Z X Y} -> Y [lag=1]; Z -> Z [lag=1]; X -> X [lag=1]"
DRIFTING = "Z -> X; {Z X} -> Y [lag=1]; Z -> Z [lag=1]; U -> U [lag=1]; U -> Y; U [latent]"
ONE_STEP = "E[Y[t] | do(X[t-1]=1)] - E[Y[t] | do(X[t-1]=0)]"


def lasting(noise, memory):
    return lfilter([1], [1, -memory], noise, axis=0)


def panel(units, periods, seed=0, drift=0, carry=0.5, binary=True):
    """X raises the next Y by 1, and Y passes `carry` of itself on."""
    noise = np.random.default_rng(seed).normal(size=(4, periods + 100, units))
    z = lasting(noise[0], 0.5)
    x = 0.5 * z + noise[1]
    x = (x > 0).astype(int) if binary else x
    y = lasting(np.roll(x + z, 1, axis=0) + noise[2], carry) + drift * lasting(noise[3], 0.95)
    columns = {name: values[100:].ravel() for name, values in {"Z": z, "X": x, "Y": y}.items()}
    return pd.DataFrame(columns | {"time": np.arange(periods).repeat(units), "unit": np.tile(range(units), periods)})


SERIES, PANEL = panel(1, 400).drop(columns="unit"), panel(30, 12)


def estimated(table, **options):
    return doalg.estimate(CONFOUNDED, ONE_STEP, table, **{"time": "time"} | options)


@pytest.mark.parametrize(("units", "periods"), [(1, 1500), (40, 20)])
def test_intervals_cover_where_independent_rows_would_not(units, periods):
    covered = naive = 0
    for seed in range(20):
        table = panel(units, periods, seed, drift=1, carry=0)
        found = doalg.estimate(DRIFTING, "E[Y[t] | do(X[t-1]=1)]", table, time="time", unit="unit")
        covered += found.interval[0] <= 1 <= found.interval[1]
        naive += abs(found.value - 1) <= 2 * table.Y.std() / np.sqrt(table.X.sum())
    assert covered >= 17
    assert naive <= 14


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize(("query", "truth"), [(ONE_STEP, 1), (re.sub(r"=(.)", r"=\1, X[t-2]=\1", ONE_STEP), 1.5)])
def test_estimates_are_near_the_truth(query, truth, binary):
    found = doalg.estimate(CONFOUNDED, query, panel(1, 3000, binary=binary), time="time")
    low, high = found.interval
    assert abs(found.value - truth) < high - low < 0.7


def test_a_long_table_serves_an_unrolled_study_as_the_wide_one_does():
    graph, query = doalg.Graph(CONFOUNDED).unroll(3), "E[Y[2] | do(X[0]=1, X[1]=1)]"
    long = panel(300, 3).drop(index=[305, 610])
    wide = long.pivot(index="unit", columns="time")
    wide.columns = [f"{name}[{period}]" for name, period in wide.columns]
    staggered = long.assign(time=long.time + long.unit % 7).sample(frac=1, random_state=0)
    found = doalg.estimate(graph, query, staggered, time="time", unit="unit", drop_missing=True)
    assert found.rows == doalg.estimate(graph, query, wide, drop_missing=True).rows
    assert found.observations == 298
    with pytest.raises(DoalgError, match="drop_missing"):
        doalg.estimate(graph, query, long, time="time", unit="unit")


@pytest.mark.parametrize(
    ("times", "step"),
    [
        (1900 + 5 * np.arange(400), "5"),
        ((1990 + np.arange(400) / 12).round(3), "0.083"),
        (pd.date_range("2020-01-31", periods=400, freq="ME"), "one month"),
        (pd.date_range("1920-01-01", periods=400, freq="QS"), "3 months"),
        (pd.period_range("1920Q1", periods=400, freq="Q"), "one quarter"),
        (pd.period_range("1990-01", periods=400, freq="M").astype(str), "one month"),
        (pd.date_range("2024-01-01", periods=400, freq="W").date, "7 days"),
        (pd.date_range("2024-01-01", periods=400, tz="Europe/Paris"), "one day"),
        (pd.date_range("2024-03-25", periods=400, freq="h", tz="Europe/Paris"), "one hour"),
    ],
)
def test_the_order_of_rows_and_the_form_of_time_make_no_difference(times, step):
    found = estimated(SERIES.assign(time=times).sample(frac=1, random_state=0))
    assert found.rows == estimated(SERIES).rows
    assert f"a step of {step} in time" in found.notes[0]


def test_no_run_reaches_across_a_gap_or_into_another_unit():
    whole = estimated(SERIES)
    assert estimated(SERIES.drop(index=[100, 200, 201])).observations == whole.observations - 3 - 2 * 2
    assert "2 gaps" in estimated(SERIES.drop(index=[100, 200, 201])).notes[0]
    # Each unit starts just after the last one ends.
    found = estimated(PANEL.assign(time=PANEL.time + 12 * PANEL.unit), unit="unit")
    assert found.rows == estimated(PANEL, unit="unit").rows
    assert found.observations == 30 * 10
    # Two periods are enough here, and then no more are asked for.
    assert estimated(panel(200, 2), unit="unit").observations == 200
    assert "the 30 clusters of unit were sampled independently." in found.assumptions


def test_a_file_through_the_command_line(cli, tmp_path):
    PANEL.assign(time=pd.Timestamp("2024-01-01") + pd.to_timedelta(PANEL.time, "D")).to_csv(path := tmp_path / "p.csv")
    status, out, _ = cli("estimate", CONFOUNDED, ONE_STEP, path, "--time", "time", "--unit", "unit")
    assert (status, f"{estimated(PANEL, unit='unit').value:.4f}" in out) == (0, True)


def test_a_trend_is_pointed_out():
    assert "not stationary" in " ".join(estimated(SERIES.assign(Z=SERIES.Z + SERIES.time / 20)).notes)
    assert "not stationary" not in " ".join(estimated(SERIES).notes)


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (SERIES, {"time": None}, "name the column of times"),
        (SERIES, {"time": "day"}, "no column day"),
        (PANEL, {}, "Two rows have time=0. For a panel"),
        (pd.concat([PANEL, PANEL[-1:]]), {"unit": "unit"}, "Two rows have time=11 and unit=29"),
        (SERIES.assign(time=SERIES.time.where(SERIES.time > 0)), {}, "empty in 1 of the rows"),
        (SERIES.assign(time=SERIES.time.replace({7: 7.4}).astype(float)), {}, "equal periods"),
        (SERIES.assign(time=pd.date_range("2024", periods=400).strftime("%d/%m/%Y")), {}, "cannot place in time"),
        (SERIES.drop(columns="Z"), {}, "no column Z in"),
        (SERIES.assign(Z=SERIES.Z.where(SERIES.time != 9)), {}, r"Z\[t-1\] is missing in 1 .* cells or, if"),
        (SERIES[:10], {}, "too few"),
        (SERIES, {"method": "plug-in"}, "rows to be independent"),
        (SERIES, {"counts": "X"}, "`counts`"),
        (SERIES, {"adjust": "Z"}, "Z needs a period"),
        (SERIES, {"adjust": "Z[t-4]"}, "will not do"),
    ],
)
def test_refusals(table, options, words):
    with pytest.raises(DoalgError, match=words):
        estimated(table, **options)


def test_time_is_refused_without_lags():
    with pytest.raises(DoalgError, match="for a graph with lags"):
        doalg.estimate("X -> Y", "E[Y | do(X=1)]", SERIES, time="time")


def test_an_instrument_is_offered_and_used():
    z, u, e = np.random.default_rng(0).normal(size=(3, 2000))
    table = {"time": np.arange(2000), "Z": z, "X": (x := np.roll(z, 1) + u), "Y": np.roll(x + u, 1) + e}
    graph = "Z -> X -> Y [lag=1]; X <-> Y [lag=1]"
    with pytest.raises(DoalgError, match=r"Z\[t-2\] is an instrument"):
        doalg.estimate(graph, ONE_STEP, table, time="time")
    assert doalg.estimate(graph, ONE_STEP, table, time="time", method="instrument").value == pytest.approx(1, abs=0.1)


def test_a_few_units_with_hidden_traits_are_the_clusters():
    graph, covered = "X -> Y [lag=1]; U -> U [lag=1]; U -> Y; U [latent]", 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x = rng.integers(2, size=(1000, 3))
        y = np.roll(x, 1, axis=0) + rng.normal(size=x.shape) + 0.15 * rng.normal(size=3)
        table = {"X": x.ravel(), "Y": y.ravel(), "time": np.arange(1000).repeat(3), "unit": np.tile(range(3), 1000)}
        low, high = doalg.estimate(graph, "E[Y[t] | do(X[t-1]=1)]", table, time="time", unit="unit").interval
        covered += low <= 1 <= high
    assert covered >= 18
    passing = doalg.estimate(graph.replace("U -> U", "U -> Y"), ONE_STEP, table, time="time", unit="unit")
    assert "stretches of time" in str(passing)


def test_a_missed_visit_moves_and_hides_no_other():
    graph, query = doalg.Graph(CONFOUNDED).unroll(3), "E[Y[2]]"
    long = panel(60, 3)
    last = long[long.time == 2]
    for skipped in 0, 1:
        table = long[(long.time != skipped) | (long.unit % 2 == 0)]
        assert doalg.estimate(graph, query, table, time="time", unit="unit").value == pytest.approx(last.Y.mean())
    weighted = long.assign(w=(1 + long.unit % 3).where(long.time == 2))
    found = doalg.estimate(graph, query, weighted, time="time", unit="unit", weights="w")
    assert found.value == pytest.approx(np.average(last.Y, weights=1 + last.unit % 3))
    with pytest.raises(DoalgError, match="w has no periods, but it changes"):
        doalg.estimate(graph, query, long.assign(w=1 + long.time), time="time", unit="unit", weights="w")
