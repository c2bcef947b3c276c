"""The theorems by which a query is not identifiable. No other module gives that verdict.

Each says that two positive models, with domains of some finite sizes, agree on the data and differ on the query.
That a term has no formula says nothing of a sum or a ratio that holds it, since the unknown part may cancel. So a
verdict passes from a term to the whole only by a theorem of a later group. Anything else is unknown.

    An ordinary term               by_hedge, by_lacking_factor, by_selection, by_censoring, by_relabelling, by_members
    A counterfactual or a policy   _by_conflict, _by_equality, _by_inner_factor, _by_quotient, _by_fixed_action,
                                   _by_special_policy
    Arithmetic of terms            _by_inversion (after _at_values), _by_two_models
    Any query                      by_model_pair, by_dissent

Two published claims are not used, since they have counterexamples: that recovery from selection by c-components
is complete (Correa, Tian and Bareinboim 2019, Theorem 2), and that a hedge of any sub-query suffices (Shpitser and
Pearl 2006, Corollary 3).
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple, cast

from doalg.calculus.laws import as_term, is_positive
from doalg.calculus.proof import Chain
from doalg.calculus.worlds import Worlds
from doalg.expr.thresholds import as_cumulative
from doalg.expr.tree import ZERO, Add, Expr, Number, Policy, Product, Ratio, Same, Sum, Term
from doalg.expr.walk import (
    children,
    contains,
    flattened,
    free_symbols,
    fresh,
    node_at,
    places,
    subtrees,
    terms,
    with_children,
)
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.graph.masks import around
from doalg.identification.algebra.patterns import pinned_in
from doalg.identification.cores import reduced
from doalg.identification.failures import (
    Conflict,
    Failure,
    Hedge,
    InSomeMember,
    LackingFactor,
    ModelPair,
    RestsOn,
    SelectionPath,
    Unmentioned,
)
from doalg.identification.frames import ancestral_with
from doalg.identification.fusion import Fusion, whole_laws
from doalg.identification.reductions.natural_values import reads_natural_values, special_cases
from doalg.identification.reductions.policies import affected
from doalg.problem import Problem

# Looks for two models of a graph that differ on a query, starting from the hedge of one of its terms.
TwoModels = Callable[[Diagram, Expr, Hedge], object]


class Stuck(NamedTuple):
    """How far a query was reduced: to a `conflict` of two worlds, or to ordinary terms, of which some `fail`.

    `tidied` is the query once its like terms are collected.
    """

    tidied: Expr
    chain: Chain
    fail: list[Failure]
    conflict: Conflict | None = None


class Setting(NamedTuple):
    """`attempt` reduces a term, and gives the line of identified terms that it equals, if there is one."""

    problem: Problem
    attempt: Callable[[Term], Expr | Stuck]
    two_models: TwoModels | None = None


def by_hedge(term: Term, hedge: Hedge) -> Failure:
    """From the observed law, a term is not identifiable if its own core has a hedge.

    Shpitser and Pearl (2006), with conditions too (IDC); Huang and Valtorta (2006). Relabelling the values extends
    each theorem of this group to any literals, and to the mean.
    """
    return Failure(term, hedge, proven=True)


def by_members(term: Term, obstacle: InSomeMember) -> Failure:
    """From the observed law, in a class of graphs: two members disagree on the term, or one has a hedge for it.

    Perković (2020) and LaPlante and Perković (2025) for a PDAG; Jaber, Ribeiro, Zhang and Bareinboim (2022) for a PAG.
    """
    return Failure(term, obstacle, proven=True)


def by_lacking_factor(graph: Diagram, term: Term, data: tuple[Term, ...]) -> Failure | None:
    """No source gives some c-factor of the term's core, even if each source is replaced by its whole law.

    Kivva et al. (2022, 2023) for experiments, and Lee, Correa and Bareinboim (2020) for several populations. A whole
    law determines its margins, selected samples and patterns of missing values, so these give no more than it does.
    """
    frame = ancestral_with(graph, term, data)
    masks, literals = frame.masks, frame.pins(term.given + term.do)
    sources = [frame.source(each) for each in data]
    laws = whole_laws(masks, sources, literals)
    fusion = Fusion(masks, laws, literals)
    core, _ = fusion.core(frame.mask(term.of), frame.mask(term.given), frame.mask(term.do))
    if not (district := fusion.lacking(core, masks.latent)):
        return None
    parents = masks.named(around(district, masks.parents) & ~district)
    factor = LackingFactor(masks.named(district & ~masks.latent), parents, widened=set(laws) != set(sources))
    return Failure(term, factor, proven=True)


def by_selection(graph: Diagram, term: Term, data: tuple[Term, ...]) -> Failure | None:
    """Every source is selected on one node, and none is an experiment.

    Take a path without colliders from an outcome to the selection node. Weighting its last node otherwise, and
    the chance of selection inversely, leaves the sample as it is, and changes the outcome's law under the action
    (Correa, Tian and Bareinboim 2019, Theorem 1). The two models leave the other edges idle, and the conditions too.
    With the actions idle instead, any path that the conditions leave open will do (Bareinboim, Tian and Pearl 2014).
    """
    if any(source.do for source in data):
        return None
    shared = set.intersection(*({event for event in source.given if not event.symbol} for source in data))
    of, given, do = map(graph.numbers_of, (term.of, term.given, term.do))
    causes = closure(of, graph.edges.parents, avoid=do | given)
    near = causes.union(*(graph.edges.siblings[node] for node in causes)) - given
    for selector in sorted(graph.numbers_of(shared) - of - do - given):
        name = graph.nodes[selector]
        if given and (path := graph.open_path(of, {selector}, given | do, edges=graph.edges.cut(into=do))):
            return Failure(term, SelectionPath(name, path=path), proven=True)
        if (near - do) & closure([selector], graph.edges.parents, avoid=do | given):
            return Failure(term, SelectionPath(name), proven=True)
        if meeting := near & closure([selector], graph.edges.parents, avoid=given):
            node = max(meeting - do or meeting)
            return Failure(term, SelectionPath(name, graph.nodes[node], node in do), proven=True)
    return None


def by_censoring(graph: Diagram, term: Term, data: tuple[Term, ...]) -> Failure | None:
    """A variable V is seen only when R=1, and a path of colliders joins the two; or there is a criss-cross.

    Nabi, Bhattacharya and Shpitser (2020) rule out the full law, which settles no other. But take fair bits on the
    path, and idle nodes off it. In one model the parity of the whole path is biased. In the other the parity without R
    is as biased when R=1, and fair when not. They agree where V is seen, and wherever it is summed out. They differ on
    V and the colliders together, and so on any term that has them all, and one as an outcome.

    In a criss-cross (Guo, Zhao and Nabi 2023), the cases in which only the first variable is seen do not fix how it
    affects the other's indicator. Its law can change, and the second's with it, but not the second's given the first.
    """
    from doalg.identification.missing.censoring import Censoring

    censoring = Censoring(graph, term, data)
    found = censoring.colluding_path() or censoring.criss_cross()
    return Failure(term, found, proven=True) if found else None


def by_dissent(failure: Failure) -> Failure:
    """The definition itself, in a class: some member was found to have no formula, or two to have different ones."""
    return failure._replace(proven=True, may_cancel=False)


def by_model_pair(query: Expr, part: Diagram, sizes: Mapping[str, int], before: Failure) -> Failure:
    """The definition itself: two models on `part` were checked to agree on the data, and to differ on the query."""
    if isinstance(before.cause, RestsOn):
        before = before.cause.inner
    elif before.may_cancel and not isinstance(before.cause, Conflict):
        before = Failure(before.term, before.cause, proven=True)
    return Failure(cast(Term, query), ModelPair(part, sizes, before), proven=True)


def by_relabelling(term: Term, data: tuple[Term, ...]) -> Failure | None:
    """No source mentions an outcome. Relabelling its values gives a second model of the same data."""
    mentioned = {event.var for source in data for event in source.events}
    if absent := [event.var for event in term.of if event.var not in mentioned]:
        return Failure(term, Unmentioned(tuple(absent)), proven=True)
    return None


def verdict(setting: Setting, query: Expr, stuck: Stuck) -> Failure:
    """Why a query has no formula. The failure is `proven` only if a theorem covers the whole query."""
    if not isinstance(query, Term):
        return _of_arithmetic(setting, query, stuck.tidied)
    if not (query.counterfactual or query.policies):
        return stuck.fail[0]._replace(term=query)
    if any(_ties_a_symbol(step.result) for step in stuck.chain.steps if step.law == "implication"):
        return _unknown(query, stuck)
    if found := _by_equality(query, stuck):
        return found
    if quotient := _quotient(setting.problem.graph, stuck.chain):
        found = _by_quotient(setting, query, quotient)
    elif reads_natural_values(setting.problem.graph, query):
        found = _by_special_policy(setting, query)
    else:
        found = _by_conflict(query, stuck) or _by_inner_factor(setting, query, stuck)
    return found or _by_fixed_action(setting, query) or _unknown(query, stuck)


def _unknown(query: Term, stuck: Stuck) -> Failure:
    if stuck.conflict:
        return Failure(query, stuck.conflict, proven=False, may_cancel=True)
    return Failure(query, RestsOn(stuck.fail[0]), proven=False, may_cancel=stuck.fail[0].proven)


def _resting_on(query: Term, inner: Failure) -> Failure | None:
    return Failure(query, RestsOn(inner), proven=True) if inner.proven else None


def _ties_a_symbol(line: Expr) -> bool:
    """Whether the line counts only at one value of a symbol in its terms. The theorems need every symbol free."""
    tied = {same.first if same.first.symbol else same.second for same in subtrees(line, Same)}
    return any(not tied.isdisjoint(free_symbols(term)) for term in terms(line))


def _quotient(graph: Diagram, chain: Chain) -> Ratio | None:
    """The ratio that a conditional was written as, where the theorems on factors do not cover it.

    They do not if a policy affects a condition, or if the outcomes' values make two of the conditions one variable.
    """
    for step in chain.steps:
        if step.law == "conditioning" and isinstance(ratio := node_at(step.result, step.at), Ratio):
            joint = as_term(ratio.numerator)
            if (joint.policies and affected(graph, joint, step.args[0])) or Worlds(graph, (), joint.of).implied:
                return ratio
    return None


def _by_conflict(query: Term, stuck: Stuck) -> Failure | None:
    """A c-factor that needs one variable at two values follows from no experiment, and so from no data.

    Correa, Lee and Bareinboim (2021), once the events that others settle, and the conditions that share no noise
    with the outcomes, are gone. It takes domains of any size: a treatment with two values can escape it.
    """
    return Failure(query, stuck.conflict, proven=True) if stuck.conflict else None


def _by_equality(query: Term, stuck: Stuck) -> Failure | None:
    """The query is one ordinary term, or its mean, so it shares that term's verdict."""
    nodes = [node for _, node in places(stuck.chain.end)]
    sums = sum(isinstance(node, Sum) for node in nodes)
    alone = sum(isinstance(node, Term | Policy) for node in nodes) == 1 and sums <= query.mean
    return _resting_on(query, stuck.fail[0]) if alone and stuck.fail else None


def _by_inner_factor(setting: Setting, query: Term, stuck: Stuck) -> Failure | None:
    """The whole laws lack a c-factor of the query: its reduction to c-factors is complete for such data.

    Correa, Lee and Bareinboim (2021, 2022) for counterfactuals. Correa and Bareinboim (2020) for policies, whose
    conditions must be as good as actions, as a population is. Where no condition is left, `by_selection` carries
    over too: its two models differ in a node that the query reads, and nothing divides that out.
    """
    graph, data = setting.problem.graph, setting.problem.sources.listed
    line = stuck.chain.end
    conditional = contains(line, Ratio) or any(reduced(graph, term).given for term in terms(line))
    if query.policies and conditional:
        return None
    for failure in stuck.fail:
        found = failure if failure.hedge else None
        if data and failure.proven:
            found = by_lacking_factor(graph, failure.term, data)
            if not (found or conditional or failure.term.given):
                found = by_selection(graph, failure.term, data)
        if found:
            return _resting_on(query, found)
    return None


def _by_quotient(setting: Setting, query: Term, quotient: Ratio) -> Failure | None:
    """Of P(a | b), P(a, b) and P(b), any two give the third; for P(b), that takes a positive P(a, b)."""
    joint, margin = as_term(quotient.numerator), as_term(quotient.denominator)
    above, below = setting.attempt(joint), setting.attempt(margin)
    if isinstance(above, Stuck) and not isinstance(below, Stuck):
        inner = verdict(setting, joint, above)
    elif isinstance(below, Stuck) and not isinstance(above, Stuck) and is_positive(above):
        inner = verdict(setting, margin, below)
    else:
        return None
    return _resting_on(query, inner)


def _by_fixed_action(setting: Setting, query: Term) -> Failure | None:
    """A formula must hold for every policy, and so for one that always takes the same action."""
    if not query.policies:
        return None
    actions = tuple(fresh(policy.of, free_symbols(query)) for policy in query.policies)
    fixed = query._replace(do=query.do + actions, policies=())
    stuck = setting.attempt(fixed)
    if isinstance(stuck, Stuck) and (inner := verdict(setting, fixed, stuck)).proven:
        return Failure(query, RestsOn(inner, as_policy=True), proven=True)
    return None


def _by_special_policy(setting: Setting, query: Term) -> Failure | None:
    """A policy that reads the natural value may leave it as it is, or change just one value into another."""

    def proven(term: Term) -> Failure | None:
        stuck = setting.attempt(term)
        return _resting_on(query, verdict(setting, term, stuck)) if isinstance(stuck, Stuck) else None

    # The mean shares the verdict of the law only if the outcome's values can be relabelled.
    relabels = not query.mean or query.of[0].var not in pinned_in(setting.problem.sources.listed)
    for unchanged, lost, gained in special_cases(setting.problem.graph, query):
        if found := proven(unchanged):
            return found
        if not (relabels and lost and gained) or any(isinstance(setting.attempt(t), Stuck) for t in (unchanged, lost)):
            continue
        if found := proven(gained):
            return found
    return None


def _of_arithmetic(setting: Setting, query: Expr, line: Expr) -> Failure:
    attempts = [(part, setting.attempt(part)) for part in terms(line)]
    failing = [(part, verdict(setting, part, found)) for part, found in attempts if isinstance(found, Stuck)]
    known = {id(part): found for part, found in attempts if not isinstance(found, Stuck)}
    part, failure = max(failing, key=lambda pair: pair[1].proven)
    if not failure.proven:
        return failure
    inverts = len(failing) == 1 and _by_inversion(_at_values(setting, line, part), part, known)
    if inverts or _by_two_models(setting, query, failure):
        return failure
    return Failure(part, failure.cause, proven=False, may_cancel=True)


def _at_values(setting: Setting, line: Expr, part: Term) -> Expr:
    """With `part` at values in place of its thresholds, if a formula for P(Y ≤ y | c) would give one for P(y | c).

    Two models that differ at one value of Y can be relabelled so that it alone is in the range. That changes
    nothing else if the term has Y just once, and no source holds Y at a value.
    """
    if (cumulative := as_cumulative(line)) and cumulative.term is part:
        names = [event.var for event in flattened(cumulative.term.events)]
        pinned = pinned_in(setting.problem.sources.listed)
        if all(names.count(each.of.var) == 1 and each.of.var not in pinned for each in cumulative.thresholds.values()):
            return cumulative.term
    return with_children(line, [_at_values(setting, child, part) for child in children(line)])


def _by_inversion(line: Expr, part: Term, known: dict[int, Expr]) -> bool:
    """A formula for `line` would give one for `part`, its only term without one.

    That holds if on the way up `part` is only added to, or multiplied or divided by what is never 0.
    """
    if line is part:
        return True
    holder = next(child for child in children(line) if any(term is part for term in terms(child)))
    beside = [child for child in children(line) if child is not holder]
    scales = isinstance(line, Product | Ratio) and all(_never_zero(child, known) for child in beside)
    return (isinstance(line, Add) or scales) and _by_inversion(holder, part, known)


def _never_zero(expr: Expr, known: dict[int, Expr]) -> bool:
    if isinstance(expr, Number):
        return expr != ZERO
    if isinstance(expr, Term):
        return is_positive(known[id(expr)])
    return isinstance(expr, Product | Ratio) and all(_never_zero(child, known) for child in children(expr))


def _by_two_models(setting: Setting, query: Expr, failure: Failure) -> bool:
    """The definition itself: two models with one observed law were built, and they differ on the whole query."""
    return bool(
        setting.two_models and failure.hedge and setting.two_models(setting.problem.graph, query, failure.hedge)
    )
