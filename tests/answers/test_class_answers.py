"""What users do with an answer about a class: store it, check it, estimate it, verify a claim, and write it up."""

import json
from itertools import combinations

import numpy as np
import pytest

import doalg
from doalg.errors import DoalgError, LimitError, NoEstimandError

OPEN = "pdag { B -- A; A -- X; A -> Y; X -> Y; W -> Y }"
PAG = "pag { A o-> X; B o-> X; X -> Y; B -> Y }"
BOW = "pag { X o-> Y; W o-> Y }"
EFFECT, ATE = "P(Y | do(X))", "E[Y | do(X=1)] - E[Y | do(X=0)]"


def stored(graph, query=EFFECT):
    return json.loads(json.dumps(doalg.identify(graph, query).to_json(certificate=True)))


@pytest.mark.parametrize("query", [EFFECT, ATE, "E[Y(X=1)] / E[Y(X=0)]", "P(Y <= 2 | do(X))"])
@pytest.mark.parametrize(
    ("graph", "status"), [(OPEN, "not identifiable"), (PAG, "identified"), (BOW, "not identifiable")]
)
def test_an_answer_is_stored_with_evidence_that_checks(graph, query, status):
    node = stored(graph, query)
    assert node["status"] == status
    assert doalg.load(node) == doalg.identify(graph, query)
    assert doalg.check(node)
    assert "No evidence" not in str(doalg.check(node))


def swapped_formulas(node):
    first, second = node["possibilities"]
    return {"possibilities": [first | {key: second[key] for key in ("estimand", "text", "proof")}]}


@pytest.mark.parametrize(
    ("graph", "change", "words"),
    [
        (PAG, lambda node: {"graph": "pag { A o-o X; B o-o X; X o-o Y; B o-o Y }"}, "is not valid"),
        (OPEN, lambda node: {"members": node["members"][:1] * 2}, "not shown to disagree"),
        (OPEN, lambda node: {"members": node["members"][:1]}, "two stored members"),
        (OPEN, lambda node: {"members": [node["members"][0], "B -> A; X -> A; {A X W} -> Y"]}, "not in the class"),
        (OPEN, lambda node: {"members": [node["members"][0], "X -> Y"]}, "just the nodes"),
        (OPEN, swapped_formulas, "is not valid"),
        (OPEN, lambda node: {"possibilities": [node["possibilities"][0] | {"graph": OPEN}]}, "with its orientations"),
        (OPEN, lambda node: {"possibilities": [{"orientations": [["Y", "X"]]}]}, "undirected edge"),
        (OPEN, lambda node: {"possibilities": node["possibilities"][:1]}, "leave out some members"),
        (OPEN, lambda node: {"possibilities": node["possibilities"] * 2}, "separate parts"),
        (OPEN, lambda node: {"possibilities": [each | {"text": "P(Y=y)"} for each in node["possibilities"]]}, '"text"'),
        (BOW, lambda node: {"members": ["X -> Y; W -> Y"]}, "identifiable in the stored member"),
        (BOW, lambda node: {"graph": "pag { X o-o Y; W o-o Y }"}, "not in the class"),
    ],
)
def test_forged_evidence_is_refused(graph, change, words):
    node = stored(graph)
    verdict = doalg.check(node | change(node))
    assert not verdict
    assert words in str(verdict)


def test_a_list_of_possibilities_that_says_it_is_cut_short_checks():
    node = stored(OPEN)
    assert doalg.check(node | {"possibilities": node["possibilities"][:1], "more_possibilities": True})


def test_a_contrast_may_be_identified_where_its_terms_are_not():
    graph, query = "pdag { A -- Y; X }", "E[Y | do(A=1, X=1)] - E[Y | do(A=1, X=0)]"
    assert doalg.identify(graph, query).estimand.text() == "0"


def test_possibilities_are_found_as_they_are_asked_for():
    others = [f"A{i}" for i in range(16)]
    edges = [f"{a} -- {b}" for a, b in combinations(["X", *others], 2)] + [f"{a} -> Y" for a in ["X", "W", *others]]
    answer = doalg.identify("; ".join(edges), EFFECT)
    assert len(answer.blamed) == 16
    assert len({each.estimand.text() for each in answer.possibilities[:5]}) == 5
    with pytest.raises(LimitError, match="too many to estimate"):
        doalg.estimate(answer.graph, ATE, {})


def test_remedies_heed_costs_and_what_cannot_be_set():
    remedies = doalg.identify(OPEN, EFFECT).remedies
    assert remedies.orient[0].edges == (("A", "X"),)
    assert [found.randomise[0].experiments for found in (remedies, remedies.under(costs={"X": 9}))] == [
        (("X",),),
        (("A",),),
    ]
    none = remedies.under(unsettable=["A", "X"])
    assert (none.randomise, none.notes) == ((), ("No experiment on the nodes that can be set would do.",))
    assert not doalg.identify(BOW, EFFECT).remedies.under(unsettable="X")


@pytest.fixture(scope="module")
def table():
    """X adds 2 to the mean of Y, and A confounds them by 1.5."""
    random = np.random.default_rng(0)
    b, w, noise = random.normal(size=(3, 2000))
    a = random.random(2000) < 1 / (1 + np.exp(-b))
    x = random.random(2000) < 0.25 + 0.5 * a
    return {"A": a * 1, "B": b, "W": w, "X": x * 1, "Y": 2 * x + 3 * a + w + noise}


def test_each_possibility_is_estimated(table):
    found = doalg.estimate(OPEN, ATE, table)
    values = {each.orientations: each.value for each in found.possibilities}
    assert values == {(("X", "A"),): pytest.approx(3.5, abs=0.25), (("A", "X"),): pytest.approx(2, abs=0.15)}
    assert found.at(If="A -> X").value == values[("A", "X"),]
    assert "estimate" not in found.to_json()
    assert len(found.to_json()["possibilities"]) == 2


def test_an_identified_effect_is_estimated(table):
    for graph in (OPEN.replace("A -- X", "A -> X"), "pag { A o-> X; W o-> X; X -> Y; A -> Y }"):
        assert doalg.estimate(graph, ATE, table).value == pytest.approx(2, abs=0.2)
    with pytest.raises(NoEstimandError, match="not a visible edge"):
        doalg.estimate(BOW, ATE, table)
    with pytest.raises(DoalgError, match="instrument needs one causal diagram"):
        doalg.estimate(PAG, ATE, table, method="instrument")


@pytest.mark.parametrize(
    ("graph", "formula", "status"),
    [
        (PAG, "sum_{A, B} P(Y | X, A, B) P(A, B)", "proved"),
        (PAG, "P(Y | X)", "refuted"),
        (BOW, "P(Y | X)", "refuted"),
        (OPEN, "P(Y | X)", "refuted"),
        (OPEN, "sum_{A} P(Y | X, A) P(A)", "refuted"),
        (OPEN, "sum_{A} P(Y | X, A) P(A | do(X))", "proved"),
    ],
)
def test_a_claim_must_hold_in_every_member(graph, formula, status):
    assert doalg.verify(graph, f"{EFFECT} = {formula}").status == status


@pytest.mark.parametrize(
    ("graph", "words"), [(PAG, "holds in every member"), (OPEN, "Possible values"), (BOW, "edges to blame")]
)
def test_a_report_speaks_of_the_class(graph, words):
    for form in ("latex", "html"):
        text = " ".join(doalg.report(doalg.identify(graph, EFFECT), to=form).split())
        assert words in text
        assert "hidden common cause of two, is drawn" not in text


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: doalg.identify(OPEN, "P(Y_{X=1} | X=0)"), "several worlds"),
        (lambda: doalg.identify(OPEN, "E[Y(X=1) | A]"), "several worlds"),
        (lambda: doalg.identify(OPEN, "P(Y | do(X = g(W)))"), "A policy needs"),
        (lambda: doalg.identify(OPEN, EFFECT, data="P(A, B, W, Y | do(X))"), "these data"),
        (lambda: doalg.identify(PAG, EFFECT, data="P(X, Y)"), "not a law of all the nodes"),
        (lambda: doalg.identify(PAG, EFFECT, data="all experiments"), "these data"),
        (lambda: doalg.identify(PAG, EFFECT, missing="Y"), "missing values of Y"),
        (lambda: doalg.identify(PAG, EFFECT, assume="monotone(X -> Y)"), r"monotone\(X -> Y\)"),
        (lambda: doalg.identify(OPEN[:-1] + "; A [latent] }", EFFECT), "A marked latent"),
        (lambda: doalg.identify(doalg.Graph(PAG).marked(latent="A"), EFFECT), "A is marked latent"),
        (lambda: doalg.identify(PAG, EFFECT).reliance, "absent edges"),
        (lambda: doalg.bounds(BOW, EFFECT), "A bound needs"),
    ],
)
def test_what_needs_one_diagram_is_refused_by_name(call, words):
    with pytest.raises(DoalgError, match=words):
        call()


def test_the_commands_take_a_class(cli):
    status, out, _ = cli("identify", OPEN, "ATE", "--treatment", "X", "--outcome", "Y")
    assert status == 1
    assert "If A -> X:" in out
    assert json.loads(cli("remedy", OPEN, EFFECT, "--to", "json")[1])["orient"] == [[["A", "--", "X"]]]
    assert "needs no remedy" in cli("remedy", PAG, EFFECT)[1]


def test_a_possibility_can_be_picked_by_an_index_from_numpy():
    found = doalg.identify("pdag {X -- Y}", "P(Y | do(X))").possibilities
    assert found[np.argmax([0, 1])] is found[1]
