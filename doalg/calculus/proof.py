"""A proof as plain data, and its JSON form."""

from typing import Literal, NamedTuple

from doalg.errors import ParseError
from doalg.expr.tree import Events, Expr, Term
from doalg.expr.walk import Place
from doalg.expr.wire import EventJson, ExprJson, dump, dump_events, field, load, load_events
from doalg.records import Json, Record


class SideCondition(NamedTuple):
    """`first` ⊥ `second` | `given`, in the graph with the edges into and out of these nodes cut."""

    first: tuple[str, ...]
    second: tuple[str, ...]
    given: tuple[str, ...]
    cut_into: tuple[str, ...]
    cut_out_of: tuple[str, ...]


class Step(NamedTuple):
    """One rewrite, at the place `at` of the line before, that gives the line `result`.

    - "rule 1", "rule 2" and "rule 3" turn the term `before` into `after`, by `independence`.
    - "probability" applies `law` to `args`, which are lists of events.
    - "counterfactual" applies `law` likewise.
    - "lemma" replaces the start of chain number `lemma` by its end; `args` holds one list, its symbols here.

    A step that goes `backwards` is checked from `result`, where `at` then points, to the line before.
    """

    rule: str
    at: Place
    result: Expr
    law: str = ""
    args: tuple[Events, ...] = ()
    before: Term | None = None
    after: Term | None = None
    independence: SideCondition | None = None
    lemma: int | None = None
    backwards: bool = False


class Chain(NamedTuple):
    """Equal lines. A proof's last chain starts at the query; those before it are lemmas."""

    start: Expr
    steps: tuple[Step, ...]

    @property
    def end(self) -> Expr:
        return self.steps[-1].result if self.steps else self.start


class StepResult(Record):
    """`latex` is the line `result`, and `reason` says why it follows, both for math mode."""

    rule: Literal["rule 1", "rule 2", "rule 3", "probability", "counterfactual", "lemma"]
    at: Place
    lemma: int | None = None
    before: ExprJson | None = None
    after: ExprJson | None = None
    independence: SideCondition | None = None
    law: str | None = None
    args: list[EventJson] | list[list[EventJson]] | None = None
    backwards: bool = False
    result: ExprJson
    latex: str | None = None
    reason: str | None = None


class ChainResult(Record):
    """`latex` is the line `start`, for math mode."""

    start: ExprJson
    steps: list[StepResult]
    latex: str | None = None


def step_result(step: Step, latex: str | None = None, reason: str | None = None) -> StepResult:
    fields: Json = {"rule": step.rule, "at": step.at}
    if step.lemma is not None:
        fields |= {"lemma": step.lemma, "args": dump_events(step.args[0])}
    elif step.before and step.after and step.independence:
        fields |= {"before": dump(step.before), "after": dump(step.after), "independence": step.independence}
    else:
        fields |= {"law": step.law, "args": [dump_events(events) for events in step.args]}
    return StepResult(**fields, backwards=step.backwards, result=dump(step.result), latex=latex, reason=reason)


def load_proof(nodes: list[object]) -> tuple[Chain, ...]:
    return tuple(
        Chain(load(field(node, "start", dict)), tuple(map(_load_step, field(node, "steps", list)))) for node in nodes
    )


def _load_step(node: object) -> Step:
    place = tuple(field({"at": i}, "at", int) for i in field(node, "at", list))
    step = Step(field(node, "rule", str), place, load(field(node, "result", dict)))
    step = step._replace(backwards=field(node, "backwards", bool, False))
    if step.rule == "lemma":
        return step._replace(lemma=field(node, "lemma", int), args=(load_events(field(node, "args", list)),))
    if not step.rule.startswith("rule "):
        args = tuple(map(load_events, field(node, "args", list, [])))
        return step._replace(law=field(node, "law", str, ""), args=args)
    before, after = load(field(node, "before", dict)), load(field(node, "after", dict))
    if not (isinstance(before, Term) and isinstance(after, Term)):
        raise ParseError('"before" and "after" must each be a single term.')
    sets = {name: field(field(node, "independence", dict), name, list) for name in SideCondition._fields}
    names = [tuple(field({key: name}, key, str) for name in nodes) for key, nodes in sets.items()]
    return step._replace(before=before, after=after, independence=SideCondition(*names))
