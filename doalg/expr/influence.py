"""The influence function of a formula: its derivative in the direction of one observation.

The tree is differentiated backwards, as in automatic differentiation. A term P(a | b) has the derivative
1[B=b] / P(b) (1[A=a] − P(a | b)), which is multiplied by what the rest of the formula gives it, and the sums collapse
on the indicators (Kennedy 2022, section 3.4). So each term gives one summand, a weight times a residual.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from doalg import limits
from doalg.errors import QueryError
from doalg.expr.products import SumProduct, unmarked, written_out
from doalg.expr.tree import (
    MINUS_ONE,
    ONE,
    ZERO,
    Add,
    Bridge,
    Definition,
    Event,
    Events,
    Expr,
    Formula,
    Number,
    Product,
    Ratio,
    Ref,
    Same,
    Sum,
    Term,
    Value,
    add,
    bare,
    factors_of,
    negated,
    product,
)
from doalg.expr.walk import (
    children,
    contains,
    free_symbols,
    fresh,
    places,
    shape,
    split_weight,
    substitute,
    terms,
    with_children,
)

MOST_NAMES = 2_000_000

# An event of a joint probability, and the actions under which that is taken.
_Joint = tuple[frozenset[Event], Events]


def influence(formula: Formula) -> tuple[Formula, Events]:
    """The function, and the symbols in it that stand for the observation.

    Terms under different actions are of different samples. If there are several, the observation says which is its own.
    """
    expr = written_out(formula)
    if contains(expr, Bridge):
        raise QueryError("A formula with a bridge has no influence function here. doalg.estimate gives its interval.")
    for term in terms(expr):
        if term.counterfactual or term.policies or term.star:
            raise QueryError(f"No sample gives {unmarked(term)}. Identify the query first, and take its estimand.")
    # Each term's summand holds all that multiplies it, so a long product gives the square of its length.
    cofactors, names = [], 0
    for term, rest in _cofactors(expr, SumProduct()):
        cofactors.append((term, rest))
        names += sum(len(other.events) for other in terms(rest.expr))
        limits.require(names, MOST_NAMES, "or more names in an influence function")
    fixed = (*formula.free, *free_symbols(expr))
    seen = {event.var: fresh(bare(event.var), fixed) for term in terms(expr) for event in term.events}
    samples: dict[str, list[Expr]] = {}
    for term, rest in cofactors:
        sample = f"do({', '.join(sorted(event.var for event in term.do))})" if term.do else "observed"
        samples.setdefault(sample, []).append(unmarked(_summand(term, rest, seen), (*fixed, *seen.values())))
    parts = [_collected(summands) for summands in samples.values()]
    if len(samples) > 1:
        name = "Sample"
        while name in seen or any(event.var == name for event in fixed):
            name += "_"
        seen[name] = bare(name)
        parts = [product([Same(seen[name], Event(name, value=s)), p]) for s, p in zip(samples, parts, strict=True)]
    whole = add(parts)
    used = free_symbols(whole)
    observation = tuple([symbol for symbol in seen.values() if symbol in used])
    # The function does depend on where an arbitrary symbol is put, although the formula does not.
    free = tuple(dict.fromkeys([*formula.free, *used]))
    return Formula(*_with_named_constants(whole, observation), free), observation


def _with_named_constants(expr: Expr, observation: Events) -> tuple[Expr, tuple[Definition, ...]]:
    """A sum that is the same for every observation gets a name if it recurs, as a ratio's parts do."""
    constant = free_symbols(expr).keys() - observation

    def is_constant(node: Expr) -> bool:
        return isinstance(node, Sum) and free_symbols(node).keys() <= constant

    uses = Counter(shape(node) for _, node in places(expr) if is_constant(node))
    named: dict[object, Definition] = {}

    def visit(node: Expr) -> Expr:
        if is_constant(node) and uses[key := shape(node)] > 1:
            part = named.setdefault(key, Definition(f"ψ{len(named) + 1}", tuple(free_symbols(node)), unmarked(node)))
            return Ref(part.name, part.params)
        return with_children(node, [visit(child) for child in children(node)])

    return visit(expr), tuple(named.values())


def _cofactors(expr: Expr, rest: SumProduct) -> Iterator[tuple[Term, SumProduct]]:
    """Each term with what multiplies a change in it, and the sums around the two."""
    match expr:
        case Term():
            yield expr, rest
        case Sum(over, body):
            yield from _cofactors(body, rest._replace(over=rest.over + over))
        case Add(parts):
            for part in parts:
                yield from _cofactors(part, rest)
        case Product(factors):
            for i, factor in enumerate(factors):
                yield from _cofactors(factor, rest.times(*factors[:i], *factors[i + 1 :]))
        case Ratio(numerator, denominator):
            yield from _cofactors(numerator, rest.divided(denominator))
            yield from _cofactors(denominator, rest.times(MINUS_ONE, numerator).divided(denominator, denominator))


def _summand(term: Term, rest: SumProduct, seen: dict[str, Event]) -> Expr:
    conditions = term.given + term.do
    collapsed = {event: seen[event.var] for event in conditions if event in rest.over}
    indicators: list[Expr] = [Same(seen[event.var], event) for event in conditions if event not in collapsed]
    local = substitute(term, collapsed)
    assert isinstance(local, Term)
    rest = rest.at(collapsed)
    summed = () if term.mean else tuple([event for event in local.of if event in rest.over])
    # What does not depend on the term's own symbols leaves the residual, and joins the weight.
    parts = _split(rest).separated()
    inner = _joined([part for part in parts if set(part.over) & set(summed)])
    outer = [_tidied(part) for part in parts if not set(part.over) & set(summed)]
    if term.mean:
        residual = add([Value(seen[term.of[0].var]), negated(local)])
    else:
        matches = [Same(seen[event.var], event) for event in local.of if event not in summed]
        observed = product([*matches, _tidied(inner.at({event: seen[event.var] for event in summed}))])
        residual = _difference(observed, _tidied(inner.times(local)))
    weight = SumProduct()
    for part in outer:
        weight = _joined([weight, _as_fraction(part)])
    if local.given:
        weight = weight.divided(Term(local.given, do=local.do))
    above, below = _cancelled(weight)
    numbers = [factor for factor in above if isinstance(factor, Number)]
    top = product([*indicators, *(factor for factor in above if not isinstance(factor, Number))])
    return product([*numbers, Ratio(top, product(below)) if below else top, residual])


def _difference(first: Expr, second: Expr) -> Expr:
    return ZERO if shape(first) == shape(second) else add([first, negated(second)])


def _joined(parts: Sequence[SumProduct]) -> SumProduct:
    return SumProduct(
        tuple([symbol for part in parts for symbol in part.over]),
        tuple([factor for part in parts for factor in part.above]),
        tuple([factor for part in parts for factor in part.below]),
    )


def _as_fraction(expr: Expr) -> SumProduct:
    """The factors above and below the line, with their sums left closed."""
    if isinstance(expr, Ratio):
        return SumProduct((), factors_of(expr.numerator), factors_of(expr.denominator))
    return SumProduct((), factors_of(expr))


def _split(whole: SumProduct) -> SumProduct:
    """P(x, a) is P(x | a) P(a) where only x is summed, so that P(a) can leave the sum."""
    above: list[Expr] = []
    for factor in whole.above:
        if isinstance(factor, Term) and not factor.mean and not set(factor.given + factor.do) & set(whole.over):
            summed = tuple([event for event in factor.of if event in whole.over])
            fixed = tuple([event for event in factor.of if event not in whole.over])
            if summed and fixed:
                above += [factor._replace(of=summed, given=fixed + factor.given), factor._replace(of=fixed)]
                continue
        above.append(factor)
    return whole._replace(above=tuple(above))


def _tidied(whole: SumProduct) -> Expr:
    """Sums that a single probability absorbs are done: Σ_a P(a, b) is P(b), and Σ_y y P(y | b) is E[Y | b]."""
    over, above = list(whole.over), list(whole.above)
    users = Counter(symbol for factor in (*above, *whole.below) for symbol in free_symbols(factor))
    changed = True
    while changed:
        changed = False
        for symbol in (symbol for symbol in over if users[symbol] <= 2):
            laws = [f for f in above if isinstance(f, Term) and not f.mean and symbol in f.of]
            if len(laws) != 1:
                continue
            law, place = laws[0], above.index(laws[0])
            others = tuple([event for event in law.of if event != symbol])
            if users[symbol] == 1 and others:
                above[place] = law._replace(of=others)
            elif users[symbol] == 1:
                above[place] = ONE
                users.subtract(free_symbols(law).keys())
            elif Value(symbol) in above and not others:
                above[place] = law._replace(of=(bare(symbol.var),), mean=True)
                above.remove(Value(symbol))
            else:
                continue
            over.remove(symbol)
            changed = True
            break
    parts = SumProduct(tuple(over), tuple(above), whole.below).separated()
    closed = [part.expr for part in parts if part.over]
    plain = _joined([part for part in parts if not part.over])
    return plain._replace(above=(*plain.above, *closed)).expr


def _cancelled(weight: SumProduct) -> tuple[list[Expr], list[Expr]]:
    """The factors above and below the line, after the chain rule has turned ratios of laws into propensities."""
    powers: Counter[_Joint] = Counter()
    order: dict[Event, None] = {}
    above: list[Expr] = []
    below: list[Expr] = []
    for sign, factors, kept in ((1, weight.above, above), (-1, weight.below, below)):
        for factor in (part for whole in factors for part in factors_of(whole)):
            if isinstance(factor, Term) and not factor.mean:
                order |= dict.fromkeys(factor.of + factor.given)
                do = tuple(sorted(factor.do, key=repr))
                powers[frozenset(factor.of + factor.given), do] += sign
                powers[frozenset(factor.given), do] -= sign
            else:
                kept.append(factor)

    def conditional(events: frozenset[Event], given: frozenset[Event], do: Events) -> list[Expr]:
        of = tuple([event for event in order if event in events - given])
        return [Term(of, tuple([event for event in order if event in given]), do)] if of else []

    tops, bottoms = ([joint for joint in side.elements() if joint[0]] for side in (+powers, -powers))
    for events, do in sorted(tops, key=lambda joint: -len(joint[0])):
        shared: frozenset[Event] = frozenset()
        if rivals := [joint for joint in bottoms if joint[1] == do and joint[0] & events]:
            # Sharing the most symbols leaves probabilities of literals, which need no density.
            rival = max(rivals, key=lambda joint: _overlap(joint[0], events))
            bottoms.remove(rival)
            shared = rival[0] & events
            below += conditional(rival[0], shared, do)
        above += conditional(events, shared, do)
    below += [factor for events, do in bottoms for factor in conditional(events, frozenset(), do)]
    return above, below


def _overlap(first: frozenset[Event], second: frozenset[Event]) -> tuple[int, int, int]:
    return sum(1 for event in first & second if event.symbol), len(first & second), -len(first)


def _collected(summands: Sequence[Expr]) -> Expr:
    """The sum, with like terms taken together and with a sign carried into a bare residual."""
    found: dict[object, tuple[Fraction, Expr]] = {}

    def collect(expr: Expr, scale: Fraction) -> None:
        weight, factors = split_weight(expr)
        scale, expr = scale * weight, product(factors)
        if isinstance(expr, Add):
            for part in expr.terms:
                collect(part, scale)
        else:
            key = shape(expr)
            found[key] = found.get(key, (Fraction(0),))[0] + scale, expr

    for summand in summands:
        collect(summand, Fraction(1))
    return add(product([Number(scale), expr]) for scale, expr in found.values() if scale)
