"""Just enough of R and Python to find strings, calls and assignments. Nothing is run."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from doalg import limits

# A quote after a letter is an apostrophe, unless the letters are a string's prefix. R's raw string, which may hold
# quotes, is told from Python's by the graph that opens in it.
_TOKEN = re.compile(
    r"""[^\S\n]++ | \\\n | \#[^\n]*+
      | (?P<string> \b[rR]"-*+\( (?=\s*+\w++\s*+\w*+\s*+\{) .*? (?:\)-*+"|\Z)
        | (?<!\w) [rRfFbBuU]{0,2} (?: \"{3} (?:[^"\\]|\\.|"(?!""))*+ (?:\"{3})?
          | '{3} (?:[^'\\]|\\.|'(?!''))*+ (?:'{3})? | "(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.)*+'? ) )
      | (?P<name> [\w.]++ | `[^`\n]++` )
      | (?P<sign> <<?- | -> | \|> | %[^%\s]{0,20}% | [-+=!<>]= | :: | . )""",
    re.VERBOSE | re.DOTALL,
)
_QUOTES = re.compile(r"""(?i)([a-z]*+)("{3}|'{3}|["'])""")
_R_RAW = re.compile(r"(?s)(-*+)[(\[{].*[)\]}]\1")
_ESCAPES = {"n": "\n", "t": "\t", "r": "", "\n": "", "\\": "\\", '"': '"', "'": "'"}
ASSIGNS = ("<-", "<<-", "=", "+=")

PieceKind = Literal["string", "name", "sign", "call"]


class CodePiece(NamedTuple):
    """A call's `text` is its function's name, without its package. Plain brackets are a call with no name."""

    kind: PieceKind
    text: str
    start: int
    arguments: "list[list[CodePiece]]"


Pieces = list[CodePiece]
# A piece, the argument or statement that it is part of, and the call round that.
CodeStep = tuple[CodePiece, Pieces, CodePiece | None]


def statements_in(text: str, start: int, end: int) -> list[Pieces]:
    """In their order, with those between braces."""
    statements: list[Pieces] = [[]]
    # For each open bracket, the list that takes its parts: a call's arguments or, for a brace, the statements.
    nest = [(statements, statements[0])]
    for token in _TOKEN.finditer(text, start, end):
        if not token.lastgroup:
            continue
        word, (parts, part) = token[0], nest[-1]
        if parts is statements:
            ends_part = word in ("\n", ";") and bool(part) and part[-1].kind != "sign"
        else:
            ends_part = word == ","
        if word in ("(", "[", "{"):
            limits.require(len(nest), limits.NESTING, "levels of brackets")
            call = CodePiece("call", "", token.start(), [])
            if word == "(" and part and part[-1].kind == "name":
                call = part.pop()._replace(kind="call", arguments=[])
            part.append(call._replace(text=call.text.rpartition(".")[2]))
            inner = statements if word == "{" else call.arguments
            inner.append([])
            nest.append((inner, inner[-1]))
        elif word in (")", "]", "}"):
            if len(nest) > 1:
                nest.pop()
        elif word == "::":
            del part[-1:]
        elif ends_part:
            parts.append([])
            nest[-1] = parts, parts[-1]
        elif word != "\n":
            part.append(CodePiece(cast(PieceKind, token.lastgroup), word, token.start(), []))
    return [statement for statement in statements if statement]


def walk(pieces: Pieces, within: CodePiece | None = None) -> Iterator[CodeStep]:
    """Each piece at any depth."""
    for piece in pieces:
        yield piece, pieces, within
        for argument in piece.arguments:
            yield from walk(argument, piece)


def keyword(argument: Pieces) -> tuple[str, Pieces]:
    """An argument's name, if it has one, and its value."""
    if len(argument) > 1 and argument[1].text == "=":
        return name_in(argument[0]), argument[2:]
    return "", argument


def content(string: CodePiece) -> tuple[int, str]:
    """Where the text between the quotes starts, and what it stands for."""
    quotes = _QUOTES.match(string.text)
    assert quotes
    start, inside = string.start + quotes.end(), string.text[quotes.end() :].removesuffix(quotes[2])
    if "r" not in quotes[1].lower():
        return start, re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), inside)
    margin = len(raw[1]) + 1 if (raw := _R_RAW.fullmatch(inside)) else 0
    return start + margin, inside[margin : len(inside) - margin]


def name_in(piece: CodePiece) -> str:
    return content(piece)[1] if piece.kind == "string" else piece.text.strip("`")


def strings_in(value: Pieces) -> list[str] | None:
    """Those of "a", c("a", "b") or NULL. Anything else would have to be run."""
    match value:
        case [CodePiece("string") as string]:
            return [name_in(string)]
        case [CodePiece("name", "NULL")]:
            return []
        case [CodePiece("call", "c" | "list", _, arguments)]:
            entries = [strings_in(argument) for argument in arguments if argument]
            return None if None in entries else [name for entry in entries for name in entry or ()]
    return None
