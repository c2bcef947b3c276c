"""An estimate as users meet it: in text, in JSON and in plots."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from doalg.data.spellings import level_text
from doalg.estimation.results import Estimated, aligned, number_text
from doalg.estimation.summaries import Association, EstimateSummary, ListedEstimate, PossibleEstimate
from doalg.records import ABSENT, Json

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from doalg.estimation.output.diagnostics import Diagnostics


class Estimate(Estimated):
    """A number, or a table of them, with its interval, its method and what that assumes."""

    @classmethod
    def of(cls, result: Estimated) -> "Estimate":
        return cls(**vars(replace(result, naive=result.naive and cls.of(result.naive))))

    @cached_property
    def diagnostics(self) -> "Diagnostics":
        """How each covariate was coded, and the effective size, overlap and balance of the weighted rows."""
        from doalg.estimation.output.diagnostics import diagnosed

        return diagnosed(self)

    def plot(self) -> "Figure":
        """A Matplotlib figure of the estimates beside the naive association."""
        from doalg.estimation.output.plot import plot

        return plot(self)

    def plot_diagnostics(self) -> "Figure":
        """A Matplotlib figure of the weights, and of the covariates' balance before and after them."""
        from doalg.estimation.output.diagnostic_plot import plot_diagnostics

        return plot_diagnostics(self)

    def summary(self) -> EstimateSummary:
        rows = [
            ListedEstimate(
                dict(zip(self.variables, at, strict=True)), value, interval, naive and Association(*naive[1:])
            )
            for (at, value, interval), naive in self.beside_naive()
        ]
        _, estimate, interval, naive = (ABSENT,) * 4 if self.variables else rows[0]
        return EstimateSummary(
            estimate=estimate,
            interval=interval,
            naive=naive,
            formula=self.formula or None,
            rows=rows,
            confidence=self.confidence,
            method=self.method,
            observations=self.observations,
            assumptions=self.assumptions,
            notes=self.notes,
            sensitivity=self.sensitivity,
            instruments=self.instruments,
            diagnostics=self.diagnostics,
            possibilities=[
                PossibleEstimate(each.orientations, each.method, each.formula or None, Estimate.of(each).summary().rows)
                for each in self.possibilities
            ]
            or None,
        )

    def to_json(self) -> Json:
        """The estimate and its diagnostics as plain values."""
        return self.summary().to_json()

    def text(self, diagnostics: bool = False) -> str:
        """The text that `print` shows. With `diagnostics`, it has those in full."""
        pairs = self.beside_naive()
        header = [*self.variables, "estimate", f"{100 * self.confidence:g}% interval", "naive"]
        cells = (
            [
                *(level_text(level, str) for level in row.at),
                number_text(row.value),
                " to ".join(map(number_text, row.interval or ())),
                number_text(naive.value) if naive else "",
            ]
            for row, naive in pairs
        )
        lines = [self.short_formula or self.query, *aligned(header, cells, len(pairs))]
        count = f", on {self.observations:,} observations" if self.observations else ""
        lines.append(f"Method: {self.method}{count}.")
        lines += [f"Assumes: {assumption}" for assumption in self.assumptions]
        lines += [f"Note: {note}" for note in self.notes]
        lines += [str(part) for part in (self.instruments, self.sensitivity) if part is not None]
        if diagnostics:
            lines.append(str(self.diagnostics))
        elif self.workings or self.conditioned_on:
            lines += self.diagnostics.brief()
        return "\n".join(filter(None, lines))

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__
