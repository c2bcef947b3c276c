"""From an identified query to a result: by the counts where they will do, and otherwise by a model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from doalg.data.counts import ContinuousError
from doalg.data.tables import Table
from doalg.errors import DataError, QueryError, propose
from doalg.estimation.contrasts import Contrast, adjusted, as_contrast, association
from doalg.estimation.designs import choose
from doalg.estimation.fitting import ADJUSTING, Design, fit
from doalg.estimation.plugin import plug_in
from doalg.estimation.results import Estimated, Uncertainty
from doalg.estimation.samples import Sample, load
from doalg.estimation.sensitivity import sensitivity
from doalg.estimation.sources import CountedSources, SampledLaw
from doalg.expr.tree import Expr, Formula
from doalg.expr.walk import bodies
from doalg.graph.diagram import Diagram
from doalg.render.display import display_formula

METHODS = ("auto", "plug-in", *ADJUSTING, "front-door", "instrument")
_MODELLED = (
    "A model gives means of one outcome under one treatment, from one plain sample, as in "
    'E[Y | do(X=1)] - E[Y | do(X=0)] or P(Y=1 | do(X=1), Sex="f").'
)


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
            raise QueryError(f"{self.method} is not a method. {propose(str(self.method), METHODS)}")
        parts = self.adjust is not None, bool(self.using), self.learner is not None, self.propensity is not None
        takers = {
            "adjust": (*ADJUSTING, "instrument"),
            "using": ("front-door", "instrument"),
            "learner": ("regression", "doubly-robust"),
            "propensity": ("weighting", "doubly-robust"),
        }
        for given, (name, methods) in zip(parts, takers.items(), strict=True):
            if given and self.method not in ("auto", *methods):
                raise QueryError(
                    f"The method {self.method} has no use for `{name}`. Leave it out, or change the method."
                )
        return any(parts) or self.method not in ("auto", "plug-in")


class Estimation(NamedTuple):
    """A query with its data. `formula` is None where only a model's assumption identifies the query."""

    graph: Diagram
    query: Expr
    formula: Formula | None
    sources: Sequence[SampledLaw]

    def estimated(self, choices: Choices, uncertainty: Uncertainty) -> Estimated:
        result, table = self._by_method(choices, uncertainty), self._plain
        if table is None or self.sources[0].law is not None:
            return result
        return replace(result, notes=result.notes + table.lacking_notes(self.graph))

    def _by_method(self, choices: Choices, uncertainty: Uncertainty) -> Estimated:
        if not choices.modelled:
            try:
                return self._counted(choices, uncertainty)
            except ContinuousError as error:
                if choices.method == "plug-in" or as_contrast(self.query) is None or self._plain is None:
                    raise ContinuousError(f"{error} {_MODELLED}") from None
        return self._modelled(choices, uncertainty)

    @property
    def _plain(self) -> Table | None:
        """The table, if it is a sample of the observed law."""
        law = self.sources[0].law
        plain = law is None or (len(self.sources) == 1 and law.events == law.of and all(e.symbol for e in law.of))
        return self.sources[0].table if plain else None

    def _contrast(self) -> tuple[Contrast, Table]:
        contrast, table = as_contrast(self.query), self._plain
        if contrast is None or table is None:
            raise QueryError(_MODELLED)
        return contrast, table

    def _counted(self, choices: Choices, uncertainty: Uncertainty) -> Estimated:
        assert self.formula is not None
        data = CountedSources(self.sources, bodies(self.formula), self.formula.free)
        result = plug_in(self.formula, data, choices.policies, {}, uncertainty)
        result = replace(result, formula=display_formula(self.formula, self.query))
        if self._plain is not None and (seen := association(self.query)) is not None:
            # The association is an aside: data that cannot give it must not cost the user the estimate.
            with suppress(DataError):
                counted = data if data.covers(seen) else CountedSources(self.sources, [seen], self.formula.free)
                naive = plug_in(Formula(seen, free=self.formula.free), counted, {}, {}, uncertainty)
                result = replace(result, naive=naive if set(naive.variables) <= set(result.variables) else None)
        if not choices.sensitivity:
            return result
        contrast, table = self._contrast()
        design = choose(self.graph, contrast, table, "regression", None, ())

        def ratio(query: Expr) -> Estimated:
            formula = Formula(adjusted(query, contrast, design.covariates))
            return plug_in(formula, CountedSources(self.sources, bodies(formula)), {}, {}, uncertainty)

        sample = _sample(contrast, design, table)
        return replace(result, sensitivity=sensitivity(contrast, design.covariates, sample, result, ratio))

    def _modelled(self, choices: Choices, uncertainty: Uncertainty) -> Estimated:
        contrast, table = self._contrast()
        design = choose(self.graph, contrast, table, choices.method, choices.adjust, choices.using)
        if design.method not in ADJUSTING and (
            choices.sensitivity or (choices.learner, choices.propensity) != (None, None)
        ):
            raise QueryError(
                f"Learners and sensitivity are for adjustment, and this estimate is by the {design.method}."
            )
        design = design._replace(learner=choices.learner, propensity=choices.propensity)
        sample = _sample(contrast, design, table)
        result = fit(contrast, design, sample, uncertainty)
        with suppress(DataError, QueryError):
            analytic = uncertainty._replace(bootstrap=0 if uncertainty.bootstrap == 0 else None)
            result = replace(result, naive=fit(contrast, Design("regression"), sample, analytic))
        if not choices.sensitivity:
            return result

        def ratio(query: Expr) -> Estimated:
            return fit(contrast._replace(query=query), design, sample, uncertainty)

        return replace(result, sensitivity=sensitivity(contrast, design.covariates, sample, result, ratio))


def _sample(contrast: Contrast, design: Design, table: Table) -> Sample:
    group = [event.var for event in contrast.group]
    names = [contrast.treatment, contrast.outcome.var, *design.covariates, *design.helpers, *group]
    return load(table, list(dict.fromkeys(names)))
