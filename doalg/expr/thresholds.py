"""Terms such as P(Y ≤ y | c). In a tree, that is Σ_y′ 1[y′ ≤ y] P(y′ | c), so no law needs to know of it."""

import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from doalg.expr.tree import (
    Add,
    Event,
    Expr,
    Ratio,
    Sum,
    Term,
    Threshold,
    add,
    default_symbol,
    factors_of,
    product,
    summed,
)
from doalg.expr.walk import children, flattened, free_symbols, subtrees, with_children

RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
}
PRINTED = {"<=": "≤", "<": "<", ">=": "≥", ">": ">"}


class Cumulative(NamedTuple):
    """A probability with `thresholds` on some outcomes, keyed by their places. Those outcomes' values play no part."""

    term: Term
    thresholds: dict[int, Threshold]

    @property
    def expr(self) -> Expr:
        """The tree, with the fewest primes on each summed symbol."""
        of = list(self.term.of)
        others = [event for i, event in enumerate(of) if i not in self.thresholds]
        others += [*self.term.given, *self.term.do, *(setting for event in of for setting in event.world)]
        taken = {event.symbol for event in flattened([*others, *(each.bound for each in self.thresholds.values())])}
        indicators = []
        for i in sorted(self.thresholds):
            symbol = default_symbol(of[i].var)
            while symbol in taken:
                symbol += "'"
            taken.add(symbol)
            of[i] = Event(of[i].var, symbol, world=of[i].world)
            indicators.append(Threshold(of[i].within(()), self.thresholds[i].relation, self.thresholds[i].bound))
        return summed((each.of for each in indicators), product([*indicators, self.term._replace(of=tuple(of))]))


def _outcome(term: Term, symbol: Event) -> int | None:
    """The place of the outcome at `symbol`, if the term has that symbol nowhere else."""
    if term.mean or sum(event.within(()) == symbol for event in flattened(term.events)) != 1:
        return None
    return next((i for i, event in enumerate(term.of) if event.within(()) == symbol), None)


def as_cumulative(expr: Expr) -> Cumulative | None:
    """The one term that a sum amounts to, if it only adds a probability up to thresholds."""
    if not isinstance(expr, Sum):
        return None
    *indicators, term = factors_of(expr.body)
    if not isinstance(term, Term) or len(indicators) != len(expr.over):
        return None
    thresholds = {}
    for each in indicators:
        if not isinstance(each, Threshold) or each.of not in expr.over or each.bound in expr.over:
            return None
        if (place := _outcome(term, each.of)) is None or place in thresholds:
            return None
        thresholds[place] = each
    return Cumulative(term, thresholds)


def thresholds_in(exprs: Iterable[Expr]) -> list[Threshold]:
    return [node for expr in exprs for node in subtrees(expr, Threshold)]


def accumulated(expr: Expr) -> Expr:
    """With each sum up to a threshold moved in to its probability, wherever the line is linear in that."""
    expr = with_children(expr, [accumulated(child) for child in children(expr)])
    if cumulative := as_cumulative(expr):
        return cumulative.expr
    if isinstance(expr, Sum):
        factors = factors_of(expr.body)
        for i, factor in enumerate(factors):
            if not isinstance(factor, Threshold) or factor.of not in expr.over or factor.of == factor.bound:
                continue
            if inner := _moved_in(product(factors[:i] + factors[i + 1 :]), factor):
                return accumulated(summed((event for event in expr.over if event != factor.of), inner))
    return expr


def _moved_in(expr: Expr, threshold: Threshold) -> Expr | None:
    if isinstance(expr, Sum) and (threshold.of in expr.over or threshold.bound in expr.over):
        return None
    if cumulative := Cumulative(expr, {}) if isinstance(expr, Term) else as_cumulative(expr):
        term, others = cumulative
        place = _outcome(term, threshold.of)
        if place is None or any(other.bound == threshold.of for other in others.values()):
            return None
        return Cumulative(term, others | {place: threshold}).expr
    parts = list(children(expr))
    if isinstance(expr, Add):
        moved = [found for part in parts if (found := _moved_in(part, threshold))]
        return add(moved) if len(moved) == len(parts) else None
    holders = [i for i, part in enumerate(parts) if threshold.of in free_symbols(part)]
    if len(holders) != 1 or (isinstance(expr, Ratio) and holders != [0]):
        return None
    if (inner := _moved_in(parts[holders[0]], threshold)) is None:
        return None
    parts[holders[0]] = inner
    return with_children(expr, parts)
