"""The debiased estimate of a formula, for any mix of discrete and continuous variables."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from doalg.data.columns import MISSING
from doalg.data.keys import Floats
from doalg.data.spellings import setting
from doalg.errors import QueryError, listed
from doalg.estimation.bootstrap import percentiles, progress
from doalg.estimation.counting.plugin import labels, require_symbols
from doalg.estimation.debiasing.balancing import in_hole
from doalg.estimation.debiasing.chain_intervals import ChainArithmetic, ChainErrors, widened
from doalg.estimation.debiasing.chains import MOST_CHAINS, Chains, MeanChain, ObstacleError
from doalg.estimation.debiasing.debiased import STRAY, ChainEstimate, Debiaser, Reweighting
from doalg.estimation.debiasing.stages import staged
from doalg.estimation.learning.learners import Learners
from doalg.estimation.margins import (
    Span,
    bounded_row,
    sampling_assumptions,
    span_of,
)
from doalg.estimation.pooling import Pool, pooled
from doalg.estimation.results import Estimated, Uncertainty
from doalg.estimation.samples import Variate
from doalg.estimation.sources import SampledLaw
from doalg.expr.products import written_out
from doalg.expr.tree import Bridge, Event, Expr, Formula, Literal, Product, Term
from doalg.expr.walk import free_symbols, substitute, terms

if TYPE_CHECKING:
    from doalg.estimation.debiasing.gap_models import GapModels

SPLITS = 3
CURVE_POINTS = 15
_STRAYS = f"where a model extrapolates, it is off by at most {STRAY} standard deviations. The interval allows for that."


class Modelling(NamedTuple):
    """`part` is "regression" or "weighting" for that half of the estimator alone."""

    part: str = "doubly-robust"
    learner: Any = None
    propensity: Any = None
    policies: Mapping[str, object] = {}
    # With these, the formula is one for data without gaps, and is estimated from weighted complete cases.
    gaps: Sequence["GapModels"] = ()
    # Estimates the bridges in the formula, each of which then stands for a slope.
    slopes: Callable[[Sequence[Bridge], Pool, Learners], list[ChainEstimate]] | None = None


class Workings(NamedTuple):
    """What diagnostics need. `influence` has a row for each row of the result, and a column for each of the pool's.

    Its entries are shares of the estimate's error, which for independent rows has their sum of squares as variance.
    Unless the rows were `weighed`, it is empty, and the reweightings only name the terms and their covariates.
    """

    pool: Pool
    influence: Floats
    reweightings: tuple[Reweighting, ...]
    weighed: bool

    @property
    def coding(self) -> dict[str, str]:
        """How each covariate entered the models."""
        names = dict.fromkeys(name for each in self.reweightings for name in (*each.doses, *each.covariates))
        columns = [self.pool.columns[name] for name in names]
        return {c.name: "continuous" if c.codes is None else f"{len(c.levels)} categories" for c in columns}


def modelled(
    formula: Formula, query: Expr, sources: Sequence[SampledLaw], modelling: Modelling, uncertainty: Uncertainty
) -> Estimated:
    """`formula` equals `query`, whose form says what values are possible."""
    learners = Learners(modelling.learner, modelling.propensity)
    expr = written_out(formula)
    symbols = tuple(dict.fromkeys([*formula.free, *free_symbols(expr)]))
    pool = pooled(sources, Product((expr, *(each.term for each in modelling.gaps))), symbols, uncertainty)
    require_symbols(symbols, pool.levels)
    arbitrary = {symbol: _typical(pool.columns[symbol.var]) for symbol in symbols if symbol in formula.any_value}
    free = [symbol for symbol in symbols if symbol not in arbitrary]
    grids = [_grid(symbol, pool.columns[symbol.var], query) for symbol in free]
    if math.prod(map(len, grids)) > MOST_CHAINS:
        raise ObstacleError(f"A model gives at most {MOST_CHAINS} numbers at once. Say which values you mean.")
    cases, chains = list(product(*grids)), Chains(pool.levels)
    settings = [arbitrary | dict(zip(free, case, strict=True)) for case in cases]
    exprs = [chains.arithmetic(substitute(expr, {s: Event(s.var, value=v) for s, v in at.items()})) for at in settings]
    keys = [*chains.found, *chains.slopes]
    chances = [_is_chance(chain, pool) for chain in chains.found.values()] + [False] * len(chains.slopes)
    random, span = np.random.default_rng(uncertainty.seed), span_of(query, pool.columns)

    def fitted(pool: Pool, learners: Learners, splits: int, checks: bool, weighs: bool) -> list[list[ChainEstimate]]:
        """For each chain, its estimate in each split."""
        if not modelling.gaps:
            return of_chains(pool, learners, splits, checks, weighs)
        from doalg.estimation.debiasing.complete_cases import CompleteCases

        classify = Debiaser(pool, learners, random, checks, weighs).classified
        complete = CompleteCases(pool, sources, modelling.gaps, learners, classify)
        return [[*map(complete.corrected, each)] for each in of_chains(complete.pool, learners, splits, checks, weighs)]

    def of_chains(pool: Pool, learners: Learners, splits: int, checks: bool, weighs: bool) -> list[list[ChainEstimate]]:
        debiasers = [Debiaser(pool, learners, random, checks, weighs) for _ in range(splits)]
        laid = (staged(chain, sources, pool, modelling.policies, uncertainty.seed) for chain in chains.found.values())
        fits = [[debiaser(stages) for debiaser in debiasers] for stages in laid]
        slopes = modelling.slopes(list(chains.slopes), pool, learners) if modelling.slopes else []
        return fits + [[slope] * splits for slope in slopes]

    def means(fits: list[list[ChainEstimate]], part: str) -> Floats:
        field = "debiased" if part == "doubly-robust" else part
        values = np.array([np.mean([getattr(fit, field) for fit in splits]) for splits in fits])
        return np.where(chances, values.clip(0, 1), values)

    def numbers(values: Floats) -> list[float]:
        return [value for value, _ in map(ChainArithmetic(keys, values).linearised, exprs)]

    # The regressions' estimate needs no weights. Its interval and its check of overlap do.
    by_weights = modelling.part != "regression"
    weighed = by_weights or uncertainty.bootstrap != 0 or bool(modelling.gaps)
    fits = fitted(pool, learners, SPLITS if learners.given else 1, True, weighed)
    reweightings = tuple([each for splits in fits for each in splits[0].reweightings])
    doses = list(dict.fromkeys(name for each in reweightings for name in each.doses))
    if doses and modelling.part == "weighting":
        raise QueryError(f'Weighting needs a discrete treatment, and {doses[0]} is continuous. Use "doubly-robust".')
    debiased = ChainArithmetic(keys, means(fits, "doubly-robust" if weighed else "regression"))
    errors, points = ChainErrors(exprs, debiased, fits, pool, uncertainty), numbers(means(fits, modelling.part))
    notes = [*pool.notes, *(note for splits in fits for note in splits[0].notes)]
    intervals: Sequence[Span | None] = [None] * len(cases)
    if uncertainty.bootstrap is None:
        if is_band := any(symbol.var not in pool.levels for symbol in free):
            notes.append("The intervals make a band: they hold at all these values at once.")
        spans = errors.intervals(query, chances, random if is_band else None)
        shifts = [point - value for point, value in zip(points, errors.values, strict=True)]
        intervals = [*map(widened, spans, errors.values, errors.biases, shifts)]
    elif uncertainty.bootstrap:
        # What has no interval by its influence function has none by the bootstrap.
        errors.intervals(query, chances, None)
        refits = []
        for _ in progress(range(uncertainty.bootstrap), "bootstrap"):
            unfitted = Learners(modelling.learner, modelling.propensity)
            again = fitted(pool.resampled(random), unfitted, 1, False, by_weights)
            refits.append(numbers(means(again, modelling.part)))
        intervals = [*map(widened, percentiles(np.array(refits).T, errors.quantiles()), points, errors.biases)]
    rows = tuple([bounded_row(*each, span) for each in zip(cases, points, intervals, strict=True)])
    if arbitrary:
        where = ", ".join(setting(symbol.var, value) for symbol, value in arbitrary.items())
        notes.append(f"The formula holds at any value of some variables, and was evaluated at {where}.")
    workings = Workings(pool, errors.influence if weighed else np.empty((0, pool.size)), reweightings, weighed)
    if not weighed and workings.coding:
        notes.append("No weights were fitted, so overlap was not measured. For that, leave `bootstrap` out.")
    return Estimated(
        labels(free),
        rows,
        _method(modelling, learners),
        pool.size,
        uncertainty.confidence,
        (
            *_assumptions(modelling, workings, doses),
            *_gap_assumptions(modelling.gaps, learners),
            *([_STRAYS] if uncertainty.bootstrap != 0 and any(errors.biases) else []),
            *sampling_assumptions(pool, uncertainty),
        ),
        tuple(dict.fromkeys(notes)),
        workings=workings,
    )


def _is_chance(chain: MeanChain, pool: Pool) -> bool:
    return all(pool.columns[symbol.var].binary for symbol in chain.values)


def _typical(column: Variate) -> Literal:
    if column.codes is None:
        return float(f"{np.nanmedian(column.values):.6g}")
    return column.levels[int(np.bincount(column.codes[column.codes != MISSING]).argmax())]


def _grid(symbol: Event, column: Variate, query: Expr) -> Sequence[Literal]:
    """Every category, or round values across the middle nine tenths of a continuous variable."""
    if column.codes is not None:
        return column.levels
    if any(
        isinstance(term, Term) and not term.mean and symbol in [e.within(()) for e in term.of] for term in terms(query)
    ):
        name = column.name
        raise ObstacleError(
            f"{name} is continuous, so it has a density, which is not estimated. Ask for its mean, as in "
            f"E[{name} | …], or name it in `categorical`."
        )
    low, high = np.nanquantile(column.values, [0.05, 0.95])
    if low == high:
        return [float(low)]
    unit = 10 ** math.floor(math.log10((high - low) / CURVE_POINTS))
    step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) <= CURVE_POINTS * 1.3)
    grid = [float(f"{i * step:.12g}") for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
    grid = np.array(grid)[~in_hole(column.values[~column.absent], np.array(grid))].tolist()
    return [int(value) if value.is_integer() else value for value in grid]


def _method(modelling: Modelling, learners: Learners) -> str:
    name = {"regression": "regression", "weighting": "inverse propensity weighting"}.get(
        modelling.part, "doubly robust"
    )
    return f"cross-fitted {name}" if learners.given else name


def _gap_assumptions(models: Sequence["GapModels"], learners: Learners) -> list[str]:
    if not any(model.inputs for own in models for group in own.groups for model in group):
        return []
    learnt = "smooth in" if learners.propensity is None else f"as {type(learners.propensity).__name__} learns it from"
    return [f"the chance of each gap is {learnt} its causes."]


def _assumptions(modelling: Modelling, workings: Workings, doses: Sequence[str]) -> list[str]:
    if not workings.coding:
        return []

    def learnt(learner: Any) -> str:
        return "smooth" if learner is None else f"as {type(learner).__name__} learns them"

    given = f"given {listed(workings.coding)}"
    means, chances = (
        f"the means are {learnt(modelling.learner)}",
        f"the propensities are {learnt(modelling.propensity)}",
    )
    if doses:
        return [f"{given}, {means}. At one value of {listed(doses)}, the interval is that of the smoothed curve."]
    if modelling.part != "doubly-robust":
        return [f"{given}, {means if modelling.part == 'regression' else chances}."]
    return [f"{given}, {means}, or {chances} (for the interval, both)."]
