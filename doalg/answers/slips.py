"""Remarks on a problem that is well formed, but is probably not the one that was meant."""

from collections.abc import Iterator

from doalg.errors import listed
from doalg.problem import Problem
from doalg.render.legend import LONG
from doalg.render.text import name_text


def slips(problem: Problem) -> Iterator[str]:
    """A misspelled name is a new node, which takes its edges away from the real one. An unnamed indicator is idle."""
    graph = problem.graph
    spellings: dict[str, list[str]] = {}
    for name in graph.nodes:
        # Short names, such as X and x, often differ in case on purpose.
        if len(name) > LONG:
            spellings.setdefault("".join(name.casefold().replace("_", " ").split()), []).append(name)
    for alike in spellings.values():
        if len(alike) > 1:
            yield f"The graph has separate nodes {listed(map(name_text, alike))}. If they are one, spell them alike."
    unnamed = [name[2:] for name in graph.nodes if name.startswith("R_") and _is_indicator(problem, name)]
    if unnamed and problem.sources.observational:
        yield (
            f"The graph has a missingness indicator for {listed(map(name_text, unnamed))}, but `missing` is not "
            "given, so the formula is for complete data."
        )


def _is_indicator(problem: Problem, name: str) -> bool:
    """An R_Y that is hidden, or that affects other variables, is something else, such as Y's response type."""
    graph, pair = problem.graph, {name, name[2:]}
    if name in problem.variables or name[2:] not in graph.index or pair & graph.latent:
        return False
    return all(other.startswith("R_") for other in graph.descendants(name))
