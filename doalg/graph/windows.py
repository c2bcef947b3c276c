"""Some consecutive periods of a series that has no beginning, as one finite diagram.

Cutting off the past would drop confounding. So two nodes of a window get a bidirected edge wherever they share a cause
before it, however long ago. That is the latent projection of the whole series on the window: what holds in it holds in
the series. Without those edges a window is a subgraph of the series: what fails in it fails in the series.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

from doalg import limits
from doalg.errors import GraphError, QueryError
from doalg.graph.diagram import Diagram, Names, Pair, Parts
from doalg.graph.lags import LaggedGraph
from doalg.graph.masks import members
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
    reach, count = series.longest_lag, len(parents)
    # For each node, as masks over the L periods before the stretch: its parents there, and what is related to them.
    entries = []
    for period in range(min(reach, len(stretch.periods))):
        for variable, own in zip(series.nodes, parents, strict=False):
            before = relatives = 0
            for parent, lag in own:
                if lag > period:
                    before |= 1 << (reach + period - lag) * count + parent
                    relatives |= related[parent] >> (lag - period) * count
            if before:
                entries.append((relative_name(variable, stretch.first + period), before, relatives))
    limits.require(len(entries) * (len(entries) - 1) // 2, limits.EDGES, "pairs of nodes that the past may link")
    for (a, _, relatives), (b, before, _) in combinations(entries, 2):
        if relatives & before:
            yield a, b


def _ancestry(series: LaggedGraph) -> tuple[_Lagged, list[int]]:
    """Each variable's parents, and a mask of the nodes with which it has a common ancestor.

    A hidden variable stands for each bidirected edge. With n variables and L the longest lag, bit (L + d)·n + v of u's
    mask is for v, d periods after u. Two paths back to the ancestor can be walked so that the later end always moves,
    and then the ends are never more than L apart. So following edges from it, within that distance, finds all.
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
    reach, count = series.longest_lag, len(parents)
    near = (1 << (2 * reach + 1) * count) - 1
    children = [0] * count
    for child, own in enumerate(parents):
        for parent, lag in own:
            children[parent] |= 1 << lag * count + child

    @cache
    def descendants(node: int) -> int:
        """Of the variable in the earliest period. Those of a later one are the same, shifted."""
        found = fresh = 1 << node
        while fresh:
            reached = 0
            for bit in members(fresh):
                period, variable = divmod(bit, count)
                reached |= children[variable] << period * count
            fresh = reached & near & ~found
            found |= fresh
        return found

    related, pending = [0] * count, deque[int]()

    def relate(node: int, others: int) -> None:
        if others & ~related[node] and node not in pending:
            pending.append(node)
        while others := others & ~related[node]:
            period, variable = divmod((others & -others).bit_length() - 1, count)
            related[node] |= descendants(variable) << period * count & near

    for node in range(count):
        relate(node, 1 << reach * count + node)
    while pending:
        node = pending.popleft()
        for bit in members(children[node]):
            lag, child = divmod(bit, count)
            relate(child, related[node] >> lag * count)
    return parents, related
