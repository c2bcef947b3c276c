"""The whole of DAGitty's language (grammar/graph.lark)."""

import re
from typing import Any, NamedTuple

from lark import Token, Transformer

from doalg import limits
from doalg.formats.sketch import MOST_ATTRIBUTES, Attributes, Link, Remark, Sketch
from doalg.formats.tokens import WORDS, attribute_of, hint, require_no_circles, span_of, spelled
from doalg.formats.vocabulary import ARROWS, MARK_KEYS, TRUTHS
from doalg.syntax.graphs import MARK_SPELLINGS, position_of
from doalg.syntax.parser import Language, Misplaced

_ARROW = re.compile(r"[-<>@]+")


class _Links(NamedTuple):
    """Every node of `left` joined to every node of `right`."""

    left: list[str]
    right: list[str]
    attributes: Attributes
    arrow: Token


class _Traits(NamedTuple):
    """Attributes of the nodes in `names` or, if that is None, of the graph."""

    names: list[str] | None
    attributes: Attributes
    token: Token


class _Statement(NamedTuple):
    names: list[str]
    facts: list[_Links | _Traits]


def _joined(statements: list[_Statement]) -> _Statement:
    names = dict.fromkeys([name for statement in statements for name in statement.names])
    return _Statement(list(names), [fact for statement in statements for fact in statement.facts])


def _attributes(listed: list[list[Token]], of_edge: bool) -> Attributes:
    limits.require(len(listed), MOST_ATTRIBUTES, "attributes")
    said: list[tuple[str, object]] = []
    for tokens in listed:
        key, value = attribute_of(tokens)
        key = MARK_SPELLINGS.get(key, key) if value.lower() in TRUTHS else key
        if of_edge and key in (*MARK_KEYS, "observed"):
            raise Misplaced(tokens[0], f"A mark after an edge would belong to the edge. Mark a node alone: X [{key}]")
        if key != "pos":
            said.append((key, value))
        elif not (position := position_of(value)):
            raise Misplaced(tokens[1], 'A position is two numbers, as in pos="1.5,-2".')
        elif not of_edge:  # On an edge it is the control point of a curve.
            said.append(("graphics", position))
    return said


class _DagittyBuilder(Transformer[Token, _Statement]):
    def start(self, statements: list[_Statement]) -> _Statement:
        return _joined(statements)

    group = start

    def wrapped(self, items: list[Any]) -> _Statement:
        kind = re.findall(r"(?:strict\s+)?(\w+)", items[0].lower())[0]
        return _joined([_Statement([], [_Traits(None, [("class", kind)], items[0])]), *items[1:]])

    def setting(self, tokens: list[Token]) -> _Statement:
        """DAGitty's bounding box, and Graphviz's direction, say only how to draw."""
        for mark, node in (tokens, tokens[::-1]):
            if mark.lower() in MARK_KEYS:
                raise Misplaced(mark, f"A mark goes after its node: {node} [{mark}]")
        if tokens[0] not in ("bb", "rankdir"):
            raise Misplaced(tokens[0], "A graph has no equations or settings. An edge is written X -> Y.")
        return _Statement([], [])

    def chain(self, items: list[Any]) -> _Statement:
        listed = items.pop() if len(items) % 2 == 0 else []
        ends = [item if isinstance(item, _Statement) else _Statement([spelled(item)], []) for item in items[::2]]
        names, facts = _joined(ends)
        said = _attributes(listed, of_edge=len(ends) > 1) if listed else ()
        facts += [
            _Links(a.names, b.names, said, arrow) for a, arrow, b in zip(ends, items[1::2], ends[1:], strict=False)
        ]
        if said and len(ends) == 1:
            facts.append(_Traits(names, said, listed[0][0]))
        return _Statement(names, facts)

    attributes = attribute = list


_OWN_WORDS = {"_END": "';' or a new line", "OPENER": "'dag {'", "_OPEN": "'['"}
_LANGUAGE = Language("graph", _DagittyBuilder(), WORDS | _OWN_WORDS, hint)


def read(text: str) -> Sketch:
    require_no_circles("graph", text)
    names, facts = _LANGUAGE.parse(text)
    count = sum(len(fact.left) * len(fact.right) for fact in facts if isinstance(fact, _Links))
    limits.require(count, limits.EDGES, "edges")
    sketch = Sketch({name: [] for name in names}, naming="keys", explicit=True)
    for fact in facts:
        place = span_of("graph", text, fact[-1])
        if isinstance(fact, _Links):
            ends = ARROWS[_ARROW.findall(fact.arrow)[0]]
            sketch.links += [Link(a, b, ends, fact.attributes, place) for a in fact.left for b in fact.right]
        elif fact.names is None:
            sketch.remarks.append(Remark(fact.attributes, place))
        else:
            for name in fact.names:
                sketch.describe(name, fact.attributes, place)
    return sketch
