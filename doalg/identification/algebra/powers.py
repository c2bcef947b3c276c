"""Cancellation across fractions: a line is read as terms with their powers, and written back as one fraction."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import TypeGuard

from doalg.calculus.bayes import in_joints
from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import is_positive
from doalg.expr.tree import ONE, Events, Expr, Product, Ratio, Sum, Term, product
from doalg.expr.walk import children, free_symbols, shape, with_children

Powers = dict[Term, int]


def is_chance(expr: Expr) -> TypeGuard[Term]:
    """Whether it is an ordinary probability, which is never 0."""
    return isinstance(expr, Term) and is_positive(expr)


def collected(factors: Iterable[tuple[Expr, int]]) -> Powers:
    """The ordinary probabilities among the factors, less those that cancel."""
    powers: Counter[Term] = Counter()
    for factor, power in factors:
        if is_chance(factor):
            powers[factor] += power
    return {term: power for term, power in powers.items() if power}


def products_in(line: Expr, summed: Events = ()) -> Iterator[tuple[Powers, Events]]:
    """The ordinary probabilities of each product or ratio in the line, with the symbols of the sum that it is in."""
    factors = list(_opened(line))
    if powers := collected(factors):
        yield powers, summed
    for factor, _ in factors:
        for child in children(factor):
            yield from products_in(child, factor.over if isinstance(factor, Sum) else ())


def as_fraction(factors: Iterable[tuple[Expr, int]]) -> Expr:
    above, below = list[Expr](), list[Expr]()
    for factor, power in factors:
        (above if power > 0 else below).extend([factor] * abs(power))
    return Ratio(product(above), product(below)) if below else product(above)


def cancelled(line: Expr) -> Expr:
    """With each product or ratio as one fraction, sums rid of their constants, and nothing positive left to cancel."""
    return as_fraction(_left_over(line))


def _left_over(line: Expr) -> list[tuple[Expr, int]]:
    firsts: dict[Hashable, Expr] = {}
    powers: Counter[Hashable] = Counter()
    for whole, outer in _opened(line):
        for factor, power in _constants_apart(whole):
            # What can be 0 does not cancel.
            key = shape(factor), None if is_positive(factor) else outer * power > 0
            firsts.setdefault(key, factor)
            powers[key] += outer * power
    return [(factor, powers[key]) for key, factor in firsts.items() if powers[key] and factor != ONE]


def _constants_apart(factor: Expr) -> list[tuple[Expr, int]]:
    if not isinstance(factor, Sum):
        return [(with_children(factor, [cancelled(child) for child in children(factor)]), 1)]
    outside, inside = list[tuple[Expr, int]](), list[tuple[Expr, int]]()
    for each, power in _left_over(factor.body):
        constant = free_symbols(each).keys().isdisjoint(factor.over) and (power > 0 or is_positive(each))
        (outside if constant else inside).append((each, power))
    return [*outside, (Sum(factor.over, as_fraction(inside)), 1)]


def _opened(expr: Expr, power: int = 1) -> Iterator[tuple[Expr, int]]:
    """The factors, with the power 1 or −1. A divisor that can be 0 never comes back above the bar."""
    if isinstance(expr, Product):
        for factor in expr.factors:
            yield from _opened(factor, power)
    elif isinstance(expr, Ratio) and (power > 0 or is_positive(expr.denominator)):
        yield from _opened(expr.numerator, power)
        yield from _opened(expr.denominator, -power)
    else:
        yield expr, power


def cancel(chain: Derivation) -> None:
    """Take the step to the cancelled line."""
    if in_joints(line := cancelled(chain.line)) == in_joints(chain.line):
        chain.rearrange(line, "cancellation")
