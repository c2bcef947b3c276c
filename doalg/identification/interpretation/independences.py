"""Independences of potential outcomes, and the names that they go by."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from doalg.expr.tree import Event, Events
from doalg.expr.walk import variables_of
from doalg.graph.any_member import AnyMember
from doalg.graph.edges import closure
from doalg.identification.interpretation.indicators import indicators_of
from doalg.problem import Problem

# The kinds of independence. The first three are about an indicator of that kind.
SAMPLING = ("transport", "selection", "missing data")
KINDS = (*SAMPLING, "exchangeability", "cross-world independence", "independence")


class Independent(NamedTuple):
    """The `groups` of variables, which may be counterfactual, are independent of one another given those in `given`."""

    groups: tuple[Events, ...]
    given: Events = ()

    @classmethod
    def of(cls, groups: Iterable[Events], given: Events = ()) -> "Independent":
        """From events, whose own values play no part."""
        return cls(tuple(filter(None, map(variables_of, groups))), variables_of(given))

    @property
    def variables(self) -> Events:
        """All the variables that it mentions."""
        return sum(self.groups, ()) + self.given


class Kinds:
    """What the independences of a problem are called."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._indicators = problem, indicators_of(problem)

    def of(self, claim: Independent) -> str:
        """One of `KINDS`."""
        names = {event.var for group in claim.groups for event in group}
        for kind, nodes in zip(SAMPLING, self._indicators, strict=True):
            if names & nodes:
                return kind
        settings = {setting for event in claim.variables for setting in event.world}
        if self._spans_worlds(claim, settings):
            return "cross-world independence"
        return "exchangeability" if any(setting.var in names for setting in settings) else "independence"

    def _spans_worlds(self, claim: Independent, settings: set[Event]) -> bool:
        """Whether no one intervention has all the variables (Richardson and Robins 2013)."""
        if len({setting.var for setting in settings}) < len(settings) or any(event.nested for event in settings):
            return True
        if isinstance(graph := self._problem.graph, AnyMember):
            return False
        names = {setting.var for setting in settings}
        for world in {event.world for event in claim.variables}:
            own = graph.numbers_of(world)
            others = graph.numbers(names) - own
            below = {child for node in others for child in graph.edges.children[node]} - own
            reached = closure(below, graph.edges.children, avoid=own)
            if any(graph.index[event.var] in reached for event in claim.variables if event.world == world):
                return True
        return False

    def title(self, kind: str) -> str:
        """The name that the literature gives it."""
        if kind == "missing data":
            return self._missingness
        return {"transport": "S-admissibility", "selection": "ignorable selection"}.get(kind, kind)

    @cached_property
    def _missingness(self) -> str:
        """By the graph's test of Mohan and Pearl (2021), which is on all the indicators and not just those in use."""
        graph, flags = self._problem.graph, self._indicators.missingness
        shown = [{event.var for event in source.of} - flags for source in self._problem.sources.listed]
        complete = [
            names
            for names, source in zip(shown, self._problem.sources.listed, strict=True)
            if all(event.symbol for event in source.events if event.var in flags)
        ]
        always = graph.numbers(set().union(*complete))
        sometimes = graph.numbers(set().union(*shown)) - always
        if graph.edges.separated(graph.numbers(flags), sometimes | always, ()):
            return "missing completely at random"
        return "missing at random" if graph.edges.separated(graph.numbers(flags), sometimes, always) else "missing data"
