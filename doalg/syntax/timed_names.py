"""Periods in text about a graph: X[t-1], X_{t-1} and x_3 are respelled as the quoted names of nodes."""

import re
from collections.abc import Iterable

from doalg.expr.tree import default_symbol
from doalg.graph.period_names import by_variable, relative_label
from doalg.syntax.parser import QUOTED, in_quotes, unquoted
from doalg.syntax.traced import Traced

_OFFSET = r"t(?: ?[-+−] ?[0-9]{1,9})?"
_PERIOD = rf" ?(?:{_OFFSET}|[0-9]{{1,9}}) ?"
# After a space or a sign in LaTeX, it may be only the end of a name.
_FONT = r"(?<!\\[;_])(?<!\})\\(?:math|text)(?:it|rm)?\{[\w. ]{1,200}\}"
# The d of an integral, and the Σ_ of a sum, may stand right before a name.
_TIMED = re.compile(
    rf"(?P<name>{QUOTED}|{_FONT}|(?:(?<![\w.\\])(?!Σ_)|(?<=Σ_))[^\W\d](?:[\w.\u0300-\u036f]{{0,200}}?))"
    rf"(?:\[(?P<bracketed>{_PERIOD})\]|_\{{(?P<braced>{_PERIOD})\}}"
    # Before a period, the _1 of dose_1[t] is part of the name.
    rf"|_(?P<short>t|[0-9]{{1,9}})(?![^\W_]|_\w|\[{_PERIOD}\]|_\{{{_PERIOD}\}}))|{QUOTED}"
)
_VALUE_ENDS = re.compile(r"['′]*\s*(?:[,|)\]}]|\\mid|\\[,;\\])")


def _label(written: str) -> str:
    label = written.replace(" ", "").replace("−", "-")
    return relative_label(int(label[1:] or 0)) if label.startswith("t") else str(int(label))


def offsets_in(text: str) -> list[int]:
    """How far from t each period in a text is."""
    found = re.findall(rf"(?:\[|_\{{) ?({_OFFSET}) ?[\]}}]", text)
    return [int(_label(written)[1:] or 0) for written in found]


def with_quoted_periods(text: Traced, nodes: Iterable[str]) -> Traced:
    """Only a variable that has periods in the graph is respelled, so Y[1] may still be a potential outcome."""
    known = set(nodes)
    variables = by_variable(known)
    spellings = {*variables, *map(str.lower, variables)} - known
    # In a study, the product sign of a draft gives t its values, and its legend says what L_3 is.
    letters = set(re.findall(r"\b([A-Z])_\{?[a-z]\b", text.text)) if "Period" in text.text else set()
    is_relative = any(parts.is_relative for own in variables.values() for parts in own.values())

    def respelled(found: re.Match[str]) -> str:
        name, step = found["name"], ""
        if not name:
            return found[0]
        if name.startswith('"'):
            name = unquoted(name)
        elif name.startswith("\\"):
            name = name.partition("{")[2][:-1]
        elif name not in spellings and name.startswith("d") and not found["bracketed"]:
            name, step = name[1:], "d"
        label = _label(found["bracketed"] or found["braced"] or found["short"])
        node = f"{name}[{label}]"
        if node not in known and name not in spellings:
            # An unknown name in brackets is best refused as a name.
            is_slip = found["bracketed"] and is_relative and label.startswith("t") and name != "E"
            return in_quotes(node) if is_slip else found[0]
        is_other = name.upper() in letters or found[0] in known or label.startswith("t") != is_relative
        if is_other and not found["bracketed"]:
            return found[0]
        if text.text[: found.start()].rstrip().endswith("=") and _VALUE_ENDS.match(text.text, found.end()):
            return default_symbol(node) if name == name.lower() else in_quotes(node)
        return step + in_quotes(node)

    return text.edited(
        (*found.span(), new) for found in _TIMED.finditer(text.text) if (new := respelled(found)) != found[0]
    )
