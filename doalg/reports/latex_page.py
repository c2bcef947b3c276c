"""A whole LaTeX document for pdflatex. Its body needs only amsmath and tikz, so it can be pasted into a paper."""

import re
from collections.abc import Iterable, Sequence

from doalg.draw.scene import Scene
from doalg.draw.tikz import tikz
from doalg.render.latex import aligned, source
from doalg.render.latex_names import escape
from doalg.render.lines import Line, PieceRow
from doalg.render.typeset import text_width
from doalg.reports.page import WIDTH, Page, Text

# amsmath holds a whole alignment in memory.
_LINES_A_BLOCK = 200
_WIDEST_WORD = 12
_A4 = 597.5


class LatexPage(Page):
    def prose(self, words: str) -> str:
        return re.sub("[^ \u00a0]+", lambda word: self._word(word[0]), words).replace("\u00a0", "~")

    def _word(self, word: str) -> str:
        unicode = self.show.notation.unicode
        if text_width(word, unicode) <= _WIDEST_WORD:
            return escape(word, unicode)
        return self._word(word[: len(word) // 2]) + r"\allowbreak{}" + self._word(word[len(word) // 2 :])

    def inline(self, row: PieceRow) -> str:
        return f"${source(row)}$"

    def section(self, title: str) -> None:
        self.blocks.append(rf"\subsection*{{{self.prose(title)}}}")

    def paragraph(self, *text: str | PieceRow, lead: str = "") -> None:
        self.blocks.append(rf"\textbf{{{self.prose(lead)}}} {self.text(text)}" if lead else self.text(text))

    def items(self, texts: Iterable[Text]) -> None:
        items = [rf"\item{{}} {self.text(text)}" for text in texts]
        self.blocks.append("\n".join([r"\begin{itemize}\setlength{\itemsep}{0pt}", *items, r"\end{itemize}"]))

    def display(self, lines: Sequence[Line]) -> None:
        # With no blank line before it, a display stays with the sentence that leads to it.
        for start in range(0, len(lines), _LINES_A_BLOCK):
            self.blocks[-1] += "\n" + aligned(lines[start : start + _LINES_A_BLOCK], "align*")

    def code(self, lines: Iterable[str]) -> None:
        body = [rf"\hangindent=2em {self._typed(line)}\par" for line in lines]
        opening = r"\begin{quote}\small\ttfamily\raggedright\setlength{\parskip}{0pt}"
        self.blocks[-1] += "\n".join([r"\nopagebreak", opening, *body, r"\end{quote}"])

    def _typed(self, line: str) -> str:
        """A typewriter font has these signs, which the others lack."""
        parts = re.split(r"""(["^\\{}<>|_])""", line)
        return "".join(
            rf"\char{ord(part)}\allowbreak{{}}" if i % 2 else self.prose(part) for i, part in enumerate(parts)
        )

    def figure(self, drawn: Scene, height: float, caption: Text) -> None:
        picture = tikz(drawn, height)
        words = rf"\parbox{{\linewidth}}{{\small\raggedright {self.text(caption)}}}"
        lines = [r"\begin{figure}[!htbp]\centering", picture, "", r"\medskip", words, r"\end{figure}"]
        self.blocks.append("\n".join(lines))

    def finished(self, title: str) -> str:
        width = self.show.notation.width or WIDTH
        paper = "a4paper" if width + 72 <= _A4 else f"paperwidth={width + 72:g}pt, paperheight=297mm"
        fontspec = r"\usepackage{fontspec} % Add \setmainfont, with a font that has the names' letters."
        fonts = [fontspec] if self.show.notation.unicode else []
        preamble = [
            r"\documentclass[10pt, fleqn]{article}",
            rf"\usepackage[{paper}, textwidth={width:g}pt, vmargin=25mm]{{geometry}}",
            r"\usepackage{amsmath, tikz}",
            *fonts,
            rf"\setlength{{\mathindent}}{{{self.show.margin - 0.3:g}em}}",
            r"\begin{document}",
        ]
        opening = r"\begingroup\allowdisplaybreaks\raggedright\setlength{\parskip}{0.6ex}"
        heading = rf"\section*{{{self.prose(title)}}}"
        return "\n\n".join(["\n".join(preamble), opening, heading, *self.blocks, "\\endgroup\n\\end{document}\n"])
