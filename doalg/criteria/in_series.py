"""Adjustment in a stationary series.

A window with its past is a latent projection of the series, so a set of its nodes is valid in it just when it is valid
in the series. A window without its past is a subgraph, so if no set is valid there, none is in the series.
"""

from collections.abc import Iterable
from dataclasses import replace

from doalg.criteria.adjustment import Adjustment, AdjustmentQuestion, Optimal
from doalg.criteria.criterion import Verdict
from doalg.errors import QueryError
from doalg.expr.tree import Expr
from doalg.graph.diagram import Names, listed_names
from doalg.graph.lags import LaggedGraph
from doalg.graph.period_names import in_every_period
from doalg.graph.windows import Stretch, Window, require_stationary, stretch_of, widening, window_of


class SeriesAdjustment(Adjustment):
    """The sets within a window. A set to test may reach further back. A forbidden variable is so in every period."""

    graph: Window

    def __init__(self, window: Window, question: AdjustmentQuestion) -> None:
        self._question = question
        super().__init__(window, *question._replace(forbidden=in_every_period(question.forbidden, window.nodes)))

    @property
    def window(self) -> Stretch:
        return self.graph.stretch

    def covering(self, nodes: Iterable[str]) -> "SeriesAdjustment":
        """The same question, in a window that holds these nodes."""
        require_stationary(self.graph.series, nodes)
        if (stretch := self.window.covering(nodes)) == self.window:
            return self
        return SeriesAdjustment(window_of(self.graph.series, stretch), self._question)

    def without_past(self) -> "SeriesAdjustment":
        return SeriesAdjustment(window_of(self.graph.series, self.window, with_past=False), self._question)

    def test(self, nodes: Names = ()) -> Verdict:
        names = listed_names(nodes)
        wide = self.covering(names)
        if (verdict := Adjustment.test(wide, names)) or not verdict.path:
            return verdict
        if not (plain := Adjustment.test(wide.without_past(), names)):
            return plain
        return replace(verdict, reason=f"{verdict.reason} A <-> there may stand for a path before {wide.window}.")

    def exists(self) -> Verdict:
        if self.find() is not None:
            return super().exists()
        if not (plain := Adjustment.exists(self.without_past())):
            return plain
        return Verdict(False, f"{self.doubt}")

    @property
    def doubt(self) -> str | None:
        """Why it is left open whether a set exists, if it is."""
        if self.find() is not None or self.without_past().find() is None:
            return None
        return (
            f"Within {self.window}, every set leaves a path open that passes through earlier periods. "
            "A set that reaches further back is not ruled out."
        )

    def formula(self, nodes: Names = ()) -> Expr:
        names = listed_names(nodes)
        return Adjustment.formula(self.covering(names), names)

    def optimal(self) -> Optimal | None:
        if (best := super().optimal()) is None:
            return None
        scope = f"That compares the sets within {self.window}, as if the periods were independent rows."
        return best._replace(proven=False, reason=f"{best.reason} {scope}")


def series_adjustment(series: LaggedGraph, question: AdjustmentQuestion) -> SeriesAdjustment:
    """In the first window that has a set or rules all out, or else in the widest that is tried."""
    for field in ("treatment", "outcome"):
        if getattr(question, field) is None:
            example = f"{series.nodes[0]}[t-1]" if field == "treatment" else f"{series.nodes[-1]}[t]"
            raise QueryError(f"The graph has lags, so name the {field} with its period, as in {example}.", field)
    if series.adjusted:
        raise QueryError(
            f"{min(series.adjusted)} is marked adjusted, but in a graph with lags that names no period. Remove the "
            f"mark, and require a node such as {min(series.adjusted)}[t-1].",
            "graph",
        )
    fields = "treatment", "outcome", "controlled", "required", "conditional_on", "forbidden"
    lists = {field: listed_names(getattr(question, field)) for field in fields}
    question = question._replace(**lists)  # type: ignore[arg-type]
    require_stationary(series, [name for field in fields[:-1] for name in lists[field]])
    for stretch in widening(series, stretch_of(name for names in lists.values() for name in names)):
        found = SeriesAdjustment(window_of(series, stretch), question)
        if not found.doubt:
            break
    return found
