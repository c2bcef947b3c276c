"""Where to look for two models: the least sets of edges that leave a query without a formula.

A formula for a graph also serves when some of its edges are idle. So wherever the identifier finds one, there are no
models to look for, and bisection finds a set of edges that it fails on and that has none to spare.
"""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import combinations, islice
from typing import NamedTuple

from doalg.api.assuming import with_fitting
from doalg.counterexamples.idle import listed_on, term_on
from doalg.errors import DoalgError
from doalg.expr.tree import ONE, Events, Expr, Term
from doalg.expr.walk import events_in, flattened, map_terms, places, terms, written_in
from doalg.graph.diagram import Diagram, Parts
from doalg.graph.reach import breadth_first, way_to_start
from doalg.identification.failures import Failure
from doalg.identification.frames import fixed_in
from doalg.identification.missing.censoring import recorded_when
from doalg.identification.shrinking import shrunk
from doalg.identification.solver import failure_of
from doalg.limits import Budget
from doalg.problem import Problem

MOST_NODES = 14
# A problem with up to so many nodes is taken whole, and a larger one a few nodes at a time.
_FEW_NODES = 9
_NEAR_NODES = 150
_SEARCH_BUDGET = 3


class Fragment(NamedTuple):
    """An edge, or with no `arrow` one node."""

    ends: tuple[str, ...]
    arrow: str = ""


class Subproblems:
    """The parts of a problem's graph that are worth a search for models, likeliest first."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self._problem, self._budget = problem, budget
        graph, query = problem.graph, problem.query
        self._gates = {name: {pin.var for pin in pins} for name, pins in recorded_when(problem.sources.listed).items()}
        fixed = fixed_in(problem.sources.listed)
        # What causes neither the query nor a condition of the data can only add to the data, and is best idle.
        self._relevant = set(graph.ancestors([*fixed, *(event.var for event in events_in([query]))]))
        linked = breadth_first(problem.outcomes, self._neighbours, self._relevant)
        apart = [name for name in graph.nodes if name in self._relevant and name not in linked]
        self._nearest = {name: rank for rank, name in enumerate([*linked, *apart])}
        self._asked = set(problem.variables)
        self._reading = sum(1 + len(source.events) // 20 for source in problem.sources.listed)
        self._kept = _needed_by(query)
        self._failure = cache(self._failure_on)

    def __iter__(self) -> Iterator[Problem]:
        if len(self._kept) > MOST_NODES:
            return
        seen: list[frozenset[Fragment]] = []
        for fragments in self._windows():
            for least in self._least_sets(fragments, seen):
                if len((part := self.on(least)).graph.nodes) <= MOST_NODES:
                    yield part

    def on(self, fragments: Collection[Fragment]) -> Problem:
        """The problem that is left when all else is idle."""
        graph, query, sources, assumptions = self._problem
        nodes = self._kept.union(*(each.ends for each in fragments))
        directed, bidirected = ([(p.ends[0], p.ends[1]) for p in fragments if p.arrow == a] for a in ("->", "<->"))
        part = Diagram(Parts(nodes, directed, bidirected, {"latent": graph.latent & nodes}))

        def narrowed(term: Term) -> Expr:
            if term.counterfactual:
                return term._replace(of=_with_mediators_in(term.of, nodes), given=_with_mediators_in(term.given, nodes))
            left = term_on(term, nodes)
            return left if left.of else ONE

        if sources.listed:
            sources = listed_on(part, sources)
            # Any law of no variables would do: the list must not be empty, which stands for the observed law.
            sources = sources._replace(listed=sources.listed or (Term(()),))
        return with_fitting(Problem(part, map_terms(query, narrowed), sources, assumptions))

    def _failure_on(self, fragments: frozenset[Fragment], budget: int) -> Failure | None:
        self._budget.spend(3 + len(fragments) // 5 + self._reading // 20)
        part = self.on(fragments)
        if not any(terms(part.query)):
            return None
        # The search triples with each variable, until its own budget stops it.
        self._budget.spend(min(3 ** max(0, len(part.graph.nodes) - 6), 20 * budget) if part.sources.listed else 0)
        try:
            return failure_of(part, budget)
        except DoalgError:  # With so few edges, the query's conditions contradict each other.
            return None

    def _fails(self, fragments: frozenset[Fragment]) -> bool:
        return self._failure(fragments, _SEARCH_BUDGET) is not None

    def _is_ruled_out(self, fragments: frozenset[Fragment]) -> bool:
        """Whether a theorem rules out some term. That is quick to tell at any size."""
        failure = self._failure(fragments, 0)
        return bool(failure and (failure.proven or failure.may_cancel))

    def _least_sets(self, fragments: list[Fragment], seen: list[frozenset[Fragment]]) -> Iterator[frozenset[Fragment]]:
        """New least failing sets: one, then one without each of its fragments, and so on (Reiter 1987)."""
        pending = [frozenset[Fragment]()]
        queued = set(pending)
        for banned in pending:
            order = [each for each in fragments if each not in banned]
            allowed = frozenset(order)
            self._budget.spend(1)
            least = next((known for known in seen if known <= allowed), None)
            if least is None and self._fails(allowed):
                seen.append(least := shrunk(order, self._fails))
                yield least
            further = [more for each in sorted(least or ()) if (more := banned | {each}) not in queued]
            pending += further
            queued.update(further)

    def _windows(self) -> Iterator[list[Fragment]]:
        if len(self._nearest) <= _FEW_NODES:
            yield self._fragments(self._nearest)
            return
        core = self._causal_path()
        near = core.union(islice(self._nearest, _NEAR_NODES))
        near = near.union(*(self._gates.get(name, ()) for name in near))
        whole = self._fragments(near)
        if self._is_ruled_out(frozenset(whole)):
            least = shrunk(whole, self._is_ruled_out)
            yield [each for each in whole if each in least]
            yield self._fragments(core.union(*(each.ends for each in least)))
        back = breadth_first(sorted(core or self._problem.outcomes), self._neighbours, self._relevant)
        back |= {name: None for name in self._nearest if name not in back}
        others = [name for name in self._nearest if name in near and name not in core]
        for count in range(3):
            for names in combinations(others, count):
                self._budget.spend(1)
                nodes = core.union(*(way_to_start(name, back) for name in names))
                nodes = nodes.union(*(self._gates.get(name, ()) for name in nodes))
                if len(nodes) <= MOST_NODES:
                    yield self._fragments(nodes)
            if count == 1:
                yield whole

    def _causal_path(self) -> set[str]:
        """The nodes of a shortest one from a treatment to an outcome, or else the only outcome."""
        graph, outcomes = self._problem.graph, self._problem.outcomes
        onward = breadth_first(outcomes, graph.parents)
        treatments = set(self._problem.treatments)
        if start := next((name for name in onward if name in treatments), None):
            return set(way_to_start(start, onward))
        return set(outcomes) if len(outcomes) == 1 else set()

    def _neighbours(self, name: str) -> tuple[str, ...]:
        graph = self._problem.graph
        return graph.named(graph.edges.neighbours(graph.index[name]))

    def _fragments(self, nodes: Collection[str]) -> list[Fragment]:
        """Those among the nodes, the nearest to the outcomes first."""
        graph = self._problem.graph
        rank = {name: self._nearest[name] for name in sorted(nodes) if name in self._nearest}
        self._budget.spend(sum(len(graph.edges.parents[graph.index[name]]) for name in rank) // 200)
        fragments = [Fragment((name,)) for name in rank if name in self._asked]
        for name in rank:
            siblings = graph.named(graph.edges.siblings[graph.index[name]])
            fragments += [Fragment((parent, name), "->") for parent in graph.parents(name) if parent in rank]
            fragments += [
                Fragment((other, name), "<->") for other in siblings if rank.get(other, rank[name]) < rank[name]
            ]
        return sorted(fragments, key=lambda each: sorted((rank[end] for end in each.ends), reverse=True))


def _needed_by(query: Expr) -> set[str]:
    """The variables that cannot be struck out of the query."""
    names: set[str] = set()
    for _, node in places(query):
        if not isinstance(node, Term):
            names.update(event.var for event in written_in(node))
        elif node.counterfactual:
            # A mediator in a subscript can be, unless that might make two events of one variable the same.
            is_once = len({event.var for event in node.events}) == len(node.events)
            names.update(event.var for event in flattened(node.events) if not (is_once and event.nested))
        elif node.mean:
            names.add(node.of[0].var)
    return names


def _with_mediators_in(events: Events, nodes: Collection[str]) -> Events:
    """Y_{x, M_{x′}} is Y_x where M is idle."""
    return tuple([e.within(_with_mediators_in(e.world, nodes)) for e in events if e.var in nodes])
