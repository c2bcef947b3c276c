"""Pulling the common sums and factors out of an addition: Σ_l f(l) P(l) − Σ_l g(l) P(l) = Σ_l {f(l) − g(l)} P(l).

Nothing here is trusted. The kernel multiplies both lines out, and compares them.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from functools import reduce
from operator import and_

from doalg.calculus.laws import factor_out, without
from doalg.calculus.linearity import Summand, holds_addition, multiplied_out
from doalg.expr.tree import (
    Add,
    Events,
    Expr,
    Formula,
    Number,
    Product,
    Ratio,
    Sum,
    Threshold,
    Value,
    add,
    factors_of,
    product,
)
from doalg.expr.walk import (
    children,
    free_symbols,
    replaced,
    shape,
    size,
    split_weight,
    substitute,
    terms,
    with_children,
    with_distinct_terms,
)

# What a term could share with others, each with the number of names that sharing it once would save.
Offers = Callable[[Expr], dict[Hashable, int]]


def shared(line: Expr) -> Expr:
    """The line with common parts written once, if that is shorter. Otherwise it is `line` itself."""
    if not holds_addition(line):
        return line
    new = _throughout(line)
    return new if _names(new) < _names(line) and multiplied_out(new) == multiplied_out(line) else line


def divided_last(line: Expr) -> Expr:
    """An average of means with weights that share a divisor, as one ratio: Σ_v f (g / h) = (Σ_v f g) / h."""
    line = with_children(line, [divided_last(child) for child in children(line)])
    match line:
        case Sum(over, Product(factors)) if _is_mean(line):
            for i, factor in enumerate(factors):
                if isinstance(factor, Ratio) and free_symbols(factor.denominator).keys().isdisjoint(over):
                    above = product([*factors[:i], factor.numerator, *factors[i + 1 :]])
                    return Ratio(Sum(over, above), _unprimed(factor.denominator, over))
    return line


def _is_mean(total: Expr) -> bool:
    """Of a variable, or of a threshold on one."""
    weighs_values = any(isinstance(factor, Value | Threshold) for factor in factors_of(children(total)[0]))
    return weighs_values or any(term.mean for term in terms(total))


def _unprimed(expr: Expr, unused: Events) -> Expr:
    """A sum that has left another may take up its symbols."""
    if not isinstance(expr, Sum):
        return expr
    spare = {event.var: event for event in unused}
    names = {event: spare.pop(event.var, event) for event in expr.over}
    return Sum(tuple(names.values()), substitute(expr.body, names))


def distributed(line: Expr) -> Expr:
    """The reverse: each term of an addition gets the sums and the factors that stand around its brackets."""
    line = with_children(line, [distributed(child) for child in children(line)])
    parts = children(line)
    brackets = [i for i, part in enumerate(parts) if holds_addition(part)]
    if isinstance(line, Add) or len(brackets) != 1 or (isinstance(line, Ratio) and brackets == [1]):
        return line
    [i] = brackets
    if not isinstance(parts[i], Add):
        return line
    return add(with_distinct_terms(_around(line, i, term)) for term in children(parts[i]))


def _around(whole: Expr, i: int, term: Expr) -> Expr:
    """The whole with `term` as its part number `i`, and the term's weight in front."""
    weight, factors = split_weight(term)
    return product([Number(weight), replaced(whole, (i,), product(factors))])


def _names(expr: Expr) -> int:
    return size(Formula(expr))


def _throughout(expr: Expr) -> Expr:
    parts = [_throughout(child) for child in children(expr)]
    return _collected(parts) if isinstance(expr, Add) else with_children(expr, parts)


def _collected(terms: list[Expr]) -> Expr:
    terms = _grouped(terms, _divisors, _over_one_divisor)
    terms = _grouped(terms, _factors, _under_one_sum)
    return add(_grouped(terms, _symbols, _under_one_sum))


def _grouped(terms: list[Expr], offers: Offers, join: Callable[[list[Expr]], Expr]) -> list[Expr]:
    """Join the terms that share the most, then those of the rest, and so on. A group stands where its first did."""
    holders: dict[Hashable, list[int]] = {}
    saving: Counter[Hashable] = Counter()
    for i, term in enumerate(terms):
        for key, names in offers(term).items():
            saving[key] += names if key in holders else 0
            holders.setdefault(key, []).append(i)
    left, joined = dict(enumerate(terms)), {}
    for key, names in saving.most_common():
        if names and len(group := [i for i in holders[key] if i in left]) > 1:
            joined[group[0]] = join([left.pop(i) for i in group])
    return [term for _, term in sorted((left | joined).items())]


def _opened(term: Expr) -> Summand:
    """The term as one sum of factors. What stands outside its only sum moves in."""
    weight, factors = split_weight(term)
    sums = [(i, factor) for i, factor in enumerate(factors) if isinstance(factor, Sum)]
    if len(sums) == 1:
        [(i, inner)] = sums
        before, after = factors[:i], factors[i + 1 :]
        if free_symbols(Product(before + after)).keys().isdisjoint(inner.over):
            scale, inside = split_weight(inner.body)
            return Summand(weight * scale, inner.over, before + inside + after)
    return Summand(weight, (), factors)


def _closed(weight: Fraction, over: Events, factors: Iterable[Expr]) -> Expr:
    body = product(factors)
    return product([Number(weight), factor_out(Sum(over, body), ()) if over else body])


def _keys(summand: Summand) -> list[Hashable]:
    """Two factors are the same only if the same of their symbols are summed."""
    over = frozenset(summand.over)
    return [(shape(factor), over.intersection(free_symbols(factor))) for factor in summand.factors]


def _factors(term: Expr) -> dict[Hashable, int]:
    summand = _opened(term)
    pairs = zip(_keys(summand), summand.factors, strict=True)
    return {key: _names(factor) for key, factor in pairs if not holds_addition(factor)}


def _symbols(term: Expr) -> dict[Hashable, int]:
    return dict.fromkeys(_opened(term).over, 1)


def _under_one_sum(terms: list[Expr]) -> Expr:
    summands = [_opened(term) for term in terms]
    everywhere = set(summands[0].over).intersection(*(summand.over for summand in summands))
    over = tuple(event for event in summands[0].over if event in everywhere)
    keys = [_keys(summand) for summand in summands]
    common = reduce(and_, map(Counter, keys))
    scale, remainders, pulled = _scale([summand.weight for summand in summands]), [], list[Expr]()
    for summand, own in zip(summands, keys, strict=True):
        stock, kept, pulled = common.copy(), list[Expr](), []
        for key, factor in zip(own, summand.factors, strict=True):
            stock[key] -= 1
            (pulled if stock[key] >= 0 and not holds_addition(factor) else kept).append(factor)
        remainders.append(_closed(summand.weight / scale, without(summand.over, over), kept))
    # The weights follow the brackets, as in an adjustment formula; a factor outside the sum comes before it.
    return _closed(scale, over, [_collected(remainders), *pulled])


def _scale(weights: list[Fraction]) -> Fraction:
    """The number to take out of the brackets, so that they start with a positive term."""
    if weights[0] and len(set(map(abs, weights))) == 1:
        return weights[0]
    return Fraction(-1 if weights[0] < 0 else 1)


def _divisors(term: Expr) -> dict[Hashable, int]:
    match split_weight(term):
        case _, (Ratio(_, denominator),) if not holds_addition(denominator):
            return {shape(denominator): _names(denominator)}
    return {}


def _over_one_divisor(terms: list[Expr]) -> Expr:
    weights, ratios = zip(*((weight, ratio) for weight, (ratio,) in map(split_weight, terms)), strict=True)
    scale = _scale(list(weights))
    above = [product([Number(weight / scale), ratio.numerator]) for weight, ratio in zip(weights, ratios, strict=True)]
    return product([Number(scale), Ratio(_collected(above), ratios[0].denominator)])
