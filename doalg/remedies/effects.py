"""A fast test of identifiability (gID) on bit masks, which the search for remedies runs thousands of times."""

from collections.abc import Iterable, Iterator

from doalg.expr.tree import Events
from doalg.expr.walk import terms
from doalg.graph.edges import closure
from doalg.graph.masks import mask_of, project, spread
from doalg.identification.cfactors import CFactors
from doalg.problem import Problem
from doalg.remedies.changes import Change


class Effects:
    """The query's ancestors as masks. An experiment is the mask of what it sets, and observation sets nothing."""

    def __init__(self, problem: Problem, nodes: list[int]) -> None:
        graph = problem.graph
        self.masks = project(graph.nodes, graph.edges, nodes, nodes)
        self.place = {name: i for i, name in enumerate(self.masks.names)}
        self.hidden = self.mask(graph.latent)
        self._terms = {(self._of(t.of), self._of(t.given), self._of(t.do)): None for t in terms(problem.query)}
        self._experiments = [self._of(term.do) for term in problem.sources.listed] or [0]

    def mask(self, names: Iterable[str]) -> int:
        return mask_of(self.place[name] for name in names if name in self.place)

    def _of(self, events: Events) -> int:
        return self.mask(event.var for event in events)

    def blocked(self, change: Change) -> Iterator[int]:
        """The districts whose c-factors the query needs and no experiment gives (gID; Kivva et al. 2022, 2023)."""
        place, masks = self.place, self.masks
        parents, children, siblings = list(masks.parents), list(masks.children), list(masks.siblings)
        for tail, arrow, head in (*change.absent, *change.causes):
            a, b = place[tail], place[head]
            near, far = (children, parents) if arrow == "->" else (siblings, siblings)
            near[a] ^= 1 << b
            far[b] ^= 1 << a
        for tail, _, head in change.causes:
            parents[place[tail]] |= 1 << len(parents)
            parents[place[head]] |= 1 << len(parents)
            parents.append(0)
            children.append(self.mask([tail, head]))
            siblings.append(0)
        factors = CFactors(masks._replace(parents=parents, children=children, siblings=siblings))
        hidden, everything = self.hidden & ~self.mask(change.nodes), (1 << len(parents)) - 1
        for term in self._terms:
            core, _ = factors.core(*term)
            above = spread(core, parents, everything)
            # The first experiment gives every district that it spares, unless hidden causes link that to outsiders.
            linked = factors.district(above & (~core | self._experiments[0]), above, hidden)
            for district in factors.districts(linked & core, hidden):
                useful = (do for do in self._experiments if not do & district)
                if not any(factors.narrow(district, linked & ~do, hidden)[0] for do in useful):
                    yield district


def as_effects(problem: Problem) -> Effects | None:
    """None unless every term is an effect, and every data set has all the query's ancestors at all their values."""
    graph, query, data = problem.graph, problem.query, problem.sources.listed
    if graph.selected or graph.population or problem.sources.all_experiments:
        return None
    if any(term.counterfactual or term.policies for term in terms(query)):
        return None
    nodes = sorted(closure(graph.numbers(e.var for term in terms(query) for e in term.events), graph.edges.parents))
    needed = set(graph.named(nodes)) - graph.latent
    for term in data:
        whole = needed <= {event.var for event in term.events if event.symbol}
        if not whole or term.given or term.mean or term.counterfactual or term.policies:
            return None
    effects = Effects(problem, nodes)
    return effects if any(effects.blocked(Change())) else None
