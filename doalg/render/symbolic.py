"""Estimands as sympy expressions.

No text is parsed by sympy. `lambdify` compiles the names of symbols and functions, so those are made plain words.
"""

import builtins
import keyword
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, SupportsIndex

import sympy
from sympy.core.symbol import Str

from doalg import limits
from doalg.errors import DoalgError, QueryError, propose
from doalg.expr.fold import Fold, Leaf
from doalg.expr.tree import Bridge, Event, Events, Formula, Number, Policy, Ref, Same, Term, Threshold, Value
from doalg.expr.walk import bodies, places
from doalg.hypotheses import Hypothesis, declared
from doalg.render.lettering import survey
from doalg.render.sympy_sums import Summation, integrated, point_mass
from doalg.render.sympy_terms import Assignment, Category, Equal, Expectation, Level, Probability, as_value
from doalg.render.text import name_text

# Named parts are written out, which can multiply a formula's size.
MOST_NODES = 200_000
# The code that `lambdify` writes for sums, integrals and terms needs these names.
_RESERVED = {"builtins", "range", "quad", "nquad", "inf", "Probability", "Expectation"}


def to_sympy(formula: Formula, domains: Any = None, hypotheses: Sequence[Hypothesis] = ()) -> Any:
    """`domains` maps a variable to its number of values (0, 1, ...), their list, or a sympy set such as Reals.

    One of these alone stands for all variables. By default X has n_X values, or those that `hypotheses` give it.
    """
    sizes: dict[str, int] = {}
    for name, _, body in [*formula.where, ("", (), formula.formula)]:
        sizes[name] = sum(sizes.get(node.name, 1) if isinstance(node, Ref) else 1 for _, node in places(body))
    limits.require(sizes[""], MOST_NODES, "terms and operators once the named parts are written out")
    assumed = dict.fromkeys(declared(hypotheses, "binary"), 2) | dict.fromkeys(
        declared(hypotheses, "continuous"), sympy.Reals
    )
    return _Converter(formula, domains, assumed).evaluate(formula)


class _Domain(NamedTuple):
    """The integers from `low` to `high`, which number the `levels` if there are any, or all the reals between."""

    low: Any
    high: Any
    levels: Sequence[Any] = ()
    continuous: bool = False


def _domain(var: str, given: Any) -> _Domain:
    if isinstance(given, sympy.Interval):
        return _Domain(given.start, given.end, continuous=True)
    if isinstance(given, range):
        given = sympy.Range(given.start, given.stop, given.step)
    if isinstance(given, sympy.Set):
        counted = isinstance(given, sympy.Range) and given.step == 1 and not given.is_empty
        if counted or given in (sympy.Naturals, sympy.Naturals0, sympy.Integers):
            return _Domain(given.inf, given.sup)
        listed = isinstance(given, sympy.FiniteSet | sympy.Range) and given.is_finite_set
    else:
        listed = isinstance(given, Iterable) and not isinstance(given, str)
    if listed:
        if values := [*dict.fromkeys(map(as_value, given))]:
            return _Domain(0, len(values) - 1, [] if values == list(range(len(values))) else values)
    elif isinstance(given, sympy.Expr):
        if given.is_integer is not False and given.is_positive is not False and not given.is_Float:
            return _Domain(0, given - 1)
    elif isinstance(given, SupportsIndex) and int(given) > 0:
        return _Domain(0, int(given) - 1)
    raise DoalgError(
        f"The domain of {var} must be a positive count, a list of values, Reals or an Interval, not {given!r:.40}."
    )


def _word(text: str) -> str:
    """`text` as Python would read it in a name, with _ for each character that cannot be in one."""
    word = "".join(c if f"_{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", text))
    return word if word.isidentifier() else f"v{word}"


class _Converter(Fold[Any]):
    open_parts = True

    def __init__(self, formula: Formula, domains: Any, assumed: Mapping[str, Any]) -> None:
        self.names: dict[tuple[str, object], str] = {}
        self.taken = set(_RESERVED)
        events = survey(bodies(formula))[0]
        names = {event.var for event in events}
        if isinstance(domains, Mapping):
            # A variable that the formula happens not to need is no mistake, but one that differs only in case is.
            for name in domains.keys() - names:
                if any(str(name).casefold() == other.casefold() for other in names - domains.keys()):
                    raise QueryError(f"{name} is not in the formula. {propose(name, names)}")
            self.domains = {var: _domain(var, domains[var]) for var in sorted(names) if domains.get(var) is not None}
        else:
            self.domains = {} if domains is None else dict.fromkeys(names, _domain("each variable", domains))
        for var in sorted(names.intersection(assumed).difference(domains if isinstance(domains, Mapping) else ())):
            self.domains[var] = _domain(var, assumed[var])
        for event in sorted({Event(event.var, event.symbol) for event in events if event.symbol}):
            self.value(event)

    def name(self, key: tuple[str, object], wanted: str, suffix: str) -> str:
        """X and x both have the symbol x, and sympy knows a symbol by its name alone."""
        if key not in self.names:
            while wanted in self.taken:
                wanted += _word(f"_{suffix}")
            self.taken.add(wanted)
            self.names[key] = wanted
        return self.names[key]

    def value(self, event: Event) -> Any:
        if event.value is not None:
            return as_value(event.value)
        stem = event.symbol.rstrip("'")
        wanted = _word(stem) + event.symbol.removeprefix(stem)
        return sympy.Symbol(self.name(("value", event.within(())), wanted, event.var))

    def index(self, event: Event) -> Any:
        """`lambdify` renames arguments but not indices. sympy typesets xprime as x'."""
        symbol = self.value(event)
        if "'" not in symbol.name:
            return symbol
        return sympy.Symbol(self.name(("index", symbol), symbol.name.replace("'", "prime"), event.var))

    def rule(self, policy: Policy) -> Any:
        wanted = _word(policy.name)
        if keyword.iskeyword(wanted) or hasattr(builtins, wanted):
            wanted += "_policy"
        return sympy.Function(self.name(("policy", policy.name), wanted, "policy"))

    def domain(self, var: str) -> _Domain:
        if var in self.domains:
            return self.domains[var]
        # Without assumptions, since subs({"n_X": 2}) looks for the plain symbol.
        return _Domain(0, sympy.Symbol(self.name(("count", var), _word(f"n_{var}"), "count")) - 1)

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
                return self.indicator(first, self.value(second))
            case Policy(_, event, reads, random):
                rule, inputs = self.rule(expr), [*map(self.value, reads)]
                return rule(self.value(event), *inputs) if random else self.indicator(event, rule(*inputs))

    def threshold(self, expr: Threshold) -> Any:
        if any(isinstance(level, Category) for level in self.domain(expr.of.var).levels):
            raise QueryError(f"{expr.of.var} takes text, which has no order, so it takes no threshold.")
        # Not a Piecewise, whose condition a Sum would lift out, summed symbol and all.
        gap = self.value(expr.of) - self.value(expr.bound)
        return sympy.Heaviside(gap if expr.relation[0] == ">" else -gap, int(expr.relation[-1] == "="))

    def bridge(self, expr: Bridge) -> Any:
        return sympy.Function(self.name(("bridge", expr.general), "h", "bridge"))(*map(self.value, expr.args))

    def indicator(self, event: Event, other: Any) -> Any:
        equal = Equal(self.value(event), other)
        if event.var in self.domains and self.domains[event.var].continuous and not equal.is_Number:
            return point_mass(self.value(event), other)
        return equal

    def assignment(self, event: Event, valued: bool = True) -> Any:
        value = [self.value(event)] if valued and not event.nested else []
        return Assignment(Str(event.var), [*map(self.assignment, event.world)], *value)

    def term(self, term: Term) -> Any:
        if term.star:
            raise QueryError("P* means nothing without a graph. Write the population as a condition, such as T=0.")
        of = [self.assignment(event, valued=not term.mean) for event in term.of]
        do = [*map(self.assignment, term.do), *map(_setting, term.policies)]
        return (Expectation if term.mean else Probability)(of, [*map(self.assignment, term.given)], do)

    def sum_product(self, factors: Sequence[Any], over: Events) -> Any:
        body = sympy.Mul(*factors)
        sums: list[Any] = []
        integrals: list[Any] = []
        summed = {}
        for event in reversed(over):
            symbol, index, domain = self.value(event), self.index(event), self.domain(event.var)
            (integrals if domain.continuous else sums).append((index, domain.low, domain.high))
            summed[symbol] = Level(index, *domain.levels) if domain.levels else index
        # `subs` takes a pass for each symbol, so it is kept for the inner sums that bind a symbol or an index again.
        names = summed.keys() | {index for index, _, _ in sums + integrals}
        inner = [each for each in body.atoms(sympy.Sum, sympy.Integral) if names.intersection(each.variables)]
        body = integrated(body.xreplace(summed | {each: each.subs(summed) for each in inner}), integrals)
        return Summation(body, *sums) if sums else body


def _setting(policy: Policy) -> Any:
    reads = ", ".join(name_text(event.var) for event in policy.reads)
    return Assignment(Str(policy.of.var), (), Str(f"{'~' if policy.random else '='}{policy.name}({reads})"))
