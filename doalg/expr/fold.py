"""The one walk that gives a formula a value, whatever a value is: a table, a plan, a range or a gradient.

A formula is sums, products, ratios and additions over leaves. A subclass says what each of these does to its values.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from doalg.errors import QueryError, propose
from doalg.expr import tree
from doalg.expr.tree import Add, Definition, Event, Events, Expr, Formula, Product, Ratio, Ref, Sum, factors_of
from doalg.expr.walk import free_symbols, substitute, subtrees

T = TypeVar("T")
Leaf = tree.Term | tree.Number | tree.Value | tree.Same | tree.Policy


class Fold(ABC, Generic[T]):
    """A named part is written out and computed once for each list of arguments that it is given."""

    # Whether a named part may use a symbol that is not among its parameters.
    open_parts = False

    @abstractmethod
    def leaf(self, expr: Leaf) -> T: ...

    @abstractmethod
    def sum_product(self, factors: Sequence[T], over: Events) -> T:
        """The product, summed over `over`, which may hold symbols that no factor has."""

    @abstractmethod
    def ratio(self, numerator: T, denominator: T) -> T: ...

    @abstractmethod
    def add(self, terms: Sequence[T]) -> T: ...

    def threshold(self, expr: tree.Threshold) -> T:
        raise QueryError(
            f"This cannot be worked out for a threshold on {expr.of.var}. "
            f"Give {expr.of.var} a child that is 1 in the range, and ask about that."
        )

    def bridge(self, expr: tree.Bridge) -> T:
        raise QueryError(
            "This cannot be worked out for a formula with a bridge. For a number, give doalg.estimate the query and "
            "the proxies."
        )

    def evaluate(self, formula: Formula) -> T:
        self._definitions: dict[str, Definition] = {}
        self._computed: dict[Ref, T] = {}
        for part in formula.where:
            name, params, body = part
            if name in self._definitions:
                raise QueryError(f"{name} is defined twice. Give each named part its own name.")
            loose = [event for event in free_symbols(body) if event not in params]
            if loose and not self.open_parts:
                raise QueryError(f"{name} uses {loose[0].symbol}, which is not among its parameters. Add it to them.")
            self._prepare(part)
            self._definitions[name] = part
        return self.visit(formula.formula)

    def visit(self, expr: Expr) -> T:
        match expr:
            case Sum(over, body):
                return self.sum_product([self.visit(factor) for factor in factors_of(body)], over)
            case Product(factors):
                return self.sum_product([self.visit(factor) for factor in factors], ())
            case Ratio(numerator, denominator):
                return self.ratio(self.visit(numerator), self.visit(denominator))
            case Add(terms):
                return self.add([self.visit(term) for term in terms])
            case Ref(_, args):
                if expr not in self._computed:
                    part = self._definition(expr)
                    self._computed[expr] = self._applied(part, dict(zip(part.params, args, strict=True)))
                return self._computed[expr]
            case tree.Threshold():
                return self.threshold(expr)
            case tree.Bridge():
                return self.bridge(expr)
        return self.leaf(expr)

    def _definition(self, ref: Ref) -> Definition:
        if (part := self._definitions.get(ref.name)) is None:
            raise QueryError(
                f"{ref.name}(...) is not defined before it is used. {propose(ref.name, self._definitions)}"
            )
        if [event.var for event in ref.args] != [event.var for event in part.params]:
            raise QueryError(f"{ref.name} takes values of ({', '.join(e.var for e in part.params)}), in that order.")
        return part

    def _prepare(self, part: Definition) -> None:
        """A part may use only those before it, or writing it out might never end."""
        for ref in subtrees(part.body, Ref):
            self._definition(ref)

    def _applied(self, part: Definition, arguments: Mapping[Event, Event]) -> T:
        return self.visit(substitute(part.body, arguments))


class Algebra(Fold[T]):
    """A fold over tables with one axis for each free symbol. A named part is computed once, whatever its arguments."""

    @abstractmethod
    def renamed(self, table: T, targets: Mapping[Event, Event]) -> T:
        """With other axes. A literal picks that value, and equal targets take the diagonal."""

    def _prepare(self, part: Definition) -> None:
        self._computed[Ref(part.name, part.params)] = self.visit(part.body)

    def _applied(self, part: Definition, arguments: Mapping[Event, Event]) -> T:
        return self.renamed(self._computed[Ref(part.name, part.params)], arguments)
