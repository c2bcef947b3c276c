"""Fitting scikit-learn learners, which stay as the user gave them: each fit is of a clone."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from doalg.data.keys import Floats, Ints
from doalg.errors import DataError, QueryError
from doalg.estimation.linear import side_by_side, solver
from doalg.extras import require

FOLDS = 5


def _fitted(learner: Any, features: Floats, target: Floats | Ints, weights: Floats) -> Any:
    require("A learner", "sklearn")
    from sklearn.base import clone
    from sklearn.pipeline import Pipeline

    try:
        model = clone(learner)
    except TypeError:
        raise QueryError(f"{learner!r:.60} is not a scikit-learn learner, such as RandomForestRegressor().") from None
    last = f"{model.steps[-1][0]}__" if isinstance(model, Pipeline) else ""
    options = {f"{last}sample_weight": weights / weights.mean()} if np.ptp(weights) else {}
    try:
        return model.fit(features, target, **options)
    except (TypeError, ValueError) as error:
        raise DataError(f"{type(learner).__name__} could not be fitted to these data: {error}") from error


def regressor(learner: Any, features: Floats, target: Floats, weights: Floats) -> Callable[[Floats], Floats]:
    """The mean of the target as a function of the features: by least squares, unless there is a learner."""
    if learner is None or not features.shape[1] or not np.ptp(target):
        design = side_by_side(np.ones(len(target)), features)
        coefficients = solver(design, weights) @ ((weights * target) @ design)
        return lambda new: coefficients[0] + new @ coefficients[1:]
    model = _fitted(learner, features, target, weights)
    if hasattr(model, "predict_proba"):
        return lambda new: np.asarray(model.predict_proba(new) @ model.classes_.astype(float), float)
    if hasattr(model, "classes_"):
        raise QueryError(f"{type(learner).__name__} gives classes, not means. Use a regressor.")
    return lambda new: np.asarray(model.predict(new), float).ravel()


def classifier(learner: Any, features: Floats, arms: Ints, weights: Floats) -> Callable[[Floats], Floats]:
    """Each arm's probability as a function of the features: by logistic regression, unless there is a learner."""
    if not features.shape[1] or not arms.any():
        return lambda new: np.tile(np.bincount(arms, weights) / weights.sum(), (len(new), 1))
    if learner is None:
        require("A propensity model", "sklearn")
        from sklearn.linear_model import LogisticRegression

        # The penalty is too faint to bias the fit, and keeps it finite where the arms are separable.
        learner = LogisticRegression(solver="newton-cholesky" if arms.max() == 1 else "lbfgs", max_iter=1000)
        # From scikit-learn 1.10 the penalty is alpha, which is 1 / C.
        learner.set_params(**({"alpha": 1e-4} if "alpha" in learner.get_params() else {"C": 1e4}))
    model = _fitted(learner, features, arms, weights)
    if not hasattr(model, "predict_proba"):
        raise QueryError(f"A propensity learner needs predict_proba, and {type(learner).__name__} has none.")
    return lambda new: np.asarray(model.predict_proba(new), float)


def folds(arms: Ints, random: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
    """Training and held-out rows, with each arm spread evenly over the folds."""
    order = random.permutation(len(arms))
    fold = np.empty(len(arms), np.intp)
    fold[order[arms[order].argsort(kind="stable")]] = np.arange(len(arms)) % FOLDS
    for held in range(FOLDS):
        yield np.flatnonzero(fold != held), np.flatnonzero(fold == held)
