"""Which absent edges an estimand leans on: each is added in turn, the nearest first, while the budget lasts."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from doalg.errors import GraphError, QueryError
from doalg.expr.tree import Formula
from doalg.graph.edges import closure
from doalg.limits import Budget, SpentError
from doalg.linear_models.linear_estimand import LinearEstimand
from doalg.problem import Problem
from doalg.records import Json, Record
from doalg.remedies.added_edges import Consequence, EdgeJudge, LinearEdgeJudge
from doalg.remedies.changes import Edge, EdgeJson, edges_json, nearest
from doalg.remedies.options import checked_steps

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


def reliance(problem: Problem, formula: Formula, steps: int | None = None) -> Reliance:
    budget = Budget(checked_steps(steps))
    judge: EdgeJudge | LinearEdgeJudge
    if isinstance(formula, LinearEstimand):
        judge = LinearEdgeJudge(problem, formula, budget)
    else:
        judge = EdgeJudge(problem, formula, budget)
    edges: dict[Consequence, list[Edge]] = defaultdict(list)
    complete = True
    try:
        for edge in _absent(problem, judge.mentioned):
            # With some edges, a policy would read its own effect.
            with suppress(GraphError, QueryError):
                consequence = judge.consequence(edge)
                edges[consequence].append(edge)
    except SpentError:
        complete = False
    return Reliance(
        unidentifiable=tuple(edges["unidentifiable"]),
        wrong=(*edges["unidentifiable"], *edges["unsettled"], *edges["wrong"]),
        undecided=tuple(edges["undecided"]),
        tried=sum(map(len, edges.values())),
        complete=complete,
        unsettled=tuple(edges["unsettled"]),
    )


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
