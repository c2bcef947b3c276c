"""The course of each edge: straight where it can be, and otherwise the gentlest curve that clears the nodes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from doalg.draw.boxes import Box

_CLEARANCE = 4.0
_CELLS = (16.0, 64.0, 256.0)
_LANE = 5.0
_LONG = 900.0
_SHOULDER = 120.0
_CROWDED = 120  # Past this many edges, a finer choice of curves costs much and shows little.
# How far the middle of an arc lies from its chord, as a share of the chord.
_BENDS = (0.04, 0.07, 0.1, 0.14, 0.18, 0.23, 0.29, 0.36, 0.45)
_BIDIRECTED_BEND = 0.23
_SWERVES = (-0.2, -0.12, -0.06, -0.03, 0, 0.03, 0.06, 0.12, 0.2)
# Penalties: an arc's lies between 1 and 6.
_DETOURS = (3.5, 4.0, 8.0)
_SWERVE = 6.0
_LAST_RESORT = 12.0
_COLLISION = 15.0


class Segment(NamedTuple):
    """A quadratic Bézier curve."""

    start: complex
    control: complex
    end: complex

    def at(self, t: float) -> complex:
        start, control, end = self
        return (1 - t) * ((1 - t) * start + 2 * t * control) + t * t * end

    def speed(self) -> float:
        """The most that a point moves for each unit of t."""
        return 2 * max(abs(self.control - self.start), abs(self.end - self.control), 1)


class Curve(NamedTuple):
    """A quadratic spline: its pieces meet half way between two controls. With no control it is a straight line."""

    start: complex
    controls: tuple[complex, ...]
    end: complex

    @classmethod
    def between(cls, first: Box, controls: Sequence[complex], second: Box) -> "Curve":
        aims = controls or (second.centre, first.centre)
        return cls(first.border(aims[0]), tuple(controls), second.border(aims[-1]))

    def pieces(self) -> Iterator[Segment]:
        controls = self.controls or ((self.start + self.end) / 2,)
        joints = [self.start, *((a + b) / 2 for a, b in pairwise(controls)), self.end]
        return map(Segment, joints, controls, joints[1:])

    def points(self, most: int = 100) -> list[complex]:
        found = []
        for piece in self.pieces():
            steps = 2 + min(most // max(1, len(self.controls)), int(piece.speed() / _LANE))
            found += [piece.at(step / steps) for step in range(steps)]
        return [*found, self.end]

    def extremes(self) -> Iterator[complex]:
        """The points at which the curve turns back, across or down."""
        for piece in self.pieces():
            out, back = piece.control - piece.start, piece.control - piece.end
            for a, b in ((out.real, back.real), (out.imag, back.imag)):
                if a + b and 0 <= (t := a / (a + b)) <= 1:
                    yield piece.at(t)


class Router:
    """Routes edges one by one, each keeping clear of the nodes and, where it can, of the edges before it."""

    def __init__(self, boxes: Iterable[Box], edges: int) -> None:
        self._crowded = edges > _CROWDED
        self._taken: set[tuple[float, float]] = set()
        # Grids of several sizes. Each cell lists the boxes that are within its own size of it.
        self._near: dict[tuple[float, float, float], list[Box]] = defaultdict(list)
        for box, size in product(boxes, _CELLS):
            low, high = box.corners
            columns = range(int(low.real // size) - 1, int(high.real // size) + 2)
            for x, y in product(columns, range(int(low.imag // size) - 1, int(high.imag // size) + 2)):
                self._near[size, x, y].append(box)

    def _room(self, point: complex, first: Box, second: Box) -> float:
        """No node but an edge's ends is nearer than this."""
        for size in reversed(_CELLS):
            if not (boxes := self._near.get((size, point.real // size, point.imag // size))):
                return size
        return min([size, *(box.distance(point) for box in boxes or () if box is not first and box is not second)])

    def _intrusion(self, curve: Curve, first: Box, second: Box, most: float) -> float:
        """How much of a curve is on or beside other nodes, counted up to `most`. Each stride is as long as is safe."""
        intrusion = 0.0
        for piece in curve.pieces():
            t, speed = 0.0, piece.speed()
            while t < 1 and intrusion < most:
                room = self._room(piece.at(t), first, second)
                if room < _CLEARANCE:
                    intrusion += _COLLISION if room < _CLEARANCE / 2 else 0.6
                t += max(room, _CLEARANCE) / speed
        return intrusion

    @staticmethod
    def _courses(first: Box, second: Box, bidirected: bool, few: bool) -> list[tuple[float, Sequence[complex]]]:
        """The controls of each arc worth trying, with its penalty."""
        chord, middle = second.centre - first.centre, (first.centre + second.centre) / 2
        # Long arcs are flatter, or they would swamp the picture.
        across = 2j * chord * (-1 if chord.real >= 0 else 1) * min(1, (160 / abs(chord)) ** 0.4)
        ideal = _BIDIRECTED_BEND if bidirected else 0
        courses: list[tuple[float, Sequence[complex]]] = [
            (penalty + 10 * abs(bend - ideal), [middle + side * bend * across])
            for bend in _BENDS[:: 2 if few else 1]
            for side, penalty in ((1, 1.0), (-1, 1.3))
            if bend > ideal / 3
        ]
        # Where no even arc is clear, a flat-topped one, a lopsided one or an S may be.
        shoulder = chord * min(0.22, _SHOULDER / abs(chord))
        left, right = first.centre + shoulder, second.centre - shoulder
        swerves = zip(_SWERVES, _SWERVES, strict=True) if few else product(_SWERVES, repeat=2)
        return courses + [
            (_SWERVE + 10 * (abs(a) + abs(b)), [left + a * across, right + b * across]) for a, b in swerves if a or b
        ]

    def route(self, first: Box, second: Box, bidirected: bool, detours: Sequence[Sequence[complex]]) -> Curve:
        """A bidirected edge is always an arc, by preference upwards. The last of the detours is the last resort."""
        few = self._crowded and (bool(detours) or abs(second.centre - first.centre) > _LONG)
        courses = self._courses(first, second, bidirected, few)
        courses += zip(_DETOURS, detours[:-1], strict=False)
        if not bidirected:
            courses.append((0, ()))
        least, best = math.inf, Curve.between(first, (), second)
        if detours:
            least, best = _LAST_RESORT, Curve.between(first, detours[-1], second)
            if not self._crowded:
                least += self._intrusion(best, first, second, math.inf)
        taken, patience = [], 2 if self._crowded else 6
        for penalty, controls in sorted(courses, key=lambda course: course[0]):
            if penalty >= least or not patience:
                break
            curve = Curve.between(first, controls, second)
            intrusion = self._intrusion(curve, first, second, least - penalty)
            if (cost := penalty + intrusion) >= least:
                continue
            if not intrusion:
                patience -= 1
            cells = [(p.real // _LANE, p.imag // _LANE) for p in curve.points(16 if self._crowded else 100)]
            if controls:
                cost += min(3, 0.4 * sum(cell in self._taken for cell in cells[2:-2]))
            if cost < least:
                least, best, taken = cost, curve, cells
        self._taken.update(taken)
        return best
