"""Mermaid's flowcharts (mermaid.js.org/syntax/flowchart.html). Shapes and styles are put in DOT's words."""

import html
import re
from itertools import product

from doalg import limits
from doalg.errors import DoalgError, GraphError, ParseError
from doalg.formats.meaning import understand
from doalg.formats.openings import MERMAID
from doalg.formats.sketch import MOST_ATTRIBUTES, Link, Sketch
from doalg.formats.vocabulary import ARROWS, INFLUENCES, MARK_KEYS, OBSERVED_KEYS, attributes_in
from doalg.graph.mixed import MixedGraph, refusal
from doalg.syntax.graphs import Span

_BETWEEN = re.compile(r"(?:[\s;]++|%%.*+)*+")
_END = re.compile(r"[ \t]*+(?:[;\n]|%%|\Z)")
_COMMAND = re.compile(
    r"(subgraph|direction|style|classDef|class|linkStyle|click)[ \t]++((?:\"[^\"]*+\"|[^\n;])*+)"
    r"|(end)(?=[\s;]|\Z)|acc(?:Title|Descr)[ \t]*+(?::.*+|\{[^}]*+\})"
)
_ID = r"\w(?:\w|\.(?!-)|-(?=\w))*+"
_SHAPES = {"(((": ")))", "((": "))", "([": "])", "[[": "]]", "[(": ")]", "{{": "}}", "[/": "]", "[\\": "]"}
_SHAPES |= {"[": "]", "(": ")", "{": "}", ">": "]", "@{": "}"}
_NODE = re.compile(rf"\s*+({_ID})(?:[ \t]*+({'|'.join(map(re.escape, _SHAPES))}))?")
_TEXTS = {
    opener: re.compile(rf'((?:"[^"]*+"|[^"{re.escape(closer[0])}])*+){re.escape(closer)}')
    for opener, closer in _SHAPES.items()
}
_CLASS = re.compile(rf":::({_ID})")
_AND = re.compile(r"[ \t]*+&")
_LINK = re.compile(
    r"""\s*+ (?:\w++@)? (?P<tail>[<ox]?)
        (?: (?P<line> -{2,}(?=[>ox]) | -{3,}+ | ={2,}(?=[>ox]) | ={3,}+ | -?\.++- | ~{3,}+ )
          | (?P<opens> -- | == | -\. ) (?P<text> (?:"[^"]*+"|(?!--|==|\.-)[^\n"])++ ) (?:-{2,}+|={2,}+|\.++-) )
        (?P<head>[>ox]?) (?: [ \t]*+ \| (?P<label> (?:"[^"]*+"|[^|"\n])*+ ) \| )?""",
    re.VERBOSE,
)
_SETTING = re.compile(r"""(?<![\w-])([\w-]++)[ \t]*+:[ \t]*+("[^"]*+"|'[^']*+'|[^,\n]*+)""")
_IN_MERMAID = ' In Mermaid write X:::latent, X:::observed for observed="yes", and the label |causes| for type="->".'

_Pairs = list[tuple[object, object]]


def _shown(label: str) -> str:
    """A label's text on one line, without its quotes and markup."""
    label = label.strip()
    if label.startswith('"`'):
        label = re.sub(r"[*`]", "", label)
    text = re.sub(r"</?[a-zA-Z][^<>]*>", "", re.sub(r"(?i)<br[^<>]*>|\\n", " ", label.strip('"')))
    return re.sub(r"#(\w+);", _entity, html.unescape(" ".join(text.split())))


def _entity(code: re.Match[str]) -> str:
    if code[1].isdecimal() and len(code[1]) < 7:
        return chr(int(code[1]))
    return html.unescape(f"&{code[1]};")


def _looks(css: str) -> _Pairs:
    styles = {key: value.strip() for key, value in _SETTING.findall(css)}
    attrs: _Pairs = [("fillcolor", re.sub(r"^#(\w)(\w)(\w)$", r"#\1\1\2\2\3\3", styles.get("fill", "")))]
    if "stroke-dasharray" in styles:
        attrs.append(("style", "dashed" if re.search("[1-9]", styles["stroke-dasharray"]) else "solid"))
    return [pair for pair in attrs if pair[1]]


class _Chart:
    def __init__(self, text: str) -> None:
        opening = re.match(MERMAID, text, re.IGNORECASE)
        assert opening
        self.text, self.at = text, opening.end()
        self.places: dict[str, Span] = {}
        self.labels: dict[str, str] = {}
        self.shapes: dict[str, str] = {}
        self.classes: dict[str, dict[str, None]] = {}
        # The looks that `style`, `classDef` and `linkStyle` give, by the command and what it names.
        self.looks: dict[tuple[str, str], dict[object, object]] = {}
        self.links: list[Link] = []
        self.open_titles: list[str] = []
        self.subgraphs: set[str] = set()
        self.titles: dict[str, list[str]] = {}

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def place(self, start: int, end: int) -> Span:
        written = self.text[start:end]
        return Span("Mermaid chart", self.text, end - len(written.lstrip()), len(written.strip()))

    def unexpected(self, wanted: str) -> DoalgError:
        return Span("Mermaid chart", self.text, self.at, 1).error(f"Expected {wanted}.", ParseError)

    def read(self) -> None:
        while self.take(_BETWEEN) and self.at < len(self.text):
            if command := self.take(_COMMAND):
                self._command(command[1] or command[3] or "", (command[2] or "").strip())
                continue
            tails = self._nodes()
            while link := self.take(_LINK):
                heads = self._nodes()
                self._link(tails, link, heads)
                tails = heads
            if not _END.match(self.text, self.at):
                raise self.unexpected("a link such as -->, or the end of the line. A name with spaces is A[like this]")

    def _command(self, word: str, rest: str) -> None:
        names, _, value = re.sub(r"\s*+,\s*+", ",", " ".join(rest.split())).partition(" ")
        if word == "subgraph":
            self.subgraphs.add(re.split(r"[\s\[]", rest)[0])
            self.open_titles.append(rest)
            limits.require(len(self.open_titles), limits.NESTING, "levels of subgraphs")
        elif word == "end":
            del self.open_titles[-1:]
        elif word == "class":
            for name in names.split(","):
                self.classes.setdefault(name, {})[value] = None
        else:
            looks = _looks(value)
            for name in names.split(","):
                self.looks.setdefault((word, name), {}).update(looks)

    def _nodes(self) -> list[str]:
        names = [self._node()]
        while self.take(_AND):
            names.append(self._node())
        return names

    def _node(self) -> str:
        if not (node := self.take(_NODE)):
            raise self.unexpected("a node, as in A or A[Its name]")
        name, opener = node.groups()
        self.places.setdefault(name, self.place(*node.span(1)))
        if self.open_titles:
            self.titles.setdefault(name, self.open_titles.copy())
        if opener and not (inside := self.take(_TEXTS[opener])):
            raise self.unexpected(f"a label, and then {_SHAPES[opener]}. Put a label with brackets in quotes")
        if opener == "@{" and inside:
            settings = dict(_SETTING.findall(inside[1]))
            self.shapes[name] = "circle" if "circ" in settings.get("shape", "") else "box"
            if "label" in settings:
                self.labels[name] = _shown(settings["label"].strip().strip("'"))
        elif opener and inside:
            self.shapes[name] = "circle" if opener.startswith("((") else "box"
            self.labels[name] = _shown(inside[1][:-1] if opener in ("[/", "[\\") else inside[1])
        if style := self.take(_CLASS):
            self.classes.setdefault(name, {})[style[1]] = None
        return name

    def _link(self, tails: list[str], link: re.Match[str], heads: list[str]) -> None:
        place, line = self.place(*link.span()), link["line"] or link["opens"]
        if "x" in (link["tail"], link["head"]):
            raise refusal(place, "A cross may mean that there is no effect. Draw an arrow (-->), or remove the link.")
        label = _shown(link["label"] or link["text"] or "")
        attrs: _Pairs = [("label", label), ("type", "->" if label.lower() in INFLUENCES else "")]
        if "." in line or "~" in line:
            attrs.append(("style", "dotted" if "." in line else "invis"))
        limits.require(len(self.links) + len(tails) * len(heads), limits.EDGES, "edges")
        ends = ARROWS[f"{link['tail'] or '-'}-{link['head'] or '-'}"]
        self.links += [Link(a, b, ends, attrs, place) for a, b in product(tails, heads)]

    def _attributes(self, name: str) -> _Pairs:
        classes = self.classes.get(name, {})
        limits.require(len(classes), MOST_ATTRIBUTES, "classes")
        looks: dict[object, object] = {}
        for key in [("classDef", "default"), *(("classDef", each) for each in classes), ("style", name)]:
            looks |= self.looks.get(key, {})
        attrs: _Pairs = [("label", self.labels.get(name)), ("shape", self.shapes.get(name, "box")), *looks.items()]
        attrs += [(c, "yes") if c.lower() in MARK_KEYS or c.lower() in OBSERVED_KEYS else ("class", c) for c in classes]
        return attrs + [("subgraph label", title[:200]) for title in self.titles.get(name, ())]

    def sketch(self) -> Sketch:
        sketch = Sketch(names={name: self.labels.get(name) or name for name in self.places})
        for name, place in self.places.items():
            if name in self.subgraphs:
                raise refusal(place, f"{name} is a subgraph, and no variable. Link each of its nodes instead.")
            sketch.describe(name, self._attributes(name), place)
        for number, link in enumerate(self.links):
            looks = self.looks.get(("linkStyle", "default"), {}) | self.looks.get(("linkStyle", str(number)), {})
            sketch.links.append(link._replace(attributes=[*looks.items(), *link.attributes]))
        if kind := re.search(r"(?m)^[ \t]*+%% class: (\w+)$", self.text):
            sketch.attributes = attributes_in([("class", kind[1])], self.place(*kind.span(1)))
        return sketch


def read(text: str) -> MixedGraph:
    chart = _Chart(text)
    chart.read()
    sketch = chart.sketch()
    try:
        graph = understand(sketch)
    except GraphError as error:
        error.args = (f"{error}{_IN_MERMAID}",)
        raise
    return graph._replace(doubts=[doubt._replace(message=doubt.message + _IN_MERMAID) for doubt in graph.doubts])
