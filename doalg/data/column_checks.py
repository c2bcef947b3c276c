"""Whether a column is continuous or has categories, and what it must hold to be counted or fitted."""

from collections.abc import Mapping, Sequence

import numpy as np

from doalg.data.columns import Column
from doalg.data.keys import Floats
from doalg.data.names import folded
from doalg.data.spellings import setting
from doalg.data.tables import Reading
from doalg.errors import DataError, listed
from doalg.expr.tree import Literal

# A column is continuous with more values than FRACTIONS if some are not whole. Whole numbers are continuous
# with more values than WHOLES, unless each comes WHOLES times on average.
FRACTIONS = 10
WHOLES = 20
# No square or product of numbers up to this size overflows.
LARGEST = 1e50


class ContinuousError(DataError):
    """A formula would treat a continuous column as categories."""


class EmptyCellsError(DataError):
    """A formula would read an empty cell in the column of its `node`."""


def missing_cells(name: str, rows: int) -> EmptyCellsError:
    return EmptyCellsError(
        f"{name} is missing (empty, NA or NaN) in {_rows(rows)}, and leaving rows out can bias "
        "the result. Fill the cells, say in the graph why they are missing (`missing`), or, if they are missing "
        "completely at random, set `drop_missing`.",
        node=name,
    )


def dropped_rows(rows: int) -> list[str]:
    return [f"Left out {_rows(rows)} with missing cells, as if missing completely at random."] if rows else []


def _rows(number: int) -> str:
    return "1 row" if number == 1 else f"{number:,} rows"


def multipliers(columns: Mapping[str, Column], reading: Reading) -> tuple[Floats | None, Floats | None]:
    """Each row's count and weight, where the table has them."""
    found: dict[str | None, Floats] = {}
    for name in reading.multipliers:
        values = columns[name].numbers()
        if values is None or not ((values >= 0) & (values <= LARGEST)).all():
            raise bad_multipliers(reading)
        if name == reading.counts and (values % 1).any():
            raise bad_multipliers(reading)
        found[name] = values
    return found.get(reading.counts), found.get(reading.weights)


def finite_numbers(name: str, column: Column) -> Floats | None:
    numbers = column.numbers()
    if numbers is not None and max(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0)) > LARGEST:
        require_numbers(name, [np.inf])
    return numbers


def bad_multipliers(reading: Reading) -> DataError:
    return DataError(
        f"{listed(reading.multipliers)} must be filled in every row with a number, finite and not negative."
        + (" Counts are whole numbers; for fractions, use `weights`." if reading.counts else "")
    )


def is_continuous(name: str, levels: Sequence[Literal], rows: float, reading: Reading, categorical: bool) -> bool:
    """The user's word comes first, then the table's own (`categorical`), and then the look of the values."""
    if name in reading.continuous or name in reading.categorical or categorical:
        return name in reading.continuous
    if any(isinstance(level, float) for level in levels):
        return len(levels) > FRACTIONS or 2 * len(levels) > rows
    return len(levels) > max(WHOLES, rows / WHOLES) and not isinstance(levels[0], str)


def is_measurement(name: str, levels: Sequence[Literal], rows: float, reading: Reading, categorical: bool) -> bool:
    """Whether it is continuous or, like age, holds many whole numbers, even if each is common enough to be counted."""
    return is_continuous(name, levels, min(rows, WHOLES**2), reading, categorical)


def require_categories(name: str, levels: Sequence[Literal], rows: float, reading: Reading, categorical: bool) -> None:
    if is_continuous(name, levels, rows, reading, categorical):
        raise ContinuousError(
            f"{name} is continuous, and this formula needs its categories. Cut it into bands or, if its values are "
            "categories, name it in `categorical`. Or let `estimate` use a model."
        )
    if name not in reading.categorical and any(isinstance(level, float) for level in levels):
        require_numbers(name, sorted(levels))
    require_one_spelling(name, levels, reading)


def require_one_spelling(name: str, levels: Sequence[Literal], reading: Reading) -> None:
    """Refuse categories such as "male" and "Male ", which may be one, though "Aa" and "aa" may be two."""
    seen: dict[str, str] = {}
    for level in () if name in reading.categorical else levels:
        if isinstance(level, str):
            key = folded(level) if level.strip(" .")[-1:].isalpha() else level.strip()
            if (other := seen.setdefault(key, level)) != level:
                raise DataError(
                    f"The column {name} has both {other!r} and {level!r}. Spell them alike or, if they are two "
                    f"categories, name {name} in `categorical`."
                )


def require_numbers(name: str, levels: Sequence[Literal]) -> None:
    for level in (*levels[:1], *levels[-1:]):
        if isinstance(level, str):
            raise DataError(
                f"{name} holds text, such as {level!r:.40}, and so it has no mean. "
                f"Ask for a probability, as in P({setting(name, levels[-1])} | …)."
            )
        if abs(level) > LARGEST:
            raise DataError(
                f"The column {name} holds an infinite or enormous value. Correct it, or leave the cell empty."
            )
