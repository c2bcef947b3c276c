"""A formula as the estimator reads it: arithmetic on chains, each of which is a mean taken one term at a time.

Σ_{a,l} E[Y | x1, x2, a, l] P(l | x1, a) P(a) draws a, then l, then y. Each draw is a link. Its summand of the
influence function (see `doalg.expr.influence`) is the link's weight times the residual of its regression.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from doalg.data.spellings import find_level
from doalg.errors import DataError
from doalg.expr.products import SumProduct, marked_apart, unmarked
from doalg.expr.tree import (
    ONE,
    ZERO,
    Add,
    Bridge,
    Event,
    Events,
    Expr,
    Literal,
    Number,
    Policy,
    Ratio,
    Same,
    Sum,
    Term,
    Value,
    add,
    product,
)
from doalg.expr.walk import free_symbols, symbols_in, terms
from doalg.render.display import display

MOST_CHAINS = 500


class ObstacleError(DataError):
    """A part of a formula that no regression gives."""


class Draw(NamedTuple):
    """A link of a chain. Its `policies` act first. `carried` are symbols needed later that the term does not read."""

    term: Term
    policies: tuple[Policy, ...]
    carried: Events


class MeanChain(NamedTuple):
    """The mean of the product of `values`, times the indicators of the literals that the terms are of."""

    links: tuple[Draw, ...]
    values: Events


class Chains:
    """`levels` has the values of each discrete variable. `found` holds each chain by the expression that it equals."""

    def __init__(self, levels: Mapping[str, Sequence[Literal]]) -> None:
        self._levels = levels
        self._numbers = count()
        self.found: dict[Expr, MeanChain] = {}
        # The slopes of a linear bridge, which no chain gives.
        self.slopes: dict[Bridge, None] = {}

    def arithmetic(self, expr: Expr) -> Expr:
        """An expression without free symbols, rewritten over numbers and the keys of `found`."""
        match expr:
            case Number():
                return expr
            case Bridge():
                self.slopes[expr] = None
                return expr
            case Add(parts):
                return add(map(self.arithmetic, parts))
            case Ratio(numerator, denominator):
                return Ratio(self.arithmetic(numerator), self.arithmetic(denominator))
            case Same(first, second):
                return ZERO if find_level([first.value], second.value) is None else ONE
            case Value(event) if isinstance(event.value, int | float):
                return Number(Fraction(event.value))
            case Value(event):
                raise DataError(f"{event.var} holds text, such as {event.value!r:.40}, and so it has no mean.")
        return self._factored(SumProduct().times(expr))

    def _factored(self, whole: SumProduct) -> Expr:
        above: list[Expr] = []
        below: list[Expr] = []
        for part in whole.separated():
            if part.over or any(isinstance(factor, Term | Policy) for factor in part.above):
                above.append(self._summed(part))
            else:
                above += map(self.arithmetic, part.above)
                below += map(self.arithmetic, part.below)
        return Ratio(product(above), product(below)) if below else product(above)

    def _summed(self, whole: SumProduct) -> Expr:
        if next(self._numbers) > MOST_CHAINS:
            raise ObstacleError(f"This formula takes over {MOST_CHAINS} chains of regressions, which is too many.")
        for place, factor in enumerate(whole.above):
            if isinstance(factor, Add):
                rest = whole._replace(above=whole.above[:place] + whole.above[place + 1 :])
                return add(self._factored(rest.times(term)) for term in factor.terms)
        found = self._chain(whole)
        if isinstance(found, MeanChain):
            key = unmarked(whole.expr)
            key = key if isinstance(key, Term | Sum) else Sum((), key)
            self.found.setdefault(key, found)
            return key
        # What no chain can sum over is written out value by value.
        symbols, culprit = found
        if not (discrete := [symbol for symbol in symbols if symbol.var in self._levels]):
            shown = display(unmarked(Sum(whole.over, culprit)).body)  # type: ignore[union-attr]
            if not symbols:
                raise ObstacleError(f"No regression gives {shown}.")
            raise ObstacleError(
                f"No regression gives the sum over {symbols[0].var}, which is continuous: the obstacle is {shown}. "
                f"Cut {symbols[0].var} into bands, at the price of some bias."
            )
        symbol = min(discrete, key=lambda each: len(self._levels[each.var]))
        values = [Event(symbol.var, value=level) for level in self._levels[symbol.var]]
        return add(self._factored(whole.at({symbol: value})) for value in values)

    def _chain(self, whole: SumProduct) -> MeanChain | tuple[list[Event], Expr]:
        """The chain, or else the symbols that stand in its way, with the factor in which they do."""
        for factor in whole.below:
            return [*free_symbols(factor)], Ratio(ONE, factor)
        draws: list[Term | Policy] = []
        values: list[Event] = []
        for factor in whole.above:
            if isinstance(factor, Term) and factor.mean:
                values.append(marked_apart(factor.of[0], f"mean {len(values)}"))
                draws.append(factor._replace(of=(values[-1],), mean=False))
            elif isinstance(factor, Term | Policy):
                draws.append(factor)
            elif isinstance(factor, Value):
                values.append(factor.of)
            else:
                return [*free_symbols(factor)], factor
        for symbol in whole.over:
            if len(drawers := [draw for draw in draws if symbol in _drawn(draw)]) != 1:
                users = [factor for factor in whole.above if symbol in symbols_in(factor)]
                return [symbol], product(drawers or users)
        for term in (term for factor in whole.above for term in terms(factor) if not term.mean):
            for event in term.of:
                if not event.symbol and event.var not in self._levels:
                    raise ObstacleError(
                        f"{event.var} is continuous, so {display(unmarked(Sum(whole.over, term)).body)} is a density, "  # type: ignore[union-attr]
                        f"which is not estimated. Ask for a mean, or name {event.var} in `categorical`."
                    )
        # A policy whose choice nothing reads sums to 1.
        read = {symbol for draw in draws for symbol in _read(draw)}.union(values)
        kept = [draw for draw in draws if isinstance(draw, Term) or not draw.of.symbol or draw.of in read]
        return self._ordered(kept if any(isinstance(draw, Term) for draw in kept) else draws, values)

    def _ordered(self, draws: list[Term | Policy], values: list[Event]) -> MeanChain | tuple[list[Event], Expr]:
        """Each term comes after those that draw what it reads, and carries as little as it can."""
        links: list[Draw] = []
        known: list[Event] = []
        policies: list[Policy] = []

        def carried(draw: Term | Policy) -> Events:
            later = {symbol for other in draws if other is not draw for symbol in _read(other)}.union(values)
            return tuple([symbol for symbol in known if symbol in later and symbol not in _read(draw)])

        def cost(draw: Term | Policy) -> tuple[int, int]:
            if isinstance(draw, Policy):
                # A policy waits until a term reads its choice.
                return len(known) + 1, 0
            return sum(symbol.var not in self._levels for symbol in carried(draw)), len(carried(draw))

        while draws:
            if not (ready := [draw for draw in draws if set(_read(draw)) <= set(known)]):
                return [symbol for draw in draws for symbol in _read(draw) if symbol not in known], draws[0]
            filters = [draw for draw in ready if isinstance(draw, Policy) and not draw.of.symbol]
            draw = filters[0] if filters else min(ready, key=cost)
            if isinstance(draw, Policy):
                policies.append(draw)
            else:
                links.append(Draw(draw, tuple(policies), carried(draw)))
                policies = []
            draws = [other for other in draws if other is not draw]
            known += _drawn(draw)
        if policies:
            return [*free_symbols(policies[0])], policies[0]
        return MeanChain(tuple(links), tuple(values))


def _drawn(draw: Term | Policy) -> list[Event]:
    return [event for event in (draw.of if isinstance(draw, Term) else (draw.of,)) if event.symbol]


def _read(draw: Term | Policy) -> list[Event]:
    return [event for event in (draw.given + draw.do if isinstance(draw, Term) else draw.reads) if event.symbol]
