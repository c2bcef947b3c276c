"""Testing a graph that says why cells are missing.

Leaving out the rows that lack Y conditions on its indicator, which can open a path. So each test uses the rows that
have its own variables, and is made only if the graph implies the independence among those rows (Tu et al. 2019).
"""

from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np

from doalg.criteria.separators import Separators
from doalg.data.column_checks import dropped_rows, missing_cells
from doalg.data.keys import Bools
from doalg.data.spellings import level_of
from doalg.data.tables import Table
from doalg.errors import about
from doalg.estimation.samples import Sample, Variate, load
from doalg.graph.diagram import Diagram
from doalg.identification.binding import indicators_in


def indicators_of(graph: Diagram, table: Table, missing: Sequence[str]) -> dict[str, str]:
    """The indicator of each variable in `missing`, and of each other one that has empty cells and a node R_NAME."""
    with about("missing"):
        found = indicators_in(graph, missing)
    for name in graph.observed:
        explained = name not in found and f"R_{name}" in graph.index and table.has(name)
        if explained and table.has_empty_cells(name):
            found[name] = f"R_{name}"
    return found


def with_gaps(table: Table, names: Sequence[str], indicators: Mapping[str, str]) -> Sample:
    """Every row, with a column for each indicator that is 1 where its variables are seen. Other gaps are as usual."""
    whole = copy(table)
    whole.reading = table.reading._replace(drop_missing=False)
    unwritten = {indicator for indicator in indicators.values() if not table.has(indicator)}
    sample = load(whole, sorted({*names, *indicators, *indicators.values()} - unwritten), complete=False)
    for indicator in sorted(unwritten):
        shown = [name for name in indicators if indicators[name] == indicator]
        sample.columns[indicator] = sample.indicator(indicator, shown)
    unexplained = np.zeros(sample.size, bool)
    for name, column in sample.columns.items():
        absent = column.absent & _seen(sample.columns[indicators[name]]) if name in indicators else column.absent
        if absent.any() and not table.reading.drop_missing:
            raise missing_cells(name, int(absent.sum()))
        unexplained |= absent
    notes = sample.notes + dropped_rows(int(unexplained.sum()))
    return sample.take(np.flatnonzero(~unexplained))._replace(notes=notes)


def _seen(indicator: Variate) -> Bools:
    return np.asarray(indicator.values == level_of(indicator.name, indicator.levels, 1))


def complete_rows(sample: Sample, names: Sequence[str], indicators: Mapping[str, str]) -> Sample:
    """These columns, in the rows where all of them are seen."""
    seen = np.ones(sample.size, bool)
    for name in indicators.keys() & names:
        seen &= _seen(sample.columns[indicators[name]])
    return sample._replace(columns={name: sample.columns[name] for name in names}).take(np.flatnonzero(seen))


def testable_given(
    graph: Diagram, first: str, second: str, given: tuple[str, ...], indicators: Mapping[str, str]
) -> tuple[str, ...] | None:
    """`given` if it still separates the two among the complete rows; or else a set without gaps that does; or None."""
    ends = graph.numbers(first), graph.numbers(second)

    def fixed(*names: str) -> set[str]:
        return {indicators[name] for name in names if name in indicators} | set(graph.selected)

    held = fixed(first, second, *given)
    if not {first, second} & held and graph.open_path(*ends, graph.numbers(held.union(given))) is None:
        return given
    if {first, second} & (held := fixed(first, second)):
        return None
    question = Separators(graph, *ends, held, indicators.keys() - {first, second} - held)
    question.allowed |= graph.numbers(held)
    found = question.find()
    return None if found is None else tuple([name for name in found if name not in held])
