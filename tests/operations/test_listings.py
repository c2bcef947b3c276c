"""The toolkit as its users meet it: reasons, marks, limits, bad input and the JSON."""

import json
import pickle

import pytest
from schemas import conforming
from truth import assert_equal_in_models

from doalg import DoalgError, Graph
from doalg.expr.wire import load_formula
from doalg.shells.batch import answer

ENDS = "X [exposure]; Y [outcome]; "
STUDY = ENDS + "X -> M -> Y; X <- A -> C <- B -> Y; X <- C -> Y; Z -> X; M -> D; C -> K"
VERMA = "A -> B -> C -> D; B <-> D"


def ask(op, graph=STUDY, **fields):
    reply = json.loads(answer(json.dumps({"op": op, "graph": graph, **fields}).encode()))
    assert reply["status"] != "error", reply
    return conforming(reply)


@pytest.mark.parametrize(
    ("op", "fields", "expected"),
    [
        ("adjust", {}, {"sets": [["A", "C"], ["B", "C"]], "complete": True}),
        ("adjust", {"kind": "optimal"}, {"sets": [["B", "C"]], "proven": True}),
        ("adjust", {"kind": "canonical"}, {"sets": [["A", "B", "C", "Z"]]}),
        ("adjust", {"cost": ["B=2.5"]}, {"sets": [["A", "C"]]}),
        ("adjust", {"require": "Z", "forbid": "A"}, {"sets": [["B", "C", "Z"]]}),
        ("adjust", {"latent": "B"}, {"sets": [["A", "C"]]}),
        ("adjust", {"control": "M", "kind": "one"}, {"sets": [["B", "C"]], "controlled": ["M"]}),
        ("adjust", {"given": ["C", "A"]}, {"status": "valid", "sets": [["A", "C"]]}),
        ("adjust", {"given": []}, {"status": "invalid", "reason": "X <- C -> Y is open."}),
        ("adjust", {"given": "C"}, {"reason": "C opens X <- A -> C <- B -> Y."}),
        ("adjust", {"given": "M"}, {"reason": "M is a mediator."}),
        ("adjust", {"given": "D"}, {"reason": "D is a descendant of the mediator M."}),
        ("adjust", {"latent": "C"}, {"sets": [], "reason": "X <- C -> Y cannot be blocked: C is hidden."}),
        ("frontdoor", {}, {"sets": [["M"]]}),
        ("frontdoor", {"kind": "all"}, {"sets": [["M"], ["M", "D"]]}),
        ("frontdoor", {"given": "D"}, {"reason": "X -> M -> Y is a causal path that the set misses."}),
        ("frontdoor", {"forbid": "M"}, {"status": "none"}),
        ("instruments", {}, {"instruments": [{"node": "A", "given": ["B", "C"]}, {"node": "Z", "given": []}]}),
        ("instruments", {"instrument": "Z"}, {"status": "valid"}),
        ("instruments", {"instrument": "A"}, {"path": {"nodes": ["A", "C", "Y"], "arrows": ["->", "->"]}}),
        ("instruments", {"forbid": ["A", "Z"]}, {"status": "none"}),
        ("separate", {"first": "A", "second": "B"}, {"status": "separated"}),
        ("separate", {"first": "A", "second": "B", "given": "K"}, {"status": "connected"}),
        ("separate", {"first": "Z", "second": "M", "kind": "minimal"}, {"sets": [["X"]]}),
        ("paths", {"limit": 5}, {"complete": True}),
        ("paths", {"limit": 4}, {"complete": False}),
        ("paths", {"kind": "backdoor", "open": True, "given": ["A", "C"]}, {"status": "none"}),
        ("implications", {"graph": VERMA}, {"independences": [{"first": ["A"], "second": ["C"], "given": ["B"]}]}),
        ("implications", {"graph": "A -> B"}, {"status": "none"}),
    ],
)
def test_answers(op, fields, expected, cli):
    reply = ask(op, **fields)
    assert {key: reply[key] for key in expected} == expected
    words = ["--kind", "test"] * (fields.get("given") == [])
    for name, value in fields.items():
        for item in value if isinstance(value, list) else [value] * (name != "graph"):
            words += [f"--{name}"] if item is True else [f"--{name}", item]
    status, out, _ = cli(op, fields.get("graph", STUDY), *words)
    assert status == (reply["status"] in ("none", "invalid", "connected"))
    assert reply.get("reason", "") in out


def test_printed_formulas_are_the_effect():
    graph = Graph(STUDY)
    for op in ("adjust", "frontdoor"):
        assert_equal_in_models(graph, "P(Y | do(X))", load_formula(ask(op)["estimand"]))
    assert_equal_in_models(graph, "P(Y | do(X, M))", load_formula(ask("adjust", control="M")["estimand"]))
    assert_equal_in_models(graph, "P(Y | do(X))", graph.frontdoor_formula("X", "Y", "M"))
    (constraint,) = ask("implications", VERMA)["verma"]
    assert_equal_in_models(Graph(VERMA), "P(D | do(C))", load_formula(constraint["estimand"]))


def test_a_path_names_the_node_that_decides():
    (path,) = ask("paths", first="A", second="B", given="K", open=True)["paths"]
    assert path["junctions"] == [{"node": "C", "shape": "collider"}]
    assert (path["kind"], path["deciders"]) == ("noncausal", ["K"])
    assert path["reason"] == "K (a descendant of the collider C) opens A -> C <- B."


def test_no_set_differs_from_the_empty_set():
    assert ask("adjust", ENDS + "X -> Y")["sets"] == [[]]
    assert ask("adjust", ENDS + "X -> Y; X <-> Y")["sets"] == []


def test_marks():
    assert ask("adjust", STUDY + "; Z [adjusted]")["sets"] == [["A", "C", "Z"], ["B", "C", "Z"]]
    assert ask("adjust", STUDY + "; M [adjusted]")["reason"] == "M is marked adjusted, but M is a mediator."
    assert len(ask("adjust", STUDY + "; M [adjusted]; D [selected]", ignore_marks=True)["sets"]) == 2
    assert ask("paths", STUDY + "; C [adjusted]")["given"] == ["C"]
    assert ask("adjust", ENDS + "S [selected]; S <- X -> Y")["sets"] == [[]]
    biased = ENDS + "S [selected]; X -> Y; S -> {X Y}"
    assert ask("adjust", biased)["path"]["nodes"] == ["Y", "S"]
    assert ask("adjust", biased, among_selected=True)["sets"] == [[]]
    assert ask("implications", "A -> S <- B; S [selected]")["independences"] == []


def test_hidden_variables_can_leave_the_optimum_unproven():
    assert Graph("X -> Y <-> Z").adjustment("X", "Y").optimal()[:2] == (("Z",), True)
    # No set is best in every model of this graph: {} wins when Z1 drives X, and {Z1, Z2} when Z2 tracks Y.
    reply = ask("adjust", ENDS + "Z1 -> X -> Y; Z1 -> Z2 <-> Y", kind="optimal")
    assert reply["proven"] is False
    assert "unproven" in reply["notes"][0]


def test_the_command_stops_at_its_count_and_says_so(cli):
    graph = ENDS + "X -> Y;" + ";".join(f"X <- A{i} <- B{i} -> Y" for i in range(30))
    status, out, _ = cli("adjust", graph)
    assert (status, out.count("\n  {")) == (0, 1000)
    assert "Stopped after 1,000; there are more." in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["adjust", "X -> Y"], "mark it in the graph with [exposure]"),
        (["adjust", STUDY, "--treatment", "x"], "Did you mean X?"),
        (["adjust", STUDY, "--treatment", "Y"], "Y is both a treatment and an outcome"),
        (["adjust", STUDY, "--latent", "Y"], "Y is marked latent"),
        (["adjust", STUDY, "--cost", "A"], "as in Age=2.5"),
        (["adjust", STUDY, "--cost", "A=-1"], "0 or more"),
        (["adjust", STUDY, "--cost", "A=nan"], "finite"),
        (["adjust", STUDY, "--kind", "all", "--given", "A"], "Use `require`"),
        (["adjust", STUDY, "--limit", "0"], "Give a count"),
        (["linear", "Z -> X -> Y", "--constraints", "--limit", "9" * 30], "Give a count"),
        (["frontdoor", STUDY + "; K [selected]"], "selected on K"),
        (["instruments", STUDY, "--treatment", "X", "--treatment", "M"], "one treatment"),
        (["instruments", STUDY, "--given", "A"], "`instrument`"),
        (["separate", STUDY, "--given", "X"], "X is both in the first set and given"),
        (["separate", STUDY, "--kind", "test", "--require", "A"], "`given`"),
    ],
)
def test_bad_input(words, message, cli):
    status, out, err = cli(*words)
    assert (status, out) == (2, "")
    assert message in err


def test_python_refuses_at_the_call():
    graph = Graph(STUDY)
    for call in (
        lambda: graph.paths("X", "Y", kind="open"),
        lambda: graph.independences("every"),
        lambda: graph.adjustment(criterion="frontdoor"),
        lambda: graph.adjustment([], "Y"),
        lambda: graph.adjustment_formula("X", "Y", "C"),
        lambda: graph.frontdoor_formula("X", "Y", "D"),
    ):
        with pytest.raises(DoalgError):
            call()


def test_values_pickle():
    graph = Graph(STUDY)
    values = [graph.adjustment().test("C"), graph.adjustment().optimal(), next(graph.paths()), *graph.instruments()]
    values += [next(graph.independences()), next(Graph(VERMA).verma_constraints())]
    assert pickle.loads(pickle.dumps(values)) == values
    assert pickle.loads(pickle.dumps(graph.adjustment())).find() == ("B", "C")


def test_nothing_recurses_as_deep_as_the_graph():
    graph = Graph(ENDS + "V0 -> X -> Y; " + " -> ".join([*(f"V{i}" for i in range(3000)), "Y"]))
    assert graph.adjustment().smallest({"V1500": 0.5}) == ("V1500",)
    assert [len(report.path.nodes) for report in graph.paths()] == [2, 3002]
    assert not graph.frontdoor().exists()


def test_an_answer_says_whose_effect_a_set_gives():
    sample = ENDS + "S [selected]; S <- X -> Y"
    assert "gives P(y | do(x)), the effect in the whole population" in ask("adjust", sample, kind="test")["notes"][0]
    # X affects who is selected, so the effect in those selected is not P(y | do(x), S=1).
    among = ask("adjust", sample + "; S <- Z -> Y", among_selected=True)
    assert "gives P(y_{x} | S=1), the effect in those selected" in among["notes"][0]
    assert_equal_in_models(Graph(among["graph"]), "P(Y_{X} | S=1)", load_formula(among["estimand"]))
    for op in "adjust", "frontdoor":
        assert "populations pooled" in ask(op, ENDS + "X -> M -> Y; T -> Y; T [population]")["notes"][0]
