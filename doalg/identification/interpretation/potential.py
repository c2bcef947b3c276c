"""A proof retold in potential outcomes, by exchangeability and consistency (Malinsky, Shpitser and Richardson 2019).

P(y | do(x), z) is P(Y_x = y | Z_x = z), and a variable keeps only the subscripts that have a path to it. Rule 1 is then
an independence, and rule 2 an exchangeability and then consistency. Rule 3 is an exclusion restriction, except for an
action that causes a condition: there it is rule 2 and then rule 1.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from doalg.calculus.laws import as_term, require, without
from doalg.calculus.proof import Chain, Step
from doalg.calculus.world_laws import WORLD_LAWS, exclusion
from doalg.expr.tree import Event, Events, Expr, Term
from doalg.expr.walk import flattened, map_terms, node_at, replaced, shape, terms
from doalg.graph.any_member import causes_of, one_member
from doalg.graph.diagram import Diagram
from doalg.identification.interpretation.independences import Independent, Kinds
from doalg.problem import Problem
from doalg.render.subscripts import Subscripts

RESTATING = ("exclusion", "consistency", "unnesting")


class Inference(NamedTuple):
    """One law of `calculus.worlds`, from a term to another. For "independence", `args` are its three sides."""

    law: str
    before: Term
    after: Term
    args: tuple[Events, ...] = ()

    def reversed(self) -> "Inference":
        return self._replace(before=self.after, after=self.before)


def moves_of(subscripts: Subscripts, before: Term, after: Term) -> list[Inference]:
    """What a step by rule 1, 2 or 3 amounts to."""
    small, large = sorted((before, after), key=lambda term: (len(term.do), len(term.given)))
    moves = [move for move in _shrinking(subscripts, large, small) if shape(move.before) != shape(move.after)]
    return moves if large is before else [move.reversed() for move in reversed(moves)]


def _shrinking(subscripts: Subscripts, large: Term, small: Term) -> Iterator[Inference]:
    graph, actions = subscripts.graph, without(large.do, small.do)
    if deleted := without(actions, small.given):
        kept, blocking = map(graph.numbers_of, (small.given, small.do))
        above = causes_of(graph, kept, avoid=blocking)
        idle = tuple(event for event in deleted if graph.index[event.var] not in above)
        fewer = large._replace(do=without(large.do, idle))
        yield Inference("exclusion", subscripts.term(large), subscripts.term(fewer))
        large, actions = fewer, without(actions, idle)
    if actions:
        term = subscripts.term(large)
        natural = tuple(subscripts.event(event.within(without(large.do, (event,)))) for event in actions)
        exchanged = term._replace(given=natural + term.given)
        yield Inference("independence", term, exchanged, (term.of, natural, term.given))
        large = large._replace(given=actions + large.given, do=small.do)
        yield Inference("consistency", exchanged, subscripts.term(large))
    if without(large.given, small.given):
        term, fewer = subscripts.term(large), subscripts.term(small)
        yield Inference("independence", term, fewer, (term.of, without(term.given, fewer.given), fewer.given))


def restatement(subscripts: Subscripts, line: Expr, step: Step) -> Inference:
    """A step by one of the laws that only change subscripts."""
    old = as_term(node_at(step.result if step.backwards else line, step.at))
    of, given = step.args
    move = Inference(step.law, subscripts.term(old), subscripts.term(old._replace(of=of, given=given)))
    return move.reversed() if step.backwards else move


def claim_of(subscripts: Subscripts, step: Step) -> Independent:
    """What a step by "independence" or "factorising" rests on."""
    sides = tuple(tuple(map(subscripts.event, events)) for events in step.args)
    if step.law == "independence":
        return Independent.of(sides[:2], sides[2])
    shared = tuple(event for event in sides[0] if sides[1:] and all(event in side for side in sides))
    return Independent.of((without(side, shared) for side in sides), shared)


def retold(problem: Problem, chains: Sequence[Chain], style: str | None) -> tuple[Chain, ...]:
    """Checked chains as they are printed in a style of notation, with each independence under its name.

    A step whose rule is "independence" has that name for its law, and its sides and conditions for `args`. One whose
    rule is "exclusion" has the variables that it finds equal. The kernel's laws check each new step and each term.
    """
    potential = style in ("potential", "subscript") or (
        style is None and any(term.counterfactual for term in terms(problem.query))
    )
    teller = _Teller(problem, potential)
    return tuple(map(teller.chain, chains))


class _Teller:
    def __init__(self, problem: Problem, potential: bool) -> None:
        self.graph, self.potential = problem.graph, potential
        self.subscripts, self.kinds = Subscripts(problem.graph), Kinds(problem)
        self.written: dict[Term, Term] = {}

    def line(self, line: Expr) -> Expr:
        return map_terms(line, self.term if self.potential else self.in_order)

    def in_order(self, term: Term) -> Term:
        """With a treatment before its mediators in each subscript."""
        if not term.counterfactual:
            return term
        of, given = (
            tuple(e.within(tuple(sorted(e.world, key=lambda setting: self.graph.index[setting.var]))) for e in events)
            for events in (term.of, term.given)
        )
        return term._replace(of=of, given=given)

    def term(self, term: Term) -> Term:
        if term not in self.written:
            self.written[term] = new = self.subscripts.term(term)
            if new != term:
                exclusion(one_member(self.graph), self.subscripts.in_full(term), (new.of, new.given))
        return self.written[term]

    def chain(self, chain: Chain) -> Chain:
        start = map_terms(chain.start, self.in_order)
        start = map_terms(start, self.subscripts.as_asked) if self.potential else start
        steps: list[Step] = []
        if self.potential and not (chain.steps and chain.steps[0].rule == "lemma"):
            events = (event for term in terms(start) for event in term.events)
            pairs = [(event, self.subscripts.event(event)) for event in dict.fromkeys(events)]
            if idle := tuple((old, new) for old, new in pairs if _settings(old) != _settings(new)):
                steps.append(Step("exclusion", (), self.line(chain.start), "exclusion", idle))
        for line, step in chain.rewrites():
            steps += self.steps(line, step)
        return Chain(start, tuple(steps))

    def steps(self, line: Expr, step: Step) -> Iterator[Step]:
        told = step._replace(result=self.line(step.result))
        if step.law in ("independence", "factorising"):
            yield self.by_independence(told, claim_of(self.subscripts, step))
        elif self.potential and step.before and step.after:
            line = self.line(line)
            for move in moves_of(self.subscripts, step.before, step.after):
                _check(one_member(self.graph), move)
                yield self.by_move(Step("counterfactual", step.at, replaced(line, step.at, move.after)), move)
        elif step.law in RESTATING:
            move = restatement(self.subscripts, line, step)
            if not self.potential or shape(move.before) != shape(move.after):
                yield self.by_move(told, move)
        elif not (self.potential and step.law == "single world"):
            yield told

    def by_independence(self, step: Step, claim: Independent) -> Step:
        if len(claim.groups) < 2:
            return step
        name = self.kinds.title(self.kinds.of(claim))
        return step._replace(rule="independence", law=name, args=(*claim.groups, claim.given))

    def by_move(self, step: Step, move: Inference) -> Step:
        if move.law == "independence":
            return self.by_independence(step._replace(law=move.law), Independent.of(move.args[:2], move.args[2]))
        if _nested(move.before) != _nested(move.after):
            return step._replace(law="composition")
        pairs = [pair for pair in zip(move.before.events, move.after.events, strict=False) if pair[0] != pair[1]]
        if move.law == "exclusion" and self.potential and all(old.var == new.var for old, new in pairs):
            return step._replace(rule="exclusion", law=move.law, args=tuple(pairs))
        return step._replace(law=move.law)


def _settings(event: Event) -> int:
    return len(list(flattened(event.world)))


def _nested(term: Term) -> set[Event]:
    return {setting for event in term.events for setting in event.world if setting.nested}


def _check(graph: Diagram, move: Inference) -> None:
    found = WORLD_LAWS[move.law](graph, move.before, move.args or (move.after.of, move.after.given))
    require(shape(found) == shape(move.after), "it gives another line")
