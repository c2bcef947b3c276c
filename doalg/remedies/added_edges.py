"""What becomes of a formula, and of its query, when the graph gains one edge.

Whether a formula is right depends only on the latent projection onto its variables (Verma and Pearl 1990), so edges
that change the projection alike share a verdict. The formula is right if its proof still replays in the larger graph.
Otherwise it is compared with the query in a random model, and the identifier says whether another formula would do.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import Literal

from doalg.calculus.kernel import check_equality
from doalg.calculus.proof import Chain
from doalg.counterexamples.construction import counterexample
from doalg.errors import LimitError, ProofError
from doalg.expr.tree import Formula
from doalg.expr.walk import bodies, flattened, shape, size, terms
from doalg.graph.diagram import Diagram, Parts
from doalg.graph.masks import mask_of, members
from doalg.hypotheses import declared, of_kind, restricting, signs
from doalg.identification.failures import Failure
from doalg.identification.solutions import Solution
from doalg.identification.solver import solve
from doalg.limits import Budget
from doalg.linear_models.linear_checking import require_right
from doalg.linear_models.linear_estimand import LINEAR_TRIAL, LinearEstimand, NoLinearFormula, under_linearity
from doalg.problem import Problem
from doalg.remedies.changes import TRIAL_BUDGET, Edge
from doalg.scm.blind_spots import blind_spot
from doalg.scm.completeness import is_complete, proxy_designs
from doalg.scm.echelon import PRIME
from doalg.scm.exact import Exact
from doalg.scm.gaussian import Gaussian, NotGaussian
from doalg.scm.generic import literals_in, random_network, random_policies, spans_worlds
from doalg.scm.obeying import obeying

# A finite model is evaluated only if its nodes and hidden causes are this few.
_MODEL_SIZE = 24
# A rule or a monotone response is drawn from few, so in one model it may ignore a cause by chance.
_DRAWS = 6


# The formula stays right, is wrong, or cannot be tested. If it is wrong, the query may have no known formula, or none.
Consequence = Literal["right", "undecided", "wrong", "unsettled", "unidentifiable"]


class _Projection:
    """The latent projection onto the variables that a formula mentions, which alone decides whether it is right."""

    def __init__(self, graph: Diagram, mentioned: set[str]) -> None:
        self._index = graph.index
        self.hiding = Diagram(graph.parts._replace(marks={"latent": graph.index.keys() - mentioned}))
        self.graph = self.hiding.project()
        place = [self.graph.index.get(name) for name in graph.nodes]
        own = [0 if i is None else 1 << i for i in place]
        edges = graph.edges
        # For each node, the variables that hidden paths join it to: below it, above it, and through a common cause.
        self._below, self._above, self._beside = below, above, beside = own[:], own[:], [0] * len(own)
        hidden = [node for node, i in enumerate(place) if i is None]
        for node in reversed(hidden):
            below[node] = _union(below, edges.children[node])
        for node in hidden:
            above[node] = _union(above, edges.parents[node])
            beside[node] = below[node] | _union(below, edges.siblings[node]) | _union(beside, edges.parents[node])
        self._children = [mask_of(ends) for ends in self.graph.edges.children]
        self._siblings = [mask_of(ends) for ends in self.graph.edges.siblings]

    def gains(self, edge: Edge) -> frozenset[Edge]:
        """The edges that the projection gains when the graph gains `edge`."""
        tail, reached, names = self._index[edge.tail], self._below[self._index[edge.head]], self.graph.nodes
        causes, partners = (self._above[tail], self._beside[tail]) if edge.arrow == "->" else (0, self._below[tail])
        directed = [(a, "->", b) for a in members(causes) for b in members(reached & ~self._children[a])]
        pairs = [(a, b) for a in members(partners) for b in members(reached & ~self._siblings[a]) if a != b]
        bidirected = [(min(pair), "<->", max(pair)) for pair in pairs]
        return frozenset(Edge(names[a], arrow, names[b]) for a, arrow, b in directed + bidirected)


def _union(masks: Sequence[int], nodes: Iterable[int]) -> int:
    return reduce(or_, [masks[node] for node in nodes], 0)


def _with(parts: Parts, edges: Collection[Edge]) -> Diagram:
    directed, bidirected = ([(a, b) for a, kind, b in edges if kind == arrow] for arrow in ("->", "<->"))
    return Diagram(parts._replace(directed=[*parts.directed, *directed], bidirected=[*parts.bidirected, *bidirected]))


def _building(graph: Diagram) -> int:
    """The steps that it takes to build such a graph."""
    return 20 * (20 + len(graph.nodes) + len(graph.directed) + len(graph.bidirected))


def _same(first: Formula, second: Formula) -> bool:
    return [*map(shape, bodies(first))] == [*map(shape, bodies(second))]


def _model_size(graph: Diagram) -> int:
    return len(graph.nodes) + len(graph.bidirected)


def _mentioned(problem: Problem, formula: Formula) -> set[str]:
    """The variables that the projection must keep."""
    names = {event.var for body in bodies(formula) for term in terms(body) for event in flattened(term.events)}
    names.update(problem.variables, *(each.names for each in problem.assumptions))
    # Whether an effect is monotone depends on every path, and not on a projection.
    names.update(problem.graph.nodes if signs(problem.assumptions) else ())
    # Proxies keep their roles only given the hidden causes that they measure, and the covariates.
    return names.union(*(roles.hidden + roles.covariates for roles in proxy_designs(problem).values()))


class EdgeJudge:
    """Whether the formula stays right in a larger graph, by the cheapest test that can tell."""

    def __init__(self, problem: Problem, formula: Formula, budget: Budget) -> None:
        self._problem, self._parts, self._budget = problem, problem.graph.parts, budget
        self.mentioned = _mentioned(problem, formula)
        self._projection = _Projection(problem.graph, self.mentioned)
        self._verdicts: dict[frozenset[Edge], bool | None] = {frozenset(): True}
        self._sides = Formula(problem.query), formula
        self._size = size(formula)
        self._proof: tuple[Chain, ...] = ()
        if isinstance(own := solve(problem, TRIAL_BUDGET), Solution) and _same(own.formula, formula):
            self._proof = own.proof(problem.graph)
        self._solving = 2 * _building(problem.graph) + 300 * self._size
        self._replaying = _building(problem.graph) + 8 * sum(
            size(Formula(step.result)) for chain in self._proof for step in chain.steps
        )

    def consequence(self, edge: Edge) -> Consequence:
        self._budget.spend(40 + 4 * len(self.mentioned))
        if (gained := self._projection.gains(edge)) not in self._verdicts:
            self._verdicts[gained] = self._holds(edge, gained)
        if holds := self._verdicts[gained]:
            return "right"
        self._budget.spend(self._solving)
        answer = solve(self._larger(edge), TRIAL_BUDGET, counterexample)
        if isinstance(answer, Failure) and answer.proven:
            return "unidentifiable"
        if holds is not None:
            return "unsettled" if isinstance(answer, Failure) else "wrong"
        return "right" if isinstance(answer, Solution) and _same(answer.formula, self._sides[1]) else "undecided"

    def _larger(self, edge: Edge) -> Problem:
        return self._problem._replace(graph=_with(self._parts, [edge]))

    def _holds(self, edge: Edge, gained: Collection[Edge]) -> bool | None:
        """None if no test can tell."""
        self._budget.spend(_building(self._projection.graph))
        model = projection = _with(self._projection.graph.parts, gained)
        if self._replays(edge):
            return True
        self._budget.spend(4 * self._size * len(projection.nodes))
        with suppress(NotGaussian):
            equal = Gaussian(projection.nodes, projection.directed, projection.bidirected, 0).equal(*self._sides)
            if not blind_spot(*self._sides) and (equal or not restricting(self._problem.assumptions)):
                return equal
        if len(self._problem.graph.nodes) <= _MODEL_SIZE:
            model = min(projection, _with(self._projection.hiding.parts, [edge]), key=_model_size)
        return self._holds_in_tables(model)

    def _replays(self, edge: Edge) -> bool:
        if not self._proof:
            return False
        self._budget.spend(self._replaying)
        larger = self._larger(edge)
        try:
            check_equality(larger, self._sides[1], self._proof)
        except ProofError:
            return False
        return True

    def _holds_in_tables(self, graph: Diagram) -> bool | None:
        """Whether the sides are equal in a random finite model, exactly. None if the model is too large to tell."""
        assumptions = self._problem.assumptions
        if (count := _model_size(graph)) > _MODEL_SIZE or of_kind(assumptions, "linear"):
            return None
        exprs = [body for side in self._sides for body in bodies(side)]
        worlds = spans_worlds(exprs) or bool(signs(assumptions))
        # With two values, counterfactuals obey identities that fail in general, and a random rule is often constant.
        has_policies = any(term.policies for term in terms(self._problem.query))
        values = 3 if worlds or has_policies else 2
        # The widest table of an evaluation grows with the node that has the most causes, and with the hidden ones.
        widest = max(len(a) + len(b) for a, b in zip(graph.edges.parents, graph.edges.siblings, strict=True))
        cells = 512 * values ** (widest + len(graph.bidirected) // 2)
        problem, two_valued = self._problem._replace(graph=graph), declared(assumptions, "binary")
        designs = proxy_designs(self._problem).values()
        for seed in range(_DRAWS if has_policies or signs(assumptions) else 1):
            self._budget.spend(1000 * count + min(cells, values ** (count + 2)))
            drawn = random_network(graph, seed, literals_in(exprs), (values,), worlds, binary=two_valued)
            try:
                if not (network := obeying(drawn, problem, seed)):
                    return None
                if not all(is_complete(network, roles) for roles in designs):
                    return None
                if Exact(network, random_policies(network.domains, seed), PRIME).difference(*self._sides):
                    return False
            except LimitError:
                return None
        return True


class LinearEdgeJudge:
    """A formula in covariances is tried in a random linear model of each larger graph."""

    def __init__(self, problem: Problem, estimand: LinearEstimand, budget: Budget) -> None:
        self._problem, self._stored, self._budget = problem, estimand.to_json(), budget
        self.mentioned = set(problem.graph.nodes)

    def consequence(self, edge: Edge) -> Consequence:
        self._budget.spend(10 * len(self.mentioned) ** 3)
        larger = self._problem._replace(graph=_with(self._problem.graph.parts, [edge]))
        with suppress(ProofError):
            require_right(larger, self._stored, part_by_part=False)
            return "right"
        if isinstance(other := under_linearity(larger, LINEAR_TRIAL), NoLinearFormula):
            return "unidentifiable" if other.proven else "unsettled"
        return "wrong"
