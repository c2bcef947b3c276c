"""Matching the literals of a query to a column's categories."""

import unicodedata
from collections.abc import Callable, Sequence

from doalg.data.columns import Code, WholeCode
from doalg.errors import DataError, PositivityError, listed, propose
from doalg.expr.tree import Literal
from doalg.render.text import literal_text, name_text

_OPPOSITES = {1: ("no", "false", "absent", "none", "never"), 0: ("yes", "true", "present")}


def find_level(levels: Sequence[Literal], value: object) -> int | None:
    """The place of a value among the levels.

    1, "1" and true are the same, as a file cannot tell them apart. So are a code and its label.
    """
    if value in levels:
        place = levels.index(value)
        if not isinstance(value, Code):
            _require_no_opposite(levels[place])
        return place
    spellings = _spellings(value)
    found = [place for place, level in enumerate(levels) if spellings & _spellings(level)]
    if len(found) > 1:
        raise DataError(f"{value!r} could mean {listed(level_text(levels[i]) for i in found)}. Write one of those.")
    return found[0] if found else None


def _require_no_opposite(level: Literal) -> None:
    """A query's True has become 1 by now, and Stata's `encode` gives that code to "No"."""
    if isinstance(level, WholeCode) and level.label.strip().casefold() in _OPPOSITES.get(level, ()):
        label = literal_text(level.label)
        raise DataError(
            f"{level} also stands for {bool(level)}, but the table labels that code {label}. "
            f"Write the label that you mean, such as {label}."
        )


def _spellings(value: object) -> set[str]:
    texts = [str(value), value.label] if isinstance(value, Code) else [str(value)]
    return {{"false": "0", "true": "1"}.get(text.lower(), unicodedata.normalize("NFC", text)) for text in texts}


def level_text(level: Literal, plain: Callable[[Literal], str] = literal_text) -> str:
    return f"{level} ({level.label})" if isinstance(level, Code) else plain(level)


def level_of(name: str, levels: Sequence[Literal], value: Literal | None) -> int:
    if (found := find_level(levels, value)) is None:
        hint = propose(literal_text(value), map(level_text, levels))
        raise PositivityError(f"No row has {setting(name, value)}. {hint}")
    return found


def setting(name: str, value: Literal | None) -> str:
    return f"{name_text(name)}={literal_text(value)}"
