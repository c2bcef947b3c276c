"""The searches for what to measure, what to randomise, and what to assume away.

Measuring more, running more experiments and removing edges never lose identifiability. So each is a search for the
cheapest minimal sets that pass a monotone test, and the test is the identifier.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, cached_property
from itertools import combinations
from math import fsum
from typing import TypeVar

from doalg.errors import QueryError
from doalg.expr.tree import Formula, Term
from doalg.expr.walk import terms
from doalg.graph.edges import closure
from doalg.hypotheses import restricting
from doalg.identification.interpretation.indicators import indicators_of
from doalg.limits import Budget
from doalg.problem import Problem
from doalg.remedies.changes import TRIAL_BUDGET, Change, Edge, attempt, changed, is_blocked, nearest
from doalg.remedies.cheapest import Found, minimal_sets
from doalg.remedies.effects import as_effects
from doalg.remedies.experiments import Designer

T = TypeVar("T")
STEPS = 20_000_000
# Beyond effects from whole experiments, each trial is a whole run of the identifier.
_STEPS_A_TRIAL = 80_000
_PAIRED_NODES = 5
# Small enough never to outweigh one more member, so that it only breaks ties.
_TIE = 2**-20


def checked_steps(budget: int | None) -> int:
    if budget is not None and (not isinstance(budget, int) or budget < 1):
        raise QueryError(f"The budget is {budget!r:.40}. Give a whole number of steps, such as {STEPS:_}.", "budget")
    return budget or STEPS


class Options:
    """Each search gives up to `most` changes. It has `steps` of its own, or `trial_steps` if it is not `exact`."""

    def __init__(self, problem: Problem, most: int, steps: int, trial_steps: int | None = None) -> None:
        self._problem, self._most = problem, most
        self._effects = None if restricting(problem.assumptions) else as_effects(problem)
        # Whether the identifier is complete for the problem, so that finding no option proves that there is none.
        self.exact = self._effects is not None
        self._steps = steps if self.exact else trial_steps or steps
        graph = problem.graph
        seeds = [*problem.variables]
        if self._effects is None:
            seeds += [event.var for term in problem.sources.listed for event in term.events if not event.symbol]
        relevant = closure(graph.numbers([*seeds, *graph.selected]), graph.edges.parents)
        # Hedges form around the treatments, so what lies near them is the likeliest to help.
        order = nearest(problem, problem.treatments or problem.outcomes, relevant)
        self._rank = {node: rank for rank, node in enumerate(order)}
        self._nodes = [graph.nodes[node] for node in self._rank]

    @cached_property
    def needless(self) -> bool:
        """Whether the query has a formula as it is, which a search with a very small budget missed."""
        searched = not self._effects and bool(self._problem.sources.listed)
        return searched and not is_blocked(self._problem, TRIAL_BUDGET)

    def _edges(self, arrow: str) -> list[Edge]:
        graph, rank = self._problem.graph, self._rank
        pairs: dict[tuple[int, int], None] = {}
        for node in rank:
            if arrow == "<->":
                pairs.update({(min(node, end), max(node, end)): None for end in graph.edges.siblings[node]})
            else:
                pairs.update({(node, end): None for end in graph.edges.children[node]})
                pairs.update({(end, node): None for end in graph.edges.parents[node]})
        return [Edge(graph.nodes[a], arrow, graph.nodes[b]) for a, b in pairs if a in rank and b in rank]

    def _minimal(self, costs: Mapping[T, float], change: Callable[[Collection[T]], Change]) -> Found[Change]:
        """The cheapest minimal changes that give a formula.

        The search needs every superset of a passing set to pass. So a change that leaves the query without a value
        passes too, and another is then sought in its place.
        """
        if self.needless:
            return Found([], False, False)
        budget, problem = Budget(self._steps), self._problem

        def made(chosen: frozenset[T]) -> Change:
            return change([candidate for candidate in costs if candidate in chosen])

        @cache
        def trial(chosen: frozenset[T]) -> bool:
            return not is_blocked(changed(problem, made(chosen)), TRIAL_BUDGET)

        def passes(chosen: frozenset[T]) -> bool:
            if self._effects:
                budget.spend(30 + len(self._nodes) + 2 * len(chosen))
                return next(self._effects.blocked(change(chosen)), None) is None
            budget.spend(_STEPS_A_TRIAL + 150 * len(problem.graph.nodes))
            return trial(chosen)

        def works(chosen: frozenset[T]) -> bool:
            # Among effects, only the loss of an edge can make a divisor 0.
            if self._effects and (isinstance(problem.query, Term) or not made(chosen).absent):
                return True
            return isinstance(attempt(changed(problem, made(chosen)), TRIAL_BUDGET), Formula)

        verdicts: dict[frozenset[T], bool] = {}
        while True:
            wanted = self._most + sum(not verdict for verdict in verdicts.values())
            sets, proven, more = minimal_sets(costs, passes, wanted, budget)
            verdicts |= {chosen: works(chosen) for chosen in sets if chosen not in verdicts}
            usable = [chosen for chosen in dict.fromkeys([*sets, *verdicts]) if verdicts[chosen]]
            if len(usable) >= self._most or len(sets) < wanted or not (proven and more):
                return Found([made(chosen) for chosen in usable], proven, more)

    def measure(self) -> Found[Change]:
        """Latent nodes, nodes that some data set lacks, and the hidden causes behind bidirected edges."""
        graph = self._problem.graph
        held, flags = set(graph.observed), indicators_of(self._problem).nodes
        for term in self._problem.sources.listed:
            held &= flags.union(event.var for event in term.events)
        costs: dict[str | Edge, float] = {name: 1 for name in self._nodes if name not in held}
        costs |= dict.fromkeys(self._edges("<->"), 1 + _TIE)

        def change(chosen: Collection[str | Edge]) -> Change:
            nodes = tuple([item for item in chosen if isinstance(item, str)])
            return Change(nodes, tuple([item for item in chosen if isinstance(item, Edge)]))

        return self._minimal(costs, change)

    def assume(self) -> Found[Change]:
        """Among sets of one size, confounding goes before other edges, and the effect's own paths go last."""
        graph = self._problem.graph
        changed = set(graph.descendants(self._problem.treatments))
        costs: dict[Edge, float] = dict.fromkeys(self._edges("<->"), 1)
        arrows = {edge: 0 if edge.tail in graph.latent else 1 for edge in self._edges("->")}
        arrows |= {edge: rank + 2 for edge, rank in arrows.items() if edge.tail in changed}
        costs |= {edge: 1 + arrows[edge] * _TIE for edge in sorted(arrows, key=arrows.__getitem__)}
        return self._minimal(costs, lambda chosen: Change(absent=tuple(chosen)))

    def randomise(self, costs: Mapping[str, float], unsettable: Collection[str]) -> Found[Change]:
        graph, query = self._problem.graph, self._problem.query
        barred = graph.latent.union(indicators_of(self._problem).nodes, unsettable)
        prices = {name: costs.get(name, 1.0) for name in self._nodes if name not in barred}

        def change(design: Iterable[Iterable[str]]) -> Change:
            return Change(experiments=tuple(graph.in_order(names) for names in design))

        if self._effects:
            designs, proven, more = Designer(self._effects, prices, Budget(self._steps)).designs(self._most)
            return Found([change(design) for design in designs], proven, more)
        if self._problem.sources.all_experiments:
            return Found([], True, False)
        # No complete method says which experiments can help here, so only the likely ones are tried.
        worlds = [term.do + event.world for term in terms(query) for event in term.events]
        likely = [(), self._problem.treatments, *([setting.var for setting in world] for world in worlds)]
        likely += [*combinations(prices, 1), *combinations(list(prices)[:_PAIRED_NODES], 2)]
        sets = [frozenset(names) for names in likely if prices.keys() >= set(names)]
        found = self._minimal({names: fsum(map(prices.__getitem__, names)) + _TIE for names in sets}, change)
        singles = [set(option.experiments[0]) for option in found.options if len(option.experiments) == 1]
        lean = [o for o in found.options if not any(set() < one < set(do) for one in singles for do in o.experiments)]
        return Found(lean, False, True)
