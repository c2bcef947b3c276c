"""The odds of a binary outcome as people write them, p / (1 − p), turned into the P(Y=1) / P(Y=0) that can cancel.

With a third value the two differ, and only the second survives sampling on the outcome.
"""

from collections.abc import Collection, Iterator, Mapping

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import is_defined
from doalg.calculus.proof import Chain, Step, Use
from doalg.expr.tree import ONE, Add, Event, Expr, Ratio, Term, add, bare, negated
from doalg.expr.walk import Place, contains, node_at, places, replaced_at, shape
from doalg.hypotheses import binary, declared
from doalg.identification.algebra.collapsing import in_single_worlds
from doalg.identification.assuming.rewritten import PlainSolver, continued
from doalg.identification.solutions import Solution
from doalg.problem import Problem


def by_odds(problem: Problem, plain: PlainSolver) -> Iterator[Solution]:
    if not contains(problem.query, Ratio):
        return
    start = in_single_worlds(problem.graph, Chain(problem.query, ()))
    chain, names = Derivation.continuing(problem.graph, start), declared(problem.assumptions, "binary")
    # The law leads from a probability to a mean, so 1 − P(Y=1) goes by way of 1 − E[Y].
    means = {
        place: term._replace(of=(bare(term.of[0].var).within(term.of[0].world),), mean=True)
        for place, term in _outcomes(chain.line, names)
        if term.of[0].value == 1 and _is_subtracted(chain.line, place)
    }
    _by_indicator(chain, means, backwards=False)
    chances = {}
    for place, term in _outcomes(chain.line, names):
        if term.mean:
            at, value = (place[:-2], 0) if _is_subtracted(chain.line, place) else (place, 1)
            chances[at] = term._replace(of=(Event(term.of[0].var, "", value, term.of[0].world),), mean=False)
    # What a step backwards brings in must be sure to have a value.
    if chances and all(map(is_defined, chances.values())):
        _by_indicator(chain, chances, backwards=True)
        if solution := continued(chain.chain(), plain):
            yield solution


def _outcomes(line: Expr, names: Collection[str]) -> Iterator[tuple[Place, Term]]:
    """The terms of one of these variables."""
    for place, part in places(line):
        if isinstance(part, Term) and len(part.of) == 1 and part.of[0].var in names:
            yield place, part


def _is_subtracted(line: Expr, place: Place) -> bool:
    """Whether the part at that place is the p of 1 − p."""
    whole = node_at(line, place[:-2])
    return isinstance(whole, Add) and shape(whole) == shape(add([ONE, negated(node_at(line, place))]))


def _by_indicator(chain: Derivation, changes: Mapping[Place, Term], backwards: bool) -> None:
    if changes:
        first, *others = changes
        cites = tuple(dict.fromkeys(binary(term.of[0].var) for term in changes.values()))
        chain.line = replaced_at(chain.line, changes)
        also = tuple(map(Use, others))
        chain.steps.append(
            Step("assumption", first, chain.line, "indicator", backwards=backwards, also=also, cites=cites)
        )
