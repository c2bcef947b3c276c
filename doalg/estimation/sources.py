"""Which table answers which term of a formula."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from doalg.data.columns import Code
from doalg.data.spellings import setting
from doalg.data.tables import Reading, Table
from doalg.errors import DataError, QueryError, listed
from doalg.expr.tree import Event, Literal, Term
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
            shown, used = names_of(law.of), names_of(term.events)
            gaps = {name: Event(own, value=1) for name, own in self.gaps.items() if name in shown}
            pinned -= {*gaps.values()}.intersection(law.of) - {own for name, own in gaps.items() if name in used}
        return (
            names_of(term.do) == names_of(law.do)
            and names_of(term.of) <= names_of(law.of)
            and names_of(law.given) <= names_of(term.given) <= names_of(law.given + law.of)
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


def names_of(events: Iterable[Event]) -> set[str]:
    return {event.var for event in events}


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
