"""Structural equations (grammar/model.lark), read into postfix programs so that no length needs recursion."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from lark import Token, Transformer

from doalg import limits
from doalg.errors import ModelError, propose
from doalg.syntax.parser import Language, Misplaced, name_of

WrittenValue = int | Fraction | str


@dataclass(frozen=True)
class Constant:
    value: WrittenValue
    arity: int = 0


@dataclass(frozen=True)
class Read:
    name: str
    arity: int = 0


@dataclass(frozen=True)
class Apply:
    """An operator, a function or a draw from a distribution, on the last `arity` values."""

    name: str
    arity: int


@dataclass(frozen=True)
class Lookup:
    """Nested dictionaries, one level for each of the last `arity` values."""

    table: dict[WrittenValue, Any]
    arity: int


@dataclass(frozen=True)
class Call:
    """A Python function, which text cannot express."""

    function: Callable[..., Any]
    arity: int


Instruction = Constant | Read | Apply | Lookup | Call
Program = tuple[Instruction, ...]


class Statement(NamedTuple):
    """`mark` is "noise", "latent" or empty; `drawn` tells ~ from :=."""

    name: str
    program: Program
    mark: str = ""
    drawn: bool = False


# Each with its parameters. A last parameter of "..." allows any number of them.
FUNCTIONS = {
    **dict.fromkeys(["abs", "exp", "log", "sqrt", "expit", "logit", "sin", "cos", "tanh", "floor"], ("x",)),
    **dict.fromkeys(["min", "max"], ("a", "b", "...")),
}
DISTRIBUTIONS = {
    "Bernoulli": ("p",),
    "Categorical": ("p0", "p1", "..."),
    "Binomial": ("n", "p"),
    "Poisson": ("mean",),
    "Normal": ("mean", "sd"),
    "Uniform": ("low", "high"),
    "Exponential": ("rate",),
    "Logistic": ("mean", "scale"),
    "Laplace": ("mean", "scale"),
    "Gamma": ("shape", "scale"),
    "Beta": ("a", "b"),
    "StudentT": ("df",),
}
_SPELLINGS = {"−": "-", "·": "*", "×": "*", "⊕": "^", "≤": "<=", "≥": ">=", "≠": "!="}
_ESCAPE = re.compile(r"\\(['\\])")


class _Table(NamedTuple):
    opener: Token
    keys: list[Any] | None
    entries: list[Any]


def _steps(item: list[Instruction] | _Table) -> list[Instruction]:
    if isinstance(item, list):
        return item
    if item.keys is None and len(item.entries) == 1:  # Iverson's bracket, as in [S > 0].
        return _steps(item.entries[0])
    raise Misplaced(item.opener, "A table needs an index after it, as in [1/4, 3/4][X].")


def _joined(operands: list[Any], step: Instruction) -> list[Instruction]:
    # The first operand grows in place, which keeps a long sum linear.
    steps = _steps(operands[0])
    for operand in operands[1:]:
        steps += _steps(operand)
    steps.append(step)
    return steps


def _whole(value: Fraction) -> int | Fraction:
    return int(value) if value.denominator == 1 else value


def _entry(item: Any, opener: Token) -> WrittenValue:
    match item:
        case [Constant(value)]:
            return value
        case [Constant(int() | Fraction() as value), Apply("-", 1)]:
            return -value
        case [*top, Constant(int(below)), Apply("/", 2)] if below and len(top) < 3:
            if not isinstance(above := _entry(top, opener), str):
                return _whole(Fraction(above, below))
    raise Misplaced(opener, "A table holds plain numbers or text, nested one level for each index.")


def _nested(table: Any, depth: int, opener: Token) -> Any:
    if not depth:
        return _entry(table, opener)
    if not isinstance(table, _Table):
        raise Misplaced(opener, "This table has more indices than levels. Write [[a, b], [c, d]][X, Z].")
    keys = range(len(table.entries)) if table.keys is None else [_entry(key, opener) for key in table.keys]
    if len(set(keys)) < len(keys):
        raise Misplaced(table.opener, "This table has a key twice. Remove one of the two.")
    return {key: _nested(entry, depth - 1, opener) for key, entry in zip(keys, table.entries, strict=True)}


def draws(program: Program) -> bool:
    return any(isinstance(step, Apply) and step.name in DISTRIBUTIONS for step in program)


class _ModelBuilder(Transformer[Token, Any]):
    def start(self, statements: list[Statement]) -> list[Statement]:
        return statements

    def statement(self, items: list[Any]) -> Statement:
        *marks, name, sign, _ = items
        program = self.equation(items[-1:])
        if marks and marks[0] not in ("noise", "latent"):
            hint = f'If {marks[0]} {name} is one name, put it in quotes: "{marks[0]} {name}".'
            raise Misplaced(marks[0], f"Only noise or latent can stand before a name. {hint}")
        if sign == "~" and not draws(program):
            raise Misplaced(sign, "~ needs a distribution, as in Normal(0, 1). Write := for an equation.")
        return Statement(name_of(name), program, str(marks[0]) if marks else "", sign == "~")

    def equation(self, items: list[Any]) -> Program:
        return tuple(_steps(items[0]))

    def choice(self, items: list[Any]) -> list[Instruction]:
        return _joined(items, Apply("if", 3))

    def binary(self, items: list[Any]) -> list[Instruction]:
        left, sign, right = items
        match sign, right:
            case "^", [Constant(value)] if value not in (0, 1):
                raise Misplaced(sign, f"^ is XOR. For a power, write ** {value}.", ModelError)
        return _joined([left, right], Apply(_SPELLINGS.get(sign, str(sign)), 2))

    def unary(self, items: list[Any]) -> list[Instruction]:
        return _joined(items[1:], Apply(_SPELLINGS.get(items[0], str(items[0])), 1))

    def number(self, tokens: list[Token]) -> list[Instruction]:
        limits.require(len(tokens[0]), 1000, "digits in a number")
        return [Constant(_whole(Fraction(str(tokens[0]))))]

    def text(self, tokens: list[Token]) -> list[Instruction]:
        return [Constant(_ESCAPE.sub(r"\1", tokens[0][1:-1]))]

    def read(self, tokens: list[Token]) -> list[Instruction]:
        return [Read(name_of(tokens[0]))]

    def call(self, items: list[Any]) -> list[Instruction]:
        name, *operands = items
        known = FUNCTIONS | DISTRIBUTIONS
        if (wanted := known.get(name)) is None:
            raise Misplaced(name, f"{name} is neither a function nor a distribution. {propose(name, known)}")
        fits = len(operands) >= len(wanted) - 1 if wanted[-1] == "..." else len(operands) == len(wanted)
        if not fits:
            raise Misplaced(name, f"Write {name}({', '.join(wanted)}).")
        return _joined(operands, Apply(str(name), len(operands)))

    def listed(self, items: list[Any]) -> _Table:
        return _Table(items[0], None, items[1:])

    def keyed(self, items: list[Any]) -> _Table:
        return _Table(items[0], items[1::2], items[2::2])

    def lookup(self, items: list[Any]) -> list[Instruction]:
        table, *keys = items
        return _joined(keys, Lookup(_nested(table, len(keys), table.opener), len(keys)))


def _hint(text: str, at: int) -> str:
    if text[at : at + 1].isalpha() and text[:at].rstrip()[-1:].isdigit():
        return "Write * between factors, as in 2*X."
    return ""


_WORDS = {
    **dict.fromkeys(["NAME", "QUOTED"], "a name"),
    **dict.fromkeys(["OR", "AND", "IF", "COMPARE", "XOR", "PLUS", "POWER", "TIMES"], "an operator"),
    **dict.fromkeys(["NUMBER", "TEXT", "NOT", "BRACE"], "a value"),
    "MINUS": "'-'",
    "DEFINED": "':='",
    "_END": "';' or a new line",
}
_EXAMPLE = "A model looks like U ~ Bernoulli(1/2); X := U; Y := 2*X + Normal(0, 1)."
_LANGUAGE = Language("model", _ModelBuilder(), _WORDS, _hint, {"start": _EXAMPLE, "equation": _EXAMPLE})


def parse_model(text: str) -> list[Statement]:
    statements: list[Statement] = _LANGUAGE.parse(text)
    return statements


# The two models of a counterexample share most equations, and are read for their check and again for their account.
@lru_cache(maxsize=256)
def parse_equation(text: str) -> Program:
    """The right-hand side of one equation."""
    program: Program = _LANGUAGE.parse(text.strip(), "equation")
    return program
