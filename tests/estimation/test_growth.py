"""Work grows no faster than the study. It is counted, never timed."""

import numpy as np
import pytest

from doalg.estimation.learning.basis import Basis, inverse_root
from doalg.estimation.learning.smoother import Smoother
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
