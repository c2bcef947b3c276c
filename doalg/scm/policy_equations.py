"""Policies that are written as equations, such as "Dose + 5 if Dose < 95 else Dose", for those who cannot pass code."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from doalg.data.spellings import answers_as_numbers
from doalg.errors import QueryError, about, listed
from doalg.expr.tree import Expr, Policy
from doalg.expr.walk import nodes_in
from doalg.scm.model import fold, reads
from doalg.scm.operators import Fault, apply
from doalg.scm.sparse import state_of
from doalg.syntax.models import Apply, Instruction, Read, draws, parse_equation


def with_equations(policies: Any, exprs: Iterable[Expr]) -> Any:
    """With a function in place of each equation. For a policy that reads nothing, text is the category that it sets."""
    if not isinstance(policies, Mapping):
        return policies
    nodes = nodes_in(exprs)
    written = {p.name: p for p in nodes if isinstance(p, Policy) and p.reads and isinstance(policies.get(p.name), str)}
    return {**policies, **{name: _function(policy, policies[name]) for name, policy in written.items()}}


def _function(policy: Policy, text: str) -> Callable[..., Any]:
    with about("policies", text):
        program = parse_equation(text)
    names = [event.var for event in policy.reads]
    if policy.random or draws(program):
        mend = "Give a random policy as a table of chances."
        raise QueryError(f"An equation gives a rule without chance, as in do(X = {policy.name}(Z)). {mend}", "policies")
    if unread := [name for name in reads(program) if name not in names]:
        mend = f"In the query it reads {listed(names)}. Put a category in single quotes."
        raise QueryError(f"The equation of {policy.name} reads {unread[0]}. {mend}", "policies")

    def rule(*values: Any) -> Any:
        row = dict(zip(names, map(state_of, values), strict=True))

        def visit(_: int, step: Instruction, operands: list[Any]) -> Any:
            return row[step.name] if isinstance(step, Read) else _applied(step, operands)

        if isinstance(found := fold(program, visit), Fault):
            raise QueryError(f"In the policy {policy.name}, {found.message}.", "policies")
        return found

    return rule


def _applied(step: Instruction, operands: list[Any]) -> Any:
    """Where a number is called for, yes is 1 and no is 0. Other text is a fault, lest it pass as true or as unequal."""
    if not isinstance(step, Apply) or (step.name in ("==", "!=") and all(isinstance(each, str) for each in operands)):
        return apply(step, operands)
    numbers = list(operands)
    # Of `a if condition else b`, only the condition is a number.
    for place in [1] if step.name == "if" else range(len(operands)):
        [numbers[place]] = answers_as_numbers([operands[place]])
        if isinstance(numbers[place], str):
            return Fault(f"{operands[place]!r:.40} is text, but is used as a number. Compare text with text in quotes")
    return apply(step, numbers)
