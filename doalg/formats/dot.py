"""Graphviz's DOT language (grammar/dot.lark), read without Graphviz."""

import html
import re
from itertools import product
from typing import Any, NamedTuple

from lark import Token, Transformer

from doalg import limits
from doalg.formats.meaning import understand
from doalg.formats.sketch import MOST_ATTRIBUTES, Link, Sketch
from doalg.formats.tokens import WORDS, attribute_of, hint, require_no_circles, span_of, spelled
from doalg.formats.vocabulary import ARROWS, MARK_KEYS, OBSERVED_KEYS, attributes_in
from doalg.graph.mixed import MixedGraph, refusal
from doalg.syntax.graphs import Span
from doalg.syntax.parser import Language

_FORM = "DOT graph"
_SINGLE_QUOTES = re.compile(
    r""" "(?:[^"\\]|\\.)*+"? | (?:\#|//)[^\n]*+ | /\*.*?(?:\*/|\Z) | (?<!\w)'([^'"]*+)' """, re.X | re.S
)
# A node's name and its port.
_Port = tuple[str, str]
# Default attributes, for each of "node", "edge" and "graph".
_Scopes = dict[str, dict[str, str]]


class _Defaults(NamedTuple):
    scope: str
    attributes: dict[str, str]
    token: Token


class _Body(NamedTuple):
    statements: list["_Chain | _Defaults"]
    name: str | None = None


_End = list[list[Token]] | _Body


class _Chain(NamedTuple):
    ends: list[_End]
    arrows: list[Token]
    attributes: dict[str, str]


class _Subgraph:
    """It keeps its nodes and its own defaults, for a later block of the same name opens it again."""

    def __init__(self, name: str | None) -> None:
        self.name = name
        self.members: dict[str, None] = {}
        self.defaults: _Scopes = {"node": {}, "edge": {}, "graph": {}}
        self.children: dict[str, _Subgraph] = {}

    def child(self, name: str | None) -> "_Subgraph":
        return _Subgraph(None) if name is None else self.children.setdefault(name, _Subgraph(name))


def _merged(first: dict[str, str], second: dict[str, str]) -> dict[str, str]:
    if not second:
        return first
    limits.require(len(merged := first | second), MOST_ATTRIBUTES, "attributes")
    return merged


class _Graph:
    """What the statements add up to. A default holds for what is made after it, in its subgraph."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.sketch = Sketch()
        # For each node, its attributes, each with the place that gave it.
        self.nodes: dict[str, dict[str, tuple[str, Span]]] = {}
        self.subgraphs: dict[_Subgraph, None] = {}

    def add(self, block: _Body, graph: _Subgraph, outer: _Scopes, depth: int = 1) -> None:
        limits.require(depth, limits.NESTING, "levels of brackets")
        defaults = {scope: _merged(outer[scope], graph.defaults[scope]) for scope in outer}
        for statement in block.statements:
            if isinstance(statement, _Defaults):
                scope, attrs, token = statement
                graph.defaults[scope] = _merged(graph.defaults[scope], attrs)
                if scope == "graph":
                    self.sketch.attributes += attributes_in(list(attrs.items()), span_of(_FORM, self.text, token))
                else:
                    defaults[scope] = _merged(defaults[scope], attrs)
                continue
            ends = [self._end(end, statement, graph, defaults, depth) for end in statement.ends]
            for tails, arrow, heads in zip(ends, statement.arrows, ends[1:], strict=False):
                self._link(tails, arrow, heads, _merged(defaults["edge"], statement.attributes))

    def _end(self, end: _End, chain: _Chain, graph: _Subgraph, defaults: _Scopes, depth: int) -> list[_Port]:
        """The nodes at one end of an edge, or in a statement of nodes, each with its port."""
        own = {} if chain.arrows else chain.attributes
        if isinstance(end, _Body):
            self.subgraphs[child := graph.child(end.name)] = None
            self.add(end, child, defaults, depth + 1)
            graph.members |= child.members
            for name in child.members if own else ():
                self._set(name, own, self.nodes[name][""][1])
            return [(name, "") for name in child.members]
        found = []
        for token, *port in end:
            graph.members[name := spelled(token)] = None
            found.append((name, spelled(port[0]) if port else ""))
            if chain.arrows and name in self.nodes:
                continue
            place = span_of(_FORM, self.text, token)
            if token.type == "QUOTED" and depth == 1 and not chain.arrows:
                self.sketch.declared.add(name)
            if name not in self.nodes:
                self.nodes[name] = {"": ("", place)}
                self._set(name, defaults["node"], place)
            else:
                # Graphviz gives no default to a node that it has met. No picture shows that a mark was lost so.
                late = defaults["node"].keys() & {*MARK_KEYS, *OBSERVED_KEYS} - self.nodes[name].keys()
                self._set(name, {f"late default {key}": defaults["node"][key] for key in late}, place)
            self._set(name, own, place)
        return found

    def _set(self, name: str, attributes: dict[str, str], place: Span) -> None:
        self.nodes[name] |= {key: (value, place) for key, value in attributes.items()}

    def _link(self, tails: list[_Port], arrow: Token, heads: list[_Port], attrs: dict[str, str]) -> None:
        links, ends, place = self.sketch.links, ARROWS[arrow], span_of(_FORM, self.text, arrow)
        limits.require(len(links) + len(tails) * len(heads), limits.EDGES, "edges")
        shared = list(attrs.items())
        for (a, tail), (b, head) in product(tails, heads):
            attributes = [*shared, ("tailport", tail), ("headport", head)] if tail or head else shared
            links.append(Link(a, b, ends, attributes, place))

    def finished(self) -> Sketch:
        for name, attrs in self.nodes.items():
            self.sketch.nodes[name] = [
                each for key, (value, place) in attrs.items() for each in attributes_in([(key, value)], place)
            ]
        for subgraph in self.subgraphs:
            titles = [("subgraph name", subgraph.name), ("subgraph label", subgraph.defaults["graph"].get("label"))]
            if (subgraph.name or "").startswith("cluster"):
                titles.append(("cluster style", subgraph.defaults["graph"].get("style")))
            for name in subgraph.members:
                self.sketch.describe(name, titles, self.nodes[name][""][1])
        return self.sketch


def _shown(label: str, is_html: bool) -> str:
    """A label's text, on one line. Graphviz's own default, \\N, says nothing."""
    text = re.sub(r"(?i)<br[^<>]*>", " ", label) if is_html else re.sub(r"\\[Nnlr]", " ", label)
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", "", text) if is_html else text).split())


class _DotBuilder(Transformer[Token, Any]):
    def start(self, items: list[Any]) -> tuple[bool, _Body]:
        return items[0].type == "STRICT", items[-1]

    def subgraph(self, items: list[Any]) -> _Body:
        return _Body(items[-1].statements, spelled(items[0]) if len(items) > 1 else None)

    block = _Body
    nodes = node = list

    def chain(self, items: list[Any]) -> _Chain:
        return _Chain(items[:-1:2], items[1:-1:2], items[-1])

    def defaults(self, items: list[Any]) -> _Defaults:
        return _Defaults(items[0].lower(), self.attributes(items[1:]), items[0])

    def setting(self, tokens: list[Token]) -> _Defaults:
        return _Defaults("graph", self.attributes([self.attribute(tokens)]), tokens[0])

    def attributes(self, pairs: list[tuple[str, str]]) -> dict[str, str]:
        return _merged({}, {key: value for key, value in pairs if key})

    def attribute(self, tokens: list[Token]) -> tuple[str, str]:
        key, value = attribute_of(tokens)
        return key, _shown(value, tokens[1].type == "HTML") if key.endswith("label") else value


_LANGUAGE = Language("dot", _DotBuilder(), WORDS | {"NUMBER": "a name", "KIND": "'digraph'"}, hint, called=_FORM)


def _with_double_quotes(text: str) -> str:
    """DiagrammeR takes single quotes, since its DOT stands in a string of R."""
    if "'" not in text:
        return text
    return _SINGLE_QUOTES.sub(lambda found: found[0] if found[1] is None else f'"{found[1]}"', text)


def read(text: str) -> MixedGraph:
    if "@@" in text and (footnote := re.search(r"(?m)^[ \t]*+(\[1\]):", text)):
        message = "This is a substitution of DiagrammeR's, in R, and doalg runs nothing. Write each @@ out."
        raise refusal(Span(_FORM, text, footnote.start(1), 3), message)
    text = _with_double_quotes(text)
    require_no_circles(_FORM, text)
    graph = _Graph(text)
    graph.sketch.strict, block = _LANGUAGE.parse(text)
    graph.add(block, _Subgraph(None), {"node": {}, "edge": {}})
    return understand(graph.finished())
