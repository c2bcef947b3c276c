"""The graphs that R or Python code spells out, with what its later statements do to them."""

import re
from bisect import bisect_left
from collections.abc import Container
from dataclasses import dataclass, field
from itertools import dropwhile

from doalg.formats import dagify, lavaan
from doalg.formats.dagify import marked_nodes, span_in
from doalg.formats.openings import format_of, read_as
from doalg.formats.own_functions import OwnFunction, own_functions
from doalg.formats.source_code import ASSIGNS, CodePiece, CodeStep, Pieces, content, keyword, walk
from doalg.graph.mixed import MixedGraph, refusal
from doalg.syntax.graphs import Span

# The formats that code keeps in strings, by their readers' modules.
QUOTED_FORMATS = {
    "dagitty": "DAGitty",
    "dot": "DOT",
    "gml": "GML",
    "mermaid": "Mermaid",
    "lavaan": "lavaan",
    "bnlearn": "bnlearn",
}
_SETTERS = {"latents": "latent", "exposures": "exposure", "outcomes": "outcome", "adjustedNodes": "adjusted"}
_BUILDERS = {"paste", "paste0", "sprintf", "glue", "str_c", "str_glue", "c", "gsub", "sub", "format", "join"}
_EDITORS = {"dag_saturate", "dag_prune", "setVariableStatus", "marked"}
# What dagitty, bnlearn, networkx, pgmpy and graphviz make another graph with. Scripts also look at such graphs in
# passing, so these count only where the result takes the graph's place.
_EDIT = r"(?:add|remove|drop|delete|set|reverse|rename)[._](?:arc|edge|node)\w*+"
_CONVERTER = re.compile(
    rf"(?:\w++\.)?(?:{_EDIT}|equivalenceClass|toMAG|backDoorGraph|moralize|ancestorGraph|canonicalize"
    r"|cpdag|cextend|moral|skeleton|mutilated)\("
)
# What else may be assigned to, as in graphType(g) <- "mag" or g.latents = {"U"}, and changes the graph.
_PARTS = {*_SETTERS, "graphType", "arcs", "amat", "modelstring", "nodes"}
_DOTTED = re.compile(r"(\w++)\.")
_FITTERS = {"sem", "cfa", "growth", "lavaan", "lavaanify", "bsem", "bcfa"}
# A graph's variable may be given the result of these, which only parse, lay out, draw or fit it.
_KEEPERS = re.compile(
    r"(?:tidy_)?dagitty|graphLayout|dag_label|(?:ggdag|geom|theme|scale|node)\w*+|ggplot|aes|labs|ggtitle|grViz|mermaid"
    r"|model2network|Graph|Source|(?:Causal)?Model|fit|copy|dedent|[lr]?strip|trimws|c|list|"
)
_EDITING = re.compile(
    rf"\b(?:(?:{_EDIT}|{'|'.join(sorted(_EDITORS))})\(|(?:{'|'.join(sorted(_PARTS))})(?:\([^()]*+\))?\s*+(?:<<?-|=(?!=)))"
)
_BUILT = "The script builds or changes this graph as it runs, and doalg runs nothing. Print the graph, and give that."


@dataclass
class Embedded:
    """A graph inside another text, not yet read. `source` is its own text, which starts at `start`, or a call."""

    form: str
    start: int
    source: str | CodePiece
    name: str = ""
    # For each mark that the script sets afterwards, the last value and its place.
    marks: dict[str, tuple[Pieces, Span]] = field(default_factory=dict)
    # Why it cannot be read without running the script.
    obstacle: tuple[Span, str] | None = None
    # Where a lavaan model is fitted with other defaults than those of sem().
    refit: Span | None = None

    def read(self, text: str) -> MixedGraph:
        if self.obstacle:
            raise refusal(*self.obstacle)
        if isinstance(self.source, CodePiece):
            graph = dagify.read(self.source, text)
        else:
            # Blanks stand for all that comes before, so that an error has its place in the whole text.
            margin = "\n" * text.count("\n", 0, self.start) + " " * (self.start - 1 - text.rfind("\n", 0, self.start))
            graph = read_as(self.form, margin + self.source)
            if self.refit and _leans_on_defaults(self.source):
                raise refusal(
                    self.refit,
                    "Fitted so, the model may lack covariances that sem() adds. Give the model alone, "
                    "with A ~~ 0*B for each pair that does not covary.",
                )
        marks = {mark: marked_nodes(value, set(graph.nodes), place) for mark, (value, place) in self.marks.items()}
        return graph._replace(marks={**graph.marks, **marks})


def _leans_on_defaults(source: str) -> bool:
    """Covariates covary however a model is fitted, but factors and outcomes do only by default."""
    model = lavaan.parse(source)
    explained = {term.left for term in model.terms if term.operator in ("~", "=~")}
    return any(term.left in explained for term in lavaan.default_covariances(model))


class _Script:
    """The graphs that the statements so far have made, and the variables that hold them."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.found: list[Embedded] = []
        self.named: dict[str, Embedded] = {}
        # Variables that were computed from a graph. Each is a graph of its own once it is given a mark.
        self.derived: dict[str, Embedded] = {}
        # A string such as "y ~ x" is otherwise a regression's formula.
        self.uses_lavaan = bool(re.search(r"lavaan|\b(?:sem|cfa)\(", text))
        self.functions = own_functions(text)
        self.editors = _editors(self.functions)

    def follow(self, statement: Pieces) -> None:
        statement = list(dropwhile(lambda piece: piece.text == ">", statement))  # A console's prompt.
        if self._is_about_a_parameter(statement):
            return
        if not self._mark(statement):
            self._edit_in_place(statement)
        name, value = _assignment(statement)
        steps = list(walk(value))
        own = [graph for step in steps if (graph := _graph(*step, self.text, self.uses_lavaan))]
        variables = [piece.text for piece, _, _ in steps if piece.kind == "name"]
        used = [graph for each in variables if (graph := self.named.get(each) or self.derived.get(each))]
        calls = [piece for piece, _, _ in steps if piece.kind == "call"]
        if option := next(filter(None, map(_other_defaults, calls)), None):
            for graph in own + used:
                graph.refit = span_in(self.text, option) if graph.form == "lavaan" else None
        is_update = name in self.named and (statement[1].text == "+=" or name in variables)
        self._edit_by_functions(calls, used)
        change = _change(statement, steps, self.named) or next((c for c in calls if c.text in self.editors), None)
        if not change and is_update:
            change = next(
                (call for call in calls if not (_KEEPERS.fullmatch(call.text) or call.text in _FITTERS)), None
            )
        elif not change and name and own:
            defined = {function.name for function in self.functions}
            change = next((c for c in calls if c.text in defined or _CONVERTER.match(self.text, c.start)), None)
        if change:
            if used and not (own or is_update) and (name or any(call.text in _FITTERS for call in calls)):
                # It is listed too, lest the graph that it is made from pass for the only one.
                own = [Embedded(used[0].form, change.start, "")]
            for graph in [*own, self.named[name]] if is_update else own:
                graph.obstacle = span_in(self.text, change), _BUILT
        self.found += own
        if name and (own or not is_update):
            self._assign(name, own, used, value)

    def _is_about_a_parameter(self, statement: Pieces) -> bool:
        """In a function's body, a parameter hides the graph of its name."""
        around = (function for function in self.functions if statement and statement[0].start in function.span)
        hidden = {
            name
            for function in around
            for name in function.parameters
            if name in self.named and self.named[name].start not in function.span
        }
        return any(piece.text in hidden or self._owner(piece) in hidden for piece, _, _ in walk(statement))

    def _edit_by_functions(self, calls: Pieces, used: list[Embedded]) -> None:
        """One of the script's own may edit the graph that it is given, or that it names."""
        for call in calls:
            if (function := self.editors.get(call.text)) and function.changes_caller:
                names = set(re.findall(r"\w++", function.body)) - function.parameters
                for graph in [*used, *(self.named[name] for name in names if name in self.named)]:
                    graph.obstacle = span_in(self.text, call), _BUILT

    def _mark(self, statement: Pieces) -> bool:
        """Follow a statement such as latents(g) <- "U", and say if it is one."""
        match statement:
            case [CodePiece("call", setter, _, [[CodePiece("name", name)]]) as call, CodePiece("sign", sign), *value]:
                if setter in _SETTERS and sign in ASSIGNS and (graph := self._held_by(name, call)):
                    graph.marks[_SETTERS[setter]] = value, span_in(self.text, call)
                    return True
        return False

    def _edit_in_place(self, statement: Pieces) -> None:
        """Any other assignment to a part of a graph, or a method that edits it, is not followed."""
        signs = [at for at, piece in enumerate(statement) if piece.kind == "sign" and piece.text in (*ASSIGNS, "->")]
        targets: Pieces = []
        if signs:
            targets = statement[signs[0] :] if statement[signs[0]].text == "->" else statement[: signs[0]]
        edits = [piece for piece in targets if _is_part(piece)]
        edits += [piece for piece in statement if re.fullmatch(_EDIT, piece.text) and self._owner(piece)]
        for edit in edits:
            names = [self._owner(edit), *(piece.text for piece, _, _ in walk([edit]) if piece.kind == "name")]
            graphs = [graph for name in names if (graph := self.named.get(name))]
            # A graph that no plain variable holds, as in dags$full, may be the one.
            for graph in graphs or [graph for graph in self.found if not graph.name]:
                graph.obstacle = span_in(self.text, edit), _BUILT

    def _owner(self, piece: CodePiece) -> str:
        """The g of g.add_edge or g.latents, if it holds a graph."""
        dotted = _DOTTED.match(self.text, piece.start)
        return dotted[1] if dotted and dotted[1] in self.named else ""

    def _assign(self, name: str, own: list[Embedded], used: list[Embedded], value: Pieces) -> None:
        self.named.pop(name, None)
        self.derived.pop(name, None)
        if len(own) == 1:
            own[0].name = name
            self.named[name] = own[0]
        elif used and value[0][:2] == ("call", "dagitty"):  # It only parses the text.
            self.named[name] = used[0]
        elif used:
            self.derived[name] = used[0]

    def _held_by(self, name: str, call: CodePiece) -> Embedded | None:
        if origin := self.derived.pop(name, None):
            self.named[name] = Embedded(origin.form, call.start, "", name, obstacle=(span_in(self.text, call), _BUILT))
            self.found.append(self.named[name])
        return self.named.get(name)


def graphs_in_code(text: str, statements: list[Pieces]) -> list[Embedded]:
    script = _Script(text)
    for statement in statements:
        script.follow(statement)
    return script.found


def _editors(functions: list[OwnFunction]) -> dict[str, OwnFunction]:
    """Those that edit a graph, or call one that does."""
    callers: dict[str, list[OwnFunction]] = {}
    for function in functions:
        for name in set(re.findall(r"\b(\w++)\(", function.body)):
            callers.setdefault(name, []).append(function)
    found = [function for function in functions if _EDITING.search(function.body)]
    for function in found:
        found += callers.pop(function.name, [])
    return {function.name: function for function in found}


def _is_part(target: CodePiece) -> bool:
    return target.text in _PARTS if target.kind == "call" else target.text.endswith(".latents")


def _assignment(statement: Pieces) -> tuple[str, Pieces]:
    match statement:
        case [CodePiece("name", name), CodePiece("sign", sign), *value] if sign in ASSIGNS:
            return name, value
        case [CodePiece("name", name), CodePiece("sign", "%<>%"), *_]:
            return name, statement
        case [*value, CodePiece("sign", "->"), CodePiece("name", name)]:
            return name, value
    return "", statement


def _graph(piece: CodePiece, among: Pieces, call: CodePiece | None, text: str, uses_lavaan: bool) -> Embedded | None:
    if piece[:2] == ("call", "dagify"):
        return Embedded("dagify", piece.start, piece)
    if piece.kind != "string":
        return None
    start, source = content(piece)
    function = call.text if call else ""
    form = format_of(source)
    if not form and function in ("dagitty", "Graph") and re.search("->|<-", source):
        form = "dagitty"
    if form not in QUOTED_FORMATS:
        return None
    if form == "lavaan" and not (uses_lavaan and function in ("", "list", "paste", "paste0", *_FITTERS)):
        return None
    if form == "bnlearn" and not re.fullmatch(r"(?=.*\|)(?:\s*+\[[\w.]++(?:\|[\w.:]++)?\])++\s*+", source, re.DOTALL):
        return None
    graph = Embedded(form, start, source)
    hides = call and any(keyword(argument)[0] in ("latent", "latents") for argument in call.arguments)
    if hides or re.match(r"(?i)r?f", piece.text) or _is_joined(piece, among, call):
        graph.obstacle = Span("script", text, piece.start, 1), _BUILT
    return graph


def _change(statement: Pieces, steps: list[CodeStep], named: Container[str]) -> CodePiece | None:
    """Where a statement edits a graph, or joins the text of a named one to more."""
    if statement[1:] and statement[1].text == "+=":
        return statement[1]
    for piece, among, call in steps:
        if piece.kind == "call" and piece.text in _EDITORS:
            return piece
        if piece.kind == "name" and piece.text in named and _is_joined(piece, among, call):
            return piece
    return None


def _is_joined(piece: CodePiece, among: Pieces, call: CodePiece | None) -> bool:
    """Whether a piece of text is only a part of what its expression gives."""
    if call and call.text in _BUILDERS:
        return True
    at = bisect_left(among, piece.start, key=lambda other: other.start)
    beside = among[max(at - 1, 0) : at] + among[at + 1 : at + 2]
    return any(other.kind == "string" or other.text in ("+", "%", "format") for other in beside)


def _other_defaults(call: CodePiece) -> CodePiece | None:
    """The function or the argument by which a fit departs from the covariances of sem()."""
    for argument in call.arguments if call.text in _FITTERS else ():
        key, value = keyword(argument)
        default = "F" if key.startswith("orthogonal") or key == "auto.cov.x" else "T"
        if key.startswith(("orthogonal", "auto.cov")) and not (value and value[0].text.startswith(default)):
            return argument[0]
    return call if call.text == "lavaan" else None
