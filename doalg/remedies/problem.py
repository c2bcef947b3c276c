"""An identification problem, and the changes to it that remedies make."""

from collections.abc import Iterable
from itertools import count, islice
from typing import NamedTuple

from doalg.calculus.kernel import Data
from doalg.errors import LimitError, QueryError
from doalg.expr.tree import Event, Events, Expr, Formula, Term, bare
from doalg.expr.walk import free_symbols, terms
from doalg.graph.diagram import Diagram
from doalg.identification.failures import Failure
from doalg.identification.indicators import Indicators, indicators_of, treatments_of
from doalg.identification.solver import solve
from doalg.render.text import name_text

# A remedy asks the identifier many times, so its search, where it needs one, gets this small budget each time.
TRIAL_BUDGET = 10


class Edge(NamedTuple):
    tail: str
    arrow: str
    head: str

    def __str__(self) -> str:
        return f"{name_text(self.tail)} {self.arrow} {name_text(self.head)}"


def edges_json(edges: Iterable[Edge]) -> list[list[str]]:
    return [list(edge) for edge in edges]


class Change(NamedTuple):
    """Nodes to measure, bidirected edges whose hidden `causes` to measure, experiments to run, and edges to drop."""

    nodes: tuple[str, ...] = ()
    causes: tuple[Edge, ...] = ()
    experiments: tuple[tuple[str, ...], ...] = ()
    absent: tuple[Edge, ...] = ()


class Inapplicable:
    """The change leaves the query without a value: a condition is impossible, or a divisor is 0."""


class Problem(NamedTuple):
    """The query is bound to the graph. `data` is a tuple of terms, "all experiments", or None for the observed law."""

    graph: Diagram
    query: Expr
    data: Data = None

    def formula(self, budget: int | None = None) -> Formula | None:
        """The identifier's estimand, if it finds one."""
        found = solve(self.graph, self.query, self.data, budget)
        return None if isinstance(found, Failure) else found.formula

    def attempt(self, budget: int | None = None) -> Formula | Inapplicable | None:
        """As `formula`, for a problem that a remedy made, where an error is no fault of the user's."""
        try:
            return self.formula(budget)
        except QueryError:
            return Inapplicable()
        except LimitError:
            return None

    def written(self, expr: Expr) -> Formula | None:
        """Another expression in terms of the data. One that is so already keeps its form."""
        plain = not any(term.do or term.policies or term.counterfactual for term in terms(expr))
        if plain and self.data is None:
            return Formula(expr, free=tuple(free_symbols(expr)))
        return self._replace(query=expr).formula()

    @property
    def treatments(self) -> tuple[str, ...]:
        """The variables that the query sets, in any world."""
        return self.graph.named(self.graph.numbers(treatments_of(self.query)))

    @property
    def indicators(self) -> Indicators:
        return indicators_of(*self)

    @property
    def populations(self) -> tuple[Events, ...]:
        """The populations that the query asks about, each as its conditions. A lone population needs none."""
        names = self.graph.named(self.graph.numbers(self.indicators.population))
        held = ({event.var: event for event in term.given} for term in terms(self.query))
        return tuple(dict.fromkeys(tuple(own.get(name, Event(name, value=0)) for name in names) for own in held))

    @property
    def outcomes(self) -> tuple[str, ...]:
        return self.graph.named(self.graph.numbers(event.var for term in terms(self.query) for event in term.of))

    @property
    def variables(self) -> tuple[str, ...]:
        events = [event for term in terms(self.query) for event in term.events]
        events += [event for term in terms(self.query) for policy in term.policies for event in policy.reads]
        return self.graph.named(self.graph.numbers([*self.treatments, *(event.var for event in events)]))

    def nearest(self, starts: Iterable[str], among: set[int]) -> list[int]:
        """The nodes `among`, by their distance from `starts` along edges of any kind."""
        order = sorted(self.graph.numbers(starts))
        unseen = among.difference(order)
        for node in order:
            for kind in self.graph.edges:
                order += (new := [other for other in kind[node] if other in unseen])
                unseen.difference_update(new)
        return order + sorted(unseen)

    def cause_names(self, change: Change) -> list[str]:
        """U, U2, … for the hidden causes that `change` measures, passing over the names of nodes."""
        taken = {name.lower() for name in self.graph.nodes}
        names = (f"U{number}" if number > 1 else "U" for number in count(1))
        return list(islice((name for name in names if name.lower() not in taken), len(change.causes)))

    def changed(self, change: Change) -> "Problem":
        """What is measured joins every data set. A new experiment records every observed node."""
        graph, query, data = self
        causes = dict(zip(self.cause_names(change), change.causes, strict=True))
        if change.nodes or causes or change.absent:
            gone = {*change.absent, *change.causes}
            directed = [(a, b) for a, b in graph.directed if (a, "->", b) not in gone]
            directed += [(name, end) for name, (a, _, b) in causes.items() for end in (a, b)]
            bidirected = [(a, b) for a, b in graph.bidirected if (a, "<->", b) not in gone]
            marks = graph.marks | {"latent": graph.latent.difference(change.nodes)}
            graph = type(graph)(graph.parts._replace(directed=directed, bidirected=bidirected, marks=marks))
        if isinstance(data, tuple):
            data = tuple(_widened(term, [*change.nodes, *causes]) for term in data)
        if change.experiments and not isinstance(data, str):
            new = [term for settings in change.experiments for term in self._experiments(settings)]
            data = tuple(dict.fromkeys([*(data or self._experiments(())), *new]))
        return Problem(graph, query, data)

    def _experiments(self, settings: tuple[str, ...]) -> list[Term]:
        """The law of the observed nodes under `settings`, in the query's populations and with no selection."""
        graph, indicators = self.graph, self.indicators
        # A complete, unbiased sample does not show who would have been left out of another.
        flags = {name for name in indicators.nodes.difference(self.variables) if not graph.children(name)}
        skipped = indicators.population.union(flags, settings)
        recorded = tuple(bare(name) for name in graph.observed if name not in skipped)
        return [Term(recorded, given, tuple(map(bare, settings))) for given in self.populations]


def _widened(term: Term, names: list[str]) -> Term:
    held = {event.var for event in term.events}
    return term if term.mean else term._replace(of=(*term.of, *(bare(name) for name in names if name not in held)))
