"""The estimates of a linear model, as plain values."""

from textwrap import fill
from typing import NamedTuple

from doalg.errors import NoEstimandError
from doalg.linear_models.polynomials import Atom
from doalg.linear_models.vanishing import Vanishing
from doalg.records import Record


class PathEstimate(NamedTuple):
    """The `value`, `standard_error` and `interval` of the coefficient from `cause` to `effect`, by some `estimator`.

    For an effect along many paths, `held` has the nodes that are held fixed; for one edge it is null. A `weak` estimate
    divides by something uncertain, so go by its interval and not by its standard error. If that may be 0, no finite
    interval holds, and there is none.
    """

    cause: str
    effect: str
    held: tuple[str, ...] | None
    value: float
    standard_error: float
    interval: tuple[float, float] | None
    estimator: str
    weak: bool

    @property
    def atom(self) -> Atom:
        return Atom("coefficient" if self.held is None else "effect", self.cause, self.effect, self.held or ())


class ConstraintTest(NamedTuple):
    """Wald's test of a `constraint`, with its `p_value` and that `adjusted` by Holm's method for all the tests."""

    constraint: Vanishing
    p_value: float
    adjusted: float


class PathEstimates(Record):
    """The estimates of a linear model. `estimates["X", "Y"]` is that of the edge X -> Y.

    Attributes:
        coefficients: One for each identified edge.
        effects: One for each effect that was asked for.
        tests: One for each constraint that was given.
        observations: How many observations were used.
        confidence: The level of the intervals.
        notes: Remarks and warnings.
    """

    coefficients: list[PathEstimate]
    effects: list[PathEstimate]
    tests: list[ConstraintTest]
    observations: int
    confidence: float
    notes: list[str]

    def __getitem__(self, edge: tuple[str, str]) -> PathEstimate:
        found = {(each.cause, each.effect): each for each in self.coefficients}
        if edge not in found:
            raise NoEstimandError(f"There is no estimate for {edge!r:.80}, which is no identified edge.")
        return found[edge]

    @property
    def heading(self) -> str:
        return f"From {self.observations:,} observations, with {self.confidence * 100:g}% intervals"

    def __str__(self) -> str:
        rows = [["", "estimate", "s.e.", "interval", ""]]
        for each in self.coefficients + self.effects:
            value, spread, *ends = (f"{x:.4g}" for x in (each.value, each.standard_error, *(each.interval or ())))
            interval = f"[{', '.join(ends)}]" if ends else "any value"
            rows.append([str(each.atom), value, spread, interval, each.estimator + (", weak" if each.weak else "")])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        aligned = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]
        tests = [f"{each.constraint}: p = {each.p_value:.2g}, adjusted {each.adjusted:.2g}" for each in self.tests]
        return "\n".join(
            [f"{self.heading}:", *map(str.rstrip, aligned), *tests, *(fill(note, 100) for note in self.notes)]
        )

    __repr__ = __str__
