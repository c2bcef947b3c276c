"""Claims of the size of a study, and the Gaussian model that they rest on."""

import json
from itertools import combinations, pairwise
from random import Random
from unittest.mock import Mock

import jsonschema
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from strategies import effects
from truth import as_formula, equal_in_models

from doalg import Graph, identify, verify
from doalg.api.graph import as_diagram
from doalg.expr.tree import Formula, Term
from doalg.expr.walk import places, replaced
from doalg.identification import frames
from doalg.problem import Problem
from doalg.scm.gaussian import Gaussian
from doalg.shells.batch import answer
from doalg.shells.schema import schema
from doalg.verification import trials

LINKS = ["none", "chain", "complete", "confounded"]


def confounded(count, links):
    names = [f"C{i}" for i in range(count)]
    edges = {
        "none": [],
        "chain": [f"{a} -> {b}" for a, b in pairwise(names)],
        "complete": [f"{a} -> {b}" for a, b in combinations(names, 2)],
        "confounded": [f"{a} <-> {b}" for a, b in combinations(names, 2)],
    }
    return Graph("; ".join([f"X -> Y; {{{' '.join(names)}}} -> {{X Y}}", *edges[links]])), names


def adjusted(names, x="X", weight=""):
    listed = ", ".join(names)
    return f"sum_{{{listed}}} P(Y | {x}, {listed}) {weight or f'P({listed})'}"


def periods(count, memory):
    """A graph, its query, and for each factor of the g-formula its outcome and its whole history."""
    line = [f"{kind}{t}" for t in range(count) for kind in "LA"] + ["Y"]
    edges = [f"{a} -> {b}" for i, b in enumerate(line) for a in line[max(0, i - memory) : i]]
    factors = {name: line[:i] for i, name in enumerate(line) if name[0] != "A"}
    return Graph("; ".join(edges)), f"P(Y | do({', '.join(line[1::2])}))", factors


def g_formula(factors):
    terms = [f"P({name} | {', '.join(past)})" if past else f"P({name})" for name, past in factors.items()]
    return f"sum_{{{', '.join(name for name in factors if name != 'Y')}}} {' '.join(terms)}"


def tried(graph, query, formula):
    """What the models alone make of a claim, without the prover."""
    return trials.Trials(
        Problem(as_diagram(Graph(graph)), as_formula(query).formula), as_formula(query), as_formula(formula), 0
    ).run()


def assert_refutes(verdict):
    assert verdict.status == "refuted"
    sides = verdict.query, verdict.formula
    assert tuple(verdict.model.evaluate(side, verdict.at, verdict.policies) for side in sides) == verdict.values
    assert verdict.values[0] != verdict.values[1]


def assert_agrees(found):
    assert isinstance(found, trials.Agreement)
    assert found.gaussian


@pytest.mark.parametrize("links", LINKS)
def test_an_omitted_confounder_among_sixty(links):
    graph, names = confounded(60, links)
    omitted = Random(links).choice(names)
    verdict = verify(graph, "P(Y | do(X))", adjusted([name for name in names if name != omitted]))
    assert_refutes(verdict)
    assert len(verdict.summary) < 200
    assert_agrees(tried(graph, "P(Y | do(X))", adjusted(names)))


@pytest.mark.parametrize("memory", [2, 40])
@given(st.integers(0, 19), st.sampled_from(["covariate", "treatment", "last covariate", "first covariate"]))
@settings(max_examples=5)
def test_a_g_formula_of_twenty_periods(memory, t, dropped):
    graph, query, factors = periods(20, memory)
    after = [*factors][t + 1]
    if dropped == "covariate":
        factors = {name: [v for v in past if v != f"L{t}"] for name, past in factors.items() if name != f"L{t}"}
    else:
        factors[after].remove({"treatment": f"A{t}", "last covariate": f"L{t}", "first covariate": "L0"}[dropped])
    verdict = verify(graph, query, g_formula(factors))
    # A first covariate that is no parent is not needed.
    is_right = dropped == "first covariate" and "L0" not in graph.parents(after)
    assert verdict.status in (("proved", "agrees") if is_right else ("refuted",))
    if memory == 40:
        assert_refutes(verdict)


def test_errors_that_a_linear_model_would_hide():
    graph, names = confounded(20, "chain")
    listed = ", ".join(names)
    contrast = f"sum_{{{listed}}} (E[Y | X=1, {listed}] - E[Y | X=0, {listed}])"
    query = "E[Y | do(X=1)] - E[Y | do(X=0)]"
    assert_agrees(tried(graph, query, f"{contrast} P({listed})"))
    assert_refutes(verify(graph, query, f"{contrast} P({listed} | X=1)"))
    assert_refutes(verify(graph, query, f"{contrast} {' '.join(f'P({name})' for name in names)}"))


@pytest.mark.parametrize(
    ("query", "formula"),
    [
        ("E[Y | do(X=1)]", "sum_{X, Y, @} same(X, X=1) value(Y) P(X, Y, @) / P(X | @)"),
        ("P(Y_{X=1} | X=0)", "sum_{@} P(Y | X=1, @) P(@ | X=0)"),
        ("P(Y | do(X ~ pi(C3)))", "sum_{X, @} policy(X ~ pi(C3)) P(Y | X, @) P(@)"),
        ("P(Y | do(X = g(C3)))", "sum_{X, @} policy(X=x = g(C3)) P(Y | X, @) P(@)"),
        ("P(Y | do(X))", "q(X, Y) / (sum_{Y} q(X, Y)) where q(X, Y) = sum_{@} P(Y | X, @) P(@)"),
    ],
)
def test_other_kinds_of_claim(query, formula):
    graph, names = confounded(20, "chain")
    assert_agrees(tried(graph, query, formula.replace("@", ", ".join(names))))
    assert_refutes(verify(graph, query, formula.replace("@", ", ".join(names[:-1]))))


def test_an_error_that_needs_every_variable_is_never_agreed_to():
    def colliders(count):
        names = [f"C{i}" for i in range(count)]
        return verify(f"X -> Y; {' <-> '.join(['X', *names, 'Y'])}", "P(Y | do(X))", adjusted(names))

    assert_refutes(colliders(7))
    verdict = colliders(30)
    assert (verdict.status, bool(verdict)) == ("undecided", False)
    assert "probably wrong" in str(verdict)


def test_no_agreement_without_a_model_of_every_edge(cli):
    graph, names = confounded(20, "none")
    weight = f"P({', '.join(names)}) (1 - P(C0)) / (1 - P(C0))"
    claim = f"P(Y | do(X)) = {adjusted(names, weight=weight)}"
    reply = json.loads(answer(json.dumps({"op": "verify", "graph": graph.text(), "claim": claim}).encode()))
    jsonschema.validate(reply, schema())
    assert reply["status"] == "undecided"
    assert "every edge" in reply["reason"]
    assert cli("verify", graph.text(), claim)[0] == 3


@st.composite
def mutants(draw):
    """A graph, a query, and its formula with a condition dropped from one term, or added to it, or neither."""
    graph, query = draw(effects(4, 6))
    found, random = identify(graph, query), draw(st.randoms(use_true_random=True))
    assume(found.status == "identified" and not found.estimand.where)
    formula = found.estimand.formula
    terms = [(place, node) for place, node in places(formula) if isinstance(node, Term)]
    place, term = random.choice(terms)
    event = random.choice([event for _, other in terms for event in other.events])
    given = tuple(other for other in term.given if other != event)
    if event.var not in {other.var for other in term.events}:
        given += (event,)
    return graph, query, replaced(formula, place, term._replace(given=given))


@given(mutants())
@settings(max_examples=60)
def test_a_mutant_is_refuted_just_when_it_is_wrong(mutant):
    graph, query, formula = mutant
    is_right = all(equal_in_models(graph, query, formula, seed, sizes) for seed, sizes in [(98, [2]), (99, [2, 3])])
    verdict = verify(graph, query, formula)
    assert bool(verdict) == is_right
    if not is_right:
        assert_refutes(verdict)
    gaussian = Gaussian(graph.nodes, graph.directed, graph.bidirected, 0)
    assert gaussian.equal(as_formula(query), Formula(formula)) == is_right


@given(mutants())
@settings(max_examples=25)
def test_so_is_a_mutant_within_each_stratum_of_twenty_covariates(mutant):
    graph, query, formula = mutant
    is_right = all(equal_in_models(graph, query, formula, seed, sizes) for seed, sizes in [(98, [2]), (99, [2, 3])])
    names = [f"C{i}" for i in range(20)]
    large = f"{graph.text()}\n{' -> '.join(names)}; {{{' '.join(names)}}} -> {{{' '.join(graph.observed)}}}"
    strata = as_formula(f"P({', '.join(names)})").formula.of
    sides = [as_formula(query).formula, formula]
    for i, side in enumerate(sides):
        for place, node in places(side):
            if isinstance(node, Term):
                sides[i] = replaced(sides[i], place, node._replace(given=node.given + strata))
    found = tried(large, *sides)
    if is_right:
        assert_agrees(found)
    else:
        assert isinstance(found, trials.Refutation)


def test_the_terms_of_a_long_claim_share_one_frame(monkeypatch):
    graph, query, factors = periods(35, 3)
    projections = Mock(side_effect=frames.project)
    monkeypatch.setattr(frames, "project", projections)
    assert verify(graph, f"{query} = {g_formula(factors)}").status == "proved"
    assert projections.call_count < 10
