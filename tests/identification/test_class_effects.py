"""Identification in classes of graphs, against their members as brute force lists them."""

from collections import Counter
from itertools import combinations, permutations

import pytest
from class_members import confounded, dags_of, equivalent_mags, mags, pdags, subsets
from hypothesis import given, settings
from hypothesis import strategies as st
from shares import formulas_in_at_least, has_formula
from strategies import roles, term
from truth import assert_equal_in_models, equal_in_models

from doalg import Graph, Identified, NotIdentifiable, check, identify, load
from doalg.api.graph import as_diagram
from doalg.calculus.three_rules import open_path, side_condition
from doalg.errors import ProofError
from doalg.graph.diagram import Parts


def assert_proved_in(members, answer):
    steps = [step for step in answer.proof.steps if step.independence]
    for member in map(as_diagram, members):
        for step in steps:
            assert not open_path(member, side_condition(member, step.rule, step.before, step.after))
    assert_equal_in_models(members[-1], answer.query, answer.estimand, sizes=(2,))


def query_in(data, graph):
    treatments, outcomes, conditions = data.draw(roles(next(graph.members())))
    return term(outcomes, treatments, conditions)


@formulas_in_at_least(0.3)
@given(st.data(), pdags(4, 6).filter(lambda pdag: 0 < len(pdag.undirected) <= 5))
@settings(max_examples=50)
def test_a_pdag_has_one_formula_or_each_of_its_members_values_once(data, pdag):
    answer, members = identify(pdag, query := query_in(data, pdag)), dags_of(pdag)
    if has_formula(answer):
        assert_proved_in(members, answer)
        return
    assert isinstance(answer, NotIdentifiable)
    value = {}
    for place, possibility in enumerate(answer.possibilities):
        own = list(possibility.graph.members())
        assert set(own) == {dag for dag in members if set(possibility.orientations) <= set(dag.directed)}
        assert_proved_in(own, possibility)
        others = answer.possibilities[:place]
        assert not any(equal_in_models(own[-1], query, other.estimand, sizes=(2,)) for other in others)
        value |= dict.fromkeys(own, place)
    assert len(value) == len(members)
    first, second = answer.members
    assert value[first] != value[second]
    changed = (set(a.directed) - set(b.directed) for a, b in combinations(members, 2) if value[a] != value[b])
    deciding = {frozenset(*edges) for edges in changed if len(edges) == 1}
    assert set(map(frozenset, answer.remedies.orient[0].edges)) == deciding
    assert {frozenset(edge[::2]) for edge in answer.blamed} <= deciding
    covers = [nodes for nodes in subsets(pdag.nodes) if all(edge & set(nodes) for edge in deciding)]
    assert tuple(name for (name,) in answer.remedies.randomise[0].experiments) in map(tuple, map(sorted, covers))
    assert answer.remedies.randomise[0].cost == len(covers[0])


@formulas_in_at_least(0.2)
@given(st.data(), mags(4, 6, most_edges=5), st.booleans())
@settings(max_examples=40)
def test_a_mag_or_a_pag_has_a_formula_just_if_every_member_has(data, mag, as_pag):
    graph = mag.equivalence_class() if as_pag else mag
    members = [each for own in (equivalent_mags(mag) if as_pag else [mag]) for each in confounded(own)]
    answer = identify(graph, query := query_in(data, mag))
    assert isinstance(answer, Identified) == all(isinstance(identify(each, query), Identified) for each in members)
    if has_formula(answer):
        assert_proved_in(members, answer)
        return
    (member,) = answer.members
    assert member in members
    assert isinstance(identify(member, query), NotIdentifiable)
    (remedy,) = answer.remedies
    assert_proved_in(members, identify(remedy.graph, query, remedy.data))


def test_the_census_of_four_nodes():
    """Each MAG has an order, so renaming the nodes of those in one order gives all the PAGs."""
    pairs, seen, verdicts = list(combinations("ABCD", 2)), set(), Counter()
    for directed in subsets(pairs):
        for bidirected in subsets([pair for pair in pairs if pair not in directed]):
            pag = Graph(Parts("ABCD", directed, bidirected)).mag().equivalence_class()
            edges = pag.to_json()
            kinds = "directed", "bidirected", "circle_arrow", "circle_circle"
            renamed = {
                frozenset(
                    (kind, *(sorted if kind in kinds[1::2] else list)(order["ABCD".index(end)] for end in edge))
                    for kind in kinds
                    for edge in edges[kind]
                )
                for order in permutations("ABCD")
            }
            if not renamed <= seen:
                seen |= renamed
                for x, y in permutations("ABCD", 2):
                    verdicts[identify(pag, term([y], [x])).status] += len(renamed)
    assert (len(seen), verdicts["identified"], verdicts["not identifiable"]) == (248, 1632, 2976 - 1632)


@pytest.mark.parametrize(
    ("graph", "query", "formula"),
    [
        # Hidden causes of A and X, and of A and B, are each possible, though not both.
        ("pag { A o-> X; C o-> X; X -> Y; A -> Y }", "P(Y | do(X))", "Σ_a P(y | x, a) P(a)"),
        # An action in the bucket of a condition is observed, and then makes no difference.
        ("pag { X o-o Z; Z o-o Y }", "P(Y | do(X), Z)", "P(y | z)"),
        # The chord A -> X keeps X -- B -- A from being causal.
        ("pdag { X -- B; B -- A; A -> X; A -> Y; X -> Y }", "P(Y | do(X))", "Σ_a P(y | x, a) P(a)"),
        ("pdag { A -> L; W -> L; L -> B; B -> Y; A -> Y; L -> Y }", "E[Y | do(A, B)]", "Σ_l E[Y | a, b, l] P(l | a)"),
    ],
)
def test_known_formulas(graph, query, formula):
    answer = identify(graph, query)
    assert str(answer).partition(" = ")[2] == formula
    assert_proved_in(
        list(Graph(graph).members()) if "pag" not in graph else confounded(next(answer.graph.members())), answer
    )


HARD = {
    "a ratio": ("A -> W; A <-> X; A <-> Y; X -> Z; B -> W; C -> X; Y -> X; Y -> C; Y -> Z", "Y | do(W, X), Z"),
    "a ratio for some outcomes": ("X -> Y; A -> X; A -> Z; W -> B; B -> Z; B <-> Y; C -> {A Z Y}", "Y, W | do(X), Z"),
    "a kernel within a kernel": (
        "A <-> {B C D}; A -> Y; B <-> {X D}; C <-> {X E}; C -> W; X -> Y; X <-> F; E -> W; W -> {D Y}; D -> Y",
        "Y | do(X, W), E, D",
    ),
}


@pytest.mark.parametrize("name", HARD)
def test_effects_that_no_adjustment_gives(name):
    edges, query = HARD[name]
    mag = Graph(f"mag {{ {edges} }}")
    answer = identify(mag, f"P({query})")
    assert answer.method in ("general", "g-formula")
    assert_proved_in(confounded(mag), answer)


@pytest.mark.parametrize(
    ("graph", "query"),
    [
        # X may not be adjusted for, though it blocks the back door of the condition Z.
        ("pdag { A -- B; {A C} -> X; {A C Z} -> Y; X -> Z }", "P(Y | do(X), Z)"),
        ("pdag { A -> X; B -> {X Y Z}; X -> Z; Z -> W; W -> Y; Y -> V; B -> V }", "P(V | do(X), Z, W)"),
    ],
)
def test_conditions_that_follow_an_action(graph, query):
    assert_proved_in(dags_of(Graph(graph)), identify(graph, query))


def test_an_action_that_may_cause_a_collider_is_kept():
    answer = identify("pag { {A Y} o-> {X Z}; X o-o Z }", "E[Y | do(X=1), Z] - E[Y | do(X=0), Z]")
    assert isinstance(answer, NotIdentifiable)


def test_a_hedge_of_bidirected_edges_is_blamed():
    answer = identify("pag { A o-> X; X -> M; M -> Y; X <-> B; B <-> M; B -> Y; C o-> B }", "P(Y | do(X))")
    assert answer.witness.kind == "hedge"
    assert {edge[::2] for edge in answer.blamed} == {("B", "X"), ("B", "M")}
    assert identify(answer.members[0], answer.query).hedge


@pytest.mark.parametrize("graph", ["pdag { X -- Y }", "mag { X -> Y }", "pag { X o-o Y }"])
def test_a_verdict_in_a_class_is_about_the_models_that_obey(graph):
    """A binary Y is at most 1 whatever is done."""
    certain = "P(Y <= 1 | do(X=0))"
    assert identify(graph, certain).status == "not identifiable"
    assert identify(graph, certain, assume="binary(Y)").status == "unknown"
    for query in "P(Y | do(X))", "P(Y < 1 | do(X=0))":
        answer = identify(graph, query, assume="binary(X, Y)")
        assert answer.status == "not identifiable" and check(answer)


def test_a_stored_member_shows_nothing_about_an_experiment():
    stored = identify("mag { X -> Y }", "P(Y | do(X))").to_json(certificate=True)
    del stored["counterexample"]
    with pytest.raises(ProofError, match="other data"):
        load(stored | {"data": ["P(Y | do(X))"]})
