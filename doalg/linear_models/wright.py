"""Wright's (1934) rules in sympy: effects, covariances and the bias of a regression, in a model's parameters."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from math import prod
from typing import Any

import networkx as nx
import sympy
from sympy.polys.matrices import DomainMatrix

from doalg import limits
from doalg.errors import QueryError, listed
from doalg.linear_models.linear_layout import PathLayout, latex_layout, text_layout
from doalg.linear_models.modular import solved
from doalg.linear_models.path_model import PathModel
from doalg.linear_models.polynomials import Atom, Cramer, Monomial, Scalar, cov, value_of
from doalg.linear_models.random_points import ExactPoint
from doalg.render.display import plain
from doalg.render.latex import source
from doalg.render.lines import PieceRow
from doalg.render.notation import DEFAULT
from doalg.scm.echelon import PRIME

PATHS, LOOP_NODES = 20_000, 10
# A covariance with more treks than this is left as a sum of products of effects.
_EXPANDED = 200
# The most terms in a bias whose determinants are multiplied out, in one that is cancelled, and in a factored part.
_MULTIPLIED, _CANCELLED, _FACTORED, _FACTORED_SYMBOLS = 3_000, 80, 30, 16
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class PathSymbol(sympy.Symbol):  # type: ignore[misc]
    """A symbol with its own LaTeX, in which users' names stay text."""

    def __new__(cls, name: str, typeset: str) -> Any:
        self = sympy.Symbol.__xnew__(cls, name)
        self.typeset = typeset
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        return (self.name, self.typeset), {}

    @classmethod
    def class_key(cls) -> Any:
        """So that it is sorted among plain symbols."""
        return sympy.Symbol.class_key()

    def _latex(self, printer: Any) -> str:
        return str(self.typeset)


class PathSymbols(dict[Scalar, Any]):
    """Each number of a model in sympy. A label is a plain symbol, and what is set equal shares one."""

    def __init__(self, model: PathModel) -> None:
        self._model = model
        self._text, self._latex = text_layout(model, DEFAULT), latex_layout(model, DEFAULT, abbreviate=False)

    def __missing__(self, key: Scalar) -> Any:
        model = self._model
        if not isinstance(key, Atom):
            value = sympy.Rational(Fraction(key))
        elif key in model.fixed or key in model.same:
            value = self[model.fixed[key] if key in model.fixed else model.same[key]]
        elif (label := model.labels.get(key, "")).isalnum():
            value = sympy.Symbol(label)
        else:
            value = PathSymbol(plain(self._text.atom(key)), source(self._latex.atom(key)))
        return self.setdefault(key, value)

    def rows(self, expr: Any, layout: PathLayout) -> PieceRow:
        """A formula in these symbols, laid out so that its lines can break."""
        atoms = {self[atom]: atom for atom in list(self) if isinstance(atom, Atom) and atom not in self._model.same}
        show = layout.show

        def factor(part: Any) -> PieceRow:
            base, power = part.as_base_exp()
            shown = show.row("(", row(base), ")") if base.is_Add else row(base)
            return shown if power == 1 else show.row(shown, [show.phrase(str(power).translate(_RAISED))])

        def row(part: Any) -> PieceRow:
            if part.is_Symbol:
                return layout.atom(atoms[part])
            if isinstance(part, sympy.Determinant):
                lines = (show.row("[", show.joined(", ", map(row, line)), "]") for line in part.arg.tolist())
                return show.row([show.phrase("det")], "(", show.joined(", ", lines), ")")
            return layout.sum(map(summand, sorted(part.as_ordered_terms(), key=_is_negative)))

        def summand(term: Any) -> tuple[Monomial, PieceRow]:
            number, rest = term.as_coeff_Mul()
            top, bottom = sympy.fraction(rest)
            if bottom != 1:
                shown = layout.over(row(top), row(bottom), (top.is_Add, bottom.is_Add or bottom.is_Mul))
            else:
                shown = show.joined(" ", (factor(each) for each in top.as_ordered_factors() if each != 1))
            return (Fraction(number.p, number.q),), shown

        return row(expr)


def _is_negative(term: Any) -> bool:
    return bool(term.could_extract_minus_sign())


def _ratio(above: Sequence[Sequence[Any]], below: Sequence[Sequence[Any]]) -> Any:
    top, bottom = (sympy.ImmutableMatrix(rows) for rows in (above, below))
    if top.rows > 2:
        return sympy.Determinant(top) / sympy.Determinant(bottom)
    top, bottom = (m[0] if m.rows == 1 else m[0] * m[3] - m[1] * m[2] for m in (top, bottom))
    return top / bottom


def in_covariances(formulas: Mapping[Atom, Cramer], symbols: PathSymbols) -> dict[Atom, Any]:
    """Each formula, with those before it written out."""
    found: dict[Atom, Any] = {}
    values = ChainMap[Any, Any](found, symbols)
    for atom, formula in formulas.items():
        above, below = ([[value_of(entry, values) for entry in row] for row in rows] for rows in formula.matrices())
        found[atom] = _ratio(above, below)
    return found


class Wright:
    def __init__(self, model: PathModel) -> None:
        self._model, self.symbols = model, PathSymbols(model)

    def _effects_on(self, outcome: str, held: Collection[str] = ()) -> tuple[dict[str, Any], dict[str, int]]:
        """The effect on `outcome` of each ancestor's error, and about how many terms it has. `held` have no causes."""
        causes = {name: {} if name in held else own for name, own in self._model.causes.items()}
        graph = nx.DiGraph((name, cause) for name, own in causes.items() for cause in own)
        graph.add_node(outcome)
        loops = nx.condensation(graph.subgraph({outcome, *nx.descendants(graph, outcome)}))
        effects, sizes = defaultdict[str, Any](int, {outcome: sympy.Integer(1)}), Counter([outcome])
        for number in nx.topological_sort(loops):
            names = sorted(loops.nodes[number]["members"])
            if len(names) > 1:
                limits.require(len(names), LOOP_NODES, "nodes in one feedback loop, for a formula in the coefficients")
                rest = sympy.Matrix([[int(a == b) - self.symbols[causes[b].get(a, 0)] for b in names] for a in names])
                adjugate, determinant = DomainMatrix.from_Matrix(rest).adj_det()
                inflow = adjugate.to_Matrix() * sympy.Matrix([effects[name] for name in names])
                divisor, size = adjugate.domain.to_sympy(determinant), sum(sizes[name] for name in names)
                for name, value in zip(names, inflow, strict=True):
                    effects[name], sizes[name] = value / divisor, size * len(sympy.Add.make_args(divisor))
            for name in names:
                for cause in causes[name].keys() - set(names):
                    effects[cause] += self.symbols[causes[name][cause]] * effects[name]
                    sizes[cause] += sizes[name]
        limits.require(sizes.total(), PATHS, f"paths into {outcome}, for a formula in the coefficients")
        return dict(effects), sizes

    def effect(self, cause: str, outcome: str, held: Collection[str] = ()) -> Any:
        effects, sizes = self._effects_on(outcome, {cause, *held})
        return _tidy(sympy.Add(effects.get(cause, 0)), sizes[cause])

    def _treks(self, first: str, second: str) -> tuple[Any, int]:
        (left, left_sizes), (right, right_sizes) = self._effects_on(first), self._effects_on(second)
        tops = [
            (a, b, self.symbols[atom])
            for atom in self._model.errors
            for a, b in {(atom.first, atom.second), (atom.second, atom.first)}
            if a in left and b in right
        ]
        count = sum(left_sizes[a] * right_sizes[b] for a, b, _ in tops)
        return sympy.Add(*(left[a] * top * right[b] for a, b, top in tops)), count

    def covariance(self, first: str, second: str) -> Any:
        return _tidy(*self._treks(first, second))

    def bias(self, outcome: str, treatment: str, given: Sequence[str], held: Collection[str]) -> Any:
        """The slope of `treatment` in the regression of `outcome` on it and `given`, less its effect."""
        model, point = self._model, ExactPoint(self._model, 1)

        def slope(names: Sequence[str]) -> int:
            matrix = [[point[cov(a, b)] for b in names] for a in names]
            try:
                return solved(matrix, [[point[cov(name, outcome)]] for name in names])[0][0]
            except ZeroDivisionError:
                raise QueryError(
                    f"In this model, one of {listed(names)} is a sum of the others. Leave it out."
                ) from None

        names = [treatment, *given]
        fitted = slope(names)
        if (fitted - point[model.effect(treatment, outcome, held)]) % PRIME == 0:
            return sympy.Integer(0)
        for name in given:
            if slope(fewer := [other for other in names if other != name]) == fitted:
                names = fewer
        effect = self.effect(treatment, outcome, held)
        treks = [[self._treks(a, b) for b in (*names, outcome)] for a in names]
        below = [[_tidy(*entry) for entry in row[:-1]] for row in treks]
        above = [
            [_tidy(row[-1][0] - effect * row[0][0], row[-1][1]), *tidied[1:]]
            for row, tidied in zip(treks, below, strict=True)
        ]
        is_small = prod(max(count for _, count in row) for row in treks) <= _MULTIPLIED
        cancelled = _cancelled(above, below) if is_small else None
        return _ratio(above, below) if cancelled is None else cancelled


def _tidy(expr: Any, terms: int) -> Any:
    """Multiplied out if it is short, and over one denominator."""
    if terms > _EXPANDED:
        return expr
    top, bottom = sympy.fraction(sympy.together(expr)) if not expr.is_polynomial() else (expr, 1)
    return sympy.expand(top) / bottom


def _cancelled(above: Sequence[Sequence[Any]], below: Sequence[Sequence[Any]]) -> Any:
    """The ratio of two determinants in its lowest terms, or None if they are long."""
    # A loop's denominator is set aside as one more symbol, since each step with fractions would look for a divisor.
    matrix = sympy.Matrix([*above, *below])
    divisors = {power: sympy.Dummy() for power in matrix.atoms(sympy.Pow) if power.exp < 0}
    both = DomainMatrix.from_Matrix(matrix.xreplace(divisors)).to_dense()
    parts = [both.domain.to_sympy(part.charpoly()[-1]) for part in (both[: len(above), :], both[len(above) :, :])]
    if sum(len(sympy.Add.make_args(part)) for part in parts) > _CANCELLED:
        return None
    ratio = (parts[0] / parts[1]).xreplace({dummy: power for power, dummy in divisors.items()})
    top, bottom = sympy.fraction(sympy.cancel(sympy.together(ratio)))
    return _factored(top) / _factored(bottom)


def _factored(polynomial: Any) -> Any:
    # sympy factors in a dense form, whose size doubles with each symbol.
    is_short = len(sympy.Add.make_args(polynomial)) <= _FACTORED and len(polynomial.free_symbols) <= _FACTORED_SYMBOLS
    return sympy.factor(polynomial) if is_short else sympy.factor_terms(polynomial)
