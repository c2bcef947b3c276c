"""The bridge between do() and counterfactual subscripts."""

from doalg.expr.tree import Event, Events, Expr, Term
from doalg.expr.walk import map_terms
from doalg.graph.diagram import Diagram


class Subscripts:
    """Terms in potential outcomes, where a variable has only the subscripts that have a directed path to it."""

    def __init__(self, graph: Diagram) -> None:
        self.graph = graph
        self._below: dict[str, frozenset[str]] = {}

    def reaches(self, cause: str, effect: str) -> bool:
        if cause not in self._below:
            self._below[cause] = frozenset([cause, *self.graph.descendants([cause])])
        return effect in self._below[cause]

    def event(self, event: Event) -> Event:
        if not event.world:
            return event
        kept = [self.event(setting) for setting in event.world if self.reaches(setting.var, event.var)]
        return event.within(tuple(sorted(kept, key=lambda setting: self.graph.index[setting.var])))

    @staticmethod
    def in_full(term: Term) -> Term:
        """P(y_x | z_x) for P(y | do(x), z). A policy has no such form."""
        if not term.do or term.policies:
            return term
        return term._replace(of=_within(term.of, term.do), given=_within(term.given, term.do), do=())

    def term(self, term: Term) -> Term:
        term = self.in_full(term)
        if not term.counterfactual:
            return term
        return term._replace(of=tuple(map(self.event, term.of)), given=tuple(map(self.event, term.given)))

    def as_asked(self, term: Term) -> Term:
        """Likewise, except that no action vanishes: one that has no effect at all stays on the outcomes."""
        if not term.do or term.policies:
            return term
        new = self.term(term)
        idle = set(term.do).difference(*(event.world for event in new.events))
        worlds = (tuple(e for e in term.do if e in idle or e in event.world) for event in new.of)
        return new._replace(of=tuple(map(Event.within, new.of, worlds))) if idle else new


def as_intervention(term: Term) -> Term:
    """P(y | do(x), z) for P(y_x | z_x). A term that spans several worlds has no such form, and stays as it is."""
    events, world = term.of + term.given, term.of[0].world
    alike = all(set(event.world) == set(world) for event in events)
    names = [event.var for event in events + world]
    if not alike or term.do or term.policies or len(set(names)) < len(names) or not _is_plain(world):
        return term
    return term._replace(of=_within(term.of, ()), given=_within(term.given, ()), do=world)


def in_one_world(expr: Expr, graph: Diagram) -> Expr:
    """Give z in P(y_x | z) the subscript too where X cannot affect it, so that the term has a do() form."""

    def joined(term: Term) -> Term:
        events = term.of + term.given
        world = max((event.world for event in events), key=len)
        if not world or not _is_plain(world):
            return term
        for event in events:
            added = {setting.var for setting in set(world) - set(event.world)}
            if not set(event.world) <= set(world) or (added and event.var in graph.descendants(added)):
                return term
        moved = term._replace(of=_within(term.of, world), given=_within(term.given, world))
        return moved if as_intervention(moved).do else term

    return map_terms(expr, joined)


def _is_plain(world: Events) -> bool:
    return all(setting.var and not setting.nested for setting in world)


def _within(events: Events, world: Events) -> Events:
    return tuple([event.within(world) for event in events])
