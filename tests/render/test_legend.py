"""A legend changes how a formula looks, and never what it says."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import doalg
from doalg import DoalgError, Notation
from doalg.expr.tree import Event
from doalg.render.sets import Sets, together

COVARIATES = ["Age at baseline", "Sex", "Body mass index", "Smoking status", "Income"]
GROUP = " ".join(f'"{name}"' for name in COVARIATES)
STUDY = f'{{{GROUP}}} -> {{"Statin use" Stroke}}; "Statin use" -> Stroke; "Statin use" [exposure]; Stroke [outcome]'
EVENTS = st.builds(
    lambda var, primes, value: Event(var, value=value) if primes is None else Event(var, var.lower() + "'" * primes),
    st.sampled_from("ABCD"),
    st.sampled_from([0, 0, 0, 1, None]),
    st.sampled_from([0, 1]),
)


@given(st.lists(EVENTS, unique=True, max_size=8))
def test_a_set_stands_for_just_its_members_in_one_form(events):
    members = ["A", "B"]
    collapsed = Sets({"L": members}).collapsed(events)
    expanded = [
        event._replace(var=var, symbol=event.symbol.replace("l", var.lower()) if event.var == "L" else event.symbol)
        for event in collapsed
        for var in (members if event.var == "L" else [event.var])
    ]
    assert sorted(expanded, key=str) == sorted(events, key=str)
    assert (Event("L", "l") in collapsed) == ({Event("A", "a"), Event("B", "b")} <= set(events))


def test_variables_that_part_anywhere_are_no_set():
    a, b, c, d = (Event(var, var.lower()) for var in "ABCD")
    assert together([(a, b, c, d), (a, b, d._replace(symbol="d'"))]) == [["A", "B"], ["C"], ["D"]]


def test_a_study_is_written_as_its_author_would():
    answer = doalg.identify(STUDY)
    legend, equation = answer.display(Notation(columns=0)).splitlines()
    assert equation == "P(y | do(a)) = Σ_l P(y | a, l) P(l)"
    assert legend.startswith('Let A be "Statin use", Y be Stroke and L = (')
    for shown in (str(answer), str(answer.proof), answer.latex(), answer.proof.latex()):
        assert shown.lower().count("income") == 1
    assert r"\sum_{\boldsymbol{l}}" in answer.latex()


def test_a_formula_alone_and_json_keep_every_name():
    answer = doalg.identify(STUDY)
    kept = [answer.estimand.latex(), answer.estimand.text(), answer.display(Notation(abbreviate=False))]
    kept.append(answer.to_json(notation=Notation(abbreviate=True))["latex"])
    assert all(shown.lower().count("income") >= 3 for shown in kept)
    assert answer.estimand.latex(Notation(abbreviate=True)).lower().count("income") == 1


def test_a_command_prints_one_legend(cli):
    _, out, _ = cli("identify", STUDY, "--proof", "--set", "W=Sex,Income")
    assert (out.count("Let "), "W = (Sex, Income)" in " ".join(out.split())) == (1, True)
    assert "Let " not in cli("identify", STUDY, "--no-abbreviate")[1]


@given(st.lists(st.sampled_from(["A", "a", "Y", "L", "l", "L1", "W", "X", "D", "O", "L_2"]), unique=True, max_size=9))
def test_no_symbol_looks_like_a_name_or_another_symbol(others):
    graph = STUDY + "".join(f"; {name} -> Stroke" for name in others)
    notation = doalg.identify(graph).proof.notation()
    chosen = [symbol.lower() for symbol in (*dict(notation.symbols).values(), *dict(notation.sets))]
    assert len(set(chosen)) == len(chosen) == 3
    assert set(chosen).isdisjoint(name.lower() for name in others)


def test_discrete_and_continuous_variables_are_sets_apart():
    continuous = COVARIATES[:3]
    shown = doalg.identify(STUDY).display(Notation(continuous=continuous, columns=0))
    assert re.search(r'L = \("Age at baseline", "Body mass index", Sex\)', shown)
    assert shown.endswith(" dl")


@pytest.mark.parametrize(
    "sets", [{"L": "Sex"}, {"L": ["Sex"]}, {"L": ["Sex", "Sex"]}, {"Sex": COVARIATES}, {"L": ["Sex", "Sx"]}, 3]
)
def test_a_set_that_means_nothing_is_refused(sets):
    with pytest.raises(DoalgError):
        doalg.identify(STUDY).display(Notation(sets=sets))
