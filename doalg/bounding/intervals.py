"""What bounds are, as values, and how they read."""

import math
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from doalg.api.expressions import Estimand, for_notebook, in_notebook
from doalg.api.posing import Posed, ProblemResult
from doalg.bounding.printing import bound_latex, bound_text
from doalg.errors import DataError, QueryError
from doalg.expr.tree import Expr, Literal
from doalg.expr.wire import FormulaJson, dump_formula
from doalg.problem import Problem
from doalg.records import ABSENT, Json, Record
from doalg.render.display import display
from doalg.render.legend import abbreviated
from doalg.render.notation import DEFAULT, Notation


class ListedSide(NamedTuple):
    text: str
    estimand: FormulaJson


class ListedForm(Record):
    name: str
    sharp: bool
    assumptions: tuple[str, ...]
    lower: list[ListedSide]
    upper: list[ListedSide]
    latex: str


class ListedInterval(NamedTuple):
    at: dict[str, Literal]
    lower: float | None
    upper: float | None


class BoundsResult(ProblemResult):
    """Only a query without free variables has `lower` and `upper`. An end that is infinite is null."""

    status: typing.Literal["bounded", "contradicted", "unknown"]
    lower: float | None = ABSENT
    upper: float | None = ABSENT
    sharp: bool
    method: str
    rows: list[ListedInterval]
    formulas: list[ListedForm]
    assumptions: tuple[str, ...]
    notes: tuple[str, ...]
    contradiction: str | None


def _quality(sharp: bool) -> str:
    return "sharp" if sharp else "valid, but not known to be sharp"


@dataclass(frozen=True, repr=False)
class SymbolicBound:
    """A bound in closed form: `query` is at least the greatest of `lower`, and at most the least of `upper`.

    It has a `name`, holds under its `assumptions`, and is `sharp` if it is known that none is tighter.
    """

    name: str
    query: Expr
    lower: tuple[Estimand, ...]
    upper: tuple[Estimand, ...]
    sharp: bool
    assumptions: tuple[str, ...]

    def display(self, notation: Notation = DEFAULT) -> str:
        """The bound as plain text."""
        lines = bound_text(self.query, self.lower, self.upper, notation)
        lines += [f"Assumes: {words}." for words in self.assumptions]
        return "\n  ".join([f"{self.name[0].upper()}{self.name[1:]} ({_quality(self.sharp)}):", *lines])

    def __repr__(self) -> str:
        return self.display()

    def latex(self, notation: Notation = DEFAULT) -> str:
        """The bound in LaTeX, for math mode."""
        return bound_latex(self.query, self.lower, self.upper, notation)

    def _repr_latex_(self) -> str:
        return in_notebook(self.latex(for_notebook(DEFAULT)))

    def result(self) -> ListedForm:
        lower, upper = (
            [ListedSide(each.text(), dump_formula(each)) for each in side] for side in (self.lower, self.upper)
        )
        return ListedForm(
            name=self.name, sharp=self.sharp, assumptions=self.assumptions, lower=lower, upper=upper, latex=self.latex()
        )

    def to_json(self) -> Json:
        """The bound as plain values."""
        return self.result().to_json()


class Row(NamedTuple):
    """The `lower` and the `upper` bound where the query's free variables have the values `at`."""

    at: tuple[Literal, ...]
    lower: float
    upper: float


@dataclass(frozen=True, repr=False)
class Bounds(Posed):
    """Bounds on a query, in closed form and, from a table, as numbers.

    Attributes:
        formulas: The bounds in closed form, the tightest first.
        sharp: Whether models of the graph come as close as one likes to both ends. For a mean, its range must be known.
        method: How the numbers were found.
        variables: The query's free variables.
        rows: The numbers, for each combination of those variables' values.
        assumptions: What the bounds assume beyond the graph.
        notes: Remarks and warnings.
        contradiction: If no model of the graph fits the table, how. There are then no rows.
    """

    problem: Problem
    formulas: tuple[SymbolicBound, ...]
    sharp: bool = False
    method: str = ""
    variables: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    contradiction: str | None = None

    def at(self, values: Mapping[str, Literal] | None = None, /, **named: Literal) -> Row:
        """The row at one value of each variable, given as a mapping of `values` or `named`: `at(X=1, Y="yes")`."""
        if not self.rows:
            raise DataError(self.contradiction or "These bounds have no numbers. Give a table, or see .formulas.")
        from doalg.estimation.results import row_number

        return self.rows[row_number(self.variables, [row.at for row in self.rows], {**(values or {}), **named})]

    @property
    def lower(self) -> float:
        """The lower bound, for a query without free variables."""
        return self.at().lower

    @property
    def upper(self) -> float:
        """The upper bound, for a query without free variables."""
        return self.at().upper

    @property
    def status(self) -> typing.Literal["bounded", "contradicted", "unknown"]:
        """It is "unknown" if there is no table and no closed form."""
        if self.contradiction:
            return "contradicted"
        return "bounded" if self.rows or self.formulas else "unknown"

    def _abbreviated(self, form: SymbolicBound, notation: Notation) -> Notation:
        """The length of the names decides, and not the number of expressions that repeat them."""
        return abbreviated(notation, self.problem, form.lower[:1], [*form.lower, *form.upper])

    def display(self, notation: Notation = DEFAULT) -> str:
        """The bounds as plain text. `print` shows this."""
        notation, notes = notation.on(self.problem.graph), [f"Note: {note}" for note in self.notes]
        if self.contradiction:
            return "\n".join([self.contradiction, *notes])
        if not self.rows:
            shown = (form.display(self._abbreviated(form, notation)) for form in self.formulas)
            return "\n\n".join([*shown, *notes])
        from doalg.estimation.results import aligned, number_text

        lines = [display(self.query, notation)]
        cells = ([*map(str, row.at), *map(number_text, row[1:])] for row in self.rows)
        if self.variables:
            lines += aligned([*self.variables, "lower", "upper"], cells, len(self.rows))
        else:
            lines[0] += " lies between {} and {}.".format(*next(cells))
        lines.append(f"The bounds are {_quality(self.sharp)}. Method: {self.method}.")
        return "\n".join(lines + [f"Assumes: {words}." for words in self.assumptions] + notes)

    def __repr__(self) -> str:
        return self.display()

    def latex(self, notation: Notation = DEFAULT) -> str:
        """The tightest closed form, for math mode."""
        if not self.formulas:
            raise QueryError(
                f"No closed form is known for bounds on {display(self.query)}, so there is none to typeset."
            )
        return self.formulas[0].latex(notation.on(self.problem.graph))

    def result(self) -> BoundsResult:
        rows = [
            ListedInterval(
                dict(zip(self.variables, at, strict=True)), *(end if math.isfinite(end) else None for end in ends)
            )
            for at, *ends in self.rows
        ]
        _, lower, upper = rows[0] if rows and not self.variables else (ABSENT, ABSENT, ABSENT)
        return BoundsResult(
            status=self.status,
            lower=lower,
            upper=upper,
            sharp=self.sharp,
            method=self.method,
            rows=rows,
            formulas=[formula.result() for formula in self.formulas],
            assumptions=self.assumptions,
            notes=self.notes,
            contradiction=self.contradiction,
            **self._problem_fields(),
        )

    def to_json(self) -> Json:
        """The bounds as plain values."""
        return self.result().to_json()
