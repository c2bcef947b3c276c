"""Formulas that obey identities in every Gaussian model which fail in other models.

A Gaussian log-density is quadratic, so it has no three-way interaction. An odds ratio, or a ratio of risk ratios, is
then the same in every stratum. And a condition shifts a Gaussian density without changing its shape, so Σ_y P(y | x)²
is the same at every x, and Σ_x P(y | x) at every y. A weighted average of terms has neither trait.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from itertools import chain, combinations, product
from typing import NamedTuple

from doalg.expr.fold import Algebra, Leaf
from doalg.expr.tree import Event, Events, Formula, Number, Policy, Same, Term, Value
from doalg.expr.walk import flattened

BlindSpot = Enum("BlindSpot", "INTERACTION SHAPE")


class _Factor(NamedTuple):
    """A density of `of`, to some `power`, that depends on `events`. Or an indicator, which fixes `of`."""

    of: frozenset[Event]
    events: frozenset[Event]
    power: int
    is_indicator: bool = False


_Summand = tuple[_Factor, ...]


def _factor(of: Events, others: Events, is_indicator: bool = False) -> list[_Summand]:
    events = frozenset(event.within(()) for event in flattened(of + others) if event.symbol or event.value is not None)
    return [(_Factor(events.intersection(event.within(()) for event in of), events, 1, is_indicator),)]


def varied(events: Iterable[Event]) -> list[str]:
    """The variables that stand at several values."""
    values: dict[str, set[Event]] = {}
    for event in events:
        if event.symbol or event.value is not None:
            values.setdefault(event.var, set()).add(event.within(()))
    return sorted(var for var, taken in values.items() if len(taken) > 1)


def _is_crossed(summand: _Summand) -> bool:
    """Whether the factors hold three or more cells of the table of two variables."""
    rows = [factor.events for factor in summand]
    for pair in combinations(varied(chain(*rows)), 2):
        cells = {frozenset(event for event in row if event.var in pair) for row in rows}
        if sum(len(cell) > 1 for cell in cells) > 2:
            return True
    return False


def _is_average(summand: _Summand, symbol: Event) -> bool:
    """Whether a sum over `symbol` has one density of it for its weights, or an indicator that picks one value."""
    weights = [factor for factor in summand if symbol in factor.of]
    return sum(factor.power for factor in weights) == 1 or any(factor.is_indicator for factor in weights)


class _Survey(Algebra[list[_Summand]]):
    """Multiplies a formula out, and keeps of each factor only the values at which it is taken."""

    def __init__(self) -> None:
        self.found: BlindSpot | None = None

    def leaf(self, expr: Leaf) -> list[_Summand]:
        match expr:
            case Term():
                return _factor(expr.of, expr.given + expr.do)
            case Policy(_, event, reads, random):
                return _factor((event,), reads, is_indicator=not random)
            case Same(first, second):
                return _factor((first, second), (), is_indicator=True)
            case Value(event):
                return _factor((), (event,))
            case Number():
                return [()]

    def sum_product(self, factors: Sequence[list[_Summand]], over: Events) -> list[_Summand]:
        summands = [tuple(chain(*parts)) for parts in product(*factors)]
        if any(map(_is_crossed, summands)):
            self.found = BlindSpot.INTERACTION
        elif not all(_is_average(summand, symbol) for summand in summands for symbol in over):
            self.found = BlindSpot.SHAPE
        return [_summed(summand, frozenset(over)) for summand in summands]

    def ratio(self, numerator: list[_Summand], denominator: list[_Summand]) -> list[_Summand]:
        inverse = [tuple(factor._replace(power=-factor.power) for factor in summand) for summand in denominator]
        return self.sum_product([numerator, inverse], ())

    def add(self, terms: Sequence[list[_Summand]]) -> list[_Summand]:
        return list(dict.fromkeys(chain(*terms)))

    def renamed(self, table: list[_Summand], targets: Mapping[Event, Event]) -> list[_Summand]:
        def moved(events: frozenset[Event]) -> frozenset[Event]:
            return frozenset(targets.get(event, event) for event in events)

        return [tuple(f._replace(of=moved(f.of), events=moved(f.events)) for f in summand) for summand in table]


def _summed(summand: _Summand, over: frozenset[Event]) -> _Summand:
    """Like factors are merged, or else parts that are named and nested would double in length at each level."""
    powers: Counter[_Factor] = Counter()
    for factor in summand:
        powers[factor._replace(of=factor.of - over, events=factor.events - over, power=0)] += factor.power
    return tuple(factor._replace(power=power) for factor, power in powers.items())


def blind_spot(*sides: Formula) -> BlindSpot | None:
    """Why equality in a Gaussian model says too little of these formulas, which have values in one."""
    survey = _Survey()
    for side in sides:
        survey.evaluate(side)
    return survey.found
