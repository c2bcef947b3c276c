"""The plug-in estimate: a formula at the data's frequencies.

Intervals come from the Bayesian bootstrap (Rubin 1981), which reweights the cells and never empties one. So every
replicate runs the same plan, and none fails positivity.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, product

import numpy as np

from doalg.api.arguments import read_at
from doalg.data.columns import MISSING, Code
from doalg.data.keys import Floats
from doalg.data.spellings import as_level, setting
from doalg.errors import DataError, PositivityError, QueryError
from doalg.estimation.bootstrap import percentiles, progress, require_sign
from doalg.estimation.counting.contraction import require_rows
from doalg.estimation.counting.counted import CountedSources
from doalg.estimation.counting.elimination import THIN, Eliminator
from doalg.estimation.counting.factors import Factor, Rows
from doalg.estimation.counting.priors import lists_a_law, outcomes_of, with_prior
from doalg.estimation.counting.small_strata import SmallStrata
from doalg.estimation.results import Estimated, EstimateRow, Uncertainty
from doalg.expr.tree import Event, Events, Formula, Literal, Ratio, default_symbol
from doalg.expr.walk import free_symbols, substitute, subtracts

REPLICATES = 1000
# A table with no more rows than this lists its zeros too.
FULL_TABLE = 100_000
ARBITRARY_VALUES = 100
# The share of thin strata that leaves the interval about right.
BEARABLE = 0.05
_CELLS_AT_ONCE = 2_000_000


def plug_in(
    formula: Formula,
    data: CountedSources,
    policies: Mapping[str, object],
    at: Mapping[str, Literal],
    uncertainty: Uncertainty,
) -> Estimated:
    """`at` fixes free or arbitrary symbols, each named by its variable or by the symbol itself."""
    symbols = tuple(dict.fromkeys([*formula.free, *free_symbols(formula.formula)]))
    require_symbols(symbols, data.levels)
    fixed = read_at(symbols, at)
    fixed = {symbol: as_level(data.levels.get(symbol.var, ()), value) for symbol, value in fixed.items()}
    arbitrary = [symbol for symbol in formula.any_value if symbol in symbols and symbol not in fixed]
    failure = None
    for chosen in _commonest_first(arbitrary, data):
        planner = Eliminator(data, formula.where, policies)
        values = {symbol: Event(symbol.var, value=value) for symbol, value in (fixed | chosen).items()}
        expr = substitute(formula.formula, values) if values else formula.formula
        try:
            factor = planner.table(expr)
            break
        except PositivityError as error:
            failure = failure or error
    else:
        raise failure or DataError(f"No table has any value of {arbitrary[0].var}.")
    free = [symbol for symbol in symbols if symbol not in values and data.levels.get(symbol.var)]
    rows, outcomes = None, outcomes_of(formula)
    if uncertainty.bootstrap != 0 and (padded := with_prior(data, outcomes)) is not None:
        # An outcome that was never seen may lead to a stratum that was not either.
        with suppress(PositivityError):
            other = Eliminator(padded, formula.where, policies)
            intervals = {
                row.at: row.interval for row in _rows(free, other.table(expr), other, padded, outcomes, uncertainty)
            }
            points = _rows(free, factor, planner, data, outcomes, uncertainty._replace(bootstrap=0))
            rows = tuple([_around(row, intervals.get(row.at)) for row in points])
    rows = rows or _rows(free, factor, planner, data, outcomes, uncertainty)
    if uncertainty.bootstrap != 0 and isinstance(expr, Ratio) and subtracts(expr.denominator):
        below = Eliminator(data, formula.where, policies)
        for row in _rows(free, below.table(expr.denominator), below, data, outcomes, uncertainty):
            require_sign(row.interval or (row.value, row.value))
    notes = data.notes
    if chosen:
        notes.append(arbitrary_note(chosen))
    if uncertainty.bootstrap != 0 and planner.thinnest < THIN:
        notes.append(f"A stratum has just {planner.thinnest:.0f} of the rows, so the interval may be too narrow.")
    observations = round(sum(counts.sizes.sum() for counts in data.counts.values()))
    thin = planner.thin_share > BEARABLE and not all(map(lists_a_law, data.counts.values()))
    found = Estimated(labels(free), rows, "plug-in", observations, uncertainty.confidence, notes=tuple(notes))
    return replace(found, thin=thin, thinnest=planner.thinnest)


def _around(row: EstimateRow, interval: tuple[float, float] | None) -> EstimateRow:
    low, high = interval or (row.value, row.value)
    return row._replace(interval=(min(low, row.value), max(high, row.value)))


def require_symbols(symbols: Events, levels: Mapping[str, Sequence[Literal]]) -> None:
    """Refuse Sex=male where Sex="male" was surely meant. The symbol that a bare variable gets was not typed."""
    for var, symbol, _, _ in symbols:
        for level in levels.get(var, ()) if symbol.rstrip("'") != default_symbol(var) else ():
            word = level.label if isinstance(level, Code) else level
            if isinstance(word, str) and word.casefold() == symbol.casefold():
                raise QueryError(
                    f"In {var}={symbol}, {symbol} is a symbol for any value, but it is also a category of {var}. "
                    f"Write {setting(var, word)} for the category, or use another symbol."
                )


def arbitrary_note(values: Mapping[Event, Literal]) -> str:
    where = ", ".join(setting(symbol.var, value) for symbol, value in values.items())
    return f"The formula holds at any value of some variables, and was evaluated at {where}."


def labels(symbols: list[Event] | Events) -> tuple[str, ...]:
    uses = Counter(symbol.var for symbol in symbols)
    return tuple([symbol.var if uses[symbol.var] == 1 else symbol.symbol for symbol in symbols])


def _commonest_first(symbols: list[Event], data: CountedSources) -> Iterator[dict[Event, Literal]]:
    """Values for the symbols on which a formula does not depend. In a sample, common ones do best."""
    names = list(dict.fromkeys(symbol.var for symbol in symbols))
    for counts in data.counts.values() if names else ():
        if all(name in counts.codes for name in names):
            cells = np.flatnonzero(np.all([counts.codes[name] != MISSING for name in names], axis=0))
            rows, groups = Rows({s: counts.codes[s.var][cells] for s in symbols}, len(cells)).grouped(symbols)
            for row in (-np.bincount(groups, counts.totals[cells])).argsort(kind="stable")[:ARBITRARY_VALUES]:
                yield {symbol: data.levels[symbol.var][rows.columns[symbol][row]] for symbol in symbols}
    for values in islice(product(*[data.levels.get(symbol.var, ()) for symbol in symbols]), ARBITRARY_VALUES):
        yield dict(zip(symbols, values, strict=True))


def _rows(
    free: list[Event],
    factor: Factor,
    planner: Eliminator,
    data: CountedSources,
    outcomes: set[str],
    uncertainty: Uncertainty,
) -> tuple[EstimateRow, ...]:
    values = _run(planner, factor, _observed(data), 1)[:, 0].tolist()
    intervals: list[tuple[float, float]] | list[None] = [None] * len(values)
    if replicates := REPLICATES if uncertainty.bootstrap is None else uncertainty.bootstrap:
        require_rows(len(values) * replicates // 5, 1)
        random = np.random.default_rng(uncertainty.seed)
        batch = max(1, _CELLS_AT_ONCE // max(planner.plan.widest, *[len(c.sizes) for c in data.counts.values()], 1))
        sizes = [min(batch, replicates - start) for start in range(0, replicates, batch)]
        runs = [_run(planner, factor, _reweighted(data, random, size), size) for size in progress(sizes, "bootstrap")]
        drawn, small = np.hstack(runs), SmallStrata(partial(_run, planner, factor), _observed(data), batch)
        intervals = percentiles(
            drawn, small.quantiles(data.counts, outcomes, drawn.var(axis=1), uncertainty.confidence)
        )
    present = [symbol for symbol in free if symbol in factor.rows.columns]
    keys = zip(*[[data.levels[s.var][code] for code in factor.rows.columns[s].tolist()] for s in present], strict=True)
    found = dict(zip(keys if present else [()], zip(values, intervals, strict=True), strict=False))
    domains = [data.levels[symbol.var] for symbol in free]
    if math.prod(map(len, domains)) <= FULL_TABLE:
        zero = 0.0, (0.0, 0.0) if replicates else None
        places = [free.index(symbol) for symbol in present]
        return tuple([EstimateRow(at, *found.get(tuple([at[i] for i in places]), zero)) for at in product(*domains)])
    rest = [symbol for symbol in free if symbol not in present]
    require_rows(len(found) * math.prod(len(data.levels[symbol.var]) for symbol in rest), 5 * len(free))
    places = [[*present, *rest].index(symbol) for symbol in free]
    whole = ((key + more, found[key]) for key in found for more in product(*[data.levels[s.var] for s in rest]))
    return tuple(sorted([EstimateRow(tuple([at[i] for i in places]), *numbers) for at, numbers in whole]))


def _run(planner: Eliminator, factor: Factor, inputs: Mapping[Hashable, Floats], width: int) -> Floats:
    values = planner.plan.run(factor.slot, inputs)
    if not np.isfinite(values).all():
        raise DataError("On these data the formula divides by zero, so it has no value.")
    return np.broadcast_to(values, (len(values), width))


def _observed(data: CountedSources) -> dict[Hashable, Floats]:
    inputs: dict[Hashable, Floats] = {}
    for table, counts in data.counts.items():
        inputs["totals", table] = counts.totals[:, None]
        if counts.measure is not None:
            inputs["means", table] = counts.measure.means[:, None]
    return inputs


def _reweighted(data: CountedSources, random: np.random.Generator, width: int) -> dict[Hashable, Floats]:
    """Each observation's weight is multiplied by an exponential draw. A cell's total is then a gamma draw, exactly
    or, with unequal weights, in mean and variance; and its mean is close to normal."""
    inputs: dict[Hashable, Floats] = {}
    for table, counts in data.counts.items():
        scales, shape = (counts.squares / counts.totals)[:, None], (len(counts.totals), width)
        inputs["totals", table] = random.standard_gamma(counts.totals[:, None] / scales, shape) * scales
        if (measure := counts.measure) is not None:
            inputs["means", table] = random.normal(measure.means[:, None], np.sqrt(measure.variances)[:, None], shape)
    return inputs
