"""Seeded samples. Each draw has a random stream of its own, so a unit keeps its noise under any surgery."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doalg import extras
from doalg.errors import ModelError
from doalg.scm.model import Model, fold
from doalg.scm.operators import ARITHMETIC, NEEDS, SLACK
from doalg.scm.sparse import State, state_of
from doalg.syntax.models import DISTRIBUTIONS, Apply, Call, Constant, Instruction, Lookup, Read

Draws = NDArray[Any]
_SCIPY = {"Binomial": "binom", "Poisson": "poisson", "Gamma": "gamma", "Beta": "beta", "StudentT": "t"}
_LARGEST_WHOLE = 2**62
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
# A sum this small beside its terms is the rounding error of a true zero.
_CANCELLED = 4e-15
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **ARITHMETIC,
    **{name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "floor")},
    "/": np.true_divide,
    "**": np.float_power,
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "logit": lambda x: np.log(x / (1 - x)),
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}


def _plain(value: State) -> int | float | str:
    if isinstance(value, Fraction) or (isinstance(value, int) and abs(value) > _LARGEST_WHOLE):
        return float(value)
    return value


def _finite(values: Draws) -> Draws:
    """Infinity could vanish in a comparison, and so becomes the not-a-number that marks a failure."""
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def _whole(values: Draws) -> Draws:
    """As integers, if all of them are."""
    fits = values.dtype.kind == "b" or (values.dtype.kind == "f" and np.all(np.abs(values) < 2**53))
    return values.astype(np.int64) if fits and np.all(values == np.floor(values)) else values


def _draw(name: str, random: np.random.Generator, size: int, params: list[Draws]) -> Draws:
    """A fixed function of the parameters and of the stream; not a number where the parameters are wrong."""
    first, last = params[0], params[-1]
    valid: Any = last >= 0
    values: Draws
    match name:
        case "Bernoulli":
            values, valid = random.random(size) >= 1 - first, (first >= 0) & (first <= 1)
        case "Categorical":
            ends = np.cumsum(np.broadcast_arrays(*params), axis=0).reshape(len(params), -1)
            values = (random.random(size) >= ends[:-1]).sum(axis=0)
            valid = (reduce(np.minimum, params) >= 0) & (np.abs(ends[-1] - 1) <= float(SLACK))
        case "Normal" | "Logistic" | "Laplace":
            values = first + last * getattr(random, name.lower())(size=size)
        case "Uniform":
            values, valid = first + (last - first) * random.random(size), first <= last
        case "Exponential":
            values = random.exponential(size=size) / first
        case _:
            extras.require(f"Drawing from {name}", "scipy")
            from scipy import stats

            shape = (first, 0, last) if name == "Gamma" else params
            values = getattr(stats, _SCIPY[name]).ppf(random.random(size).clip(1e-300), *shape)
    values = values if np.all(valid) else np.where(valid, values, np.nan)
    return _whole(values) if name in ("Bernoulli", "Binomial", "Poisson") else values


def _lookup(step: Lookup, keys: list[Draws]) -> Draws:
    """Looks up each distinct row of keys once."""
    keys = list(np.broadcast_arrays(*map(np.atleast_1d, keys)))
    tables: list[Any] = [step.table]
    codes = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        distinct, places = np.unique(key, return_inverse=True)
        pairs, codes = np.unique(codes * len(distinct) + places, return_inverse=True)
        found = zip((pairs // len(distinct)).tolist(), distinct[pairs % len(distinct)].tolist(), strict=True)
        tables = [tables[i] and tables[i].get(state_of(value) if value == value else None) for i, value in found]
    if None in tables and any(isinstance(entry, str) for entry in tables):
        raise ValueError("its table has no entry for some of the values")
    return np.array([np.nan if entry is None else _plain(entry) for entry in tables])[codes]


def _call(function: Callable[..., Any], operands: list[Draws]) -> Draws:
    try:
        return np.asarray(function(*operands))
    except (TypeError, ValueError):  # It was written for single values, with `if` or the math module.
        return np.array(
            [function(*row) for row in zip(*(c.tolist() for c in np.broadcast_arrays(*operands)), strict=True)]
        )


def _apply(name: str, operands: list[Draws]) -> Draws:
    kinds = {operand.dtype.kind for operand in operands}
    if name == "if":
        chosen = np.where(operands[1] != 0, operands[0], operands[2])
        return np.where(np.isnan(operands[1]), np.nan, chosen) if "f" in operands[1].dtype.kind else chosen
    if "U" in kinds and name not in ("==", "!="):
        raise ValueError(f"{name} takes numbers, not text")
    if name == "^":
        operands = [_whole(operand) for operand in operands]
        if any(operand.dtype.kind != "i" for operand in operands):
            raise ValueError("^ is XOR, and takes whole numbers (a power is **)")
    elif kinds == {"i"} and name in ("+", "-", "*", "//", "%"):
        # Machine integers would wrap round, or give 0 for a division by 0, in silence.
        rough = _FUNCTIONS[name](*(operand.astype(float) for operand in operands))
        if not np.all(np.abs(rough) < _LARGEST_WHOLE):
            return _finite(np.asarray(rough))
    elif "f" in kinds and "U" not in kinds and name in _COMPARISONS:
        operands = [_apply("-", operands), np.asarray(0)]
    values = np.asarray(_FUNCTIONS[name](*operands))
    if "f" in kinds and name in ("+", "-"):
        # So that 0.1 + 0.2 > 0.3 is false, as it is in exact evaluation.
        values = np.where(np.abs(values) < _CANCELLED * np.abs(operands[0]), 0.0, values)
    if values.dtype.kind == "b":
        lost = sum(np.isnan(operand) for operand in operands if operand.dtype.kind == "f")
        return np.where(lost, np.nan, values) if np.any(lost) else values.astype(np.int64)
    values = _finite(values)
    return _whole(values) if name == "floor" or (name == "**" and kinds == {"i"}) else values


def sample(model: Model, size: int, seed: int, names: Iterable[str]) -> dict[str, Draws]:
    columns: dict[str, Draws] = {}

    def visit(var: str, position: int, step: Instruction, operands: list[Draws]) -> Draws:
        match step:
            case Constant(value):
                return np.asarray(_plain(value))
            case Read(name):
                return columns[name]
            case Lookup():
                return _lookup(step, operands)
            case Call(function):
                return _call(function, operands)
        if step.name not in DISTRIBUTIONS:
            return _apply(step.name, operands)
        drawn[var] = number = drawn.get(var, 0) + 1
        stream = np.random.SeedSequence(seed, spawn_key=(number, *var.encode("utf-8", "backslashreplace")))
        return _draw(step.name, np.random.default_rng(stream), size, operands)

    drawn: dict[str, int] = {}
    for var in model.order:
        try:
            with np.errstate(all="ignore"):
                columns[var] = _column(fold(model.programs[var], partial(visit, var)), size)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            needs = [
                f" In {s.name}, {NEEDS[s.name]}."
                for s in model.programs[var]
                if isinstance(s, Apply) and s.name in NEEDS
            ]
            raise ModelError(f"The equation of {var} fails: {error}.{''.join(needs[:1])}") from error
    return {name: columns[name] for name in names}


def _column(values: Draws, size: int) -> Draws:
    if values.dtype.kind == "O":
        values = np.array([_plain(value) for value in values.ravel()])
    if values.dtype.kind not in "biufU" or values.shape not in ((), (1,), (size,)):
        raise ValueError("it must give one number, or one text, for each unit")
    column = np.array(np.broadcast_to(values, size), np.int64 if values.dtype.kind in "biu" else None)
    if column.dtype.kind == "f" and (lost := np.count_nonzero(~np.isfinite(column))):
        raise ValueError(
            f"it has no value for {lost:,} of {size:,} units. Look for a division by 0, a value that a table "
            "lacks, or a parameter out of its range"
        )
    return column
