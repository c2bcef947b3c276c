"""Every closed form and every interval against exact models, with rare cells, empty cells and any codes."""

import json
import re
from collections import Counter
from itertools import product
from random import Random
from types import SimpleNamespace

import pytest

import doalg
from doalg.api.graph import as_diagram
from doalg.errors import DataError, LimitError
from doalg.expr.tree import Formula, Term, bare
from doalg.expr.walk import free_symbols
from doalg.render.text import formula_text, literal_text
from doalg.scm.exact import Exact, Undefined
from doalg.scm.generic import random_network
from doalg.scm.network import Mechanism, Network
from doalg.syntax.queries import parse_formula

pytest.importorskip("scipy")
from doalg.estimation.counting.plugin import labels

BOW = "X -> Y; X <-> Y"
IV = f"Z -> X; {BOW}"
GRAPHS = [
    *[BOW, IV] * 2,
    "X -> Y",
    f"Z <-> X; {BOW}",
    f"Z -> {{X Y}}; {BOW}",
    "X -> Z -> Y; X <-> Z",
    "X -> Z -> Y; X <-> Y",
    "X -> Z -> Y; X -> Y; Z <-> Y",
    f"Y -> Z; {BOW}",
    f"W -> Z -> X; W -> Y; {BOW}",
]
# A name in lower case between <> is a literal: the first code of its variable, or the second.
EFFECTS = [
    "P(Y | do(X))",
    "P(Y=<y1> | do(X=<x0>))",
    "P(Y=<y1> | do(X=<x1>)) - P(Y=<y1> | do(X=<x0>))",
    "P(Y=y | do(X=x)) - P(Y=y | do(X=x'))",
    "P(Y=<y0> | do(X=x)) - P(Y=<y0> | do(X=<x0>))",
    "2 * P(Y=<y1> | do(X=x)) + P(Y=<y1> | do(X=x'))",
    "P(Y=y | do(X=<x1>)) - P(Y=<y1>)",
    "P(Y=<y1> | do(X=<x1>)) / P(Y=<y1> | do(X=<x0>))",
    "P(Y=<y1> | do(X=<x1>)) * P(Y=<y0> | do(X=<x0>))",
    "P(Y=<y1> | do(X=<x1>), Z)",
    "P(Y=<y1>, Z=<z0> | do(X))",
]
COUNTERFACTUALS = [
    "P(Y_{X=<x0>}=<y0> | X=<x1>, Y=<y1>)",
    "P(Y_{X=<x1>}=<y1>, Y_{X=<x0>}=<y0>)",
    "P(Y_{X=<x0>} | X=<x1>, Y=<y1>)",
    "P(Y_{X=x}=<y0> | X=<x1>, Y=y)",
    "P(Y_{X=x}=y, Y_{X=x'}=y')",
    "P(Y_{X=<x1>}=y, Y_{X=<x0>}=y')",
    "P(Y_{X=<x1>}=<y1> | Y=<y0>)",
    "P(Y_{X=<x1>}=y | Y=y')",
    "P(Y_{X=<x1>}=y, Y_{X=<x1>}=<y1>)",
    "P(Y_{X=<x1>}=<y1> | Y_{X=<x0>}=<y0>)",
    "P(Y_{X=<x1>}=<y1> | X=<x0>)",
    "P(Y_{X=<x1>}=<y1>, X=<x1> | Y_{X=<x0>}=<y0>)",
    "P(Y_{X=<x1>}=<y1>, Z_{X=<x1>}=z | Z=<z0>)",
]
MEANS = [
    "E[Y | do(X)]",
    "E[Y | do(X=<x1>)] - E[Y | do(X=<x0>)]",
    "E[Y | do(X=<x1>)] / E[Y | do(X=<x0>)]",
    "E[Y | do(X=<x1>), Z=<z1>]",
    "E[Y_{X=<x1>} | Y=y]",
    "E[Y_{X=<x1>} | Y=<y1>]",
    "E[Y_{X=<x1>} - Y_{X=<x0>} | X=<x1>]",
    "E[Y_{X=<x1>, Z_{X=<x0>}}]",
]
CODES = [(0, 1, 2), (0, 1, 2), (1, 2, 5), (-1, 4, 7), ("no", "yes", "unsure")]
# The weights that a state of the noise may have.
LAWS = {"plain": (1, 2, 5, 9), "rare": (1, 3, 10**7, 2 * 10**7), "empty": (0, 0, 1, 3), "both": (0, 1, 10**7)}


def model_of(graph, random, codes, law):
    network = random_network(as_diagram(graph), random.randrange(10**6), codes, (2,), cross_world=True)
    mechanisms = {name: network.mechanisms[name] for name in network.domains}
    for name, mechanism in mechanisms.items():
        if not mechanism.inputs:
            weights = {row: random.choice(LAWS[law]) for row in mechanism.weights}
            weights[random.choice(list(weights))] = LAWS[law][-1]
            mechanisms[name] = Mechanism((), {row: w for row, w in weights.items() if w}, sum(weights.values()))
    return Exact(Network(mechanisms, network.domains))


def table_of(model, names, do=""):
    """With a row of no weight for each empty cell, so that it shows every category."""
    law = model.leaf(Term(tuple(bare(name) for name in names if name != do), do=tuple(map(bare, do))))
    rows = [dict(zip(map(bare, names), row, strict=True)) for row in product(*(model.domains[n] for n in names))]
    columns = {name: [row[bare(name)] for row in rows] for name in names}
    return columns | {"weight": [float(value_at(law, row)) for row in rows]}


def value_at(table, at):
    cell = table.cells.get(tuple(at[axis] for axis in table.axes), 0)
    return None if isinstance(cell, Undefined) else cell


def intervals_of(model, form, at):
    """The form as printed, wherever its own symbols meet the inequalities that it states."""
    sides = [[model.evaluate(parse_formula(formula_text(f))) for f in side] for side in (form.lower, form.upper)]
    own = list({axis for side in sides for table in side for axis in table.axes} - at.keys())
    unequal = re.findall(r"([\w']+) ≠ ([-\w'\"]+)", " ".join(form.assumptions).replace("′", "'"))
    for values in product(*(model.domains[symbol.var] for symbol in own)):
        whole = at | dict(zip(own, values, strict=True))
        texts = {symbol.symbol: literal_text(value) for symbol, value in whole.items()}
        if all(texts.get(a, a) != texts.get(b, b) for a, b in unequal):
            lower, upper = ([value_at(table, whole) for table in side] for side in sides)
            if None not in lower + upper:
                yield max(lower), min(upper)


def check_forms(model, found, tally):
    """Exactly: there is no rounding here."""
    truths, symbols = model.evaluate(Formula(found.query)), list(free_symbols(found.query))
    for values in product(*(model.domains[symbol.var] for symbol in symbols)):
        at = dict(zip(symbols, values, strict=True))
        if (truth := value_at(truths, at)) is not None:
            for form in found.formulas:
                for low, high in intervals_of(model, form, at):
                    assert low <= truth <= high, (form, at)
                    tally[form.name.split()[0]] += 1
                    tally["narrow forms"] += form.lower != form.upper and high - low < 0.9


def check_rows(model, found, tally):
    truths = model.evaluate(Formula(found.query))
    symbols = tuple(free_symbols(found.query))
    # A symbol that an identified formula lacks has no column, and a row then holds at each of its values.
    for values in product(*(model.domains[symbol.var] for symbol in symbols)):
        at, named = (dict(zip(keys, values, strict=True)) for keys in (symbols, labels(symbols)))
        named |= {symbol.symbol: value for symbol, value in at.items()}
        row = found.at({name: named[name] for name in found.variables})
        if (truth := value_at(truths, at)) is None:
            continue
        slack = 1e-9 * abs(truth) + 1e-12
        assert row.lower - slack <= truth <= row.upper + slack, (row, float(truth))
        tally["rows"] += 1
        tally["narrow"] += row.upper - row.lower < 0.9
        tally["sharp"] += found.sharp
        for form in found.formulas if found.sharp else ():
            for low, high in intervals_of(model, form, at):
                assert low - 1e-5 <= row.lower and row.upper <= high + 1e-5, (form, row)
                if form.sharp:
                    assert row[1:] == pytest.approx((low, high), abs=1e-5), (form, row)
                    tally["matched"] += 1


def check_case(
    seed, law, queries, tally, graphs=GRAPHS, sources=("observed", "observed", "both", "trial"), binary=False
):
    random = Random(f"{seed} {law}")
    query = random.choice(queries)
    graph = doalg.Graph(random.choice([text for text in graphs if "Z" in text or "Z" not in query]))
    codes = {name: random.choice(CODES[:-1] if name == "Y" and "E" in query else CODES) for name in graph.nodes}
    ternary = None if binary else random.choice([None, None, *graph.nodes])
    codes = {name: values[: 2 + (name == ternary)] for name, values in codes.items()}
    query = re.sub(r"<(\w)(\d)>", lambda word: literal_text(codes[word[1].upper()][int(word[2])]), query)
    model, names = model_of(graph, random, codes, law), graph.observed
    tables = {f"P({', '.join(names)})": table_of(model, names)}
    source = random.choice(sources) if len(names) < 4 else "observed"
    if source != "observed":
        shown = random.choice([names, ["X", "Y"]]) if source == "both" else names
        trial = {f"P({', '.join(name for name in shown if name != 'X')} | do(X))": table_of(model, shown, "X")}
        tables = tables | trial if source == "both" else trial
    options = {"outcome_range": random.choice([(-2, 10), (min(codes["Y"]), max(codes["Y"]))])} if "E" in query else {}
    tally["last"] = (graph.text(), query, list(tables), codes)
    if all(values == (0, 1) for name, values in codes.items() if name in "XY") and not ternary:
        check_forms(model, doalg.bounds(graph, query, data=list(tables), **options), tally)
    try:
        found = doalg.bounds(graph, query, tables, weights="weight", budget=random.choice([1, *[3000] * 5]), **options)
    except LimitError as error:
        assert "Too large" in str(error)
        return
    except DataError as error:
        truths = model.evaluate(parse_formula(query)).cells.values()
        if "divides by zero" in str(error):
            assert any(isinstance(truth, Undefined) for truth in truths), error
        else:
            assert "Positivity fails" in str(error) and 0 in LAWS[law]
        return
    assert found.rows, found
    check_forms(model, found, tally)
    check_rows(model, found, tally)


@pytest.mark.parametrize("law", LAWS)
def test_bounds_hold_the_truth_and_say_something(law):
    tally = Counter()
    for seed in range(60):
        check_case(seed, law, EFFECTS + COUNTERFACTUALS + MEANS, tally)
    assert tally["rows"] > 70 and tally["narrow"] > tally["rows"] / 2 and tally["sharp"] > tally["rows"] / 3, tally
    assert tally["matched"] and tally["narrow forms"] > 10, tally


@pytest.mark.parametrize(("law", "seeds"), [("empty", 25), ("rare", 15)])
def test_instrument_bounds_hold_with_any_codes(law, seeds):
    tally = Counter()
    for seed in range(seeds):
        check_case(seed, law, EFFECTS[:7] + MEANS[:2], tally, [IV], ["observed"], binary=True)
    assert tally["Balke-Pearl"] > seeds / 3 and tally["matched"], tally


@pytest.mark.parametrize("query", COUNTERFACTUALS[:8])
def test_counterfactual_forms_hold_where_two_values_coincide(query):
    tally = Counter()
    for seed in range(4):
        check_case(seed, "empty", [query], tally, [BOW], ["both"], binary=True)
    assert tally["Tian-Pearl"] + tally["natural"], tally


def counts(*cells):
    return {"X": [1, 1, 0, 0], "Y": [1, 0, 1, 0], "n": cells}


@pytest.mark.parametrize("size", [10**3, 10**7, 10**8])
def test_a_rare_condition_loses_no_precision(size):
    """Of 10 with X=1 and Y=1, at least 6 would have Y=0 without X, as only 4 of all with X=1 would have Y=1."""
    tables = {
        "P(X, Y)": counts(10, size, size, size),
        "P(Y | do(X))": counts(size, 2 * size + 10, size + 4, 2 * size + 6),
    }
    found = doalg.bounds(BOW, "P(Y_{X=0}=0 | X=1, Y=1)", tables, counts="n")
    assert found.sharp and (found.lower, found.upper) == pytest.approx((0.6, 1), abs=1e-6)


def test_a_risk_ratio_of_rare_outcomes():
    found = doalg.bounds(BOW, "P(Y=1 | do(X=1)) / P(Y=1 | do(X=0))", counts(2, 10**7, 5, 10**7), counts="n")
    assert found.sharp and (found.lower, found.upper) == pytest.approx((2 / (10**7 + 7), (10**7 + 7) / 5), rel=1e-5)
    never = doalg.bounds(BOW, "P(Y=1 | do(X=1)) / P(Y=1 | do(X=0))", counts(2, 8, 0, 10), counts="n")
    assert never.sharp and (never.lower, never.upper) == (pytest.approx(0.2), float("inf"))


TRIAL = {"Z": [0, 0, 1, 1, 1, 1], "X": [0, 0, 0, 0, 1, 1], "Y": [0, 1] * 3, "n": [74, 11514, 34, 2385, 12, 9663]}
ATE = "E[Y | do(X=1)] - E[Y | do(X=0)]"


@pytest.mark.parametrize("status", [1, 2, 3, 4])
def test_a_solver_that_fails_gives_no_answer(monkeypatch, status):
    monkeypatch.setattr("doalg.bounding.polytope.linprog", lambda *_, options: SimpleNamespace(status=status, fun=0))
    natural = doalg.bounds(IV, ATE, TRIAL, counts="n")
    assert "Manski" in natural.method and not natural.sharp and "solver failed" in natural.notes[0]
    assert natural.upper - natural.lower == pytest.approx(1)
    with pytest.raises(LimitError, match="solver failed"):
        doalg.bounds(IV, "P(Y=1 | do(X=1)) / P(Y=1 | do(X=0))", TRIAL, counts="n")


@pytest.mark.parametrize("query", [ATE, "P(Y=0 | do(X=1)) / P(Y=0 | do(X=0))", "P(Y_{X=0}=0 | X=1, Y=1)"])
@pytest.mark.parametrize("error", [1e-4, 0.3])
def test_a_solver_that_errs_only_widens_the_bounds(monkeypatch, query, error):
    from scipy.optimize import linprog

    right, random = doalg.bounds(IV, query, TRIAL, counts="n"), Random(0)

    def wrong(*programme, options):
        result = linprog(*programme, options=options)
        for numbers in result.x, result.eqlin.marginals, result.ineqlin.marginals:
            numbers *= [1 + random.uniform(-error, error) for _ in numbers]
        return result

    monkeypatch.setattr("doalg.bounding.polytope.linprog", wrong)
    found = doalg.bounds(IV, query, TRIAL, counts="n")
    assert right.sharp and not found.sharp
    assert found.lower <= right.lower and right.upper <= found.upper


@pytest.mark.parametrize("query", ["E[Y | do(X=1)]", "sum_{Y=y} value(Y=y) P(Y=y | do(X=1))"])
def test_a_mean_is_sharp_only_in_a_known_range(query):
    table = {"X": [0, 0, 1, 1], "Y": [2, 3, 3, 5]}
    guessed = doalg.bounds(BOW, query, table)
    assert guessed.at()[1:] == (3, 4.5) and not guessed.sharp and not any(form.sharp for form in guessed.formulas)
    assert "Y lies between 2 and 5, its least and greatest values in the table" in guessed.assumptions
    stated = doalg.bounds(BOW, query, table, outcome_range=(0, 10))
    assert stated.at()[1:] == (2, 7) and stated.sharp
    assert doalg.bounds(BOW, query, table | {"Y": [1, 2, 2, 1]}).sharp


def test_a_formula_for_a_mean_is_sharp_only_in_a_stated_range():
    assert not doalg.bounds(BOW, ATE).sharp and doalg.bounds(BOW, ATE, outcome_range=(0, 1)).sharp


def test_no_form_for_a_binary_outcome_is_given_for_a_share():
    table = {"Z": [0, 1] * 20, "X": [0, 0, 1, 1] * 10, "Y": [i / 40 for i in range(40)]}
    (form,) = doalg.bounds(IV, ATE, table, outcome_range=(0, 1)).formulas
    assert "Manski" in form.name


def test_natural_bounds_on_a_part_do_not_make_the_whole_sharp():
    """The second term is identified through M, which a programme this small leaves out."""
    graph = doalg.Graph(f"{BOW}; X -> A -> M -> B; A <-> B; " + "; ".join(f"C{i} -> {{X Y}}" for i in range(5)))
    table = dict(zip(graph.nodes, zip(*product((0, 1), repeat=10), strict=True), strict=True))
    query = "P(Y=1 | do(X=1)) - P(B=1 | do(A=1))"
    small, full = (doalg.bounds(graph, query, table, budget=budget) for budget in (200, 50_000))
    assert (*full.at()[1:], full.sharp) == (-0.25, 0.25, True)
    assert (*small.at()[1:], small.sharp) == (-0.5, 0.5, False)


def test_the_command_writes_forms_in_the_files_own_codes(cli, tmp_path):
    arms, answers = ["usual care", "vitamin A"], ["no", "yes"]
    rows = [f"{arms[z]},{answers[x]},{y + 1},{n}" for z, x, y, n in zip(*TRIAL.values(), strict=True)]
    (file := tmp_path / "trial.csv").write_text("\n".join(["Z,X,Y,n", *rows]))
    query = 'E[Y | do(X="yes")] - E[Y | do(X="no")]'
    reply = json.loads(cli("bounds", IV, query, file, "--counts", "n", "--to", "json")[1])
    assert (round(reply["lower"], 4), round(reply["upper"], 4), reply["sharp"]) == (-0.1946, 0.0054, True)
    first = reply["formulas"][0]["lower"][0]["text"]
    assert first == 'P(Y=2, X="yes" | Z="vitamin A") + P(Y=1, X="no" | Z="usual care") - 1'


def test_a_thin_stratum_is_no_contradiction():
    """Two people have C=1, and by chance they alone break the instrumental inequality."""
    table = {
        name: [*column, *more]
        for (name, column), more in zip(TRIAL.items(), [(0, 1), (1, 1), (0, 1), (1, 1)], strict=True)
    }
    found = doalg.bounds(f"{IV}; C -> {{X Y}}", ATE, table | {"C": [0] * 6 + [1, 1]}, counts="n")
    assert found.at()[1:] == pytest.approx((-0.1946, 0.0054), abs=1e-3) and not found.sharp
    many = table | {"C": [0] * 6 + [1, 1], "n": [*TRIAL["n"], 100, 100]}
    assert doalg.bounds(f"{IV}; C -> {{X Y}}", ATE, many, counts="n").contradiction
