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
    """`chains` lead from `query` to `estimand`; all but the last are lemmas. A wrong proof cannot be built."""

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
        """With the symbols and sets of this proof's legend."""
        return self._notation_for(self.retold(notation), notation)

    def _notation_for(self, chains: tuple[Chain, ...], notation: Notation) -> Notation:
        from doalg.render.derivations import for_proof

        return for_proof(notation, self.problem, chains, self.estimand)

    def text(self, notation: Notation = DEFAULT) -> str:
        from doalg.render.derivations import proof_text

        chains = self.retold(notation)
        return proof_text(chains, self.estimand, self._notation_for(chains, notation))

    def latex(self, notation: Notation = DEFAULT) -> str:
        """An `align*` environment, for amsmath."""
        from doalg.render.derivations import proof_latex

        chains = self.retold(notation)
        return proof_latex(chains, self.estimand, self._notation_for(chains, notation))

    def result(self, notation: Notation = DEFAULT) -> list[ChainResult]:
        from doalg.render.derivations import proof_result

        return proof_result(self.chains, self.estimand, notation.on(self.problem.graph).under(self.problem.assumptions))

    def to_json(self) -> list[Json]:
        return [chain.to_json() for chain in self.result()]

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Proof in {len(self.steps)} steps>"

    def _repr_latex_(self) -> str:
        return self.latex(for_notebook(DEFAULT))
