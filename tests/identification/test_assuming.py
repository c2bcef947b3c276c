"""Formulas under assumptions equal the query in the models that obey them, and not in others."""

import json
from fractions import Fraction

import pytest
from assumed_models import drawn_model, gap, ordered_problems
from hypothesis import given, settings
from hypothesis import strategies as st
from schemas import conforming
from shares import formulas_in_at_least, has_formula

import doalg
from doalg import Identified, identify
from doalg.api.posing import pose
from doalg.errors import ParseError, ProofError, QueryError
from doalg.expr.tree import Formula
from doalg.scm.exact import Exact
from doalg.scm.obeying import obeying

BOW = "X [exposure]; Y [outcome]; X -> Y; X <-> Y"
TRIAL = f"{BOW}; Z -> X"
COMPLIERS = ["binary(X)", "monotone(Z -> X)"]
PANEL = "A [exposure]; Y1 [outcome]; U [latent]; U -> A -> Y1; U -> Y0; U -> Y1; C -> A; C -> Y0; C -> Y1"
BOTH = ["P(X, Y)", "P(Y | do(X))"]


@formulas_in_at_least(0.4)
@settings(max_examples=120)
@given(ordered_problems(), st.sampled_from([None, "all experiments"]), st.integers(0, 99))
def test_a_formula_is_right_in_models_with_those_domains_and_signs(problem, data, seed):
    graph, query, assume = problem
    try:
        answer = identify(graph, query, data, assume=assume, budget=0)
    except QueryError as error:
        assert any(words in str(error) for words in ("0 in every model", "impossible", "do not exist"))
        return
    if has_formula(answer):
        assert answer.proof and gap(answer.problem, answer.estimand, seed) is None


@formulas_in_at_least(0.7)
@settings(max_examples=15)
@given(st.randoms(use_true_random=True))
def test_a_difference_in_differences_is_right_where_trends_are_parallel(random):
    edges = ["C -> A", "C -> Y0", "C <-> A", "Y0 -> Y1", "Y0 -> A", "A -> M -> Y1"]
    graph = "; ".join(["A [exposure]; Y1 [outcome]; {A C} -> Y1; A <-> {Y0 Y1}", *random.sample(edges, 3)])
    query = random.choice(["ATT", "E[Y1 | do(A=0)]", "E[Y1(0) | A=1]", "E[Y1(0) | A=1, C]"])
    answer = identify(graph, query, assume=random.choice(["parallel(Y0, Y1 | C)"] * 3 + ["parallel(Y0, Y1)"]), budget=0)
    if has_formula(answer):
        assert answer.assumed and gap(answer.problem, answer.estimand, sizes=(2,)) is None


DESIGNS = {
    "compliers": (TRIAL, "LATE", None, COMPLIERS),
    "compliers, with a covariate": (f"{TRIAL}; L -> Z; L -> Y", "LATE", None, COMPLIERS),
    "compliers, whom the instrument puts off": (TRIAL, "LATE", None, ["binary(X)", "antitone(Z -> X)"]),
    "necessity": (BOW, "PN", BOTH, ["binary(X)", "binary(Y)", "monotone(X -> Y)"]),
    "sufficiency": (BOW, "PS", BOTH, ["binary(X)", "binary(Y)", "monotone(X -> Y)"]),
    "both": (BOW, "PNS", BOTH, ["binary(Y)", "monotone(X -> Y)"]),
    "two falling edges": (
        "X [exposure]; Y [outcome]; X -> M -> Y",
        "PNS",
        None,
        ["binary(Y)", "antitone(X -> M)", "antitone(M -> Y)"],
    ),
    "a recanting witness": (
        "X -> L -> M -> Y; X -> M; X -> Y; L -> Y",
        "P(Y_{X=1, M_{X=0}})",
        None,
        ["binary(L)", "monotone(X -> L)"],
    ),
    "the treated": (BOW, "ATT", BOTH, ["binary(X)"]),
    "trends": (PANEL, "ATT", None, ["parallel(Y0, Y1 | C)"]),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_each_assumption_is_used_and_needed(name):
    graph, query, data, assume = DESIGNS[name]
    answer = identify(graph, query, data, assume=assume)
    assert answer.assumed == tuple(assume)
    assert gap(answer.problem, answer.estimand, sizes=(2,)) is None
    for dropped in answer.problem.assumptions:
        others = answer.problem._replace(assumptions=tuple(a for a in answer.problem.assumptions if a != dropped))
        assert gap(others, answer.estimand, sizes=(3,) if dropped.kind == "binary" else (2,)) is not None, dropped


@pytest.mark.parametrize("name", DESIGNS)
def test_a_stored_answer_is_valid_only_with_its_assumptions(name):
    graph, query, data, assume = DESIGNS[name]
    answer = identify(graph, query, data, assume=assume)
    stored = json.loads(json.dumps(answer.to_json(certificate=True)))
    assert doalg.check(stored) and doalg.load(stored) == answer and stored["assumed"] == assume
    forged = stored | {"assume": assume[:-1]}
    assert "cites an assumption that the problem lacks" in doalg.check(forged).reason
    with pytest.raises(ProofError):
        doalg.load(forged)


def test_the_formulas_are_those_that_people_know():
    def formula(name):
        graph, query, data, assume = DESIGNS[name]
        return str(identify(graph, query, data, assume=assume).estimand)

    assert formula("compliers") == "[E[Y | Z=1] − E[Y | Z=0]] / [P(X=1 | Z=1) − P(X=1 | Z=0)]"
    assert formula("the treated") == "[E[Y] − E[Y | do(X=0)]] / P(X=1)"
    assert formula("necessity") == "[P(Y=1) − P(Y=1 | do(X=0))] / P(X=1, Y=1)"


def test_paths_of_opposite_signs_give_no_order():
    graph = "X [exposure]; Y [outcome]; X -> M -> Y; X -> Y"
    assume = ["binary(Y)", "monotone(X -> Y)", "monotone(X -> M)"]
    assert isinstance(identify(graph, "PNS", assume=[*assume, "monotone(M -> Y)"]), Identified)
    for last in (["antitone(M -> Y)"], []):
        assert not isinstance(identify(graph, "PNS", assume=assume + last, budget=0), Identified)


def test_the_models_that_are_said_to_obey_do():
    problem = pose("Z -> X; W -> X; Z <-> X", "P(X_{Z=1}=0)", assume="monotone(Z -> X), antitone(W -> X)")
    falls = doalg.parse("P(X_{Z=0}=1, X_{Z=1}=0) + P(X_{Z=1}=2, X_{Z=2}=0) + P(X_{W=0}=1, X_{W=2}=2)")
    rises = doalg.parse("P(X_{Z=0}=0, X_{Z=1}=1) + P(X_{W=0}=2, X_{W=2}=1)")
    network = drawn_model(problem, [falls], 1, sizes=(3,))
    assert Exact(network).evaluate(Formula(falls)).cells
    exact = Exact(obeying(network, problem, 1))
    assert not exact.evaluate(Formula(falls)).cells and exact.evaluate(Formula(rises)).cells


def test_a_model_written_by_hand_gives_the_effect_among_compliers():
    model = doalg.SCM(
        "U ~ Categorical(1/5, 1/2, 3/10)\nZ ~ Bernoulli(1/3)\nX := [[0, 0], [0, 1], [1, 1]][U, Z]\n"
        "Y ~ Bernoulli([[1/10, 1/5, 1/2], [9/10, 3/5, 1/4]][X, U])"
    )
    answer = identify(TRIAL, "LATE", assume=COMPLIERS)
    assert model.evaluate(answer.estimand) == Fraction(3, 5) - Fraction(1, 5)


def test_an_assumption_that_is_not_needed_is_not_listed():
    answer = identify("Z -> X -> Y", "P(Y | do(X))", assume=COMPLIERS)
    assert answer.assumed == () and answer.assume == tuple(COMPLIERS) and "Assumes" not in str(answer)


def test_a_verdict_about_all_models_does_not_pass_for_one_under_assumptions():
    answer = identify(PANEL, "E[Y1(0) | A]", assume="parallel(Y0, Y1), continuous(C)")
    assert isinstance(answer, Identified)
    # Under the graph alone this has a hedge, yet the assumption makes it 0.
    assert identify(BOW, "P(Y_{X=1}=0, Y_{X=0}=1)").status == "not identifiable"
    assert str(identify(BOW, "P(Y_{X=1}=0, Y_{X=0}=1)", assume="monotone(X -> Y)").estimand) == "0"
    assert identify(BOW, assume="continuous(Y)").status == "not identifiable"


def test_a_refusal_names_the_domain_that_was_taken_for_granted():
    assert "also assume binary(X)" in identify(TRIAL, "LATE", assume="monotone(Z -> X)").reason


def test_domains_reach_printing_and_sympy():
    answer = identify("L -> X -> Y; L -> Y; M -> X; M -> Y", "E[Y | do(X)]", assume="continuous(L); binary(M)")
    for shown in (str(answer), str(answer.estimand), str(answer.proof), str(doalg.load(answer.to_json()))):
        assert "Σ_m ∫" in shown
    assert str(answer.estimand.sympy()).endswith("(l, -oo, oo)), (m, 0, 1))")


@pytest.mark.parametrize(
    ("graph", "query", "assume", "words"),
    [
        (TRIAL, "ATE", "monotone(Z -> Y)", "no edge Z -> Y. Assume it of each edge"),
        (TRIAL, "ATE", "monotone(X -> Z)", "Write the cause first"),
        (TRIAL, "ATE", "monotone(Z -> X) antitone(Z -> X)", "antitone(Z -> X) is assumed too"),
        (TRIAL, "ATE", "binary(X), continuous(X)", "continuous(X) is assumed too"),
        (TRIAL, "P(Y | do(X=2))", "binary(X)", "the query gives it the value 2"),
        (f"{PANEL}; A -> M -> Y1", "ATT", "parallel(Y0, Y1 | C, M)", "the treatment A affects M"),
        (PANEL, "ATT", "parallel(Y0, Y1 | U)", "U is latent"),
        (PANEL, "ATT", "parallel(Y0, Y0)", "names Y0 twice"),
        (PANEL, "ATT", "parallel(A, Y1)", "A is the treatment"),
        (PANEL, "P(Y1 | do(A, C))", "parallel(Y0, Y1)", "this query sets C and A"),
        (TRIAL, "ATE", "monotonic(Z -> X)", "Did you mean monotone?"),
        (TRIAL, "ATE", "monotone(Z, X)", "as in monotone(Z -> X)"),
        (TRIAL, "ATE", "binary(X | Z)", "as in binary(X, Y)"),
        (TRIAL, "ATE", "binary(X", "Syntax error in the assumption"),
    ],
)
def test_an_assumption_that_does_not_fit_is_refused_by_name(graph, query, assume, words):
    with pytest.raises((QueryError, ParseError)) as caught:
        identify(graph, query, assume=assume)
    assert words in str(caught.value) and caught.value.field == "assume"


def test_a_name_that_the_graph_lacks_is_pointed_at():
    with pytest.raises(doalg.DoalgError) as caught:
        identify(TRIAL, assume=["binary(X)", "monotone(Zz -> X)"])
    assert (caught.value.field, caught.value.column, caught.value.length) == ("assume", 10, 2)


@pytest.mark.parametrize(
    ("graph", "query", "data", "words"),
    [
        (PANEL, "ATT", None, "assume parallel(Y0, Y1 | C)."),
        (PANEL, "ATE", None, "ask for the effect on the treated"),
        (TRIAL, "ATE", None, "binary(X) and monotone(Z -> X), and ask for the effect among compliers"),
        (BOW, "ATT", BOTH, "Assume binary(X)."),
        (BOW, "PNS", BOTH, "Assume binary(Y) and monotone(X -> Y)."),
    ],
)
def test_remedies_propose_a_design_with_its_formula(graph, query, data, words):
    remedy = identify(graph, query, data).remedies.designs[0]
    assert words in remedy.advice
    assert identify(remedy.graph, remedy.query, remedy.data, assume=remedy.assume).estimand == remedy.estimand
    assert gap(remedy.problem, remedy.estimand, sizes=(2,)) is None


def test_no_design_is_proposed_where_the_graph_lacks_its_shape():
    assert identify(f"{BOW}; Z -> X; Z -> Y", "ATE").remedies.designs == ()


def test_reliance_is_judged_in_models_that_obey():
    leaning = identify(f"{TRIAL}; H -> X", "LATE", assume=COMPLIERS).reliance
    wrong = set(map(str, leaning.wrong))
    assert {"Z -> Y", "Z -> H"} <= wrong and "H -> Y" not in wrong


def test_a_design_is_named_and_its_assumption_uses_the_legend():
    assert identify(TRIAL, "LATE", assume=COMPLIERS).method == "Wald ratio with the instrument Z"
    answer = identify(PANEL, "ATT", assume="parallel(Y0, Y1 | C)")
    assert answer.method == "difference in differences given C"
    assert "A has no effect on" in dict(answer.assumptions)["exclusion"]
    assert answer.display(doalg.Notation(symbols={"C": "L"})).endswith("Assumes: parallel(Y0, Y1 | L).")


@pytest.mark.parametrize("op", ["identify", "remedy", "bounds", "report"])
@pytest.mark.parametrize("query", ["ATE", "LATE"])
def test_a_request_takes_assumptions(op, query):
    answer = conforming(doalg.ask(op, graph=TRIAL, query=query, assume=COMPLIERS))
    assert (answer["status"] == "identified") == (query == "LATE" and op != "bounds")
    assert op == "report" or answer["assuming" if op == "remedy" else "assume"] == COMPLIERS


def test_an_interventional_effect_is_not_said_to_need_no_adjustment():
    graph = "X [exposure]; Y [outcome]; C -> X -> M -> Y; C -> M; C -> Y; X -> Y"
    assert identify(graph, "IDE").method == "general"


def test_parallel_trends_that_give_no_ate_point_to_the_effect_on_the_treated():
    graph = "A [exposure]; Y1 [outcome]; A <-> Y0; A <-> Y1; A -> Y1"
    [design, *_] = identify(graph, "ATE", assume="parallel(Y0, Y1)").remedies.designs
    assert design.advice == "Ask for the effect on the treated (ATT)."


@pytest.mark.parametrize(
    ("graph", "query", "options", "edge"),
    [
        ("Z -> X -> Y", "P(Y | do(X))", {"assume": ["binary(X, Y, Z)", "monotone(Z -> X)"]}, ("Z", "->", "Y")),
        (
            "A -> {B C R_B}; B -> {C D}; C -> D; C <-> {A B D}",
            "E[D | do(C=0)]",
            {"assume": "parallel(B, D)", "missing": "B"},
            ("R_B", "->", "B"),
        ),
        (
            "U [latent]; U -> {Z X W Y}; {X W C} -> Y; C -> Z; T [population]; T -> X",
            "P*(Y | do(X))",
            {"assume": "proxies(Z, W)", "data": ["P(Y | do(X), T=1)"]},
            ("T", "->", "Y"),
        ),
    ],
)
def test_reliance_misses_no_edge_under_assumptions(graph, query, options, edge):
    assert edge in identify(graph, query, **options).reliance.wrong


@pytest.mark.parametrize(
    ("graph", "query", "assume"),
    [
        ("X -> Y; X <-> Y", "P(Y | do(X))", "monotone(X -> Y)"),
        ("U [latent]; U -> {Z X W Y}; X -> Y", "P(Y, W | do(X))", "proxies(Z, W)"),
    ],
)
def test_a_remedy_keeps_only_the_assumptions_that_fit_its_graph(graph, query, assume):
    remedies = identify(graph, query, assume=assume).remedies
    changes = [*remedies.measure, *remedies.assume]
    assert {remedy.assume for remedy in changes} == {(), (assume,)}
    for remedy in changes:
        assert identify(remedy.graph, remedy.query, remedy.data, assume=remedy.assume).estimand == remedy.estimand


def test_two_models_are_sought_under_trends_where_the_treatment_may_be_idle():
    graph = "T [population]; T -> {A Y}; B -> {A Y}; A -> Y; A <-> {B Y}"
    answer = identify(graph, "E*[Y | do(A=0)]", ["P(B, A | T=0)", "P(B, Y | do(A), T=1)"], assume="parallel(B, Y)")
    assert answer.status == "not identifiable"


@pytest.mark.parametrize("gaps", ["Y -> R_Y", "Z -> R_Y"])
def test_trends_are_left_out_of_a_remedy_that_asks_about_an_instrument(gaps):
    graph, query = f"Z -> X -> Y; X <-> Y; {gaps}", "E[Y | do(X=1)] - E[Y | do(X=0)]"
    remedies = identify(graph, query, missing="Y", assume="parallel(Z, Y)").remedies
    compliers = [remedy.assume for remedy in remedies.designs if "LATE" in remedy.advice]
    assert compliers == [("binary(X)", "monotone(Z -> X)")] * len(remedies.instruments)
    assert len(remedies.instruments) == gaps.startswith("Z")


def test_monotonicity_says_that_it_leans_on_the_absence_of_other_paths():
    query, assume = "P(Y_{X=1}=0, Y_{X=0}=1)", "monotone(X -> Y)"
    assert "no other causal path" in dict(identify("{X M} -> Y", query, assume=assume).assumptions)["monotonicity"]
    assert identify("{X M} -> Y; X -> M", query, assume=assume, budget=0).status != "identified"
