"""Every verdict on a coefficient or an effect, held against exact models."""

from collections import Counter
from fractions import Fraction
from random import Random

import pytest
from linear_truth import Linear

import doalg
from doalg.errors import GraphError, LimitError

BEYOND = "A -> {B C D}; B -> E; A <-> {B C D E}"
SUPPLY = "Income -> Quantity; Price -> Quantity; Quantity -> Price; Rain -> Price; Price <-> Quantity"


def judged(truth, source=None, ranks=True):
    """How often each method, or each reason, was given."""
    entries = doalg.ask("linear", graph=source or truth.text, feedback=True)["coefficients"]
    assert sorted((each["cause"], each["effect"]) for each in entries) == sorted(truth.directed)
    for edge, value in truth.values(entries).items():
        assert value == truth.weights[edge], (truth.text, edge)
    for each in entries:
        edge = each["cause"], each["effect"]
        if ranks and each["status"] != "identified":
            assert truth.is_confined({edge: 1}) == (each.get("why") not in ("free", "no scale")), (truth.text, edge)
        if "models" in each:
            first, second = (numbers(truth, model) for model in each["models"])
            assert abs(first.weights[edge] - second.weights[edge]) > 1e-5
            for a, b in ((a, b) for a in truth.observed for b in truth.observed):
                assert float(first.cov(a, b)) == pytest.approx(float(second.cov(a, b)), rel=1e-4, abs=1e-6)
    return Counter(each.get("method") or each.get("why", "unknown") for each in entries)


def numbers(truth, model):
    values = {(a, b): Fraction(x) for a, b, x in model["coefficients"]}
    values |= {frozenset([a, b]): Fraction(x) for a, b, x in model["errors"]}
    return Linear(truth.nodes, truth.directed, truth.bidirected, values=values)


def written(text, **more):
    graph = doalg.Graph(text)
    return Linear(graph.nodes, graph.directed, graph.bidirected, graph.latent, **more)


@pytest.mark.parametrize(("loops", "hidden"), [(0, 0), (2, 0), (0, 1), (1, 2)])
def test_random_models(loops, hidden):
    tally = sum((judged(Linear.drawn(seed, 6 + hidden, loops, hidden)) for seed in range(15)), Counter())
    assert tally["regression"] and tally["instrument"] and tally["free"]
    assert tally["unknown"] <= 0.02 * tally.total()


@pytest.mark.parametrize(("loops", "hidden"), [(0, 0), (1, 1)])
def test_random_effects(loops, hidden):
    tally = Counter()
    for seed in range(25):
        truth, rng = Linear.drawn(seed, 6 + hidden, loops, hidden), Random(seed)
        *others, outcome = truth.observed
        cause, *held = rng.sample(others, rng.randint(1, 2))
        entry = doalg.linear(truth.text, feedback=True).effect(cause, outcome, held).result().to_json()
        tally[entry["status"]] += 1
        if entry["status"] == "identified":
            assert truth.value(entry["formula"], truth.values(entry["where"])) == truth.effect(cause, outcome, held)
        else:
            assert truth.is_confined(truth.effect_gradient(cause, outcome, held)) == (entry.get("why") != "free")
    assert tally["identified"] > 10 and tally["not identifiable"] and not tally["unknown"]


@pytest.mark.parametrize(
    ("graph", "description"),
    [
        ("C -> X -> Y; C -> Y", "regression, given C"),
        ("Z -> X -> Y; W -> X; W <-> Y", "regression, given W"),
        ("Z -> X -> Y; X <-> Y", "instrument Z"),
        ("W -> Z -> X -> Y; X <-> Y; W <-> Y", "conditional instrument Z, given W"),
        ("{Z1 Z2} -> {X V} -> Y; X <-> Y; V <-> Y", "instrumental set Z1 and Z2"),
    ],
)
def test_the_familiar_formula_is_named(graph, description):
    assert doalg.linear(graph)["X", "Y"].description == description


def test_an_instrument_may_be_a_residual():
    graph = "A -> B -> C -> D; A <-> C; A <-> D; B <-> D"
    assert judged(written(graph))["half-trek"]


def test_elimination_goes_beyond_half_treks():
    assert judged(written(BEYOND)).keys() >= {"elimination"}
    assert doalg.linear(BEYOND).status == "identified"
    assert doalg.linear(BEYOND, budget=0).status == "unknown"


def test_full_rank_is_not_taken_for_one_solution():
    assert judged(written("A -> B -> C -> D; A <-> B; A <-> C; A <-> D")) == {"several values": 3}


def test_a_total_effect_without_its_edges():
    model = doalg.linear("Z -> X -> M -> Y; X -> Y; X <-> M; M <-> Y; X <-> Y")
    assert model["X", "Y"].why == model["M", "Y"].why == "free"
    assert model["X", "Y"].result().moves_with == [("M", "Y")]
    assert model.effect("X", "Y").description == "instrument Z"
    assert model.effect("X", "Y", held="M").status == "not identifiable"


def test_the_rank_of_a_hidden_cause_identifies_what_its_projection_does_not():
    graph = "U [latent]; U -> {Z W X Y}; X -> Y"
    assert doalg.linear(doalg.Graph(graph).project())["X", "Y"].why == "free"
    assert judged(written(graph)).keys() & {"half-trek", "elimination", "instrumental set"}
    assert doalg.linear(graph)["X", "Y"].status == "identified"


def test_feedback_only_when_asked():
    with pytest.raises(GraphError, match=r"cycle.*lag.*`linear`, with `feedback`"):
        doalg.linear(SUPPLY)
    model = doalg.linear(SUPPLY, feedback=True)
    assert model.status == "identified"
    assert model["Price", "Quantity"].display() == "λ_{Price→Quantity} = cov(Rain, Quantity) / cov(Rain, Price)"


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("X -> X", "unit of X"),
        ("X -> Y -> S; S [selected]", "S marked selected"),
        ("X -> Y; Y -- Z", "linear model"),
        ("X -> Y [lag=1]", "lag"),
        ("X ~ 2*Y; Y ~ 0.5*X", "no single solution"),
        ("Y ~ a*X + b*Z; a > b", "only constraints such as"),
        ("Y ~ a*X + 2*Z + b*Z; a == 1; a == b", "both 1 and 2"),
        ("Y ~ X; Y ~~ -1*Y", "cannot be -1"),
        ("f =~ a + b; a ~ f", "both as a loading"),
        ("f =~ a; a ~~ y", "cannot covary"),
        ("f =~ a + b + c; a | t1", "thresholds"),
    ],
)
def test_what_is_no_linear_model_is_refused_by_name(graph, message):
    with pytest.raises(GraphError, match=message):
        doalg.linear(graph, feedback=True).coefficients  # noqa: B018


def test_too_large():
    with pytest.raises(LimitError, match="201 nodes"):
        doalg.linear(" -> ".join(f"V{i}" for i in range(201)))


ONE, HALF = Fraction(1), Fraction(1, 2)


@pytest.mark.parametrize(
    ("source", "graph", "values", "identified"),
    [
        ("f =~ a + b + c", "f -> {a b c}", {("f", "a"): ONE}, 3),
        ("f =~ a + b", "f -> {a b}", {("f", "a"): ONE}, 1),
        ("f =~ NA*a + 0.5*b + c", "f -> {a b c}", {("f", "b"): HALF}, 3),
        # Only the sign is open.
        ("f =~ NA*a + b + c; f ~~ 1*f", "f -> {a b c}", {frozenset("f"): ONE}, 0),
        # A known reliability corrects for attenuation.
        ("f =~ a; y ~ f; a ~~ 0.5*a", "f -> {a y}", {("f", "a"): ONE, frozenset("a"): HALF}, 2),
        ("f =~ a; y ~ f", "f -> {a y}", {("f", "a"): ONE, frozenset("a"): 0}, 2),
        ("f =~ a; y ~ f; a ~~ NA*a", "f -> {a y}", {("f", "a"): ONE}, 1),
        ("f =~ a + b; f ~ x + y", "{x y} -> f -> {a b}; x <-> y", {("f", "a"): ONE}, 4),
        # A growth curve: no factor has an indicator of its own.
        (
            "f =~ 1*a + 1*b + 1*c; g =~ 0*a + 1*b + 0.5*c; f + g ~ x",
            "x -> {f g}; f -> {a b c}; g -> {b c}; f <-> g",
            {("f", "a"): ONE, ("f", "b"): ONE, ("f", "c"): ONE, ("g", "b"): ONE, ("g", "c"): HALF},
            7,
        ),
        (
            "f =~ a + b; g =~ c + d; h =~ x + y; k =~ f + g + h",
            "k -> {f g h}; f -> {a b}; g -> {c d}; h -> {x y}",
            dict.fromkeys([("f", "a"), ("g", "c"), ("h", "x"), ("k", "f")], ONE),
            9,
        ),
        ("b ~ p*a; c ~ p*b; b ~~ c + a", "a -> b -> c; a <-> b; b <-> c", {("a", "b"): HALF, ("b", "c"): HALF}, 2),
        ("b ~ p*a; c ~ q*b; b ~~ a; p == q", "a -> b -> c; a <-> b", {("a", "b"): HALF, ("b", "c"): HALF}, 2),
        ("b ~ p*a; b ~~ a; p == 0.5", "a -> b; a <-> b", {("a", "b"): HALF}, 1),
        ("y ~ x; y ~~ x + v*y; x ~~ v*x; z ~ y", "x -> y -> z; x <-> y", {frozenset(v): ONE for v in "xy"}, 1),
    ],
)
def test_lavaan(source, graph, values, identified):
    truth = written(graph, values=values)
    truth.latent = set(truth.nodes) & set("fghk")
    tally = judged(truth, source, ranks=False)
    assert tally.total() - tally["free"] - tally["no scale"] - tally["several values"] == identified
    assert not tally["unknown"]


def test_a_second_root_that_is_no_model_rules_nothing_out():
    """Deming's regression: the slope solves a quadratic, whose other root needs a negative variance."""
    assert doalg.linear("f =~ a + b; a ~~ v*a; b ~~ v*b")["f", "b"].status == "unknown"


def test_a_cross_lagged_panel_with_random_intercepts():
    waves = [f"{series}{t}" for t in "123" for series in "xy"]
    lines = ["ix =~ 1*x1 + 1*x2 + 1*x3", "iy =~ 1*y1 + 1*y2 + 1*y3", "ix + iy ~~ 0*wx1 + 0*wy1", "wx2 ~~ wy2"]
    lines += [f"w{v} =~ {v}; {v} ~~ 0*{v}" for v in waves] + ["wx2 + wy2 ~ wx1 + wy1", "wx3 + wy3 ~ wx2 + wy2"]
    loadings = [(factor, v) for v in waves for factor in (f"i{v[0]}", f"w{v}")]
    lags = [(f"w{a}{t}", f"w{b}{t + 1}") for t in (1, 2) for a in "xy" for b in "xy"]
    latent = sorted({factor for factor, _ in loadings})
    values = dict.fromkeys(loadings, ONE) | {frozenset([v]): 0 for v in waves}
    pairs = [("ix", "iy"), *((f"wx{t}", f"wy{t}") for t in "123")]
    truth = Linear(latent + waves, loadings + lags, pairs, latent, values=values)
    assert judged(truth, "\n".join(lines), ranks=False) == {"fixed": 12, "elimination": 8}


def test_what_is_passed_over_is_named():
    text = str(doalg.linear("m ~ a*x; y ~ b*m + 1; indirect := a*b"))
    assert "indirect" in text and "intercepts" in text


@pytest.mark.parametrize("graph", ["dag { Z -> X [beta=.5]; X -> Y }", "Z -> X -> Y; Y [eps=2]"])
def test_dagittys_numbers_are_not_passed_over(graph):
    with pytest.raises(GraphError, match="may fix a term of the linear model"):
        doalg.linear(graph)
    remarked = graph.replace("[", "[note_")
    assert doalg.linear(remarked)["Z", "X"].method == doalg.linear(doalg.Graph(graph))["Z", "X"].method == "regression"
