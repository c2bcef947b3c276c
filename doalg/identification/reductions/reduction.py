"""Expectations, policies, counterfactuals and contrasts, reduced to ordinary terms."""

from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from typing import NamedTuple

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import is_ordinary, without
from doalg.calculus.proof import Chain
from doalg.expr.tree import Expr, Term, bare
from doalg.expr.walk import factual, fresh, terms, with_distinct_terms
from doalg.graph.diagram import Diagram
from doalg.identification.algebra.tidying import tidy
from doalg.identification.cores import reduced
from doalg.identification.failures import Failure, Rescue
from doalg.identification.reductions.counterfactuals import ConflictError, reduce_counterfactual, reduce_mean
from doalg.identification.reductions.means import averaged
from doalg.identification.reductions.policies import reduce_policy
from doalg.identification.terms import Planned, Planning
from doalg.identification.theorems import Stuck


class Fallback(NamedTuple):
    """What other ways to write a counterfactual are tried against. Unless `thorough`, only the likeliest are."""

    data: tuple[Term, ...]
    identifiable: Callable[[Term], bool]
    thorough: bool


def reduce_query(
    graph: Diagram, query: Expr, planning: Planning, fallback: Fallback | None = None
) -> tuple[Chain, list[Planned]] | Stuck:
    """The steps to a line of ordinary terms, and a plan for each of them; or how far they got."""
    chain = Derivation(graph, with_distinct_terms(query))
    # A ratio waits until its terms are reduced, lest 0/0 pass for 1.
    tidy(chain, ratios=False)
    tidied = chain.line
    try:
        while term := next((t for t in terms(chain.line) if not _is_reduced(t, planning)), None):
            if term.mean and term.counterfactual and reduce_mean(chain, term):
                continue
            if term.mean:
                chain.law("expectation", term, (fresh(bare(term.of[0].var), chain.taken(term)),))
            elif term.policies:
                reduce_policy(chain, term)
            elif other := fallback and _by_standardising(chain, term, planning, fallback):
                chain = other
            else:
                reduce_counterfactual(chain, term)
    except ConflictError as error:
        rescue = _binary_rescue(graph, query, planning) if isinstance(query, Term) else None
        return Stuck(tidied, chain.chain(), [], error.conflict._replace(rescue=rescue))
    plans = [planning(term._replace(mean=False)) for term in terms(chain.line)]
    if failures := [plan for plan in plans if isinstance(plan, Failure)]:
        return Stuck(tidied, chain.chain(), failures)
    return chain.chain(), [plan for plan in plans if isinstance(plan, Planned)]


def _is_reduced(term: Term, planning: Planning) -> bool:
    """A mean stays as it is if it has a plan in means."""
    if term.policies or term.counterfactual:
        return False
    if not term.mean:
        return True
    planned = planning(term._replace(mean=False)) if is_ordinary(term) else None
    return isinstance(planned, Planned) and bool(averaged(planned.plan, planned.frame.mask(term.of)))


def _by_standardising(chain: Derivation, term: Term, planning: Planning, fallback: Fallback) -> Derivation | None:
    """The counterfactual standardised, if the data do not give its c-factors."""
    from doalg.identification.reductions.standardising import standardised

    with suppress(ConflictError):
        reduce_counterfactual(trial := chain.branch(), term)
        if any(isinstance(planning(factor), Failure) for factor in trial.terms_since(chain.line)):
            return standardised(chain, term, *fallback)
    return None


def remembering(planning: Planning, pinned: Collection[str]) -> Planning:
    """Terms that differ only in values share their plan, or their failure, unless those values are of `pinned`."""
    known: dict[Hashable, Planned | Failure] = {}

    def remembered(term: Term) -> Planned | Failure:
        sides = term.of, term.given, term.do
        key = tuple(frozenset(event if event.var in pinned else event.var for event in events) for events in sides)
        if key not in known:
            known[key] = planning(term)
        found = known[key]
        return found._replace(term=term) if isinstance(found, Failure) else found

    return remembered


def in_cores(graph: Diagram, chain: Chain) -> Chain:
    """The chain, carried on until its ordinary terms are rid of all that makes no difference to them."""
    rest = Derivation.continuing(graph, chain)
    for term in list(terms(rest.line)):
        rest.connect(term, reduced(graph, term))
    tidy(rest)
    return rest.chain()


def _binary_rescue(graph: Diagram, term: Term, planning: Planning) -> Rescue | None:
    """With two values, P(y_x | x′) follows from P(y_x) by total probability (Pearl 2009, section 8.2.5)."""
    world = term.of[0].world
    if len(world) != 1 or world[0].nested or any(event.world != world for event in term.of):
        return None
    [treated] = world
    natural = tuple(event for event in term.given if event.var == treated.var)
    context = without(term.given, natural)
    affected = graph.descendants(treated.var)
    if len(natural) != 1 or any(event.world for event in term.given) or any(e.var in affected for e in context):
        return None
    of = factual(term.of)
    needed = Term(of, context, world), Term((*of, treated), context), Term(natural, context)
    if len({event.var for event in needed[1].events}) < len(needed[1].events):
        return None
    lacking = [part for part in needed if isinstance(planning(part), Failure)]
    if lacking not in ([], [needed[0]]):
        return None
    return Rescue(treated.var, needs_experiment=bool(lacking))
