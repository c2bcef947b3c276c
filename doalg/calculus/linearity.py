"""The law of linearity: two lines are equal if they are the same once their brackets are multiplied out.

Sums, products and numerators distribute over addition, and a factor may stand inside a sum or outside it. Nothing is
cancelled, not even by a 0, so both lines have the same parts, and one has a value just where the other has.
"""

from collections.abc import Hashable, Iterator, Mapping
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from doalg.expr.tree import ONE, Add, Event, Events, Expr, Number, Product, Ratio, Sum
from doalg.expr.walk import children, shape, substitute


class Summand(NamedTuple):
    """`weight` times the sum over `over` of the product of `factors`."""

    weight: Fraction
    over: Events
    factors: tuple[Expr, ...]


def multiplied_out(line: Expr) -> Hashable:
    """Equal for two lines that differ only by linearity, and as `shape` allows."""
    return shape(_total(_summands(line, {}, count())))


def holds_addition(expr: Expr) -> bool:
    return isinstance(expr, Add) or any(map(holds_addition, children(expr)))


def _summands(expr: Expr, bound: Mapping[Event, Event], numbers: Iterator[int]) -> list[Summand]:
    """Each summed symbol gets a name that no line can have, so that its sum can move outwards and capture nothing."""
    match expr:
        case Number(value):
            return [Summand(value, (), ())]
        case Add(terms):
            return [summand for term in terms for summand in _summands(term, bound, numbers)]
        case Sum(over, body):
            new = tuple(Event(event.var, f"#{next(numbers)}") for event in over)
            inner = _summands(body, {**bound, **dict(zip(over, new, strict=True))}, numbers)
            return [summand._replace(over=new + summand.over) for summand in inner]
        case Product(factors):
            return _multiplied([(_summands(factor, bound, numbers), holds_addition(factor)) for factor in factors])
        case Ratio(numerator, denominator):
            above = _summands(numerator, bound, numbers)
            below = _alone(Ratio(ONE, _total(_summands(denominator, bound, numbers))))
            return _multiplied([(above, holds_addition(numerator)), (below, holds_addition(denominator))])
    return _alone(substitute(expr, bound))


def _multiplied(factors: list[tuple[list[Summand], bool]]) -> list[Summand]:
    """Each factor comes with whether it holds an addition. If several do, they keep their brackets.

    Multiplying those out could double the line's length with each of them.
    """
    several = sum(adds for _, adds in factors) > 1
    found = [Summand(Fraction(1), (), ())]
    for summands, _ in factors:
        others = _alone(_total(summands)) if several and len(summands) > 1 else summands
        found = [Summand(a.weight * b.weight, a.over + b.over, a.factors + b.factors) for a in found for b in others]
    return found


def _alone(factor: Expr) -> list[Summand]:
    return [Summand(Fraction(1), (), (factor,))]


def _total(summands: list[Summand]) -> Expr:
    # The constructors of `tree` would let a weight of 0 swallow the factors.
    return Add(tuple(Sum(over, Product((Number(weight), *factors))) for weight, over, factors in summands))
