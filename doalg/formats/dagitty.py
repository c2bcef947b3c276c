"""The whole of DAGitty's language (grammar/graph.lark)."""

import re
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

from lark import Token, Transformer

from doalg import limits
from doalg.formats.meaning import understand
from doalg.formats.sketch import MOST_ATTRIBUTES, Link, Sketch
from doalg.formats.tokens import WORDS, attribute_of, hint, span_of, spelled, with_circles
from doalg.formats.vocabulary import ARROWS, MARK_KEYS, TRUTHS, KeyValues, attributes_in
from doalg.graph.mixed import MixedGraph, refusal
from doalg.syntax.graphs import MARK_SPELLINGS, position_of
from doalg.syntax.parser import Language, Misplaced

_COEFFICIENTS = ("beta", "eps", "coef", "coefficient")
_ARROW = re.compile(r"[-<>@→←↔]+")


class _Fact(NamedTuple):
    """Attributes of the edges from every node of `left` to every node of `right`, or of the nodes, or of the graph."""

    attributes: KeyValues
    token: Token
    left: list[str] | None = None
    right: list[str] | None = None


class _Statement(NamedTuple):
    names: list[str]
    facts: list[_Fact]


def _joined(statements: list[_Statement]) -> _Statement:
    names = dict.fromkeys([name for statement in statements for name in statement.names])
    return _Statement(list(names), [fact for statement in statements for fact in statement.facts])


def _attributes(listed: list[list[Token]], of_edge: bool) -> KeyValues:
    limits.require(len(listed), MOST_ATTRIBUTES, "attributes")
    attrs: list[tuple[str, object]] = []
    for tokens in listed:
        key, value = attribute_of(tokens)
        key = MARK_SPELLINGS.get(key, key) if value.lower() in TRUTHS else key
        if of_edge and key in (*MARK_KEYS, "observed"):
            raise Misplaced(tokens[0], f"A mark after an edge would belong to the edge. Mark a node alone: X [{key}]")
        if key != "pos":
            attrs.append((key, value))
        elif not (position := position_of(value)):
            raise Misplaced(tokens[1], 'A position is two numbers, as in pos="1.5,-2".')
        elif not of_edge:  # On an edge it is the control point of a curve.
            attrs.append(("graphics", position))
    return attrs


class _DagittyBuilder(Transformer[Token, _Statement]):
    def start(self, statements: list[_Statement]) -> _Statement:
        return _joined(statements)

    group = start

    def listed(self, items: list[Any]) -> _Statement:
        """Commas part edges and marked nodes. Beside a bare node, one may as well be meant to group."""
        for (before, after), comma in zip(pairwise(items[::2]), items[1::2], strict=True):
            if not (before.facts and after.facts):
                raise Misplaced(
                    comma,
                    "This comma may join nodes or end a statement. Put several nodes in braces, as in X -> {A B}, "
                    "or end the statement with a semicolon, as in X -> A; B.",
                )
        return _joined(items[::2])

    def wrapped(self, items: list[Any]) -> _Statement:
        kind = re.findall(r"(?:strict\s+)?(\w+)", items[0].lower())[0]
        return _joined([_Statement([], [_Fact([("class", kind)], items[0])]), *items[1:]])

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
        attrs = _attributes(listed, of_edge=len(ends) > 1) if listed else ()
        facts += [
            _Fact(attrs, sign, a.names, b.names) for (a, b), sign in zip(pairwise(ends), items[1::2], strict=True)
        ]
        if attrs and len(ends) == 1:
            facts.append(_Fact(attrs, listed[0][0], names))
        return _Statement(names, facts)

    attributes = attribute = list


_OWN_WORDS = {"_END": "';' or a new line", "OPENER": "'dag {'", "_OPEN": "'['"}
_LANGUAGE = Language("graph", _DagittyBuilder(), WORDS | _OWN_WORDS, hint)


def read(text: str) -> MixedGraph:
    names, facts = _LANGUAGE.parse(with_circles(text))
    limits.require(sum(len(left) * len(right) for _, _, left, right in facts if right), limits.EDGES, "edges")
    sketch = Sketch({name: [] for name in names}, names={}, explicit=True)
    for attributes, token, left, right in facts:
        place = span_of("graph", text, token)
        if left is None:
            sketch.attributes += attributes_in(attributes, place)
        elif right is None:
            for name in left:
                sketch.describe(name, attributes, place)
        else:
            ends = ARROWS[_ARROW.findall(token)[0]]
            sketch.links += [Link(a, b, ends, attributes, place) for a in left for b in right]
    graph = understand(sketch)
    if fact := next((fact for fact in facts if any(key in _COEFFICIENTS for key, _ in fact.attributes)), None):
        return graph._replace(parameters=partial(_refuse_numbers, fact, text))
    return graph


def _refuse_numbers(fact: _Fact, text: str) -> NoReturn:
    """DAGitty simulates with them, by default in standard units. So they need not hold in anyone's table."""
    key, value = next((key, value) for key, value in fact.attributes if key in _COEFFICIENTS)
    raise refusal(
        span_of("graph", text, fact.token),
        f"{key}={value} may fix a term of the linear model, or may only be a value to simulate with. To fix it, write "
        f"the model as lavaan does, as in Y ~ 0.5*X. To leave it free, remove {key} or rename it to note_{key}.",
    )
