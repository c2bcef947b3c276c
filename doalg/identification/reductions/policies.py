"""Conditional and stochastic policies, reduced to ordinary terms (Pearl 2009, section 4.2; Tian 2008).

The effect of a policy is that of fixed actions, jointly with what the policy reads, averaged with its weights:
P(y | π) = Σ_{x,z} π(x | z) P(y, z | do(x)). A conditional effect is a ratio of two such sums.
"""

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import as_term, without
from doalg.calculus.policy_laws import acting
from doalg.expr.tree import Event, Events, Ratio, Sum, Term, bare
from doalg.expr.walk import Place, free_symbols, fresh, node_at, terms
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.identification.cores import reduced
from doalg.identification.reductions.natural_values import reads_natural_values, sum_over_natural_values


def affected(graph: Diagram, term: Term, events: Events) -> Events:
    """Those of the `events` that the term's policies can change."""
    actions = graph.numbers(policy.of.var for policy in term.policies)
    below = closure(actions, graph.edges.children, avoid=graph.numbers_of(term.do))
    return tuple(event for event in events if graph.index[event.var] in below)


def reduce_policy(chain: Derivation, term: Term) -> None:
    """Take a step towards ordinary terms. Where it can, the chance of the conditions cancels: data may lack it."""
    graph = chain.graph
    if reads_natural_values(graph, term):
        if moved := tuple(event for event in term.given if acting(graph, term._replace(of=(event,), given=()))):
            chain.law("conditioning", term, moved)
        else:
            sum_over_natural_values(chain, term)
    elif not term.given:
        _sum_over_actions(chain, term)
    elif not (moved := affected(graph, term, term.given)):
        _within_conditions(chain, term)
    elif screened := _screened(graph, term):
        _screen(chain, term, screened)
    else:
        chain.law("conditioning", term, moved)


def _summed(graph: Diagram, term: Term, taken: set[Event]) -> Events:
    """A new symbol for each variable that the acting policies set or read, and the term lacks."""
    touched = {event.var for policy in acting(graph, term) for event in (policy.of, *policy.reads)}
    new = graph.in_order(touched - {event.var for event in term.events})
    return tuple(fresh(bare(name), taken) for name in new)


def _sum_over_actions(chain: Derivation, term: Term) -> Term:
    return next(terms(chain.law("policy", term, _summed(chain.graph, term, chain.taken(term)))))


def _as_ratio(chain: Derivation, term: Term) -> tuple[Term, Term]:
    """Write the conditional as a ratio of two sums over actions, and give the ordinary term of each."""
    ratio = chain.law("conditioning", term, term.given)
    assert isinstance(ratio, Ratio)
    return _sum_over_actions(chain, as_term(ratio.numerator)), _sum_over_actions(chain, as_term(ratio.denominator))


def _cancel(chain: Derivation, place: Place) -> None:
    if isinstance(numerator := node_at(chain.line, (*place, 0)), Sum):
        chain.law("factor out", numerator)
    chain.law("cancel", node_at(chain.line, place))


def _within_conditions(chain: Derivation, term: Term) -> None:
    """P(y | π, c) = Σ_{x,z} π(x | z) P(y, z | do(x), c), where no policy affects C."""
    place = chain.place_of(term)
    joint, margin = _as_ratio(chain, term)
    _, conditions = terms(chain.law("chain rule", joint, term.given, without(joint.of, term.given)))
    chain.connect(conditions, Term._make(margin))
    _cancel(chain, place)


def _screened(graph: Diagram, term: Term) -> Term | None:
    """The ordinary term that this one equals, if its conditions screen the outcomes off from the policies."""
    policies = acting(graph, term)
    reads = {event.var for policy in policies for event in policy.reads}
    if policies != acting(graph, term._replace(of=())) or any(event.var in reads for event in term.of):
        return None
    summed = _summed(graph, term, set(free_symbols(term)))
    actions = tuple(event for event in summed if any(event.var == policy.of.var for policy in policies))
    core = reduced(graph, Term(term.of, term.given + without(summed, actions), term.do + actions))
    return core if set(core.events).isdisjoint(summed) else None


def _screen(chain: Derivation, term: Term, screened: Term) -> None:
    place = chain.place_of(term)
    joint, margin = _as_ratio(chain, term)
    outcomes, _ = terms(chain.law("chain rule", joint, margin.of, term.of))
    chain.connect(outcomes, screened)
    _cancel(chain, place)
