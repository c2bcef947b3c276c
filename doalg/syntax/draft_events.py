"""The events of a draft as query text: x as X=x, Y(1) as Y_{X=1}, and what stands behind a conditioning bar."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from lark import Token, Tree

from doalg.expr.tree import default_symbol
from doalg.graph.diagram import Diagram
from doalg.syntax.parser import in_quotes
from doalg.syntax.queries import TRUTHS
from doalg.syntax.symbols import (
    NUMBER,
    DraftNode,
    Symbols,
    is_own_symbol,
    kind_of_part,
    parts,
    query_side,
    refusal,
    split,
)

POWER = "doalg reads no powers. Write the product out, or a potential outcome as Y^{x=2}."


def function_name(name: str) -> str:
    return name.replace("π", "pi").replace("_", "")


def is_literal(token: str) -> bool:
    return bool(token.startswith('"') or NUMBER.fullmatch(token)) or token in TRUTHS


def is_number(item: Any) -> bool:
    return kind_of_part(item) == "factor" and bool(NUMBER.fullmatch(parts(item)[0]))


def lone_event(token: Token) -> DraftNode:
    return Tree("event", [Tree("variable", [token])])


def first_word(event: DraftNode) -> Token:
    """The first word of an event."""
    word: Token = parts(parts(event)[0])[0]
    return word


def is_policy(event: DraftNode) -> bool:
    return len(parts(event)) == 3 and (parts(event)[1] == "~" or parts(parts(event)[2])[1:2] in (["("], ["["]))


def _named(outcome: str, nodes: Iterable[str], values: Iterable[str]) -> str:
    return f"{outcome}({', '.join(f'{node}={value}' for node, value in zip(nodes, values, strict=True))})"


def _unmatched(outcome: str, values: list[Token], exposures: tuple[str, ...]) -> str:
    """For lone values that are more, or fewer, than the exposures."""
    if len(values) > 1:
        return (
            f"Each of the {len(values)} values under {outcome} needs a node of its own marked [exposure]. "
            "Mark just those, or name them: Y(X=1, M=0)."
        )
    readings = " or ".join(_named(outcome, [node], values) for node in exposures[:2] or ["X"])
    return f"Y(1) needs just one node marked [exposure]. Mark one, or name it: {readings}."


class EventSpeller:
    """It first surveys the whole draft, since X = t in one place says what t is a value of in another.

    `policies` has the variable and the sign (= or ~) of each policy, by its name.
    """

    def __init__(self, symbols: Symbols, tree: DraftNode, graph: Diagram) -> None:
        self.symbols, self.graph = symbols, graph
        symbols.written = {split(token)[0] for token in tree.scan_values(lambda token: isinstance(token, Token))}
        self._is_claim = bool(query_side(tree))
        self.policies: dict[str, tuple[str, str]] = {}
        # For each literal, the variables that are given it.
        self._takers: dict[str, set[str]] = {}
        for event in tree.find_data("event"):
            if len(parts(event)) == 1:
                continue
            left, sign, right = parts(event)
            var, (value, *below) = self.node_of(left, True), parts(right)
            if is_policy(event):
                self.policies[function_name(value)] = var, sign
            elif is_literal(value):
                if sign == "=":
                    self._takers.setdefault(value, set()).add(var)
            elif not below:
                symbols.owners.setdefault(split(value)[0], set()).add(var)

    def events(self, nodes: list[DraftNode]) -> str:
        return ", ".join(self.event(event) for node in nodes for event in parts(node))

    def event(self, node: DraftNode, with_world: bool = True) -> str:
        left, *right = parts(node)
        if right[:1] == ["~"]:
            raise refusal(right[0], "A ~ gives a policy, and belongs inside do(), as in do(X ~ pi(Z)).")
        var, symbol, world = self.variable(left, named=bool(right))
        world = world if with_world else ""
        if not right:
            return f"{in_quotes(var)}{world}={symbol}"
        return f"{in_quotes(var)}{world}{right[0]}{self._value(var, right[1])}"

    def variable(self, node: DraftNode, named: bool = False) -> tuple[str, str, str]:
        """The variable, its symbol, and its subscript as query text. If `named`, it must be the variable itself."""
        token, settings = self._joined(node)
        var, symbol, rest = self.symbols.read(token, named)
        if named and symbol != default_symbol(var):
            raise refusal(
                token, f"This is no node, but a marked {var}. Write {var}, or add a node for what it stands for."
            )
        if rest:
            settings = [lone_event(token.update(value=rest)), *settings]
        lone = [event for event in settings if self.is_lone(event)]
        if lone and self.graph.exposure == {var} and len(settings) == 1:
            # The binder says what X(1) may have been meant as.
            return var, symbol, f"({first_word(lone[0])})"
        owners = iter(self._set_by(var, settings, lone) if lone else ())
        world = [
            f"{in_quotes(next(owners))}={first_word(event)}" if self.is_lone(event) else self._setting(event)
            for event in settings
        ]
        return var, symbol, f"_{{{', '.join(world)}}}" if world or len(parts(node)) == 2 else ""

    def node_of(self, node: DraftNode, named: bool = False) -> str:
        return self.symbols.read(self._joined(node)[0], named)[0]

    def nodes_of(self, events: Iterable[DraftNode]) -> set[str]:
        return {self._tag(left) or self.node_of(left, bool(right)) for left, *right in map(parts, events)}

    def bare(self, tokens: Iterable[Token]) -> list[str]:
        return [self.event(lone_event(token)) for token in tokens]

    def conditions(self, nodes: list[DraftNode]) -> str:
        items = [item for node in nodes for item in parts(node)]
        texts = [
            f"do({', '.join(map(self._action, parts(parts(item)[0])))})" if item.data == "action" else self.event(item)
            for item in items
        ]
        return f" | {', '.join(texts)}" if texts else ""

    def rule(self, var: str, node: DraftNode) -> str:
        name, *below = parts(node)
        if below[:1] not in ([], ["("], ["["]) or name == var or (name in self.symbols.nodes and name.isupper()):
            raise refusal(name, f"An action sets {var} to a value, or by a policy such as g(Z). Or nest: Y_{{M_x}}.")
        return f"{function_name(name)}({self.events(below[1:])})"

    def side(self, var: str, node: DraftNode) -> str:
        """A value of `var` in an indicator."""
        token = parts(node)[0]
        word = split(token)[0]
        if not (self.spells_node(token) or word in self.symbols.owners or "_" in word) or parts(node)[1:]:
            return f"{in_quotes(var)}={self._value(var, node)}"
        found, symbol, world = self.variable(node)
        if found != var or world:
            raise refusal(node, "An indicator compares two values of one variable, as in 1[x = x'] or 1[x = g(z)].")
        return f"{in_quotes(var)}={symbol}"

    def spells_node(self, token: str) -> bool:
        return not NUMBER.fullmatch(token) and bool(self.symbols.matches(split(token)[0]))

    def is_lone(self, event: DraftNode) -> bool:
        """Whether a setting is a value without its variable, as the 1 of Y(1)."""
        match parts(event):
            case [Tree(children=[str(value)])]:
                return is_literal(value) and not self.spells_node(value)
        return False

    def _joined(self, node: DraftNode) -> tuple[Token, list[DraftNode]]:
        """A name and the settings under it. In BMI_{baseline} the subscript may be part of the name."""
        token, *below = parts(node)
        settings = parts(below[1]) if below[1:] else []
        match settings:
            case [Tree(children=[Tree(children=[str(index)])])] if below[0] == "_{":
                if self.symbols.matches(f"{token}_{index}"):
                    return token.update(value=f"{token}_{index}"), []
            case [Tree(children=[Tree(children=[str(power)])])] if below[0] == "^{" and NUMBER.fullmatch(power):
                if power not in ("0", "1") or (token.islower() and token not in self.symbols.nodes):
                    raise refusal(below[0], POWER)
        return token, settings

    def _set_by(self, outcome: str, settings: list[DraftNode], lone: list[DraftNode]) -> tuple[str, ...]:
        """The node of each `lone` value: the marked exposures that the other settings leave, earliest first."""
        graph, values = self.graph, [first_word(event) for event in lone]
        nodes = set(graph.exposure) - {outcome, *self.nodes_of(event for event in settings if not self.is_lone(event))}
        if not graph.exposure and self._is_claim and len(settings) == 1:
            # The formula tells: the 1 of Y(1) belongs to the one cause of Y that it gives a 1.
            nodes = self._takers.get(values[0], set()) - {outcome}
            nodes = nodes.intersection(graph.ancestors(outcome)) or nodes
        order = graph.in_order(nodes)
        if len(order) != len(values):
            raise refusal(lone[0], _unmatched(outcome, values, order))
        for first, second in pairwise(order):
            if len(set(values)) > 1 and first not in graph.ancestors(second):
                swapped = [{first: second, second: first}.get(node, node) for node in order]
                readings = " or ".join(_named(outcome, names, values) for names in (order, swapped))
                raise refusal(lone[0], f"No causal path says if {first} or {second} comes first. Write {readings}.")
        return order

    def _setting(self, event: DraftNode) -> str:
        match parts(event):
            case [variable] if var := self._tag(variable):
                return f"{in_quotes(var)}={self._value(var, variable)}"
            case [variable] if (found := self.variable(variable))[2]:
                if found[1] != default_symbol(found[0]):
                    raise refusal(event, "In a subscript, a variable has a value or a subscript, not both.")
                return in_quotes(found[0]) + found[2]
        return self.event(event)

    def _tag(self, node: DraftNode) -> str | None:
        """The X of z_{X}, which is how a display writes a value of X that could be taken for one of Z."""
        match parts(node):
            case [str(word), "_{", Tree(children=[Tree(children=[Tree(children=[str(var)])])])]:
                is_value = word.islower() and word not in self.symbols.nodes and word != var.lower()
                if is_value and var in self.symbols.nodes and var != var.lower():
                    return str(var)
        return None

    def _is_tagged(self, var: str, below: list[Any]) -> bool:
        """The subscript of X = z_{X} says that z is a value of X, whatever else z may be."""
        match below:
            case ["_{", Tree(children=[Tree(children=[Tree(children=[str(tag)])])])]:
                return split(tag)[0].replace("_", "") == var.replace("_", "")
        return False

    def _value(self, var: str, node: DraftNode) -> str:
        token, *below = parts(node)
        word, primes = split(token)
        is_variable = not is_literal(token) and self.symbols.is_variable(word, var)
        if (below or is_variable) and not self._is_tagged(var, below):
            raise refusal(
                token,
                f"{var} is set to a variable or a function here, but an event gives it a value. "
                "To equate two variables, give both one value and sum over it. A policy belongs inside do().",
            )
        if re.search("[⁰¹²³⁴-⁹]", token) and not token.startswith('"') and not self.symbols.matches(word):
            raise refusal(token, POWER)
        is_own = token.startswith('"') and is_own_symbol(var, word)
        return str(token) if is_literal(token) and not is_own else self.symbols.symbol(var, word, primes)

    def _action(self, event: DraftNode) -> str:
        if not is_policy(event):
            return self.event(event)
        left, sign, right = parts(event)
        var, _, world = self.variable(left, True)
        return f"{in_quotes(var)}{world} {sign} {self.rule(var, right)}"
