"""From an identified query to a result: by the counts where they will do, and otherwise by a model.

The models are imported where they are needed, so that counting starts quickly.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from doalg.answers.kinds import Identified
from doalg.data.column_checks import ContinuousError, EmptyCellsError
from doalg.data.tables import Table
from doalg.errors import DataError, LimitError, PositivityError, QueryError, listed, propose
from doalg.estimation.candidates import (
    cautious_first,
    only_responses_lack,
    other_gaps,
    require_random_gaps,
    through_front_door,
    without_gaps,
)
from doalg.estimation.contrasts import Contrast, adjusted, as_contrast, association
from doalg.estimation.counting.counted import CountedSources
from doalg.estimation.counting.elimination import THIN
from doalg.estimation.counting.plugin import plug_in
from doalg.estimation.designs import ADJUSTING, Design, choose
from doalg.estimation.results import Estimated, Tabulation, Uncertainty
from doalg.estimation.sources import SampledLaw
from doalg.expr.tree import Bridge, Expr, Formula, Number, Policy, Term
from doalg.expr.walk import bodies, contains, free_symbols, places
from doalg.graph.diagram import Diagram
from doalg.problem import Problem

if TYPE_CHECKING:
    from doalg.estimation.debiasing.modelled import Modelling

METHODS = ("auto", "plug-in", *ADJUSTING, "front-door", "instrument")
ALTERNATIVES = 6
# More than these are only counted in the method, since the diagnostics name them all.
NAMED_COVARIATES = 6


class Choices(NamedTuple):
    """The options of `doalg.estimate` that pick and tune the estimator."""

    method: str = "auto"
    adjust: Sequence[str] | None = None
    using: Sequence[str] = ()
    learner: Any = None
    propensity: Any = None
    sensitivity: bool = False
    policies: Mapping[str, object] = {}

    @property
    def modelled(self) -> bool:
        """Whether the user has asked for a model, by its name or by one of its parts."""
        if self.method not in METHODS:
            raise QueryError(f"{self.method} is not a method. {propose(str(self.method), METHODS)}", "method")
        parts = self.adjust is not None, bool(self.using), self.learner is not None, self.propensity is not None
        takers = {
            "adjust": (*ADJUSTING, "instrument"),
            "using": ("front-door", "instrument"),
            "learner": ("regression", "doubly-robust", "front-door"),
            "propensity": ("weighting", "doubly-robust", "front-door"),
        }
        for given, (name, methods) in zip(parts, takers.items(), strict=True):
            if given and self.method not in ("auto", *methods):
                raise QueryError(
                    f"The method {self.method} has no use for `{name}`. Leave it out, or change the method.", name
                )
        return any(parts) or self.method not in ("auto", "plug-in")


@dataclass(frozen=True)
class Estimation:
    """A query with its data. `answer` is None where only a model's assumption identifies the query."""

    graph: Diagram
    query: Expr
    answer: Identified | None
    sources: Sequence[SampledLaw]

    def estimated(self, choices: Choices, uncertainty: Uncertainty) -> Estimated:
        require_random_gaps(self.graph, self.query, self.answer, self.sources)
        if choices.policies:
            from doalg.scm.policy_equations import with_equations

            choices = choices._replace(policies=with_equations(choices.policies, [self.query]))
        try:
            result, table = self._by_method(choices, uncertainty), self._plain
        except EmptyCellsError as error:
            error.args = (" ".join([str(error), *other_gaps(self.graph, str(error.node), self.sources)]),)
            raise
        result = replace(result, notes=result.notes + _idle_notes(choices.policies, self.query))
        if table is None or self.sources[0].law is not None:
            return result
        return replace(result, notes=result.notes + table.lacking_notes(self.graph))

    def _by_method(self, choices: Choices, uncertainty: Uncertainty) -> Estimated:
        if self.answer is None:
            return self._by_instrument(choices, uncertainty)
        if contains(self.answer.estimand.formula, Bridge):
            return self._by_proxies(self.answer.estimand, choices, uncertainty)
        if choices.method == "plug-in":
            if uncertainty.design:
                raise QueryError(
                    "The plug-in takes the rows to be independent. With `cluster` or `strata`, leave `method` out."
                )
            return self._counted([self.answer.estimand], choices, uncertainty)
        if choices.modelled or uncertainty.design:
            return self._modelled(choices, uncertainty)
        try:
            counted = self._counted(self._formulas, choices, uncertainty)
        except ContinuousError:
            return self._modelled(choices, uncertainty)
        except (PositivityError, LimitError):
            if (smoothed := self._smoothed(choices, uncertainty)) is None:
                raise
            return smoothed
        if counted.thinnest < THIN and _hangs_on_one_row(counted):
            return self._modelled(choices, uncertainty)
        smoothed = self._smoothed(choices, uncertainty) if counted.thin else None
        return counted if smoothed is None else smoothed

    def _smoothed(self, choices: Choices, uncertainty: Uncertainty) -> Estimated | None:
        """The estimate by models where strata are too thin to count, if the data can bear that."""
        try:
            found = self._modelled(choices, uncertainty)
        except (DataError, LimitError):
            return None
        note = "Some strata have too few rows for the plug-in, so models share information among them."
        return replace(found, notes=(*found.notes, note))

    @cached_property
    def _formulas(self) -> list[Formula]:
        assert self.answer is not None
        return cautious_first(self.answer)

    @property
    def _problem(self) -> Problem:
        return Problem(self.graph, self.query)

    @property
    def _plain(self) -> Table | None:
        """The table, if it is a sample of the observed law."""
        law = self.sources[0].law
        plain = law is None or (len(self.sources) == 1 and law.events == law.of and all(e.symbol for e in law.of))
        return self.sources[0].table if plain else None

    def _contrast(self, what: str) -> tuple[Contrast, Table]:
        contrast, table = as_contrast(self.query), self._plain
        if table is None:
            raise QueryError(
                f"{what} needs one complete observational sample, and so does not go with `missing`, selection or "
                "several sources. Leave it out."
            )
        if contrast is None:
            raise QueryError(
                f"{what} is for means of one outcome under one treatment, as in "
                'E[Y | do(X=1)] - E[Y | do(X=0)] or P(Y=1 | do(X=1), Sex="f"). Leave it out.'
            )
        return contrast, table

    def _counted(self, formulas: Sequence[Formula], choices: Choices, uncertainty: Uncertainty) -> Estimated:
        """The plug-in estimate of the first formula that the table serves."""
        for formula in formulas:
            try:
                data = CountedSources(self.sources, bodies(formula), formula.free)
                result = plug_in(formula, data, choices.policies, {}, uncertainty)
                break
            except ContinuousError:
                raise
            except DataError:
                if formula is formulas[-1]:
                    raise
        tabulation = Tabulation(self.query, [*data.counts.values()], None if self._plain is None else self.graph)
        result = replace(result, tabulation=tabulation).showing(formula, self._problem)
        if self._plain is not None and (seen := association(self.query)) is not None:
            # The association is an aside: data that cannot give it must not cost the user the estimate.
            with suppress(DataError):
                counted = data if data.covers(seen) else CountedSources(self.sources, [seen], formula.free)
                naive = plug_in(Formula(seen, free=formula.free), counted, {}, {}, uncertainty)
                result = replace(result, naive=naive if set(naive.variables) <= set(result.variables) else None)
        if not choices.sensitivity:
            return result
        contrast, table = self._contrast("`sensitivity`")
        design = choose(self.graph, contrast, table, "regression", None, ())

        def ratio(query: Expr) -> Estimated:
            formula = Formula(adjusted(query, as_contrast(query) or contrast, design.covariates))
            return plug_in(formula, CountedSources(self.sources, bodies(formula)), {}, {}, uncertainty)

        return _with_sensitivity(result, contrast, design, table, ratio)

    def _design(self, choices: Choices) -> tuple[Contrast, Design] | None:
        """The adjustment set or the front door that the user asked for, or else the best adjustment set, if any."""
        asked = {
            "`adjust`": choices.adjust is not None,
            "`using`": bool(choices.using),
            "The method front-door": choices.method == "front-door",
            "`sensitivity`": choices.sensitivity,
        }
        if what := next((what for what, given in asked.items() if given), None):
            contrast, table = self._contrast(what)
            return contrast, choose(self.graph, contrast, table, choices.method, choices.adjust, choices.using)
        with suppress(QueryError):
            contrast, table = self._contrast("Adjustment")
            return contrast, choose(self.graph, contrast, table, "doubly-robust", None, ())
        return None

    def _modelled(self, choices: Choices, uncertainty: Uncertainty) -> Estimated:
        from doalg.estimation.debiasing.modelled import Modelling, modelled
        from doalg.estimation.learning.learners import Learners

        part = choices.method if choices.method in ADJUSTING else "doubly-robust"
        modelling = Modelling(Learners(choices.learner, choices.propensity), part, choices.policies)
        if (chosen := self._design(choices)) is None:
            if self.answer and isinstance(self.answer.estimand.formula, Number):
                # The graph alone gives the number, so there is nothing to model.
                return self._counted([self.answer.estimand], choices, uncertainty)
            return self._beside_naive(self._by_any_route(modelling, uncertainty), uncertainty)
        contrast, design = chosen
        if design.method not in ADJUSTING and choices.sensitivity:
            raise QueryError(f"Sensitivity is for adjustment, and this estimate is by the {design.method}.")

        def estimated(query: Expr) -> Estimated:
            if design.method in ADJUSTING:
                expr = adjusted(query, as_contrast(query) or contrast, design.covariates)
                route = _adjustment_for(design.covariates)
            else:
                expr = through_front_door(query, contrast, design.helpers)
                route = f"front-door estimate through {listed(design.helpers)}"
            found = modelled(
                Formula(expr, free=tuple(free_symbols(query))), query, self.sources, modelling, uncertainty
            )
            return replace(found, method=f"{found.method} {route}")

        result = self._beside_naive(estimated(self.query), uncertainty)
        if not choices.sensitivity:
            return result
        return _with_sensitivity(result, contrast, design, self.sources[0].table, estimated)

    def _by_any_route(self, modelling: "Modelling", uncertainty: Uncertainty) -> Estimated:
        """With missing values, by weighted complete cases, unless the formula's own regressions serve as well."""
        from doalg.estimation.debiasing.chains import ObstacleError

        assert self.answer is not None
        if not (whole := without_gaps(self.answer, self.sources)):
            return self._by_any_formula(modelling, uncertainty)
        if only_responses_lack(self.answer):
            with suppress(ObstacleError):
                return self._by_any_formula(modelling, uncertainty)
        answer, (sources, models) = whole
        weighted = replace(self, answer=answer, sources=sources)
        found = weighted._by_any_formula(modelling._replace(gaps=models), uncertainty)
        note = "It estimates the formula for complete data, in complete cases weighted to stand for all the rows."
        return replace(found, method=f"{found.method} in weighted complete cases", notes=(note, *found.notes))

    def _by_any_formula(self, modelling: "Modelling", uncertainty: Uncertainty) -> Estimated:
        """If no formula can be estimated, the first one's obstacle is reported."""
        from doalg.estimation.debiasing.chains import ObstacleError
        from doalg.estimation.debiasing.modelled import modelled

        assert self.answer is not None
        failures: list[DataError] = []
        formulas = self._formulas
        for formula in chain(formulas, islice(self.answer.alternatives, ALTERNATIVES)):
            try:
                found = modelled(formula, self.query, self.sources, modelling, uncertainty)
            except DataError as error:
                failures.append(error)
                if formula is formulas[-1] and not isinstance(error, ObstacleError):
                    raise
            else:
                route = _route(self.answer) if formula is self.answer.estimand else "the formula"
                return replace(found, method=f"{found.method} estimate of {route}").showing(formula, self._problem)
        raise failures[len(formulas) - 1]

    def _by_proxies(self, formula: Formula, choices: Choices, uncertainty: Uncertainty) -> Estimated:
        from doalg.estimation.debiasing.linear_bridges import by_bridge
        from doalg.estimation.debiasing.modelled import Modelling
        from doalg.estimation.learning.learners import Learners

        unused = {"adjust": choices.adjust is not None, "using": choices.using, "sensitivity": choices.sensitivity}
        if name := next((name for name, given in unused.items() if given), None):
            raise QueryError(f"An estimate by proxies has no use for `{name}`. Leave it out.", name)
        if choices.method not in ("auto", "plug-in", "doubly-robust"):
            raise QueryError('With proxies, the method is "auto", "plug-in" or "doubly-robust".', "method")
        modelling = Modelling(Learners(choices.learner, choices.propensity))
        method = "doubly-robust" if choices.modelled else choices.method
        return self._beside_naive(
            by_bridge(formula, self._problem, self.sources, modelling, method, uncertainty), uncertainty
        )

    def _by_instrument(self, choices: Choices, uncertainty: Uncertainty) -> Estimated:
        from doalg.estimation.moments.instrument_estimates import by_instrument

        contrast, table = self._contrast("The method instrument")
        design = choose(self.graph, contrast, table, choices.method, choices.adjust, choices.using)
        if choices.sensitivity:
            raise QueryError("Sensitivity is for adjustment, and this estimate is by the instrument.")
        return self._beside_naive(by_instrument(contrast, design, self.sources, uncertainty), uncertainty)

    def _beside_naive(self, result: Estimated, uncertainty: Uncertainty) -> Estimated:
        from doalg.estimation.debiasing.modelled import Modelling, modelled
        from doalg.estimation.learning.learners import Learners

        if self._plain is None or (seen := association(self.query)) is None:
            return result
        analytic = uncertainty._replace(bootstrap=0 if uncertainty.bootstrap == 0 else None)
        with suppress(DataError, QueryError):
            formula = Formula(seen, free=tuple(free_symbols(seen)))
            naive = modelled(formula, seen, self.sources, Modelling(Learners()), analytic)
            if set(naive.variables) <= set(result.variables):
                return replace(result, naive=replace(naive, workings=None))
        return result


def _hangs_on_one_row(counted: Estimated) -> bool:
    """Whether a few rows stand for much of the population. Counting cannot tell how far off they may be."""
    from doalg.estimation.debiasing.overlap import FEW, NOTED_WEIGHT
    from doalg.estimation.output.diagnostics import diagnosed

    weightings = diagnosed(counted).weightings
    return any(FEW < each.observations < each.largest_weight / NOTED_WEIGHT for each in weightings)


def _route(answer: Identified) -> str:
    used = answer.method_used
    if used is None or used.kind == "general":
        return "the formula"
    if used.kind == "mediation formula":
        return "the mediation formula"
    return f"the formula ({_adjustment_for(used.nodes) if used.kind == 'adjustment' else answer.method})"


def _adjustment_for(covariates: Sequence[str]) -> str:
    names = f"{len(covariates)} covariates" if len(covariates) > NAMED_COVARIATES else listed(covariates)
    return f"adjustment for {names or 'nothing'}"


def _idle_notes(policies: Mapping[str, object], query: Expr) -> tuple[str, ...]:
    """One set of policies may serve several queries, but a query that has none may be a slip."""
    nodes = [node for _, node in places(query)]
    if not policies or any(isinstance(node, Policy) or (isinstance(node, Term) and node.policies) for node in nodes):
        return ()
    return ("The query has no policy, such as do(X = g(Z)), so `policies` was not used.",)


def _with_sensitivity(
    result: Estimated, contrast: Contrast, design: Design, table: Table, estimator: Callable[[Expr], Estimated]
) -> Estimated:
    from doalg.estimation.samples import load
    from doalg.estimation.sensitivity import sensitivity

    group = [event.var for event in contrast.group]
    names = [contrast.treatment, contrast.outcome.var, *design.covariates, *design.helpers, *group]
    sample = load(table, list(dict.fromkeys(names)))
    return replace(result, sensitivity=sensitivity(contrast, design.covariates, sample, result, estimator))
