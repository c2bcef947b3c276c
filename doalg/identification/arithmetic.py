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
from doalg.expr.tree import Definition, Event, Expr, Formula, Same, Term
from doalg.expr.walk import Place, free_symbols, fresh, places, replaced_at, shape, size, substitute, symbols_in, terms
from doalg.identification.patterns import Pattern, alone, patterns
from doalg.identification.solutions import Solution
from doalg.identification.tidying import shorten, tidy
from doalg.problem import Problem

# The formula that people know is preferred until it is this many times as long as the shortest.
FAMILIAR = 1.5
# Solves one term, and adds the parts that it names to the list.
Deriving = Callable[[Term, list[Definition]], Solution | None]


def by_lemmas(problem: Problem, derive: Deriving) -> Solution | None:
    """None if some term has no formula of its own."""
    chain = Derivation(problem.graph, problem.query)
    # A ratio waits until its terms are reduced, lest 0/0 pass for 1.
    tidy(chain, ratios=False)
    asked = list(terms(chain.line))
    pinned = {event.var for source in problem.sources.listed for event in source.events if not event.symbol}
    narrow, wide = (patterns(asked, pinned, across_worlds) for across_worlds in (False, True))
    best = _from_patterns(problem, chain.chain(), narrow, derive)
    # E[Y_{a, M_0}] serves a=0 too, though that has a simpler formula. This gives the mediation formula (Pearl 2001).
    if best and len(wide) < len(narrow) and (other := _from_patterns(problem, chain.chain(), wide, derive)):
        return other if size(other.formula) <= FAMILIAR * size(best.formula) else best
    return best


def _from_patterns(problem: Problem, reduction: Chain, found: list[Pattern], derive: Deriving) -> Solution | None:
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
    finish = _cited(problem, reduction.end, solved)
    free = free_symbols(problem.query)
    extra = tuple(event for event in free_symbols(finish.end) if event not in free)
    formula = Formula(finish.end, tuple(where), tuple(free), extra)
    return Solution(formula, reduction, [], finish, tuple(lemma for _, lemma in solved))


def _in_general(pattern: Pattern, derive: Deriving, where: list[Definition]) -> Solution | None:
    """None if the terms fare better one by one: whether two symbols are equal may matter, and is known of literals."""
    named = list(where)
    with suppress(QueryError):
        solution = derive(pattern.general, named)
        if solution and not any(isinstance(node, Same) for _, node in places(solution.formula.formula)):
            where[:] = named
            return solution
    return None


def _cited(problem: Problem, line: Expr, solved: list[tuple[Pattern, Solution]]) -> Chain:
    """From the line to the formula. The lemmas are numbered as in `solved`."""
    taken = symbols_in(problem.query)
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
    shorten(chain)
    if not uses:
        return chain.chain()
    first, *others = uses
    step = Step("lemma", first.at, chain.start, args=first.args, lemma=first.lemma, also=tuple(others))
    if chain.steps and multiplied_out(chain.start) == multiplied_out(chain.line):
        return Chain(line, (step._replace(result=chain.line, law="linearity"),))
    return Chain(line, (step, *chain.steps))
