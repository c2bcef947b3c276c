"""A plot of estimates, with their intervals, beside the naive association."""

from base64 import b64encode
from collections.abc import Mapping
from html import escape
from io import StringIO
from textwrap import fill
from typing import TYPE_CHECKING

from doalg import limits
from doalg.data.spellings import level_text
from doalg.estimation.results import Estimated, EstimateRow
from doalg.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLOTTED_ROWS = 200
BLUE, ORANGE = "#0072b2", "#d55e00"
# Okabe and Ito's colours, which most people can tell apart.
_CURVES = BLUE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"


def shortened(label: str, longest: int = 60) -> str:
    """Long names often differ only at their ends, so the middle goes."""
    half = longest // 2
    return label if len(label) <= longest else f"{label[:half]}…{label[1 - half :]}"


def plot(result: Estimated) -> "Figure":
    """A figure of its own, so that nothing in pyplot's global state changes."""
    require("A plot", "matplotlib")
    from matplotlib.figure import Figure

    limits.require(len(result.rows), PLOTTED_ROWS, "rows to plot")
    figure = Figure(figsize=(6.4, 4.6), layout="constrained")
    label = f"estimate, with {100 * result.confidence:g}% interval" if result.rows[0].interval else "estimate"
    if (place := _continuous_place(result)) is None:
        _forest(figure.add_subplot(), result, label)
        longest = max(len(line) for row in result.rows for line in _row_label(result, row).split("\n"))
        figure.set_size_inches(max(6.4, 4 + 0.085 * longest), 1.7 + 0.45 * len(result.rows))
    else:
        _curves(figure.add_subplot(), result, label, place)
    figure.suptitle(fill(shortened(result.query or result.formula, 200), 70), parse_math=False, fontsize=11)
    legend = figure.legend(loc="outside lower center", ncols=2 if len(result.variables) < 2 or place is None else 1)
    legend.set_frame_on(False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _continuous_place(result: Estimated) -> int | None:
    """Which variable the results are curves over, if one is continuous and the others have few values."""
    columns = {} if result.workings is None else result.workings.pool.columns
    for place, name in enumerate(result.variables):
        others = {row.at[:place] + row.at[place + 1 :] for row in result.rows}
        if name in columns and columns[name].codes is None and len(others) <= min(len(_CURVES), len(result.rows) - 1):
            return place
    return None


def _row_label(result: Estimated, row: EstimateRow, but: int | None = None) -> str:
    parts = [
        f"{shortened(name, 40)} = {shortened(level_text(value, str), 30)}"
        for place, (name, value) in enumerate(zip(result.variables, row.at, strict=True))
        if place != but
    ]
    line = ", ".join(parts)
    return line if len(line) <= 50 or len(parts) != 2 else "\n".join(parts)


def _forest(axes: "Axes", result: Estimated, label: str) -> None:
    pairs = result.beside_naive()
    series = [(label, BLUE, "o", -0.14), ("naive association", ORANGE, "s", 0.14)]
    for which, (name, colour, marker, shift) in enumerate(series if result.naive else [(label, BLUE, "o", 0.0)]):
        rows = [(i + shift, row) for i, pair in enumerate(pairs) if (row := pair[which])]
        axes.plot([row.value for _, row in rows], [y for y, _ in rows], marker, color=colour, label=name)
        for y, row in rows:
            if row.interval:
                axes.plot(row.interval, [y, y], color=colour)
    axes.axvline(0, color="0.6", linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(pairs)), [_row_label(result, row) for row in result.rows], parse_math=False)
    axes.set_ylim(len(pairs) - 0.5, -0.5)
    axes.tick_params(left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _curves(axes: "Axes", result: Estimated, label: str, place: int) -> None:
    groups: dict[tuple[object, ...], list[tuple[EstimateRow, EstimateRow | None]]] = {}
    for row, naive in result.beside_naive():
        groups.setdefault(row.at[:place] + row.at[place + 1 :], []).append((row, naive))
    for colour, pairs in zip(_CURVES, groups.values(), strict=False):
        along, group = [float(row.at[place]) for row, _ in pairs], _row_label(result, pairs[0][0], place)
        axes.plot(along, [row.value for row, _ in pairs], color=colour, label=f"{label}: {group}" if group else label)
        if intervals := [row.interval for row, _ in pairs if row.interval]:
            lows, highs = zip(*intervals, strict=True)
            axes.fill_between(along, lows, highs, color=colour, alpha=0.2, linewidth=0)
        if len(seen := [naive.value for _, naive in pairs if naive]) == len(along):
            name = "naive association" if colour == BLUE else None
            axes.plot(along, seen, "--", color=colour if group else ORANGE, linewidth=1.2, label=name)
    axes.set_xlabel(shortened(result.variables[place]), parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)


def svg(figure: "Figure") -> str:
    from matplotlib import rc_context

    output = StringIO()
    # Without a salt, the ids in the file are random.
    with rc_context({"svg.hashsalt": "doalg"}):
        figure.savefig(output, format="svg", metadata={"Date": None, "Creator": None})
    return output.getvalue()


def page(title: str, figures: Mapping[str, "Figure"]) -> str:
    """One HTML file that holds the figures, each by its description."""
    images = (
        f'<p><img alt="{escape(alt)}" src="data:image/svg+xml;base64,{b64encode(svg(figure).encode()).decode()}">'
        for alt, figure in figures.items()
    )
    return "\n".join(["<!doctype html>", '<meta charset="utf-8">', f"<title>{escape(title)}</title>", *images])
