"""The rule engine: apply one rule to an expression, or list the moves that apply."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from doalg.calculus.laws import LAWS, as_term, require, without
from doalg.calculus.proof import SideCondition, Step
from doalg.calculus.three_rules import RULES, open_path, side_condition
from doalg.errors import ProofError
from doalg.expr.tree import Event, Events, Expr, Product, Sum, Term, bare
from doalg.expr.walk import Place, free_symbols, fresh, node_at, places, replaced, symbols_in
from doalg.graph.diagram import Diagram, Path


class Refusal(NamedTuple):
    """The rule needs `independence`, and `path` is open."""

    independence: SideCondition
    path: Path


def apply_at(graph: Diagram, line: Expr, place: Place, rule: str, events: Events) -> Step | Refusal:
    """The step that `rule` makes at `place`. Raises ProofError if it has the wrong form for that part.

    Rules 1 to 3 go whichever way the events allow. A bare variable takes the value that it has there.
    """
    old = node_at(line, place)
    if rule in RULES:
        before = as_term(old)
        after = _moved(before, rule, _in_context(line, place, events))
        condition = side_condition(graph, rule, before, after)
        if path := open_path(graph, condition):
            return Refusal(condition, path)
        return Step(rule, place, replaced(line, place, after), before=before, after=after, independence=condition)
    args = _arguments(line, place, rule, events)
    new = LAWS[rule](old, args)
    require(new != old, "it changes nothing")
    return Step("probability", place, replaced(line, place, new), rule, args)


def _in_context(line: Expr, place: Place, events: Events) -> Events:
    enclosing = [node_at(line, place[:depth]) for depth in range(len(place) + 1)]
    known = {event.var: event for event in free_symbols(line)}
    known |= {event.var: event for node in enclosing if isinstance(node, Sum) for event in node.over}
    inner = enclosing[-1].factors if isinstance(enclosing[-1], Product) else enclosing[-1:]
    known |= {event.var: event for term in inner if isinstance(term, Term) for event in term.events}
    return tuple(known.get(event.var, event) if event == bare(event.var) else event for event in events)


def _moved(term: Term, rule: str, events: Events) -> Term:
    def toggled(held: Events) -> Events:
        return without(held, events) + without(events, held)

    if rule == "rule 2":
        require(set(events) <= {*term.given, *term.do}, "it exchanges what the term has")
        return term._replace(
            given=without(term.given, events) + tuple(e for e in events if e in term.do),
            do=without(term.do, events) + tuple(e for e in events if e in term.given),
        )
    return term._replace(given=toggled(term.given)) if rule == "rule 1" else term._replace(do=toggled(term.do))


def _arguments(line: Expr, place: Place, law: str, events: Events) -> tuple[Events, ...]:
    old, known = node_at(line, place), _in_context(line, place, events)
    match law:
        case "total probability":
            term = as_term(old)
            require({e.var for e in events}.isdisjoint(e.var for e in term.events), "it sums over new variables")
            return tuple(fresh(event, symbols_in(line)) for event in events), term.of
        case "chain rule":
            return known, without(as_term(old).of, known)
        case "merge":
            outcomes = [f.of for f in (old.factors if isinstance(old, Product) else ()) if isinstance(f, Term)]
            return tuple(dict.fromkeys(of for event in known for of in outcomes if event in of))
        case "expectation":
            return (old.over if isinstance(old, Sum) else (fresh(bare(as_term(old).of[0].var), symbols_in(line)),),)
    return (known,) if known else ()


def steps_from(graph: Diagram, line: Expr) -> Iterator[Step]:
    """Every valid use of a rule on one observed variable, and of a law on one variable or on none."""
    for place, part in places(line):
        for rule, names in _candidates(graph, part):
            with suppress(ProofError):
                if isinstance(step := apply_at(graph, line, place, rule, tuple(map(bare, names))), Step):
                    yield step


def _candidates(graph: Diagram, part: Expr) -> Iterator[tuple[str, Sequence[str]]]:
    if isinstance(part, Term):
        laws = (*RULES, "total probability", "chain rule", "conditioning")
        yield from ((law, [name]) for law in laws for name in graph.observed)
    elif isinstance(part, Sum):
        yield from ((law, [event.var]) for law in ("sum out", "nest") for event in part.over)
    elif isinstance(part, Product):
        firsts: list[Event] = [factor.of[0] for factor in part.factors if isinstance(factor, Term)]
        yield from (("merge", [a.var, b.var]) for a in firsts for b in firsts if a != b)
    yield from ((law, []) for law in ("factor out", "cancel", "expectation"))
