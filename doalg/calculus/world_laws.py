"""The laws of counterfactuals: consistency, exclusion restrictions and independences (Correa and Bareinboim 2025).

Unlike the laws of probability they depend on the graph, so each is checked in its parallel worlds.
"""

from collections.abc import Callable
from itertools import combinations

from doalg.calculus.laws import as_term, is_ordinary, only, require, total_probability, without
from doalg.calculus.policy_laws import natural_policy, policy
from doalg.calculus.worlds import (
    Copies,
    Worlds,
    WorldState,
    always_possible,
    are_independent,
    is_exogenous,
    linked,
    may_be_given,
)
from doalg.errors import ProofError
from doalg.expr.tree import ONE, ZERO, Event, Events, Expr, Same, Sum, Term, product, summed
from doalg.expr.walk import factual, in_world, substitute
from doalg.graph.diagram import Diagram


def without_actions(expr: Expr) -> Term:
    term = as_term(expr)
    require(not (term.do or term.policies), "it applies to a term without do()")
    return term


def _probability(expr: Expr) -> Term:
    term = without_actions(expr)
    require(not term.mean, "it applies to a probability")
    return term


def _restated(graph: Diagram, expr: Expr, args: tuple[Events, ...], observing: bool) -> Term:
    term = without_actions(expr)
    require(len(args) == 2 and args[0], "it takes the new outcomes and the new conditions")
    copies: Copies = {}

    def facts(events: Events) -> set[tuple[WorldState, Event]]:
        worlds = Worlds(graph, events, events if observing else (), copies)
        stated = {(worlds.state(event), event.within(())) for event in events}
        return {(state, value) for state, value in stated if state != value}

    of, given = args
    require(facts(term.given) == facts(given), "the new conditions are other events")
    if term.mean:
        # Where the conditions hold, the two must be one variable. Its symbol is only a placeholder.
        worlds = Worlds(graph, term.of + of, term.given if observing else (), copies)
        states = [worlds.value(worlds.state(event)) for event in term.of + of]
        require(states[1:] == states[:1], "the new outcome is another variable")
        return Term((term.of[0].within(of[0].world),), given, mean=True)
    require(facts(term.given + term.of) == facts(given + of), "the new outcomes are other events")
    return Term(of, given)


def exclusion(graph: Diagram, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """Y_{x,z} = Y_x when every directed path from Z to Y passes through X."""
    return _restated(graph, expr, args, observing=False)


def consistency(graph: Diagram, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """Where Z_x = z, Y_x = Y_{x,z}. With a nested subscript this is unnesting: Y_{Z_x} = Y_z."""
    return _restated(graph, expr, args, observing=True)


def implication(graph: Diagram, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """An outcome whose value the other events fix is certain or impossible. So X_x = x."""
    term, [event, *more] = _probability(expr), only(args)
    require(event in term.of and not more, "it takes one of the term's outcomes")
    place = term.of.index(event)
    rest = term.of[:place] + term.of[place + 1 :]
    worlds = Worlds(graph, (event,), term.given + rest)
    fixed, value = worlds.value(worlds.state(event)), event.within(())
    if not isinstance(fixed, Event):
        raise ProofError(f"the other events do not fix {event.var}")
    if fixed == value:
        test: Expr = ONE
    else:
        test = Same(value, fixed) if value.symbol or fixed.symbol else ZERO
    if not rest:
        return test
    others = Term(rest, term.given)
    if isinstance(test, Same):
        # The rest counts only where the two are equal, so it may use one of them throughout.
        others = as_term(substitute(others, {value: fixed} if value.symbol else {fixed: value}))
        if others.given != term.given and not always_possible(graph, others.given):
            others = others._replace(given=term.given)
    return product([test, others])


def factorising(graph: Diagram, expr: Expr, groups: tuple[Events, ...]) -> Expr:
    """P(a, b | c, d) = P(a | c) P(b | d) when the groups {a, c} and {b, d} share no noise.

    An unconfounded root that is a condition in every group is a constant there, so its noise does not count.
    """
    term = _probability(expr)
    require({event for group in groups for event in group} == set(term.events), "the groups must be the term's events")
    common = set(term.given).intersection(*groups)
    constants = graph.numbers(event.var for event in common if not event.world and is_exogenous(graph, event.var))
    noises = [Worlds(graph, group).noise() - constants for group in groups]
    require(not any(linked(graph, a, b) for a, b in combinations(noises, 2)), "two of the groups share noise")
    return product(Term(of, without(group, of)) for group in groups if (of := without(group, term.given)))


def standardisation(graph: Diagram, expr: Expr, blocks: tuple[Events, ...]) -> Expr:
    """E[Y_x | c] = Σ_{l,m} E[Y_x | l, m_z, c] P(m_z | l, c) P(l | c): total probability, over blocks in any worlds."""
    term, new = without_actions(expr), sum(blocks, ())
    require(blocks and all(blocks), "it takes lists of new events")
    # With a single block, total probability conditions on nothing new, and still sees to the symbols.
    joint = total_probability(term._replace(mean=False), (term.of + new,))
    require(may_be_given(graph, term.given + new), "it would condition on events that may be impossible")
    weights, given = [], term.given
    for block in blocks:
        weights.append(Term(block, given))
        given += block
    over = joint.over if isinstance(joint, Sum) else ()
    return summed(over, product([term._replace(given=given), *reversed(weights)]))


def independence(graph: Diagram, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """E[Y_x | z, c] = E[Y_x | w, c] when Y_x ⊥ Z, W | C.

    It takes the outcomes, the conditions that go or come, and those that stay.
    """
    term = without_actions(expr)
    require(len(args) == 3, "it takes the three sides of an independence")
    of, moved, kept = args
    require(set(of) == set(term.of), "the independence is not of the term's outcomes")
    require(set(kept) == set(without(term.given, moved)), "the independence is not given the conditions that stay")
    require(are_independent(graph, of, moved, kept), "the graph does not imply the independence")
    new = without(moved, term.given)
    require(not new or may_be_given(graph, new + kept), "it would condition on events that may be impossible")
    return term._replace(given=new + kept)


def single_world(graph: Diagram, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """P(Y_x = y | Z_x = z) = P(y | do(x), z), which is what do() means."""
    term = without_actions(expr)
    world = term.of[0].world
    require(not args and all(event.world == world for event in term.events), "the events must share one world")
    require(not any(event.nested for event in world), "the world must not be nested")
    of, given = factual(term.of), factual(term.given)
    return Term(of, given, world, term.mean)


def subscripts(graph: Diagram, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """P(y | do(x), z) = P(Y_x = y | Z_x = z): `single_world`, the other way."""
    term = as_term(expr)
    require(is_ordinary(term), "it applies to an ordinary term")
    of, given = in_world(term.of, term.do), in_world(term.given, term.do)
    return Term(of, given, mean=term.mean)


WORLD_LAWS: dict[str, Callable[[Diagram, Expr, tuple[Events, ...]], Expr]] = {
    "exclusion": exclusion,
    "consistency": consistency,
    "unnesting": consistency,
    "implication": implication,
    "factorising": factorising,
    "standardisation": standardisation,
    "independence": independence,
    "single world": single_world,
    "subscripts": subscripts,
    "policy": policy,
    "natural policy": natural_policy,
}
