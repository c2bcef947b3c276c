"""Binary variables and monotone edges: an event in two worlds becomes events in one.

This gives the effect among compliers (Imbens and Angrist 1994), the probabilities of causation (Tian and Pearl 2000),
and whatever else reduces in the same way (compare Maiti, Plečko and Bareinboim 2025). It is not complete.
"""

from collections.abc import Iterator
from functools import partial
from itertools import permutations

from doalg.calculus.assumed import sides_of
from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import as_term, without
from doalg.calculus.linearity import multiplied_out
from doalg.calculus.monotonicity import at_most
from doalg.calculus.worlds import Worlds
from doalg.expr.tree import Event, Events, Expr, Term, bare
from doalg.expr.walk import free_symbols, fresh, node_at
from doalg.hypotheses import declared, of_kind, signs
from doalg.identification.algebra.sharing import divided_last
from doalg.identification.assuming.rewritten import Rewrite, assuming, by_law
from doalg.problem import Problem, treatments_of


def by_strata(problem: Problem, difference: Expr) -> Iterator[Rewrite]:
    """A contrast within a stratum, as a contrast of everybody. Raises ProofError unless it is of two terms."""
    first, second = sides_of(difference)
    two_valued, settings = declared(problem.assumptions, "binary"), treatments_of(difference)
    shared = [event for event in first.events if event in second.events and event.value is not None]
    for name in sorted(two_valued):
        stratum = tuple(event for event in shared if event.var == name)
        if stratum and (name in settings or stratum[1:]):
            yield partial(_over_everybody, problem, difference, stratum)


def _over_everybody(problem: Problem, difference: Expr, stratum: Events, chain: Derivation) -> None:
    """Among compliers, Y_{X=1} is Y_{Z=1}; among the treated, it is Y."""
    place, worlds = chain.place_of(difference), {event.within(()): event.world for event in stratum}

    def reached(event: Event) -> Event:
        if event in stratum:
            return event
        return event.within(tuple(each for setting in event.world for each in worlds.get(setting, (setting,))))

    for term in sides_of(difference):
        if (of := tuple(map(reached, term.of))) != term.of:
            chain.law("consistency", term, of, term.given)
    assuming(problem, chain, "principal strata", node_at(chain.line, place), stratum)


def by_cases(problem: Problem, term: Term) -> Iterator[Rewrite]:
    """The rewritings of a counterfactual term that binary variables and monotone edges allow, likeliest first."""
    if not term.counterfactual or term.do or term.policies:
        return
    two_valued = declared(problem.assumptions, "binary") & treatments_of(term)
    if pair := _ordered_pair(problem, term):
        yield from (partial(_in_order, problem, term, pair, kept) for kept in reversed(pair))
        return
    if signs(problem.assumptions):
        yield from _towards_a_pair(problem, term)
    for event in term.given + term.of:
        if event.var in two_valued and event.value is not None:
            yield by_law(problem, "complement", term, (event,))


def by_values(problem: Problem, term: Term) -> Iterator[Rewrite]:
    """The other laws need values, so a binary variable's symbol is taken at 1 and at 0; first, one that is set."""
    if term.counterfactual or of_kind(problem.assumptions, "parallel"):
        two_valued, settings = declared(problem.assumptions, "binary"), treatments_of(term)
        symbols = [event for event in free_symbols(term) if event.var in two_valued]
        if symbols:
            yield by_law(problem, "values", term, (min(symbols, key=lambda event: event.var not in settings),))


def _towards_a_pair(problem: Problem, term: Term) -> Iterator[Rewrite]:
    """Monotonicity needs both copies of a variable among the outcomes of a probability."""
    settings = treatments_of(term)
    if term.mean:
        yield lambda chain: chain.law("expectation", term, (fresh(bare(term.of[0].var), chain.taken(term)),))
        return
    # What no action affects stays a condition, as may the treatment that a unit took.
    affected = set(problem.graph.descendants(settings))
    moved = tuple(event for event in term.given if event.world or event.var in affected)
    outcomes = tuple(event for event in moved if event.world or event.var not in settings)
    for events in filter(None, dict.fromkeys([outcomes, moved])):
        yield partial(_as_ratio, term, events)
    if not outcomes and (unseen := _unseen_copy(problem, term)):
        yield by_law(problem, "cases", term, (unseen,))


def _as_ratio(term: Term, events: Events, chain: Derivation) -> None:
    """A mean is divided once, not at each value. Linearity allows that only until both halves are differences."""
    chain.law("conditioning", term, events)
    if multiplied_out(line := divided_last(chain.line)) == multiplied_out(chain.line):
        chain.rearrange(line)


def _ordered_pair(problem: Problem, term: Term) -> tuple[Event, Event] | None:
    """Two outcomes of one variable, the first of which is never the larger."""
    for pair in permutations([event for event in term.of if event.value is not None], 2):
        if pair[0].var == pair[1].var and at_most(problem, *pair, without(term.events, pair)):
            return pair
    return None


def _in_order(problem: Problem, term: Term, pair: tuple[Event, Event], kept: Event, chain: Derivation) -> None:
    """The other outcomes first take the pair's values as subscripts, since one of the two is about to go."""
    worlds, settled = Worlds(problem.graph, (), term.events), set(problem.graph.descendants(kept.var))
    of = tuple(worlds.minimal(event) if event.var in settled and event not in pair else event for event in term.of)
    if of != term.of:
        term = as_term(chain.law("consistency", term, of, term.given))
    assuming(problem, chain, "monotonicity", term, pair, (kept,))


def _unseen_copy(problem: Problem, term: Term) -> Event | None:
    """A measured binary variable that the term needs in two ordered worlds, and does not observe in this one."""
    graph, worlds = problem.graph, Worlds(problem.graph, (), term.events)
    names = declared(problem.assumptions, "binary").intersection(effect for _, effect in signs(problem.assumptions))
    for node in sorted(graph.numbers(names - graph.latent)):
        homes = [world for world, states in worlds.states.items() if node in states.keys() - worlds.settings[world]]
        copies = {worlds.states[world][node]: Event(graph.nodes[node], value=1, world=world) for world in homes}
        for low, high in permutations(copies, 2):
            unseen = [copies[state] for state in (low, high) if isinstance(worlds.value(state), int)]
            if unseen and at_most(problem, copies[low], copies[high], term.events):
                return worlds.minimal(unseen[0])
    return None
