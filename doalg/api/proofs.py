"""Proofs that the kernel has checked."""

from dataclasses import dataclass

from doalg.api.expressions import Estimand, for_notebook
from doalg.api.posing import Posed
from doalg.calculus import kernel
from doalg.calculus.proof import Chain, ChainResult, Step
from doalg.problem import Problem
from doalg.records import Json
from doalg.render.notation import DEFAULT, Notation


@dataclass(frozen=True, repr=False)
class Proof(Posed):
    """A derivation of an estimand. The kernel checks it as it is built, so a wrong proof cannot exist.

    Attributes:
        estimand: Where it ends.
        chains: Its chains of equal lines. The last starts at the query, and those before it are lemmas.
    """

    problem: Problem
    estimand: Estimand
    chains: tuple[Chain, ...]

    def __post_init__(self) -> None:
        kernel.check(self.problem, self.estimand, self.chains)

    @property
    def steps(self) -> tuple[Step, ...]:
        """All the steps, those of the lemmas first."""
        return tuple(step for chain in self.chains for step in chain.steps)

    def retold(self, notation: Notation = DEFAULT) -> tuple[Chain, ...]:
        """The chains as they are printed: in potential outcomes, if the notation or the query is."""
        from doalg.identification.interpretation.potential import retold

        return retold(self.problem, self.chains, notation.style)

    def notation(self, notation: Notation = DEFAULT) -> Notation:
        """The notation with the symbols and sets of this proof's legend added."""
        return self._notation_for(self.retold(notation), notation)

    def _notation_for(self, chains: tuple[Chain, ...], notation: Notation) -> Notation:
        from doalg.render.derivations import for_proof

        return for_proof(notation, self.problem, chains, self.estimand)

    def text(self, notation: Notation = DEFAULT) -> str:
        """The proof as plain text, with a reason for each line. `print` shows this."""
        from doalg.render.derivations import proof_text

        chains = self.retold(notation)
        return proof_text(chains, self.estimand, self._notation_for(chains, notation))

    def latex(self, notation: Notation = DEFAULT) -> str:
        """The proof as an `align*` environment, for amsmath."""
        from doalg.render.derivations import proof_latex

        chains = self.retold(notation)
        return proof_latex(chains, self.estimand, self._notation_for(chains, notation))

    def result(self, notation: Notation = DEFAULT) -> list[ChainResult]:
        from doalg.render.derivations import proof_result

        return proof_result(self.chains, self.estimand, notation.on(self.problem.graph).under(self.problem.assumptions))

    def to_json(self) -> list[Json]:
        """The chains as plain values."""
        return [chain.to_json() for chain in self.result()]

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Proof in {len(self.steps)} steps>"

    def _repr_latex_(self) -> str:
        return self.latex(for_notebook(DEFAULT))
