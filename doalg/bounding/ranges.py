"""The range of a query over a programme's laws: exact for a ratio of linear forms, else by interval arithmetic."""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from math import inf, isnan
from typing import NamedTuple

import numpy as np

from doalg.bounding.polytope import NOISE, Array, Extent, Polytope
from doalg.bounding.programme import Levels, Programme
from doalg.errors import PositivityError
from doalg.expr.fold import Fold, Leaf
from doalg.expr.tree import Event, Events, Expr, Literal, Number, Same, Sum, Term, Value
from doalg.expr.walk import substitute
from doalg.render.display import display

# A part whose range is narrower than this share of its size is a number that the data give.
_POINT = 1e-10


class _Quotient(NamedTuple):
    """One linear form over another, which is never negative."""

    top: Array
    bottom: Array


_Part = _Quotient | Extent


def conjunctions(term: Term) -> tuple[Events, Events]:
    """A term's outcomes and conditions as counterfactual events."""

    def acted(event: Event) -> Event:
        return event.within(event.world + tuple(d for d in term.do if all(d.var != s.var for s in event.world)))

    return tuple(map(acted, term.of)), tuple(map(acted, term.given))


class Ranges(Fold[_Part]):
    """`exact` turns false once a query has had to be bounded part by part."""

    def __init__(self, programme: Programme, levels: Levels, tolerance: float) -> None:
        self._programme, self._levels, self._laws = programme, levels, Polytope(programme.fit, tolerance)
        self._one = programme.constant(1)
        self.exact = True

    def __call__(self, query: Expr) -> Extent:
        """The query has no free symbols, and its literals are among the levels."""
        low, high, reached = self._span(self.visit(query))
        if isinstance(query, Term):
            ends = [*map(float, self._levels[query.of[0].var])] if query.mean else [0.0, 1.0]
            low, high = max(low, min(ends)), min(high, max(ends))
        return Extent(low, high, reached)

    def _span(self, part: _Part) -> Extent:
        if isinstance(part, Extent):
            return part
        if (number := _number(part)) is not None:
            return Extent(number, number, True)
        return self._laws.span(*part)

    def _constant(self, number: float) -> _Quotient:
        return _Quotient(number * self._one, self._one)

    def visit(self, expr: Expr) -> _Part:
        """A range is of one number, so a sum is written out as its terms."""
        if isinstance(expr, Sum):
            return self.add([self.visit(substitute(expr.body, at)) for at in settings(expr.over, self._levels)])
        try:
            return super().visit(expr)
        except ZeroDivisionError:
            message = f"{display(expr)} divides by zero: its condition or denominator is 0 in these data."
            raise PositivityError(message) from None

    def add(self, terms: Sequence[_Part]) -> _Part:
        return reduce(self._added, terms)

    def sum_product(self, factors: Sequence[_Part], over: Events) -> _Part:
        return reduce(self._multiplied, factors)

    def leaf(self, expr: Leaf) -> _Part:
        match expr:
            case Term():
                of, given = conjunctions(expr)
                top = self._mean(of[0], given) if expr.mean else self._probability(of + given)
                bottom = self._probability(given) if given else self._one
                return self.ratio(_Quotient(top, self._one), _Quotient(bottom, self._one))
            case Number(value):
                return self._constant(float(value))
            case Value(Event(value=int(value) | float(value))):
                return self._constant(value)
            case Same(first, second):
                return self._constant(first == second)
        raise TypeError(f"{expr!r} cannot be bounded")

    def _mean(self, event: Event, given: Events) -> Array:
        levels = self._levels[event.var]
        forms = (float(y) * self._probability((Event(event.var, "", y, event.world), *given)) for y in levels)
        return reduce(np.add, forms)

    def _probability(self, events: Events) -> Array:
        return self._programme.probability(tuple(map(self._coded, events)))

    def _coded(self, event: Event) -> Event:
        code: Literal | None = None if event.value is None else self._levels[event.var].index(event.value)
        return Event(event.var, "", code, tuple(map(self._coded, event.world)))

    def _added(self, first: _Part, second: _Part) -> _Part:
        if isinstance(first, _Quotient) and isinstance(second, _Quotient):
            if _same_bottom(first, second):
                return _Quotient(first.top + second.top, first.bottom)
            for one, other in ((first, second), (second, first)):
                if (number := _number(one)) is not None:
                    return _Quotient(other.top + number * other.bottom, other.bottom)
        a, b = self._apart(first, second)
        return Extent(a.low + b.low, a.high + b.high)

    def _multiplied(self, first: _Part, second: _Part) -> _Part:
        if isinstance(first, _Quotient) and isinstance(second, _Quotient):
            for one, other in ((first, second), (second, first)):
                if (number := _point(self._span(one))) is not None:
                    return _Quotient(number * other.top, other.bottom)
        return _product(*self._apart(first, second))

    def ratio(self, top: _Part, bottom: _Part) -> _Part:
        if self._is_zero(bottom):
            raise ZeroDivisionError
        low, high, _ = span = self._span(bottom)
        if number := _point(span):
            return self._multiplied(self._constant(1 / number), top)
        if low < 0 < high:
            self.exact = False
            return Extent(-inf, inf)
        sign = 1 if high > 0 else -1
        if isinstance(top, _Quotient) and isinstance(bottom, _Quotient) and _same_bottom(top, bottom):
            return _Quotient(sign * top.top, sign * bottom.top)
        self.exact = False
        least, most = (1 / end if sign * end > 0 else sign * inf for end in (high, low))
        return _product(self._span(top), Extent(least, most))

    def _is_zero(self, part: _Part) -> bool:
        if isinstance(part, Extent):
            return part.low == part.high == 0
        return self._laws.is_zero(part.top) if part.top[:-1].any() else not part.top[-1]

    def _apart(self, first: _Part, second: _Part) -> tuple[Extent, Extent]:
        self.exact = False
        return self._span(first), self._span(second)


def _number(part: _Quotient) -> float | None:
    return None if part.top[:-1].any() or part.bottom[:-1].any() else float(part.top[-1] / part.bottom[-1])


def _point(span: Extent) -> float | None:
    middle = (span.low + span.high) / 2
    return middle if span.high - span.low <= _POINT * abs(middle) < inf else None


def _same_bottom(first: _Quotient, second: _Quotient) -> bool:
    return np.allclose(first.bottom, second.bottom, NOISE, 0)


def _product(first: Extent, second: Extent) -> Extent:
    corners = [0.0 if isnan(a * b) else a * b for a in (first.low, first.high) for b in (second.low, second.high)]
    return Extent(min(corners), max(corners))


def settings(symbols: Events, levels: Levels) -> list[dict[Event, Event]]:
    """Every way to give the symbols values."""
    choices = [[Event(symbol.var, value=level) for level in levels[symbol.var]] for symbol in symbols]
    return [dict(zip(symbols, values, strict=True)) for values in product(*choices)]
