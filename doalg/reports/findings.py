"""What a report tells, as plain values that are alike for a diagram, a class of graphs and a series."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from doalg.answers.kinds import Identified, NotIdentifiable, Unknown
from doalg.api.expressions import Influence
from doalg.calculus.proof import Chain
from doalg.expr.tree import Expr, Formula
from doalg.expr.walk import places
from doalg.identification.failures import Hedge
from doalg.identification.interpretation.assumptions import Assumption
from doalg.identification.solver import Method
from doalg.remedies.catalogue import Remedies
from doalg.render.notation import Notation

# Nobody would read a longer proof, and the memory of TeX is fixed.
MOST_PROOF_NODES = 20_000
REMEDIES_OF_A_KIND = 2
MOST_POSSIBILITIES = 16


class Derived(NamedTuple):
    formula: Formula
    used: Method | None
    notes: Sequence[str]
    assumptions: Sequence[Assumption]
    chains: Sequence[Chain]
    influence: Influence | None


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
    remedies: Sequence[Advice] = ()
    notes: Sequence[str] = ()
    # In a class: the edges to blame, and the values that the query can have, or the first of them if there are `more`.
    blamed: Sequence[tuple[str, str, str]] = ()
    possibilities: Sequence[Advice] = ()
    more: bool = False


def is_readable(chains: Sequence[Chain]) -> bool:
    """Whether a proof is short enough to print."""
    nodes = (node for chain in chains for step in chain.steps for node in places(step.result))
    return next(islice(nodes, MOST_PROOF_NODES, None), None) is None


def derived(answer: Identified, notation: Notation, influence: bool) -> Derived:
    chains, function = answer.proof.retold(notation), answer.estimand.influence() if influence else None
    return Derived(answer.estimand, answer.method_used, answer.notes, answer.assumptions, chains, function)


def underived(answer: NotIdentifiable | Unknown) -> Underived:
    if isinstance(answer, NotIdentifiable):
        verdict = Underived(True, answer.reason, answer.hedge, str(answer.counterexample or ""))
    else:
        verdict = Underived(False, answer.reason, None, "")
    if answer.window:
        return verdict
    found = answer.remedies
    if isinstance(found, Remedies):
        kinds = found.measure, found.randomise, found.instruments, found.designs, found.assume
        remedies = [remedy for kind in kinds for remedy in kind[:REMEDIES_OF_A_KIND]]
        advice = [Advice(each.advice, each.estimand, each.assumptions, each.query) for each in remedies]
        # A note on how to ask for more is no part of a paper.
        notes = [note.text for note in found.remarks if note.kind != "more to list"]
        notes += [f"{remedy.advice} A formula in the covariances then gives the query." for remedy in found.linear]
        return verdict._replace(remedies=advice, notes=notes)
    some = answer.possibilities[: MOST_POSSIBILITIES + 1]
    possible = [Advice(f"If {each.arrows}:", each.estimand, (), answer.query) for each in some[:MOST_POSSIBILITIES]]
    return verdict._replace(
        hedge=None,
        remedies=[Advice(remedy.advice, remedy.estimand, (), answer.query) for remedy in found],
        notes=found.notes,
        blamed=answer.blamed,
        possibilities=possible,
        more=len(some) > len(possible),
    )
