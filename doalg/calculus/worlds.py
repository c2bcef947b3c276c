"""Parallel worlds that share their noise, and the laws of counterfactuals and policies that rest on them.

Follows the ancestral multi-world network of Correa and Bareinboim (2025). Two copies of a variable whose
parents take the same values are one variable.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import combinations

from doalg.calculus.laws import as_term, is_ordinary, only, require, total_probability, without
from doalg.errors import ProofError
from doalg.expr.tree import ONE, ZERO, Event, Events, Expr, Policy, Same, Sum, Term, bare, product, summed
from doalg.expr.walk import factual, flattened, in_world, substitute, terms
from doalg.graph.diagram import Diagram
from doalg.graph.edges import Edges, closure
from doalg.graph.reach import breadth_first

# What a node is in a world: a known value, or the number of a copy, which is a function of the noise.
WorldState = Event | int
Copies = dict[tuple[int, tuple[WorldState, ...]], int]


def _depth(world: Events) -> int:
    return max((1 + _depth(event.world) for event in world if event.nested), default=0)


class Worlds:
    """The copies that `events` depend on. Each of the `known` events puts its value in place of its copy.

    Numbers mean the same in two instances that share `copies`.
    """

    def __init__(self, graph: Diagram, events: Events, known: Events = (), copies: Copies | None = None) -> None:
        self.graph = graph
        self.copies: Copies = {} if copies is None else copies
        self.settings: dict[Events, dict[int, Event]] = {}
        self.needed: dict[Events, set[int]] = {}
        self.states: dict[Events, dict[int, WorldState]] = {}
        self.values: dict[int, Event] = {}
        # The known events whose variable has a value already, each with that value.
        self.implied: list[tuple[Event, Event]] = []
        self._demand(events + known)
        worlds = sorted(self.needed, key=_depth)
        for node in sorted(set().union(*self.needed.values())):
            for world in worlds:
                if node in self.needed[world]:
                    self.states[world][node] = self._state(node, world)
            for event in known:
                if event.var == graph.nodes[node]:
                    if isinstance(state := self.value(self.states[event.world][node]), Event):
                        self.implied.append((event, state))
                    else:
                        self.values[state] = event.within(())

    def _demand(self, events: Iterable[Event]) -> None:
        pending = [(self.graph.index[event.var], event.world) for event in events]
        for node, world in pending:
            if world not in self.needed:
                self.settings[world] = {self.graph.index[event.var]: event for event in world}
                self.needed[world], self.states[world] = set(), {}
            if node not in self.needed[world]:
                self.needed[world].add(node)
                if (setting := self.settings[world].get(node)) is None:
                    pending += [(parent, world) for parent in self.graph.edges.parents[node]]
                elif setting.nested:
                    pending.append((node, setting.world))

    def _state(self, node: int, world: Events) -> WorldState:
        if setting := self.settings[world].get(node):
            return self.states[setting.world][node] if setting.nested else setting
        inputs = tuple([self.value(self.states[world][parent]) for parent in self.graph.edges.parents[node]])
        return self.copies.setdefault((node, inputs), len(self.copies))

    def value(self, state: WorldState) -> WorldState:
        return state if isinstance(state, Event) else self.values.get(state, state)

    def state(self, event: Event) -> WorldState:
        return self.states[event.world][self.graph.index[event.var]]

    def minimal(self, event: Event) -> Event:
        """The event with just the subscripts that reach it, the known values of its ancestors among them."""
        graph, start = self.graph, self.graph.index[event.var]
        settings, states = self.settings[event.world], self.states[event.world]
        if start in settings and settings[start].nested:
            return self.minimal(event.within(settings[start].world))

        def known(node: int) -> bool:
            return node in settings or (node != start and isinstance(self.value(states[node]), Event))

        world = []
        for node in filter(known, breadth_first([start], lambda n: () if known(n) else graph.edges.parents[n])):
            value = self.value(states[node])
            world.append(value if isinstance(value, Event) else self.minimal(settings[node]))
        return event.within(tuple(sorted(world, key=lambda setting: graph.index[setting.var])))

    def noise(self) -> set[int]:
        """The nodes whose own noise the events read."""
        return {node for world, nodes in self.needed.items() for node in nodes if node not in self.settings[world]}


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


def always_possible(graph: Diagram, events: Events) -> bool:
    """Whether the events can hold together at all values of their symbols.

    Equal values only ever make more copies one, so the worst case has one value for each variable with a symbol.
    """
    events = tuple(dict.fromkeys(events))
    repeats = tuple(event for event, value in Worlds(graph, (), events).implied if event.within(()) == value)
    events = without(events, repeats)
    loose = {event.var for event in flattened(events) if event.symbol}

    def worst(events: Events) -> Events:
        return tuple((bare(e.var) if e.var in loose and not e.nested else e).within(worst(e.world)) for e in events)

    values = Counter(event.var for event in {event.within(()) for event in flattened(events) if not event.nested})
    return all(values[event.var] == 1 for event, _ in Worlds(graph, (), worst(events)).implied)


def may_be_given(graph: Diagram, events: Events) -> bool:
    """Whether the events can always hold together, however few values their causes have.

    One variable in several worlds may not: if A is binary, B must equal B_{A=0} or B_{A=1}.
    """
    distinct = set(events)
    return len({event.var for event in distinct}) == len(distinct) and always_possible(graph, events)


def is_exogenous(graph: Diagram, name: str) -> bool:
    """Whether the node is an unconfounded root, so that setting it is the same as seeing it."""
    node = graph.index[name]
    return not (graph.edges.parents[node] or graph.edges.siblings[node])


def linked(graph: Diagram, first: set[int], second: set[int]) -> bool:
    """Whether two sets of nodes share noise."""
    return any(node in second or not second.isdisjoint(graph.edges.siblings[node]) for node in first)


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


def network(worlds: Worlds) -> Edges:
    """The graph of the copies. Those of one node share its noise, so they are joined as by a hidden common cause."""
    parents: list[list[int]] = [[] for _ in worlds.copies]
    children: list[list[int]] = [[] for _ in worlds.copies]
    siblings: list[list[int]] = [[] for _ in worlds.copies]
    of_node: dict[int, list[int]] = {}
    for (node, inputs), copy in worlds.copies.items():
        of_node.setdefault(node, []).append(copy)
        parents[copy] = [state for state in inputs if isinstance(state, int)]
        for parent in parents[copy]:
            children[parent].append(copy)
    for (node, _), copy in worlds.copies.items():
        sharing = (node, *worlds.graph.edges.siblings[node])
        siblings[copy] = [other for each in sharing for other in of_node.get(each, ()) if other != copy]
    return Edges(parents, children, siblings)


def are_independent(graph: Diagram, first: Events, second: Events, given: Events) -> bool:
    """Whether the variables are separated in the network of their worlds. One that is set is a constant."""
    worlds = Worlds(graph, first + second + given)
    a, b, c = ({s for s in map(worlds.state, events) if isinstance(s, int)} for events in (first, second, given))
    return network(worlds).separated(a - c, b - c, c)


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


def under_policies(graph: Diagram, term: Term) -> Diagram:
    """The graph after the term's actions, which must have no cycle. A natural value keeps its causes."""
    set_nodes = [event.var for event in term.do] + [policy.of.var for policy in term.policies if not policy.natural]
    cut = graph.cut(into=set_nodes).parts
    reading = [(e.var, policy.of.var) for policy in term.policies for e in policy.reads if e.var != policy.of.var]
    return Diagram(cut._replace(directed=[*cut.directed, *reading]))


def subscripts(graph: Diagram, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """The same, the other way."""
    term = as_term(expr)
    require(is_ordinary(term), "it applies to an ordinary term")
    of, given = in_world(term.of, term.do), in_world(term.given, term.do)
    return Term(of, given, mean=term.mean)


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
