"""The one reading of `at` and `policies`, whether a formula is evaluated in a model or on a table."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from numbers import Real
from typing import Any, TypeVar

from doalg.data.spellings import as_level, find_level, setting
from doalg.errors import QueryError, propose
from doalg.expr.tree import Event, Events, Policy, default_symbol

T = TypeVar("T")
Chance = TypeVar("Chance", float, Fraction)


def plain_value(value: Any) -> Any:
    """Text or a finite number, as Python has it and not numpy. None for anything else."""
    if getattr(value, "shape", None) == ():
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, (int, str, Real)) else None


def read_at(symbols: Events, at: object, spare: Iterable[str] = ()) -> dict[Event, Any]:
    """The value of each symbol that `at` fixes. It may also name the `spare` variables, which fix nothing."""
    if at is None:
        return {}
    if not isinstance(at, Mapping):
        raise QueryError(f'Give values by name, as in at={{"X": 1}}, not as {at!r:.40}.', "at")
    variables = {event.var for event in symbols}
    known = variables.union(spare, (event.symbol for event in symbols))
    for name, value in at.items():
        if name not in known:
            raise QueryError(f"The formula has no free variable {name}. {propose(str(name), variables)}", "at")
        if plain_value(value) is None:
            raise QueryError(f"The value of {name} must be a number or text, but it is {value!r:.40}.", "at")
    return {event: plain_value(value) for event, value in fixed_by(symbols, at).items()}


def fixed_by(symbols: Events, at: Mapping[str, T]) -> dict[Event, T]:
    """A key of `at` is a symbol, or a variable, which stands for those of its symbols that have no key.

    A variable that is spelled as one of its own symbols stands for that one alone.
    """
    variables = {event.var for event in symbols}
    fixed = {}
    for event in symbols:
        if event.symbol in at and (event.symbol == event.var or event.symbol not in variables):
            fixed[event] = at[event.symbol]
        elif event.var in at and Event(event.var, event.var) not in symbols:
            fixed[event] = at[event.var]
    return fixed


def keyed(values: Mapping[Event, T]) -> dict[str, T]:
    """The inverse of `fixed_by`."""
    at: dict[str, T] = {}
    for event in sorted(
        values, key=lambda event: (event.symbol != event.var, event.symbol != default_symbol(event.var))
    ):
        at[event.symbol if event.var in at else event.var] = values[event]
    return at


def policy_law(
    policies: object, policy: Policy, read: Sequence[Any], levels: Sequence[Any], number: Callable[[Any], Chance]
) -> dict[Any, Chance]:
    """The values that a policy may set when it reads `read`, each with its positive probability as a `number`.

    A policy is a function of what it reads, or a table with one level of nesting for each thing read.
    A value comes back as the one of `levels` that it spells, if there is one.
    """
    name, var = policy.name, policy.of.var
    if not isinstance(policies, Mapping) or name not in policies:
        example = "{0: 0.3, 1: 0.7}" if policy.random else "1"
        arguments = ", ".join(event.symbol.rstrip("'") or "_" for event in policy.reads)
        mend = f'policies={{"{name}": lambda {arguments}: {example}}}'
        raise QueryError(f"Say what the policy {name} does, as in {mend}.", "policies")

    def refusal(fault: str) -> QueryError:
        place = ", ".join(setting(event.var, value) for event, value in zip(policy.reads, read, strict=True))
        subject = f"{name}, at {place}," if place else name
        return QueryError(f"The policy {subject} {fault}", "policies")

    rule = policies[name]
    if callable(rule):
        rule = rule(*read)
    else:
        for value in read:
            if not isinstance(rule, Mapping) or (found := find_level(list(rule), value)) is None:
                raise refusal("has no entry. Give it one for each value that it reads.")
            rule = list(rule.values())[found]
    if not policy.random:
        if plain_value(rule) is None:
            raise refusal(f"must give one value of {var}, but it gives {rule!r:.40}.")
        return {as_level(levels, plain_value(rule)): number(1)}
    entries = [(plain_value(v), plain_value(p)) for v, p in rule.items()] if isinstance(rule, Mapping) else []
    sound = all(value is not None and isinstance(p, (float, Real)) and not p < 0 for value, p in entries)
    if not sound or abs(sum(p for _, p in entries) - 1) > 1e-6:
        raise refusal(f"must map values of {var} to probabilities that sum to 1, not {rule!r:.60}.")
    chances = [(as_level(levels, value), number(p)) for value, p in entries if p]
    total = sum(p for _, p in chances)
    law: dict[Any, Chance] = {}
    for level, p in chances:
        law[level] = law.get(level, 0) + p / total
    return law
