"""Queries and estimands."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, cast

from doalg.errors import QueryError
from doalg.expr import wire
from doalg.expr.tree import Events, Expr, Formula, Node, Ref, Term
from doalg.expr.walk import free_symbols, size
from doalg.hypotheses import Hypothesis
from doalg.records import Json
from doalg.render.display import display_formula
from doalg.render.legend import abbreviated
from doalg.render.notation import DEFAULT, Notation
from doalg.render.text import formula_text

if TYPE_CHECKING:
    from doalg.estimation.output.presentation import Estimate
    from doalg.expr.linear_wire import LinearEstimandJson


def parse(text: str) -> "Expr | Estimand":
    """Read the `text` of a query or a formula. The result is accepted wherever text is.

    It is an `Expr` or, if the text has named parts, an `Estimand`.
    """
    from doalg.syntax.queries import parse_formula

    formula = parse_formula(text)
    return Estimand.of(_all_free(formula)) if formula.where else formula.formula


def _all_free(formula: Formula) -> Formula:
    return replace(formula, free=tuple(free_symbols(formula.formula)))


def as_expr(source: object, called: str = "query") -> Expr:
    if isinstance(source, Term):
        return source
    if isinstance(source, str):
        from doalg.syntax.queries import parse_expression

        return parse_expression(source, called)
    if isinstance(source, Formula) and not source.where:
        return source.formula
    if not isinstance(source, Node):
        raise QueryError(f'Expected a query such as "P(Y | do(X))", but found {source!r:.40}.')
    return cast(Expr, source)


def in_notebook(latex: str) -> str:
    return rf"$\displaystyle {latex}$"


def for_notebook(notation: Notation) -> Notation:
    return replace(notation, unicode=True, width=600)


@dataclass(frozen=True, repr=False)
class Estimand(Formula):
    """A formula in the distributions at hand, which can be printed, stored, differentiated and evaluated."""

    # Those of its problem, which say whether a variable is binary or continuous.
    hypotheses: tuple[Hypothesis, ...] = field(default=(), compare=False, kw_only=True)

    @classmethod
    def of(cls, formula: Formula, hypotheses: tuple[Hypothesis, ...] = ()) -> Self:
        return cls(formula.formula, formula.where, formula.free, formula.any_value, hypotheses=hypotheses)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read `text` as `Estimand.text` writes it. Text does not say which symbols are arbitrary, so all are free."""
        from doalg.syntax.queries import parse_formula

        return cls.of(_all_free(parse_formula(text)))

    @classmethod
    def from_json(cls, source: str | Json) -> Self:
        """Read the `source` that `to_json` wrote, as an object or as JSON text."""
        node = wire.parse_json(source) if isinstance(source, str) else source
        wire.require_version(node)
        return cls.of(wire.load_formula(node))

    @property
    def size(self) -> int:
        """The number of variable names in the formula, which measures its length."""
        return size(self)

    def text(self) -> str:
        """The formula in the query language, which `parse` reads back."""
        return formula_text(self)

    def _notation(self, notation: Notation) -> Notation:
        """A formula alone keeps its names, unless it is asked not to."""
        notation = notation.under(self.hypotheses)
        return abbreviated(notation, None, [self]) if notation.abbreviate else notation

    def display(self, notation: Notation = DEFAULT) -> str:
        """The formula as plain text for people. `print` shows this."""
        return display_formula(self, None, self._notation(notation))

    def latex(self, notation: Notation = DEFAULT) -> str:
        """The formula in LaTeX, for math mode with amsmath."""
        from doalg.render.latex import formula_latex

        return formula_latex(self, None, self._notation(notation))

    def equation(self, query: Expr | None, notation: Notation) -> str:
        """As `display`, after `query =`, and in just the symbols of `notation`."""
        return display_formula(self, query, notation)

    def dumped(self) -> "wire.FormulaJson | LinearEstimandJson":
        return wire.dump_formula(self)

    def to_json(self) -> Json:
        """The formula's tree as plain values, which `from_json` reads back."""
        return {"version": wire.VERSION, **self.dumped()}

    def sympy(self, domains: Any = None) -> Any:
        """A sympy expression. `domains` gives each variable's number of values, their list, or a set such as Reals.

        What was assumed binary or continuous needs no entry.
        """
        from doalg.render.symbolic import to_sympy

        return to_sympy(self, domains, self.hypotheses)

    def influence(self) -> "Influence":
        """The influence function: how much one observation moves the formula's value."""
        from doalg.expr.influence import influence

        found, observation = influence(self)
        return Influence(found.formula, found.where, found.free, observation=observation, hypotheses=self.hypotheses)

    def evaluate(self, table: Any, **options: Any) -> "Estimate":
        """The formula's value at the frequencies of a table of discrete data: the plug-in estimate.

        The `options` are `at`, which fixes free variables as in {"X": 1}, and these of `estimate`: `policies`,
        `missing`, `weights`, `counts`, `categorical`, `drop_missing`, `bootstrap`, `confidence` and `seed`. There is no
        interval unless you set `bootstrap`.
        """
        from doalg.estimation.estimate import evaluate

        return evaluate(self, table, **options)

    def __str__(self) -> str:
        return self.display()

    def __repr__(self) -> str:
        return f"<Estimand {self}>"

    def _repr_latex_(self) -> str:
        return in_notebook(self.latex(for_notebook(DEFAULT)))


@dataclass(frozen=True, repr=False)
class Influence(Estimand):
    """An influence function. The symbols in `observation` stand for one row of the data."""

    observation: Events = ()

    def display(self, notation: Notation = DEFAULT) -> str:
        return display_formula(self, Ref("φ", self.observation), self._notation(notation))

    def latex(self, notation: Notation = DEFAULT) -> str:
        """The equation `φ(observation) = ...`, for math mode."""
        from doalg.render.latex import formula_latex

        return formula_latex(self, Ref("φ", self.observation), self._notation(notation))

    def to_json(self) -> Json:
        return {**super().to_json(), "observation": {event.var: event.symbol for event in self.observation}}

    def __repr__(self) -> str:
        return f"<Influence {self}>"
