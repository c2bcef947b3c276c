"""What a report tells, as plain values."""

from collections.abc import Sequence
from typing import NamedTuple

from doalg.calculus.proof import Chain
from doalg.expr.tree import Formula
from doalg.identification.assumptions import Assumption
from doalg.identification.failures import Hedge


class Derived(NamedTuple):
    formula: Formula
    method: str
    notes: Sequence[str]
    assumptions: Sequence[Assumption]
    chains: Sequence[Chain]


class Advice(NamedTuple):
    """A remedy. Its `formula` equals the query, unless that takes one of the `provisos`."""

    words: str
    formula: Formula
    provisos: Sequence[str]


class Underived(NamedTuple):
    """`proven` says that no formula exists. `models` is a counterexample as text, its equations indented."""

    proven: bool
    reason: str
    hedge: Hedge | None
    models: str
    remedies: Sequence[Advice]
    notes: Sequence[str]
