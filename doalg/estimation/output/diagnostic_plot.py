"""A plot of an estimate's weights, and of the balance of its covariates before and after them."""

from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from doalg.errors import QueryError
from doalg.estimation.output.comparisons import Comparison
from doalg.estimation.output.diagnostics import least_effective, weighed
from doalg.estimation.output.plot import BLUE, ORANGE, shortened
from doalg.estimation.results import Estimated
from doalg.estimation.summaries import Weighting
from doalg.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_COVARIATES = 60
# The usual bound on a standardised difference.
BALANCED = 0.1
_BEFORE, _AFTER = ORANGE, BLUE


def plot_diagnostics(result: Estimated) -> "Figure":
    """A column for each weighting, or for those with the fewest effective rows: its weights above, balance below."""
    require("A plot", "matplotlib")
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    every = [pair for pair in weighed(result) if pair[0].balance]
    if not every:
        raise QueryError(f"This estimate ({result.method}) has no balance of covariates to plot.")
    shown = [every[i] for i in least_effective([weighting for weighting, _ in every])]
    worst: dict[str, float] = {}
    for each in (each for weighting, _ in shown for each in weighting.balance):
        worst[each.covariate] = max(worst.get(each.covariate, 0), abs(each.before), abs(each.after))
    names = sorted(worst, key=lambda name: -worst[name])[:MOST_COVARIATES]
    labels, heights = [shortened(name) for name in names], [1.5, 0.5 + 0.21 * len(names)]
    width = max(1.1 + 0.078 * max(map(len, labels)) + 3.1 * len(shown), 6.4)
    figure = Figure(figsize=(width, sum(heights) + 2), layout="constrained")
    above, below = figure.subplots(2, len(shown), squeeze=False, sharex="row", sharey="row", height_ratios=heights)
    ratios = [_relative_weights(comparison) for _, comparison in shown]
    edges = np.geomspace(min(0.5, *map(np.min, ratios)) / 1.1, max(2, *map(np.max, ratios)) * 1.1, 31)
    for (weighting, comparison), relative, top, bottom in zip(shown, ratios, above, below, strict=True):
        _weights(top, weighting, comparison, relative, edges)
        _balance(bottom, weighting, names)
    above[0].set_ylabel("share")
    below[0].set_yticks(range(len(names)), labels, parse_math=False, fontsize=9)
    below[0].set_ylim(len(names) - 0.4, -0.6)
    handles = [
        Line2D([], [], color=_BEFORE, marker="o", fillstyle="none", label="as sampled"),
        Line2D([], [], color=_AFTER, marker="o", label="weighted"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False)
    title = "Overlap and balance"
    if len(shown) < len(every):
        title += f"\nthe {len(shown)} of {len(every)} weightings with the fewest effective rows"
    if len(names) < len(worst):
        title += f"\nthe {len(names)} least balanced of {len(worst):,} covariates and categories"
    figure.suptitle(title, fontsize=11)
    return figure


def _relative_weights(comparison: Comparison) -> np.ndarray:
    """By how much each point's share grows. Those with next to no weight stand together at the axis's end."""
    growth = comparison.after / comparison.after.sum() * comparison.before.sum() / comparison.before
    return np.asarray(growth.clip(0.01))


def _weights(
    axes: "Axes", weighting: Weighting, comparison: Comparison, relative: np.ndarray, edges: np.ndarray
) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    for weights, colour, filled in ((comparison.after.clip(0), _AFTER, True), (comparison.before, _BEFORE, False)):
        shares = np.histogram(relative, edges, weights=weights / weights.sum())[0]
        axes.stairs(shares, edges, color=colour, fill=filled, alpha=0.6 if filled else 1, linewidth=1.3)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if edges[-1] < 100 * edges[0] else (1,)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("weight, relative to the mean")
    rows = fill(shortened("all rows" if weighting.rows == "all" else weighting.rows), 36)
    sizes = f"{weighting.observations:,} rows count as {weighting.effective_size:,.0f}"
    axes.set_title(f"{rows}\n{sizes}\noverlap {weighting.overlap:.0%}", parse_math=False, fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)


def _balance(axes: "Axes", weighting: Weighting, names: list[str]) -> None:
    shown = [each for each in weighting.balance if each.covariate in names]
    places = [names.index(each.covariate) for each in shown]
    before, after = [each.before for each in shown], [each.after for each in shown]
    axes.axvspan(-BALANCED, BALANCED, color="0.93", zorder=0)
    axes.axvline(0, color="0.6", linewidth=0.8, zorder=1)
    axes.hlines(places, before, after, color="0.7", linewidth=0.8, zorder=2)
    axes.plot(before, places, "o", color=_BEFORE, fillstyle="none", markersize=5)
    axes.plot(after, places, "o", color=_AFTER, markersize=5)
    axes.set_xlabel("standardised difference\nfrom the population")
    axes.locator_params(axis="x", nbins=5)
    axes.tick_params(left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
