"""An answer's assumptions are true of its graph, and enough for its formula in any larger graph."""

import os
from contextlib import suppress
from itertools import combinations, count, permutations
from random import Random

import pytest
from posed import KINDS, answers
from truth import equal_in_models

import doalg
from doalg import Graph, Notation, identify
from doalg.api.graph import as_diagram
from doalg.errors import GraphError
from doalg.expr.tree import Event, Product, Term

ANSWERS = int(os.environ.get("DOALG_FUZZ", 12))
MEDIATED = "L -> {A M Y}; A -> {M Y}; M -> Y; A [exposure]; Y [outcome]"
TRANSPORTED = "T [population]; T -> Z; Z -> {X Y}; X -> Y; X <-> Y", "P*(Y | do(X))", ["P(Y, Z | do(X), T=1)", "P*(Z)"]


def is_independent(graph, claim):
    numbers = count()
    given, *groups = (
        tuple(Event(event.var, f"s{next(numbers)}", world=event.world) for event in events)
        for events in (claim.given, *claim.groups)
    )
    joint = Product((Term(sum(groups, given)), *[Term(given)] * (len(groups) - 1 if given else 0)))
    return equal_in_models(graph, joint, Product(tuple(Term(given + group) for group in groups)), sizes=[2])


def is_excluded(graph, claim):
    below = graph.cut(into=claim.mediators).descendants(claim.causes)
    return set(claim.effects).isdisjoint(below)


def hold(graph, assumptions):
    """Whether they are true in an exact model of the graph."""
    return all(is_excluded(graph, claim) for each in assumptions for claim in each.exclusions) and all(
        is_independent(graph, claim) for each in assumptions for claim in each.independences
    )


def larger_graphs(graph, random):
    """Each with one more edge."""
    edges = [("directed", pair) for pair in permutations(graph.nodes, 2)]
    edges += [("bidirected", pair) for pair in combinations(graph.nodes, 2)]
    for field, pair in random.sample(edges, len(edges)):
        parts = as_diagram(graph).parts
        if pair not in getattr(parts, field):
            with suppress(GraphError):
                yield Graph(parts._replace(**{field: [*getattr(parts, field), pair]}))


def enough(answer, random):
    """How many larger graphs keep the assumptions, and how many break the formula. None may do both."""
    kept = broken = 0
    assert hold(answer.graph, answer.assumptions), answer
    for larger in larger_graphs(answer.graph, random):
        try:
            right = equal_in_models(larger, answer.query, answer.estimand, sizes=[2])
        except doalg.DoalgError:
            continue  # The edge makes a cycle with a policy.
        if not right:
            broken += 1
            assert not hold(larger, answer.assumptions), (larger, answer, *map(str, answer.assumptions))
        elif not kept:
            kept += hold(larger, answer.assumptions)
    return kept, broken


@pytest.mark.parametrize("kind", KINDS)
def test_the_assumptions_hold_and_are_enough(kind):
    counts = [enough(answer, Random(0)) for answer in answers(kind, True, ANSWERS)]
    kept, broken = map(sum, zip(*counts, strict=True))
    assert kept >= ANSWERS / 2
    assert broken >= ANSWERS


@pytest.mark.parametrize("query", ["ATE", "ATT", "CDE", "NDE", "NIE"])
@pytest.mark.parametrize("graph", [MEDIATED, "W -> {M Y}; L -> {A Y}; A -> {M Y}; M -> Y; A [exposure]; Y [outcome]"])
def test_the_assumptions_of_the_named_quantities_are_enough(graph, query):
    kept, broken = enough(identify(graph, query), Random(0))
    assert kept
    assert broken


def titled(answer, notation=Notation(style="potential")):  # noqa: B008
    return [each.display(notation) for each in answer.assumptions if each.independences or each.exclusions]


def test_they_have_the_names_that_papers_give_them():
    assert titled(identify(*TRANSPORTED)) == [
        "S-admissibility: the graph implies that Y(x) ⊥ T | Z.",
        "Exclusion: the graph implies that X has no effect on T or Z.",
    ]
    moved = identify(*TRANSPORTED)
    assert "P(z, T=1) > 0" in moved.assumptions[3].display(moved.notation(Notation(style="potential")))
    assert titled(identify(MEDIATED, "ATE")) == ["Exchangeability: the graph implies that Y(a) ⊥ A | L."]
    assert titled(identify(MEDIATED, "NDE")) == [
        "Exchangeability: the graph implies that Y(a, m) ⊥ A, M(a) | L; M(A=0) ⊥ A | L.",
        "Cross-world independence: with independent errors, the graph implies that Y(a, m) ⊥ M(A=0) | L.",
    ]


@pytest.mark.parametrize(
    ("graph", "missing", "title"),
    [
        ("X -> Y; R_Y", ["Y"], "Missing completely at random"),
        ("X -> {Y R_Y}", ["Y"], "Missing at random"),
        ("X -> {Y R_Y}; R_X", ["X", "Y"], "Missing data"),
    ],
)
def test_data_are_said_to_be_missing_at_random_only_if_they_are(graph, missing, title):
    answer = identify(graph, "P(X, Y)", missing=missing)
    assert [each.title for each in answer.assumptions if each.name == "missing data"] == [title]


def test_each_is_stated_once():
    answer = identify(MEDIATED, "E[Y | do(A=1)] / E[Y | do(A=0)] + P(Y | do(A=1))")
    assert titled(answer) == ["Exchangeability: the graph implies that Y(a) ⊥ A | L."]


def test_they_print_with_the_legend():
    names = " ".join(f'"Covariate number {i}"' for i in range(9))
    answer = identify(
        f'{{{names}}} -> {{"Statin initiation" Y}}; "Statin initiation" -> Y', 'P(Y | do("Statin initiation"))'
    )
    assert titled(answer, answer.notation()) == ["Exchangeability: the graph implies that Y_{a} ⊥ A | L."]
    assert "Covariate number 8" in dict(answer.assumptions)["exchangeability"]
