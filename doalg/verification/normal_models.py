"""Refuting a claim about means under linearity, in a linear model with whole coefficients and normal errors.

There every conditional mean is affine in its conditions. So the average of an affine function is that function at the
mean, and a formula in means and their weighted averages has a rational value.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from random import Random
from typing import NamedTuple

from doalg.expr.fold import Fold, Leaf
from doalg.expr.tree import Bridge, Event, Events, Expr, Formula, Number, Product, Sum, Term, Threshold, Value
from doalg.expr.walk import flattened, free_symbols, map_terms, places, substitute
from doalg.graph.diagram import Diagram
from doalg.scm.echelon import echelon
from doalg.scm.generic import unused
from doalg.scm.writing import model_name

# The coefficient of each noise term and each summed symbol. That of None is the constant.
Affine = dict[Hashable, Fraction]
_MODELS = 6
_NUMBERS = (1, 2, 3, -1, -2)


class NormalRefutation(NamedTuple):
    """`equations` are the text of a structural model. With `mean_of`, the values are means of that outcome."""

    equations: str
    at: dict[Event, int]
    values: tuple[Fraction, Fraction]
    mean_of: Event | None


class _NotRational(Exception):
    """The formula is no affine function of means, or has no value in this model."""


class _Weighted(NamedTuple):
    """An affine function, times the `densities` that no sum has taken yet."""

    function: Affine
    densities: tuple[Term, ...] = ()


def _combined(parts: Iterable[tuple[Affine, Fraction | int]]) -> Affine:
    total: Affine = {}
    for form, factor in parts:
        for key, coefficient in form.items():
            total[key] = total.get(key, 0) + factor * coefficient
    return {key: coefficient for key, coefficient in total.items() if coefficient}


def _constant(value: _Weighted) -> Fraction:
    if value.densities or value.function.keys() - {None}:
        raise _NotRational
    return value.function.get(None, Fraction())


class _NormalModel(Fold[_Weighted]):
    """Each node has a standard normal error of its own, and each bidirected edge one that its ends share."""

    def __init__(self, graph: Diagram, random: Random) -> None:
        self._graph = graph
        self._inputs = {name: list(graph.parents(name)) for name in graph.nodes}
        self._shared = [unused(f"U{number + 1}", graph.index) for number in range(len(graph.bidirected))]
        for noise, ends in zip(self._shared, graph.bidirected, strict=True):
            for name in ends:
                self._inputs[name].append(noise)
        self._slopes = {(name, each): random.choice(_NUMBERS) for name in graph.nodes for each in self._inputs[name]}
        self._intercepts = {name: random.choice(_NUMBERS) for name in graph.nodes}
        self._worlds: dict[Events, dict[str, Affine]] = {}

    def equations(self) -> str:
        lines = [f"noise {model_name(noise)} ~ Normal(0, 1)" for noise in self._shared]
        for name in self._graph.nodes:
            causes = "".join(f" + {self._slopes[name, each]} * {model_name(each)}" for each in self._inputs[name])
            mark = "latent " if name in self._graph.latent else ""
            lines.append(f"{mark}{model_name(name)} := Normal({self._intercepts[name]}, 1){causes}")
        return "\n".join(lines).replace(" + -", " - ")

    def _value(self, event: Event) -> Affine:
        if isinstance(event.value, str):
            raise _NotRational
        return {event.within(()): Fraction(1)} if event.symbol else {None: Fraction(str(event.value))}

    def _in_world(self, world: Events) -> dict[str, Affine]:
        if world not in self._worlds:
            found: dict[str, Affine] = {noise: {noise: Fraction(1)} for noise in self._shared}
            found |= {e.var: self._in_world(e.world)[e.var] if e.nested else self._value(e) for e in world}
            for name in (name for name in self._graph.nodes if name not in found):
                own: Affine = {name: Fraction(1), None: Fraction(self._intercepts[name])}
                causes = [(found[each], self._slopes[name, each]) for each in self._inputs[name]]
                found[name] = _combined([(own, 1), *causes])
            self._worlds[world] = found
        return self._worlds[world]

    def _mean(self, outcome: Event, term: Term) -> Affine:
        """The regression of the outcome on the term's conditions."""
        forms = [self._in_world(term.do + event.world)[event.var] for event in (*term.given, outcome)]
        noises: list[Affine] = [{key: each for key, each in form.items() if isinstance(key, str)} for form in forms]
        means = [_combined([(form, 1), (noise, -1)]) for form, noise in zip(forms, noises, strict=True)]
        covariances = [[sum(a[key] * b.get(key, 0) for key in a) for b in noises] for a in noises[:-1]]
        solved = echelon(covariances, None) if covariances else {}
        if list(solved) != list(range(len(term.given))):
            raise _NotRational
        parts: list[tuple[Affine, Fraction | int]] = [(means[-1], 1)]
        for event, mean, row in zip(term.given, means, solved.values(), strict=False):
            parts += (self._value(event), row[-1]), (mean, -row[-1])
        return _combined(parts)

    def leaf(self, expr: Leaf) -> _Weighted:
        match expr:
            case Number(number):
                return _Weighted({None: number})
            case Value(event):
                return _Weighted(self._value(event))
            case Term(mean=True, policies=()):
                return _Weighted(self._mean(expr.of[0], expr))
            case Term(policies=()):
                return _Weighted({None: Fraction(1)}, (expr,))
        raise _NotRational

    def sum_product(self, factors: Sequence[_Weighted], over: Events) -> _Weighted:
        function: Affine = {None: Fraction(1)}
        for factor in factors:
            first, second = sorted((function, factor.function), key=lambda form: len(form.keys() - {None}))
            function = _combined([(second, _constant(_Weighted(first)))])
        densities, left = [term for factor in factors for term in factor.densities], set(over)
        while left:
            last = next((term for term in densities if _can_be_summed(term, left, densities)), None)
            if last is None:
                raise _NotRational
            densities.remove(last)
            means: dict[Hashable, Affine] = {event.within(()): self._mean(event, last) for event in last.of}
            function = _combined((means.get(key, {key: Fraction(1)}), each) for key, each in function.items())
            left.difference_update(means)
        return _Weighted(function, tuple(densities))

    def ratio(self, numerator: _Weighted, denominator: _Weighted) -> _Weighted:
        if not (divisor := _constant(denominator)):
            raise _NotRational
        return numerator._replace(function=_combined([(numerator.function, 1 / divisor)]))

    def add(self, terms: Sequence[_Weighted]) -> _Weighted:
        if any(term.densities for term in terms):
            raise _NotRational
        return _Weighted(_combined((term.function, 1) for term in terms))

    def threshold(self, expr: Threshold) -> _Weighted:
        raise _NotRational

    def bridge(self, expr: Bridge) -> _Weighted:
        raise _NotRational


def _can_be_summed(term: Term, summed: set[Event], densities: Sequence[Term]) -> bool:
    """Whether its outcomes are summed, and stand nowhere else in the densities."""
    uses = Counter(event.within(()) for each in densities for event in flattened(each.events))
    return all(event.within(()) in summed and uses[event.within(())] == 1 for event in term.of)


def _in_means(side: Formula, outcome: Event) -> Formula | None:
    """Σ_y y times the side, if that is a sum of products in which just one term has y, as its only outcome."""
    parts = [part for _, part in places(side.formula)]
    own = [part for part in parts if isinstance(part, Term) and outcome in free_symbols(part)]
    is_linear = len(own) == 1 and all(isinstance(part, Sum | Product | Term) for part in parts)
    is_bound = any(isinstance(part, Sum) and outcome in part.over for part in parts)
    if not is_linear or is_bound or own[0].mean or [event.within(()) for event in own[0].of] != [outcome]:
        return None
    return Formula(map_terms(side.formula, lambda term: term._replace(mean=True) if term == own[0] else term))


def normal_refutation(graph: Diagram, query: Expr, formula: Formula, seed: int) -> NormalRefutation | None:
    """A claim about the law of one outcome is refuted by the means of its two sides."""
    sides, outcome = [Formula(query), formula], None
    if isinstance(query, Term) and not query.mean and query.of[0].symbol:
        outcome = query.of[0].within(())
        sides = [found for side in sides if (found := _in_means(side, outcome))]
    for number in range(_MODELS if sides[1:] else 0):
        random = Random(f"{seed} {number}")
        model = _NormalModel(graph, random)
        at = {symbol: random.randrange(5) for side in sides for symbol in free_symbols(side.formula)}
        values = {symbol: Event(symbol.var, value=value) for symbol, value in at.items()}
        with suppress(_NotRational):
            first, second = (
                _constant(model.evaluate(Formula(substitute(side.formula, values), side.where))) for side in sides
            )
            if first != second:
                return NormalRefutation(model.equations(), at, (first, second), outcome)
    return None
