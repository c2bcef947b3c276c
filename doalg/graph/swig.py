"""Single-world intervention graphs and twin networks.

Their nodes are told apart by name alone: do(X=x) is a fixed node, and Y_{X=x} is Y in that world.
"""

import re
from collections.abc import Mapping

from doalg.errors import GraphError, QueryError
from doalg.expr.tree import default_symbol
from doalg.graph.diagram import Diagram, Names, Parts

_FIXED = re.compile(r"do\((.+)=([^=]+)\)")
_MIRRORED_NODES = 8


def action_of(name: str) -> tuple[str, str] | None:
    """The variable and the value of a fixed node."""
    found = _FIXED.fullmatch(name)
    return found and (found[1], found[2])


def halves(graph: Diagram) -> dict[str, str]:
    """For each split node, its random half and its fixed half. The first has no children, the second no parents."""
    ends = {name.partition("_{")[0]: name for name in graph.nodes if not graph.children(name)}
    actions = {action[0]: name for name in graph.nodes if (action := action_of(name)) and not graph.parents(name)}
    return {ends[variable]: fixed for variable, fixed in actions.items() if variable in ends}


def _world(graph: Diagram, actions: Names | Mapping[str, object]) -> tuple[dict[str, str], dict[str, str]]:
    """The fixed node for each action, and the name of each node, subscripted by just the actions that reach it."""
    values = actions if isinstance(actions, Mapping) else {}
    settings = {
        name: f"{name}={default_symbol(name) if values.get(name) is None else values[name]}"
        for name in graph.in_order(actions or graph.exposure)
    }
    if not settings:
        raise QueryError('No action is given, and the graph marks no exposure. Name one, as in graph.swig("X").')
    reaching: dict[str, set[str]] = {}
    for name in graph.nodes:
        reaching[name] = set().union(*({p} if p in settings else reaching[p] for p in graph.parents(name)))
    names = {
        name: f"{name}_{{{', '.join(settings[a] for a in graph.in_order(causes))}}}" if causes else name
        for name, causes in reaching.items()
    }
    fixed = {name: f"do({setting})" for name, setting in settings.items()}
    _require_fresh(graph, [*fixed.values(), *(new for old, new in names.items() if new != old)])
    return fixed, names


def _require_fresh(graph: Diagram, names: list[str]) -> None:
    if taken := [name for name in names if name in graph.index]:
        raise GraphError(f"The new graph needs the name {taken[0]}, which a node has already. Rename that node.")


def swig(graph: Diagram, actions: Names | Mapping[str, object]) -> Parts:
    """Each action's node splits: the random half keeps the arrows in, and the fixed half takes those out.

    Richardson and Robins (2013), "Single World Intervention Graphs", with their minimal labelling.
    """
    fixed, names = _world(graph, actions)
    return Parts(
        [*names.values(), *fixed.values()],
        [(fixed.get(a, names[a]), names[b]) for a, b in graph.directed],
        [(names[a], names[b]) for a, b in graph.bidirected],
        {mark: [names[name] for name in marked] for mark, marked in graph.marks.items()},
        {names[name]: position for name, position in graph.positions.items()},
    )


def twin(graph: Diagram, actions: Names | Mapping[str, object]) -> Parts:
    """The actual world and the counterfactual one, joined by the noise that they share (Balke and Pearl 1994).

    A node that no action reaches is the same in both, and appears once (Shpitser and Pearl 2007).
    """
    fixed, names = _world(graph, actions)
    copies = {name: copy for name, copy in names.items() if copy != name and name not in fixed}
    shared = [pair for pair in graph.bidirected if not copies.keys().isdisjoint(pair)]
    # A hidden common cause links a node to its copy too, so only the others need noise of their own.
    confounded = set().union(*shared)
    groups = [*shared, *((name,) for name in copies if name not in confounded)]
    noise = {f"U_{{{', '.join(group)}}}": group for group in groups}
    _require_fresh(graph, list(noise))
    directed = [*graph.directed, *((fixed.get(a, names[a]), copies[b]) for a, b in graph.directed if b in copies)]
    directed += [(cause, end) for cause, group in noise.items() for n in group for end in {n, copies.get(n, n)}]
    marks = graph.marks | {
        "latent": graph.latent.union(noise, (copies[name] for name in graph.latent if name in copies)),
        "outcome": graph.outcome.union(copies[name] for name in graph.outcome if name in copies),
    }
    bidirected = set(graph.bidirected).difference(shared)
    return Parts([*graph.nodes, *fixed.values()], directed, bidirected, marks, _mirrored(graph, copies | fixed, noise))


def _mirrored(
    graph: Diagram, twins: Mapping[str, str], noise: Mapping[str, tuple[str, ...]]
) -> dict[str, tuple[float, float]]:
    """The textbook picture: the actual world above, its mirror image below, and what they share between them."""
    if len(graph.nodes) > _MIRRORED_NODES:
        return {}
    column: dict[str, int] = {}
    for name in graph.nodes:
        column[name] = max((column[parent] + 1 for parent in graph.parents(name)), default=0)
    column |= {cause: column[group[-1]] for cause, group in noise.items()}
    middles = [[name for name in column if column[name] == x and name not in twins] for x in range(len(graph.nodes))]
    margin = max(2, 1 + max(map(len, middles))) / 2
    positions: dict[str, tuple[float, float]] = {}
    for x, middle in enumerate(middles):
        # Where a column is crowded its nodes step aside, to let the upright edges by.
        positions |= {name: (x - row / 4, row - (len(middle) - 1) / 2) for row, name in enumerate(middle)}
        for row, name in enumerate(name for name in twins if column[name] == x):
            positions |= {name: (x + row / 4, -margin - row), twins[name]: (x + row / 4, margin + row)}
    return positions
