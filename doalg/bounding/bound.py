"""Bounds on a query that may not be identifiable."""

import math
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

from doalg import extras
from doalg.api.assuming import Assumed
from doalg.api.graph import as_diagram
from doalg.api.posing import DataSource, pose
from doalg.bounding.closed_forms import NATURAL, POINT, closed_forms, point_solution
from doalg.bounding.forms import KnownValues, Range
from doalg.bounding.intervals import Bounds, Row
from doalg.errors import DataError, LimitError, PositivityError, QueryError, listed
from doalg.expr.thresholds import thresholds_in
from doalg.expr.tree import Expr, Formula
from doalg.expr.walk import bodies, free_symbols, terms
from doalg.graph.diagram import Names
from doalg.hypotheses import declared, of_kind, signs
from doalg.problem import Problem
from doalg.render.display import display
from doalg.render.text import hypothesis_text, name_text

if TYPE_CHECKING:
    from doalg.bounding.numeric import Contradiction
    from doalg.estimation.sources import SampledLaw

COLUMNS = 50_000
_UNIT = Range(0, 1, "as no range was given")
_GIVE_RANGE = "Give the values that it can take as `outcome_range`, or `least` and `greatest`."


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
        means, two_valued = (
            {term.of[0].var for term in terms(problem.query) if term.mean},
            declared(problem.assumptions, "binary"),
        )
        ranges = {name: Range(0, 1) if name in two_valued else span for name in means}
        domains = KnownValues(ranges, continuous=declared(problem.assumptions, "continuous"))
        return _noting_unused(_symbolic(problem, domains))
    if missing:
        mend = "Without a table there may be closed forms, and `estimate` takes a query that has a formula."
        raise QueryError(f"Bounds in numbers do not take `missing`. {mend}", "missing")
    extras.require("Bounding from a table", "numpy", "narwhals", "pyarrow", "scipy")
    from doalg.bounding.evidence import columns_of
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
    reading = Reading(
        weights, counts, (categorical,) if isinstance(categorical, str) else (*categorical,), (), drop_missing
    ).under(problem.assumptions)
    sources = sources_of(list(zip(known, laws.values() or [table], strict=True)), graph.nodes, reading, ())
    held = {name for source in sources for name in columns_of(source, graph)}.union(problem.variables)
    absent = [name for name in graph.observed if name not in held]
    if absent:
        problem = problem._replace(graph=graph.marked(latent=graph.latent.union(absent)))
    found = _noting_unused(_numeric(problem, sources, outcome_range, tolerance, budget))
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


def _symbolic(problem: Problem, domains: KnownValues) -> Bounds:
    formulas = tuple(closed_forms(problem, domains))
    if not formulas:
        note = f"No closed form is known for bounds on {display(problem.query)}."
        if problem.sources.observational:
            note += " A table may give numeric ones."
        return Bounds(problem, (), notes=(note,))
    best = formulas[0]
    return Bounds(problem, formulas, best.sharp, best.name, assumptions=best.assumptions)


def _numeric(
    problem: Problem, sources: "list[SampledLaw]", ends: tuple[float, float] | None, tolerance: float, budget: int
) -> Bounds:
    from doalg.bounding.evidence import read_evidence
    from doalg.bounding.numeric import Contradiction, Looseness, Unsolved, solve_bounds
    from doalg.estimation.counting.plugin import labels

    if any(term.policies for term in terms(problem.query)):
        raise QueryError(
            "A policy has no bounds in numbers. Use `estimate`, or bound each fixed action, as in P(Y | do(X), Z)."
        )
    notes = []
    if point_solution(problem):
        try:
            return _plugged(_symbolic(problem, KnownValues({})), 0, sources)
        except PositivityError as gap:
            notes.append(f"The query is identifiable, but not from this table. {gap}")
    evidence = read_evidence(problem, sources, ends)
    query, levels = evidence.query, evidence.levels
    categories = {name: values for name, values in levels.items() if name not in evidence.coarse}
    closed = replace(
        _symbolic(problem._replace(query=query), KnownValues(evidence.ranges, categories)), problem=problem
    )
    found = solve_bounds(problem, query, levels, evidence.shown, evidence.samples, tolerance, budget)
    if isinstance(found, Contradiction):
        what = "graph, as it is assumed to work" if signs(problem.assumptions) and not found.instrument else "graph"
        contradiction = f"The data contradict the {what}: {_misfit(found, problem)}"
        return replace(closed, sharp=False, notes=(*notes, *evidence.notes), contradiction=contradiction)
    guessed = [name_text(name) for name, span in evidence.ranges.items() if span.guess]
    notes += [f"If {name} can go beyond the table's values, the bounds are wider. {_GIVE_RANGE}" for name in guessed]
    natural = next((i for i, formula in enumerate(closed.formulas) if formula.name == NATURAL), None)
    if isinstance(found, Unsolved):
        if found is Unsolved.SOLVER:
            cause = f"The solver failed on the programme for {display(query)}. Merge rare categories"
            mend = "or set a small `tolerance`"
        else:
            cause = f"Too large: bounding {display(query)} takes more than {budget:,} response types. Merge categories"
            mend = "or raise the budget"
        if natural is None:
            raise LimitError(f"{cause}, {mend}.")
        plugged = _plugged(closed, natural, sources)
        if not plugged.sharp:
            notes.append(f"{cause}, {mend}, for bounds that may be tighter.")
        return replace(plugged, notes=(*notes, *plugged.notes))
    # A programme on the treatment and the outcome gives the natural bounds. If those are sharp, nothing else matters.
    if natural is not None and closed.formulas[natural].sharp and len(problem.variables) == 2:
        doubts = [doubt.value for doubt in found.doubts if doubt not in (Looseness.LEFT_OUT, Looseness.NOT_LINEAR)]
    else:
        doubts = [doubt.value for doubt in found.doubts]
        doubts += [f"only the mean and range of {name_text(name)} were used" for name in evidence.coarse]
    if doubts:
        notes.append(f"Tighter bounds may exist: {doubts[0]}.")
    if found.misfit:
        notes.append(
            f"Fewer variables were used, as the data do not quite fit the graph: {_misfit(found.misfit, problem)}"
        )
    return replace(
        closed,
        sharp=not doubts and not guessed,
        method="linear programming over response types",
        variables=labels(tuple(free_symbols(query))),
        rows=tuple(Row(at, _rounded(low), _rounded(high)) for at, low, high in found.intervals),
        assumptions=(
            *(span.assumption(name) for name, span in evidence.ranges.items()),
            *evidence.assumptions,
            *map(hypothesis_text, of_kind(problem.assumptions, "monotone", "antitone")),
            "the table's frequencies are the true probabilities, and it shows every category",
        ),
        notes=(*notes, *evidence.notes),
    )


def _rounded(end: float) -> float:
    """Without the last digits, which allow for rounding."""
    return round(float(f"{end:.10g}"), 12) + 0.0


def _plugged(closed: Bounds, choice: int, sources: "list[SampledLaw]") -> Bounds:
    """With the numbers of one closed form that has a single formula on each side."""
    from doalg.estimation.counting.plugin import plug_in
    from doalg.estimation.results import Uncertainty
    from doalg.estimation.sources import CountedSources

    form, free = closed.formulas[choice], tuple(free_symbols(closed.query))
    sides = [Formula(side.formula, side.where, free, side.any_value) for side in (form.lower[0], form.upper[0])]
    data = CountedSources(sources, [body for side in sides for body in bodies(side)], free)
    lower, upper = (plug_in(side, data, {}, {}, Uncertainty(bootstrap=0)) for side in sides)
    rows = tuple(Row(low.at, low.value, high.value) for low, high in zip(lower.rows, upper.rows, strict=True))
    taken = (*form.assumptions, "the table's frequencies are the true probabilities")
    return Bounds(closed.problem, closed.formulas, form.sharp, form.name, lower.variables, rows, taken, lower.notes)


def _misfit(found: "Contradiction", problem: Problem) -> str:
    edges = [] if found.instrument else of_kind(problem.assumptions, "monotone", "antitone")
    obeying = f" that obeys {listed(map(hypothesis_text, edges))}" if edges else ""
    suspect = "the graph or an assumption" if edges else "the graph"
    if found.instrument:
        cause = (
            f"the instrumental inequality fails for {found.instrument}: a sum that cannot exceed 1 is {found.total:.4f}"
        )
    else:
        cause = f"no model of it{obeying} gives this law of {listed(map(name_text, found.variables))}"
    needed = math.ceil(found.misfit * 1e4) / 1e4
    return (
        f"{cause}. Either {suspect} is wrong, or this is sampling error. "
        f"To let each probability be off a little, set `tolerance` to {needed:g} or more."
    )
