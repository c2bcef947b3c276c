"""sympy's Sum and Integral, made to keep their indices apart from the symbols that are put into them."""

from itertools import product
from math import prod
from typing import Any

import sympy

from doalg.render.sympy_terms import Equal, Probability

# `simplify` calls `doit`, which would otherwise write out a million summands for twenty binary covariates.
MOST_SUMMANDS = 100_000


def _apart(expr: Any, symbols: set[Any]) -> Any:
    """A sum or an integral, with other names for those of its indices that are among `symbols`."""
    if symbols.isdisjoint(expr.variables):
        return expr
    fresh, taken = {}, {symbol.name for symbol in expr.atoms(sympy.Symbol) | symbols}
    for index in (index for index in expr.variables if index in symbols):
        # A Dummy would be typeset like the symbol that it avoids.
        name = index.name
        while name in taken:
            name += "prime"
        taken.add(name)
        fresh[index] = sympy.Symbol(name)
    limits = [(fresh.get(index, index), *ends) for index, *ends in expr.limits]
    return expr.func(expr.function.xreplace(fresh), *limits)


class _KeepsIndicesApart:
    """`subs` where sympy's own would fail on a function, skip a term or capture a symbol."""

    def _eval_subs(self: Any, old: Any, new: Any) -> Any:
        if isinstance(old, sympy.FunctionClass):
            apart = _apart(self, new.free_symbols if isinstance(new, sympy.Lambda) else set())
            return self.func(apart.function._subs(old, new), *apart.limits)
        if isinstance(old, Probability) and old.free_symbols.intersection(self.variables):
            return self.func(self.function._subs(old, new), *self.limits)
        if old in self.free_symbols and new.free_symbols.intersection(self.variables):
            return _apart(self, new.free_symbols)._subs(old, new)
        return super()._eval_subs(old, new)  # type: ignore[misc]


class Summation(_KeepsIndicesApart, sympy.Sum):  # type: ignore[misc]
    """A Sum over the values of variables."""

    def _eval_derivative(self, wrt: Any) -> Any:
        if not isinstance(wrt, Probability):
            return super()._eval_derivative(wrt)
        apart = _apart(self, wrt.free_symbols)
        slope = apart.function.diff(wrt)
        return slope if slope == 0 else self.func(slope, *apart.limits)

    def doit(self, **hints: Any) -> Any:
        if not all(end.is_Integer for _, *ends in self.limits for end in ends) or self.has_reversed_limits:
            return super().doit(**hints)
        ranges = [sympy.Range(low, high + 1) for _, low, high in self.limits]
        if prod(values.size for values in ranges) > MOST_SUMMANDS:
            return self
        body = self.function.doit(**hints) if hints.get("deep", True) else self.function
        # An inner sum that is left may have an index of the same name.
        body = body.replace(lambda e: isinstance(e, sympy.Sum | sympy.Integral), lambda e: _apart(e, {*self.variables}))
        return sympy.Add(*(body.xreplace(dict(zip(self.variables, row, strict=True))) for row in product(*ranges)))


class Integration(_KeepsIndicesApart, sympy.Integral):  # type: ignore[misc]
    """An Integral over the values of variables. Its derivative by a term is the functional derivative."""

    def _eval_derivative(self, wrt: Any) -> Any:
        if not isinstance(wrt, Probability):
            return super()._eval_derivative(wrt)
        apart = _apart(self, wrt.free_symbols)
        slope = apart.function.diff(wrt)
        points = [e for e in slope.atoms(Equal) - apart.atoms(Equal) if {*e.args} & {*apart.variables}]
        return integrated(slope.xreplace({e: point_mass(*e.args) for e in points}), apart.limits)

    def doit(self, **hints: Any) -> Any:
        # sympy would search long for the antiderivative of a density that it does not know.
        if any(term.free_symbols.intersection(self.variables) for term in self.atoms(Probability)):
            return self.func(self.function.doit(**hints), *self.limits) if hints.get("deep", True) else self
        return sympy.Integral(*self.args).doit(**hints)


def point_mass(first: Any, second: Any) -> Any:
    """The density of a continuous variable that is known to equal something."""
    return sympy.DiracDelta(first - second)


def integrated(body: Any, limits: Any) -> Any:
    """The integral, with ∫ δ(x − a) f(x) dx written as f(a): quadrature cannot find a point mass."""
    left = []
    for limit in limits:
        sifted = _sifted(body, limit[0])
        if sifted is None:
            left.append(limit)
        else:
            body = sifted
    return Integration(body, *left) if left and body != 0 else body


def _sifted(body: Any, index: Any) -> Any:
    """The integral over `index` if a point mass settles it, and otherwise None."""
    if not any(delta.has(index) for delta in body.atoms(sympy.DiracDelta)):
        return None
    factors = sympy.Mul.make_args(body)
    for place, factor in enumerate(factors):
        rest = sympy.Mul(*factors[:place], *factors[place + 1 :])
        if isinstance(factor, sympy.DiracDelta):
            side = factor.args[0]
            for point in index - side, index + side:
                if not point.has(index):
                    return rest.subs(index, point)
        elif isinstance(factor, sympy.Add):
            parts = [_sifted(rest * term, index) for term in factor.args if factor.has(sympy.DiracDelta)]
            if parts and None not in parts:
                return sympy.Add(*parts)
        elif isinstance(factor, Summation | Integration) and factor.has(sympy.DiracDelta):
            inner = _apart(factor, rest.free_symbols | {index})
            if (part := _sifted(rest * inner.function, index)) is not None:
                return inner.func(part, *inner.limits)
    return None
