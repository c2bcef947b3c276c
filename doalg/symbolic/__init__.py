"""For sympy users: the classes that `estimand.sympy()` is made of, and a `cse` that respects its sums."""

from typing import Any

import sympy

from doalg.render.sympy_sums import Integration, Summation
from doalg.render.sympy_terms import Assignment, Category, Equal, Expectation, Level, Probability

__all__ = ["Assignment", "Category", "Equal", "Expectation", "Integration", "Level", "Probability", "Summation", "cse"]


def cse(expr: Any) -> Any:
    """`sympy.cse`, which takes nothing out of a sum or an integral whose index it uses. It fits `lambdify(cse=...)`."""
    parts = sympy.Tuple(*sympy.flatten([expr])).atoms(sympy.Sum, sympy.Integral)
    return sympy.cse(expr, ignore={index for part in parts for index in part.variables}, list=False)
