"""The facts about potential outcomes that a proof uses, read off its retelling in them."""

from collections.abc import Hashable, Iterator, Sequence

from doalg.calculus.laws import as_term, without
from doalg.calculus.policy_laws import acting, after_actions
from doalg.calculus.proof import Chain, Step
from doalg.expr.tree import Event, Events, Expr, Formula, Term
from doalg.expr.walk import bodies, flattened, node_at, terms
from doalg.identification.interpretation.exclusions import (
    Exclusion,
    absent_edges_among,
    exclusions_between,
    merged_exclusions,
)
from doalg.identification.interpretation.independences import KINDS, Independent, Kinds
from doalg.identification.interpretation.potential import RESTATING, Inference, claim_of, moves_of, restatement
from doalg.problem import Problem
from doalg.render.subscripts import Subscripts

# Among more independences of a kind than this, none is looked for in the others.
_MOST_COMPARED = 100


class Premises:
    """In any recursive model in which these hold, every step of the proof does."""

    def __init__(self, problem: Problem, formula: Formula, chains: Sequence[Chain]) -> None:
        self._graph, self._subscripts, self.kinds = problem.graph, Subscripts(problem.graph), Kinds(problem)
        self._claims: dict[Hashable, Independent] = {}
        self._exclusions: dict[Exclusion, None] = {}
        # The variables that consistency is used for.
        self.settings: set[str] = set()
        for expr in (problem.query, *bodies(formula)):
            self._spelled(expr)
        for chain in chains:
            for line, step in chain.rewrites():
                self._read(line, step)

    def independences(self) -> dict[str, tuple[Independent, ...]]:
        """By kind, without those that another one holds."""
        found: dict[str, list[Independent]] = {kind: [] for kind in KINDS}
        for claim in self._claims.values():
            found[self.kinds.of(claim)].append(claim)
        return {kind: tuple(_strongest(claims)) for kind, claims in found.items() if claims}

    def exclusions(self) -> tuple[Exclusion, ...]:
        return merged_exclusions(self._graph, self._exclusions)

    def _spelled(self, expr: Expr) -> None:
        """A term of the query or of the data means all its subscripts, and the retelling keeps only some."""
        for term in terms(expr):
            if (term.do and not term.policies) or term.counterfactual:
                self._restated(self._subscripts.in_full(term), self._subscripts.term(term))

    def _read(self, line: Expr, step: Step) -> None:
        if step.before and step.after:
            for move in moves_of(self._subscripts, step.before, step.after):
                self._moved(move)
        elif step.cites:
            # Such a law may bring in an outcome that the treatment is taken not to affect.
            self._spelled(step.result)
        elif step.law in RESTATING:
            self._moved(restatement(self._subscripts, line, step))
        elif step.law in ("independence", "factorising"):
            self._claim(claim_of(self._subscripts, step))
        elif step.law in ("implication", "policy", "natural policy"):
            term = as_term(node_at(step.result if step.backwards else line, step.at))
            if step.law == "natural policy":
                self._modified(term, step.args[0], sum(step.args[1:], ()))
            elif term.policies:
                self._followed(term, step.args[0] if step.args else ())
            else:
                self._implied(self._subscripts.term(term), step.args[0][0].var)

    def _moved(self, move: Inference) -> None:
        if move.law == "independence":
            self._claim(Independent.of(move.args[:2], move.args[2]))
            return
        self._restated(move.before, move.after)
        if move.law != "exclusion":
            old, new = ({s for e in term.events for s in e.world} for term in (move.before, move.after))
            self.settings.update(setting.var for setting in old ^ new)

    def _restated(self, before: Term, after: Term) -> None:
        if before != after:
            self._exclusions |= dict.fromkeys(exclusions_between(self._graph, before, after))

    def _implied(self, term: Term, name: str) -> None:
        names = {event.var for event in flattened(term.events)} if term.counterfactual else set()
        self._exclusions |= dict.fromkeys(absent_edges_among(self._graph, name, set(), names, term.events))

    def _followed(self, term: Term, over: Events) -> None:
        """The law of policies drops those that reach no outcome, and sets the variables of the others."""
        kept = acting(self._graph, term)
        at = {event.var: event for event in term.events + over}
        settings = tuple(at[policy.of.var] for policy in kept)
        idle = tuple(policy.of for policy in term.policies if policy not in kept)
        if of := without(term.of + over, settings):
            full = self._subscripts.in_full(Term(of, (), term.do + settings + idle))
            self._restated(full, self._subscripts.term(Term(of, (), term.do + settings)))

    def _modified(self, term: Term, settings: Events, events: Events) -> None:
        """That of natural values gives each variable the actions that cause it, and a condition only the fixed ones."""
        idle = tuple(policy.of for policy in term.policies if policy not in acting(self._graph, term))
        for event in events + term.given:
            full = event.within(tuple(e for e in term.do + settings + idle if e.var != event.var))
            kept = after_actions(self._graph, event, term.do if event in term.given else term.do + settings)
            self._restated(Term((full,)), Term((kept,)))

    def _claim(self, claim: Independent) -> None:
        if len(claim.groups) > 1:
            self._claims.setdefault((frozenset(map(frozenset, claim.groups)), frozenset(claim.given)), claim)


def _strongest(claims: list[Independent]) -> Iterator[Independent]:
    left = list(claims)
    for claim in claims:
        if len(claims) <= _MOST_COMPARED and any(_implies(other, claim) for other in left if other is not claim):
            left.remove(claim)
        else:
            yield claim


def _implies(strong: Independent, weak: Independent) -> bool:
    """By decomposition and weak union, at the weak claim's values if the strong one is for all values."""
    # The names alone settle most pairs, and the subscripts of a long study are costly to compare.
    sides = [{event.var for event in group} for group in strong.groups]
    if not all(any(side.issuperset(event.var for event in own) for side in sides) for own in weak.groups):
        return False
    values: dict[str, set[Event]] = {}
    for setting in flattened(s for event in weak.variables for s in event.world):
        values.setdefault(setting.var, set()).add(setting)
    single = {name: own.pop() for name, own in values.items() if len(own) == 1}

    def at_values(events: Events) -> set[Hashable]:
        worlds = ([single.get(s.var, s) if s.symbol else s for s in event.world] for event in events)
        return {(event.var, frozenset(world)) for event, world in zip(events, worlds, strict=True)}

    def as_they_are(events: Events) -> set[Hashable]:
        return {(event.var, frozenset(event.world)) for event in events}

    groups, given = [*map(at_values, strong.groups)], at_values(strong.given)
    homes = [next((i for i, group in enumerate(groups) if as_they_are(own) <= group), None) for own in weak.groups]
    apart = None not in homes and len(set(homes)) == len(homes)
    return apart and given <= as_they_are(weak.given) <= given.union(*groups)
