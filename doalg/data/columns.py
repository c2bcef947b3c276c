"""A column in memory. Every kind of table is read into this one form, and all counting and fitting starts from it."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import count
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from doalg.data.keys import Floats, Ints, grouped
from doalg.errors import DataError
from doalg.expr.tree import Literal

MISSING = -1
_SHORT_RANGE = 1000
_EXACT = 2**53

Wanted: TypeAlias = Mapping[str, bool | None]


class Code:
    """A code of Stata or SPSS. It is its number or its text, and a query may also name it by its label."""

    label: str


class WholeCode(int, Code): ...


class FractionCode(float, Code): ...


class TextCode(str, Code): ...


class Column(NamedTuple):
    """`values` are numbers, with NaN where missing, or else places in the sorted `levels`, or MISSING.

    `categorical` is whether the table itself says that these are categories.
    """

    values: NDArray[Any]
    levels: Sequence[Literal] | None = None
    categorical: bool = False

    def numbers(self) -> Floats | None:
        """Each row's number, with NaN where it is missing. Text has none."""
        if self.levels is None:
            return np.asarray(self.values, float)
        if self.levels and isinstance(self.levels[0], str):
            return None
        return np.asarray(np.array([*self.levels, np.nan], float)[self.values])

    def as_codes(self) -> "Column":
        """The column as categories, unless it holds fractions, which are measurements."""
        fractions = self.levels is None and (np.floor(self.values) < self.values).any()
        return self._replace(categorical=not fractions)

    def keys(self) -> Ints:
        """Numbers from 0 that are equal just where the values are, and in their order, with missing cells first."""
        values = self.values
        if self.levels is not None:
            return np.asarray(values + 1)
        # Whole numbers in a short range need no sorting.
        low, high = (np.fmin.reduce(values).item(), np.fmax.reduce(values).item()) if len(values) else (0, 0)
        if high - low < _SHORT_RANGE and abs(low) < _EXACT and low % 1 == 0:
            if values.dtype.kind != "f":
                return values.astype(np.intp, copy=False) - low if low else values.astype(np.intp, copy=False)
            filled = np.fmax(values.astype(float, copy=False), low - 1)
            if ((whole := filled.astype(np.intp)) == filled).all():
                return np.asarray(whole - int(low - 1))
        return np.where(values == values, np.unique(values, return_inverse=True)[1] + 1, 0)

    def encoded(self) -> tuple[list[Literal], Ints]:
        """The sorted values that occur, and each row's place among them, or MISSING. 1.0 is 1."""
        codes, members = grouped([self.keys()], len(self.values))
        distinct = self.values[members].tolist()
        if self.levels is None:
            present = [level for level in map(_literal, distinct) if level is not None]
        else:
            present = [self.levels[code] for code in distinct if code != MISSING]
        return present, codes if len(present) == len(distinct) else codes - 1


class TableReader(NamedTuple):
    """Any kind of table. `read` gives some columns, in one run of rows or more.

    It is told, for each, whether the user calls it categorical (true) or continuous (false), or has not said (None).
    """

    header: list[str]
    read: Callable[[Wanted], Iterable[list[Column]]]


def numeric(values: NDArray[Any], categorical: bool = False) -> Column:
    """R's NA is a signalling NaN, at which NumPy's fmin and fmax lose other values. Here it becomes the usual NaN."""
    if values.dtype.kind == "f" and (absent := np.isnan(values)).any():
        values = np.where(absent, np.nan, values)
    return Column(values, None, categorical)


def numbered(values: Sequence[Hashable]) -> tuple[list[Any], Ints]:
    """The distinct values, as they first come, and each value's place among them."""
    places = dict(zip(dict.fromkeys(values), count()))
    return list(places), np.fromiter(map(places.__getitem__, values), np.intp, len(values))


def coded(name: str, distinct: Sequence[object], codes: Ints, categorical: bool = False) -> Column:
    """The column whose rows are at these places among some Python values, or MISSING."""
    if any(isinstance(value, Collection) and not isinstance(value, str) for value in distinct):
        raise mixed_column(name)
    literals = list(map(_literal, distinct))
    present = {literal for literal in literals if literal is not None}
    if len({isinstance(literal, str) for literal in present}) > 1:
        raise mixed_column(name)
    if all(type(literal) is float or (type(literal) is int and abs(literal) < _EXACT) for literal in present):
        return Column(np.array([*literals, None], float)[codes], None, categorical)
    if any(isinstance(literal, int) and abs(literal) > 1e300 for literal in present):
        raise DataError(f"The column {name} holds an enormous value. Correct it, or leave the cell empty.")
    places: dict[Any, int] = {level: place for place, level in enumerate(sorted(present))}
    recoded = np.array([*(places.get(literal, MISSING) for literal in literals), MISSING], np.intp)
    return Column(recoded[codes], list(places), categorical)


def listed_values(name: str, values: Sequence[Any]) -> Column:
    """The column of some Python values."""
    kinds = set(map(type, values))
    with suppress(OverflowError):
        if kinds <= {int, bool}:
            return Column(np.array(values, np.int64))
        if float in kinds and kinds <= {int, bool, float, type(None)}:
            return numeric(np.array(values, float))
    try:
        return coded(name, *numbered(values))
    except TypeError:
        raise mixed_column(name) from None


def joined(name: str, parts: Sequence[Column]) -> Column:
    """One column from its runs of rows."""
    if len(parts) == 1:
        return parts[0]
    if all(part.levels is None for part in parts):
        return parts[0]._replace(values=np.concatenate([part.values for part in parts]))
    distinct: list[Literal] = []
    runs = []
    for part in parts:
        levels, codes = part.encoded()
        runs.append(np.where(codes == MISSING, MISSING, codes + len(distinct)))
        distinct += levels
    return coded(name, distinct, np.concatenate(runs), parts[0].categorical)


def mixed_column(name: str) -> DataError:
    return DataError(f"The column {name} must hold only numbers or only text, one a cell; null is a missing cell.")


def _literal(value: Any) -> Literal | None:
    """True is 1, and what is neither a number nor text, such as a date, is its text."""
    if value is None or isinstance(value, WholeCode | FractionCode | TextCode):
        return value
    if isinstance(value, str):
        return str(value) or None
    if isinstance(value, int | np.integer | np.bool_) or (isinstance(value, Decimal) and str(value).isdigit()):
        return int(value)
    if isinstance(value, float | Real | Decimal):
        number = float(value)
        if number != number:
            return None
        return int(number) if number.is_integer() else number
    text = str(value)
    return None if text in ("NaT", "<NA>") else text
