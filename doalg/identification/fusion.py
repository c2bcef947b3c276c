"""Plans from several distributions: each district of a term may come from whichever source gives it.

With whole experimental laws this is gID (Lee, Correa and Bareinboim 2019; Kivva et al. 2022, 2023), and with
population nodes among the conditions it is general transportability (Lee, Correa and Bareinboim 2020).
"""

from collections.abc import Sequence
from functools import partial
from math import inf

from doalg.graph.masks import Masks, around, mask_of, members, spread
from doalg.identification.hiding import Effort, hide
from doalg.identification.planner import Planner, Splitter
from doalg.identification.plans import Law, Pins, Plan, Source, shortest

# Where one source gives a term, a mix of sources is tried as well only up to this many nodes.
WORTH_MIXING = 16


class Fusion(Splitter):
    """`literals` are the query's own. A source that pins a node serves only terms that lack it, or pin it alike."""

    __slots__ = ("effort", "known", "literals", "planners", "unseen")

    def __init__(self, graph: Masks, sources: Sequence[Source], literals: Pins) -> None:
        super().__init__(graph)
        self.planners: list[Planner] = []
        self.literals = literals
        self.unseen = -1
        for of, given, do, pins in sources:
            # An outcome that is pinned, as an indicator of missingness is, can still serve as a condition.
            pinned = of & mask_of(node for node, _ in pins)
            self.planners.append(Planner(graph, Source(of ^ pinned, given | pinned, do, pins)))
            self.unseen &= ~(of ^ pinned)
        self.known: dict[tuple[int, int, int], Plan | None] = {}
        self.effort = Effort()

    def holders(self, of: int, conditions: int, core: int, literals: Pins) -> list[Planner]:
        """The sources that leave `core` to chance, and show what a term about it mentions."""
        return [
            planner
            for planner in self.planners
            if not (core & ~planner.region or of & ~planner.source.of or conditions & planner.hidden)
            and all(pin in literals or not conditions >> pin[0] & 1 for pin in planner.source.pins)
        ]

    def supplies(self, nodes: int, hidden: int) -> bool:
        holders = self.holders(nodes & ~hidden, around(nodes, self.parents) & ~nodes, nodes, self.literals)
        # A selected source walks all the ancestors of its selection for each district, so it is asked last.
        holders.sort(key=lambda planner: bool(planner.selected))
        return any(planner.supplies(nodes, hidden | planner.hidden) for planner in holders)

    def lacking(self, core: int, hidden: int) -> int:
        """A district of `core` that no source gives, or 0."""
        return next((nodes for nodes in self.districts(core, hidden) if not self.supplies(nodes, hidden)), 0)

    def solve(self, of: int, given: int, do: int, hidden: int) -> Plan | None:
        core, do = self.core(of, given, do)
        given &= core
        key = of, given, do
        if key not in self.known:
            self.known[key] = None
            plan = None
            for planner in self.holders(of, given | do, core, self.literals):
                if own := planner.best(of, given, do, core, plan.size if plan else inf):
                    plan = shortest(plan, self.cheapened(own, {}) if own.parts and len(self.planners) > 1 else own)
            if not plan or (plan.parts and core.bit_count() <= WORTH_MIXING):
                plan = shortest(plan, self.mixed(of, given, do, core, (hidden | self.unseen) & ~(of | given | do)))
            self.known[key] = plan
        return self.known[key]

    def cheapened(self, plan: Plan, done: dict[Plan, Plan]) -> Plan:
        """The plan of one source, with each leaf from whichever source spells it shortest."""
        if plan not in done:
            if plan.parts:
                parts = [self.cheapened(part, done) for part in plan.parts]
                done[plan] = Plan(plan.law, plan.of, plan.given, plan.do, parts, plan.pins)
            else:
                core, do = self.core(plan.of, plan.given, plan.do)
                of, given = plan.of, plan.given & core
                holders = self.holders(of, given | do, core, plan.pins)
                leaves = (planner.direct(of, given, do, core, planner.ancestors(core, do)) for planner in holders)
                done[plan] = shortest(plan, *leaves) or plan
        return done[plan]

    def mixed(self, of: int, given: int, do: int, core: int, hidden: int) -> Plan | None:
        if self.lacking(core, hidden):
            return None
        identifiable = self.effort.test(core.bit_count() * len(self.planners), partial(self.lacking, core))
        return self.split(of, given, do, core, hide(core & ~(hidden | of | given), hidden, identifiable))

    def standardised(self, of: int, given: int, do: int, covariates: int) -> Plan | None:
        """Σ_w P(y | do(x), w) P(w | do(x)), where each factor may come from its own source."""
        weights = self.solve(covariates, given, do, 0) if covariates else None
        response = weights and self.solve(of, given | covariates, do, 0)
        return Plan(Law.CHAIN, of, given, do, [weights, response]) if weights and response else None

    def reweighted(self, of: int, given: int, do: int) -> Plan | None:
        """The term standardised over one source's margin (Correa, Tian and Bareinboim 2018).

        It recovers from selection where a district has to be pieced together from a biased and an unbiased source.
        """
        plans = []
        for planner in self.planners:
            margin = planner.source.of & ~(of | given | spread(do, self.children, -1))
            if not of & ~planner.source.of or not margin:
                continue

            def plan(hidden: int, margin: int = margin) -> Plan | None:
                return self.standardised(of, given, do, margin & ~hidden)

            if plan(0):
                plans.append(plan(hide(margin, 0, lambda hidden: bool(plan(hidden)))))
        return shortest(*plans)


def whole_laws(graph: Masks, sources: Sequence[Source], literals: Pins) -> list[Source]:
    """For each source, a complete law that determines it. What these cannot identify, the sources cannot.

    Only a population stays a condition: an unconfounded root that the query and all the sources pin.
    """
    populations = mask_of(node for node, _ in literals if not graph.parents[node] | graph.siblings[node])
    for source in sources:
        populations &= source.given & mask_of(node for node, _ in source.pins)
    observed = graph.everything & ~(graph.latent | populations)
    laws = [
        Source(observed & ~do, populations, do, tuple(pin for pin in pins if pin[0] in members(populations)))
        for _, _, do, pins in sources
    ]
    return list(dict.fromkeys(laws))
