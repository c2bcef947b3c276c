"""The bridge between do() and counterfactual subscripts."""

from doalg.expr.tree import Events, Expr, Term
from doalg.expr.walk import map_terms
from doalg.graph.diagram import Diagram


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
