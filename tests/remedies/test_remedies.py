import json
import pickle
import subprocess
import sys
from itertools import chain, combinations
from random import Random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from schemas import conforming
from strategies import graphs, roles
from truth import assert_equal_in_models, equal_in_models

import doalg
from doalg import Graph
from doalg.api.graph import as_diagram
from doalg.api.posing import pose
from doalg.errors import DoalgError, GraphError
from doalg.graph.diagram import Parts
from doalg.identification.solutions import Solution
from doalg.identification.solver import solve
from doalg.limits import Budget
from doalg.remedies.added_edges import _Projection
from doalg.remedies.advice import quick_advice
from doalg.remedies.catalogue import Remedies
from doalg.remedies.changes import Edge
from doalg.remedies.cheapest import minimal_sets
from doalg.shells.batch import answer

SMOKING = "G -> Smoking; G -> Cancer; Smoking -> Cancer; G [latent]"
IV = "Z -> X -> Y; X <-> Y"
EFFECT = "P(Y | do(X))"
ALL = 10_000


def subsets(items):
    items = list(items)
    return [frozenset(chosen) for size in range(len(items) + 1) for chosen in combinations(items, size)]


def minimal(items, passes):
    found = []
    for chosen in subsets(items):
        if not any(smaller < chosen for smaller in found) and passes(chosen):
            found.append(chosen)
    return set(found)


def identified(graph, query, data=None):
    return isinstance(solve(pose(graph, query, data)), Solution)


def edges_of(graph):
    return [(a, "->", b) for a, b in graph.directed] + [(a, "<->", b) for a, b in graph.bidirected]


def rebuilt(graph, edges, measured=()):
    directed, bidirected = ([(a, b) for a, kind, b in edges if kind == arrow] for arrow in ("->", "<->"))
    return Graph(Parts(graph.nodes, directed, bidirected, {"latent": graph.latent.difference(measured)}))


def laws(graph, experiments):
    return [
        f"P({', '.join(name for name in graph.observed if name not in do)}{f' | do({chr(44).join(do)})' * bool(do)})"
        for do in experiments
    ]


@st.composite
def failures(draw, most=5):
    """Effects, conditional effects and contrasts that fail, some with an experiment among the data."""
    graph, random = draw(graphs(most=most)), draw(st.randoms(use_true_random=True))
    extra = [(a, "<->", b) for a, b in combinations(graph.observed, 2) if random.random() < 0.25]
    graph = rebuilt(graph, edges_of(graph) + extra)
    xs, ys, zs = draw(roles(graph))
    query = f"P({', '.join(ys)} | do({', '.join(xs)}){''.join(f', {z}' for z in zs)})"
    if random.random() < 0.2:
        query = f"E[{ys[0]} | do({xs[0]}=1)] - E[{ys[0]} | do({xs[0]}=0)]"
    experiments = [(), *([(random.choice(graph.observed),)] if random.random() < 0.3 else [])]
    assume(not identified(graph, query, laws(graph, experiments)))
    return graph, query, experiments


def remedies_of(graph, query, experiments, **options):
    data = laws(graph, experiments) if experiments != [()] else None
    return Remedies(pose(graph, query, data)).under(**options)


@settings(max_examples=30)
@given(failures())
def test_measurements_are_the_minimal_sets(case):
    graph, query, experiments = case

    def passes(chosen):
        causes = [(f"H{i}", "->", end) for i, e in enumerate(chosen - graph.latent) for end in (e[0], e[2])]
        changed = rebuilt(graph, [edge for edge in edges_of(graph) if edge not in chosen] + causes, chosen)
        return identified(changed, query, laws(changed, experiments))

    found = remedies_of(*case, most=ALL)
    candidates = [*graph.latent, *(edge for edge in edges_of(graph) if edge[1] == "<->")]
    assert {frozenset(r.nodes + r.causes) for r in found.measure} == minimal(candidates, passes)
    assert found.proven["measure"]


@settings(max_examples=25)
@given(failures(most=4))
def test_assumptions_are_the_minimal_sets(case):
    graph, query, experiments = case
    edges, data = edges_of(graph), laws(graph, experiments)
    expected = minimal(edges, lambda gone: identified(rebuilt(graph, set(edges) - gone), query, data))
    assert {frozenset(remedy.edges) for remedy in remedies_of(*case, most=ALL).assume} == expected
    assert len(remedies_of(*case, most=1).assume[0].edges) == min(map(len, expected))


@settings(max_examples=40)
@given(failures(), st.randoms(use_true_random=True))
def test_experiments_are_cheapest_and_minimal(case, random):
    graph, query, experiments = case
    costs = {name: random.choice([0, 1, 1, 2, 5]) for name in graph.observed}
    unsettable = [name for name in graph.observed if random.random() < 0.25]

    def passes(design):
        return identified(graph, query, laws(graph, [*experiments, *(do for do in design if len(do) < len(costs))]))

    def price(design):
        return sum(costs[name] for do in design for name in do)

    found, singles = remedies_of(*case, costs=costs, unsettable=unsettable), subsets(costs.keys() - unsettable)[1:]
    assert found.proven["randomise"] and bool(found.randomise) == passes(singles)
    for remedy in found.randomise:
        design = set(map(frozenset, remedy.experiments))
        assert passes(design) and price(design) == remedy.cost and design <= set(singles)
        assert not any(passes(design - {do} | {do - {name}}) for do in design for name in do)
    for design in chain(*(combinations(singles, size) for size in (1, 2, 3))) if found.randomise else ():
        assert price(design) >= found.randomise[0].cost or not passes(design)


@settings(max_examples=20)
@given(failures())
def test_each_estimand_is_right_in_its_changed_graph(case):
    found = remedies_of(*case, most=2)
    assert found.measure and found.assume
    for remedy in found:
        if remedy.kind == "linear":
            assert doalg.check(doalg.identify(remedy.graph, remedy.query, assume=remedy.assume))
        elif remedy.kind == "design":
            again = doalg.identify(remedy.graph, remedy.query, remedy.data, assume=remedy.assume)
            assert again.assumed and doalg.check(again)
        elif remedy.kind != "instrument":
            assert_equal_in_models(remedy.graph, remedy.query, remedy.estimand)


def test_smoking():
    found = doalg.identify(SMOKING, "P(Cancer | do(Smoking))").remedies
    assert [remedy.advice for remedy in found][:2] == ["Measure G.", "Randomise Smoking."]
    assert (found.to_json()["measure"], found.to_json()["randomise"]) == ([["G"]], [[["Smoking"]]])
    assert "assumes the effect away" in found.assume[-1].advice
    assert pickle.loads(pickle.dumps(found)).to_json() == found.to_json()
    stuck = found.under(unsettable="Smoking")
    assert not stuck.randomise and "No set of experiments on the nodes that can be set would do." in stuck.notes


def test_a_surrogate_is_randomised_when_the_treatment_cannot_be():
    found = doalg.identify("Z -> X -> Y; Z <-> X; Z <-> Y; X <-> W; W <-> Y; W -> X", EFFECT).remedies
    assert found.randomise[0].experiments == (("X",),)
    for options in {"unsettable": "X"}, {"costs": {"X": 3}}:
        assert found.under(**options).randomise[0].experiments == (("W", "Z"),)


@pytest.mark.parametrize("budget", [None, 1])
def test_some_effects_need_two_experiments(budget):
    graph = "T -> Z -> X -> Y; W -> X; T <-> Z; X <-> Z <-> W <-> Y"
    found = doalg.identify(graph, "P(Y, Z | do(X, T))").remedies.under(unsettable=["X", "W"], budget=budget)
    assert [sorted(remedy.experiments) for remedy in found.randomise] == [[("T",), ("Z",)]]
    assert found.proven["randomise"] == (budget is None)


def test_a_spent_budget_still_gives_a_remedy_and_says_so():
    middle = [f"A{i}" for i in range(12)]
    graph = "X -> Y; " + "; ".join(f"{a} -> X; {a} <-> X; {a} <-> Y" for a in middle)
    found = doalg.identify(graph, EFFECT).remedies.under(unsettable="X", budget=10)
    assert found.randomise[0].experiments == (tuple(middle),) and not found.proven["randomise"]
    assert any("not proven cheapest" in note for note in found.notes)
    assert found.under(unsettable="X", budget=100_000).proven["randomise"]


@pytest.mark.parametrize("seed", range(20))
def test_the_search_finds_every_minimal_set_in_order_of_cost(seed):
    random = Random(seed)
    costs = {item: random.choice([0, 1, 2.5, 4]) for item in range(8)}
    families = [frozenset(random.sample(range(8), random.randint(1, 4))) for _ in range(6)]

    def passes(chosen):
        return any(family <= chosen for family in families)

    found = minimal_sets(costs, passes, ALL, Budget(10**6))
    prices = [sum(map(costs.get, option)) for option in found.options]
    assert sorted(map(sorted, found.options)) == sorted(map(sorted, minimal(costs, passes)))
    assert prices == sorted(prices)


@pytest.mark.parametrize(
    ("graph", "query", "data", "advice"),
    [
        ("X -> Y; X <-> Y", "P(Y_{X=1})", None, "Randomise X."),
        ("X -> Y; U -> X; U -> Y; U [latent]", "E[Y_{X=1} | X=0]", None, "Measure U."),
        ("C -> X -> Y; C -> Y", EFFECT, ["P(X, Y)"], "Measure C."),
        ("X -> Y -> S; S [selected]", EFFECT, None, "Observe all the variables in one unbiased sample."),
        ("X -> Y; X <-> Y; T -> X; T [population]", "P*(Y | do(X))", None, "Randomise X in the target population."),
        ("Z -> X -> Y; X <-> Y", "P(Y | do(X ~ pi(Z)))", None, "Randomise X."),
    ],
)
def test_other_kinds_of_problem(graph, query, data, advice):
    found = doalg.identify(graph, query, data).remedies
    assert advice in [remedy.advice for remedy in found]
    for remedy in found.measure + found.randomise + found.assume:
        assert_equal_in_models(remedy.graph, remedy.query, remedy.estimand)


def test_the_wald_ratio_is_the_coefficient_of_a_linear_model():
    table = {name: [] for name in "WZXY"}
    for w, z, u in [(a, b, c) for a in (0, 1) for b in (0, 1, a) for c in (0, 1)]:
        for name, value in zip("WZXY", (w, z, x := 2 * z + u + w, 3 * x + 5 * u + 7 * w), strict=True):
            table[name].append(value)
    (wald,) = doalg.identify(f"{IV}; W -> {{Z X Y}}", EFFECT).remedies.instruments
    assert (wald.nodes, wald.given, len(wald.assumptions)) == (("Z",), ("W",), 2)
    assert float(wald.estimand.evaluate(table, at={"z": 1, "z'": 0})) == pytest.approx(3)


def test_a_confounded_instrument_has_no_compliers():
    (wald,) = doalg.identify(f"{IV}; Z <-> X", EFFECT).remedies.instruments
    assert [words.partition(":")[0] for words in wald.assumptions] == ["linearity"]


@settings(max_examples=15)
@given(st.data())
def test_reliance_by_brute_force(data):
    graph = data.draw(graphs(most=5))
    xs, ys, _ = data.draw(roles(graph))
    query = f"P({', '.join(ys)} | do({', '.join(xs)}))"
    assume(identified(graph, query))
    result, wrong, fatal = doalg.identify(graph, query), set(), set()
    for a, b in combinations(graph.nodes, 2):
        for edge in {(a, "->", b), (b, "->", a), (a, "<->", b)}.difference(edges_of(graph)):
            try:
                larger = rebuilt(graph, [*edges_of(graph), edge])
            except GraphError:
                continue
            wrong |= set() if equal_in_models(larger, query, result.estimand, seed=1) else {edge}
            fatal |= set() if identified(larger, query) else {edge}
    found = result.reliance
    assert (set(found.wrong), set(found.unidentifiable), found.undecided, found.complete) == (wrong, fatal, (), True)


def test_a_failure_prints_its_best_remedies_without_heavy_imports():
    program = "import sys; from doalg.shells.cli import main; main(sys.argv[1:]); print(sorted(sys.modules))"
    run = subprocess.run([sys.executable, "-c", program, "identify", IV, EFFECT], capture_output=True, encoding="utf-8")
    failure = doalg.identify(IV, EFFECT)
    lines = quick_advice(failure.problem)
    assert [line.split()[0] for line in lines] == ["Measure", "Randomise", "Use", "Assume"]
    assert all(line in run.stdout for line in lines)
    assert not any(f"'{module}'" in run.stdout for module in ("numpy", "scipy", "networkx", "sympy"))


def test_a_large_graph_has_proven_remedies():
    random = Random(0)
    directed = [(f"V{random.randrange(max(0, i - 40), i)}", f"V{i}") for i in range(1, 300) for _ in range(2)]
    bidirected = [tuple(f"V{i}" for i in random.sample(range(300), 2)) for _ in range(100)]
    graph = Graph(Parts((), [*directed, ("V150", "V299")], [*bidirected, ("V150", "V299")]))
    found = doalg.identify(graph, "P(V299 | do(V150))").remedies.under(most=2)
    assert all(found.proven.values()) and found.measure and found.randomise and found.assume


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"costs": {"x": 1}}, "Did you mean X"),
        ({"costs": {"X": -1}}, "0 or more"),
        ({"costs": {"X": float("nan")}}, "finite"),
        ({"unsettable": ["W"]}, "not in the graph"),
        ({"most": 0}, "1 or more"),
        ({"budget": 0}, "whole number"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(DoalgError, match=words):
        doalg.identify(IV, EFFECT).remedies.under(**options)


def test_command_and_batch(cli):
    status, out, _ = cli("remedy", "Z -> X -> Y; Z <-> X; Z <-> Y", EFFECT, "--cost", "X=9", "--to", "json")
    assert status == 0 and json.loads(out)["randomise"] == [[["Z"]], [["X"]]]
    assert "X <-> M" in cli("remedy", "X -> M -> Y; X <-> Y", EFFECT)[1]
    for graph, status in (IV, "not identifiable"), ("X -> Y", "identified"):
        reply = json.loads(answer(json.dumps({"op": "remedy", "graph": graph, "query": EFFECT}).encode()))
        assert reply["status"] == status
        conforming(reply)


@settings(max_examples=25)
@given(graphs(most=7), st.randoms())
def test_what_an_edge_adds_to_a_projection(graph, random):
    kept = set(random.sample(graph.nodes, random.randint(2, len(graph.nodes))))
    shadow = _Projection(as_diagram(graph), kept)
    for a, b in combinations(graph.nodes, 2):
        for edge in Edge(a, "->", b), Edge(a, "<->", b):
            larger = rebuilt(graph, [*edges_of(graph), edge]).marked(latent=set(graph.nodes) - kept).project()
            expected = rebuilt(shadow.graph, [*edges_of(shadow.graph), *shadow.gains(edge)])
            assert (larger.directed, larger.bidirected) == (expected.directed, expected.bidirected)


def test_costs_of_the_wrong_shape_get_an_example():
    with pytest.raises(DoalgError, match='"X": 9'):
        doalg.identify(IV, EFFECT).remedies.under(costs=[1])
    with pytest.raises(DoalgError, match="unsettable"):
        doalg.identify(IV, EFFECT).remedies.under(costs={"X": 1e308})


@pytest.mark.parametrize("graph", ["Z -> X -> Y; X <-> Y", "pag { Z @-@ X; X @-@ Y }"])
def test_settings_add_up(graph):
    found = doalg.identify(graph, "P(Y | do(X))").remedies.under(unsettable="X").under(costs={"Z": 2}).under(most=1)
    assert (found.unsettable, found.costs) == (("X",), {"Z": 2})
    assert not any("X" in nodes for remedy in found.randomise for nodes in remedy.experiments)
    assert found.under(unsettable=()).randomise[0].experiments == (("X",),)
