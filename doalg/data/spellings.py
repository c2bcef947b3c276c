"""Matching the values that a user writes to a variable's levels, in a table or in a model."""

import unicodedata
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from doalg.errors import DataError, listed
from doalg.render.text import literal_text, name_text


def find_level(levels: Sequence[Any], value: object) -> int | None:
    """The place of a value among the levels.

    1, "1" and true are the same, as a file cannot tell them apart. So are a code and its label, and 1/10 and 0.1.
    """
    if value in levels:
        return levels.index(value)
    spellings = _spellings(value)
    found = [place for place, level in enumerate(levels) if spellings & _spellings(level)]
    if len(found) > 1:
        raise DataError(f"{value!r} could mean {listed(level_text(levels[i]) for i in found)}. Write one of those.")
    return found[0] if found else None


def as_level(levels: Sequence[Any], value: object) -> Any:
    """The level that a value spells, or else the value."""
    found = find_level(levels, value)
    return value if found is None else levels[found]


def _spellings(value: object) -> set[str]:
    texts = [str(value), getattr(value, "label", str(value))]
    if isinstance(value, Fraction) and abs(value) < 2**53:
        texts.append(str(float(value)))
    return {{"false": "0", "true": "1"}.get(text.lower(), unicodedata.normalize("NFC", text)) for text in texts}


def level_text(level: Any, plain: Callable[[Any], str] = literal_text) -> str:
    return f"{level} ({level.label})" if hasattr(level, "label") else plain(level)


def setting(name: str, value: Any) -> str:
    return f"{name_text(name)}={literal_text(value)}"
