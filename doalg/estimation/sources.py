"""Which table answers which term of a formula, and the counts that the terms need from each."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from doalg.data.columns import MISSING, Code
from doalg.data.counts import Counts, tally
from doalg.data.spellings import setting
from doalg.data.tables import Reading, Table
from doalg.errors import DataError, QueryError, listed
from doalg.expr.tree import Event, Expr, Literal, Sum, Term, Value
from doalg.expr.walk import own_events, places, terms
from doalg.identification.binding import DROP_OUT
from doalg.render.display import display


class SampledLaw(NamedTuple):
    """A table, and the distribution that it is a sample of. With no `law`, that is the observed one.

    `missing` lists "Y" or "Y=R": where the table lacks the indicator R_Y or R, the empty cells of Y define it.
    """

    table: Table
    law: Term | None = None
    missing: Sequence[str] = ()

    @property
    def constants(self) -> dict[str, Literal]:
        """The values that the law pins for all rows, and for which the table therefore needs no column."""
        events = () if self.law is None else self.law.given + self.law.do
        return {e.var: e.value for e in events if e.value is not None and not self.table.has(e.var)}

    @property
    def gaps(self) -> dict[str, str]:
        """The indicator of each variable in `missing`."""
        entries = (entry for entry in self.missing if entry != DROP_OUT)
        parts = ((entry, "", "") if self.table.has(entry) else entry.partition("=") for entry in entries)
        return {name.strip(): own.strip() or f"R_{name.strip()}" for name, _, own in parts}

    @property
    def indicators(self) -> dict[str, list[str]]:
        """The indicators that have no column, each with the variables that it shows."""
        found: dict[str, list[str]] = {}
        for name, indicator in self.gaps.items():
            if not self.table.has(indicator):
                found.setdefault(indicator, []).append(name)
        return found

    def has(self, name: str) -> bool:
        return self.table.has(name) or name in self.indicators

    def answers(self, term: Term) -> bool:
        """Whether the term is a margin or a conditional of the law."""
        if (law := self.law) is None:
            return not term.do
        pinned = {event for event in law.events if not event.symbol}
        if self.missing:
            # A term needs the indicators of its own variables alone.
            shown, used = _variables(law.of), _variables(term.events)
            gaps = {name: Event(own, value=1) for name, own in self.gaps.items() if name in shown}
            pinned -= {*gaps.values()}.intersection(law.of) - {own for name, own in gaps.items() if name in used}
        return (
            _variables(term.do) == _variables(law.do)
            and _variables(term.of) <= _variables(law.of)
            and _variables(law.given) <= _variables(term.given) <= _variables(law.given + law.of)
            and pinned <= set(term.events)
            and (not law.mean or (term.mean and len(term.given) == len(law.given)))
        )


def sources_of(
    tables: Sequence[tuple[Term | None, object]], names: Sequence[str], reading: Reading, missing: Sequence[str]
) -> list[SampledLaw]:
    """Laws that are given the very same table share its counts, and so its sampling error."""
    if missing and reading.drop_missing:
        raise QueryError("`missing` corrects for missing cells, and `drop_missing` would undo that. Keep one of them.")
    if both := [name for name in reading.continuous if name in reading.categorical]:
        raise QueryError(f"Both `categorical` and `continuous` name {listed(both)}. Keep one of them.", "continuous")
    opened: dict[Hashable, Table] = {}
    sources = []
    for law, table in tables:
        key = os.path.realpath(table) if isinstance(table, str | os.PathLike) else id(table)
        if key not in opened:
            opened[key] = Table(table, names, reading)
        sources.append(SampledLaw(opened[key], law, missing))
    for source in sources:
        for other in sources:
            if other.table is source.table and (unshared := source.constants.items() - other.constants.items()):
                raise DataError(
                    f"One table serves several distributions, and has no column {unshared.pop()[0]} to tell their "
                    "rows apart. Add that column, or give each distribution its own table."
                )
    return sources


def located(sources: Sequence[SampledLaw], term: Term) -> tuple[int, Term]:
    """The number of the table that answers a term, and the term as a plain conditional of that table's columns."""
    source = next((source for source in sources if source.answers(term)), None)
    if source is None or term.counterfactual or term.policies or term.star:
        laws = [display(source.law) for source in sources if source.law is not None]
        raise DataError(
            f"No table gives {display(term)}: there is data on {listed(laws) or 'the observed law'} alone. "
            'Identify the query first, and say what each table samples: {"P(M | do(X))": trial, "P(X, M)": survey}.'
        )
    constants = source.constants
    given = tuple(event for event in term.given + term.do if event.var not in constants)
    for event in given:
        if source.law is None and event.value in (0, 1) and not source.has(event.var):
            pin = event.var, event.value
            raise DataError(
                f"{source.table.absence(event.var)} If all the rows have {setting(*pin)}, give the table as "
                f'{{"P(… | {setting(*pin)})": table}}.'
            )
    return list(dict.fromkeys(each.table for each in sources)).index(source.table), Term(term.of, given, mean=term.mean)


def _variables(events: Iterable[Event]) -> set[str]:
    return {event.var for event in events}


class CountedSources:
    """The counts for some expressions, with one list of levels for each variable across all the tables."""

    def __init__(self, sources: Sequence[SampledLaw], exprs: Sequence[Expr], free: Iterable[Event] = ()) -> None:
        self._sources = sources
        self._tables = list(dict.fromkeys(source.table for source in sources))
        nodes = [node for expr in exprs for _, node in places(expr)]
        found = [self.located(node) for node in nodes if isinstance(node, Term)]
        valued = {node.of.var for node in nodes if isinstance(node, Value)}
        # A variable that is only summed against its own value may be continuous: that is a mean, too.
        strata = _variables(free).union(*[_variables(term.given) for _, term in found])
        strata |= {e.var for _, term in found for e in term.of if not e.symbol}
        # The rest, such as what a policy reads, are wanted only for their values.
        loose = [n.over if isinstance(n, Sum) else own_events(n) for n in nodes if not isinstance(n, Term)]
        others = _variables(free).union(*map(_variables, loose))
        others -= {event.var for _, term in found for event in (term.given if term.mean else term.events)}
        self.counts: dict[int, Counts] = {}
        self._categories: set[str] = set()
        for number, table in enumerate(self._tables):
            own = [term for place, term in found if place == number]
            keys = {event.var for term in own for event in (term.given if term.mean else term.events)}
            keys |= set(filter(table.has, others))
            others -= keys
            means = {term.of[0].var for term in own if term.mean}
            if keys or means:
                numbers = (means - keys) | (keys & valued - strata)
                self._categories |= keys - numbers
                self.counts[number] = self._count(table, keys - numbers, numbers, means - keys)
        self.levels = pooled_levels(counts.levels for counts in self.counts.values())
        self.counts = {number: _recoded(counts, self.levels) for number, counts in self.counts.items()}

    @property
    def notes(self) -> list[str]:
        return [note for counts in self.counts.values() for note in counts.notes]

    def covers(self, expr: Expr) -> bool:
        """Whether the first table, and it alone, has been counted over all that another expression needs."""
        return list(self.counts) == [0] and all(
            event.var in (counts.codes if term.mean and event in term.of else self._categories)
            for counts in self.counts.values()
            for term in terms(expr)
            for event in term.events
        )

    def located(self, term: Term) -> tuple[int, Term]:
        return located(self._sources, term)

    def _count(self, table: Table, categories: set[str], numbers: set[str], averaged: set[str]) -> Counts:
        source = next(source for source in self._sources if source.table is table)
        indicators = {indicator: names for indicator, names in source.indicators.items() if indicator in categories}
        categories = categories.difference(indicators).union(*indicators.values()) - numbers
        counts = tally(table, sorted(categories), sorted(numbers), averaged)
        codes = {
            indicator: np.all([counts.codes[name] != MISSING for name in names], axis=0).astype(np.intp)
            for indicator, names in indicators.items()
        }
        return replace(
            counts, levels={**counts.levels, **dict.fromkeys(codes, (0, 1))}, codes={**counts.codes, **codes}
        )


def pooled_levels(tables: Iterable[Mapping[str, Sequence[Literal]]]) -> dict[str, Sequence[Literal]]:
    pooled: dict[str, Sequence[Literal]] = {}
    for table in tables:
        for name, levels in table.items():
            known = pooled.get(name, ())
            if known and levels and isinstance(known[0], str) != isinstance(levels[0], str):
                raise DataError(
                    f"{name} is coded as {known[0]!r} in one table and as {levels[0]!r} in another. Code it one way."
                )
            labels = {level: level.label for level in known if isinstance(level, Code)}
            for level in levels if labels else ():
                if isinstance(level, Code) and labels.get(level, level.label).casefold() != level.label.casefold():
                    raise DataError(
                        f"{setting(name, level)} is labelled {labels[level]!r} in one table and {level.label!r} in "
                        "another. Code it one way."
                    )
            pooled[name] = sorted({*known, *levels}) if known else levels
    return pooled


def _recoded(counts: Counts, pooled: Mapping[str, Sequence[Literal]]) -> Counts:
    codes = dict(counts.codes)
    for name, levels in counts.levels.items():
        if len(levels) < len(pooled[name]):
            place = {level: i for i, level in enumerate(pooled[name])}
            codes[name] = np.array([*map(place.get, levels), MISSING], np.intp)[codes[name]]
    return replace(counts, levels=pooled, codes=codes)
