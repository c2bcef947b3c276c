"""Every guard of the kernel is needed: with it switched off, a forged proof is no longer refused.

A guard is a call of `require`, or a `raise ProofError` that is not in an `except`. One that has several clauses is
switched off clause by clause. Both are found in the source, so a new guard needs a new forgery.
"""

import ast
import inspect
from contextlib import contextmanager
from copy import deepcopy
from types import CodeType
from typing import NamedTuple

import pytest
from forgeries import FORGERIES

from doalg.calculus import assumed, bridges, kernel, laws, policy_laws, three_rules, world_laws, worlds
from doalg.errors import ProofError


def _calls(node, name):
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == name


def _refuses(statement):
    return isinstance(statement, ast.Raise) and _calls(statement.exc, "ProofError") and not statement.cause


def _clauses(test, passing):
    """The parts of a test that can each refuse alone, with a value at which each does not."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return _clauses(test.operand, not passing)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == passing:
        return [clause for value in test.values for clause in _clauses(value, passing)]
    return [(test, ast.Constant(passing))]


def _guards(function):
    """For each guard, the nodes that make it refuse, each with what switches it off."""
    for node in ast.walk(function):
        if _calls(node, "require"):
            yield _clauses(node.args[0], True)
        elif isinstance(node, ast.If) and _refuses(node.body[-1]):
            yield _clauses(node.test, False)
        elif isinstance(node, ast.FunctionDef) and _refuses(node.body[-1]):
            # When nothing applies, the part is left as it is.
            part = next(arg.arg for arg in node.args.args if arg.arg in ("old", "expr"))
            yield [(node.body[-1], ast.Return(ast.Name(part, ast.Load())))]


class Clause(NamedTuple):
    module: object
    function: ast.FunctionDef
    node: ast.AST
    off: ast.AST

    def __str__(self):
        return f"{self.function.name}: {ast.unparse(self.node)}"

    @contextmanager
    def switched_off(self):
        off = ast.copy_location(deepcopy(self.off), self.node)
        if isinstance(self.node, ast.NamedExpr):
            off = ast.copy_location(ast.NamedExpr(self.node.target, off), self.node)
        changed = ast.fix_missing_locations(ast.Module([deepcopy(self.function, {id(self.node): off})], []))
        constants = compile(changed, self.module.__file__, "exec").co_consts
        function = getattr(self.module, self.function.name)
        original = function.__code__
        function.__code__ = next(c for c in constants if isinstance(c, CodeType) and c.co_name == original.co_name)
        try:
            yield
        finally:
            function.__code__ = original


TRUSTED = kernel, three_rules, laws, worlds, world_laws, policy_laws, assumed, bridges
SOURCES = {module: ast.parse(inspect.getsource(module)) for module in TRUSTED}
GUARDS = [
    [Clause(module, function, *clause) for clause in guard]
    for module, source in SOURCES.items()
    for function in source.body
    if isinstance(function, ast.FunctionDef) and function.name != "require"
    for guard in _guards(function)
]


def refused(forgery):
    """A crash is no refusal: some guards are there to keep a law from a part of the wrong kind."""
    try:
        forgery.check()
    except ProofError:
        return True
    except (AttributeError, LookupError, TypeError, ValueError):
        pass
    return False


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_refused(name):
    with pytest.raises(ProofError):
        FORGERIES[name].check()


@pytest.mark.parametrize("clause", [clause for guard in GUARDS for clause in guard], ids=str)
def test_a_forgery_is_refused_by_this_guard_alone(clause):
    with clause.switched_off():
        assert not all(map(refused, FORGERIES.values())), "Forge a proof that only this refuses, or delete it."


def test_no_guard_is_written_in_a_way_that_is_not_found():
    nodes = [node for source in SOURCES.values() for node in ast.walk(source)]
    written = sum(_calls(node, "require") or isinstance(node, ast.Raise | ast.Assert) for node in nodes)
    # The two others are the one in `require` itself, and the one that adds the step's number to a refusal.
    assert len(GUARDS) == written - 2
