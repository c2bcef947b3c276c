"""Checking a counterexample from its equations alone, whoever wrote them."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import prod
from typing import Any

from doalg import limits
from doalg.api.arguments import fixed_by
from doalg.counterexamples.circuits import ParityAlgebra
from doalg.counterexamples.counterexample import Counterexample, with_fixed_actions
from doalg.counterexamples.idle import active_part, laws_on
from doalg.counterexamples.recognition import circuit_of
from doalg.counterexamples.restriction import Restriction, restriction_of
from doalg.errors import ModelError, PositivityError, ProofError, QueryError, listed
from doalg.expr.tree import Event, Expr, Formula, Literal, Term
from doalg.expr.walk import free_symbols, substitute
from doalg.graph.diagram import Diagram
from doalg.hypotheses import Hypothesis
from doalg.problem import Problem
from doalg.records import Json
from doalg.render.display import display
from doalg.scm.exact import Exact
from doalg.scm.generic import named_values
from doalg.scm.model import Model, reads
from doalg.scm.network import Network
from doalg.scm.obeying import trend_gaps
from doalg.scm.sparse import Assignment, State, rows_of, spread
from doalg.scm.values import Evaluator, literal_of, scalar
from doalg.scm.writing import load_model

_EXPERIMENTAL_NODES = 12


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


def _require_restricted(evaluator: Evaluator, restriction: Restriction) -> None:
    model = evaluator.model
    for name, values in restriction.domains.items():
        is_within = set(evaluator.network.domains[name]) <= set(values)
        _require(is_within, f"{name} may take only the values {listed(map(str, values))}")
    for name, passes in restriction.responses.items():
        parents = tuple(cause for cause in reads(model.programs[name]) if cause not in model.noise)
        rows = list(rows_of([evaluator.network.domains[parent] for parent in parents]))
        worlds = [tuple(Event(p, value=literal_of(v)) for p, v in zip(parents, row, strict=True)) for row in rows]
        types = evaluator.law(tuple(Event(name, f"({i})", world=world) for i, world in enumerate(worlds)))
        obeys = all(passes(parents, dict(zip(rows, values, strict=True))) for values in types)
        _require(obeys, f"{name} responds to its causes in a way that is assumed away")


def _require_parallel(network: Network, problem: Problem, trends: Hypothesis) -> None:
    _require(0 in network.domains[problem.treatments[0]], "no unit is untreated, so there is no trend to compare with")
    periods = trends.first + trends.second
    has_text = any(isinstance(value, str) for name in periods for value in network.domains[name])
    is_parallel = not has_text and not any(trend_gaps(network, problem, trends))
    _require(is_parallel, f"the trends from {periods[0]} to {periods[1]} are not parallel")


def _require_taken(exprs: Sequence[Expr], domains: Mapping[str, set[State]]) -> None:
    for var, values in named_values(exprs).items():
        _require(domains[var].issuperset(values), f"it uses a value of {var} that is never observed")


def _by_algebra(problem: Problem, models: list[Model]) -> list[Fraction] | None:
    """For circuits of any size. None if the models are not circuits that this shows to have one positive law.

    That law gives every source but an experiment.
    """
    graph, query, sources = problem.graph, problem.query, problem.sources
    if sources.all_experiments or any(source.do for source in sources.listed):
        return None
    circuits = [circuit for model in models if (circuit := circuit_of(model))]
    if len(circuits) < 2:
        return None
    first, second = ((c.observed_law(graph.observed), [c.labels[var] for var in graph.observed]) for c in circuits)
    if first != second or first[0] is None:
        return None
    _require_taken([query, *sources.listed], {var: set(labels) for var, labels in circuits[0].labels.items()})
    return [scalar(ParityAlgebra(circuit).evaluate(Formula(query))) for circuit in circuits]


def _require_positive(graph: Diagram, part: Diagram, evaluators: list[Evaluator]) -> dict[str, set[State]]:
    """Gives the domains. A sum runs over all of one, with the values that a variable takes only under an action."""
    first, second = ({var: set(each.network.domains[var]) for var in graph.observed} for each in evaluators)
    # An idle variable takes each value of its domain, whatever the others do.
    if not (events := tuple(Event(var, "(value)") for var in part.observed)):
        return first
    for evaluator in evaluators:
        law = evaluator.law(events)
        seen = {event.var: {row[i] for row in law} for i, event in enumerate(events)}
        _require(len(law) == prod(map(len, seen.values())), "the observed law is not positive")
        for var, values in seen.items():
            _require(values == first[var] | second[var], f"{var} has a value that is never observed")
    return first


def _cells(network: Network, law: Term) -> dict[Assignment, Any]:
    return spread(Exact(network).evaluate(Formula(law)), tuple(free_symbols(law)), network.domains)


def _by_tables(problem: Problem, evaluators: list[Evaluator]) -> list[Fraction]:
    graph, sources = problem.graph, problem.sources
    part = active_part([evaluator.model for evaluator in evaluators])
    part = part.marked(latent=graph.latent.intersection(part.nodes))
    if sources.all_experiments:
        limits.require(
            len(part.observed), _EXPERIMENTAL_NODES, "variables in models that must agree on all experiments"
        )
    _require_taken([problem.query, *sources.listed], _require_positive(graph, part, evaluators))
    for law in laws_on(part, sources):
        first, second = (_cells(evaluator.network, law) for evaluator in evaluators)
        where = "their observed laws" if sources.observational else display(law)
        _require(first == second, f"the two models differ in {where}")
    return [scalar(evaluator.values(Formula(problem.query), {})) for evaluator in evaluators]


def query_values(problem: Problem, definitions: Sequence[Json], at: Mapping[str, Literal]) -> tuple[Fraction, Fraction]:
    """The query in each of two models. Raise ProofError unless they are a counterexample.

    That is: they are positive models of the graph, obey the assumptions, agree on the data, and differ on the query.
    """
    if (restriction := restriction_of(problem.assumptions)) is None:
        raise ProofError("A counterexample cannot show that its models obey these assumptions.")
    graph, query = problem.graph, with_fixed_actions(problem.query)
    symbols = tuple(free_symbols(query))
    fixed = fixed_by(symbols, at)
    _require(len(fixed) == len(symbols), f'"at" gives no value to {listed(e.var for e in symbols if e not in fixed)}')
    problem = problem._replace(query=substitute(query, {e: Event(e.var, value=value) for e, value in fixed.items()}))
    try:
        models = [load_model(definition) for definition in definitions]
        evaluators = [Evaluator(model) for model in models]
        for evaluator in evaluators:
            _require_obeys(evaluator.model, graph)
            _require_restricted(evaluator, restriction)
            for trends in restriction.trends:
                _require_parallel(evaluator.network, problem, trends)
        first, second = _by_algebra(problem, models) or _by_tables(problem, evaluators)
    except (ModelError, PositivityError, QueryError) as error:
        raise ProofError(f"The counterexample is invalid. {error}") from None
    _require(first != second, f"the query is {first} in both models")
    return first, second


def check_counterexample(problem: Problem, counterexample: Counterexample) -> None:
    """Raise ProofError unless it is one, with the values that it states."""
    values = query_values(problem, counterexample.definitions, counterexample.at)
    _require(values == counterexample.values, f"the query's values are {values[0]} and {values[1]}")
