"""Every term over a few variables at once: a set of terms is one integer, with a bit for each.

A variable is absent from a term, or has a role in it at a symbol or at a literal. Those states are the digits
of the term's number. A rule then moves all terms at a stroke, by a mask and a shift, and a single Bayes-ball
over such integers decides every side condition.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import prod

from doalg.expr.tree import Literal
from doalg.graph.masks import Masks, members
from doalg.identification.plans import Source

OF, GIVEN, DO = range(3)
# A role and a literal, or None for a symbol. The state None is absence, and is digit 0.
NodeState = tuple[int, Literal | None] | None
Digits = dict[NodeState, int]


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
        # For each value of each node that can be an outcome: the terms where it is, and its two offsets.
        self.outcomes = [
            (node, state[1], self.having[node][state], shift, self.offset[node][GIVEN, state[1]] - shift)
            for node in self.nodes
            for state, shift in self.offset[node].items()
            if state and state[0] == OF
        ]
        self.pinned = [outcome for outcome in self.outcomes if outcome[1] is not None]
        self.proper = several = with_pinned = 0
        for terms in self.role[OF]:
            several |= self.proper & terms
            self.proper |= terms
        for _, _, terms, _, _ in self.pinned:
            with_pinned |= terms
        self.single, self.unpinned = self.proper ^ several, self.all ^ with_pinned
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
        parents, children, siblings = ([members(mask) for mask in kind] for kind in graph[1:4])
        by_tail, by_head, before = list(starts), [0] * len(starts), None
        while before != (before := by_tail + by_head):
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
                pins += [] if state[1] is None else [(node, state[1])]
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
        for _, value, having, shift, _ in self.outcomes:
            if value is None:
                known |= (known & having) >> shift
        return known & self.proper

    def conditionals(self, known: int) -> int:
        """Pinned outcomes cannot be summed out of the denominator, so they all become conditions first."""
        free = known
        for _, _, having, _, onward in self.pinned:
            moved = free & having
            free ^= moved
            free |= moved << onward
        for _, value, having, _, onward in self.outcomes:
            if value is None:
                free |= (free & having) << onward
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
        for group in self._groups():
            nodes = [outcome[0] for outcome in group]
            shift = sum(outcome[3] for outcome in group)
            second, first = known, known & self.single if len(group) == 1 else known
            for node, _, having, _, _ in group:
                second &= self.having[node][None]
                first &= having
            others = [outcome for outcome in self.outcomes if outcome[0] not in nodes]
            if len(group) > 1:
                for _, _, having, _, _ in others:
                    first ^= first & having
            second <<= shift
            if first:
                for _, _, having, _, onward in others:
                    first |= first >> onward & having
                found |= first & second
            if group[0][1] is not None:
                found |= (known & first) >> shift & self.proper
                quotients = known & second
                for _, _, having, _, onward in others:
                    moved = quotients & having
                    quotients = quotients ^ moved | moved << onward
                found |= quotients
        return found

    def reciprocals(self, known: int) -> int:
        """P(b | c) = 1 / Σ_a [P(a | b, c) / P(b | a, c)], the inverse Bayes formula.

        It is enough that `b` be one variable or a set of pinned ones: any other follows in turns.
        """
        found = known
        for group in self._groups():
            nodes = [outcome[0] for outcome in group]
            others = [outcome for outcome in self.outcomes if outcome[0] not in nodes]
            moved = sum(outcome[4] for outcome in group)
            pairs = known
            for _, _, having, _, _ in group:
                pairs &= having
            for _, _, having, _, _ in others:
                pairs ^= pairs & having
            # From each P(b | a, c) to P(a | b, c), for any of its conditions as `a`; and from those known to P(b | c).
            pairs <<= moved
            for _, value, having, _, onward in others:
                pairs |= pairs >> onward & having if value is None else 0
            pairs &= known
            for _, _, having, shift, _ in others:
                summed = pairs & having
                pairs = pairs ^ summed | summed >> shift
            found |= pairs >> moved
        return found

    def _groups(self) -> Iterator[Sequence[tuple[int, Literal | None, int, int, int]]]:
        yield from ([outcome] for outcome in self.outcomes)
        nodes = sorted({outcome[0] for outcome in self.pinned})
        for count in range(2, len(nodes) + 1):
            for chosen in combinations(nodes, count):
                yield from product(*([outcome for outcome in self.pinned if outcome[0] == node] for node in chosen))

    def round_cost(self) -> int:
        """About how many operations on the whole table a round of all the rules takes."""
        groups = len(self.outcomes) + 2 * (1 << len({outcome[0] for outcome in self.pinned}))
        return 18 * len(self.rules) + 3 * groups * len(self.outcomes)
