"""Which absent edges an estimand leans on: each is added in turn, and the formula and the query are tried again.

Whether a formula is right depends only on the latent projection onto its variables (Verma and Pearl 1990), so edges
that change the projection alike share a verdict. The formula is right if its proof still replays in the larger graph.
Otherwise it is compared with the query in a random model, and the identifier says whether another formula would do.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import or_

from doalg.calculus.kernel import check_equality
from doalg.calculus.proof import Chain
from doalg.counterexamples.construction import counterexample
from doalg.errors import GraphError, LimitError, ProofError, QueryError
from doalg.expr.tree import Formula
from doalg.expr.walk import bodies, flattened, shape, size, terms
from doalg.graph.diagram import Diagram, Parts
from doalg.graph.edges import closure
from doalg.graph.masks import mask_of, members
from doalg.hypotheses import declared, of_kind, restricting, signs
from doalg.identification.failures import Failure
from doalg.identification.solutions import Solution
from doalg.identification.solver import solve
from doalg.limits import Budget, SpentError
from doalg.linear_models.linear_checking import require_right
from doalg.linear_models.linear_estimand import LINEAR_TRIAL, LinearEstimand, NoLinearFormula, under_linearity
from doalg.problem import Problem
from doalg.records import Json, Record
from doalg.remedies.changes import TRIAL_BUDGET, Edge, EdgeJson, edges_json, nearest
from doalg.remedies.options import checked_steps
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
_SHOWN_EDGES = 40


class RelianceResult(Record):
    unidentifiable: list[EdgeJson]
    unsettled: list[EdgeJson]
    wrong: list[EdgeJson]
    undecided: list[EdgeJson]
    tried: int
    complete: bool


@dataclass(frozen=True, repr=False)
class Reliance:
    """The absent edges that an estimand depends on. Each is tried alone.

    Attributes:
        unidentifiable: Those of `wrong` with which the query has no estimand at all.
        wrong: The edges with which this estimand is not right.
        undecided: The edges with which the estimand could not be tested.
        tried: How many edges were tried.
        complete: Whether that is all of them, and not just the nearest.
        unsettled: Those of `wrong` with which another estimand was neither found nor ruled out.
    """

    unidentifiable: tuple[Edge, ...]
    wrong: tuple[Edge, ...]
    undecided: tuple[Edge, ...]
    tried: int
    complete: bool
    unsettled: tuple[Edge, ...] = ()

    def __repr__(self) -> str:
        worse = {*self.unidentifiable, *self.unsettled}
        only = "only " if worse else ""
        groups = {
            "would make the query unidentifiable": self.unidentifiable,
            "would make this formula wrong, and no other is known": self.unsettled,
            f"would {only}make this formula wrong": [edge for edge in self.wrong if edge not in worse],
            "might make this formula wrong, which is too large to test": self.undecided,
        }
        lines = []
        for effect, edges in groups.items():
            if edges:
                lines += [f"Adding any one of these edges {effect}:", *(f"  {edge}" for edge in edges[:_SHOWN_EDGES])]
            if len(edges) > _SHOWN_EDGES:
                lines.append(f"  … and {len(edges) - _SHOWN_EDGES} more, which the JSON form has")
        if not self.complete:
            ending = f"The budget ran out after the {self.tried:,} nearest absent edges."
            return "\n".join([*lines, f"{ending} A larger `budget` would try more."])
        other = "other " if lines else ""
        return "\n".join([*lines, f"No {other}single added edge would make this formula wrong."])

    def result(self) -> RelianceResult:
        kinds = "unidentifiable", "unsettled", "wrong", "undecided"
        edges = {kind: edges_json(getattr(self, kind)) for kind in kinds}
        return RelianceResult(**edges, tried=self.tried, complete=self.complete)

    def to_json(self) -> Json:
        """The edges as plain values."""
        return self.result().to_json()


class _Shadow:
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
    return 20 * (20 + len(graph.nodes) + len(graph.directed) + len(graph.bidirected))


def reliance(problem: Problem, formula: Formula, steps: int | None = None) -> Reliance:
    graph, budget = problem.graph, Budget(checked_steps(steps))
    if isinstance(formula, LinearEstimand):
        return _linear_reliance(problem, formula, budget)
    events = [event for body in bodies(formula) for term in terms(body) for event in flattened(term.events)]
    mentioned = {event.var for event in events}.union(problem.variables)
    # Whether an effect is monotone depends on every path, and not on a projection.
    mentioned.update(graph.nodes if signs(problem.assumptions) else (), *(each.names for each in problem.assumptions))
    # Proxies keep their roles only given the hidden causes that they measure, and the covariates.
    mentioned.update(*(roles.hidden + roles.covariates for roles in proxy_designs(problem).values()))
    shadow, parts = _Shadow(graph, mentioned), graph.parts
    looking = 40 + 4 * len(mentioned)
    solving = 2 * _building(graph) + 300 * size(formula)
    judge = _Judge(problem, formula, shadow, budget)
    verdicts: dict[frozenset[Edge], bool | None] = {frozenset(): True}
    fatal, unsettled, wrong, undecided = [list[Edge]() for _ in range(4)]
    tried, complete = 0, True
    try:
        for edge in _absent(problem, mentioned):
            budget.spend(looking)
            try:
                if (gained := shadow.gains(edge)) not in verdicts:
                    verdicts[gained] = judge.holds(edge, gained)
                if not verdicts[gained]:
                    budget.spend(solving)
                    answer = solve(problem._replace(graph=_with(parts, [edge])), TRIAL_BUDGET, counterexample)
                    if isinstance(answer, Failure) and answer.proven:
                        fatal.append(edge)
                    elif verdicts[gained] is not None:
                        (unsettled if isinstance(answer, Failure) else wrong).append(edge)
                    elif isinstance(answer, Failure) or not _same(answer.formula, formula):
                        undecided.append(edge)
            except (GraphError, QueryError):
                continue  # With this edge, a policy would read its own effect.
            tried += 1
    except SpentError:
        complete = False
    return Reliance(tuple(fatal), (*fatal, *unsettled, *wrong), tuple(undecided), tried, complete, tuple(unsettled))


def _linear_reliance(problem: Problem, estimand: LinearEstimand, budget: Budget) -> Reliance:
    """A formula in covariances is tried in a random linear model of each larger graph."""
    graph, stored, tried, complete = problem.graph, estimand.to_json(), 0, True
    fatal, unsettled, wrong = [list[Edge]() for _ in range(3)]
    try:
        for edge in _absent(problem, set(graph.nodes)):
            budget.spend(10 * len(graph.nodes) ** 3)
            larger = problem._replace(graph=_with(graph.parts, [edge]))
            try:
                require_right(larger, stored)
            except ProofError:
                if isinstance(other := under_linearity(larger, LINEAR_TRIAL), NoLinearFormula):
                    (fatal if other.proven else unsettled).append(edge)
                else:
                    wrong.append(edge)
            tried += 1
    except SpentError:
        complete = False
    return Reliance(tuple(fatal), (*fatal, *unsettled, *wrong), (), tried, complete, tuple(unsettled))


def _absent(problem: Problem, mentioned: set[str]) -> Iterator[Edge]:
    """The edges that could matter and make no cycle, first among the query's variables, then the formula's."""
    graph = problem.graph
    parents, children, siblings = graph.edges.parents, graph.edges.children, graph.edges.siblings
    above = closure(graph.numbers(mentioned), parents)
    heads = above - graph.numbers(graph.population)
    nodes, asked = set(range(len(graph.nodes))), graph.numbers(problem.variables)
    order = [node for node in nearest(problem, problem.outcomes, nodes) if node in asked]
    order += [node for node in nearest(problem, mentioned, nodes) if node not in asked]
    for rank, node in enumerate(order):
        later, earlier = closure([node], children), closure([node], parents)
        for other in order[:rank]:
            a, b = sorted([node, other])
            if a in heads and b in heads and b not in siblings[a]:
                yield Edge(graph.nodes[a], "<->", graph.nodes[b])
            for tail, head, cyclic in (other, node, other in later), (node, other, other in earlier):
                if head in heads and not cyclic and tail not in parents[head]:
                    yield Edge(graph.nodes[tail], "->", graph.nodes[head])


def _same(first: Formula, second: Formula) -> bool:
    return [*map(shape, bodies(first))] == [*map(shape, bodies(second))]


def _model_size(graph: Diagram) -> int:
    return len(graph.nodes) + len(graph.bidirected)


class _Judge:
    """Whether the formula stays right in a larger graph, by the cheapest test that can tell."""

    def __init__(self, problem: Problem, formula: Formula, shadow: _Shadow, budget: Budget) -> None:
        self._problem, self._shadow, self._budget = problem, shadow, budget
        self._sides = Formula(problem.query), formula
        self._size = size(formula)
        self._proof: tuple[Chain, ...] = ()
        if isinstance(own := solve(problem, TRIAL_BUDGET), Solution) and _same(own.formula, formula):
            self._proof = own.proof(problem.graph)
        self._replaying = _building(problem.graph) + 8 * sum(
            size(Formula(step.result)) for chain in self._proof for step in chain.steps
        )

    def holds(self, edge: Edge, gained: Collection[Edge]) -> bool | None:
        """None if no test can tell."""
        self._budget.spend(_building(self._shadow.graph))
        model = projection = _with(self._shadow.graph.parts, gained)
        if self._replays(edge):
            return True
        self._budget.spend(4 * self._size * len(projection.nodes))
        with suppress(NotGaussian):
            equal = Gaussian(projection.nodes, projection.directed, projection.bidirected, 0).equal(*self._sides)
            if not blind_spot(*self._sides) and (equal or not restricting(self._problem.assumptions)):
                return equal
        if len(self._problem.graph.nodes) <= _MODEL_SIZE:
            model = min(projection, _with(self._shadow.hiding.parts, [edge]), key=_model_size)
        return self._holds_in_tables(model)

    def _replays(self, edge: Edge) -> bool:
        if not self._proof:
            return False
        self._budget.spend(self._replaying)
        larger = self._problem._replace(graph=_with(self._problem.graph.parts, [edge]))
        try:
            check_equality(larger, self._sides[1], self._proof)
        except ProofError:
            return False
        return True

    def _holds_in_tables(self, graph: Diagram) -> bool | None:
        """Whether the sides are equal in a random finite model, exactly. None if the model is too large to tell."""
        if (count := _model_size(graph)) > _MODEL_SIZE:
            return None
        exprs = [body for side in self._sides for body in bodies(side)]
        assumptions = self._problem.assumptions
        worlds = spans_worlds(exprs) or bool(signs(assumptions))
        # With two values, counterfactuals obey identities that fail in general, and a random rule is often constant.
        has_policies = any(term.policies for term in terms(self._problem.query))
        values = 3 if worlds or has_policies else 2
        # The widest table of an evaluation grows with the node that has the most causes, and with the hidden ones.
        widest = max(len(a) + len(b) for a, b in zip(graph.edges.parents, graph.edges.siblings, strict=True))
        cells = 512 * values ** (widest + len(graph.bidirected) // 2)
        problem, two_valued = self._problem._replace(graph=graph), declared(assumptions, "binary")
        if of_kind(assumptions, "linear"):
            return None
        for seed in range(_DRAWS if has_policies or signs(assumptions) else 1):
            self._budget.spend(1000 * count + min(cells, values ** (count + 2)))
            drawn = random_network(graph, seed, literals_in(exprs), (values,), worlds, binary=two_valued)
            try:
                if not (network := obeying(drawn, problem, seed)):
                    return None
                if not all(is_complete(network, roles) for roles in proxy_designs(self._problem).values()):
                    return None
                if Exact(network, random_policies(network.domains, seed), PRIME).difference(*self._sides):
                    return False
            except LimitError:
                return None
        return True
