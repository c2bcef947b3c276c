"""Effects from the observed law, beside pyAgrum (C++) and antecedent (Rust).

Each tool gets its own graph and query objects beforehand. doalg is timed up to its final, shortened estimand.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import doalg
from benchmarks.graphs import Effect, effects
from benchmarks.harness import Row, best_time, compare, installed, limited_time

LIMIT = 2.0
_PYAGRUM_PROCESS = """
import pyagrum as gum
model = gum.CausalModel(gum.fastDAG("X->M->Y"), [("U", ["X", "Y"])], True)
print(gum.CausalImpact(model, on={"Y"}, doing={"X"}).toLatex())
"""


def pyagrum_call(effect: Effect) -> Callable[[], object] | None:
    import pyagrum as gum

    graph = effect.graph
    dag = gum.fastDAG(";".join([*graph.nodes, *(f"{a}->{b}" for a, b in graph.directed)]))
    model = gum.CausalModel(dag, [(f"U_{i}", list(pair)) for i, pair in enumerate(graph.bidirected)], True)
    on, doing, knowing = map(set, effect[1:])
    return lambda: gum.CausalImpact(model, on=on, doing=doing, knowing=knowing)


def _antecedent(effect: Effect) -> Callable[[], object] | None:
    """It takes one treatment and no conditions."""
    import antecedent

    if len(effect.treatments) > 1 or effect.conditions:
        return None
    graph = effect.graph
    admg = antecedent.Admg.from_edges(list(graph.nodes), list(graph.directed), list(graph.bidirected))
    query = antecedent.AverageEffect(treatment=effect.treatments[0], outcome=effect.outcomes[0])

    def call() -> None:
        # It says "not identified" by raising an error.
        with suppress(antecedent.errors.EffectNotIdentified):
            antecedent.identify(graph=admg, query=query)

    return call


def run(quick: bool) -> Iterator[Row]:
    peers = {name: peer for name, peer in (("pyagrum", pyagrum_call), ("antecedent", _antecedent)) if installed(name)}

    def times(effect: Effect) -> tuple[float, dict[str, float]]:
        query = doalg.parse(effect.query)
        calls = {name: peer(effect) for name, peer in peers.items()}
        ours = limited_time(lambda: doalg.identify(effect.graph, query), LIMIT)
        return ours, {name: limited_time(call, LIMIT) for name, call in calls.items() if call}

    many = 1 if quick else 4
    small = effects(1, [5, 6, 7, 8, 10, 12], {"adjustable": 3 * many, "general": 8 * many, "hedge": 4 * many}, 0.27)
    yield from compare("effects, 5 to 12 nodes", map(times, small), LIMIT)
    sizes = [30, 100] if quick else [20, 30, 50, 100, 300, 1000]
    large = effects(2, sizes, {"adjustable": 2, "general": 4, "hedge": 2})
    yield from compare(f"effects, {sizes[0]} to {sizes[-1]:,} nodes", map(times, large), LIMIT)

    def process(*words: str) -> float:
        return best_time(lambda: subprocess.run(words, check=True, capture_output=True), spend=2)

    command = str(Path(sys.executable).with_name("doalg"))
    ours = process(command, "identify", "X -> M -> Y; X <-> Y", "P(Y | do(X))", "--to", "latex")
    theirs = {"pyagrum": process(sys.executable, "-c", _PYAGRUM_PROCESS)} if "pyagrum" in peers else {}
    yield from compare("a whole process, front-door", [(ours, theirs)])
