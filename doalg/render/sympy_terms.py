"""The nodes that sympy lacks: probabilities, expectations and the values in them.

Names and categories are never symbols, so code printers write them as string literals or not at all.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.symbol import Str
from sympy.printing.pretty.stringpict import prettyForm

from doalg.errors import DoalgError
from doalg.render.latex_names import math_name
from doalg.render.text import name_text, quoted


class _Coded:
    """Gives `_code` to each printer that `lambdify` may choose."""

    __slots__ = ()

    def _code(self, printer: Any) -> str:
        raise NotImplementedError

    def _pythoncode(self, printer: Any) -> str:
        return self._code(printer)

    _numpycode = _mpmathcode = _cmathcode = _lambdacode = _pythoncode


class Category(_Coded, sympy.AtomicExpr):  # type: ignore[misc]
    """A value that is text, such as "male"."""

    is_commutative = True
    is_number = False
    name: str

    def __new__(cls, name: str) -> Any:
        self = super().__new__(cls)
        self.name = str(name)
        return self

    def __getnewargs__(self) -> tuple[str]:
        return (self.name,)

    def _hashable_content(self) -> tuple[str]:
        return (self.name,)

    def _sympystr(self, printer: Any) -> str:
        return quoted(self.name)

    def _sympyrepr(self, printer: Any) -> str:
        return f"Category({self.name!r})"

    def _latex(self, printer: Any) -> str:
        return math_name(self.name, upright=True)

    def _code(self, printer: Any) -> str:
        return repr(self.name)


def as_value(value: Any) -> Any:
    """A variable's value in sympy. Text is a category, and 1.0 is 1."""
    if isinstance(value, str):
        return Category(value)
    if isinstance(value, sympy.Expr) and not value.is_Float:
        return value
    try:
        if isinstance(value, Fraction):
            return sympy.Rational(value)
        return sympy.Integer(int(value)) if value - int(value) == 0 else sympy.Float(float(value))
    except (TypeError, ValueError, OverflowError):
        raise DoalgError(f"A variable's value is a finite number or text, not {value!r:.40}.") from None


class Level(_Coded, sympy.Function):  # type: ignore[misc]
    """Level(i, a, b, ...) is value number i, so that a Sum can run over any list of values."""

    @classmethod
    def eval(cls, index: Any, *values: Any) -> Any:
        return values[index] if index.is_Integer and 0 <= index < len(values) else None

    def _code(self, printer: Any) -> str:
        index, *values = map(printer._print, self.args)
        return f"[{', '.join(values)}][{index}]"


class Equal(_Coded, sympy.KroneckerDelta):  # type: ignore[misc]
    """A Kronecker delta that knows two categories apart."""

    @classmethod
    def eval(cls, first: Any, second: Any, delta_range: Any = None) -> Any:
        if all(isinstance(side, Category) or side.is_Number for side in (first, second)):
            return sympy.Integer(int((first - second).is_zero is True))
        return super().eval(first, second, delta_range)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return str(printer._print_KroneckerDelta(self, exp))

    def _code(self, printer: Any) -> str:
        return "(1*({} == {}))".format(*map(printer._print, self.args))


class Assignment(sympy.Tuple):  # type: ignore[misc]
    """A variable's name, its world, and then its value if it has one. A policy's value is text, as in ~pi(Z).

    It is a Tuple so that `cse` looks into it but never replaces it by a symbol.
    """

    def __new__(cls, var: Any, world: Any, *values: Any) -> Any:
        values = tuple(value if isinstance(value, Str) else as_value(value) for value in values)
        return super().__new__(cls, var, _assignments(world), *values)

    def spelled(self, name: Callable[[str], str], show: Callable[[Any], str]) -> str:
        var, world, *values = self.args
        subscript = f"_{{{', '.join(setting.spelled(name, show) for setting in world)}}}" if world else ""
        value = "".join(show(Category(v.name)).strip('"') if isinstance(v, Str) else f"={show(v)}" for v in values)
        return name(var.name) + subscript + value

    def _sympyrepr(self, printer: Any) -> str:
        return f"Assignment({', '.join(map(printer._print, self.args))})"


class _Overlap(set[Any]):
    def __bool__(self) -> bool:
        return True


class _TermSymbols(set[Any]):
    """`Derivative` answers 0 at once unless `expr.free_symbols & term.free_symbols` is true.

    But P(Z=z) depends on P(Z=k), with which it shares no symbol. So that intersection is true even when empty.
    """

    def __rand__(self, other: Any) -> Any:
        return _Overlap(self.intersection(other))

    def __and__(self, other: Any) -> Any:
        return self.__rand__(other) if isinstance(other, _TermSymbols) else self.intersection(other)


class Probability(_Coded, sympy.Expr):  # type: ignore[misc]
    """P(of | do(do), given). Each of these three maps variables' names to their values.

    To `diff` and `lambdify` a term is one unknown, as an entry of an indexed array is.
    """

    is_commutative = is_real = is_nonnegative = True
    is_symbol = _diff_wrt = True
    is_number = False
    brackets = "P(", ")"

    of = property(lambda self: _values(self.args[0]))
    given = property(lambda self: _values(self.args[1]))
    do = property(lambda self: _values(self.args[2]))

    def __new__(cls, of: Any, given: Any = (), do: Any = ()) -> Any:
        return super().__new__(cls, *map(_assignments, (of, given, do)))

    @property
    def free_symbols(self) -> set[Any]:
        return _TermSymbols(super().free_symbols)

    def _eval_derivative(self, wrt: Any) -> Any:
        if isinstance(wrt, Probability):
            return _coincide(self, wrt)
        return None if wrt in self.free_symbols else sympy.S.Zero

    def _spelled(self, name: Callable[[str], str], show: Callable[[Any], str], bar: str, verb: str) -> str:
        of, given, do = (", ".join(part.spelled(name, show) for part in parts) for parts in self.args)
        conditions = ", ".join(filter(None, [do and f"{verb}({do})", given]))
        return self.brackets[0] + bar.join(filter(None, [of, conditions])) + self.brackets[1]

    def _sympystr(self, printer: Any) -> str:
        return self._spelled(name_text, printer._print, " | ", "do")

    def _latex(self, printer: Any) -> str:
        return self._spelled(math_name, printer._print, r" \mid ", r"\mathrm{do}")

    def _pretty(self, printer: Any) -> Any:
        return prettyForm(self._spelled(name_text, sympy.sstr, " | ", "do"))

    def _code(self, printer: Any) -> str:
        """A call such as Probability({'Y': y}, {'X': 1}), with `do=` only if there is an action."""
        for parts, values in zip(self.args, (self.of, self.given, self.do), strict=True):
            if len(parts) > len(values) or any(part[1] or isinstance(part[-1], Str) for part in parts):
                raise DoalgError(f"{self} is more than names and values. Make it an argument, or replace it first.")
        of, given, do = (_dict_code(values, printer) for values in (self.of, self.given, self.do))
        arguments = f"{of}, {given}, do={do}" if self.do else f"{of}, {given}"
        return f"{type(self).__name__}({arguments})"


class Expectation(Probability):
    """E[of | do(do), given]. `of` is one name, which has no value."""

    is_nonnegative = None  # type: ignore[assignment]
    brackets = "E[", "]"

    def __new__(cls, of: Any, given: Any = (), do: Any = ()) -> Any:
        return super().__new__(cls, {of: None} if isinstance(of, str) else of, given, do)


def _assignments(parts: Any) -> Any:
    """In the order of their names, so that equal terms compare equal."""
    if isinstance(parts, Mapping):
        parts = [Assignment(Str(var), (), *([] if value is None else [value])) for var, value in parts.items()]
    if not isinstance(parts, list | tuple | sympy.Tuple) or not all(isinstance(part, Assignment) for part in parts):
        raise DoalgError(f'A term takes names with their values, such as {{"Y": 1}}, not {parts!r:.40}.')
    return sympy.Tuple(*sorted(parts, key=lambda part: part[0].name))


def _values(assignments: Any) -> dict[str, Any]:
    return {part.args[0].name: part.args[2] if part.args[2:] else None for part in assignments}


def _dict_code(values: Mapping[str, Any], printer: Any) -> str:
    pairs = (f"{var!r}: {None if value is None else printer._print(value)}" for var, value in values.items())
    return f"{{{', '.join(pairs)}}}"


def _coincide(first: Any, second: Any) -> Any:
    """1 where two terms, or two parts of them, are the same, and 0 elsewhere."""
    if isinstance(first, Str) or isinstance(second, Str):
        return sympy.Integer(int(first == second))
    if not isinstance(first, Probability | sympy.Tuple):
        return Equal(first, second)
    if type(first) is not type(second) or len(first.args) != len(second.args):
        return sympy.S.Zero
    return sympy.Mul(*map(_coincide, first.args, second.args))
