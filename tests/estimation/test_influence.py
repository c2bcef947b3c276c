"""An influence function is a derivative: along any path of models, it turns the law's change into the query's."""

import json
import subprocess
import sys
from fractions import Fraction
from itertools import groupby
from random import Random

import pytest
from schemas import conforming

import doalg
from doalg.api.graph import as_diagram
from doalg.errors import QueryError
from doalg.expr.tree import Event, Formula, Term, product, summed
from doalg.expr.walk import free_symbols, substitute, terms
from doalg.scm.exact import Exact
from doalg.scm.generic import random_network, random_policies
from doalg.scm.network import Mechanism

SCALE = 10**15
BACK = "Z -> X -> Y; Z -> Y"
PERIODS = "X1 -> {L X2 Y}; L -> {X2 Y}; X2 -> Y; L <-> Y"
MEDIATED = "A -> {X M Y}; X -> {M Y}; M -> Y"
DOOR = "X -> M -> Y; X <-> Y"
NAPKIN = "W -> Z -> X -> Y; W <-> X; W <-> Y"
TRANSPORT = "T -> Z -> Y; X -> Y; X <-> Y; T [population]"


def nudged(network, random):
    """A model of the same graph, about 1 / SCALE away in a random direction."""
    mechanisms = {}
    for name in network.domains:
        inputs, weights, total = mechanism = network.mechanisms[name]
        moved = {}
        for _, group in groupby(sorted(weights, key=repr), key=lambda row: row[:-1]):
            rows = list(group)
            moves = [random.randint(-9, 9) for _ in rows[1:]]
            moved |= {row: weights[row] * SCALE + move for row, move in zip(rows, [-sum(moves), *moves], strict=True)}
        mechanisms[name] = mechanism if total == 1 else Mechanism(inputs, moved, total * SCALE)
    return network._replace(mechanisms=mechanisms)


def cells(exact, formula):
    table = exact.evaluate(formula)
    return [(dict(zip(table.axes, row, strict=True)), value) for row, value in table.cells.items()]


def assert_is_the_derivative(graph, query, seed, **options):
    """Gives whether the query moved at all."""
    answer = doalg.identify(graph, query, **options)
    found, random = answer.estimand.influence(), Random(seed)
    network = random_network(as_diagram(answer.graph), seed, cross_world="_{" in query, grain=50)
    policies = random_policies(network.domains, seed, grain=50)
    before, after = Exact(network, policies), Exact(nudged(network, random), policies)
    at = {
        s: Event(s.var, value=random.choice(network.domains[s.var])) for s in found.free if s not in found.observation
    }
    at |= {s: Event(s.var, value=1) for s in free_symbols(answer.query) if s not in at}
    asked = Formula(substitute(answer.query, at))
    change = sum(value for _, value in cells(after, asked)) - sum(value for _, value in cells(before, asked))
    row = [symbol for symbol in found.observation if symbol.var != "Sample"]
    kinds = {tuple(sorted(e.var for e in term.do)) for term in terms(answer.estimand.formula)}
    predicted = Fraction(0)
    for names in kinds:
        sample = Event("Sample", value=f"do({', '.join(names)})" if names else "observed")
        values = at | {Event("Sample", "sample"): sample}
        function = Formula(substitute(found.formula, values), found.where)
        law = Term(tuple(s for s in row if s.var not in names), do=tuple(s for s in row if s.var in names))
        weighed = Formula(summed(row, product([function.formula, law])), found.where) if row else function
        assert sum(value for _, value in cells(before, weighed)) == 0
        table = before.evaluate(function)
        for exact, sign in ((after, 1), (before, -1)) if row else ():
            for point, chance in cells(exact, Formula(law)):
                predicted += sign * chance * table.cells.get(tuple(point[axis] for axis in table.axes), 0)
    assert float(predicted * SCALE) == pytest.approx(float(change * SCALE), rel=1e-8, abs=1e-12)
    return change != 0


@pytest.mark.parametrize(
    ("graph", "query", "options"),
    [
        (BACK, "P(Y | do(X))", {}),
        (BACK, "E[Y | do(X=1)] - E[Y | do(X=0)]", {}),
        (BACK, "P(Y=1 | do(X=1)) / P(Y=1 | do(X=0))", {}),
        (BACK, "E[Y_{X=1} - Y_{X=0} | X=1]", {}),
        (BACK, "E[Y | do(X ~ pi(Z))]", {}),
        (BACK + "; {X Z} -> R_Y", "E[Y | do(X=1)]", {"missing": "Y"}),
        (PERIODS, "E[Y | do(X1=1, X2=0)]", {}),
        (PERIODS, "E[Y | do(X1=1, X2 = g(L))]", {}),
        (MEDIATED, "E[Y_{X=1, M_{X=0}}]", {}),
        (MEDIATED, "P(Y | do(X), M)", {}),
        (DOOR, "E[Y | do(X=1)]", {}),
        (NAPKIN, "E[Y | do(X=1)]", {}),
        (TRANSPORT, "E*[Y | do(X=1)]", {"data": ["P(Y, Z | do(X), T=1)", "P*(Z)"]}),
        ("X -> M -> Y; X <-> M", "P(Y | do(X))", {"data": ["P(M | do(X))", "P(Y | do(M))"]}),
    ],
)
def test_known_estimands(graph, query, options):
    assert sum(assert_is_the_derivative(graph, query, seed, **options) for seed in range(2))


def test_random_graphs():
    random, moved = Random(0), 0
    for seed in range(120):
        names = ["A", "B", "C", "D"]
        pairs = [(a, b) for i, a in enumerate(names) for b in names[i + 1 :]]
        edges = [
            f"{a} {arrow} {b}" for a, b in pairs for arrow, p in (("->", 0.6), ("<->", 0.25)) if random.random() < p
        ]
        x, z = random.sample(names[:3], 2)
        query = random.choice([f"P(D | do({x}))", f"E[D | do({x}=1), {z}]", f"P(D=1, {z}=0 | do({x}=1))"])
        if isinstance(doalg.identify(graph := "; ".join(names + edges), query), doalg.Identified):
            moved += assert_is_the_derivative(graph, query, seed)
    assert moved > 60


@pytest.mark.parametrize(
    ("graph", "query", "weights"),
    [
        # Robins, Rotnitzky and Zhao 1994; Hahn 1998; Bang and Robins 2005; Tchetgen Tchetgen and Shpitser 2012.
        (BACK, "E[Y | do(X=1)]", ["1[x = 1] / P(X=1 | z)"]),
        (BACK, "E[Y_{X=0} | X=1]", ["[1[x = 0] P(X=1 | z)] / [P(X=0 | z) P(X=1)]", "1[x = 1] / P(X=1)"]),
        (PERIODS, "E[Y | do(X1=1, X2=1)]", ["/ [P(X2=1 | l, X1=1) P(X1=1)]"]),
        (MEDIATED, "E[Y_{X=1, M_{X=0}}]", ["P(X=0 | m, a)] / [P(X=1 | m, a) P(X=0 | a)]", "1[x = 0] / P(X=0 | a)"]),
    ],
)
def test_weights_come_out_as_the_published_propensities(graph, query, weights):
    shown = " ".join(doalg.identify(graph, query).estimand.influence().display().split())
    assert [weight for weight in weights if weight not in shown] == []


@pytest.mark.parametrize("graph", [BACK, NAPKIN])
def test_every_form(graph):
    found = doalg.identify(graph, "P(Y=1 | do(X=1)) / P(Y=1 | do(X=0))").estimand.influence()
    for again in (doalg.Estimand.from_text(found.text()), doalg.Estimand.from_json(json.dumps(found.to_json()))):
        assert (again.formula, again.where) == (found.formula, found.where)
    assert found.to_json()["observation"]["Y"] == "y"
    assert found.latex().isascii()
    assert {symbol.name for symbol in found.sympy(2).free_symbols} >= {"x", "y"}


def test_a_query_has_no_influence_function_until_it_is_identified():
    with pytest.raises(QueryError, match="Identify the query first"):
        doalg.Estimand.from_text("P(Y_{X=1} | X=0)").influence()


@pytest.mark.parametrize(("graph", "efficient"), [(BACK, True), (DOOR, True), (NAPKIN, False), ("{X Z} -> Y", False)])
def test_efficiency_is_claimed_only_for_an_unconstrained_law(cli, graph, efficient):
    arguments = "identify", graph, "E[Y | do(X=1)]", "--influence"
    assert conforming(json.loads(cli(*arguments, "--to", "json")[1]))["influence"]["efficient"] is efficient
    assert ("Efficient" in cli(*arguments)[1]) is efficient


def test_it_needs_no_numpy():
    code = f"import doalg, sys; str(doalg.identify('{DOOR}', 'P(Y | do(X))').estimand.influence()); print(*sys.modules)"
    assert (
        "numpy"
        not in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
