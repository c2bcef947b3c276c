"""Whether the model is nonparametrically saturated, so that an estimand has just one influence function."""

from doalg.graph.any_member import one_member
from doalg.graph.windows import Window
from doalg.problem import Problem


def is_unconstrained(problem: Problem) -> bool:
    """A sufficient test: there is one plain sample of independent rows, and the latent projection is complete.

    A complete graph implies no equality (Evans 2018), and then the only influence function is the efficient one
    (van der Vaart 1998, section 25.3).
    """
    graph = one_member(problem.graph)
    if isinstance(graph, Window):
        return False
    if not problem.sources.observational or problem.assumptions or graph.selected or graph.population:
        return False
    projected, size = graph.project(), len(graph.observed)
    return len({frozenset(edge) for edge in (*projected.directed, *projected.bidirected)}) == size * (size - 1) // 2
