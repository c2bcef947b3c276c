"""Repeated periods as Robins (1986) writes them: a bar for a history, and one factor under a product sign for many."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from doalg.expr.thresholds import as_cumulative
from doalg.expr.tree import Event, Events, Expr, Product, Sum, Term, default_symbol, factors_of, product
from doalg.expr.walk import free_symbols, places
from doalg.render.series import STAND_IN, Periods, Series
from doalg.render.sets import form_of

FEWEST_FACTORS = 3


class Indexed(NamedTuple):
    """A series at a period or, if `barred`, up to it. If it is `running`, `period` is added to a product's index."""

    series: Series
    period: int
    barred: bool = False
    running: bool = False


class Repeated(NamedTuple):
    """The product of `factors` over the periods from `first` to `last`."""

    first: int
    last: int
    factors: tuple[Term, ...]


# One factor does not show what all share: nothing, a baseline, or the whole of a treatment, as in do(ā).
_FIXED: tuple[Callable[[Indexed], bool], ...] = (
    lambda indexed: False,
    lambda indexed: indexed.period == indexed.series.first,
    lambda indexed: indexed.barred and indexed.period == indexed.series.last,
)


class Histories:
    """Rewrites lists and products with stand-ins for variables. `indexed` says what each stands for."""

    def __init__(self, periods: Periods | None) -> None:
        self.index = periods.letter if periods else ""
        self.series = periods.series if periods else ()
        self._place = {
            var: Indexed(series, period)
            for series in self.series
            for period in range(series.first, series.last + 1)
            for var in series.at(period)
        }
        self.indexed = {var: place for var, place in self._place.items() if len(place.series.patterns) == 1}
        # For an event of a stand-in, the like event of each node of its series.
        self._all: dict[Event, list[Event]] = {}
        # Each factor of a long product has the same events as the others.
        self._stand_in, self._form_of = cache(self._new_stand_in), cache(form_of)

    def subscript(self, indexed: Indexed) -> str:
        if indexed.running:
            return f"{self.index}{indexed.period:+}" if indexed.period else self.index
        return "" if indexed.barred and indexed.period == indexed.series.last else str(indexed.period)

    def _new_stand_in(self, indexed: Indexed, like: Event) -> Event:
        # It starts with a node's name, which tells the notation whether it is continuous.
        var = f"{indexed.series.at(indexed.series.first)[0]}{STAND_IN}{indexed[1:]}"
        self.indexed[var] = indexed
        return _renamed(like, var)

    def collapsed(self, events: Sequence[Event]) -> Events:
        """With one event for all that a series has in a period, or in all periods up to one."""
        if not self.series:
            return tuple(events)
        keys = [(self._place.get(event.var), self._form_of(event)) for event in events]
        present: dict[Hashable, set[str]] = {}
        for (place, form), event in zip(keys, events, strict=True):
            if place and form:
                present.setdefault((place.series.patterns, place.period, form), set()).add(event.var)

        def is_whole(series: Series, period: int, form: Event | None) -> bool:
            return len(present.get((series.patterns, period, form), ())) == len(series.patterns)

        ends: dict[Hashable, int] = {}
        found: list[Event] = []
        written = set()
        for (place, form), event in zip(keys, events, strict=True):
            if not (place and is_whole(series := place.series, place.period, form)):
                found.append(event)
                continue
            if (end := ends.get((series.patterns, form))) is None:
                end = series.first - 1
                while is_whole(series, end + 1, form):
                    end += 1
                ends[series.patterns, form] = end
            is_history = series.first < end and place.period <= end
            if (key := (series.patterns, end if is_history else place.period, form)) not in written:
                written.add(key)
                found.append(self._stand_in(Indexed(series, end, barred=True) if is_history else place, event))
        return tuple(found)

    def expanded(self, term: Term, index: int) -> Term | None:
        """The factor of one period, or None if it would need a period that a series lacks."""
        lists = []
        for events in term.of, term.given, term.do:
            own: list[Event] = []
            for event in events:
                if not (indexed := self.indexed.get(event.var)):
                    own.append(event)
                    continue
                series, end = indexed.series, indexed.period + (index if indexed.running else 0)
                if end > series.last or (end < series.first and not indexed.barred):
                    return None
                if event not in self._all:
                    self._all[event] = [_renamed(event, var) for var in series.nodes]
                stop = max(0, end + 1 - series.first) * len(series.patterns)
                own += self._all[event][0 if indexed.barred else stop - len(series.patterns) : stop]
            lists.append(tuple(own))
        return term._replace(of=lists[0], given=lists[1], do=lists[2])

    def keeps_order(self, events: Events) -> bool:
        """Whether a list is read back in its own order, as the arguments of a function must be."""
        return self.expanded(Term(self.collapsed(events)), 0) == Term(events)

    def _period(self, factor: Expr) -> int | None:
        """The period of a factor that a product sign could stand for."""
        if not isinstance(factor, Term) or factor.mean or factor.policies or factor.counterfactual:
            return None
        return max((self._place[event.var].period for event in factor.of if event.var in self._place), default=None)

    def _general(self, term: Term, period: int, is_fixed: Callable[[Indexed], bool]) -> Term:
        """A collapsed `term` with the index for `period`, apart from what is taken to be the same in every factor."""

        def general(event: Event) -> Event:
            indexed = self.indexed.get(event.var)
            if not (indexed and self._form_of(event)) or is_fixed(indexed):
                return event
            return self._stand_in(indexed._replace(period=indexed.period - period, running=True), event)

        of, given, do = (tuple(map(general, events)) for events in (term.of, term.given, term.do))
        return term._replace(of=of, given=given, do=do)

    def _run(self, general: Term, last: int, left: dict[Hashable, list[int]]) -> list[Hashable]:
        """The factors that expanding `general` gives back exactly, from period `last` down."""
        keys: list[Hashable] = []
        while (term := self.expanded(general, last - len(keys))) and term.of and left.get(key := _key(term)):
            if key in keys[-1:]:
                break
            keys.append(key)
        return keys

    def folded(self, factors: Sequence[Expr]) -> tuple[list[Expr], list[Repeated]]:
        """The factors that follow no pattern, and the products that give all the others."""
        periodic = {
            i: (period, factor)
            for i, factor in enumerate(factors if self.series else ())
            if (period := self._period(factor)) is not None and isinstance(factor, Term)
        }
        if len(periodic) < FEWEST_FACTORS:
            return list(factors), []
        left: dict[Hashable, list[int]] = {}
        for i, (_, term) in periodic.items():
            left.setdefault(_key(term), []).append(i)
        used: set[int] = set()
        ranges: dict[tuple[int, int], list[Term]] = {}
        for i in sorted(periodic, key=lambda i: -periodic[i][0]):
            if i in used:
                continue
            last, term = periodic[i]
            of, given, do = map(self.collapsed, (term.of, term.given, term.do))
            term = term._replace(of=of, given=given, do=do)
            generals = dict.fromkeys(self._general(term, last, is_fixed) for is_fixed in _FIXED)
            keys, general = max(((self._run(each, last, left), each) for each in generals), key=lambda run: len(run[0]))
            if len(keys) >= FEWEST_FACTORS:
                used.update(left[key].pop() for key in keys)
                ranges.setdefault((last - len(keys) + 1, last), []).append(general)
        others = [factor for i, factor in enumerate(factors) if i not in used]
        return others, [Repeated(*ends, tuple(terms)) for ends, terms in sorted(ranges.items())]

    def unnested(self, over: Events, body: Expr) -> tuple[Events, Expr]:
        """One sum for sums within sums, if a product sign then stands for some of their factors."""
        if not self.series:
            return over, body
        bound = list(over)
        taken = {*over, *free_symbols(body)}
        factors = []
        pending = list(factors_of(body))[::-1]
        while pending:
            if isinstance(factor := pending.pop(), Sum) and taken.isdisjoint(factor.over) and not as_cumulative(factor):
                bound += factor.over
                taken.update(factor.over)
                pending += factors_of(factor.body)[::-1]
            else:
                factors.append(factor)
        return (tuple(bound), product(factors)) if len(bound) > len(over) and self.folded(factors)[1] else (over, body)

    def products(self, exprs: Iterable[Expr]) -> Iterator[Repeated]:
        for expr in exprs:
            for _, node in places(expr):
                body = self.unnested(node.over, node.body)[1] if isinstance(node, Sum) else node
                if isinstance(body, Product):
                    yield from self.folded(body.factors)[1]


def _renamed(event: Event, var: str) -> Event:
    """An event of the same form about another variable."""
    if event.var == var:
        return event
    return event._replace(var=var, symbol=event.symbol and default_symbol(var) + "'" * event.symbol.count("'"))


def _key(term: Term) -> Hashable:
    return term.star, *((frozenset(events), len(events)) for events in (term.of, term.given, term.do))
