"""Positivity: the events whose probability must not be 0, and the other divisors, for a formula to have a value."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from doalg.expr.tree import (
    Add,
    Bridge,
    Event,
    Events,
    Expr,
    Formula,
    Policy,
    Ratio,
    Ref,
    Same,
    Sum,
    Term,
    Threshold,
    Value,
)
from doalg.expr.walk import children, contains, terms

# For each variable, the values that it takes: one literal, one symbol, or None for all of them.
ValuesTaken = dict[str, Hashable]


class _Need(NamedTuple):
    term: Term
    of: ValuesTaken
    do: ValuesTaken

    def implies(self, other: "_Need") -> bool:
        return (
            other.of.keys() <= self.of.keys()
            and other.do.keys() == self.do.keys()
            and all(self.of[name] in (None, values) for name, values in other.of.items())
            and all(self.do[name] in (None, values) for name, values in other.do.items())
        )


def positivity(formula: Formula) -> tuple[list[Term], list[Expr]]:
    """The events that the formula conditions on or divides by, less those that others imply; and other divisors."""
    kept: list[_Need] = []
    signed: dict[Expr, None] = {}
    divisors: set[str] = set()

    def needs(expr: Expr, part: str, summed: frozenset[Event], divides: bool) -> Iterator[_Need]:
        def ranges(events: Events) -> ValuesTaken:
            # A parameter of a named part may stand for other values than its namesakes elsewhere.
            values = {e: (e, part if e.symbol else "") for e in events}
            return {e.var: None if e in summed else values[e] for e in events}

        match expr:
            case Term(of, given, do) if events := (of + given if divides else given):
                yield _Need(Term(events, (), do), ranges(events), ranges(do))
            case Bridge(term):
                yield from needs(term, part, summed, False)
            case Ref(name) if divides:
                divisors.add(name)
            case Ratio(numerator, denominator):
                if vanishes := _can_vanish(denominator):
                    signed[denominator] = None
                yield from needs(numerator, part, summed, divides)
                yield from needs(denominator, part, summed, not vanishes)
            case _:
                inner = summed.union(expr.over) if isinstance(expr, Sum) else summed
                for child in children(expr):
                    yield from needs(child, part, inner, divides)

    # A part refers only to those before it, so backwards it is known by its turn whether it is a divisor.
    for name, body in [("", formula.formula), *((part.name, part.body) for part in reversed(formula.where))]:
        for need in needs(body, name, frozenset(), name in divisors):
            if not any(other.implies(need) for other in kept):
                kept = [*(other for other in kept if not need.implies(other)), need]
    return list(dict.fromkeys(need.term for need in kept)), list(signed)


def _can_vanish(expr: Expr) -> bool:
    """Whether it can be 0 though every probability in it is positive."""
    return contains(expr, Add, Bridge, Policy, Same, Threshold, Value) or any(term.mean for term in terms(expr))
