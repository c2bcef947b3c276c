"""What monotone edges say of the response types in a part of the graph."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from doalg.calculus.monotonicity import at_most
from doalg.data.spellings import answers_as_numbers
from doalg.expr.tree import Event, Literal, bare
from doalg.graph.diagram import Diagram
from doalg.hypotheses import restricting, signs
from doalg.problem import Problem


class Rising(NamedTuple):
    """A child never falls as `parent` goes through the places `order` of its domain. `ranks` orders the child's."""

    parent: str
    order: Sequence[int]
    ranks: Sequence[int]


def rising_edges(problem: Problem, part: Diagram, levels: Mapping[str, Sequence[Literal]]) -> dict[str, list[Rising]]:
    """For each node of a latent projection, the parents in which it is monotone when the others are fixed."""
    found: dict[str, list[Rising]] = {}
    levels = {name: answers_as_numbers(values) for name, values in levels.items()}
    for child in {effect for _, effect in signs(problem.assumptions)}.intersection(part.nodes):
        parents = part.parents(child)
        for parent in parents:
            if any(isinstance(level, str) for name in (parent, child) for level in levels[name]):
                continue
            others = tuple(bare(name) for name in parents if name != parent)
            low, high = (Event(child, world=(Event(parent, value=value), *others)) for value in (0, 1))
            for sign, pair in (1, (low, high)), (-1, (high, low)):
                if at_most(problem, *pair, ()):
                    order = _by_size(levels[child])
                    ranks = [order.index(place) for place in range(len(order))]
                    found.setdefault(child, []).append(Rising(parent, _by_size(levels[parent])[::sign], ranks))
    return found


def _by_size(levels: Sequence[Literal]) -> list[int]:
    return sorted(range(len(levels)), key=lambda place: float(levels[place]))


def all_imposed(problem: Problem, rising: Mapping[str, Sequence[Rising]], unknown: Sequence[str]) -> bool:
    """Whether a programme over the types of the `unknown` nodes holds all that is assumed."""
    imposed = {(each.parent, child) for child in unknown for each in rising.get(child, ())}
    kinds = {each.kind for each in restricting(problem.assumptions)}
    return kinds <= {"binary", "monotone", "antitone"} and imposed.issuperset(signs(problem.assumptions))
