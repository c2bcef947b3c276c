"""Text as a draft writes it (grammar/draft.lark), where x is a value of X. It is respelled as query text.

Every token ends up in that text or is refused, with its place in the draft.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from lark import Token, Transformer, Tree

from doalg import limits
from doalg.graph.diagram import Diagram
from doalg.syntax.draft_checks import open_braces, require_one_equation, require_outcomes
from doalg.syntax.draft_events import POWER, EventSpeller, function_name, is_number, lone_event
from doalg.syntax.draft_terms import indicator_text, term_text, threshold_text
from doalg.syntax.iterated_means import OUTER_MEAN, TERMS, averaged_over
from doalg.syntax.parser import Language, Misplaced
from doalg.syntax.queries import RANGES
from doalg.syntax.symbols import (
    NUMBER,
    DraftNode,
    Symbols,
    kind_of_part,
    parts,
    query_side,
    refusal,
    set_apart,
    values_in,
)
from doalg.syntax.tex import plain
from doalg.syntax.traced import Traced

CHARACTERS = 1_000_000
_EXAMPLE = r"A term looks like P(y \mid do(x)), and a formula like \sum_z P(y \mid x, z) P(z)."
_ACTION = "For a mean under an action, write E[Y | do(x)]."
# What stands where the text stopped making sense, and the mend.
_MENDS = {
    r"[<>≤≥≠]|!=": RANGES,
    r"\^": f"{POWER} A sum runs over all of a variable's values, and takes no limits.",
    r"(?<=\w)=|(?<=\w )=": "A sum runs over all of a variable's values, and takes no limits.",
    r"\|": f"A bar stands only in P(...) or E[...], once. {_ACTION}",
    r"\s*\Z": "The text ends too soon: it lacks a closing bracket, or a term.",
}
_NESTED_MEAN = re.compile(r"E\s*[(\[]\s*E\s*[(\[]")


def _stuck(text: str, at: int) -> str:
    """The parser would point into the plain text, so the place is handed back, to be found in the draft."""
    mends = [mend for slip, mend in _MENDS.items() if re.compile(slip).match(text, at)]
    if _NESTED_MEAN.search(text):
        mends = [OUTER_MEAN]
    raise Misplaced(Token("", "", at), f"doalg cannot read on from here. {next(iter(mends), _EXAMPLE)}")


_STARTS = {"statement": "independence", "variable": "variables"}
_LANGUAGE = Language("draft", Transformer(), {}, _stuck, dict.fromkeys(["start", *_STARTS.values()], ""))


class _FormulaSpeller:
    def __init__(self, symbols: Symbols, tree: DraftNode, graph: Diagram) -> None:
        self._spell = EventSpeller(symbols, tree, graph)
        self._bound = values_in([*tree.find_data("names"), *query_side(tree), *tree.find_data("call")])

    def _row(self, items: list[Any]) -> str:
        """1/2 is one number. Otherwise authors mean (a / b) c by a / b c about as often as a / (b c)."""
        for first, second in pairwise(items):
            if is_number(first) and is_number(second):
                raise refusal(
                    second, "Two numbers stand side by side. Write one number without spaces, or a product with *."
                )
            is_open = kind_of_part(first) == "average" and parts(first)[-1].data in TERMS
            if is_open and isinstance(second, Tree) and second.data != "arbitrary":
                raise refusal(second, "It is not clear where the mean before this ends. Write E_Z[...].")
        texts = [self.text(item) for item in items]
        for i in range(1, len(items) - 1):
            if texts[i] != "/":
                continue
            if NUMBER.fullmatch(texts[i - 1]) and NUMBER.fullmatch(texts[i + 1]) and texts[i - 2 : i - 1] != ["/"]:
                texts[i - 1 : i + 2] = "", "", f"({texts[i - 1]}/{texts[i + 1]})"
                continue
            has_two_factors = all(isinstance(item, Tree) for item in items[i + 1 : i + 3]) and any(texts[i + 2 : i + 3])
            if has_two_factors and items[i + 1].data != "sum":
                raise refusal(items[i], "It is not clear how much a / b c divides by. Write (a / b) c, or a / (b c).")
        return " ".join(filter(None, texts))

    def text(self, item: Any) -> str:
        if isinstance(item, Token):
            return {"WHERE": "where", "AND": ";"}.get(item.type, str(item))
        match item.data, parts(item):
            case "factor", [name]:
                return self._factor(name)
            case "start", items:
                return self._row(items)
            case "independence", [first, second, *rest]:
                self._row([item for item in rest if item.data == "arbitrary"])
                given = self._spell.conditions([item for item in rest if item.data == "events"])
                return f"{self._spell.events([first])} ⊥ {self._spell.events([second])}{given}"
            case "variables", items:
                return self._spell.events(items)
            case "iterated", [opener, *items]:
                return self._iterated(opener, items)
            case "group" | "braces", items:
                return f"({self._row(items)})"
            case "fraction", [top, bottom]:
                return f"({self.text(top)} / {self.text(bottom)})"
            case "sum", [names]:
                return f"sum_{{{', '.join(self._spell.bare(parts(names)))}}}"
            case "average", [names, *law, body]:
                return self._average(names, law[1] if law else None, body)
            case "probability", [opener, *args] if opener[:-1] in self._spell.policies and opener == "f(":
                return self._call(opener, args)
            case "probability" | "expectation", [opener, of, *given]:
                return term_text(self._spell, opener, of, given)
            case "indicator", [left, sign, right] if sign.type == "RELATION":
                return threshold_text(self._spell, left, sign, right)
            case "indicator", [left, *sign, right]:
                if sign not in ([], ["-"]):
                    raise refusal(sign[0], "A δ holds the difference of two values, as in δ(x - x').")
                return indicator_text(self._spell, left, right)
            case "call", [opener, *args]:
                return self._call(opener, args)
        # "For any value of z" is how every free symbol is read, so its words need only be symbols.
        self._spell.bare(token for token in parts(item) if token.type == "NAME")
        return ""

    def _factor(self, name: Token) -> str:
        if NUMBER.fullmatch(name):
            return str(name)
        is_random = name in self._spell.symbols.nodes and name != name.lower()
        if is_random and not {name, name.lower()} & self._bound:
            raise refusal(
                name, f"{name} is a random variable that no sum or mean runs over. Add it to one: E_{name}[...]."
            )
        return f"value({self._spell.event(lone_event(name))})"

    def _average(self, names: DraftNode, law: DraftNode | None, body: DraftNode) -> str:
        over = self._spell.bare(parts(names))
        drawn = [] if law is None else [self._spell.event(each, with_world=False) for each in parts(parts(law)[1])]
        if law is not None and sorted(over) != sorted(drawn):
            raise refusal(law, "This is not a law of the values that the mean runs over. Write E_{z ~ P(z | x)}.")
        inside = self.text(body)
        if law is None and not any(event in inside for event in over):
            raise refusal(
                names, f"A subscript of E says what the mean runs over, but nothing in it has that. {_ACTION}"
            )
        weight = f"P({', '.join(over)})" if law is None else self.text(law)
        return f"(sum_{{{', '.join(over)}}} {weight} {inside})"

    def _call(self, opener: Token, args: list[DraftNode]) -> str:
        name = function_name(opener[:-1])
        if self._spell.policies.get(name, ("", ""))[1] == "~" and args and args[0].data == "events":
            return f"policy({self._spell.events(args[:1])} ~ {name}({self._spell.conditions(args[1:])[3:]}))"
        if any(arg.data != "events" for arg in args):
            raise refusal(opener, f"{opener}...) is neither a probability nor a policy of the query. Write P(...).")
        return f"{name}({self._spell.events(args)})"

    def _iterated(self, opener: Token, items: list[Any]) -> str:
        given = [item for item in items[-1:] if kind_of_part(item) == "conditions"]
        body = items[: len(items) - len(given)]
        over = ", ".join(averaged_over(self._spell, opener, body, given))
        star = "*" if "*" in opener else ""
        weight = f"P{star}({over}{self._spell.conditions(given)})"
        return f"(sum_{{{over}}} ({self._row(body)}) {weight})"


def is_tex(text: str) -> bool:
    return bool(re.search(r"\\[a-zA-Z]|\A\s*\$", text))


def respelled(source: str, field: str, graph: Diagram, names: Mapping[str, str]) -> str:
    """A draft about `graph` as query text. `names` gives the plain spelling of the LaTeX for a name.

    `field` says what it is: a "claim", a "statement" of independence, a "variable", or any other word for a formula.
    """
    limits.require(len(source), CHARACTERS, "characters in a draft")
    symbols = Symbols(graph.nodes)
    written = Traced.of(field, source.removeprefix("\ufeff"))
    draft = plain(written, names, lambda word: bool(symbols.matches(word)), graph.nodes)
    try:
        tree = _LANGUAGE.parse(draft.text, _STARTS.get(field, "start"))
        if field == "claim":
            require_one_equation(tree)
        open_braces(tree, is_tex(source))
        require_outcomes(tree)
        set_apart(tree)
        return _FormulaSpeller(symbols, tree, graph).text(tree)
    except Misplaced as error:
        refused = draft.refusal(error.token.start_pos or 0, error.message, error.kind, len(error.token))
    # Raised out here, it has no context, which would hold the whole parser.
    raise refused
