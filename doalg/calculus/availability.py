"""Whether the data at hand give a term as it stands. The kernel asks that of every term of a formula."""

from collections.abc import Mapping

from doalg.calculus.laws import is_ordinary
from doalg.expr.tree import Events, Term
from doalg.problem import Problem


def available(problem: Problem, term: Term) -> bool:
    """Whether the term is a margin or a conditional of one of the distributions at hand."""
    graph, listed = problem.graph, problem.sources.listed
    names = {event.var for event in term.events}
    if not is_ordinary(term):
        return False
    if not listed:
        return (
            all(name in graph.index for name in names)
            and graph.latent.isdisjoint(names)
            and (problem.sources.all_experiments or not term.do)
        )
    gaps_in = problem.sources.gaps_in
    sources = [s for s in listed if len(s.do) == len(term.do) and _meets(term.do, s.do) and _meets(term.given, s.given)]
    return any(
        _is_margin(term.of + term.given, source, gaps_in(source))
        and not (term.mean and any(term.of[0].var == event.var and not event.symbol for event in source.of))
        and (
            len(term.given) == len(source.given)
            or any(set(s.given) == set(source.given) and _is_margin(term.given, s, gaps_in(s)) for s in sources)
        )
        for source in sources
    )


def _meets(events: Events, required: Events) -> bool:
    """Whether `events` hold each required variable, and at its literal where it has one."""
    names = {event.var for event in events}
    return all(event.var in names if event.symbol else event in events for event in required)


def _is_margin(events: Events, source: Term, gaps: Mapping[str, str]) -> bool:
    """An indicator of `gaps` need not be at its literal if the events have none of its variables."""
    names = {event.var for event in source.of + source.given}
    free = set(gaps.values()).difference(gaps.get(event.var) for event in events)
    required = (event for event in source.of if not (event.symbol or event.var in free))
    return all(event.var in names for event in events) and set(events).issuperset(required)
