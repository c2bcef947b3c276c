"""The layout of a study's periods: indices, bars, product signs, and the part of the legend that explains them."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from doalg.expr.tree import Add, Event, Events, Expr, Formula, Product, Ratio, Sum, Term
from doalg.graph.period_names import timed
from doalg.render.layout import Layout
from doalg.render.lines import GLUE, Line, Piece, PieceRow
from doalg.render.notation import Notation
from doalg.render.periods import Histories, Indexed, Repeated
from doalg.render.printer import is_negative
from doalg.render.series import Series
from doalg.render.sets import Sets, form_of

Sentence = list[PieceRow | str]


class _SetsAndHistories(Sets):
    def __init__(self, members: Mapping[str, Sequence[str]], histories: Histories) -> None:
        super().__init__(members)
        self._histories = histories

    def collapsed(self, events: Sequence[Event]) -> Events:
        return self._histories.collapsed(super().collapsed(events))


class IndexedLayout(Layout):
    def __init__(self, notation: Notation, exprs: Iterable[Expr | Formula], names: Iterable[str] = ()) -> None:
        super().__init__(notation, exprs, names)
        self._histories = Histories(notation.periods)
        if notation.periods:
            self._sets = _SetsAndHistories(self._sets.members, self._histories)

    @abstractmethod
    def unscripted(self, name: str) -> PieceRow:
        """A name with no subscript of its own."""

    @abstractmethod
    def with_bar(self, letter: Piece) -> Piece: ...

    @abstractmethod
    def with_index(self, base: Piece, index: str) -> Piece:
        """`index` is words and numbers, with a plus or a minus between them."""

    @abstractmethod
    def product_sign(self, index: str, first: int, last: int) -> Piece: ...

    def at_period(self, name: str) -> PieceRow | None:
        """X[t-1] with its period as a subscript, unless that could be taken for another variable or a world of one."""
        if not (parts := timed(name)):
            return None
        variable, label = parts
        if any(map(super().is_taken, (variable, variable + label, f"{variable}_{label}", f"{variable}_{{{label}}}"))):
            return None
        *first, last = self.unscripted(variable)
        return [*first, self.with_index(last, label)]

    def is_taken(self, name: str) -> bool:
        return super().is_taken(name) or any(name.upper() == each.symbol for each in self._histories.series)

    def _indexed(self, indexed: Indexed, letter: str) -> Piece:
        [shown] = self.name(letter)
        shown = self.bold(shown) if indexed.series.patterns[1:] else shown
        shown = self.with_bar(shown) if indexed.barred else shown
        index = self._histories.subscript(indexed)
        return self.with_index(shown, index) if index else shown

    def node(self, var: str) -> PieceRow:
        indexed = self._histories.indexed.get(var)
        return [self._indexed(indexed, indexed.series.symbol)] if indexed else super().node(var)

    def value(self, event: Event) -> PieceRow:
        indexed = self._histories.indexed.get(event.var)
        if not (indexed and event.symbol and form_of(event)):
            return super().value(event)
        shown, primes = self._indexed(indexed, indexed.series.symbol.lower()), event.symbol.count("'")
        return [self.primed(shown, primes) if primes else shown]

    def settings(self, term: Term) -> PieceRow:
        return super().settings(term._replace(do=self._histories.collapsed(term.do)))

    def _sum(self, over: Events, body: Expr) -> PieceRow:
        return super()._sum(*((over, body) if self.notation.expectations else self._histories.unnested(over, body)))

    def __call__(self, expr: Expr) -> PieceRow:
        if not (self._histories.series and isinstance(expr, Product)) or is_negative(expr):
            return super().__call__(expr)
        others, products = self._histories.folded(expr.factors)
        # Which variables wear the subscript of an action can differ from period to period.
        is_subscripted = self.notation.style in ("subscript", "potential")
        if not products or (is_subscripted and any(term.do for each in products for term in each.factors)):
            return super().__call__(expr)
        # A product sign runs to the end of its summand, so only the last can do without brackets.
        *earlier, last = map(self._repeated, products)
        beside = [self.operand(factor, Add, Ratio, Sum) for factor in others]
        return self.joined(" ", [*beside, *map(self.bracket, earlier), last])

    def _repeated(self, repeated: Repeated) -> PieceRow:
        sign = self.product_sign(self._histories.index, repeated.first, repeated.last)
        return self.row([sign], GLUE, self.joined(" ", map(self.term, repeated.factors)))

    def legend(self) -> list[Line]:
        sentences = self.about_periods() if self.notation.abbreviate else []
        return super().legend() + [line for parts in sentences for line in self.indented(self.sentence(*parts), 0, 1)]

    def about_periods(self) -> list[Sentence]:
        """The sentences that say what the index and the bar mean. A space belongs between any two parts."""
        if not (periods := self.notation.periods):
            return []
        alike: dict[tuple[int, tuple[str, ...]], list[Series]] = {}
        for series in periods.series:
            alike.setdefault((series.first, series.labels), []).append(series)
        return [*map(self._period_has, alike.values()), self._about_bars(periods.series[0])]

    def _period_has(self, own: Sequence[Series]) -> Sentence:
        series = own[0]
        numbers = self.joined(", ", [self.literal(series.first), self.row("…"), self.literal(series.last)])
        parts: Sentence = ["Period", self.row(self.name(self._histories.index), " = ", numbers)]
        if not series.is_numbered:
            parts.append(f"(named {', '.join(series.labels)})")
        parts += ["has", *self.listed([[self._indexed(Indexed(each, 0, running=True), each.symbol)] for each in own])]
        examples = [self._example(each) for each in own if each.symbol != each.letter]
        parts[-1] = self.row(parts[-1], [self.phrase("," if examples else ".")])
        if examples:
            examples[-1].append(self.phrase("."))
            parts += ["as in", *self.listed(examples)]
        return parts

    def _example(self, series: Series) -> PieceRow:
        period = series.example
        names = self.joined(", ", map(self.name, series.at(period)))
        symbol = self._indexed(Indexed(series, period), series.symbol)
        return self.row([symbol], " = ", self.row("(", names, ")") if series.patterns[1:] else names)

    def _about_bars(self, series: Series) -> Sentence:
        def shown(period: int, barred: bool = False, running: bool = False) -> PieceRow:
            return [self._indexed(Indexed(series, period, barred, running), series.symbol)]

        def history(end: PieceRow) -> PieceRow:
            return self.row(" = ", "(", self.joined(", ", [shown(series.first), self.row("…"), end]), ")")

        running = self.row(shown(0, barred=True, running=True), history(shown(0, running=True)))
        whole = self.row(shown(series.last, barred=True), history(shown(series.last)), [self.phrase(".")])
        return ["A bar marks a history, empty before it starts:", running, "and", whole]
