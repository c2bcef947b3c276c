"""Instruments for a total effect in a linear model.

The test is the exact criterion of Henckel, Buttenschoen and Maathuis (2024). Whether some conditioning set makes a node
an instrument is NP-hard to decide, so the search is for ancestral ones (van der Zander, Textor and Liśkiewicz 2015).
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from doalg.criteria.adjustment import Adjustment
from doalg.criteria.criterion import Nodes, Verdict, braced, sides
from doalg.criteria.paths import explain
from doalg.criteria.separators import touched
from doalg.errors import QueryError
from doalg.graph.diagram import Diagram, Names
from doalg.graph.edges import closure
from doalg.graph.reach import open_walks


class Instrument(NamedTuple):
    """A `node` that is an instrument once the covariates `given` are conditioned on."""

    node: str
    given: Nodes

    def __str__(self) -> str:
        return f"{self.node} given {braced(self.given)}" if self.given else self.node


class Instruments:
    """The instruments for the effect of one treatment on one outcome, from `Graph.instruments`.

    Iterate over it to get each `Instrument`. The covariates obey the marks, `required` and `forbidden` as adjustment
    sets do.
    """

    def __init__(
        self,
        graph: Diagram,
        treatment: Names | None,
        outcome: Names | None,
        required: Names = (),
        forbidden: Names = (),
    ) -> None:
        effect = Adjustment(graph, treatment, outcome, among_selected=True, required=required, forbidden=forbidden)
        if len(effect.first) + len(effect.second) > 2:
            raise QueryError("Instruments are for one treatment and one outcome. Name one of each.")
        self.graph, self._effect = graph, effect
        self.treatment, self.outcome = graph.named(effect.first) + graph.named(effect.second)

    def __repr__(self) -> str:
        return f"<Instruments for {self.treatment} and {self.outcome}: {self.exists()}>"

    def test(self, instrument: Names, given: Names = ()) -> Verdict:
        """Whether `instrument`, one node or several together, is valid with the covariates `given`; and if not why."""
        graph, effect = self.graph, self._effect
        conditions = effect._numbers(given)
        roles = "an instrument", "the outcome", "conditioned on"
        nodes, _, _ = sides(graph, instrument, self.outcome, graph.named(conditions), roles)
        if barred := nodes - effect.allowed:
            return Verdict(False, f"{effect._why_barred(min(barred))}.")
        if (fault := effect._fault(conditions)) is not None:
            return fault
        if leak := graph.open_path(nodes, effect.second, conditions, edges=effect.edges):
            reason = explain(graph, leak, conditions).reason
            return Verdict(False, f"The instrument is tied to the outcome apart from the effect: {reason}", leak)
        if link := graph.open_path(nodes, effect.first, conditions, edges=effect.edges):
            return Verdict(True, f"{link} is open, and every open path to the outcome runs through the effect.", link)
        return Verdict(False, "No open path joins the instrument to the treatment.")

    def exists(self) -> Verdict:
        """Whether any node is an instrument given any covariates. If one is, iterating finds one."""
        if found := next(iter(self), None):
            return Verdict(True, f"{found} is one.")
        fault = self._effect._fault(self._effect.required)
        reason = f"No usable node is tied to {self.treatment}, yet to {self.outcome} only through the effect."
        return Verdict(False, reason) if fault is None else fault

    def unconditional(self) -> Nodes:
        """The instruments that need no conditioning set beyond the required nodes, all found in linear time."""
        effect, given = self._effect, self._effect.required
        if effect._fault(given) is not None:
            return ()
        relevant, tied = (effect.edges.reached(end, given, given) for end in (effect.first, effect.second))
        return self.graph.named(relevant & effect.allowed - tied - given)

    def __iter__(self) -> Iterator[Instrument]:
        """Each node that some of its own and the outcome's ancestors make an instrument, with a minimal such set."""
        effect, edges = self._effect, self._effect.edges
        required, allowed = effect.required, effect.allowed
        if not required <= allowed:
            return
        shared = closure([*effect.second, *required], edges.parents)
        # The ancestors of a candidate make a difference only where a walk from the outcome could meet them.
        near = edges.reached(effect.second, allowed, shared)
        beyond = closure(near - shared, edges.children)
        common = frozenset(near & allowed & shared | required)
        relevant: dict[frozenset[int], set[int]] = {}
        for node in sorted(allowed - required - near):
            opened, wall = shared, common
            if node in beyond:
                opened = shared | closure([node], edges.parents, shared)
                wider = edges.reached(effect.second, allowed, opened)
                if node in wider:
                    continue
                wall = frozenset(wider & allowed & opened | required)
            if wall not in relevant:
                relevant = {key: relevant[key] for key in relevant.keys() & {common}}
                relevant[wall] = edges.reached(effect.first, wall, wall)
            if node in relevant[wall]:
                given = required
                if wall != required:
                    above = opened | closure([node], edges.parents, opened)
                    given = touched(edges, {node}, wall, allowed, above) | required
                yield Instrument(self.graph.nodes[node], effect._named(given))


def instruments_for(graph: Diagram, treatments: Collection[str], outcomes: Collection[str]) -> list[str]:
    """The nodes, nearest first, that are tied to the treatments but independent of all the potential outcomes."""
    x, y = graph.numbers(treatments), graph.numbers(outcomes)
    confounded = graph.edges.cut(out_of=x).reached(y, (), ())
    barred = closure(x, graph.edges.children) | confounded | graph.numbers(graph.latent)
    above, beside = open_walks(graph.edges, sorted(x), blocked=(), opened=())
    return [graph.nodes[node] for node in above | beside if node not in barred]
