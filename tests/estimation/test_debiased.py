"""The debiased estimator: it is the plug-in on discrete data, and finds the truth in curved, continuous worlds."""

from random import Random

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import doalg
from doalg.data.tables import Reading
from doalg.errors import DataError, DoalgError, PositivityError, QueryError
from doalg.estimation.debiasing.modelled import Modelling, modelled
from doalg.estimation.learning.learners import Learners
from doalg.estimation.results import Uncertainty
from doalg.estimation.sources import sources_of

EFFECT, BACK = "E[Y | do(X=1)] - E[Y | do(X=0)]", "A -> X -> Y; A -> Y"
POLICIES = {"g": lambda z: int(z > 0), "pi": lambda z: {0: 0.2, 1: 0.8} if z > 0 else {0: 0.6, 1: 0.4}}


def coin(random, score):
    return (random.logistic(size=len(score)) < score) * 1


def confounded(seed=0, rows=1000):
    random = np.random.default_rng(seed)
    a = random.normal(size=rows)
    x = coin(random, np.cos(2 * a) + a / 2)
    return pd.DataFrame({"A": a, "X": x, "Y": x + 2 * np.cos(2 * a) + random.normal(size=rows)})


def test_on_discrete_data_any_formula_gives_the_plug_in_and_its_influence_function():
    random, compared = Random(1), 0
    for seed in range(60):
        pairs = [(a, b) for i, a in enumerate("ABCY") for b in "ABCY"[i + 1 :]]
        edges = [
            f"{a} {arrow} {b}" for a, b in pairs for arrow, p in (("->", 0.7), ("<->", 0.2)) if random.random() < p
        ]
        graph, (z, x) = "; ".join([*"ABCY", *edges]), sorted(random.sample("ABC", 2))
        query = random.choice(
            [
                f"E[Y | do({z}=1, {x}=0)]",
                f"E[Y | do({z}=1), {x}=1]",
                f"P(Y=1 | do({x}=1)) / P(Y=1 | do({x}=0))",
                f"E[Y_{{{z}=1}} | {z}=0]",
                f"E[Y_{{{z}=1, {x}_{{{z}=0}}}}]",
                f"E[Y | do({x} ~ pi({z}))]",
            ]
        )
        if not isinstance(answer := doalg.identify(graph, query), doalg.Identified) or not answer.estimand.size:
            continue
        cells = np.array(list(np.ndindex(2, 2, 2, 2)))
        table = pd.DataFrame(cells.repeat(np.random.default_rng(seed).integers(60, 200, 16), axis=0), columns=[*"ABCY"])
        formula, options = answer.estimand, {"policies": POLICIES}
        found = estimated_as_it_stands(answer, table)
        at = {symbol.symbol: int(table[symbol.var].mode()[0]) for symbol in formula.any_value}
        assert found.value == pytest.approx(formula.evaluate(table, at=at, **options).value, abs=1e-3)
        influence = formula.influence()
        exact = influence.evaluate(table, at=at, **options)
        rows = table.iloc[found.workings.pool.places][list(exact.variables)].itertuples(index=False, name=None)
        expected = [*map({row.at: row.value for row in exact.rows}.get, rows)]
        assert found.workings.influence[0] * len(table) == pytest.approx(expected, rel=0.04, abs=0.03)
        compared += 1
    assert compared > 30


def estimated_as_it_stands(answer, table):
    sources = sources_of([(None, table)], list(table), Reading(), ())
    return modelled(answer.estimand, answer.query, sources, Modelling(Learners(), policies=POLICIES), Uncertainty())


def periods(random, rows, first=None, second=None):
    a, u, e, f = random.normal(size=(4, rows))
    x1 = coin(random, np.cos(2 * a)) if first is None else first
    level = x1 * a + u - 0.5 + e
    x2 = coin(random, np.tanh(level) + x1 / 2) if second is None else second(level)
    return {"A": a, "X1": x1, "L": level, "X2": x2, "Y": x1 + x2 * (1 + level) + np.cos(2 * a) + u + f}


def mediation(random, rows, direct=None, indirect=None, hidden=0):
    a, u, e, f = random.normal(size=(4, rows))
    x = coin(random, np.cos(2 * a) + hidden * u)
    m = 0.7 * (x if indirect is None else indirect) + np.abs(a) / 2 + e
    own = (1 - hidden) * (x if direct is None else direct)
    return {"A": a, "X": x, "M": m, "Y": own * (1 + m) + np.abs(m) + np.cos(2 * a) + hidden * u + f}


def dosed(random, rows, dose=None):
    a, e, f = random.normal(size=(3, rows))
    x = np.cos(2 * a) + e if dose is None else dose(a)
    return {"A": a, "X": x, "Y": np.sin(1.5 * x) + x * a + 2 * np.cos(2 * a) + f}


PERIODS = "A -> {X1 L X2 Y}; X1 -> {L X2 Y}; L -> {X2 Y}; X2 -> Y; L <-> Y"
WORLDS = {
    "two periods": (PERIODS, "E[Y | do(X1=1, X2=1)]", periods, {}, {"first": 1, "second": lambda level: 1}),
    "rule": (PERIODS, "E[Y | do(X1=0, X2 = g(L))]", periods, {}, {"first": 0, "second": lambda level: level > 0}),
    "random rule": (
        *(PERIODS, "E[Y | do(X1=0, X2 ~ pi(L))]", periods, {}),
        {"first": 0, "second": lambda level: np.where(level > 0, 0.8, 0.4)},
    ),
    "mediation": (
        "A -> {X M Y}; X -> {M Y}; M -> Y",
        "E[Y_{X=1, M_{X=0}}]",
        mediation,
        {},
        {"direct": 1, "indirect": 0},
    ),
    "front door": ("A -> {X M Y}; X -> M -> Y; X <-> Y", "E[Y | do(X=1)]", mediation, {"hidden": 1}, {"indirect": 1}),
    "dose": (BACK, "E[Y | do(X=1)]", dosed, {}, {"dose": lambda a: 1}),
    "dosing rule": (BACK, "E[Y | do(X = half(A))]", dosed, {}, {"dose": lambda a: a / 2}),
}


@pytest.mark.parametrize("name", WORLDS)
def test_intervals_cover_in_curved_worlds(name):
    graph, query, world, settings, actions = WORLDS[name]
    random, policies = np.random.default_rng(0), POLICIES | {"half": lambda a: a / 2}
    truth = world(random, 500_000, **settings, **actions)["Y"].mean()
    found = [doalg.estimate(graph, query, world(random, 1500, **settings), policies=policies) for _ in range(25)]
    assert sum(each.interval[0] < truth < each.interval[1] for each in found) >= 21
    assert np.mean([each.value for each in found]) == pytest.approx(truth, abs=0.06)
    assert np.median([np.diff(each.interval) for each in found]) < 0.5


def test_a_free_dose_gives_a_curve():
    found = doalg.estimate(BACK, "E[Y | do(X)]", dosed(np.random.default_rng(0), 8000))
    doses = np.array([row.at[0] for row in found.rows])
    assert (len(doses) >= 8, doses.min() < -1, doses.max() > 1) == (True, True, True)
    assert [row.value for row in found.rows] == pytest.approx(np.sin(1.5 * doses) + 2 * np.exp(-2), abs=0.2)


def test_missing_outcomes_and_a_second_population():
    table, random = confounded(rows=8000), np.random.default_rng(1)
    table["Y"] += table.X * table.A
    holed = table.assign(Y=table.Y.where(coin(random, 1 + table.A * table.X) == 1))
    assert doalg.estimate(BACK + "; {A X} -> R_Y", EFFECT, holed, missing="Y").value == pytest.approx(1, abs=0.1)
    tables = {"P(A, X, Y | T=1)": table, "P*(A)": {"A": random.normal(0.5, 0.8, 3000)}}
    carried = doalg.estimate(BACK + "; T -> A; T [population]", EFFECT.replace("E", "E*"), tables)
    assert carried.value == pytest.approx(1.5, abs=0.1)


def test_the_obstacle_is_named():
    random = np.random.default_rng(0)
    table = confounded().assign(W=random.normal(size=1000), Z=random.integers(2, size=1000))
    graph = "W -> Z -> X -> Y; W <-> X; W <-> Y; A -> {W Z X Y}"
    with pytest.raises(DataError, match=r"sum over A, which is continuous: the obstacle is 1 / .*P\(X=1"):
        doalg.estimate(graph, "E[Y | do(X=1)]", table)
    assert doalg.estimate(graph, "E[Y | do(X=1)]", table.assign(A=table.A > 0)).interval


@pytest.mark.parametrize("options", [{}, {"learner": RandomForestRegressor(5, min_samples_leaf=20)}, {"bootstrap": 20}])
def test_the_seed_alone_decides_the_result(options):
    table = confounded(rows=300)
    first, second = (doalg.estimate(BACK, EFFECT, t, **options) for t in (table, table.sample(frac=1, random_state=0)))
    assert first.rows == second.rows


def test_weights_reach_the_model_within_a_search_of_pipelines():
    table = confounded(rows=3000)
    table = table.assign(Y=table.Y + table.X * (table.index % 2) * 2, w=1 + 8 * (table.index % 2))
    search = GridSearchCV(make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [1]}, cv=KFold(2, shuffle=True))
    for learner in (search, make_pipeline(make_pipeline(Ridge()))):
        light, heavy = (
            doalg.estimate(BACK, EFFECT, table, learner=learner, method="regression", weights=w) for w in (None, "w")
        )
        assert heavy.value - light.value == pytest.approx(0.8, abs=0.2)
    with pytest.raises(QueryError, match="takes no sample_weight"):
        doalg.estimate(BACK, EFFECT, table, learner=KNeighborsRegressor(), weights="w")


def test_a_learner_never_predicts_its_own_rows():
    found = doalg.estimate(BACK, EFFECT, confounded(), learner=KNeighborsRegressor(1))
    assert found.interval[0] < 1 < found.interval[1]
    assert np.diff(found.interval) > 0.3


def test_wild_weights_are_refused_and_the_mend_works():
    options = {"method": "weighting"}
    with pytest.raises(PositivityError, match=r"too wild.*min_samples_leaf=50"):
        doalg.estimate(BACK, EFFECT, confounded(), propensity=RandomForestClassifier(10), **options)
    found = doalg.estimate(
        BACK, EFFECT, confounded(), propensity=RandomForestClassifier(10, min_samples_leaf=50), **options
    )
    assert found.value == pytest.approx(1, abs=0.3)


def test_half_an_estimator_has_an_interval_that_allows_for_its_bias():
    found = doalg.estimate(BACK, EFFECT, confounded(), method="regression", learner=LinearRegression())
    assert found.value > 1.5
    assert found.interval[0] < 1
    with pytest.raises(QueryError, match="Use a regressor"):
        doalg.estimate(BACK, EFFECT, confounded(), learner=LogisticRegression())


@pytest.mark.parametrize("query", ["P(Y=1 | do(X=1))", "E[Y | do(X=1)]"])
@pytest.mark.parametrize("method", ["plug-in", "doubly-robust"])
def test_no_events_is_not_certainty(query, method):
    table = {"X": [1, 0, 0], "Y": [0, 0, 1], "n": [40, 37, 3]}
    found = doalg.estimate("X -> Y", query, table, counts="n", method=method)
    assert found.value == found.interval[0] == 0
    assert 0.04 < found.interval[1] < 0.1
    nothing = doalg.estimate("X -> Y", EFFECT, table | {"Y": [0, 0, 0]}, counts="n", method=method)
    assert nothing.interval[0] < -0.03 < 0.03 < nothing.interval[1]


@pytest.mark.parametrize("discrete", [True, False])
def test_intervals_for_rare_outcomes_cover_and_stay_in_range(discrete):
    random, covered = np.random.default_rng(0), 0
    for _ in range(60):
        a = random.normal(size=400)
        x = coin(random, a / 2)
        table = {"A": a > 0 if discrete else a, "X": x, "Y": random.random(400) < 0.01}
        low, high = doalg.estimate(BACK, "E[Y | do(X=1)]", table).interval
        assert 0 <= low < high < 0.15
        covered += low < 0.01 < high
    assert covered >= 55


def test_a_ratio_is_on_the_log_scale():
    table = confounded(rows=60)
    found = doalg.estimate(BACK, EFFECT.replace("-", "/"), table.assign(Y=np.exp(table.Y / 2)))
    assert found.interval[0] * found.interval[1] == pytest.approx(found.value**2)


def test_thin_strata_go_to_a_model_and_ample_ones_do_not():
    random = np.random.default_rng(0)
    covariates = random.integers(2, size=(9, 2000))
    for count, method in ((2, "plug-in"), (9, "doubly robust")):
        table = {f"C{i}": covariates[i] for i in range(count)}
        score = covariates[:count].sum(axis=0) - count / 2
        x = coin(random, score / 2)
        found = doalg.estimate(
            f"{{{' '.join(table)}}} -> {{X Y}}; X -> Y",
            EFFECT,
            table | {"X": x, "Y": x + score + random.normal(size=2000)},
        )
        assert found.method.startswith(method)
        assert found.value == pytest.approx(1, abs=0.15)


def test_covariates_need_not_be_independent_just_because_no_edge_was_drawn():
    g = np.arange(400) % 2
    a, x = g ^ (np.arange(400) % 10 < 2), np.arange(400) // 10 % 2
    found = doalg.estimate("{G A} -> {X Y}; X -> Y", "E[Y | do(X=1), G=1]", {"G": g, "A": a, "X": x, "Y": x + a})
    assert found.value == pytest.approx(1.8)


def test_clusters_and_strata_give_the_survey_variance():
    random = np.random.default_rng(0)
    stratum, cluster = np.arange(240) // 80, np.arange(240) // 20 % 4
    y = 5 * stratum + random.normal(size=12).repeat(20) + random.normal(size=240)
    table = {"Y": y, "S": stratum, "C": cluster}
    found = doalg.estimate("dag { Y }", "E[Y]", table, cluster="C", strata="S")
    error = np.sqrt(y.reshape(3, 4, 20).mean(axis=2).var(axis=1, ddof=1).sum() / 4) / 3
    # Student's quantile has nine degrees of freedom at most, and fewer as the clusters' parts differ.
    assert found.value == pytest.approx(y.mean()) and 2.262 * error < found.interval[1] - found.value < 2.7 * error
    resampled = doalg.estimate("dag { Y }", "E[Y]", table, cluster="C", strata="S", bootstrap=200)
    assert 2.7 * error < np.diff(resampled.interval) < 5 * error


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cluster": "School"}, "no column School"),
        ({"cluster": ["A"]}, "name of one column"),
        ({"cluster": "One"}, "two clusters or more"),
        ({"strata": "A"}, "just one row"),
        ({"cluster": "Holed"}, "Holed is missing"),
        ({"cluster": "X", "method": "plug-in"}, "leave `method` out"),
    ],
)
def test_a_bad_design_is_refused(options, words):
    with pytest.raises(DoalgError, match=words):
        doalg.estimate(BACK, EFFECT, confounded(rows=100).assign(One=1, Holed=[None, *range(99)]), **options)


def test_a_band_holds_at_all_its_points_at_once():
    covered = 0
    for seed in range(30):
        rows = doalg.estimate(BACK, "E[Y | do(X)]", dosed(np.random.default_rng(seed), 800), confidence=0.9).rows
        covered += all(low < np.sin(1.5 * x) + 2 * np.exp(-2) < high for (x,), _, (low, high) in rows)
    assert covered >= 24


@pytest.mark.parametrize(
    "change", [lambda a: a * 1e-200, lambda a: a + 1e12, lambda a: np.exp(3 * a), lambda a: a.mask(a.index == 5, 1e7)]
)
def test_a_covariate_may_be_on_any_scale_or_hold_a_wild_value(change):
    table = confounded(rows=3000)
    found = doalg.estimate(BACK, EFFECT, table.assign(A=change(table.A)))
    assert found.value == pytest.approx(doalg.estimate(BACK, EFFECT, table).value, abs=0.03)


def test_a_ratio_whose_denominator_may_be_zero_has_no_interval():
    table, query = confounded(), EFFECT.replace("-", "/")
    table["Y"] -= 2 * np.exp(-2)
    with pytest.raises(DataError, match="may be 0"):
        doalg.estimate(BACK, query, table)
    assert doalg.estimate(BACK, query, table, bootstrap=0).interval is None


def test_a_policy_is_asked_for_in_the_users_words_and_may_read_what_its_choice_conditions():
    with pytest.raises(QueryError, match="lambda a: 1"):
        doalg.estimate(BACK, "E[Y | do(X = g(A))]", confounded())
    table = confounded().assign(B=confounded(1).A, C=confounded(2).X)
    found = doalg.estimate("B -> Y; C -> Y; B <-> Y; A -> {B Y}", "E[Y | do(C = g(B))]", table, policies=POLICIES)
    assert found.value == pytest.approx(table.Y.mean(), abs=0.15)
