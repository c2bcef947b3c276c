"""The one reader of all text about a graph: queries, data, formulas, claims and independences.

Query text that makes sense for the graph means what it says. Anything else is taken for a draft, as a paper or doalg's
own display writes it, and is respelled as query text. What follows a legend is about the graph as the legend renames
it, and the symbols are then written out in the tree. The grammars are loaded only when they are needed.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from doalg import limits
from doalg.api.expressions import as_expr
from doalg.errors import DoalgError, ModelError, ParseError, QueryError, about
from doalg.expr.tree import Event, Events, Expr, Formula, Term, default_symbol
from doalg.expr.walk import bodies, events_in
from doalg.graph.diagram import Diagram
from doalg.graph.period_names import by_variable, in_every_period, timed
from doalg.graph.windows import Window, require_stationary
from doalg.identification.binding import bind, bind_events, bind_source

if TYPE_CHECKING:
    from doalg.syntax.abbreviations import Abbreviations

_REFUSALS = ParseError, QueryError, ModelError
_Parsed = TypeVar("_Parsed")
_Meant = TypeVar("_Meant")


def read_query(graph: Diagram, source: object, field: str = "query") -> Expr:
    """Text or a tree, checked against the graph and with its shorthands spelled out."""
    if not isinstance(source, str):
        with about(field):
            return bind(graph, as_expr(source, field))
    return _TextReader(field, lambda text: as_expr(text, field), lambda expr: bind(graph, expr)).read(graph, source)


def read_source(graph: Diagram, source: object) -> Term:
    if not isinstance(source, str):
        with about("data"):
            return bind_source(graph, as_expr(source, "data"))
    return _TextReader("data", lambda text: as_expr(text, "data"), lambda expr: bind_source(graph, expr)).read(
        graph, source
    )


def read_variables(graph: Diagram, text: str) -> Events:
    from doalg.syntax.queries import parse_events

    return _TextReader("variable", parse_events, lambda events: bind_events(graph, events)).read(graph, text)


def read_independence(graph: Diagram, text: str) -> list[Events]:
    """The two sides, and the conditions."""
    from doalg.syntax.queries import parse_independence

    return _TextReader("statement", parse_independence, lambda sides: [bind_events(graph, s) for s in sides]).read(
        graph, text
    )


def read_formula(graph: Callable[[], Diagram], text: str, require: Callable[[Iterable[str]], None]) -> Formula:
    """A formula about a model. `require` refuses the names that it lacks, and only a draft needs its `graph`."""
    from doalg.syntax.queries import parse_formula

    def checked(formula: Formula) -> Formula:
        require(event.var for event in events_in(bodies(formula)) if event.var)
        return formula

    with suppress(*_REFUSALS):
        return checked(parse_formula(text))
    return _TextReader("query", parse_formula, checked).read(graph(), text)


def read_claim(graph: Diagram, text: object) -> tuple[Expr, Formula]:
    """The two sides, which may mention latent nodes."""
    from doalg.syntax.queries import parse_claim

    if not isinstance(text, str):
        raise ParseError(f'A claim is text, such as "P(Y | do(X)) = P(Y | X)", but this is {text!r:.40}.', "claim")

    def is_plain(shown: Diagram, sides: tuple[Expr, Formula]) -> bool:
        return all(_is_plain(shown, event) for event in events_in([sides[0], *bodies(sides[1])]))

    return _TextReader("claim", parse_claim, lambda sides: sides, is_plain).read(graph, text)


class _TextReader(Generic[_Parsed, _Meant]):
    """Reads the text of one `field`: `parse` gives a tree, and `meaning` checks that against the graph.

    A tree that `is_plain` refuses is read again, as a draft.
    """

    def __init__(
        self,
        field: str,
        parse: Callable[[str], _Parsed],
        meaning: Callable[[_Parsed], _Meant],
        is_plain: Callable[[Diagram, _Parsed], bool] | None = None,
    ) -> None:
        self.field, self.parse, self.meaning, self.is_plain = field, parse, meaning, is_plain

    def read(self, graph: Diagram, source: str) -> _Meant:
        if "Let" not in source:
            return self._without_legend(graph, source)
        with about(self.field, source):
            short, rest = _legend(graph, source, self.field)
            if short is None:
                return self._without_legend(graph, source)
            inner = _TextReader(self.field, self.parse, lambda got: self.meaning(short.written_out(got)), self.is_plain)
            return inner._without_legend(short.graph, rest)

    def _without_legend(self, graph: Diagram, source: str) -> _Meant:
        return read_with_periods(graph, source, self.field, lambda text: self._mathematics(graph, text))

    def _mathematics(self, graph: Diagram, source: str) -> _Meant:
        refusal = None
        try:
            with about(self.field, source):
                parsed = self.parse(source)
                if not self.is_plain or self.is_plain(graph, parsed):
                    return self.meaning(parsed)
        except _REFUSALS as error:
            # An error about a node of the graph shows that the text was understood.
            if error.node in graph.index:
                raise
            if isinstance(graph, Window) and error.node:
                with about(self.field, source):
                    require_stationary(graph.series, [error.node])
            refusal = error
        with about(self.field, source):
            try:
                return self.meaning(_read_draft(graph, source, self.field, self.parse, refusal))
            except (ParseError, QueryError) as error:
                raise _unquoted_name(graph, source, self.field) or error from None


def _unquoted_name(graph: Diagram, source: str, field: str) -> DoalgError | None:
    """The error for the first name with a space that stands outside quotes. LaTeX has its own ways to write one."""
    from doalg.render.text import quoted
    from doalg.syntax.drafts import is_tex
    from doalg.syntax.graphs import Span
    from doalg.syntax.parser import QUOTED

    outside = re.sub(QUOTED, lambda match: '"' * len(match[0]), source)
    found = [name for name in graph.nodes if " " in name.strip() and name in outside]
    if not found or is_tex(source):
        return None
    name = min(found, key=lambda name: (outside.index(name), -len(name)))
    message = f"A name with a space goes in double quotes: {quoted(name)}."
    return Span(field, source, outside.index(name), len(name)).error(message, ParseError)


def _legend(graph: Diagram, source: str, field: str) -> "tuple[Abbreviations | None, str]":
    """What the legend at the start of a text abbreviates, if it has one, and the rest of the text."""
    from doalg.syntax.abbreviations import Abbreviations
    from doalg.syntax.preamble import read_legend

    variables = {name: own for name, own in by_variable(graph.nodes).items() if name not in graph.index}
    names = [*graph.nodes, *variables]
    meanings, rest = read_legend(source, field, names, _latex_names(names))
    # The symbol of a variable serves in each of its periods.
    for symbol, (first, *others) in list(meanings.items()):
        if first in variables and not others:
            del meanings[symbol]
            meanings |= {parts.called(symbol): (node,) for node, parts in variables[first].items()}
        else:
            meanings[symbol] = tuple(in_every_period([first, *others], graph.nodes))
    return Abbreviations(graph, meanings) if meanings else None, rest


def read_with_periods(graph: Diagram, source: Any, field: str, read: Callable[[Any], _Meant]) -> _Meant:
    """Where nodes have periods, X[t-1] and X_{t-1} name them without quotes."""
    if not (isinstance(source, str) and graph.has_periods):
        return read(source)
    from doalg.syntax.timed_names import with_quoted_periods
    from doalg.syntax.traced import Traced

    limits.require(len(source), limits.TEXT_CHARACTERS, "characters")
    respelled = with_quoted_periods(Traced.of(field, source), graph.nodes)
    try:
        return read(respelled.text)
    except DoalgError as error:
        raise respelled.traced_back(error) from None


def _read_draft(
    graph: Diagram, source: str, field: str, parse: Callable[[str], _Parsed], refusal: DoalgError | None
) -> _Parsed:
    """`refusal` is why it is no query text, and stands unless the text is more like a draft."""
    from doalg.syntax.drafts import is_tex, respelled
    from doalg.syntax.symbols import UnknownWordError

    is_draft = field == "claim" or is_tex(source)
    try:
        text = respelled(source, field, graph, _latex_names(graph.nodes))
    except (ParseError, QueryError) as error:
        is_stuck = isinstance(error, ParseError | UnknownWordError) and not is_draft
        raise (refusal if refusal and is_stuck and not _is_later(error, refusal) else error) from None
    try:
        return parse(text)
    except ParseError as error:
        if error.line is None:
            raise
        if isinstance(refusal, ParseError) and not is_tex(source):
            raise refusal from None
        raise ParseError(f"The {field} was put into query text, which does not parse. {error}") from None


def _is_later(error: DoalgError, other: DoalgError) -> bool:
    return other.line is not None and (error.line, error.column) > (other.line, other.column)


def _is_plain(graph: Diagram, event: Event) -> bool:
    """Whether an event of a claim can only be query text. A draft's reader has more to say of x, Y(1) and Y=Z."""
    from doalg.syntax.symbols import is_own_symbol

    if not event.var:
        return len(graph.exposure) == 1
    is_variable = event.symbol in graph.index and event.symbol != default_symbol(event.var)
    return event.var in graph.index and not is_variable and not is_own_symbol(event.var, event.value)


def _latex_names(nodes: Iterable[str]) -> dict[str, str]:
    """The Greek letters, and the ways to typeset each name that is more than a plain word."""
    from doalg.render.latex_names import GREEK, math_name
    from doalg.render.text import quoted
    from doalg.syntax.symbols import PLAIN_WORD

    names = {form % command: letter for letter, command in GREEK.items() for form in ("%s", "{%s}")}
    for node in nodes:
        if not PLAIN_WORD.fullmatch(node) and node not in GREEK:
            for name in (node.lower(), node):
                forms = [rf"\{font}{{{name}}}" for font in ("text", "textit", "mathrm", "mathit")]
                # A name with a comma or a bar is typeset in quotes.
                forms += [math_name(text, unicode=kept) for text in (name, f"“{name}”") for kept in (False, True)]
                if (parts := timed(name)) and len(parts.variable) > 1:
                    period = parts.label.replace("-", " - ").replace("+", " + ")
                    forms += [f"{math_name(parts.variable, unicode=kept)}_{{{period}}}" for kept in (False, True)]
                names |= dict.fromkeys(forms, quoted(name))
    return names
