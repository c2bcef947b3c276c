"""The data at hand, as a report names them: a law with gaps once, and not pattern by pattern."""

from collections.abc import Collection

from doalg.expr.tree import Term
from doalg.identification.missing.censoring import recorded_when
from doalg.problem import Problem, Sources
from doalg.render.layout import Layout
from doalg.render.lines import PieceRow
from doalg.render.statements import in_sentence

_JOINT = "the joint distribution of the observed variables"
_MOST_SPELLED_OUT = 6


def laws_and_gaps(sources: Sources) -> tuple[tuple[Term, ...], dict[str, str]]:
    """The laws to print, and the indicator of each variable that has gaps in them."""
    if sources.missing:
        return sources.without_gaps, dict(sources.missing)
    flags = {event for source in sources.listed for event in source.of if event.value == 1}
    needs = {name: pins & flags for name, pins in recorded_when(sources.listed).items()}
    gaps = {name: min(pins).var for name, pins in needs.items() if len(pins) == 1}
    laws = sources._replace(missing=tuple(gaps.items())).without_gaps
    if gaps and Sources.with_gaps(laws, gaps).listed == sources.listed:
        return laws, gaps
    return sources.listed, {}


def _is_long_joint(laws: tuple[Term, ...], observed: Collection[str]) -> bool:
    is_whole = len(laws) == 1 and len(laws[0].events) == len(laws[0].of) == len(observed)
    return is_whole and len(observed) > _MOST_SPELLED_OUT and all(event.symbol for event in laws[0].of)


def sources_in_words(problem: Problem, show: Layout) -> list[str | PieceRow]:
    sources = problem.sources
    if not sources.listed:
        return ["all experiments" if sources.all_experiments else _JOINT]
    laws, gaps = laws_and_gaps(sources)
    words: list[str | PieceRow] = [_JOINT]
    if not _is_long_joint(laws, problem.graph.observed):
        words = in_sentence([show(law) for law in laws])
    if not gaps:
        return words
    names, indicators = (in_sentence([*map(show.node, side)]) for side in (gaps, gaps.values()))
    if len(gaps) == 1:
        return [*words, ", where ", *names, " is seen only if ", *indicators, " is 1"]
    return [*words, ", where each of ", *names, " is seen only if its indicator is 1 (in turn, ", *indicators, ")"]
