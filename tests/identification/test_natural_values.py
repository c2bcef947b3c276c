"""Policies that read the natural value of the treatment, and the interventional effects."""

from collections import Counter
from fractions import Fraction
from random import Random

import pytest
from gradients import confirmed
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import graphs, roles
from truth import assert_equal_in_models, equal_in_models

import doalg
from doalg import SCM, Identified, Notation, NotIdentifiable, identify, quantity, verify
from doalg.errors import QueryError

ONE_PERIOD = "{W L} -> {A Y}; A -> Y"
TWO_PERIODS = "L1 -> {A1 L2 A2 Y}; A1 -> {L2 A2 Y}; L2 -> {A2 Y}; A2 -> Y; L2 <-> Y"
BOTH = "E[Y | do(A1 = d1(A1, L1), A2 = d2(A2, L2))]"
CONFOUNDED_MEDIATOR = "C -> {A L M Y}; A -> {L M Y}; L -> {M Y}; M -> Y; A [exposure]; Y [outcome]"


@st.composite
def problems(draw, most):
    graph, pick = draw(graphs(3, most)), draw(st.randoms(use_true_random=True))
    treatments, outcomes, conditions = draw(roles(graph))
    actions = []
    for number, name in enumerate(treatments):
        earlier = [other for other in graph.observed[: graph.observed.index(name)] if pick.random() < 0.5]
        reads = [name, *earlier] if not number or pick.random() < 0.6 else earlier
        policy = f"{name} {pick.choice('=~')} d{number}({', '.join(reads)})"
        actions.append(policy if not number or pick.random() < 0.8 else name)
    rest = ", ".join([f"do({', '.join(actions)})", *conditions])
    query = f"E[{outcomes[0]} | {rest}]" if pick.random() < 0.5 else f"P({', '.join(outcomes)} | {rest})"
    return graph, query, pick.choice([None, None, "all experiments"])


def test_a_formula_is_right_and_a_refusal_is_confirmed():
    seen = Counter()

    @settings(max_examples=50)
    @given(problems(5))
    def check(problem):
        answer = identify(*problem)
        seen[type(answer)] += 1
        if isinstance(answer, Identified):
            assert_equal_in_models(answer.graph, answer.query, answer.estimand)
            assert doalg.check(answer.to_json(certificate=True))
            assert answer.proof.text(Notation(style="potential"))
        elif isinstance(answer, NotIdentifiable) and len(answer.graph.nodes) < 5:
            assert confirmed(answer.graph, answer.query, answer.data) is not False, answer.reason

    check()
    assert seen[Identified] >= 25
    assert seen[NotIdentifiable] >= 2


def test_a_model_gives_the_policy_the_value_that_the_unit_would_have_taken():
    model = SCM("U ~ Categorical(1/2, 1/4, 1/4); A := U; B := min(A + Bernoulli(1/2), 2); Y := A * U + 10 * B")
    written = SCM(
        "U ~ Categorical(1/2, 1/4, 1/4); A := min(U + 1, 2); "
        "B := max(min(A + Bernoulli(1/2), 2) - 1, 0); Y := A * U + 10 * B"
    )
    for rules in (
        {"d": lambda a: min(a + 1, 2), "e": lambda b: max(b - 1, 0)},
        {"d": "min(A + 1, 2)", "e": "max(B - 1, 0)"},
    ):
        assert model.evaluate("E[Y | do(A = d(A), B = e(B))]", policies=rules) == written.evaluate("E[Y]") == 9


def test_the_formulas_are_those_of_the_papers():
    assert str(identify(ONE_PERIOD, "E[Y | do(A = d(A, W))]").estimand) == (
        "Σ_{l, w, a, a′} 1[a′ = d(a, w)] E[Y | l, w, a′] P(l, w, a)"
    )
    assert (
        identify(TWO_PERIODS, BOTH)
        .estimand.text()
        .endswith("E[Y | L1=l1, A1=a1', L2=l2, A2=a2'] P(L2=l2, A2=a2 | L1=l1, A1=a1') P(L1=l1, A1=a1)")
    )
    together = identify("L -> {A B Y}; {A B} -> Y; A <-> B", "E[Y | do(A = d(A), B = e(B))]")
    assert together.estimand.text().endswith("P(L=l, A=a, B=b)")


def test_a_hidden_cause_of_two_treatments_spoils_the_extended_g_formula_alone():
    linked, answer = f"{TWO_PERIODS}; A1 <-> A2", identify(TWO_PERIODS, BOTH)
    assert isinstance(identify(linked, "E[Y | do(A1 = d1(L1), A2 = d2(L2))]"), Identified)
    assert isinstance(identify(linked, BOTH), NotIdentifiable)
    assert not equal_in_models(doalg.Graph(linked), answer.query, answer.estimand)
    assert "L2_{a1′}, A2_{a1′} ⊥ A1 | L1" in dict(answer.assumptions)["exchangeability"]


def test_experiments_do_not_give_it():
    assert isinstance(identify("A -> Y; A <-> Y", "E[Y | do(A ~ pi(A))]", "all experiments"), NotIdentifiable)


def test_a_claim_is_verified():
    query = "E[Y | do(A = d(A, W))]"
    assert verify(ONE_PERIOD, str(identify(ONE_PERIOD, query))).status == "proved"
    assert verify(ONE_PERIOD, f"{query} = sum_{{w, l, a, a'}} 1[a' = d(a, w)] E[Y | a', w, l] P(a | w, l) P(w) P(l)")
    wrong = verify(ONE_PERIOD, f"{query} = sum_{{w, l, a, a'}} 1[a' = d(a, w)] E[Y | a', w, l] P(a) P(w, l)")
    assert wrong.status == "refuted"
    assert wrong.model.evaluate(query, policies=wrong.policies) == wrong.values[0]


def test_a_large_claim_is_verified():
    names = [f"L{i}" for i in range(16)]
    graph, every = f"{{{' '.join(names)}}} -> {{A Y}}; A -> Y", ", ".join(names)
    start = f"E[Y | do(A ~ pi(A))] = sum_{{{every}, A, A=a'}} policy(A=a' ~ pi(A)) E[Y | A=a', {every}] P({every})"
    assert verify(graph, f"{start} P(A | {every})")
    assert verify(graph, f"{start} P(A | {', '.join(names[1:])})").status == "refuted"


@pytest.mark.parametrize(
    ("query", "words"),
    [("E[Y | do(A1 = d(A1, L2))]", "cycle"), ("E[Y | do(A1=0, A2 = d(A2, A1_{}))]", "its own variable only")],
)
def test_what_a_policy_cannot_read(query, words):
    with pytest.raises(doalg.DoalgError, match=words):
        identify(TWO_PERIODS, query)


def test_the_interventional_effects_are_those_of_a_second_draw():
    random = Random(0)

    def chance(*causes):
        return " + ".join(["1/10", *(f"{random.randint(1, 4)}/20 * {cause}" for cause in causes)])

    before, mediator, outcome = chance("{a}", "C"), chance("{a}", "{l}", "C"), chance("{a}", "L", "M", "{a} * L * M")

    def model(a, reference=None):
        lines = ["C := Bernoulli(1/3)", "A := Bernoulli(1/4 + C/2)", f"L := Bernoulli({before.format(a=a)})"]
        if reference is None:
            lines += [f"M := Bernoulli({mediator.format(a=a, l='L')})"]
        else:
            lines += [f"K := Bernoulli({before.format(a=reference)})"]
            lines += [f"M := Bernoulli({mediator.format(a=reference, l='K')})"]
        return SCM("; ".join([*lines, f"Y := Bernoulli({outcome.format(a=a)})"]))

    means = [model(*arms).evaluate("E[Y]") for arms in ((0, 0), (1, 0), (1, 1))]
    for name, truth in (("IDE", means[1] - means[0]), ("IIE", means[2] - means[1])):
        answer = identify(CONFOUNDED_MEDIATOR, quantity(CONFOUNDED_MEDIATOR, name, mediators="M"))
        assert model("A").evaluate(answer.estimand) == truth != Fraction(0)
        assert answer.problem.outcomes == ("Y",)
        assert "cross-world independence" not in dict(answer.assumptions)
    assert not isinstance(
        identify(CONFOUNDED_MEDIATOR, quantity(CONFOUNDED_MEDIATOR, "NDE", mediators="M")), Identified
    )


def test_the_strata_of_the_draw_come_before_the_treatment():
    assert "C" not in quantity(CONFOUNDED_MEDIATOR, "IDE", mediators="M", within=()).text()
    with pytest.raises(QueryError, match="L does not"):
        quantity(CONFOUNDED_MEDIATOR, "IDE", mediators="M", within="L")
    with pytest.raises(QueryError, match="draws no mediators"):
        quantity(CONFOUNDED_MEDIATOR, "NDE", within="C")


def test_the_population_indirect_effect_survives_confounding_of_the_treatment_and_the_outcome():
    graph = "C -> {A M Y}; A -> {M Y}; M -> Y; A <-> Y; A [exposure]; Y [outcome]"
    answer = identify(graph, "PIIE")
    assert str(answer.estimand) == "E[Y] − Σ_{c, a, m} E[Y | m, c, a] P(m | c, A=0) P(c, a)"
    assert_equal_in_models(answer.graph, answer.query, answer.estimand)
    assert not equal_in_models(doalg.Graph(f"{graph}; A <-> M"), answer.query, answer.estimand)
    assert not isinstance(identify(graph, "NIE"), Identified)


def test_a_quantity_in_a_series_keeps_names_that_can_be_read_only_once():
    series = "Z -> X; {Z X Y} -> Y [lag=1]"
    query = doalg.quantity(series, "ATE", "X[t-1]", "Y[t]", given=iter(["Z[t-1]"]))
    assert query == doalg.quantity(series, "CATE", "X[t-1]", "Y[t]", given="Z[t-1]")


def test_a_quantity_names_the_exposures_that_it_cannot_choose_among():
    study = doalg.Graph("A -> Y; A -> A [lag=1]; A [exposure]; Y [outcome]").unroll(2)
    with pytest.raises(doalg.DoalgError, match=r"just one exposure, but A\[0\] and A\[1\] are marked"):
        doalg.identify(study, "ATE")
