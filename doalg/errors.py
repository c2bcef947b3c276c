"""The errors that bad input raises, and the wording that they share."""

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeVar


class OtherReading(NamedTuple):
    """One way to read ambiguous input, which `meaning` puts in words: ask again with this `value` in that `field`."""

    field: str
    value: str
    meaning: str


class DoalgError(Exception):
    """Bad input. The message is for people, and the attributes are for programs.

    Attributes:
        code: The kind of error, which stays the same from release to release.
        field: The argument at fault.
        node: The variable at fault, if one is.
        line: Where the fault has a place in that argument's text, its line, counted from 1.
        column: Its column, counted from 1.
        length: How many characters it spans.
        alternatives: If the input can be read in several ways, each of them.
    """

    code: str = "input"
    field: str | None = None
    node: str | None = None
    line: int | None = None
    column: int | None = None
    length: int | None = None
    alternatives: tuple[OtherReading, ...] = ()

    def __init__(self, message: str, field: str | None = None, node: str | None = None) -> None:
        super().__init__(message)
        self.field, self.node = field or self.field, node


class ParseError(DoalgError):
    """Text or JSON that is not in the language it should be in."""

    code = "syntax"


class GraphError(DoalgError):
    """A graph that is no causal diagram, or a name that it lacks."""

    code = "graph"


class QueryError(DoalgError):
    """A question that makes no sense for its graph."""

    code = "query"


class DataError(DoalgError):
    """A table that cannot give the number that was asked for."""

    code = "data"
    field = "table"


class PositivityError(DataError):
    """A stratum that the formula needs is empty."""

    code = "positivity"


class ModelError(DoalgError):
    """Structural equations that define no model."""

    code = "model"


class ProofError(DoalgError):
    """A step that does not follow."""

    code = "proof"


class FileError(DoalgError):
    """A file that cannot be read or written."""

    code = "file"


class LimitError(DoalgError):
    """Input past a stated limit of size or nesting."""

    code = "limit"


class TimeLimitError(DoalgError):
    """A request that ran past its timeout."""

    code = "timeout"


class NoEstimandError(DoalgError):
    """An estimand was asked of an answer that has none."""

    code = "no-estimand"


class MissingExtraError(DoalgError):
    """An optional dependency is not installed."""

    code = "missing-extra"


_Error = TypeVar("_Error", bound=DoalgError)


def at(error: _Error, text: str, start: int, length: int = 1) -> _Error:
    """Give `error` its place: the `length` characters of `text` from the index `start`. The message stays as it is."""
    error.line = text.count("\n", 0, start) + 1
    error.column = start - text.rfind("\n", 0, start)
    error.length = max(0, min(length, len(text) - start))
    return error


def offering(error: _Error, alternatives: Iterable[OtherReading]) -> _Error:
    """Give `error` the alternatives that its message names."""
    error.alternatives = tuple(alternatives)
    return error


class about:
    """`with about("query", text):` goes round the reading of one argument, and makes it the `field` of any error.

    An error that names a `node` gets the place where `text` first spells it.
    """

    def __init__(self, field: str, text: object = None) -> None:
        self._field, self._text = field, text

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not isinstance(error, DoalgError):
            return
        if error.field not in (None, self._field):
            # The argument has fields of its own, and the place is in the text of one of them.
            error.line = error.column = error.length = None
        elif error.node and error.line is None and isinstance(self._text, str):
            _at_name(error, self._text, error.node)
        error.field = self._field


def _at_name(error: DoalgError, text: str, name: str) -> None:
    """A draft writes x for X. The P of P(...), a LaTeX command and the word after an equals sign name no variable."""
    words = re.finditer(r'"((?:[^"\\]|\\.)*+)"|\\[a-zA-Z]+|\b(?:P|E|do)\*?[(\[]|(?<!:)=\w+|((?:(?!_\{)[\w.])+)', text)
    spelled = [(re.sub(r"\\(.)", r"\1", word[1] or word[2] or ""), word) for word in words]
    found = [word for spelling, word in spelled if spelling == name]
    if found := found or [word for spelling, word in spelled if spelling == name.lower()]:
        at(error, text, found[0].start(), len(found[0][0]))


def pointed(text: str, start: int, width: int = 1) -> str:
    """Show the place `start` in `text`: its line and column, the line, and a marker under it."""
    first = text.rfind("\n", 0, start) + 1
    line = text[first:].partition("\n")[0].rstrip("\r").replace("\t", " ")
    column = start - first
    skipped = max(0, column - 50)
    shown = line[skipped : column + 50]
    marker = " " * (column - skipped) + "^" * max(1, min(width, 50))
    return f"line {text.count(chr(10), 0, start) + 1}, column {column + 1}:\n  {shown}\n  {marker}"


def propose(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a mistyped one."""
    from difflib import get_close_matches

    names = sorted(known)
    folded = {other.casefold(): other for other in names}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]}?"
    return f"Choose from {listed(names)}." if names else "There are none to choose from."


def listed(names: Iterable[str], most: int = 12) -> str:
    """Join names as in a sentence: "A, B and C"; a long list ends with a count."""
    words = list(names)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
