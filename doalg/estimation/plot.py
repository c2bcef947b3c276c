"""A plot of estimates, with their intervals, beside the naive association."""

from io import StringIO
from textwrap import fill, shorten
from typing import TYPE_CHECKING

from doalg import limits
from doalg.estimation.results import Estimated
from doalg.extras import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOTTED_ROWS = 200


def plot(result: Estimated) -> "Figure":
    """A figure of its own, so that nothing in pyplot's global state changes."""
    require("A plot", "matplotlib")
    from matplotlib.figure import Figure

    pairs = result.beside_naive()
    limits.require(len(pairs), PLOTTED_ROWS, "rows to plot")
    figure = Figure(figsize=(6.4, 1.7 + 0.45 * len(pairs)), layout="constrained")
    axes = figure.add_subplot()
    interval = f", with {100 * result.confidence:g}% interval" * bool(result.rows[0].interval)
    series = [(f"estimate{interval}", "#0072b2", "o", -0.14), ("naive association", "#d55e00", "s", 0.14)]
    for which, (label, colour, marker, shift) in enumerate(series[: 1 + bool(result.naive)]):
        rows = [(i + shift * bool(result.naive), row) for i, pair in enumerate(pairs) if (row := pair[which])]
        axes.plot([row.value for _, row in rows], [y for y, _ in rows], marker, color=colour, label=label)
        for y, row in rows:
            if row.interval:
                axes.plot(row.interval, [y, y], color=colour)
    axes.axvline(0, color="0.6", linewidth=0.8, zorder=0)
    names = [
        ", ".join(f"{name} = {value}" for name, value in zip(result.variables, row.at, strict=True)) for row, _ in pairs
    ]
    axes.set_yticks(range(len(pairs)), [shorten(name, 50, placeholder="…") for name in names], parse_math=False)
    axes.set_ylim(len(pairs) - 0.5, -0.5)
    axes.tick_params(left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.suptitle(
        fill(shorten(result.query or result.formula, 200, placeholder="…"), 70), parse_math=False, fontsize=11
    )
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def svg(result: Estimated) -> str:
    output = StringIO()
    plot(result).savefig(output, format="svg", metadata={"Date": None, "Creator": None})
    return output.getvalue()
