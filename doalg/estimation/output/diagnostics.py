"""What an estimate rests on: how its covariates were coded, and the size, overlap and balance of its weighted rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import TextWrapper

import numpy as np

from doalg.data.keys import Floats
from doalg.data.spellings import setting
from doalg.estimation.output.comparisons import Comparison, comparisons_of, covariates_of
from doalg.estimation.results import Estimated, aligned
from doalg.estimation.samples import Variate
from doalg.estimation.summaries import Balance, Coding, DiagnosticsSummary, Weighting

# The estimate's own text, and the plot, have this many weightings.
_BRIEF = 4


class Diagnostics(DiagnosticsSummary):
    """Checks on an estimate.

    `covariates` says how each was coded. `weightings` has an entry for each set of rows that is weighted to stand for a
    population.
    """

    def brief(self) -> list[str]:
        """A few lines for the estimate's own text."""
        if not self.covariates:
            return []
        shown = [self.weightings[i] for i in least_effective(self.weightings)]
        rest = len(self.weightings) - len(shown)
        more = [f"… and {rest:,} more with larger effective sizes, which `diagnostics` has."] if rest else []
        return [*self._codings(), *_weights_table(shown), *more]

    def _codings(self) -> list[str]:
        groups: dict[str, list[str]] = {}
        for covariate in self.covariates:
            groups.setdefault(covariate.coding, []).append(covariate.name)
        wrapper = TextWrapper(120, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
        lines = [wrapper.fill(f"Covariates, {coding}: {', '.join(names)}.") for coding, names in groups.items()]
        return lines or ["Covariates: none."]

    def __str__(self) -> str:
        lines = [*self._codings(), *_weights_table(self.weightings)]
        for weighting in self.weightings:
            cells = [[each.covariate, _signed(each.before), _signed(each.after)] for each in weighting.balance]
            if cells:
                lines += ["", f"Balance of {_rows(weighting)}, in standard deviations from the population:"]
                lines += aligned(["covariate", "before", "after"], cells, len(cells))
        return "\n".join(lines)

    __repr__ = __str__


def least_effective(weightings: Sequence[Weighting]) -> list[int]:
    """The places, in order, of the few that have the fewest effective rows."""
    return sorted(sorted(range(len(weightings)), key=lambda i: weightings[i].effective_size)[:_BRIEF])


def _rows(weighting: Weighting) -> str:
    return "all the rows" if weighting.rows == "all" else f"the rows with {weighting.rows}"


def _signed(value: float) -> str:
    return f"{round(value, 2) + 0:+.2f}"


def _weights_table(weightings: Sequence[Weighting]) -> list[str]:
    def imbalance(balance: Sequence[Balance]) -> str:
        if not balance:
            return ""
        return f"{max(abs(each.after) for each in balance):.2f}, from {max(abs(each.before) for each in balance):.2f}"

    header = ["rows", "number", "effective", "heaviest", "overlap", "worst imbalance"]
    cells = [
        [
            each.rows,
            f"{each.observations:,}",
            f"{each.effective_size:,.0f}",
            f"{each.largest_weight:.1f}×",
            "" if each.overlap is None else f"{each.overlap:.0%}",
            imbalance(each.balance),
        ]
        for each in weightings
    ]
    return aligned(header, cells, len(cells)) if cells else []


def diagnosed(result: Estimated) -> Diagnostics:
    source = result.workings or result.tabulation
    return Diagnostics(
        covariates=tuple(map(_coding, result.conditioned_on if source is None else covariates_of(source))),
        weightings=tuple([weighting for weighting, _ in weighed(result)]),
    )


def weighed(result: Estimated) -> list[tuple[Weighting, Comparison]]:
    """Two means often rest on the same rows under the same weights, which are listed once."""
    source = result.workings or result.tabulation
    comparisons = [] if source is None else comparisons_of(source)
    found = [(_weighting(each), each) for each in comparisons if each.after.sum() > 0]
    distinct = dict(found)
    labels = _told_apart(list(distinct.values()))
    return [
        (weighting._replace(rows=label), comparison._replace(label=label))
        for (weighting, comparison), label in zip(distinct.items(), labels, strict=True)
    ]


def _told_apart(comparisons: Sequence[Comparison]) -> list[str]:
    """The same rows may be weighted twice, as in mediation. The labels then name what else is balanced, or count."""
    shared: dict[str, set[str]] = {}
    for each in comparisons:
        names = {column.name for column in each.columns}
        shared[each.label] = shared.get(each.label, names) & names
    labels, uses = [], Counter[str]()
    for each in comparisons:
        further = [column.name for column in each.columns if column.name not in shared[each.label]]
        label = f"{each.label} (balancing {further[0]} too)" if len(further) == 1 else each.label
        uses[label] += 1
        labels.append(label if uses[label] == 1 else f"{label} (weighting {uses[label]})")
    return labels


def _coding(column: Variate) -> Coding:
    if column.codes is None:
        return Coding(column.name, "continuous", ())
    count = len(column.levels)
    return Coding(column.name, "1 category" if count == 1 else f"{count:,} categories", tuple(column.levels))


def _weighting(comparison: Comparison) -> Weighting:
    before, after, masses = (each / each.sum() for each in (comparison.before, comparison.after, comparison.masses))
    own, weighted = (np.bincount(comparison.units, each) for each in (before, after))
    each_row = weighted / comparison.sizes
    return Weighting(
        comparison.label,
        comparison.observations,
        float(1 / (weighted @ each_row)),
        float(np.abs(each_row).max() * comparison.observations),
        None if comparison.dosed else float(np.minimum(own, weighted.clip(0) / weighted.clip(0).sum()).sum()),
        tuple(
            [
                balance
                for column, target in zip(comparison.columns, comparison.target, strict=True)
                for balance in _balance(column, before, after, target, masses)
            ]
        ),
    )


def _balance(column: Variate, before: Floats, after: Floats, target: Variate, masses: Floats) -> Iterator[Balance]:
    """Standardised differences of means, on one scale before and after. A category's mean is its share."""
    if column.codes is None:
        labels = [column.name]
        means = [np.array([w @ c.values]) for w, c in ((before, column), (after, column), (masses, target))]
        variances = [
            np.array([w @ (c.values - mean) ** 2])
            for w, c, mean in ((before, column, means[0]), (masses, target, means[2]))
        ]
    else:
        # Of two categories, one says it all.
        first = int(len(column.levels) == 2)
        labels = [setting(column.name, level) for level in column.levels[first:]]
        means = [
            np.bincount(c.values, w, len(column.levels))[first:]
            for w, c in ((before, column), (after, column), (masses, target))
        ]
        variances = [mean * (1 - mean) for mean in (means[0], means[2])]
    scales = np.sqrt(((variances[0] + variances[1]) / 2).clip(0))
    for label, plain, weighted, wanted, scale in zip(labels, *means, scales, strict=True):
        if scale > 1e-7 * abs(wanted):
            yield Balance(label, float((plain - wanted) / scale), float((weighted - wanted) / scale))
