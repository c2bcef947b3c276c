"""Some consecutive periods of a series that has no beginning, as one finite diagram.

Cutting off the past would drop confounding. So two nodes of a window get a bidirected edge wherever they share a cause
before it, however long ago. That is the latent projection of the whole series on the window: what holds in it holds in
the series. Without those edges a window is a subgraph of the series: what fails in it fails in the series.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any, NamedTuple

from doalg import limits
from doalg.errors import GraphError, QueryError
from doalg.graph.diagram import Diagram, Names, Pair, Parts
from doalg.graph.lags import LaggedGraph
from doalg.graph.period_names import relative_label, relative_name, timed, variable_of

WINDOW_NODES = 20_000
# The variables and the bidirected edges of a series, each pair of which may share a past.
SERIES_SIZE = 500
_BUDGET, _BUDGET_A_NODE = 1000, 4

# For each variable, by its number: other variables, each with a lag.
_Lagged = list[list[tuple[int, int]]]


class Stretch(NamedTuple):
    """The periods from t + `first` to t + `last`."""

    first: int
    last: int

    def __str__(self) -> str:
        if self.first == self.last:
            return f"the period {relative_label(self.first)}"
        return f"the periods from {relative_label(self.first)} to {relative_label(self.last)}"

    @property
    def periods(self) -> range:
        """All of them, counted from t."""
        return range(self.first, self.last + 1)

    def earlier(self, periods: int) -> "Stretch":
        return Stretch(self.first - periods, self.last)

    def covering(self, names: Iterable[str]) -> "Stretch":
        """Wide enough for these nodes too."""
        periods = [*self, *periods_in(names)]
        return Stretch(min(periods), max(periods))


def periods_in(names: Iterable[str]) -> list[int]:
    """For each name such as X[t-1], its distance from t."""
    return [parts.period for name in names if isinstance(name, str) and (parts := timed(name)) and parts.is_relative]


def stretch_of(names: Iterable[str]) -> Stretch:
    """The shortest that holds these nodes."""
    periods = periods_in(names) or [0]
    return Stretch(min(periods), max(periods))


def widening(series: LaggedGraph, stretch: Stretch, budget: int | None = None) -> Iterator[Stretch]:
    """The stretch with all its parents, and then twice as far back each time, while `budget` allows."""
    most = min(WINDOW_NODES, (_BUDGET if budget is None else budget) // _BUDGET_A_NODE)
    reach = series.longest_lag
    yield stretch.earlier(reach)
    while len((wider := stretch.earlier(reach := 2 * reach)).periods) * len(series.nodes) <= most:
        yield wider


def require_stationary(series: LaggedGraph, names: Iterable[str] = ()) -> None:
    """The series is one whole sample, and none of `names` is a variable without its period."""
    for mark in ("selected", "population"):
        if marked := series.marks[mark]:
            raise GraphError(
                f"{min(marked)} is marked {mark}, and doalg takes no such node in a stationary series. Remove the "
                "mark, or ask about a study that starts at period 0, with `unroll`.",
                "graph",
            )
    for name in names:
        if (variable := variable_of(str(name))) in series.index and not periods_in([name]):
            raise undated(variable, name)


def undated(variable: str, name: str) -> QueryError:
    return QueryError(
        f"The graph has lags, so {name} needs a period that is counted from t, as in {variable}[t] or {variable}[t-1]. "
        "For a study that starts at period 0, use `unroll`.",
        node=name,
    )


class Window(Diagram):
    """The `stretch` of a `series`, `with_past` or as if it started there. A graph made from it is a plain diagram."""

    series: LaggedGraph
    stretch: Stretch
    with_past: bool

    def __init__(self, parts: Parts, series: LaggedGraph, stretch: Stretch, with_past: bool) -> None:
        super().__init__(parts)
        vars(self).update(series=series, stretch=stretch, with_past=with_past)

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, (self.parts, self.series, self.stretch, self.with_past)

    def marked(self, **marks: Names) -> "Window":
        return Window(super().marked(**marks).parts, self.series, self.stretch, self.with_past)


def window_of(series: LaggedGraph, stretch: Stretch, with_past: bool = True) -> Window:
    limits.require((stretch.last - stretch.first + 1) * len(series.nodes), WINDOW_NODES, "nodes in a window of periods")
    parts = series.over(stretch.periods, relative_name)
    if with_past:
        parts = parts._replace(bidirected=[*parts.bidirected, *_with_shared_past(series, stretch)])
    return Window(parts, series, stretch, with_past)


def _with_shared_past(series: LaggedGraph, stretch: Stretch) -> Iterator[Pair]:
    """The pairs of nodes that have parents before the stretch with a common ancestor."""
    # Each widening of a window needs it again.
    if "_ancestry" not in vars(series):
        vars(series)["_ancestry"] = _ancestry(series)
    parents, related = vars(series)["_ancestry"]
    reach = series.longest_lag
    entries = {
        relative_name(variable, period): before
        for period in stretch.periods[:reach]
        for variable, own in zip(series.nodes, parents, strict=False)
        if (before := [(parent, period - lag) for parent, lag in own if period - lag < stretch.first])
    }
    limits.require(len(entries) * (len(entries) - 1) // 2, limits.EDGES, "pairs of nodes that the past may link")
    for (a, first), (b, second) in combinations(entries.items(), 2):
        if any(related.get((u, v), 0) >> (reach + r - s) & 1 for u, s in first for v, r in second):
            yield a, b


def _ancestry(series: LaggedGraph) -> tuple[_Lagged, dict[tuple[int, int], int]]:
    """Each variable's parents, and for two variables the distances in time at which they have a common ancestor.

    A hidden variable stands for each bidirected edge. With L the longest lag, bit L + d is set for (u, v) if u in some
    period and v in d periods later have one. Two paths back to it can be walked so that the later end always moves, and
    then the ends are never more than L apart. So following edges from the ancestor, within that distance, finds all.
    """
    parents: _Lagged = [[] for _ in series.nodes]
    for earlier, ends, later, lag in series.all_edges:
        cause = series.index[earlier]
        if ends == "<->":
            parents[cause].append((len(parents), 0))
            cause = len(parents)
            parents.append([])
        parents[series.index[later]].append((cause, lag))
    limits.require(len(parents), SERIES_SIZE, "variables and bidirected edges in a stationary series")
    children: _Lagged = [[] for _ in parents]
    for child, own in enumerate(parents):
        for parent, lag in own:
            children[parent].append((child, lag))
    reach = series.longest_lag
    near = (1 << 2 * reach + 1) - 1
    related = {(node, node): 1 << reach for node in range(len(parents))}
    fresh = dict(related)
    while fresh:
        found: dict[tuple[int, int], int] = {}
        for (u, v), distances in fresh.items():
            moves = [((child, v), distances >> lag) for child, lag in children[u]]
            moves += [((u, child), distances << lag & near) for child, lag in children[v]]
            for pair, reached in moves:
                if new := reached & ~related.get(pair, 0):
                    related[pair] = related.get(pair, 0) | new
                    found[pair] = found.get(pair, 0) | new
        fresh = found
    return parents, related
