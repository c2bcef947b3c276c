"""A short derivation of a term that the search reached.

The search records only which terms were known after each round. Going backwards, this finds for each term a
marginalisation, a product, a conditioning or a pair of conditionals that gives it from terms of the round before.
"""

from collections.abc import Iterator
from itertools import combinations, islice

from doalg.graph.masks import Masks, mask_of, members
from doalg.identification.cfactors import CFactors
from doalg.identification.plans import Law, Pins, Plan, Source, shortest
from doalg.identification.searching.table import OF, TermTable

# How many spellings of a term, and how many derivations of each, are compared.
SPELLINGS, DERIVATIONS = 3, 3
# A derivation: its law, and the terms that it needs. Without a law, it is a more general term.
Way = tuple[Law | None, tuple[Source, ...]]


class Retracing(CFactors):
    """`stages` are the growing sets of known terms. The first holds those that the data give as they stand.

    Only if some stage came from `reciprocals` may the plan have one.
    """

    def __init__(self, graph: Masks, table: TermTable, stages: list[int], reciprocals: bool) -> None:
        super().__init__(graph)
        self.table, self.stages, self.reciprocals = table, stages, reciprocals
        self.bytes: dict[int, bytes] = {}
        self.known: dict[Source, Plan] = {}

    def goal_plan(self, term: Source) -> Plan | None:
        """A conditional may be shorter as one ratio, though the search reached it by another way first."""
        plan, table = self.plan(term), self.table
        if not any(part.law is Law.RATIO for part in plan.parts):
            return plan
        ways = (needed for law, needed in self._ways(term) if law is Law.RATIO and needed[0].pins == term.pins)
        known = (needed for needed in ways if all(self.stages[-1] >> table.number(each) & 1 for each in needed))
        parts = ([*map(self.plan, needed)] for needed in islice(known, DERIVATIONS))
        return shortest(plan, *(Plan(Law.RATIO, term.of, term.given, term.do, both, term.pins) for both in parts))

    def plan(self, term: Source) -> Plan:
        core, do = self.core(term.of, term.given, term.do)
        key = _term(term.of, term.given & core, do, term.pins)
        if key not in self.known:
            table = self.table
            equals = table.equals(1 << table.number(term))
            stage = next(stage for stage, known in enumerate(self.stages) if known & equals)
            numbers = islice(_bits(table.leanest(self.stages[stage] & equals)), 32)
            spellings = sorted(map(table.term, numbers), key=lambda t: (t.given | t.do).bit_count())[:SPELLINGS]
            plan = shortest(*(plan for spelling in spellings for plan in self._plans(spelling, stage)))
            assert plan, "a known term has a derivation from the stage before"
            self.known[key] = plan
        return self.known[key]

    def _plans(self, term: Source, stage: int) -> Iterator[Plan]:
        of, given, do, pins = term
        if not stage:
            yield Plan(Law.GIVEN, of, given, do, (), pins)
            return
        if stage not in self.bytes:
            self.bytes[stage] = self.stages[stage - 1].to_bytes(self.table.size // 8 + 1, "little")
        known = self.bytes[stage]

        def held(needed: Source) -> bool:
            number = self.table.number(needed)
            return bool(known[number >> 3] >> (number & 7) & 1)

        ways = (way for way in self._ways(term) if all(map(held, way[1])))
        for law, needed in islice(ways, DERIVATIONS):
            parts = [self.plan(part) for part in needed]
            first = parts[0]
            if law is Law.CHAIN and len(parts) == 1 and first.law is law and needed[0] == _spelling(first):
                parts = list(first.parts)
            yield Plan(law, of, given, do, parts, max((part.pins for part in needed), key=len)) if law else first

    def _ways(self, term: Source) -> Iterator[Way]:
        of, given, do, pins = term
        offset = self.table.offset
        for nodes in _subsets(mask_of(node for node, _ in pins if any(s and s[1] is None for s in offset[node]))):
            yield None, (term._replace(pins=tuple(pin for pin in pins if not nodes >> pin[0] & 1)),)
        for last in _subsets(of):
            if last != of:
                yield Law.CHAIN, (_term(of ^ last, given, do, pins), _term(last, given | of ^ last, do, pins))
        absent = [node for node in self.table.nodes if not (of | given | do) >> node & 1]
        summable = mask_of(node for node in absent if (OF, None) in offset[node])
        for nodes in _subsets(summable):
            yield Law.CHAIN, (Source(of | nodes, given, do, pins),)
        values = dict(pins)
        for nodes in _subsets(mask_of(node for node in members(given) if (OF, values.get(node)) in offset[node])):
            yield Law.RATIO, (Source(of | nodes, given ^ nodes, do, pins), _term(nodes, given ^ nodes, do, pins))
        others = [
            (each.node, each.value) for each in self.table.pinned if each.node in absent and each.value is not None
        ]
        for extra in (c for count in range(1, len(others) + 1) for c in combinations(others, count)):
            if (nodes := mask_of(node for node, _ in extra)).bit_count() == len(extra):
                more = tuple(sorted(pins + extra))
                yield Law.RATIO, (Source(of | nodes, given, do, more), Source(nodes, given | of, do, more))
        for nodes in _subsets(summable if self.reciprocals else 0):
            yield Law.RECIPROCAL, (Source(nodes, given | of, do, pins), Source(of, given | nodes, do, pins))


def _term(of: int, given: int, do: int, pins: Pins) -> Source:
    return Source(of, given, do, tuple([pin for pin in pins if (of | given | do) >> pin[0] & 1]))


def _spelling(plan: Plan) -> Source:
    return Source(plan.of, plan.given, plan.do, plan.pins)


def _subsets(nodes: int) -> Iterator[int]:
    """The non-empty subsets, the smallest first."""
    bits = [1 << node for node in members(nodes)]
    return (sum(chosen) for count in range(1, len(bits) + 1) for chosen in combinations(bits, count))


def _bits(terms: int) -> Iterator[int]:
    while terms:
        yield (number := terms.bit_length() - 1)
        terms ^= 1 << number
