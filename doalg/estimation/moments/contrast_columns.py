"""A contrast's outcome and treatment as arrays, for the estimators that are linear in the treatment."""

from collections.abc import Sequence

import numpy as np

from doalg.data.column_checks import require_numbers
from doalg.data.keys import Floats
from doalg.data.spellings import level_of, setting
from doalg.errors import PositivityError, QueryError
from doalg.estimation.contrasts import Contrast
from doalg.estimation.samples import Sample, Variate
from doalg.expr.tree import Literal


def _has(column: Variate, value: Literal | None) -> Floats:
    if column.codes is None:
        raise QueryError(f"{column.name} is continuous, so {setting(column.name, value)} picks out next to no rows.")
    return np.equal(column.codes, level_of(column.name, column.levels, value)).astype(float)


def within_group(contrast: Contrast, sample: Sample) -> Sample:
    if not contrast.group:
        return sample
    rows = np.flatnonzero(np.all([_has(sample.columns[e.var], e.value) for e in contrast.group], axis=0))
    if not len(rows):
        raise PositivityError(f"No row has {', '.join(setting(e.var, e.value) for e in contrast.group)}.")
    return sample.take(rows)


def outcome_of(contrast: Contrast, sample: Sample) -> Floats:
    column = sample.columns[contrast.outcome.var]
    if contrast.outcome.value is not None:
        return _has(column, contrast.outcome.value)
    require_numbers(column.name, column.levels)
    assert column.numbers is not None
    return column.numbers


def weights_of(sample: Sample) -> Floats:
    weights = sample.weights
    return np.full(sample.size, 1 / sample.size) if weights is None else weights / float(weights.sum())


def doses(treatment: Variate, values: Sequence[Literal]) -> tuple[Floats, Floats]:
    """The treatment as numbers, and some of its values on the same scale."""
    worded = treatment.numbers is None or any(isinstance(value, str) for value in values)
    if worded and len(treatment.levels) == 2:
        places = [level_of(treatment.name, treatment.levels, value) for value in values]
        return _has(treatment, treatment.levels[1]), np.array(places, float)
    if worded or treatment.numbers is None:
        raise QueryError(f"This method is linear in {treatment.name}, which must be a number or have two categories.")
    return treatment.numbers, np.array(values, float)
