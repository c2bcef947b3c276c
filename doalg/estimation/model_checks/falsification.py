"""Tests of the independences that a graph implies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Literal

import numpy as np

from doalg import limits
from doalg.api.graph import as_graph
from doalg.api.posing import missing_in
from doalg.criteria.implications import independences
from doalg.data.column_checks import ContinuousError
from doalg.data.counts import Counts, tally
from doalg.data.keys import Floats, Ints, grouped
from doalg.data.tables import Reading, Table
from doalg.errors import listed
from doalg.estimation.bootstrap import progress
from doalg.estimation.margins import holm
from doalg.estimation.model_checks.dependence import Residuals, chi_square_tail, residual_test
from doalg.estimation.model_checks.gaps import complete_rows, indicators_of, testable_given, with_gaps
from doalg.estimation.results import aligned, require_share
from doalg.estimation.samples import Sample, load
from doalg.estimation.summaries import Check, FalsificationSummary
from doalg.graph.closing import representative
from doalg.graph.diagram import Diagram, Names, listed_names
from doalg.records import Json

STRATIFIED, RESIDUAL, UNTESTABLE = "chi-square", "residual", "none"
IMPLICATIONS = 20_000
# One cell adds this much to a chi-square statistic about once in 500 times.
_OUTLYING = 10
# A residual test whose adjusted p-value may be below this is made again, with a costlier fit.
_SUSPECT = 0.2

_Statement = tuple[str, str, tuple[str, ...]]


@dataclass(frozen=True, repr=False)
class Falsification:
    """The tests of a graph against a table.

    Attributes:
        checks: The tests, worst first.
        alpha: The risk of refuting a true graph, for all the tests together.
        notes: Remarks and warnings.
    """

    checks: tuple[Check, ...]
    alpha: float
    notes: tuple[str, ...] = ()

    @property
    def failed(self) -> tuple[Check, ...]:
        """The tests that fail at that level."""
        return tuple([check for check in self.checks if check.adjusted is not None and check.adjusted <= self.alpha])

    @property
    def status(self) -> Literal["refuted", "not refuted", "untested"]:
        """It is "untested" if the graph implies nothing, or the data hold no comparison to make."""
        tested = any(check.p_value is not None for check in self.checks)
        if not tested:
            return "untested"
        return "refuted" if self.failed else "not refuted"

    def summary(self) -> FalsificationSummary:
        return FalsificationSummary(status=self.status, alpha=self.alpha, checks=self.checks, notes=self.notes)

    def to_json(self) -> Json:
        """The tests as plain values."""
        return self.summary().to_json()

    def __str__(self) -> str:
        notes = [f"Note: {note}" for note in self.notes]
        if not self.checks:
            return "\n".join(["Untested: the graph implies no independence among the observed variables.", *notes])
        failed, tested = len(self.failed), sum(check.p_value is not None for check in self.checks)
        verdict = f"{self.status.capitalize()}: {failed} of {tested} tests fail at the level {self.alpha:g}."
        # An implication may have many long names, so it comes last, where it pushes nothing off the screen.
        cells = (
            [check.test, *_p_values(check), "fails" if rank < failed else "", str(check)]
            for rank, check in enumerate(self.checks)
        )
        table = aligned(["test", "p", "adjusted p", "", "implication"], cells, len(self.checks))
        return "\n".join([verdict, *table, *notes])

    __repr__ = __str__


def _p_values(check: Check) -> list[str]:
    if check.p_value is None:
        return ["hidden by missing cells" if check.test == UNTESTABLE else "too few rows", ""]
    return [f"{check.p_value:.3g}", f"{check.adjusted:.3g}"]


def falsify(
    graph: object,
    table: object,
    *,
    alpha: float = 0.05,
    counts: str | None = None,
    categorical: Names = (),
    continuous: Names = (),
    missing: Names = (),
    drop_missing: bool = False,
) -> Falsification:
    """Test a graph against a table, with one implied independence for each pair of nodes that some set separates.

    `alpha` is the risk of refuting a true graph, for all the tests together.
    """
    require_share("alpha", alpha, 0.05, "alpha")
    graph = representative(as_graph(graph))
    found = list(islice(independences(graph), IMPLICATIONS + 1))
    limits.require(len(found), IMPLICATIONS, "or more implications to test")
    reading = Reading(None, counts, tuple(listed_names(categorical)), tuple(listed_names(continuous)), drop_missing)
    opened = Table(table, graph.nodes, reading)
    indicators = indicators_of(graph, opened, missing_in(graph, missing))
    statements = [(first[0], second[0], given) for first, second, given in found]
    if not statements:
        return Falsification((), alpha, opened.lacking_notes(graph))
    checks, notes = _among_seen(graph, statements, opened, indicators) if indicators else _among_all(statements, opened)
    if any(check.test == RESIDUAL for check in checks):
        notes.append("A residual test takes the means to be smooth in the conditions, above all where they interact.")
    lacking = opened.lacking_notes(graph.marked(latent={*graph.latent, *indicators.values()}) if indicators else graph)
    return Falsification(_ranked(checks), alpha, (*notes, *lacking))


def _names_in(statements: Sequence[_Statement]) -> list[str]:
    return sorted({name for first, second, given in statements for name in (first, second, *given)})


def _among_all(statements: Sequence[_Statement], table: Table) -> tuple[list[Check], list[str]]:
    names = _names_in(statements)
    data: Counts | Sample
    try:
        data = tally(table, names)
        data.require_complete(names)
    except ContinuousError:
        data = _shuffled(load(table, names))
    return _checks(statements, repeat(data, len(statements))), list(data.notes)


def _among_seen(
    graph: Diagram, statements: Sequence[_Statement], table: Table, indicators: Mapping[str, str]
) -> tuple[list[Check], list[str]]:
    testable, hidden = [], []
    for first, second, given in statements:
        if (instead := testable_given(graph, first, second, given, indicators)) is None:
            hidden.append(Check(first, second, given, UNTESTABLE, None))
        else:
            testable.append((first, second, instead))
    sample = _shuffled(with_gaps(table, _names_in(testable), indicators))
    rows = (complete_rows(sample, [first, second, *given], indicators) for first, second, given in testable)
    checks = _checks(testable, rows)
    notes = [
        *sample.notes,
        f"The graph says why {listed(indicators)} may be missing. Each test uses the rows that have its variables, and "
        "is made only if the graph implies the independence among those rows.",
    ]
    return checks + hidden, notes


def _checks(statements: Sequence[_Statement], rows: Iterable[Counts | Sample]) -> list[Check]:
    """Each statement is tested on its own `rows`."""
    checks, passed, last = [], 0, None
    alone: dict[str, Residuals] = {}
    for statement, data in zip(progress(statements, "tests"), rows, strict=True):
        if data is not last:
            last, alone = data, {}
        # Holm's adjustment multiplies a small p-value by more than the number of those that are large.
        test, p_value = _tested(data, statement, _SUSPECT / (passed + 1), alone)
        passed += p_value is not None and p_value > _SUSPECT
        checks.append(Check(*statement, test, p_value))
    return checks


def _ranked(checks: Sequence[Check]) -> tuple[Check, ...]:
    tested = sorted([(check.p_value, check) for check in checks if check.p_value is not None])
    adjusted = holm([p for p, _ in tested])
    ranked = [check._replace(adjusted=float(p)) for (_, check), p in zip(tested, adjusted, strict=True)]
    return *ranked, *[check for check in checks if check.p_value is None]


def _shuffled(sample: Sample) -> Sample:
    """The rows in an order that says nothing of their values, and is the same however the table was sorted."""
    order = np.lexsort([column.values for column in sample.columns.values()])
    return sample.take(order[np.random.default_rng(0).permutation(sample.size)])


def _tested(
    data: Counts | Sample, statement: _Statement, suspect: float, alone: dict[str, Residuals]
) -> tuple[str, float | None]:
    names = *statement[:2], *statement[2]
    if isinstance(data, Counts):
        return STRATIFIED, _stratified([data.codes[name] for name in names], data.sizes)
    codes = [found for name in names if (found := data.columns[name].codes) is not None]
    if len(codes) == len(names):
        return STRATIFIED, _stratified(codes, np.ones(data.size)) if data.size else None
    first, second, *given = (data.columns[name] for name in names)
    return RESIDUAL, residual_test(first, second, given, suspect, alone)


def pearson(codes: Sequence[Ints], sizes: Floats) -> tuple[float, float, float]:
    """Pearson's statistic for the first two columns, summed over the strata of the rest, with its exact mean and
    variance given each stratum's margins (Haldane 1940, in the form of Dawson 1954).

    The textbook's degrees of freedom are far off where strata are thin, as they mostly are.
    """
    strata = grouped(codes[2:], len(sizes))[0]
    n = np.bincount(strata, sizes)
    margins, kinds, unevenness = [], [], []
    for column in codes[:2]:
        groups, members = grouped([strata, column], len(sizes))
        totals = np.bincount(groups, sizes)
        margins.append(totals[groups])
        kinds.append(np.bincount(strata[members]))
        unevenness.append(n * np.bincount(strata[members], 1 / totals) - kinds[-1] ** 2)
    groups, members = grouped([strata, *codes[:2]], len(sizes))
    seen = np.bincount(groups, sizes).astype(float)
    expected = (margins[0] * margins[1] / n[strata])[members]
    statistic = np.bincount(strata[members], seen**2 / expected - _overstated(seen, expected)) - n
    useful = (n > 3) & (kinds[0] > 1) & (kinds[1] > 1)
    n, r, c = n[useful], kinds[0][useful], kinds[1][useful]
    sigma, tau = (each[useful] / (n - 2) for each in unevenness)
    nu, mu = (r - 1) * (n - r) / (n - 1), (c - 1) * (n - c) / (n - 1)
    variance = 2 * n / (n - 3) * (nu - sigma) * (mu - tau) + n**2 / (n - 1) * sigma * tau
    return float(statistic[useful].sum()), float((n * (r - 1) * (c - 1) / (n - 1)).sum()), float(variance.sum())


def _overstated(seen: Floats, expected: Floats) -> Floats:
    """By how much Pearson's term overstates a coincidence in a cell that is expected to be all but empty.

    Two or three rows there make a huge term, far more often than a chi-square tail allows. The deviance is fair.
    """
    deviance = 2 * (seen * np.log(seen / expected) - seen + expected)
    excess = (seen - expected) ** 2 / expected - np.maximum(deviance, _OUTLYING)
    return np.where((seen > 1) & (expected < 1), excess.clip(0), 0)


def _stratified(codes: Sequence[Ints], sizes: Floats) -> float | None:
    statistic, mean, variance = pearson(codes, sizes)
    return None if variance < 1e-9 else chi_square_tail(2 * mean * statistic / variance, 2 * mean**2 / variance)
