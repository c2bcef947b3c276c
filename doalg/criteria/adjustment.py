"""Covariate adjustment, as separation in the graph without the edges that carry the effect.

The complete criterion is that of Shpitser, VanderWeele and Robins (2010), in the constructive form of van der Zander,
Liśkiewicz and Textor (2019). The back-door and single-door criteria are Pearl's (2009, 3.3.1 and 5.3.1).
"""

from collections.abc import Iterable, Set
from itertools import islice
from typing import NamedTuple

from doalg.criteria.criterion import Nodes, Verdict, effect_ends, require_choice
from doalg.criteria.separators import Separators
from doalg.errors import QueryError
from doalg.expr.tree import Event, Events, Expr, Term, bare, product, summed
from doalg.graph.diagram import Diagram, Names
from doalg.graph.edges import Edges, closure

# Each criterion, and the paths that it wants blocked.
CRITERIA = {"complete": "non-causal path", "backdoor": "back-door path", "direct": "path other than a direct edge"}
_ASK = "For such an effect, ask doalg identify."


class AdjustmentQuestion(NamedTuple):
    """The arguments of `Adjustment`, after its graph."""

    treatment: Names | None
    outcome: Names | None
    criterion: str = "complete"
    controlled: Names = ()
    among_selected: bool = False
    required: Names = ()
    forbidden: Names = ()
    conditional_on: Names = ()


class Optimal(NamedTuple):
    """A valid set of `nodes`, whether it is `proven` to have the least asymptotic variance, and the `reason`."""

    nodes: Nodes
    proven: bool
    reason: str


def events(names: Iterable[str]) -> Events:
    return tuple(map(bare, names))


def selection(names: Iterable[str]) -> Events:
    return tuple([Event(name, value=1) for name in names])


def adjustment_formula(
    treatments: Nodes, outcomes: Nodes, covariates: Nodes, selected: Nodes = (), conditions: Nodes = ()
) -> Expr:
    """Σ_z P(y | x, z) P(z), given any conditions, and within the selected sample if there is one."""
    z, sample = events(covariates), events(conditions) + selection(selected)
    response = Term(events(outcomes), events(treatments) + z + sample)
    return summed(z, product([response, Term(z, sample)])) if z else response


def _without(edges: Edges, tails: Set[int], heads: Set[int]) -> Edges:
    """Without the directed edges from `tails` to `heads`."""
    parents, children = list(edges.parents), list(edges.children)
    for head in {child for tail in tails for child in children[tail] if child in heads}:
        parents[head] = [node for node in parents[head] if node not in tails]
    for tail in tails:
        children[tail] = [node for node in children[tail] if node not in heads]
    return Edges(parents=parents, children=children, siblings=edges.siblings)


class Adjustment(Separators):
    """The adjustment sets for an effect, from `Graph.adjustment`.

    Every set holds the nodes marked `adjusted`. Those marked `selected` are conditioned on, but are listed in no set.
    Conditional effects follow LaPlante and Perković (2024).
    """

    def __init__(
        self,
        graph: Diagram,
        treatment: Names | None,
        outcome: Names | None,
        criterion: str = "complete",
        controlled: Names = (),
        among_selected: bool = False,
        required: Names = (),
        forbidden: Names = (),
        conditional_on: Names = (),
    ) -> None:
        require_choice(criterion, CRITERIA, "a criterion")
        first, second = effect_ends(graph, treatment, outcome, controlled)
        super().__init__(graph, first, second, required, forbidden)
        self.criterion, self._paths = criterion, CRITERIA[criterion]
        self.selected, self.conditions = graph.numbers(graph.selected), graph.numbers(conditional_on)
        if self.conditions:
            self._check_conditions(among_selected)
        self.unlisted = self.selected | self.conditions
        self.required |= self.unlisted | graph.numbers(graph.adjusted) - first - second
        edges = graph.edges
        below = closure(first, edges.children)
        # The nodes that follow the treatment on a causal path which meets no other treatment.
        self._causal = closure(second, edges.parents, first) & below
        heads = {"complete": self._causal, "backdoor": below, "direct": second}[criterion]
        self.edges = _without(edges, first, heads)
        self._affected = below if criterion == "backdoor" else closure(heads, edges.children, first)
        self.allowed |= self.selected
        self.allowed -= self._affected
        # A sample gives the population's effect just when no such path is open (Correa, Tian and Bareinboim 2018).
        at_risk = self.selected and not among_selected
        self._bias = graph.open_path(second, self.selected, set(), edges=self.edges) if at_risk else None

    def _moved(self) -> set[int]:
        """The nodes that the treatments may affect."""
        return closure(self.first, self.graph.edges.children)

    def _check_conditions(self, among_selected: bool) -> None:
        if unfit := self.graph.named(self.conditions & (self.first | self.second)):
            fault = f"{unfit[0]} is a treatment or an outcome, so it cannot be a condition too. Keep it in one place."
        elif unfit := self.graph.named(self.conditions & self._moved()):
            fault = f"The treatment may affect {unfit[0]}, and conditional adjustment takes no such condition. {_ASK}"
        elif self.selected and not among_selected:
            fault = f"In a selected sample, conditional adjustment is for the effect `among_selected`. {_ASK}"
        else:
            return
        raise QueryError(fault, "conditional_on")

    def _fault(self, nodes: Set[int]) -> Verdict | None:
        if (fault := super()._fault(nodes)) is not None or self._bias is None:
            return fault
        reason = (
            f"{self._bias} ties the outcome to the selection, so no set gives the population's effect from this "
            "sample. Ask for the effect among the selected instead (`among_selected`)."
        )
        return Verdict(False, reason, self._bias)

    def _why_required(self, node: int) -> str:
        name = self.graph.nodes[node]
        if node in self.selected:
            return f"{name} is marked selected"
        if node in self.conditions:
            return f"{name} is a condition"
        return f"{name} is marked adjusted" if name in self.graph.adjusted else super()._why_required(node)

    def _why_barred(self, node: int) -> str:
        graph, name = self.graph, self.graph.nodes[node]
        if node in self.first or node in self.second:
            return f"{name} is {'a treatment' if node in self.first else 'an outcome'}"
        if node not in self._affected:
            return super()._why_barred(node)
        if node in self._causal and self.criterion != "direct":
            return f"{name} is a mediator"
        above = closure([node], graph.edges.parents)
        sources = {"outcome": self.second & self._affected, "mediator": self._causal, "treatment": self.first}
        role, nodes = next((role, nodes & above) for role, nodes in sources.items() if nodes & above)
        return f"{name} is a descendant of the {role} {graph.nodes[max(nodes)]}"

    def formula(self, nodes: Names = ()) -> Expr:
        """The adjustment formula of the set `nodes`, which must be valid."""
        covariates = self._named(self._numbers(nodes))
        if not (verdict := self.test(covariates)):
            raise QueryError(f"That is not an adjustment set: {verdict}")
        named = self.graph.named
        return adjustment_formula(
            named(self.first), named(self.second), covariates, named(self.selected), named(self.conditions)
        )

    def optimal(self) -> Optimal | None:
        """The valid set that gives the least asymptotic variance, or None if there is no valid set.

        It is the O-set (Henckel, Perković and Maathuis 2022), as Runge (2021) extends it to hidden variables: the
        allowed nodes that colliders alone link to the outcomes, save those that would let bias in. It is proved optimal
        when no valid set tells more about the outcomes, and none less about the treatments.
        """
        if self._found() is None:
            return None
        edges, allowed = self.edges, self.allowed
        ancestors = self._ancestors(self.required)
        canonical = ancestors & allowed
        risky = edges.reached(self.first, canonical, canonical) | closure(self.second, edges.children)
        opened = ancestors | allowed - risky
        blanket = edges.reached(self.second, allowed, opened) & allowed
        nodes = blanket & opened | self.required
        core = edges.reached(self.second, allowed, ancestors) & nodes | self.required
        rivals = (n for n in sorted(blanket - nodes) if self._minimal(self.required | {n}, allowed) is not None)
        if (rival := next(rivals, None)) is not None:
            doubt = f"a set with {self.graph.nodes[rival]} may do better"
        elif extra := edges.reached(self.first, core, core) & nodes - core:
            doubt = f"a set without {self.graph.nodes[min(extra)]} may do better"
        else:
            return Optimal(self._named(nodes), True, "No valid set has a smaller asymptotic variance.")
        if len(list(islice(self.all_sets(), 2))) == 1:
            return Optimal(self._named(nodes), True, "It is the only valid set.")
        cause = "Hidden or forbidden variables" if self.second <= self._causal else "Outcomes with no causal path"
        return Optimal(self._named(nodes), False, f"{cause} leave optimality unproven: {doubt} in some models.")
