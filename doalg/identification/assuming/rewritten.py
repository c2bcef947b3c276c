"""What the designs share: a step that cites its assumptions, and a solution that starts with such steps.

A *design* is one way to use assumptions, such as difference in differences or proxies.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

from doalg.calculus.assumed import ASSUMED_LAWS
from doalg.calculus.derivation import Derivation
from doalg.calculus.proof import Chain, Step
from doalg.errors import ProofError
from doalg.expr.tree import MINUS_ONE, Add, Events, Expr, Product, add, negated
from doalg.expr.walk import children, free_symbols, with_children
from doalg.hypotheses import Hypothesis
from doalg.identification.failures import Failure
from doalg.identification.solutions import Solution, formula_of
from doalg.problem import Problem

# Solves an expression from the problem's graph and data, with no assumption.
PlainSolver = Callable[[Expr], Solution | Failure]
# A design gives the solutions that its assumptions lead to, or none if the problem lacks them.
AssumedDesign = Callable[[Problem, PlainSolver], Iterator[Solution]]
# Adds some steps to a chain, or raises ProofError.
Rewrite = Callable[[Derivation], object]


def by_law(problem: Problem, law: str, old: Expr, *args: Events) -> Rewrite:
    if law in ASSUMED_LAWS:
        return lambda chain: assuming(problem, chain, law, old, *args)
    return lambda chain: chain.law(law, old, *args)


def assuming(problem: Problem, chain: Derivation, law: str, old: Expr, *args: Events) -> Expr:
    """Apply a law of `calculus.assumed`, citing no more of the problem's assumptions than it needs."""

    def under(cites: tuple[Hypothesis, ...]) -> Expr:
        return ASSUMED_LAWS[law](problem._replace(assumptions=cites), old, args)

    new = under(cites := problem.assumptions)
    for hypothesis in problem.assumptions:
        with suppress(ProofError):
            if under(fewer := tuple(each for each in cites if each != hypothesis)) == new:
                cites = fewer
    chain.rewrite(old, new, Step("assumption", (), new, law, args, cites=cites))
    return new


def continued(chain: Chain, plain: PlainSolver) -> Solution | None:
    """The solution that begins with `chain`, if the graph alone gives a formula for its last line."""
    rest = plain(chain.end)
    if isinstance(rest, Failure):
        return None
    # The same line, with its factors in the order in which the rest of the proof counts places.
    steps = (*chain.steps[:-1], chain.steps[-1]._replace(result=rest.reduction.start), *rest.reduction.steps)
    finish = _unbracketed(rest.finish)
    formula = formula_of(finish.end, rest.formula.where, free_symbols(chain.start))
    return rest._replace(formula=formula, reduction=Chain(chain.start, steps), finish=finish)


def _unbracketed(finish: Chain) -> Chain:
    """Carried on from a − [b + c − d] to a − b − c + d."""
    if (line := _opened(finish.end)) == finish.end:
        return finish
    if finish.steps and finish.steps[-1].law == "linearity":
        return Chain(finish.start, (*finish.steps[:-1], finish.steps[-1]._replace(result=line)))
    return Chain(finish.start, (*finish.steps, Step("probability", (), line, "linearity")))


def _opened(expr: Expr) -> Expr:
    expr = with_children(expr, [_opened(child) for child in children(expr)])
    match expr:
        case Product((sign, Add(parts))) if sign == MINUS_ONE:
            return add(map(negated, parts))
    return expr
