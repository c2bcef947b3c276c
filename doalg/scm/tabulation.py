"""Equations to tables. A wide equation becomes a chain of narrow ones, so that no table holds all its inputs."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

from doalg.errors import ModelError
from doalg.expr.tree import Event
from doalg.scm.exact import Undefined
from doalg.scm.model import Model, fold
from doalg.scm.network import Mechanism, Network, mechanism_of
from doalg.scm.operators import FINITE, Fault, apply, law
from doalg.scm.sparse import Assignment, State, picker, rows_of
from doalg.syntax.models import DISTRIBUTIONS, Apply, Instruction, Read

_NARROW = 64


class _Piece(NamedTuple):
    """A part of an equation: its value for each row of the variables that it reads."""

    inputs: tuple[str, ...]
    values: dict[Assignment, Any]


def continuous_draw(model: Model) -> tuple[str, str] | None:
    """A name that draws from a distribution with endless values, and that distribution."""
    steps = ((name, step) for name, program in model.programs.items() for step in program if isinstance(step, Apply))
    return next(((name, s.name) for name, s in steps if s.name in DISTRIBUTIONS and s.name not in FINITE), None)


def _sorted(values: set[Any]) -> list[Any]:
    return sorted(values, key=lambda value: (isinstance(value, Fault), isinstance(value, str), value))


class _Tabulator:
    def __init__(self) -> None:
        self.mechanisms: dict[str, Mechanism] = {}
        self.domains: dict[str, Sequence[Any]] = {}

    def read(self, name: str) -> _Piece:
        return _Piece((name,), {(value,): value for value in self.domains[name]})

    def auxiliary(self, mechanism: Mechanism) -> _Piece:
        name = f"\0{len(self.mechanisms)}"
        self.mechanisms[name], self.domains[name] = mechanism, _sorted({row[-1] for row in mechanism.weights})
        return self.read(name)

    def named(self, piece: _Piece) -> _Piece:
        if len(piece.inputs) < 2:
            return piece
        return self.auxiliary(Mechanism(piece.inputs, {(*row, value): 1 for row, value in piece.values.items()}))

    def visit(self, position: int, step: Instruction, pieces: list[_Piece]) -> _Piece:
        if isinstance(step, Read):
            return self.read(step.name)
        reads = {piece.inputs for piece in pieces if piece.inputs}
        if len(reads) > 1 and prod(len(self.domains[name]) for name in set().union(*reads)) > _NARROW:
            pieces = [self.named(piece) for piece in pieces]
        inputs = tuple(dict.fromkeys(name for piece in pieces for name in piece.inputs))
        columns = [(piece.values, picker([inputs.index(name) for name in piece.inputs])) for piece in pieces]
        rows = rows_of([self.domains[name] for name in inputs])
        operands = ((row, [values[pick(row)] for values, pick in columns]) for row in rows)
        if isinstance(step, Apply) and step.name in DISTRIBUTIONS:
            laws = {row: law(step, values) for row, values in operands}
            chances: dict[Assignment, Any] = {
                r: {found: 1} if isinstance(found, Fault) else found for r, found in laws.items()
            }
            return self.auxiliary(mechanism_of(inputs, chances))
        return _Piece(inputs, {row: apply(step, values) for row, values in operands})

    def define(self, name: str, piece: _Piece, extra: Sequence[State]) -> None:
        faults = {row: value for row, value in piece.values.items() if isinstance(value, Fault)}
        if len(faults) == len(piece.values):
            raise ModelError(f"In the equation of {name}, {next(iter(faults.values())).message}.")
        domain = self.domains[name] = _sorted(set(piece.values.values()).union(extra).difference(faults.values()))
        weights: dict[Assignment, Any] = {(*row, value): 1 for row, value in piece.values.items() if row not in faults}
        for row, fault in faults.items():
            cell = Undefined(tuple(map(Event, piece.inputs)), row, f"In the equation of {name}, {fault.message}.")
            weights.update({(*row, value): cell for value in domain})
        self.mechanisms[name] = Mechanism(piece.inputs, weights)


def network_of(model: Model, settings: Mapping[str, Sequence[State]]) -> Network:
    """A variable's domain is all that its equation can give, with the `settings` that an action gives it."""
    if found := continuous_draw(model):
        raise ModelError(
            f"Exact values need finite noise, but {found[0]} draws from {found[1]}. "
            "Estimate the value from a sample, such as model.do(X=1).sample(100_000)."
        )
    tabulator = _Tabulator()
    for name in model.order:
        tabulator.define(name, fold(model.programs[name], tabulator.visit), settings.get(name, ()))
    return Network(tabulator.mechanisms, tabulator.domains)
