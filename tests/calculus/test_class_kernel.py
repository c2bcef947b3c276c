"""In a class, the kernel takes a rule just if every member does."""

import pytest
from class_members import confounded, dags_of, equivalent_mags, mags, pdags
from forgeries import law, rule
from hypothesis import given, settings
from hypothesis import strategies as st

from doalg import Graph, moves, rewrite
from doalg.api.graph import as_diagram, posed_graph
from doalg.calculus import kernel
from doalg.calculus.every_member import possible_core
from doalg.calculus.three_rules import open_path, side_condition
from doalg.errors import ProofError
from doalg.expr.tree import Term, bare
from doalg.problem import Problem

SEEN, SET = "P(Y | X)", "P(Y | do(X))"
# Each class has a member in which the proof is right, so only the walk through the class can refuse it.
FORGED = {
    "an undirected edge may point in": ("pdag { X -- Y }", "X -> Y", rule(2, SET, SEEN, "Y/X///X")),
    "an undirected edge may point out": ("pdag { X -- Y }", "Y -> X", rule(3, SET, "P(Y)", "Y/X//X/")),
    "an invisible edge": ("mag { X -> Y }", "X -> Y", rule(2, SET, SEEN, "Y/X///X")),
    "a circle may be an arrowhead": ("pag { X o-> Y; Z o-> Y }", "X -> Y; Z -> Y", rule(2, SET, SEEN, "Y/X///X")),
    "a circle may be a tail": ("pag { X o-> Y; Z o-> Y }", "X <-> Y; Z -> Y", rule(3, SET, "P(Y)", "Y/X//X/")),
    "an action may cause a condition": (
        "pdag { Y -> X; Y -> Z; X -- Z }",
        "Y -> X; Y -> Z; Z -> X",
        rule(3, "P(Y | do(X), Z)", "P(Y | Z)", "Y/X/Z/X/"),
    ),
    "a chain of undirected edges": ("pdag { X -- W -- Y }", "Y -> W -> X", rule(3, SET, "P(Y)", "Y/X//X/")),
    "a chain of circles": ("pag { X o-o W o-o Y }", "Y -> W -> X", rule(3, SET, "P(Y)", "Y/X//X/")),
    "a fork": ("pdag { X -- W; W -> Y; X -> Y }", "X -> W -> Y; X -> Y", rule(2, SET, SEEN, "Y/X///X")),
    "a hidden cause makes a collider": (
        "mag { X -> Z; Z <-> Y }",
        "X -> Z; Z <-> Y",
        rule(2, "P(Y | do(X), Z)", "P(Y | X, Z)", "Y/X/Z//X"),
    ),
    "a law of counterfactuals": ("pdag { X -- Y }", "Y -> X", law("P(Y_{X=x})", "exclusion", "Y", "", to="P(Y)")),
}


@pytest.mark.parametrize("name", FORGED)
def test_a_proof_that_holds_in_one_member_is_refused_in_the_class(name):
    whole, member, forgery = FORGED[name]
    forgery._replace(graph=Graph(member)).check()
    with pytest.raises(ProofError):
        kernel.check_equality(Problem(posed_graph(whole), forgery.query), forgery.formula, forgery.chains)


@pytest.mark.parametrize(
    ("whole", "given"),
    [("pdag { Y -> X; Y -- W; X -- W }", ["W"]), ("pag { X o-o Y }", [])],
    ids=["a shielded collider", "a tail at a circle's far end"],
)
def test_a_term_rests_on_an_action_that_matters_in_one_member(whole, given):
    """The kernel walks from the action, and there finds another open path. A walk from the outcome has only this."""
    graph = posed_graph(whole).whole
    assert graph.numbers("X") <= possible_core(graph, *map(graph.numbers, ("Y", given, "X")))[1]
    query = ", ".join(["Y | do(X)", *given])
    assert not rewrite(whole, f"P({query})", 3, "X")


def assert_rules_as_in_all(graph, members, random):
    whole, members = posed_graph(graph), [*map(as_diagram, members)]
    for _ in range(8):
        first, second, *rest = map(bare, random.sample(graph.nodes, len(graph.nodes)))
        sides = [first], [second], [], [], []
        for event in rest:
            random.choice(sides + sides[2:]).append(event)
        y, x, z, w, _ = map(tuple, sides)
        seen, absent, acting = Term(y, z + x, w), Term(y, z, w), Term(y, z, w + x)
        for move in (("rule 1", seen, absent), ("rule 2", seen, acting), ("rule 3", acting, absent)):
            paths = (open_path(each, side_condition(each, *move)) for each in (whole, *members))
            assert bool(next(paths)) == any(paths), move


@given(pdags(4, 6).filter(lambda pdag: 0 < len(pdag.undirected) <= 6), st.randoms(use_true_random=True))
@settings(max_examples=30)
def test_a_rule_holds_in_a_pdag_just_if_it_does_in_each_dag(pdag, random):
    assert_rules_as_in_all(pdag, dags_of(pdag), random)


@given(mags(4, 5, most_edges=5), st.randoms(use_true_random=True))
@settings(max_examples=15)
def test_a_rule_holds_in_a_mag_or_a_pag_just_if_it_does_in_each_diagram(mag, random):
    assert_rules_as_in_all(mag, confounded(mag), random)
    members = [each for own in equivalent_mags(mag) for each in confounded(own)]
    assert_rules_as_in_all(mag.equivalence_class(), members, random)


def test_rewriting_by_hand_holds_in_the_class():
    assert rewrite("mag { A -> X -> Y }", SET, 2, "X").result.given
    assert str(rewrite("mag { X -> Y }", SET, 2, "X").path) == "X <-> Y"
    assert not any(move.step.independence for move in moves("pdag { X -- Y }", SET))
