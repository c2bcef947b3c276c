"""One coefficient or effect of a linear model: its formula, or why it has none."""

from collections.abc import Container, Iterable
from typing import Any, Literal, NamedTuple

from doalg.errors import NoEstimandError, listed
from doalg.expr.linear_wire import LinearJson
from doalg.linear_models.coefficient_search import Free, LinearFindings, LinearStatus, NoScale
from doalg.linear_models.linear_layout import PathLayout, latex_layout, text_layout
from doalg.linear_models.linear_writer import LinearWriter
from doalg.linear_models.path_model import PathModel
from doalg.linear_models.polynomials import Atom, Combination, LinearMethod, atoms_in, error
from doalg.linear_models.second_models import TwoModels
from doalg.records import Record
from doalg.render.display import lines_text
from doalg.render.lines import Line
from doalg.render.notation import DEFAULT, Notation

GENERIC = "The formulas hold for almost all coefficients: they fail only where a denominator is 0."
_MOST_NAMED = 6


class ParameterValues(NamedTuple):
    """A model in numbers: the `coefficients` of the edges, and the variances and covariances of the `errors`."""

    coefficients: list[tuple[str, str, float]]
    errors: list[tuple[str, str, float]]


class CoefficientResult(Record):
    """An identified one has `method` and `formula`, and any other a `reason`.

    One that is free changes together with the edges `moves_with`. One with several values has two `models` that have
    the same covariances. An effect has `held`, and `where` has the coefficients and effects that its formula uses.
    """

    cause: str
    effect: str
    held: list[str] | None = None
    status: LinearStatus
    method: LinearMethod | None = None
    formula: LinearJson | None = None
    where: "list[CoefficientResult] | None" = None
    why: Literal["free", "several values", "no scale"] | None = None
    reason: str | None = None
    moves_with: list[tuple[str, str]] | None = None
    models: list[ParameterValues] | None = None


class PathCoefficient:
    """The coefficient of one edge, or an effect along many paths.

    Attributes:
        cause: The node that acts.
        effect: The node that responds.
        status: Whether the observed covariances determine it.
    """

    cause: str
    effect: str
    status: LinearStatus

    def __init__(self, model: PathModel, findings: LinearFindings, atom: Atom, asked: Atom | None = None) -> None:
        self._model, self.findings, self.atom = model, findings, atom
        self.asked = asked or atom
        self.cause, self.effect = atom.first, atom.second
        self.status = findings.status(atom)
        self._formula = findings.formulas[atom] if self.status == "identified" else None
        self._obstruction = findings.obstructions.get(atom)

    @property
    def method(self) -> LinearMethod | None:
        """How its formula was found, if it has one."""
        return self._formula.method if self._formula else None

    @property
    def why(self) -> Literal["free", "several values", "no scale"] | None:
        """If it is not identifiable, the kind of reason."""
        match self._obstruction:
            case Free():
                return "free"
            case TwoModels():
                return "several values"
            case NoScale():
                return "no scale"
        return None

    @property
    def models(self) -> list[ParameterValues] | None:
        """Where it has several values, two models that have the same covariances and differ in it."""
        if not isinstance(self._obstruction, TwoModels):
            return None
        return [
            ParameterValues(
                [(atom.first, atom.second, values[atom]) for atom in self._model.coefficients],
                [(atom.first, atom.second, values[atom]) for atom in self._model.errors],
            )
            for values in self._obstruction
        ]

    def _moving(self) -> list[Atom] | None:
        if not isinstance(self._obstruction, Free):
            return None
        return [atom for atom in self._obstruction.others if atom.kind == "coefficient"]

    @property
    def reason(self) -> str | None:
        """Why there is no formula."""
        match self._obstruction:
            case Free():
                others = listed(map(str, self._moving() or ()), _MOST_NAMED) or "the errors"
                return f"It is free: it can change along with {others}, and leave every observed covariance as it is."
            case NoScale(node) if self._model.fixed.get(error(node, node)):
                return (
                    f"It changes with the sign of {node}, which a fixed variance does not set. "
                    "Fix one loading, and free the variance."
                )
            case NoScale(node):
                return (
                    f"It changes with the unit or the sign of {node}, which nothing sets. "
                    f"Fix one loading, as lavaan's {node} =~ ... does."
                )
            case TwoModels(first, second):
                values = f"{first[self.atom]:.4g} in one and {second[self.atom]:.4g} in the other"
                return f"It has several values: two models have the same covariances, and it is {values}."
        if self._formula:
            return None
        return "Finitely many values fit, but neither a formula nor a second value was found. A larger budget may tell."

    @property
    def description(self) -> str:
        """The method with its nodes, such as "conditional instrument Z, given W"."""
        if not self._formula:
            return self.status
        method, moments = self._formula.method, self._formula.moments
        if method == "set equal":
            return f"set equal to {next(atoms_in(self._formula.system.right[0]))}"
        if method == "fixed":
            return f"fixed at {float(self._model.fixed[self.atom]):g}"
        if not moments or method == "half-trek":
            return method + self._scales()
        own = moments.regressors[self._formula.column]
        given = [each for each in moments.controls if each != own]
        instruments = "" if method == "regression" else " " + _names(moments.instruments, given)
        words = method + instruments + (f", given {_names(given)}" if given else "")
        stand_ins = self.findings.equations.model.stand_ins
        factors = [name for name in stand_ins if name in self._model.latent and stand_ins[name] in moments.regressors]
        factors = [name for name in dict.fromkeys([self.cause, *factors, self.effect]) if name in self._model.latent]
        ends = [f"{stand_ins[name][0][1]} for {name}" for name in factors]
        return f"{words}, with {listed(ends)}" if ends else words

    def _scales(self) -> str:
        """On the way, a formula may speak of latent nodes that have no scale of their own."""
        if not (unscaled := self._model.unscaled):
            return ""
        systems = (self.findings.formulas[atom].system for atom in self._needed())
        used = {end for system in systems for atom in system.atoms() for end in (atom.first, atom.second)}
        edges = [str(edge) for node, edge in unscaled.items() if node in used]
        return f", with {listed(edges)} taken to be 1, which changes only the steps" if edges else ""

    def _needed(self) -> list[Atom]:
        if not self._formula:
            raise NoEstimandError(f"There is no formula for {self.asked}. {self.reason}")
        return self.findings.needed_by([self.atom])

    def lines(self, layout: PathLayout, indent: int = 0) -> list[Line]:
        """Its formula, and then those that it uses."""
        *parts, own = (layout.lines(atom, self.findings.formulas[atom], indent) for atom in self._needed())
        if own and parts:
            own += layout.show.indented(layout.show.words("where"), indent, indent)
        return own + [line for part in reversed(parts) for line in part]

    @property
    def title(self) -> str:
        """Its name, for a heading."""
        name = str(self.asked)
        return name if self.asked.kind == "coefficient" else name[0].upper() + name[1:]

    def entry(self, layout: PathLayout, lines: list[Line] | None = None) -> list[Line]:
        """In plain text, a heading and under it the formula or the reason."""
        show = layout.show
        heading = show.indented(show.words(f"{self.title}: {self.description}"), 0, 2)
        if self.reason:
            return heading + show.indented(show.words(self.reason), 1, 1)
        if self.method == "fixed":
            return heading
        return heading + (self.lines(layout, 1) if lines is None else lines)

    def display(self, notation: Notation = DEFAULT) -> str:
        """Its formula as plain text, or the reason that it has none."""
        layout = text_layout(self._model, notation)
        return lines_text(layout.show.legend() + self.lines(layout)) if self._formula else str(self.reason)

    def latex(self, notation: Notation = DEFAULT) -> str:
        """Its formula in LaTeX, for math mode."""
        from doalg.render.latex import block

        layout = latex_layout(self._model, notation)
        return block(layout.show.legend() + self.lines(layout))

    def sympy(self) -> Any:
        """Its formula in the observed covariances alone, in sympy."""
        from doalg.linear_models.wright import PathSymbols, in_covariances

        formulas = {atom: self.findings.formulas[atom] for atom in self._needed()}
        return in_covariances(formulas, PathSymbols(self._model))[self.atom]

    def result(self, writer: LinearWriter | None = None) -> CoefficientResult:
        """Without the `writer` of a whole list, it brings along what its formula uses."""
        ends: dict[str, Any] = {"cause": self.cause, "effect": self.effect}
        ends |= {"held": list(self.asked.held) if self.asked.kind == "effect" else None, "status": self.status}
        if not self._formula:
            moving = self._moving()
            moves_with = None if moving is None else [(atom.first, atom.second) for atom in moving]
            return CoefficientResult(
                **ends, why=self.why, reason=self.reason, moves_with=moves_with, models=self.models
            )
        where = None
        if writer is None:
            parts = self.findings.listable(self._needed()[:-1])
            writer = LinearWriter(self.findings.formulas, parts)
            where = [PathCoefficient(self._model, self.findings, atom).result(writer) for atom in parts]
        return CoefficientResult(**ends, method=self.method, formula=writer.formula(self._formula), where=where)

    def __str__(self) -> str:
        return self.display()

    def __repr__(self) -> str:
        return f"<{self.asked}: {self.description}>"


def _names(combinations: Iterable[Combination], without: Container[Combination] = ()) -> str:
    return listed(each[0][1] for each in combinations if each not in without)
