"""Fitting a mean or a probability: by the default smoother, or by cross-fitting clones of a scikit-learn learner."""

from collections.abc import Sequence
from hashlib import sha256
from inspect import signature
from typing import Any

import numpy as np

from doalg.data.keys import Floats, Ints
from doalg.errors import DataError, QueryError
from doalg.estimation.learning.smoother import Smoother
from doalg.estimation.moments.linear import side_by_side
from doalg.estimation.samples import Variate
from doalg.extras import require

FOLDS = 5


def require_learner(learner: Any, classifies: bool) -> None:
    require("A learner", "sklearn")
    if isinstance(learner, type) or not (hasattr(learner, "get_params") and hasattr(learner, "fit")):
        raise QueryError(f"{learner!r:.60} is not a scikit-learn learner, such as RandomForestRegressor().")
    from sklearn.base import is_classifier

    name = type(learner).__name__
    if classifies and not hasattr(learner, "predict_proba"):
        raise QueryError(f"A propensity learner needs predict_proba, and {name} has none.")
    if is_classifier(learner) and not hasattr(learner, "predict_proba"):
        raise QueryError(f"{name} gives classes, not means. Use a regressor.")


def _weight_parameter(model: Any) -> str | None:
    """The name under which `fit` passes weights on to the model within any pipelines and searches."""
    if hasattr(model, "steps"):
        name, last = model.steps[-1]
        return (inner := _weight_parameter(last)) and f"{name}__{inner}"
    parameters = signature(model.fit).parameters
    if "sample_weight" in parameters:
        return "sample_weight"
    if hasattr(model, "estimator") and any(each.kind == each.VAR_KEYWORD for each in parameters.values()):
        return _weight_parameter(model.estimator)
    return None


class CrossFitted:
    """A model for each fold, fitted to the others (Chernozhukov et al. 2018)."""

    def __init__(
        self, learner: Any, inputs: Sequence[Variate], target: Floats, weights: Floats, folds: Ints, seed: int
    ) -> None:
        self._scales = [(c.numbers.mean(), c.numbers.std() or 1) if c.codes is None else None for c in inputs]  # type: ignore[union-attr]
        features = self._features(inputs)
        self._models = []
        for fold in range(FOLDS):
            if not (train := folds != fold).any():
                raise DataError(f"A learner is cross-fitted, and needs rows from {FOLDS} clusters or more in each arm.")
            self._models.append(_fitted(learner, features[train], target[train], weights[train], seed))

    def _features(self, inputs: Sequence[Variate]) -> Floats:
        """Numbers are standardised, and each category but the first has an indicator."""
        blocks = []
        for column, scale in zip(inputs, self._scales, strict=True):
            if scale is None:
                blocks.append(np.equal.outer(np.asarray(column.codes), np.arange(1, max(len(column.levels), 2))) * 1.0)
            else:
                blocks.append((column.features() - scale[0]) / scale[1])
        return side_by_side(*blocks)

    def predict(self, inputs: Sequence[Variate], folds: Ints) -> Floats:
        features, predicted = self._features(inputs), np.empty(len(folds))
        for fold, model in enumerate(self._models):
            if (held := folds == fold).any():
                predicted[held] = model(features[held])
        if not np.isfinite(predicted).all():
            raise DataError("A learner predicts numbers that are not finite. Choose another.")
        return predicted


def _fitted(learner: Any, features: Floats, target: Floats, weights: Floats, seed: int) -> Any:
    from sklearn.base import clone

    if not np.ptp(target):
        return lambda new: np.full(len(new), target[0])
    model, name = clone(learner), type(learner).__name__
    unseeded = [key for key, value in model.get_params().items() if key.endswith("random_state") and value is None]
    model.set_params(**dict.fromkeys(unseeded, seed))
    for splitter in model.get_params().values():
        shuffles = hasattr(splitter, "split") and getattr(splitter, "shuffle", True)
        if shuffles and getattr(splitter, "random_state", 0) is None:
            splitter.random_state = seed
    options = {}
    if np.ptp(weights) > 1e-9 * weights.max():
        if (parameter := _weight_parameter(model)) is None:
            raise QueryError(f"{name} takes no sample_weight, and these rows have weights. Choose a learner that does.")
        options[parameter] = weights / weights.mean()
    classifies = hasattr(model, "predict_proba")
    if classifies and (target % 1).any():
        raise QueryError(f"{name} is a classifier, and this formula needs the mean of a number. Use a regressor.")
    try:
        model.fit(features, target.astype(np.int64) if classifies else target, **options)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} could not be fitted to these data: {error}") from error
    if classifies:
        return lambda new: model.predict_proba(new) @ model.classes_.astype(float)
    return lambda new: np.ravel(model.predict(new))


class Learners:
    """The fits of one estimate. Two chains, or two points of a curve, that need the same fit share it."""

    def __init__(self, outcome: Any = None, propensity: Any = None) -> None:
        for learner, classifies in ((outcome, False), (propensity, True)):
            if learner is not None:
                require_learner(learner, classifies)
        self.outcome, self.propensity = outcome, propensity
        self._smoothers: dict[bytes, Smoother] = {}
        self._crossed: dict[tuple[int, bytes], CrossFitted] = {}

    @property
    def given(self) -> bool:
        return self.outcome is not None or self.propensity is not None

    def smoother(self, inputs: Sequence[Variate], target: Floats, weights: Floats) -> Smoother:
        key = _digest(inputs, target, weights)
        if key not in self._smoothers:
            self._smoothers[key] = Smoother(inputs, target, weights)
        return self._smoothers[key]

    def cross_fitted(
        self, learner: Any, inputs: Sequence[Variate], target: Floats, weights: Floats, folds: Ints, seed: int
    ) -> CrossFitted:
        key = id(learner), _digest(inputs, target, weights, folds)
        if key not in self._crossed:
            self._crossed[key] = CrossFitted(learner, inputs, target, weights, folds, seed)
        return self._crossed[key]


def _digest(inputs: Sequence[Variate], *arrays: Floats | Ints) -> bytes:
    digest = sha256(repr([(column.name, column.dose) for column in inputs]).encode())
    for array in (*(column.values for column in inputs), *arrays):
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()
