"""What the closed forms are built from: sums of weighted parts, and what is known of the variables' values."""

import itertools
from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import prod
from typing import NamedTuple

from doalg.errors import listed
from doalg.expr.tree import (
    ONE,
    ZERO,
    Add,
    Event,
    Expr,
    Literal,
    Number,
    Same,
    Term,
    Value,
    add,
    bare,
    factors_of,
    negated,
    product,
)
from doalg.expr.walk import flattened, fresh, own_events, symbols_in, terms
from doalg.render.display import display
from doalg.render.printer import is_negative
from doalg.render.text import literal_text, name_text

_MOST_FORMULAS = 64


class Range(NamedTuple):
    """The least and greatest values of a variable whose mean is asked for.

    Where they are not known, `guess` says what was taken for them, and no bound that rests on them is sharp.
    """

    low: float
    high: float
    guess: str = ""

    @property
    def ends(self) -> tuple[Fraction, Fraction]:
        return Fraction(str(self.low)), Fraction(str(self.high))

    def assumption(self, name: str) -> str:
        words = f"{name_text(name)} lies between {self.low:.15g} and {self.high:.15g}"
        return f"{words}, {self.guess}" if self.guess else words


class KnownValues(NamedTuple):
    """The range of each mean's variable and, if there are tables, the categories that they show."""

    ranges: Mapping[str, Range]
    levels: Mapping[str, Sequence[Literal]] | None = None
    continuous: frozenset[str] = frozenset()

    def may_be_binary(self, name: str) -> bool:
        return name not in self.continuous if self.levels is None else len(self.levels.get(name, ())) == 2


class Sides(NamedTuple):
    lower: Sequence[Expr]
    upper: Sequence[Expr]


class RawBound(NamedTuple):
    """Bounds whose formulas are not yet in terms of the data."""

    name: str
    sides: Sides
    sharp: bool
    assumptions: tuple[str, ...]


def same(first: Event, second: Event) -> Expr:
    """1 if two values of a variable are equal, and 0 if not. Only literals are sure to differ."""
    if first == second:
        return ONE
    return Same(first, second) if first.symbol or second.symbol else ZERO


def strata(node: Expr) -> tuple[Event, ...]:
    """A node's events, without the variable whose mean it is."""
    return node.of[0].world + node.events[1:] if isinstance(node, Term) and node.mean else own_events(node)


class Binary:
    """Names the second value of binary variables, and keeps what a formula that uses those names assumes."""

    def __init__(self, query: Expr, domains: KnownValues) -> None:
        self._domains, self._taken = domains, symbols_in(query)
        self._literals = [e for term in terms(query) for e in flattened(strata(term)) if e.value is not None]
        self._others: dict[Event, Event] = {}

    def _values(self, name: str) -> Sequence[Literal]:
        if self._domains.levels is not None:
            return self._domains.levels[name]
        named = [*dict.fromkeys(e.value for e in self._literals if e.var == name and e.value is not None)]
        return [0, 1] if named in ([0], [1]) else named

    def allows(self, *names: str) -> bool:
        return all(self._domains.may_be_binary(name) and len(self._values(name)) <= 2 for name in names)

    def _symbol(self, name: str) -> Event:
        self._taken.add(symbol := fresh(bare(name), self._taken))
        return symbol

    def other(self, event: Event) -> Event:
        """A literal if one is known, or else a new symbol. A symbol of the query will not do, as it may be either."""
        if event not in self._others:
            rest = [] if event.symbol else [value for value in self._values(event.var) if value != event.value]
            self._others[event] = Event(event.var, value=rest[0]) if rest else self._symbol(event.var)
        return self._others[event]

    def both(self, name: str) -> tuple[Event, Event]:
        first = self._symbol(name) if self._domains.levels is None else Event(name, value=self._values(name)[0])
        return first, self.other(first)

    def assumptions(self, *names: str) -> tuple[str, ...]:
        found = [f"{listed(map(name_text, names))} {'are' if len(names) > 1 else 'is'} binary"]
        unequal = []
        for event, other in self._others.items():
            first, second = (display(Value(e)) if e.symbol else literal_text(e.value) for e in (event, other))
            if other.symbol:
                unequal.append(f"{second} ≠ {first}")
            else:
                found.append(f"{name_text(event.var)} takes the values {listed(sorted([first, second]))}")
        if unequal:
            found[0] += f", with {listed(unequal)}"
        return tuple(dict.fromkeys(found))


def less(first: Expr, *others: Expr) -> Expr:
    return add([first, *map(negated, others)])


def weighted(query: Expr) -> list[tuple[Fraction, Expr]]:
    """The query as a sum of weights times parts."""
    found = []
    for part in query.terms if isinstance(query, Add) else (query,):
        first, *others = factors_of(part)
        found.append((first.value, product(others)) if isinstance(first, Number) else (Fraction(1), part))
    return found


def combined(parts: Sequence[tuple[Fraction, Sides]]) -> Sides | None:
    """Bounds on a weighted sum from bounds on its parts, unless they would be too many."""

    def scaled(weight: Fraction, expr: Expr) -> Expr:
        return add(product([Number(weight * inner), part]) for inner, part in weighted(expr))

    def total(summands: Sequence[Expr]) -> Expr:
        pieces = weighted(add(summands))
        constant = Number(sum((weight for weight, part in pieces if part == ONE), Fraction()))
        others = [product([Number(weight), part]) for weight, part in pieces if part != ONE]
        # As people write it: a + 1 - b, and a + b - 1.
        return add(sorted((piece for piece in [*others, constant] if piece != ZERO), key=is_negative))

    lower = [[scaled(w, expr) for expr in (sides.upper if w < 0 else sides.lower)] for w, sides in parts]
    upper = [[scaled(w, expr) for expr in (sides.lower if w < 0 else sides.upper)] for w, sides in parts]
    if prod(map(len, lower)) > _MOST_FORMULAS:
        return None
    return Sides([*map(total, itertools.product(*lower))], [*map(total, itertools.product(*upper))])
