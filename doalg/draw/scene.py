"""A picture as shapes with their places and colours, which SVG and TikZ only spell out."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from math import inf
from typing import NamedTuple

from doalg.draw import labels, style
from doalg.draw.boxes import Box
from doalg.draw.curves import Curve, Router
from doalg.draw.highlight import DrawnEdge, Highlight, edges_of
from doalg.draw.labels import Label
from doalg.draw.layers import layered
from doalg.draw.orienting import flow
from doalg.draw.period_grid import alike_over_time, by_period
from doalg.draw.positions import PAGE, room, stored
from doalg.errors import LimitError
from doalg.graph.classes import AnyGraph, GraphClass
from doalg.graph.diagram import Pair
from doalg.graph.swig import action_of, halves

MOST_NODES = 300
MOST_EDGES = 1_500
_DIAMETER = 22.0
_SPLIT_GAP = 2.5
_SPLIT_CORNER = 9.5
_MARGIN = 4.0
_KEY = {
    "exposure": "treatment",
    "outcome": "outcome",
    "adjusted": "adjusted for",
    "latent": "unmeasured",
    "selected": "selection",
    "population": "population",
}
_SQUARE = ("adjusted", "selected", "population")
_KEY_GAP = 8.0

_Detours = dict[DrawnEdge, list[list[complex]]]


class Pen(NamedTuple):
    colour: str
    width: float
    dashed: bool


class DrawnNode(NamedTuple):
    """`radii` are those of a rectangle's corners on the left and on the right."""

    name: str
    box: Box
    radii: tuple[float, float]
    label: Label
    pen: Pen
    fill: str


class Arrow(NamedTuple):
    """`cross` is where an edge is struck out, if it is."""

    edge: DrawnEdge
    curve: Curve
    pen: Pen
    cross: complex | None


class Scene(NamedTuple):
    frame: Box
    nodes: list[DrawnNode]
    arrows: list[Arrow]


def _labels(graph: AnyGraph, symbols: Mapping[str, str]) -> dict[str, Label]:
    """Two nodes never look alike: Z1 beside Z_1 is set as it is written."""
    found = {name: labels.label(symbols.get(name, name)) for name in graph.nodes}
    # Among words, a name such as P38 is a word too.
    if 2 * sum(label[0][0].italic for label in found.values()) < len(found):
        found |= {n: labels.literal(n) for n in found if n.isalnum() and len(n) > 1 and n not in symbols}
    counts = Counter(found.values())
    return {n: label if counts[label] == 1 or n in symbols else labels.literal(n) for n, label in found.items()}


def _box(label: Label, boxed: bool) -> Box:
    """Symbols and numbers stand in circles, and words in rectangles."""
    width, height = labels.size(label)
    first = label[0][0]
    if (first.italic or not first.text[:2].isalpha()) and len(label) == 1 and width <= _DIAMETER - 4 and not boxed:
        return Box(0, _DIAMETER, _DIAMETER, circle=True)
    return Box(0, max(width + 9, _DIAMETER - 2), max(height + 6, _DIAMETER - 2))


def _placed(
    graph: AnyGraph, sizes: dict[str, Box], split: dict[str, str], shape: float
) -> tuple[dict[str, Box], _Detours]:
    """The halves of a split node are laid out as one node, and then set side by side."""
    whole = {fixed: random for random, fixed in split.items()}
    units = {name: box for name, box in sizes.items() if name not in whole}
    for random, fixed in split.items():
        width = sizes[random].width + _SPLIT_GAP + sizes[fixed].width
        units[random] = Box(0, width, max(sizes[random].height, sizes[fixed].height))
    if isinstance(graph, GraphClass):
        laid = flow(graph.nodes, edges_of(graph))
    else:
        laid = {(a, arrow, b): (whole.get(a, a), arrow, whole.get(b, b)) for a, arrow, b in edges_of(graph)}
    edges = [edge for edge in dict.fromkeys(laid.values()) if edge[0] != edge[2]]
    points = {name: complex(*position) for name, position in graph.positions.items() if name in units}
    found = stored(units, edges, points) or by_period(units, edges) or layered(units, edges, graph, shape)
    boxes = {name: box._replace(centre=found.centres[name]) for name, box in units.items()}
    for random, fixed in split.items():
        unit = boxes[random]
        for name, side in ((random, -1), (fixed, 1)):
            width = sizes[name].width
            boxes[name] = Box(unit.centre + side * (unit.width - width) / 2, width, unit.height)
    detours = {}
    for edge, arrow in laid.items():
        is_turned = arrow[0] != whole.get(edge[0], edge[0])
        detours[edge] = [course[::-1] if is_turned else course for course in found.detours(arrow)]
    return boxes, detours


def _pen(lit: bool, faded: bool, dashed: bool) -> Pen:
    if lit:
        return Pen(style.ACCENT, style.BOLD, dashed)
    return Pen(style.FAINT if faded else style.INK, style.STROKE, dashed)


def _fill(graph: AnyGraph, name: str, highlight: Highlight) -> str:
    if name in highlight.core:
        return style.CORE
    return next((fill for mark, fill in style.FILLS.items() if name in getattr(graph, mark)), style.PAPER)


def _arrows(graph: AnyGraph, boxes: dict[str, Box], detours: _Detours, highlight: Highlight) -> list[Arrow]:
    router, arrows = Router(boxes.values(), len(edges_of(graph))), []
    straight: set[tuple[str, ...]] = set()
    for edge in edges_of(graph):
        first, second, bidirected = boxes[edge[0]], boxes[edge[2]], edge[1] == "<->"
        # Two edges between the same nodes, as in a class that stands for no graph, must not hide each other.
        curve = router.route(first, second, bidirected or edge[::2] in straight, detours[edge])
        if not curve.controls:
            straight |= {edge[::2], edge[::-2]}
        cut = edge in highlight.cut
        pen = _pen(edge in highlight.edges, cut or bool(highlight.edges), bidirected)
        cross = None
        if cut:
            points = curve.points()
            cross = (points[len(points) // 2] + points[(len(points) - 1) // 2]) / 2
        arrows.append(Arrow(edge, curve, pen, cross))
    return sorted(arrows, key=lambda arrow: arrow.edge in highlight.edges)


def _require_drawable(graph: AnyGraph) -> None:
    if len(graph.nodes) > MOST_NODES or len(edges_of(graph)) > MOST_EDGES:
        raise LimitError(
            f"Too large to draw: a picture holds at most {MOST_NODES} nodes and {MOST_EDGES:,} edges. "
            "Draw a part of the graph, or write it as DOT for Graphviz."
        )


def centres(graph: AnyGraph, shape: float = PAGE) -> dict[str, complex]:
    """Where the nodes go, for whoever draws the edges itself."""
    _require_drawable(graph)
    sizes = {name: _box(label, boxed=False) for name, label in _labels(graph, {}).items()}
    return {name: box.centre for name, box in _placed(graph, sizes, {}, shape)[0].items()} if sizes else {}


def scene(
    graph: AnyGraph,
    highlight: Highlight,
    symbols: Mapping[str, str],
    sets: Container[str] = (),
    shape: float = PAGE,
    tallest: float = inf,
) -> Scene:
    """The nodes in `sets` stand for several each, and are set in bold. `shape` is the width at hand over the height.

    If the nodes need a space of that shape that is higher than `tallest`, a LimitError spares the routing of the edges.
    """
    _require_drawable(graph)
    if not graph.nodes:
        return Scene(Box(0, _DIAMETER, _DIAMETER), [], [])
    texts, split = _labels(graph, symbols), {} if isinstance(graph, GraphClass) else halves(graph)
    for name in filter(sets.__contains__, graph.nodes):
        texts[name] = tuple(tuple(run._replace(bold=True) for run in line) for line in texts[name])
    # By custom a box stands round what is held fixed: by conditioning, by selection or by an action.
    square = set(filter(action_of, graph.nodes)).union(*(graph.marks[mark] for mark in _SQUARE))
    sizes = {name: _box(label, name in square or name in split) for name, label in texts.items()}
    boxes, detours = _placed(graph, alike_over_time(sizes), split, shape)
    if room({name: box.centre for name, box in boxes.items()}, sizes, shape) > tallest:
        raise LimitError("The nodes do not fit the space at hand.")
    radii = {name: (0.0, 0.0) if name in square else (style.CORNER, style.CORNER) for name in graph.nodes}
    radii |= dict.fromkeys(split, (_SPLIT_CORNER, 0)) | dict.fromkeys(split.values(), (0, _SPLIT_CORNER))
    nodes = [
        DrawnNode(
            name,
            boxes[name],
            radii[name],
            texts[name],
            _pen(name in highlight.nodes, bool(highlight.edges), name in graph.latent),
            _fill(graph, name, highlight),
        )
        for name in graph.nodes
    ]
    arrows = _arrows(graph, boxes, detours, highlight)
    points = [point for box in boxes.values() for point in box.corners]
    points += [point for arrow in arrows for point in arrow.curve.extremes()]
    xs, ys = [point.real for point in points], [point.imag for point in points]
    centre = complex(min(xs) + max(xs), min(ys) + max(ys)) / 2
    return Scene(Box(centre, max(xs) - min(xs) + 2 * _MARGIN, max(ys) - min(ys) + 2 * _MARGIN), nodes, arrows)


def with_key(drawn: Scene, graph: AnyGraph) -> Scene:
    """With a row below it: for each mark in use, a node that looks so and says what that means."""
    # A highlight may have covered a mark's colour.
    fills = {node.name: node.fill for node in drawn.nodes}
    marks = [mark for mark in _KEY if any(fills[name] != style.CORE for name in getattr(graph, mark))]
    if not marks:
        return drawn
    texts = {mark: ((labels.Run(_KEY[mark]),),) for mark in marks}
    widths = {mark: labels.size(label)[0] + 9 for mark, label in texts.items()}
    frame, height = drawn.frame, style.LINE + 3
    across = sum(widths.values()) + _KEY_GAP * (len(marks) - 1)
    corner = frame.centre + complex(-across / 2, frame.height / 2 + _KEY_GAP)
    entries = []
    for mark, width in widths.items():
        box = Box(corner + complex(width, height) / 2, width, height)
        radius = 0.0 if mark in _SQUARE else style.CORNER
        pen, fill = _pen(False, False, mark == "latent"), style.FILLS.get(mark, style.PAPER)
        entries.append(DrawnNode(f"key: {_KEY[mark]}", box, (radius, radius), texts[mark], pen, fill))
        corner += width + _KEY_GAP
    added = _KEY_GAP + height + _MARGIN
    whole = Box(frame.centre + 1j * added / 2, max(frame.width, across + 2 * _MARGIN), frame.height + added)
    return Scene(whole, [*drawn.nodes, *entries], drawn.arrows)


def with_arcs(drawn: Scene, edges: Sequence[Pair]) -> Scene:
    """With an arc for each of these arrows, which the layout left out because they close loops."""
    if not edges:
        return drawn
    boxes = {node.name: node.box for node in drawn.nodes}
    router, arrows = Router(boxes.values(), len(drawn.arrows) + len(edges)), list(drawn.arrows)
    # Routing the others again tells the router which lanes they take.
    for a, sign, b in (arrow.edge for arrow in drawn.arrows):
        router.route(boxes[a], boxes[b], sign == "<->", [])
    for a, b in edges:
        curve = router.route(boxes[a], boxes[b], True, [])
        arrows.append(Arrow((a, "->", b), curve, _pen(False, False, False), None))
    reach = [point - drawn.frame.centre for arrow in arrows for point in arrow.curve.extremes()]
    width = max([drawn.frame.width, *(2 * abs(point.real) + _MARGIN for point in reach)])
    height = max([drawn.frame.height, *(2 * abs(point.imag) + _MARGIN for point in reach)])
    return Scene(drawn.frame._replace(width=width, height=height), drawn.nodes, arrows)
