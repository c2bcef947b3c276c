"""The formula of a plan: its sums get bound symbols that capture nothing.

Nested c-factors repeat their subformulas exponentially often, so a repeated one is defined once, as Q1, Q2, ….
"""

from collections import Counter
from collections.abc import Iterable
from copy import copy

from doalg import limits
from doalg.expr.tree import (
    ONE,
    Definition,
    Event,
    Events,
    Expr,
    Product,
    Ratio,
    Ref,
    Sum,
    Term,
    bare,
    default_symbol,
    product,
)
from doalg.graph.masks import members
from doalg.identification.frames import Frame
from doalg.identification.plans import Law, Plan

# The value that each node has at a place in the formula.
Scope = dict[int, Event]
# A smaller formula is easier to read with a repeated part written out.
NAMING_SIZE = 40
# A part with this many levels gets a name even if it stands once, so that every formula can be read back.
NAMING_DEPTH = 30


class PlanReader:
    """Reads the plans of one frame. `taken` are the symbols that no sum may bind; `where` collects named parts."""

    __slots__ = ("first", "loose", "named", "names", "taken", "where")

    def __init__(self, frame: Frame, first: int, taken: set[Event], where: list[Definition]) -> None:
        self.names, self.first, self.taken, self.where = frame.masks.names, first, taken, where
        self.named: dict[Plan, str] = {}
        # Whether tidying may help: a factor under a sum that does not bind it, or a ratio among other factors.
        self.loose = False

    def events(self, mask: int, scope: Scope) -> Events:
        """The query's own actions and outcomes first, as the textbooks have them; then in the graph's order."""
        if not mask & mask - 1:
            return (scope[mask.bit_length() - 1],) if mask else ()
        found, first = [], self.first
        while mask:
            nodes = mask & first or mask
            low = nodes & -nodes
            found.append(scope[low.bit_length() - 1])
            mask ^= low
        return tuple(found)

    def widened(self, scope: Scope, nodes: int) -> Scope:
        """The scope with a new symbol for each of `nodes`, primed so that it looks like no other."""
        scope, names, taken = scope.copy(), self.names, self.taken
        while nodes:
            node = nodes.bit_length() - 1
            nodes ^= 1 << node
            outer = scope.get(node)
            name = names[node]
            symbol = default_symbol(name)
            event = Event(name, outer.symbol + "'" if outer and outer.symbol.rstrip("'") == symbol else symbol)
            while event in taken:
                event = Event(name, event.symbol + "'")
            scope[node] = event
        return scope

    def pinned(self, plan: Plan, scope: Scope) -> Scope:
        return scope | {node: Event(self.names[node], value=value) for node, value in plan.pins}

    def term(self, plan: Plan, scope: Scope) -> Term:
        """The plan's own term."""
        events = self.events
        if not (plan.pins or plan.mean or plan.do):
            return Term(events(plan.of, scope), events(plan.given, scope))
        scope = self.pinned(plan, scope) if plan.pins else scope
        # A mean's own variable has no value, so a part that stands alone does not have it in scope.
        of = (bare(self.names[plan.of.bit_length() - 1]),) if plan.mean else events(plan.of, scope)
        given = events(plan.given, scope)
        if plan.pins:
            last = {scope[node] for node, _ in plan.pins}
            of, given = (tuple(sorted(side, key=last.__contains__)) for side in (of, given))
        return Term(of, given, events(plan.do, scope), plan.mean)

    def read(self, plan: Plan, scope: Scope) -> Expr:
        """The plan's formula, or its name if it has one."""
        parts, over = plan.parts, plan.over
        if not parts:
            return self.term(plan, scope)
        if plan in self.named:
            return Ref(self.named[plan], self.events(plan.free, scope))
        if plan.pins:
            scope = self.pinned(plan, scope)
        if over:
            scope = self.widened(scope, over)
        elif len(parts) == 1:
            return self.read(parts[0], scope)
        if plan.law is Law.RATIO:
            return Ratio(self.read(parts[0], scope), self.read(parts[1], scope))
        if plan.law is Law.RECIPROCAL:
            self.loose = True
            return Ratio(ONE, Sum(self.events(over, scope), Ratio(*(self.read(part, scope) for part in parts))))
        factors = []
        for part in in_print_order(plan):
            factors.append(factor := self.read(part, scope))
            if type(factor) in (Product, Ratio) or (over and not part.free & over):
                self.loose = True
        return Sum(self.events(over, scope), product(factors)) if over else product(factors)

    def general_scope(self, nodes: Iterable[int]) -> Scope:
        return {node: bare(self.names[node]) for node in nodes}

    def name_repeats(self, root: Plan) -> None:
        """Name each part whose name, with its arguments, is shorter in all than the part written out.

        Deep parts get a name too, and so does a weighted law that is repeated.
        """
        uses: Counter[Plan] = Counter()
        order: list[Plan] = []

        def visit(plan: Plan) -> None:
            uses[plan] += 1
            if uses[plan] == 1:
                for part in plan.parts:
                    visit(part)
                order.append(plan)

        visit(root)
        sizes: dict[Plan, int] = {}
        depths: dict[Plan, int] = {}
        for plan in order:
            depths[plan] = max((depths[part] + 1 for part in plan.parts), default=0)
        limits.require(depths[root], limits.NESTING, "levels of sums and ratios in the formula")
        for plan in order[:-1]:
            depths[plan] = max((depths[part] + 1 for part in plan.parts if part not in self.named), default=0)
            size = plan.over.bit_count() + sum(sizes[part] for part in plan.parts) if plan.parts else plan.size
            count, params = uses[plan], plan.free.bit_count()
            shorter = count * size > size + params + count * params
            if plan.parts and (shorter or depths[plan] >= NAMING_DEPTH or (count > 1 and _is_weighted(plan))):
                self.define(plan)
                size = params
            sizes[plan] = size

    def define(self, plan: Plan) -> None:
        inner = self.apart(plan.free)
        scope = inner.general_scope(members(plan.free))
        name = f"Q{len(self.where) + 1}"
        self.where.append(Definition(name, inner.events(plan.free, scope), inner.read(plan, scope)))
        self.named[plan] = name

    def apart(self, free: int) -> "PlanReader":
        """A reader for a part that stands alone, with plain symbols for the nodes `free`."""
        reader = copy(self)
        reader.taken = set(self.general_scope(members(free)).values())
        return reader


def _is_weighted(plan: Plan) -> bool:
    """Whether it is a sum of complete cases over their propensity, which would stack one fraction on another."""
    ratio = plan.parts[0] if len(plan.parts) == 1 else plan
    return ratio.law is Law.RATIO and any(ratio.parts[1].of >> node & 1 for node, _ in ratio.pins)


def in_print_order(plan: Plan) -> list[Plan]:
    """Single terms before sums, so that no brackets are needed, and each kind from the outcome backwards."""
    single: list[Plan] = []
    compound: list[Plan] = []
    for part in reversed(plan.parts):
        (compound if part.parts else single).append(part)
    return single + compound
