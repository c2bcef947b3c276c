import json
import pickle
import subprocess
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import needs
from schemas import conforming
from strategies import graphs, roles

import doalg
from doalg.api.graph import as_diagram
from doalg.errors import DataError, LimitError, QueryError
from doalg.expr.tree import Formula, Term, bare
from doalg.expr.walk import free_symbols
from doalg.scm.exact import Exact
from doalg.scm.generic import random_network
from doalg.shells.batch import answer
from doalg.syntax.queries import parse_formula

pytest.importorskip("scipy")

BOW = "X -> Y; X <-> Y"
IV = "Z -> X -> Y; X <-> Y"
ATE = "E[Y | do(X=1)] - E[Y | do(X=0)]"
PNS, PN, PS = "P(Y_{X=1}=1, Y_{X=0}=0)", "P(Y_{X=0}=0 | X=1, Y=1)", "P(Y_{X=1}=1 | X=0, Y=0)"
# Sommer and Zeger (1991): assigned vitamin A, took it, and survived.
VITAMIN_A = {"Z": [0, 0, 1, 1, 1, 1], "X": [0, 0, 0, 0, 1, 1], "Y": [0, 1] * 3, "n": [74, 11514, 34, 2385, 12, 9663]}
CLOSE = 1e-6


def model_of(graph, seed, sizes=(2,)):
    """Coarse chances make lopsided laws, in which the bounds are narrow and their rarer formulas bind."""
    network = random_network(as_diagram(doalg.Graph(graph)), seed, sizes=sizes, cross_world=True, grain=16)
    return Exact(network)


def table_of(model, names, do=()):
    law = model.leaf(Term(tuple(bare(name) for name in names if name not in do), do=tuple(map(bare, do))))
    columns = {axis.var: [row[i] for row in law.cells] for i, axis in enumerate(law.axes)}
    return columns | {"w": [float(chance) for chance in law.cells.values()]}


def value_at(model, formula, at):
    table = model.evaluate(formula)
    return float(table.cells.get(tuple(at[axis] for axis in table.axes), 0))


def closed_form_at(model, form, at):
    """A symbol that the query lacks is the other value of a binary variable."""
    values = dict(at)
    for symbol in (symbol for side in form.lower + form.upper for symbol in free_symbols(side.formula)):
        used = [value for other, value in values.items() if other.var == symbol.var]
        values.setdefault(symbol, 1 - used[0] if used else 0)
    return max(value_at(model, f, values) for f in form.lower), min(value_at(model, f, values) for f in form.upper)


def check_against_model(graph, query, model, tables):
    found = doalg.bounds(graph, query, tables, weights="w")
    assert found.rows, found
    for row in found.rows:
        at = dict(zip(free_symbols(found.query), row.at, strict=True))
        truth = value_at(model, Formula(found.query), at)
        assert row.lower - CLOSE <= truth <= row.upper + CLOSE
        for form in found.formulas:
            low, high = closed_form_at(model, form, at)
            assert low - CLOSE <= truth <= high + CLOSE, form
            if form.sharp or found.sharp:
                assert low <= row.lower + CLOSE and row.upper <= high + CLOSE, form
            if form.sharp:
                assert (low, high) == pytest.approx(row[1:], abs=CLOSE), form
    return found


@settings(max_examples=50)
@given(st.data())
def test_the_truth_is_inside_every_bound(data):
    graph = data.draw(graphs(most=5))
    (x, *more), (y, *others), conditions = data.draw(roles(graph))
    do = ", ".join(f"{name}=1" for name in [x, *more])
    given = "".join(f", {name}=0" for name in conditions)
    queries = [
        f"P({', '.join(f'{name}=1' for name in [y, *others])} | do({do}){given})",
        f"E[{y} | do({do}){given}]",
        f"E[{y} | do({x}=1)] - E[{y} | do({x}=0)]",
        f"P({y}=1 | do({x}=1)) / P({y}=1 | do({x}=0))",
        f"P({y}_{{{x}=1}}=1, {y}_{{{x}=0}}=0)",
        f"P({y}_{{{x}=0}}=0 | {x}=1, {y}=1)",
        f"E[{y}_{{{x}=1}} - {y}_{{{x}=0}} | {x}=1]",
    ]
    random = data.draw(st.randoms(use_true_random=True))
    model = model_of(graph, random.randrange(1000), random.choice([(2,), (2,), (2, 2, 3)]))
    check_against_model(graph, random.choice(queries), model, table_of(model, graph.observed))


def iv_table(random):
    """The law under a few random response types, which lies near the faces of the polytope."""
    cells = dict.fromkeys(product((0, 1), repeat=3), 0.0)
    for _ in range(random.randint(3, 6)):
        takes, shows, weight = random.choices((0, 1), k=2), random.choices((0, 1), k=2), random.random()
        for z in (0, 1):
            cells[z, takes[z], shows[takes[z]]] += weight
    return {key: weight + 1e-3 for key, weight in cells.items()}


@pytest.mark.parametrize("query", [ATE, "P(Y=1 | do(X=1))", "P(Y=0 | do(X=0)) - P(Y=0 | do(X=1))"])
def test_symbolic_instrument_bounds_equal_the_linear_programme(query):
    form, random, binding = doalg.bounds(IV, query).formulas[0], Random(query), set()
    assert form.sharp and "Balke-Pearl" in form.name
    for _ in range(60):
        cells = iv_table(random)
        table = {name: [key[i] for key in cells] for i, name in enumerate("ZXY")} | {"w": list(cells.values())}
        lower, upper = ([by_hand(formula.formula, cells) for formula in side] for side in (form.lower, form.upper))
        found = doalg.bounds(IV, query, table, weights="w")
        assert found.sharp and (found.lower, found.upper) == pytest.approx((max(lower), min(upper)), abs=CLOSE)
        binding |= {i for i, value in enumerate(lower) if value > max(lower) - CLOSE}
    assert len(binding) >= len(form.lower) - 2


def by_hand(expr, cells):
    if isinstance(expr, Term):
        z, (y, x) = expr.given[0].symbol.count("'"), (event.value for event in expr.of)
        return cells[z, x, y] / sum(weight for key, weight in cells.items() if key[0] == z)
    if hasattr(expr, "factors"):
        return by_hand(expr.factors[0], cells) * by_hand(expr.factors[1], cells)
    return sum(by_hand(term, cells) for term in expr.terms) if hasattr(expr, "terms") else float(expr.value)


@pytest.mark.parametrize("graph", [IV, "Z <-> X; X -> Y; X <-> Y", "Z -> X -> Y; X <- U -> Y; U [latent]"])
def test_vitamin_a(graph):
    found = doalg.bounds(graph, ATE, VITAMIN_A, counts="n")
    assert (round(found.lower, 4), round(found.upper, 4), found.sharp) == (-0.1946, 0.0054, True)
    assert found.formulas[0].sharp
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("graph", "query", "sharp"),
    [
        (BOW, "P(Y | do(X))", True),
        (IV, "P(Y | do(X))", True),
        (BOW, PNS, True),
        ("X -> Y", PN, True),
        ("X -> Y", PNS, True),
        (f"{BOW}; C -> X; C -> Y", ATE, True),
        (f"{BOW}; C -> X; C -> Y", PN, True),
        ("X -> M -> Y; X <-> M", ATE, True),
        ("X -> M -> Y; X -> Y; U -> {X M Y}; U [latent]", "E[Y_{X=1, M_{X=0}}] - E[Y_{X=0}]", True),
        ("Z -> X -> M -> Y; X <-> M; M <-> Y", ATE, False),
        ("X -> M -> Y; X -> Y", PNS, False),
        (IV, "P(Y=1 | do(X=1)) P(Y=1 | do(X=0))", False),
    ],
)
def test_sharpness_is_claimed_just_where_the_problem_is_linear(graph, query, sharp):
    model = model_of(graph, 1)
    assert check_against_model(graph, query, model, table_of(model, doalg.Graph(graph).observed)).sharp == sharp


@pytest.mark.parametrize("query", [PNS, PN, PS])
@pytest.mark.parametrize("seed", range(3))
def test_tian_pearl_bounds_equal_the_linear_programme(query, seed):
    model = model_of(BOW, seed)
    tables = {"P(X, Y)": table_of(model, "XY"), "P(Y | do(X))": table_of(model, "XY", "X")}
    found = check_against_model(BOW, query, model, tables)
    assert found.sharp and found.formulas[0].sharp and "Tian-Pearl" in found.formulas[0].name


def test_an_unconfounded_mediator_scales_the_bounds():
    graph = "X -> M -> Y; X <-> M"
    model = model_of(graph, 2)
    table = table_of(model, "XMY")
    first, whole = (doalg.bounds(graph, ATE.replace("Y", name), table, weights="w") for name in "MY")
    slope = value_at(model, parse_formula("E[Y | M=1] - E[Y | M=0]"), {})
    assert [whole.lower, whole.upper] == pytest.approx(sorted([slope * first.lower, slope * first.upper]))


def test_an_identified_query_has_a_point_unless_a_stratum_is_empty():
    graph, table = "C -> X -> Y; C -> Y", {"C": [0, 0, 0, 1], "X": [0, 1, 1, 0], "Y": [0, 1, 0, 1]}
    point, gap = (doalg.bounds(graph, f"P(Y=1 | do(X={x}))", table) for x in (0, 1))
    assert (point.lower, point.upper) == pytest.approx((1 / 4, 1 / 4))
    assert (gap.lower, gap.upper, gap.sharp) == (pytest.approx(3 / 8), pytest.approx(5 / 8), True)


def test_data_that_break_the_instrumental_inequality_are_reported():
    table = {"Z": [0, 0, 1, 1], "X": [0, 1, 0, 1], "Y": [0, 0, 1, 1], "n": [60, 40, 60, 40]}
    found = doalg.bounds(IV, ATE, table, counts="n")
    assert found.status == "contradicted" and "instrumental inequality fails for Z" in str(found)
    assert "1.2000" in found.contradiction and "to 0.1 or more" in found.contradiction
    with pytest.raises(DataError, match="contradict"):
        found.at()
    assert doalg.bounds(IV, ATE, table, counts="n", tolerance=0.09).contradiction
    relaxed = doalg.bounds(IV, ATE, table, counts="n", tolerance=0.1)
    assert relaxed.rows and not relaxed.sharp


@pytest.mark.parametrize("budget", [1, 1000])
def test_a_continuous_outcome_gets_the_natural_bounds(budget):
    random = Random(0)
    table = {"X": [0, 1] * 50, "Y": [random.uniform(1, 9) for _ in range(100)], "C": [*map(float, range(100))]}
    found = doalg.bounds(f"{BOW}; C -> X; C -> Y", "E[Y | do(X=1)]", table, outcome_range=(0, 10), budget=budget)
    seen = sum(table["Y"][1::2]) / 100
    assert (found.lower, found.upper, found.sharp) == (pytest.approx(seen), pytest.approx(seen + 5), True)
    with pytest.raises(DataError, match="outside its range"):
        doalg.bounds(BOW, "E[Y | do(X=1)]", table, outcome_range=(0, 5))


def test_a_graph_too_large_for_one_programme_keeps_its_instrument():
    random = Random(0)
    rows = [(z, x, y) for z, x, y, n in zip(*VITAMIN_A.values(), strict=True) for _ in range(n // 10)]
    small = {name: [row[i] for row in rows] for i, name in enumerate("ZXY")}
    wide = small | {f"C{i}": random.choices((0, 1), k=len(rows)) for i in range(30)}
    found = doalg.bounds(IV + "".join(f"; C{i} -> Y" for i in range(30)), ATE, wide)
    known = doalg.bounds(IV, ATE, small)
    assert any("usual in a sample" in note for note in found.notes)
    assert not found.sharp and known.lower - CLOSE <= found.lower < found.upper <= known.upper + CLOSE


@pytest.mark.parametrize(
    ("query", "options", "error", "words"),
    [
        ("P(Y=2 | do(X=1))", {}, DataError, "No row has Y=2"),
        (ATE, {"outcome_range": (1, 0)}, QueryError, "least and greatest"),
        (ATE, {"tolerance": -1}, QueryError, "probability"),
        (ATE, {"data": ["P(X, Y)"]}, QueryError, "leave out `data`"),
        ("P(Y | do(X ~ pi(Z)))", {}, QueryError, "policy"),
        (PNS, {"budget": 2}, LimitError, "raise the budget"),
        ("P(Y_{X=1}=1 | X=1, Z=0)", {}, DataError, "divides by zero"),
    ],
)
def test_bad_input(query, options, error, words):
    with pytest.raises(error, match=words):
        doalg.bounds(IV, query, VITAMIN_A, counts="n", **options)


def test_command_and_batch(cli, tmp_path):
    file = tmp_path / "trial.csv"
    file.write_text("\n".join(",".join(map(str, row)) for row in [VITAMIN_A, *zip(*VITAMIN_A.values(), strict=True)]))
    status, out, _ = cli("bounds", IV, ATE, file, "--counts", "n")
    assert status == 0 and "between -0.1946 and 0.0054" in out and "are sharp" in out
    assert cli("bounds", BOW, "P(Y=1 | do(X=1)) / P(Y=1)" + " P(Y=1 | do(X=0))")[0] == 3
    request = {"op": "bounds", "graph": IV, "query": ATE}
    counted = {"table": VITAMIN_A, "counts": "n"}
    for more in {}, counted, counted | {"query": "P(Y | do(X))"}:
        reply = json.loads(answer(json.dumps(request | more).encode()))
        assert reply["status"] in ("bounded", "contradicted"), reply
        conforming(reply)


@needs("pdflatex")
def test_latex_compiles(tmp_path):
    odd = doalg.bounds('"a_b & c" -> X -> "50%"; X <-> "50%"', 'P("50%" | do(X))')
    forms = [odd, doalg.bounds(IV, ATE), doalg.bounds("X -> Y", PN), doalg.bounds(BOW, ATE)]
    body = "\n".join(f"\\[{form.latex()}\\]" for form in forms)
    page = r"\documentclass{article}\usepackage{amsmath}\begin{document}" + body + r"\end{document}"
    (tmp_path / "bounds.tex").write_text(page)
    run = subprocess.run(["pdflatex", "-halt-on-error", "bounds.tex"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0 and "Overfull" not in run.stdout, run.stdout


def test_an_outcome_that_no_row_shows_can_still_be_caused():
    table = {"X": [0, 1, 1, 1], "Y": [0, 0, 0, 0]}
    assert doalg.bounds(BOW, ATE, table).at()[1:] == pytest.approx((-0.75, 0.25))
    assert doalg.bounds(BOW, "P(Y=0 | do(X=1))", table).at()[1:] == pytest.approx((0.75, 1))
    assert doalg.bounds(BOW, ATE, table | {"Y": [1] * 4}).at()[1:] == pytest.approx((-0.25, 0.75))
    assert doalg.bounds(BOW, ATE, table | {"Y": [5] * 4}, outcome_range=(0, 10)).at()[1:] == pytest.approx((-5, 5))
    with pytest.raises(DataError, match='Every row has Y="well"'):
        doalg.bounds(BOW, 'P(Y="well" | do(X=1))', table | {"Y": ["well"] * 4})


def test_a_node_without_a_column_is_proposed_as_latent():
    assert "[latent]" in doalg.bounds(IV, ATE, {"X": [0, 1], "Y": [0, 1]}).notes[0]


def test_a_file_in_place_of_the_query_is_named():
    for name in "data.csv", "Trial.XLSX":
        assert "where the query goes" in answer(json.dumps({"op": "bounds", "graph": BOW, "query": name}))
