"""From a question and data to a number."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from doalg.answers.identify import identify
from doalg.answers.kinds import Identified, NotIdentifiable, Unknown
from doalg.api.assuming import Assumed
from doalg.api.class_posing import pose_anywhere
from doalg.api.expressions import as_expr
from doalg.api.graph import written_graph
from doalg.api.posing import DataSource, missing_entries, missing_in, sources_in
from doalg.data.tables import Reading
from doalg.errors import DataError, NoEstimandError, QueryError
from doalg.estimation.choices import Choices, Estimation
from doalg.estimation.counting.counted import CountedSources
from doalg.estimation.counting.plugin import plug_in
from doalg.estimation.designs import instrument_hint
from doalg.estimation.indicator_columns import IndicatorColumns
from doalg.estimation.model_checks.assumed_checks import monotone_notes
from doalg.estimation.output.presentation import Estimate as Estimate
from doalg.estimation.results import Uncertainty
from doalg.estimation.sources import sources_of
from doalg.expr.tree import Expr, Formula, Literal, Term
from doalg.expr.walk import bodies, own_events, places
from doalg.graph.any_member import AnyMember, as_written
from doalg.graph.classes import one_diagram
from doalg.graph.diagram import Diagram, Names, listed_names
from doalg.graph.lags import LaggedGraph
from doalg.hypotheses import of_kind
from doalg.problem import Problem
from doalg.render.display import display
from doalg.render.text import hypothesis_text

_TERM = re.compile(r"\s*(P\*?\(.*\)|E\*?\[.*\])\s*", re.DOTALL)


def laws_in(table: Any) -> dict[Any, object]:
    """The table of each distribution, if `table` is such a mapping and not one of columns."""
    named = isinstance(table, Mapping) and all(isinstance(k, Term) or _TERM.fullmatch(str(k)) for k in table)
    return dict(table) if named else {}


def evaluate(
    formula: Formula,
    table: object,
    *,
    at: Mapping[str, Literal] | None = None,
    policies: Mapping[str, object] | None = None,
    missing: Names = (),
    weights: str | None = None,
    counts: str | None = None,
    categorical: Names = (),
    drop_missing: bool = False,
    bootstrap: int = 0,
    confidence: float = 0.95,
    seed: int = 0,
) -> Estimate:
    """A formula at the frequencies of a table, or of one table for each distribution: {"P(Y | do(X))": trial, …}."""
    uncertainty = Uncertainty(confidence, bootstrap, seed).checked()
    tables: list[tuple[Term | None, object]] = []
    for law, own in laws_in(table).items():
        term = as_expr(law)
        if not isinstance(term, Term) or term.star:
            raise QueryError(f"{law} must be one term. Write P* with its condition, as in P(X, Y | T=0).")
        tables.append((term, own))
    events = [event for body in bodies(formula) for _, node in places(body) for event in own_events(node)]
    names = {event.var for event in (*events, *formula.free)}
    reading = Reading(weights, counts, tuple(listed_names(categorical)), (), drop_missing)
    sources = sources_of(tables or [(None, table)], sorted(names), reading, missing_entries(missing))
    data = CountedSources(sources, bodies(formula), formula.free)
    return Estimate.of(plug_in(formula, data, policies or {}, at or {}, uncertainty))


class Unidentified(NoEstimandError):
    """There is no formula to estimate. `answer` says why."""

    answer: NotIdentifiable | Unknown


def _unidentified(answer: NotIdentifiable | Unknown, hint: str = "") -> Unidentified:
    error = Unidentified(f"There is no formula to estimate. {answer.reason}{hint}")
    error.answer = answer
    return error


def _as_asked(arguments: Mapping[str, Any], posed: Problem) -> NotIdentifiable | Unknown:
    """A threshold's column is a fixed function of its variable, so a verdict on a free child in its place is none."""
    data = list(laws_in(arguments["table"])) or arguments["data"]
    stated = [*map(hypothesis_text, posed.assumptions)]
    answer = identify(posed.graph, posed.query, data, arguments["missing"], arguments["budget"], stated)
    if isinstance(answer, Identified):
        mend = "Make a column for each threshold, or ask for the variable's own values."
        raise QueryError(f"The query has a formula, but not one in its thresholds alone. {mend}", "query")
    return answer


def estimate(
    graph: object,
    query: str | Expr,
    table: object,
    *,
    data: DataSource = None,
    missing: Names = (),
    assume: Assumed = (),
    budget: int | None = None,
    method: str = "auto",
    adjust: Names | None = None,
    using: Names = (),
    learner: Any = None,
    propensity: Any = None,
    sensitivity: bool = False,
    policies: Mapping[str, object] | None = None,
    weights: str | None = None,
    counts: str | None = None,
    categorical: Names = (),
    continuous: Names = (),
    drop_missing: bool = False,
    cluster: str | None = None,
    strata: str | None = None,
    time: str | None = None,
    unit: str | None = None,
    bootstrap: int | None = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> Estimate:
    """Identify a query, and estimate it with an interval. Where a PDAG leaves several values possible, estimate each.

    Args:
        table: A data frame, a dict of columns or a file. With several sources, one of these for each distribution:
            `{"P(Y | do(X))": trial, "P(X, Z)": cohort}`.
        budget: As for `identify`.
        method: "plug-in", "doubly-robust", "regression", "weighting", "front-door" or "instrument". "auto" takes the
            plug-in for discrete data with enough rows, and otherwise the doubly robust estimator.
        adjust: The covariates to adjust for, in place of the set that the graph suggests. They are checked against the
            graph.
        using: The mediators of "front-door", or the instruments of "instrument". They are checked too.
        learner: A scikit-learn learner for the regressions. By default they are penalised splines.
        propensity: A scikit-learn classifier for the weights.
        sensitivity: Add the E-value and the robustness value.
        policies: For each policy in the query, a function, a table or an equation.
        weights: The column of sampling weights.
        counts: The column that says how many observations each row stands for.
        categorical: The columns to take as categories, whatever they look like.
        continuous: The columns to take as continuous, however few values they have.
        drop_missing: Leave out the rows with a missing cell in a column that is needed.
        cluster: The column that says which rows were sampled, or assigned their treatment, together.
        strata: The column of the strata within which the sample was drawn.
        time: For a graph with lags or periods, the column of times. The table has a row for each period and unit.
        unit: In a panel, the column that says which unit a row is of.
        bootstrap: The number of bootstrap replicates, or 0 for no interval. By default the method decides.
        confidence: The level of the intervals.
        seed: For the bootstrap and the folds. The same seed gives the same result.
    """
    arguments = dict(locals())
    uncertainty = Uncertainty(confidence, bootstrap, seed, cluster, strata).checked()
    covariates = None if adjust is None else listed_names(adjust)
    choices = Choices(method, covariates, listed_names(using), learner, propensity, sensitivity, policies or {})
    if (laws := laws_in(table)) and data is not None:
        raise QueryError("The keys of the tables say what the data are, so leave out `data`.")
    graph, data = written_graph(graph), list(laws) or data
    if isinstance(graph, LaggedGraph):
        from doalg.estimation.series_estimates import in_series

        return in_series(graph, arguments | {"data": data}, estimate, _unidentified)
    if time is not None or unit is not None:
        from doalg.estimation.study_rows import in_study

        return in_study(graph, arguments | {"graph": graph, "data": data}, estimate)
    posed = pose_anywhere(graph, query, data, missing, assume)
    if isinstance(posed.graph, AnyMember):
        return _in_class(posed, arguments)
    missing, columns = missing_in(posed.graph, missing), IndicatorColumns(posed.graph, posed.query)
    graph, bound = columns.graph, columns.query
    if graph is not posed.graph:
        laws = {columns.law(law): own for law, own in laws.items()}
        missing, data = columns.missing(missing), list(laws) or columns.data(data)
    pairs = [pair for law, own in laws.items() or [(data, table)] for pair in _sampled(graph, law, missing, own)]
    reading = Reading(
        weights, counts, tuple(listed_names(categorical)), tuple(listed_names(continuous)), drop_missing
    ).under(posed.assumptions)
    identified = None
    if not (choices.modelled and method == "instrument"):
        stated = [*map(hypothesis_text, columns.assumptions(posed.assumptions))]
        answer = identify(graph, bound, data, missing, budget, stated)
        if not isinstance(answer, Identified):
            own = answer if graph is posed.graph else _as_asked(arguments, posed)
            raise _unidentified(own, instrument_hint(graph, bound) if posed.sources.observational else "")
        if of_kind(posed.assumptions, "linear"):
            from doalg.estimation.moments.linear_effects import by_linearity, linear_if_possible

            if (linear := linear_if_possible(answer, arguments)).by_linearity:
                return Estimate.of(by_linearity(linear, pairs[0][1], reading, uncertainty, arguments))
        identified = answer
    sources = sources_of(pairs, list(dict.fromkeys([*posed.graph.nodes, *uncertainty.design])), reading, missing)
    columns.add_to(sources)
    checked = [*monotone_notes(identified, sources, uncertainty)] if identified else []
    result = Estimation(graph, bound, identified, sources).estimated(choices, uncertainty)
    notes = () if identified is None else identified.notes
    if identified and identified.assumed:
        used = [each.statement for each in identified.assumptions if each.hypotheses]
        result = replace(result, assumptions=(*used, *result.assumptions))
    return Estimate.of(replace(result, query=display(posed.query), notes=(*notes, *checked, *result.notes)))


def _in_class(posed: Problem, arguments: dict[str, Any]) -> Estimate:
    """`arguments` are those of `estimate`."""
    from doalg.estimation.possible_estimates import by_one_member, for_each_possibility

    if arguments["method"] == "instrument":
        one_diagram(as_written(posed.graph), "The method instrument")
    if not posed.sources.observational:
        raise QueryError(
            "In a class of graphs, `estimate` takes one sample of the observed law. For experiments, identify the "
            "query and evaluate its estimand on the tables.",
            "data",
        )
    del arguments["graph"]
    arguments |= {"query": posed.query, "assume": [*map(hypothesis_text, posed.assumptions)]}

    def estimating(member: Diagram) -> Estimate:
        return estimate(member, **arguments)

    answer = identify(posed.graph, posed.query, assume=arguments["assume"])
    if isinstance(answer, Identified):
        return by_one_member(answer, estimating)
    if answer.possibilities:
        return for_each_possibility(answer, estimating)
    raise _unidentified(answer)


def _sampled(
    graph: Diagram, data: DataSource, missing: Sequence[str], table: object
) -> list[tuple[Term | None, object]]:
    """The distributions that one table samples, with their shorthands spelled out."""
    laws, all_experiments, _ = sources_in(graph, data, missing)
    if all_experiments or len({frozenset(event.var for event in law.do) for law in laws}) > 1:
        raise DataError("One table cannot sample different experiments. Give each distribution its own table.")
    return [(law, table) for law in laws] if laws else [(None, table)]
