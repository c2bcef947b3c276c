"""The laws that write the effect of a policy in fixed actions (Tian 2008; Richardson and Robins 2013)."""

from doalg.calculus.laws import as_term, is_ordinary, require, total_probability, without
from doalg.expr.tree import ONE, Event, Events, Expr, Policy, Sum, Term, product, summed
from doalg.expr.walk import terms
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure


def under_policies(graph: Diagram, term: Term) -> Diagram:
    """The graph after the term's actions, which must have no cycle. A natural value keeps its causes."""
    set_nodes = [event.var for event in term.do] + [policy.of.var for policy in term.policies if not policy.natural]
    cut = graph.cut(into=set_nodes).parts
    reading = [(e.var, policy.of.var) for policy in term.policies for e in policy.reads if e.var != policy.of.var]
    return Diagram(cut._replace(directed=[*cut.directed, *reading]))


def acting(graph: Diagram, term: Term) -> tuple[Policy, ...]:
    """The policies that reach the term's events."""
    changed = under_policies(graph, term)
    above = closure(changed.numbers_of(term.of + term.given), changed.edges.parents)
    return tuple(policy for policy in term.policies if changed.index[policy.of.var] in above)


def policy(graph: Diagram, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """P(y | do(X ~ π(Z))) = Σ_{x,z} π(x | z) P(y, z | do(x)) (Pearl 2009, section 4.2; Tian 2008).

    It takes a symbol for each variable that the acting policies set or read, and the term lacks.
    """
    term = as_term(expr)
    require(term.policies and not (term.mean or term.given), "it applies to P(y | a policy)")
    require(is_ordinary(term._replace(policies=())), "it applies to one world, with each variable once")
    policies, over = acting(graph, term), args[0] if len(args) == 1 else ()
    require(not any(p.natural for p in policies), "it applies to policies that read no natural value")
    touched = {event.var for p in policies for event in (p.of, *p.reads)} - {event.var for event in term.events}
    require(sorted(event.var for event in over) == sorted(touched), "it takes a symbol for each new variable")
    require(all(event.symbol and not event.world for event in over), "it sums over symbols")
    at = {event.var: event for event in term.events + over}
    settings = tuple(at[p.of.var] for p in policies)
    factors = [Policy(p.name, at[p.of.var], tuple(at[e.var] for e in p.reads), p.random) for p in policies]
    of = without(term.of + over, settings)
    return summed(over, product([*factors, Term(of, (), term.do + settings) if of else ONE]))


def after_actions(graph: Diagram, event: Event, actions: Events) -> Event:
    """The event in the world of those actions that are causes of it. Of a variable that is set, the natural value."""
    causes = closure(graph.edges.parents[graph.index[event.var]], graph.edges.parents)
    return event.within(tuple(action for action in actions if graph.index[action.var] in causes))


def natural_policy(graph: Diagram, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """P(y | do(A ~ π(A, W))) = Σ_{a,a′,w} π(a′ | a, w) P(y_{a′}, a, w) (Richardson and Robins 2013).

    For each state of the noise, just one set of fixed actions is what the policies choose under those very actions.
    It takes the values that are set, and then blocks as total probability does, which hold all that is read.
    """
    term, settings, blocks = as_term(expr), sum(args[:1], ()), args[1:]
    policies, fixed, events = acting(graph, term), term._replace(policies=()), sum(blocks, ())
    require(is_ordinary(fixed._replace(of=events)), "it applies to one world, with each variable once")
    require(not acting(graph, term._replace(of=())), "a policy affects a condition")
    require([e.var for e in settings] == [p.of.var for p in policies], "it takes a value for each acting policy")
    require(all(e.symbol and e not in events and not e.world for e in settings), "it sums over new symbols")
    require({e.var for e in settings}.isdisjoint(e.var for e in term.of), "a policy sets an outcome")
    seen = {event.var: event for event in term.events + events}
    factors: list[Expr] = []
    for each, setting in zip(policies, settings, strict=False):
        at = seen | {other.var: other for other in settings if other != setting}
        require(all(event.var in at for event in each.reads), "its blocks must hold what the policies read")
        factors.append(Policy(each.name, setting, tuple(at[event.var] for event in each.reads), each.random))
    actions = tuple(sorted(term.do + settings, key=lambda event: graph.index[event.var]))

    def placed(events: Events) -> Events:
        return tuple(after_actions(graph, e, term.do if e in term.given else actions) for e in events)

    whole = total_probability(fixed, blocks)
    factors += [Term(placed(part.of), placed(part.given), mean=part.mean) for part in terms(whole)]
    return summed((*(whole.over if isinstance(whole, Sum) else ()), *settings), product(factors))
