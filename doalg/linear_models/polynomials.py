"""The formulas of a linear model. Each is one unknown of a square linear system, whose entries are polynomials."""

from collections.abc import Iterable, Iterator, Mapping, Set
from fractions import Fraction
from math import prod
from typing import Any, Literal, NamedTuple, TypeAlias

from doalg.errors import listed


class Atom(NamedTuple):
    """A number that a model determines.

    - cov: the covariance of two nodes; error: that of their errors; mean: the mean of `first`.
    - coefficient: that of the edge from `first` to `second`.
    - effect: that of `first` on `second`, along all paths that avoid the `held` nodes.
    - slope: a polynomial in effects that a query needs; `first` is its name.
    """

    kind: Literal["cov", "error", "mean", "coefficient", "effect", "slope"]
    first: str
    second: str = ""
    held: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.kind == "coefficient":
            return f"{self.first} -> {self.second}"
        if self.kind == "effect":
            held = f" with {listed(self.held)} held fixed" if self.held else ""
            return f"the effect of {self.first} on {self.second}{held}"
        return self.first if self.kind == "slope" else f"{self.kind}({self.first}, {self.second})"


Scalar: TypeAlias = Atom | Fraction | int
# A product, and a sum of products.
Monomial: TypeAlias = tuple[Scalar, ...]
Polynomial: TypeAlias = tuple[Monomial, ...]
# A weighted sum of nodes, such as Y − λ X.
Combination: TypeAlias = tuple[tuple[Monomial, str], ...]
UNITY: Polynomial = ((),)
LinearMethod = Literal[
    "fixed",
    "set equal",
    "regression",
    "instrument",
    "conditional instrument",
    "instrumental set",
    "half-trek",
    "path rule",
    "elimination",
]


class Moments(NamedTuple):
    """No instrument covaries with the outcome less the regressors times their slopes."""

    instruments: tuple[Combination, ...]
    regressors: tuple[Combination, ...]
    outcome: Combination

    @property
    def controls(self) -> list[Combination]:
        """The regressors that are their own instruments."""
        return [each for each in self.regressors if each in self.instruments]

    def system(self) -> "LinearSystem":
        """It keeps the covariances that the model makes 0, so that in a sample a regression is least squares."""
        rows = [[covariance_of(z, x) for x in self.regressors] for z in self.instruments]
        return LinearSystem(rows, [covariance_of(z, self.outcome) for z in self.instruments])


class LinearSystem:
    """`rows` times the unknowns is `right`. It is square, unless an estimate has instruments to spare.

    Several formulas may share one, which is then solved once.
    """

    def __init__(self, rows: Iterable[Iterable[Polynomial]], right: Iterable[Polynomial]) -> None:
        self.rows, self.right = [list(row) for row in rows], list(right)
        self._atoms: set[Atom] | None = None

    def atoms(self) -> Set[Atom]:
        if self._atoms is None:
            self._atoms = {atom for row in (*self.rows, self.right) for entry in row for atom in atoms_in(entry)}
        return self._atoms


class Cramer(NamedTuple):
    """The unknown in `column` of a system. It comes from `moments`, or from eliminating among `equations`."""

    method: LinearMethod
    system: LinearSystem
    column: int = 0
    moments: Moments | None = None
    equations: tuple[Polynomial, ...] = ()

    def matrices(self) -> tuple[list[list[Polynomial]], list[list[Polynomial]]]:
        """The two matrices of Cramer's rule."""
        rows, at = self.system.rows, self.column
        return [[*row[:at], right, *row[at + 1 :]] for row, right in zip(rows, self.system.right, strict=True)], rows


def equal_to(method: LinearMethod, value: Polynomial) -> Cramer:
    return Cramer(method, LinearSystem([[UNITY]], [value]))


def cov(a: str, b: str) -> Atom:
    return Atom("cov", a, b) if a <= b else Atom("cov", b, a)


def error(a: str, b: str) -> Atom:
    return Atom("error", a, b) if a <= b else Atom("error", b, a)


def alone(node: str) -> Combination:
    return (((), node),)


def covariance_of(first: Combination, second: Combination) -> Polynomial:
    return tuple([(*left, *right, cov(a, b)) for left, a in first for right, b in second])


def minus(polynomial: Polynomial) -> Polynomial:
    return tuple((-1, *term) for term in polynomial)


def less(outcome: Combination, parts: Iterable[tuple[Scalar, Combination]]) -> Combination:
    """The outcome less each of some slopes times its regressor."""
    return outcome + tuple(((-1, slope, *weight), node) for slope, regressor in parts for weight, node in regressor)


def atoms_in(polynomial: Iterable[Monomial]) -> Iterator[Atom]:
    return (factor for term in polynomial for factor in term if isinstance(factor, Atom))


def split(term: Monomial) -> tuple[Fraction, list[Atom]]:
    """A product's number, and its other factors."""
    numbers = (factor for factor in term if not isinstance(factor, Atom))
    return Fraction(prod(numbers)), list(atoms_in([term]))


def value_of(polynomial: Polynomial, values: Mapping[Scalar, Any]) -> Any:
    return sum([prod([values[factor] for factor in term]) for term in polynomial])
