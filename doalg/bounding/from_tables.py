"""Bounds in numbers: the identified formula if the table gives one, else a programme, else the natural bounds."""

import math
from dataclasses import replace

from doalg.bounding.closed_forms import NATURAL, in_closed_form, point_solution
from doalg.bounding.evidence import read_evidence
from doalg.bounding.forms import KnownValues
from doalg.bounding.intervals import Bounds, Row
from doalg.bounding.numeric import Contradiction, Looseness, Unsolved, solve_bounds
from doalg.errors import LimitError, PositivityError, QueryError, listed
from doalg.estimation.counting.counted import CountedSources
from doalg.estimation.counting.plugin import labels, plug_in
from doalg.estimation.results import Uncertainty
from doalg.estimation.sources import SampledLaw
from doalg.expr.tree import Expr, Formula
from doalg.expr.walk import bodies, free_symbols, terms
from doalg.hypotheses import of_kind, signs
from doalg.problem import Problem
from doalg.render.display import display
from doalg.render.text import hypothesis_text, name_text

_GIVE_RANGE = "Give the values that it can take as `outcome_range`, or `least` and `greatest`."


def in_numbers(
    problem: Problem, sources: list[SampledLaw], ends: tuple[float, float] | None, tolerance: float, budget: int
) -> Bounds:
    if any(term.policies for term in terms(problem.query)):
        raise QueryError(
            "A policy has no bounds in numbers. Use `estimate`, or bound each fixed action, as in P(Y | do(X), Z)."
        )
    notes = []
    if solution := point_solution(problem):
        try:
            return _plugged(in_closed_form(problem, KnownValues({}), solution), 0, sources)
        except PositivityError as gap:
            notes.append(f"The query is identifiable, but not from this table. {gap}")
    evidence = read_evidence(problem, sources, ends)
    query, levels = evidence.query, evidence.levels
    categories = {name: values for name, values in levels.items() if name not in evidence.coarse}
    spelled = problem._replace(query=query)
    # A formula is written with the table's own spelling of its values.
    solution = solution and point_solution(spelled)
    closed = replace(in_closed_form(spelled, KnownValues(evidence.ranges, categories), solution), problem=problem)
    found = solve_bounds(problem, query, levels, evidence.shown, evidence.samples, tolerance, budget)
    if isinstance(found, Contradiction):
        what = "graph, as it is assumed to work" if signs(problem.assumptions) and not found.instrument else "graph"
        contradiction = f"The data contradict the {what}: {_misfit(found, problem)}"
        return replace(closed, sharp=False, notes=(*notes, *evidence.notes), contradiction=contradiction)
    guessed = [name_text(name) for name, span in evidence.ranges.items() if span.guess]
    notes += [f"If {name} can go beyond the table's values, the bounds are wider. {_GIVE_RANGE}" for name in guessed]
    natural = next((i for i, formula in enumerate(closed.formulas) if formula.name == NATURAL), None)
    if isinstance(found, Unsolved):
        trouble = _trouble(found, query, budget)
        if natural is None:
            raise LimitError(f"{trouble}.")
        plugged = _plugged(closed, natural, sources)
        if not plugged.sharp:
            notes.append(f"{trouble}, for bounds that may be tighter.")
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
        names = listed(map(name_text, found.misfit.variables))
        notes.append(
            f"Fewer variables were used, as no model gives exactly the table's frequencies of {names}. "
            f"That is usual in a sample, even if the graph is right. {_tolerance_for(found.misfit)}"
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


def _trouble(why: Unsolved, query: Expr, budget: int) -> str:
    """The cause and the mend, without a full stop."""
    if why is Unsolved.SOLVER:
        return (
            f"The solver failed on the programme for {display(query)}. Merge rare categories, "
            "or set a small `tolerance`"
        )
    return (
        f"Too large: bounding {display(query)} takes more than {budget:,} response types. Merge categories, "
        "or raise the budget"
    )


def _rounded(end: float) -> float:
    """Without the last digits, which allow for rounding."""
    return round(float(f"{end:.10g}"), 12) + 0.0


def _plugged(closed: Bounds, choice: int, sources: list[SampledLaw]) -> Bounds:
    """With the numbers of one closed form that has a single formula on each side."""
    form, free = closed.formulas[choice], tuple(free_symbols(closed.query))
    sides = [Formula(side.formula, side.where, free, side.any_value) for side in (form.lower[0], form.upper[0])]
    data = CountedSources(sources, [body for side in sides for body in bodies(side)], free)
    lower, upper = (plug_in(side, data, {}, {}, Uncertainty(bootstrap=0)) for side in sides)
    rows = tuple(Row(low.at, low.value, high.value) for low, high in zip(lower.rows, upper.rows, strict=True))
    taken = (*form.assumptions, "the table's frequencies are the true probabilities")
    return Bounds(closed.problem, closed.formulas, form.sharp, form.name, lower.variables, rows, taken, lower.notes)


def _misfit(found: Contradiction, problem: Problem) -> str:
    edges = [] if found.instrument else of_kind(problem.assumptions, "monotone", "antitone")
    obeying = f" that obeys {listed(map(hypothesis_text, edges))}" if edges else ""
    suspect = "the graph or an assumption" if edges else "the graph"
    if found.instrument:
        cause = (
            f"the instrumental inequality fails for {found.instrument}: a sum that cannot exceed 1 is {found.total:.4f}"
        )
    else:
        cause = f"no model of it{obeying} gives this law of {listed(map(name_text, found.variables))}"
    return f"{cause}. Either {suspect} is wrong, or this is sampling error. {_tolerance_for(found)}"


def _tolerance_for(found: Contradiction) -> str:
    needed = math.ceil(found.misfit * 1e4) / 1e4
    return f"To let each probability be off a little, set `tolerance` to {needed:g} or more."
