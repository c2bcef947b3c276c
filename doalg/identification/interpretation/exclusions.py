"""The exclusion restrictions that a proof uses: the absent effects that let it drop or change a subscript."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from doalg.calculus.laws import without
from doalg.expr.tree import Event, Events, Term
from doalg.expr.walk import flattened
from doalg.graph.any_member import AnyMember, causes_of
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure


class Exclusion(NamedTuple):
    """Every directed path from one of `causes` to one of `effects` passes one of `mediators`, if there are any."""

    causes: tuple[str, ...]
    effects: tuple[str, ...]
    mediators: tuple[str, ...] = ()


def exclusions_between(graph: Diagram, before: Term, after: Term) -> Iterator[Exclusion]:
    """What makes two spellings of a term equal in any recursive model."""
    known = without(before.events + after.events, before.of + after.of if before.mean else ())
    olds, news = without(before.events, after.events), without(after.events, before.events)
    facts, spellings = _Facts(known), dict[str, list[Event]]()
    for event in olds + news:
        spellings.setdefault(event.var, []).append(event)
    for name, events in spellings.items():
        is_pair = len(events) == 2 and events[0] in olds and events[1] in news
        if is_pair and facts.are_alike(events[0].world, events[1].world):
            continue
        always = set(events[0].world).intersection(*(event.world for event in events)) if is_pair else set()
        fixed = {setting.var for setting in always if not setting.nested}
        changed = {e.var for event in events for e in flattened(event.world)} - fixed
        is_flat = is_pair and not any(e.nested for event in events for e in event.world)
        if is_flat and name not in changed and changed.isdisjoint(_direct_causes(graph, name, changed | fixed)):
            yield from _exclusions(graph, name, changed, fixed)
        else:
            yield from absent_edges_among(graph, name, fixed, changed, known)


def absent_edges_among(
    graph: Diagram, name: str, fixed: set[str], free: set[str], known: Events
) -> Iterator[Exclusion]:
    """Every absent edge into `name` and the `free` variables, from all the variables that their subscripts mention."""
    free = set(free)
    while more := {e.var for event in known if event.var in free for e in flattened(event.world)} - free - fixed:
        free |= more
    for effect in graph.in_order({name, *free}):
        others = (free | fixed) - {effect}
        direct = _direct_causes(graph, effect, others)
        yield from _exclusions(graph, effect, others - direct, direct)


class _Facts:
    """Events that are known to hold, as the values of variables in worlds."""

    def __init__(self, events: Events) -> None:
        self._values = {(event.var, frozenset(event.world)): event.within(()) for event in events}
        self._worlds: dict[Event, list[frozenset[Event]]] = {}
        for event in events:
            self._worlds.setdefault(event.within(()), []).append(frozenset(event.world))

    def are_alike(self, first: Events, second: Events) -> bool:
        """Whether each setting that one world adds is what its variable would be anyway."""
        small, large = sorted(map(self._resolved, (first, second)), key=len)

        def is_natural(setting: Event) -> bool:
            worlds = [frozenset(setting.world)] if setting.nested else self._worlds.get(setting, ())
            return any(small <= world <= large for world in worlds)

        return small <= large and all(map(is_natural, large - small))

    def _resolved(self, world: Events) -> set[Event]:
        return {self._values.get((e.var, frozenset(e.world)), e) if e.nested else e for e in world}


def _direct_causes(graph: Diagram, effect: str, names: set[str]) -> set[str]:
    """Those of `names` with a path to the effect that passes no other."""
    if isinstance(graph, AnyMember):
        ends, barred = [graph.index[effect]], graph.numbers(names)
        return {name for name in names if graph.index[name] in causes_of(graph, ends, barred - {graph.index[name]})}
    nodes, parents = graph.numbers(names), graph.edges.parents
    return set(
        graph.named(nodes & {p for node in closure([graph.index[effect]], parents, nodes) for p in parents[node]})
    )


def _exclusions(graph: Diagram, effect: str, causes: set[str], blockers: set[str]) -> Iterator[Exclusion]:
    above = causes_of(graph, [graph.index[effect]])
    if idle := graph.numbers(causes) - above:
        yield Exclusion(graph.named(idle), (effect,))
    if remote := graph.numbers(causes) & above:
        between = graph.numbers(graph.descendants(graph.named(remote))) & above & graph.numbers(blockers)
        yield Exclusion(graph.named(remote), (effect,), graph.named(between))


def merged_exclusions(graph: Diagram, claims: Iterable[Exclusion]) -> tuple[Exclusion, ...]:
    """Each pair of a cause and an effect once, with those that are alike in one claim."""
    causes: dict[tuple[str, tuple[str, ...]], set[str]] = {}
    for claim in claims:
        for effect in claim.effects:
            causes.setdefault((effect, claim.mediators), set()).update(claim.causes)
    effects: dict[tuple[tuple[str, ...], tuple[str, ...]], set[str]] = {}
    for (effect, mediators), names in causes.items():
        effects.setdefault((graph.in_order(names), mediators), set()).add(effect)
    return tuple(Exclusion(names, graph.in_order(own), through) for (names, through), own in effects.items())
