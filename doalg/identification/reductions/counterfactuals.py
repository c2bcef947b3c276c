"""Counterfactuals, reduced to ordinary terms: ctfID (Correa, Lee and Bareinboim 2021).

The copies that a query needs fall into districts. One in which no variable takes two values lives in a single
world, so it is an ordinary c-factor, and the rest is left to the identifier of ordinary terms.
"""

from collections.abc import Iterator
from contextlib import suppress

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import as_term, without
from doalg.calculus.world_laws import consistency, exclusion, factorising
from doalg.calculus.worlds import Worlds, WorldState, is_exogenous, linked
from doalg.errors import ProofError, QueryError
from doalg.expr.tree import ZERO, Event, Events, Expr, Ratio, Sum, Term, bare
from doalg.expr.walk import flattened, fresh, in_world, node_at, terms
from doalg.graph.diagram import Diagram
from doalg.graph.masks import around, mask_of, members, spread
from doalg.identification.cfactors import CFactors
from doalg.identification.failures import Conflict, value_text
from doalg.identification.frames import ancestral
from doalg.identification.hiding import Effort, hide
from doalg.render.display import display


class ConflictError(Exception):
    """Two worlds meet in one factor, so no experiment gives it."""

    def __init__(self, conflict: Conflict) -> None:
        self.conflict = conflict


def reduce_counterfactual(chain: Derivation, term: Term) -> None:
    """Rewrite a counterfactual probability, a part of the chain's line, in ordinary terms."""
    graph = chain.graph
    _require_possible(graph, term)
    # The population stays a condition of every term, and is never a subscript: the worlds are built without it.
    population = _population(graph, term)
    graph = graph.cut(out_of=[event.var for event in population]) if population else graph
    conditions = without(term.given, population)
    worlds = Worlds(graph, (), conditions + term.of)
    if certain := _certain(graph, term, worlds):
        return _reduce_each(chain, chain.law("implication", term, (certain,)))
    if (fewer := _without_idle_conditions(chain, term, worlds, population)) is not term:
        return reduce_counterfactual(chain, fewer)
    try:
        if not worlds.implied:
            return _factorise(chain, term, worlds, population)
    except ProofError:
        if not conditions:
            raise
    ratio = chain.law("conditioning", term, conditions)
    assert isinstance(ratio, Ratio)
    place = chain.place_of(ratio)
    reduce_counterfactual(chain, as_term(ratio.numerator))
    if node_at(chain.line, (*place, 0)) == ZERO:
        chain.law("cancel", node_at(chain.line, place))
    else:
        reduce_counterfactual(chain, as_term(ratio.denominator))
    return None


def _population(graph: Diagram, term: Term) -> Events:
    """The conditions on population nodes that are unconfounded roots, and that the term mentions nowhere else."""
    marked = [event for event in term.given if event.var in graph.population and not event.world]
    names = [event.var for event in flattened(term.events)] if marked else []
    return tuple(event for event in marked if names.count(event.var) == 1 and is_exogenous(graph, event.var))


def reduce_mean(chain: Derivation, term: Term) -> bool:
    """Write a counterfactual mean with do(), if its conditions are of its own world. That keeps it a mean."""
    world = term.of[0].world
    given = in_world(term.given, world)
    names = [event.var for event in term.of + given + world]
    if len(set(names)) < len(names) or any(setting.nested for setting in world):
        return False
    try:
        exclusion(chain.graph, term, (term.of, given))
    except ProofError:
        return False
    chain.law("single world", _restate(chain, term, term.of, given))
    return True


def _reduce_each(chain: Derivation, expr: Expr) -> None:
    for term in terms(expr):
        reduce_counterfactual(chain, term)


def _restate(chain: Derivation, term: Term, of: Events, given: Events) -> Term:
    """Change subscripts, by the simplest law that allows it."""
    if (of, given) == (term.of, term.given):
        return term
    law = "unnesting"
    if not any(event.nested for event in flattened(term.events)):
        law = "consistency"
        with suppress(ProofError):
            exclusion(chain.graph, term, (of, given))
            law = "exclusion"
    return as_term(chain.law(law, term, of, given, new=term._replace(of=of, given=given)))


def _require_possible(graph: Diagram, term: Term) -> None:
    for event, value in Worlds(graph, (), term.given).implied:
        if event.within(()) != value:
            verdict = "is impossible" if not (event.symbol or value.symbol) else "can be impossible"
            raise QueryError(
                f"The condition of {display(term)} {verdict}: the rest of it makes {value_text(value)}, "
                f"against {value_text(event)}. Drop one of the two, or give them one value."
            )


def _certain(graph: Diagram, term: Term, joint: Worlds) -> Event | None:
    """An outcome whose value the other events fix."""
    if not joint.implied:
        return None
    for i, event in enumerate(term.of):
        others = Worlds(graph, (event,), term.given + term.of[:i] + term.of[i + 1 :])
        if isinstance(others.value(others.state(event)), Event):
            return event
    return None


def _without_idle_conditions(chain: Derivation, term: Term, joint: Worlds, population: Events) -> Term:
    """Drop the conditions that repeat others, and those that bear on the outcomes only by their values.

    An outcome may draw on the value of every event, and a condition only on those of other conditions.
    """
    if not (conditions := without(term.given, population)):
        return term
    graph, given = joint.graph, tuple(dict.fromkeys(conditions))
    worlds = Worlds(graph, (), given)
    settled = {event: joint.minimal(event) for event in term.of} | {event: worlds.minimal(event) for event in given}
    noise = {event: Worlds(graph, (settled[event],)).noise() for event in settled}
    repeats = tuple(event for event, _ in worlds.implied)
    near, idle = set().union(*(noise[event] for event in term.of)), without(given, repeats)
    while bearing := tuple(event for event in idle if linked(graph, noise[event], near)):
        near.update(*(noise[event] for event in bearing))
        idle = without(idle, bearing)
    if not (idle or repeats) and given == conditions:
        return term
    of, kept, idle = (
        tuple(dict.fromkeys(settled[event] for event in events))
        for events in (term.of, without(given, idle + repeats), idle)
    )
    term = _restate(chain, term, of, kept + idle + population)
    return as_term(chain.law("factorising", term, of + kept + population, idle + population)) if idle else term


class _Copies(CFactors):
    """The copies that a term needs, as masks over their variables."""

    def __init__(self, graph: Diagram, term: Term, worlds: Worlds) -> None:
        self.frame = ancestral(graph, [event.var for event in flattened(term.events)])
        super().__init__(self.frame.masks)
        self.worlds = worlds
        bit = {graph.index[name]: i for name, i in self.frame.bits.items()}
        # For each variable and each value or copy of it: the variables that are it, or read it.
        self.uses: dict[int, dict[WorldState, int]] = {}
        self.home: dict[int, Events] = {}
        for world, states in worlds.states.items():
            for node in states.keys() - worlds.settings[world].keys():
                self.home.setdefault(bit[node], world)
                for used in (node, *graph.edges.parents[node]):
                    users = self.uses.setdefault(bit[used], {})
                    state = worlds.value(states[used])
                    users[state] = users.get(state, 0) | 1 << bit[node]
        self.nodes = mask_of(self.home)
        self.divided = {node: list(users.values()) for node, users in sorted(self.uses.items()) if len(users) > 1}

    def clashes(self, nodes: int) -> Iterator[int]:
        """The variables that take two values in the factor of `nodes`."""
        return (node for node, users in self.divided.items() if sum(1 for mask in users if mask & nodes) > 1)

    def conflict(self, hidden: int) -> int:
        """A district that spans two worlds, or 0."""
        left = self.nodes & around(mask_of(self.divided), self.children) | self.nodes & mask_of(self.divided)
        while left:
            district = self.district(left & -left, self.nodes, hidden)
            if next(self.clashes(district), None) is not None:
                return district
            left &= ~district
        return 0

    def state(self, node: int, group: int) -> WorldState:
        return next(state for state, users in self.uses[node].items() if users & group)

    def groups(self, shown: int, conditions: int) -> list[int]:
        """Few sets of districts, each in one world, that meet in few variables."""
        hidden, works = self.frame.masks.latent, Effort().test(self.nodes.bit_count(), self.conflict)
        if district := self.conflict(hidden):
            raise ConflictError(self.explain(district))
        if next(self.clashes(self.nodes), None) is None:
            return [self.nodes]
        districts = self.districts(self.nodes, hide(self.nodes & ~(shown | hidden), hidden, works))
        # What precedes the conditions joins them first, so that it is normalised with them.
        before = spread(conditions, self.parents, self.nodes)
        groups: list[int] = []
        for district in sorted(districts, key=lambda nodes: (not nodes & conditions, not nodes & before)):
            fits = (i for i, group in enumerate(groups) if next(self.clashes(group | district), None) is None)
            if (i := next(fits, None)) is None:
                groups.append(district)
            else:
                groups[i] |= district
        return groups

    def explain(self, district: int) -> Conflict:
        masks, node = self.frame.masks, next(self.clashes(district))
        shown = district & ~masks.latent
        values = tuple(s for s, users in self.uses[node].items() if users & district and isinstance(s, Event))
        conflict = Conflict("conflict", masks.named(shown), masks.names[node], values[:2])
        if not any(setting.nested for world in self.worlds.settings for setting in world):
            return conflict
        copies = {n: [users for users in self.uses[n].values() if users >> n & 1] for n in members(shown)}
        # A witness passes its value on in two worlds: each of two copies has a user other than itself.
        if recanting := [n for n in copies if sum(users != 1 << n for users in copies[n]) > 1]:
            return conflict._replace(kind="recanting witness", witness=masks.names[recanting[0]])
        if any(len(each) > 1 for each in copies.values()):
            return conflict
        return conflict._replace(kind="recanting district")


def _factorise(chain: Derivation, whole: Term, worlds: Worlds, population: Events) -> None:
    """Split the term into single worlds. Raises ProofError, before any step, if its conditions span them."""
    graph, term = worlds.graph, whole._replace(given=without(whole.given, population))
    copies = _Copies(graph, term, worlds)
    frame, names = copies.frame, copies.frame.masks.names
    conditions = frame.mask(term.given)
    groups = copies.groups(frame.mask(tuple(flattened(term.events))), conditions)
    taken = chain.taken(whole)
    # Where two groups meet in a copy that no event observes, its value is summed over.
    inputs = [around(group, copies.parents) & ~group for group in groups]
    meeting = [
        (node, copies.state(node, g)) for g, nodes in zip(groups, inputs, strict=True) for node in members(nodes)
    ]
    unobserved = sorted({(node, state) for node, state in meeting if isinstance(state, int)})
    values = {copy: fresh(bare(names[node]), taken) for node, copy in unobserved}

    def world(nodes: int, group: int) -> Events:
        states = [copies.state(node, group) for node in members(nodes)]
        return tuple(state if isinstance(state, Event) else values[state] for state in states)

    new = tuple(e.within(copies.home[frame.bits[e.var]]) for e in values.values())
    outcomes = term.of + new
    # Each event moves to the world that sets its group's parents. A condition needs only those that are above it.
    of, given, sets = list[Event](), list[Event](), list[Events]()
    for group, nodes in zip(groups, inputs, strict=True):
        early = around(spread(conditions & group, copies.parents, group), copies.parents) & nodes
        own = [e.within(world(nodes, group)) for e in outcomes if frame.mask((e,)) & group]
        known = [e.within(world(early, group)) for e in term.given if frame.mask((e,)) & group]
        of, given, sets = of + own, given + known, [*sets, tuple(own + known)]
    if term.given:
        # These two raise if the conditions do not allow the steps below, and the chain is then still unchanged.
        consistency(graph, Term(outcomes, term.given), (tuple(of), tuple(given)))
        factorising(graph, Term(tuple(of), tuple(given)), tuple(sets))

    # Sum over where the groups meet, split them apart, and write each with do().
    joint = chain.law("total probability", whole, outcomes)
    term = _restate(chain, as_term(joint.body if isinstance(joint, Sum) else joint), tuple(of), (*given, *population))
    for factor in list(terms(chain.law("factorising", term, *(events + population for events in reversed(sets))))):
        shared = factor.of[0].world
        factor = _restate(chain, factor, factor.of, in_world(factor.given, shared))
        chain.law("single world", factor)
