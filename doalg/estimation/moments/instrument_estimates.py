"""The estimate by instrumental variables, with an interval that holds however weak they are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Floats, Ints
from doalg.data.spellings import setting
from doalg.errors import DataError, QueryError, listed
from doalg.estimation.bootstrap import percentiles, progress, too_weak
from doalg.estimation.contrasts import Contrast, Linearised, linearised
from doalg.estimation.counting.plugin import require_symbols
from doalg.estimation.debiasing.stages import FEWEST_ROWS
from doalg.estimation.designs import Design
from doalg.estimation.learning.smoother import Smoother
from doalg.estimation.margins import ANYTHING, Span, bounded_row, over_denominator, sampling_assumptions, span_of
from doalg.estimation.moments import linear
from doalg.estimation.moments.contrast_columns import doses, outcome_of, weights_of, within_group
from doalg.estimation.moments.instrument_checks import disagreement, instrument_checks, instrument_notes
from doalg.estimation.moments.linear import LIML, TWO_STAGES
from doalg.estimation.pooling import Pool, pooled
from doalg.estimation.results import Estimated, Uncertainty
from doalg.estimation.samples import Sample
from doalg.estimation.sources import SampledLaw
from doalg.estimation.summaries import InstrumentChecks
from doalg.estimation.variances import Sampling
from doalg.expr.tree import Event, Literal, Term, bare

# The curves of this many instruments in the covariates are fitted. Those of the treatment and the outcome suffice.
_CURVED_INSTRUMENTS = 3


class _Means(NamedTuple):
    """The mean at each value, and the rows' shares of their errors, with the functions that were held fixed."""

    values: Floats
    influence: Floats
    slope: linear.Slope
    covariates: Floats
    notes: list[str]


def by_instrument(
    contrast: Contrast, design: Design, sources: Sequence[SampledLaw], uncertainty: Uncertainty
) -> Estimated:
    """It rests on a constant effect and not on a formula, so it has no other estimator."""
    x_name, y_name = contrast.treatment, contrast.outcome.var
    if contrast.among is not None:
        raise QueryError(f"An effect among those with one value of {x_name} needs a discrete treatment and adjustment.")
    if unset := [event.var for event in contrast.group if event.symbol]:
        raise QueryError(f"The method instrument takes one group at a time. Give its value, as in {unset[0]}=1.")
    read = Term(tuple(map(bare, [x_name, y_name, *design.covariates, *design.helpers])), contrast.group)
    pool = pooled(sources, read, (), uncertainty)
    treatment = pool.columns[x_name]
    symbols = tuple({arm for arm in contrast.arms.values() if arm.symbol})
    require_symbols(symbols, {x_name: treatment.levels})
    if symbols and treatment.codes is None:
        raise QueryError(f"{x_name} is continuous, so say at which values to set it, as in {x_name}=1.")
    free: list[tuple[Literal, ...]] = [(level,) for level in treatment.levels] if symbols else [()]
    settings = [{t: at[0] if arm.symbol else _literal(arm) for t, arm in contrast.arms.items()} for at in free]
    values = list(dict.fromkeys(value for chosen in settings for value in chosen.values()))
    unit = np.eye(len(values))

    def numbers(means: Floats) -> list[Linearised]:
        known = {value: (float(means[i]), unit[i]) for i, value in enumerate(values)}
        return [linearised(contrast.query, {t: known[value] for t, value in chosen.items()}) for chosen in settings]

    def fitted(pool: Pool) -> _Means:
        whole = Sample(dict(pool.columns), pool.size, pool.weights, [])
        return _two_stages(contrast, design, within_group(contrast, whole), values)

    used, sampling = pool.rows_of(0, read), Sampling(pool.units, pool.strata, uncertainty)
    means = fitted(pool)
    checks = _checks(contrast, design, pool, used, means, sampling)
    points = numbers(means.values)
    intervals: Sequence[Span | None] = [None] * len(points)
    if uncertainty.bootstrap != 0:
        for name in x_name, *design.helpers:
            sampling.require_several(pool.columns[name])
        spans, quantiles = [], []
        for value, gradient in points:
            shares = np.zeros((2, pool.size))
            shares[:, used] = (gradient + np.zeros(len(values))) @ means.influence, means.slope.denominator
            quantiles.append(sampling.quantile(shares[0]))
            spans.append(over_denominator(value, sampling.covariance(sampling.unshrunk(shares)), quantiles[-1]))
        if ANYTHING in spans:
            first_stage = f"The effect of {listed(design.helpers)} on {x_name} (F = {checks.first_stage_f:.1f})"
            mend = "Find a stronger instrument, or more rows, or ask for `bounds`."
            raise too_weak(first_stage, disagreement(checks, uncertainty.confidence) or mend)
        intervals = spans
    if uncertainty.bootstrap:
        random, rounds = np.random.default_rng(uncertainty.seed), progress(range(uncertainty.bootstrap), "bootstrap")
        refits = [[value for value, _ in numbers(fitted(pool.resampled(random)).values)] for _ in rounds]
        intervals = percentiles(np.array(refits).T, quantiles)
    span = span_of(contrast.query, pool.columns)
    rows = [bounded_row(at, p[0], interval, span) for at, p, interval in zip(free, points, intervals, strict=True)]
    noun = "instrument" if len(design.helpers) == 1 else "instruments"
    has_spare = len(design.helpers) > 1 or len(pool.columns[design.helpers[0]].levels) > 2
    method = f"{LIML if has_spare else TWO_STAGES} with the {noun} {listed(design.helpers, len(design.helpers))}"
    assumption = f"each unit of {x_name} adds the same to the mean of {y_name}, whatever the hidden causes are"
    if design.covariates:
        method += f", given {listed(design.covariates)}"
        assumption += f"; the means are smooth in {listed(design.covariates)}"
    assumptions = (f"{assumption}.", *sampling_assumptions(pool, uncertainty))
    variables = (x_name,) * len(symbols)
    return Estimated(
        variables,
        tuple(rows),
        method,
        len(used),
        uncertainty.confidence,
        assumptions,
        (*pool.notes, *means.notes, *instrument_notes(checks, uncertainty.confidence)),
        instruments=checks,
        conditioned_on=[pool.columns[name] for name in design.covariates],
    )


def _checks(
    contrast: Contrast, design: Design, pool: Pool, used: Ints, means: _Means, sampling: Sampling
) -> InstrumentChecks:
    def covariances(shares: Floats) -> Floats:
        padded = np.zeros((len(shares), pool.size))
        padded[:, used] = shares
        return sampling.covariance(padded)

    sample = Sample(dict(pool.columns), pool.size, pool.weights, []).take(used)
    freedom = None
    if sampling.uncertainty.design:
        freedom = len(np.unique(pool.units[used])) - len(np.unique(pool.strata[used]))
    return instrument_checks(
        outcome_of(contrast, sample),
        doses(sample.columns[contrast.treatment], ())[0],
        sample.features(design.helpers),
        means.covariates,
        weights_of(sample),
        means.slope.value,
        covariances,
        freedom,
    )


def _two_stages(contrast: Contrast, design: Design, sample: Sample, values: Sequence[Literal]) -> _Means:
    x, settings = doses(sample.columns[contrast.treatment], values)
    y, weights = outcome_of(contrast, sample), weights_of(sample)
    covariates, instruments = sample.features(design.covariates), sample.features(design.helpers)
    if sample.size < (least := max(FEWEST_ROWS, covariates.shape[1] + instruments.shape[1] + 3)):
        raise DataError(f"There are only {sample.size} observations, and this model needs at least {least}.")
    notes = [
        f"{setting(contrast.treatment, value)} lies outside the data, and there the model extrapolates."
        for value, at in zip(values, settings, strict=True)
        if not x.min() <= at <= x.max()
    ]
    inputs = [sample.columns[name] for name in design.covariates]
    if len(inputs) > 1 or any(column.codes is None for column in inputs):
        # An instrument is valid given its covariates, and not given just a line in them (Blandhol et al. 2022).
        curves = (Smoother(inputs, each, weights).fitted for each in (y, x, *instruments.T[:_CURVED_INSTRUMENTS]))
        covariates = linear.side_by_side(covariates, *curves)
    slope = linear.instrument_slope(y, x, instruments, covariates, weights)
    rest = y - slope.value * x
    influence = weights * (rest - weights @ rest) + np.outer(settings - weights @ x, slope.influence)
    return _Means(weights @ rest + slope.value * settings, influence, slope, covariates, notes)


def _literal(event: Event) -> Literal:
    assert event.value is not None
    return event.value
