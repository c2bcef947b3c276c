"""Trying a claim in random exact models, and finding a small model that refutes a false one.

A small claim is tried in finite models of the whole graph. A large one is tried in a Gaussian model of the whole
graph, and in finite models of its parts. Where the Gaussian model shows a difference, the graph is shrunk for as long
as it still does, and what is left gets a finite model. Only a finite model ever refutes, and the Gaussian model counts
for nothing where the claim lies in one of its blind spots.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from doalg.errors import LimitError, QueryError
from doalg.expr.tree import Event, Formula, Policy, Product, Term
from doalg.expr.walk import bodies, events_in, free_symbols, places
from doalg.graph.diagram import Diagram, Parts
from doalg.hypotheses import declared, of_kind, restricting, signs
from doalg.problem import Problem
from doalg.scm.blind_spots import BlindSpot, blind_spot
from doalg.scm.completeness import proxy_designs, roomy_proxies
from doalg.scm.echelon import PRIME
from doalg.scm.exact import Exact, Undefined
from doalg.scm.gaussian import Gaussian, NotGaussian
from doalg.scm.generic import FINE, domain_with, literals_in, random_network, random_policies, spans_worlds
from doalg.scm.model import Model
from doalg.scm.obeying import obeying
from doalg.scm.sparse import Assignment, SparseTable, State, rows_of
from doalg.scm.writing import model_of
from doalg.verification.submodels import Submodel, failing_part, narrowed, windows

# Up to this many nodes, a refuting model is one of the whole graph.
WHOLE_GRAPH = 12
TrialPlan = Sequence[tuple[int, ...]]
# How many values the variables of each model may take; the lists get shorter as the tables get larger.
_PLANS: list[tuple[int, TrialPlan]] = [
    (2_000, [(2,), (3,), (2, 3), (2, 3, 4)] * 5),
    (20_000, [(2,), (2, 2, 3), (3,)] * 2),
    (10**6, [(2,), (2, 2, 2, 3)] * 2),
    (10**7, [(2,)]),
]
# In a model of these sizes every variable has a value that the claim does not name, and that is not 0.
_ROOMY = (3,)
_GRAINS = (4, 10, 100)
_DENSE = 40_000


class Rule(dict[Assignment, Any]):
    """A policy as a table, which can be called like the function that it stands for."""

    def __call__(self, *row: State) -> Any:
        return self[row]


class Refutation(NamedTuple):
    """The query and the formula have `values` in `model`; None is a formula that divides by zero."""

    model: Model
    policies: dict[str, Rule]
    at: dict[Event, State]
    values: tuple[Fraction, Fraction | None]
    holds_if_binary: bool
    constant: frozenset[str]


class Agreement(NamedTuple):
    """The sides are equal in `trials` models, which between them have every edge live."""

    trials: int
    gaussian: bool = False


class Undecided(NamedTuple):
    """The sides are equal in `trials` finite models, but that decides nothing.

    The `cause` is an obstacle to a Gaussian model, its blind spot, or a part in whose Gaussian model they differ.
    """

    trials: int
    cause: NotGaussian | BlindSpot | Submodel


class _Degenerate(Exception):
    """A denominator is 0, perhaps only because the model leaves something out; or it cannot obey the assumptions."""


class _Positive(Exact):
    def ratio(self, numerator: SparseTable, denominator: SparseTable) -> SparseTable:
        result = super().ratio(numerator, denominator)
        if any(isinstance(cell, Undefined) for cell in result.cells.values()):
            raise _Degenerate
        return result


def _cost(graph: Diagram) -> int:
    inputs = zip(graph.edges.parents, graph.edges.siblings, strict=True)
    return sum(3 ** min(30, 1 + len(parents) + len(siblings)) for parents, siblings in inputs)


class _Finite:
    """Finite models of `graph`. If it is only a part of the claim's graph, `idle` names the nodes left out."""

    def __init__(
        self, problem: Problem, graph: Diagram, sides: Sequence[Formula], seed: int, idle: frozenset[str] | None = None
    ) -> None:
        exprs = [body for side in sides for body in bodies(side)]
        self._problem, self._graph, self._seed, self._idle = problem, graph, seed, idle
        # The query may have given way to its formula, and the assumptions still speak of its values.
        self._literals = literals_in([*exprs, problem.query])
        self._cross_world = spans_worlds(exprs) or bool(signs(problem.assumptions))
        if of_kind(problem.assumptions, "parallel"):
            self._literals[problem.treatments[0]] = [
                *dict.fromkeys([0, *self._literals.get(problem.treatments[0], ())])
            ]
        for name, size in roomy_proxies(problem).items():
            self._literals[name] = domain_with(self._literals.get(name, ()), size)
        self._free = [event for side in sides for event in free_symbols(side.formula)]
        self._constant = frozenset(var for var in idle or () if len(self._literals.get(var, ())) < 2)
        self._sides = sides if idle is None else [narrowed(side, graph, self._constant) for side in sides]
        self.agreed = 0

    def plan(self) -> TrialPlan:
        """Empty if the tables would be too large."""
        exprs = [body for side in self._sides for body in bodies(side)]
        # The product under a sum is never written out.
        inner = [node for expr in exprs for _, node in places(expr) if not isinstance(node, Product)]
        tables = [*(node.events for node in inner if isinstance(node, Term)), *map(free_symbols, [*exprs, *inner])]
        widest = max(sum(1 for e in events if e.symbol and e.var not in self._constant) for events in tables)
        if (cost := _cost(self._graph)) > _DENSE:
            return []
        if self._cross_world:
            cost *= 10
        return next((plan for most, plan in _PLANS if cost + 3 ** min(30, widest) <= most), [])

    def _evaluator(self, number: int, sizes: Sequence[int], grain: int, modulus: int | None) -> Exact:
        seed = self._seed * 1000 + number
        literals = dict(self._literals)
        if sizes == _ROOMY:
            for var in set(literals).difference(self._idle or ()):
                literals[var] = domain_with(literals[var], len({0, *literals[var]}) + 1)
        two_valued = declared(self._problem.assumptions, "binary")
        drawn = random_network(
            self._graph, seed, literals, sizes, self._cross_world, grain, self._idle or (), two_valued
        )
        if not (network := obeying(drawn, self._problem, seed)):
            raise _Degenerate
        kind = Exact if self._idle is None else _Positive
        return kind(network, random_policies(network.domains, seed, grain), modulus)

    def refute(self, plan: TrialPlan) -> Refutation | None:
        with suppress(LimitError):
            for number, sizes in enumerate(plan):
                with suppress(_Degenerate):
                    exact = self._evaluator(number, sizes, FINE, PRIME)
                    if exact.difference(*self._sides):
                        return self._readable(range(number, number + (len(plan) + 1) // 2), sizes)
                    if not number:
                        self._require_defined(exact)
                    self.agreed += 1
        return None

    def _require_defined(self, exact: Exact) -> None:
        axes, cells = exact.evaluate(self._sides[0])
        if all(isinstance(cells.get(row), Undefined) for row in rows_of([exact.domains[a.var] for a in axes])):
            raise QueryError("The query has no value: it conditions on an impossible event, or divides by zero.")

    def _readable(self, attempts: range, sizes: Sequence[int]) -> Refutation:
        """The widest gap among a few models, with the simplest chances that show one."""
        differing = []
        for grain in (*_GRAINS, FINE):
            for attempt in attempts:
                with suppress(_Degenerate, LimitError):
                    exact = self._evaluator(attempt, sizes, grain, None)
                    rules = _recorded(exact)
                    if found := exact.difference(*self._sides):
                        differing.append((exact, rules, found))
            if differing:
                break
        exact, rules, found = max(differing, key=lambda trial: trial[2].gap)
        model = model_of(exact.network, self._graph.nodes, self._graph.latent)
        at = found.at | {event: exact.domains[event.var][0] for event in self._free if event not in found.at}
        values = Fraction(found.first), None if isinstance(found.second, Undefined) else Fraction(found.second)
        holds_if_binary = self.agreed > 0 and sizes != (2,) and not self._idle
        return Refutation(model, rules, at, values, holds_if_binary, self._constant)


class Trials:
    """Models of `graph` or, if it is large, of its latent projection onto the claim's variables.

    Every model of the projection is the margin of a model of the graph, so it refutes just as well.
    """

    def __init__(self, problem: Problem, query: Formula, formula: Formula, seed: int) -> None:
        """`query` is equal to the problem's in every model that obeys its assumptions, as the finite ones do."""
        self._problem, self._sides, self._seed = problem, (query, formula), seed
        self.graph = graph = problem.graph
        if len(graph.nodes) > WHOLE_GRAPH or _cost(graph) > _DENSE:
            mentioned = {event.var for event in events_in([problem.query, *bodies(query), *bodies(formula)])}
            mentioned.update(*(each.names for each in restricting(problem.assumptions)))
            # An edge that stood for other paths too would lend them its sign.
            for cause, effect in signs(problem.assumptions):
                mentioned.update(set(graph.parents(effect)).intersection(graph.descendants(cause)))
            mentioned.update(*(names for roles in proxy_designs(problem).values() for names in roles))
            self.graph = graph.marked(latent=set(graph.nodes) - mentioned).project()

    def run(self) -> Refutation | Agreement | Undecided:
        finite = _Finite(self._problem, self.graph, self._sides, self._seed)
        if found := finite.refute(plan := finite.plan()):
            return found
        if finite.agreed == len(plan) and _ROOMY in plan:
            return Agreement(finite.agreed)
        return self._in_parts(finite.agreed)

    def _still_differs(self, part: Submodel) -> bool:
        with suppress(NotGaussian):
            return not Gaussian(*part, self._seed).equal(*self._sides)
        return False

    def _finite(self, part: Submodel, seed: int) -> _Finite:
        graph = Diagram(Parts(self.graph.nodes, part.directed, part.bidirected))
        return _Finite(self._problem, graph, self._sides, seed, frozenset(graph.nodes).difference(part.nodes))

    def _in_parts(self, agreed: int) -> Refutation | Agreement | Undecided:
        """`agreed` counts the finite models of the whole graph that there was room for."""
        whole = Submodel(self.graph.nodes, self.graph.directed, self.graph.bidirected)
        cause: NotGaussian | BlindSpot | Submodel | None
        try:
            equal = Gaussian(*whole, self._seed).equal(*self._sides)
            cause = blind_spot(*self._sides) if equal else failing_part(whole, self._still_differs)
        except NotGaussian as obstacle:
            cause = obstacle
        gaussian = cause is None
        if isinstance(cause, Submodel):
            finite = self._finite(cause, self._seed)
            if found := finite.refute([*finite.plan()[:6], _ROOMY] if finite.plan() else []):
                return found
        elif agreed:
            cause = None  # A finite model had every edge live, so no Gaussian one is needed.
        always = [name for roles in proxy_designs(self._problem).values() for name in roles.principals + roles.hidden]
        for number, part in enumerate(windows(whole, *self._sides, self._seed, always)):
            finite = self._finite(part, self._seed + number)
            sizes = (2, 3) if gaussian else _ROOMY
            # Proxies need as many values as the hidden causes, and are many enough to fill a table.
            sizes = (2,) if always else sizes
            if found := finite.refute([sizes] if finite.plan() else []):
                return found
            agreed += finite.agreed
        return Undecided(agreed, cause) if cause else Agreement(agreed + int(gaussian), gaussian)


def _recorded(exact: Exact) -> dict[str, Rule]:
    """The policies that the evaluator will use, filled in as it does."""
    rules: dict[str, Rule] = {}
    policies = exact.policies

    def law(policy: Policy, row: Assignment) -> Mapping[State, Fraction | int]:
        chances = policies(policy, row)
        rules.setdefault(policy.name, Rule())[row] = chances if policy.random else next(iter(chances))
        return chances

    exact.policies = law
    return rules
