"""Run the benchmarks: print Markdown tables, and plot the ratios to the peers."""

import argparse
import math
from importlib import import_module

from benchmarks.harness import Row, duration, installed, print_table

# A topic has `run`, which yields rows beside peers, or `tables`, which yields tables of its own.
TOPICS = (
    "effects",
    "sources",
    "sizes",
    "toolkit",
    "class_toolkit",
    "class_effects",
    "linear",
    "linear_coverage",
    "estimation",
    "missing",
    "series",
    "scaling",
    "interfaces",
    "workbench",
)
HEADER = ["Task", "Peer", "Cases", "doalg", "Peer's", "Ratio", "Slower", "Timeouts"]


def _cells(row: Row) -> list[str]:
    ratio = "" if math.isnan(row.ratio) else f"{row.ratio:,.{1 if row.ratio < 100 else 0}f}×"
    times = duration(row.ours), duration(row.theirs)
    return [row.task, row.peer, str(row.cases), *times, ratio, str(row.slower), str(row.timeouts)]


def _plot(rows: list[Row], path: str) -> None:
    """For each task, the ratio to the peer that does best at it."""
    from matplotlib.figure import Figure

    worst: dict[str, Row] = {}
    for row in rows:
        if not math.isnan(row.ratio) and (row.task not in worst or row.ratio < worst[row.task].ratio):
            worst[row.task] = row
    figure = Figure(figsize=(8, 1.2 + 0.24 * len(worst)), layout="constrained")
    axes = figure.subplots()
    axes.scatter([row.ratio for row in worst.values()], [f"{row.task} ({row.peer})" for row in worst.values()])
    axes.axvline(1, color="black", linewidth=0.8)
    axes.axvline(2, color="grey", linestyle="--", linewidth=0.8)
    axes.set(xscale="log", xlabel="the peer's time over doalg's (dashed: 2×)", ylim=(len(worst) - 0.5, -0.5))
    axes.grid(axis="y", linewidth=0.3)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(TOPICS)}; by default all")
    parser.add_argument("--quick", action="store_true", help="fewer and smaller cases")
    parser.add_argument("--plot", default="benchmarks.png", metavar="FILE", help="default: benchmarks.png")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"{min(unknown)} is not a topic")
    rows: list[Row] = []
    for topic in options.topics or TOPICS:
        module = import_module(f"benchmarks.{topic}")
        if hasattr(module, "run"):
            rows += (found := list(module.run(options.quick)))
            print_table([HEADER, *map(_cells, found)])
        else:
            for table in module.tables(options.quick):
                print_table(table)
    if any(not math.isnan(row.ratio) for row in rows) and installed("matplotlib"):
        _plot(rows, options.plot)


if __name__ == "__main__":
    main()
