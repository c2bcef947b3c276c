"""The columns of pandas, Arrow and Polars, and tables written out as Python's or JSON's lists.

Only a lazy frame is left to its engine: Polars' threads do not survive a fork, and a worker would wait for ever.
"""

import sys
from collections.abc import Collection, Mapping, Set
from itertools import pairwise
from typing import Any

import numpy as np

from doalg.data.columns import MISSING, Column, TableReader, coded, listed_values, mixed_column, numeric
from doalg.data.keys import Ints
from doalg.errors import DataError

_FORM = 'A table is a list of values for each column, such as {"X": [0, 1], "Y": [2.5, 3]}'


def column_of(name: str, values: Any) -> Column:
    """The column of any sequence, array or series."""
    if _is_pandas(values):
        return _pandas_column(name, values)
    if hasattr(values, "to_arrow"):
        if str(values.dtype) in ("Object", "Int128", "UInt128"):
            return listed_values(name, values.to_list())
        return arrow_column(name, values.to_arrow())
    if type(values).__module__.startswith("pyarrow"):
        return arrow_column(name, values)
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "biuf":
        return numeric(values.astype(np.int8) if values.dtype.kind == "b" else values)
    if type(values) is np.ndarray and values.dtype.kind in "mM":
        values = np.where(np.isnat(values), "", values.astype(str))
    return listed_values(name, values.tolist() if hasattr(values, "tolist") else list(values))


def _is_pandas(values: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(
        values, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
    )


def _pandas_column(name: str, series: Any) -> Column:
    kind = series.dtype
    if isinstance(kind, np.dtype) and kind.kind in "biuf":
        return column_of(name, np.asarray(series))
    if kind.kind == "f":
        return numeric(series.to_numpy(float, na_value=np.nan))
    try:
        codes, distinct = series.factorize()
    except (TypeError, NotImplementedError):
        raise mixed_column(name) from None
    return coded(name, distinct.tolist(), codes, kind.name == "category" or kind.name.startswith("dictionary"))


def arrow_column(name: str, array: Any, categorical: bool = False) -> Column:
    import pyarrow as pa

    kind = array.type
    # Arrow cannot number the values of these types.
    if pa.types.is_nested(kind) or pa.types.is_null(kind) or isinstance(kind, pa.BaseExtensionType):
        return listed_values(name, array.to_pylist())
    # DuckDB's 128-bit integers come as decimals, and as floats they could merge.
    if pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and kind.scale):
        return numeric(_numpy(array.cast(pa.float64()), float, np.nan), categorical)
    if pa.types.is_signed_integer(kind) and not array.null_count:
        return Column(_numpy(array.cast(pa.int64()), np.int64, 0), None, categorical)
    return coded(name, *arrow_numbered(array), categorical or pa.types.is_dictionary(kind))


def arrow_numbered(array: Any) -> tuple[list[Any], Ints]:
    """The distinct values of an Arrow array, and each row's place among them, or MISSING."""
    import pyarrow as pa

    encoded = _whole(array.dictionary_encode())
    return encoded.dictionary.to_pylist(), _numpy(encoded.indices.cast(pa.int64()), np.int64, MISSING)


def _whole(array: Any) -> Any:
    return array.combine_chunks() if hasattr(array, "chunks") else array


def _numpy(array: Any, kind: type, null: float) -> Any:
    """Read from the buffers, since Arrow's own conversion imports pandas, which takes longer than most tables."""
    if not len(array):
        return np.empty(0, kind)
    array = _whole(array)
    validity, data = array.buffers()
    rows = slice(array.offset, array.offset + len(array))
    values: Any = np.frombuffer(data, kind, rows.stop)[rows]
    if not array.null_count:
        return values
    return np.where(np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[rows], values, null)


def collected(lazy: Any) -> dict[str, Column]:
    """The columns of a lazy frame of Narwhals."""
    try:
        frame = lazy.collect()
    except Exception as error:  # Each engine has errors of its own, for a bad file or a bad query.
        raise DataError(f"The table could not be read: {error}") from error
    return {name: column_of(name, frame.get_column(name).to_native()) for name in frame.columns}


def written_out(source: Mapping[Any, Any] | list[Any]) -> TableReader:
    """The table {"X": [0, 1], …}, or [{"X": 0, …}, …]."""
    if isinstance(source, list):
        if not all(isinstance(row, Mapping) for row in source):
            raise DataError(f"{_FORM}.")
        source = {name: [row.get(name) for row in source] for name in dict.fromkeys(n for row in source for n in row)}
    for name, values in source.items():
        sequence = isinstance(values, Collection) or hasattr(values, "to_pylist") or hasattr(values, "to_arrow")
        if not sequence or isinstance(values, str | bytes | Mapping | Set) or getattr(values, "ndim", 1) != 1:
            raise DataError(f"{_FORM}, but {name} is {values!r:.40}.")
    columns = {str(name): values for name, values in _aligned(source).items()}
    for (before, earlier), (name, values) in pairwise(columns.items()):
        if len(values) != len(earlier):
            raise DataError(f"The column {name} has {len(values)} values, but {before} has {len(earlier)}.")
    return TableReader(list(columns), lambda wanted: [[column_of(name, columns[name]) for name in wanted]])


def _aligned(source: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Match pandas Series by their index, as a data frame does. A label that one of them lacks is a missing cell."""
    series = {name: values for name, values in source.items() if _is_pandas(values) and hasattr(values, "index")}
    first = next(iter(series), None)
    other = next((name for name, values in series.items() if not values.index.equals(series[first].index)), None)
    if other is None:
        return source
    problem = f"The Series {first} and {other} differ in their index"
    if plain := [name for name in source if name not in series]:
        raise DataError(f"{problem}, and {plain[0]} has none to match its rows by. Make it a Series too.")
    if repeated := [name for name, values in series.items() if not values.index.is_unique]:
        raise DataError(f"{problem}, and that of {repeated[0]} repeats a label. Give each row a label of its own.")
    index = series[first].index
    if any(values.index.names != index.names for values in series.values() if values.index.nlevels + index.nlevels > 2):
        raise DataError(f"{problem}. Give every index the same levels.")
    for values in series.values():
        index = index.append(values.index[~values.index.isin(index)])
    return {name: values.reindex(index) for name, values in series.items()}
