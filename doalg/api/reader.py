"""The one reader of all text about a graph: queries, data, formulas, claims and independences.

Query text that makes sense for the graph means what it says. Anything else is taken for a draft, as a paper or doalg's
own display writes it, and is respelled as query text. What follows a legend is about the graph as the legend renames
it, and the symbols are then written out in the tree. The grammars are loaded only when they are needed.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from doalg import limits
from doalg.api.expressions import as_expr
from doalg.errors import DoalgError, ModelError, ParseError, QueryError, about
from doalg.expr.tree import Event, Events, Expr, Formula, Term, default_symbol
from doalg.expr.walk import bodies, events_in
from doalg.graph.diagram import Diagram
from doalg.graph.period_names import by_variable, in_every_period, timed
from doalg.graph.windows import Window, require_stationary
from doalg.identification.binding import bind, bind_events, bind_source

_REFUSALS = ParseError, QueryError, ModelError
_Parsed = TypeVar("_Parsed")
_Meant = TypeVar("_Meant")


def read_query(graph: Diagram, source: object, field: str = "query") -> Expr:
    """Text or a tree, checked against the graph and with its shorthands spelled out."""
    if not isinstance(source, str):
        with about(field):
            return bind(graph, as_expr(source, field))
    return _read(graph, source, field, lambda text: as_expr(text, field), lambda expr: bind(graph, expr))


def read_source(graph: Diagram, source: object) -> Term:
    if not isinstance(source, str):
        with about("data"):
            return bind_source(graph, as_expr(source, "data"))
    return _read(graph, source, "data", lambda text: as_expr(text, "data"), lambda expr: bind_source(graph, expr))


def read_variables(graph: Diagram, text: str) -> Events:
    from doalg.syntax.queries import parse_events

    return _read(graph, text, "variable", parse_events, lambda events: bind_events(graph, events))


def read_independence(graph: Diagram, text: str) -> list[Events]:
    """The two sides, and the conditions."""
    from doalg.syntax.queries import parse_independence

    return _read(graph, text, "statement", parse_independence, lambda sides: [bind_events(graph, s) for s in sides])


def read_formula(graph: Callable[[], Diagram], text: str, require: Callable[[Iterable[str]], None]) -> Formula:
    """A formula about a model. `require` refuses the names that it lacks, and only a draft needs its `graph`."""
    from doalg.syntax.queries import parse_formula

    def checked(formula: Formula) -> Formula:
        require(event.var for event in events_in(bodies(formula)) if event.var)
        return formula

    with suppress(*_REFUSALS):
        return checked(parse_formula(text))
    return _read(graph(), text, "query", parse_formula, checked)


def read_claim(graph: Diagram, text: object) -> tuple[Expr, Formula]:
    """The two sides, which may mention latent nodes."""
    from doalg.syntax.queries import parse_claim

    if not isinstance(text, str):
        raise ParseError(f'A claim is text, such as "P(Y | do(X)) = P(Y | X)", but this is {text!r:.40}.', "claim")

    def is_plain(shown: Diagram, sides: tuple[Expr, Formula]) -> bool:
        return all(_is_plain(shown, event) for event in events_in([sides[0], *bodies(sides[1])]))

    return _read(graph, text, "claim", parse_claim, lambda sides: sides, is_plain)


def _read(
    graph: Diagram,
    source: str,
    field: str,
    parse: Callable[..., _Parsed],
    meaning: Callable[[_Parsed], _Meant],
    is_plain: Callable[[Diagram, _Parsed], bool] | None = None,
) -> _Meant:
    if "Let" not in source:
        return _read_periods(graph, source, field, parse, meaning, is_plain)
    from doalg.syntax.abbreviations import Abbreviations
    from doalg.syntax.preamble import read_legend

    with about(field, source):
        variables = {name: own for name, own in by_variable(graph.nodes).items() if name not in graph.index}
        names = [*graph.nodes, *variables]
        meanings, rest = read_legend(source, field, names, _latex_names(names))
        if not meanings:
            return _read_periods(graph, source, field, parse, meaning, is_plain)
        # The symbol of a variable serves in each of its periods.
        for symbol, (first, *others) in list(meanings.items()):
            if first in variables and not others:
                del meanings[symbol]
                meanings |= {parts.called(symbol): (node,) for node, parts in variables[first].items()}
            else:
                meanings[symbol] = tuple(in_every_period([first, *others], graph.nodes))
        short = Abbreviations(graph, meanings)
        return _read_periods(short.graph, rest, field, parse, lambda got: meaning(short.written_out(got)), is_plain)


def _read_periods(
    graph: Diagram,
    source: str,
    field: str,
    parse: Callable[..., _Parsed],
    meaning: Callable[[_Parsed], _Meant],
    is_plain: Callable[[Diagram, _Parsed], bool] | None,
) -> _Meant:
    return read_with_periods(
        graph, source, field, lambda text: _read_mathematics(graph, text, field, parse, meaning, is_plain)
    )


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


def _read_mathematics(
    graph: Diagram,
    source: str,
    field: str,
    parse: Callable[..., _Parsed],
    meaning: Callable[[_Parsed], _Meant],
    is_plain: Callable[[Diagram, _Parsed], bool] | None,
) -> _Meant:
    refusal = None
    try:
        with about(field, source):
            parsed = parse(source)
            if not is_plain or is_plain(graph, parsed):
                return meaning(parsed)
    except _REFUSALS as error:
        # An error about a node of the graph shows that the text was understood.
        if error.node in graph.index:
            raise
        if isinstance(graph, Window) and error.node:
            with about(field, source):
                require_stationary(graph.series, [error.node])
        refusal = error
    with about(field, source):
        return meaning(_read_draft(graph, source, field, parse, refusal))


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
