"""Bounds in closed form. A lower bound is the greatest of its formulas, and an upper bound the least of its own.

Each holds at every value of the query's symbols, so no symbol is taken to differ from another, or from a literal.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from doalg.api.expressions import Estimand
from doalg.bounding.balke_pearl import balke_pearl
from doalg.bounding.forms import Binary, KnownValues, RawBound, Sides, combined, less, same, weighted
from doalg.bounding.intervals import Bounds, SymbolicBound
from doalg.bounding.relevance import pair_parents, rerooted
from doalg.bounding.tian_pearl import tian_pearl
from doalg.calculus.assumed import opposite
from doalg.calculus.laws import cancel
from doalg.calculus.monotonicity import at_most
from doalg.criteria.instruments import instruments_for
from doalg.expr.tree import ONE, ZERO, Add, Event, Events, Expr, Number, Ratio, Term, Value, add, product
from doalg.expr.walk import factual, terms
from doalg.graph.diagram import Diagram
from doalg.hypotheses import declared, of_kind, restricting
from doalg.identification.solutions import Solution
from doalg.identification.solver import solve
from doalg.problem import Problem
from doalg.remedies.changes import written
from doalg.render.display import display
from doalg.render.text import hypothesis_text, name_text

POINT = "the identified formula"
NATURAL = "natural (Manski) bounds"
_MOST_INSTRUMENTS = 3


def point_solution(problem: Problem) -> Solution | None:
    """One without proxies, since a bridge is no formula in a table's frequencies."""
    found = solve(problem._replace(assumptions=tuple(each for each in problem.assumptions if each.kind != "proxies")))
    return found if isinstance(found, Solution) else None


def in_closed_form(problem: Problem, domains: KnownValues, solution: Solution | None) -> Bounds:
    """`solution` is the problem's `point_solution`."""
    formulas = tuple(_closed_forms(problem, domains, solution))
    if not formulas:
        note = f"No closed form is known for bounds on {display(problem.query)}."
        if problem.sources.observational and not any(term.policies for term in terms(problem.query)):
            note += " A table may give numeric ones."
        return Bounds(problem, (), notes=(note,))
    best = formulas[0]
    return Bounds(problem, formulas, best.sharp, best.name, assumptions=best.assumptions)


def _closed_forms(problem: Problem, domains: KnownValues, solution: Solution | None) -> Iterator[SymbolicBound]:
    """The bounds that apply, the tightest first."""
    if solution:
        point = (Estimand.of(solution.formula, problem.assumptions),)
        used = tuple(hypothesis_text(each) for each in problem.assumptions if each in solution.cited)
        yield SymbolicBound(POINT, problem.query, point, point, True, used)
        return
    # A theorem that a bound is sharp speaks of all models of the graph. It does take the variables to be binary.
    unrestricted = restricting(problem.assumptions) == of_kind(problem.assumptions, "binary")
    # The parts are written from the graph alone, so that a bound assumes no more than it lists.
    assumed, problem = problem, problem._replace(assumptions=())
    candidates = [tian_pearl(problem, domains), *_effects(problem, domains, assumed)]
    for name, sides, sharp, assumptions in filter(None, candidates):
        # A formula that the data cannot give is left out, and the others still hold.
        lower, upper = (
            tuple(Estimand.of(f, assumed.assumptions) for expr in dict.fromkeys(side) if (f := written(problem, expr)))
            for side in sides
        )
        if lower and upper:
            whole = len(lower) + len(upper) == sum(len(set(side)) for side in sides)
            yield SymbolicBound(name, problem.query, lower, upper, sharp and whole and unrestricted, assumptions)


class _Effect(NamedTuple):
    """A term about one world. `after` says that the actions may change the conditions."""

    of: Events
    do: Events
    given: Events
    mean: bool
    after: bool


def _effect(graph: Diagram, term: Term) -> _Effect | None:
    worlds = {frozenset(event.world) for event in term.of}
    settings = term.do + term.of[0].world
    if term.policies or len(worlds) > 1 or any(e.nested for e in settings) or (term.do and term.counterfactual):
        return None
    if any(event.world for event in term.given) or not {e.var for e in settings}.isdisjoint(e.var for e in term.of):
        return None
    changed = graph.descendants(event.var for event in term.do)
    after = any(event.var in changed for event in term.given)
    outcomes = term.of + term.given if after else term.of
    causes = graph.cut(into=[e.var for e in settings]).ancestors(e.var for e in outcomes)
    do = tuple(event for event in settings if event.var in causes)
    if len({event.var for event in do + term.given}) < len(do + term.given):
        return None
    if term.mean and any(e.var == term.of[0].var and isinstance(e.value, str) for e in term.given):
        return None
    return _Effect(factual(term.of), do, term.given, term.mean, after)


def _chance(of: Events, given: Events) -> Expr:
    """P(of | given) in the one real world, where a variable that comes twice has one value."""
    first = {event.var: event for event in reversed(given + of)}
    new = tuple(dict.fromkeys(event for event in of if first[event.var] == event and event not in given))
    return product([*(same(event, first[event.var]) for event in of), Term(new, given)])


def _mean(of: Event, given: Events) -> Expr:
    for event in given:
        if event.var == of.var:
            return Value(event) if event.symbol else Number(Fraction(str(event.value)))
    return Term((of,), given, mean=True)


def _natural(effect: _Effect, domains: KnownValues) -> Sides:
    """Those who took the treatment show their outcome, and the others' may be anything (Manski 1990)."""
    of, do, given, mean, after = effect
    joint, held = (given, ()) if after else ((), given)
    share = Term(do + joint, held)
    seen = product([_mean(of[0], do + given), share]) if mean else _chance(of + do + joint, held)
    rest = less(ONE, Term(do, held))
    ends = map(Number, domains.ranges[of[0].var].ends) if mean else (ZERO, ONE)
    low, high = (add(part for part in (seen, product([end, rest])) if part != ZERO) for end in ends)
    return Sides(*([Ratio(side, add([share, rest])) if after else side] for side in (low, high)))


def _monotone_response(problem: Problem, effect: _Effect, domains: KnownValues) -> Sides | None:
    """With a binary treatment that never lowers it, everybody's outcome lies between their two (Manski 1997)."""
    (y, *others), (x, *more), given, mean, after = effect
    two_valued = declared(problem.assumptions, "binary")
    if others or more or after or x.symbol or x.var not in two_valued:
        return None
    if not mean and (y.symbol or y.var not in two_valued):
        return None
    own, other = (y.within((event,)) for event in (x, opposite(problem, x)))
    is_higher, is_lower = at_most(problem, other, own, ()), at_most(problem, own, other, ())
    if not (is_higher or is_lower):
        return None
    natural, seen = _natural(effect, domains), [_mean(y, given) if mean else _chance((y,), given)]
    return Sides(seen, natural.upper) if is_higher == (mean or y.value == 1) else Sides(natural.lower, seen)


def _effects(problem: Problem, domains: KnownValues, assumed: Problem) -> Iterator[RawBound]:
    """Bounds on a weighted sum of effects, term by term."""
    graph, query = problem.graph, problem.query
    points: list[tuple[Fraction, Sides]] = []
    effects: list[tuple[Fraction, _Effect]] = []
    for weight, part in weighted(query):
        if written(problem, part):
            points.append((weight, Sides([part], [part])))
        elif isinstance(part, Term) and (effect := _effect(graph, part)) and effect.do:
            effects.append((weight, effect))
        else:
            return
    if not effects:
        return
    first = effects[0][1]
    (x, *_), (y, *_) = first.do, first.of
    alike = all((e.of, [d.var for d in e.do], e.given, e.mean) == ((y,), [x.var], (), first.mean) for _, e in effects)
    # The outcomes under treatments that surely differ can vary apart from each other, so their bounds add up.
    apart = alike and all(same(a.do[0], b.do[0]) == ZERO for (_, a), (_, b) in combinations(effects, 2))
    linear = apart and problem.sources.observational
    parents = pair_parents(rerooted(graph.project(), [x.var]), x.var, y.var) if linear else None
    ranges = {e.of[0].var: domains.ranges[e.of[0].var] for _, e in effects if e.mean}
    spans = tuple(span.assumption(name) for name, span in ranges.items())
    responses = [(weight, _monotone_response(assumed, effect, domains)) for weight, effect in effects]
    ordered = [(weight, sides) for weight, sides in responses if sides]
    if len(ordered) == len(effects) and (sides := combined(ordered + points)):
        used = map(hypothesis_text, of_kind(assumed.assumptions, "binary", "monotone", "antitone"))
        collected = Sides(*([cancel(expr, ()) if isinstance(expr, Add) else expr for expr in side] for side in sides))
        yield RawBound("Manski's bounds for a monotone response", collected, False, (*spans, *used))
    instruments = filter(domains.may_be_binary, instruments_for(graph, [x.var], [y.var])) if alike else ()
    for z in list(instruments)[:_MOST_INSTRUMENTS]:
        if found := _with_instrument(z, effects, points, Binary(query, domains), domains):
            yield found._replace(sharp=parents == ({z}, set()))
    if sides := combined([(weight, _natural(effect, domains)) for weight, effect in effects] + points):
        sharp = parents is not None and parents[0] <= parents[1] and not any(span.guess for span in ranges.values())
        yield RawBound(NATURAL, sides, sharp, spans)


def _with_instrument(
    z: str,
    effects: list[tuple[Fraction, _Effect]],
    points: list[tuple[Fraction, Sides]],
    binary: Binary,
    domains: KnownValues,
) -> RawBound | None:
    """For effects of one treatment on one outcome. A binary outcome's mean is low + (high - low) P(Y = high)."""
    (y,), (x,), _, mean, _ = effects[0][1]
    if not binary.allows(z, x.var, y.var):
        return None
    arms = [(weight, effect.do[0]) for weight, effect in effects]
    coding = []
    if mean:
        span = domains.ranges[y.var]
        low, high = span.ends
        # Without a table, a range other than 0 to 1 suggests an outcome that is not binary.
        codes = sorted((0, 1) if domains.levels is None else domains.levels[y.var])
        if codes != [span.low, span.high]:
            return None
        outcomes = tuple(Event(y.var, value=code) for code in codes)
        points = [*points, (low * sum(weight for weight, _ in arms), Sides([ONE], [ONE]))]
        arms = [(weight * (high - low), arm) for weight, arm in arms]
        coding.append(f"{name_text(y.var)} takes the values {codes[0]} and {codes[1]}")
    else:
        outcomes = binary.other(y), y
    sides = combined(balke_pearl(arms, outcomes, z, binary) + points)
    name = f"Balke-Pearl bounds, with the instrument {z}"
    return RawBound(name, sides, False, (*binary.assumptions(z, x.var, y.var), *coding)) if sides else None
