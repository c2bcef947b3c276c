"""LaTeX that needs only amsmath, and that MathJax and KaTeX read too."""

from collections.abc import Sequence

from doalg.expr.tree import Expr, Formula
from doalg.render.latex_names import math_name
from doalg.render.lines import GLUE, SPACE, Line, Piece, PieceRow
from doalg.render.notation import DEFAULT, Notation
from doalg.render.typeset import SIGN_WIDTHS, Typeset, text_width

_SIGNS = {
    **{"P*": "P^{*}", "p*": "p^{*}", "E": r"\mathrm{E}", "E*": r"\mathrm{E}^{*}", "1": r"\mathbf{1}"},
    **{"do(": r"\mathrm{do}(", "δ": r"\delta", "d": r"\mathrm{d}{}", "⟦": r"\Bigl[", "⟧": r"\Bigr]"},
    **{" ": r" \, ", GLUE: r" \, ", SPACE: r"\;", "× ": r"\times ", " / ": r" \Big/ ", "−": "-", " − ": " - "},
    **{" | ": r" \mid ", "=": " = ", " ~ ": r" \sim ", "∼": r" \sim ", " ⊥ ": r" \perp ", " ≠ ": r" \neq "},
    "…": r"\ldots",
    **{" ≤ ": r" \leq ", " ≥ ": r" \geq "},
    **{"∅": r"\emptyset", "Σ": r"\sum", "∫": r"\int", "∫∫": r"\iint", "∫∫∫": r"\iiint", "∫⋯∫": r"\int\cdots\int"},
}


class Latex(Typeset):
    signs = {sign: Piece(_SIGNS.get(sign, sign), width, sign) for sign, width in SIGN_WIDTHS.items()}  # noqa: RUF012
    inverted = Piece("^{-1}", 1.1)

    def letters(self, text: str, upright: bool) -> str:
        return math_name(text, upright, self.notation.unicode)

    def numeral(self, text: str) -> str:
        return rf"\text{{{text}}}" if "e" in text else text

    def phrase(self, words: str) -> Piece:
        plain = words.isascii() and words.replace(":", "").replace(",", "").replace("-", "").isalnum()
        source = rf"\text{{{words}}}" if plain else math_name(words, True, self.notation.unicode)
        return Piece(source, 0.9 * text_width(words, self.notation.unicode), "word" if plain else "")

    def bold(self, piece: Piece) -> Piece:
        return piece._replace(source=rf"\boldsymbol{{{piece.source}}}", width=1.15 * piece.width)

    def primed(self, base: Piece, count: int) -> Piece:
        source = f"{{{base.source}}}" if "^" in base.source else base.source
        return base._replace(source=source + "'" * count, width=base.width + 0.3 * count)

    def with_bar(self, letter: Piece) -> Piece:
        return letter._replace(source=rf"\bar{{{letter.source}}}")

    def limits(self, below: PieceRow, above: PieceRow) -> str:
        return rf"\prod_{{{source(below)}}}^{{{source(above)}}}"

    def below(self, base: Piece, lines: Sequence[PieceRow]) -> str:
        # MathJax expands no macro in a formula of over 5 kB, which rules out \substack and the control space.
        text = source(lines[0]) if len(lines) == 1 else rf"\begin{{subarray}}{{c}} {_stack(lines)} \end{{subarray}}"
        # TeX refuses two subscripts on one base.
        gap = "{}" if "_{" in base.source else ""
        return f"{base.source}{gap}_{{{text}}}"

    def fraction(self, numerator: Sequence[PieceRow], denominator: Sequence[PieceRow]) -> str:
        top, bottom = (
            source(side[0]) if len(side) == 1 else rf"\begin{{gathered}} {_stack(side)} \end{{gathered}}"
            for side in (numerator, denominator)
        )
        # TeX would shrink a fraction in a fraction, and a third level past reading.
        command = r"\dfrac" if self._fractions else r"\frac"
        return f"{command}{{{top}}}{{{bottom}}}"

    def barred(self, row: PieceRow, above: bool) -> str:
        return rf"\{'over' if above else 'under'}line{{{source(row)}}}"


def _quads(count: int) -> str:
    return r"\qquad " * (count // 2) + r"\quad " * (count % 2)


def _stack(lines: Sequence[PieceRow]) -> str:
    # After \\, a bracket would be read as an optional argument, and + as a sign.
    misread = ("[", " + ", " − ", "× ")
    return r" \\ ".join("{}" + source(line) if line[0].sign in misread else source(line) for line in lines)


def source(row: PieceRow) -> str:
    parts = [piece.source for piece in row]
    for i, piece in enumerate(row[1:-1], 1):
        if piece.sign == GLUE and row[i - 1].sign[:1] in ("Σ", "∫"):
            parts[i] = " "
        elif piece.sign == SPACE and row[i - 1].sign == row[i + 1].sign == "word":
            parts[i - 1 : i + 2] = parts[i - 1].removesuffix("}"), " ", parts[i + 1].removeprefix(r"\text{")
    return "".join(parts).strip()


def aligned(lines: Sequence[Line], environment: str = "aligned") -> str:
    rows = [f"&{_quads(indent)}{source(row)}" + (f" && {source(why)}" if why else "") for indent, row, why, _ in lines]
    # A starred break keeps a line on the page of the one before it. Only `align*` breaks over pages.
    joints = ["", *(" \\\\*\n" if environment == "align*" and line.attached else " \\\\\n" for line in lines[1:])]
    body = "".join(joint + row for joint, row in zip(joints, rows, strict=True))
    return f"\\begin{{{environment}}}\n{body}\n\\end{{{environment}}}"


def block(lines: Sequence[Line]) -> str:
    """For math mode. One line needs no environment."""
    return aligned(lines) if len(lines) > 1 else source(lines[0].row)


def latex(expr: Expr, notation: Notation = DEFAULT) -> str:
    """For math mode. What is too long for one line comes as an `aligned` block."""
    return formula_latex(Formula(expr), None, notation)


def formula_latex(formula: Formula, query: Expr | None = None, notation: Notation = DEFAULT) -> str:
    """The formula, after `query =` if there is one; then its named parts, and the symbols that are arbitrary."""
    show = Latex(notation, [formula] if query is None else [formula, query])
    return block(show.legend() + show.equation(formula, query))
