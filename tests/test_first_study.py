"""A study with long names and a table from a spreadsheet, and the slips that people make with one."""

import numpy as np
import pytest

import doalg
from doalg.errors import DataError, NoEstimandError, QueryError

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


@pytest.mark.parametrize("slip", ["Cardiac Rehabilitation", "Cardiac  rehabilitation ", "Cardiac_rehabilitation"])
def test_a_misspelled_node_gets_a_note(slip):
    [note] = doalg.identify(f'{STUDY}; Frailty -> {{"{slip}" "{Y}"}}', "ATE").notes
    assert slip in note and A in note
    assert not doalg.identify(f"{STUDY}; X -> x", "ATE").notes


def test_the_instrument_on_offer_needs_the_fewest_covariates():
    graph = f'{STUDY}; "{A}" <-> "{Y}"; Area -> {{"{MASS}" "{A}"}}; Referral -> "{A}"'
    with pytest.raises(NoEstimandError, match="Referral is an instrument"):
        doalg.estimate(graph, "ATE", patients())
