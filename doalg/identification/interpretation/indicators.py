"""The nodes that say how the data were gathered: from which population, by what selection, with what missing."""

from typing import NamedTuple

from doalg.calculus.worlds import is_exogenous
from doalg.expr.tree import Events
from doalg.expr.walk import terms
from doalg.problem import Problem, treatments_of


class Indicators(NamedTuple):
    population: frozenset[str]
    selection: frozenset[str]
    missingness: frozenset[str]

    @property
    def nodes(self) -> frozenset[str]:
        return self.population | self.selection | self.missingness


def indicators_of(problem: Problem) -> Indicators:
    """The marked nodes, and those that the data use in the same way, as T and S in P(Y | do(X), T=1, S=1)."""
    graph, query = problem.graph, problem.query
    sources, asked = problem.sources.listed, list(terms(query))
    conditions = {name for source in sources for name in _pinned(source.given)}
    shared = conditions.intersection(*(_pinned(term.given) for term in asked)) - treatments_of(query)
    population = graph.population | {name for name in shared if is_exogenous(graph, name)}
    studied = treatments_of(query).union(event.var for term in asked for event in term.events)
    missingness = frozenset(name for source in sources for name in _pinned(source.of)) - studied
    selection = graph.selected | (conditions - studied)
    return Indicators(population, selection - population - missingness, missingness - population)


def _pinned(events: Events) -> set[str]:
    return {event.var for event in events if not (event.symbol or event.world)}
