"""The propensity of indicators that no order puts in sequence, from their odds ratios: the last resort.

Suppose that each variable is independent of its own indicator given everything else. In a graph, that is no
self-censoring and no colluder or, with hidden causes, no colluding path (Nabi, Bhattacharya and Shpitser 2020). Then
a variable's law given everything else is the same in a pattern that lacks it as in the next that has it. A joint law
follows from such conditionals, so each pattern follows from those with fewer gaps (Sadinle and Reiter 2017).

The test takes polynomial time. The formula has a part for each set of an indicator's neighbours.
"""

from doalg.graph.masks import Masks, mask_of, members
from doalg.identification.missing.conditionals import Conditionals
from doalg.identification.missing.incomplete import IncompleteLaw
from doalg.identification.plans import Law, Plan

# The most conditionals that may be derived for one group of indicators, and the most levels that one may have.
MOST_CONDITIONALS = 1_000
MOST_LEVELS = 60
# The size of a propensity that is identified, but past that budget. No formula that could be read is as large.
UNWRITTEN = 10**100


class OddsRatios(Conditionals):
    """`nodes` are all that the terms may mention. Of the indicators there, those not `pinned` stand at symbols."""

    def __init__(self, graph: Masks, law: IncompleteLaw) -> None:
        super().__init__(graph, law)
        self._known: dict[tuple[int, int, int], Plan | None] = {}
        self._depths: dict[Plan, int] = {}
        self._left = 0
        # The indicators whose propensities were past the budget.
        self.unwritten = 0

    def propensities(self, group: int, given: int, pinned: int) -> list[Plan]:
        """Factors whose product is P(group | given), or none if a variable is tied to its own indicator."""
        nodes = group | self.boundary(group, given)
        if self.unseen(nodes, group | pinned) or self.colluding(group, nodes):
            return []
        self._known, self._left = {}, MOST_CONDITIONALS
        joint = self._joint(group, nodes | self.law.needs(nodes), pinned)
        if self._left < 0:
            if not self.law.has_every_pattern:
                return []
            self.unwritten |= group
            joint = Plan(Law.GIVEN, group, nodes ^ group, self.do)
            joint.size = UNWRITTEN
        return [joint] if joint else []

    def _joint(self, of: int, nodes: int, pinned: int) -> Plan | None:
        """P(of | the other nodes), from the conditionals of its halves: P(b) = 1 / Σ_a [P(a | b) / P(b | a)]."""
        if of.bit_count() == 1:
            return self._conditional(of, nodes, pinned)
        half = mask_of(members(of)[: of.bit_count() // 2])
        first = self._joint(half, nodes, pinned)
        second = first and self._joint(of ^ half, nodes, pinned)
        if not (first and second):
            return None
        given = (first.given | second.given) & ~of
        pins = self.pins(pinned & given)
        margin = Plan(Law.RECIPROCAL, second.of, given, self.do, [first, second], pins)
        return Plan(Law.CHAIN, of, given, self.do, [margin, first], pins)

    def _conditional(self, of: int, nodes: int, pinned: int) -> Plan | None:
        """P(of | the other nodes). An indicator that it does not depend on may as well be at "seen"."""
        near = self.boundary(of, nodes)
        pinned |= nodes & self.indicators & ~(near | of)
        if plan := self.complete_cases(of, near, pinned):
            return plan
        key = of, nodes, pinned
        if key not in self._known:
            self._left -= 1
            if self._left < 0:
                return None
            self._known[key] = None
            self._known[key] = plan = self._by_bayes(of, nodes, pinned)
            if plan and self._levels(plan) > MOST_LEVELS:
                self._left = -1
        return self._known[key]

    def _levels(self, plan: Plan) -> int:
        if plan not in self._depths:
            self._depths[plan] = max((self._levels(part) + 1 for part in plan.parts), default=0)
        return self._depths[plan]

    def _by_bayes(self, of: int, nodes: int, pinned: int) -> Plan | None:
        """From the pattern that lacks the variables of the indicators at symbols, and their law given that pattern."""
        unseen = self.unseen(nodes, pinned)
        if not unseen or unseen & of:
            return None
        given = nodes & ~(of | unseen)
        seen, rest = self.complete_cases(of, given, pinned), self._joint(unseen, nodes, pinned)
        if not (seen and rest):
            return None
        given = (seen.given | rest.given) & ~(of | unseen)
        joint = Plan(Law.CHAIN, of | unseen, given, self.do, [seen, rest], self.pins(pinned & given))
        return self.normalised(of, joint, pinned)
