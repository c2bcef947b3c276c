"""What would make a query identifiable."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, zip_longest
from numbers import Real
from typing import Literal, NamedTuple, cast

from doalg.api.expressions import Estimand
from doalg.api.posing import Posed
from doalg.criteria.instruments import Instrument
from doalg.errors import QueryError, listed
from doalg.expr.linear_wire import LinearEstimandJson
from doalg.expr.tree import Formula
from doalg.expr.walk import shape
from doalg.expr.wire import FormulaJson
from doalg.graph.diagram import Names
from doalg.problem import Problem
from doalg.records import Json, Record
from doalg.remedies.advice import NEEDLESS, advice, none_found, removes_effect, wald_advice, wald_assumptions, with_cost
from doalg.remedies.changes import Change, Edge, EdgeJson, attempt, changed, edges_json
from doalg.remedies.cheapest import Found
from doalg.remedies.options import STEPS, Options, checked_steps
from doalg.remedies.proposals import by_linearity, proposals
from doalg.remedies.wald import has_instrument_form, tries_covariates, wald_estimands
from doalg.render.legend import abbreviated
from doalg.render.notation import DEFAULT, Notation
from doalg.render.text import text

MOST = 5
_SHOWN_LINES = 6
# No sum of such costs overflows.
_DEAREST = 1e100
_ONLY_LIKELY = (
    "For this kind of problem only likely remedies were tried. Each works, but none is proven the smallest or cheapest."
)
_NO_INSTRUMENTS = (
    "Instruments were not searched for: they need one treatment, one outcome, and no conditions, thresholds, "
    "policies or other populations."
)
_NO_EXPERIMENTS = "Every experiment is at hand already, so none was searched for."
_NO_COVARIATES = "Instruments that need covariates were not searched for. A larger budget would do that."


RemedyKind = Literal["measure", "randomise", "assume", "instrument", "design", "linear"]


class RemedyNote(NamedTuple):
    """A note on the search for remedies: its `kind`, and its `text`."""

    kind: Literal["not searched", "none found", "not proven best", "more to list"]
    text: str


class ListedRemedy(Record):
    kind: RemedyKind
    advice: str
    nodes: tuple[str, ...] | None = None
    causes: list[EdgeJson] | None = None
    experiments: tuple[tuple[str, ...], ...] | None = None
    cost: float | None = None
    edges: list[EdgeJson] | None = None
    given: tuple[str, ...] | None = None
    assumptions: tuple[str, ...] | None = None
    query: str | None = None
    assume: tuple[str, ...] | None = None
    text: str
    estimand: FormulaJson | LinearEstimandJson


class RemediesResult(Record):
    measure: list[tuple[str, ...]]
    randomise: list[tuple[tuple[str, ...], ...]]
    assume: list[list[EdgeJson]] | None = None
    instruments: list[Instrument] | None = None
    remedies: list[ListedRemedy] | None = None
    proven: dict[str, bool] | None = None
    notes: tuple[str, ...] | None = None


@dataclass(frozen=True, repr=False)
class Remedy(Posed):
    """One thing to do. Its `graph`, `query`, `data` and `assume` are those of the problem once it is done.

    Attributes:
        kind: "design" adds to `assume`, and may change the query. "linear" assumes linearity.
        advice: The remedy in a sentence.
        estimand: The estimand that it gives. For an instrument this is the Wald ratio.
        nodes: The nodes to measure, or the instrument.
        causes: The bidirected edges whose hidden causes are to be measured.
        experiments: For each experiment, the nodes that it randomises.
        edges: The edges to assume absent.
        given: The covariates of an instrument.
        cost: The cost of the experiments.
        assumptions: For an instrument, the assumptions of which any one makes the Wald ratio an effect.
    """

    kind: RemedyKind
    advice: str
    estimand: Estimand
    problem: Problem
    nodes: tuple[str, ...] = ()
    causes: tuple[Edge, ...] = ()
    experiments: tuple[tuple[str, ...], ...] = ()
    edges: tuple[Edge, ...] = ()
    given: tuple[str, ...] = ()
    cost: float | None = None
    assumptions: tuple[str, ...] = ()

    def display(self, notation: Notation = DEFAULT) -> str:
        """The advice and its estimand as plain text."""
        query = None if self.kind == "instrument" else self.query
        own = abbreviated(notation.on(self.problem.graph), self.problem, [self.estimand])
        lines = self.estimand.equation(query, own).splitlines()
        if query and shape(query) == shape(self.estimand.formula):
            lines = ["That gives the query directly."]
        if len(lines) > _SHOWN_LINES:
            lines[_SHOWN_LINES - 1 :] = [f"… and {len(lines) - _SHOWN_LINES + 1} more lines, which the JSON form has"]
        return "\n    ".join(
            [
                with_cost(self.advice, self.experiments, self.cost),
                *lines,
                *(f"With {words}." for words in self.assumptions),
            ]
        )

    def __repr__(self) -> str:
        return self.display()

    def result(self) -> ListedRemedy:
        fields: dict[str, Json] = {
            "measure": {"nodes": self.nodes, "causes": edges_json(self.causes)},
            "randomise": {"experiments": self.experiments, "cost": self.cost},
            "assume": {"edges": edges_json(self.edges)},
            "instrument": {"nodes": self.nodes, "given": self.given, "assumptions": self.assumptions},
            "design": {"query": text(self.query), "assume": self.assume},
            "linear": {"assume": self.assume},
        }
        formula: Json = {"text": self.estimand.text(), "estimand": self.estimand.dumped()}
        return ListedRemedy(kind=self.kind, advice=self.advice, **fields[self.kind], **formula)

    def to_json(self) -> Json:
        """The remedy as plain values."""
        return self.result().to_json()


@dataclass(frozen=True, repr=False)
class Remedies:
    """The changes that would give a query an estimand. Each kind is searched for on first use, and listed best first.

    Iterating gives the best of each kind, then the second best, and so on. `costs`, `unsettable`, `most` and `budget`
    are the settings of the search, which `under` changes.
    """

    problem: Problem
    costs: Mapping[str, float] = field(default_factory=dict, hash=False)
    unsettable: tuple[str, ...] = ()
    most: int = MOST
    budget: int = STEPS

    def under(
        self,
        *,
        costs: Mapping[str, float] | None = None,
        unsettable: Names | None = None,
        most: int | None = None,
        budget: int | None = None,
    ) -> "Remedies":
        """The same problem's remedies, with other settings. A setting that is not given stays as it is.

        Args:
            costs: What it costs to set each node in an experiment. An unlisted node costs 1.
            unsettable: The nodes that no experiment can set.
            most: How many remedies of each kind to list.
            budget: The steps that each search may take.
        """
        if not isinstance(costs, Mapping | None):
            raise QueryError(f'The costs are {costs!r:.40}. Give one for each node that matters, as in {{"X": 9}}.')
        graph, prices = self.problem.graph, dict(self.costs if costs is None else costs)
        graph.numbers(prices)
        for name, cost in prices.items():
            if not isinstance(cost, Real) or not 0 <= cost <= _DEAREST:
                raise QueryError(
                    f"The cost of {name} is {cost!r:.40}. Give a finite number, 0 or more and at most {_DEAREST:g}, "
                    f"or list {name} as unsettable.",
                    "cost",
                )
        most = self.most if most is None else most
        if not isinstance(most, int) or most < 1:
            raise QueryError(f"`most` is {most!r:.40}. Give how many remedies of each kind to list, 1 or more.", "most")
        fixed = self.unsettable if unsettable is None else graph.in_order(unsettable)
        return Remedies(self.problem, prices, fixed, most, self.budget if budget is None else checked_steps(budget))

    @cached_property
    def _options(self) -> Options:
        return Options(self.problem, self.most, self.budget)

    @cached_property
    def _measure(self) -> Found[Remedy]:
        return self._confirmed("measure", self._options.measure())

    @cached_property
    def _randomise(self) -> Found[Remedy]:
        return self._confirmed("randomise", self._options.randomise(self.costs, self.unsettable))

    @cached_property
    def _assume(self) -> Found[Remedy]:
        found = self._options.assume()
        found.options.sort(key=lambda change: removes_effect(self.problem, change))
        return self._confirmed("assume", found)

    def _confirmed(self, kind: RemedyKind, found: Found[Change]) -> Found[Remedy]:
        confirmed = []
        for change in found.options[: self.most]:
            mended = changed(self.problem, change)
            if isinstance(formula := attempt(mended), Formula):
                prices = [self.costs.get(name, 1) for nodes in change.experiments for name in nodes]
                cost = math.fsum(prices) if change.experiments else None
                words = advice(self.problem, change)
                confirmed.append(
                    Remedy(kind, words, Estimand.of(formula, mended.assumptions), mended, *change, cost=cost)
                )
        return Found(confirmed, found.proven and len(confirmed) == len(found.options[: self.most]), found.more)

    @property
    def measure(self) -> tuple[Remedy, ...]:
        """The minimal sets of variables that it would do to measure."""
        return tuple(self._measure.options)

    @property
    def randomise(self) -> tuple[Remedy, ...]:
        """The cheapest set of experiments that would do, and then other single experiments."""
        return tuple(self._randomise.options)

    @property
    def assume(self) -> tuple[Remedy, ...]:
        """The minimal sets of edges whose absence would do."""
        return tuple(self._assume.options)

    @cached_property
    def instruments(self) -> tuple[Remedy, ...]:
        """The instruments, each with its covariates and its Wald ratio."""
        return tuple(
            Remedy(
                "instrument",
                wald_advice(wald),
                Estimand.of(wald.formula),
                self.problem,
                nodes=(wald.instrument.node,),
                given=wald.instrument.given,
                assumptions=wald_assumptions(wald),
            )
            for wald in wald_estimands(self.problem, self.most, self.budget)
        )

    @cached_property
    def designs(self) -> tuple[Remedy, ...]:
        """Assumptions beyond the graph, such as monotonicity or parallel trends."""
        found = islice(proposals(self.problem), self.most)
        return tuple(
            Remedy("design", advice, Estimand.of(formula, mended.assumptions), mended)
            for advice, mended, formula in found
        )

    @cached_property
    def linear(self) -> tuple[Remedy, ...]:
        """Linearity, with its formula in covariances, if that would do."""
        found = () if self._options.needless else by_linearity(self.problem)
        return tuple(Remedy("linear", advice, cast(Estimand, formula), mended) for advice, mended, formula in found)

    @property
    def _searches(self) -> dict[str, Found[Remedy]]:
        return {"measure": self._measure, "randomise": self._randomise, "assume": self._assume}

    @property
    def proven(self) -> dict[str, bool]:
        """For each search, whether it is proved that no better remedy of its kind is left out."""
        return {kind: found.proven and self._options.exact for kind, found in self._searches.items()}

    @property
    def notes(self) -> tuple[str, ...]:
        """What was not searched, not found or not proved."""
        return tuple(note.text for note in self.remarks)

    @property
    def remarks(self) -> tuple[RemedyNote, ...]:
        """The notes, each with its kind."""
        if self._options.needless:
            return (RemedyNote("not searched", NEEDLESS),)
        notes = []
        exact = self._options.exact
        things = {"measure": "measurement", "randomise": "set of experiments", "assume": "removal of edges"}
        for kind, found in self._searches.items():
            if kind == "randomise" and self.problem.sources.all_experiments:
                notes.append(RemedyNote("not searched", _NO_EXPERIMENTS))
            elif not found.options:
                words = none_found(
                    self.problem, things[kind], self.proven[kind], kind == "randomise" and bool(self.unsettable)
                )
                notes.append(RemedyNote("none found", words))
            elif exact and not found.proven:
                best = "cheapest" if kind == "randomise" else "smallest"
                words = f"The budget ran out: the {things[kind]} works, but is not proven {best}."
                notes.append(RemedyNote("not proven best", words))
        if not exact:
            notes.append(RemedyNote("not proven best", _ONLY_LIKELY))
        if full := [kind for kind, found in self._searches.items() if found.more and len(found.options) >= self.most]:
            words = f"There may be more ways to {listed(full)}. Raise `most` to see them."
            notes.append(RemedyNote("more to list", words))
        if not has_instrument_form(self.problem):
            notes.append(RemedyNote("not searched", _NO_INSTRUMENTS))
        elif not tries_covariates(self.problem.graph, self.budget):
            notes.append(RemedyNote("not searched", _NO_COVARIATES))
        return tuple(notes)

    @property
    def _by_kind(self) -> tuple[tuple[Remedy, ...], ...]:
        return self.measure, self.randomise, self.instruments, self.designs, self.linear, self.assume

    def __iter__(self) -> Iterator[Remedy]:
        """The best of each kind, then the second best, and so on. Getting data goes before assuming."""
        return (remedy for rank in zip_longest(*self._by_kind) for remedy in rank if remedy)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def display(self, notation: Notation = DEFAULT) -> str:
        """The remedies and their estimands as plain text. `print` shows this."""
        blocks = ["\n".join(remedy.display(notation) for remedy in kind) for kind in self._by_kind]
        return "\n\n".join(filter(None, [*blocks, "\n".join(self.notes)]))

    def __repr__(self) -> str:
        return self.display()

    def result(self) -> RemediesResult:
        return RemediesResult(
            measure=[remedy.nodes for remedy in self.measure if not remedy.causes],
            randomise=[remedy.experiments for remedy in self.randomise],
            assume=[edges_json(remedy.edges) for remedy in self.assume],
            instruments=[Instrument(remedy.nodes[0], remedy.given) for remedy in self.instruments],
            remedies=[remedy.result() for remedy in self],
            proven=self.proven,
            notes=self.notes,
        )

    def to_json(self) -> Json:
        """The remedies as plain values."""
        return self.result().to_json()
