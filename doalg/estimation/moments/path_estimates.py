"""Estimates of a linear model's coefficients and effects, by the method of moments and the delta method.

An equation that has enough instruments is estimated from all of them, as in Bollen (1996). Any other formula is
evaluated at the sample's covariances. What is set equal is pooled.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from doalg.data.keys import Floats
from doalg.data.tables import Reading
from doalg.errors import DataError, NoEstimandError, listed
from doalg.estimation.margins import ANYTHING, Span, holm, over_denominator
from doalg.estimation.moments.covariance_files import moments_of_matrix
from doalg.estimation.moments.covariance_tables import Gradient, SampleMoments, moments_of_table
from doalg.estimation.moments.linear import LIML, TWO_STAGES, WEAK, chance_share
from doalg.estimation.results import Uncertainty
from doalg.estimation.variances import t_quantile
from doalg.linear_models.coefficient_search import LinearFindings
from doalg.linear_models.estimated_paths import ConstraintTest, PathEstimate, PathEstimates
from doalg.linear_models.known_methods import KnownMethods
from doalg.linear_models.path_coefficients import PathCoefficient
from doalg.linear_models.polynomials import (
    Atom,
    Combination,
    Cramer,
    LinearSystem,
    Moments,
    Polynomial,
    covariance_of,
    split,
)
from doalg.linear_models.vanishing import Vanishing

# A denominator whose relative error has less variance than this has no bearing on an interval.
_CERTAIN = 1e-6


class Denominator(NamedTuple):
    """The relative error of something that an estimate divides by. It is `weak` as a first stage is."""

    variance: float
    gradient: Gradient
    weak: bool


_NO_DENOMINATOR = Denominator(0.0, {}, False)


def _weakest(denominators: Iterable[Denominator]) -> Denominator:
    return max(denominators, key=attrgetter("variance"), default=_NO_DENOMINATOR)


class Linearised(NamedTuple):
    """A function of the sample's moments, to first order. `slopes` is how many were fitted along with it."""

    value: float
    gradient: Gradient
    estimator: str = ""
    slopes: int = 0
    denominator: Denominator = _NO_DENOMINATOR


def _weighted(parts: Iterable[tuple[float, Gradient]]) -> Gradient:
    total: dict[Atom, float] = defaultdict(float)
    for weight, gradient in parts:
        for atom, slope in gradient.items():
            total[atom] += weight * slope
    return total


def _estimator(methods: KnownMethods, atom: Atom, formula: Cramer) -> tuple[Cramer, str]:
    """The formula by which a number with this one is estimated, and its name."""
    if formula.method == "regression":
        return formula, "least squares"
    if formula.moments and (found := methods.all_instruments(atom)):
        return found, LIML if len(found.system.rows) > len(found.system.rows[0]) else TWO_STAGES
    return formula, formula.method


def variables_for(findings: LinearFindings, atoms: Iterable[Atom]) -> set[str]:
    """Those whose moments enter the estimates of these numbers."""
    methods, pending = KnownMethods(findings.equations), list(dict.fromkeys(atoms))
    for atom in pending:
        if atom in findings.formulas:
            formula, _ = _estimator(methods, atom, findings.formulas[atom])
            pending += set(formula.system.atoms()).difference(pending)
    return {name for atom in pending if atom not in findings.formulas for name in atom[1:3] if name}


class PathEstimator:
    def __init__(self, findings: LinearFindings, sample: SampleMoments) -> None:
        self._findings, self._sample, self._equations = findings, sample, findings.equations
        self._methods = KnownMethods(self._equations)
        self._own: dict[Atom, Linearised] = {}
        self._systems: dict[LinearSystem, list[Linearised]] = {}
        # Equations with the same causes share the entries of their systems.
        self.polynomial = cache(self._polynomial)
        self._equals: dict[Atom, list[Atom]] = defaultdict(list)
        for atom, formula in findings.formulas.items():
            if formula.method != "set equal":
                self._equals[self._equations.model.same.get(atom, atom)].append(atom)

    def _polynomial(self, polynomial: Polynomial) -> Linearised:
        value, parts, used = 0.0, [], []
        for term in polynomial:
            number, atoms = split(term)
            factors = list(map(self.estimate, atoms))
            values = [factor.value for factor in factors]
            value += number * math.prod(values)
            parts += [(number * math.prod(values[:i] + values[i + 1 :]), f.gradient) for i, f in enumerate(factors)]
            used += factors
        slopes = max((each.slopes for each in used), default=0)
        return Linearised(value, _weighted(parts), "", slopes, _weakest(each.denominator for each in used))

    def _matrix(self, rows: Iterable[Iterable[Polynomial]]) -> tuple[Floats, list[list[Linearised]]]:
        entries = [list(map(self.polynomial, row)) for row in rows]
        return np.array([[entry.value for entry in row] for row in entries]), entries

    def _covariances(self, combinations: Sequence[Combination]) -> tuple[Floats, list[list[Linearised]]]:
        return self._matrix([covariance_of(a, b) for b in combinations] for a in combinations)

    def _solutions(self, system: LinearSystem, moments: Moments | None) -> list[Linearised]:
        """The rows of `moments` are combined by the first stage's coefficients."""
        both, entries = self._matrix([*row, right] for row, right in zip(system.rows, system.right, strict=True))
        matrix, (rows, size) = both[:, :-1], both[:, :-1].shape
        try:
            first: Any = np.eye(size)
            if moments:
                instruments, among = self._covariances(moments.instruments)
                first = np.linalg.solve(instruments, matrix)
            normal = first.T @ both
            if moments and rows > size:
                total, _ = self._covariances([*moments.regressors, moments.outcome])
                normal -= chance_share(both.T @ np.linalg.solve(instruments, both), total) * total[:-1]
            inverse, values = (np.linalg.solve(normal[:, :-1], right) for right in (first.T, normal[:, -1]))
        except np.linalg.LinAlgError:
            raise DataError("In these data the denominator of a formula is 0, so it has no value.") from None
        residuals = [_weighted(zip([*-values, 1.0], (e.gradient for e in row), strict=True)) for row in entries]
        # The denominator's relative error. If only the first stage's coefficients vary in it, one over its square is
        # about that stage's F times the number of instruments that are left for one regressor.
        wobble = [(inverse[j, i], entries[i][j].gradient) for i in range(rows) for j in range(size)]
        if moments:
            wobble += [(-weight, among[i][j].gradient) for (i, j), weight in np.ndenumerate(first @ inverse)]
        variance = self._sample.variance(gradient := _weighted(wobble))
        own = Denominator(variance, gradient, variance * WEAK * (rows - size + 1) > 1)
        denominator = _weakest([own, *(entry.denominator for row in entries for entry in row)])
        slopes = max(size if moments else 0, *(entry.slopes for row in entries for entry in row))
        return [
            Linearised(float(value), _weighted(zip(weights, residuals, strict=True)), "", slopes, denominator)
            for value, weights in zip(values, inverse, strict=True)
        ]

    def evaluate(self, formula: Cramer) -> Linearised:
        if formula.system not in self._systems:
            self._systems[formula.system] = self._solutions(formula.system, formula.moments)
        return self._systems[formula.system][formula.column]

    def _unpooled(self, atom: Atom) -> Linearised:
        if atom not in self._own:
            formula, name = _estimator(self._methods, atom, self._findings.formulas[atom])
            self._own[atom] = self.evaluate(formula)._replace(estimator=name)
        return self._own[atom]

    def estimate(self, atom: Atom) -> Linearised:
        return self._unpooled(atom) if atom in self._findings.formulas else Linearised(self._sample[atom], {atom: 1.0})

    def pooled(self, atom: Atom) -> Linearised:
        """With those that are set equal to it and have formulas of their own, each weighted by its precision."""
        parts = list(map(self.estimate, self._equals[self._equations.model.same.get(atom, atom)]))
        parts = [part for part in parts if not part.denominator.weak] or parts
        if len(parts) == 1:
            return parts[0]
        weights = np.array([1 / self._sample.variance(part.gradient) for part in parts])
        weights /= weights.sum()
        gradient = _weighted(zip(weights, (part.gradient for part in parts), strict=True))
        value = float(weights @ [part.value for part in parts])
        shared = _weighted(zip(weights, (part.denominator.gradient for part in parts), strict=True))
        denominator = Denominator(self._sample.variance(shared), shared, parts[0].denominator.weak)
        return Linearised(value, gradient, "pooled", sum(part.slopes for part in parts), denominator)


def interval_of(found: Linearised, sample: SampleMoments, confidence: float) -> tuple[float, Span | None]:
    """The standard error, with the usual allowance for the slopes that were fitted, and the interval if it is finite.

    That is Fieller's, in the weakest of the denominators.
    """
    left = max(1, sample.size - 1 - found.slopes)
    if found.denominator.variance > _CERTAIN:
        covariances = sample.covariances([found.gradient, found.denominator.gradient]) * (sample.size / left)
    else:
        covariances = np.diag([sample.variance(found.gradient) * sample.size / left, 0])
    quantile = t_quantile(confidence, min(left, sample.freedom(found.gradient)))
    interval = over_denominator(found.value, covariances, quantile)
    return math.sqrt(max(covariances[0, 0], 0)), None if interval == ANYTHING else interval


def sample_moments(
    names: Sequence[str], table: object, matrix: object, size: object, reading: Reading, uncertainty: Uncertainty
) -> SampleMoments:
    if (table is None) == (matrix is None):
        raise DataError("Give either a `table`, or `covariances` and the number of `observations`.")
    if table is not None:
        if size is not None:
            raise DataError("A table's rows are its observations. Leave `observations` out.", "observations")
        return moments_of_table(table, names, reading, uncertainty)
    if reading != Reading() or uncertainty.design:
        raise DataError("Weights, counts, clusters, strata and missing cells belong to a table. Leave them out.")
    return moments_of_matrix(matrix, names, size)


def estimate_paths(
    findings: LinearFindings,
    coefficients: Sequence[PathCoefficient],
    effects: Sequence[PathCoefficient],
    constraints: Iterable[Vanishing],
    *,
    table: object,
    covariances: object,
    observations: int | None,
    confidence: float,
    cluster: str | None,
    strata: str | None,
    **reading: Any,
) -> PathEstimates:
    uncertainty = Uncertainty(confidence, cluster=cluster, strata=strata).checked()
    names = findings.equations.model.observed
    sample = sample_moments(names, table, covariances, observations, Reading(**reading), uncertainty)
    edges = PathEstimator(findings, sample)

    def estimated(each: PathCoefficient, estimator: PathEstimator) -> PathEstimate:
        if each.status != "identified":
            raise NoEstimandError(f"There is no formula to estimate for {each.asked}. {each.reason}")
        found = estimator.pooled(each.atom)
        held = each.asked.held if each.asked.kind == "effect" else None
        spread, interval = interval_of(found, sample, confidence)
        weak = found.denominator.weak or interval is None
        return PathEstimate(each.cause, each.effect, held, found.value, spread, interval, found.estimator, weak)

    own = [estimated(each, edges) for each in coefficients if each.status == "identified"]
    more = [estimated(each, PathEstimator(each.findings, sample)) for each in effects]
    notes = list(sample.notes)
    if endless := [str(each.atom) for each in own + more if each.interval is None]:
        notes.append(
            f"The formula for {listed(endless, 6)} divides by something that may be 0 in these data. So no finite "
            "interval holds it, and its estimate says next to nothing."
        )
    if lacking := [str(each.atom) for each in coefficients if each.status != "identified"]:
        notes.append(f"There is no formula, and so no estimate, for {listed(lacking, 6)}.")
    tests = _tests(list(constraints), edges, sample)
    return PathEstimates(
        coefficients=own, effects=more, tests=tests, observations=sample.size, confidence=confidence, notes=notes
    )


def _tests(constraints: Sequence[Vanishing], estimator: PathEstimator, sample: SampleMoments) -> list[ConstraintTest]:
    p_values = []
    for constraint in constraints:
        found = estimator.evaluate(constraint.formula())._replace(slopes=len(constraint.given) + 1)
        spread, _ = interval_of(found, sample, 0.95)
        p_values.append(float(2 * stdtr(sample.freedom(found.gradient), -abs(found.value) / spread)) if spread else 1.0)
    return [ConstraintTest(*each) for each in zip(constraints, p_values, holm(p_values), strict=True)]
