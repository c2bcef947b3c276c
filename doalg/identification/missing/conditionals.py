"""Complete-case analysis: when P(a | b) equals P(a | b, R=1), and the tests of independence that decide it.

An indicator is *pinned* in a term if it stands there at the value that means "seen".
"""

from doalg.graph.masks import Masks, members, spread
from doalg.identification.cfactors import CFactors
from doalg.identification.missing.incomplete import IncompleteLaw
from doalg.identification.plans import Law, Plan, shortest


class Conditionals:
    """Every term is under the law's own actions, and has its conditions."""

    def __init__(self, graph: Masks, law: IncompleteLaw) -> None:
        self.graph, self.law = CFactors(graph), law
        self.do, self.indicators, self.pins = law.whole.do, law.indicators, law.pins
        self.tests = 0

    def boundary(self, of: int, given: int) -> int:
        """The conditions that rule 1 cannot delete."""
        self.tests += 1
        given = given & ~of | self.law.whole.given
        core, inputs = self.graph.core(of, given, self.do)
        return given & (core | inputs) | self.law.whole.given

    def ignorable(self, of: int, given: int, indicators: int) -> int:
        """Those of the indicators that rule 1 can insert."""
        nodes = members(indicators & ~(of | given))
        return sum(1 << node for node in nodes if not self.boundary(of, given | 1 << node) >> node & 1)

    def unseen(self, nodes: int, pinned: int) -> int:
        """Those of the nodes that may be missing although the indicators `pinned` are at "seen"."""
        return nodes & sum(1 << node for node, own in self.law.shown_by.items() if own & ~pinned)

    def closure(self, of: int, given: int, pinned: int, pinning: bool = True) -> tuple[int, int]:
        """The further variables that a term's indicators depend on, and the indicators that all these need.

        Another indicator that they depend on joins them if `pinning`, and is otherwise one of those variables.
        Only ancestors count, so the indicators have no more neighbours than they have in the whole graph.
        """
        helpers, needed, asked = 0, self.law.needs(of | given) & ~pinned, of | given
        while needed:
            above = spread(asked | needed, self.graph.parents, ~self.do) & self.law.whole.of
            near = self.boundary(needed, above | asked) & ~asked
            helpers |= near
            more = self.law.needs(helpers) | (near & self.indicators if pinning else 0)
            if not more & ~(needed | pinned):
                break
            needed |= more & ~pinned
        return helpers & ~needed, needed

    def groups(self, indicators: int, given: int) -> list[int]:
        """The finest parts of the indicators that are independent of one another under the conditions."""
        linked = [0] * indicators.bit_length()
        for node in members(indicators):
            linked[node] = self.boundary(1 << node, given | indicators) & indicators
        found = []
        while indicators:
            found.append(spread(indicators & -indicators, linked, indicators))
            indicators ^= found[-1]
        return found

    def colluding(self, indicators: int, nodes: int) -> bool:
        """Whether one of the indicators depends on its own variable, given all the other nodes."""
        return any(self.law.needs(self.boundary(1 << node, nodes)) >> node & 1 for node in members(indicators))

    def leaf(self, of: int, given: int, pinned: int) -> Plan | None:
        """The term as it stands, if the patterns hold it."""
        if not (
            self.law.shows(of | given, pinned)
            and (given == self.law.whole.given or self.law.shows(given, pinned & given))
        ):
            return None
        return Plan(Law.GIVEN, of, given, self.do, (), self.pins(pinned & (of | given)))

    def complete_cases(self, of: int, given: int, pinned: int) -> Plan | None:
        """The term among the rows that have all its variables, if that makes no difference to it."""
        given = self.boundary(of, given)
        needed = self.law.needs(of | given) & ~(pinned & given)
        if needed & (of | given) or (needed and needed & self.boundary(of, given | needed)):
            return None
        return self.leaf(of, given | needed, pinned & given | needed)

    def normalised(self, of: int, joint: Plan, pinned: int, margin: Plan | None = None) -> Plan:
        """P(of | the joint's other outcomes and its conditions). `margin` is another plan for the denominator."""
        moved, pins = joint.of ^ of, self.pins(pinned & joint.given)
        total = Plan(Law.CHAIN, moved, joint.given, self.do, [joint], pins)
        return Plan(Law.RATIO, of, joint.given | moved, self.do, [joint, shortest(total, margin) or total], pins)
