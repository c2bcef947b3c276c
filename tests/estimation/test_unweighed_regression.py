"""The regression estimate without an interval fits no weights, and claims nothing that rests on them."""

import pytest

import doalg
from doalg.errors import PositivityError
from doalg.estimation import choices
from doalg.estimation.debiasing import debiased

EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"
SOIL = "S := Normal(0, 1); X := 0.5*S + Normal(0, 1) > 0; Y := 2*X + 0.8*S + Normal(0, 1)"
DOSE = "S := Normal(0, 1); X := 0.5*S + Normal(0, 1); Y := 2*X + 0.8*S + Normal(0, 1)"


@pytest.mark.parametrize("text", [SOIL, DOSE])
def test_the_number_is_the_same_without_weights(text, monkeypatch):
    model = doalg.SCM(text)
    table = model.sample(800, 0)
    full = doalg.estimate(model.graph, EFFECT, table, method="regression")
    monkeypatch.setattr(debiased, "density_ratios", lambda *_: pytest.fail("Weights were fitted."))
    monkeypatch.setattr(debiased.Smoother, "calibrated", lambda *_: pytest.fail("Weights were calibrated."))
    monkeypatch.setattr(choices.Estimation, "_beside_naive", lambda _, result, __: result)
    alone = doalg.estimate(model.graph, EFFECT, table, method="regression", bootstrap=0)
    assert alone.value == pytest.approx(full.value, abs=1e-12)
    assert alone.value == pytest.approx(2, abs=0.25)
    assert full.diagnostics.weightings
    assert not alone.diagnostics.weightings
    assert alone.diagnostics.covariates == full.diagnostics.covariates
    assert "overlap was not measured" in str(alone)
    assert "overlap was not measured" not in str(full)


def test_a_category_without_the_treatment_is_still_refused():
    table = {"Z": ["a", "a", "b", "b"] * 50, "X": [0, 1, 0, 0] * 50, "Y": [i / 7 for i in range(200)]}
    with pytest.raises(PositivityError, match="no row has X=1"):
        doalg.estimate("Z -> X -> Y; Z -> Y", EFFECT, table, method="regression", bootstrap=0)
