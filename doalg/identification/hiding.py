"""A maximal set of variables that can be treated as latent while a term stays identifiable.

A formula that is derived in the latent projection never mentions them, so it is shorter (compare the pruning of
Tikka and Karvanen 2018). The search is greedy, and "to hide" a node is to treat it as latent.
"""

from collections.abc import Callable

from doalg.graph.masks import mask_of, members

Test = Callable[[int], bool]
# Up to this many nodes, testing each alone takes fewer tests than halving does.
_FEW = 4
# Node visits to spend on hiding. Past it formulas are right but longer, and time stays near linear.
EFFORT = 400_000


class Effort:
    """What is `left` to spend on hiding."""

    __slots__ = ("left",)

    def __init__(self) -> None:
        self.left = EFFORT

    def test(self, cost: int, obstacle: Callable[[int], object]) -> Test:
        """Whether hiding some nodes meets no obstacle, at `cost` a time. Once the effort is spent, it says no."""

        def works(hidden: int) -> bool:
            self.left -= cost
            return self.left > 0 and not obstacle(hidden)

        return works


def hide(optional: int, hidden: int, works: Test, latest_first: bool = True) -> int:
    """Add to `hidden` each optional node in turn, unless `works` would then fail.

    What works with more hidden works with less, so whole runs of nodes are tried at once: keeping k of n
    nodes takes about k log n tests.
    """
    if optional.bit_count() <= _FEW:
        while optional:
            node = 1 << optional.bit_length() - 1 if latest_first else optional & -optional
            optional ^= node
            if works(hidden | node):
                hidden |= node
        return hidden
    nodes = members(optional)
    early = mask_of(nodes[: len(nodes) // 2])
    for half in (optional ^ early, early) if latest_first else (early, optional ^ early):
        hidden = hidden | half if works(hidden | half) else hide(half, hidden, works, latest_first)
    return hidden
