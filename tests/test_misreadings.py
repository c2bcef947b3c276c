"""What is typed or printed has one meaning, and a report claims no more than is so."""

import numpy as np
import pytest

import doalg
from doalg.reports import figure_section

ATE = "E[Y | do(X=1)] - E[Y | do(X=0)]"
TWO_FORMULAS = "Z -> X -> M -> Y; Z -> Y"


@pytest.mark.parametrize("baseline", ["Y0", "Y_0", "Y1"])
@pytest.mark.parametrize("query", ["E[Y_1 - Y_0]", "E[Y_{1}] - E[Y_{0}]", "P(Y_1=1, Y_0=0)"])
def test_a_node_and_a_potential_outcome_are_not_spelled_alike(baseline, query):
    with pytest.raises(doalg.DoalgError, match=f"could be the node {baseline} or a potential outcome"):
        doalg.identify(f"{baseline} -> {{X Y}}; X -> Y; X [exposure]", query)


def test_either_reading_alone_is_taken():
    graph = "Y0 -> {X Y}; X -> Y; X [exposure]"
    assert doalg.identify(graph, "E[Y(1) | Y_0]").query == doalg.parse("E[Y_{X=1} | Y0]")
    assert doalg.identify("X -> Y; X [exposure]", "E[Y_1 - Y_0]").query == doalg.parse("E[Y_{X=1}] - E[Y_{X=0}]")


@pytest.mark.parametrize(
    "graph",
    [
        "Z -> {X Y}; X -> Y; z",
        '"Age..years." -> {X Y}; X -> Y',
        '{A B C D "Z.M.I."} -> {X Y}; X -> Y',
    ],
)
def test_a_printed_answer_is_proved_when_read_back(graph):
    assert doalg.verify(graph, str(doalg.identify(graph, ATE))).status == "proved"


def test_positivity_is_stated_once_for_both_arms():
    answer = doalg.identify(
        "X -> Y; T -> L -> Y; T [population]",
        "E*[Y | do(X=1)] - E*[Y | do(X=0)]",
        data=["P(Y, L | do(X), T=1)", "P(L | T=0)"],
    )
    notation = answer.proof.notation(doalg.Notation(style="potential"))
    [positivity] = [each for each in answer.assumptions if each.name == "positivity"]
    assert positivity.display(notation).count("P(l, T=1) > 0") == 1


@pytest.mark.parametrize(
    ("graph", "query", "data", "adjusted"),
    [
        ("X -> M -> Y", ATE, ["P(X, M)", "P(M, Y)"], set()),
        ("A -> L -> B -> Y; A -> Y; L <-> Y", "P(Y | do(A, B))", None, {"L"}),
    ],
)
def test_a_mediator_is_not_marked_as_adjusted_for(monkeypatch, graph, query, data, adjusted):
    drawn = []
    monkeypatch.setattr(figure_section, "figure", lambda problem, *_: drawn.append(problem.graph.adjusted))
    answer = doalg.identify(graph, query, data=data)
    doalg.report(answer)
    assert (answer.method, drawn) == ("g-formula", [adjusted])


@pytest.fixture(scope="module")
def table():
    draws = np.random.default_rng(0).random((4, 1000))
    z = draws[0] < 0.5
    x = draws[1] < 0.3 + 0.4 * z
    m = draws[2] < 0.2 + 0.5 * x
    y = draws[3] < 0.1 + 0.3 * m + 0.3 * z
    return {name: column.astype(int) for name, column in zip("ZXMY", (z, x, m, y), strict=True)}


def test_a_report_says_when_it_estimates_by_another_formula(table):
    answer = doalg.identify(TWO_FORMULAS, ATE)
    assert "another formula" not in doalg.report(answer, table=table, bootstrap=0)
    assert "another formula" in doalg.report(next(answer.alternatives).answer, table=table, bootstrap=0)


def test_a_report_keeps_the_estimate_of_an_instrument(table):
    text = doalg.report(doalg.identify("Z -> X -> Y; X <-> Y", ATE), table=table, method="instrument")
    assert "two-stage least squares" in text
    assert "Assumes:" in text


@pytest.mark.parametrize("symbol", ["m", "z", "t"])
def test_a_borrowed_symbol_keeps_its_variable_in_a_potential_outcome(symbol):
    graph = "M -> {X Y}; X -> Y; Z"
    text = doalg.identify(graph, f"E[Y | do(X={symbol})]").display(doalg.Notation(style="potential"))
    assert doalg.verify(graph, text).status == "proved"


def test_a_mean_over_what_an_action_affects_says_under_which_law():
    graph = "L -> {X Y}; X -> M -> Y"
    with pytest.raises(doalg.DoalgError, match="as it is seen or as it is under the action"):
        doalg.identify(graph, "E[E[Y | do(X=1), M]]")
    for mean in "E[E[Y | do(X=1), M] | do(X=1)]", "E[E[Y | do(X=1), L]]":
        assert doalg.verify(graph, f"E[Y | do(X=1)] = {mean}").status == "proved"


def test_a_caption_does_not_call_an_observed_cause_hidden():
    causes = " ".join(f"C{i}" for i in range(320))
    text = doalg.report(doalg.identify(f"{{{causes}}} -> {{X Y}}; X -> M -> Y", ATE))
    assert "common cause that is hidden or not drawn" in text


def test_the_key_has_no_colour_that_the_hedge_covers():
    covered, shown = (doalg.report(doalg.identify(graph, ATE)) for graph in ("X -> Y; X <-> Y", "X -> M -> Y; X <-> M"))
    assert ("{outcome}" in covered, "{outcome}" in shown) == (False, True)


def test_a_series_gives_up_a_letter_that_a_node_has_in_the_other_case():
    periods = [f"l1 -> {{L{t} A{t}}}; L{t} -> {{A{t} Y}}; A{t} -> Y" for t in range(5)]
    graph = "; ".join([*periods, *(f"{{A{t} L{t}}} -> L{t + 1}" for t in range(4))])
    latex = doalg.identify(graph, "E[Y | do(A0, A1, A2, A3, A4)]").latex()
    assert r"\prod" in latex
    assert "l_{t}" not in latex


CLASS, SERIES = "pdag {X -> Y; Z -> X; Z -> Y; Z -- W}", "Z -> X; {Z X} -> Y [lag=1]"


@pytest.mark.parametrize(
    ("ask", "names"),
    [
        (lambda texts: doalg.identify(CLASS, "E[Y | do(X)]", assume=texts).assume, ["binary(X)"]),
        (lambda texts: doalg.verify(CLASS, "P(Y | do(X), Z) = P(Y | X, Z)", assume=texts).assume, ["binary(X)"]),
        (lambda nodes: doalg.Graph(SERIES).draw(nodes=nodes).svg(), ["X[t]"]),
        (lambda nodes: doalg.Graph(SERIES).draw(cut_into=nodes).svg(), ["X[t]"]),
        (lambda nodes: doalg.Graph(TWO_FORMULAS).draw(path=nodes).svg(), ["X", "M"]),
    ],
)
def test_an_iterator_means_what_its_list_does(ask, names):
    assert ask(iter(names)) == ask(names) != ask([])


@pytest.mark.parametrize("kind", ["measure", "assume", "instruments", "designs", "linear"])
def test_a_class_has_no_remedy_of_the_kinds_that_need_one_graph(kind):
    assert getattr(doalg.identify("pdag {X -- Y}", "P(Y | do(X))").remedies, kind) == ()
