"""A conditional of a law with missing values, in terms of its patterns. Four ways are tried, the shortest kept.

    Complete cases   P(a | b) = P(a | b, R=1), if a is independent of the indicators that the term needs.
    In sequence      P(a | b) = Σ_w P(a | w, b, R=1) P(w | b), and so on for w, which needs fewer indicators. This
                     covers values that are missing at random, and drop-out (Mohan, Pearl and Tian 2013).
    Weights          P(a | b) = Σ_w P(a, w, R=1 | b) / P(R=1 | a, w, b), with a propensity for each indicator. One
                     that needs the indicator's own descendants is itself weighted (Bhattacharya et al. 2019).
    Odds ratios      for the propensities that are left, in `odds_ratios`.

Under monotone drop-out some patterns are impossible, so a formula that reads other patterns than "seen" comes second.
"""

from enum import IntEnum

from doalg.graph.masks import Masks, mask_of, members, spread
from doalg.identification.missing.conditionals import Conditionals
from doalg.identification.missing.incomplete import IncompleteLaw
from doalg.identification.missing.odds_ratios import OddsRatios
from doalg.identification.plans import Law, Plan, shortest

# How many propensities may wait on one another, and after how many tests of independence none is weighted.
MOST_NESTED = 12
MOST_TESTS = 10_000
# A weighted propensity has those that it waits on twice over, so this size bounds its depth too.
LARGEST_PROPENSITY = 50_000


class Resort(IntEnum):
    """What a formula may use. Each allows those before it."""

    SEEN = 1
    OTHER_PATTERNS = 2
    ODDS_RATIOS = 3


class Recovery(Conditionals):
    """`pinned` are those of a term's conditions that are indicators at "seen". Outcomes always stand at symbols."""

    def __init__(self, graph: Masks, law: IncompleteLaw, resort: Resort) -> None:
        super().__init__(graph, law)
        self._other_patterns = resort >= Resort.OTHER_PATTERNS
        self.odds = OddsRatios(graph, law) if resort >= Resort.ODDS_RATIOS else None
        self._known: dict[tuple[int, int, int], Plan | None] = {}
        self._nested = 0

    def plan(self, of: int, given: int, pinned: int = 0) -> Plan | None:
        given = self.boundary(of, given)
        key = of, given, pinned & given
        if key not in self._known:
            self._known[key] = None  # A term cannot be part of its own plan.
            self._known[key] = self.complete_cases(*key) or self._derived(*key)
        return self._known[key]

    def _derived(self, of: int, given: int, pinned: int) -> Plan | None:
        if self._nested and (not self._other_patterns or self.tests > MOST_TESTS):
            return None
        ignorable = self.ignorable(of, given, self.law.needs(of | given))
        found = self._conditional(of, given | ignorable, pinned | ignorable)
        # Conditioning on some indicators can open a path to others.
        return found or (self._conditional(of, given, pinned) if ignorable else None)

    def _conditional(self, of: int, given: int, pinned: int) -> Plan | None:
        if not (unseen := self.unseen(given, pinned)):
            return self._joint(of, given, pinned)
        choices = sorted({unseen, given & ~(self.indicators | self.law.whole.given)})
        inverted = (self._inverted(of, moved, given, pinned) for moved in choices)
        return shortest(self._in_sequence(of, given, pinned), *inverted)

    def _inverted(self, of: int, moved: int, given: int, pinned: int) -> Plan | None:
        """By Bayes' rule, with the conditions `moved` among the outcomes."""
        joint = self._joint(of | moved, given & ~moved, pinned)
        if not joint:
            return None
        margin = None if of & self.indicators else self._joint(moved, given & ~moved, pinned)
        return self.normalised(of, joint, pinned, margin)

    def _joint(self, of: int, given: int, pinned: int) -> Plan | None:
        if plan := self.complete_cases(of, given, pinned):
            return plan
        plan = self._in_sequence(of, given, pinned)
        if not self._other_patterns:
            return shortest(plan, self._weighted(of, given, pinned))
        # Weights that read other patterns are costly to find, and hardly ever the shorter.
        return plan or shortest(self._apart(of, given, pinned), self._weighted(of, given, pinned))

    def _apart(self, of: int, given: int, pinned: int) -> Plan | None:
        """As a product, if the outcomes fall into independent groups."""
        groups = self.groups(of, given)
        parts = [part for group in groups if group != of and (part := self.plan(group, given, pinned))]
        return Plan(Law.CHAIN, of, given, self.do, parts, self.pins(pinned)) if len(parts) == len(groups) else None

    def _in_sequence(self, of: int, given: int, pinned: int) -> Plan | None:
        """From the last factor backwards: each is of all that the indicators in need do not depend on."""
        levels: dict[int, Plan] = {}
        left = of
        while not (plan := self.complete_cases(left, given, pinned) if left else None):
            factor = self._last_factor(left, given, pinned, pinning=True)
            if not factor and self._other_patterns:
                factor = self._last_factor(left, given, pinned, pinning=False) or self._by_pattern(left, given, pinned)
            if not factor or left in levels:
                plan = self._weighted(left, given, pinned) if levels else None
                break
            levels[left] = factor
            left = (left | factor.given & ~(given | mask_of(node for node, _ in factor.pins))) & ~factor.of
        for outcomes, factor in reversed(levels.items()):
            if not plan:
                return None
            flat = plan.law is Law.CHAIN and (not plan.over or self._ignores(factor, plan.over, plan.of | given))
            plan = Plan(
                Law.CHAIN, outcomes, given, self.do, [*(plan.parts if flat else [plan]), factor], self.pins(pinned)
            )
        return plan

    def _ignores(self, factor: Plan, others: int, given: int) -> bool:
        return not (others & factor.of or others & self.boundary(factor.of, given | others))

    def _last_factor(self, of: int, given: int, pinned: int, pinning: bool) -> Plan | None:
        """The complete cases' law of as much of `of` as it serves, given the rest and if need be more."""
        needed = self.law.needs(of | given) & ~pinned
        if not needed or needed & (of | given):
            return None
        if (last := of & ~self.boundary(needed, of | given)) not in (0, of):
            return self.complete_cases(last, given | of & ~last, pinned)
        helpers, needed = self.closure(of, given, pinned, pinning)
        if needed & (of | given):
            return None
        last = of & ~self.boundary(needed, of | given | helpers)
        factor = self.complete_cases(last, given | helpers | of & ~last, pinned) if last else None
        # With nothing left for the factors before it, it would have served at once.
        return factor if factor and (last != of or factor.given & helpers) else None

    def _by_pattern(self, of: int, given: int, pinned: int) -> Plan | None:
        """The complete cases' law of `of`, given the indicators that come before its own."""
        needed = self.law.needs(of | given)
        earlier = spread(needed, self.graph.parents, ~self.do) & self.indicators & ~(needed | of | given)
        return self.complete_cases(of, given | earlier, pinned) if earlier else None

    def _weighted(self, of: int, given: int, pinned: int) -> Plan | None:
        helpers, needed = self.closure(of, given, pinned)
        if not needed or needed & (of | given) or self.unseen(given, pinned):
            return None
        joint, both = of | helpers, pinned | needed
        # An indicator that the outcomes do not depend on needs no weight, as a condition.
        if of & self.indicators and (ignorable := self.ignorable(of, given, needed)):
            return self._joint(of, given | ignorable, pinned | ignorable)
        complete = self.leaf(joint | needed, given, both)
        if not complete or not (chance := self._propensity(needed, joint | given, pinned)):
            return None
        ratio = Plan(Law.RATIO, joint, given, self.do, [complete, chance], self.pins(both))
        return Plan(Law.CHAIN, of, given, self.do, [ratio], self.pins(pinned)) if helpers else ratio

    def _propensity(self, needed: int, given: int, pinned: int) -> Plan | None:
        """P(needed at "seen" | given), as a product over the groups of indicators that depend on one another."""
        if self._nested >= MOST_NESTED:
            return None
        self._nested += 1
        parts: list[Plan] = []
        for group in self.groups(needed, given):
            others = needed & ~group
            factors = self._one_by_one(group, given, pinned)
            if not factors and self.odds and self._nested == 1:
                factors = self.odds.propensities(group, given | others, pinned | others)
            if not factors:
                parts = []
                break
            parts += factors
        self._nested -= 1
        if not parts:
            return None
        bounds = self.boundary(needed, given)
        return Plan(Law.CHAIN, needed, bounds, self.do, parts, self.pins(needed | pinned & bounds))

    def _one_by_one(self, group: int, given: int, pinned: int) -> list[Plan]:
        """Each indicator given those before it. The later ones come first, since the earlier may need them."""
        factors = []
        for node in reversed(members(group)):
            group ^= 1 << node
            factor = self.plan(1 << node, given | group, pinned | group)
            if not factor or factor.size > LARGEST_PROPENSITY:
                return []
            factors.append(factor)
        return factors[::-1]
