"""What each step of an equation gives for exact values."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from doalg.errors import ModelError
from doalg.scm.sparse import State, state_of
from doalg.syntax.models import DISTRIBUTIONS, Apply, Call, Constant, Instruction, Lookup

FINITE = ("Bernoulli", "Categorical", "Binomial")
_BITS = 10_000
_TRIALS = 1000
# Chances that come from exp() and its like are rounded, and may miss a total of 1 by this much.
SLACK = Fraction(1, 10**12)


class Fault(NamedTuple):
    """The value of a step that fails. It does harm only if it is used, and has a chance to occur."""

    message: str


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, int) and abs(exponent) * _bits(base) <= 2 * _BITS:
        return Fraction(base) ** exponent
    return math.pow(base, exponent)


def _bits(value: int | Fraction) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


# These mean the same for numbers and for arrays.
ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": lambda a, b=None: -a if b is None else a - b,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "and": lambda a, b: (a != 0) & (b != 0),
    "or": lambda a, b: (a != 0) | (b != 0),
    "not": lambda a: a == 0,
    "abs": abs,
}
_EXACT: dict[str, Callable[..., Any]] = {
    **ARITHMETIC,
    **{name: getattr(math, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "floor")},
    "/": Fraction,
    "**": _power,
    "expit": lambda x: 1 / (1 + math.exp(-x)) if x > -700 else 0,
    "logit": lambda x: math.log(x / (1 - x)),
    "min": min,
    "max": max,
}


def _called(function: Callable[..., Any], operands: Sequence[State]) -> Any:
    try:
        value = function(*operands)
    except TypeError:  # numpy's functions refuse fractions.
        value = function(*(float(x) if isinstance(x, Fraction) else x for x in operands))
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, int | float | Fraction | str):
        raise ModelError(f"A function of the model returned {value!r:.40}, which is neither a number nor text.")
    return value


def _failure(name: str, operands: Sequence[State]) -> Fault:
    shown = [f"{value!r:.30}" if isinstance(value, str) else f"{value!s:.30}" for value in operands]
    text = f"{name}({', '.join(shown)})" if name[0].isalpha() or len(shown) != 2 else f" {name} ".join(shown)
    hint = " (^ is XOR; a power is **)" if name == "^" else ""
    return Fault(f"{text} has no value{hint}")


def apply(step: Instruction, operands: Sequence[Any]) -> Any:
    """The value of any step but a name or a draw."""
    unnamed = "table" if isinstance(step, Lookup) else "function"
    name = step.name if isinstance(step, Apply) else unnamed
    if name == "if":
        then, condition, otherwise = operands
        if isinstance(condition, Fault):
            return condition
        return then if condition else otherwise
    if fault := next((value for value in operands if isinstance(value, Fault)), None):
        return fault
    try:
        match step:
            case Constant(value):
                return value
            case Lookup(table):
                return reduce(operator.getitem, operands, table)
            case Call(function):
                return state_of(_called(function, operands))
        if name in ("==", "!=") or not any(isinstance(value, str) for value in operands):
            value = state_of(_EXACT[name](*operands))
            return value if _bits(value) <= _BITS else Fault(f"a number has more than {_BITS:,} bits")
    except (ArithmeticError, LookupError, TypeError, ValueError):
        pass
    return _failure(name, operands)


def law(step: Instruction, operands: Sequence[Any]) -> dict[Any, Fraction | int] | Fault:
    """The chances of the values of a draw from a finite distribution, in rising order."""
    assert isinstance(step, Apply) and step.name in DISTRIBUTIONS
    if fault := next((value for value in operands if isinstance(value, Fault)), None):
        return fault
    chances = operands[1:] if step.name == "Binomial" else operands
    if all(not isinstance(p, str) and 0 <= p <= 1 for p in chances):
        p, n = chances[0], operands[0] if step.name == "Binomial" else 1
        if step.name == "Categorical":
            if abs((total := sum(chances)) - 1) <= SLACK:
                return {value: Fraction(chance) / total for value, chance in enumerate(chances)}
        elif isinstance(n, int) and 0 <= n <= _TRIALS:
            return {k: math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)}
    return Fault(f"{_failure(step.name, operands).message}: {NEEDS[step.name]}")


NEEDS = {
    "Bernoulli": "p lies between 0 and 1",
    "Categorical": "the chances lie between 0 and 1 and add up to 1",
    "Binomial": f"n is a whole number (up to {_TRIALS:,} for exact values), and p lies between 0 and 1",
}
