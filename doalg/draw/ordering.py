"""The layer of each node, and an order of each layer in which few edges cross.

Every cause lies in an earlier layer than its effects. An edge that skips layers gets a dummy vertex in each, so that
all links join neighbouring layers. Sweeps to and fro sort each layer by the barycentres of its neighbours (Sugiyama,
Tagawa and Toda 1981, "Methods for Visual Understanding of Hierarchical System Structures"), and transpose vertices
where that saves crossings (Gansner, Koutsofios, North and Vo 1993, "A Technique for Drawing Directed Graphs").
"""

import math
from bisect import bisect, insort
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

from doalg.draw.highlight import DrawnEdge

# A node's name, or a dummy's number.
Vertex = str | int
_Links = Mapping[Vertex, list[Vertex]]

_SPARE_DUMMIES = 300
_SWEEPS = 6
_STARTS = 12
_EFFORT = 1_200  # The number of starts, times the links.


class Ordering(NamedTuple):
    """`chains` has the vertices of each edge that has its dummies, from the earlier layer to the later."""

    layers: list[list[Vertex]]
    chains: dict[DrawnEdge, list[Vertex]]


def _depths(
    names: Sequence[str], arrows: Sequence[tuple[str, str]], row: Sequence[str], beyond: Sequence[str]
) -> dict[str, int]:
    """Nodes start as early, or as late, as they can, and then move to the side on which they have more arrows."""
    parents, children = defaultdict(list), defaultdict(list)
    for a, b in arrows:
        parents[b].append(a)
        children[a].append(b)
    free = [name for name in names if name not in row]
    early = dict.fromkeys(row, len(names))
    for name in free:
        early[name] = max((early[parent] + 1 for parent in parents[name]), default=0)
    late = early | dict.fromkeys(free, max((early[name] for name in free), default=0))
    for depth in (early, late):
        for name in reversed(free):
            depth[name] = min((depth[child] - 1 for child in children[name]), default=depth[name])
        for name in free:
            if parents[name] and len(parents[name]) >= len(children[name]):
                depth[name] = max(depth[parent] + 1 for parent in parents[name])
    depth = min(early, late, key=lambda depth: sum(depth[b] - depth[a] for a, b in arrows))
    # Nodes with no arrow fill the emptiest layers.
    loose = [name for name in free if not parents[name] and not children[name]]
    counts = Counter(depth[name] for name in free if name not in loose)
    for name in loose:
        depth[name] = min(sorted({*counts, *range(len(counts) - math.isqrt(len(loose)), 0)}), key=counts.__getitem__)
        counts[depth[name]] += 1
    depth |= {name: 2 * len(names) - depth[name] for name in beyond}
    used = sorted(set(depth.values()))
    return {name: used.index(depth[name]) for name in names}


def _crossings(layers: list[list[Vertex]], after: _Links, place: Mapping[Vertex, int]) -> int:
    count = 0
    for layer in layers:
        ends: list[int] = []
        for vertex in layer:
            for end in sorted(place[other] for other in after[vertex]):
                count += len(ends) - bisect(ends, end)
                insort(ends, end)
    return count


def _transpose(layer: list[Vertex], sides: Sequence[_Links], place: dict[Vertex, int]) -> None:
    """A swap that neither saves nor costs crossings is made too, since it may open the way for one that saves."""
    for i in range(len(layer) - 1):
        a, b = layer[i], layer[i + 1]
        crossed = uncrossed = 0
        for links in sides:
            for u in links[a]:
                for v in links[b]:
                    crossed += place[u] > place[v]
                    uncrossed += place[u] < place[v]
        if crossed and crossed >= uncrossed:
            layer[i], layer[i + 1], place[a], place[b] = b, a, i + 1, i


def _untangled(
    layers: list[list[Vertex]], links: Sequence[tuple[Vertex, Vertex]], row: Sequence[str]
) -> list[list[Vertex]]:
    before, after = defaultdict(list), defaultdict(list)
    for a, b in links:
        after[a].append(b)
        before[b].append(a)
    place: dict[Vertex, int] = {}

    def settle(layer: list[Vertex]) -> None:
        """Put the row back in its order, and note the places."""
        for i, name in zip([i for i, vertex in enumerate(layer) if vertex in row], row, strict=False):
            layer[i] = name
        place.update(zip(layer, range(len(layer)), strict=True))

    def barycentre(vertex: Vertex) -> float:
        others = side[vertex]
        return sum(map(place.__getitem__, others)) / len(others) if others else place[vertex]

    random, best, fewest = Random(0), layers, math.inf
    for _ in range(max(1, min(_STARTS, _EFFORT // (len(links) + 1)))):
        for layer in layers:
            settle(layer)
        for sweep in range(_SWEEPS):
            side, course = (after, layers[::-1]) if sweep % 2 else (before, layers)
            for layer in course:
                layer.sort(key=barycentre)
                settle(layer)
            for layer in course * 2:
                _transpose(layer, (before, after), place)
                settle(layer)
            if (count := _crossings(layers, after, place)) < fewest:
                best, fewest = [layer.copy() for layer in layers], count
            if not fewest:
                return best
        layers = [sorted(layer, key=lambda _: random.random()) for layer in layers]
    return best


def ordering(
    names: Sequence[str],
    arrows: Sequence[tuple[str, str]],
    edges: Sequence[DrawnEdge],
    row: Sequence[str],
    beyond: Sequence[str] = (),
) -> Ordering:
    """The `arrows` point forwards in `names`. The nodes of `row` get one layer to themselves, and keep their order.

    The layers of the nodes `beyond` are mirrored to the row's other side.
    """
    depth = _depths(names, arrows, row, beyond)
    layers: list[list[Vertex]] = [[] for _ in set(depth.values())]
    for name in names:
        layers[depth[name]].append(name)
    chains: dict[DrawnEdge, list[Vertex]] = {}
    # Dummies could outnumber the edges a hundredfold, so the longest edges of a dense graph go without.
    dummies = 0
    for edge in sorted(edges, key=lambda edge: abs(depth[edge[0]] - depth[edge[2]])):
        a, b = sorted(edge[::2], key=depth.__getitem__)
        if depth[a] < depth[b] and dummies < _SPARE_DUMMIES + len(edges):
            between = layers[depth[a] + 1 : depth[b]]
            for dummy, layer in enumerate(between, dummies):
                layer.append(dummy)
            chains[edge] = [a, *range(dummies, dummies + len(between)), b]
            dummies += len(between)
    return Ordering(_untangled(layers, [link for chain in chains.values() for link in pairwise(chain)], row), chains)
