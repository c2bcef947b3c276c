"""What an estimate is, as a plain value."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from math import inf
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from doalg import limits
from doalg.data.counts import Counts
from doalg.data.spellings import as_level, setting
from doalg.errors import QueryError, listed
from doalg.estimation.summaries import InstrumentChecks, Sensitivity
from doalg.expr.tree import Expr, Formula, Literal
from doalg.graph.diagram import Diagram, Pair
from doalg.problem import Problem
from doalg.render.display import display_formula
from doalg.render.legend import abbreviated
from doalg.render.notation import DEFAULT, Notation

if TYPE_CHECKING:
    from doalg.estimation.debiasing.modelled import Workings
    from doalg.estimation.samples import Variate

REPLICATES = 100_000
SHOWN_ROWS = 60
# The column that cuts a series into clusters.
STRETCHES = "stretches of time"


def require_share(what: str, value: Any, example: float, field: str) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise QueryError(f"{what} is {value!r:.40}, but it must lie between 0 and 1, as {example} does.", field)


class Uncertainty(NamedTuple):
    """How to make intervals. `bootstrap` is the number of replicates: 0 is no interval, None the method's default."""

    confidence: float = 0.95
    bootstrap: int | None = None
    seed: int = 0
    cluster: str | None = None
    strata: str | None = None

    @property
    def design(self) -> list[str]:
        """The columns that say how the rows were sampled."""
        return [name for name in (self.cluster, self.strata) if name is not None]

    def checked(self) -> "Uncertainty":
        confidence, bootstrap, seed, _, _ = self
        if not all(isinstance(name, str) for name in self.design):
            raise QueryError(
                "`cluster` and `strata` each take the name of one column. Add the labels to the table as one."
            )
        require_share("The confidence", confidence, 0.95, "confidence")
        if bootstrap and not (isinstance(bootstrap, Integral) and bootstrap >= 20):
            raise QueryError(
                "An interval needs at least 20 bootstrap replicates. Use 1000, or 0 for no interval.", "bootstrap"
            )
        if not isinstance(seed, Integral) or seed < 0:
            raise QueryError("The seed must be a whole number, 0 or more.", "seed")
        limits.require(self.bootstrap or 0, REPLICATES, "bootstrap replicates")
        return self


class EstimateRow(NamedTuple):
    """The `value` and its `interval` where the query's free variables have the values `at`."""

    at: tuple[Literal, ...]
    value: float
    interval: tuple[float, float] | None = None


class Tabulation(NamedTuple):
    """What the plug-in counted. `graph` is None unless that was one plain sample."""

    query: Expr
    counts: Sequence[Counts]
    graph: Diagram | None


@dataclass(frozen=True, repr=False)
class Estimated:
    """The numbers of an `Estimate`.

    Not for users: `thin` is whether the plug-in's strata are too small, and `thinnest` the rows in its smallest.
    Diagnostics come from the debiased estimator's
    `workings`, the plug-in's `tabulation`, or the covariates that an instrument is `conditioned_on`.

    Attributes:
        variables: The query's free variables.
        rows: A number for each combination of their values. Without free variables there is one row.
        method: The estimator, in words.
        observations: How many observations it used.
        confidence: The level of the intervals.
        assumptions: What the estimator assumes beyond the graph.
        notes: Remarks and warnings.
        query: The query, as text.
        formula: The equation that was estimated, with every name.
        short_formula: The same for people to read, after a legend if its names are long.
        naive: The crude association: the same query with conditioning in place of do().
        sensitivity: How strong a hidden confounder must be, if that was asked for.
        instruments: With instruments, their strength and whether they agree.
        possibilities: In a PDAG that leaves several values possible, the estimate of each.
        orientations: In one of those, the directions of the edges that it takes.
    """

    variables: tuple[str, ...]
    rows: tuple[EstimateRow, ...]
    method: str
    observations: int
    confidence: float
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    query: str = ""
    formula: str = ""
    short_formula: str = ""
    naive: "Estimated | None" = None
    sensitivity: Sensitivity | None = None
    instruments: InstrumentChecks | None = None
    possibilities: "tuple[Estimated, ...]" = ()
    orientations: tuple[Pair, ...] = ()
    thin: bool = field(default=False, compare=False)
    thinnest: float = field(default=inf, compare=False)
    workings: "Workings | None" = field(default=None, compare=False)
    tabulation: Tabulation | None = field(default=None, compare=False)
    conditioned_on: "Sequence[Variate]" = field(default=(), compare=False)

    def showing(self, formula: Formula, problem: Problem, notation: Notation = DEFAULT) -> Self:
        short = abbreviated(notation.on(problem.graph), problem, [formula])
        full, shown = (display_formula(formula, problem.query, each) for each in (notation, short))
        return replace(self, formula=full, short_formula=shown)

    @property
    def value(self) -> float:
        """The estimate, for a query without free variables."""
        return self.at().value

    @property
    def interval(self) -> tuple[float, float] | None:
        """Its confidence interval, or None if there is none."""
        return self.at().interval

    def __float__(self) -> float:
        return self.value

    def at(self, values: Mapping[str, Literal] | None = None, /, **named: Literal) -> EstimateRow:
        """The row at one value of each variable, given as a mapping of `values` or `named`: `at(X=1, Y="yes")`."""
        return self.rows[row_number(self.variables, [row.at for row in self.rows], {**(values or {}), **named})]

    def beside_naive(self) -> list[tuple[EstimateRow, EstimateRow | None]]:
        """Each row with the naive association at the same values."""
        if self.naive is None:
            return [(row, None) for row in self.rows]
        naive = {row.at: row for row in self.naive.rows}
        places = [self.variables.index(name) for name in self.naive.variables]
        return [(row, naive.get(tuple([row.at[place] for place in places]))) for row in self.rows]


def row_number(variables: Sequence[str], rows: Sequence[Sequence[Literal]], chosen: Mapping[str, Literal]) -> int:
    """Which of the rows has the chosen value of each variable."""
    if chosen.keys() != set(variables):
        example = ", ".join(map(setting, variables, rows[0]))
        shape = f"a row for each value of {listed(variables)}" if variables else "just one row"
        raise QueryError(f"This result has {shape}. Use .rows, or .at({example}).")
    levels = [list(dict.fromkeys(column)) for column in zip(*rows, strict=True)]
    wanted = [as_level(own, chosen[name]) for name, own in zip(variables, levels, strict=True)]
    for number, row in enumerate(rows):
        if list(row) == wanted:
            return number
    raise QueryError(f"There is no row at {', '.join(map(setting, chosen, chosen.values()))}. See .rows.")


def number_text(value: float) -> str:
    return f"{value:.4f}" if not value or 1e-3 <= abs(value) < 1e12 else f"{value:.3e}"


def aligned(header: Sequence[str], rows: Iterable[Sequence[str]], count: int) -> list[str]:
    """The first lines of a table of `count` rows, without the columns that are empty."""
    columns = [column for column in zip(header, *islice(rows, SHOWN_ROWS), strict=True) if any(column[1:])]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    lines = ["  " + "  ".join(line).rstrip() for line in zip(*padded, strict=True)]
    if count > SHOWN_ROWS:
        lines.append(f"… and {count - SHOWN_ROWS:,} more rows, which the JSON form has.")
    return lines
