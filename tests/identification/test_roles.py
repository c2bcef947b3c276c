"""The search on clusters of variables with one role, and the law that it has beyond dosearch's."""

import re
from itertools import combinations
from random import Random

import pytest
from truth import assert_equal_in_models

import doalg
from doalg.api.posing import pose
from doalg.identification.searching import search

DESIGNS = {
    "selection": ("X -> Y", "S", "P(Y | do(X))"),
    "transport": ("X -> Y; X <-> Y", "T", "P(Y | do(X), T=0)"),
    "mediator": ("X -> M -> Y", "M", "P(Y | do(X))"),
}
# @ stands for all the covariates, and @a and @b for two halves of them.
SPELLINGS = [
    ("selection", ["P(Y | X, @, S=1)", "P(@a | @b)", "P(@b)"]),
    ("selection", ["P(@, X, Y | S=1)", "P(S=1 | @)"]),
    ("transport", ["P(Y | do(X), @, T=1)", "P(@a | @b, T=0)", "P(@b | @a, T=0)"]),
    ("transport", ["P(@, Y | do(X), T=1)", "P(T | @)"]),
    ("mediator", ["P(@, M | X)", "P(@, Y | M)", "P(X)"]),
    ("mediator", ["P(@, X, M)", "P(@, M | Y)", "P(Y)"]),
]


def study(design, sources, count):
    """The covariates have edges among them, also between the halves in both directions."""
    random, (edges, node, query) = Random(f"{design} {count}"), DESIGNS[design]
    names = [f"C{i}" for i in range(count)]
    lines = [edges, *(f"{a} -> {b}" for a, b in combinations(names, 2) if random.random() < 4 / count)]
    lines += [f"{name} -> {random.choice(['X', 'Y', '{X Y}', '{X Y}'])}" for name in names]
    lines += [f"T -> {name}" if node == "T" else f"{name} -> {node}" for name in names[::3]]
    sets = {"@a": names[::2], "@b": names[1::2], "@": names}
    return "; ".join(lines), query, [re.sub("@[ab]?", lambda at: ", ".join(sets[at[0]]), each) for each in sources]


@pytest.mark.parametrize(("design", "sources"), SPELLINGS)
def test_forty_covariates_take_few_places(design, sources):
    answer = doalg.identify(*study(design, sources, 40), budget=5)
    assert answer.proof.steps


@pytest.mark.parametrize(("design", "sources"), SPELLINGS)
def test_a_formula_for_clusters_is_true_of_their_members(design, sources, monkeypatch):
    monkeypatch.setattr(search, "_ROOMY", 0)
    monkeypatch.setattr(search, "_SMALL", 1)
    answer = doalg.identify(*study(design, sources, 5))
    assert_equal_in_models(answer.graph, answer.query, answer.estimand)


def test_a_role_is_split_where_its_members_differ():
    """Confounders and mediators come from the same sources, and only the graph tells them apart."""
    before, after = ([f"{letter}{i}" for i in range(15)] for letter in "CM")
    edges = [f"{c} -> {{X {m} Y}}; X -> {m} -> Y" for c, m in zip(before, after, strict=True)]
    shared = ", ".join(before + after)
    answer = doalg.identify("; ".join(edges), "P(Y | do(X))", [f"P({shared} | X)", "P(X)", f"P(Y | {shared})"])
    assert answer.proof.steps


def test_members_that_make_no_difference_are_left_out():
    graph, query, data = study(*SPELLINGS[4], 14)
    idle = [f"Z{i}" for i in range(10)]
    graph += "".join(f"; {name} -> Y" for name in idle)
    data = [source.replace("C0", ", ".join(["C0", *idle])) for source in data]
    assert "Z" not in doalg.identify(graph, query, data).estimand.text()


def test_too_many_roles_are_named_as_the_reason():
    names = [f"C{i}" for i in range(30)]
    graph = "; ".join(f"{name} -> {{X Y}}" for name in names) + "; X -> Y"
    problem = pose(graph, "P(Y | do(X))", [f"P(Y | X, {name})" for name in names], ())
    assert search.search(problem.graph, problem.query, problem.sources.listed, None) == ("too many variables", 32)


@pytest.mark.parametrize(
    ("graph", "query", "data"),
    [
        ("X -> Y", "P(X, Y)", ["P(X | Y)", "P(Y | X)"]),
        ("X -> Y", "E[Y]", ["P(X | Y)", "P(Y | X)"]),
        ("X -> {Y Z}; Y -> Z", "P(X, Y, Z)", ["P(X | Y, Z)", "P(Y | X, Z)", "P(Z | X, Y)"]),
        ("Z -> {X Y}; X -> Y", "E[Y | do(X=1)] - E[Y | do(X=0)]", ["P(X, Z | Y)", "P(Y | X, Z)"]),
        pytest.param("X -> Y -> S", "P(Y | do(X))", ["P(X, Y | S=1)", "P(S=1 | Y)"], id="known sampling fractions"),
        pytest.param("X -> {R S}; R -> S", "P(X)", ["P(X | R=1, S=1)", "P(R=1, S=1 | X)"], id="two pinned at once"),
    ],
)
def test_a_joint_law_follows_from_its_conditionals(graph, query, data):
    answer = doalg.identify(graph, query, data)
    assert_equal_in_models(answer.graph, query, answer.estimand)
    assert doalg.check(answer.to_json(certificate=True))


def test_one_conditional_gives_no_joint_law():
    assert doalg.identify("X -> {Y Z}; Y -> Z", "P(X, Y, Z)", ["P(X | Y, Z)", "P(Y | X, Z)"]).status != "identified"
