"""What an estimand leans on, at the size of a study and for each kind of query."""

from itertools import combinations

import pytest
from truth import equal_in_models

from doalg import Graph, identify
from doalg.errors import GraphError
from doalg.remedies.reliance import reliance

ATE = "E[Y | do(X=1)] - E[Y | do(X=0)]"
ATT = "E[Y_{X=1} - Y_{X=0} | X=1]"


def study(count):
    return f"X -> Y; {{{' '.join(f'Z{i}' for i in range(count))}}} -> {{X Y}}"


def spelled(edges):
    return set(map(str, edges))


@pytest.mark.parametrize("query", [ATE, ATT])
@pytest.mark.parametrize("count", [7, 20])
def test_full_adjustment_leans_on_one_edge(query, count):
    found = identify(study(count), query).reliance
    assert (spelled(found.wrong), spelled(found.unidentifiable)) == ({"X <-> Y"}, {"X <-> Y"})
    assert (found.undecided, found.complete) == ((), True)


def test_an_instrument_and_a_mediator_among_twenty_covariates():
    found = identify(f"{study(20)}; I -> X -> M -> Y", ATE).reliance
    assert spelled(found.unidentifiable) == {"X <-> Y", "X <-> M"}
    assert spelled(found.wrong) - spelled(found.unidentifiable) == {"I -> Y", "I <-> Y", "I -> M", "I <-> M"}
    assert (found.undecided, found.complete) == ((), True)


def test_a_g_formula_of_twenty_periods_leans_on_unconfounded_treatments():
    line = " -> ".join(f"L{t} -> A{t}" for t in range(20))
    causes = "; ".join(f"L{t} -> L{t + 1}" for t in range(19))
    query = f"P(Y | do({', '.join(f'A{t}' for t in range(20))}))"
    answer = identify(f"{line} -> Y; {causes} -> Y", query)
    assert "A19 <-> Y" in spelled(reliance(answer.problem, answer.estimand, 2_000_000).unidentifiable)


def test_the_edges_at_the_query_come_before_the_budget_ends():
    answer = identify(study(40), ATE)
    found = reliance(answer.problem, answer.estimand, 1_000_000)
    assert (spelled(found.unidentifiable), found.complete) == ({"X <-> Y"}, False)
    assert "`budget`" in str(found)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Z -> X -> M -> Y; Z -> Y", ATT),
        ("X -> M -> Y; X <-> Y; Z -> M", "P(Y_{X=1} | X=0)"),
        ("X -> {L M} -> Y; X -> Y", "E[Y_{X=1, M_{X=0}}]"),
        ("X -> {Y Z}; W -> Z", "P(Y_{X=1}, Z_{X=0})"),
        ("X -> Y; W", "P(Y | do(X = g(W)))"),
        ("Z -> X -> Y; W -> Y", "P(Y | do(X ~ pi(W)))"),
        ("Z -> X -> Y; W -> Y", "P(Y=1 | do(X=1)) P(Y=0 | do(X=0)) / (P(Y=0 | do(X=1)) P(Y=1 | do(X=0)))"),
    ],
)
def test_the_wrong_edges_are_those_of_finite_models(text, query):
    graph, answer, wrong = Graph(text), identify(text, query), set()
    for a, b in combinations(graph.nodes, 2):
        for edge in f"{a} -> {b}", f"{b} -> {a}", f"{a} <-> {b}":
            try:
                larger = Graph(f"{text}; {edge}")
            except GraphError:
                continue
            if "(W)" in query and "W" in larger.descendants("X"):
                continue
            if not equal_in_models(larger, query, answer.estimand, 1, [3]):
                wrong.add(edge)
    assert wrong
    assert (spelled(answer.reliance.wrong), answer.reliance.undecided) == (wrong, ())
