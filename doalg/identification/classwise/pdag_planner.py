"""Short plans for P(y | do(x), z) in a partly directed graph, where nothing is hidden.

Call a node doubtful if a proper possibly causal path to it starts at an action with an undirected edge. The effect on
any other nodes is identifiable, by a g-formula (Perković 2020). So all the members agree on each term over those
nodes, and whatever one member shows of such a term holds in the class. The plan is made in one member.
"""

from itertools import accumulate
from operator import or_

from doalg.graph.masks import Masks, spread
from doalg.identification.covariates import covariates
from doalg.identification.hiding import hide
from doalg.identification.planner import Planner, improve
from doalg.identification.plans import Law, Plan, Source, shortest


class PdagPlanner:
    """Plans for terms with the actions `do`. None mentions a `doubtful` node, and none sets another."""

    def __init__(self, member: Masks, do: int, doubtful: int) -> None:
        self.planner, self.do, self.doubtful = Planner(member, Source(member.everything)), do, doubtful

    def direct(self, of: int, given: int) -> Plan | None:
        """The term as a conditional of the data, if rule 2 allows."""
        return self.planner.observed(of, given, self.do)

    def best(self, of: int, given: int) -> Plan | None:
        """The shorter of an adjustment and a g-formula."""
        planner = self.planner
        core, do = planner.core(of, given, self.do)
        above = planner.ancestors(core, do)
        if plan := planner.direct(of, given & core, do, core, above):
            return plan
        if nodes := covariates(planner, of, given & core, do, above, self.doubtful | self.do | given):
            plan = self.chained(of, given, [nodes, of])
            if plan and nodes.bit_count() == 1:
                return plan
        if plan := shortest(plan, self.sequential(of, given, core)):
            return plan
        # A condition that is an action in this member cannot come first if it follows one that does not.
        return self.sequential(of, given, spread(of | given, planner.parents, ~self.do))

    def chained(self, of: int, given: int, blocks: list[int]) -> Plan | None:
        """The chain rule over these blocks, if the data hold each factor."""
        parts = []
        for block, earlier in zip(blocks, accumulate(blocks, or_, initial=given), strict=False):
            if not (part := self.direct(block, earlier)):
                return None
            parts.append(part)
        return Plan(Law.CHAIN, of, given, self.do, parts)

    def sequential(self, of: int, given: int, core: int) -> Plan | None:
        """The g-formula, over as few nodes of `core` as will do. Each block holds what follows the same actions."""
        planner = self.planner
        above = spread(core, planner.parents, planner.region)
        layers = planner.layers(core, core, above)
        first = next(i for i, layer in enumerate(layers) if layer & ~given)
        late = given & sum(layers[first + 1 :])
        joint, settled = of | late, given & ~late

        def blocks(hidden: int) -> list[int]:
            return [block for layer in layers if (block := layer & ~(hidden | settled))]

        def obstacle(hidden: int) -> bool:
            return not self.chained(joint, settled, blocks(hidden))

        def planned(hidden: int) -> Plan | None:
            return self.chained(joint, settled, self.joined(blocks(hidden), settled))

        works = planner.effort.test(above.bit_count() * len(layers), obstacle)
        optional = core & ~(self.doubtful | of | given)
        plans = {(fewest := hide(optional, self.doubtful, works)): planned(fewest)}
        improve(planner, planner.effort, plans, optional, self.doubtful, works, planned)
        plan = shortest(*plans.values())
        if not (plan and late):
            return plan
        total = self.best(late, settled) or Plan(Law.CHAIN, late, settled, self.do, [plan])
        return Plan(Law.RATIO, of, given, self.do, [plan, total])

    def joined(self, blocks: list[int], earlier: int) -> list[int]:
        """With neighbours as one block wherever the data hold that."""
        found = blocks[:1]
        for block in blocks[1:]:
            if self.direct(found[-1] | block, earlier):
                found[-1] |= block
            else:
                earlier |= found[-1]
                found.append(block)
        return found
