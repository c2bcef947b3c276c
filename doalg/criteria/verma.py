"""Verma constraints: independences that appear only after an identifiable intervention (Tian and Pearl 2002).

Two nodes that no set separates have one just when they are not densely connected (Shpitser, Evans and Richardson 2018).
"""

from collections.abc import Iterator
from typing import NamedTuple

from doalg.criteria.adjustment import events
from doalg.criteria.criterion import require_unselected
from doalg.criteria.implications import blanket, observed_masks
from doalg.expr.tree import Definition, Events, Expr, Formula, Ratio, Ref, Term, product, summed
from doalg.expr.walk import free_symbols, substitute
from doalg.graph.diagram import Diagram
from doalg.graph.masks import Masks, around, members, spread
from doalg.render.display import display, display_formula


class VermaConstraint(NamedTuple):
    """The `formula` mentions the node `first` but cannot depend on it: it equals `term`, an effect on `second`."""

    first: str
    second: str
    term: Term
    formula: Formula

    def __str__(self) -> str:
        head, *parts = display_formula(Formula(self.formula.formula, self.formula.where)).split("\n")
        return "\n".join([f"{head} does not depend on {self.first}: it is {display(self.term)}", *parts])


def verma_constraints(graph: Diagram) -> Iterator[VermaConstraint]:
    """Lazily, one constraint for each pair that has one and has no conditional independence."""
    require_unselected(graph, "Verma constraints")
    return _constraints(observed_masks(graph))


def _constraints(graph: Masks) -> Iterator[VermaConstraint]:
    for second in range(len(graph.names)):
        earlier = (1 << second) - 1
        if not graph.siblings[second] & earlier:
            continue
        # No set separates two nodes that colliders among their ancestors join. Those colliders are either all above
        # `second`, or one of them borders on its district there.
        near = blanket(graph, second, spread(1 << second, graph.parents, earlier))
        border = around(near, graph.siblings) & earlier & ~near
        linked = (near | spread(border, graph.children, earlier)) & blanket(graph, second, earlier) & earlier
        for first in members(linked & ~graph.parents[second] & ~graph.siblings[second]):
            if len(rounds := _rounds(graph, first, second)) > 1:
                yield _constraint(graph, first, second, rounds)


def _rounds(graph: Masks, first: int, second: int) -> list[tuple[int, int]]:
    """Ancestral sets, each with the district of `second` in it, until `first` is out of its reach; or none."""
    rounds: list[tuple[int, int]] = []
    district = (2 << second) - 1
    while True:
        kept = spread((1 << first | 1 << second) & district, graph.parents, district)
        if rounds and kept == district:
            return []
        district = spread(1 << second, graph.siblings, kept)
        rounds.append((kept, district))
        if not (district | around(district, graph.parents)) >> first & 1:
            return rounds


def _chained(conditionals: list[Expr]) -> Expr:
    """Their product, in which the denominator of each cancels against the one before, where that is its equal."""
    factors: list[Expr] = []
    for factor in conditionals:
        if factors and isinstance(factor, Ratio):
            last = factors[-1]
            if last == factor.denominator:
                factors[-1] = factor.numerator
                continue
            if isinstance(last, Ratio) and last.numerator == factor.denominator:
                factors[-1] = Ratio(factor.numerator, last.denominator)
                continue
        factors.append(factor)
    return product(factors)


def _constraint(graph: Masks, first: int, second: int, rounds: list[tuple[int, int]]) -> VermaConstraint:
    """Follow the kernel through the rounds, as one conditional for each node given those before it."""

    def symbols(mask: int) -> Events:
        return events(graph.named(mask))

    kept, district = rounds[0]
    factors: dict[int, Expr] = {
        node: Term(symbols(1 << node), symbols(blanket(graph, node, kept & (1 << node) - 1) ^ 1 << node))
        for node in members(district)
    }
    where: list[Definition] = []
    for kept, smaller in rounds[1:]:
        dropped = district & ~kept
        # The conditionals before the first dropped node stay as they are.
        changed = district & -(dropped & -dropped)
        joint = summed(symbols(dropped), _chained([factors[node] for node in members(changed)]))
        changed &= kept
        if changed != 1 << second or smaller != rounds[-1][1]:
            where.append(Definition(f"Q{len(where) + 1}", tuple(free_symbols(joint)), substitute(joint, {})))
            joint = Ref(where[-1].name, where[-1].params)
        for node in members(changed & smaller):
            later = changed & -(1 << node)
            factors[node] = summed(symbols(later ^ 1 << node), joint)
            if later != changed:
                factors[node] = Ratio(factors[node], summed(symbols(later), joint))
        district = smaller
    term = Term(
        symbols(1 << second), symbols(district ^ 1 << second), symbols(around(district, graph.parents) & ~district)
    )
    expr = substitute(factors[second], {})
    arbitrary = tuple([event for event in free_symbols(expr) if event not in term.events])
    return VermaConstraint(
        graph.names[first], graph.names[second], term, Formula(expr, tuple(where), term.events, arbitrary)
    )
