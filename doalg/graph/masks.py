"""Node sets as integers, bit i for node i, and the graph in that form."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from doalg.graph.edges import Edges


def mask_of(nodes: Iterable[int]) -> int:
    mask = 0
    for node in nodes:
        mask |= 1 << node
    return mask


def members(mask: int) -> list[int]:
    """The nodes of a mask, in rising order."""
    nodes = []
    while mask:
        low = mask & -mask
        nodes.append(low.bit_length() - 1)
        mask ^= low
    return nodes


def spread(starts: int, neighbours: Sequence[int], within: int) -> int:
    """The starts, and all that `neighbours` leads to inside `within`."""
    unseen = within = within & ~starts
    pending = starts
    while pending and unseen:
        node = pending.bit_length() - 1
        new = neighbours[node] & unseen
        unseen ^= new
        pending ^= new | 1 << node
    return starts | within ^ unseen


def around(nodes: int, neighbours: Sequence[int]) -> int:
    """The neighbours of any of `nodes`."""
    found = 0
    while nodes:
        node = nodes.bit_length() - 1
        found |= neighbours[node]
        nodes ^= 1 << node
    return found


class Masks(NamedTuple):
    """A graph whose nodes are numbered in a topological order, with its neighbourhoods as masks."""

    names: Sequence[str]
    parents: Sequence[int]
    children: Sequence[int]
    siblings: Sequence[int]
    latent: int

    @classmethod
    def of(cls, names: Sequence[str], edges: Edges, latent: Iterable[int]) -> "Masks":
        parents, children, siblings = (
            [mask_of(nodes) for nodes in kind] for kind in (edges.parents, edges.children, edges.siblings)
        )
        return cls(names, parents, children, siblings, mask_of(latent))

    @property
    def everything(self) -> int:
        return (1 << len(self.names)) - 1

    def named(self, mask: int) -> tuple[str, ...]:
        # Without `members`, whose list costs a few per cent of a small identification.
        names, found = self.names, []
        while mask:
            low = mask & -mask
            found.append(names[low.bit_length() - 1])
            mask ^= low
        return tuple(found)


def project(names: Sequence[str], edges: Edges, nodes: Sequence[int], kept: Sequence[int]) -> Masks:
    """The latent projection onto `kept` (Verma and Pearl 1990), in one pass each way.

    Both lists rise, and `nodes` holds `kept` and is closed under taking parents.
    """
    place = {node: i for i, node in enumerate(kept)}
    # below[v]: the kept nodes that v stands for, being itself or those at the end of its hidden paths.
    below: dict[int, int] = {}
    children = [0] * len(kept)
    for node in reversed(nodes):
        reached = 0
        for child in edges.children[node]:
            reached |= below.get(child, 0)
        if node in place:
            children[place[node]] = reached
            reached = 1 << place[node]
        below[node] = reached
    confounded: dict[int, int] = {}
    for node, reached in below.items():
        partners = reached
        for sibling in edges.siblings[node]:
            partners |= below.get(sibling, 0)
        confounded[reached] = confounded.get(reached, 0) | partners
    parents, siblings = [0] * len(kept), [0] * len(kept)
    for reached, partners in confounded.items():
        for i in members(reached):
            siblings[i] |= partners & ~(1 << i)
    for i, reached in enumerate(children):
        for child in members(reached):
            parents[child] |= 1 << i
    return Masks([names[node] for node in kept], parents, children, siblings, 0)
