"""What LaTeX and MathML share: subscripts, stacked fractions, and making them fit. Widths are in ems."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import inf

from doalg.expr.tree import ONE, Expr, Literal, Number, Ratio
from doalg.render.indexing import IndexedLayout
from doalg.render.lines import GLUE, SPACE, Piece, PieceRow, broken, width_of
from doalg.render.printer import LOOSE

# No narrower than in Computer Modern's italics, with their corrections. Times and Palatino fit these too.
_WIDTHS = {**dict.fromkeys("ijlt.,:;'!() ", 0.42), **dict.fromkeys("mw%&+=@#<>~", 0.88), "M": 1.09, "W": 1.09}
SIGN_WIDTHS = {
    **dict.fromkeys(["(", ")"], 0.39),
    **dict.fromkeys(["[", "]"], 0.28),
    **dict.fromkeys(["⟦", "⟧", "/", "p", "d", "δ", "∅"], 0.56),
    **dict.fromkeys([" = ", "=", " ~ ", "∼", " ⊥ ", " > ", " ≠ ", " + ", " − ", "× ", " / ", "P*", "p*", "E*"], 1.34),
    "…": 1.34,
    **dict.fromkeys([" ≤ ", " < ", " ≥ "], 1.34),
    **dict.fromkeys(["P", "E", "G", "−", "1", " | "], 0.84),
    **{" ": 0.17, GLUE: 0.17, SPACE: 0.34, ", ": 0.45, "do(": 1.45},
    **{"Σ": 1.7, "∫": 1.4, "∫∫": 2.0, "∫∫∫": 2.6, "∫⋯∫": 3.7},
}
# Script type is seven tenths of the size, but wider for its height.
_SCRIPT = 0.82
# What a line may lose to indents, and to the signs that cling to a wide piece.
_CLINGING = 7.0
_ARTICLE = 345
_UNDER_A_SUM = 9.0
_SMALL_SUM = 1.15
_TALLEST_FRACTION = 10
_INDEXED = re.compile(r"([^\W\d_])_?([0-9]{1,6})")
# P, E and G have subscripts of their own.
_SUBSCRIPTED = re.compile(r"(?![PpEeGg])([A-Za-z])_(?:([A-Za-z][A-Za-z0-9]{0,19})|\{([A-Za-z][-+A-Za-z0-9]{0,19})\})")
_MISLEADING = re.compile(r"[,|=′\"]|^[-+(\[“]")


@lru_cache(maxsize=4096)
def text_width(text: str, unicode: bool) -> float:
    if text.isascii() and text.isprintable():
        correction = 0.1 if len(text) > 1 else 0.0
        return correction + sum([_WIDTHS.get(char, 0.91 if char.isupper() else 0.58) for char in text])
    from doalg.render.latex_names import is_coded

    coded = [char for char in text if is_coded(char) and not (unicode and char.isalpha())]
    return 0.1 + sum([1.1 if char.isupper() or char > "\u2000" else 0.7 for char in text]) + 3 * len(coded)


class Typeset(IndexedLayout):
    """No piece is wider than `room`: what would be is written in a form that can break."""

    quad = 1
    margin = 0.3
    _fractions = 0

    @property
    def width(self) -> float:
        points = _ARTICLE if self.notation.width is None else self.notation.width
        return (points or inf) / 10 - self.margin

    @property
    def room(self) -> float:
        return self.width - _CLINGING

    @abstractmethod
    def letters(self, text: str, upright: bool) -> str: ...

    @abstractmethod
    def numeral(self, text: str) -> str: ...

    @abstractmethod
    def below(self, base: Piece, lines: Sequence[PieceRow]) -> str: ...

    @abstractmethod
    def fraction(self, numerator: Sequence[PieceRow], denominator: Sequence[PieceRow]) -> str: ...

    @abstractmethod
    def barred(self, row: PieceRow, above: bool) -> str: ...

    @abstractmethod
    def limits(self, below: PieceRow, above: PieceRow) -> str:
        """A product sign with its limits."""

    def with_index(self, base: Piece, index: str) -> Piece:
        row: PieceRow = []
        for part in re.findall(r"[-+]|[^-+]+", index):
            if part in "-+":
                row.append(self.signs[" − " if part == "-" else " + "]._replace(width=0.8))
            else:
                row += self.numerals(part) if part.isdigit() else self._spelled(part, False)
        return Piece(self.below(base, [row]), base.width + _SCRIPT * width_of(row), "indexed")

    def product_sign(self, index: str, first: int, last: int) -> Piece:
        below = self.row(self.name(index), "=", self.literal(first))
        width = _SCRIPT * width_of(below) + (_SMALL_SUM if self._fractions else 0.2)
        return Piece(self.limits(below, self.literal(last)), width, height=2)

    def name(self, name: str) -> PieceRow:
        if shown := self.at_period(name):
            return shown
        indexed = _INDEXED.fullmatch(name)
        # X1 and X_1 both get a subscript, unless both are here.
        if indexed and ("_" not in name or not self.is_taken(name.replace("_", ""))):
            [letter], [index] = self._spelled(indexed[1], False), self.numerals(indexed[2])
            return [Piece(self.below(letter, [[index]]), letter.width + _SCRIPT * index.width, "indexed")]
        if (found := _SUBSCRIPTED.fullmatch(name)) and self.is_taken(name):
            # Beside R, R_Y would look like a counterfactual, but a set is bold. Beside X_t, X_{t} keeps its braces.
            stem, below = found[1], found[2] or found[3]
            looks_counterfactual = self.is_taken(stem) and stem not in self._sets.members
            has_twin = found[3] and self.is_taken(f"{stem}_{below}")
            if not (looks_counterfactual or has_twin):
                return [self.with_index(self._spelled(stem, False)[0], below)]
        return self.unscripted(name)

    def unscripted(self, name: str) -> PieceRow:
        return self._spelled(f"“{name}”" if _MISLEADING.search(name) else name, False)

    def literal(self, value: Literal) -> PieceRow:
        if not isinstance(value, str):
            return self.numerals(str(value))
        return self._spelled(value if value[:1].isalpha() and not _MISLEADING.search(value) else f"“{value}”", True)

    def numerals(self, text: str) -> PieceRow:
        parts = [text[i : i + 20] for i in range(0, len(text), 20)]
        return [Piece(self.numeral(part), 0.5 * len(part) + 0.3 * part.count("-")) for part in parts]

    def _spelled(self, text: str, upright: bool) -> PieceRow:
        width = text_width(text, self.notation.unicode)
        if width <= self.room - 3 or len(text) == 1:
            return [Piece(self.letters(text, upright), width)]
        if len(words := re.split(r"(?<=\S) (?=\S)", text)) > 1:
            return self.joined(SPACE, (self._spelled(word, upright) for word in words))
        return self._spelled(text[: len(text) // 2], upright) + self._spelled(text[len(text) // 2 :], upright)

    def subscripted(self, base: PieceRow, below: PieceRow) -> PieceRow:
        last = base[-1]
        script = self.row("[", below, "]") if last.sign == "indexed" else below
        if (width := last.width + _SCRIPT * width_of(script) + 0.1) > self.room:
            return self.row(base, "(", below, ")")
        return [*base[:-1], Piece(self.below(last, [script]), width)]

    def operator(self, sign: str, below: Sequence[PieceRow]) -> PieceRow:
        """A long list is stacked, and a longer one is shared out among several signs."""
        lines = [below[0]]
        for item in below[1:]:
            if self.room == inf or _SCRIPT * (width_of(lines[-1]) + width_of(item)) <= _UNDER_A_SUM:
                lines[-1] = self.row(lines[-1], ", ", item)
            else:
                lines.append(item)
        return self.joined(GLUE, (self._stacked(sign, lines[i : i + 3]) for i in range(0, len(lines), 3)))

    def _stacked(self, sign: str, lines: Sequence[PieceRow]) -> PieceRow:
        base, below = self.signs[sign], _SCRIPT * max(map(width_of, lines))
        # In a fraction, a sum's sign is smaller, and its list stands beside it and not under it.
        width = max(base.width, below + 0.2) if sign == "Σ" else base.width + below
        width = _SMALL_SUM + below if self._fractions and sign == "Σ" else width
        if width > self.room:
            return self.row(sign, "(", self.joined(", ", lines), ")")
        return [Piece(self.below(base, lines), width, sign, height=len(lines))]

    def number(self, number: Number) -> PieceRow:
        whole, parts = (Number(Fraction(part)) for part in number.value.as_integer_ratio())
        return super().number(number) if parts == ONE else self.ratio(whole, parts)

    def enclosed(self, expr: Expr, shown: PieceRow, *loose: type) -> PieceRow:
        return shown if isinstance(expr, Ratio) and len(shown) == 1 else super().enclosed(expr, shown, *loose)

    def ratio(self, numerator: Expr, denominator: Expr) -> PieceRow:
        self._fractions += 1
        top, bottom = self(numerator), self(denominator)
        self._fractions -= 1
        if stacked := self.stacked(top, bottom):
            return stacked
        return self.row(self.enclosed(numerator, top, *LOOSE), " / ", self.enclosed(denominator, bottom, *LOOSE))

    def stacked(self, top: PieceRow, bottom: PieceRow) -> PieceRow | None:
        """A fraction, if one fits."""
        sides = [broken(side, self.room - 0.3, self.room - 0.3, self.signs["× "]) for side in (top, bottom)]
        width = 0.3 + max(width_of(line) for side in sides for line in side)
        height = sum(max(piece.height for piece in line) for side in sides for line in side)
        # A page cannot break inside a fraction, so a very tall one is written with a slash.
        if width > self.room + 0.01 or (height > _TALLEST_FRACTION and self.room < inf):
            return None
        return [Piece(self.fraction(*sides), width, height=height)]

    def mutilated(self, into: Sequence[str], out_of: Sequence[str]) -> PieceRow:
        """Pearl's notation: a bar above the nodes whose incoming edges are cut, and below for outgoing ones."""
        cuts = [(self.nodes(cut), above) for cut, above in ((into, True), (out_of, False)) if cut]
        below = self.joined(GLUE, ([Piece(self.barred(row, above), width_of(row))] for row, above in cuts))
        if not below or _SCRIPT * width_of(below) > self.room - 2:
            return super().mutilated(into, out_of)
        return self.subscripted(self.row("G"), below)
