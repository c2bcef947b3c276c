"""Effects in a stationary series, held against long histories."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from lagged import at, history, lagged_edges, series_of
from schemas import conforming
from shares import formulas_in_at_least, has_formula
from truth import equal_in_models

import doalg
from doalg import DoalgError, Graph, Identified, NotIdentifiable, Unknown
from doalg.graph import windows

EFFECT = "P(Y[t] | do(X[t-1]))"
QUERIES = [
    EFFECT,
    "P(Y[t] | do(X[t-1], X[t-2]))",
    "E[Y[t] | do(X[t-2]=1)] - E[Y[t] | do(X[t-2]=0)]",
    "P(Y[t] | do(X[t-1]), Y[t-1])",
]
SERIES = Graph("Z -> X; {Z X Y} -> Y [lag=1]; Z -> Z [lag=1]; Y -> X [lag=1]")
BOW = "X -> Y [lag=1]; X <-> Y [lag=1]"
# X and Y share a hidden cause, but only by way of periods that the first window lacks.
DISTANT = [("Z", "->", "Z", 1), ("Z", "->", "X", 1), ("Z", "->", "Y", 1), ("X", "->", "Y", 1)]
ENDLESS = [("X", "->", "Y", 1), ("Y", "->", "Y", 1), ("X", "<->", "X", 1), ("Y", "<->", "Y", 1)]


def holds_in_a_long_history(edges, query, latent):
    answer = doalg.identify(series_of(edges, latent=latent), query, budget=100)
    long = history(edges, answer.window.first - 4, latent=latent)
    if has_formula(answer):
        assert equal_in_models(long, answer.query, answer.estimand)
        assert doalg.check(answer.to_json(certificate=True))
    elif isinstance(answer, NotIdentifiable):
        assert isinstance(doalg.identify(long, answer.query), NotIdentifiable)


@formulas_in_at_least(0.5)
@settings(max_examples=40)
@given(lagged_edges(most=5), st.sampled_from(QUERIES), st.sampled_from(["", "Z"]))
@example(DISTANT, EFFECT, "Z")
@example(ENDLESS, EFFECT, "")
def test_answers_hold_in_long_histories(edges, query, latent):
    holds_in_a_long_history(edges, query, latent)


def test_that_property_catches_a_window_that_is_cut_off(monkeypatch):
    monkeypatch.setattr(windows, "_with_shared_past", lambda series, stretch: ())
    with pytest.raises(AssertionError):
        holds_in_a_long_history(ENDLESS, EFFECT, "")


def test_hidden_causes_that_last_confound_only_what_they_share():
    apart = Graph("X -> Y [lag=1]; U -> U [lag=1]; V -> V [lag=1]; U -> X; V -> Y", latent=["U", "V"])
    assert str(doalg.identify(apart, EFFECT)) == "P(y_t | do(x_{t-1})) = P(y_t | x_{t-1})"
    shared = Graph("X -> Y [lag=1]; U -> U [lag=5]; U -> X; U -> Y [lag=1]", latent="U")
    assert isinstance(doalg.identify(shared, EFFECT), NotIdentifiable)


def test_the_window_widens_as_far_as_the_budget_allows():
    far = Graph("X -> Y [lag=1]; U -> U [lag=3]; V -> V [lag=4]; H -> {U V}; U -> X; V -> Y [lag=2]", latent=[*"UVH"])
    assert isinstance(doalg.identify(far, EFFECT), NotIdentifiable)
    short = doalg.identify(far, EFFECT, budget=0)
    assert isinstance(short, Unknown)
    assert "from t-5 to t" in short.reason
    assert doalg.check(short)


def test_terms_that_stationarity_makes_equal_are_not_ruled_out():
    query = "E[Y[t] | do(X[t-1]=1)] - E[Y[t+1] | do(X[t]=1)]"
    answer = doalg.identify(BOW, query)
    assert isinstance(answer, Unknown)
    assert not doalg.check(answer.to_json() | {"status": "not identifiable"})
    assert doalg.verify(SERIES, "E[Y[t]] = E[Y[t-1]]").status == "undecided"


def test_a_stored_answer_holds_the_series_and_its_window_is_built_anew():
    stored = json.loads(json.dumps(doalg.identify(SERIES, EFFECT).to_json(certificate=True)))
    assert (Graph(stored["graph"]), doalg.load(stored).graph) == (SERIES, SERIES)
    # A proof in a window that is cut off, offered for the series.
    cut = doalg.identify(history(ENDLESS, -2), EFFECT).to_json(certificate=True)
    assert doalg.check(cut)
    assert not doalg.check(cut | {"graph": series_of(ENDLESS).text(), "window": {"first": -2, "last": 0}})
    for window in ({"first": 0, "last": 0}, {"first": -(10**9), "last": 0}, None):
        with pytest.raises(DoalgError, match="window"):
            doalg.load(stored | {"window": window})


def test_two_models_may_not_use_the_past_as_a_hidden_cause():
    assert "two models agree" in str(doalg.check(doalg.identify(BOW, EFFECT)))
    series = "X -> Y [lag=1]; Z -> X [lag=1]; Z -> Y [lag=2]"
    projected = doalg.identify('"X[t-1]" -> "Y[t]"; "X[t-1]" <-> "Y[t]"', EFFECT).to_json(certificate=True)
    assert not doalg.check(projected | {"graph": series, "window": {"first": -1, "last": 0}})


@pytest.mark.parametrize("names", ["ZXY", ['"Fuel price"', "minimum_wage", "Employment"], ["z", "dose_1", "pain_2"]])
def test_what_is_printed_reads_back(names):
    z, x, y = names
    graph = Graph(
        f"{z} -> {x}; {{{z} {x} {y}}} -> {y} [lag=1]; {z} -> {z} [lag=2]; {y} -> {x} [lag=1]; {z} -> {y} [lag=3]"
    )
    answer = doalg.identify(graph, f"P({y}[t] | do({x}[t-1], {x}[t - 2]))")
    for notation in (doalg.Notation(), doalg.Notation(abbreviate=False), doalg.Notation(style="potential")):
        for printed in (answer.display(notation), answer.latex(notation)):
            assert "_{t" in printed
            assert doalg.verify(graph, printed).status == "proved", printed
    assert doalg.verify(graph, f"P({y}[t] | do({x}[t-1])) = P({y}[t] | {x}[t-1])").status == "refuted"


def test_a_variable_has_one_symbol_in_all_periods():
    notation = doalg.Notation(symbols={"X": "A"}, continuous=["Z"])
    shown = doalg.identify(SERIES, QUERIES[1]).display(notation)
    assert shown.startswith("Let A be X.\nP(y_t | do(a_{t-1}, a_{t-2}))")
    assert "dz_{t-1}" in shown


@pytest.mark.parametrize(
    ("options", "words", "place"),
    [
        ({"query": "P(Y[t] | do(X))"}, r"X needs a period", 13),
        ({"query": "P(Y[t] | do(X[0]))"}, r"X\[0\] needs a period", 13),
        ({"query": "P(Y[t] | do(Q[t-1]))"}, r"Q\[t-1\] is not in the graph", 13),
        ({"query": "P(Y[t] | do(X[t-1]) x"}, r"column 21:\n  P\(Y\[t\] ", 21),
        ({"query": None}, "give a query with its periods", None),
        ({"data": "P(X[t])"}, "`data`", None),
        ({"missing": "X"}, "`missing`", None),
        ({"assume": "linear"}, "`assume`", None),
        ({"graph": SERIES.marked(selected="Z")}, "marked selected", None),
    ],
)
def test_refusals(options, words, place):
    with pytest.raises(DoalgError, match=words) as caught:
        doalg.identify(**{"graph": SERIES, "query": EFFECT} | options)
    assert caught.value.column == place


def test_remedies_and_reliance_refuse_lags():
    with pytest.raises(DoalgError, match="without lags"):
        _ = doalg.identify(BOW, EFFECT).remedies
    with pytest.raises(DoalgError, match="without lags"):
        _ = doalg.identify(SERIES, EFFECT).reliance


@settings(max_examples=25)
@given(lagged_edges(), st.sampled_from(["", "Z"]), st.sets(st.tuples(st.sampled_from("ZXY"), st.integers(-6, -2))))
def test_adjustment_agrees_with_a_long_history(edges, latent, nodes):
    question = series_of(edges, latent=latent).adjustment("X[t-1]", "Y[t]")
    long = history(edges, question.window.first - 20, latent=latent).adjustment("X[t-1]", "Y[t]")
    names = [at(*node) for node in nodes]
    assert bool(question.test(names)) == bool(long.test(names))
    if (found := question.find()) is not None:
        assert long.test(found)
        assert long.test(question.optimal().nodes)
    elif not question.doubt:
        assert long.find() is None


@pytest.mark.parametrize(
    ("graph", "fields", "status"),
    [
        (
            SERIES,
            {"op": "identify", "query": "ATE", "treatment": "X[t-1]", "outcome": "Y[t]", "proof": True},
            "identified",
        ),
        (BOW, {"op": "identify", "query": EFFECT, "proof": True}, "not identifiable"),
        (BOW, {"op": "identify", "query": "P(Y[2] | do(X[0]))", "unroll": 3}, "identified"),
        (BOW, {"op": "report", "query": EFFECT}, "not identifiable"),
        (SERIES, {"op": "report", "query": EFFECT}, "identified"),
        (series_of(ENDLESS), {"op": "report", "query": EFFECT, "budget": 50}, "unknown"),
        (SERIES, {"op": "graph"}, "graph"),
        (SERIES, {"op": "adjust", "given": ["Z[t-1]", "Y[t-1]", "X[t-9]"]}, "valid"),
        (SERIES, {"op": "adjust", "forbid": "Z"}, "none"),
        (series_of(ENDLESS), {"op": "adjust"}, "unknown"),
    ],
)
def test_requests(graph, fields, status):
    ends = {"treatment": "X[t-1]", "outcome": "Y[t]"} if fields["op"] == "adjust" else {}
    answer = doalg.ask(fields["op"], graph=graph, **ends, **{name: fields[name] for name in fields if name != "op"})
    assert answer["status"] == status
    conforming(answer)
    if "graph" in answer and "unroll" not in fields:
        assert Graph(answer["graph"]) == Graph(graph)


def test_the_assumptions_name_the_window():
    answer = doalg.identify(SERIES, EFFECT)
    assert isinstance(answer, Identified)
    assert answer.assumptions[0].statement == (
        "in every period, every direct effect of one of its nodes on another, and every hidden common cause of two, is "
        "drawn. In the proof, G has the periods from t-2 to t, and links the nodes that share a cause before them."
    )


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("P(Z[t] <= 1) = P(Z[t-1] <= 1)", "undecided"),
        ("P(Z[t] <= 1) - P(Z[t-1] < 1) - P(Z[t-1] = 1) = 0", "undecided"),
        ("sum_{Z[t]=a} P(Z[t]=a) P(Z[t]=a) = sum_{Z[t-1]=b} P(Z[t-1]=b) P(Z[t-1]=b)", "undecided"),
        ("P(Y[t]=1) = P(Y[t]=1 | Z[t-1]=1) P(Z[t]=1) + P(Y[t]=1 | Z[t-1]=0) P(Z[t]=0)", "undecided"),
        ("E[Y[t] | do(X[t-1]=1), Y[t-1]=0] = E[Y[t] | X[t-1]=1, Y[t-1]=0]", "refuted"),
        ("P(Y[t] <= 1 | do(X[t-1]=1, X[t-2]=1)) = P(Y[t] <= 1 | X[t-1]=1, X[t-2]=1)", "refuted"),
        ("P(Y[t] | do(X[t-1])) = sum_{Y[t-1]=b} P(Y[t] | X[t-1], Y[t-1]=b) P(Y[t-1]=b)", "refuted"),
    ],
)
def test_periods_that_differ_refute_no_claim_that_they_are_alike(claim, status):
    assert doalg.verify("Z -> X; {X Z} -> Y [lag=1]; Z -> Z [lag=1]", claim).status == status
