"""The columns that bear on a query, read from users' tables into the samples that a programme takes."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from doalg.bounding.forms import Range, strata
from doalg.bounding.numeric import VARIABLES, useful
from doalg.bounding.programme import ObservedLaw
from doalg.data.column_checks import ContinuousError
from doalg.data.spellings import level_of, setting
from doalg.errors import DataError, listed
from doalg.estimation.counting.counted import CountedSources
from doalg.estimation.counting.plugin import require_symbols
from doalg.estimation.sources import SampledLaw
from doalg.expr.tree import Event, Expr, Literal, Sum, Term, Value, bare, product
from doalg.expr.walk import flattened, free_symbols, places, substitute, terms
from doalg.graph.diagram import Diagram
from doalg.hypotheses import declared
from doalg.problem import Problem
from doalg.render.display import display
from doalg.render.text import name_text

# An outcome with more values than this, of which only a mean is asked, is bounded through its range alone.
_MOST_VALUES = 10


class Evidence(NamedTuple):
    """`query` has its literals spelled as in the tables.

    `shown` are the tables' categories, and `levels` the programme's: a mean's variable also has the ends of its range
    or, if it is `coarse`, only those.
    """

    query: Expr
    levels: dict[str, Sequence[Literal]]
    shown: dict[str, Sequence[Literal]]
    samples: list[ObservedLaw]
    ranges: dict[str, Range]
    coarse: list[str]
    assumptions: list[str]
    notes: list[str]


def columns_of(source: SampledLaw, graph: Diagram) -> list[str]:
    names = graph.observed if source.law is None else [event.var for event in source.law.events]
    return [name for name in names if source.law is not None or source.table.has(name)]


def read_evidence(problem: Problem, sources: Sequence[SampledLaw], ends: tuple[float, float] | None) -> Evidence:
    graph, query = problem.graph, problem.query
    own = problem.variables
    means = _means(query)
    events = [e for _, node in places(query) for e in flattened(strata(node))]
    averaged = means.difference(event.var for event in events)
    data, wanted, skipped = _counted(problem, sources, means)
    levels = dict(data.levels)
    if absent := [name for name in own if name not in levels]:
        raise DataError(f"No table has {listed(absent)}, which the query is about.")
    assumptions = []
    for name in own:
        if len(levels[name]) == 1 and not (ends and name in averaged):
            levels[name] = _with_second_value(name, levels[name][0])
            assumptions.append(f"{name_text(name)} takes the values 0 and 1, though the table shows just one")
    samples = []
    for term in wanted:
        counts = data.counts[data.located(term)[0]]
        counts.require_complete(counts.codes)
        codes = {event.var: counts.codes[event.var] for event in term.events}
        samples.append(ObservedLaw(codes, counts.totals, counts.sizes.sum(), tuple(event.var for event in term.do)))
    require_symbols(tuple(free_symbols(query)), levels)
    literals = [event.within(()) for event in events if event.value is not None]
    spelled = {e: Event(e.var, value=levels[e.var][level_of(e.var, levels[e.var], e.value)]) for e in literals}
    shown, coarse, ranges = dict(levels), [], {}
    for name in sorted(means):
        values = [float(level) for level in levels[name]]
        low, high = ends or (min(values), max(values))
        if min(values) < low or max(values) > high:
            raise DataError(f"{name} runs from {min(values):g} to {max(values):g}, outside its range. Widen the range.")
        has_two_values = len(values) == 2 and name not in declared(problem.assumptions, "continuous")
        guess = "" if ends or has_two_values else "its least and greatest values in the table"
        ranges[name] = Range(low, high, guess)
        later = set(graph.descendants(name)) - {name}
        if len(values) > _MOST_VALUES and name in averaged and later.isdisjoint(own):
            samples = [_two_point(sample, name, (np.array(values) - low) / (high - low)) for sample in samples]
            levels = {var: levels[var] for var in levels.keys() - later} | {name: [low, high]}
            coarse.append(name)
        else:
            levels[name] = [*levels[name], *sorted({low, high}.difference(values))]
    notes = data.notes
    if skipped:
        notes.append(
            f"Left out {listed(skipped)}, being continuous. Bands may give tighter bounds. "
            "Name a column of codes in `categorical`."
        )
    return Evidence(substitute(query, spelled), levels, shown, samples, ranges, coarse, assumptions, notes)


def _experiments(sources: Sequence[SampledLaw]) -> list[tuple[str, ...]]:
    """The variables that were set in each table."""
    for law in filter(None, (source.law for source in sources)):
        if law.given or not all(event.symbol for event in law.events):
            raise DataError(
                f"Numeric bounds take unbiased samples and whole experiments, such as P(X, Y) and P(Y | do(X)), "
                f"but {display(law)} has a condition or a fixed value. Use other tables, or see the remedies."
            )
    settings = [() if source.law is None else tuple(event.var for event in source.law.do) for source in sources]
    if len(set(map(frozenset, settings))) < len(sources):
        raise DataError(
            "Numeric bounds take one table for each experiment, and one that is observed. Keep the fullest."
        )
    return settings


def _counted(
    problem: Problem, sources: Sequence[SampledLaw], means: set[str]
) -> tuple[CountedSources, list[Term], list[str]]:
    """The counts of the variables that can tighten the bounds, each table's law, and the continuous ones left out."""
    graph, query, settings = problem.graph, problem.query, _experiments(sources)
    held = [columns_of(source, graph) for source in sources]
    own = problem.variables
    pool = useful(graph, query, [name for do, names in zip(settings, held, strict=True) if do for name in names])
    if () in settings:
        observed = held[settings.index(())]
        observed += [name for name in own if name not in observed]
        pool = [name for name in pool if name in observed]
    pool = pool[: max(VARIABLES, len(own))]

    def read(names: Sequence[str]) -> tuple[CountedSources, list[Term]]:
        wanted = [
            Term(tuple(bare(name) for name in names if name in has and name not in do), do=tuple(map(bare, do)))
            for do, has in zip(settings, held, strict=True)
        ]
        wanted = [term for term in wanted if term.of]
        return CountedSources(sources, [product([*(Value(bare(name)) for name in means), *wanted])]), wanted

    def measurements(data: CountedSources) -> set[str]:
        """Strata by year of age are so thin that their noise would narrow the bounds. A dose that is set stays."""
        return {name for counts in data.counts.values() for name in counts.measurements}.difference(own, *settings)

    def is_discrete(name: str) -> bool:
        try:
            return not measurements(read([name])[0])
        except ContinuousError:
            return False

    with suppress(ContinuousError):
        data, wanted = read(pool)
        if not measurements(data):
            return data, wanted, []
    skipped = [name for name in pool if name not in own and not is_discrete(name)]
    return *read([name for name in pool if name not in skipped]), skipped


def _means(query: Expr) -> set[str]:
    """The variables whose mean is asked for: as E[Y | do(x)], or as Σ_y y P(y | do(x))."""
    nodes = [node for _, node in places(query)]
    summed = {event for node in nodes if isinstance(node, Sum) for event in node.over}
    valued = summed.intersection(node.of for node in nodes if isinstance(node, Value))
    outcomes = {event.within(()) for term in terms(query) for event in term.of if term.do or event.world}
    return {term.of[0].var for term in terms(query) if term.mean} | {event.var for event in valued & outcomes}


def _with_second_value(name: str, only: Literal) -> list[Literal]:
    """An event that no row shows can still happen under another treatment, so one value is never a whole domain."""
    if only not in (0, 1):
        raise DataError(
            f"Every row has {setting(name, only)}, so the table does not show what else it can be. "
            "Code it as 0 and 1 or, for a mean, give its range."
        )
    return [only, int(not only)]


def _two_point(sample: ObservedLaw, name: str, shares: "np.typing.NDArray[np.float64]") -> ObservedLaw:
    """Put for the variable a coin that lands on either end of its range, and has the same mean in every world."""
    if name not in sample.codes:
        return sample
    share = shares[sample.codes[name]]
    codes = {var: np.tile(column, 2) for var, column in sample.codes.items()} | {name: np.repeat([0, 1], len(share))}
    return sample._replace(codes=codes, weights=np.tile(sample.weights, 2) * np.append(1 - share, share))
