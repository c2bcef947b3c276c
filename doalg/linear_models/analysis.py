"""`doalg.linear`: all that a linear model says."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from doalg import extras
from doalg.api.expressions import for_notebook, in_notebook
from doalg.errors import GraphError, QueryError, about, propose
from doalg.formats.settings import ReadSettings
from doalg.graph.diagram import Diagram, Names, listed_names
from doalg.linear_models.coefficient_search import LinearFindings, LinearStatus, search
from doalg.linear_models.linear_layout import PathLayout, latex_layout, text_layout
from doalg.linear_models.linear_writer import LinearWriter
from doalg.linear_models.model_reading import read_model
from doalg.linear_models.moment_equations import Demand
from doalg.linear_models.path_coefficients import GENERIC, CoefficientResult, PathCoefficient
from doalg.linear_models.path_model import PathModel
from doalg.linear_models.polynomials import Atom, cov, equal_to, error
from doalg.linear_models.vanishing import Vanishing, partial_correlations, tetrads
from doalg.records import Json, plain
from doalg.render.display import lines_text
from doalg.render.lines import Line
from doalg.render.notation import DEFAULT, Notation

if TYPE_CHECKING:
    from doalg.linear_models.estimated_paths import PathEstimates
    from doalg.linear_models.wright import Wright


def linear(
    graph: object,
    feedback: bool = False,
    *,
    budget: int | None = None,
    latent: Names = (),
    rows: str | None = None,
    coding: str | None = None,
    names: Sequence[str] = (),
    pick: int | str | None = None,
) -> "LinearModel":
    """Take a graph, or a lavaan model, for linear equations with additive errors.

    With `feedback` it may have directed cycles. `budget` bounds the search for what the half-trek criterion leaves.
    The other options are those of `Graph`.
    """
    if budget is not None and not (isinstance(budget, int) and budget >= 0):
        raise QueryError(f"The budget is a whole number, 0 or more, but it is {budget!r:.40}.", "budget")
    settings = ReadSettings(rows, coding, tuple(listed_names(names)), pick)
    with about("graph"):
        return LinearModel(*read_model(graph, feedback, settings, latent), budget)


class LinearModel:
    """A linear structural equation model, from `linear`. `model["X", "Y"]` is the coefficient of X -> Y."""

    def __init__(self, model: PathModel, acyclic: Diagram, budget: int | None) -> None:
        self.paths, self.acyclic, self._budget = model, acyclic, budget

    @cached_property
    def _findings(self) -> LinearFindings:
        return search(self.paths, Demand(self.paths.coefficients), self._budget)

    @cached_property
    def coefficients(self) -> tuple[PathCoefficient, ...]:
        """One for each directed edge. Each comes after those that its formula uses."""
        findings, order = self._findings, dict[Atom, None]()
        for atom in self.paths.coefficients:
            if atom not in order and findings.status(atom) == "identified":
                order |= dict.fromkeys(findings.listable(findings.needed_by([atom])))
            order[atom] = None
        return tuple(PathCoefficient(self.paths, findings, atom) for atom in order if atom.kind == "coefficient")

    @property
    def status(self) -> LinearStatus:
        """Whether all the coefficients are identified."""
        statuses = {each.status for each in self.coefficients}
        if "not identifiable" in statuses:
            return "not identifiable"
        return "unknown" if "unknown" in statuses else "identified"

    def _nodes(self, *groups: Names) -> list[str]:
        names = [name for group in groups for name in listed_names(group)]
        self.acyclic.numbers(names)
        return names

    def _distinct(self, *groups: Names) -> list[str]:
        names = self._nodes(*groups)
        if twice := [name for name in names if names.count(name) > 1]:
            raise QueryError(f"{twice[0]} is given twice. Give it one part to play.", node=twice[0])
        return names

    def _edge(self, cause: str, effect: str) -> Atom:
        self._nodes(cause, effect)
        if cause not in (causes := self.paths.causes[effect]):
            raise GraphError(f"{cause} is no direct cause of {effect}. {propose(cause, causes)}")
        return Atom("coefficient", cause, effect)

    def __getitem__(self, edge: tuple[str, str]) -> PathCoefficient:
        if not (isinstance(edge, tuple) and len(edge) == 2):
            raise GraphError(f'Name an edge by its cause and its effect, as in model["X", "Y"], not {edge!r:.40}.')
        return PathCoefficient(self.paths, self._findings, self._edge(*edge))

    def effect(self, treatment: str, outcome: str, held: Names = ()) -> PathCoefficient:
        """The total effect of `treatment` on `outcome`, or that along the paths that avoid `held`.

        It may be identified where no edge is.
        """
        _, _, *others = self._distinct(treatment, outcome, held)
        simplest = self.paths.effect(treatment, outcome, others)
        atom = Atom("effect", treatment, outcome, tuple(sorted(others)))
        if not isinstance(simplest, Atom):
            findings = LinearFindings(self._findings.equations, {atom: equal_to("path rule", ((simplest,),))}, {})
            return PathCoefficient(self.paths, findings, atom)
        demand = Demand([simplest], settings=[(outcome, [treatment, *others])])
        return PathCoefficient(self.paths, search(self.paths, demand, self._budget), simplest, atom)

    @cached_property
    def wright(self) -> "Wright":
        from doalg.linear_models.wright import Wright

        return Wright(self.paths)

    def symbol(self, first: str, second: str, kind: str = "coefficient") -> Any:
        """The sympy symbol for a number that concerns the nodes `first` and `second`.

        Its `kind` is their edge's "coefficient", their observed "cov", or the covariance of their "error".
        """
        kinds = {"coefficient": self._edge, "cov": cov, "error": error}
        if kind not in kinds:
            raise QueryError(f"{kind!r:.40} is no kind of symbol. {propose(str(kind), kinds)}")
        atom = kinds[kind](*self._nodes(first, second))
        return self.wright.symbols[0 if kind == "error" and atom not in self.paths.errors else atom]

    def covariance(self, first: str, second: str) -> Any:
        """The covariance of `first` and `second` in the model's parameters, in sympy, by Wright's rules."""
        return self.wright.covariance(*self._nodes(first, second))

    def path_sum(self, treatment: str, outcome: str, held: Names = ()) -> Any:
        """The effect of `treatment` on `outcome`, along the paths that avoid `held`, in the coefficients, in sympy."""
        _, _, *others = self._distinct(treatment, outcome, held)
        return self.wright.effect(treatment, outcome, others)

    def bias(self, treatment: str, outcome: str, given: Names = (), held: Names = ()) -> Any:
        """The slope of `treatment` in the regression of `outcome` on it and `given`, less its total effect, in sympy.

        With `held`, it is less the direct effect: that along the paths that avoid those nodes.
        """
        _, _, *others = self._distinct(treatment, outcome, given)
        return self.wright.bias(outcome, treatment, others, self._distinct(treatment, outcome, held)[2:])

    def constraints(self) -> Iterator[Vanishing]:
        """Lazily, the partial correlations and then the tetrads that are 0 in every such model."""
        return chain(partial_correlations(self.paths), tetrads(self.paths))

    def estimate(
        self,
        table: object = None,
        *,
        covariances: object = None,
        observations: int | None = None,
        effects: Sequence[PathCoefficient] = (),
        constraints: Iterable[Vanishing] = (),
        confidence: float = 0.95,
        weights: str | None = None,
        counts: str | None = None,
        cluster: str | None = None,
        strata: str | None = None,
        continuous: Names = (),
        drop_missing: bool = False,
    ) -> "PathEstimates":
        """The identified coefficients with intervals, from a `table`, or from `covariances` of so many `observations`.

        It also estimates some `effects`, and tests some `constraints`.
        """
        extras.require("Working with data", "numpy", "scipy")
        from doalg.estimation.moments.path_estimates import estimate_paths

        data: dict[str, Any] = {"table": table, "covariances": covariances, "observations": observations}
        data |= {"weights": weights, "counts": counts, "drop_missing": drop_missing}
        data |= {"cluster": cluster, "strata": strata, "continuous": tuple(listed_names(continuous))}
        return estimate_paths(self._findings, self.coefficients, effects, constraints, confidence=confidence, **data)

    def laid_out(self, layout: PathLayout, indent: int) -> Iterator[tuple[PathCoefficient, list[Line]]]:
        """Each formula, after those of any unlisted numbers that it is the first to use."""
        findings, shown = self._findings, {each.atom for each in self.coefficients if each.status == "identified"}
        for each in self.coefficients:
            parts = []
            if each.status == "identified":
                parts = [*(atom for atom in findings.needed_by([each.atom]) if atom not in shown), each.atom]
            shown.update(parts)
            yield each, [line for atom in parts for line in layout.lines(atom, findings.formulas[atom], indent)]

    @property
    def notes(self) -> list[str]:
        """What the formulas take for granted, and what the source says that is not used."""
        has_formulas = any(each.status == "identified" for each in self.coefficients)
        return [GENERIC, *self.paths.notes] if has_formulas else list(self.paths.notes)

    @property
    def summary(self) -> str:
        """How many coefficients are identified, in a sentence."""
        count = sum(each.status == "identified" for each in self.coefficients)
        if not self.coefficients:
            return "The model has no directed edge."
        verdict = f"Identified: {count} of {len(self.coefficients)} coefficients."
        return " ".join([verdict, *self.notes])

    def display(self, notation: Notation = DEFAULT) -> str:
        """Each coefficient with its formula or its reason, as plain text. `print` shows this."""
        layout = text_layout(self.paths, notation)
        show, lines = layout.show, layout.show.legend()
        for each, formula in self.laid_out(layout, 1):
            lines += each.entry(layout, formula)
        return lines_text(lines + show.indented(show.words(self.summary), 0, 0))

    def latex(self, notation: Notation = DEFAULT) -> str:
        """The formulas, after their legend if they have one, for math mode."""
        from doalg.render.latex import aligned

        layout = latex_layout(self.paths, notation)
        show, lines = layout.show, layout.show.legend()
        for each, formula in self.laid_out(layout, 0):
            if each.reason:
                lines += show.indented(show.sentence(layout.atom(each.atom), f"is {each.status}"), 0, 2)
            lines += formula
        return aligned(lines or show.indented(show.words(self.summary), 0, 0))

    def results(self) -> list[CoefficientResult]:
        listed = {each.atom for each in self.coefficients if each.status == "identified"}
        writer = LinearWriter(self._findings.formulas, listed)
        return [each.result(writer) for each in self.coefficients]

    def to_json(self) -> Json:
        """The coefficients as plain values."""
        return {"status": self.status, "coefficients": plain(self.results()), "notes": self.notes}

    def __str__(self) -> str:
        return self.display()

    def __repr__(self) -> str:
        return f"<LinearModel: {len(self.paths.nodes)} nodes, {len(self.paths.directed)} coefficients>"

    def _repr_latex_(self) -> str:
        return in_notebook(self.latex(for_notebook(DEFAULT)))
