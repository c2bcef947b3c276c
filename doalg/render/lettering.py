"""How names, values and potential outcomes are written, whatever the medium: text, LaTeX or MathML."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from doalg.errors import DoalgError
from doalg.expr.tree import Event, Events, Expr, Formula, Literal, Number, Ratio, Term, Value, default_symbol
from doalg.expr.walk import bodies, children, flattened, own_events
from doalg.render.lines import SPACE, Line, Piece, PieceRow, broken
from doalg.render.notation import Notation
from doalg.render.printer import Printer
from doalg.render.sets import Sets
from doalg.render.subscripts import Subscripts


class Lettering(Printer[PieceRow]):
    """`exprs` and `names` are all that will be printed together, so that no two variables look alike.

    A medium supplies the width of a `quad`, its `signs`, the mark of an `inverted` matrix and the abstract methods.
    """

    minus = "−"
    quad: ClassVar[float]
    signs: ClassVar[Mapping[str, Piece]]
    inverted: ClassVar[Piece]

    def __init__(self, notation: Notation, exprs: Iterable[Expr | Formula], names: Iterable[str] = ()) -> None:
        self.notation = notation
        self._subscripts = Subscripts(notation.graph) if notation.graph else None
        self._exprs = list(exprs)
        events, self._acted_on = survey(self._exprs)
        symbols = dict(notation.symbols)
        self._sets = Sets(dict(notation.sets))
        variables = {*names, *symbols, *(event.var for event in events)}.union(
            self._sets.members, *self._sets.members.values()
        )
        self._called = {var: symbols.get(var, var) for var in sorted(variables)}
        owners: dict[str, str] = {}
        for var, called in self._called.items():
            if (owner := owners.setdefault(called, var)) != var:
                raise DoalgError(f"{owner} and {var} would both print as {called}. Give one of them another symbol.")
        self._lower_case = Counter(called.lower() for called in owners)
        self._shown: dict[Event, PieceRow] = {}

    @property
    @abstractmethod
    def width(self) -> float: ...

    @abstractmethod
    def name(self, name: str) -> PieceRow: ...

    @abstractmethod
    def literal(self, value: Literal) -> PieceRow: ...

    @abstractmethod
    def phrase(self, words: str) -> Piece:
        """A few words of prose."""

    @abstractmethod
    def bold(self, piece: Piece) -> Piece: ...

    @abstractmethod
    def primed(self, base: Piece, count: int) -> Piece: ...

    @abstractmethod
    def subscripted(self, base: PieceRow, below: PieceRow) -> PieceRow: ...

    @abstractmethod
    def operator(self, sign: str, below: Sequence[PieceRow]) -> PieceRow:
        """A Σ or an E, with the list that stands under it."""

    def no_action(self) -> PieceRow:
        """The subscript of a natural value, without which it would read as a symbol."""
        return self.row("∅")

    def row(self, *parts: PieceRow | str) -> PieceRow:
        row: PieceRow = []
        for part in parts:
            if isinstance(part, str):
                row.append(self.signs[part])
            else:
                row += part
        return row

    def indented(self, row: PieceRow, first: int, later: int) -> list[Line]:
        """`row` broken to the width, with an indent for its first line and one for the later ones."""
        lines = broken(row, self.width - first * self.quad, self.width - later * self.quad, self.signs["× "])
        return [Line(later if i else first, line) for i, line in enumerate(lines)]

    def words(self, text: str) -> PieceRow:
        return self.joined(SPACE, ([self.phrase(word)] for word in text.split()))

    def sentence(self, *parts: PieceRow | str) -> PieceRow:
        """Prose and mathematics, with spaces between them."""
        return self.joined(SPACE, (self.words(part) if isinstance(part, str) else part for part in parts))

    def listed(self, rows: Sequence[PieceRow]) -> list[PieceRow | str]:
        """The parts of a sentence that say "a, b and c"."""
        return [self.joined(", ", rows[:-1]), "and", rows[-1]] if rows[1:] else [rows[0]]

    def bracket(self, shown: PieceRow) -> PieceRow:
        return self.row("⟦", shown, "⟧")

    def enclosed(self, expr: Expr, shown: PieceRow, *loose: type) -> PieceRow:
        # Beside other factors, 1/2 or the value -3 would be misread.
        is_literal = isinstance(expr, Value) and not expr.of.symbol and Ratio in loose
        if is_literal or (isinstance(expr, Number) and len(shown) > 1 and Ratio in loose):
            return self.row("(", shown, ")")
        return super().enclosed(expr, shown, *loose)

    def number(self, number: Number) -> PieceRow:
        whole, parts = number.value.as_integer_ratio()
        return self.literal(whole) if parts == 1 else self.row(self.literal(whole), "/", self.literal(parts))

    def call(self, name: str, arguments: PieceRow) -> PieceRow:
        return self.row(self.name("π" + name[2:] if name.rstrip("0123456789") == "pi" else name), "(", arguments, ")")

    @property
    def variables(self) -> Iterable[str]:
        return self._called.keys()

    def is_taken(self, name: str) -> bool:
        """Whether some variable, or its value, is called so."""
        return name.lower() in self._lower_case

    def node(self, var: str) -> PieceRow:
        return self._symbol(var, self._called[var])

    def _symbol(self, var: str, text: str) -> PieceRow:
        shown = self.name(text)
        return [self.bold(piece) for piece in shown] if var in self._sets.members else shown

    def nodes(self, names: Iterable[str]) -> PieceRow:
        return self.joined(", ", self.node_list(names))

    def node_list(self, names: Iterable[str]) -> list[PieceRow]:
        return [self.node(event.var) for event in self._sets.collapsed([*map(Event, names)])]

    def events(self, events: Sequence[Event]) -> PieceRow:
        return super().events(self._sets.collapsed(events))

    def value(self, event: Event) -> PieceRow:
        if event.value is not None:
            return self.literal(event.value)
        stem = event.symbol.rstrip("'")
        if _is_own(event):
            called = self._called[event.var]
            shown = self._symbol(event.var, called.lower() if self._lower_case[called.lower()] < 2 else called)
        else:
            shown = self.name(stem)
        if primes := len(event.symbol) - len(stem):
            shown = [*shown[:-1], self.primed(shown[-1], primes)]
        borrowed = not _is_own(event) and self.is_taken(stem) and event.var
        is_others = borrowed and stem.lower() != self._called[event.var].lower()
        return self.subscripted(shown, self.node(event.var)) if is_others else shown

    def event(self, event: Event) -> PieceRow:
        if (shown := self._shown.get(event)) is None:
            shown = self._shown[event] = self._event(event, self._world(event.world))
        return shown

    def _event(self, event: Event, world: PieceRow) -> PieceRow:
        if event.nested and not event.world:
            return self.subscripted(self.node(event.var), self.no_action())
        if event.nested:
            return self._in_world(self.node(event.var), world)
        if not event.var or (_is_own(event) and not (world and self.notation.style == "potential")):
            return self._in_world(self.value(event), world)
        return self.row(self._in_world(self.node(event.var), world), "=", self.value(event))

    def _world(self, world: Events) -> PieceRow:
        # Y(1) is clear only where nothing else is ever set, or marked as the exposure.
        is_alone = len(world) == len(self._acted_on) == 1 and self._acted_on.issuperset(self.notation.exposures)
        # The m of X = m would be taken for a value of M if it stood alone.
        is_clear = is_alone and (world[0].value is not None or _is_own(world[0]) or not world[0].var)
        if self.notation.style == "potential" and is_clear:
            return self.value(world[0])
        return self.events(world)

    def _in_world(self, base: PieceRow, world: PieceRow) -> PieceRow:
        if world and (self.notation.style == "potential" or "" in self._acted_on):
            return self.row(base, "(", world, ")")
        return self.subscripted(base, world) if world else base


def _is_own(event: Event) -> bool:
    """Whether the symbol is the one that its variable's name gives, as x and x′ are for X."""
    return bool(event.var) and event.symbol.rstrip("'") == default_symbol(event.var)


def survey(exprs: Iterable[Expr | Formula]) -> tuple[set[Event], set[str]]:
    """All events, and the variables that an action or a subscript sets."""
    events: set[Event] = set()
    settings: set[Event] = set()
    pending = list(exprs)
    while pending:
        node = pending.pop()
        if isinstance(node, Formula):
            events.update(node.any_value, *(part.params for part in node.where))
            pending += bodies(node)
            continue
        events.update(own_events(node), getattr(node, "over", ()))
        if isinstance(node, Term):
            settings.update(node.do)
            pending += node.policies
        else:
            pending += children(node)
    events = set(flattened(events))
    return events, {setting.var for setting in settings.union(*(event.world for event in events))}
