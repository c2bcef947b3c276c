"""A study with long names and a table from a spreadsheet, and the slips that people make with one."""

from itertools import combinations
from random import Random

import numpy as np
import pytest

import doalg
from doalg.errors import DataError, GraphError, NoEstimandError, ParseError, QueryError
from doalg.shells.cli import main

A, Y, AGE, MASS, MOOD = "Cardiac rehabilitation", "Walk distance", "Age at admission", "Body mass index", "Mood score"
STUDY = f'{{"{AGE}" "{MASS}" "{MOOD}"}} -> {{"{A}" "{Y}"}}; "{A}" -> "{Y}"; "{A}" [exposure]; "{Y}" [outcome]'
GAPS = f'{STUDY}; "{AGE}" -> {{"R_{MASS}" "R_{MOOD}"}}'


def patients(rows=600, words=("No", "Yes")):
    """The effect is 2."""
    random = np.random.default_rng(0)
    table = {name: random.normal(size=rows) for name in (AGE, MASS, MOOD)}
    risk = sum(table.values())
    treated = 1 * (random.logistic(size=rows) < risk / 3)
    return table | {A: np.array(words)[treated], Y: 2 * treated + risk + random.normal(size=rows) / 2}


def with_gaps(table):
    table[MASS][:100] = table[MOOD][50:130] = np.nan
    return table


@pytest.mark.parametrize("words", [("No", "Yes"), ("no", "YES")])
def test_yes_is_the_treated_arm(words):
    assert doalg.estimate(STUDY, "ATE", patients(words=words)).value == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("words", [("Usual care", "Programme"), ("NO", "SE")])
def test_other_words_need_their_arms_named(words):
    with pytest.raises(DataError, match="`treated` and `control`"):
        doalg.estimate(STUDY, "ATE", patients(words=words))


def trial(rows=3000):
    """All binary but age. The instrument never deters, and the treatment never harms."""
    random = np.random.default_rng(0)
    z, hidden = random.integers(2, size=rows), random.random(rows)
    x = 1 * (hidden < 0.2 + 0.5 * z)
    y = 1 * (random.random(rows) < 0.1 + 0.3 * x + 0.4 * hidden)
    return {"Z": z, "X": x, "Y": y, "Age": random.integers(40, 70, rows)}


def in_words(table, names, words=("no", "Yes")):
    return table | {name: np.array(words)[table[name]] for name in names}


@pytest.mark.parametrize("rule", ["Z == 1", "Z != 0", "1 if Z else 0", "not (1 - Z)", "Z == 'Yes'", "Z"])
def test_a_policy_reads_yes_as_1(rule):
    graph, query = "Z -> {X Y}; X -> Y", "P(Y=1 | do(X=g(Z)))"
    expected = doalg.estimate(graph, query, trial(), policies={"g": "Z"}).value
    found = doalg.estimate(graph, query, in_words(trial(), "ZX"), policies={"g": rule})
    assert found.value == pytest.approx(expected)


@pytest.mark.parametrize("rule", ["Z == 1", "1 if Z else 0"])
def test_a_policy_takes_no_other_text_for_a_number(rule):
    with pytest.raises(QueryError, match="is text, but is used as a number"):
        doalg.estimate(
            "Z -> {X Y}; X -> Y", "P(Y=1 | do(X=g(Z)))", in_words(trial(), "Z", [*"fm"]), policies={"g": rule}
        )


@pytest.mark.parametrize("assume", ["binary(X)", "monotone(X -> Y)"])
def test_assumptions_read_yes_as_1(assume):
    graph, query = "X -> Y; X <-> Y", "P(Y=1 | do(X=1)) - P(Y=1 | do(X=0))"
    coded, worded = (doalg.bounds(graph, query, table, assume=assume) for table in (trial(), in_words(trial(), "XY")))
    assert (worded.lower, worded.upper) == pytest.approx((coded.lower, coded.upper))


def test_no_is_not_0_among_other_words():
    found = doalg.estimate("X -> Y", "E[Y | do(X)]", in_words(trial(), "X", ("NO", "SE")))
    with pytest.raises(QueryError, match="no row at X=0"):
        found.at(X=0)


def test_bounds_leave_out_age_in_whole_years():
    graph = "Z -> X -> Y; X <-> Y; Age -> X"
    found, plain = (
        doalg.bounds(graph, "E[Y | do(X=1)]", trial()),
        doalg.bounds("Z -> X -> Y; X <-> Y", "E[Y | do(X=1)]", trial()),
    )
    assert (found.lower, found.upper) == pytest.approx((plain.lower, plain.upper))
    assert "Left out Age" in str(found) and "Fewer variables" not in str(found)
    assert "Left out Age" not in str(doalg.bounds(graph, "E[Y | do(X=1)]", trial(), categorical="Age", budget=100))


def test_rows_that_are_weighted_twice_have_two_labels():
    table = patients()
    table["Exercise"] = table[MASS] + table[Y] / 10 + np.random.default_rng(1).normal(size=600)
    found = doalg.estimate(f'{STUDY}; {{"{A}" "{MASS}"}} -> Exercise -> "{Y}"', "NDE", table)
    labels = [each.rows for each in found.diagnostics.weightings]
    assert len(set(labels)) == len(labels) == 3 and f'"{A}"=0 (balancing Exercise too)' in labels


def test_an_indicator_may_say_yes_and_no():
    graph, missing, table = f'{STUDY}; "{AGE}" -> Weighed', f"{MASS}=Weighed", patients()
    table[MASS][:100] = np.nan
    coded, worded = (table | {"Weighed": np.where(np.isnan(table[MASS]), *pair)} for pair in [(0, 1), ("No", "Yes")])
    expected = doalg.estimate(graph, "ATE", coded, missing=missing).value
    assert doalg.estimate(graph, "ATE", worded, missing=missing).value == pytest.approx(expected)


def test_a_refusal_of_empty_cells_names_all_the_columns_and_their_indicators():
    with pytest.raises(DataError, match=f"100 rows.*empty cells in {MOOD} too.*indicator for {MASS} and {MOOD}"):
        doalg.estimate(GAPS, "ATE", with_gaps(patients()))


def test_empty_cells_are_counted_in_the_whole_table():
    with pytest.raises(DataError, match=f"{MOOD} is missing .* in 80 rows.*indicator for {MOOD},"):
        doalg.estimate(GAPS, "ATE", with_gaps(patients()), missing=MASS)


def test_sensitivity_says_that_missing_values_are_in_its_way():
    with pytest.raises(QueryError, match="does not go with `missing`"):
        doalg.estimate(GAPS, "ATE", with_gaps(patients()), missing=[MASS, MOOD], sensitivity=True)


def test_an_indicator_that_is_not_used_gets_a_note():
    [note] = doalg.identify(GAPS, "ATE").notes
    assert MASS in note and MOOD in note and "complete data" in note
    assert not doalg.identify(GAPS, "ATE", missing=[MASS, MOOD]).notes
    for other in "X -> Y -> R_Y; R_Y [latent]", "{X R_Y} -> Y":
        assert not doalg.identify(other, "P(Y | do(X))").notes


@pytest.mark.parametrize("slip", ["Cardiac Rehabilitation", "Cardiac  rehabilitation ", "Cardiac_rehabilitation"])
def test_a_misspelled_node_gets_a_note(slip):
    [note] = doalg.identify(f'{STUDY}; Frailty -> {{"{slip}" "{Y}"}}', "ATE").notes
    assert slip in note and A in note
    assert not doalg.identify(f"{STUDY}; X -> x", "ATE").notes


def test_the_instrument_on_offer_needs_the_fewest_covariates():
    graph = f'{STUDY}; "{A}" <-> "{Y}"; Area -> {{"{MASS}" "{A}"}}; Referral -> "{A}"'
    with pytest.raises(NoEstimandError, match="Referral is an instrument"):
        doalg.estimate(graph, "ATE", patients())


def printed(capsys, *arguments):
    main(list(arguments))
    return capsys.readouterr().out


@pytest.mark.parametrize("query", [f'E[{Y} | do("{A}")]', f"P({Y} | do({A}))", f"E[{Y} | do({A}=1)] - 1"])
def test_a_name_out_of_quotes_is_pointed_at(query):
    with pytest.raises(ParseError, match=f'in double quotes: "{Y}"') as caught:
        doalg.identify(STUDY, query)
    assert (caught.value.column, caught.value.length) == (3, len(Y))


def test_a_draft_in_letters_is_told_of_the_legend():
    with pytest.raises(QueryError, match="start with a legend"):
        doalg.verify(STUDY, "E[Y^a] = E[Y | a]")


def test_a_refuted_adjustment_names_the_path_that_it_leaves_open():
    legend = f'Let A be "{A}", Y be "{Y}" and L = ("{AGE}", "{MASS}").'
    verdict = doalg.verify(STUDY, f"{legend} E[Y^a] = sum_l E[Y | a, l] P(l)")
    assert verdict.status == "refuted" and f"{A} <- {MOOD} -> {Y} is open" in verdict.notes[0]
    assert str(verdict).startswith("Let A be") and len(str(verdict)) < 2500


@pytest.mark.parametrize("formula", ["sum_z P(y | x, z) P(z | x)", "sum_z P(y | x, z)", "P(y)"])
def test_no_set_is_blamed_for_another_mistake(formula):
    verdict = doalg.verify("Z -> {X Y}; X -> Y", f"P(y | do(x)) = {formula}")
    assert verdict.status == "refuted" and "Adjusting" not in str(verdict)


def test_sets_and_bounds_have_a_legend(capsys):
    assert "Σ_l P(y | a, l) P(l)" in printed(capsys, "adjust", STUDY)
    bounds = str(doalg.bounds(f'{STUDY}; Referral -> "{A}"; "{A}" <-> "{Y}"', "ATE"))
    assert f'Let A be "{A}"' in bounds and "P(Y=1, A=1 |" in bounds


@pytest.mark.parametrize(
    ("graph", "name", "method"),
    [
        ("L -> {A M Y}; A -> {M Y}; M -> Y", "NDE", "mediation formula given L"),
        ("L -> {A M Y}; A -> {M Y}; M -> Y", "NIE", "mediation formula given L"),
        ("A -> {M Y}; M -> Y", "NIE", "mediation formula"),
        ("L -> {A M Y}; A -> {M Y}; M -> Y", "PIIE", "general"),
        ("L -> {A M Y}; A -> {M Y}; M -> Y", "ATT", "adjustment for L"),
        ("A -> Y -> S; S [selected]", "OR", "invariance of the odds ratio"),
        ("A -> Y", "OR", "no adjustment needed"),
    ],
)
def test_textbook_formulas_have_their_names(graph, name, method):
    assert doalg.identify(graph, doalg.quantity(graph, name, "A", "Y")).method == method


def test_a_figure_that_is_cut_down_keeps_the_hidden_cause():
    others = " ".join(f'"Baseline measurement {number}"' for number in range(40))
    graph = f'{STUDY}; {{{others} Frailty}} -> {{"{A}" "{Y}"}}; Frailty [latent]'
    page = doalg.report(doalg.identify(graph, "ATE"), to="html")
    assert "too large to draw whole" in page and "Frailty" in page[page.index("<svg") : page.index("</svg>")]


def test_members_show_only_where_they_differ(capsys):
    graph = f'{STUDY}; "{AGE}" -> {{"{MASS}" "{MOOD}"}}; "{MASS}" -- "{MOOD}"'
    lines = printed(capsys, "members", graph).splitlines()
    assert sorted(lines[1:]) == [f'  "{MASS}" -> "{MOOD}"', f'  "{MOOD}" -> "{MASS}"']


def test_a_partly_known_graph_may_have_a_hidden_node():
    graph = f'{STUDY}; "{MASS}" -- "{MOOD}"; Frailty -> {{"{AGE}" "{Y}"}}; Frailty [latent]'
    assert doalg.estimate(graph, "ATE", patients()).value == pytest.approx(2, abs=0.15)
    with pytest.raises(GraphError, match="Frailty marked latent"):
        doalg.identify(f'{graph}; Frailty -> "{A}"', "ATE")


def test_beside_a_hidden_node_only_a_term_is_said_to_turn_on_an_edge():
    # The contrast itself is 0 in both members.
    with pytest.raises(GraphError, match=r"^P.b . do.d, a.. turns on the direction of A -- B"):
        doalg.identify("A -- B; D; U [latent]", "E[B | do(D=1, A)] - E[B | do(D=0, A)]")


@pytest.mark.parametrize("graph", ["X -- Z; {U X Z} -> Y", "U -> {X Y}; X -> Y; Z -- W"])
def test_a_wrong_formula_beside_a_hidden_node_is_refuted(graph):
    assert doalg.verify(f"{graph}; U [latent]", "P(y | do(x)) = P(y | x)").status == "refuted"


def test_a_formula_beside_a_hidden_node_holds_in_every_member():
    random, found = Random(0), 0
    for _ in range(60):
        edges = [f"{a} -> {b}" for a, b in combinations("ABCDE", 2) if random.random() < 0.5]
        dag, (x, y, hidden) = doalg.Graph("; ".join([*"ABCDE", *edges])), random.sample("ABCDE", 3)
        graph, query = dag.equivalence_class().marked(latent=hidden), f"P({y} | do({x}))"
        try:
            answer = doalg.identify(graph, query)
        except GraphError:
            assert not graph.adjustment(x, y).exists()
            continue
        found += bool(graph.undirected)
        assert answer.proof and hidden not in answer.estimand.text()
        assert all(doalg.verify(member, query, answer.estimand) for member in graph.members())
    assert found > 10


@pytest.mark.parametrize(
    ("graph", "query", "start"),
    [
        ("L -> {X Y}; X -> Y", "E[Y | do(X=0)]", "E[Y(0)]"),
        ("X -> Y", "E[Y_{X=0} | X=1]", "E[Y(0) |"),
        ("X; Y", "E[Y | do(X=0)]", "E[Y(X=0)]"),
        ("X [exposure]; Y", "E[Y | do(X=0)]", "E[Y(0)]"),
        ("{X Z} -> Y", "E[Y | do(X=0), Z=0]", "E[Y(X=0) |"),
        ("X -> {Y R_Y}", "P(Y=0 | do(X=0))", "P(Y(0)=0)"),
        ("X -> Y; Mass; mass", "E[Y | do(X=1)]", "E[Y(1)]"),
    ],
)
def test_an_answer_in_potential_outcomes_reads_back_with_its_notes(graph, query, start):
    text = doalg.identify(graph, query).display(doalg.Notation(style="potential"))
    assert text.startswith(start) and doalg.verify(graph, text).status == "proved"


def test_an_appendix_on_loss_to_follow_up_names_no_mediator_and_lists_no_joint_law():
    graph = f'{GAPS}; "{A}" -> Readmission; {{"{MOOD}" "{Y}"}} -> Readmission -> "R_{Y}"'
    answer = doalg.identify(graph, "ATE", missing=[MASS, Y])
    legend = dict(answer.notation().symbols)
    assert "Readmission" in answer.estimand.text() and not legend.get("Readmission", "").startswith("M")
    assert "from the joint distribution of the observed variables, where each" in doalg.report(answer)
