"""The choices of how mathematics is written."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from doalg.errors import DoalgError, propose
from doalg.graph.diagram import Diagram
from doalg.graph.period_names import in_every_period, with_periods
from doalg.hypotheses import Hypothesis, declared
from doalg.render.series import STAND_IN, Periods

STYLES = ("do", "subscript", "potential")
LETTERS = ("P", "p")


@dataclass(frozen=True, kw_only=True)
class Notation:
    """How formulas and proofs print for people. It never changes what they mean.

    Args:
        style: "do" for `P(y | do(x))`, "subscript" for `P(y_x)`, "potential" for `P(Y(x) = y)`. By default, as the
            query was written.
        letter: The letter for a probability.
        continuous: The variables that get integrals and densities, or True for all.
        expectations: Write a weighted sum as an expectation.
        symbols: What to call a variable, as in {"Blood pressure": "B"}.
        sets: A bold symbol for several variables, as in {"L": ["Age", "Sex"]}. It is used wherever they all stand
            together.
        abbreviate: Choose further symbols and sets, and print a legend. By default answers, proofs and reports do.
        width: The width of typeset lines, in points at a 10-point size, or 0 for no limit. By default it is 345,
            LaTeX's own, and 450 in a report.
        columns: The width of lines of plain text, or 0 for no limit.
        populations: A term with all of these nodes at 0 prints as P*. An answer takes them from its graph.
        exposures: Where there are some, Y(1) is written only for the one exposure. An answer takes them from its graph.
        unicode: Keep the letters that pdflatex lacks, for XeLaTeX, LuaLaTeX, MathJax and KaTeX.
    """

    style: Literal["do", "subscript", "potential"] | None = None
    letter: Literal["P", "p"] = "P"
    continuous: bool | Iterable[str] = False
    expectations: bool = False
    symbols: Mapping[str, str] | Iterable[tuple[str, str]] = ()
    sets: Mapping[str, Sequence[str]] | Iterable[tuple[str, Sequence[str]]] = ()
    abbreviate: bool | None = None
    width: float | None = None
    columns: int = 100
    populations: Iterable[str] = ()
    exposures: Iterable[str] = ()
    periods: Periods | None = None
    unicode: bool = False
    # Set by `on`, so that a variable wears no subscript that cannot affect it.
    graph: Diagram | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        for what, value, choices in ("style", self.style or "do", STYLES), ("letter", self.letter, LETTERS):
            if value not in choices:
                raise DoalgError(f"{value!r:.40} is not a {what} of notation. {propose(str(value), choices)}")
        for what, size, least in ("width", self.width, 200), ("columns", self.columns, 40):
            if size and not (isinstance(size, int | float) and least <= size <= 1200):
                raise DoalgError(f"{what} must be 0 or a number from {least} to 1200, but it is {size!r:.40}.", what)
        continuous = self.continuous if isinstance(self.continuous, bool) else _names("continuous", self.continuous)
        populations = _names("populations", self.populations)
        vars(self).update(continuous=continuous or False, populations=populations, symbols=_pairs(self.symbols))
        vars(self).update(exposures=_names("exposures", self.exposures), sets=_sets(self.sets))

    def is_continuous(self, name: str) -> bool:
        """A set is, if any of its members is."""
        if isinstance(self.continuous, bool):
            return self.continuous
        return not set(self.continuous).isdisjoint(dict(self.sets).get(name, (name.partition(STAND_IN)[0],)))

    def under(self, hypotheses: Iterable[Hypothesis]) -> "Notation":
        """With integrals for what is assumed continuous."""
        if self.continuous is True or not (names := declared(hypotheses, "continuous")):
            return self
        return replace(self, continuous=names.union(self.continuous or ()))

    def on(self, graph: Diagram) -> "Notation":
        """With the graph's population nodes and exposures. A name that the graph lacks is an error."""
        if self.symbols or self.sets or not isinstance(self.continuous, bool):
            self = self._in_every_period(graph)
        graph.numbers([*dict(self.symbols), *(() if isinstance(self.continuous, bool) else self.continuous)])
        for name, members in dict(self.sets).items():
            graph.numbers(members)
            if name in graph.index:
                raise DoalgError(f"{name} is a node, so it cannot name a set too. Choose another symbol.")
        known = replace(self, graph=graph) if self.style in ("subscript", "potential") else self
        if not (graph.population or graph.exposure):
            return known
        return replace(known, populations=graph.population or self.populations, exposures=graph.exposure)

    def _in_every_period(self, graph: Diagram) -> "Notation":
        """A variable's name, without a period, stands for all its nodes."""
        continuous = self.continuous
        return replace(
            self,
            symbols=with_periods(dict(self.symbols), graph.nodes),
            sets={name: in_every_period(members, graph.nodes) for name, members in dict(self.sets).items()},
            continuous=continuous if isinstance(continuous, bool) else in_every_period(continuous, graph.nodes),
        )


def _names(what: str, names: object) -> tuple[str, ...]:
    found = [*names] if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(name, str) for name in found):
        raise DoalgError(f"{what} takes the names of variables, but it is {names!r:.40}.")
    return tuple(sorted(set(map(str, found))))


def _pairs(symbols: Mapping[str, str] | Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    try:
        pairs = dict(symbols).items()
    except (TypeError, ValueError):
        pairs = {"": ""}.items()
    if not all(isinstance(part, str) and part.strip() for pair in pairs for part in pair):
        raise DoalgError(f'symbols maps names to text, as in {{"Blood pressure": "B"}}, but it is {symbols!r:.40}.')
    return tuple(sorted((name, _letter(symbol)) for name, symbol in pairs))


def _sets(sets: Any) -> tuple[tuple[str, tuple[str, ...]], ...]:
    example = 'sets maps a symbol to two or more variables, as in {"L": ["Age", "Sex"]}'
    try:
        found = {name: tuple(members) for name, members in dict(sets).items() if not isinstance(members, str)}
        complete = len(found) == len(dict(sets))
    except (TypeError, ValueError):
        found, complete = {}, False
    variables = [var for members in found.values() for var in members]
    texts = all(isinstance(part, str) and part.strip() for part in (*found, *variables))
    if not (complete and texts and all(len(members) > 1 for members in found.values())):
        raise DoalgError(f"{example}, but it is {sets!r:.40}.")
    if len(set(variables)) < len(variables):
        raise DoalgError("A variable stands twice in the sets. Keep it in one.")
    return tuple((_letter(name), members) for name, members in found.items())


def _letter(symbol: str) -> str:
    r"""τ for \tau, and τ_1 for \tau_1. Any other symbol is text, like a name."""
    from doalg.render.latex_names import GREEK

    if not (command := re.match(r"\\[a-zA-Z]+|\$(?=.*\$\Z)", symbol)):
        return symbol
    if not (letter := next((letter for letter, spelled in GREEK.items() if spelled == command[0]), None)):
        raise DoalgError(rf"A symbol is text, such as B, X_1, τ or \tau, and not other LaTeX: {symbol:.40}")
    return letter + symbol[command.end() :]


DEFAULT = Notation()
