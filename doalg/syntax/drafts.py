"""A claim as a draft writes it (grammar/draft.lark), where x is a value of X. It is respelled as query text.

Every token ends up in that text or is refused, with its place in the draft.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from lark import Token, Transformer, Tree

from doalg import limits
from doalg.errors import ParseError
from doalg.expr.tree import Expr, Formula, default_symbol
from doalg.graph.diagram import Diagram
from doalg.syntax.parser import Language, Misplaced
from doalg.syntax.queries import parse_claim
from doalg.syntax.symbols import NUMBER, DraftNode, Symbols, is_own_symbol, parts, refusal, set_apart, split, values_in
from doalg.syntax.tex import RANGES, plain

CHARACTERS = 1_000_000
_TRUTHS = ("True", "TRUE", "true", "False", "FALSE", "false")
_EXAMPLE = r"A claim looks like P(y \mid do(x)) = \sum_z P(y \mid x, z) P(z)."
_POWER = "doalg reads no powers. Write the product out, or a potential outcome as Y^{x=2}."
_ACTION = "For a mean under an action, write E[Y | do(x)]."
# What stands where the text stopped making sense, and the mend.
_MENDS = {
    r"[<>≤≥≠]|!=": RANGES,
    r"\^": f"{_POWER} A sum runs over all of a variable's values, and takes no limits.",
    r"(?<=\w)=|(?<=\w )=": "A sum runs over all of a variable's values, and takes no limits.",
    r"\|": f"A bar stands only in P(...) or E[...], once. {_ACTION}",
    r"\s*\Z": "The claim ends too soon: it lacks a closing bracket, or a term.",
}
_NESTED_MEAN = re.compile(r"E\s*[(\[]\s*E\s*[(\[]")


def _stuck(text: str, at: int) -> str:
    """The parser would point into the plain text, so the place is handed back, to be found in the draft."""
    mends = [mend for slip, mend in _MENDS.items() if re.compile(slip).match(text, at)]
    if _NESTED_MEAN.search(text):
        mends = ["Say what the outer mean runs over, as in E_Z[E[Y | X=1, Z]]."]
    raise Misplaced(Token("", "", at), f"doalg cannot read on from here. {next(iter(mends), _EXAMPLE)}")


_LANGUAGE = Language("draft", Transformer(), {}, _stuck)


def _quoted(name: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'


def _function(name: str) -> str:
    return name.replace("π", "pi").replace("_", "")


def _is_literal(token: str) -> bool:
    return bool(token.startswith('"') or NUMBER.fullmatch(token)) or token in _TRUTHS


def _is_number(item: Any) -> bool:
    return getattr(item, "data", "") == "factor" and bool(NUMBER.fullmatch(parts(item)[0]))


def _alone(token: Token) -> DraftNode:
    return Tree("event", [Tree("variable", [token])])


def _is_policy(event: DraftNode) -> bool:
    return len(parts(event)) == 3 and (parts(event)[1] == "~" or parts(parts(event)[2])[1:2] in (["("], ["["]))


class _Speller:
    def __init__(self, symbols: Symbols, tree: DraftNode, graph: Diagram) -> None:
        self._symbols, self._graph = symbols, graph
        symbols.written = {split(token)[0] for token in tree.scan_values(lambda token: isinstance(token, Token))}
        self._policies: dict[str, tuple[str, str]] = {}
        self._takers: dict[str, set[str]] = {}
        self._bound = values_in([*tree.find_data("names"), *parts(tree)[: parts(tree).index("=")]])
        self._bound |= values_in(tree.find_data("call"))
        for event in tree.find_data("event"):
            if len(parts(event)) == 1:
                continue
            left, sign, right = parts(event)
            var, (value, *below) = symbols.read(self._joined(left)[0], True)[0], parts(right)
            if _is_policy(event):
                self._policies[_function(value)] = var, sign
            elif _is_literal(value):
                self._takers.setdefault(value, set()).add(var)
            elif not below:
                symbols.owners.setdefault(split(value)[0], set()).add(var)

    def _joined(self, node: DraftNode) -> tuple[Token, list[DraftNode]]:
        """A name and the settings under it. In BMI_{baseline} the subscript may be part of the name."""
        token, *below = parts(node)
        settings = parts(below[1]) if below[1:] else []
        match settings:
            case [Tree(children=[Tree(children=[str(index)])])] if below[0] == "_{":
                if self._symbols.matches(f"{token}_{index}"):
                    return token.update(value=f"{token}_{index}"), []
            case [Tree(children=[Tree(children=[str(power)])])] if below[0] == "^{" and NUMBER.fullmatch(power):
                if power not in ("0", "1") or (token.islower() and token not in self._symbols.nodes):
                    raise refusal(below[0], _POWER)
        return token, settings

    def _variable(self, node: DraftNode, named: bool = False) -> tuple[str, str, str]:
        """The variable, its symbol, and its subscript as query text. If `named`, it must be the variable itself."""
        token, settings = self._joined(node)
        var, symbol, rest = self._symbols.read(token, named)
        if named and symbol != default_symbol(var):
            raise refusal(
                token, f"This is no node, but a marked {var}. Write {var}, or add a node for what it stands for."
            )
        if rest:
            settings = [_alone(token.update(value=rest)), *settings]
        world = [self._setting(event, var, len(settings)) for event in settings]
        if len(world) == 1 and NUMBER.fullmatch(world[0]):
            return var, symbol, f"({world[0]})"
        return var, symbol, f"_{{{', '.join(world)}}}" if world or len(parts(node)) == 2 else ""

    def _setting(self, event: DraftNode, outcome: str, count: int) -> str:
        match parts(event):
            case [Tree(children=[str(value)])] if _is_literal(value) and not self._spells_node(value):
                if count > 1:
                    raise refusal(event, f"Say which node each value under {outcome} sets, as in Y_{{X=1, M_{{X=0}}}}.")
                if NUMBER.fullmatch(value) and self._graph.exposure:
                    return value
                # With no exposure marked, the 1 of Y(1) belongs to the one cause of Y that the draft gives it to.
                takers = self._takers.get(value, set()) - {outcome}
                takers = takers.intersection(self._graph.ancestors(outcome)) or takers
                if len(takers := set(self._graph.exposure) or takers) != 1:
                    raise refusal(event, "Y(1) needs just one node marked [exposure]. Mark one, or name it: Y(X=1).")
                return f"{_quoted(*takers)}={value}"
            case [variable] if var := self._tag(variable):
                return f"{_quoted(var)}={self._value(var, variable)}"
            case [variable] if (found := self._variable(variable))[2]:
                if found[1] != default_symbol(found[0]):
                    raise refusal(event, "In a subscript, a variable has a value or a subscript, not both.")
                return _quoted(found[0]) + found[2]
        return self._event(event)

    def _spells_node(self, token: str) -> bool:
        return not NUMBER.fullmatch(token) and bool(self._symbols.matches(split(token)[0]))

    def _tag(self, node: DraftNode) -> str | None:
        """The X of z_{X}, which is how a display writes a value of X that could be taken for one of Z."""
        match parts(node):
            case [str(word), "_{", Tree(children=[Tree(children=[Tree(children=[str(var)])])])]:
                if (
                    var in self._symbols.nodes
                    and var != var.lower()
                    and word.islower()
                    and word not in self._symbols.nodes
                    and word != var.lower()
                ):
                    return str(var)
        return None

    def _value(self, var: str, node: DraftNode) -> str:
        token, *below = parts(node)
        word, primes = split(token)
        if (below and self._tag(node) != var) or (not _is_literal(token) and self._symbols.is_variable(word, var)):
            raise refusal(
                token,
                f"{var} is set to a variable or a function here, but an event gives it a value. "
                "To equate two variables, give both one value and sum over it. A policy belongs inside do().",
            )
        if re.search("[⁰¹²³⁴-⁹]", token) and not token.startswith('"') and not self._symbols.matches(word):
            raise refusal(token, _POWER)
        is_own = token.startswith('"') and is_own_symbol(var, word)
        return str(token) if _is_literal(token) and not is_own else self._symbols.symbol(var, word, primes)

    def _event(self, node: DraftNode) -> str:
        left, *right = parts(node)
        if right[:1] == ["~"]:
            raise refusal(right[0], "A ~ gives a policy, and belongs inside do(), as in do(X ~ pi(Z)).")
        var, symbol, world = self._variable(left, named=bool(right))
        return f"{_quoted(var)}{world}={self._value(var, right[1]) if right else symbol}"

    def _events(self, nodes: list[DraftNode]) -> str:
        return ", ".join(self._event(event) for node in nodes for event in parts(node))

    def _rule(self, var: str, node: DraftNode) -> str:
        name, *below = parts(node)
        if below[:1] not in ([], ["("], ["["]) or name == var or (name in self._symbols.nodes and name.isupper()):
            raise refusal(name, f"An action sets {var} to a value, or by a policy such as g(Z). Or nest: Y_{{M_x}}.")
        return f"{_function(name)}({self._events(below[1:])})"

    def _action(self, event: DraftNode) -> str:
        if not _is_policy(event):
            return self._event(event)
        left, sign, right = parts(event)
        var, _, world = self._variable(left, True)
        return f"{_quoted(var)}{world} {sign} {self._rule(var, right)}"

    def _as_action(self, of: DraftNode, conditions: list[DraftNode]) -> list[DraftNode]:
        """Move a subscript that holds a policy, as in P(y_{X ~ pi(Z)}), to the conditions that are returned."""
        items = [*parts(of), *conditions]
        variables = [item if item.data == "variable" else parts(item)[0] for item in items if isinstance(item, Tree)]
        world = parts(variables[0])[2:] if variables else []
        if not (world and any(map(_is_policy, parts(world[0])))):
            return conditions
        for variable in variables:
            if variable.data != "variable" or (
                parts(variable)[2:] != world and parts(variable)[0] not in self._graph.population
            ):
                raise refusal(variable, "All the variables of a term with a policy need the same subscript. Use do().")
            del parts(variable)[1:]
        return [Tree("action", [*world]), *conditions]

    def _term(self, opener: Token, of: DraftNode, given: list[DraftNode]) -> str:
        if self._policies.get(opener[:-1], ("", ""))[1] == "~":
            raise refusal(opener, f"{opener}...) may be a probability or the policy. Call the policy pi.")
        conditions = self._conditions([Tree("conditions", [*self._as_action(of, parts(given[0]) if given else [])])])
        star = "*" if "*" in opener else ""
        if opener.type == "E":
            return f"E{star}[{self._outcomes(parts(of))}{conditions}]"
        return f"P{star}({self._events([of])}{conditions})"

    def _conditions(self, nodes: list[DraftNode]) -> str:
        items = [item for node in nodes for item in parts(node)]
        texts = [
            f"do({', '.join(map(self._action, parts(parts(item)[0])))})" if item.data == "action" else self._event(item)
            for item in items
        ]
        return f" | {', '.join(texts)}" if texts else ""

    def _bare(self, tokens: Iterable[Token]) -> list[str]:
        return [self._event(_alone(token)) for token in tokens]

    def _outcomes(self, items: list[Any]) -> str:
        texts, kinds = [], ""
        for item in items:
            if isinstance(item, Token) or NUMBER.fullmatch(parts(item)[0]):
                texts.append(str(item if isinstance(item, Token) else parts(item)[0]))
                kinds += item if isinstance(item, Token) else "n" * len(parts(item))
            else:
                var, _, world = self._variable(item, named=True)
                texts.append(_quoted(var) + world)
                kinds += "v"
        if not re.fullmatch(r"[-+]?(n\*)?v([-+](n\*)?v)*", kinds):
            raise refusal(
                items[0], "E[...] holds a variable, or a sum such as 2 * Y(1) - Y(0). Write all else as a sum."
            )
        return " ".join(texts)

    def _indicator(self, left: DraftNode, right: DraftNode) -> str:
        name, *call = parts(right)
        if call[:1] == ["("] and _function(name) in self._policies:
            var = self._policies[_function(name)][0]
            return f"policy({self._side(var, left)} = {self._rule(var, right)})"
        words = [token for token, *_ in map(parts, (left, right)) if self._spells_node(token)]
        words += [token for token, *_ in map(parts, (left, right)) if not _is_literal(token)]
        if not words:
            return str(int(parts(left) == parts(right)))
        var = self._symbols.read(words[0])[0]
        if (first := self._side(var, left)) == (second := self._side(var, right)):
            raise refusal(
                left, "This compares a value with itself. Give one of the two another symbol, as in 1[x' = x]."
            )
        return f"same({first}, {second})"

    def _side(self, var: str, node: DraftNode) -> str:
        """A value of `var` in an indicator."""
        token = parts(node)[0]
        word = split(token)[0]
        if not (self._spells_node(token) or word in self._symbols.owners or "_" in word) or parts(node)[1:]:
            return f"{_quoted(var)}={self._value(var, node)}"
        found, symbol, world = self._variable(node)
        if found != var or world:
            raise refusal(node, "An indicator compares two values of one variable, as in 1[x = x'] or 1[x = g(z)].")
        return f"{_quoted(var)}={symbol}"

    def _average(self, names: DraftNode, law: DraftNode | None, body: DraftNode) -> str:
        over = self._bare(parts(names))
        if law is not None and sorted(over) != sorted(map(self._event, parts(parts(law)[1]))):
            raise refusal(law, "This is not a law of the values that the mean runs over. Write E_{z ~ P(z | x)}.")
        inside = self.text(body)
        if law is None and not any(event in inside for event in over):
            raise refusal(
                names, f"A subscript of E says what the mean runs over, but nothing in it has that. {_ACTION}"
            )
        weight = f"P({', '.join(over)})" if law is None else self.text(law)
        return f"(sum_{{{', '.join(over)}}} {weight} {inside})"

    def _row(self, items: list[Any]) -> str:
        """1/2 is one number. Otherwise authors mean (a / b) c by a / b c about as often as a / (b c)."""
        for first, second in pairwise(items):
            if _is_number(first) and _is_number(second):
                raise refusal(
                    second, "Two numbers stand side by side. Write one number without spaces, or a product with *."
                )
            is_open = getattr(first, "data", "") == "average" and parts(first)[-1].data in (
                "probability",
                "expectation",
            )
            if is_open and isinstance(second, Tree) and second.data != "arbitrary":
                raise refusal(second, "It is not clear where the mean before this ends. Write E_Z[...].")
        texts = [self.text(item) for item in items]
        for i in range(1, len(items) - 1):
            if texts[i] != "/":
                continue
            if NUMBER.fullmatch(texts[i - 1]) and NUMBER.fullmatch(texts[i + 1]) and texts[i - 2 : i - 1] != ["/"]:
                texts[i - 1 : i + 2] = "", "", f"({texts[i - 1]}/{texts[i + 1]})"
            elif (
                all(isinstance(item, Tree) for item in items[i + 1 : i + 3])
                and any(texts[i + 2 : i + 3])
                and items[i + 1].data != "sum"
            ):
                raise refusal(items[i], "It is not clear how much a / b c divides by. Write (a / b) c, or a / (b c).")
        return " ".join(filter(None, texts))

    def _factor(self, name: Token) -> str:
        if NUMBER.fullmatch(name):
            return str(name)
        is_random = name in self._symbols.nodes and name != name.lower()
        if is_random and not {name, name.lower()} & self._bound:
            raise refusal(
                name, f"{name} is a random variable that no sum or mean runs over. Add it to one: E_{name}[...]."
            )
        return f"value({self._event(_alone(name))})"

    def _call(self, opener: Token, args: list[DraftNode]) -> str:
        name = _function(opener[:-1])
        if self._policies.get(name, ("", ""))[1] == "~" and args and args[0].data == "events":
            return f"policy({self._events(args[:1])} ~ {name}({self._conditions(args[1:])[3:]}))"
        if any(arg.data != "events" for arg in args):
            raise refusal(opener, f"{opener}...) is neither a probability nor a policy of the query. Write P(...).")
        return f"{name}({self._events(args)})"

    def text(self, item: Any) -> str:
        if isinstance(item, Token):
            return {"WHERE": "where", "AND": ";"}.get(item.type, str(item))
        match item.data, parts(item):
            case "factor", [name]:
                return self._factor(name)
            case "start", items:
                return self._row(items)
            case "group", items:
                return f"({self._row(items)})"
            case "fraction", [top, bottom]:
                return f"({self.text(top)} / {self.text(bottom)})"
            case "sum", [names]:
                return f"sum_{{{', '.join(self._bare(parts(names)))}}}"
            case "average", [names, *law, body]:
                return self._average(names, law[1] if law else None, body)
            case "probability", [opener, *args] if opener[:-1] in self._policies and opener == "f(":
                return self._call(opener, args)
            case "probability" | "expectation", [opener, of, *given]:
                return self._term(opener, of, given)
            case "indicator", [left, *sign, right]:
                if sign not in ([], ["-"]):
                    raise refusal(sign[0], "A δ holds the difference of two values, as in δ(x - x').")
                return self._indicator(left, right)
            case "call", [opener, *args]:
                return self._call(opener, args)
        # "For any value of z" is how every free symbol is read, so its words need only be symbols.
        self._bare(token for token in parts(item) if token.type == "NAME")
        return ""


def _require_one_equation(tree: DraftNode) -> None:
    items = parts(tree)
    sides = next((i for i, item in enumerate(items) if getattr(item, "type", "") == "WHERE"), None)
    if len(signs := [item for item in items[:sides] if item == "="]) != 1:
        message = f"A claim is one equation, QUERY = FORMULA, but this has {len(signs)} equals signs between terms."
        raise Misplaced(signs[1] if signs else Token("", "", 0), message)


def parse_draft(source: str, graph: Diagram, names: Mapping[str, str]) -> tuple[Expr, Formula]:
    """The two sides of a claim about `graph`. `names` gives the plain spelling of the LaTeX for a name."""
    limits.require(len(source), CHARACTERS, "characters in a draft")
    symbols = Symbols(graph.nodes)
    draft = plain(source.removeprefix("\ufeff"), names, lambda word: bool(symbols.matches(word)))
    try:
        tree = _LANGUAGE.parse(draft.text)
        _require_one_equation(tree)
        set_apart(tree)
        return parse_claim(_Speller(symbols, tree, graph).text(tree))
    except Misplaced as error:
        refused = draft.refusal(error.token.start_pos or 0, error.message, error.kind, len(error.token))
    except ParseError as error:
        refused = ParseError(f"The claim was put into query text, which does not parse. {error}")
    # Raised out here, it has no context, which would hold the whole parser.
    raise refused
