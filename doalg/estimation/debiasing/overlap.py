"""Positivity and overlap: where a stage's rows do not reach the population, which is noted or refused."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Bools, Floats
from doalg.data.spellings import setting
from doalg.errors import PositivityError, listed
from doalg.estimation.debiasing.balancing import cells_of
from doalg.estimation.debiasing.stages import Stage
from doalg.estimation.learning.smoother import Smoother
from doalg.estimation.samples import Variate

# Shares of a population that the rows do not reach, over what chance would put there.
REFUSED_GAP, NOTED_GAP = 0.25, 0.05
# A smaller share is noted too, down to this one, if it stands for so many rows that it is no thin tail.
LEAST_GAP, MANY = 0.01, 100
# Shares of all the weight that one row has, among more than FEW rows.
REFUSED_WEIGHT, NOTED_WEIGHT, FEW = 0.5, 0.1, 50
# A combination of categories is not empty by chance if its share of the population would give it this many rows.
EXPECTED = 10
# A dose is as good as fixed by its covariates if they leave this share of its variance.
UNEXPLAINED = 0.01
# No row is near a dose if none is within this share of the range of the middle eight tenths.
HOLE = 0.15
_MEND = "Ask about a group in which every treatment occurs, or about the effect on the treated."


class Extrapolation(NamedTuple):
    """A `share` of the population that no row is like, and the `note` that says which."""

    share: float
    note: str


def extrapolations(stage: Stage, masses: Floats, gap: float) -> list[Extrapolation]:
    """Refuse to extrapolate to a category, or to a large part of the population, that none of the rows is like."""
    found = []
    for symbol in stage.inputs if masses.any() else ():
        own, wanted = stage.own.columns[symbol], stage.wanted.columns[symbol]
        if own.codes is None or wanted.codes is None:
            if symbol in stage.doses or any(symbol == policy.of for policy in stage.link.policies):
                found += _beyond_range(own, wanted, masses)
            continue
        shares = np.bincount(wanted.codes, masses / masses.sum(), len(own.levels))
        shares *= np.bincount(own.codes, minlength=len(own.levels)) == 0
        if not shares.any():
            continue
        cell = ", ".join(filter(None, [stage.where, setting(own.name, own.levels[int(shares.argmax())])]))
        if shares.sum() > NOTED_GAP:
            smooth = "" if own.numbers is None else f", or name {own.name} in `continuous`"
            raise PositivityError(
                f"Positivity fails: no row has {cell}. Merge categories, or ask about a group in which every "
                f"treatment occurs{smooth}."
            )
        where = f"For such categories of {own.name}, {shares.sum():.1%} of the population,"
        found.append(Extrapolation(float(shares.sum()), f"No row has {cell}. {where} the model extrapolates."))
    _require_combinations(stage, masses)
    names = listed(dict.fromkeys(symbol.var for symbol in stage.inputs))
    return found + beyond_rows(gap, stage.wanted.size, names, f"row{_having(stage)}", _MEND)


def beyond_rows(gap: float, size: int, names: str, row: str, mend: str) -> list[Extrapolation]:
    """`gap` is the share of a population, of which there are `size` rows, that no such `row` is like in `names`."""
    words = f"in {names}, {gap:.0%} of the population or more lies beyond every {row}"
    if gap > REFUSED_GAP:
        raise PositivityError(f"Positivity fails: {words}. {mend}")
    if gap <= min(NOTED_GAP, max(LEAST_GAP, MANY / size)):
        return []
    return [Extrapolation(gap, f"Overlap is poor: {words}, and there the model extrapolates.")]


def _beyond_range(own: Variate, wanted: Variate, masses: Floats) -> list[Extrapolation]:
    low, high = own.values.min(), own.values.max()
    outside = (wanted.values < low) | (wanted.values > high)
    if masses[outside].sum() > REFUSED_GAP * masses.sum():
        raise PositivityError(
            f"Positivity fails: {own.name}={wanted.values[outside][0]:g} lies outside the data. Ask about values from "
            f"{low:g} to {high:g}."
        )
    if masses[hole := in_hole(own.values, wanted.values)].sum() > REFUSED_GAP * masses.sum():
        asked = wanted.values[hole][0]
        before, after = own.values[own.values < asked].max(), own.values[own.values > asked].min()
        raise PositivityError(
            f"Positivity fails: {own.name}={asked:g} lies in a gap in the data, from {before:g} to {after:g}. Ask "
            "about values on either side of it."
        )
    if not (outside | hole).any():
        return []
    share = float(masses[outside | hole].sum() / masses.sum())
    return [Extrapolation(share, f"Some values of {own.name} lie outside the data, and there the model extrapolates.")]


def in_hole(values: Floats, asked: Floats) -> Bools:
    """Which of the asked values lie amid a good many others, and yet far from them all.

    A column with few values is continuous only because the user says so, and so wants the gaps filled.
    """
    if len(distinct := np.unique(values)) <= 2 * FEW:
        return np.zeros(len(asked), bool)
    low, high = np.quantile(values, [0.1, 0.9])
    after = distinct.searchsorted(asked).clip(1, len(distinct) - 1)
    distances = np.minimum(asked - distinct[after - 1], distinct[after] - asked)
    return np.asarray((low < asked) & (asked < high) & (distances > HOLE * (high - low)))


def _require_combinations(stage: Stage, masses: Floats) -> None:
    """Each category may occur in the rows, although a common combination of them never does."""
    symbols = tuple([symbol for symbol in stage.inputs if stage.own.columns[symbol].codes is not None])
    if len(symbols) < 2 or not masses.any():
        return
    own, size = stage.own.inputs(symbols), stage.own.size
    cells = cells_of(stage, symbols)
    shares = np.bincount(cells[size:], masses / masses.sum(), cells.max() + 1)
    shares[cells[:size]] = 0
    if shares[shares * size >= EXPECTED * min(column.repeats for column in own)].sum() > NOTED_GAP:
        member = np.argmax(cells[size:] == shares.argmax())
        values = [setting(c.name, c.levels[c.values[member]]) for c in stage.wanted.inputs(symbols)]
        raise PositivityError(
            f"Positivity fails: no row has {', '.join(filter(None, [stage.where, *values]))}. Merge categories, or "
            "ask about a group in which every treatment occurs."
        )


def doses_out_of_reach(
    stage: Stage, masses: Floats, fit: Callable[[Sequence[Variate], Floats, Floats], Smoother]
) -> list[Extrapolation]:
    """A dose within the range of all the rows may be far from any that rows with the same covariates get."""
    found = []
    for dose in stage.doses if len(stage.inputs) > 1 and masses.any() else ():
        others = tuple([symbol for symbol in stage.inputs if symbol != dose])
        given = stage.own.columns[dose].values
        usual = fit(stage.own.inputs(others), given, stage.own.weights)
        seen, asked = (
            points.columns[dose].values - usual.predict(points.inputs(others), points.size)
            for points in (stage.own, stage.wanted)
        )
        share = float(masses[(asked < seen.min()) | (asked > seen.max())].sum() / masses.sum())
        if share <= REFUSED_GAP:
            continue
        names = listed(symbol.var for symbol in others)
        if seen.var() < UNEXPLAINED * given.var():
            raise PositivityError(
                f"Positivity fails: {dose.var} is all but fixed by {names}, so the data cannot tell their effects "
                f"apart. That takes rows in which {dose.var} varies while they do not."
            )
        note = (
            f"Overlap is poor: given {names}, over a quarter of the population gets no {dose.var} near a value that "
            "was asked for, and there the model extrapolates."
        )
        found.append(Extrapolation(share, note))
    return found


def weight_notes(stage: Stage, weights: Floats, by_learner: bool) -> list[str]:
    """Refuse weights that leave the estimate to one row."""
    sizes = np.abs(weights)
    if stage.own.size <= FEW or not stage.inputs or not sizes.any():
        return []
    heaviest = sizes.max() / sizes.sum()
    words = f"one of the {stage.own.size:,} rows{_having(stage)} has {heaviest:.0%} of their weight"
    if heaviest > REFUSED_WEIGHT or (
        by_learner and (sizes / stage.own.weights > 1e6 * np.median(sizes[sizes > 0])).any()
    ):
        if by_learner:
            raise PositivityError(
                f"The weights are too wild to trust: {words}. The propensity learner gives next to no chance to what "
                "happened. Make it smoother, as with min_samples_leaf=50, or leave `propensity` out."
            )
        raise PositivityError(f"The weights are too wild to trust: {words}. {_MEND}")
    return [f"Overlap is poor: {words}."] if heaviest > NOTED_WEIGHT else []


def _having(stage: Stage) -> str:
    return f" with {stage.where}" if stage.where else ""
