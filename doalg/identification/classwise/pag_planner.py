"""Short plans for P(y | do(x), z) in a PAG or a MAG: IDP and CIDP (Jaber, Ribeiro, Zhang and Bareinboim 2022).

They are the planner's ID and IDC with other neighbours. A parent is any possible parent. A node is *tied* to each
possible parent whose edge is not visible, since some member confounds the two. A bucket is a set that o-o edges join.

The papers' pc-components overlap, and they divide by what two of them share. Here a district is closed under
bidirected edges and under ties, which lead from a child to its parent only. Take a bucket and what comes before it:
in every member, the districts of its nodes lie within that closure. So Tian's IDENTIFY is sound with it, and it
stops only where IDP has no bucket left to remove. A term that it cannot give at once goes by the chain rule.
"""

from functools import partial
from typing import NamedTuple

from doalg.graph.masks import Masks, around, members, spread
from doalg.graph.pag_masks import PagMasks
from doalg.identification.cfactors import CFactors
from doalg.identification.covariates import covariates
from doalg.identification.hiding import Effort, hide
from doalg.identification.planner import WORTH_IMPROVING, improve
from doalg.identification.plans import Law, Plan, shortest


class Reduced(NamedTuple):
    """A term with the fewest actions and conditions that hold in every member.

    A walk from the outcomes can go on through the nodes of `inner`. The other conditions are only tied to them.
    """

    inner: int
    given: int
    do: int


class PagPlanner(CFactors):
    """Plans from the law of all the nodes, in an experiment that sets `fixed` or, if that is 0, as observed."""

    __slots__ = ("effort", "fixed", "graph", "known", "linked", "region")

    def __init__(self, graph: PagMasks, fixed: int = 0) -> None:
        self.graph, self.parents, self.children, self.siblings = graph, graph.parents, graph.children, graph.one_way
        self.linked = CFactors(Masks((), graph.parents, graph.children, graph.two_way, 0))
        self.fixed, self.region = fixed, graph.member.everything & ~fixed
        self.known: dict[tuple[int, int, int], Plan | None] = {}
        self.effort = Effort()

    def reduced(self, of: int, given: int, do: int) -> Reduced:
        parents, children, bidirected, ties, circles, _, _, _ = self.graph
        if not given:
            inner, do = self.core(of, 0, do)
            return Reduced(inner, 0, do)
        unseen = spread(of | given, parents, ~do) ^ of
        inner = pending = of
        above = tied = 0
        while pending:
            node = pending.bit_length() - 1
            bit = 1 << node
            above |= parents[node]
            tied |= ties[node]
            below = 0 if bit & given else children[node] & ~(circles[node] & given)
            new = (bidirected[node] | parents[node] & ~given | below) & unseen
            unseen ^= new
            inner |= new
            pending ^= new | bit
        given &= inner | tied
        return Reduced(inner, given, above & ~(inner | given))

    def bows(self, term: Reduced) -> list[tuple[int, int]]:
        """Each action with a node that it may both cause and be confounded with. Then a member has a hedge."""
        ties, do = self.graph.ties, term.do & self.region
        if not around(term.inner, ties) & do:
            return []
        return [(action, node) for node in members(term.inner) for action in members(ties[node] & do)]

    def whole(self, term: Reduced) -> Reduced:
        """With whole buckets for `inner`. An action in the bucket of a condition is as good as observed."""
        inner, given, do = term
        buckets = spread(given & ~inner, self.graph.circles, self.region)
        return Reduced(inner | buckets, given | do & buckets, do & ~buckets)

    def best(self, of: int, term: Reduced) -> Plan | None:
        """The shortest plan found for a term without bows, or None if a member has a hedge."""
        if plan := self.direct(of, term):
            return plan
        plan = None if self.fixed else self.adjusted(of, term)
        if plan and plan.over.bit_count() == 1:
            return plan
        core, _, do = self.whole(term)
        if not plan and self.hedge(do, core, spread(core, self.parents, self.region), 0):
            return None
        return shortest(plan, self.general(of, term, 0, thorough=True), self.in_two(of, term))

    def in_two(self, of: int, term: Reduced) -> Plan | None:
        """The outcomes that may affect a condition, and then the others. Only the first need be a ratio."""
        _, given, do = term
        first = of & spread(given, self.parents, ~do)
        if first in (0, of):
            return None
        early, late = self.solve(first, given, do, 0), self.solve(of ^ first, given | first, do, 0)
        return early and late and Plan(Law.CHAIN, of, given, do, [early, late])

    def solve(self, of: int, given: int, do: int, hidden: int) -> Plan | None:
        term = self.reduced(of, given, do)
        return self.direct(of, term) or self.general(of, term, hidden)

    def general(self, of: int, term: Reduced, hidden: int, thorough: bool = False) -> Plan | None:
        core, given, do = self.whole(term)
        if (key := (of, given, do)) not in self.known:
            self.known[key] = None  # A term cannot be part of its own plan.
            above = spread(core, self.parents, self.region)
            works = self.effort.test(above.bit_count(), partial(self.hedge, do, core, above))
            hidden &= ~(of | given | do)
            optional, planned = above & ~(hidden | of | given | do), partial(self.expand, of, given, do, core)
            plans = {(fewest := hide(optional, hidden, works)): planned(fewest)}
            if thorough and (first := plans[fewest]) and first.size >= WORTH_IMPROVING:
                improve(self, self.effort, plans, optional, hidden, works, planned)
            self.known[key] = shortest(*plans.values())
        return self.known[key]

    def direct(self, of: int, term: Reduced) -> Plan | None:
        """The term as a conditional of the data, if rule 2 lets its actions be observed in every member."""
        inner, given, do = term
        if starts := do & self.region:
            outside = spread(starts, self.parents, self.region) & ~(inner | given)
            if (around(inner, self.siblings) | around(inner & ~given, self.children)) & outside:
                return None
        return Plan(Law.GIVEN, of, given | starts, self.fixed)

    def adjusted(self, of: int, term: Reduced) -> Plan | None:
        """Σ_z P(y | x, z) P(z). A set that serves one member serves all, unless an action may affect it."""
        _, given, do = term
        member = CFactors(self.graph.member)
        affected = spread(do, self.children, self.region)
        nodes = covariates(member, of, given, do, spread(of | given, member.parents, self.region), affected)
        if not nodes:
            return None
        parts = []
        for outcomes, conditions in ((nodes, given), (of, given | nodes)):
            if not (part := self.direct(outcomes, self.reduced(outcomes, conditions, do))):
                return None
            parts.append(part)
        return Plan(Law.CHAIN, of, given, do, parts)

    def hedge(self, do: int, core: int, above: int, hidden: int) -> bool:
        """Whether IDENTIFY stops short of some district of `core`. Only those that are linked to an action can fail."""
        above = self.linked.district(do & above, above, hidden)
        left = core = core & above
        while left:
            district = self.district(1 << left.bit_length() - 1, core, hidden)
            if not self.narrow(district, above, hidden)[0]:
                return True
            left &= ~district
        return False

    def expand(self, of: int, given: int, do: int, core: int, hidden: int) -> Plan | None:
        """The term by the chain rule: in one c-factor Q[kept] if IDENTIFY arrives at one, and else in its own."""
        arrived, kept, above, _ = self.narrow(core, self.region, hidden)
        if not arrived:
            kept = above = core
        # Conditions that come before all else, or in the first block, cancel against the denominator.
        settled = given and given & ~spread(kept & ~(given | hidden), self.children, above)
        shown = kept & ~(hidden | settled)
        blocks = self.layers(shown, kept, above) if arrived else self.runs(shown, core, hidden)
        settled |= given & blocks[0]
        blocks[0] &= ~given
        if kept != core:
            do = around(kept, self.parents) & ~kept
        parts, earlier = [], settled
        for block in filter(None, blocks):
            if arrived:
                part = self.conditional(block, earlier, do, above, hidden)
            else:
                part = self.solve(block, earlier, do, hidden)
            if not part:
                return None
            parts.append(part)
            earlier |= block
        joint = Plan(Law.CHAIN, of | given ^ settled, settled, do, self.pruned(parts, of | given))
        if settled == given:
            return joint
        moved = given ^ settled
        total = self.solve(moved, settled, do, hidden) or Plan(Law.CHAIN, moved, settled, do, [joint])
        return Plan(Law.RATIO, of, given, do, [joint, total])

    def pruned(self, parts: list[Plan], needed: int) -> list[Plan]:
        """Without what is summed over in one term alone. Hiding misses some, as it keeps a bucket whole."""
        kept = []
        for part in reversed(parts):
            if not part.parts and part.of & ~needed:
                of = part.of & needed
                if not of:
                    continue
                part = self.direct(of, self.reduced(of, part.given, part.do)) or part
            kept.append(part)
            needed |= part.free | part.given | part.do
        return kept[::-1]

    def runs(self, shown: int, core: int, hidden: int) -> list[int]:
        """`shown` in a topological order of the buckets, cut into runs that IDENTIFY gives in one piece."""
        found: list[int] = []
        before, left = core & ~shown, shown
        while left:
            bucket = self._first_bucket(left, core)
            before |= bucket
            left &= ~bucket
            run = found[-1] | bucket if found else 0
            prefix = spread(before & ~hidden, self.parents, core)
            if run and self.narrow(self.district(run, prefix, hidden), self.region, hidden)[0]:
                found[-1] = run
            else:
                found.append(bucket)
        return found

    def _first_bucket(self, nodes: int, core: int) -> int:
        """Those of `nodes` in a bucket that none of the others can affect."""
        while True:
            bucket = spread(nodes & -nodes, self.graph.circles, core)
            if not (earlier := spread(bucket, self.parents, core) & nodes & ~bucket):
                return bucket & nodes
            nodes = earlier

    def conditional(self, of: int, given: int, do: int, above: int, hidden: int) -> Plan | None:
        """One block of a c-factor, as a conditional in the kernel Q[above] that it came from."""
        term = self.reduced(of, given, do)
        if plan := self.direct(of, term):
            return plan
        given = term.given | term.do & above
        core = spread(of | given, self.parents, above)
        if (key := (of, given, ~core)) not in self.known:
            self.known[key] = None
            self.known[key] = self.expand(of, given, around(core, self.parents) & ~core, core, hidden)
        return self.known[key]
