"""The questions that a graph answers by itself. Every command imports this, so the toolkit is imported on use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from doalg.api.structure import Structure
from doalg.graph.diagram import Diagram, Names
from doalg.graph.lags import LaggedGraph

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
        """The paths from `first` to `second`, one by one and shortest first, each judged with `given` conditioned on.

        The ends are by default the marked exposure and outcome. Nodes marked adjusted or selected count as given.
        `kind` and `only_open` narrow the search.
        """
        from doalg.criteria.paths import paths

        return paths(self._one("Listing paths"), first, second, given, kind, only_open)

    def separators(
        self, first: Names | None = None, second: Names | None = None, *, required: Names = (), forbidden: Names = ()
    ) -> Separators:
        """Ask which sets of observed nodes block every path between `first` and `second`."""
        from doalg.criteria.criterion import sides
        from doalg.criteria.separators import Separators

        first_side, second_side, _ = sides(self._member, first, second)
        if isinstance(graph := self._timeless("A search for separators"), Diagram):
            return Separators(graph, first_side, second_side, required, forbidden)
        from doalg.criteria.in_classes import ClassSeparators

        question = ClassSeparators(self._member, first_side, second_side, required, forbidden)
        question.whole = graph
        return question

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
        conditional_on: Names = (),
    ) -> Adjustment:
        """Ask which sets of covariates give the effect by adjustment.

        Args:
            treatment: One node or several. By default, those marked exposure.
            outcome: One node or several. By default, those marked outcome.
            criterion: "complete" accepts every set whose formula is right, and "backdoor" is Pearl's criterion.
                "direct" is his single-door criterion, for the effect along the treatment's own edge.
            controlled: The mediators to hold fixed, for a controlled direct effect.
            among_selected: Ask for the effect in the selected sample, and not in the population.
            required: The nodes that every set must hold.
            forbidden: The nodes that no set may hold.
            conditional_on: Covariates, for the effect at each of their values. They are listed in no set.
        """
        from doalg.criteria.adjustment import Adjustment, AdjustmentQuestion

        question = AdjustmentQuestion(
            treatment, outcome, criterion, controlled, among_selected, required, forbidden, conditional_on
        )
        if isinstance(self._graph, Diagram):
            return Adjustment(self._graph, *question)
        if isinstance(self._graph, LaggedGraph):
            from doalg.criteria.in_series import series_adjustment

            return series_adjustment(self._graph, question)
        from doalg.criteria.in_classes import ClassAdjustment
        from doalg.graph.closing import closed

        return ClassAdjustment(closed(self._graph), question)

    def frontdoor(
        self,
        treatment: Names | None = None,
        outcome: Names | None = None,
        *,
        required: Names = (),
        forbidden: Names = (),
    ) -> FrontDoor:
        """Ask which sets of mediators meet the front-door criterion."""
        from doalg.criteria.frontdoor import FrontDoor

        return FrontDoor(self._one("The front-door criterion"), treatment, outcome, required, forbidden)

    def adjustment_formula(self, treatment: Names, outcome: Names, nodes: Names, **options: Any) -> Estimand:
        """The estimand that adjusts for `nodes`, which must be a valid set. `options` are those of `adjustment`."""
        return _estimand(self.adjustment(treatment, outcome, **options).formula(nodes))

    def frontdoor_formula(self, treatment: Names, outcome: Names, nodes: Names) -> Estimand:
        """The front-door estimand through `nodes`, which must be a valid set."""
        return _estimand(self.frontdoor(treatment, outcome).formula(nodes))

    def instruments(
        self,
        treatment: Names | None = None,
        outcome: Names | None = None,
        *,
        required: Names = (),
        forbidden: Names = (),
    ) -> Instruments:
        """Ask which nodes are instruments, and given which covariates."""
        from doalg.criteria.instruments import Instruments

        return Instruments(self._one("A search for instruments"), treatment, outcome, required, forbidden)

    def independences(self, kind: Literal["pairs", "all", "basis"] = "pairs") -> Iterator[Independence]:
        """The conditional independences that the graph implies, one by one.

        Args:
            kind: "pairs" gives one for each pair of nodes that can be separated, and "all" gives each such pair with
                each of its minimal separators. "basis" gives a list that implies every other independence.
        """
        from doalg.criteria.implications import independences

        return independences(self._member, kind)

    def verma_constraints(self) -> Iterator[VermaConstraint]:
        """One by one, the equality constraints that hold between nodes that no set separates."""
        from doalg.criteria.verma import verma_constraints

        return verma_constraints(self._one("A search for Verma constraints"))
