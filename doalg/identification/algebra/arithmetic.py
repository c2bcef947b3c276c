"""Arithmetic on terms: a lemma for each general term, and one step that cites them all.

E[Y | do(a)] is derived once, and E[Y | do(A=1)] − E[Y | do(A=0)] follows in a line. So the work, and the length of
the proof, grow only as the number of terms does.
"""

from collections.abc import Callable
from contextlib import suppress

from doalg.calculus.derivation import Derivation
from doalg.calculus.kernel import symbols_of
from doalg.calculus.linearity import multiplied_out
from doalg.calculus.proof import Chain, Step, Use
from doalg.errors import QueryError
from doalg.expr.tree import Definition, Event, Expr, Product, Ratio, Same, Term
from doalg.expr.walk import (
    Place,
    contains,
    free_symbols,
    fresh,
    places,
    replaced_at,
    shape,
    size,
    substitute,
    symbols_in,
    terms,
)
from doalg.graph.any_member import AnyMember
from doalg.identification.algebra.collapsing import collapsed, in_single_worlds
from doalg.identification.algebra.patterns import Pattern, alone, patterns, pinned_in
from doalg.identification.algebra.powers import cancel, products_in
from doalg.identification.algebra.tidying import shorten, tidy
from doalg.identification.solutions import Solution, formula_of, renumbered
from doalg.problem import Problem

# The formula that people know is preferred until it is this many times as long as the shortest.
FAMILIAR = 1.5
# Solves one term, and adds the parts that it names to the list.
Deriving = Callable[[Term, list[Definition]], Solution | None]
Finishing = Callable[[Derivation], None]


def by_lemmas(
    problem: Problem,
    derive: Deriving,
    simplify: Deriving,
    identifiable: Callable[[Term], bool],
    align: Callable[[Chain], Chain | None] | None,
) -> Solution | list[Expr]:
    """The solution or, if a term without a formula remains, the query with its like terms collected, and collapsed.

    `derive` gives a term's formula. `simplify` only drops what makes no difference to it, so that it may cancel.
    `identifiable` is a quick test of an ordinary term. `align` may rewrite terms so that they share a lemma.
    """
    chain = Derivation(problem.graph, problem.query)
    # A ratio waits until its terms are reduced, lest 0/0 pass for 1.
    tidy(chain, ratios=False)
    if align and (aligned := align(chain.chain())) and (solution := _solved(problem, aligned, derive)):
        return solution
    start = chain.chain()
    direct = _solved(problem, start, derive)
    # A query without an action is a formula already, and stays as its author wrote it.
    if direct and not problem.treatments:
        return direct
    shorter = collapsed(problem.graph, start)
    if solutions := [each for each in (direct, shorter and _of_collapsed(problem, shorter, derive)) if each]:
        return min(solutions, key=lambda solution: size(solution.formula))
    starts = [start, shorter] if shorter else [start]
    for each in starts:
        if solution := _cancelled(problem, each, derive, simplify) or by_bayes(problem, each, derive, identifiable):
            return solution
    return [each.end for each in starts]


def _of_collapsed(problem: Problem, reduction: Chain, derive: Deriving) -> Solution | None:
    """A query that came to one term needs no lemma."""
    if not isinstance(reduction.end, Term) or free_symbols(reduction.end).keys() != free_symbols(problem.query).keys():
        return _solved(problem, reduction, derive)
    own = derive(reduction.end, [])
    return own and own._replace(reduction=Chain(reduction.start, reduction.steps + own.reduction.steps))


def _solved(problem: Problem, reduction: Chain, derive: Deriving) -> Solution | None:
    narrow, wide = (_patterns(problem, reduction.end, across_worlds) for across_worlds in (False, True))
    best = _from_patterns(problem, reduction, narrow, derive, shorten)
    # E[Y_{a, M_0}] serves a=0 too, though that has a simpler formula. This gives the mediation formula (Pearl 2001).
    if best and len(wide) < len(narrow) and (other := _from_patterns(problem, reduction, wide, derive, shorten)):
        return other if size(other.formula) <= FAMILIAR * size(best.formula) else best
    return best


def _cancelled(problem: Problem, reduction: Chain, derive: Deriving, simplify: Deriving) -> Solution | None:
    """Terms without a formula may still cancel. Then the rest are derived."""
    first = _from_patterns(problem, reduction, _patterns(problem, reduction.end), simplify, tidy)
    if not first or all(step.law != "cancel" for step in first.finish.steps):
        return None
    return _continued(problem, first, derive)


def by_bayes(
    problem: Problem, reduction: Chain, derive: Deriving, identifiable: Callable[[Term], bool]
) -> Solution | None:
    """What the terms of a ratio lack may cancel once Bayes' rule brings it out. Then the rest are derived."""
    if isinstance(problem.graph, AnyMember):
        return None
    if not any(isinstance(part, Product | Ratio) and len([*terms(part)]) > 1 for _, part in places(reduction.end)):
        return None
    reduction = in_single_worlds(problem.graph, reduction)
    if sum(len(powers) for powers, _ in products_in(reduction.end)) < 2:
        return None
    from doalg.identification.algebra.ratios import RatioSearch

    search = RatioSearch(problem, reduction.end, identifiable)
    if (way := search.way()) is None:
        return None

    def rewrite(term: Term, _: list[Definition]) -> Solution:
        chain = Derivation(problem.graph, term)
        search.follow(way, chain)
        return Solution.without_plans(chain.chain())

    first = _from_patterns(problem, reduction, _patterns(problem, reduction.end), rewrite, cancel)
    return first and _continued(problem, first, derive)


def _continued(problem: Problem, first: Solution, derive: Deriving) -> Solution | None:
    """The solution that goes on from the line where `first` ends."""
    if not (rest := _solved(problem, Chain(first.finish.end, ()), derive)):
        return None
    numbers = {i: i + len(first.lemmas) for i in range(len(rest.lemmas))}
    steps = (*first.finish.steps, *(renumbered(step, numbers) for step in rest.finish.steps))
    return Solution(rest.formula, first.reduction, [], Chain(first.reduction.end, steps), first.lemmas + rest.lemmas)


def _patterns(problem: Problem, line: Expr, across_worlds: bool = False) -> list[Pattern]:
    return patterns(list(terms(line)), pinned_in(problem.sources.listed), across_worlds)


def _from_patterns(
    problem: Problem, reduction: Chain, found: list[Pattern], derive: Deriving, finishing: Finishing
) -> Solution | None:
    where: list[Definition] = []
    solved: list[tuple[Pattern, Solution]] = []
    for pattern in found:
        if pattern.instances.keys() != {pattern.general} and (general := _in_general(pattern, derive, where)):
            solved.append((pattern, general))
            continue
        for term in pattern.instances:
            if not (own := derive(term, where)):
                return None
            solved.append((alone(term), own))
    finish = _cited(problem, reduction.end, solved, finishing)
    formula = formula_of(finish.end, where, free_symbols(problem.query))
    return Solution(formula, reduction, [], finish, tuple(lemma for _, lemma in solved))


def _in_general(pattern: Pattern, derive: Deriving, where: list[Definition]) -> Solution | None:
    """None if the terms fare better one by one: whether two symbols are equal may matter, and is known of literals."""
    named = list(where)
    with suppress(QueryError):
        solution = derive(pattern.general, named)
        if solution and not contains(solution.formula.formula, Same):
            where[:] = named
            return solution
    return None


def _cited(problem: Problem, line: Expr, solved: list[tuple[Pattern, Solution]], finishing: Finishing) -> Chain:
    """From the line to the formula. The lemmas are numbered as in `solved`."""
    taken = symbols_in(problem.query) | symbols_in(line)
    instances: dict[Term, tuple[Use, Expr]] = {}
    for number, (pattern, lemma) in enumerate(solved):
        start, end = lemma.reduction.start, lemma.formula.formula
        if shape(start) != shape(end):
            symbols, arbitrary = symbols_of(start, end), dict[Event, Event]()
            for event in lemma.formula.any_value:
                arbitrary[event] = fresh(event, [*taken, *arbitrary.values()])
            for term, own in pattern.instances.items():
                values = own | arbitrary
                args = tuple([values.get(symbol, symbol) for symbol in symbols])
                instances[term] = Use((), (args,), number), substitute(end, values, taken)
    uses, changes = list[Use](), dict[Place, Expr]()
    for place, part in places(line):
        if isinstance(part, Term) and part in instances:
            use, changes[place] = instances[part]
            uses.append(use._replace(at=place))
    chain = Derivation(problem.graph, replaced_at(line, changes))
    finishing(chain)
    if not uses:
        return chain.chain()
    first, *others = uses
    step = Step("lemma", first.at, chain.start, args=first.args, lemma=first.lemma, also=tuple(others))
    if chain.steps and multiplied_out(chain.start) == multiplied_out(chain.line):
        return Chain(line, (step._replace(result=chain.line, law="linearity"),))
    if [each.law for each in chain.steps] == ["cancellation"]:
        return Chain(line, (step._replace(result=chain.line, law="cancellation"),))
    return Chain(line, (step, *chain.steps))
