"""Proofs as they are printed in potential outcomes, and on a population."""

from random import Random

import pytest
from posed import KINDS, answers, problem
from truth import assert_equal_in_models

from doalg import Graph, Identified, Notation, identify
from doalg.api.graph import as_diagram
from doalg.expr.tree import Formula
from doalg.expr.walk import flattened, terms
from doalg.graph.diagram import Parts
from doalg.identification.interpretation.populations import conditioned
from doalg.identification.interpretation.potential import retold

POTENTIAL = Notation(style="potential", columns=0)


def lines_of(chain):
    return [chain.start, *(step.result for step in chain.steps)]


def reasons(answer, notation=POTENTIAL):
    lines = answer.proof.text(notation).splitlines()
    return [line.rsplit("   ", 1)[1] for line in lines if line.startswith("  = ")]


@pytest.mark.parametrize("kind", KINDS)
def test_every_line_has_the_value_of_the_first_and_no_idle_subscript(kind):
    steps = 0
    for answer in answers(kind, True, 10):
        graph, where = answer.graph, answer.estimand.where
        for chain in retold(answer.problem, answer.proof.chains, "potential"):
            steps += len(chain.steps)
            assert not any(step.rule.startswith("rule") for step in chain.steps)
            for line in lines_of(chain)[1:]:
                assert_equal_in_models(graph, Formula(chain.start, where), Formula(line, where), sizes=[2])
                for event in (event for term in terms(line) for event in flattened(term.events)):
                    assert {setting.var for setting in event.world} <= {event.var, *graph.ancestors(event.var)}
    assert steps >= 5


def test_adjustment_takes_three_steps():
    answer = identify("L -> {A Y}; A -> Y", "E[Y | do(A)]")
    assert reasons(answer) == ["iterated expectation", "exchangeability: Y(a) ⊥ A | L", "consistency"]
    assert reasons(identify(answer.graph, "E[Y_{A=a}]"), Notation())[1] == "exchangeability: Y_{a} ⊥ A | L"
    assert reasons(answer, Notation())[1].startswith("rule 2")


def test_the_front_door_names_its_exclusion():
    assert "exclusion: Y(x, m) = Y(m)" in reasons(identify("X -> M -> Y; X <-> Y", "P(Y | do(X))"))


def test_a_population_is_never_set():
    found = answers("transport", True, 40)
    for answer in found:
        for chain in answer.proof.chains:
            assert not any(e.var == "T" for line in lines_of(chain) for term in terms(line) for e in term.do)
        assert conditioned(answer.problem, answer.estimand, answer.proof.chains) == answer.proof.chains
    graph = "T [population]; T -> Z; Z -> {X Y}; X -> Y; X <-> Y"
    answer = identify(graph, "P*(Y | do(X))", ["P(Y, Z | do(X), T=1)", "P*(Z)"])
    assert "S-admissibility: Y(x) ⊥ T | Z" in reasons(answer)


def test_a_counterfactual_stays_within_its_population():
    random, found = Random(0), 0
    for _ in range(60):
        graph, query, _, _ = problem("counterfactual", random)
        parts = as_diagram(graph).parts
        directed = [*parts.directed, *(("T", name) for name in random.sample(graph.nodes, 2))]
        graph = Graph(Parts([*graph.nodes, "T"], directed, parts.bidirected, {"population": ["T"]}))
        if isinstance(answer := identify(graph, f"P*{query[1:]}"), Identified):
            found += 1
            assert_equal_in_models(graph, answer.query, answer.estimand, sizes=[2])
            for chain in retold(answer.problem, answer.proof.chains, "potential"):
                events = (event for line in lines_of(chain) for term in terms(line) for event in term.events)
                assert not any(setting.var == "T" for event in events for setting in flattened(event.world))
    assert found >= 20


def test_a_covariate_wears_no_subscript_and_an_idle_action_stays_in_the_query():
    answer = identify("Z -> {X Y}; X -> Y", "P(Y | do(X), Z)")
    assert answer.display(POTENTIAL) == "P(Y(x)=y | z) = P(y | x, z)"
    idle = identify("X <-> Y", "E[Y | do(X)]")
    assert idle.display(POTENTIAL).startswith("E[Y(x)] = E[Y]")
    assert reasons(idle) == ["exclusion: Y(x) = Y"]
