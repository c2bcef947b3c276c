"""Bounds on a query that may not be identifiable."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

from doalg import extras
from doalg.api.assuming import Assumed
from doalg.api.graph import as_diagram
from doalg.api.posing import DataSource, pose
from doalg.bounding.closed_forms import POINT, in_closed_form, point_solution
from doalg.bounding.forms import KnownValues, Range
from doalg.bounding.intervals import Bounds
from doalg.errors import DataError, QueryError, listed
from doalg.expr.thresholds import thresholds_in
from doalg.expr.tree import Expr
from doalg.expr.walk import terms
from doalg.graph.diagram import Names, listed_names
from doalg.hypotheses import declared, of_kind
from doalg.problem import Problem
from doalg.render.text import hypothesis_text, name_text

COLUMNS = 50_000
_UNIT = Range(0, 1, "as no range was given")


def bounds(
    graph: object,
    query: str | Expr | None = None,
    table: object = None,
    *,
    data: DataSource = None,
    missing: Names = (),
    assume: Assumed = (),
    outcome_range: tuple[float, float] | None = None,
    tolerance: float = 0,
    weights: str | None = None,
    counts: str | None = None,
    categorical: Names = (),
    drop_missing: bool = False,
    budget: int = COLUMNS,
) -> Bounds:
    """Bound a query in closed form and, given a table, in numbers.

    Args:
        outcome_range: For a mean, the least and the greatest value that its variable can take.
        tolerance: How far each observed probability may be off, to allow for sampling error.
        budget: The most response types in one linear programme. Past it variables are left out, which can widen the
            bounds.
    """
    _check(outcome_range, tolerance, budget)
    graph = as_diagram(graph, "A bound")
    if table is None:
        problem = _without_thresholds(pose(graph, query, data, missing, assume))
        span = Range(float(outcome_range[0]), float(outcome_range[1])) if outcome_range else _UNIT
        means = {term.of[0].var for term in terms(problem.query) if term.mean}
        two_valued = declared(problem.assumptions, "binary")
        ranges = {name: Range(0, 1) if name in two_valued else span for name in means}
        domains = KnownValues(ranges, continuous=declared(problem.assumptions, "continuous"))
        return _noting_unused(in_closed_form(problem, domains, point_solution(problem)))
    if missing:
        mend = "Without a table there may be closed forms, and `estimate` takes a query that has a formula."
        raise QueryError(f"Bounds in numbers do not take `missing`. {mend}", "missing")
    extras.require("Bounding from a table", "numpy", "narwhals", "pyarrow", "scipy")
    from doalg.bounding.evidence import columns_of
    from doalg.bounding.from_tables import in_numbers
    from doalg.data.tables import Reading
    from doalg.estimation.estimate import laws_in
    from doalg.estimation.sources import sources_of

    if data is not None:
        raise QueryError('With a table, leave out `data`. Say what each table samples: {"P(Y | do(X))": trial, …}.')
    laws = laws_in(table)
    posed = problem = _without_thresholds(pose(graph, query, list(laws) or None, assume=assume))
    graph = problem.graph
    known = problem.sources.listed or [None]
    if len(known) < len(laws):
        raise DataError("Two tables sample one distribution. Join them into one.")
    reading = Reading(weights, counts, tuple(listed_names(categorical)), (), drop_missing).under(problem.assumptions)
    sources = sources_of(list(zip(known, laws.values() or [table], strict=True)), graph.nodes, reading, ())
    held = {name for source in sources for name in columns_of(source, graph)}.union(problem.variables)
    absent = [name for name in graph.observed if name not in held]
    if absent:
        problem = problem._replace(graph=graph.marked(latent=graph.latent.union(absent)))
    found = _noting_unused(in_numbers(problem, sources, outcome_range, tolerance, budget))
    note = f"No table has {listed(map(name_text, absent))}, taken as hidden. To say so in the graph, mark it [latent]."
    return replace(found, problem=posed, notes=(note, *found.notes) if absent else found.notes)


def _noting_unused(found: Bounds) -> Bounds:
    """Neither a closed form nor a programme takes these assumptions. A single value needs no note."""
    unused = of_kind(found.problem.assumptions, "parallel", "proxies", "linear")
    if not unused or found.method == POINT:
        return found
    note = f"These bounds do not use {listed(map(hypothesis_text, unused))}."
    if of_kind(unused, "proxies", "linear"):
        note += " `identify` and `estimate` do, and may give a single value."
    return replace(found, notes=(note, *found.notes))


def _without_thresholds(problem: Problem) -> Problem:
    if thresholds := thresholds_in([problem.query]):
        name = name_text(thresholds[0].of.var)
        raise QueryError(
            f"A threshold on {name} has no bounds here. Give {name} a child that is 1 in the range, and bound that."
        )
    return problem


def _check(ends: Any, tolerance: object, budget: object) -> None:
    def finite(number: object) -> bool:
        return isinstance(number, Real) and math.isfinite(number)

    match ends:
        case [low, high] if finite(low) and finite(high) and low < high:
            pass
        case _ if ends is not None:
            raise QueryError(f"The outcome's range is {ends!r:.40}. Give its least and greatest values, as in (0, 10).")
    if not (isinstance(tolerance, int | float) and 0 <= tolerance <= 1):
        raise QueryError(f"The tolerance is {tolerance!r:.40}, but it is a probability, such as 0.01.", "tolerance")
    if not isinstance(budget, int) or budget < 1:
        raise QueryError(
            f"The budget is {budget!r:.40}. Give a number of response types, such as {COLUMNS:_}.", "budget"
        )
