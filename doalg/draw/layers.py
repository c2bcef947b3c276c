"""A layered layout, for a graph that has no positions of its own.

Given the order of each layer, every vertex moves as near to its neighbours as that order allows. That is an isotonic
regression, solved by pooling adjacent violators (Ayer, Brunk, Ewing, Reid and Silverman 1955, "An Empirical
Distribution Function for Sampling with Incomplete Information"). Layers here are columns; rows are their transpose.

It is doalg's own so that it installs as pure Python, and Ctrl-C stops it. The libraries that draw layers as well are
native code (graphlay, graph-layout) or copyleft (grandalf), and networkx's layers do nothing to avoid crossings.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise

from doalg.draw.boxes import Box
from doalg.draw.highlight import DrawnEdge
from doalg.draw.ordering import Ordering, Vertex, ordering
from doalg.draw.positions import LINE_WIDTH, Placement, room
from doalg.graph.diagram import NamedNodes
from doalg.graph.reach import breadth_first

_NODE_GAP = 16.0
_LANE = 7.0
_LAYER_GAP = 30.0
_FEW = 9
_PAD = 4.0
_ROUNDS = 24
_GRAVITY = 0.01
_BIDIRECTED_PULL = 0.2
_DUMMY_PULL = 8.0


def _isotonic(wishes: Sequence[tuple[float, float]]) -> list[float]:
    """The rising sequence nearest to some values, each with its weight."""
    pools: list[tuple[float, float, int]] = []
    for value, weight in wishes:
        count = 1
        while pools and pools[-1][0] > value:
            other, more, members = pools.pop()
            value, weight, count = (value * weight + other * more) / (weight + more), weight + more, count + members
        pools.append((value, weight, count))
    return [value for value, _, count in pools for _ in range(count)]


def _heights(order: Ordering, sizes: Mapping[Vertex, float]) -> dict[Vertex, float]:
    """Least squares at first. Later rounds weigh the links between nodes by their nearness, to make them level."""
    pulls = defaultdict(list)
    for edge, chain in order.chains.items():
        for a, b in pairwise(chain):
            strength = 1.0 if edge[1] == "->" else _BIDIRECTED_PULL
            if isinstance(a, int) and isinstance(b, int):
                strength *= _DUMMY_PULL
            pulls[a].append((b, strength))
            pulls[b].append((a, strength))
    packed: dict[Vertex, float] = {}
    for layer in order.layers:
        offsets = list(accumulate(((sizes[a] + sizes[b]) / 2 for a, b in pairwise(layer)), initial=0.0))
        packed |= {vertex: offset - offsets[-1] / 2 for vertex, offset in zip(layer, offsets, strict=True)}
    y = packed.copy()
    for turn in range(_ROUNDS):
        for layer in reversed(order.layers) if turn % 2 else order.layers:
            wishes = []
            for vertex in layer:
                total, weight = 0.0, _GRAVITY
                for other, strength in pulls[vertex]:
                    if 2 * turn > _ROUNDS and isinstance(vertex, str) and isinstance(other, str):
                        strength *= _LAYER_GAP / (abs(y[other] - y[vertex]) + 1)
                    total, weight = total + strength * y[other], weight + strength
                wishes.append((total / weight - packed[vertex], weight))
            for vertex, shift in zip(layer, _isotonic(wishes), strict=True):
                y[vertex] = packed[vertex] + shift
    return y


def _placed(order: Ordering, upright: Mapping[str, Box], row: Sequence[str], transposed: bool) -> Placement:
    def point(x: float, y: float) -> complex:
        return complex(y, x) if transposed else complex(x, y)

    boxes = {name: Box(0, box.height, box.width) if transposed else box for name, box in upright.items()}
    gap = _NODE_GAP if len(boxes) > _FEW else _LAYER_GAP
    sizes = {v: boxes[v].height + gap if isinstance(v, str) else _LANE for layer in order.layers for v in layer}
    tallest = max(sum(sizes[vertex] for vertex in layer) for layer in order.layers)
    # The row spreads to about the breadth of the layers above it.
    sizes |= {name: max(boxes[name].height + _LAYER_GAP, 1.5 * tallest / (len(row) + 0.5)) for name in row}
    columns = [[vertex for vertex in layer if isinstance(vertex, str)] for layer in order.layers]
    # A chain stands in one line, and its other edges are arcs.
    line = len(columns) == len(boxes)
    y = dict.fromkeys(sizes, 0.0) if line else _heights(order, sizes)
    depth = {vertex: i for i, layer in enumerate(order.layers) for vertex in layer}
    halves = [max(boxes[name].width for name in column) / 2 + _PAD for column in columns]
    # gaps[i] lies before layer i. It widens until the links across it can pass the nodes beside their ends,
    # but not so far that the picture becomes a strip.
    gaps = [_LAYER_GAP - 2 * _PAD] * (len(columns) + 1)
    widest = 2 * tallest / len(columns)
    for chain in order.chains.values():
        for a, b in pairwise(chain):
            rise, i = abs(y[a] - y[b]), depth[b]
            for end in (a, b):
                if isinstance(end, str) and len(columns[depth[end]]) > 1:
                    run = rise * halves[depth[end]] / (boxes[end].height / 2 + gap - _PAD)
                    gaps[i] = max(gaps[i], min(run - halves[i - 1] - halves[i], 0.7 * rise, widest))
    x = list(accumulate((halves[i - 1] + gaps[i] + halves[i] for i in range(1, len(columns))), initial=0.0))

    def opening(i: int, wish: float) -> float:
        """The nearest height at which an edge passes the nodes of a layer."""
        k = bisect(columns[i], wish, key=y.__getitem__)
        for name in columns[i][max(0, k - 1) : k + 1]:
            if abs(wish - y[name]) < (reach := boxes[name].height / 2 + _LANE):
                return y[name] + reach if wish > y[name] else y[name] - reach
        return wish

    def gate(i: int, height: float, side: int) -> list[complex]:
        """The controls that lead an edge level out of a layer, on its left (-1) or its right (1)."""
        return [point(x[i] + side * (halves[i] + out), height) for out in (0, gaps[i + max(side, 0)] / 3)]

    def detours(edge: DrawnEdge) -> list[list[complex]]:
        """Through the edge's dummies, or else the nearest openings. The last crosses each layer level, so is clear."""
        a, b = sorted(edge[::2], key=depth.__getitem__)
        first, last, step = depth[a], depth[b], 1 if a == edge[0] else -1
        if edge in order.chains and not line:
            passes = [(depth[dummy], y[dummy]) for dummy in order.chains[edge][1:-1]]
        else:
            passes = [
                (i, opening(i, y[a] + (y[b] - y[a]) * (i - first) / (last - first))) for i in range(first + 1, last)
            ]
        clear = gate(first, y[a], 1)
        for i, height in passes:
            clear += gate(i, height, -1)[::-1] + gate(i, height, 1)
        clear += gate(last, y[b], -1 if first < last else 1)[::-1]
        if line or not passes:
            return [clear[::step]]
        smooth = [point(x[i], height) for i, height in passes]
        wide = [gate(i, height, side)[1] for i, height in passes for side in (-1, 1)]
        return [course[::step] for course in (smooth, [wide[0], *smooth[1:-1], wide[-1]], wide, clear)]

    return Placement({name: point(x[depth[name]], y[name]) for name in boxes}, detours)


def _ancestors(names: Iterable[str], arrows: Iterable[tuple[str, str]]) -> list[str]:
    """The names and all that lead to them, with causes before effects."""
    parents, found = defaultdict(list), []
    for a, b in arrows:
        parents[b].append(a)
    seen = set()

    def visit(names: Iterable[str]) -> None:
        for name in names:
            if name not in seen:
                seen.add(name)
                visit(parents[name])
                found.append(name)

    visit(names)
    return found


def _chain_from(starts: Iterable[str], names: Sequence[str], arrows: Sequence[tuple[str, str]]) -> list[str]:
    """Some nodes and their effects, if all these are one chain."""
    effects = _ancestors(starts, [(b, a) for a, b in arrows])
    chain = [name for name in names if name in effects]
    return chain if set(arrows).issuperset(pairwise(chain)) else []


def _row(names: Sequence[str], arrows: Sequence[tuple[str, str]], graph: NamedNodes) -> list[str]:
    """The exposure and its effects, if they are one chain that ends at the outcome, and the graph is more than that."""
    if not graph.latent and set(arrows).issuperset(pairwise(names)):
        return []
    row = _chain_from(graph.exposure or ["X"], names, arrows)
    return row if len(row) > 1 and row[-1] in (graph.outcome or ["Y"]) else []


def _hubs(names: Sequence[str], arrows: Sequence[tuple[str, str]]) -> list[str]:
    """The nodes with many causes and their effects, if they are one chain."""
    return _chain_from([name for name, causes in Counter(b for _, b in arrows).items() if causes > _FEW], names, arrows)


def _flank(names: Sequence[str], edges: Sequence[DrawnEdge], row: Sequence[str]) -> list[str]:
    """Up to half of the nodes outside the row, with no edge to the others."""
    neighbours, left = defaultdict(list), dict.fromkeys(name for name in names if name not in row)
    for a, _, b in edges:
        neighbours[a].append(b)
        neighbours[b].append(a)
    sides: list[list[str]] = [[], []]
    while left:
        part = breadth_first([next(iter(left))], neighbours.__getitem__, left)
        min(sides, key=len).extend(part)
        left = {name: None for name in left if name not in part}
    return min(sides, key=len)


def layered(boxes: Mapping[str, Box], edges: Sequence[DrawnEdge], graph: NamedNodes, shape: float) -> Placement:
    """The first of these that fits the line, or else the smallest in a space `shape` times as wide as high.

    As in textbooks, the covariates above a row from the exposure to the outcome; causes on the left; causes on top;
    hubs in a column, with their causes on both sides.
    """
    arrows = [(a, b) for a, arrow, b in edges if arrow == "->"]
    names = _ancestors(boxes, arrows)
    # Joining the halves of a split node can close a cycle.
    arrows = [(a, b) for a, b in arrows if names.index(a) < names.index(b)]
    order = ordering(names, arrows, edges, ())
    layouts = [_placed(order, boxes, (), transposed) for transposed in (False, True)]
    if row := _row(names, arrows, graph):
        layouts.insert(0, _placed(ordering(names, arrows, edges, row), boxes, row, transposed=True))
    if (hubs := _hubs(names, arrows)) and (flank := _flank(names, edges, hubs)):
        layouts.append(_placed(ordering(names, arrows, edges, hubs, flank), boxes, hubs, transposed=False))
    return min(layouts, key=lambda layout: max(room(layout.centres, boxes, shape), LINE_WIDTH / shape))
