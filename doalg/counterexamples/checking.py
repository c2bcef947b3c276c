"""Checking a counterexample from its equations alone, whoever wrote them."""

from collections.abc import Mapping
from fractions import Fraction
from math import prod

from doalg.api.arguments import fixed_by
from doalg.counterexamples.circuits import ParityAlgebra
from doalg.counterexamples.construction import Counterexample
from doalg.counterexamples.recognition import circuit_of
from doalg.errors import ModelError, PositivityError, ProofError, QueryError, listed
from doalg.expr.tree import Event, Expr, Formula
from doalg.expr.walk import free_symbols, substitute
from doalg.graph.diagram import Diagram
from doalg.scm.generic import named_values
from doalg.scm.model import Model, reads
from doalg.scm.sparse import State
from doalg.scm.values import Evaluator, scalar
from doalg.scm.writing import load_model


def _require(condition: object, flaw: str) -> None:
    if not condition:
        raise ProofError(f"The counterexample is invalid: {flaw}.")


def _require_obeys(model: Model, graph: Diagram) -> None:
    differing = (model.programs.keys() - model.noise) ^ set(graph.nodes)
    _require(not differing, f"the models and the graph differ in the variables {listed(sorted(differing))}")
    for name in graph.nodes:
        strangers = set(reads(model.programs[name])) - model.noise - set(graph.parents(name))
        _require(not strangers, f"the equation of {name} reads {listed(sorted(strangers))}, which is not its parent")
    confounded = set(map(frozenset, graph.bidirected))
    for noise, readers in model.readers().items():
        allowed = len(readers) < 2 or frozenset(readers) in confounded
        _require(allowed, f"{listed(readers)} share the noise {noise}, which no bidirected edge allows")


def _require_taken(query: Expr, domains: Mapping[str, set[State]]) -> None:
    for var, values in named_values([query]).items():
        _require(domains[var].issuperset(values), f"it uses a value of {var} that is never observed")


def _by_algebra(graph: Diagram, query: Expr, models: list[Model]) -> list[Fraction] | None:
    """For circuits of any size. None if the models are not circuits that this shows to have one positive law."""
    circuits = [circuit for model in models if (circuit := circuit_of(model))]
    if len(circuits) < 2:
        return None
    first, second = ((c.observed_law(graph.observed), [c.labels[var] for var in graph.observed]) for c in circuits)
    if first != second or first[0] is None:
        return None
    _require_taken(query, {var: set(labels) for var, labels in circuits[0].labels.items()})
    return [scalar(ParityAlgebra(circuit).evaluate(Formula(query))) for circuit in circuits]


def _by_tables(graph: Diagram, query: Expr, models: list[Model]) -> list[Fraction]:
    evaluators = [Evaluator(model) for model in models]
    first, second = (evaluator.law(tuple(Event(var, "(value)") for var in graph.observed)) for evaluator in evaluators)
    _require(first == second, "the two models differ in their observed laws")
    domains = {var: {row[i] for row in first} for i, var in enumerate(graph.observed)}
    _require(len(first) == prod(map(len, domains.values())), "the observed law is not positive")
    _require_taken(query, domains)
    # A sum runs over a variable's whole domain, with the values that it takes only under an action.
    for var, seen in domains.items():
        is_seen = all(seen.issuperset(evaluator.network.domains[var]) for evaluator in evaluators)
        _require(is_seen, f"{var} has a value that is never observed")
    return [scalar(evaluator.values(Formula(query), {})) for evaluator in evaluators]


def check_counterexample(graph: Diagram, query: Expr, counterexample: Counterexample) -> None:
    """Raise ProofError unless its models are of `graph`, share a positive observed law, and differ as stated."""
    symbols = tuple(free_symbols(query))
    fixed = fixed_by(symbols, counterexample.at)
    _require(len(fixed) == len(symbols), f'"at" gives no value to {listed(e.var for e in symbols if e not in fixed)}')
    query = substitute(query, {event: Event(event.var, value=value) for event, value in fixed.items()})
    try:
        models = [load_model(definition) for definition in counterexample.definitions]
        for model in models:
            _require_obeys(model, graph)
        values = _by_algebra(graph, query, models) or _by_tables(graph, query, models)
    except (ModelError, PositivityError, QueryError) as error:
        raise ProofError(f"The counterexample is invalid. {error}") from None
    _require(values[0] != values[1], f"the query is {values[0]} in both models")
    _require(tuple(values) == counterexample.values, f"the query's values are {values[0]} and {values[1]}")
