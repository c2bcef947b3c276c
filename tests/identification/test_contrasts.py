"""Means and arithmetic: derived once for a general value, in means, with common sums shared."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from shares import formulas_in_at_least, has_formula
from strategies import effects, graphs, roles
from truth import assert_equal_in_models

import doalg
from doalg.calculus.linearity import multiplied_out
from doalg.expr.tree import Value
from doalg.expr.walk import places
from doalg.identification.algebra.sharing import distributed, shared

BACK_DOOR, FRONT_DOOR = "L -> A -> Y; L -> Y", "A -> M -> Y; A <-> Y"
MEDIATION, NAPKIN = "L -> {A M Y}; A -> M -> Y; A -> Y", "W -> R -> A -> Y; W <-> A; W <-> Y"
INSTRUMENT = "Z -> A -> Y; A <-> Y"
ON, OFF = "E[Y | do(A=1)]", "E[Y | do(A=0)]"
ATE = f"{ON} - {OFF}"


def lines(chain):
    return [str(line) for line in (chain.start, *(step.result for step in chain.steps))]


def has_value(expr):
    return any(isinstance(node, Value) for _, node in places(expr))


def test_the_ate_takes_three_steps_and_a_last_line():
    proof = doalg.identify(BACK_DOOR, ATE).proof
    lemma, last = proof.chains
    assert lines(lemma) == [
        "E[Y | do(a)]",
        "Σ_l E[Y | do(a), l] P(l | do(a))",
        "Σ_l E[Y | a, l] P(l | do(a))",
        "Σ_l E[Y | a, l] P(l)",
    ]
    assert lines(last)[1:] == ["Σ_l [E[Y | A=1, l] − E[Y | A=0, l]] P(l)"]
    assert proof.text().splitlines()[4:] == [f"so {' = '.join(lines(last))}"]


@pytest.mark.parametrize(
    ("graph", "query", "shown"),
    [
        (FRONT_DOOR, ATE, "Σ_m [P(m | A=1) − P(m | A=0)] Σ_a′ E[Y | a′, m] P(a′)"),
        (BACK_DOOR, f"{ON} / {OFF}", "[Σ_l E[Y | A=1, l] P(l)] / [Σ_l E[Y | A=0, l] P(l)]"),
        (BACK_DOOR, f"({ATE}) / {OFF}", "[Σ_l [E[Y | A=1, l] − E[Y | A=0, l]] P(l)] / [Σ_l E[Y | A=0, l] P(l)]"),
        (BACK_DOOR, f"E[Y | do(A)] - {OFF}", "Σ_l [E[Y | a, l] − E[Y | A=0, l]] P(l)"),
        (BACK_DOOR, "P(Y=1 | do(A=1)) - P(Y=0 | do(A=0))", "Σ_l [P(Y=1 | A=1, l) − P(Y=0 | A=0, l)] P(l)"),
        (
            MEDIATION,
            "E[Y | do(A=1, M=1)] - E[Y | do(M=1, A=0)]",
            "Σ_l [E[Y | A=1, M=1, l] − E[Y | A=0, M=1, l]] P(l)",
        ),
        (
            MEDIATION,
            "E[Y_{A=1, M_{A=0}}] - E[Y_{A=0, M_{A=0}}]",
            "Σ_{l, m} [E[Y | A=1, m, l] − E[Y | A=0, m, l]] P(m | A=0, l) P(l)",
        ),
    ],
)
def test_one_lemma_serves_every_term(graph, query, shown):
    answer = doalg.identify(graph, query)
    assert str(answer.estimand) == shown
    _, last = answer.proof.chains
    assert len(last.steps) == 1
    assert_equal_in_models(answer.graph, answer.query, answer.estimand)


def test_a_general_term_is_spelled_as_the_query_spells_its_first():
    answer = doalg.identify("X -> M -> Y; X -> Y", "E[Y_{X=1, M_{X=0}}] - E[Y_{M_{X=0}, X=2}]")
    assert str(answer.proof.chains[0].start) == "E[Y_{x, M_{X=0}}]"


def test_arms_from_different_sources_are_derived_apart():
    answer = doalg.identify("A -> Y; A <-> Y; Z -> Y", ATE, data=["P(Y | do(A=1), Z)", "P(Z)", "P(Y | do(A=0))"])
    assert str(answer.estimand) == "Σ_z E[Y | do(A=1), z] P(z) − E[Y | do(A=0)]"
    assert doalg.check(answer)


def test_values_whose_equality_matters_are_derived_apart():
    answer = doalg.identify("A -> Y", "P(A_{A=0}=1, Y) + P(A_{A=1}=0, Y) + P(Y | do(A=1))")
    assert str(answer.estimand) == "P(y | A=1)"
    assert doalg.check(answer)


def test_terms_without_a_formula_cancel_and_the_rest_are_derived():
    query = "E[Y | do(A=1, Z=1)] - E[Y_{A=1, Z=0}] + E[Y | do(Z=1)] - E[Y | do(Z=0)]"
    answer = doalg.identify(INSTRUMENT, query)
    assert str(answer.estimand) == "E[Y | Z=1] − E[Y | Z=0]"
    assert doalg.check(answer)


def test_an_arbitrary_value_is_not_one_of_the_querys_symbols():
    answer = doalg.identify(NAPKIN, f"({ATE}) P(R)")
    assert [event.symbol for event in answer.estimand.any_value] == ["r'"]
    assert doalg.check(answer)


@pytest.mark.parametrize(
    ("graph", "shown"),
    [
        (NAPKIN, "[Σ_w E[Y | A=1, w, r] P(A=1 | w, r) P(w)] / [Σ_w P(A=1 | w, r) P(w)]"),
        (f"{FRONT_DOOR}; L -> {{A M Y}}; L <-> A", "Σ_{l, m} P(m | A=1, l) P(l) Σ_a E[Y | a, l, m] P(a | l)"),
    ],
)
def test_a_mean_stays_a_mean_where_the_law_has_other_outcomes(graph, shown):
    answer = doalg.identify(graph, ON)
    assert str(answer.estimand).startswith(shown)
    assert not any(has_value(step.result) for step in answer.proof.steps)


def test_a_long_g_formula_has_no_sum_over_the_outcome():
    order = [name for t in range(8) for name in (f"L{t}", f"A{t}")] + ["Y"]
    graph = "; ".join(f"{a} -> {b}" for i, a in enumerate(order) for b in order[i + 1 :])
    always, never = (", ".join(f"A{t}={value}" for t in range(8)) for value in (1, 0))
    answer = doalg.identify(graph, f"E[Y | do({always})] - E[Y | do({never})]")
    assert not any(has_value(step.result) for step in answer.proof.steps)


def test_a_shared_sum_that_doalg_did_not_derive_is_proved():
    claim = "sum_{L} (E[Y | A=1, L, W] - E[Y | A=0, L, W]) P(L)"
    assert doalg.verify(f"{BACK_DOOR}; W -> A", ATE, claim).proof


ARITHMETIC = [
    "{0} - {1}",
    "{0} / {1}",
    "({0} - {1}) / {2}",
    "{0} - {1} - ({2} - {3})",
    "2 {0} - 3 {1} + {2} {3}",
    "({0} - {1}) ({2} + {3})",
    "{0} / {3} - {1} / {3}",
    "{0} {2} - {1} {2} - {2}",
]


@st.composite
def contrasts(draw):
    """A graph, and arithmetic on means and probabilities of one outcome, at various values."""
    random = draw(st.randoms(use_true_random=True))
    if random.random() < 0.5:
        graph, text = draw(effects())
        effect = doalg.parse(text)
        treatments, outcomes, conditions = ([e.var for e in part] for part in (effect.do, effect.of, effect.given))
    else:
        graph = draw(graphs(4, 6))
        treatments, outcomes, conditions = draw(roles(graph))
    form = random.choice(["E[{} | do({}){}]"] * 3 + ["P({}=1 | do({}){})", "P({} | do({}){})"])

    def term():
        settings, known = (
            [name + random.choice(["=0", "=1", ""]) for name in part] for part in (treatments, conditions)
        )
        return form.format(outcomes[0], ", ".join(settings), "".join(f", {event}" for event in known))

    return graph, random.choice(ARITHMETIC).format(*(term() for _ in range(4)))


@formulas_in_at_least(0.5)
@given(contrasts())
def test_arithmetic_is_right_and_its_stored_proof_checks(case):
    graph, query = case
    if has_formula(answer := doalg.identify(graph, query)):
        assert_equal_in_models(graph, answer.query, answer.estimand)
        assert doalg.check(json.dumps(answer.to_json(certificate=True)))
        line = distributed(answer.estimand.formula)
        assert multiplied_out(shared(line)) == multiplied_out(answer.estimand.formula)


def work(graph, query):
    """The calls that an answer and its proof take, which unlike the time is the same on each run; and their length."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        answer = doalg.identify(graph, query)
        stored = [answer.to_json(), answer.proof.to_json() if isinstance(answer, doalg.Identified) else None]
    finally:
        sys.setprofile(None)
    return calls, len(json.dumps(stored))


@pytest.mark.parametrize(
    ("graph", "term"),
    [
        (BACK_DOOR, "{i} E[Y | do(A={i})]"),
        (BACK_DOOR, "E[Y | do(A={i})] P(L={i}) / (E[Y | do(A=0)] P(L={i}))"),
        (BACK_DOOR, "P(Y_{{A={i}}}=1 | A=0)"),
        (INSTRUMENT, "E[Y | do(A={i}, Z=1)] - E[Y | do(A={i}, Z=0)]"),
    ],
)
def test_ten_times_the_terms_cost_ten_times_as_much(graph, term):
    per = term.count("E[") + term.count("P(")
    few, many = (" + ".join(term.format(i=i + 1) for i in range(count // per)) for count in (20, 200))
    work(graph, few)
    for small, large in zip(work(graph, few), work(graph, many), strict=True):
        assert large < 11 * small
