"""Front-door sets (Pearl 2009, 3.3.3), found in linear time (Wienöbst, van der Zander and Liśkiewicz 2024)."""

from collections.abc import Set

from doalg.criteria.adjustment import adjustment_formula, events
from doalg.criteria.criterion import Criterion, Verdict, braced, effect_ends, require_unselected
from doalg.errors import QueryError
from doalg.expr.tree import Expr, Term, product, summed
from doalg.expr.walk import substitute
from doalg.graph.diagram import Diagram, Names, Path
from doalg.graph.edges import closure
from doalg.graph.reach import HEAD, TAIL, Transition, walk

# A walk from the outcomes never climbs through a candidate, whose edges out are cut. One that it meets head on is
# lost and has its edges again: if they lead to an outcome, the walk could come back and climb on from it.
_from_outcomes = walk(
    Transition(TAIL, ("children", "parents", "siblings"), unless="cut"),
    Transition(HEAD, ("children",), unless="treatments"),
    Transition(HEAD, ("parents", "siblings"), only="opened"),
)
# The back-door paths of mediators. Those `held` are the treatments and the mediators, which pass no walk downwards.
_from_mediators = walk(
    Transition(TAIL, ("children",), unless="held"),
    Transition(TAIL, ("parents", "siblings"), unless="treatments"),
    Transition(HEAD, ("children",), unless="held"),
    Transition(HEAD, ("parents", "siblings"), only="held"),
)


class FrontDoor(Criterion):
    """The front-door sets for an effect, from `Graph.frontdoor`.

    Such a set meets every causal path. It has no open back-door path from the treatment, and none to the outcome once
    the treatment is given.
    """

    def __init__(
        self,
        graph: Diagram,
        treatment: Names | None,
        outcome: Names | None,
        required: Names = (),
        forbidden: Names = (),
    ) -> None:
        first, second = effect_ends(graph, treatment, outcome)
        require_unselected(graph, "Front-door sets")
        super().__init__(graph, first, second, required, forbidden)
        self._back = graph.edges.cut(out_of=first)
        self._confounded = self._back.reached(first, set(), set())
        self._above = closure(second, graph.edges.parents)

    def _usable(self, required: Set[int], allowed: Set[int]) -> set[int]:
        """The largest set of relevant nodes that meets both conditions on back doors."""
        relevant = self._above | closure(required, self.edges.parents, self._above)
        candidates = relevant & allowed - self._confounded
        cut, opened = candidates | self.first, self._above | self.first
        return candidates - _from_outcomes(self.edges, self.second, cut=cut, treatments=self.first, opened=opened)[HEAD]

    def _minimal(self, required: Set[int], allowed: Set[int]) -> set[int] | None:
        parents, children = self.edges.parents, self.edges.children
        usable = self._usable(required, allowed)
        unguarded = closure(self.second, parents, usable)
        if not required <= usable or not unguarded.isdisjoint(self.first):
            return None
        # The usable nodes nearest to the outcomes suffice. Of those, keep the ones that the treatments reach...
        last = {parent for node in unguarded for parent in parents[node] if parent in usable} | required
        needed = {child for node in closure(self.first, children, last) for child in children[node] if child in last}
        # ...and the ones through which a back-door path of a kept node would go on to an outcome.
        found = _from_mediators(self.edges, needed | required, treatments=self.first, held=last | self.first)
        return last & set.union(*found)

    def _causal_path(self, avoided: Set[int]) -> Path | None:
        nothing = [()] * len(self.graph.nodes)
        downward = self.edges._replace(parents=nothing, siblings=nothing)
        return self.graph.open_path(self.first, self.second, avoided, edges=downward)

    def _back_door(self, nodes: Set[int], cut: Set[int]) -> Verdict | None:
        """A back-door path that rules out one of `nodes`, when all of `cut` are in the set."""
        if nodes & self._confounded:
            path = self.graph.open_path(self.first, nodes, set(), edges=self._back)
            return Verdict(False, f"{path} is an open back-door path from the treatment.", path)
        path = self.graph.open_path(nodes, self.second, self.first, edges=self.edges.cut(out_of=cut))
        if path is None:
            return None
        return Verdict(False, f"{path} is a back-door path to the outcome that the treatment does not block.", path)

    def _judge(self, nodes: set[int]) -> Verdict:
        if path := self._causal_path(nodes):
            return Verdict(False, f"{path} is a causal path that the set misses.", path)
        if (fault := self._back_door(nodes, nodes)) is not None:
            return fault
        return Verdict(True, f"{braced(self._named(nodes))} meets the front-door criterion.")

    def _obstacle(self) -> Verdict:
        usable = self._usable(self.required, self.allowed)

        def why_lost(node: int) -> str:
            if node not in self.allowed:
                return f"{self._why_barred(node)}."
            return f"{self.graph.nodes[node]} will not do: {self._back_door({node}, usable | {node})}"

        if lost := self.required - usable:
            return Verdict(False, f"{self._why_required(min(lost))}, but {why_lost(min(lost))}")
        path = self._causal_path(usable)
        assert path is not None
        reasons = [why_lost(self.graph.index[name]) for name in path.nodes[1:-1][:3]]
        return Verdict(False, " ".join([f"No usable mediator lies on {path}.", *reasons]), path)

    def formula(self, nodes: Names = ()) -> Expr:
        """The formula Σ_m P(m | x) Σ_x′ P(y | m, x′) P(x′) for the set `nodes`, which must be valid."""
        mediators = self._named(self._numbers(nodes))
        if not (verdict := self.test(mediators)):
            raise QueryError(f"That is not a front-door set: {verdict}")
        treatments, outcomes = self._named(self.first), self._named(self.second)
        if not mediators:
            return Term(events(outcomes))
        stages = Term(events(mediators), events(treatments)), adjustment_formula(mediators, outcomes, treatments)
        return substitute(summed(events(mediators), product(stages)), {})
