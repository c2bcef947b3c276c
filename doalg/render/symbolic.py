"""Estimands as sympy expressions. No text is ever parsed by sympy, so any name is safe."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsIndex

import sympy
from sympy.core.symbol import Str

from doalg import limits
from doalg.errors import DoalgError, QueryError, propose
from doalg.expr.fold import Fold, Leaf
from doalg.expr.tree import Event, Events, Formula, Literal, Number, Policy, Ref, Same, Term, Value
from doalg.expr.walk import bodies, places
from doalg.render.layout import survey
from doalg.render.sympy_terms import Assignment, Category, Equal, Expectation, Level, Probability
from doalg.render.text import name_text

# Named parts are written out, which can multiply a formula's size.
MOST_NODES = 200_000


def to_sympy(formula: Formula, domains: Mapping[str, Any] | int | None = None) -> Any:
    """`domains` gives a variable's number of values, which are then 0, 1, ..., or their list.

    One number stands for all variables. By default X has n_X values.
    """
    sizes: dict[str, int] = {}
    for name, _, body in [*formula.where, ("", (), formula.formula)]:
        sizes[name] = sum(sizes.get(node.name, 1) if isinstance(node, Ref) else 1 for _, node in places(body))
    limits.require(sizes[""], MOST_NODES, "terms and operators once the named parts are written out")
    return _Converter(formula, domains).evaluate(formula)


class _Converter(Fold[Any]):
    open_parts = True

    def __init__(self, formula: Formula, domains: Mapping[str, Any] | int | None) -> None:
        self.symbols: dict[Event, Any] = {}
        self.taken: set[str] = set()
        events = survey(bodies(formula))[0]
        names = {event.var for event in events}
        self.domains = domains if isinstance(domains, Mapping) else dict.fromkeys(names, domains)
        # A variable that the formula happens not to need is no mistake, but one that differs only in case is.
        for name in self.domains.keys() - names:
            if any(str(name).casefold() == other.casefold() for other in names - self.domains.keys()):
                raise QueryError(f"{name} is not in the formula. {propose(name, names)}")
        for event in sorted({Event(event.var, event.symbol) for event in events if event.symbol}):
            self.value(event)

    def ratio(self, numerator: Any, denominator: Any) -> Any:
        return numerator / denominator

    def add(self, terms: Sequence[Any]) -> Any:
        return sympy.Add(*terms)

    def leaf(self, expr: Leaf) -> Any:
        match expr:
            case Term():
                return self.term(expr)
            case Number(value):
                return sympy.Rational(*value.as_integer_ratio())
            case Value(event):
                return self.value(event)
            case Same(first, second):
                return Equal(self.value(first), self.value(second))
            case Policy(name, event, reads, random):
                rule, inputs = sympy.Function(name), [*map(self.value, reads)]
                return rule(self.value(event), *inputs) if random else Equal(self.value(event), rule(*inputs))

    def value(self, event: Event) -> Any:
        if event.value is not None:
            return _literal(event.value)
        if (event := event.within(())) not in self.symbols:
            # X and x both have the symbol x, and sympy knows a symbol by its name alone.
            name = event.symbol
            while name in self.taken:
                name += f"_{event.var}"
            self.taken.add(name)
            self.symbols[event] = sympy.Symbol(name)
        return self.symbols[event]

    def assignment(self, event: Event, valued: bool = True) -> Any:
        value = [self.value(event)] if valued and not event.nested else []
        return Assignment(Str(event.var), sympy.Tuple(*map(self.assignment, event.world)), *value)

    def term(self, term: Term) -> Any:
        if term.star:
            raise QueryError("P* means nothing without a graph. Write the population as a condition, such as T=0.")
        of = [self.assignment(event, valued=not term.mean) for event in term.of]
        do = [*map(self.assignment, term.do), *map(_setting, term.policies)]
        parts = (sympy.Tuple(*part) for part in (of, map(self.assignment, term.given), do))
        return (Expectation if term.mean else Probability)(*parts)

    def sum_product(self, factors: Sequence[Any], over: Events) -> Any:
        body = sympy.Mul(*factors)
        if not over:
            return body
        ranges, levels = [], {}
        for event in over:
            symbol, (size, values) = self.value(event), self.domain(event.var)
            ranges.append((symbol, 0, size - 1))
            if values:
                levels[symbol] = Level(symbol, *values)
        return sympy.Sum(body.subs(levels) if levels else body, *reversed(ranges))

    def domain(self, var: str) -> tuple[Any, list[Any]]:
        """The number of values, and the values unless they are 0, 1, ..."""
        domain = self.domains.get(var)
        if domain is None:
            return sympy.Symbol(f"n_{var}", integer=True, positive=True), []
        if isinstance(domain, Iterable) and not isinstance(domain, str):
            values = [*map(_literal, dict.fromkeys(domain))]
            if values:
                return len(values), [] if values == list(range(len(values))) else values
        elif isinstance(domain, sympy.Expr) or (isinstance(domain, SupportsIndex) and int(domain) > 0):
            return domain, []
        raise DoalgError(f"The domain of {var} must be a positive count or a list of values, not {domain!r:.40}.")


def _literal(value: Literal) -> Any:
    if isinstance(value, str):
        return Category(value)
    try:
        return sympy.Integer(int(value)) if value == int(value) else sympy.Float(float(value))
    except (TypeError, ValueError, OverflowError):
        raise DoalgError(f"A variable's value is a finite number or text, not {value!r:.40}.") from None


def _setting(policy: Policy) -> Any:
    reads = ", ".join(name_text(event.var) for event in policy.reads)
    return Assignment(Str(policy.of.var), sympy.Tuple(), Str(f"{'~' if policy.random else '='}{policy.name}({reads})"))
