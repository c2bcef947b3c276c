"""A counterexample as users get it: two models, their JSON form, and their account in words."""

import re
from collections.abc import Container, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from doalg.counterexamples.idle import active_part
from doalg.counterexamples.result import CounterexampleResult
from doalg.errors import ParseError, listed
from doalg.expr import wire
from doalg.expr.tree import Event, Expr, Literal, Term
from doalg.expr.walk import map_terms, terms
from doalg.graph.diagram import Diagram, natural
from doalg.hypotheses import declared, restricting
from doalg.problem import Problem
from doalg.records import Json
from doalg.render.text import hypothesis_text, literal_text
from doalg.scm.model import reads
from doalg.scm.writing import load_model, model_name
from doalg.syntax.models import parse_equation

if TYPE_CHECKING:
    from doalg.scm.public import SCM

_CONSTANT = re.compile(r"[-0-9/]+|'[^']*'")
_READING = [
    (re.compile(r"]\["), "The table [p, q][V] gives p if V is 0, and q if V is 1. A further index picks within that."),
    (
        re.compile(r"[]}]{2}\[(Bernoulli|Categorical)"),
        "A drawn index picks a way of responding, for all worlds at once.",
    ),
]
_FRACTION = re.compile(r"-?[0-9]{1,4000}(/[1-9][0-9]{0,3999})?")


@dataclass(frozen=True, repr=False)
class Counterexample:
    """Two models of the graph that agree on all the data at hand, and differ on the query.

    Attributes:
        definitions: The two models in their JSON form.
        at: The values of the query's symbols at which they differ.
        values: The query's exact value in each model.
    """

    definitions: tuple[Json, Json]
    at: Mapping[str, Literal]
    values: tuple[Fraction, Fraction]
    problem: Problem | None = field(default=None, compare=False)

    @cached_property
    def models(self) -> "tuple[SCM, SCM]":
        """The two models. Each gives every combination of values a positive probability."""
        from doalg.scm.public import SCM

        return SCM.from_json(self.definitions[0]), SCM.from_json(self.definitions[1])

    @cached_property
    def part(self) -> Diagram:
        """The edges that either model uses, and the nodes that are not idle."""
        return active_part([load_model(definition) for definition in self.definitions])

    def result(self) -> CounterexampleResult:
        return CounterexampleResult(models=deepcopy(self.definitions), at=dict(self.at), values=self.values)

    def to_json(self) -> Json:
        """The counterexample as plain values."""
        return self.result().to_json()

    @classmethod
    def from_json(cls, node: object) -> Self:
        """Read the `node` that `to_json` wrote. This does not check it: `doalg.check` does, given the whole answer."""
        models, values = wire.field(node, "models", list), wire.field(node, "values", list)
        at = wire.field(node, "at", dict)
        if len(models) != 2 or len(values) != 2:
            raise ParseError('A counterexample holds two "models" and two "values".')
        for model in models:
            wire.field(model, "equations", dict), wire.field(model, "noise", dict, {})
        wire.load_events([{"var": name, "value": value} for name, value in at.items()])
        return cls(tuple(models), at, (_fraction(values[0]), _fraction(values[1])))

    @property
    def account(self) -> str:
        """How the two models differ, in a sentence."""
        one, other = (model["equations"] for model in self.definitions)
        changed = [name for name in one if one[name] != other.get(name)]

        def causes(equations: Mapping[str, str], name: str) -> set[str]:
            return set(reads(parse_equation(equations.get(name, "0"))))

        def account(own: Mapping[str, str], rival: Mapping[str, str]) -> str:
            responses = []
            for name in changed:
                extra = causes(own, name) - causes(rival, name)
                words = [model_name(cause) for cause in own if cause in extra]
                words += [f"the hidden {cause}" for cause in sorted(extra - own.keys(), key=natural)]
                if words:
                    responses.append(f"{model_name(name)} responds to {listed(words)}")
            return listed(responses, 4)

        sides = {"first": account(one, other), "second": account(other, one)}
        told = [f"only in the {which} {words}" for which, words in sides.items() if words]
        how = ", and ".join(told) or f"they make {listed(map(model_name, changed)) or 'their noise'} in different ways"
        return f"The data cannot tell two models apart, though {how}."

    def __str__(self) -> str:
        one, other = (model["equations"] for model in self.definitions)
        idle = {name: None for name, text in one.items() if text == other.get(name) and _CONSTANT.fullmatch(text)}
        first, second = (_lines(model, idle) for model in self.definitions)
        shared = set(first) & set(second)
        # A variable that is left out has but one value.
        place = ", ".join(f"{name}={literal_text(value)}" for name, value in self.at.items() if name not in idle)
        heading = "Two strictly positive models that agree on every distribution at hand."
        if not self.problem or self.problem.sources.observational:
            heading = "Two models with the same, strictly positive, observed law."
        parts = {
            "In both:": [line for line in first if line in shared],
            "In the first:": [line for line in first if line not in shared],
            "In the second:": [line for line in second if line not in shared],
        }
        lines = [self.account, heading]
        for title, equations in parts.items():
            if equations:
                lines += [title, *(f"  {line}" for line in equations)]
        lines[1:3] = [" ".join(lines[1:3])]
        verdict = "the query is {} in the first and {} in the second.".format(*self.values)
        lines.append(f"Yet at {place} {verdict}" if place else f"Yet {verdict}")
        lines += _provisos(self.problem) if self.problem else ()
        written = "\n".join([*first, *second])
        lines += [note for sign, note in _READING if sign.search(written)]
        if idle:
            names = listed(map(model_name, idle))
            lines.append(f"Left out for playing no part: {names}. Each is constant; an independent coin would also do.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Counterexample: {listed(map(str, self.values))}>"


def _provisos(problem: Problem) -> Iterator[str]:
    if names := dict.fromkeys(policy.name for term in terms(problem.query) for policy in term.policies):
        yield f"Here {listed(names)} always {'take' if len(names) > 1 else 'takes'} the same action, as a policy may."
    if obeyed := restricting(problem.assumptions):
        yield f"Both models obey {listed(map(hypothesis_text, obeyed))}."
    if dense := sorted(declared(problem.assumptions, "continuous")):
        yield f"A little noise, which its effects round away, gives a density to each of: {listed(dense)}."


def _fraction(text: object) -> Fraction:
    if not (isinstance(text, str) and _FRACTION.fullmatch(text)):
        raise ParseError(f'A value is written as "3" or "-1/2", not as {text!r:.40}.')
    return Fraction(text)


def _lines(model: Json, skipped: Container[str]) -> list[str]:
    def law(chances: Any) -> str:
        if not isinstance(chances, list):
            return str(chances)
        return f"Bernoulli({chances[1]})" if len(chances) == 2 else f"Categorical({', '.join(map(str, chances))})"

    noise = [f"{model_name(name)} ~ {law(chances)}" for name, chances in model.get("noise", {}).items()]
    marks = dict.fromkeys(model.get("latent", ()), "latent ")
    equations = {name: text for name, text in model["equations"].items() if name not in skipped}
    return noise + [f"{marks.get(name, '')}{model_name(name)} := {text}" for name, text in equations.items()]


def with_fixed_actions(query: Expr) -> Expr:
    """With each policy as an action, at a symbol of its name. A formula for all policies would serve that one."""

    def fixed(term: Term) -> Term:
        return term._replace(do=term.do + tuple(Event(each.of.var, each.name) for each in term.policies), policies=())

    return map_terms(query, fixed)
