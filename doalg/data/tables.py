"""One view of every kind of table: frames, lazy frames, files, and columns written out in Python or JSON."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from doalg.data.columns import MISSING, Column, TableReader, joined, mixed_column
from doalg.data.dataframes import collected, column_of, written_out
from doalg.data.files import opened_file
from doalg.data.keys import grouped
from doalg.data.names import column_for, folded
from doalg.data.spellings import answers_as_numbers, find_level, level_text
from doalg.disk import Upload
from doalg.errors import DataError, QueryError, listed, propose
from doalg.graph.diagram import Diagram
from doalg.hypotheses import Hypothesis, declared
from doalg.render.text import name_text

_COUNT_NAMES = {"n", "count", "counts", "freq", "frequency", "weight", "weights", "wt"}
# A table of counts has at most so many columns and rows, and at least one in so many of their combinations.
_MOST_CROSSED, _MOST_COMBINATIONS, _SPARSEST = 12, 5000, 4


class Reading(NamedTuple):
    """How to read a table. A row stands for `counts` observations, each with the sampling weight `weights`."""

    weights: str | None = None
    counts: str | None = None
    categorical: tuple[str, ...] = ()
    continuous: tuple[str, ...] = ()
    drop_missing: bool = False
    binary: tuple[str, ...] = ()

    def under(self, hypotheses: Sequence[Hypothesis]) -> "Reading":
        """With the domains that a problem assumes."""
        continuous, two_valued = (sorted(declared(hypotheses, kind)) for kind in ("continuous", "binary"))
        for names, kind, option in (continuous, "continuous", "categorical"), (two_valued, "binary", "continuous"):
            if both := [name for name in names if name in getattr(self, option)]:
                message = f"{kind}({name_text(both[0])}) is assumed, and `{option}` names it too. Keep one of them."
                raise QueryError(message, option)
        return self._replace(continuous=(*self.continuous, *continuous), binary=tuple(two_valued))

    @property
    def multipliers(self) -> list[str]:
        return [name for name in (self.weights, self.counts) if name is not None]


class Table:
    """A table whose columns are found by the names of variables. `names` are all that may be asked for."""

    def __init__(self, source: object, names: Iterable[str], reading: Reading) -> None:
        if not all(isinstance(name, str) for name in reading.multipliers):
            raise DataError("`weights` and `counts` take the name of a column. Add the numbers to the table as one.")
        self.reading = reading
        self.label = str(source) if isinstance(source, str | PathLike | Upload) else "the table"
        self._names = [*names, *reading.multipliers]
        self._notes: list[str] = []
        # A lazy frame of Narwhals, where the table has an engine of its own to count its rows.
        self.lazy: Any = None
        self._reader = self._opened(source)
        self._loaded: dict[str, Column] = {}
        self._derived: dict[str, tuple[str, Callable[[Column], Column]]] = {}
        self._columns = [column for column in self._reader.header if isinstance(column, str) and column]
        for name in (*reading.categorical, *reading.continuous):
            if name not in self._names and not self.has(name):
                raise DataError(f"{name} is not a variable. {propose(name, self._names)}")
        for name in reading.multipliers:
            if not self.has(name):
                raise DataError(f"There is no column {name} in {self.label}. {propose(name, self._columns)}")
        for name in filter(self.has, reading.binary):
            self._require_binary(name)
        if (counts := self._unmentioned_counts()) and self._lists_combinations(counts):
            raise DataError(
                f"Each combination of values comes once in {self.label}, beside the column {counts}, so its rows are "
                f"no sample. Name {counts} in `counts` or, for shares, in `weights`.",
                "counts",
            )

    def _unmentioned_counts(self) -> str | None:
        """A column whose name says that it holds counts or weights, if none was named."""
        names = set() if self.reading.multipliers else _COUNT_NAMES - set(map(folded, self._names))
        return next((column for column in self._columns if folded(column) in names), None)

    def _lists_combinations(self, counts: str) -> bool:
        """Whether no two rows are alike but for unequal `counts`, though the other columns have few combinations."""
        if self.lazy is not None or not 1 < len(self._columns) <= _MOST_CROSSED:
            return False
        try:
            numbers = next(iter(self._reader.read({counts: None})))[0].numbers()
            if numbers is None or len(numbers) > _MOST_COMBINATIONS or len(set(numbers.tolist())) < 2:
                return False
            others = next(iter(self._reader.read({name: None for name in self._columns if name != counts})))
            levels, codes = zip(*(column.encoded() for column in others), strict=True)
        except DataError:
            # A column that cannot be read is one that no count was made by.
            return False
        rows, sizes = len(numbers), [len(each) for each in levels]
        is_crossed = max(sizes) < rows and math.prod(sizes) <= _SPARSEST * rows
        return is_crossed and len(grouped([each + 1 for each in codes], rows)[1]) == rows

    def _require_binary(self, name: str) -> None:
        levels, _ = self.columns([name])[name].encoded()
        if others := [level for level in answers_as_numbers(levels) if find_level([0, 1], level) is None]:
            found = f"{len(levels):,} different values" if others[2:] else f"the value {level_text(others[0])}"
            raise DataError(
                f"binary({name_text(name)}) is assumed, but in {self.label} it has {found}. "
                "Code it as 0 and 1, or drop the assumption.",
                "assume",
                name,
            )

    def derive(self, name: str, var: str, function: Callable[[Column], Column]) -> None:
        """Add a column that is a function of another, row by row. An engine knows nothing of it."""
        self._derived[name] = var, function
        self.lazy = None

    def _origin(self, name: str) -> str:
        return self._derived[name][0] if name in self._derived else name

    def has(self, name: str) -> bool:
        return column_for(self._origin(name), self._columns, self._names) is not None

    def has_empty_cells(self, name: str) -> bool:
        return MISSING in self.columns([name])[name].encoded()[1]

    def lacking_notes(self, graph: Diagram) -> tuple[str, ...]:
        """A note on the measured nodes that have no column, for a result that did without them."""
        known = set(map(folded, self._columns))
        measured = [name for name in graph.observed if name not in self._derived]
        absent = [name for name in measured if folded(name) not in known and name not in graph.selected]
        words = f"There is no column for {listed(absent)}, and the result does without. Mark what was not measured"
        return (f"{words} in the graph: {name_text(absent[0])} [latent].",) if absent else ()

    def batches(self, names: Collection[str]) -> Iterator[dict[str, Column]]:
        """The columns of these variables and of the multipliers, in one run of rows or more."""
        derived = {name: self._derived[name] for name in names if name in self._derived}
        for batch in self._stored(list(map(self._origin, names))):
            batch = batch | {name: function(batch[var]) for name, (var, function) in derived.items()}
            yield {name: batch[name] for name in [*names, *self.reading.multipliers]}

    def _stored(self, names: Collection[str]) -> Iterator[dict[str, Column]]:
        columns = self._matched([*names, *self.reading.multipliers])
        if columns.keys() <= self._loaded.keys():
            yield {name: self._loaded[name] for name in columns}
            return
        declared = dict.fromkeys(self.reading.categorical, True) | dict.fromkeys(self.reading.continuous, False)
        read, runs = self._reader.read({column: declared.get(name) for name, column in columns.items()}), 0
        for found in read:
            batch = dict(zip(columns, found, strict=True))
            runs += 1
            # A caller may stop early, as counting does at a continuous column, and a model then needs the same rows.
            if isinstance(read, list) and len(read) == 1:
                self._loaded |= batch
            yield batch
        if runs == 1:
            self._loaded |= batch

    def columns(self, names: Collection[str]) -> dict[str, Column]:
        """Every row of these variables and of the multipliers, in memory."""
        batches = list(self.batches(names))
        return {name: joined(name, [batch[name] for batch in batches]) for name in batches[0]}

    def engine(self, names: Collection[str]) -> Any:
        """Those columns of the `lazy` frame."""
        columns = self._matched([*names, *self.reading.multipliers])
        frame = _selected(self.lazy, columns.values())
        renamed = {column: name for name, column in columns.items() if name != column}
        return frame.rename(renamed) if renamed else frame

    def notes(self) -> list[str]:
        """Which sheet was read, and a warning about a column that looks like counts and was not mentioned."""
        if not (name := self._unmentioned_counts()):
            return [*self._notes]
        advice = f"If the column {name} holds counts or weights, name it in `counts` or `weights`."
        return [*self._notes, f"Each row was counted once. {advice}"]

    def absence(self, name: str) -> str:
        name = self._origin(name)
        hint = propose(name, [column for column in self._columns if column not in self._names])
        return (
            f"There is no column {name} in {self.label}, which has {listed(self._columns) or 'none'}. "
            f"{hint + ' ' if hint.endswith('?') else ''}"
            f"If {name} was not measured, mark it in the graph: {name_text(name)} [latent]."
        )

    def _matched(self, names: Iterable[str]) -> dict[str, str]:
        columns = {}
        for name in names:
            if (column := column_for(name, self._columns, self._names)) is None:
                raise DataError(self.absence(name))
            columns[name] = column
        if len(set(columns.values())) < len(columns):
            raise DataError(f"Two of {listed(columns)} match one column. Name the columns exactly as the variables.")
        return columns

    def _opened(self, source: object) -> TableReader:
        if isinstance(source, str | PathLike):
            source = Path(source)
        if isinstance(source, Path | Upload):
            source, self._notes = opened_file(source, self._names)
        if isinstance(source, TableReader):
            return source
        if isinstance(source, Mapping | list):
            return written_out(source)
        import narwhals as nw

        try:
            frame: Any = nw.from_native(source, pass_through=True)
        except nw.exceptions.DuplicateError as error:
            raise DataError(f"Two columns have one name. {error}") from None
        if isinstance(frame, nw.DataFrame):
            return TableReader(frame.columns, lambda wanted: [[column_of(c, frame[c].to_native()) for c in wanted]])
        if isinstance(frame, nw.LazyFrame):
            self.lazy = frame
            return TableReader(frame.columns, lambda wanted: [list(collected(_selected(frame, wanted)).values())])
        raise DataError(
            f"This {type(source).__name__} is not a table. Give a data frame, the name of a file, or a dict of columns."
        )


def _selected(lazy: Any, columns: Iterable[str]) -> Any:
    chosen = lazy.select(list(columns))
    for column, kind in chosen.collect_schema().items():
        if kind.is_nested():
            raise mixed_column(column)
    return chosen
