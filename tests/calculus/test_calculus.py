"""Proofs, the kernel that checks them, and the rule engine."""

import json
import random
from copy import deepcopy
from itertools import islice, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import effects, napkins
from truth import assert_equal_in_models, equal_in_models

import doalg
from doalg import Graph, Identified, identify, parse, rewrite
from doalg.api.graph import as_diagram
from doalg.calculus import kernel
from doalg.calculus.proof import Chain, Step, load_proof
from doalg.calculus.three_rules import RULES, side_condition
from doalg.errors import DoalgError, ProofError, QueryError
from doalg.expr.tree import Event, Formula
from doalg.expr.walk import shape
from doalg.problem import Problem, Sources

EFFECT = "P(Y | do(X))"
BACK_DOOR, FRONT_DOOR = "Z -> X -> Y; Z -> Y", "X -> M -> Y; X <-> Y"


def test_textbook_proofs_read_like_the_textbook():
    def rules(graph):
        return [step.law or step.rule for step in identify(graph, EFFECT).proof.steps]

    assert rules(BACK_DOOR) == ["total probability", "rule 2", "rule 3"]
    total = "total probability"
    assert rules(FRONT_DOOR) == [total, "rule 2", "rule 2", "rule 3", total, "rule 2", "rule 3"]
    assert "rule 2: Y ⊥ X | Z in G with the edges out of X cut" in str(identify(BACK_DOOR, EFFECT).proof)


@settings(max_examples=200)
@given(effects(5, 10))
def test_a_proof_ends_at_the_printed_formula_and_wastes_no_step(problem):
    if isinstance(answer := identify(*problem), Identified):
        chains = answer.proof.chains
        assert shape(chains[-1].end) == shape(answer.estimand.formula)
        assert not chains[-1].steps or chains[-1].end == answer.estimand.formula
        for chain in chains:
            lines = [chain.start, *(step.result for step in chain.steps)]
            assert all(shape(a) != shape(b) for a, b in pairwise(lines))
            for first, second in pairwise(chain.steps):
                if first.after and first.after == second.before and first.rule == second.rule:
                    # Only a use in one direction and a use in the other stay apart.
                    with pytest.raises(ProofError):
                        side_condition(as_diagram(answer.graph), first.rule, first.before, second.after)


@given(effects(3, 5), st.randoms(use_true_random=True))
def test_every_move_keeps_the_value_and_satisfies_the_kernel(problem, pick):
    graph, query = problem
    line, steps = parse(query), []
    for _ in range(5):
        by_rule = {}
        for move in islice(doalg.moves(graph, line), 200):
            by_rule.setdefault(move.step.law or move.step.rule, []).append(move)
        if by_rule:
            move = pick.choice(pick.choice(list(by_rule.values())))
            line, steps = move.result, [*steps, move.step]
            assert_equal_in_models(graph, query, line)
    arbitrary = tuple(doalg.Estimand.from_text(line.text()).free)
    formula = Formula(line, any_value=tuple(set(arbitrary) - set(parse(query).events)))
    kernel.check_equality(Problem(as_diagram(graph), parse(query)), formula, [Chain(parse(query), tuple(steps))])


@pytest.mark.parametrize(
    ("start", "rule", "variables", "result"),
    [
        ("P(Y | do(X), Z)", 2, "X", "P(y | z, x)"),
        ("P(Y | X, Z)", "rule 2", ["X", "Z"], "P(y | do(x, z))"),
        ("P(Z | do(X))", 3, "X", "P(z)"),
        ("P(Z)", 3, "X=1", "P(z | do(X=1))"),
        ("P(Z | do(X))", 1, "W", "P(z | do(x), w)"),
        ("P(Z | W)", 1, "W", "P(z)"),
        (EFFECT, "total probability", "Z", "Σ_z P(y | do(x), z) P(z | do(x))"),
        ("P(X, Y)", "chain rule", "X", "P(y | x) P(x)"),
        ("P(Y | X) P(X)", "merge", ["X", "Y"], "P(x, y)"),
        ("P(Y | X)", "conditioning", "X", "P(y, x) / P(x)"),
        ("P(Y)", "division", "X=1", "P(X=1, y) / P(X=1 | y)"),
        ("sum_{X} P(X, Y)", "sum out", "X", "P(y)"),
        ("sum_{X} P(Z) P(Y | X)", "factor out", [], "P(z) Σ_x P(y | x)"),
        ("P(X) P(Y) / P(X)", "cancel", [], "P(y)"),
        ("E[Y | X]", "expectation", [], "Σ_y y P(y | x)"),
    ],
)
def test_a_rule_applied_by_hand(start, rule, variables, result):
    assert str(rewrite(BACK_DOOR + "; W", start, rule, variables).result) == result


def test_a_forbidden_rule_gives_the_open_path():
    refusal = rewrite(BACK_DOOR, EFFECT, 2, "X")
    assert not refusal
    assert str(refusal.path) == "X <- Z -> Y"
    assert str(rewrite("X -> Y; U -> {X Y}; U [latent]", EFFECT, 2, "X").path) == "X <- U -> Y"
    with pytest.raises(QueryError, match="does not fit"):
        rewrite(BACK_DOOR, EFFECT, 2, "Z")


def test_rule_3_spares_the_ancestors_of_the_conditions():
    assert rewrite("X -> W; X <-> Y", "P(Y | do(X))", 3, "X")
    assert not rewrite("X -> W; X <-> Y", "P(Y | do(X), W)", 3, "X")


def _containers(node):
    if isinstance(node, dict | list):
        yield node
        for child in node.values() if isinstance(node, dict) else node:
            yield from _containers(child)


def _mutate(stored, pick):
    """Change one thing: an edge, a rule, the order of steps, or any part of a term."""
    names = Graph(stored["graph"]).nodes
    if pick.random() < 0.15:
        a, b = sorted(pick.sample(names, 2), key=names.index)
        stored["graph"] += f"; {a} {pick.choice(['->', '<->'])} {b}"
        return
    node = pick.choice([node for node in _containers([stored["proof"], stored["estimand"]]) if node])
    if isinstance(node, list):
        i, j = pick.randrange(len(node)), pick.randrange(len(node))
        node[i], node[j] = node[j], node[i]
        if i == j:
            del node[i]
    elif "rule" in node:
        node[pick.choice(["rule", "law"])] = pick.choice([*RULES, "probability", "lemma", "magic", *kernel.LAWS])
    elif "var" in node:
        node |= pick.choice([{"var": pick.choice(names)}, {"symbol": node.get("symbol", "s") + "'"}])
    elif "given" in node and "do" in node:
        node["given"], node["do"] = node["do"], node["given"]


@pytest.mark.parametrize(
    ("graph", "query"),
    [
        (FRONT_DOOR, EFFECT),
        (BACK_DOOR, "E[Y | do(X=1)] - E[Y | do(X=0)]"),
        (napkins(1), EFFECT),
        (napkins(3), EFFECT),
        ("X -> M -> Y; X -> Y; Z -> {X M Y}", "P(Y_{X=1, M_{X=0}}=1 | Z=0)"),
        (BACK_DOOR, "P(Y | do(X ~ pi(Z)))"),
    ],
)
def test_a_mutated_proof_is_refused_unless_every_line_is_still_true(graph, query):
    original, pick, refused = identify(graph, query).to_json(certificate=True), random.Random(query), 0
    del original["text"]
    tries = 40 if len(original["proof"]) > 1 else 150
    for _ in range(tries):
        _mutate(stored := deepcopy(original), pick)
        try:
            answer = doalg.load(stored)
        except DoalgError:
            refused += 1
            continue
        assert equal_in_models(answer.graph, answer.query, answer.estimand)
        for chain in answer.proof.chains[-1:]:
            for step in chain.steps:
                assert equal_in_models(answer.graph, chain.start, Formula(step.result, answer.estimand.where))
    assert refused > tries / 2


@pytest.mark.parametrize(
    ("start", "step", "result"),
    [
        ("P(Y | X)", ("total probability", (Event("X", "x"),), (Event("Y", "y"),)), "sum_{X} P(Y | X, X) P(X | X)"),
        ("sum_{X} P(X) P(Y | X)", ("sum out", (Event("X", "x"),)), "P(Y | X)"),
        ("sum_{X} P(Y | X)", ("sum out", (Event("X", "x"),)), "P(Y)"),
        ("sum_{X} P(X) P(Y)", ("factor out",), "P(X) sum_{X} P(Y)"),
        ("P(X) P(Y)", ("merge", (Event("X", "x"),), (Event("Y", "y"),)), "P(X, Y)"),
        ("sum_{Y} value(Y) P(Y) P(X | Y)", ("expectation", (Event("Y", "y"),)), "E[Y] P(X | Y)"),
        (EFFECT, ("it is obvious",), "P(Y | X)"),
    ],
)
def test_the_kernel_refuses_false_algebra(start, step, result):
    chain = Chain(parse(start), (Step("probability", (), parse(result), step[0], step[1:]),))
    with pytest.raises(ProofError, match="Step 1"):
        kernel.check_equality(Problem(as_diagram("X -> Y"), parse(start)), Formula(parse(result)), [chain])


@pytest.mark.parametrize(
    ("result", "at", "rule", "law", "args"),
    [
        ("P(Y) (P(X) - P(X)) / (P(X) - P(X))", (), "probability", "cancel", ()),
        ("P(Y) P(X=0 | X=0, X=1)", (1,), "counterfactual", "implication", ((Event("X", value=0),),)),
        ("P(Y) sum_{X} P(X | do(X ~ pi(), X ~ pi()))", (1,), "probability", "sum out", ((Event("X", "x"),),)),
    ],
)
def test_no_step_backwards_brings_in_what_has_no_value(result, at, rule, law, args):
    chain = Chain(parse("P(Y)"), (Step(rule, at, parse(result), law, args, backwards=True),))
    with pytest.raises(ProofError, match="Step 1"):
        kernel.check_equality(Problem(as_diagram("X -> Y"), parse("P(Y)")), Formula(parse(result)), [chain])


def test_the_kernel_refuses_a_formula_that_the_data_do_not_give():
    query = parse(EFFECT)
    graph, proof = as_diagram("X -> Y; X <-> Y"), (Formula(query), [Chain(query, ())])
    with pytest.raises(ProofError, match="do not give"):
        kernel.check(Problem(graph, query), *proof)
    kernel.check(Problem(graph, query, Sources((query,))), *proof)
    with pytest.raises(ProofError, match="do not give"):
        kernel.check(Problem(graph, query, Sources((parse("P(Y | do(X=1))"),))), *proof)


def test_a_stored_answer_loads_whole_and_is_checked(cli, tmp_path):
    file = tmp_path / "answer.json"
    assert cli("identify", FRONT_DOOR, EFFECT, "--proof", "-o", file)[0] == 0
    stored, answer = json.loads(file.read_text("utf-8")), identify(FRONT_DOOR, EFFECT)
    assert doalg.load(stored) == answer
    assert load_proof(stored["proof"]) == answer.proof.chains
    assert doalg.Estimand.from_json(answer.estimand.to_json()) == answer.estimand
    assert cli("check", file)[:2] == (0, "Valid. The kernel accepts the proof, of 7 steps.\n")
    file.write_text(json.dumps(stored | {"graph": FRONT_DOOR + "; M <-> Y"}))
    status, out, _ = cli("check", file)
    assert (status, "M <-> Y is open" in out) == (1, True)
    assert not doalg.check(stored | {"text": "P(Y | X)"})
    assert not doalg.check(identify("X -> Y; X <-> Y", EFFECT).to_json() | {"graph": "X -> Y"})
    file.write_text(json.dumps(stored | {"version": 2}))
    assert cli("check", file)[0] == 2


@pytest.mark.parametrize(
    ("graph", "formula"),
    [
        (BACK_DOOR, "sum_{Z} P(Y, X, Z) / P(X | Z)"),
        (FRONT_DOOR, "sum_{M, X=x'} P(M | X) P(Y | X=x', M) P(X=x')"),
        ("A -> X -> M -> Y; A -> B -> Y", "sum_{A, B, M} P(Y | B, M) P(M | X) P(B | A) P(A)"),
    ],
)
def test_other_peoples_formulas_are_proved(graph, formula):
    assert doalg.verify(graph, f"{EFFECT} = {formula}").status == "proved"
