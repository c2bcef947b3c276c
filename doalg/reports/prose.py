"""Plain sentences, such as an answer's reason, with the names and terms in them set as mathematics."""

import re
from collections.abc import Iterable

from doalg.errors import listed
from doalg.expr.tree import Expr
from doalg.render.display import display
from doalg.render.layout import Layout
from doalg.render.lines import PieceRow
from doalg.render.text import name_text

_ARROWS = {"<->": "↔", "->": "→", "<-": "←", "--": "—", "@->": "∘→", "@-@": "∘–∘"}


def typeset(sentence: str, show: Layout, names: Iterable[str], exprs: Iterable[Expr] = ()) -> list[str | PieceRow]:
    """A name that could be an English word where it stands, such as "effect" or a leading "A", stays prose."""
    found: dict[str, str | PieceRow] = dict(_ARROWS)
    for name in names:
        could_be_word = name.islower() and name.replace(" ", "").isalpha() and (len(name) > 1 or name == "a")
        spellings = {name_text(name)} - {name} if could_be_word or not name[0].isalpha() else {name, name_text(name)}
        found |= {spelling: show.node(name) for spelling in spellings if spelling in sentence}
    for name, members in dict(show.notation.sets).items():
        found |= dict.fromkeys([listed(members), listed(members, len(members))], show.node(name))
    found |= {shown: show(expr) for expr in exprs if (shown := display(expr)) in sentence}
    longest_first = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
    parts: list[str | PieceRow] = []
    done = 0
    for match in re.finditer(rf"(?<![\w′])(?:{longest_first})(?![\w(′])", sentence):
        starts_sentence = not match.start() or sentence[: match.start()].endswith(". ")
        if not (starts_sentence and match[0].isalpha() and (len(match[0]) > 1 or match[0] in "AI")):
            parts += sentence[done : match.start()], found[match[0]]
            done = match.end()
    return [*parts, sentence[done:]]
