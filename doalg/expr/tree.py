"""The nodes of an expression, and the constructors that keep a tree flat."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

if TYPE_CHECKING:
    from doalg.render.notation import Notation

Literal: TypeAlias = int | float | str
_NOT_WORD = re.compile(r"\W+")


class Event(NamedTuple):
    """The variable `var` at a `symbol`, as in X=x, or when that is empty at a `value`, as in X=1.

    A symbol belongs to its variable. `world` is the subscript of a counterfactual. There, an event with a `world` of
    its own sets its variable to what it would be in that world, as `M_{X=0}` in `Y_{X=1, M_{X=0}}`; it has neither
    symbol nor value, and with an empty `world` it is the variable's natural value.
    """

    var: str
    symbol: str = ""
    value: Literal | None = None
    world: tuple["Event", ...] = ()

    @property
    def nested(self) -> bool:
        """Whether it has neither a symbol nor a value."""
        return not self.symbol and self.value is None

    def within(self, world: tuple["Event", ...]) -> "Event":
        """The same variable at the same value, in another world."""
        return Event(self.var, self.symbol, self.value, world)


Events: TypeAlias = tuple[Event, ...]


def default_symbol(var: str) -> str:
    """The symbol that a bare variable stands for: x for X, blood_pressure for "Blood pressure"."""
    word = var.lower()
    if word.isidentifier() and word.isascii():
        return word
    word = _NOT_WORD.sub("_", word).strip("_")
    return word if word[:1].isalpha() else "v" + word


def bare(var: str) -> Event:
    return Event(var, default_symbol(var))


class Node:
    """An expression's tree: a `Term`, or a sum, product, ratio or the like. The classes are in `doalg.expr.tree`."""

    __slots__ = ()

    def text(self) -> str:
        """The expression in the query language, which `parse` reads back."""
        from doalg.render.text import text

        return text(cast(Expr, self))

    def latex(self, notation: "Notation | None" = None) -> str:
        """The expression in LaTeX, for math mode."""
        from doalg.render.latex import latex

        return latex(cast(Expr, self), *filter(None, [notation]))

    def display(self, notation: "Notation | None" = None) -> str:
        """The expression as plain text for people. `print` shows this."""
        from doalg.render.display import display

        return display(cast(Expr, self), *filter(None, [notation]))

    def __str__(self) -> str:
        return self.display()

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex()}$"


@dataclass(frozen=True, slots=True)
class Policy(Node):
    """The rule `name` that sets `of` from what it `reads`.

    As a factor it is π(x | z) when `random`, and otherwise 1 if x = g(z) and 0 if not.
    """

    name: str
    of: Event
    reads: Events
    random: bool

    @property
    def natural(self) -> bool:
        """Whether it reads its own variable: the value that this would take if it were not set."""
        return any(event.var == self.of.var for event in self.reads)


class _TermFields(NamedTuple):
    of: Events
    given: Events = ()
    do: Events = ()
    mean: bool = False
    policies: tuple[Policy, ...] = ()
    star: bool = False


class Term(_TermFields, Node):
    """One probability or mean: that of the events `of`, under the actions `do` and the `policies`, and `given` others.

    With `mean` it is the expectation of the one variable in `of`. The symbols in `policies`, and that of a mean's
    variable, are placeholders: they are not free. `star` is the P* of a target population, which a graph turns into
    conditions.
    """

    __slots__ = ()

    @property
    def events(self) -> Events:
        """The outcomes, the conditions and the actions."""
        return self.of + self.given + self.do

    @property
    def counterfactual(self) -> bool:
        """Whether any of its variables has a counterfactual subscript."""
        for event in self.of + self.given:  # noqa: SIM110, since a generator costs more than the test
            if event.world:
                return True
        return False


@dataclass(frozen=True, slots=True)
class Sum(Node):
    """The sum of `body` over all values of the symbols in `over`."""

    over: Events
    body: "Expr"


@dataclass(frozen=True, slots=True)
class Product(Node):
    factors: tuple["Expr", ...]


@dataclass(frozen=True, slots=True)
class Ratio(Node):
    numerator: "Expr"
    denominator: "Expr"


@dataclass(frozen=True, slots=True)
class Add(Node):
    """A sum of terms. A term is subtracted by being a product that starts with a negative number."""

    terms: tuple["Expr", ...]


@dataclass(frozen=True, slots=True)
class Number(Node):
    value: Fraction


@dataclass(frozen=True, slots=True)
class Value(Node):
    """A variable's value as a number: the first y in Σ_y y P(y)."""

    of: Event


@dataclass(frozen=True, slots=True)
class Same(Node):
    """1 if two values of one variable are equal, and 0 if not."""

    first: Event
    second: Event


@dataclass(frozen=True, slots=True)
class Threshold(Node):
    """1 if one value of a variable stands in `relation` (<=, <, >= or >) to another, and 0 if not."""

    of: Event
    relation: str
    bound: Event


@dataclass(frozen=True, slots=True)
class Ref(Node):
    """A named part, with one argument for each of its parameters."""

    name: str
    args: Events


@dataclass(frozen=True, slots=True)
class Bridge(Node):
    """A solution h(w, a, c) of Σ_w h(w, a, c) P(w | z, a, c) = E[Y | z, a, c] for every z, which may have several.

    `term` is E[Y | a, c] or P(y | a, c), `at` is w, and `across` is Z, whose symbols are placeholders.
    """

    term: Term
    at: Events
    across: Events

    @property
    def args(self) -> Events:
        return (() if self.term.mean else self.term.of) + self.at + self.term.given

    @property
    def equation(self) -> tuple[Term, Term]:
        """The term on its right, and the weights on its left."""
        given = self.across + self.term.given
        return self.term._replace(given=given), Term(self.at, given)

    @property
    def general(self) -> "Bridge":
        """The same function, at its variables' own symbols."""
        of, given, at = (tuple(bare(e.var) for e in events) for events in (self.term.of, self.term.given, self.at))
        return Bridge(Term(of, given, mean=self.term.mean), at, self.across)

    @property
    def is_well_formed(self) -> bool:
        events = self.term.events + self.at + self.across
        is_plain = self.term == Term(self.term.of, self.term.given, mean=self.term.mean)
        is_distinct = len({event.var for event in events if not event.world}) == len(events)
        return bool(self.at and self.across) and is_plain and is_distinct


Expr: TypeAlias = Term | Sum | Product | Ratio | Add | Number | Value | Same | Threshold | Policy | Ref | Bridge
ZERO, ONE, MINUS_ONE = Number(Fraction(0)), Number(Fraction(1)), Number(Fraction(-1))


class Definition(NamedTuple):
    """A part of a formula that has a `name`. The free symbols of its `body` are all among its `params`."""

    name: str
    params: Events
    body: Expr


@dataclass(frozen=True)
class Formula:
    """An expression with the parts that it names.

    Attributes:
        formula: The expression's tree.
        where: The named parts. Each refers only to those before it.
        free: The symbols of the query, of which the formula is a function.
        any_value: The symbols that are mentioned, but whose values make no difference.
    """

    formula: Expr
    where: tuple[Definition, ...] = ()
    free: Events = ()
    any_value: Events = ()


def factors_of(expr: Expr) -> tuple[Expr, ...]:
    return expr.factors if isinstance(expr, Product) else (expr,)


def product(factors: Iterable[Expr]) -> Expr:
    """A flat product, with its numbers multiplied out and put first."""
    flat: list[Expr] = []
    for factor in factors:
        if isinstance(factor, Product):
            flat += factor.factors
        else:
            flat.append(factor)
    if Number in map(type, flat):
        flat = _with_one_number(flat)
    if not flat:
        return ONE
    return Product(tuple(flat)) if len(flat) > 1 else flat[0]


def _with_one_number(factors: list[Expr]) -> list[Expr]:
    number = prod((factor.value for factor in factors if isinstance(factor, Number)), start=Fraction(1))
    others: list[Expr] = [factor for factor in factors if not isinstance(factor, Number)]
    if number == 0:
        return [ZERO]
    return others if number == 1 else [Number(number), *others]


def add(terms: Iterable[Expr]) -> Expr:
    flat = [part for term in terms for part in (term.terms if isinstance(term, Add) else (term,))]
    if not flat:
        return ZERO
    return Add(tuple(flat)) if len(flat) > 1 else flat[0]


def negated(expr: Expr) -> Expr:
    return product([MINUS_ONE, expr])


def summed(over: Iterable[Event], body: Expr) -> Expr:
    events = tuple(over)
    return Sum(events, body) if events else body
