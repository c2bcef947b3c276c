"""Writing a chain of steps. Nothing here is trusted: the kernel replays what it writes."""

from collections.abc import Mapping
from typing import Self

from doalg.calculus.laws import LAWS, without
from doalg.calculus.proof import Chain, Step, Use
from doalg.calculus.three_rules import open_path, side_condition
from doalg.expr.tree import Event, Events, Expr, Term
from doalg.expr.walk import (
    Place,
    free_symbols,
    places,
    replaced,
    replaced_at,
    shape,
    symbols_at,
    terms,
    with_distinct_terms,
)
from doalg.graph.any_member import AnyMember
from doalg.graph.diagram import Diagram
from doalg.graph.reach import HEAD, connected


class Derivation:
    """A chain in the making. A part of the current line is known by its identity, as places shift."""

    def __init__(self, graph: Diagram, start: Expr) -> None:
        self.graph, self.start, self.line = graph, start, start
        self.steps: list[Step] = []

    @classmethod
    def continuing(cls, graph: Diagram, chain: Chain) -> Self:
        """With the steps of `chain`, ready for more."""
        longer = cls(graph, chain.start)
        longer.steps, longer.line = list(chain.steps), with_distinct_terms(chain.end)
        return longer

    def branch(self) -> Self:
        """A copy in which to try more steps. The parts of its line are the same objects."""
        other = type(self)(self.graph, self.start)
        other.steps, other.line = list(self.steps), self.line
        return other

    def terms_since(self, line: Expr) -> list[Term]:
        """The terms that were brought in after `line`, which was the current one."""
        old = set(map(id, terms(line)))
        return [term for term in terms(self.line) if id(term) not in old]

    def chain(self) -> Chain:
        return Chain(self.start, tuple(self.steps))

    def place_of(self, part: Expr) -> Place:
        return next(place for place, node in places(self.line) if node is part)

    def taken(self, part: Expr) -> set[Event]:
        """The symbols that a new sum in place of `part` must not bind, lest it look like one of them."""
        return symbols_at(self.line, self.place_of(part)).union(free_symbols(self.start))

    def rewrite(self, old: Expr, new: Expr, step: Step) -> None:
        """Record `step`, whose place and result are filled in here. One that only reorders is folded away."""
        place = self.place_of(old)
        self.line = replaced(self.line, place, new)
        if type(old) is not type(new) or shape(old) != shape(new):
            self.steps.append(step._replace(at=place, result=self.line))
        elif self.steps:
            self.steps[-1] = self.steps[-1]._replace(result=self.line)
        else:
            self.start = self.line

    def law(self, name: str, old: Expr, *args: Events, new: Expr | None = None) -> Expr:
        """Apply a law. `new` may give its outcome in another order."""
        from doalg.calculus.world_laws import WORLD_LAWS

        if new is None:
            new = LAWS[name](old, args) if name in LAWS else WORLD_LAWS[name](self.graph, old, args)
        self.rewrite(old, new, Step("counterfactual" if name in WORLD_LAWS else "probability", (), new, name, args))
        return new

    def law_backwards(self, name: str, old: Expr, *args: Events, new: Expr) -> Expr:
        """Replace `old` by the single term or named part that a law would expand into it."""
        self.rewrite(old, new, Step("probability", (), new, name, args, backwards=True))
        return new

    def law_at(self, name: str, changes: Mapping[Use, Expr]) -> None:
        """Apply a law of probability at several places in one step, so that a long line is written once."""
        first, *others = changes
        self.line = replaced_at(self.line, {use.at: new for use, new in changes.items()})
        self.steps.append(Step("probability", first.at, self.line, name, first.args, also=tuple(others)))

    def rearrange(self, line: Expr, law: str = "linearity") -> None:
        """Go to a line that linearity, or Bayes' rule, makes equal to this one."""
        if line != self.line:
            self.line = line
            self.steps.append(Step("probability", (), line, law))

    def reversed_steps(self) -> list[Step]:
        """The steps from the current line back to the start."""
        from doalg.calculus.kernel import NORMAL_FORMS

        return [
            step._replace(
                result=line,
                before=step.after,
                after=step.before,
                backwards=not (step.backwards or step.after or step.law in NORMAL_FORMS),
            )
            for line, step in self.chain().rewrites()
        ][::-1]

    def connect(self, start: Term, goal: Term) -> Term:
        """Turn a term into one that rules 1 to 3 make equal to it, in few steps."""
        for rule, after in route(self.graph, start, goal):
            condition = side_condition(self.graph, rule, start, after)
            self.rewrite(start, after, Step(rule, (), after, before=start, after=after, independence=condition))
            start = after
        self.rewrite(start, goal, Step("", (), goal))
        return goal


def route(graph: Diagram, start: Term, goal: Term) -> list[tuple[str, Term]]:
    """The rules, each with the term that it gives, from a term to an equal one.

    Each variable goes straight to its place in the goal when some order allows that. Otherwise the way leads
    through the core that the two terms share, which takes rules 2, 3, 3 and 2.
    """
    observed = tuple(event for event in goal.given if event in start.do)
    set_instead = tuple(event for event in goal.do if event in start.given)
    # A move is a rule, what it takes out of the term, and what it adds as conditions and as actions.
    moves: list[tuple[str, Events, Events, Events]] = [
        ("rule 2", set_instead, (), set_instead),
        ("rule 3", without(start.do, goal.events), (), ()),
        ("rule 1", without(start.given, goal.events), (), ()),
        ("rule 2", observed, observed, ()),
        ("rule 3", (), (), without(goal.do, start.events)),
        ("rule 1", (), without(goal.given, start.events), ()),
    ]
    moves = [move for move in moves if any(move[1:])]
    found: list[tuple[str, Term]] = []
    term = start
    while moves:
        for move in moves:
            rule, out, given, do = move
            after = term._replace(given=without(term.given, out) + given, do=without(term.do, out) + do)
            distinct = len({event.var for event in after.events}) == len(after.events)
            if distinct and not open_path(graph, side_condition(graph, rule, term, after)):
                break
        else:
            return _through_core(graph, start, goal)
        moves.remove(move)
        found.append((rule, term := after if moves else goal))
    return found


def _through_core(graph: Diagram, start: Term, goal: Term) -> list[tuple[str, Term]]:
    of, given, do = map(graph.numbers_of, (start.of, start.given, start.do))
    if isinstance(graph, AnyMember):
        from doalg.calculus.every_member import possible_core

        by_head = possible_core(graph.whole, of, given, do)[0]
    else:
        by_head = connected(graph.edges.cut(into=do), of, blocked=given | do, opened=given)[HEAD]
    stuck = tuple(event for event in start.given if graph.index[event.var] in by_head)
    first, last = (t._replace(given=stuck, do=t.do + without(t.given, stuck)) for t in (start, goal))
    core = first._replace(do=tuple(event for event in first.do if event in last.do))
    way = zip(
        ("rule 2", "rule 3", "rule 3", "rule 2"), (start, first, core, last), (first, core, last, goal), strict=True
    )
    return [(rule, after) for rule, before, after in way if shape(before) != shape(after)]
