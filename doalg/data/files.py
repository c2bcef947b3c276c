"""Opening a table by the name of its file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from doalg.data.columns import Column
from doalg.data.dataframes import arrow_column
from doalg.data.delimited import Delimited
from doalg.data.grids import Worksheet
from doalg.data.names import folded, matches
from doalg.data.saved import Dataset, Sheet, is_saved, saved_tables
from doalg.data.value_labels import labelled_column
from doalg.disk import read_bytes
from doalg.errors import DataError, FileError, listed, propose

BATCH_ROWS = 1 << 20


class FileReader(Protocol):
    """Some kind of table."""

    @property
    def header(self) -> list[str]: ...

    def read(self, columns: Sequence[str], declared: Mapping[str, bool]) -> Iterator[list[Column]]:
        """The columns, in one run of rows or more. `declared` is true for the user's categories, false for numbers."""


def opened_file(path: Path, names: Iterable[str]) -> tuple[FileReader, list[str]]:
    """A file's table, and any note on how it was chosen. `book.xlsx#Trial` names a sheet, or an object of R."""
    wanted, part = set(map(folded, names)), ""
    stem, _, after = path.name.partition("#")
    if after and is_saved(stem) and not path.exists():
        path, part = path.with_name(stem), after
    if path.exists() and not path.is_file():
        raise FileError(f"{path} is not a regular file. Name the file that holds the table.")
    if is_saved(path):
        return _chosen(path, part, wanted)
    if read_bytes(path, 4) == b"PAR1":
        return _Parquet(path), []
    return Delimited(path, wanted), []


def _chosen(path: Path, part: str, wanted: set[str]) -> tuple[FileReader, list[str]]:
    """The table that is named, or else the one with the most columns for the variables."""
    tables = saved_tables(path)
    readers: dict[str, FileReader] = {
        table.name: Worksheet(table, f"{path}#{table.name}", wanted) if isinstance(table, Sheet) else _Stored(table)
        for table in tables
    }
    if part:
        if part not in readers:
            raise DataError(f"There is no table {part} in {path}. {propose(part, filter(None, readers))}")
        return readers[part], []
    scores = {name: matches(reader.header, wanted) for name, reader in readers.items()}
    first, *tied = [name for name in readers if scores[name] == max(scores.values())]
    if tied:
        raise DataError(f"{path} holds the tables {listed([first, *tied])}. Name one, as in {path}#{first}.")
    others = [name for name in readers if name != first]
    return readers[first], [f"Read the table {first} of {path}, and not {listed(others)}."] if others else []


class _Stored(NamedTuple):
    dataset: Dataset

    @property
    def header(self) -> list[str]:
        return [variable.name for variable in self.dataset.variables]

    def read(self, columns: Sequence[str], declared: Mapping[str, bool]) -> Iterator[list[Column]]:
        variables = {variable.name: variable for variable in self.dataset.variables}
        yield [labelled_column(variables[column], declared.get(column)) for column in columns]


class _Parquet:
    """Read in batches, so that only the counts need fit in memory."""

    def __init__(self, path: Path) -> None:
        from pyarrow.parquet import ParquetFile

        self._path = path
        with self._errors(), open(path, "rb") as file:
            self._schema = ParquetFile(file).schema_arrow
            described = (self._schema.pandas_metadata or {}).get("columns", ())
        self.header: list[str] = self._schema.names
        # Parquet itself keeps only categories of text as such.
        self._categorical = {about.get("name") for about in described if about.get("pandas_type") == "categorical"}

    def read(self, columns: Sequence[str], declared: Mapping[str, bool]) -> Iterator[list[Column]]:
        import pyarrow as pa
        from pyarrow.parquet import ParquetFile

        with self._errors(), pa.OSFile(str(self._path)) as file:
            table = ParquetFile(file)
            batches = table.iter_batches(BATCH_ROWS, columns=columns)
            for batch in batches if table.metadata.num_rows else [self._schema.empty_table()]:
                yield [arrow_column(column, batch[column], column in self._categorical) for column in columns]

    @contextmanager
    def _errors(self) -> Iterator[None]:
        import pyarrow as pa

        try:
            yield
        except (OSError, ValueError, pa.ArrowException) as error:
            raise FileError(f"Cannot read {self._path}: {str(error).rstrip('.')}.") from None
