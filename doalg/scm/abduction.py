"""One unit's counterfactual in a model with continuous noise: abduction, action, prediction (Pearl 2009, 7.1.7).

Every value is held as a linear combination of unknowns. An unknown is a draw, or a step that is not linear in
its operands. Each observation solves for one unknown, and a value is determined when none is left in it.
"""

import math
from collections.abc import Hashable, Mapping
from fractions import Fraction
from functools import partial
from typing import Any

from doalg.errors import ModelError, QueryError
from doalg.scm.model import Model, fold
from doalg.scm.operators import Fault, apply
from doalg.scm.sparse import State, state_of
from doalg.syntax.models import DISTRIBUTIONS, Apply, Instruction, Read

# The weight of each unknown, and under None the constant. Text is a constant alone.
Form = dict[int | None, Any]
_ROUNDING = 1e-9


def _known(form: Form) -> Any:
    return None if form.keys() - {None} else form.get(None, 0)


def _combined(*parts: tuple[Any, Form]) -> Form:
    total: Form = {}
    for weight, form in parts:
        for unknown, value in form.items():
            total[unknown] = total.get(unknown, 0) + weight * value
    return {unknown: value for unknown, value in total.items() if value}


class _Unit:
    def __init__(self) -> None:
        self._unknowns: dict[Hashable, int] = {}
        self._solved: dict[int, Form] = {}
        self._bounded: list[tuple[str, Form, float]] = []

    def unknown(self, key: Hashable) -> Form:
        return self.reduced({self._unknowns.setdefault(key, len(self._unknowns)): 1})

    def _draw(self, var: str, position: int, greatest: float) -> Form:
        """An unknown that lies between 0 and `greatest`."""
        self._bounded.append((var, form := self.unknown((var, position)), greatest))
        return form

    def require_possible(self) -> None:
        for var, form, greatest in self._bounded:
            if (value := _known(self.reduced(form))) is not None and not -_ROUNDING <= value <= greatest + _ROUNDING:
                raise QueryError(f"No unit of the model has these values: they put the noise of {var} out of range.")

    def reduced(self, form: Form) -> Form:
        while solved := [unknown for unknown in form if unknown in self._solved]:
            rest = {unknown: value for unknown, value in form.items() if unknown not in self._solved}
            form = _combined((1, rest), *((form[u], self._solved[u]) for u in solved if u is not None))
        return form

    def observe(self, name: str, form: Form, value: State) -> None:
        if (known := _known(form)) is not None:
            texts = isinstance(known, str) or isinstance(value, str)
            if known != value if texts else abs(known - value) > _ROUNDING * (1 + abs(known)):
                shown = float(known) if isinstance(known, Fraction) else known
                raise QueryError(f"No unit of the model has these values: the others make {name} equal {shown}.")
        elif not isinstance(value, str):
            newest = max(unknown for unknown in form if unknown is not None)
            weight = 1 / Fraction(form[newest])
            self._solved[newest] = _combined((weight, {None: value}), (-weight, form), (1, {newest: 1}))

    def visit(self, world: Mapping[str, Form], var: str, position: int, step: Instruction, forms: list[Form]) -> Form:
        if isinstance(step, Read):
            return self.reduced(world[step.name])
        values = [_known(form) for form in forms]
        name = step.name if isinstance(step, Apply) else ""
        if name not in DISTRIBUTIONS and None not in values:
            return {None: apply(step, values)}
        if not any(isinstance(value, str | Fault) for value in values):
            match name, values:
                case "+" | "-", _:
                    return _combined(*((1, form) for form in forms[:-1]), (1 if name == "+" else -1, forms[-1]))
                case "*", [a, b] if a is not None or b is not None:
                    return _combined((a, forms[1]) if b is None else (b, forms[0]))
                case "/", [_, b] if b:
                    return _combined((1 / Fraction(b), forms[0]))
                case "Normal" | "Logistic" | "Laplace", [_, scale] if scale is not None:
                    return _combined((1, forms[0]), (scale, self.unknown((var, position))))
                case "Uniform", [low, high] if None not in values:
                    return _combined((1, forms[0]), (high - low, self._draw(var, position, 1)))
                case "Exponential", [rate] if rate:
                    return _combined((1 / Fraction(rate), self._draw(var, position, math.inf)))
        if name == "if" and values[1] is not None:
            return forms[0 if values[1] else 2]
        return self.unknown((var, position, *(frozenset(self.reduced(form).items()) for form in forms)))


def predict(model: Model, observed: Mapping[str, State], changed: Model) -> dict[str, State | None]:
    """What the unit with the `observed` values would be in the `changed` model; None where that is left open."""
    unit = _Unit()

    def solve(model: Model, world: dict[str, Form], var: str, tag: str) -> Form:
        form: Form = fold(model.programs[var], partial(unit.visit, world, tag + var))
        if isinstance(fault := form.get(None), Fault):
            raise ModelError(f"In the equation of {var}, {fault.message}.")
        return form

    actual: dict[str, Form] = {}
    for var in model.order:
        actual[var] = solve(model, actual, var, "")
        if var in observed:
            unit.observe(var, actual[var], observed[var])
            actual[var] = {None: observed[var]}
    unit.require_possible()
    imagined: dict[str, Form] = {}
    moved: set[str] = set()
    for var in changed.order:
        replaced = changed.programs[var] is not model.programs[var]
        if replaced or any(isinstance(step, Read) and step.name in moved for step in changed.programs[var]):
            imagined[var] = solve(changed, imagined, var, "\0" if replaced else "")
            if imagined[var] != unit.reduced(actual[var]):
                moved.add(var)
        else:
            imagined[var] = actual[var]
    return {var: state_of(_known(unit.reduced(imagined[var]))) for var in model.observed}
