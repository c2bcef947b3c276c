"""A document being written, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from doalg.draw.scene import Scene
from doalg.render.lines import Line, PieceRow, broken
from doalg.render.typeset import Typeset

# Prose, and mathematics within it. The prose brings its own spaces.
Text = Sequence[str | PieceRow]
WIDTH = 450
_INLINE_EMS = 16


class Page(ABC):
    """`show` lays out the mathematics. Each method adds a block, and `finished` gives the file's text."""

    def __init__(self, show: Typeset) -> None:
        self.show = show
        # Displays are indented.
        show.margin += 1.5
        self.blocks: list[str] = []

    def text(self, text: Text) -> str:
        return "".join(self.prose(part) if isinstance(part, str) else " ".join(self._pieces(part)) for part in text)

    def _pieces(self, row: PieceRow) -> Iterator[str]:
        """Short formulas, between which a line of the paragraph may break."""
        return map(self.inline, broken(row, _INLINE_EMS, _INLINE_EMS, self.show.signs["× "]))

    @abstractmethod
    def prose(self, words: str) -> str: ...

    @abstractmethod
    def inline(self, row: PieceRow) -> str: ...

    @abstractmethod
    def section(self, title: str) -> None: ...

    @abstractmethod
    def paragraph(self, *text: str | PieceRow, lead: str = "") -> None:
        """`lead` is set in bold before the text."""

    @abstractmethod
    def items(self, texts: Iterable[Text]) -> None: ...

    @abstractmethod
    def display(self, lines: Sequence[Line]) -> None: ...

    @abstractmethod
    def code(self, lines: Iterable[str]) -> None: ...

    @abstractmethod
    def figure(self, drawn: Scene, height: float, caption: Text) -> None:
        """`height` is the most that the picture may take in print, in points."""

    @abstractmethod
    def finished(self, title: str) -> str: ...
