"""Reading a problem as users pose it: a graph, a query and the data at hand."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from doalg import limits
from doalg.api.assuming import Assumed, instrument_in, read_hypotheses, with_assumptions
from doalg.api.graph import Graph, as_diagram
from doalg.api.reader import read_query, read_source
from doalg.errors import QueryError, about
from doalg.expr.tree import Expr, Term
from doalg.graph.any_member import as_written
from doalg.graph.diagram import Diagram, NamedNodes
from doalg.graph.period_names import by_variable
from doalg.graph.windows import Stretch, Window
from doalg.identification.binding import DROP_OUT, bind_data, indicators_in, marked_query
from doalg.problem import ALL_EXPERIMENTS, Problem, Sources
from doalg.records import Json, Record
from doalg.render.text import hypothesis_text, text

if TYPE_CHECKING:
    from doalg.identification.missing.drop_out import DropOut

DataSource = str | Expr | Iterable[str | Expr] | None
MISSING_VARIABLES = 100
_ALL_EXPERIMENTS = "all experiments"


class ProblemResult(Record):
    """The problem as text. `data` is null for the joint law of the observed nodes.

    With `missing`, `data` has the complete cases, and each pattern of those variables' gaps is at hand too.
    For a graph with lags, `window` has the first and the last period that the answer looks at, counted from t.
    """

    graph: str
    query: str
    data: list[str] | str | None
    missing: tuple[str, ...] | None = None
    assume: tuple[str, ...] | None = None
    window: Stretch | None = None


class Posed:
    """What every result about a query has: the problem that it answers."""

    problem: Problem

    @cached_property
    def graph(self) -> Graph:
        """The graph that was given."""
        graph = self.problem.graph
        return Graph(graph.series if isinstance(graph, Window) else as_written(graph))

    @property
    def window(self) -> Stretch | None:
        """For a graph with lags, the `first` and the `last` period that are looked at, counted from t."""
        return self.problem.graph.stretch if isinstance(self.problem.graph, Window) else None

    @property
    def query(self) -> Expr:
        """The query, with any name or shorthand written out."""
        return self.problem.query

    @property
    def data(self) -> tuple[Term, ...] | str | None:
        """The distributions at hand, "all experiments", or None for the joint law of the observed nodes."""
        sources = self.problem.sources.as_posed()
        return _ALL_EXPERIMENTS if sources.all_experiments else sources.complete_cases or None

    @property
    def missing(self) -> tuple[str, ...]:
        """The variables with missing values, each as "Y=R", if their patterns are too many for `data` to list."""
        return tuple(missing_entries(dict(self.problem.sources.as_posed().missing)))

    @property
    def assume(self) -> tuple[str, ...]:
        """What the problem assumes beyond the graph."""
        return tuple(map(hypothesis_text, self.problem.assumptions))

    def _problem_fields(self) -> Json:
        """Those of a `ProblemResult`."""
        data = [text(source) for source in self.data] if isinstance(self.data, tuple) else self.data
        optional = {"missing": self.missing or None, "assume": self.assume or None, "window": self.window}
        return {"graph": self.graph.text(), "query": text(self.query), "data": data, **optional}


def pose(
    graph: object,
    query: object = None,
    data: DataSource = None,
    missing: str | Iterable[str] = (),
    assume: Assumed = (),
) -> Problem:
    """The problem, checked against its graph and with every shorthand spelled out."""
    diagram, missing = as_diagram(graph), missing_entries(missing)
    assumed = read_hypotheses(diagram, assume) if assume else {}
    if isinstance(query, str) and query.strip().isalpha():
        from doalg.api.quantities import quantity

        is_late = query.strip().upper() == "LATE"
        query = quantity(
            diagram, query.strip(), instrument=instrument_in(assumed, diagram.exposure) if is_late else None
        )
    bound = read_query(diagram, marked_query(diagram) if query is None else query)
    if drop_out := drop_out_in(diagram, missing):
        with about("query"):
            bound = drop_out.with_stayers(bound)
    return with_assumptions(Problem(diagram, bound, sources_in(diagram, data, missing)), assumed)


def drop_out_in(graph: Diagram, missing: str | Iterable[str]) -> "DropOut | None":
    if not missing or DROP_OUT not in missing_entries(missing):
        return None
    from doalg.identification.missing.drop_out import DropOut

    with about("missing"):
        return DropOut(graph, _indicators(graph, missing_in(graph, missing)))


def sources_in(graph: Diagram, data: DataSource, missing: str | Iterable[str] = ()) -> Sources:
    indicators = _indicators(graph, missing_in(graph, missing)) if missing else {}
    drop_out = drop_out_in(graph, missing)
    if data is None:
        return bind_data(graph, None, indicators, drop_out)
    with about("data"):
        laws = _listed_laws(graph, _several(data), bool(indicators))
        return ALL_EXPERIMENTS if laws is None else bind_data(graph, laws, indicators, drop_out)


def _indicators(graph: Diagram, entries: list[str]) -> dict[str, str]:
    with about("missing"):
        limits.require(len(entries), MISSING_VARIABLES, "variables with missing values")
        return indicators_in(graph, entries)


def _listed_laws(graph: Diagram, listed: list[object], has_gaps: bool) -> list[Term] | None:
    """None for all experiments."""
    if _ALL_EXPERIMENTS not in (source.strip().lower() for source in listed if isinstance(source, str)):
        return [read_source(graph, source) for source in listed]
    if has_gaps or len(listed) > 1 or graph.selected or graph.population:
        raise QueryError(
            '"all experiments" stands alone, for complete and unbiased data on one population. With other terms, '
            "missing values, or nodes marked selected or population, list the distributions instead."
        )
    return None


def missing_entries(missing: object) -> list[str]:
    """Each variable that may be missing, as "Y" or as "Y=R"."""
    if not missing:
        return []
    if isinstance(missing, Mapping):
        return [f"{name}={indicator}" for name, indicator in missing.items()]
    return [*map(str, _several(missing))]


def missing_in(graph: NamedNodes, missing: object) -> list[str]:
    """The entries, of which one without a period stands for each period of its variable."""
    entries = missing_entries(missing)
    if not (entries and graph.has_periods):
        return entries
    variables, found = by_variable(graph.nodes), []
    for entry in entries:
        name, _, indicator = map(str.strip, entry.partition("="))
        if entry in graph.index or name in graph.index or name not in variables:
            found.append(entry)
        elif indicator in variables and indicator not in graph.index:
            found += [f"{node}={parts.called(indicator)}" for node, parts in variables[name].items()]
        else:
            found += [f"{node}={indicator}" if indicator else node for node in variables[name]]
    return found


def _several(given: object) -> list[object]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | Term) else [given]
