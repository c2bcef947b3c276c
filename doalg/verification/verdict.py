"""What became of a claim: proved, refuted, in agreement with random models, or undecided."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal, NamedTuple

from doalg.api.expressions import Estimand
from doalg.api.posing import Posed
from doalg.api.proofs import Proof
from doalg.calculus import kernel
from doalg.calculus.proof import ChainResult
from doalg.errors import listed
from doalg.expr import wire
from doalg.expr.tree import Term
from doalg.problem import Problem
from doalg.records import Json, Record, plain
from doalg.render.display import display_formula
from doalg.render.legend import abbreviated
from doalg.render.notation import DEFAULT
from doalg.render.text import literal_text, text
from doalg.scm.public import SCM
from doalg.scm.values import literal_of
from doalg.scm.writing import model_lines
from doalg.verification.trials import Rule

# In characters.
_LONGEST_MODEL = 1500


class Equality(Proof):
    """A checked proof whose last line need not be in the data at hand."""

    def __post_init__(self) -> None:
        kernel.check_equality(self.problem, self.estimand, self.chains)


class PolicyRow(NamedTuple):
    reads: list[float | str]
    sets: str


class VerifyResult(Record):
    """`text` is the formula as it was read. A refutation has `model` to `policies`."""

    version: int
    status: Literal["proved", "agrees", "refuted", "undecided"]
    graph: str
    query: str
    text: str
    unavailable: list[str]
    notes: tuple[str, ...]
    proof: list[ChainResult] | None = None
    trials: int | None = None
    reason: str | None = None
    model: Json | None = None
    at: dict[str, float | str] | None = None
    values: tuple[Fraction, Fraction | None] | None = None
    policies: dict[str, list[PolicyRow]] | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Verification(Posed):
    """What became of a claim. It counts as true if it is proved or agrees.

    Attributes:
        status: "agrees" means that the sides are exactly equal in some random models, which is no proof.
        formula: The claim's right side, as it was read.
        unavailable: The formula's terms that the data do not give.
        proof: If it is proved, the proof, which the kernel has checked.
        trials: If it agrees, in how many models. Some of them use every edge.
        reason: If it is undecided, why.
        model: If it is refuted, the model in which the sides differ.
        at: The values of the symbols at which they differ.
        policies: The policies under which they differ, each as a table that can also be called.
        values: The query's value there, and the formula's, which is None if it is undefined.
        notes: Remarks on the claim.
    """

    status: Literal["proved", "agrees", "refuted", "undecided"]
    problem: Problem
    formula: Estimand
    unavailable: tuple[Term, ...]
    proof: Proof | None = None
    trials: int = 0
    reason: str = ""
    model: SCM | None = None
    at: Mapping[str, Any] = field(default_factory=dict)
    policies: Mapping[str, Rule] = field(default_factory=dict)
    values: tuple[Fraction, Fraction | None] | None = None
    notes: tuple[str, ...] = ()
    _constant: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return self.status in ("proved", "agrees")

    @property
    def summary(self) -> str:
        """The verdict in a sentence."""
        if self.proof:
            return f"Proved, in {counted(len(self.proof.steps), 'step')} that the kernel checked."
        if self.reason:
            return f"Undecided. {self.reason}"
        if not self.values:
            return f"Agrees exactly on {counted(self.trials, 'random model')}. That is not a proof."
        place = [f"{name}={literal_text(value)}" for name, value in self.at.items() if name not in self._constant]
        at = f", at {', '.join(place)}," if place else ""
        query, formula = map(_number, self.values)
        return f"Refuted. In this model{at} the query is {query} but the formula is {formula}."

    def __str__(self) -> str:
        shown = replace(self.formula, any_value=()) if self.model else self.formula
        lines = [display_formula(shown, self.query, abbreviated(DEFAULT, self.problem, [shown])), self.summary]
        if self.model:
            equations = model_lines(self.model._model).items()
            printed = [f"  {line}" for name, line in equations if name not in self._constant]
            is_short = sum(map(len, printed)) <= _LONGEST_MODEL
            lines += printed if is_short else ["  (It is too long to print. It is `model`, in Python and in the JSON.)"]
        lines += [
            f"  # {name}({', '.join(map(str, row))}) = {_choice(entry)}"
            for name, rule in self.policies.items()
            for row, entry in rule.items()
        ]
        return "\n".join([*lines, *self.notes])

    def __repr__(self) -> str:
        return f"<Verdict: {self.status}>"

    def result(self, certificate: bool = False) -> VerifyResult:
        result = partial(
            VerifyResult,
            version=wire.VERSION,
            status=self.status,
            graph=self.graph.text(),
            query=text(self.query),
            text=self.formula.text(),
            unavailable=[text(term) for term in self.unavailable],
            notes=self.notes,
        )
        if self.proof:
            return result(proof=self.proof.result() if certificate else None)
        if not self.model:
            return result(trials=self.trials, reason=self.reason or None)
        rules = {
            name: plain([PolicyRow([*map(literal_of, row)], _choice(entry)) for row, entry in rule.items()])
            for name, rule in self.policies.items()
        }
        return result(model=self.model.to_json(), at=dict(self.at), values=self.values, policies=rules)

    def to_json(self, certificate: bool = False) -> Json:
        """The verdict as plain values; with `certificate`, its proof too."""
        return self.result(certificate).to_json()


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def _number(value: Fraction | None) -> str:
    if value is None:
        return "undefined"
    return str(value) if value.denominator < 1000 else f"{value} ({float(value):.6g})"


def _choice(entry: Any) -> str:
    return listed(f"{value} with chance {p}" for value, p in entry.items()) if isinstance(entry, dict) else str(entry)
