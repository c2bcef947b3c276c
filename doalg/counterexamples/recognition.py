"""Recognising a written model as a circuit of XORs, whatever its spelling, so that it can be checked at any size."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from doalg.counterexamples.circuits import Circuit, Parity
from doalg.scm.model import Model, fold
from doalg.scm.operators import Fault, apply
from doalg.scm.writing import listed_chances
from doalg.syntax.models import Instruction, Read, draws

_MOST_BITS = 12


class _NoCircuit(Exception):
    pass


class _Bits(NamedTuple):
    """A value that is `table` at the place that some parities spell."""

    parities: Sequence[Parity]
    table: Sequence[Any]


def _fewest(bits: _Bits) -> _Bits:
    """Drop a parity for as long as flipping some of them together never changes the value."""
    parities, table = bits
    for flip in range(1, len(table)):
        if all(value == table[code ^ flip] for code, value in enumerate(table)):
            top = flip.bit_length() - 1
            merged = [p ^ parities[top] if flip >> i & 1 else p for i, p in enumerate(parities) if i != top]
            return _fewest(_Bits(merged, [value for code, value in enumerate(table) if not code >> top & 1]))
    return bits


def _visit(known: dict[str, _Bits], position: int, step: Instruction, operands: list[_Bits]) -> _Bits:
    if isinstance(step, Read):
        return known[step.name]
    parities = [parity for operand in operands for parity in operand.parities]
    if len(parities) > _MOST_BITS:
        raise _NoCircuit
    rows: list[tuple[Any, ...]] = [()]
    for operand in operands:
        rows = [(*row, value) for value in operand.table for row in rows]
    return _fewest(_Bits(parities, [apply(step, row) for row in rows]))


def circuit_of(model: Model) -> Circuit | None:
    """The same model as a circuit, if its noise is binary and each variable is a relabelling of a few parities."""
    noise: dict[str, Fraction] = {}
    bits: dict[str, Sequence[Parity]] = {}
    known: dict[str, _Bits] = {}
    for name in model.order:
        program = model.programs[name]
        if name in model.noise:
            if len(chances := listed_chances(program) or []) != 2:
                return None
            noise[name], found = chances[1], _Bits([frozenset()], [0, 1])
        elif draws(program):
            return None
        else:
            try:
                found = fold(program, partial(_visit, known))
            except _NoCircuit:
                return None
            if len(set(found.table)) < len(found.table) or any(isinstance(value, Fault) for value in found.table):
                return None
            bits[name] = found.parities
        known[name] = _Bits([frozenset([(name, i)]) for i in range(len(found.parities))], found.table)
    return Circuit(noise, bits, {name: known[name].table for name in bits})
