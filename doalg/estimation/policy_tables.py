"""The user's policies: functions of what they read, or tables with one level of nesting for each thing read."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real

from doalg.errors import QueryError
from doalg.estimation.levels import find_level, setting
from doalg.expr.tree import Literal, Policy


def choices(policy: Policy, rules: Mapping[str, object], read: Sequence[Literal]) -> dict[Literal, float]:
    """The values that the policy may set, given what it reads, each with its positive probability."""
    name = policy.name
    if not isinstance(rules, Mapping) or name not in rules:
        example = "{0: 0.3, 1: 0.7}" if policy.random else "1"
        arguments = ", ".join(event.symbol.rstrip("'") or "_" for event in policy.reads)
        raise QueryError(
            f'Say what the policy {name} does, as in policies={{"{name}": lambda {arguments}: {example}}}.'
        )
    rule = rules[name]
    place = ", ".join(setting(event.var, value) for event, value in zip(policy.reads, read, strict=True))
    where = f"The policy {name}" + (f", at {place}," if place else "")
    if callable(rule):
        rule = rule(*read)
    else:
        for value in read:
            if not isinstance(rule, Mapping) or (found := find_level(list(rule), value)) is None:
                raise QueryError(f"{where} has no entry. Give it one for each value that it reads.")
            rule = list(rule.values())[found]
    if not policy.random:
        if not isinstance(rule, str | Real) and getattr(rule, "shape", None) != ():
            raise QueryError(f"{where} must give one value of {policy.of.var}, but it gives {rule!r:.40}.")
        rule = {rule.item() if hasattr(rule, "item") else rule: 1}
    if (
        not isinstance(rule, Mapping)
        or not all(isinstance(chance, Real) and 0 <= float(chance) <= 1 for chance in rule.values())
        or not math.isclose(sum(rule.values()), 1, abs_tol=1e-6)
    ):
        raise QueryError(
            f"{where} must map values of {policy.of.var} to probabilities that sum to 1, not {rule!r:.60}."
        )
    return {value: float(chance) for value, chance in rule.items() if chance}
