"""Is the formula in my draft right?"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from numbers import Integral
from typing import Any, Literal, NamedTuple

from doalg.api.arguments import keyed
from doalg.api.assuming import Assumed, read_hypotheses, require_values, with_assumptions
from doalg.api.class_posing import require_plain, with_actions
from doalg.api.expressions import Estimand, as_expr
from doalg.api.graph import written_graph
from doalg.api.posing import DataSource, Posed, sources_in
from doalg.api.proofs import Proof
from doalg.api.reader import read_claim
from doalg.api.series_posing import compares_periods, require_one_sample
from doalg.api.series_reading import window_for
from doalg.calculus import kernel
from doalg.calculus.proof import ChainResult, cited_in
from doalg.errors import QueryError, about, listed
from doalg.expr import wire
from doalg.expr.tree import Expr, Formula, Term
from doalg.expr.walk import bodies, events_in, free_symbols, map_terms, terms
from doalg.graph.any_member import AnyMember, any_member
from doalg.graph.classes import WrittenGraph
from doalg.graph.diagram import Diagram
from doalg.graph.lags import LaggedGraph
from doalg.graph.windows import Window
from doalg.hypotheses import of_kind
from doalg.identification.binding import bind
from doalg.problem import Problem
from doalg.records import Json, Record, plain
from doalg.render.display import display, display_formula
from doalg.render.subscripts import as_intervention, in_one_world
from doalg.render.text import hypothesis_text, literal_text, name_text, text
from doalg.scm.completeness import proxy_designs
from doalg.scm.public import SCM
from doalg.scm.values import literal_of
from doalg.scm.writing import model_lines
from doalg.verification.claims import prove_claim, under_assumptions
from doalg.verification.doubts import doubt_text
from doalg.verification.trials import Agreement, Rule, Trials, Undecided


class Equality(Proof):
    """A checked proof whose last line need not be in the data at hand."""

    def __post_init__(self) -> None:
        kernel.check_equality(self.problem, self.estimand, self.chains)


class PolicyRow(NamedTuple):
    reads: list[float | str]
    sets: str


class VerifyResult(Record):
    """`text` is the formula as it was read. A refutation has `model` to `policies`."""

    version: int
    status: Literal["proved", "agrees", "refuted", "undecided"]
    graph: str
    query: str
    text: str
    unavailable: list[str]
    notes: tuple[str, ...]
    proof: list[ChainResult] | None = None
    trials: int | None = None
    reason: str | None = None
    model: Json | None = None
    at: dict[str, float | str] | None = None
    values: tuple[Fraction, Fraction | None] | None = None
    policies: dict[str, list[PolicyRow]] | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Verification(Posed):
    """What became of a claim. It counts as true if it is proved or agrees.

    Attributes:
        status: "agrees" means that the sides are exactly equal in some random models, which is no proof.
        formula: The claim's right side, as it was read.
        unavailable: The formula's terms that the data do not give.
        proof: If it is proved, the proof, which the kernel has checked.
        trials: If it agrees, in how many models. Some of them use every edge.
        reason: If it is undecided, why.
        model: If it is refuted, the model in which the sides differ.
        at: The values of the symbols at which they differ.
        policies: The policies under which they differ, each as a table that can also be called.
        values: The query's value there, and the formula's, which is None if it is undefined.
        notes: Remarks on the claim.
    """

    status: Literal["proved", "agrees", "refuted", "undecided"]
    problem: Problem
    formula: Estimand
    unavailable: tuple[Term, ...]
    proof: Proof | None = None
    trials: int = 0
    reason: str = ""
    model: SCM | None = None
    at: Mapping[str, Any] = field(default_factory=dict)
    policies: Mapping[str, Rule] = field(default_factory=dict)
    values: tuple[Fraction, Fraction | None] | None = None
    notes: tuple[str, ...] = ()
    _constant: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return self.status in ("proved", "agrees")

    @property
    def summary(self) -> str:
        """The verdict in a sentence."""
        if self.proof:
            return f"Proved, in {_counted(len(self.proof.steps), 'step')} that the kernel checked."
        if self.reason:
            return f"Undecided. {self.reason}"
        if not self.values:
            return f"Agrees exactly on {_counted(self.trials, 'random model')}. That is not a proof."
        place = [f"{name}={literal_text(value)}" for name, value in self.at.items() if name not in self._constant]
        at = f", at {', '.join(place)}," if place else ""
        query, formula = map(_number, self.values)
        return f"Refuted. In this model{at} the query is {query} but the formula is {formula}."

    def __str__(self) -> str:
        shown = replace(self.formula, any_value=()) if self.model else self.formula
        lines = [display_formula(shown, self.query), self.summary]
        if self.model:
            equations = model_lines(self.model._model).items()
            lines += [f"  {line}" for name, line in equations if name not in self._constant]
        lines += [
            f"  # {name}({', '.join(map(str, row))}) = {_choice(entry)}"
            for name, rule in self.policies.items()
            for row, entry in rule.items()
        ]
        return "\n".join([*lines, *self.notes])

    def __repr__(self) -> str:
        return f"<Verdict: {self.status}>"

    def result(self, certificate: bool = False) -> VerifyResult:
        result = partial(
            VerifyResult,
            version=wire.VERSION,
            status=self.status,
            graph=self.graph.text(),
            query=text(self.query),
            text=self.formula.text(),
            unavailable=[text(term) for term in self.unavailable],
            notes=self.notes,
        )
        if self.proof:
            return result(proof=self.proof.result() if certificate else None)
        if not self.model:
            return result(trials=self.trials, reason=self.reason or None)
        rules = {
            name: plain([PolicyRow([*map(literal_of, row)], _choice(entry)) for row, entry in rule.items()])
            for name, rule in self.policies.items()
        }
        return result(model=self.model.to_json(), at=dict(self.at), values=self.values, policies=rules)

    def to_json(self, certificate: bool = False) -> Json:
        """The verdict as plain values; with `certificate`, its proof too."""
        return self.result(certificate).to_json()


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def _number(value: Fraction | None) -> str:
    if value is None:
        return "undefined"
    return str(value) if value.denominator < 1000 else f"{value} ({float(value):.6g})"


def _choice(entry: Any) -> str:
    return listed(f"{value} with chance {p}" for value, p in entry.items()) if isinstance(entry, dict) else str(entry)


def _sides(graph: Diagram, claim: str | Expr, formula: str | Expr | Formula | None) -> tuple[Expr, Formula]:
    if formula is None:
        return read_claim(graph, claim)
    left = claim if isinstance(claim, str) else text(as_expr(claim))
    if isinstance(formula, str):
        return read_claim(graph, f"{left} = {formula}")
    return read_claim(graph, f"{left} = 0")[0], formula if isinstance(formula, Formula) else Formula(as_expr(formula))


def _posed(
    graph: WrittenGraph, claim: object, formula: object, data: DataSource, missing: str | Iterable[str], assume: Assumed
) -> Diagram:
    """A claim holds in a series if it does in the window of its own periods, with what their past confounds."""
    if not isinstance(graph, LaggedGraph):
        return any_member(graph)
    require_one_sample(data, missing, assume)
    return window_for(graph, [claim, formula], "claim")


def _is_available(problem: Problem, term: Term) -> bool:
    """An experiment gives P(y_x), since that is P(y | do(x))."""
    (joined,) = terms(in_one_world(term, problem.graph))
    return kernel.available(problem, as_intervention(joined))


def verify(
    graph: object,
    claim: str | Expr,
    formula: str | Expr | Formula | None = None,
    data: DataSource = None,
    missing: str | Iterable[str] = (),
    seed: int = 0,
    assume: Assumed = (),
) -> Verification:
    """Test whether a formula equals a query: prove it, or refute it with a model.

    Args:
        claim: "QUERY = FORMULA", in the query language, as doalg prints it, or in LaTeX. With `formula`, the query
            alone.
        formula: The right side, if it is given apart.
        data: As for `identify`. With `missing`, it decides only which terms are reported as unavailable.
        seed: Picks the random models.
        assume: The claim is then about the models that obey these assumptions.
    """
    if not isinstance(seed, Integral):
        raise QueryError(f"The seed is {seed!r:.40}. Give a whole number, such as 0.", "seed")
    graph = _posed(written_graph(graph), claim, formula, data, missing, assume)
    if isinstance(graph, AnyMember):
        require_plain(graph, missing, assume)
    query, written = _sides(graph, claim, formula)
    names = [part.name for part in written.where]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise QueryError(f"{twice[0]}(...) is defined twice. Give each part a name of its own.", "claim")
    with about("claim", claim):
        query = bind(graph, query)
        # A formula that adjusts for a latent node can be true, although no data give it.
        uses_latent = any(name in graph.latent for name in {event.var for event in events_in(bodies(written))})
        whole = graph.marked(latent=()) if uses_latent else graph
        whole.numbers(event.var for event in events_in(bodies(written)) if event.var)
        main, *parts = (map_terms(body, lambda term: bind(whole, term)) for body in bodies(written))
        if isinstance(graph, AnyMember):
            query, main, *parts = (with_actions(graph, expr) for expr in (query, main, *parts))
    problem = with_assumptions(Problem(graph, query, sources_in(graph, data, missing)), read_hypotheses(graph, assume))
    with about("claim", claim):
        require_values(problem, "the formula", [main, *parts])
    where = tuple(part._replace(body=body) for part, body in zip(written.where, parts, strict=True))
    free = free_symbols(query)
    estimand = Estimand(
        main,
        where,
        tuple(free),
        tuple(event for event in free_symbols(main) if event not in free),
        hypotheses=problem.assumptions,
    )
    used = dict.fromkeys(term for body in bodies(estimand) for term in terms(body))
    unavailable = tuple(term for term in used if not _is_available(problem, term))
    notes = [f"But the data do not give {listed(map(display, unavailable))}."] if unavailable else []
    verdict = partial(Verification, problem=problem, formula=estimand, unavailable=unavailable, notes=tuple(notes))
    assumed = under_assumptions(problem)
    if chains := prove_claim(problem._replace(graph=whole), estimand, assumed):
        cited = cited_in(chains)
        needed = [hypothesis_text(each) for each in problem.assumptions if each in cited]
        notes = [f"Assumes: {listed(needed)}.", *notes] if needed else notes
        return verdict(
            status="proved", proof=Equality(problem._replace(graph=whole), estimand, chains), notes=tuple(notes)
        )
    members, agreed = [whole], 0
    if isinstance(whole, AnyMember):
        from doalg.verification.tried_members import members_to_try

        members = members_to_try(whole, [query, *bodies(estimand)])
    for member in members:
        with about("claim"):
            trials = Trials(
                problem._replace(graph=member), assumed.formula if assumed else Formula(query), estimand, int(seed)
            )
            found = trials.run()
        if not isinstance(found, Agreement):
            break
        agreed += found.trials
    if isinstance(found, Undecided):
        return verdict(status="undecided", trials=found.trials, reason=doubt_text(found.cause))
    designs = proxy_designs(problem._replace(graph=whole))
    built_in = of_kind(problem.assumptions, "binary", "monotone", "antitone", "parallel")
    obeyed = listed(map(hypothesis_text, (*built_in, *designs)))
    if isinstance(found, Agreement):
        notes += [f"The finite models obey {obeyed}."] if obeyed else []
        if isinstance(whole, AnyMember):
            notes.append(f"The models are those of {_counted(len(members), 'member')} of the class.")
        if found.gaussian:
            notes.append("The claim is large, so one model was Gaussian, with every edge live. The others were finite.")
        return verdict(status="agrees", trials=agreed, notes=tuple(notes))
    if unmet := [each for each in of_kind(problem.assumptions, "proxies", "linear") if each not in designs]:
        reason = f"The sides differ in a model of the graph, but that need not obey {hypothesis_text(unmet[0])}."
        return verdict(status="undecided", reason=reason)
    if isinstance(whole, Window) and compares_periods(query, bodies(estimand)):
        reason = "The sides differ in a model whose periods differ, but the claim compares periods, and may hold if "
        return verdict(status="undecided", reason=f"{reason}they are all alike.")
    notes = [f"The model obeys {obeyed}."] if obeyed else []
    if isinstance(whole, Window):
        notes.append(f"The model is one of {whole.stretch}. Its shared noise may stand for what came before.")
    if isinstance(whole, AnyMember):
        notes.append("The model is that of one member of the class.")
    if len(trials.graph.nodes) < len(whole.nodes):
        notes.append("The model leaves out the nodes that the claim does not mention.")
    if found.constant:
        notes.append("Each of the claim's other variables is a constant in this model.")
    if found.holds_if_binary:
        notes.append("The two sides did agree in a model whose variables were all binary.")
    if loose := [f"{name_text(event.var)}={event.symbol}" for event in estimand.any_value]:
        notes.append(f"The formula leaves {listed(loose)} free, and so has to hold at every value. Is a sum missing?")
    at = {name: literal_of(value) for name, value in keyed(found.at).items()}
    verdict = partial(verdict, policies=found.policies, values=found.values, _constant=found.constant)
    return verdict(status="refuted", model=SCM(found.model), at=at, notes=tuple(notes))
