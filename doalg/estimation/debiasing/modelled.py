"""The debiased estimate of a formula, for any mix of discrete and continuous variables."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from doalg.data.keys import Floats
from doalg.errors import QueryError, listed
from doalg.estimation.bootstrap import percentiles, progress
from doalg.estimation.counting.plugin import arbitrary_note, labels, require_symbols
from doalg.estimation.debiasing.chain_intervals import ChainArithmetic, ChainErrors, widened
from doalg.estimation.debiasing.chains import MOST_CHAINS, Chains, ObstacleError
from doalg.estimation.debiasing.debiased import STRAY, ChainEstimate, Debiaser, Reweighting
from doalg.estimation.debiasing.free_values import grid_of, typical
from doalg.estimation.debiasing.stages import staged
from doalg.estimation.learning.learners import Learners
from doalg.estimation.margins import Span, bounded_row, sampling_assumptions, span_of
from doalg.estimation.pooling import Pool, pooled
from doalg.estimation.results import Estimated, Uncertainty
from doalg.estimation.sources import SampledLaw
from doalg.expr.products import written_out
from doalg.expr.tree import Bridge, Event, Expr, Formula, Product
from doalg.expr.walk import free_symbols, substitute

if TYPE_CHECKING:
    from doalg.estimation.debiasing.gap_models import GapModels

SPLITS = 3
# For each chain, its estimate in each split.
_Fits = list[list[ChainEstimate]]
_STRAYS = f"where a model extrapolates, it is off by at most {STRAY} standard deviations. The interval allows for that."


class Modelling(NamedTuple):
    """`part` is "regression" or "weighting" for that half of the estimator alone.

    Formulas that are estimated with the same `learners` share their fits.
    """

    learners: Learners
    part: str = "doubly-robust"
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
    def inputs(self) -> list[str]:
        """The variables that some model reads."""
        return list(dict.fromkeys(name for each in self.reweightings for name in (*each.doses, *each.covariates)))


class _Fitter:
    """Fits the `chains` of one estimate: to its pool, and again to each bootstrap sample of that."""

    def __init__(
        self, chains: Chains, sources: Sequence[SampledLaw], modelling: Modelling, pool: Pool, seed: int
    ) -> None:
        self._chains, self._sources, self._modelling, self._seed = chains, sources, modelling, seed
        self.random = np.random.default_rng(seed)
        # Which of the chains are probabilities. The slopes of a bridge come after the chains.
        self.chances = [all(pool.columns[each.var].binary for each in chain.values) for chain in chains.found.values()]
        self.chances += [False] * len(chains.slopes)

    def fitted(self, pool: Pool, learners: Learners, splits: int, checks: bool, weighs: bool) -> _Fits:
        if not self._modelling.gaps:
            return self._without_gaps(pool, learners, splits, checks, weighs)
        from doalg.estimation.debiasing.complete_cases import CompleteCases

        classify = Debiaser(pool, learners, self.random, checks, weighs).classified
        complete = CompleteCases(pool, self._sources, self._modelling.gaps, learners, classify, checks)
        fits = self._without_gaps(complete.pool, learners, splits, checks, weighs)
        return [[*map(complete.corrected, each)] for each in fits]

    def _without_gaps(self, pool: Pool, learners: Learners, splits: int, checks: bool, weighs: bool) -> _Fits:
        chains, modelling = self._chains, self._modelling
        debiasers = [Debiaser(pool, learners, self.random, checks, weighs) for _ in range(splits)]
        laid = (staged(chain, self._sources, pool, modelling.policies, self._seed) for chain in chains.found.values())
        fits = [[debiaser(stages) for debiaser in debiasers] for stages in laid]
        slopes = modelling.slopes(list(chains.slopes), pool, learners) if modelling.slopes else []
        return fits + [[slope] * splits for slope in slopes]

    def arithmetic(self, fits: _Fits, part: str) -> ChainArithmetic:
        """At the chains' means over the splits, by one `part` of the estimator or by both."""
        field = "debiased" if part == "doubly-robust" else part
        values = np.array([np.mean([getattr(fit, field) for fit in splits]) for splits in fits])
        keys = [*self._chains.found, *self._chains.slopes]
        return ChainArithmetic(keys, np.where(self.chances, values.clip(0, 1), values))

    def points(self, exprs: Sequence[Expr], fits: _Fits) -> list[float]:
        return [value for value, _ in map(self.arithmetic(fits, self._modelling.part).linearised, exprs)]

    def replicates(self, exprs: Sequence[Expr], pool: Pool, count: int) -> Floats:
        """For each of `exprs`, its estimates in `count` bootstrap samples."""
        modelling, found = self._modelling, []
        for _ in progress(range(count), "bootstrap"):
            learners = Learners(modelling.learners.outcome, modelling.learners.propensity)
            fits = self.fitted(pool.resampled(self.random), learners, 1, False, modelling.part != "regression")
            found.append(self.points(exprs, fits))
        return np.array(found).T


def modelled(
    formula: Formula, query: Expr, sources: Sequence[SampledLaw], modelling: Modelling, uncertainty: Uncertainty
) -> Estimated:
    """`formula` equals `query`, whose form says what values are possible."""
    learners, expr = modelling.learners, written_out(formula)
    symbols = tuple(dict.fromkeys([*formula.free, *free_symbols(expr)]))
    pool = pooled(sources, Product((expr, *(each.term for each in modelling.gaps))), symbols, uncertainty)
    require_symbols(symbols, pool.levels)
    arbitrary = {symbol: typical(pool.columns[symbol.var]) for symbol in symbols if symbol in formula.any_value}
    free = [symbol for symbol in symbols if symbol not in arbitrary]
    grids = [grid_of(symbol, pool.columns[symbol.var], query) for symbol in free]
    if math.prod(map(len, grids)) > MOST_CHAINS:
        raise ObstacleError(f"A model gives at most {MOST_CHAINS} numbers at once. Say which values you mean.")
    cases, chains = list(product(*grids)), Chains(pool.levels)
    settings = [arbitrary | dict(zip(free, case, strict=True)) for case in cases]
    exprs = [chains.arithmetic(substitute(expr, {s: Event(s.var, value=v) for s, v in at.items()})) for at in settings]

    fitter = _Fitter(chains, sources, modelling, pool, uncertainty.seed)
    # The regressions' estimate needs no weights. Its interval and its check of overlap do.
    weighed = modelling.part != "regression" or uncertainty.bootstrap != 0 or bool(modelling.gaps)
    fits = fitter.fitted(pool, learners, SPLITS if learners.given else 1, True, weighed)
    reweightings = tuple([each for splits in fits for each in splits[0].reweightings])
    doses = list(dict.fromkeys(name for each in reweightings for name in each.doses))
    if doses and modelling.part == "weighting":
        raise QueryError(f'Weighting needs a discrete treatment, and {doses[0]} is continuous. Use "doubly-robust".')
    debiased = fitter.arithmetic(fits, "doubly-robust" if weighed else "regression")
    errors, points = ChainErrors(exprs, debiased, fits, pool, uncertainty), fitter.points(exprs, fits)
    notes = [*pool.notes, *(note for splits in fits for note in splits[0].notes)]
    intervals: Sequence[Span | None] = [None] * len(cases)
    if uncertainty.bootstrap is None:
        if is_band := any(symbol.var not in pool.levels for symbol in free):
            notes.append("The intervals make a band: they hold at all these values at once.")
        spans = errors.intervals(query, fitter.chances, fitter.random if is_band else None)
        shifts = [point - value for point, value in zip(points, errors.values, strict=True)]
        intervals = [*map(widened, spans, errors.values, errors.biases, shifts)]
    elif uncertainty.bootstrap:
        # What has no interval by its influence function has none by the bootstrap.
        errors.intervals(query, fitter.chances, None)
        replicates = fitter.replicates(exprs, pool, uncertainty.bootstrap)
        intervals = [*map(widened, percentiles(replicates, errors.quantiles()), points, errors.biases)]

    span = span_of(query, pool.columns)
    rows = tuple([bounded_row(*each, span) for each in zip(cases, points, intervals, strict=True)])
    if arbitrary:
        notes.append(arbitrary_note(arbitrary))
    workings = Workings(pool, errors.influence if weighed else np.empty((0, pool.size)), reweightings, weighed)
    if not weighed and workings.inputs:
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


def _method(modelling: Modelling, learners: Learners) -> str:
    halves = {"regression": "regression", "weighting": "inverse propensity weighting"}
    name = halves.get(modelling.part, "doubly robust")
    return f"cross-fitted {name}" if learners.given else name


def _gap_assumptions(models: Sequence["GapModels"], learners: Learners) -> list[str]:
    if not any(model.inputs for own in models for group in own.groups for model in group):
        return []
    learnt = "smooth in" if learners.propensity is None else f"as {type(learners.propensity).__name__} learns it from"
    return [f"the chance that a value is missing is {learnt} its causes."]


def _assumptions(modelling: Modelling, workings: Workings, doses: Sequence[str]) -> list[str]:
    if not workings.inputs:
        return []

    def learnt(learner: Any) -> str:
        return "smooth" if learner is None else f"as {type(learner).__name__} learns them"

    given = f"given {listed(workings.inputs)}"
    means = f"the means are {learnt(modelling.learners.outcome)}"
    chances = f"the propensities are {learnt(modelling.learners.propensity)}"
    if doses:
        return [f"{given}, {means}. At one value of {listed(doses)}, the interval is that of the smoothed curve."]
    if modelling.part != "doubly-robust":
        return [f"{given}, {means if modelling.part == 'regression' else chances}."]
    return [f"{given}, {means}, or {chances} (for the interval, both)."]
