"""A layout from the positions stored with a graph, spread until the labels fit."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

from doalg.draw.boxes import Box
from doalg.draw.highlight import DrawnEdge

_GAP = 9.0
_EDGE_GAP = 26.0
PAGE = 1.3  # A figure's usual width over its height.
LINE_WIDTH = 400.0
_NUDGES = 50

_Needs = list[tuple[str, str, float, float]]


class Placement(NamedTuple):
    """`detours` gives an edge's ways round the nodes, if any are known, from the smoothest to the safest."""

    centres: dict[str, complex]
    detours: Callable[[DrawnEdge], list[list[complex]]] = lambda edge: []


def _extent(points: Sequence[complex]) -> complex:
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return complex(max(xs) - min(xs), max(ys) - min(ys))


def room(centres: Mapping[str, complex], boxes: Mapping[str, Box], shape: float = PAGE) -> float:
    """The height of the smallest figure that holds the nodes, and is `shape` times as wide."""
    extent = _extent([centre + corner for name, centre in centres.items() for corner in boxes[name].corners])
    return max(extent.real / shape, extent.imag)


def _completed(names: Sequence[str], edges: Sequence[DrawnEdge], points: Mapping[str, complex]) -> dict[str, complex]:
    """Put each node that has no position at the freest spot near its neighbours, in the unit square."""
    placed = dict(points)
    spots = [complex(x, y) / 10 for x, y in product(range(-3, 14), repeat=2)]
    free = {spot: min(abs(spot - other) for other in placed.values()) for spot in spots}
    for name in names:
        if name not in placed:
            near = [placed[end] for edge in edges if name in edge[::2] for end in edge[::2] if end in placed] or [0.5]
            middle = sum(near) / len(near)
            placed[name] = min(spots, key=lambda spot: abs(spot - middle) ** 2 + 0.15 / (1e-9 + free[spot]))
            free = {spot: min(free[spot], abs(spot - placed[name])) for spot in spots}
    return placed


def _needs(boxes: Mapping[str, Box], edges: Sequence[DrawnEdge]) -> _Needs:
    """How far apart each two centres must be, across or else down, so that labels stay apart and arrows show."""
    joined = {frozenset(edge[::2]) for edge in edges}
    needs = []
    for (a, first), (b, second) in combinations(boxes.items(), 2):
        gap = _EDGE_GAP if frozenset((a, b)) in joined else _GAP
        needs.append((a, b, (first.width + second.width) / 2 + gap, (first.height + second.height) / 2 + gap))
    return needs


def _magnified(points: Mapping[str, complex], needs: _Needs) -> Iterator[dict[str, complex]]:
    """Just enough to give all pairs their room, and then just enough for all but the closest few."""
    offsets = ((points[a] - points[b], across, down) for a, b, across, down in needs)
    shares = sorted(max(abs(apart.real) / across, abs(apart.imag) / down) for apart, across, down in offsets)
    for spared in (0, min(len(points) // 4 + 1, len(shares) - 1)):
        share = next((share for share in shares[spared:] if share > 1e-5), 1)
        yield {name: point / share for name, point in points.items()}


def _nudged(centres: dict[str, complex], needs: _Needs) -> dict[str, complex] | None:
    """Push the pairs that lack room apart, by the shorter way. None when they do not come to rest."""
    for _ in range(_NUDGES):
        worst = 0.0
        for a, b, across, down in needs:
            apart = centres[a] - centres[b]
            if (x := across - abs(apart.real)) > 0 and (y := down - abs(apart.imag)) > 0:
                push = complex(math.copysign(x, apart.real), 0) if x < y else complex(0, math.copysign(y, apart.imag))
                centres[a], centres[b] = centres[a] + 0.55 * push, centres[b] - 0.55 * push
                worst = max(worst, abs(push))
        if worst < 1:
            return centres
    return None


def _sprawls(centres: Mapping[str, complex], boxes: Mapping[str, Box]) -> bool:
    """Whether the figure is far longer than a row of all its nodes, as when one lies far from a tight cluster."""
    row = sum(box.width + _EDGE_GAP for box in boxes.values())
    return room(centres, boxes, shape=1) > 2 * (LINE_WIDTH + row)


def stored(boxes: Mapping[str, Box], edges: Sequence[DrawnEdge], points: Mapping[str, complex]) -> Placement | None:
    """None when most nodes have no position, or when the positions are of no use."""
    if 2 * len(set(points.values())) <= len(boxes):
        return None
    extent = _extent(list(points.values()))
    if not math.isfinite(extent.real + extent.imag):
        return None
    width, height = extent.real or extent.imag or 1, extent.imag or extent.real or 1
    left, top = min(point.real for point in points.values()), min(point.imag for point in points.values())
    square = {name: complex((p.real - left) / width, (p.imag - top) / height) for name, p in points.items()}
    square = _completed(list(boxes), edges, square)
    # DAGitty stretches each axis to fill the window, so a file's own proportions are only a preference.
    needs, options = _needs(boxes, edges), []
    for shape, penalty in ((width / height, 1), (1.6, 1.2), (1.3, 1.2), (1.0, 1.2), (2.2, 1.2), (0.75, 1.2)):
        shaped = {name: complex(point.real * min(max(shape, 0.01), 100), point.imag) for name, point in square.items()}
        # Nodes stay exactly where they were put, unless a few close pairs would blow the picture up.
        exact, spared = _magnified(shaped, needs)
        enough = max(LINE_WIDTH / PAGE, 1.25 * room(spared, boxes))
        shrunk = min(1, enough / room(exact, boxes))
        centres = {name: centre * shrunk for name, centre in exact.items()}
        options.append((room(centres, boxes) * penalty, centres))
    rested = _nudged(min(options, key=lambda option: option[0])[1], needs)
    return Placement(rested) if rested and not _sprawls(rested, boxes) else None
