"""What the parsers share: cached LALR tables, and syntax errors in the user's words."""

import os
import re
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from doalg import limits
from doalg.errors import DoalgError, ParseError, at, pointed

QUOTED = r'"(?:[^"\\]|\\.)*+"'
CUT_NAME = r"[\w.]+(?:(?:[ \t]+|[-%&])[\w.]+)+"
_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|#.*|([(\[{])|([)\]}])')
_ESCAPE = re.compile(r'\\(["\\])')


class Misplaced(Exception):
    """Raised by a builder for text that fits the grammar but means nothing; the parser adds the place."""

    def __init__(self, token: Token, message: str, kind: type[DoalgError] = ParseError) -> None:
        self.token, self.message, self.kind = token, message, kind


def in_quotes(name: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'


def unquoted(text: str) -> str:
    return _ESCAPE.sub(r"\1", text[1:-1])


def name_of(token: Token) -> str:
    """The text of a plain or a quoted name."""
    return unquoted(token) if token.type == "QUOTED" else str(token)


def mend_at(text: str, stop: int, mends: Mapping[str, str], cut_name: str) -> str:
    """The mend of the first pattern that matches at a fault, or else quotes round the `cut_name` that it lies in."""
    for slip, mend in mends.items():
        if re.compile(slip).match(text, stop):
            return mend
    for match in re.compile(cut_name).finditer(text, max(0, stop - 80), stop + 80):
        if match.start() < stop < match.end():
            name = match[0].strip(" -")
            return f'If {name} is one name, put it in quotes: "{name}".'
    return ""


def _grammar_folder() -> str:
    """A wheel has the grammars inside the package, and a clone has them beside it."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    installed = os.path.join(package, "grammar")
    return installed if os.path.isdir(installed) else os.path.join(os.path.dirname(package), "grammar")


def _cache_file(name: str) -> str | None:
    """Where a parser keeps its tables. They are a pickle, so whoever can write there could run code as the user."""
    folder = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "doalg")
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        path = os.path.realpath(os.path.join(folder, f"{name}.tables"))
        return path if os.access(folder, os.W_OK) and _is_private(path) else None
    except OSError:
        return None


def _is_private(path: str) -> bool:
    """Whether only this user and root can change the file, its folder, or where the path leads."""
    if os.name != "posix":
        # Windows has access lists in place of modes, and keeps a user's own folder private.
        return path.startswith(os.path.join(os.path.realpath(os.path.expanduser("~")), ""))
    owners = (0, os.geteuid())
    status = os.stat(folder := os.path.dirname(path))
    if status.st_uid not in owners or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        return False
    while folder != os.path.dirname(folder):
        status = os.stat(folder := os.path.dirname(folder))
        # In a sticky folder, such as /tmp, nobody can rename what is another's.
        if status.st_uid not in owners or (status.st_mode & stat.S_IWOTH and not status.st_mode & stat.S_ISVTX):
            return False
    if not os.path.exists(path):
        return True
    reachable = os.stat(os.path.dirname(path)).st_mode & (stat.S_IXGRP | stat.S_IXOTH)
    status = os.stat(path)
    return status.st_uid in owners and not (reachable and status.st_mode & (stat.S_IWGRP | stat.S_IWOTH))


class Language:
    """The grammar grammar/`name`.lark, with the `builder` that turns its rules into values.

    `words` says what to call the terminals that are not plain strings. `hint` may propose a mend, given
    the text and the place where it stopped making sense. Failing that, `starts` has an example for each start
    rule. Messages say `called`, or else `name`.
    """

    def __init__(
        self,
        name: str,
        builder: Transformer[Token, Any],
        words: Mapping[str, str],
        hint: Callable[[str, int], str] = lambda text, stop: "",
        starts: Mapping[str, str] | None = None,
        called: str = "",
    ) -> None:
        self.called = called or name
        self.name, self.builder, self.words, self.hint = name, builder, words, hint
        self.starts = starts or {"start": ""}

    @cached_property
    def _lark(self) -> Lark:
        with open(os.path.join(_grammar_folder(), f"{self.name}.lark"), encoding="utf-8") as file:
            rules = file.read()
        cache = _cache_file(self.name) or False
        return Lark(rules, parser="lalr", start=list(self.starts), transformer=self.builder, cache=cache)

    def parse(self, text: str, start: str = "start", called: str = "") -> Any:
        called = called or self.called
        if not isinstance(text, str):
            raise ParseError(f"Expected the text of a {called}, but found {text!r:.40}.")
        limits.require(len(text), limits.TEXT_CHARACTERS, "characters")
        _limit_nesting(text := text.removeprefix("\ufeff"))
        try:
            return self._lark.parse(text, start)
        except UnexpectedInput as error:
            refusal = self._explain(text, start, called, error)
        except Misplaced as error:
            place = text, error.token.start_pos or 0, len(error.token.rstrip())
            refusal = at(error.kind(f"In the {called}, {pointed(*place)}\n{error.message}"), *place)
        # Raised out here, it has no context: Dask pickles that too, and lark's errors hold the whole parser.
        raise refusal

    def _explain(self, text: str, start: str, called: str, error: UnexpectedInput) -> DoalgError:
        stop, found = len(text.rstrip()), ""
        if isinstance(error, UnexpectedCharacters):
            stop, found = error.pos_in_stream or 0, error.char
        elif isinstance(error, UnexpectedToken) and error.token.type != "$END":
            stop, found = error.token.start_pos or 0, str(error.token)
        expected = self._accepted(text[:stop], start)
        spelled = {each.name: f"'{each.pattern.value}'" for each in self._lark.terminals if each.pattern.type == "str"}
        words = {**spelled, "$END": "the end", **self.words}
        options = " or ".join(sorted({words[name] for name in expected if name in words}))
        end = "the end of the line" if found else "the end"
        what = repr(found[:30]) if found.strip() else end
        message = f"Found {what}, but expected {options}. {self.hint(text, stop) or self.starts[start]}"
        place = text, stop, len(found)
        return at(ParseError(f"Syntax error in the {called}, {pointed(*place)}\n{message.strip()}"), *place)

    def _accepted(self, text: str, start: str) -> set[str]:
        """The terminals that may follow `text`. An LALR state's own list holds those of other places too."""
        parser: Any = self._lark.parse_interactive(text, start)
        with suppress(UnexpectedInput, Misplaced):
            parser.exhaust_lexer()
        accepted: set[str] = parser.accepts()
        return accepted


def _limit_nesting(text: str) -> None:
    if sum(map(text.count, "([{")) > limits.NESTING:
        depth = 0
        for opens, closes in _BRACKETS.findall(text):
            depth += len(opens) - len(closes)
            limits.require(depth, limits.NESTING, "levels of brackets")
