"""Short plans for P(y | do(x), z) from one distribution: ID and IDC (Shpitser and Pearl 2006) on c-factors.

An effect is a margin of the c-factor of the outcomes' ancestors once the actions are removed: the term's `core`.
That is a product over districts, and Tian's IDENTIFY gives each one from the data, or stops at a hedge.
A formula is short when it mentions few variables, so each term first treats as latent (`hidden`) every variable
that it stays identifiable without.

Take the front-door query P(y | do(x)). Sets of nodes are bit masks.

>>> from doalg.graph.diagram import Diagram, Parts
>>> graph = Diagram(Parts("XMY", [("X", "M"), ("M", "Y")], [("X", "Y")])).masks
>>> X, M, Y = 1, 2, 4
>>> planner = Planner(graph, Source(of=X | M | Y))
>>> planner.core(Y, 0, X) == (M | Y, X)
True

So the effect is Σ_m Q[M, Y]. X <-> Y stops rule 2 (`direct`), and with M hidden there is a hedge.
M therefore stays, and `split` takes the core apart into its districts: Q[M] = P(m | do(x)), Q[Y] = P(y | do(m)).

>>> plan = planner.solve(Y, 0, X, hidden=0)
>>> mediator, outcome = plan.parts
>>> plan.law.name, graph.named(plan.over)
('DISTRICTS', ('M',))

By rule 2, Q[M] is P(m | x). Q[Y] is a margin of Q[X, Y], which `expand` writes as Σ_x′ P(x′) P(y | x′, m).

>>> [(graph.named(part.of), graph.named(part.given)) for part in (mediator, *outcome.parts)]
[(('M',), ('X',)), (('X',), ()), (('Y',), ('X', 'M'))]
>>> graph.named(outcome.over)
('X',)
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from functools import partial
from math import inf

from doalg.graph.masks import Masks, around, spread
from doalg.identification.cfactors import CFactors
from doalg.identification.covariates import covariates
from doalg.identification.hiding import Effort, Test, hide
from doalg.identification.plans import Law, Pins, Plan, Source, shortest
from doalg.identification.textbook import back_door, front_door

# A formula of this size is worth other choices of what to hide. Below it, the first is all but always the best.
WORTH_IMPROVING = 9
# Looking through more of them would take longer than finding one again.
_HEDGES_KEPT = 6


class Splitter(CFactors, ABC):
    """Takes a term apart into c-factors. What can supply one is left to its subclasses."""

    __slots__ = ()

    @abstractmethod
    def solve(self, of: int, given: int, do: int, hidden: int) -> Plan | None:
        """A plan for P(of | do(do), given) that mentions nothing `hidden`."""

    @abstractmethod
    def supplies(self, nodes: int, hidden: int) -> bool:
        """Whether Q[nodes] can be had in one piece."""

    def split(self, of: int, given: int, do: int, core: int, hidden: int, pins: Pins = ()) -> Plan | None:
        """Q[core] as the product of its districts, kept together wherever they can be had together."""
        groups: list[int] = []
        for district in self.districts(core, hidden):
            for i in range(max(0, len(groups) - 4), len(groups)):
                if self.supplies(groups[i] | district, hidden):
                    groups[i] |= district
                    break
            else:
                groups.append(district)
        if len(groups) == 1:
            return None
        early = settled = given and given & ~spread(core & ~(given | hidden), self.children, core)
        parts = []
        for group in groups:
            inputs = around(group, self.parents) & ~group
            # A group that reads nothing uncertain is normalised on its own, and keeps its conditions.
            kept = group & (early if inputs & core & ~early else given)
            settled |= kept
            if outcomes := group & ~(hidden | kept):
                if not (part := self.solve(outcomes, kept, inputs, hidden)):
                    return None
                parts.append(part)
        joint = Plan(Law.DISTRICTS, of | given ^ settled, settled, do, parts, pins)
        return joint if settled == given else self.normalised(joint, of, do, hidden)

    def normalised(self, joint: Plan, of: int, do: int, hidden: int) -> Plan:
        """P(of | the joint's other outcomes), as a ratio."""
        moved, given, pins = joint.of ^ of, joint.given, joint.pins
        total = self.solve(moved, given, do, hidden) or Plan(Law.CHAIN, moved, given, do, [joint], pins)
        return Plan(Law.RATIO, of, given | moved, do, [joint, total], pins)


class Planner(Splitter):
    """Plans from one source. `region` is what the source leaves to chance, and `hidden` what it does not show."""

    __slots__ = ("effort", "hidden", "known", "region", "selected", "source", "stuck")

    def __init__(self, graph: Masks, source: Source) -> None:
        _, self.parents, self.children, self.siblings, _ = graph
        of, given, do, _ = self.source = source
        # The other conditions act as actions would, by rule 2.
        self.selected = given and self.core(of, given, do)[0] & given
        self.region = graph.everything & ~(do | given) | self.selected
        self.hidden = self.region & ~(of | given)
        self.known: dict[tuple[int, int, int], Plan | None] = {}
        self.effort = Effort()
        # The hedge that the last call of `best` met, if any.
        self.stuck: tuple[int, int] | None = None

    def solve(self, of: int, given: int, do: int, hidden: int) -> Plan | None:
        core, do = self.core(of, given, do)
        given &= core
        above = self.ancestors(core, do)
        if plan := self.direct(of, given, do, core, above):
            return plan
        key = of, given, do
        if key not in self.known:
            self.known[key] = None  # A term cannot be part of its own plan.
            if optional := above & ~(hidden | of | given | do | self.selected):
                hidden = hide(optional, hidden, self.test(do, core, above))
            self.known[key] = self.expand(of, given, do, core, hidden)
        return self.known[key]

    def best(self, of: int, given: int, do: int, core: int, rival: float = inf) -> Plan | None:
        """The shortest plan found for a term that is given as its core, or None if this source has none.

        A first attempt that does not beat the size of a `rival` is not improved on.
        """
        above, hidden = self.ancestors(core, do), self.hidden
        if plan := self.direct(of, given, do, core, above):
            return plan
        self.stuck = self.hedge(do, core, above, hidden)
        if self.stuck and not self.selected:
            return None
        is_textbook = of.bit_count() == 1 and not (given or self.source.given or self.source.do)
        if nodes := covariates(self, of, given, do, above, hidden):
            plan = back_door(of, do, nodes) if is_textbook else self.adjusted(of, given, do, nodes, above)
            # A formula can beat two covariates by leaving one at any value, but not if both cause the outcome.
            if plan and (nodes.bit_count() == 1 or (plan.size < WORTH_IMPROVING and not nodes & ~core)):
                return plan
        elif is_textbook and (plan := front_door(self, of, do, core, above, hidden)):
            return plan
        if self.stuck:
            return plan
        self.known[of, given, do] = None
        optional = above & ~(hidden | of | given | do | self.selected)
        works = self.test(do, core, above)
        plans = {(fewest := hide(optional, hidden, works)): self.expand(of, given, do, core, fewest)}
        if (first := plans[fewest]) and WORTH_IMPROVING <= first.size < rival:
            improve(self, self.effort, plans, optional, self.hidden, works, partial(self.expand, of, given, do, core))
        self.known[of, given, do] = plan = shortest(plan, *plans.values())
        return plan

    def ancestors(self, core: int, do: int) -> int:
        """A core, whose parents are `do`, and the selected nodes, with all their ancestors that are left to chance."""
        starts = do & self.region | self.selected & ~core
        return core | spread(starts, self.parents, self.region) if starts else core

    def direct(self, of: int, given: int, do: int, core: int, above: int) -> Plan | None:
        """The term as a conditional of the source, if rule 2 lets its actions be observed instead."""
        if self.selected & core & ~given:
            return None
        if outside := above ^ core:
            siblings, children, rest = self.siblings, self.children, core
            while rest:
                node = rest.bit_length() - 1
                bit = 1 << node
                if siblings[node] & outside or (children[node] & outside and not bit & given):
                    return None
                rest ^= bit
        source = self.source
        return Plan(Law.GIVEN, of, (given | do | source.given) & ~source.do, source.do, (), source.pins)

    def observed(self, of: int, given: int, do: int) -> Plan | None:
        """As `direct`, for a term in any spelling."""
        core, do = self.core(of, given, do)
        return self.direct(of, given & core, do, core, self.ancestors(core, do))

    def hedge(self, do: int, core: int, above: int, hidden: int) -> tuple[int, int] | None:
        """A district of `core` that the source cannot give, and the set at which IDENTIFY stops."""
        selected = self.selected
        if not selected:
            # Only a district that holds an action can fail, and IDENTIFY's first move is to restrict to it.
            above = self.district(do & above, above, hidden)
            core &= above
        while core:
            district = self.district(core & -core, core, hidden)
            arrived, kept, _, _ = self.narrow(district, above, hidden, selected)
            if not arrived:
                return district, kept
            core ^= district
        return None

    def test(self, do: int, core: int, above: int) -> Test:
        """Whether the term stays identifiable with some nodes hidden."""
        # The hidden nodes of the last hedges that were met. Each stays a hedge whatever else is hidden or shown.
        culprits: deque[int] = deque(maxlen=_HEDGES_KEPT)

        def has_hedge(hidden: int) -> bool:
            for nodes in culprits:
                if not nodes & ~hidden:
                    return True
            if hedge := self.hedge(do, core, above, hidden):
                culprits.append(hidden if self.selected else hidden & hedge[1])
            return bool(hedge)

        return self.effort.test(above.bit_count(), has_hedge)

    def supplies(self, nodes: int, hidden: int) -> bool:
        return self.narrow(nodes, self.region, hidden, self.selected)[0]

    def expand(self, of: int, given: int, do: int, core: int, hidden: int) -> Plan | None:
        """The term as a margin of one c-factor Q[kept], which is a product of conditionals in Q[above]."""
        if self.selected & core & ~given:
            return None
        pins = self.source.pins
        arrived, kept, above, selected = self.narrow(core, self.region, hidden, self.selected)
        if not arrived:
            return self.split(of, given, do, core, hidden, pins)
        # Conditions that come before all else, or in the first block, cancel against the denominator.
        settled = given and given & ~spread(kept & ~(given | hidden), self.children, above)
        blocks = self.layers(kept & ~(hidden | settled), kept, above)
        settled |= given & blocks[0]
        blocks[0] &= ~given
        if kept != core:
            do = around(kept, self.parents) & ~kept
        parts, earlier = [], settled
        for block in blocks:
            if not (part := self.conditional(block, earlier, do, above, selected, hidden)):
                return None
            parts.append(part)
            earlier |= block
        joint = Plan(Law.CHAIN, of | given ^ settled, settled, do, parts, pins)
        return joint if settled == given else self.normalised(joint, of, do, hidden)

    def conditional(self, of: int, given: int, do: int, above: int, selected: int, hidden: int) -> Plan | None:
        """One block of a c-factor, as a conditional in the kernel Q[above] that it came from, not in P."""
        core, do = self.core(of, given, do)
        given &= core
        if plan := self.direct(of, given, do, core, self.ancestors(core, do)):
            return plan
        given |= do & above | selected
        core = spread(of | given, self.parents, above)
        key = of, given, ~core
        if key not in self.known:
            self.known[key] = None
            self.known[key] = self.expand(of, given, around(core, self.parents) & ~core, core, hidden)
        return self.known[key]

    def adjusted(self, of: int, given: int, do: int, nodes: int, above: int) -> Plan | None:
        """Σ_z P(y | x, z) P(z), if the source holds both terms."""
        # The source's own actions hold throughout, and the covariates may depend on them.
        if self.source.do or self.source.given:
            do |= around(above, self.parents) & ~above
        weights = self.observed(nodes, given, do)
        response = weights and self.observed(of, given | nodes, do)
        return Plan(Law.CHAIN, of, given, do, [weights, response], self.source.pins) if weights and response else None


def improve(
    graph: CFactors,
    effort: Effort,
    plans: dict[int, Plan | None],
    optional: int,
    always: int,
    works: Test,
    planned: Callable[[int], Plan | None],
) -> None:
    """Add plans for other hidden sets: the opposite order, then each shown node traded for its neighbours.

    Each set holds the nodes that are `always` hidden, and some that are `optional`.
    """

    def tried(hidden: int) -> float:
        if hidden not in plans:
            effort.left -= len(graph.parents) * (optional & ~hidden).bit_count()
            plans[hidden] = planned(hidden)
        return plan.size if (plan := plans[hidden]) else inf

    best = min([*plans, hide(optional, always, works, latest_first=False)], key=tried)
    untried = optional & ~best
    while untried:
        node = untried.bit_length() - 1
        near = (graph.parents[node] | graph.children[node] | graph.siblings[node]) & optional & best
        traded = best ^ near | 1 << node
        if near and works(traded):
            traded = hide(near, hide(optional & ~(traded | near), traded, works), works)
            if tried(traded) < tried(best):
                untried, best = (untried | near) & ~traded, traded
        untried &= ~(1 << node)
