"""Tables that another engine holds: DuckDB relations, and the lazy frames of Dask and Polars."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from doalg.data.columns import Column, mixed_column
from doalg.data.dataframes import column_of
from doalg.errors import DataError


class Lazy(NamedTuple):
    """A lazy frame, as Narwhals wraps it."""

    frame: Any

    @property
    def header(self) -> list[str]:
        return list(self.frame.columns)

    def select(self, columns: Sequence[str]) -> Any:
        chosen = self.frame.select(columns)
        for column, kind in chosen.collect_schema().items():
            if kind.is_nested():
                raise mixed_column(column)
        return chosen

    def read(self, columns: Sequence[str], declared: Mapping[str, bool]) -> Iterator[list[Column]]:
        yield list(collected(self.select(columns)).values())


def collected(lazy: Any) -> dict[str, Column]:
    try:
        frame = lazy.collect()
    except Exception as error:  # Each engine has errors of its own, for a bad file or a bad query.
        raise DataError(f"The table could not be read: {error}") from error
    return {name: column_of(name, frame.get_column(name).to_native()) for name in frame.columns}
