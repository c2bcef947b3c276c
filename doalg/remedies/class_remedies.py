"""What would make a query identifiable in a class of graphs: edges to orient, or nodes to randomise."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, islice
from typing import ClassVar, Literal

from doalg.api.expressions import Estimand
from doalg.api.posing import Posed
from doalg.errors import listed
from doalg.expr.tree import Term, bare
from doalg.expr.wire import FormulaJson, dump_formula
from doalg.graph.any_member import AnyMember
from doalg.graph.diagram import Names, Pair
from doalg.identification.classwise.class_terms import unavoidable
from doalg.identification.classwise.subclasses import DecidingEdges, deciding_edges
from doalg.identification.failures import Failure
from doalg.identification.solver import solve
from doalg.problem import Problem, Sources
from doalg.records import Json, Record
from doalg.remedies.advice import names, none_found, with_cost
from doalg.remedies.catalogue import Remedies
from doalg.remedies.changes import EdgeJson
from doalg.remedies.options import STEPS
from doalg.render.display import display_formula
from doalg.render.notation import DEFAULT, Notation
from doalg.render.text import name_text

# How many sets of treatments are tried, the smallest first.
_MOST_SETS = 1024


class ListedClassRemedy(Record):
    kind: Literal["orient", "randomise"]
    advice: str
    edges: list[EdgeJson] | None = None
    experiments: tuple[tuple[str, ...], ...] | None = None
    cost: float | None = None
    text: str | None = None
    estimand: FormulaJson | None = None


class ClassRemediesResult(Record):
    orient: list[list[EdgeJson]]
    randomise: list[tuple[tuple[str, ...], ...]]
    remedies: list[ListedClassRemedy]
    proven: dict[str, bool]
    notes: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class ClassRemedy(Posed):
    """One thing to do, which `advice` says in a sentence.

    If its `kind` is "orient", learn the directions of `edges`. If it is "randomise", run `experiments`, at a `cost`. In
    a PDAG there is no `estimand`: it is that of the possibility which the directions turn out to pick.
    """

    kind: Literal["orient", "randomise"]
    advice: str
    problem: Problem
    edges: tuple[Pair, ...] = ()
    experiments: tuple[tuple[str, ...], ...] = ()
    cost: float | None = None
    estimand: Estimand | None = None

    def display(self, notation: Notation = DEFAULT) -> str:
        """The advice, and its estimand if it has one, as plain text."""
        own = notation.on(self.problem.graph)
        lines = display_formula(self.estimand, self.problem.query, own).splitlines() if self.estimand else []
        if self.estimand and self.estimand.formula == self.problem.query:
            lines = ["That gives the query directly."]
        return "\n    ".join([with_cost(self.advice, self.experiments, self.cost), *lines])

    def __repr__(self) -> str:
        return self.display()

    def result(self) -> ListedClassRemedy:
        fields: Json = {"experiments": self.experiments, "cost": self.cost}
        if self.kind == "orient":
            fields = {"edges": _edges_json(self.edges)}
        if self.estimand:
            fields |= {"text": self.estimand.text(), "estimand": dump_formula(self.estimand)}
        return ListedClassRemedy(kind=self.kind, advice=self.advice, **fields)

    def to_json(self) -> Json:
        """The remedy as plain values."""
        return self.result().to_json()


def _edges_json(edges: Sequence[Pair]) -> list[EdgeJson]:
    return [(a, "--", b) for a, b in edges]


@dataclass(frozen=True, repr=False)
class ClassRemedies:
    """The best remedy of each kind, for a class of graphs. Iterating gives them all.

    `costs`, `unsettable` and `budget` are as for `Remedies`. The kinds `measure`, `assume`, `designs`,
    `instruments` and `linear` need one graph, and so are empty.
    """

    problem: Problem
    costs: Mapping[str, float] = field(default_factory=dict, hash=False)
    unsettable: tuple[str, ...] = ()
    budget: int = STEPS
    measure: ClassVar[tuple[()]] = ()
    assume: ClassVar[tuple[()]] = ()
    designs: ClassVar[tuple[()]] = ()
    instruments: ClassVar[tuple[()]] = ()
    linear: ClassVar[tuple[()]] = ()

    def under(
        self,
        *,
        costs: Mapping[str, float] | None = None,
        unsettable: Names | None = None,
        most: int | None = None,
        budget: int | None = None,
    ) -> "ClassRemedies":
        """With other `costs`, `unsettable` nodes or `budget`, as for `Remedies`. `most` makes no difference."""
        settings = Remedies(self.problem, self.costs, self.unsettable, budget=self.budget)
        checked = settings.under(costs=costs, unsettable=unsettable, most=most, budget=budget)
        return ClassRemedies(self.problem, checked.costs, checked.unsettable, checked.budget)

    @property
    def _graph(self) -> AnyMember:
        assert isinstance(self.problem.graph, AnyMember)
        return self.problem.graph

    def _cost(self, nodes: Sequence[str]) -> float:
        return math.fsum(math.inf if name in self.unsettable else self.costs.get(name, 1) for name in nodes)

    @cached_property
    def _deciding(self) -> DecidingEdges:
        return deciding_edges(self._graph.whole, self.problem.query, self.budget)

    @cached_property
    def orient(self) -> tuple[ClassRemedy, ...]:
        """The fewest edges of a PDAG whose directions identify the query, whichever they are."""
        if self._graph.whole.kind != "pdag":
            return ()
        edges = self._deciding.edges
        words = (
            f"Find out the direction of {_undirected(edges)}, and write {'them' if edges[1:] else 'it'} in the graph."
        )
        return (ClassRemedy("orient", words, self.problem, edges),)

    @cached_property
    def _experiment(self) -> tuple[ClassRemedy | None, bool]:
        """The cheapest that was found, and whether none is cheaper."""
        return self._revealing() if self._graph.whole.kind == "pdag" else self._identifying()

    @property
    def randomise(self) -> tuple[ClassRemedy, ...]:
        """The experiments that would identify the query, if any were found."""
        return (self._experiment[0],) if self._experiment[0] else ()

    def _revealing(self) -> tuple[ClassRemedy | None, bool]:
        """Only setting one of its ends tells apart two members that differ in one edge (Hauser and Bühlmann 2012)."""
        edges, fewest = self._deciding
        treatments = [name for name in self.problem.treatments if any(name in edge for edge in edges)]
        covers = []
        for chosen in (treatments, *islice(_subsets(treatments), _MOST_SETS)):
            others = [b if a in treatments else a for a, b in edges if a not in chosen and b not in chosen]
            covers.append(self._graph.in_order([*chosen, *others]))
        nodes, proven = min(covers, key=self._cost), fewest and 2 ** len(treatments) <= _MOST_SETS
        if (cost := self._cost(nodes)) == math.inf:
            return None, proven
        apart = ", each in a study of its own" if nodes[1:] else ""
        words = f"Randomise {names(nodes)}{apart}. That shows the direction of {_undirected(edges)}."
        return ClassRemedy("randomise", words, self.problem, edges, tuple((name,) for name in nodes), cost), proven

    def _identifying(self) -> tuple[ClassRemedy | None, bool]:
        """One experiment on some of the treatments. An action whose edge may be confounded has to be among them."""
        graph = self._graph
        forced = graph.in_order(unavoidable(graph, self.problem.query))
        others = [name for name in self.problem.treatments if name not in forced]
        more = sorted([*islice(_subsets(others), _MOST_SETS), others], key=self._cost)
        for nodes in (graph.in_order([*forced, *chosen]) for chosen in more):
            if nodes and (cost := self._cost(nodes)) < math.inf:
                run = Term(tuple(bare(name) for name in graph.nodes if name not in nodes), (), tuple(map(bare, nodes)))
                at_hand = self.problem.sources.listed or (Term(tuple(map(bare, graph.nodes))),)
                mended = self.problem._replace(sources=Sources((*at_hand, run)))
                if not isinstance(found := solve(mended), Failure):
                    words = f"Randomise {names(nodes)}{' together' if nodes[1:] else ''}."
                    estimand = Estimand.of(found.formula, mended.assumptions)
                    return ClassRemedy("randomise", words, mended, (), (nodes,), cost, estimand), nodes == forced
        return None, self._cost(forced) == math.inf

    @property
    def proven(self) -> dict[str, bool]:
        """For each search, whether it is proved that no better remedy of its kind makes every term identifiable."""
        found = {"randomise": self._experiment[1] and self.problem.sources.observational}
        return {"orient": self._deciding.fewest} | found if self.orient else found

    @property
    def notes(self) -> tuple[str, ...]:
        """What was not found, or not proved."""
        notes, proven = [], self.proven["randomise"]
        if not self.randomise:
            notes.append(none_found(self.problem, "experiment", proven, bool(self.unsettable)))
        if self.orient and not all(self.proven.values()):
            notes.append("The budget ran out: these remedies work, but are not proven the smallest.")
        elif not proven:
            notes.append("Only single experiments on the treatments were tried.")
        return tuple(notes)

    def __iter__(self) -> Iterator[ClassRemedy]:
        return iter((*self.orient, *self.randomise))

    def __len__(self) -> int:
        return len(self.orient) + len(self.randomise)

    def display(self, notation: Notation = DEFAULT) -> str:
        """The remedies as plain text. `print` shows this."""
        return "\n".join([*(remedy.display(notation) for remedy in self), *self.notes])

    def __repr__(self) -> str:
        return self.display()

    def result(self) -> ClassRemediesResult:
        return ClassRemediesResult(
            randomise=[remedy.experiments for remedy in self.randomise],
            orient=[_edges_json(remedy.edges) for remedy in self.orient],
            remedies=[remedy.result() for remedy in self],
            proven=self.proven,
            notes=self.notes,
        )

    def to_json(self) -> Json:
        """The remedies as plain values."""
        return self.result().to_json()


def _subsets(nodes: Sequence[str]) -> Iterator[Sequence[str]]:
    return (chosen for size in range(len(nodes) + 1) for chosen in combinations(nodes, size))


def _undirected(edges: Sequence[Pair]) -> str:
    return listed([f"{name_text(a)} -- {name_text(b)}" for a, b in edges], len(edges))
