"""A quick scan of the everyday queries: terms with plain names and whole numbers, and their sums and differences.

grammar/query.lark defines the language, and loading its parser takes a quarter of a command's time. Whatever else the
scan meets, errors included, is left to the grammar. A property test holds the two to the same tree wherever the scan
gives one.
"""

import re

from doalg import limits
from doalg.expr.tree import Event, Events, Expr, Term, add, bare, negated

_NAME = r"[A-Za-z][A-Za-z0-9_]*+"
_EVENT = rf" *+{_NAME} *+(?:= *+[0-9]{{1,9}}+ *+)?"
_EVENTS = rf"{_EVENT}(?:,{_EVENT})*+"
_CONDITION = rf"(?: *+do\({_EVENTS}\) *+|{_EVENT})"
_TERM = re.compile(
    rf" *+(?P<sign>[-+]?) *+(?:P\((?P<of>{_EVENTS})|E\[ *+(?P<mean>{_NAME}) *+)"
    rf"(?:\|(?P<conditions>{_CONDITION}(?:,{_CONDITION})*+))?(?(mean)\]|\)) *+"
)
_ACTION = re.compile(r"do\(([^)]*)\)")


def scan_query(text: str) -> Expr | None:
    """The tree that the grammar would read, or None when the text is more than that."""
    limits.require(len(text), limits.TEXT_CHARACTERS, "characters")
    parts: list[Expr] = []
    place = 0
    while place < len(text):
        found = _TERM.match(text, place)
        if not found or bool(found["sign"]) != bool(parts):
            return None
        conditions = found["conditions"] or ""
        given, do = _ACTION.sub("", conditions), ",".join(_ACTION.findall(conditions))
        term = Term(_events(found["of"] or found["mean"]), _events(given), _events(do), mean=bool(found["mean"]))
        parts.append(negated(term) if found["sign"] == "-" else term)
        place = found.end()
    return add(parts) if parts else None


def _events(text: str) -> Events:
    written = [item.partition("=") for item in text.replace(" ", "").split(",") if item]
    return tuple([Event(name, value=int(value)) if value else bare(name) for name, _, value in written])
