"""Two real models with the same covariances, where the equations have finitely many solutions but more than one.

Counting the roots of the equations would not do: the others may be complex, or need a negative variance. So the second
model is sought by Gauss and Newton's method, from random starts, and is taken only if it fits to 40 digits.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction
from math import prod
from random import Random
from typing import NamedTuple

from doalg.linear_models.linearisation import Collected
from doalg.linear_models.moment_equations import MomentEquations
from doalg.linear_models.path_model import PathModel
from doalg.linear_models.polynomials import Atom, Scalar, error, value_of
from doalg.linear_models.random_points import ModelPoint

_DIGITS = 70
_FITS = Decimal("1e-80")
_APART = Decimal("1e-4")
_RIDGE = Decimal("1e-20")
_FAR = 10_000
_MODELS, _STARTS, _STEPS = 60, 3, 25
_Terms = list[tuple[Decimal, list[int]]]


class TwoModels(NamedTuple):
    """The parameters of each, and its effects and slopes."""

    first: dict[Atom, float]
    second: dict[Atom, float]


def _eliminated(rows: list[list[Decimal]], pivoting: bool) -> Iterator[Decimal]:
    """Gauss and Jordan's elimination in place. It gives each pivot before it divides by it."""
    for column in range(len(rows)):
        if pivoting:
            best = max(range(column, len(rows)), key=lambda i: abs(rows[i][column]))
            rows[column], rows[best] = rows[best], rows[column]
        yield (pivot := rows[column][column])
        rows[column][column:] = top = [x / pivot for x in rows[column][column:]]
        for i, row in enumerate(rows):
            if i != column and (factor := row[column]):
                row[column:] = [x - factor * y for x, y in zip(row[column:], top, strict=True)]


def _solved(matrix: Sequence[Sequence[Decimal]], rights: Sequence[Sequence[Decimal]]) -> list[list[Decimal]]:
    rows = [[*row, *right] for row, right in zip(matrix, rights, strict=True)]
    list(_eliminated(rows, pivoting=True))
    return [row[len(matrix) :] for row in rows]


class _RealPoint(ModelPoint):
    def drawn(self, parameter: Atom, rng: Random) -> Decimal:
        if parameter.kind == "coefficient":
            return Decimal(rng.choice([-1, 1]) * rng.uniform(0.1, 2))
        if parameter.first == parameter.second:
            return Decimal(rng.uniform(1, 1.5))
        crowd = max(len(self.model.edges.siblings[self.model.index[end]]) for end in parameter[1:3])
        return Decimal(rng.choice([-1, 1]) * rng.uniform(0.2, 1.4) / crowd)

    def number(self, value: Fraction | int) -> Decimal:
        return Decimal(value.numerator) / value.denominator

    def solve(self, matrix: Sequence[Sequence[Decimal]], rights: Sequence[Sequence[Decimal]]) -> list[list[Decimal]]:
        return _solved(matrix, rights)


def _is_proper(model: PathModel, errors: Mapping[Scalar, Decimal]) -> bool:
    """Whether the covariances of the errors are positive definite, but for the errors that are fixed at 0."""
    nodes = [name for name in model.nodes if model.fixed.get(error(name, name)) != 0]
    rows = [[errors.get(error(a, b), Decimal()) for b in nodes] for a in nodes]
    return all(pivot > _APART for pivot in _eliminated(rows, pivoting=False))


def _residuals(equations: Sequence[_Terms], at: Sequence[Decimal]) -> list[Decimal]:
    return [sum([prod([at[i] for i in key], start=value) for value, key in terms], Decimal()) for terms in equations]


def _normal_equations(
    equations: Sequence[_Terms], at: Sequence[Decimal], residuals: Sequence[Decimal]
) -> list[list[Decimal]]:
    """JᵀJ, with Jᵀr as its last column."""
    rows = [[Decimal()] * (len(at) + 1) for _ in at]
    for terms, residual in zip(equations, residuals, strict=True):
        slopes = {len(at): residual}
        for value, key in terms:
            for place, i in enumerate(key):
                slopes[i] = slopes.get(i, 0) + prod([at[j] for j in key[:place] + key[place + 1 :]], start=value)
        for i, slope in slopes.items():
            for j, other in slopes.items() if i < len(at) else ():
                rows[i][j] += slope * other
    return rows


def _root(equations: Sequence[_Terms], at: list[Decimal]) -> list[Decimal] | None:
    """Steps are taken whole, so that they can leap the poles that lie between roots. The ridge serves free unknowns."""
    for _ in range(_STEPS):
        residuals = _residuals(equations, at)
        if sum([each * each for each in residuals]) < _FITS:
            return at
        rows = _normal_equations(equations, at, residuals)
        for i, row in enumerate(rows):
            row[i] += _RIDGE
        list(_eliminated(rows, pivoting=False))
        at = [x - row[-1] for x, row in zip(at, rows, strict=True)]
        if max(map(abs, at)) > _FAR:
            break
    return None


def _other_root(
    equations: Sequence[_Terms], known: Sequence[Decimal], place: int, start: int, rng: Random
) -> list[Decimal] | None:
    """One more unknown, the reciprocal of the distance in one `place`, keeps the search from the `known` root."""
    at = [x + Decimal(rng.gauss(0, 0.3 * 2**start)) for x in known]
    one, last = Decimal(1), len(known)
    apart = [(one, [last, place]), (-known[place], [last]), (-one, [])]
    return _root([*equations, apart], [*at, 1 / (at[place] - known[place])])


def two_models(
    equations: MomentEquations, part: Sequence[Collected], wanted: Collection[Atom], budget: int, rng: Random
) -> tuple[list[Atom], TwoModels] | None:
    """Models that differ in some of `wanted`, and which those are. No other equation shares an unknown with `part`."""
    model = equations.model
    unknowns = list(dict.fromkeys(atom for equation in part for atom in equation.unknowns))
    places = {atom: place for place, atom in enumerate(unknowns)}
    sought = [place for atom, place in places.items() if atom in wanted]
    step = len(unknowns) ** 3 // 2 + sum(len(each.unknowns) ** 2 + 10 * len(each.values) for each in part)
    cost = 2 * len(model.nodes) ** 3 + _STARTS * _STEPS * step
    with localcontext(prec=_DIGITS):
        for _ in range(min(budget // cost, _MODELS)):
            point = _RealPoint(model, rng, equations.demand.slopes)
            if not _is_proper(model, point):
                continue
            system = [
                [(Decimal(value_of(entry, point)), [places[a] for a in key]) for key, entry in each.multipliers.items()]
                for each in part
            ]
            shown = [*model.coefficients, *model.errors, *equations.definitions]
            first = {atom: point[atom] for atom in (*shown, *unknowns)}
            for start in range(_STARTS):
                root = _other_root(system, [first[atom] for atom in unknowns], rng.choice(sought), start, rng)
                if not root:
                    continue
                point.update(zip(unknowns, root, strict=False))
                point.update({atom: Decimal(value_of(equations.parameter(atom), point)) for atom in model.errors})
                differing = [atom for atom in wanted if atom in places and abs(point[atom] - first[atom]) > _APART]
                if differing and _is_proper(model, point):
                    both = ({atom: float(values[atom]) for atom in shown} for values in (first, point))
                    return differing, TwoModels(*both)
    return None
