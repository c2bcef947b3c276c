"""Models made of bits and XOR. Linear algebra gives their exact values, however densely their nodes are linked."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from math import prod
from operator import xor
from typing import NamedTuple

from doalg.errors import QueryError
from doalg.expr.tree import Event, Events, Term
from doalg.expr.walk import flattened
from doalg.graph.masks import members
from doalg.scm.exact import Exact
from doalg.scm.network import Network
from doalg.scm.sparse import SparseTable, State, require_room, rows_of, state_of

# A noise term with 0, or a variable with the number of one of its bits.
Signal = tuple[str, int]
Parity = frozenset[Signal]
FAIR = Fraction(1, 2)


class Circuit(NamedTuple):
    """`noise` gives each noise bit's chance of 1, and `bits` each variable's bits, causes first.

    A variable takes the value in its `labels` at the place that its bits spell, the first being the lowest.
    """

    noise: Mapping[str, Fraction]
    bits: Mapping[str, Sequence[Parity]]
    labels: Mapping[str, Sequence[State]]

    def columns(self) -> list[str]:
        """The noise in the order of its places in a form: the fair bits come last, so that they are pivots first."""
        return sorted(self.noise, key=lambda name: (self.noise[name] == FAIR, name))

    def forms(self, settings: Mapping[str, Sequence[int]]) -> dict[str, Sequence[int]]:
        """Each bit as a mask of the noise that it is the parity of. The mask's lowest place is a constant 1."""
        forms: dict[str, Sequence[int]] = {name: [2 << place] for place, name in enumerate(self.columns())}
        for var, parities in self.bits.items():
            forms[var] = settings.get(var) or [_xor(forms[name][i] for name, i in parity) for parity in parities]
        return forms

    def observed_law(self, observed: Iterable[str]) -> frozenset[tuple[object, ...]] | None:
        """What the law depends on, or None if it is not positive. Equal results mean equal laws.

        The law is uniform but for some parities of the observed bits, each equal to a parity of biased noise.
        """
        forms = self.forms({})
        rows = [form for var in observed for form in forms[var]]
        # Each row carries below it a record of the observed bits that it is the sum of.
        shift = len(rows)
        basis = _echelon(form << shift | 1 << i for i, form in enumerate(rows))
        if min(basis, default=shift + 1) <= shift or not all(0 < chance < 1 for chance in self.noise.values()):
            return None
        biased = [(name, self.noise[name]) for name in self.columns() if self.noise[name] != FAIR]
        reduced: dict[int, int] = {}
        for pivot in sorted(pivot for pivot in basis if pivot <= shift + len(biased)):
            lower = [place + shift for place in members(basis[pivot] >> shift) if place + shift in reduced]
            reduced[pivot] = basis[pivot] ^ _xor(reduced[place] for place in lower)
        return frozenset(
            (row & (2 << shift) - 1, *(biased[place] for place in members(row >> shift + 1)))
            for row in reduced.values()
        )


def _xor(masks: Iterable[int]) -> int:
    return reduce(xor, masks, 0)


def _echelon(rows: Iterable[int]) -> dict[int, int]:
    """Gaussian elimination: a basis of the rows, by the place of each one's highest bit."""
    basis: dict[int, int] = {}
    for row in rows:
        while (pivot := row.bit_length() - 1) in basis:
            row ^= basis[pivot]
        if row:
            basis[pivot] = row
    return basis


class ParityAlgebra(Exact):
    """Evaluates formulas in a circuit. Its cost doubles with each free symbol, so they are best fixed first."""

    def __init__(self, circuit: Circuit) -> None:
        super().__init__(Network({}, circuit.labels))
        self._circuit = circuit
        self._biases = [1 - 2 * circuit.noise[name] for name in circuit.columns() if circuit.noise[name] != FAIR]
        self._worlds: dict[frozenset[tuple[str, tuple[int, ...]]], dict[str, Sequence[int]]] = {}

    def joint(self, events: Events, term: Term) -> SparseTable:
        if term.policies:
            raise QueryError("A circuit has no policies.")
        axes = tuple(dict.fromkeys(event.within(()) for event in flattened(term.do + events) if event.symbol))
        domains = [self.domains[axis.var] for axis in axes]
        # Each row may be a world of its own, in which the whole circuit is run.
        require_room(prod(map(len, domains)) * (len(self._circuit.bits) + len(axes)))
        cells = {row: self._chance(events, term.do, dict(zip(axes, row, strict=True))) for row in rows_of(domains)}
        return SparseTable(axes, {row: cell for row, cell in cells.items() if cell})

    def _chance(self, events: Events, do: Events, values: Mapping[Event, State]) -> Fraction:
        def constant(event: Event) -> tuple[int, ...]:
            value = values[event.within(())] if event.symbol else state_of(event.value)
            if value not in self.domains[event.var]:
                raise QueryError(f"{event.var} never takes the value {value}.")
            code = self.domains[event.var].index(value)
            return tuple(code >> i & 1 for i in range(len(self._circuit.bits[event.var])))

        @cache
        def forms_in(world: Events) -> dict[str, Sequence[int]]:
            settings = {e.var: forms(e) if e.nested else constant(e) for e in do + world}
            if (key := frozenset(settings.items())) not in self._worlds:
                self._worlds[key] = self._circuit.forms(settings)
            return self._worlds[key]

        def forms(event: Event) -> tuple[int, ...]:
            return tuple(forms_in(event.world)[event.var])

        basis = _echelon(a ^ b for event in events for a, b in zip(forms(event), constant(event), strict=True))
        # A row with a fair bit holds half of the time. The others are summed by a Fourier expansion.
        span = [0]
        for row in (row for pivot, row in basis.items() if pivot <= len(self._biases)):
            require_room(len(span) * (1 + len(self._biases)) * 16)
            span += [mask ^ row for mask in span]
        total = sum((-1) ** (mask & 1) * prod(self._biases[i] for i in members(mask >> 1)) for mask in span)
        return Fraction(total, 1 << len(basis))
