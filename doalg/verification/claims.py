"""A proof of a formula that doalg did not derive.

The chain rule, total probability and conditioning are run backwards on both sides, with the do-calculus (Pearl 1995)
to bring each factor into the form that the law needs. The claim is proved if the two sides meet.
"""

from collections import Counter
from contextlib import suppress
from functools import partial

from doalg.calculus.bayes import in_joints
from doalg.calculus.derivation import Derivation
from doalg.calculus.kernel import check_equality, unfolded
from doalg.calculus.laws import is_ordinary, without
from doalg.calculus.linearity import multiplied_out
from doalg.calculus.proof import Chain, Step, cited_in
from doalg.errors import DoalgError
from doalg.expr.tree import Events, Expr, Formula, Product, Ratio, Ref, Term, bare
from doalg.expr.walk import contains, free_symbols, places, shape, subtrees, terms, with_distinct_terms
from doalg.graph.diagram import Diagram
from doalg.hypotheses import declared
from doalg.identification.algebra.collapsing import as_one_term, collapse
from doalg.identification.algebra.sharing import distributed
from doalg.identification.algebra.tidying import tidy
from doalg.identification.assuming.rewritten import assuming
from doalg.identification.compound import TRIAL_BUDGET
from doalg.identification.cores import equal_by_rules, reduced
from doalg.identification.reductions.reduction import reduce_query
from doalg.identification.solutions import Solution, formula_of
from doalg.identification.solver import solve
from doalg.identification.terms import core_of
from doalg.identification.theorems import Stuck
from doalg.problem import ALL_EXPERIMENTS, Problem, Sources

# Recognising more parts than this takes longer than anyone would wait.
MOST_STEPS = 2_000


def under_assumptions(problem: Problem) -> Solution | None:
    """The query's formula, if it has one only under the assumptions: from the data at hand, or from experiments."""
    if not problem.assumptions:
        return None
    for sources in (problem.sources, ALL_EXPERIMENTS):
        with suppress(DoalgError):
            if isinstance(own := solve(problem._replace(sources=sources)), Solution):
                return own if cited_in(part.reduction for part in (own, *own.lemmas)) else None
    return None


def prove_claim(problem: Problem, formula: Formula, assumed: Solution | None) -> tuple[Chain, ...] | None:
    """A proof that the kernel has checked, or None: the claim may still be true. It may begin as `assumed` does."""
    graph, query = problem.graph, problem.query
    formula = formula_of(formula.formula, formula.where, free_symbols(query))
    attempts = [partial(_as_identified, Problem(graph, query)), partial(_by_recognition, graph, query)]
    if contains(formula.formula, Ratio) and (used := _sources_of(formula)):
        attempts.append(partial(_as_identified, Problem(graph, query, Sources(used))))
    if assumed:
        attempts.append(partial(_beyond, problem, assumed))
    for attempt in attempts:
        with suppress(DoalgError):
            if chains := attempt(formula):
                check_equality(problem, formula, chains)
                return chains
    return None


def _as_identified(problem: Problem, formula: Formula) -> tuple[Chain, ...] | None:
    """By doalg's own formula from the problem's sources, if the claim's differs from it at most by Bayes' rule."""
    own = solve(problem, TRIAL_BUDGET)
    if not isinstance(own, Solution):
        return None
    if shape(own.formula.formula) == shape(formula.formula):
        return own.proof(problem.graph)
    if in_joints(own.formula.formula) != in_joints(formula.formula):
        return None
    *lemmas, last = own.proof(problem.graph)
    return *lemmas, Chain(last.start, (*last.steps, Step("probability", (), formula.formula, "Bayes' rule")))


def _sources_of(formula: Formula) -> tuple[Term, ...]:
    """The laws that a formula reads. A variable that it has at one literal throughout, as S=1, stays there."""
    used = [term for term in terms(formula.formula) if is_ordinary(term)]
    values = Counter(event.var for event in {event for term in used for event in term.events})

    def general(events: Events) -> Events:
        return tuple(bare(event.var) if event.symbol or values[event.var] > 1 else event for event in events)

    return tuple(dict.fromkeys(Term(general(term.of), general(term.given), general(term.do)) for term in used))


def _beyond(problem: Problem, assumed: Solution, formula: Formula) -> tuple[Chain, ...] | None:
    """From the query to doalg's formula by the assumptions, and on from there without them."""
    *lemmas, own = assumed.proof(problem.graph)
    chain = Derivation.continuing(problem.graph, own)
    # A paper writes E[X | z] for a binary X as often as P(X=1 | z).
    means = {term.of[0].var for term in terms(formula.formula) if term.mean} & declared(problem.assumptions, "binary")
    for term in subtrees(chain.line, Term):
        if len(term.of) == 1 and term.of[0].var in means and term.of[0].value == 1:
            assuming(problem, chain, "indicator", term)
    if multiplied_out(chain.line) == multiplied_out(formula.formula):
        chain.rearrange(formula.formula)
    elif not assumed.formula.where and (rest := _by_recognition(problem.graph, chain.line, formula)):
        chain.steps += rest[0].steps
    return *lemmas, Chain(problem.query, tuple(chain.steps))


def _by_recognition(graph: Diagram, query: Expr, formula: Formula) -> tuple[Chain, ...] | None:
    """Collapse both sides as far as they go, and join the two derivations where they meet."""
    start = Chain(query, ())
    if any(term.counterfactual or term.policies for term in terms(query)):
        if isinstance(found := reduce_query(graph, query, lambda term: core_of(graph, term)), Stuck):
            return None
        start = found[0]
    left, right = (Derivation(graph, with_distinct_terms(side)) for side in (start.end, formula.formula))
    parts = {part.name: part for part in formula.where}
    for chain in (left, right):
        while len(chain.steps) < MOST_STEPS and (ref := next(subtrees(chain.line, Ref), None)):
            chain.law("definition", ref, new=with_distinct_terms(unfolded(ref, parts)))
        chain.rearrange(distributed(chain.line))
        tidy(chain)
        while len(chain.steps) < MOST_STEPS and any(_recognised(chain, n) for _, n in [*places(chain.line)][::-1]):
            tidy(chain)
    if isinstance(left.line, Term) and isinstance(right.line, Term) and equal_by_rules(graph, left.line, right.line):
        left.connect(left.line, right.line)
    elif shape(left.line) != shape(right.line):
        for chain in (left, right):
            for term in filter(is_ordinary, subtrees(chain.line, Term)):
                chain.connect(term, reduced(graph, term))
    return (Chain(query, (*start.steps, *left.steps, *right.reversed_steps())),)


def _recognised(chain: Derivation, part: Expr) -> bool:
    """Replace `part` by the single term that it equals, if one law shows that, or take a step towards it."""
    match part:
        case Product(factors):
            return as_one_term(chain, part, (), factors)
        case _ if collapse(chain, part):
            return True
        case Ratio(Term(mean=False) as joint, Term(mean=False) as margin) if is_ordinary(joint):
            # A weight, as in P(y, x, z) / P(x | z), cancels against one factor of the chain rule.
            first = tuple(event for event in joint.of if event in margin.events and event not in margin.of)
            weight = joint._replace(of=margin.of, given=joint.given + first)
            if first and set(margin.of) < set(joint.of) and equal_by_rules(chain.graph, weight, margin):
                chain.connect(margin, weight)
                chain.law("chain rule", joint, *filter(None, (first, margin.of, without(joint.of, first + margin.of))))
                return True
    return False
