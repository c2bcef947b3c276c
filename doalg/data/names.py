"""Matching the names of variables to columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from doalg.errors import DataError, listed

_SPACING = re.compile(r"[\s_.-]+")


def folded(name: str) -> str:
    """A name without its letter case and spacing."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", name).casefold())


def column_for(name: str, columns: Sequence[str], taken: Sequence[str] = ()) -> str | None:
    """The column of that very name, or else the one that differs in case or spacing and is no other's (`taken`)."""
    found = [column for column in columns if column == name]
    found = found or [column for column in columns if folded(column) == folded(name) and column not in taken]
    if len(found) > 1:
        raise DataError(f"{len(found)} columns could be {name}: {listed(found)}. Rename all but one.")
    return found[0] if found else None


def matches(header: Iterable[str], wanted: set[str]) -> int:
    """How many of the folded names a header has."""
    return len(wanted.intersection(map(folded, header)))
