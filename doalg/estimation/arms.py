"""Estimators of an outcome's mean in each arm of a discrete treatment, adjusted for covariates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from doalg.data.keys import Floats, Ints
from doalg.estimation.learners import classifier, folds, regressor
from doalg.estimation.linear import side_by_side, solver

# No row may stand for more than this many times what an average row of its arm stands for.
HEAVIEST = 1000


class Means(NamedTuple):
    """A mean for each arm that was asked for and, in columns, each row's share of its error (see `linear`)."""

    values: Floats
    influence: Floats | None
    notes: tuple[str, ...] = ()


class Study(NamedTuple):
    """`arms` are numbered from 0 with none empty. The means are over all rows, or over the arm `among`."""

    outcome: Floats
    arms: Ints
    design: Floats
    weights: Floats
    among: int | None

    @property
    def features(self) -> Floats:
        return self.design[:, 1:]

    @property
    def target(self) -> Floats:
        """The weights of the population that the means are about."""
        if self.among is None:
            return self.weights
        weights: Floats = self.weights * (self.arms == self.among)
        return weights / float(weights.sum())

    def take(self, rows: Ints) -> "Study":
        weights = self.weights[rows]
        return Study(self.outcome[rows], self.arms[rows], self.design[rows], weights / weights.sum(), self.among)


def regression(study: Study, wanted: Sequence[int], learner: Any, influence: bool) -> Means:
    """Fit the outcome within each arm, and average the predictions (the g-formula; Robins 1986)."""
    outcome, arms, design, weights, _ = study
    target, features = study.target, study.features
    centre, values, shares = target @ design, [], []
    for arm in wanted:
        own = np.flatnonzero(arms == arm)
        if learner is not None:
            values.append(target @ regressor(learner, features[own], outcome[own], weights[own])(features))
            continue
        rows, y, w = design.T.take(own, axis=1).T, outcome[own], weights[own]
        inverse = solver(rows, w)
        coefficients = inverse @ ((w * y) @ rows)
        values.append(centre @ coefficients)
        if influence:
            leverage = w * np.einsum("ij,ij->j", inverse @ rows.T, rows.T)
            errors = (y - rows @ coefficients) / np.sqrt((1 - leverage).clip(1e-12))
            shares.append(target * (design @ coefficients - values[-1]))
            shares[-1][own] += w * (rows @ (inverse @ centre)) * errors
    return Means(np.array(values), side_by_side(*shares) if shares else None)


def weighting(study: Study, wanted: Sequence[int], learner: Any) -> Means:
    """Weight each arm by the inverse of its propensity, normalised (Hájek)."""
    outcome, arms, design, weights, among = study
    chances = classifier(learner, study.features, arms, weights)(study.features)
    inverse, notes = _inverse_propensities(study, wanted, chances)
    inverse /= inverse.sum(axis=0)
    values = outcome @ inverse
    if learner is not None:
        return Means(values, None, notes)
    # The stacked estimating equations: the logistic scores, and how each mean moves with their coefficients.
    shares = inverse * np.subtract.outer(outcome, values)
    others = np.arange(1, chances.shape[1])
    surprise, p = np.equal.outer(arms, others) - chances[:, 1:], chances[:, 1:]
    turn = -surprise if among is None else (others == among) - p - surprise
    information = np.block(
        [[(design.T * (weights * p[:, i] * ((i == j) - p[:, j]))) @ design for j in others - 1] for i in others - 1]
        or [[np.empty((0, 0))]]
    )
    scores, turns = ((each[:, :, None] * design[:, None, :]).reshape(len(arms), -1) for each in (surprise, turn))
    moved = np.linalg.pinv(information, rcond=1e-11, hermitian=True) @ (turns.T @ shares)
    return Means(values, shares + weights[:, None] * (scores @ moved), notes)


def doubly_robust(
    study: Study, wanted: Sequence[int], learner: Any, propensity: Any, random: np.random.Generator
) -> Means:
    """Augmented weighting with cross-fitting (Robins, Rotnitzky and Zhao 1994; Chernozhukov et al. 2018)."""
    (outcome, arms, _, weights, _), features = study, study.features
    predicted, chances = np.empty((len(arms), len(wanted))), np.empty((len(arms), arms.max() + 1))
    for train, held in folds(arms, random):
        chances[held] = classifier(propensity, features[train], arms[train], weights[train])(features[held])
        for column, arm in enumerate(wanted):
            own = train[arms[train] == arm]
            predicted[held, column] = regressor(learner, features[own], outcome[own], weights[own])(features[held])
    inverse, notes = _inverse_propensities(study, wanted, chances)
    corrections = inverse * (outcome[:, None] - predicted)
    values = study.target @ predicted + corrections.sum(axis=0)
    return Means(values, study.target[:, None] * (predicted - values) + corrections, notes)


def _inverse_propensities(study: Study, wanted: Sequence[int], chances: Floats) -> tuple[Floats, tuple[str, ...]]:
    """For each arm, the weights that make its rows stand for the target population. Each column sums to about 1."""
    _, arms, _, weights, among = study
    shares = np.bincount(arms, weights)
    reach = 1 if among is None else chances[:, among] / shares[among]
    relative = reach * shares[arms] / chances[np.arange(len(arms)), arms].clip(1e-300)
    inverse = np.equal.outer(arms, wanted) * (weights / shares[arms] * relative.clip(max=HEAVIEST))[:, None]
    notes = []
    if capped := int((relative[np.isin(arms, wanted)] > HEAVIEST).sum()):
        notes.append(f"The weights of {capped:,} rows were capped at {HEAVIEST} times their arm's mean.")
    if (heaviest := (inverse.max(axis=0) / inverse.sum(axis=0) * (np.bincount(arms)[list(wanted)] > 50)).max()) > 0.1:
        notes.append(
            f"Overlap is poor: one row has {heaviest:.0%} of its arm's weight. The interval may be too narrow."
        )
    return inverse, tuple(notes)


def beyond_reach(study: Study, wanted: Sequence[int]) -> list[float]:
    """For each arm, the share of the target population outside its range, along what best tells the arm apart.

    This needs no learner, so that it means the same for every estimator.
    """
    design, target = study.design, study.target
    members = np.equal.outer(wanted, study.arms)
    scores = (members * study.weights) @ design @ solver(design, study.weights) @ design.T
    return [float(target[s < s.compress(member).min() - 1e-9].sum()) for s, member in zip(scores, members, strict=True)]
