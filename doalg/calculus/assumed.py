"""The laws that hold only under an assumption.

A law takes the problem with just the hypotheses that its step cites, so it can use no others. It keeps the kernel's
invariant in every model that obeys them.
"""

from collections.abc import Callable, Iterable
from itertools import permutations
from itertools import product as combined

from doalg.calculus.bridges import bridge
from doalg.calculus.laws import as_term, is_defined, is_ordinary, only, require, without
from doalg.calculus.monotonicity import at_most, is_reversed, is_ruled_out
from doalg.calculus.world_laws import consistency, without_actions
from doalg.calculus.worlds import may_be_given
from doalg.errors import ProofError
from doalg.expr.tree import (
    MINUS_ONE,
    ONE,
    ZERO,
    Add,
    Event,
    Events,
    Expr,
    Product,
    Ratio,
    Same,
    Term,
    add,
    bare,
    negated,
    product,
)
from doalg.expr.walk import events_in, free_symbols, substitute
from doalg.hypotheses import binary, declared, of_kind
from doalg.problem import Problem


def require_domains(problem: Problem, exprs: Iterable[Expr]) -> None:
    """The laws take each value that a line names to be possible, and a binary variable has only two."""
    if two_valued := declared(problem.assumptions, "binary"):
        for event in events_in(exprs):
            require(event.var not in two_valued or event.value in (None, 0, 1), f"{event.var} is 0 or 1")


def opposite(problem: Problem, event: Event) -> Event:
    """A binary variable at its other value."""
    require(binary(event.var) in problem.assumptions, f"it does not cite binary({event.var})")
    require(event.value is not None, f"it takes {event.var} at 0 or at 1")
    return event._replace(value=1 if event.value == 0 else 0)


def _one(args: tuple[Events, ...]) -> Event:
    event, *more = only(args)
    require(not more, "it takes one event")
    return event


def _chance(of: Events, given: Events) -> Expr:
    return Term(of, given) if of else ONE


def _difference(first: Expr, second: Expr) -> Expr:
    return add([first, negated(second)])


def cases(problem: Problem, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """P(a | c) = P(a, V=1 | c) + P(a, V=0 | c), for a binary V in any world."""
    term, event = without_actions(expr), _one(args)
    require(not term.mean, "it applies to a probability")
    return add(Term((*term.of, case), term.given) for case in (event, opposite(problem, event)))


def values(problem: Problem, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """T(v) = 1[v = 1] T(1) + 1[v = 0] T(0), for a symbol of a binary variable."""
    term, symbol = as_term(expr), _one(args)
    require(symbol in free_symbols(term), "it takes one of the term's symbols")
    one = Event(symbol.var, value=1)
    parts = {value: as_term(substitute(term, {symbol: value})) for value in (one, opposite(problem, one))}
    is_possible = is_defined(term) or all(part.given == term.given for part in parts.values())
    require(is_possible, "it would condition on events that may be impossible")
    return add(product([Same(symbol, value), part]) for value, part in parts.items())


def complement(problem: Problem, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """P(a, V=1 | c) = P(a | c) − P(a, V=0 | c), and its like for a condition (Pearl 2009, section 8.2.5)."""
    term, event = without_actions(expr), _one(args)
    other = opposite(problem, event)
    if event not in term.given:
        require(event in term.of, "it takes one of the term's events")
        rest = without(term.of, (event,))
        return _difference(_chance(rest, term.given), Term((*rest, other), term.given))
    rest = without(term.given, (event,))
    require(may_be_given(problem.graph, (other, *rest)), "it would condition on events that may be impossible")
    others = product([term._replace(given=(other, *rest)), Term((other,), rest)])
    return Ratio(_difference(term._replace(given=rest), others), Term((event,), rest))


def indicator(problem: Problem, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """P(V=1 | c) = E[V | c] and P(V=0 | c) = 1 − E[V | c], for a binary V."""
    term = as_term(expr)
    require(len(term.of) == 1, "it applies to the probability of one event")
    event = term.of[0]
    mean = term._replace(of=(bare(event.var).within(event.world),), mean=True)
    return mean if opposite(problem, event).value == 0 else _difference(ONE, mean)


def monotonicity(problem: Problem, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """Two outcomes, of which the first is never the larger, become one (Balke and Pearl 1994; Pearl 1999).

    P(V₀=1, V₁=0, a) = 0. For a binary V, P(V₀=1, V₁=1, a) = P(V₀=1, a), P(V₀=0, V₁=0, a) = P(V₁=0, a), and
    P(V₀=0, V₁=1, a) = P(V₁=1, a) − P(V₀=1, a) = P(V₀=0, a) − P(V₁=0, a). It takes the two, and the one that stays.
    """
    term = without_actions(expr)
    require(list(map(len, args)) == [2, 1], "it takes two events, and the one of them that stays")
    (low, high), (kept,) = args
    require({low, high} <= set(term.of) and kept in (low, high), "it takes two of the outcomes")
    rest = without(term.of, (low, high))
    require(at_most(problem, low, high, rest + term.given), f"the assumptions do not order the two values of {low.var}")
    if is_reversed(low, high):
        return ZERO
    gone = high if kept == low else low
    other = opposite(problem, gone)
    if opposite(problem, kept).value != other.value:
        return _difference(Term((kept, *rest), term.given), Term((other, *rest), term.given))
    require(kept == (low if kept.value == 1 else high), "the event that stays does not imply the other")
    return Term((kept, *rest), term.given)


def sides_of(expr: Expr) -> tuple[Term, Term]:
    """The two terms of a difference."""
    match expr:
        case Add((Term() as first, Product((sign, Term() as second)))) if sign == MINUS_ONE:
            return first, second
        case Add((Product((sign, Term() as second)), Term() as first)) if sign == MINUS_ONE:
            return first, second
    raise ProofError("it applies to a difference of two terms")


def principal_strata(problem: Problem, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """E[A | s, c] − E[B | s, c] = (E[A | c] − E[B | c]) / P(s | c), if A and B are one variable outside s.

    The stratum s is one or two binary events. In each other stratum that can occur, consistency must make the two
    terms' outcomes equal (Imbens and Angrist 1994; Frangakis and Rubin 2002). With s among the outcomes of both,
    nothing is divided.
    """
    first, second = map(without_actions, sides_of(expr))
    stratum = only(args)
    require(len(stratum) <= 2, "a stratum is one or two events")
    alike = set(first.given) == set(second.given) and first.mean == second.mean
    require(alike, "the two terms must be of one kind, with the same conditions")
    is_given = set(stratum) <= set(first.given)
    context = without(first.given, stratum) if is_given else first.given
    require(is_given or set(stratum) <= {*first.of} & {*second.of}, "the stratum must stand in both terms")
    first, second = (Term(without(term.of, stratum), context, mean=term.mean) for term in (first, second))
    for case in combined(*((event, opposite(problem, event)) for event in stratum)):
        pairs = permutations(case, 2)
        if case != stratum and not any(is_ruled_out(problem, *pair, context) for pair in pairs):
            consistency(problem.graph, first._replace(given=case + context), (second.of, case + context))
    difference = _difference(*(term if term.of else ONE for term in (first, second)))
    return Ratio(difference, Term(stratum, context)) if is_given else difference


def parallel_trends(problem: Problem, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """E[Y₁(0) | a, c] = E[Y₀(0) | a, c] + E[Y₁(0) | A=0, c] − E[Y₀(0) | A=0, c] (Abadie 2005)."""
    term, cited = without_actions(expr), of_kind(problem.assumptions, "parallel")
    require(len(cited) == len(problem.treatments) == 1, "it cites one pair of trends, for one treatment")
    trends, untreated = cited[0], Event(problem.treatments[0], value=0)
    outcome, periods = term.of[0], trends.first + trends.second
    require(term.mean and outcome.var in periods, "it applies to the mean of one of the two outcomes")
    require(outcome.world == (untreated,), f"the outcome must be that with {untreated.var} at 0")
    names = sorted(event.var for event in term.given)
    is_at_covariates = is_ordinary(term._replace(of=())) and names == sorted([untreated.var, *trends.given])
    require(is_at_covariates, "the conditions must be the treatment and the assumption's covariates")
    other = bare(periods[outcome.var == periods[0]]).within(outcome.world)
    controls = tuple(untreated if event.var == untreated.var else event for event in term.given)
    change = _difference(term._replace(given=controls), Term((other,), controls, mean=True))
    return add([term._replace(of=(other,)), change])


ASSUMED_LAWS: dict[str, Callable[[Problem, Expr, tuple[Events, ...]], Expr]] = {
    "cases": cases,
    "values": values,
    "complement": complement,
    "indicator": indicator,
    "monotonicity": monotonicity,
    "principal strata": principal_strata,
    "parallel trends": parallel_trends,
    "bridge": bridge,
}
