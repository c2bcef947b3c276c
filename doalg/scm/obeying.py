"""Random models that obey a problem's assumptions."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from math import prod
from random import Random
from typing import cast

from doalg.expr.tree import Event, Expr, Formula, Term, add, bare, negated
from doalg.hypotheses import Hypothesis, of_kind, signs
from doalg.problem import Problem
from doalg.scm.completeness import is_complete, proxy_designs
from doalg.scm.echelon import echelon
from doalg.scm.exact import Exact, Undefined
from doalg.scm.network import Mechanism, Network, mechanism_of
from doalg.scm.sparse import Assignment, Domains, State, rows_of, spread

# Parallel trends are one linear equation for each arm and each value of the covariates.
MOST_EQUATIONS = 40
# How much of their own laws the outcomes keep. The less, the more room to make the trends parallel.
_STRENGTHS = [Fraction(1, 2 * 8**power) for power in range(4)]


def _with(network: Network, changed: Mapping[str, Mechanism]) -> Network:
    return Network(ChainMap(dict(changed), cast("dict[str, Mechanism]", network.mechanisms)), network.domains)


def obeying(network: Network, problem: Problem, seed: int) -> Network | None:
    """A `random_network` changed to obey the monotone edges and the parallel trends; None if that fails.

    It is also None if its proxies are too poor, which no change mends.
    With monotone edges, it must have been drawn `cross_world`.
    """
    edges = {edge: sign for edge, sign in signs(problem.assumptions).items() if network.domains.keys() >= set(edge)}
    live = [edge for edge in edges if edge[0] in network.mechanisms[edge[1]].inputs]
    changed = {}
    for effect in {effect for _, effect in live}:
        slopes = {cause: sign for (cause, other), sign in edges.items() if other == effect}
        changed[effect] = _monotone(network.mechanisms[effect], network.domains, network.domains[effect], slopes)
    found: Network | None = _with(network, changed)
    every = of_kind(problem.assumptions, "parallel")
    for trends in every:
        if found is None or not changed.keys().isdisjoint(trends.first + trends.second):
            return None
        found = _parallel(found, problem, trends, Random(seed))
    is_parallel = found and not any(gap for trends in every for gap in trend_gaps(found, problem, trends))
    if not (found and is_parallel):
        return None
    return found if all(is_complete(found, roles) for roles in proxy_designs(problem).values()) else None


def _monotone(function: Mechanism, domains: Domains, values: Sequence[State], slopes: Mapping[str, int]) -> Mechanism:
    """Each state of the noise has its outputs sorted along each of the causes, which keeps those sorted before.

    A function that is monotone stays as it is. Unless every constant is there, the first few states give them, so
    that every value can occur at all values of the parents.
    """
    ranks = {row[:-1]: values.index(row[-1]) for row in function.weights}
    for place, name in enumerate(function.inputs):
        ordered = list(domains[name])[:: slopes[name]] if name in slopes else []
        for start in [row for row in ranks if row[place] in ordered[:1]]:
            line = [(*start[:place], value, *start[place + 1 :]) for value in ordered]
            ranks |= zip(line, sorted(ranks[row] for row in line), strict=True)
    outputs: dict[State, set[int]] = {}
    for row, rank in ranks.items():
        outputs.setdefault(row[-1], set()).add(rank)
    has_constants = all({rank} in outputs.values() for rank in range(len(values)))
    constants = {} if has_constants else dict(zip(outputs, values, strict=False))
    return Mechanism(function.inputs, {(*row, constants.get(row[-1], values[rank])): 1 for row, rank in ranks.items()})


def trend_gaps(network: Network, problem: Problem, trends: Hypothesis) -> list[Fraction]:
    """How far the untreated trend in each arm, at each value of the covariates, is from that of the controls."""
    [treatment], context = problem.treatments, tuple(map(bare, trends.given))
    untreated = Event(treatment, value=0)

    def change(arm: Event) -> Expr:
        before, after = (
            Term((bare(name).within((untreated,)),), (arm, *context), mean=True) for name in trends.names[:2]
        )
        return add([after, negated(before)])

    axes = (bare(treatment), *context)
    table = Exact(network).evaluate(Formula(add([change(bare(treatment)), negated(change(untreated))])))
    cells = spread(table, axes, network.domains)
    gaps = (cells.get(row, 0) for row in rows_of([network.domains[axis.var] for axis in axes]))
    return [Fraction(0 if isinstance(gap, Undefined) else gap) for gap in gaps]


def _parallel(network: Network, problem: Problem, trends: Hypothesis, random: Random) -> Network | None:
    """The gaps are linear in either outcome's table, so some random changes to it can be weighted to close them.

    Every edge stays live, as it must for agreement in the model to count.
    """
    if prod(len(network.domains[name]) for name in (*problem.treatments, *trends.given)) > MOST_EQUATIONS:
        return None
    if not any(gaps := trend_gaps(network, problem, trends)):
        return network
    earlier, later = problem.graph.in_order(trends.first + trends.second)
    for moved, other in (later, earlier), (earlier, later):
        rows = list(rows_of([network.domains[name] for name in network.mechanisms[moved].inputs]))
        tilts = [{row: random.randint(-9, 9) for row in rows} for _ in range(len(gaps) + 2)]
        for strength in _STRENGTHS:
            # The other outcome's gaps shrink as it nears a constant.
            damped = _with(network, {other: _softened(network, other, strength, network.domains[other][:1], {})})
            tilted = partial(_tilted, damped, moved, strength, tilts)
            units = [[], *([0] * number + [1] for number in range(len(tilts)))]
            base, *others = (trend_gaps(tilted(unit), problem, trends) for unit in units)
            if (weights := _closing(base, others)) is None:
                break
            found = tilted(weights)
            cells = found.mechanisms[moved].weights.values()
            if sum(cell > 0 for cell in cells) == len(rows) * len(network.domains[moved]):
                return found
    return None


def _tilted(
    network: Network,
    name: str,
    strength: Fraction,
    tilts: Sequence[Mapping[Assignment, int]],
    weights: Sequence[Fraction | int],
) -> Network:
    shifts = {row: sum(w * tilt[row] for w, tilt in zip(weights, tilts, strict=False)) for row in tilts[0]}
    return _with(network, {name: _softened(network, name, strength, network.domains[name], shifts)})


def _softened(
    network: Network, name: str, strength: Fraction, rest: Sequence[State], shifts: Mapping[Assignment, Fraction | int]
) -> Mechanism:
    """Mixed with the uniform law on `rest`. In each row, some chance shifts from the first value to the last."""
    (inputs, weights, total), values = network.mechanisms[name], network.domains[name]
    laws = {}
    for row in rows_of([network.domains[each] for each in inputs]):
        law = {value: strength * Fraction(weights.get((*row, value), 0), total) for value in values}
        law |= {value: law[value] + (1 - strength) / len(rest) for value in rest}
        law[values[0]] -= shifts.get(row, 0)
        law[values[-1]] += shifts.get(row, 0)
        laws[row] = law
    return mechanism_of(inputs, laws)


def _closing(base: list[Fraction], others: list[list[Fraction]]) -> list[Fraction] | None:
    """Weights for the changes from `base` to each of `others` that bring it to 0, if there are any."""
    pivots = echelon([[*(other[i] - gap for other in others), -gap] for i, gap in enumerate(base)], None)
    if len(others) in pivots:
        return None
    return [pivots[i][-1] if i in pivots else Fraction() for i in range(len(others))]
