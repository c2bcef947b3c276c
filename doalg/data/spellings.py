"""Matching the values that a user writes to a variable's levels, in a table or in a model."""

import unicodedata
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from doalg.errors import DataError, PositivityError, listed, propose
from doalg.render.text import literal_text, name_text

_TRUTHS = {"false": "0", "true": "1"}
_ANSWERS = {"no": 0, "yes": 1}
_OPPOSITES = {1: ("no", "false", "absent", "none", "never"), 0: ("yes", "true", "present")}
_OTHER_ARMS = (
    "A quantity such as ATE compares a treatment's values 1 and 0. For others, write the query out, or give "
    "`treated` and `control` (in Python, to `doalg.quantity`)."
)


def find_level(levels: Sequence[Any], value: object) -> int | None:
    """The place of a value among the levels.

    1, "1" and true are the same, as a file cannot tell them apart. So are a code and its label, and 1/10 and 0.1.
    Where the only levels are yes and no, 1 is yes.
    """
    if value in levels:
        place = levels.index(value)
        if not hasattr(value, "label"):
            _require_no_opposite(levels[place])
        return place
    spellings = _spellings(value)
    found = [place for place, level in enumerate(levels) if spellings & _spellings(level)]
    if len(found) > 1:
        raise DataError(f"{value!r} could mean {listed(level_text(levels[i]) for i in found)}. Write one of those.")
    # The code of a labelled value is no answer: a table may give 1 to "No".
    if not found and not hasattr(value, "label"):
        found = [place for place, code in enumerate(answers_as_numbers(levels)) if str(code) in spellings]
    return found[0] if found else None


def answers_as_numbers(levels: Sequence[Any]) -> Sequence[Any]:
    """The levels, with 1 for yes and 0 for no if there are no others."""
    codes = [_ANSWERS.get(level.casefold()) if isinstance(level, str) else None for level in levels]
    return levels if None in codes or len(set(codes)) < len(codes) else codes


def as_level(levels: Sequence[Any], value: object) -> Any:
    """The level that a value spells, or else the value."""
    found = find_level(levels, value)
    return value if found is None else levels[found]


def _require_no_opposite(level: Any) -> None:
    """A query's True has become 1 by now, and Stata's `encode` gives that code to "No"."""
    if hasattr(level, "label") and level.label.strip().casefold() in _OPPOSITES.get(level, ()):
        label = literal_text(level.label)
        raise DataError(
            f"{level} also stands for {bool(level)}, but the table labels that code {label}. "
            f"Write the label that you mean, such as {label}."
        )


def _spellings(value: object) -> set[str]:
    spellings = {_normal(str(value))}
    if hasattr(value, "label"):
        spellings.add(_normal(value.label))
    elif type(value) is Fraction and abs(value) < 2**53:
        spellings.add(str(float(value)))
    return spellings


@lru_cache(maxsize=4096)
def _normal(text: str) -> str:
    return _TRUTHS.get(text.lower(), unicodedata.normalize("NFC", text))


def level_text(level: Any, plain: Callable[[Any], str] = literal_text) -> str:
    return f"{level} ({level.label})" if hasattr(level, "label") else plain(level)


def level_of(name: str, levels: Sequence[Any], value: Any) -> int:
    if (found := find_level(levels, value)) is None:
        hint = propose(literal_text(value), map(level_text, levels))
        if value in (0, 1) and len(levels) > 1 and isinstance(levels[0], str):
            hint += f" {_OTHER_ARMS}"
        raise PositivityError(f"No row has {setting(name, value)}. {hint}")
    return found


def setting(name: str, value: Any) -> str:
    return f"{name_text(name)}={literal_text(value)}"
