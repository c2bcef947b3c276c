"""The complete cases, weighted to stand for all the rows, so that any formula can be estimated as if without gaps.

The weights are fitted, so each model of them adds a summand to the influence function: its residual, times the
regression of the error that it weighs. Adding the summand's mean to the estimate is augmented inverse probability
weighting (Robins, Rotnitzky and Zhao 1994).
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from doalg.data.keys import Floats, Ints
from doalg.data.spellings import find_level, setting
from doalg.errors import DataError, PositivityError, listed
from doalg.estimation.debiasing.balancing import Classifier, mass_beyond
from doalg.estimation.debiasing.debiased import STRAY, ChainEstimate, Reweighting
from doalg.estimation.debiasing.gap_models import GapModels, OddsModel
from doalg.estimation.debiasing.overlap import Extrapolation, beyond_rows
from doalg.estimation.debiasing.stages import FEWEST_ROWS
from doalg.estimation.learning.learners import Learners
from doalg.estimation.pooling import Pool
from doalg.estimation.sources import SampledLaw, located
from doalg.expr.tree import Event, Events, Term, bare

# The most patterns of a group that are told apart at once, in summing over them all.
MOST_PATTERNS = 1024
_MEND = "Ask about a group in which every variable is sometimes seen."


class _Fitted(NamedTuple):
    """The `rows` are the seen ones and then the absent ones. `odds` has an entry for each of the pool's rows."""

    model: OddsModel
    inputs: tuple[str, ...]
    rows: Ints
    seen: int
    weights: Floats
    chances: Floats
    odds: Floats


class CompleteCases:
    """`pool` has the same rows. Those with gaps belong to no table in it, and the others have their weights."""

    def __init__(
        self,
        pool: Pool,
        sources: Sequence[SampledLaw],
        models: Sequence[GapModels],
        learners: Learners,
        classify: Classifier,
        checks: bool,
    ) -> None:
        self._all, self._learners, self._classify, self._checks = pool, learners, classify, checks
        self._beyond: list[Extrapolation] = []
        # Each fit, with the complete cases and the share of their weight that it has a part in.
        self._fits: list[tuple[_Fitted, list[int], Ints, Floats]] = []
        self.reweightings: list[Reweighting] = []
        tables, weights = pool.tables.copy(), pool.weights.copy()
        for own in models:
            table, term = located(sources, own.term)
            rows = pool.rows_of(table, Term((), term.given))
            self._require_marks(own, rows)
            complete = self._where(rows, own.seen)
            if len(complete) < FEWEST_ROWS:
                raise PositivityError(
                    f"Only {len(complete)} of the rows have {_settings(own.seen)}, and weighting them takes at least "
                    f"{FEWEST_ROWS}. Leave a variable with many gaps out of the analysis, if the graph allows that."
                )
            for group in own.groups:
                weights[complete] *= self._group_weights(group, rows, complete)
            tables[np.setdiff1d(rows, complete)] = ~table
            self.reweightings.append(self._reweighting(own, term, rows, complete, weights[complete]))
        self.pool = pool._replace(tables=tables, weights=weights)

    def _require_marks(self, own: GapModels, rows: Ints) -> None:
        """Many tables code an indicator the other way round."""
        columns, seen = self._all.columns, {event.var: event for event in own.seen}
        for name, indicator in own.whole.gaps.items():
            if name in columns and indicator in seen:
                marked = self._where(rows, (seen[indicator],))
                if columns[name].absent[marked].any() or not (len(marked) or columns[name].absent[rows].all()):
                    raise DataError(
                        f"{indicator} must be 1 where {name} is seen and 0 where it is missing, and it is not. Code it "
                        f"so, or leave the column out: the empty cells of {name} then give it."
                    )

    def _where(self, rows: Ints, events: Events, holding: bool = True) -> Ints:
        for event in events:
            column = self._all.columns[event.var]
            self._all.complete(rows, (bare(event.var),))
            rows = rows[(column.values[rows] == find_level(column.levels, event.value)) == holding]
        return rows

    def _group_weights(self, group: Sequence[OddsModel], rows: Ints, complete: Ints) -> Floats:
        first = len(self._fits)
        fits: list[_Fitted] = []
        subsets = [[i for i, other in enumerate(group) if set(other.absent) < set(model.absent)] for model in group]
        for model, lower in zip(group, subsets, strict=True):
            if len(group) > 1 and any(len(self._all.columns[e.var].levels) > 2 for e in model.absent):
                raise DataError(f"Odds ratios of {listed(e.var for e in model.absent)} need two values in each column.")
            fits.append(self._fitted(model, rows, [fits[i] for i in lower]))
        odds = {frozenset(fit.model.absent): fit.odds[complete] for fit in fits}
        total = _over_patterns(odds, frozenset())
        for fit, lower in zip(fits, subsets, strict=True):
            share = _over_patterns(odds, frozenset(fit.model.absent)) / total
            self._fits.append((fit, [first + i for i in lower], complete, share))
        return total

    def _fitted(self, model: OddsModel, everyone: Ints, lower: Sequence[_Fitted]) -> _Fitted:
        """The odds of the rows that lack all against those that lack none, once those have the lower odds ratios."""
        pool, rows = self._all, self._where(everyone, model.held)
        seen, absent = self._where(rows, model.absent), self._where(rows, model.absent, holding=False)
        tilted = pool.weights[seen] * np.prod([fit.odds[seen] for fit in lower], axis=0)
        rows, odds = np.concatenate([seen, absent]), np.zeros(pool.size)
        if not len(absent):
            return _Fitted(model, (), rows, len(seen), tilted, np.zeros(len(rows)), odds)
        if not tilted.any():
            raise PositivityError(
                f"Positivity fails: {listed(e.var for e in model.absent)} mark gaps together but not each alone, and "
                "their odds ratios need both."
            )
        # Each side keeps the weight of its own number of rows, which is what the learner's penalties go by.
        scale = tilted.sum() / pool.weights[seen].sum()
        weights = np.concatenate([tilted / scale, pool.weights[absent]])
        inputs = model.inputs if len(absent) >= FEWEST_ROWS else ()
        pool.complete(rows, tuple(map(bare, inputs)))
        labels = np.repeat([0.0, 1.0], [len(seen), len(absent)])
        fit = self._classify([pool.columns[name].take(rows) for name in inputs], labels, weights, rows)
        if self._checks and inputs:
            masses = pool.weights[rows] / pool.weights[everyone].sum()
            gap = mass_beyond(masses, 1 - fit.smooth, 1 - fit.smooth[: len(seen)], fit.strays)
            row = f"row with {_settings(model.absent)}"
            self._beyond += beyond_rows(gap, len(everyone), listed(inputs), row, _MEND)
        chances = fit.chances.clip(1e-12, 1 - 1e-12)
        odds[seen] = (chances / (1 - chances))[: len(seen)] / scale
        return _Fitted(model, inputs, rows, len(seen), weights, chances, odds)

    def _reweighting(self, own: GapModels, term: Term, rows: Ints, complete: Ints, weights: Floats) -> Reweighting:
        """For the diagnostics, in the inputs that every row has."""
        pool = self._all
        inputs = dict.fromkeys(name for group in own.groups for model in group for name in model.inputs)
        shown = tuple([name for name in inputs if not pool.columns[name].absent[rows].any()])
        pinned = Term((), (*(event for event in term.given if not event.symbol), *map(bare, shown)))
        weights, masses = weights / weights.sum(), pool.weights[rows] / pool.weights[rows].sum()
        return Reweighting(pinned, shown, (), complete, weights, weights, rows, masses, complete_cases=True)

    def corrected(self, estimate: ChainEstimate) -> ChainEstimate:
        """A row's share of the error is also the estimate's derivative in the logarithm of its weight."""
        shares, shift = estimate.shares.copy(), 0.0
        slopes = np.zeros((len(self._fits), len(shares)))
        for slope, (_, _, rows, part) in zip(slopes, self._fits, strict=True):
            slope[rows] = shares[rows] * part
        for (fit, lower, _, _), slope in zip(reversed(self._fits), slopes[::-1], strict=True):
            if fit.seen == len(fit.rows):
                continue
            seen, weights = fit.rows[: fit.seen], fit.weights[: fit.seen]
            target = np.divide(slope[seen], weights * fit.chances[: fit.seen], np.zeros(fit.seen), where=weights > 0)
            inputs = [self._all.columns[name] for name in fit.inputs]
            regression = self._learners.smoother([column.take(seen) for column in inputs], target, weights)
            expected = regression.predict([column.take(fit.rows) for column in inputs], len(fit.rows))
            errors = fit.weights * ((np.arange(len(fit.rows)) >= fit.seen) - fit.chances) * expected
            shares[fit.rows] += errors
            shift += float(errors.sum())
            for other in lower:
                slopes[other][seen] += errors[: fit.seen]
        reweightings = (*self.reweightings, *estimate.reweightings)
        # One row moves the estimate by about this much, times its share of the rows.
        spread = float(np.linalg.norm(shares) * np.sqrt(len(shares)))
        return estimate._replace(
            debiased=estimate.debiased + shift,
            shares=shares,
            reweightings=reweightings,
            notes=(*(each.note for each in self._beyond), *estimate.notes),
            bias=estimate.bias + STRAY * spread * max((each.share for each in self._beyond), default=0),
        )


def _settings(events: Events) -> str:
    return listed(setting(event.var, event.value) for event in events)


def _over_patterns(odds: Mapping[frozenset[Event], Floats], absent: frozenset[Event]) -> Floats:
    """The sum of the odds of the patterns that lack `absent`. An indicator is forgotten once no odds ratio reads it."""
    order = list(dict.fromkeys(event for events in odds for event in events))
    sums: dict[frozenset[Event], Floats | float] = {frozenset(): 1.0}
    for done, event in enumerate(order, 1):
        later = set(order[done:])
        needed = {other for events in odds if events & later for other in events}
        new: dict[frozenset[Event], Floats | float] = {}
        for gaps, total in sums.items():
            if event not in absent:
                new[gaps & needed] = new.get(gaps & needed, 0.0) + total
            gaps |= {event}
            factors = [ratio for events, ratio in odds.items() if event in events and events <= gaps]
            new[gaps & needed] = new.get(gaps & needed, 0.0) + total * np.prod(factors, axis=0)
        if len(sums := new) > MOST_PATTERNS:
            raise DataError(
                f"The gaps of {listed(e.var for e in order)} depend on one another in too many ways to model."
            )
    return np.asarray(sums[frozenset()])
