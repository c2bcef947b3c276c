"""Work grows no faster than the study. It is counted, never timed."""

from unittest.mock import Mock

import numpy as np
import pytest

import doalg
from doalg.data.delimited import Delimited
from doalg.errors import LimitError, QueryError
from doalg.estimation.counting import contraction
from doalg.estimation.learning import learners
from doalg.estimation.learning.basis import Basis, inverse_root
from doalg.estimation.learning.smoother import Smoother
from doalg.estimation.model_checks import dependence
from doalg.estimation.samples import Variate


def covariates(count, rows):
    return [Variate(f"Z{i}", row) for i, row in enumerate(np.random.default_rng(0).normal(size=(count, rows)))]


@pytest.mark.parametrize("size", [1, 49, 203])
def test_the_root_squares_to_the_inverse(size):
    rows = np.random.default_rng(size).normal(size=(size, 2 * size))
    root = inverse_root(rows @ rows.T)
    assert root.T @ root @ rows @ rows.T == pytest.approx(np.eye(size), abs=1e-9)


def test_many_covariates_take_few_functions_each():
    inputs = covariates(200, 2000)
    assert len(Basis(inputs, inputs[0].values).groups) < 4 * len(inputs)


def test_the_one_covariate_that_bends_keeps_its_curve_among_many():
    inputs = covariates(125, 1500)
    wave = np.cos(2.2 * inputs[-1].values)
    mean = wave + sum(column.values for column in inputs[:60])
    target = mean + np.random.default_rng(1).normal(0, 0.1, len(wave))
    assert np.var(Smoother(inputs, target, np.ones(len(wave))).fitted - mean) < 0.05 * wave.var()


def follow_up(periods, memory):
    """A graph in which each node has the `memory` nodes before it as causes, and always against never treated."""
    order = [*(f"{name}{period}" for period in range(periods) for name in "LA"), "Y"]
    graph = "; ".join(f"{a} -> {b}" for i, a in enumerate(order) for b in order[i + 1 : i + 1 + memory])
    return graph, " - ".join(f"E[Y | do({', '.join(f'{a}={arm}' for a in order[1::2])})]" for arm in (1, 0))


def test_a_contrast_over_many_periods_is_summed_arm_by_arm(monkeypatch):
    graph, query = follow_up(12, 2)
    graph += "".join(f"; L{period} -> Y" for period in (0, 1))
    names = doalg.Graph(graph).nodes
    table = dict(zip(names, np.random.default_rng(0).integers(2, size=(len(names), 400)), strict=True))
    estimand = doalg.identify(graph, query).estimand
    arms = [float(doalg.identify(graph, arm).estimand.evaluate(table)) for arm in query.split(" - ")]
    monkeypatch.setattr(contraction, "ROWS", 100)
    assert float(estimand.evaluate(table)) == pytest.approx(arms[0] - arms[1])


def test_models_serve_where_the_counts_are_too_many(monkeypatch):
    monkeypatch.setattr(contraction, "ROWS", 1)
    z, x, y = np.random.default_rng(0).integers(2, size=(3, 200))
    found = doalg.estimate("Z -> {X Y}; X -> Y", "E[Y | do(X=1)]", {"Z": z, "X": x, "Y": y})
    assert found.method.startswith("doubly robust")


def test_a_file_is_parsed_once_for_a_model(tmp_path, monkeypatch):
    reads = Mock(side_effect=Delimited._at_once)
    monkeypatch.setattr(Delimited, "_at_once", lambda *arguments: reads(*arguments))
    rows = (f"{z},{int(x > 0)},{y}" for z, x, y in np.random.default_rng(0).normal(size=(100, 3)))
    (path := tmp_path / "table.csv").write_text("\n".join(["Z,X,Y", *rows]))
    doalg.estimate("Z -> {X Y}; X -> Y", "E[Y | do(X=1)]", path)
    assert reads.call_count == 1


def test_an_influence_function_that_is_too_long_is_refused_before_it_is_derived(monkeypatch):
    graph, query = follow_up(8, 16)
    monkeypatch.setattr("doalg.expr.influence.MOST_NAMES", 500)
    monkeypatch.setattr("doalg.expr.influence._summand", Mock(side_effect=AssertionError))
    with pytest.raises(LimitError, match="names in an influence function"):
        doalg.identify(graph, query).estimand.influence()


def test_tests_without_conditions_rank_each_column_once(monkeypatch):
    table = {column.name: column.values for column in covariates(12, 100)}
    monkeypatch.setattr(dependence, "_bent", ranked := Mock(side_effect=dependence._bent))
    assert len(doalg.falsify("; ".join(table), table).checks) == 66
    assert ranked.call_count == 12


def test_only_a_test_that_might_fail_is_made_again(monkeypatch):
    table = {column.name: column.values for column in covariates(14, 120)}
    monkeypatch.setattr(dependence, "_bumps", again := Mock(side_effect=dependence._bumps))
    checks = doalg.falsify(f"Z0 -> Z1; {{Z0 Z1}} -> {{{' '.join([*table][2:])}}}", table).checks
    assert again.call_count < 4 < sum(check.p_value < 0.2 for check in checks)


@pytest.fixture
def fits(monkeypatch):
    monkeypatch.setattr(learners, "Smoother", counted := Mock(side_effect=Smoother))
    return counted


def cohort():
    a, b, c, d, x, y = np.random.default_rng(0).normal(size=(6, 400))
    return {"A": a, "B": b, "C": c, "G": 1 * (d > 0), "X": 1 * (x > 0), "Y": 1 * (y > 0)}


def test_sensitivity_fits_no_model_again(fits):
    doalg.estimate("A -> {X Y}; X -> Y", "E[Y | do(X=1)] - E[Y | do(X=0)]", cohort(), sensitivity=True)
    assert fits.call_count == 3


def test_effects_by_group_are_those_of_each_group_alone():
    graph, query = "G -> {A B}; {A B G} -> X; {A B C X} -> Y", "E[Y | do(X=1), G{0}] - E[Y | do(X=0), G{0}]"
    together = doalg.estimate(graph, query.format(""), cohort())
    assert together.method == "doubly robust adjustment for C, A and B"
    for level in 0, 1:
        assert together.at(G=level).value == pytest.approx(
            doalg.estimate(graph, query.format(f"={level}"), cohort()).value
        )
    with pytest.raises(QueryError, match="one group at a time"):
        doalg.estimate("G -> Y; A -> X -> Y; X <-> Y", query.format(""), cohort(), method="instrument")
