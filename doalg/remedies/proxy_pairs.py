"""The measured effects of hidden causes that the graph would let serve as proxies."""

from collections.abc import Iterator
from itertools import islice, permutations

from doalg.calculus.bridges import Proximal, proximal
from doalg.hypotheses import Hypothesis
from doalg.problem import Problem

# Each try costs a few walks of the graph for each covariate.
MOST_TRIES = 60


def proxy_pairs(problem: Problem) -> Iterator[Hypothesis]:
    """One proxy on each side if that will do, and otherwise one on each side for every hidden cause."""
    graph = problem.graph
    if not (graph.latent and problem.treatments):
        return
    unfit = {*problem.variables, *graph.latent, *graph.population, *graph.selected}
    hidden = [name for name in graph.ancestors(problem.treatments) if name in graph.latent]
    effects = [[child for child in graph.children(name) if child not in unfit] for name in hidden]
    linked = {*graph.ancestors(problem.treatments), *graph.descendants(problem.treatments)}
    causes = set(graph.cut(into=problem.treatments).ancestors(problem.outcomes))
    # Only the outcome's proxies may cause it, and only the treatment's may cause or follow the treatment.
    sides = [[(z, w) for z, w in permutations(own, 2) if z not in causes and w not in linked] for own in effects]
    # Those that the graph ties to a side are likeliest to be meant for it.
    sides = [sorted(pairs, key=lambda pair: (pair[0] not in linked) + (pair[1] not in causes)) for pairs in sides]
    firsts = [pairs[0] for pairs in sides if pairs]
    together = tuple(graph.in_order(side) for side in zip(*firsts, strict=True))
    singles = dict.fromkeys(((z,), (w,)) for pairs in sides for z, w in pairs)
    found: set[frozenset[str]] = set()
    for first, second in (*islice(singles, MOST_TRIES), *filter(None, [together])):
        proxies = Hypothesis("proxies", first, second)
        is_new = len(names := frozenset(proxies.names)) == len(proxies.names) and names not in found
        if is_new and isinstance(proximal(problem, proxies), Proximal):
            found.add(names)
            yield proxies
