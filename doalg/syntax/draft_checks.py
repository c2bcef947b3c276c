"""What a draft's parse tree must satisfy beyond its grammar."""

from typing import Any

from lark import Token

from doalg.syntax.parser import Misplaced
from doalg.syntax.queries import RANGES
from doalg.syntax.symbols import DraftNode, kind_of_part, parts, refusal


def require_one_equation(tree: DraftNode) -> None:
    items = parts(tree)
    sides = next((i for i, item in enumerate(items) if kind_of_part(item) == "WHERE"), None)
    if len(signs := [item for item in items[:sides] if item == "="]) != 1:
        message = f"A claim is one equation, QUERY = FORMULA, but this has {len(signs)} equals signs between terms."
        raise Misplaced(signs[1] if signs else Token("", "", 0), message)


def require_outcomes(tree: DraftNode) -> None:
    """Only an outcome of a probability takes a threshold."""
    outcomes = {id(event) for term in tree.find_data("probability") for event in parts(parts(term)[1])}
    for event in tree.find_data("event"):
        if id(event) not in outcomes and "RELATION" in map(kind_of_part, parts(event)):
            raise Misplaced(parts(event)[1], RANGES)


def open_braces(tree: DraftNode, is_tex: bool) -> None:
    """TeX prints no bare braces. Those round a sum sign go, and those that change the reading are refused."""
    for node in tree.iter_subtrees():
        if node.data not in ("start", "group", "braces", "iterated"):
            continue
        row: list[Any] = []
        for item in parts(node):
            is_sign = kind_of_part(item) == "braces" and kind_of_part(parts(item)[-1]) == "sum"
            row += parts(item) if is_sign else [item]
        node.children = row
        for before, item, after in zip(["+", *row], row, [*row[1:], "+"], strict=False):
            if not (is_tex and kind_of_part(item) == "braces"):
                continue
            inside = set(map(kind_of_part, parts(item)))
            starts = kind_of_part(before) in ("+", "=", "ITERATED")
            ends = kind_of_part(after) in ("+", "-", "=", "WHERE", "AND", "arbitrary", "conditions")
            if (inside & {"+", "-"} and not (starts and ends)) or ("sum" in inside and not ends):
                raise refusal(
                    item,
                    "TeX does not print the braces round this, so it reads one way with them and another without. "
                    r"Write \{ and \} if they are brackets, or else leave them out.",
                )
