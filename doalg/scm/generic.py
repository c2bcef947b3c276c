"""Random positive models that obey a diagram and, almost surely, nothing more."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import count, islice, pairwise, product
from math import prod
from random import Random

from doalg.expr.thresholds import thresholds_in
from doalg.expr.tree import Expr, Policy
from doalg.expr.walk import events_in
from doalg.graph.diagram import Diagram
from doalg.scm.exact import Policies
from doalg.scm.network import Mechanism, Network
from doalg.scm.sparse import Assignment, Domains, State, require_room, rows_of, state_of

# Chances are multiples of 1/FINE, so that a wrong formula has next to no chance of being right by luck.
FINE = 2**28
_NOISE_STATES = 16


def named_values(exprs: Sequence[Expr]) -> dict[str, list[State]]:
    """For each variable, the literal values that the expressions give it, and one across each threshold."""
    found: dict[str, dict[State, None]] = {}
    for event in events_in(exprs):
        if event.value is not None:
            found.setdefault(event.var, {})[state_of(event.value)] = None
    for each in thresholds_in(exprs):
        if isinstance(each.bound.value, int | float):
            step = 1 if each.relation in ("<=", ">") else -1
            found[each.bound.var][state_of(each.bound.value) + step] = None
    return {var: list(values) for var, values in found.items()}


def literals_in(exprs: Iterable[Expr]) -> dict[str, list[State]]:
    """The values that a model needs to tell the expressions apart.

    Thresholds cut a variable's values into ranges. Each range gets two, lest it pass for empty, or for one value.
    """
    exprs = list(exprs)
    found = named_values(exprs)
    cuts: dict[str, set[Fraction]] = {}
    for each in thresholds_in(exprs):
        numbers = [event.value for event in (each.of, each.bound) if isinstance(event.value, int | float)]
        cuts.setdefault(each.of.var, set()).update(Fraction(state_of(number)) for number in numbers)
    for var, points in cuts.items():
        known = [value for value in found.get(var, ()) if not isinstance(value, str)]
        # A threshold that is a symbol may stand at any of the named values.
        ends = sorted(points or map(Fraction, known))
        for low, high in pairwise([ends[0] - 3, *ends, ends[-1] + 3] if ends else []):
            spare = [state_of(low + (high - low) * third / 3) for third in (1, 2)]
            inside = [value for value in known if low < value < high]
            # One is new in any case, or the range would pass for the values that are named in it.
            spare += [state_of((low + min(inside, default=high)) / 2)]
            found[var] += [value for value in dict.fromkeys(spare) if value not in known][: max(1, 2 - len(inside))]
    return found


def domain_with(literals: Sequence[State], size: int) -> list[State]:
    """At least `size` values that include the literals, and are of their kind."""
    texts = any(isinstance(value, str) for value in literals)
    spare: Iterable[State] = (f"other{i or ''}" if texts else i for i in count())
    fill = islice((value for value in spare if value not in literals), max(0, size - len(literals)))
    return sorted([*literals, *fill], key=lambda value: (isinstance(value, str), value))


def unused(name: str, taken: Mapping[str, object]) -> str:
    while name in taken:
        name += "_"
    return name


def _weights(random: Random, size: int, total: int) -> list[int]:
    """Positive whole numbers that add up to `total`."""
    if size == 2:
        return [cut := 1 + int(random.random() * (total - 1)), total - cut]
    return [b - a for a, b in pairwise([0, *sorted(random.sample(range(1, total), size - 1)), total])]


def _function(random: Random, inputs: Sequence[Sequence[State]], values: Sequence[State]) -> dict[Assignment, int]:
    """For each state of the noise, which is the last input, a function of the others: all there are, if they fit."""
    *parents, noise = inputs
    require_room(prod(map(len, inputs)))
    rows = list(rows_of(parents))
    if len(rows) < len(noise) == len(values) ** len(rows):
        outputs = [*zip(*product(values, repeat=len(rows)), strict=True)]
    else:
        # Every value has a noise state of its own, which keeps the law positive.
        drawn = ([*values, *random.choices(values, k=len(noise) - len(values))] for _ in rows)
        outputs = [tuple(random.sample(output, len(output))) for output in drawn]
    return {
        (*row, state, value): 1 for row, output in zip(rows, outputs, strict=True) for state, value in enumerate(output)
    }


class _OnDemand(dict[str, Mechanism]):
    """A question about a few nodes of a large graph pays only for their ancestors' tables."""

    def __init__(self, make: Callable[[str], Mechanism]) -> None:
        self._make = make

    def __missing__(self, var: str) -> Mechanism:
        return self.setdefault(var, self._make(var))


def random_network(
    graph: Diagram,
    seed: int = 0,
    literals: Mapping[str, Sequence[State]] | None = None,
    sizes: Sequence[int] = (2, 2, 3),
    cross_world: bool = False,
    grain: int = FINE,
    idle: Collection[str] = (),
    binary: Collection[str] = (),
) -> Network:
    """Each node takes its `literals` and others, as many in all as a choice from `sizes`.

    A bidirected edge becomes a hidden parent. With `cross_world` each node is a random function of its
    parents and of a noise with many states, so that the worlds are tied together in no special way.
    The smaller the `grain`, the simpler the chances. An `idle` node takes only its literals, or one value.
    Any other that is `binary` takes 0 and 1.
    """
    random = Random(seed)
    domains: dict[str, Sequence[State]] = {
        node: domain_with((literals or {}).get(node, ()), 1 if node in idle else random.choice(sizes))
        for node in graph.nodes
    }
    domains |= {node: [0, 1] for node in binary if node in domains and node not in idle}
    inputs = {node: list(graph.parents(node)) for node in graph.nodes}
    for number, (a, b) in enumerate(graph.bidirected, 1):
        domains[hidden := unused(f"U{number}", domains)] = range(random.choice(sizes))
        inputs[a].append(hidden)
        inputs[b].append(hidden)
    functions = {node for node in graph.nodes if cross_world and inputs[node]}
    for number, node in enumerate(graph.in_order(functions), 1):
        rows = min(prod(len(domains[name]) for name in inputs[node]), _NOISE_STATES)
        states = min(len(domains[node]) ** rows, max(_NOISE_STATES, 2 * len(domains[node])))
        domains[noise := unused(f"N{number}", domains)] = range(states)
        inputs[node].append(noise)

    def make(var: str) -> Mechanism:
        random, values, reads = Random(f"{seed} {var}"), domains[var], tuple(inputs.get(var, ()))
        if var in functions:
            return Mechanism(reads, _function(random, [domains[name] for name in reads], values))
        total = grain * (1 + len(values) // 4)
        rows = rows_of([*(domains[name] for name in reads), values])
        drawn = (weight for _ in count() for weight in _weights(random, len(values), total))
        return Mechanism(reads, dict(zip(rows, drawn, strict=False)), total)

    return Network(_OnDemand(make), domains)


def random_policies(domains: Domains, seed: int = 0, grain: int = FINE) -> Policies:
    """An arbitrary rule for every policy's name."""

    def law(policy: Policy, row: Assignment) -> Mapping[State, Fraction | int]:
        random, values = Random(f"{seed} {policy.name} {row}"), domains[policy.of.var]
        if not policy.random:
            return {random.choice(values): 1}
        total = max(grain, len(values))
        return {v: Fraction(w, total) for v, w in zip(values, _weights(random, len(values), total), strict=True)}

    return law


def spans_worlds(exprs: Iterable[Expr]) -> bool:
    return any(event.world for event in events_in(exprs))
