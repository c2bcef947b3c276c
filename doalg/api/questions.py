"""The questions that a graph answers by itself. Every command imports this, so the toolkit is imported on use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from doalg.api.structure import Structure
from doalg.graph.diagram import Names

if TYPE_CHECKING:
    from doalg.api.expressions import Estimand
    from doalg.criteria.adjustment import Adjustment
    from doalg.criteria.frontdoor import FrontDoor
    from doalg.criteria.implications import Independence
    from doalg.criteria.instruments import Instruments
    from doalg.criteria.paths import PathReport
    from doalg.criteria.separators import Separators
    from doalg.criteria.verma import VermaConstraint
    from doalg.expr.tree import Expr


def _estimand(expr: Expr) -> Estimand:
    from doalg.api.expressions import Estimand
    from doalg.expr.walk import free_symbols

    return Estimand(expr, free=tuple(free_symbols(expr)))


class Questions(Structure):
    """The methods of `Graph` that ask about paths, adjustment, instruments and implications.

    A treatment or an outcome that is left out is the one marked in the graph.
    """

    def paths(
        self,
        first: Names | None = None,
        second: Names | None = None,
        given: Names = (),
        *,
        kind: Literal["all", "causal", "backdoor"] = "all",
        only_open: bool = False,
    ) -> Iterator[PathReport]:
        """The paths between two sets, lazily and shortest first. Adjusted and selected nodes count as given."""
        from doalg.criteria.paths import paths

        return paths(self._diagram, first, second, given, kind, only_open)

    def separators(
        self, first: Names | None = None, second: Names | None = None, *, required: Names = (), forbidden: Names = ()
    ) -> Separators:
        """The sets of observed nodes that m-separate two sets: `.find()`, `.minimal_sets()`, `.smallest()`, ..."""
        from doalg.criteria.criterion import sides
        from doalg.criteria.separators import Separators

        first_side, second_side, _ = sides(self._diagram, first, second)
        return Separators(self._diagram, first_side, second_side, required, forbidden)

    def adjustment(
        self,
        treatment: Names | None = None,
        outcome: Names | None = None,
        *,
        criterion: Literal["complete", "backdoor", "direct"] = "complete",
        controlled: Names = (),
        among_selected: bool = False,
        required: Names = (),
        forbidden: Names = (),
    ) -> Adjustment:
        """The adjustment sets for an effect: `.test(nodes)`, `.find()`, `.minimal_sets()`, `.optimal()`, ..."""
        from doalg.criteria.adjustment import Adjustment

        return Adjustment(self._diagram, treatment, outcome, criterion, controlled, among_selected, required, forbidden)

    def frontdoor(
        self,
        treatment: Names | None = None,
        outcome: Names | None = None,
        *,
        required: Names = (),
        forbidden: Names = (),
    ) -> FrontDoor:
        """The front-door sets for an effect: `.test(nodes)`, `.exists()`, `.find()`, `.all_sets()`."""
        from doalg.criteria.frontdoor import FrontDoor

        return FrontDoor(self._diagram, treatment, outcome, required, forbidden)

    def adjustment_formula(self, treatment: Names, outcome: Names, nodes: Names, **options: Any) -> Estimand:
        """The estimand that a valid adjustment set gives. `options` are those of `adjustment`."""
        return _estimand(self.adjustment(treatment, outcome, **options).formula(nodes))

    def frontdoor_formula(self, treatment: Names, outcome: Names, nodes: Names) -> Estimand:
        """The estimand that a valid front-door set gives."""
        return _estimand(self.frontdoor(treatment, outcome).formula(nodes))

    def instruments(
        self,
        treatment: Names | None = None,
        outcome: Names | None = None,
        *,
        required: Names = (),
        forbidden: Names = (),
    ) -> Instruments:
        """The instruments for an effect: iterate over them, or `.test(instrument, given)`."""
        from doalg.criteria.instruments import Instruments

        return Instruments(self._diagram, treatment, outcome, required, forbidden)

    def independences(self, kind: Literal["pairs", "all", "basis"] = "pairs") -> Iterator[Independence]:
        """Lazily, one independence for each separable pair, "all" with minimal separators, or a "basis" of the rest."""
        from doalg.criteria.implications import independences

        return independences(self._diagram, kind)

    def verma_constraints(self) -> Iterator[VermaConstraint]:
        """Lazily, the constraints between nodes that no set separates."""
        from doalg.criteria.verma import verma_constraints

        return verma_constraints(self._diagram)
