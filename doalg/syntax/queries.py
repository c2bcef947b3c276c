"""Queries and formulas (grammar/query.lark)."""

import math
import re
from fractions import Fraction
from typing import Any, NamedTuple

from lark import Token, Transformer

from doalg import limits
from doalg.errors import ParseError, QueryError
from doalg.expr import tree
from doalg.expr.thresholds import Cumulative
from doalg.expr.tree import Definition, Event, Events, Expr, Formula, Policy, Term, bare
from doalg.expr.walk import children, flattened, own_events
from doalg.syntax.bridge_definitions import BridgeEquation, checked, with_bridges
from doalg.syntax.parser import CUT_NAME, Language, Misplaced, mend_at, name_of

# The variable of the 1 in Y(1), until a graph says which node is its exposure.
EXPOSURE = ""
_DIGITS = 1000
# As Python, R and JSON spell them.
TRUTHS = {"True": 1, "TRUE": 1, "true": 1, "False": 0, "FALSE": 0, "false": 0}
RANGES = (
    "A range is one threshold on an outcome of a probability, as in P(Y <= y | do(X)). For an interval, subtract one "
    "such term from another. For a condition, divide: P(Y=1, Z > 0 | do(X)) / P(Z > 0 | do(X))."
)
_RELATIONS = {"≤": "<=", "≥": ">="}
_BRACKETS = "Write P(...) for a probability, and E[...] for an expectation."
# What stands where the text stopped making sense, and the mend.
_MENDS = {
    r"Pr?\[": _BRACKETS,
    r"(?<=\bdo )\w": "An action stands in brackets: do(X).",
    r"(?:(?<=\))|(?<=\) ))=": "A value goes inside the brackets, as in do(X=1).",
    r"(?<==)=": "One = gives a value: X=1.",
    r"[<>≤≥≠]|!=": RANGES,
    r"['‘’“”]": 'Names and categories go in straight double quotes: Sex="male".',
    r"\^": "Write a potential outcome as Y^{X=1}, Y_{X=1} or Y(X=1).",
    r"[∣│¦]": "The bar is the | of the keyboard.",
}


class _Variable(NamedTuple):
    token: Token
    world: Events | None


class _Written(NamedTuple):
    """An event as it was typed. What a missing value means depends on where it stands."""

    token: Token
    event: Event
    valueless_counterfactual: bool = False


class _Limited(NamedTuple):
    """An outcome with a threshold in place of a value."""

    event: Event
    threshold: tree.Threshold


def _fraction(token: Token) -> Fraction:
    limits.require(len(token), _DIGITS, "digits in a number")
    return Fraction(str(token))


def _product(factors: list[Expr]) -> Expr:
    """Numbers are multiplied out, so their digits count together."""
    numbers = [part.value for factor in factors for part in tree.factors_of(factor) if isinstance(part, tree.Number)]
    bits = sum(number.numerator.bit_length() + number.denominator.bit_length() - 2 for number in numbers)
    limits.require(math.ceil(bits * math.log10(2)) + 3, _DIGITS, "digits in a number")
    return tree.product(factors)


def _valued(var: str, token: Token) -> Event:
    if token.type == "QUOTED":
        return Event(var, value=name_of(token))
    # `true` is also the symbol of a variable called True.
    if token in TRUTHS and token != tree.default_symbol(var):
        return Event(var, value=TRUTHS[token])
    if token[0] not in "-0123456789":
        return Event(var, token.replace("′", "'"))
    exact = _fraction(token)
    if token.lstrip("-").isdigit() or (exact.denominator == 1 and abs(exact) < 2**53):
        return Event(var, value=int(exact))
    if not 0 < abs(float(token)) < math.inf:
        raise Misplaced(token, "This value is outside the range of floating-point numbers.")
    return Event(var, value=float(token))


def _threshold(event: Event, relation: Token, value: Token) -> tree.Threshold:
    bound = _valued(event.var, value)
    if isinstance(event.value, str) or isinstance(bound.value, str):
        raise Misplaced(value, "A category that is text has no order. A threshold is a number or a symbol.")
    return tree.Threshold(event, _RELATIONS.get(relation, str(relation)), bound)


def _events(items: list[_Written]) -> Events:
    return tuple([item.event for item in items])


def _plain(items: list[_Written], where: str) -> Events:
    for item in items:
        if item.event.world:
            raise Misplaced(item.token, f"A counterfactual cannot stand in {where}. Nest it in a subscript.")
    return _events(items)


def _symbols(items: list[_Written], where: str) -> Events:
    events, seen = _plain(items, where), set()
    for item in items:
        if not item.event.symbol or item.event in seen:
            raise Misplaced(item.token, f"Only distinct symbols can stand in {where}, as in X or X=x'.")
        seen.add(item.event)
    return events


def _term(opener: Token, of: Events, conditions: list[Any]) -> Term:
    given = _events([item for item in conditions if isinstance(item, _Written)])
    settings = [setting for item in conditions if isinstance(item, list) for setting in item]
    do = _plain([setting for setting in settings if isinstance(setting, _Written)], "do()")
    policies = tuple(setting for setting in settings if isinstance(setting, Policy))
    return Term(of, given, do, opener[0] == "E", policies, "*" in opener)


class _QueryBuilder(Transformer[Token, Any]):
    def start(self, items: list[Any]) -> Formula:
        return with_bridges(*items)

    def claim(self, items: list[Any]) -> tuple[Expr, Formula]:
        return items[0], with_bridges(*items[1:])

    def independence(self, sides: list[Events]) -> list[Events]:
        return [*sides, ()][:3]

    def events(self, items: list[_Written]) -> Events:
        return _events(items)

    def where(self, definitions: list[Definition]) -> tuple[Definition, ...]:
        return tuple(definitions)

    def definition(self, items: list[Any]) -> Definition:
        return Definition(items[0][:-1], _symbols(items[1:-1], "a list of parameters"), items[-1])

    def equation(self, sides: list[Expr]) -> BridgeEquation:
        return BridgeEquation(*sides)

    def bridge(self, items: list[Any]) -> Expr:
        across, term, at = items
        if not isinstance(term, Term):
            raise QueryError("A bridge is of one probability or one mean.")
        return checked(term, at, across)

    def add(self, terms: list[Expr]) -> Expr:
        return tree.add(terms)

    def plus(self, items: list[Expr]) -> Expr:
        return items[0]

    def minus(self, items: list[Expr]) -> Expr:
        return tree.negated(items[0])

    def product(self, factors: list[Expr]) -> Expr:
        return _product(factors)

    def chain(self, items: list[Any]) -> Expr:
        factors: list[Expr] = [items[0]]
        for sign, right in zip(items[1::2], items[2::2], strict=True):
            if sign == "*":
                factors.append(right)
            elif right == tree.ZERO:
                raise Misplaced(sign, "This divides by zero.")
            elif isinstance(right, tree.Number):
                factors.append(tree.Number(1 / right.value))
            else:
                factors = [tree.Ratio(_product(factors), right)]
        return _product(factors)

    def sum(self, items: list[Any]) -> Expr:
        return tree.Sum(_symbols(items[:-1], "sum_{...}"), items[-1])

    def number(self, tokens: list[Token]) -> Expr:
        return _product([tree.Number(_fraction(tokens[0]))])

    def value(self, items: list[_Written]) -> Expr:
        return tree.Value(*_plain(items, "value()"))

    def same(self, items: list[_Written]) -> Expr:
        if items[0].event.var != items[1].event.var:
            raise Misplaced(items[1].token, "same() compares two values of one variable.")
        return tree.Same(*_plain(items, "same()"))

    def threshold(self, items: list[Any]) -> Expr:
        return _threshold(_plain(items[:1], "value()")[0], *items[1:])

    def limited(self, items: list[Any]) -> _Limited:
        event = self.event(items[:1]).event
        return _Limited(event, _threshold(event.within(()), *items[1:]))

    def ref(self, items: list[Any]) -> Expr:
        if items[0] in ("p(", "Pr(", "E(", "Prob("):
            raise Misplaced(items[0], _BRACKETS)
        return tree.Ref(items[0][:-1], _plain(items[1:], "a named part"))

    def probability(self, items: list[Any]) -> Expr:
        conditions = items.pop() if isinstance(items[-1], list) else []
        term = _term(items[0], _events(items[1:]), conditions)
        thresholds = {i: item.threshold for i, item in enumerate(items[1:]) if isinstance(item, _Limited)}
        if len({term.of[i] for i in thresholds}) < len(thresholds):
            raise Misplaced(items[0], RANGES)
        return Cumulative(term, thresholds).expr if thresholds else term

    def expectation(self, items: list[Any]) -> Expr:
        opener, outcomes, *conditions = items
        given = conditions[0] if conditions else []
        return tree.add(tree.product([weight, _term(opener, (event,), given)]) for weight, event in outcomes)

    def outcomes(self, items: list[Any]) -> list[tuple[Expr, Event]]:
        signs = [None, *items]
        return [
            (tree.negated(item[0]) if sign in ("-", "−") else item[0], item[1])
            for sign, item in zip(signs, items, strict=False)
            if not isinstance(item, Token)
        ]

    def outcome(self, items: list[Any]) -> tuple[Expr, Event]:
        return self.number(items) if len(items) > 1 else tree.ONE, self.event(items[-1:]).event

    def conditions(self, items: list[Any]) -> list[Any]:
        return items

    action = conditions

    def policy(self, items: list[Any]) -> Policy:
        return self.policy_factor([self.event(items[:1]), *items[1:]])

    def policy_factor(self, items: list[Any]) -> Policy:
        of, *reads = _plain([items[0], *items[3:]], "a policy")
        for _, event, is_natural in items[3:]:
            if is_natural and event.var != of.var:
                message = f"A policy reads the natural value of its own variable only. Write {event.var} without _{{}}."
                raise QueryError(message, node=event.var)
        return Policy(items[2][:-1], of, tuple(reads), items[1] == "~")

    def event(self, items: list[Any]) -> _Written:
        token, world = items[0]
        event = _valued(name_of(token), items[2]) if len(items) > 1 else bare(name_of(token))
        return _Written(token, event.within(world or ()), world is not None and len(items) == 1)

    def variable(self, tokens: list[Token]) -> _Variable:
        if not name_of(tokens[0]).strip():
            raise Misplaced(tokens[0], "A name cannot be blank.")
        return _Variable(tokens[0], None)

    def counterfactual(self, items: list[Any]) -> _Variable:
        world = []
        for token, event, nested in items[1:]:
            if event.world and not nested:
                raise Misplaced(token, "In a subscript, a variable has a value or a subscript, not both.")
            world.append(Event(event.var, world=event.world) if nested else event)
        return self.variable(items[:1])._replace(world=tuple(world))

    def lone(self, tokens: list[Token]) -> _Written:
        return _Written(tokens[0], _valued(EXPOSURE, tokens[0]))


def _hint(text: str, at: int) -> str:
    if re.search(r"\b(?:E|p|Pr|Prob)\([^()]*\|\Z", text[max(0, at - 80) : at + 1]):
        return _BRACKETS
    return mend_at(text, at, _MENDS, CUT_NAME)


_WORDS = {
    **dict.fromkeys(["NAME", "QUOTED"], "a name"),
    **dict.fromkeys(["NUMBER", "FRACTION", "NEGATIVE", "LONE"], "a number"),
    **dict.fromkeys(["_MINUS", "LESS"], "'-'"),
    **dict.fromkeys(["P", "E", "CALL", "_VALUE", "_SAME", "_POLICY", "_BRIDGE"], "a term"),
    "SYMBOL": "a symbol",
    "RELATION": "'<='",
    "_INDEPENDENT": "'⊥'",
    "_DO": "'do('",
    "_WHERE": "'where'",
}
_EXAMPLES = {
    "start": "A query looks like P(Y | do(X)), or E[Y | do(X=1)] - E[Y | do(X=0)].",
    "claim": "A claim looks like P(y | do(x)) = sum_z P(y | x, z) P(z).",
    "independence": 'An independence is written as "Y_{X=x} ⊥ X | Z", or with _||_ for ⊥. An action is a subscript.',
    "events": "A list of variables looks like X, S=1.",
}
_LANGUAGE = Language("query", _QueryBuilder(), _WORDS, _hint, _EXAMPLES)


def _checked(*roots: Expr) -> None:
    """Hold trees to the nesting limit, and each symbol to one variable."""
    owners: dict[str, str] = {}
    level, depth = list(roots), 0
    while level:
        limits.require(depth := depth + 1, limits.NESTING, "levels of nesting")
        for var, symbol, _, _ in flattened(event for node in level for event in own_events(node)):
            borrowed = var and symbol and symbol.rstrip("'") != tree.default_symbol(var)
            if borrowed and (owner := owners.setdefault(symbol, var)) != var:
                raise QueryError(
                    f"The symbol {symbol} stands for values of both {owner} and {var}. Give each variable "
                    f'its own symbol; if {symbol} is a category, put it in quotes: {var}="{symbol}".',
                    node=var,
                )
        level = [child for node in level for child in children(node)]


def parse_formula(text: str, called: str = "query") -> Formula:
    """An expression, with the named parts that follow `where`."""
    formula: Formula = _LANGUAGE.parse(text, called=called)
    _checked(formula.formula, *(part.body for part in formula.where))
    return formula


def parse_expression(text: str, called: str = "query") -> Expr:
    formula = parse_formula(text, called)
    if formula.where:
        raise ParseError("A query cannot have named parts. To read an estimand, use doalg.Estimand.from_text.")
    return formula.formula


def parse_claim(text: str) -> tuple[Expr, Formula]:
    """The two sides of `QUERY = FORMULA`."""
    query, formula = _LANGUAGE.parse(text, "claim", "claim")
    _checked(query, formula.formula, *(part.body for part in formula.where))
    return query, formula


def parse_independence(text: str) -> list[Events]:
    """The two sides of `A ⊥ B | C`, and its conditions."""
    sides: list[Events] = _LANGUAGE.parse(text, "independence", "statement")
    _checked(*map(Term, sides))
    return sides


def parse_events(text: str) -> Events:
    events: Events = _LANGUAGE.parse(text, "events", "variable")
    return events
