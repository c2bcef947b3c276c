"""What a report tells, as plain values."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from doalg.api.expressions import Influence
from doalg.calculus.proof import Chain
from doalg.expr.tree import Expr, Formula
from doalg.expr.walk import places
from doalg.identification.failures import Hedge
from doalg.identification.interpretation.assumptions import Assumption
from doalg.identification.solver import Method

if TYPE_CHECKING:
    from doalg.estimation.results import Estimated

# Nobody would read a longer proof, and the memory of TeX is fixed.
MOST_PROOF_NODES = 20_000


class Derived(NamedTuple):
    formula: Formula
    used: Method | None
    notes: Sequence[str]
    assumptions: Sequence[Assumption]
    chains: Sequence[Chain]
    estimate: "Estimated | None"
    influence: Influence | None

    @property
    def is_readable(self) -> bool:
        """Whether the proof is short enough to print."""
        nodes = (node for chain in self.chains for step in chain.steps for node in places(step.result))
        return next(islice(nodes, MOST_PROOF_NODES, None), None) is None


class Advice(NamedTuple):
    """A remedy. Its `formula` equals `query`, which a design may change, unless that takes one of the `provisos`."""

    words: str
    formula: Formula | None
    provisos: Sequence[str]
    query: Expr


class Underived(NamedTuple):
    """`proven` says that no formula exists. `models` is a counterexample as text, its equations indented."""

    proven: bool
    reason: str
    hedge: Hedge | None
    models: str
    remedies: Sequence[Advice]
    notes: Sequence[str]
    # By an instrument, under assumptions beyond the graph.
    estimate: "Estimated | None"
    # In a class: the edges to blame, and the values that the query can have, or the first of them if there are `more`.
    blamed: Sequence[tuple[str, str, str]] = ()
    possibilities: Sequence[Advice] = ()
    more: bool = False
