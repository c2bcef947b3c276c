"""The laws of probability, as rewrites. Each holds in every positive distribution, whatever the graph.

A law takes the part of a line that it rewrites and lists of events, and gives what the part becomes. Wherever
the old part has a value, the new one has the same. The converse can fail: 0/0 has no value, and cancels to 1.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from enum import IntEnum
from fractions import Fraction

from doalg.errors import ProofError
from doalg.expr.tree import (
    ONE,
    ZERO,
    Add,
    Bridge,
    Event,
    Events,
    Expr,
    Number,
    Product,
    Ratio,
    Ref,
    Sum,
    Term,
    Value,
    add,
    bare,
    factors_of,
    product,
    summed,
)
from doalg.expr.walk import children, factual, flattened, free_symbols, shape, split_weight


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ProofError(otherwise)


def as_term(expr: Expr) -> Term:
    if not isinstance(expr, Term):
        raise ProofError("it applies to a single term")
    return expr


def only(args: tuple[Events, ...]) -> Events:
    require(len(args) == 1 and args[0], "it takes one list of events")
    return args[0]


def without(events: Events, removed: Events) -> Events:
    gone = set(removed)
    return tuple([event for event in events if event not in gone])


def is_ordinary(term: Term) -> bool:
    """Whether the term is of one world, with fixed actions. Only then are all its events sure to be possible."""
    names = {event.var for event in term.events}
    return not (term.counterfactual or term.policies or term.star) and len(names) == len(term.events)


class Certainty(IntEnum):
    """What holds of an expression in every positive model, at all values of its symbols. Each implies those before."""

    NOTHING = 0
    DEFINED = 1
    POSITIVE = 2


def certainty(expr: Expr, named: Mapping[str, Certainty]) -> Certainty:
    """What the form alone shows, given what is certain of the `named` parts."""
    match expr:
        case Term() if is_ordinary(expr):
            return Certainty.DEFINED if expr.mean else Certainty.POSITIVE
        case Term():
            possible = not expr.given or is_ordinary(expr._replace(of=()))
            return Certainty.DEFINED if possible else Certainty.NOTHING
        case Number(value) if value > 0:
            return Certainty.POSITIVE
        case Bridge():
            return Certainty.NOTHING
        case Ref(name):
            return named.get(name, Certainty.NOTHING)
        case Ratio(numerator, denominator):
            divides_safely = certainty(denominator, named) is Certainty.POSITIVE
            return certainty(numerator, named) if divides_safely else Certainty.NOTHING
    return min((certainty(child, named) for child in children(expr)), default=Certainty.DEFINED)


def is_positive(expr: Expr) -> bool:
    """Whether the expression is above 0 in every positive model, by its form alone."""
    return certainty(expr, {}) is Certainty.POSITIVE


def is_defined(expr: Expr) -> bool:
    """Whether the expression has a value in every positive model: it never divides by, or conditions on, a 0."""
    return certainty(expr, {}) >= Certainty.DEFINED


def total_probability(expr: Expr, blocks: tuple[Events, ...]) -> Expr:
    """P(y | c) = Σ_w P(b_n | b_1 … b_n-1, c) … P(b_1 | c), where the blocks hold y and the new events w."""
    term = as_term(expr)
    events = tuple(event for block in blocks for event in block)
    require(all(blocks) and len(set(events)) == len(events), "its blocks must be disjoint, and none empty")
    require(set(term.of) <= set(events), "its blocks must hold the term's outcomes")
    require(not term.mean or blocks[-1] == term.of, "the last block of an expectation must be its variable")
    conditions_possible = is_ordinary(term._replace(of=events))
    require(len(blocks) == 1 or conditions_possible, "it would condition on events that may be impossible")
    new = without(events, term.of)
    over = factual(new)
    require(all(event.symbol for event in over) and len(set(over)) == len(over), "it sums over distinct symbols")
    require(free_symbols(term).keys().isdisjoint(over), "a summed symbol would capture a free one")
    unbound = set(over)
    for event in new:
        require(unbound.isdisjoint(flattened(event.world)), "a subscript uses a symbol before it is summed")
        unbound.remove(event.within(()))
    factors, given = [], term.given
    for block in blocks:
        factors.append(term._replace(of=block, given=given, mean=term.mean and block == term.of))
        given += block
    return summed(over, product(reversed(factors)))


def chain_rule(expr: Expr, blocks: tuple[Events, ...]) -> Expr:
    """P(a, b | c) = P(a | b, c) P(b | c)."""
    require(sum(map(len, blocks)) == len(as_term(expr).of), "its blocks must be the term's outcomes")
    return total_probability(expr, blocks)


def merge(expr: Expr, blocks: tuple[Events, ...]) -> Expr:
    """The chain rule backwards, on some factors of a product."""
    require(len(blocks) > 1, "it takes at least two blocks")
    factors = list(factors_of(expr))
    shapes = [shape(factor) for factor in factors]
    for first in factors:
        if isinstance(first, Term) and not first.mean and set(first.of) == set(blocks[0]):
            whole = first._replace(of=tuple(event for block in blocks for event in block))
            pieces = [shape(piece) for piece in factors_of(chain_rule(whole, blocks))]
            if all(piece in shapes for piece in pieces):
                found = {shapes.index(piece) for piece in pieces}
                merged = dict.fromkeys(found, ONE) | {min(found): whole}
                return product(merged.get(i, factor) for i, factor in enumerate(factors))
    raise ProofError("the factors are not those of a chain rule")


def conditioning(expr: Expr, args: tuple[Events, ...]) -> Expr:
    """P(a | b, c) = P(a, b | c) / P(b | c)."""
    term, moved = as_term(expr), only(args)
    require(not term.mean and set(moved) <= set(term.given), "it takes conditions of a probability")
    given = without(term.given, moved)
    return Ratio(term._replace(of=term.of + moved, given=given), term._replace(of=moved, given=given))


def division(expr: Expr, args: tuple[Events, ...]) -> Expr:
    """P(b | c) = P(a, b | c) / P(a | b, c), at any value a of other variables."""
    term, new = as_term(expr), only(args)
    require(is_positive(term._replace(of=new + term.of)), "it takes new variables, for an ordinary probability")
    return Ratio(term._replace(of=new + term.of), term._replace(of=new, given=term.given + term.of))


def normalisation(expr: Expr, args: tuple[Events, ...]) -> Expr:
    """P(b | c) = 1 / Σ_a [P(a | c) / P(b | c)], where a are new symbols, of the variables of b or of any others."""
    term, over = as_term(expr), only(args)
    other = term._replace(of=over)
    require(is_positive(term) and is_positive(other), "it applies to ordinary probabilities")
    require(all(event.symbol for event in over), "it sums over symbols")
    require(free_symbols(term).keys().isdisjoint(over), "a summed symbol would capture a free one")
    return Ratio(ONE, Sum(over, Ratio(other, term)))


def sum_out(expr: Expr, args: tuple[Events, ...]) -> Expr:
    """Σ_w P(y, w | c) = P(y | c), where nothing else in the sum mentions w."""
    if not isinstance(expr, Sum) or not set(only(args)) <= set(expr.over):
        raise ProofError("it takes symbols that a sum runs over")
    factors = list(factors_of(expr.body))
    for event in args[0]:
        holders = [i for i, factor in enumerate(factors) if event in free_symbols(factor)]
        term = factors[holders[0]] if len(holders) == 1 else None
        if not isinstance(term, Term) or term.mean:
            raise ProofError(f"{event.var} must stand in one probability, and in no other factor")
        rest = term._replace(of=without(term.of, (event,)))
        require(event not in free_symbols(rest), f"{event.var} must stand in its factor only as an outcome")
        factors[holders[0]] = rest if rest.of else ONE
    return summed(without(expr.over, args[0]), product(factors))


def nest(expr: Expr, args: tuple[Events, ...]) -> Expr:
    """Σ_{v,w} f = Σ_v Σ_w f."""
    if not isinstance(expr, Sum) or not set(only(args)) < set(expr.over):
        raise ProofError("it takes some of the symbols that a sum runs over")
    return Sum(without(expr.over, args[0]), Sum(tuple(dict.fromkeys(args[0])), expr.body))


def factor_out(expr: Expr, args: tuple[Events, ...]) -> Expr:
    """Σ_w f g(w) = f Σ_w g(w)."""
    if not isinstance(expr, Sum) or args:
        raise ProofError("it applies to a sum, and takes no events")
    inside: list[Expr] = []
    outside: list[Expr] = []
    for factor in factors_of(expr.body):
        (outside if free_symbols(factor).keys().isdisjoint(expr.over) else inside).append(factor)
    return product([*outside, Sum(expr.over, product(inside))]) if outside else expr


def cancel(expr: Expr, args: tuple[Events, ...]) -> Expr:
    """Cancel common factors across a ratio, also one inside a product, or collect the like terms of an addition."""
    require(not args, "it takes no events")
    if isinstance(expr, Add):
        weights: dict[Hashable, tuple[Fraction, Expr]] = {}
        for term in expr.terms:
            weight, factors = split_weight(term)
            key = shape(rest := product(factors))
            weights[key] = weight + weights.get(key, (0, rest))[0], rest
        return add(product([Number(weight), rest]) for weight, rest in weights.values() if weight)
    if isinstance(expr, Product):
        for i, ratio in enumerate(expr.factors):
            others = expr.factors[:i] + expr.factors[i + 1 :]
            if isinstance(ratio, Ratio) and {*map(shape, others)} & {*map(shape, factors_of(ratio.denominator))}:
                return cancel(Ratio(product([*others, ratio.numerator]), ratio.denominator), ())
        return expr
    if not isinstance(expr, Ratio) or expr.denominator == ZERO:
        raise ProofError("it applies to an addition, a product, or to a ratio that does not divide by zero")
    sides = factors_of(expr.numerator), factors_of(expr.denominator)
    common = Counter(map(shape, sides[0])) & Counter(map(shape, sides[1]))
    kept = []
    for side in sides:
        left = common.copy()
        kept.append(product(factor for factor in side if not _take(left, shape(factor))))
    if isinstance(kept[1], Number):
        return product([Number(1 / kept[1].value), kept[0]])
    return ZERO if kept[0] == ZERO else Ratio(*kept)


def _take(stock: Counter[Hashable], key: Hashable) -> bool:
    stock[key] -= 1
    return stock[key] >= 0


def expectation(expr: Expr, args: tuple[Events, ...]) -> Expr:
    """E[Y | c] = Σ_y y P(y | c); or backwards, when P(y | c) lies deeper in a sum that is linear in it."""
    [symbol, *others] = only(args)
    require(symbol.symbol and not symbol.world and not others, "it takes one symbol")
    if isinstance(expr, Term):
        require(expr.mean and expr.of[0].var == symbol.var, "it applies to an expectation of that variable")
        require(symbol not in free_symbols(expr), "the summed symbol would capture a free one")
        term = expr._replace(of=(symbol.within(expr.of[0].world),), mean=False)
        return Sum((symbol,), Product((Value(symbol), term)))
    if not isinstance(expr, Sum) or expr.over != (symbol,) or Value(symbol) not in factors_of(expr.body):
        raise ProofError("it applies to an expectation, or to a sum of a value times its probability")
    factors = list(factors_of(expr.body))
    factors.remove(Value(symbol))
    return _averaged(product(factors), symbol)


def _averaged(expr: Expr, symbol: Event) -> Expr:
    match expr:
        case Term(of=(event,), mean=False) if event.within(()) == symbol:
            mean = expr._replace(of=(bare(event.var).within(event.world),), mean=True)
            if symbol not in free_symbols(mean):
                return mean
        case Sum(over, body) if symbol not in over:
            return Sum(over, _averaged(body, symbol))
        case Ratio(numerator, denominator) if symbol not in free_symbols(denominator):
            return Ratio(_averaged(numerator, symbol), denominator)
        case Product(factors):
            holders = [i for i, factor in enumerate(factors) if symbol in free_symbols(factor)]
            if len(holders) == 1:
                return product(_averaged(f, symbol) if i == holders[0] else f for i, f in enumerate(factors))
    raise ProofError(f"the sum is not linear in one probability of {symbol.var} alone")


LAWS: dict[str, Callable[[Expr, tuple[Events, ...]], Expr]] = {
    "total probability": total_probability,
    "chain rule": chain_rule,
    "merge": merge,
    "conditioning": conditioning,
    "division": division,
    "normalisation": normalisation,
    "sum out": sum_out,
    "nest": nest,
    "factor out": factor_out,
    "cancel": cancel,
    "expectation": expectation,
}
