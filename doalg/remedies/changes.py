"""The changes to a problem that remedies make, and what the identifier then gives."""

from collections.abc import Iterable
from itertools import count, islice
from typing import NamedTuple

from doalg.api.assuming import with_fitting
from doalg.errors import LimitError, QueryError
from doalg.expr.tree import Event, Events, Expr, Formula, Term, bare
from doalg.expr.walk import free_symbols, terms
from doalg.graph.diagram import Diagram
from doalg.graph.reach import breadth_first
from doalg.identification.failures import Failure
from doalg.identification.interpretation.indicators import indicators_of
from doalg.identification.solver import failure_of, solve
from doalg.problem import Problem, Sources
from doalg.render.text import name_text

# A remedy asks the identifier many times, so its search, where it needs one, gets this small budget each time.
TRIAL_BUDGET = 10


class Edge(NamedTuple):
    """An edge from `tail` to `head`, whose `arrow` is "->" or "<->"."""

    tail: str
    arrow: str
    head: str

    def __str__(self) -> str:
        return f"{name_text(self.tail)} {self.arrow} {name_text(self.head)}"


EdgeJson = tuple[str, str, str]


def edges_json(edges: Iterable[Edge]) -> list[EdgeJson]:
    return [(tail, arrow, head) for tail, arrow, head in edges]


class Change(NamedTuple):
    """Nodes to measure, bidirected edges whose hidden `causes` to measure, experiments to run, and edges to drop."""

    nodes: tuple[str, ...] = ()
    causes: tuple[Edge, ...] = ()
    experiments: tuple[tuple[str, ...], ...] = ()
    absent: tuple[Edge, ...] = ()


class Inapplicable:
    """The change leaves the query without a value: a condition is impossible, or a divisor is 0."""


def formula_for(problem: Problem, budget: int | None = None) -> Formula | None:
    """The identifier's estimand, if it finds one."""
    found = solve(problem, budget)
    return None if isinstance(found, Failure) else found.formula


def attempt(problem: Problem, budget: int | None = None) -> Formula | Inapplicable | None:
    """As `formula_for`, for a problem that a remedy made, where an error is no fault of the user's."""
    try:
        return formula_for(problem, budget)
    except QueryError:
        return Inapplicable()
    except LimitError:
        return None


def is_blocked(problem: Problem, budget: int | None = None) -> bool:
    """Whether `attempt` would give None."""
    try:
        return failure_of(problem, budget) is not None
    except QueryError:
        return False
    except LimitError:
        return True


def written(problem: Problem, expr: Expr) -> Formula | None:
    """Another expression in terms of the data. One that is so already keeps its form."""
    plain = not any(term.do or term.policies or term.counterfactual for term in terms(expr))
    if plain and problem.sources.observational:
        return Formula(expr, free=tuple(free_symbols(expr)))
    return formula_for(with_fitting(problem._replace(query=expr)))


def populations_of(problem: Problem) -> tuple[Events, ...]:
    """The populations that the query asks about, each as its conditions. A lone population needs none."""
    names = problem.graph.in_order(indicators_of(problem).population)
    held = ({event.var: event for event in term.given} for term in terms(problem.query))
    return tuple(dict.fromkeys(tuple(own.get(name, Event(name, value=0)) for name in names) for own in held))


def nearest(problem: Problem, starts: Iterable[str], among: set[int]) -> list[int]:
    """The nodes `among`, by their distance from `starts` along edges of any kind."""
    order = breadth_first(sorted(problem.graph.numbers(starts)), problem.graph.edges.neighbours, among)
    return [*order, *sorted(among.difference(order))]


def cause_names(problem: Problem, change: Change) -> list[str]:
    """U, U2, … for the hidden causes that `change` measures, passing over the names of nodes."""
    taken = {name.lower() for name in problem.graph.nodes}
    names = (f"U{number}" if number > 1 else "U" for number in count(1))
    return list(islice((name for name in names if name.lower() not in taken), len(change.causes)))


def changed(problem: Problem, change: Change) -> Problem:
    """What is measured joins every data set. A new experiment records every observed node."""
    graph, sources = problem.graph, problem.sources
    causes = dict(zip(cause_names(problem, change), change.causes, strict=True))
    if change.nodes or causes or change.absent:
        gone = {*change.absent, *change.causes}
        directed = [(a, b) for a, b in graph.directed if (a, "->", b) not in gone]
        directed += [(name, end) for name, (a, _, b) in causes.items() for end in (a, b)]
        bidirected = [(a, b) for a, b in graph.bidirected if (a, "<->", b) not in gone]
        marks = graph.marks | {"latent": graph.latent.difference(change.nodes)}
        graph = Diagram(graph.parts._replace(directed=directed, bidirected=bidirected, marks=marks))
    if sources.missing:
        gaps = {name: own for name, own in sources.missing if name not in change.nodes}
        sources = Sources.with_gaps(sources.without_gaps, gaps)
    listed = tuple(_widened(term, [*change.nodes, *causes]) for term in sources.listed)
    if change.experiments and not sources.all_experiments:
        new = [term for settings in change.experiments for term in _experiments(problem, settings)]
        listed = tuple(dict.fromkeys([*(listed or _experiments(problem, ())), *new]))
    return with_fitting(problem._replace(graph=graph, sources=sources._replace(listed=listed)))


def _experiments(problem: Problem, settings: tuple[str, ...]) -> list[Term]:
    """The law of the observed nodes under `settings`, in the query's populations and with no selection."""
    graph, indicators = problem.graph, indicators_of(problem)
    # A complete, unbiased sample does not show who would have been left out of another.
    flags = {
        name
        for name in indicators.nodes.difference(problem.variables)
        if indicators.nodes.issuperset(graph.descendants(name))
    }
    skipped = indicators.population.union(flags, settings)
    recorded = tuple(bare(name) for name in graph.observed if name not in skipped)
    return [Term(recorded, given, tuple(map(bare, settings))) for given in populations_of(problem)]


def _widened(term: Term, names: list[str]) -> Term:
    held = {event.var for event in term.events}
    return term if term.mean else term._replace(of=(*term.of, *(bare(name) for name in names if name not in held)))
