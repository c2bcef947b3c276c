"""One HTML page with no script, and nothing to fetch: its mathematics is MathML, and its figure SVG."""

from collections.abc import Iterable, Sequence
from html import escape

from doalg.draw.scene import Scene
from doalg.draw.svg import svg
from doalg.render.lines import Line, PieceRow
from doalg.render.mathml import math
from doalg.reports.page import WIDTH, Page, Text

_STYLE = """
body { margin: 3em auto; padding: 0 1em; color: #1b1b1b; background: #fff; overflow-wrap: anywhere;
  font: 17px/1.5 "Latin Modern Roman", "CMU Serif", Cambria, "STIX Two Text", Georgia, serif; }
h1 { font-size: 1.6em; line-height: 1.2; }
h2 { font-size: 1.2em; margin-top: 1.8em; border-bottom: 1px solid #ddd; }
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", math; }
mtext, .name { font-family: "Latin Modern Roman", "CMU Serif", Cambria, "STIX Two Text", Georgia, serif; }
.name { font-style: italic; text-transform: none; padding-right: 0.06em; }
.set { font-weight: bold; }
mtd { padding: 0.1em 0; }
.over { border-top: 1px solid; padding-top: 0.1em; }
.under { border-bottom: 1px solid; padding-bottom: 0.1em; }
.display { display: grid; grid-template-columns: max-content max-content; gap: 0.45em 1.5em; align-items: baseline;
  margin: 0.7em 0 0.7em 1.5em; padding: 0.3em 0; overflow: auto hidden; }
.display > div { grid-column: 1; }
.display > .reason { grid-column: 2; color: #555; }
figure { margin: 1.5em 0; text-align: center; }
figcaption { text-align: left; font-size: 0.9em; color: #555; }
pre { margin-left: 1.5em; font-size: 0.85em; white-space: pre-wrap; }
@media print { body { margin: 0; font-size: 10pt; } .display { overflow: visible; } }
"""


class HtmlPage(Page):
    def prose(self, words: str) -> str:
        return escape("".join(char if char.isprintable() else " " for char in words))

    def inline(self, row: PieceRow) -> str:
        return math(row)

    def section(self, title: str) -> None:
        self.blocks.append(f"<h2>{self.prose(title)}</h2>")

    def paragraph(self, *text: str | PieceRow, lead: str = "") -> None:
        opening = f"<b>{self.prose(lead)}</b> " if lead else ""
        self.blocks.append(f"<p>{opening}{self.text(text)}</p>")

    def items(self, texts: Iterable[Text]) -> None:
        self.blocks.append("\n".join(["<ul>", *(f"<li>{self.text(text)}</li>" for text in texts), "</ul>"]))

    def display(self, lines: Sequence[Line]) -> None:
        cells = [
            f'<div style="padding-left: {indent}em">{math(row, display=True)}</div>'
            + (f'<div class="reason">{math(reason)}</div>' if reason else "")
            for indent, row, reason, _ in lines
        ]
        self.blocks.append("\n".join(['<div class="display">', *cells, "</div>"]))

    def code(self, lines: Iterable[str]) -> None:
        self.blocks.append("<pre>" + "\n".join(map(self.prose, lines)) + "</pre>")

    def figure(self, drawn: Scene, height: float, caption: Text) -> None:
        picture = svg(drawn)
        self.blocks.append(f"<figure>\n{picture}\n<figcaption>{self.text(caption)}</figcaption>\n</figure>")

    def finished(self, title: str) -> str:
        width = (self.show.notation.width or WIDTH) / 10
        head = [
            '<meta charset="utf-8"/>',
            '<meta name="viewport" content="width=device-width, initial-scale=1"/>',
            f"<title>{self.prose(title)}</title>",
            f"<style>{_STYLE}body {{ max-width: {width + 1:g}em; }}</style>",
        ]
        body = [f"<h1>{self.prose(title)}</h1>", *self.blocks]
        parts = ["<!DOCTYPE html>", '<html lang="en">', "<head>", *head, "</head>", "<body>", *body, "</body>"]
        return "\n".join([*parts, "</html>\n"])
