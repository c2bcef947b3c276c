"""What the operations that find or test a set of nodes share: their options, their result and its wording."""

from collections.abc import Callable, Iterable, Iterator
from textwrap import indent
from typing import Annotated, Generic, Literal

from doalg.api.graph import Graph
from doalg.criteria.criterion import Criterion, Nodes, braced
from doalg.criteria.separators import Separators
from doalg.errors import QueryError, listed
from doalg.expr.tree import Expr, Formula, Term, bare
from doalg.expr.walk import free_symbols
from doalg.expr.wire import FormulaJson, dump_formula
from doalg.graph.diagram import Path
from doalg.graph.windows import Window
from doalg.operations import Outcome, Result, Status
from doalg.operations.listings import Limit, Listing, MarkOptions, outcome_of
from doalg.operations.option_values import costs_in
from doalg.operations.parameters import NodeNames, Option
from doalg.problem import Problem
from doalg.records import ABSENT, Record
from doalg.render.display import display, display_formula
from doalg.render.legend import abbreviated
from doalg.render.notation import DEFAULT

Required = Annotated[NodeNames, Option("a node that every set must hold", "require")]
ForbiddenNodes = Annotated[NodeNames, Option("a node that may not be used", "forbid")]
Cost = Annotated[NodeNames, "NODE=NUMBER, for the cheapest set; other nodes cost 1"]
SEPARATOR_KINDS = ("minimal", "all", "one", "smallest", "canonical", "test")


class EffectOptions(MarkOptions):
    """Sets for an effect"""

    treatment: Annotated[NodeNames | None, "a treatment; by default, those marked exposure"] = None
    outcome: Annotated[NodeNames | None, "an outcome; by default, those marked outcome"] = None
    required: Required = ()
    forbidden: ForbiddenNodes = ()
    limit: Limit = 1000


def kind_of(kind: str | None, default: str, given: NodeNames | None, cost: NodeNames = ()) -> str:
    """The kind that is asked for, or that the other arguments imply."""
    if not kind and given is not None:
        kind = "test"
    kind = kind or ("smallest" if cost else default)
    for option, value, needs in (("given", given, "test"), ("cost", cost, "smallest")):
        if value and kind != needs:
            mend = "Use `require` for a node that every set must hold." if option == "given" else "Leave one out."
            raise QueryError(f"`{option}` goes with the kind {needs}, not with {kind}. {mend}", field=option)
    return kind


def one_or_none(found: Nodes | None) -> Iterator[Nodes]:
    return iter([] if found is None else [found])


def separator_search(question: Separators, kind: str, cost: NodeNames) -> tuple[str, Iterator[Nodes]]:
    """A heading with a gap for the sets' name, and the sets."""
    match kind:
        case "minimal":
            return "Minimal {}s", question.minimal_sets()
        case "all":
            return "All {}s", question.all_sets()
        case "canonical":
            return "The canonical {}", one_or_none(question.canonical())
        case "smallest":
            return "A cheapest {}" if cost else "A smallest {}", one_or_none(question.smallest(costs_in(cost)))
    return "A minimal {}", one_or_none(question.find())


class SetsResult(Record):
    """`complete` says that `sets` are all. `estimand` is the formula of the first."""

    status: Literal["found", "none", "unknown", "valid", "invalid"]
    complete: bool
    notes: list[str] | None = None
    reason: str | None = None
    path: Path | None = ABSENT
    sets: list[Nodes]
    estimand: FormulaJson | None = None
    graph: str


class SetAnswers(Generic[Result]):
    """Answers about the sets of one question: each a `noun`, for the `topic`. `notes` go with any set that passes.

    `result` makes the operation's own result from the fields of a `SetsResult`.
    """

    def __init__(
        self,
        question: Criterion,
        noun: str,
        topic: str,
        result: Callable[..., Result],
        formula: Callable[[Nodes], Expr] | None = None,
    ) -> None:
        self.graph, self.question, self.noun, self.topic = question.graph, question, noun, topic
        self.result, self.formula = result, formula
        self.notes: list[str] = []
        if formula and self.graph.population:
            self.notes.append(
                f"The mark on {listed(sorted(self.graph.population))} plays no part here, so the formula is for the "
                "populations pooled. For the target population, ask doalg identify."
            )

    def _outcome(self, sets: list[Nodes], lines: Callable[[], list[str]], **fields: object) -> Outcome[Result]:
        expr = self.formula(sets[0]) if sets and self.formula else None

        def result() -> Result:
            estimand = None if expr is None else dump_formula(Formula(expr, free=tuple(free_symbols(expr))))
            written = self.graph.series if isinstance(self.graph, Window) else self.question.whole or self.graph
            return self.result(**fields, sets=sets, estimand=estimand, graph=Graph(written).text())

        def text() -> list[str]:
            return lines() + ([] if expr is None else self._formula_lines(sets[0], expr))

        return outcome_of(sets, result, text)

    def _formula_lines(self, nodes: Nodes, expr: Expr) -> list[str]:
        formula = Formula(expr, free=tuple(free_symbols(expr)))
        sides = (self.graph.named(side) for side in (self.question.first, self.question.second))
        treatments, outcomes = (tuple(map(bare, names)) for names in sides)
        notation = abbreviated(DEFAULT, Problem(self.graph, Term(outcomes, do=treatments)), [formula])
        if not notation.abbreviate:
            return [f"Formula with {braced(nodes)}: {display(expr)}"]
        return [f"Formula with {braced(nodes)}:", indent(display_formula(formula, None, notation), "  ")]

    def undecided(self, reason: str) -> Outcome[Result]:
        lines = [f"No {self.noun} was found {self.topic}.", reason]
        return self._outcome([], lambda: lines, status="unknown", complete=False, reason=reason)._replace(
            status=Status.UNKNOWN
        )

    def tested(self, nodes: NodeNames) -> Outcome[Result]:
        verdict = self.question.test(nodes)
        sets = [self.graph.in_order(nodes)] if verdict else []
        word, notes = ("valid", self.notes) if verdict else ("invalid", [])
        lines = [f"{word.capitalize()}: {verdict}", *notes]
        return self._outcome(
            sets, lambda: lines, status=word, complete=True, notes=notes, reason=verdict.reason, path=verdict.path
        )

    def listed(self, heading: str, sets: Iterable[Nodes], limit: int) -> Outcome[Result]:
        listing = Listing(sets, limit)
        if not listing.items:
            verdict = self.question.exists()
            lines = [f"There is no {self.noun} {self.topic}.", verdict.reason]
            if self.formula and self.question.whole:
                lines.append("For what the class does say of the effect, ask doalg identify.")
            elif self.formula:
                lines.append("The effect may have another formula: ask doalg identify.")
            return self._outcome(
                [], lambda: lines, status="none", complete=True, reason=verdict.reason, path=verdict.path
            )
        listing.items.sort(key=lambda nodes: (len(nodes), [self.graph.index[name] for name in nodes]))

        def found() -> list[str]:
            title = f"{heading.format(self.noun)} {self.topic}"
            return [*listing.lines(title, lambda nodes: braced(nodes) if nodes else "{} (the empty set)"), *self.notes]

        return self._outcome(listing.items, found, status="found", complete=listing.complete, notes=self.notes)
