"""Policies, reduced to ordinary terms (Pearl 2009, section 4.2; Tian 2008)."""

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import as_term, without
from doalg.calculus.worlds import acting
from doalg.expr.tree import Events, Ratio, Sum, Term, bare
from doalg.expr.walk import fresh, node_at, terms
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure


def affected(graph: Diagram, term: Term, events: Events) -> Events:
    """Those of the `events` that the term's policies can change."""
    actions = graph.numbers(policy.of.var for policy in term.policies)
    below = closure(actions, graph.edges.children, avoid=graph.numbers(event.var for event in term.do))
    return tuple(event for event in events if graph.index[event.var] in below)


def reduce_policy(chain: Derivation, term: Term) -> None:
    """Take a step towards ordinary terms. A condition that no policy affects stays a condition."""
    if not term.given:
        _sum_over_actions(chain, term)
    elif moved := affected(chain.graph, term, term.given):
        chain.law("conditioning", term, moved)
    else:
        _within_conditions(chain, term)


def _sum_over_actions(chain: Derivation, term: Term) -> Term:
    graph, taken = chain.graph, chain.taken(term)
    touched = {event.var for policy in acting(graph, term) for event in (policy.of, *policy.reads)}
    new = graph.named(graph.numbers(touched - {event.var for event in term.events}))
    return next(terms(chain.law("policy", term, tuple(fresh(bare(name), taken) for name in new))))


def _within_conditions(chain: Derivation, term: Term) -> None:
    """The chance of the conditions cancels, so the data need not give it."""
    place = chain.place_of(term)
    ratio = chain.law("conditioning", term, term.given)
    assert isinstance(ratio, Ratio)
    margin = _sum_over_actions(chain, as_term(ratio.denominator))
    joint = _sum_over_actions(chain, as_term(ratio.numerator))
    _, first = terms(chain.law("chain rule", joint, term.given, without(joint.of, term.given)))
    chain.connect(first, Term._make(margin))
    if isinstance(numerator := node_at(chain.line, (*place, 0)), Sum):
        chain.law("factor out", numerator)
    chain.law("cancel", node_at(chain.line, place))
