"""The facts about the graph that a proof uses, in potential outcomes (Malinsky, Shpitser and Richardson 2019).

Rule 1 uses an independence within one world, and rule 2 an exchangeability. Rule 3 uses an exclusion restriction,
except for an action that causes a condition: there it is rule 2 and then rule 1.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from doalg.calculus.laws import without
from doalg.calculus.proof import Chain, Step
from doalg.calculus.worlds import Worlds
from doalg.errors import listed
from doalg.expr.tree import Event, Events, Term
from doalg.expr.walk import flattened, terms
from doalg.graph.edges import closure
from doalg.identification.failures import variable_text
from doalg.identification.indicators import indicators_of, is_exogenous
from doalg.problem import Problem, treatments_of

# A list in a sentence stops after this many items; the proof has them all.
MOST_LISTED = 40
# The kinds of independence. The first three are about an indicator of that kind.
SAMPLING = ("transport", "selection", "missing data")
KINDS = (*SAMPLING, "exchangeability", "independence")


class Independent(NamedTuple):
    """The variables of the `groups`, each in its world, are independent given those of `given`."""

    groups: tuple[Events, ...]
    given: Events = ()

    def __str__(self) -> str:
        return " ⊥ ".join(map(_variables, self.groups)) + (f" | {_variables(self.given)}" if self.given else "")


def _variables(events: Events) -> str:
    shown = ", ".join(map(variable_text, events[:MOST_LISTED]))
    return f"{shown}, …" if len(events) > MOST_LISTED else shown


class Exclusion(NamedTuple):
    """Every directed path from one of `causes` to one of `effects` passes one of `mediators`."""

    causes: tuple[str, ...]
    effects: tuple[str, ...]
    mediators: tuple[str, ...]

    def __str__(self) -> str:
        causes, effects, mediators = (listed(names, MOST_LISTED) for names in self)
        through = f"at least one of {mediators}" if self.mediators[1:] else mediators
        return f"any effect of {causes} on {effects} goes through {through}"


class Premises:
    """The proof of a query, read for what it uses. Each list is lazy, since a large proof has long ones."""

    def __init__(self, problem: Problem, chains: Sequence[Chain]) -> None:
        graph, query, sources = problem.graph, problem.query, problem.sources.listed
        self._graph = graph
        self._indicators = indicators_of(problem)
        conditions = self._indicators.nodes.union(event.var for term in terms(query) for event in term.given)
        ever_set = treatments_of(query).union(event.var for source in sources for event in source.do)
        # A proof may write do(T=0) for T=0. Nobody sets a population, so the premises keep it a condition.
        self._contexts = {name for name in conditions - ever_set if is_exogenous(graph, name)}
        self._claims: dict[str, dict[Independent, None]] = {kind: {} for kind in KINDS}
        self._idle: dict[tuple[Term, Events], None] = {}
        for chain in chains:
            for step in chain.steps:
                self._read(step)

    def independences(self, kind: str, most: int | None = None) -> Iterator[Independent]:
        """Without the subscripts that make no difference. Each list of variables stops after `most`."""
        seen = set()
        for groups, given in self._claims[kind]:
            claim = Independent(tuple(self._minimal(group[:most]) for group in groups), self._minimal(given[:most]))
            if (key := (frozenset(map(frozenset, claim.groups)), frozenset(claim.given))) not in seen:
                seen.add(key)
                yield claim

    def exclusions(self) -> Iterator[Exclusion]:
        """That a variable has no causal path at all to another is plain from the subscripts, and is left out."""
        graph, seen = self._graph, set()
        parents, children = graph.edges.parents, graph.edges.children
        for term, actions in self._idle:
            mentioned = self._numbers(term.of + term.given)
            if causes := self._numbers(actions) & closure(mentioned, parents):
                below = closure(causes, children)
                mediators = self._numbers(term.do) & below & closure(mentioned, parents)
                if (found := Exclusion(*map(graph.named, (causes, mentioned & below, mediators)))) not in seen:
                    seen.add(found)
                    yield found

    def settings(self) -> set[str]:
        """The variables in the subscripts of the exchangeabilities, before any is dropped."""
        claims = self._claims["exchangeability"]
        worlds = {event.world for claim in claims for group in claim.groups for event in group}
        return {event.var for world in worlds for event in flattened(world)}

    def _numbers(self, events: Iterable[Event]) -> set[int]:
        return self._graph.numbers(event.var for event in events)

    def _minimal(self, events: Events) -> Events:
        worlds = Worlds(self._graph, tuple(event for event in events if event.world))
        found = (Event(e.var, world=worlds.minimal(e).world if e.world else ()) for e in events)
        return tuple(dict.fromkeys(found))

    def _read(self, step: Step) -> None:
        if step.law == "factorising":
            self._factorised(step.args)
        elif step.before and step.after:
            pair = map(self._as_conditions, (step.before, step.after))
            small, large = sorted(pair, key=lambda term: (len(term.do), len(term.given)))
            if step.rule == "rule 2":
                self._exchanged(large, without(large.do, small.do))
            else:
                self._ignored(large, without(large.given, small.given))
                self._deleted(small, without(large.do, small.do))

    def _as_conditions(self, term: Term) -> Term:
        contexts = tuple(event for event in term.do if event.var in self._contexts)
        return term._replace(given=term.given + contexts, do=without(term.do, contexts))

    def _ignored(self, term: Term, conditions: Events) -> None:
        """Rule 1 takes `conditions` from `term`."""
        outcomes, moved, kept = (
            tuple([Event(event.var, world=term.do) for event in events])
            for events in (term.of, conditions, without(term.given, conditions))
        )
        self._claim("independence", (outcomes, moved), kept)

    def _exchanged(self, term: Term, actions: Events) -> None:
        """Rule 2 turns `actions` of `term` into conditions."""
        outcomes, natural, kept = (
            tuple([Event(event.var, world=without(term.do, (event,))) for event in events])
            for events in (term.of, actions, term.given)
        )
        self._claim("exchangeability", (outcomes, natural), kept)

    def _deleted(self, term: Term, actions: Events) -> None:
        """Rule 3 gives `term` by deleting `actions`."""
        if not actions:
            return
        above = closure(self._numbers(term.given), self._graph.edges.parents, avoid=self._numbers(term.do))
        screened = tuple(event for event in actions if self._graph.index[event.var] in above)
        if screened:
            self._exchanged(term._replace(do=term.do + screened), screened)
            self._ignored(term._replace(given=term.given + screened), screened)
        self._idle[term, without(actions, screened)] = None

    def _factorised(self, groups: tuple[Events, ...]) -> None:
        def apart(events: Events) -> Events:
            return tuple(e.within(apart(e.world)) for e in events if e.var not in self._contexts)

        mentioned = {event.var for group in groups for event in flattened(group)}
        contexts = tuple(map(Event, sorted(mentioned & self._contexts)))
        self._claim("exchangeability", tuple(map(apart, groups)), contexts)
        # A context that is a group by itself is dropped from the term, or stays only in the others' subscripts.
        alone = tuple(Event(event.var) for group in groups if not apart(group) for event in group)
        subscripts = {e.var for group in groups for event in group for e in flattened(event.world)}
        dropped = tuple(event for event in alone if event.var not in subscripts)
        self._claim("independence", (apart(sum(groups, ())), dropped), without(contexts, dropped))

    def _claim(self, kind: str, groups: tuple[Events, ...], given: Events) -> None:
        groups = tuple(filter(None, groups))
        if len(groups) > 1:
            names = {event.var for group in groups for event in group}
            about = (name for name, nodes in zip(SAMPLING, self._indicators, strict=True) if names & nodes)
            self._claims[next(about, kind)][Independent(groups, given)] = None
