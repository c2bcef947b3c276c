"""Answers that were stored as JSON: loading them, and checking their evidence."""

from dataclasses import replace
from typing import Any, get_args, get_type_hints

from doalg.answers.identify import identify
from doalg.answers.kinds import Answer, Identified, NotIdentifiable, Unknown
from doalg.answers.reasons import Witness
from doalg.answers.stored_estimands import stored_estimand
from doalg.api.class_posing import pose_anywhere
from doalg.api.proofs import Proof
from doalg.calculus.laws import is_defined, is_ordinary
from doalg.calculus.proof import load_proof
from doalg.calculus.worlds import Worlds
from doalg.counterexamples.checking import check_counterexample
from doalg.counterexamples.counterexample import Counterexample
from doalg.criteria.criterion import Verdict
from doalg.errors import NoEstimandError, ParseError, ProofError, QueryError, about, propose
from doalg.expr import wire
from doalg.expr.tree import Ratio, Term
from doalg.expr.walk import places
from doalg.graph.any_member import AnyMember
from doalg.graph.diagram import Diagram
from doalg.graph.windows import Window
from doalg.identification.failures import Hedge
from doalg.identification.solver import Method, solve
from doalg.records import Json


def load(source: str | Json) -> Identified | NotIdentifiable | Unknown:
    """Read back the answer that `to_json` wrote, from a `source` that is the object or its JSON text.

    Evidence that is stored with it is checked, and raises `ProofError` if it is wrong.
    """
    with about("answer"):
        return _loaded(wire.parse_json(source) if isinstance(source, str) else source)


def _loaded(node: Json) -> Identified | NotIdentifiable | Unknown:
    wire.require_version(node)
    if "query" not in node and (op := wire.field(node, "op", str, "identify")) != "identify":
        raise ParseError(f"This is an answer of {op!r:.40}, and only those of `identify` hold evidence. Ask it again.")
    status, data = wire.field(node, "status", str), node.get("data")
    if not (data is None or isinstance(data, str)):
        data = list(wire.items(node, "data", str))
    missing, assume = (wire.items(node, key, str, []) for key in ("missing", "assume"))
    problem = pose_anywhere(wire.field(node, "graph", str), wire.field(node, "query", str), data, missing, assume)
    if isinstance(problem.graph, Window):
        from doalg.answers.series_answers import in_stored_window

        problem = in_stored_window(problem, node, status == NotIdentifiable.status)
    graph = problem.graph
    fields: Json = {"problem": problem}
    if status == Identified.status and "linear" in wire.field(node, "estimand", dict):
        from doalg.answers.linear_answers import stored_linear

        return stored_linear(problem, node)
    if status == Identified.status:
        estimand = stored_estimand(problem, node)
        if "proof" in node:
            fields["proof"] = Proof(problem, estimand, load_proof(wire.field(node, "proof", list)))
        fields["method_used"] = _described(node, "method_used", Method, graph)
        return Identified(**fields, estimand=estimand, method=wire.field(node, "method", str, "general"))
    fields["reason"] = wire.field(node, "reason", str)
    fields["witness"] = _described(node, "witness", Witness, graph)
    if isinstance(graph, AnyMember):
        from doalg.answers.stored_classes import checked_dissent, require_possibilities

        require_possibilities(problem, node)
        if status == NotIdentifiable.status and "members" in node:
            fields["_dissent"] = dissent = checked_dissent(problem, node)
            problem = problem._replace(graph=dissent.members[0])
    if status == Unknown.status:
        return Unknown(**fields)
    if status != NotIdentifiable.status:
        raise ParseError(f'This is no answer of `identify`: its "status" is {status!r:.40}.')
    if "counterexample" in node:
        stored = Counterexample.from_json(wire.field(node, "counterexample", dict))
        check_counterexample(problem, stored)
        fields["counterexample"] = replace(stored, problem=problem)
    return NotIdentifiable(**fields, hedge=_described(node, "hedge", Hedge, graph))


def _described(node: Json, key: str, form: Any, graph: Diagram) -> Any:
    """A stored tuple whose fields are a kind, texts, flags and sets of nodes; None if it is not there."""
    if key not in node:
        return None
    values: list[object] = []
    for name, hint in get_type_hints(form).items():
        if hint in (str, bool):
            values.append(wire.field(node[key], name, hint))
        elif name == "kind":
            if (kind := wire.field(node[key], name, str)) not in get_args(hint):
                raise ParseError(f'{kind!r:.40} is no kind of "{key}". {propose(kind, get_args(hint))}')
            values.append(kind)
        else:
            names = tuple(wire.field({key: each}, key, str) for each in wire.field(node[key], name, list))
            graph.numbers(names)
            values.append(names)
    return form(*values)


def check(source: str | Json | Answer) -> Verdict:
    """Whether an answer's evidence holds: its proof, by the kernel, or its counterexample, by exact arithmetic.

    `source` is an answer, or what its `to_json` wrote. The check covers the verdict, the estimand and its text, but not
    the fields that only describe them, such as `latex`. An answer that was stored without evidence is derived again,
    which is all that can be done for it.
    """
    try:
        answer = load(stored := source.to_json(certificate=True) if isinstance(source, Answer) else source)
    except ProofError as error:
        return Verdict(False, str(error))
    if isinstance(answer, Identified) and answer.by_linearity:
        # Such a text is not read back, so only the one that doalg writes is known to be right.
        node = wire.parse_json(stored) if isinstance(stored, str) else stored
        if node.get("text") not in (None, answer.estimand.text()):
            return Verdict(False, 'The estimand holds, but the stored "text" is not the one that doalg writes for it.')
        return Verdict(True, "In an exact random linear model, the estimand is the query.")
    if isinstance(answer, Identified):
        try:
            steps = len(answer.proof.steps)
        except (ProofError, NoEstimandError):
            return Verdict(False, "No proof is stored, and doalg derives another formula. Test it with doalg verify.")
        return _accepted(answer, steps)
    if isinstance(answer, NotIdentifiable) and "_dissent" in vars(answer) and answer.members[1:]:
        return Verdict(True, "The two members are in the class, and at one positive law they differ on the query.")
    if "counterexample" in vars(answer):
        shared = "a positive observed law" if answer.problem.sources.observational else "the data, are positive"
        return Verdict(True, f"The two models agree on {shared}, and differ on the query.")
    again = identify(answer.graph, answer.query, answer.data, answer.missing, assume=answer.assume)
    if again.status == answer.status:
        return Verdict(True, f"No evidence is stored, but deriving the answer again also gives: {again.status}.")
    if isinstance(answer, Unknown):
        return Verdict(True, f"An unknown answer claims nothing. Deriving it again now gives: {again.status}.")
    return Verdict(False, f"The answer says {answer.status}, but deriving it again gives: {again.status}.")


def _accepted(answer: Identified, steps: int) -> Verdict:
    """A proof says nothing where the query has no value, and so nothing at all about a query such as 0/0."""
    accepted = f"The kernel accepts the proof, of {steps} {'step' if steps == 1 else 'steps'}."
    if is_defined(answer.query):
        return Verdict(True, accepted)
    if _may_be_vacuous(answer):
        try:
            solve(answer.problem, budget=0)
        except QueryError as error:
            return Verdict(False, str(error))
    return Verdict(True, f"{accepted} It holds wherever the query has a value.")


def _may_be_vacuous(answer: Identified) -> bool:
    """Whether the query's conditions contradict each other, or the proof may cancel a divisor that is always 0."""
    parts = [part for _, part in places(answer.query)]
    conditions = [part.given for part in parts if isinstance(part, Term) and not is_defined(part)]
    if any(
        e.within(()) != value for given in conditions for e, value in Worlds(answer.problem.graph, (), given).implied
    ):
        return True
    divisors = [part.denominator for part in parts if isinstance(part, Ratio)]
    plain = all(isinstance(divisor, Term) and is_ordinary(divisor) for divisor in divisors)
    return not plain and any(step.law == "cancel" for step in answer.proof.steps)
