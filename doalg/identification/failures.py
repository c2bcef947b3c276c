"""Why a query has no formula, in words and as data."""

from typing import NamedTuple

from doalg.errors import listed
from doalg.expr.tree import Event, Term, bare
from doalg.render.display import display


def variable_text(event: Event) -> str:
    """Such as Y_{x}."""
    return display(Term((bare(event.var).within(event.world),), mean=True))[2:-1]


def value_text(event: Event) -> str:
    """Such as X=1, or x′."""
    return display(Term((event,)))[2:-1]


class Hedge(NamedTuple):
    """The witness that P(outcomes | do(actions), conditions) is not identifiable (Shpitser and Pearl 2006).

    `inner` is a district of the outcomes' ancestors once the actions are removed. `outer` is a larger set, with
    actions in it, that hidden causes link and whose every node is an ancestor of `inner`. Both are sets of the
    latent projection. The actions include the conditions that rule 2 turns into actions.
    """

    inner: tuple[str, ...]
    outer: tuple[str, ...]
    actions: tuple[str, ...]
    outcomes: tuple[str, ...]
    conditions: tuple[str, ...]

    @property
    def account(self) -> str:
        """What confounds what. An action reaches some of `inner`, and that some of the outcomes, but maybe not all."""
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


class Failure(NamedTuple):
    """`term` has no formula if `proven`, and otherwise none that was found."""

    term: Term
    cause: str | Hedge
    proven: bool
    # The failure of the ordinary term that a counterfactual or a policy was reduced to.
    inner: "Failure | None" = None

    @property
    def hedge(self) -> Hedge | None:
        return self.cause if isinstance(self.cause, Hedge) else self.inner and self.inner.hedge

    @property
    def reason(self) -> str:
        verdict = "is not identifiable" if self.proven else "has no known formula"
        return f"{display(self.term)} {verdict}: {self.cause}"
