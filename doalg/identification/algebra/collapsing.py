"""A query that spells one term out, as a sum or a quotient of others, written as that term.

The term may have a formula though its parts have none: Σ_y P(Y_0=y, Y_1=1) is P(Y_1=1).
"""

from contextlib import suppress

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import LAWS, is_defined, is_ordinary, without
from doalg.calculus.proof import Chain, Step
from doalg.calculus.world_laws import standardisation
from doalg.errors import ProofError
from doalg.expr.tree import Event, Events, Expr, Ratio, Sum, Term, factors_of, product
from doalg.expr.walk import children, contains, free_symbols, node_at, places, shape, terms
from doalg.graph.diagram import Diagram
from doalg.identification.algebra.sharing import distributed
from doalg.identification.algebra.tidying import tidy
from doalg.identification.cores import equal_by_rules, reduced
from doalg.identification.reductions.counterfactuals import reduce_mean


def collapsed(graph: Diagram, start: Chain) -> Chain | None:
    """The chain, carried on until no sum or quotient is one term. None if none was."""
    if not contains(start.end, Sum, Ratio):
        return None
    chain = Derivation.continuing(graph, start)
    chain.rearrange(distributed(chain.line))
    tidy(chain, ratios=False)
    before = len(chain.steps)
    while any(collapse(chain, part) for _, part in reversed([*places(chain.line)])):
        tidy(chain, ratios=False)
    return chain.chain() if chain.steps[before:] else None


def collapse(chain: Derivation, part: Expr) -> bool:
    """Replace a quotient or a sum by the term that it equals, or take a step towards that. Say whether it did."""
    if isinstance(part, Ratio):
        return _as_conditional(chain, part)
    if not isinstance(part, Sum):
        return False
    factors = factors_of(part.body)
    if as_one_term(chain, part, part.over, factors) or _across_worlds(chain, part):
        return True
    if len(part.over) > 1 and any(_nested(chain, part, symbol) for symbol in part.over):
        return True
    return any(_summed_out(chain, part, (symbol,)) for symbol in part.over)


def _nested(chain: Derivation, total: Sum, symbol: Event) -> bool:
    """Give one symbol an inner sum of its own, if that sum is one term."""
    factors = tuple(factor for factor in factors_of(total.body) if symbol in free_symbols(factor))
    inner = Sum((symbol,), product(factors))
    if not (_whole(chain.graph, inner.over, factors_of(inner.body)) or _undoing(chain.graph, inner)):
        return False
    chain.law("nest", total, inner.over)
    return True


def _as_conditional(chain: Derivation, ratio: Ratio) -> bool:
    """P(a, b | c) / P(b | c) = P(a | b, c)."""
    joint, margin = children(ratio)
    if not (isinstance(joint, Term) and isinstance(margin, Term) and set(margin.of) < set(joint.of)) or margin.mean:
        return False
    whole = joint._replace(of=without(joint.of, margin.of), given=joint.given + margin.of)
    divisor = joint._replace(of=margin.of)
    if not (is_defined(whole) and equal_by_rules(chain.graph, margin, divisor)):
        return False
    place = chain.place_of(ratio)
    if shape(margin) != shape(divisor):
        chain.connect(margin, divisor)
    chain.law_backwards("conditioning", node_at(chain.line, place), margin.of, new=whole)
    return True


def _summed_out(chain: Derivation, total: Sum, over: Events) -> bool:
    try:
        new = LAWS["sum out"](total, (over,))
    except ProofError:
        return False
    # A term that sums to 1 is gone, and with it the check that its conditions are possible.
    if not is_defined(total):
        return False
    chain.law("sum out", total, over, new=new)
    return True


def as_one_term(chain: Derivation, part: Expr, over: Events, factors: tuple[Expr, ...]) -> bool:
    """Σ_w P(y | w, c) P(w | c) = P(y | c), or with no w the chain rule, however rules 1 to 3 spell the factors."""
    if not (found := _whole(chain.graph, over, factors)):
        return False
    whole, pairs = found
    place = chain.place_of(part)
    for factor, natural in pairs:
        chain.connect(factor, natural)
    law = "total probability" if over else "chain rule"
    chain.law_backwards(law, node_at(chain.line, place), *(natural.of for _, natural in pairs), new=whole)
    return True


def _whole(graph: Diagram, over: Events, factors: tuple[Expr, ...]) -> tuple[Term, list[tuple[Term, Term]]] | None:
    """The term that is the sum of these factors, and each factor beside its spelling in the chain rule."""
    left = [factor for factor in factors if isinstance(factor, Term) and is_ordinary(factor)]
    cores = [reduced(graph, term) for term in left]
    outcomes = tuple(event for term in left for event in term.of)
    given = without(tuple(dict.fromkeys(event for core in cores for event in core.given)), outcomes)
    do = without(tuple(dict.fromkeys(event for core in cores for event in core.do)), outcomes + given)
    whole = Term(without(outcomes, over), given, do, any(term.mean for term in left))
    names = [event.var for event in outcomes + given + do]
    if len(left) < len(factors) or len(set(names)) < len(names) or not set(over) < set(outcomes):
        return None
    if whole.mean and [term.of for term in left if term.mean] != [whole.of]:
        return None
    pairs = []
    while left:
        spellings = ((term, Term(term.of, given, do, term.mean)) for term in left if not term.mean or len(left) == 1)
        if not (pair := next((pair for pair in spellings if equal_by_rules(graph, *pair)), None)):
            return None
        pairs.append(pair)
        left, given = [term for term in left if term is not pair[0]], given + pair[0].of
    return whole, pairs


def _across_worlds(chain: Derivation, total: Sum) -> bool:
    if step := _undoing(chain.graph, total):
        chain.rewrite(total, step.result, step)
    return bool(step)


def _undoing(graph: Diagram, total: Sum) -> Step | None:
    """The step back to a counterfactual term from its sum over other events, if the sum is just that."""
    factors = [factor for factor in factors_of(total.body) if isinstance(factor, Term)]
    if not any(factor.counterfactual for factor in factors):
        return None
    *weights, last = sorted(factors, key=lambda factor: len(factor.given))
    blocks = tuple(weight.of for weight in weights)
    of = tuple(event for event in last.of if last.mean or event.within(()) not in total.over)
    whole = last._replace(of=of, given=without(last.given, sum(blocks, ())))
    with suppress(ProofError):
        if weights:
            step = Step("counterfactual", (), whole, "standardisation", blocks, backwards=True)
            expanded = standardisation(graph, whole, blocks)
        else:
            step = Step("probability", (), whole, "total probability", (last.of,), backwards=True)
            expanded = LAWS["total probability"](whole, (last.of,))
        if of and is_defined(whole) and shape(expanded) == shape(total):
            return step
    return None


def in_single_worlds(graph: Diagram, start: Chain) -> Chain:
    """The chain, carried on until each counterfactual that do() can express is written with it."""
    chain = Derivation.continuing(graph, start)
    for term in list(terms(chain.line)):
        if term.counterfactual and all(event.world == term.of[0].world for event in term.of):
            reduce_mean(chain, term)
    return chain.chain()
