"""A term from data with missing values: plan it as if none were missing, and then recover each term of that plan.

The first half is `Fusion`, so experiments, selection and other populations are dealt with as they always are.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

from doalg.expr.tree import Term
from doalg.graph.masks import Masks, members, spread
from doalg.identification.failures import LongFormula
from doalg.identification.frames import Frame
from doalg.identification.fusion import Fusion
from doalg.identification.hiding import Effort, hide
from doalg.identification.missing.incomplete import gathered
from doalg.identification.missing.odds_ratios import UNWRITTEN
from doalg.identification.missing.recovery import Recovery, Resort
from doalg.identification.plans import Law, Pins, Plan, shortest
from doalg.problem import Sources


def recovered(frame: Frame, term: Term, sources: Sources, resort: Resort) -> Plan | LongFormula | None:
    laws = gathered(map(frame.source, sources.listed), implied_in(frame, sources))
    recoveries = [Recovery(frame.masks, law, resort) for law in laws]
    planner = _MissingData(frame.masks, recoveries, frame.pins(term.given + term.do))
    plan = planner.solve(frame.mask(term.of), frame.mask(term.given), frame.mask(term.do))
    if plan and plan.size >= UNWRITTEN:
        indicators = reduce(or_, (each.odds.unwritten for each in recoveries if each.odds))
        return LongFormula(frame.masks.named(indicators))
    return plan


def implied_in(frame: Frame, sources: Sources) -> dict[int, int]:
    """The indicator of each node whose patterns are not spelled out."""
    return {frame.bits[name]: frame.bits[own] for name, own in sources.missing if name in frame.bits}


class _MissingData:
    def __init__(self, graph: Masks, recoveries: Sequence[Recovery], literals: Pins) -> None:
        self._graph, self._recoveries, self._literals = graph, recoveries, literals
        self._laws = [recovery.law for recovery in recoveries]
        self._done: dict[Plan, Plan | None] = {}

    def solve(self, of: int, given: int, do: int) -> Plan | None:
        plans = []
        for hidden in self._hidden_sets(of, given, do):
            fusion = self._fusion(hidden)
            if not (whole := fusion.solve(of, given, do, 0)):
                break
            plans.append(self._recovered(whole))
            if (first := plans[-1]) and _divides(first) and (weighted := _by_propensity(whole)):
                plans.append(self._recovered(weighted))
            if do and (wider := self._standardised(fusion, whole, of, given, do)):
                plans.append(self._recovered(wider))
        return shortest(*plans)

    def _standardised(self, fusion: Fusion, whole: Plan, of: int, given: int, do: int) -> Plan | None:
        """Σ_w P(y | do(x), w) P(w), over the plan's covariates and the causes of their gaps (Saadati and Tian 2019)."""
        nodes = of | given | do | whole.over
        causes = 0
        for recovery in self._recoveries:
            causes |= recovery.closure(nodes & recovery.law.whole.of, recovery.law.whole.given, 0)[0]
        affected = spread(do, self._graph.children, -1)
        if not (causes := causes & ~(affected | fusion.unseen)):
            return None
        return fusion.standardised(of, given, do, causes | whole.over & ~affected)

    def _fusion(self, hidden: int) -> Fusion:
        sources = [law.whole._replace(of=law.whole.of & ~hidden) for law in self._laws]
        return Fusion(self._graph, sources, self._literals)

    def _hidden_sets(self, of: int, given: int, do: int) -> Iterator[int]:
        """What the plan does without: the indicators, and then as many variables with gaps as it can too."""
        asked, masked, indicators = of | given | do, 0, 0
        for law in self._laws:
            masked, indicators = masked | law.masked, indicators | law.indicators
        parents = self._graph.parents
        hidden = indicators & ~spread(asked, parents, -1)
        yield hidden

        def obstacle(hidden: int) -> int:
            fusion = self._fusion(hidden)
            return fusion.lacking(fusion.core(of, given, do)[0], (hidden | fusion.unseen) & ~asked)

        # A variable next to its own indicator is the least likely to be recovered, so it is the first to go.
        censored = sum(1 << node for node in members(masked) if self._is_censored(node))
        works, fewer = Effort().test(len(parents) * len(self._laws), obstacle), hidden
        for nodes in (censored, masked & ~censored):
            fewer = hide(nodes & ~asked & spread(asked, parents, -1), fewer, works)
            if fewer != hidden:
                yield (hidden := fewer)

    def _is_censored(self, node: int) -> bool:
        near = self._graph.children[node] | self._graph.siblings[node]
        return any(law.shown_by.get(node, 0) & near for law in self._laws)

    def _recovered(self, plan: Plan) -> Plan | None:
        if plan not in self._done:
            self._done[plan] = self._of_parts(plan) if plan.parts else self._of_leaf(plan)
        return self._done[plan]

    def _of_parts(self, plan: Plan) -> Plan | None:
        parts = []
        for part in plan.parts:
            if not (recovered := self._recovered(part)):
                return None
            parts.append(recovered)
        return Plan(plan.law, plan.of, plan.given, plan.do, parts, plan.pins)

    def _of_leaf(self, leaf: Plan) -> Plan | None:
        plans = []
        for recovery in self._recoveries:
            of, given, do, pins = recovery.law.whole
            alike = (do, set(pins)) == (leaf.do, set(leaf.pins)) and not given & ~leaf.given
            if alike and not (leaf.of & ~of or leaf.given & ~(of | given)):
                plans.append(recovery.plan(leaf.of, leaf.given))
        return shortest(*plans)


def _divides(plan: Plan) -> bool:
    return any(part.law is Law.RATIO for part in plan.parts)


def _by_propensity(plan: Plan) -> Plan | None:
    """An adjustment as Σ_w P(y, x, w) / P(x | w), which recovers the joint law once, and not for each factor."""
    if plan.law is not Law.CHAIN or len(plan.parts) != 2 or plan.given or not (plan.do and plan.over):
        return None
    margin, response = plan.parts
    if any(part.parts or part.do or part.pins for part in plan.parts) or margin.given:
        return None
    if (response.of, response.given) != (plan.of, plan.do | plan.over):
        return None
    parts = [Plan(Law.GIVEN, plan.of | response.given, 0, 0), Plan(Law.GIVEN, plan.do, plan.over, 0)]
    return Plan(Law.CHAIN, plan.of, 0, plan.do, [Plan(Law.RATIO, plan.of | plan.over, 0, plan.do, parts)])
