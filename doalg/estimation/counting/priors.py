"""What keeps the plug-in's interval honest where an outcome is rare: no events in forty is not certainty."""

import math
from copy import copy
from dataclasses import replace

import numpy as np

from doalg.data.columns import MISSING
from doalg.data.counts import Counts
from doalg.data.keys import grouped
from doalg.estimation.counting.counted import CountedSources
from doalg.expr.tree import Formula
from doalg.expr.walk import bodies, terms

RARE = 10
MOST_OUTCOMES = 16


def lists_a_law(counts: Counts) -> bool:
    """Whether the table lists each combination of values with its weight, so that its rows are no sample."""
    return bool(not np.ptp(counts.sizes) and np.ptp(counts.totals))


def outcomes_of(formula: Formula) -> set[str]:
    """The variables that no term conditions on. The others make the strata."""
    every = [term for body in bodies(formula) for term in terms(body)]
    return {e.var for term in every for e in term.of} - {e.var for term in every for e in term.given + term.do}


def with_prior(data: CountedSources, outcomes: set[str]) -> CountedSources | None:
    """The counts with a fraction of a row for each value of the outcomes in each stratum, if some value is rare.

    The fractions come to two rows in all. For a binary outcome in two arms, that is Jeffreys' prior in each.
    """
    padded = copy(data)
    padded.levels, padded.counts = dict(data.levels), dict(data.counts)
    for table, counts in data.counts.items():
        names = sorted(outcomes.intersection(counts.codes))
        if not names or counts.measure is not None or lists_a_law(counts):
            continue
        codes = dict(counts.codes)
        for name in names:
            if len(data.counts) == 1 and list(levels := data.levels[name]) in ([0], [1]):
                padded.levels[name] = (0, 1)
                codes[name] = np.where(codes[name] == MISSING, MISSING, int(levels[0]))
        if (found := _padded(replace(counts, levels=padded.levels, codes=codes), names)) is not None:
            padded.counts[table] = found
    return None if all(padded.counts[table] is counts for table, counts in data.counts.items()) else padded


def _padded(counts: Counts, outcomes: list[str]) -> Counts | None:
    shape = [len(counts.levels[name]) for name in outcomes]
    seen = np.flatnonzero(np.all([counts.codes[name] != MISSING for name in outcomes], axis=0))
    if not 1 < (width := math.prod(shape)) <= MOST_OUTCOMES or not len(seen):
        return None
    others = [codes[seen] + 1 for name, codes in counts.codes.items() if name not in outcomes]
    members = seen[grouped(others, len(seen))[1]]
    if len(seen) == len(members) * width and counts.sizes[seen].min() >= RARE:
        return None
    extra = {name: codes[members].repeat(width) for name, codes in counts.codes.items()}
    extra |= dict(zip(outcomes, np.unravel_index(np.tile(np.arange(width), len(members)), shape), strict=True))
    codes = {name: np.concatenate([counts.codes[name], extra[name]]) for name in counts.codes}
    share, added = min(1, 2 / len(members)) / width, len(members) * width
    cells, firsts = grouped([column + 1 for column in codes.values()], len(counts.sizes) + added)
    weight = counts.squares.sum() / counts.totals.sum()
    sizes, totals, squares = (
        np.bincount(cells, np.concatenate([sums, np.full(added, share * weight**power)])).astype(float)
        for power, sums in enumerate([counts.sizes, counts.totals, counts.squares])
    )
    codes = {name: column[firsts] for name, column in codes.items()}
    return replace(counts, codes=codes, sizes=sizes, totals=totals, squares=squares)
