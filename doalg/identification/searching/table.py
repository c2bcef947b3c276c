"""Every term over a few variables at once: a set of terms is one integer, with a bit for each.

A variable is absent from a term, or has a role in it at a symbol or at a literal. Those states are the digits
of the term's number. A rule then moves all terms at a stroke, by a mask and a shift, and a single Bayes-ball
over such integers decides every side condition.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from doalg.expr.tree import Literal
from doalg.graph.masks import Masks, members
from doalg.identification.plans import Source

OF, GIVEN, DO = range(3)
# A role and a literal, or None for a symbol. The state None is absence, and is digit 0.
NodeState = tuple[int, Literal | None] | None
Digits = dict[NodeState, int]


class _Outcome(NamedTuple):
    """A node as an outcome, at a literal `value` or a symbol, and the `terms` that have it so.

    Adding it to a term adds `shift` to the term's number, and making it a condition then adds `onward`.
    """

    node: int
    value: Literal | None
    terms: int
    shift: int
    onward: int


def states_of(graph: Masks, terms: Sequence[Source]) -> list[list[NodeState]]:
    """For each node, the states that a derivation among `terms` can need."""
    found = []
    for node in range(len(graph.names)):
        seen = [state for term in terms if (state := state_in(term, node))]
        roles = {GIVEN, *(role for role, _ in seen)}
        # Setting a node without children changes nothing, and setting an unconfounded root is observing it.
        if graph.children[node] and graph.parents[node] | graph.siblings[node]:
            roles.add(DO)
        values = dict.fromkeys(value for _, value in seen)
        found.append([None, *((role, value) for role in sorted(roles) for value in values)])
    return found


def state_in(term: Source, node: int) -> NodeState:
    role = next((role for role in (OF, GIVEN, DO) if term[role] >> node & 1), None)  # type: ignore[operator]
    return None if role is None else (role, dict(term.pins).get(node))


class TermTable:
    """`offset[node][state]` is what that digit adds to a term's number, and `having` is the set of its terms."""

    def __init__(self, graph: Masks, states: list[list[NodeState]]) -> None:
        self.size = prod(map(len, states))
        self.all = (1 << self.size) - 1
        self.offset: list[Digits] = []
        self.having: list[Digits] = []
        stride = 1
        for own in states:
            absent, period = (1 << stride) - 1, stride * len(own)
            while period < self.size:
                absent |= absent << period
                period *= 2
            absent &= self.all
            self.offset.append({state: digit * stride for digit, state in enumerate(own)})
            self.having.append({state: absent << shift for state, shift in self.offset[-1].items()})
            stride *= len(own)
        self.nodes = range(len(states))
        self.role = [[self._any(node, role) for node in self.nodes] for role in (OF, GIVEN, DO)]
        self.outcomes = [
            _Outcome(node, state[1], self.having[node][state], shift, self.offset[node][GIVEN, state[1]] - shift)
            for node in self.nodes
            for state, shift in self.offset[node].items()
            if state and state[0] == OF
        ]
        self.pinned = [outcome for outcome in self.outcomes if outcome.value is not None]
        # The terms that have an outcome, and those that have just one.
        self.proper = several = 0
        for terms in self.role[OF]:
            several |= self.proper & terms
            self.proper |= terms
        self.single = self.proper ^ several
        self.rules = list(self._rules(graph))

    def _any(self, node: int, role: int) -> int:
        terms = 0
        for state, having in self.having[node].items():
            if state and state[0] == role:
                terms |= having
        return terms

    def _rules(self, graph: Masks) -> Iterator[tuple[int, int]]:
        """Each use of rules 1 to 3 on one node, as the terms that allow it and the shift to their equals."""
        starts, given, do = self.role
        passes = [self.all ^ (given[node] | do[node]) for node in self.nodes]
        parents, children, siblings = (
            [*map(members, kind)] for kind in (graph.parents, graph.children, graph.siblings)
        )
        # For each node, the terms in which a walk from the outcomes enters it by a tail, and by an arrowhead.
        by_tail, by_head, before = list(starts), [0] * len(starts), None
        while before != by_tail + by_head:
            before = by_tail + by_head
            for node in reversed(self.nodes):
                back = by_tail[node] & passes[node] | by_head[node] & given[node]
                for parent in parents[node]:
                    by_tail[parent] |= back
                for sibling in siblings[node]:
                    by_head[sibling] |= back
            for node in self.nodes:
                onward = (by_tail[node] | by_head[node]) & passes[node]
                for child in children[node]:
                    by_head[child] |= onward
        for node in self.nodes:
            offset, having = self.offset[node], self.having[node]
            no_tail, no_head = self.all ^ by_tail[node], self.all ^ by_head[node]
            for state, shift in offset.items():
                if state and state[0] == GIVEN:
                    yield having[None] & no_tail & no_head, shift
                elif state and state[0] == DO:
                    yield having[None] & no_tail, shift
                    yield having[GIVEN, state[1]] & no_head, shift - offset[GIVEN, state[1]]

    def number(self, term: Source) -> int:
        return sum(self.offset[node][state_in(term, node)] for node in self.nodes)

    def term(self, number: int) -> Source:
        roles, pins = [0, 0, 0], []
        for node, offset in enumerate(self.offset):
            number, digit = divmod(number, len(offset))
            if state := list(offset)[digit]:
                roles[state[0]] |= 1 << node
                if state[1] is not None:
                    pins.append((node, state[1]))
        return Source(roles[OF], roles[GIVEN], roles[DO], tuple(pins))

    def equals(self, known: int) -> int:
        """With all that rules 1 to 3 make equal to them."""
        before = None
        while known != before:
            before = known
            for allowed, shift in self.rules:
                if pairs := (known | known >> shift) & allowed:
                    known |= pairs | pairs << shift
        return known

    def leanest(self, terms: int) -> int:
        """Without those that only add a condition or an action to another."""
        padded = 0
        for offset, having in zip(self.offset, self.having, strict=True):
            if lean := terms & having[None]:
                for state, shift in offset.items():
                    padded |= lean << shift if state else 0
        return terms ^ terms & padded

    def margins(self, known: int) -> int:
        for outcome in self.outcomes:
            if outcome.value is None:
                known |= (known & outcome.terms) >> outcome.shift
        return known & self.proper

    def conditionals(self, known: int) -> int:
        """Pinned outcomes cannot be summed out of the denominator, so they all become conditions first."""
        free = _as_conditions(known, self.pinned)
        for outcome in self.outcomes:
            if outcome.value is None:
                free |= (free & outcome.terms) << outcome.onward
        return known | free & self.proper

    def instances(self, known: int) -> int:
        """With a literal in place of a symbol."""
        for offset, having in zip(self.offset, self.having, strict=True):
            for state, shift in offset.items():
                if state and state[1] is not None and (general := (state[0], None)) in offset:
                    known |= (known & having[general]) >> offset[general] << shift
        return known

    def products(self, known: int) -> int:
        """P(a, b | c) = P(a | b, c) P(b | c), and for a pinned `a` each factor from the other two terms.

        It is enough that `a` be one variable or a set of pinned ones: any other follows from its margins.
        """
        found = known
        for group, others in self._groups():
            shift = sum(outcome.shift for outcome in group)
            # The first factors have just `a` as outcomes, and the second ones lack it.
            first, second = known & self.single if len(group) == 1 else known, known
            for outcome in group:
                first &= outcome.terms
                second &= self.having[outcome.node][None]
            if len(group) > 1:
                first = _lacking(first, others)
            # Each factor becomes the products that it can be a part of.
            second <<= shift
            if first:
                for other in others:
                    first |= first >> other.onward & other.terms
                found |= first & second
            if group[0].value is not None:
                found |= (known & first) >> shift & self.proper
                found |= _as_conditions(known & second, others)
        return found

    def reciprocals(self, known: int) -> int:
        """P(b | c) = 1 / Σ_a [P(a | b, c) / P(b | a, c)], the inverse Bayes formula.

        It is enough that `b` be one variable or a set of pinned ones: any other follows in turns.
        """
        found = known
        for group, others in self._groups():
            moved = sum(outcome.onward for outcome in group)
            pairs = known
            for outcome in group:
                pairs &= outcome.terms
            # From each P(b | a, c) to P(a | b, c), for any of its conditions as `a`; and from those known to P(b | c).
            pairs = _lacking(pairs, others) << moved
            for other in others:
                if other.value is None:
                    pairs |= pairs >> other.onward & other.terms
            pairs &= known
            for other in others:
                summed = pairs & other.terms
                pairs = pairs ^ summed | summed >> other.shift
            found |= pairs >> moved
        return found

    def _groups(self) -> Iterator[tuple[Sequence[_Outcome], list[_Outcome]]]:
        """Each outcome alone, and each set of pinned ones; with the outcomes of all other nodes."""
        for outcome in self.outcomes:
            yield [outcome], [other for other in self.outcomes if other.node != outcome.node]
        nodes = sorted({outcome.node for outcome in self.pinned})
        for count in range(2, len(nodes) + 1):
            for chosen in combinations(nodes, count):
                others = [other for other in self.outcomes if other.node not in chosen]
                for group in product(*([each for each in self.pinned if each.node == node] for node in chosen)):
                    yield group, others

    def round_cost(self) -> int:
        """About how many operations on the whole table a round of all the rules takes."""
        groups = len(self.outcomes) + 2 * (1 << len({outcome.node for outcome in self.pinned}))
        return 18 * len(self.rules) + 3 * groups * len(self.outcomes)


def _lacking(terms: int, outcomes: Sequence[_Outcome]) -> int:
    """Those of the terms that have none of these outcomes."""
    for outcome in outcomes:
        terms ^= terms & outcome.terms
    return terms


def _as_conditions(terms: int, outcomes: Sequence[_Outcome]) -> int:
    """The terms, with each of these outcomes that they have as a condition instead."""
    for outcome in outcomes:
        moved = terms & outcome.terms
        terms = terms ^ moved | moved << outcome.onward
    return terms
