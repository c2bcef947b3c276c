"""Every finder against brute force, which reads the definitions off all paths and all subsets."""

import random
from fractions import Fraction
from functools import cache
from itertools import chain, combinations, islice, pairwise

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import graphs, roles
from truth import assert_equal_in_models, equal_in_models

from doalg import Graph, identify
from doalg.api.graph import as_diagram
from doalg.criteria.adjustment import adjustment_formula, events
from doalg.expr.tree import Formula, Term
from doalg.expr.walk import free_symbols, substitute
from doalg.graph.diagram import Path


def subsets(names):
    names = sorted(names)
    return [frozenset(s) for size in range(len(names) + 1) for s in combinations(names, size)]


def least(sets):
    return {s for s in sets if not any(other < s for other in sets)}


def once_each(found):
    found = [frozenset(nodes) for nodes in found]
    assert len(set(found)) == len(found)
    return set(found)


def every_path(graph, first, second):
    steps = [(a, "->", b) for a, b in graph.directed] + [(b, "<-", a) for a, b in graph.directed]
    steps += [(a, "<->", b) for pair in graph.bidirected for a, b in (pair, pair[::-1])]
    pending, found = [Path((name,), ()) for name in first], []
    for nodes, arrows in pending:
        for a, arrow, b in steps:
            if a == nodes[-1] and b not in nodes and b not in first:
                (found if b in second else pending).append(Path((*nodes, b), (*arrows, arrow)))
    return found


def is_open(graph, path, given):
    above = graph.ancestors(given)
    inner = zip(path.nodes[1:], pairwise(path.arrows), strict=False)
    return all(n in above if a[-1] == ">" and b[0] == "<" else n not in given for n, (a, b) in inner)


def is_causal(path):
    return set(path.arrows) == {"->"}


def blocks(graph, paths, given):
    return not any(is_open(graph, path, given) for path in paths)


def effect_paths(graph, x, y):
    """A causal path may run through one outcome to another."""
    return [path for name in y for path in every_path(graph, x, [name])]


def adjustment_rule(graph, x, y, criterion):
    """The nodes that no set may hold, and the paths that it must block."""
    paths = effect_paths(graph, x, y)
    if criterion == "backdoor":
        return graph.descendants(x), [p for p in paths if p.arrows[0] != "->"]
    if criterion == "direct":
        return graph.descendants(y), [p for p in paths if p.arrows[0] != "->" or p.nodes[1] not in y]
    mediators = [name for path in paths if is_causal(path) for name in path.nodes[1:]]
    return graph.descendants(mediators), [p for p in paths if not is_causal(p)]


@st.composite
def questions(draw, most=7):
    """A graph, treatments and outcomes, and now and then required and forbidden nodes."""
    graph = draw(graphs(4, most))
    x, y, rest = draw(roles(graph))
    pick = draw(st.randoms(use_true_random=True))
    if pick.random() < 0.6:
        x, y = x[:1], y[:1]
    required = [name for name in rest if pick.random() < 0.5]
    return graph, x, y, {"required": required, "forbidden": [name for name in rest if name not in required]}


def candidates(graph, x, y, required, forbidden):
    return [s for s in subsets(set(graph.observed) - {*x, *y, *forbidden}) if s >= set(required)]


def assert_finds(question, valid):
    graph = question.graph
    assert {s for s in subsets(graph.nodes) if question.test(s)} == valid
    assert once_each(question.all_sets()) == valid
    found, exists = question.find(), question.exists()
    assert frozenset(found) in least(valid) if valid else found is None
    assert bool(exists) == bool(valid)
    assert "None" not in exists.reason


def assert_separators(question, valid, paths):
    assert_finds(question, valid)
    assert once_each(question.minimal_sets()) == least(valid)
    costs = {name: random.Random(name + str(len(valid))).choice([0, 0.1, 0.2, 0.3, 5]) for name in question.graph.nodes}
    if not valid:
        assert question.smallest() is question.smallest(costs) is question.canonical() is None
        assert question.exists().path in [*paths, None]
        return
    assert {frozenset(question.smallest()), frozenset(question.smallest(costs))} <= least(valid)
    assert len(question.smallest()) == min(map(len, valid))
    assert frozenset(question.canonical()) in valid
    price = {s: sum(Fraction(str(costs[name])) for name in s) for s in valid}
    assert price[frozenset(question.smallest(costs))] == min(price.values())


@given(questions())
def test_separation_agrees_with_networkx(case):
    graph, x, y, _ = case
    dag = nx.DiGraph([*graph.directed, *[(pair, end) for pair in graph.bidirected for end in pair]])
    dag.add_nodes_from(graph.nodes)
    paths = every_path(graph, x, y)
    for z in subsets(set(graph.nodes) - {*x, *y}):
        opened = [path for path in paths if is_open(graph, path, z)]
        assert graph.separated(x, y, z) == nx.is_d_separator(dag, set(x), set(y), set(z)) == (not opened)
        shortest = [path for path in opened if len(path.nodes) == min(len(p.nodes) for p in opened)]
        assert graph.open_path(x, y, z) in (shortest or [None])


@given(questions(6), st.sampled_from(["all", "causal", "backdoor"]), st.booleans())
def test_paths_are_all_there_shortest_first(case, kind, only_open):
    graph, x, y, bounds = case
    z = bounds["required"] + bounds["forbidden"]
    wanted = {"all": bool, "causal": is_causal, "backdoor": lambda path: path.arrows[0] != "->"}[kind]
    expected = [p for p in every_path(graph, x, y) if wanted(p) and (is_open(graph, p, z) or not only_open)]
    reports = list(graph.paths(x, y, z, kind=kind, only_open=only_open))
    assert sorted(report.path for report in reports) == sorted(expected)
    assert [len(report.path.nodes) for report in reports] == sorted(len(path.nodes) for path in expected)
    for report in reports:
        assert report.open == is_open(graph, report.path, z)
        assert (report.kind == "causal") == is_causal(report.path)
        assert report.open or report.deciders


@given(questions())
def test_separators(case):
    graph, x, y, bounds = case
    paths = every_path(graph, x, y)
    valid = {z for z in candidates(graph, x, y, **bounds) if blocks(graph, paths, z)}
    assert_separators(graph.separators(x, y, **bounds), valid, paths)


@pytest.mark.parametrize("criterion", ["complete", "backdoor", "direct"])
@given(questions())
def test_adjustment_sets(criterion, case):
    graph, x, y, bounds = case
    barred, paths = adjustment_rule(graph, x, y, criterion)
    valid = {z for z in candidates(graph, x, y, **bounds) if z.isdisjoint(barred) and blocks(graph, paths, z)}
    question = graph.adjustment(x, y, criterion=criterion, **bounds)
    assert_separators(question, valid, paths)
    best = question.optimal()
    assert frozenset(best.nodes) in valid if valid else best is None


@given(st.randoms(use_true_random=True))
def test_minimal_sets_where_there_are_many(pick):
    """Layers between the two sides give many crossing separators, which small random graphs seldom have."""
    layers = [["X"], *[[f"{letter}{i}" for i in range(3)] for letter in "ABC"], ["Y"]]
    links = [(a, b) for upper, lower in pairwise(layers) for a in upper for b in lower if pick.random() < 0.55]
    graph = Graph("X; Y;" + ";".join(f"{a} {pick.choice(['->'] * 7 + ['<->'])} {b}" for a, b in links))
    valid = {z for z in subsets(set(graph.nodes) - {"X", "Y"}) if graph.separated("X", "Y", z)}
    minimal = {z for z in valid if not any(z - {name} in valid for name in z)}
    question = graph.separators("X", "Y")
    assert once_each(question.minimal_sets()) == minimal
    assert not valid or len(question.smallest()) == min(map(len, valid))


@given(questions(6))
def test_a_set_is_valid_just_when_its_formula_is_the_effect(case):
    graph, x, y, _ = case
    question, effect = graph.adjustment(x, y), Term(events(y), do=events(x))
    for z in candidates(graph, x, y, (), ()):
        if question.test(z):
            assert_equal_in_models(graph, effect, question.formula(z))
        else:
            assert not equal_in_models(graph, effect, adjustment_formula(x, y, sorted(z)))


@given(questions(5))
def test_a_direct_effect_leaves_the_mediators_as_they_are(case):
    graph, (x, *_), (y, *_), _ = case
    graph = graph.project()
    natural = "".join(f", {name}_{{}}" for name in graph.parents(y) if name != x)
    setting = f"{y}_{{{x}{natural}}}" if x in graph.parents(y) else y
    for z in graph.adjustment(x, y, criterion="direct").minimal_sets():
        formula = graph.adjustment_formula(x, y, z, criterion="direct")
        assert_equal_in_models(graph, f"P({setting})", formula, sizes=[2])


@given(questions(5))
def test_sets_under_selection_give_the_effect_that_they_claim(case):
    graph, (x, *_), (y, *_), bounds = case
    causes = " ".join([*bounds["required"], *bounds["forbidden"], *graph.parents(x)[:1]] or [x])
    graph = Graph(f"{graph.text()}\n{{{causes}}} -> S; S [selected]")
    within, whole = graph.adjustment(x, y, among_selected=True), graph.adjustment(x, y)
    for z in within.all_sets():
        assert "S" not in z
        assert_equal_in_models(graph, f"P({y}_{{{x}}} | S=1)", within.formula(z), sizes=[2])
        assert bool(whole.test(z)) == equal_in_models(graph, f"P({y} | do({x}))", within.formula(z))
    assert list(whole.all_sets()) in ([], list(within.all_sets()))
    if whole.exists():
        assert identify(graph, f"P({y} | do({x}))").status == "identified"


@given(questions(), st.integers(0, 99))
def test_a_proven_optimum_has_the_least_variance_in_linear_models(case, seed):
    np = pytest.importorskip("numpy")
    graph, x, y, bounds = case
    question = graph.adjustment(x, y, **bounds)
    if (best := question.optimal()) is None:
        return
    pick, at, size = random.Random(seed), as_diagram(graph).index, len(graph.nodes)
    weights, noise = np.zeros((size, size)), np.diag([pick.uniform(0.1, 3) for _ in range(size)])
    for a, b in graph.directed:
        weights[at[b], at[a]] = pick.uniform(-2, 2)
    for a, b in graph.bidirected:
        loading = np.zeros(size)
        loading[[at[a], at[b]]] = pick.uniform(-2, 2), pick.uniform(-2, 2)
        noise += np.outer(loading, loading)
    total = np.linalg.inv(np.eye(size) - weights)
    covariance = total @ noise @ total.T

    def variance(z):
        def precision(names):
            places = [at[name] for name in names]
            return np.linalg.inv(covariance[np.ix_(places, places)])[0, 0]

        return precision([*x, *z]) / precision([y[0], *x, *z])

    if best.proven:
        assert variance(best.nodes) <= min(map(variance, question.all_sets())) * (1 + 1e-7)
    plain = not (graph.latent or graph.bidirected or bounds["forbidden"] or bounds["required"])
    assert best.proven or not plain or not set(y) <= set(graph.descendants(x))


@st.composite
def front_doors(draw):
    """Random graphs seldom have a front door, so the edges most likely to spoil one are thinned out."""
    graph, x, y, bounds = draw(questions())
    pick = draw(st.randoms(use_true_random=True))
    if pick.random() < 0.7:
        x, y = graph.observed[:1], graph.observed[-1:]
        bounds = {key: sorted(set(names) - {*x, *y}) for key, names in bounds.items()}
    directed = [(a, b) for a, b in graph.directed if a not in x or b not in y]
    bidirected = [pair for pair in graph.bidirected if pick.random() < 0.5] + [(x[0], y[0])] * pick.randrange(2)
    return Graph(as_diagram(graph).parts._replace(directed=directed, bidirected=bidirected)), x, y, bounds


@given(front_doors())
def test_front_door_sets(case):
    graph, x, y, bounds = case

    def back_doors(first, second):
        return [path for path in every_path(graph, first, second) if path.arrows[0] != "->"]

    causal = list(filter(is_causal, every_path(graph, x, y)))
    valid = {
        z
        for z in candidates(graph, x, y, **bounds)
        if all(z.intersection(path.nodes) for path in causal)
        and blocks(graph, back_doors(x, z), ())
        and blocks(graph, back_doors(z, y), x)
    }
    question = graph.frontdoor(x, y, **bounds)
    assert_finds(question, valid)
    for z in sorted(valid, key=sorted)[:4]:
        assert_equal_in_models(graph, Term(events(y), do=events(x)), question.formula(z))


@given(questions())
def test_instruments(case):
    graph, (x, *_), (y, *_), bounds = case
    paths = effect_paths(graph, [x], [y])
    barred = adjustment_rule(graph, [x], [y], "complete")[0]
    carrying = {path.nodes[:2] for path in paths if is_causal(path)}
    cut = Graph(as_diagram(graph).parts._replace(directed=set(graph.directed) - carrying))
    sets = [w for w in candidates(graph, [x], [y], **bounds) if w.isdisjoint(barred)]
    usable = set(graph.observed) - {x, y, *barred, *bounds["forbidden"]}
    valid = {(z, w) for w in sets for z in usable - w if cut.separated(z, y, w) and not graph.separated(z, x, w)}
    question = graph.instruments(x, y, **bounds)
    others = set(graph.nodes) - {y}
    assert {(z, w) for z in others for w in subsets(others - {z}) if question.test(z, w)} == valid
    ancestral = {z for z, w in valid if w <= set(cut.ancestors([y, z, *bounds["required"]]))}
    found = list(question)
    assert sorted(z for z, _ in found) == sorted(ancestral)
    assert all(frozenset(w) in least({w for other, w in valid if other == z}) for z, w in found)
    assert bool(question.exists()) == bool(valid)
    assert set(question.unconditional()) == {z for z, w in valid if w == set(bounds["required"])}


@given(graphs(4, 7), st.booleans())
def test_independences_of_pairs(graph, select):
    selected = graph.nodes[-1:] * select
    graph = graph.marked(selected=selected)
    nodes = [name for name in graph.observed if name not in selected]
    expected = {
        (a, b, z)
        for a, b in combinations(nodes, 2)
        for z in least({z for z in subsets(set(nodes) - {a, b}) if graph.separated(a, b, z.union(selected))})
    }
    every, pairs = ([(*a, *b, frozenset(z)) for a, b, z in graph.independences(kind)] for kind in ("all", "pairs"))
    assert len(every) == len(expected)
    assert set(pairs) <= set(every) == expected
    assert sorted(found[:2] for found in pairs) == sorted({found[:2] for found in expected})


@given(graphs(4, 5))
def test_a_basis_implies_every_independence(graph):
    basis = list(graph.independences("basis"))
    assert len(set(basis)) == len(basis)
    known = {
        (frozenset([*a, b]), rest.union(z))
        for a, others, z in basis
        for b in others
        for rest in subsets(set(others) - {b})
    }
    # The semi-graphoid axioms, on pairs: a ⊥ b | z and a ⊥ c | z, b give a ⊥ c | z and a ⊥ b | z, c.
    while new := {
        fact
        for pair, z in known
        for a, b in (sorted(pair), sorted(pair)[::-1])
        for c in graph.observed
        if (frozenset([a, c]), z | {b}) in known
        for fact in ((frozenset([a, c]), z), (pair, z | {c}))
    }.difference(known):
        known |= new
    pairs = map(frozenset, combinations(graph.observed, 2))
    assert known == {(p, z) for p in pairs for z in subsets(set(graph.observed) - p) if graph.separated(*p, z)}
    if not graph.latent and not graph.bidirected:
        assert len(basis) < len(graph.nodes)


@st.composite
def chains(draw):
    """Long chains with hidden causes that skip along them are where Verma constraints live."""
    pick = draw(st.randoms(use_true_random=True))
    size = draw(st.integers(4, 7))
    pairs = list(combinations(range(size), 2))
    edges = [f"V{a} -> V{b}" for a, b in pairs if pick.random() < (0.9 if b == a + 1 else 0.12)]
    edges += [f"V{a} <-> V{b}" for a, b in pairs if pick.random() < (0.08 if b == a + 1 else 0.3)]
    return Graph(";".join([f"V{i}" for i in range(size)] + edges))


@given(chains())
def test_verma_constraints_hold_and_can_fail(graph):
    found = list(graph.verma_constraints())
    for first, second, term, formula in found:
        assert_equal_in_models(graph, term, formula)
        assert first in [event.var for event in formula.any_value]
        joined = Graph(as_diagram(graph).parts._replace(directed=[*graph.directed, (first, second)]))
        (event,) = events([first])
        moved = Formula(substitute(formula.formula, {event: event._replace(symbol="other")}), formula.where)
        assert event in free_symbols(formula.formula)
        assert not equal_in_models(joined, formula, moved)

    @cache
    def closed(targets):
        """The reachable closure: fix any node with no descendant in its district, until none is left."""
        left = set(graph.nodes)
        while True:
            part = graph.cut(into=set(graph.nodes) - left)
            fixable = [n for d in part.districts() for n in d if set(d) & set(part.descendants(n)) == {n}]
            if not (fixable := left.intersection(fixable).difference(targets)):
                return part, left
            left.remove(min(fixable))

    def dense(a, b):
        joined = any({a, b} <= set(district) for district in closed((a, b))[0].districts())
        return joined or a in chain(*map(graph.parents, closed((b,))[1]))

    separable = {(*a, *b) for a, b, _ in graph.independences()}
    expected = [pair for pair in combinations(graph.nodes, 2) if pair not in separable and not dense(*pair)]
    assert sorted(constraint[:2] for constraint in found) == sorted(expected)


def test_exponential_lists_are_lazy():
    graph = Graph("X -> Y;" + ";".join(f"X <- A{i} <- B{i} -> Y" for i in range(30)))
    question = graph.adjustment("X", "Y")
    assert len(once_each(islice(question.minimal_sets(), 200))) == 200
    assert len(once_each(islice(question.all_sets(), 50))) == 50
    ladder = Graph(";".join(f"{{A{i} B{i}}} -> {{A{i + 1} B{i + 1}}}" for i in range(60)))
    assert len({report.path for report in islice(ladder.paths("A0", "A60"), 50)}) == 50
    assert list(ladder.paths("A0", "A60", ["A59", "B59"], only_open=True)) == []
