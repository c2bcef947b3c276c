"""Checking a stored estimand under linearity, in an exact random model. No search is trusted, and none is run."""

import json
from itertools import count
from math import prod
from random import Random
from typing import Any

from doalg import limits
from doalg.errors import ParseError, ProofError
from doalg.expr import wire
from doalg.expr.tree import Expr, Number
from doalg.expr.walk import terms
from doalg.expr.wire import field, items
from doalg.linear_models.linear_queries import AffineReader, NotAffine
from doalg.linear_models.model_reading import model_of
from doalg.linear_models.modular import determinant
from doalg.linear_models.path_model import PathModel
from doalg.linear_models.polynomials import Atom, Scalar, cov
from doalg.linear_models.random_points import ExactPoint
from doalg.problem import Problem
from doalg.records import Json

# Large enough that no formula can be built on a guess at the prime, or at the factors of the number before it.
_BITS = 256


def require_right(problem: Problem, estimand: Json, part_by_part: bool = True) -> None:
    """Raise ProofError unless the estimand and the query have the same slope for each value and each mean.

    With `part_by_part`, the formula of each coefficient in it must also be that coefficient's.
    """
    model = model_of(problem.graph)
    # The model and its prime follow from the claim, so that no claim can be made to suit them.
    seed = json.dumps([wire.dump(problem.query), estimand], sort_keys=True, default=str)
    point = ExactPoint(model, seed, prime=_prime_from(seed))
    stored, reader = _StoredValues(point), AffineReader(model)
    for entry in field(estimand, "coefficients", list):
        atom = _named(entry)
        stored.known[atom] = stored.value(field(entry, "formula", dict))
        if part_by_part and stored.known[atom] != point.value(((_in_model(atom, model),),)):
            raise ProofError(f"In an exact random linear model, the formula for {atom} is wrong.")
    try:
        affine, law = reader.query(problem.query)
        left: dict[Expr, int] = {known: point.value(tuple(slope)) for known, slope in affine.items()}
        for term in field(estimand, "linear", list):
            slope, times = stored.value(field(term, "slope", dict)), wire.load(field(term, "times", dict))
            if any(mean.do or mean.counterfactual for mean in terms(times)):
                raise ProofError("The estimand has a mean under an action, which the data do not give.")
            for known, number in reader.sum(times).items():
                left[known] = left.get(known, 0) - slope * point.value(tuple(number))
    except NotAffine as error:
        raise ProofError(f"Linearity does not give this estimand: {error}.") from None
    stored_law = wire.load_events([estimand["law"]])[0] if "law" in estimand else None
    if stored_law != law or any(value % point.prime for value in left.values()):
        raise ProofError("In an exact random linear model, the estimand is not the query.")


def _prime_from(seed: str) -> int:
    """By Fermat's test, which a random number of this size as good as never passes unless it is prime."""
    rng = Random(seed)
    candidates = (rng.getrandbits(_BITS) | 1 << _BITS | 1 for _ in count())
    return next(number for number in candidates if pow(2, number - 1, number) == 1)


def _named(node: object) -> Atom:
    held = items(node, "held", str, [])
    is_effect = isinstance(node, dict) and "held" in node
    return Atom("effect" if is_effect else "coefficient", field(node, "cause", str), field(node, "effect", str), held)


def _in_model(atom: Atom, model: PathModel) -> Scalar:
    if atom.kind == "effect" and {atom.first, atom.second, *atom.held} <= model.index.keys():
        return model.effect(atom.first, atom.second, atom.held)
    if atom not in model.coefficients:
        raise ProofError(f"The estimand has a formula for {atom}, which is not in the graph.")
    return atom


class _StoredValues:
    def __init__(self, point: ExactPoint) -> None:
        self._point, self._observed, self._prime = point, point.model.observed, point.prime
        self.known: dict[Atom, int] = {}

    def value(self, node: Any, depth: int = 0) -> int:
        limits.require(depth, limits.NESTING, "levels of nesting")

        def values(parts: list[Any]) -> list[int]:
            return [self.value(part, depth + 1) for part in parts]

        match kind := field(node, "kind", str):
            case "cov":
                names = field(node, "between", list)
                if len(names) != 2 or not all(name in self._observed for name in names):
                    raise ProofError(f"A covariance is of two observed nodes, and not of {names!r:.60}.")
                return int(self._point[cov(*names)])
            case "coefficient":
                if (atom := _named(node)) not in self.known:
                    raise ProofError(f"The estimand uses {atom} before that has a formula.")
                return self.known[atom]
            case "number" if isinstance(number := wire.load(node), Number):
                return self._ratio(*number.value.as_integer_ratio())
            case "add":
                return sum(values(field(node, "terms", list))) % self._prime
            case "product":
                return prod(values(field(node, "factors", list))) % self._prime
            case "ratio":
                return self._ratio(*values([field(node, "numerator", dict), field(node, "denominator", dict)]))
            case "determinant":
                rows = [values(field({"rows": row}, "rows", list)) for row in field(node, "rows", list)]
                if any(len(row) != len(rows) for row in rows):
                    raise ParseError('The "rows" of a determinant must be square.')
                return determinant(rows, self._prime)
        raise ParseError(f"{kind!r:.40} is not a kind of formula in covariances.")

    def _ratio(self, top: int, bottom: int) -> int:
        if not bottom % self._prime:
            raise ProofError("In an exact random linear model, a denominator of the estimand is 0.")
        return top * pow(bottom, -1, self._prime) % self._prime
