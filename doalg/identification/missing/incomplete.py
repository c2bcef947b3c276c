"""A distribution with missing values, on masks: the law that there would be without them, and what shows each node.

It stands for all its patterns, which are exponentially many. Patterns that are listed are gathered into one.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from doalg.graph.masks import mask_of, members
from doalg.identification.plans import Pins, Source


class IncompleteLaw(NamedTuple):
    """A node of `whole` is seen where the indicators in `shown_by` for it are at the literals in `seen`.

    `patterns` has, for each that is at hand, its nodes and the indicators that it pins. If it is empty, all are.
    The indicators of `implied` may be pinned or free in any of them.
    """

    whole: Source
    shown_by: Mapping[int, int]
    seen: Pins
    patterns: Sequence[tuple[int, int]] = ()
    implied: int = 0

    @property
    def indicators(self) -> int:
        return mask_of(node for node, _ in self.seen)

    @property
    def masked(self) -> int:
        return mask_of(self.shown_by)

    @property
    def has_every_pattern(self) -> bool:
        whole = {own for shown, own in self.patterns if not self.whole.of & ~self.masked & ~shown}
        return not self.patterns or len(whole) == 1 << len(self.seen)

    def needs(self, nodes: int) -> int:
        """The indicators that show `nodes`."""
        found = 0
        for node, indicators in self.shown_by.items():
            if nodes >> node & 1:
                found |= indicators
        return found

    def pins(self, indicators: int) -> Pins:
        return (*self.whole.pins, *(pin for pin in self.seen if indicators >> pin[0] & 1))

    def shows(self, nodes: int, pinned: int) -> bool:
        """Whether a pattern has the margin of `nodes`, of which the indicators `pinned` are at their literals."""
        if not self.patterns:
            return not self.needs(nodes) & ~pinned
        nodes &= ~self.whole.given
        if self.implied:
            pinned |= self.implied & ~self.needs(nodes)
        return any(not (nodes & ~shown or own & ~pinned) for shown, own in self.patterns)


def gathered(sources: Iterable[Source], implied: Mapping[int, int]) -> list[IncompleteLaw]:
    """The sources, with the patterns of one law taken together. `implied` maps nodes to the indicators of `missing`.

    A source belongs with the first that has the same conditions and actions, and whose complete cases cover it.
    """
    families: list[list[Source]] = []
    for source in sorted(sources, key=lambda each: (-_pinned(each).bit_count(), -each.of.bit_count())):
        if family := next((family for family in families if _is_pattern(source, family[0])), None):
            family.append(source)
        else:
            families.append([source])
    return [_law_of(family, implied) for family in families]


def _pinned(source: Source) -> int:
    return source.of & mask_of(node for node, _ in source.pins)


def _fixed(source: Source) -> Pins:
    return tuple([pin for pin in source.pins if not source.of >> pin[0] & 1])


def _is_pattern(source: Source, complete: Source) -> bool:
    same = (source.given, source.do, set(_fixed(source))) == (complete.given, complete.do, set(_fixed(complete)))
    return same and bool(_pinned(complete)) and not source.of & ~complete.of and set(source.pins) <= set(complete.pins)


def _law_of(family: Sequence[Source], implied: Mapping[int, int]) -> IncompleteLaw:
    complete, indicators = family[0], _pinned(family[0])
    whole = complete._replace(pins=_fixed(complete))
    seen = tuple([pin for pin in complete.pins if indicators >> pin[0] & 1])
    known = {node: 1 << own for node, own in implied.items() if complete.of >> node & indicators >> own & 1}
    if known and reduce(or_, known.values()) == indicators:
        return IncompleteLaw(whole, known, seen)
    patterns = [(source.of, _pinned(source)) for source in family]
    shown_by = {
        node: shared
        for node in members(complete.of & ~indicators)
        if (shared := reduce(and_, (own for shown, own in patterns if shown >> node & 1)))
    }
    return IncompleteLaw(whole, shown_by, seen, patterns, reduce(or_, known.values(), 0))
