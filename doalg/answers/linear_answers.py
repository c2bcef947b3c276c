"""Answers that lean on linearity, for a query that has no formula without it."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from doalg.answers.kinds import Alternative, Identified, NotIdentifiable, Unknown
from doalg.errors import NoEstimandError, ProofError
from doalg.hypotheses import of_kind
from doalg.identification.interpretation.assumptions import Assumption
from doalg.linear_models.linear_checking import require_right
from doalg.linear_models.linear_estimand import LinearEstimand, under_linearity
from doalg.linear_models.path_coefficients import GENERIC
from doalg.problem import Problem
from doalg.records import Json
from doalg.render.notation import DEFAULT, Notation

if TYPE_CHECKING:
    from doalg.api.proofs import Proof

# A stored formula shows that one exists, however long the search for it took.
_AMPLE = 100_000


class LinearIdentified(Identified):
    """The query equals `estimand` in almost all linear models. Its evidence is an exact model, and not a proof."""

    by_linearity: ClassVar[bool] = True
    estimand: LinearEstimand
    assumed = ("linear",)
    method_used = None

    @cached_property
    def method(self) -> str:
        return self.estimand.method

    @cached_property
    def proof(self) -> "Proof":
        raise NoEstimandError("No rule of do-calculus uses linearity. `check` tests this formula in an exact model.")

    @cached_property
    def assumptions(self) -> tuple[Assumption, ...]:
        linear = of_kind(self.problem.assumptions, "linear")
        return Assumption("graph", "Graph"), Assumption("linearity", "Linearity", hypotheses=linear)

    @property
    def alternatives(self) -> Iterator[Alternative]:
        return iter(())

    @property
    def notes(self) -> tuple[str, ...]:
        return (*super().notes, GENERIC) if self.estimand.slopes else super().notes

    def display(self, notation: Notation = DEFAULT) -> str:
        own = self.notation(notation)
        return "\n".join([self.estimand.equation(self.shown_query(notation), own), *self.remarks(own)])

    def latex(self, notation: Notation = DEFAULT) -> str:
        return self.estimand.latex(self.notation(notation), self.shown_query(notation))


def linear_answer(plain: Unknown, budget: int | None) -> Identified | NotIdentifiable | Unknown:
    """`plain` is the answer that does not use linearity."""
    found = under_linearity(plain.problem, budget)
    if isinstance(found, LinearEstimand):
        return LinearIdentified(problem=plain.problem, estimand=found)
    if not found.proven:
        return Unknown(**vars(plain) | {"reason": f"{plain.reason} As for linearity, {found.why}."})
    reason = f"The query is not identifiable in linear models with normal errors: {found.why}."
    return NotIdentifiable(problem=plain.problem, reason=reason, witness=None, hedge=None, counterexample=None)


def stored_linear(problem: Problem, node: Json) -> LinearIdentified:
    """The stored formula is checked as it stands. It is then derived again, to be printed."""
    if not (of_kind(problem.assumptions, "linear") and problem.sources.observational):
        raise ProofError("A formula in covariances needs the assumption linear, and the law of the observed nodes.")
    require_right(problem, node["estimand"])
    if not isinstance(found := under_linearity(problem, _AMPLE), LinearEstimand):
        raise ProofError(f"Linearity does not give this estimand: {found.why}.")
    return LinearIdentified(problem=problem, estimand=found)
