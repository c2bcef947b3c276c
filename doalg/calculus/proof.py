"""A proof as plain data, and its JSON form."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, cast

from doalg.errors import ParseError
from doalg.expr.tree import Events, Expr, Term
from doalg.expr.walk import Place
from doalg.expr.wire import EventJson, ExprJson, dump, dump_events, field, items, load, load_events
from doalg.hypotheses import Hypothesis, HypothesisKind
from doalg.records import Json, Record


class SideCondition(NamedTuple):
    """What allows a rule: `first` ⊥ `second` | `given`, without the edges into `cut_into` and out of `cut_out_of`."""

    first: tuple[str, ...]
    second: tuple[str, ...]
    given: tuple[str, ...]
    cut_into: tuple[str, ...]
    cut_out_of: tuple[str, ...]


class Use(NamedTuple):
    """A place, `at`, where a step applies its rule, with the `args` and the `lemma` for that place."""

    at: Place
    args: tuple[Events, ...] = ()
    lemma: int | None = None


class Step(NamedTuple):
    """One rewrite by a `rule`, at the place `at` of the line before, that gives the line `result`.

    - "rule 1", "rule 2" and "rule 3" turn the term `before` into `after`, by `independence`.
    - "probability" applies `law` to `args`, which are lists of events.
    - "counterfactual" applies `law` likewise.
    - "assumption" applies `law` likewise, under the hypotheses that it `cites`.
    - "lemma" replaces the start of chain number `lemma` by its end; `args` holds one list, its symbols here.

    A step may apply its rule at the places `also` too, all at once. If its `law` is "linearity", `result` need only be
    the line that it gives once both are multiplied out; under "probability" that law rewrites nothing else. So it is
    with "Bayes' rule" and "cancellation", once both are written in joint probabilities. A step that goes `backwards` is
    checked from `result`, where `at` then points, to the line before.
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
    also: tuple[Use, ...] = ()
    cites: tuple[Hypothesis, ...] = ()

    @property
    def uses(self) -> tuple[Use, ...]:
        """Every place where it applies its rule: `at`, and then `also`."""
        return (Use(self.at, self.args, self.lemma), *self.also)


class Chain(NamedTuple):
    """A line, `start`, and the `steps` that rewrite it. A proof's last chain starts at the query."""

    start: Expr
    steps: tuple[Step, ...]

    @property
    def end(self) -> Expr:
        """The last line."""
        return self.steps[-1].result if self.steps else self.start

    def rewrites(self) -> Iterator[tuple[Expr, Step]]:
        """Each step, after the line that it rewrites."""
        return zip((self.start, *(step.result for step in self.steps)), self.steps, strict=False)


def cited_in(chains: Iterable[Chain]) -> set[Hypothesis]:
    return {hypothesis for chain in chains for step in chain.steps for hypothesis in step.cites}


class UseResult(Record):
    at: Place
    lemma: int | None = None
    args: list[EventJson] | list[list[EventJson]]


class StepResult(Record):
    """`latex` is the line `result`, and `reason` says why it follows, both for math mode."""

    rule: Literal["rule 1", "rule 2", "rule 3", "probability", "counterfactual", "assumption", "lemma"]
    at: Place
    lemma: int | None = None
    before: ExprJson | None = None
    after: ExprJson | None = None
    independence: SideCondition | None = None
    law: str | None = None
    args: list[EventJson] | list[list[EventJson]] | None = None
    also: list[UseResult] | None = None
    cites: tuple[Hypothesis, ...] | None = None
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
        fields |= _use_fields(step.uses[0]) | {"law": step.law or None}
    elif step.before and step.after and step.independence:
        fields |= {"before": dump(step.before), "after": dump(step.after), "independence": step.independence}
    else:
        fields |= {"law": step.law} | _use_fields(step.uses[0])
    if step.cites:
        fields["cites"] = step.cites
    if step.also:
        fields["also"] = [UseResult(**_use_fields(use)) for use in step.also]
    return StepResult(**fields, backwards=step.backwards, result=dump(step.result), latex=latex, reason=reason)


def _use_fields(use: Use) -> Json:
    if use.lemma is not None:
        return {"at": use.at, "lemma": use.lemma, "args": dump_events(use.args[0])}
    return {"at": use.at, "args": [dump_events(events) for events in use.args]}


def load_proof(nodes: list[object]) -> tuple[Chain, ...]:
    return tuple(
        Chain(load(field(node, "start", dict)), tuple(map(_load_step, field(node, "steps", list)))) for node in nodes
    )


def _load_use(node: object, rule: str) -> Use:
    place = items(node, "at", int)
    if rule == "lemma":
        return Use(place, (load_events(field(node, "args", list)),), field(node, "lemma", int))
    return Use(place, tuple(map(load_events, field(node, "args", list, []))))


def _load_cited(node: object) -> Hypothesis:
    """One of an unknown kind is no hypothesis of the problem, so the kernel refuses it."""
    kind = cast(HypothesisKind, field(node, "kind", str))
    return Hypothesis(kind, *(items(node, key, str) for key in Hypothesis._fields[1:]))


def _load_step(node: object) -> Step:
    rule = field(node, "rule", str)
    first, *others = (_load_use(each, rule) for each in (node, *field(node, "also", list, [])))
    step = Step(rule, first.at, load(field(node, "result", dict)), args=first.args, lemma=first.lemma)
    step = step._replace(backwards=field(node, "backwards", bool, False), also=tuple(others))
    if not rule.startswith("rule "):
        return step._replace(
            law=field(node, "law", str, ""), cites=tuple(map(_load_cited, field(node, "cites", list, [])))
        )
    before, after = load(field(node, "before", dict)), load(field(node, "after", dict))
    if not (isinstance(before, Term) and isinstance(after, Term)):
        raise ParseError('"before" and "after" must each be a single term.')
    names = [items(field(node, "independence", dict), key, str) for key in SideCondition._fields]
    return step._replace(before=before, after=after, independence=SideCondition(*names))
