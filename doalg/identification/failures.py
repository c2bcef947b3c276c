"""Why a query has no formula, as data. `answers/reasons.py` puts it into words."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from doalg.errors import listed
from doalg.expr.tree import Event, Events, Term
from doalg.graph.classes import MarkedEdge
from doalg.graph.diagram import Diagram, Path
from doalg.hypotheses import Hypothesis
from doalg.render.display import display

if TYPE_CHECKING:
    from doalg.calculus.bridges import Unbridged


def value_text(event: Event) -> str:
    """Such as X=1, or x′."""
    return display(Term((event,)))[2:-1]


class Hedge(NamedTuple):
    """Why P(outcomes | do(actions), conditions) is not identifiable (Shpitser and Pearl 2006).

    Attributes:
        inner: A c-component of the outcomes' ancestors, once the actions are removed from the latent projection.
        outer: A larger set, with actions in it, that hidden causes link and whose every node is an ancestor of `inner`.
        actions: The variables that are set, with the conditions that rule 2 turns into actions.
        outcomes: The variables whose distribution is asked for.
        conditions: The other conditions.
    """

    inner: tuple[str, ...]
    outer: tuple[str, ...]
    actions: tuple[str, ...]
    outcomes: tuple[str, ...]
    conditions: tuple[str, ...]

    @property
    def account(self) -> str:
        """What confounds what, in words. An action reaches some of `inner`, and that some of the outcomes."""
        culprits = [name for name in self.outer if name in self.actions]
        if len(self.inner) == 1:
            effect = f"{listed(culprits)} can affect {self.inner[0]}"
        else:
            sources = f"each of {listed(culprits)}" if len(culprits) > 1 else listed(culprits)
            effect = f"a causal path leads from {sources} into {_braced(self.inner)}"
        asked = self.outcomes + self.conditions
        if not set(self.inner) <= set(asked):
            effect += ", on the way to " + (asked[0] if len(asked) == 1 else f"at least one of {listed(asked)}")
        return f"hidden common causes link {listed(self.outer)}, and within that set {effect}"

    def __str__(self) -> str:
        return (
            f"{self.account}. No observation tells that effect from the confounding "
            f"({_braced(self.outer)} is a hedge for {_braced(self.inner)})."
        )


def _braced(names: tuple[str, ...]) -> str:
    return "{" + ", ".join(names if len(names) <= 12 else (*names[:11], "…")) + "}"


class LackingFactor(NamedTuple):
    """No source gives P(district | do(parents)). If `widened`, nor would the whole laws behind the sources."""

    district: tuple[str, ...]
    parents: tuple[str, ...]
    widened: bool


class SelectionPath(NamedTuple):
    """Every source is selected on `selector`, and a path without colliders joins that to an outcome.

    If every such path meets a treatment, `through` is an ancestor of the selector that has one which does not:
    a node that causes or is confounded with an outcome, or else a `treatment` that is confounded with one.
    For a term with conditions, it may instead be any `path` that they leave open.
    """

    selector: str
    through: str = ""
    treatment: bool = False
    path: Path | None = None


class ColludingPath(NamedTuple):
    """The first node of `path` is recorded only when `indicator`, the last, holds. Those between are all colliders.

    With none between, the variable censors itself.
    """

    path: Path
    indicator: Event


class CrissCross(NamedTuple):
    """Two adjacent `variables` each affect the other's indicator, and the second of the `indicators` the first."""

    variables: tuple[str, str]
    indicators: tuple[str, str]


class ModelPair(NamedTuple):
    """Two models that use only this `part` of the graph differ on the whole query.

    `sizes` are those of the domains with more than two values. `before` is the failure that they settle or,
    if it is `proven`, that of a term which the query rests on.
    """

    part: Diagram
    sizes: Mapping[str, int]
    before: "Failure"


class Unmentioned(NamedTuple):
    outcomes: tuple[str, ...]


class Rescue(NamedTuple):
    """The term has a formula if `treatment` is binary: from the data as they are, or with an experiment on it."""

    treatment: str
    needs_experiment: bool


class Conflict(NamedTuple):
    """The factor of `district` needs `node` at two values: the `values` that are named, and else natural ones."""

    kind: Literal["conflict", "recanting witness", "recanting district"]
    district: tuple[str, ...]
    node: str
    values: Events
    witness: str = ""
    rescue: Rescue | None = None


class SearchEnd(NamedTuple):
    """`amount` is the budget that was spent, or the number of variables that were too many."""

    kind: Literal["budget spent", "too many variables", "search exhausted"]
    amount: int = 0


class LongFormula(NamedTuple):
    """A formula exists, but the odds ratios of these `indicators` are too many to write out."""

    indicators: tuple[str, ...]


class RestsOn(NamedTuple):
    """The failure of a term that this one was reduced to, or of the fixed action that is one of its policies."""

    inner: "Failure"
    as_policy: bool = False


class Uncovered(NamedTuple):
    """A `hypothesis` that says nothing of a `value` that is set: trends are of 0, and an order is of numbers."""

    hypothesis: Hypothesis
    value: Event


class Unsettled(NamedTuple):
    """The assumptions give no formula, and `inner` is the failure without them. With `lacking` too, they would."""

    inner: "Failure"
    lacking: tuple[Hypothesis, ...] = ()
    unbridged: "Unbridged | None" = None
    uncovered: Uncovered | None = None


class InSomeMember(NamedTuple):
    """Why no formula serves a whole class. `edges` are to blame, each written from an action's end if it has one.

    An undirected edge starts `path`, which is possibly causal. If that leads to a condition, `back_door` is a walk
    from the action that keeps it from being observed instead. A `hedge` is one of the class's own MAG.
    """

    kind: Literal["undirected edge", "invisible edge", "hedge", "no experiment serves"]
    edges: tuple[MarkedEdge, ...] = ()
    path: tuple[str, ...] = ()
    back_door: Path | None = None
    hedge: Hedge | None = None


class Failure(NamedTuple):
    """`term` has no formula if `proven`. If `may_cancel`, a part has none, but no theorem covers the whole query.

    With a `ModelPair`, `term` is the whole query, even if that is arithmetic on terms.
    """

    term: Term
    cause: (
        Hedge
        | LackingFactor
        | SelectionPath
        | ColludingPath
        | CrissCross
        | ModelPair
        | Unmentioned
        | Conflict
        | SearchEnd
        | LongFormula
        | RestsOn
        | InSomeMember
        | Unsettled
    )
    proven: bool
    may_cancel: bool = False

    @property
    def hedge(self) -> Hedge | None:
        """The hedge that proves the failure, if one does."""
        if not self.proven:
            return None
        if isinstance(self.cause, RestsOn):
            return self.cause.inner.hedge
        return self.cause if isinstance(self.cause, Hedge) else None
