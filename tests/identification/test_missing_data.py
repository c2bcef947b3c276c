"""Recovery from missing values, always without the search."""

from itertools import combinations
from random import Random

import pytest
from truth import assert_equal_in_models

import doalg
from doalg.api.reader import read_query
from doalg.calculus.availability import available
from doalg.counterexamples.idle import laws_on
from doalg.errors import LimitError, PositivityError, QueryError
from doalg.expr.walk import shape
from doalg.graph.diagram import Diagram, Parts
from doalg.problem import Sources

DROP = ["drop-out"]


def proved(graph, query, data=None, missing=()):
    answer = doalg.identify(graph, query, data, missing, budget=0)
    assert answer.proof.chains
    return answer


def random_gaps(random):
    """The variables, those with gaps, and all the edges of each kind."""
    names = [f"V{i}" for i in range(random.randint(2, 4))]
    gaps = random.sample(names, random.randint(1, min(len(names), 3)))
    flags = [f"R_{name}" for name in gaps]
    directed = [pair for nodes in (names, flags) for pair in combinations(nodes, 2) if random.random() < 0.6]
    for name in names:
        apart = [flag for flag in flags if flag != f"R_{name}" and (f"R_{name}", flag) not in directed]
        directed += [(name, flag) for flag in flags if random.random() < (0.7 if flag in apart else 0.05)]
    bidirected = [pair for pair in combinations(names + flags, 2) if random.random() < 0.06]
    return names, gaps, directed, bidirected


def text_of(names, directed, bidirected):
    return "; ".join([*names, *(f"{a} -> {b}" for a, b in directed), *(f"{a} <-> {b}" for a, b in bidirected)])


def has_colluding_path(name, directed, bidirected):
    """Whether a path from the variable to its indicator has only colliders on it."""
    colliders = {f"R_{name}", *(head for tail, head in directed if tail == f"R_{name}")}
    for _ in bidirected:
        colliders |= {end for pair in bidirected if colliders & set(pair) for end in pair}
    return name in colliders or any(tail == name and head in colliders for tail, head in directed)


def test_gaps_without_a_colluding_path_cost_no_query_its_formula():
    random, kinds = Random(0), set()
    for _ in range(150):
        names, gaps, directed, bidirected = random_gaps(random)
        graph = text_of([*names, *(f"R_{name}" for name in gaps)], directed, bidirected)
        x, y = sorted(random.sample(names, 2))
        query = random.choice([f"P({y} | do({x}))", f"E[{y} | do({x}=1)]", f"P({', '.join(names)})", f"P({x} | {y})"])
        if any(has_colluding_path(name, directed, bidirected) for name in gaps):
            continue
        whole = doalg.identify(graph, query)
        if whole.status == "identified":
            answer = proved(graph, query, missing=gaps)
            assert_equal_in_models(answer.graph, answer.query, answer.estimand)
            kinds |= {step.law for step in answer.proof.steps}
    assert {"total probability", "division", "conditioning", "normalisation"} <= kinds


@pytest.mark.parametrize(
    ("graph", "query", "missing", "formula"),
    [
        ("X -> Y; X -> R_X; X -> R_Y", "P(Y | do(X))", "XY", "P(y | x, R_X=1, R_Y=1)"),
        (
            "Z -> {X Y}; X -> Y; W -> {Z Y R_Z}",
            "P(Y | do(X))",
            "Z",
            "Σ_{w, z} P(y | x, w, z, R_Z=1) P(z | w, R_Z=1) P(w)",
        ),
        (
            "X -> Y -> R_X; X -> R_Y",
            "P(X, Y)",
            "XY",
            "P(x, y, R_X=1, R_Y=1) / [P(R_Y=1 | x, R_X=1) P(R_X=1 | y, R_Y=1)]",
        ),
    ],
)
def test_the_formula_is_the_textbook_one(graph, query, missing, formula):
    answer = proved(graph, query, missing=list(missing))
    assert shape(answer.estimand.formula) == shape(read_query(answer.problem.graph, formula))


def test_drop_out_gets_a_formula_that_holds_where_nobody_comes_back():
    model = doalg.SCM(
        "X := Bernoulli(1/2); A := Bernoulli((1 + X)/3); B := Bernoulli((1 + A + 2*X)/5);"
        "Y := Bernoulli((1 + A + 3*B + X)/7); R_A := Bernoulli((2 + X)/4); R_B := R_A * Bernoulli((1 + 2*A)/4);"
        "R_Y := R_B * Bernoulli((1 + A + 2*B)/5)"
    )
    patterns = [
        "P(X, R_A, R_B, R_Y)",
        "P(X, A, R_A=1, R_B, R_Y)",
        "P(X, A, B, R_A=1, R_B=1, R_Y)",
        "P(X, A, B, Y, R_A=1, R_B=1, R_Y=1)",
    ]
    for query in "P(Y=1 | do(X=1))", "P(A=1 | Y=1)":
        for answer in proved(model.graph, query, missing=list("ABY")), proved(model.graph, query, patterns):
            assert model.evaluate(answer.estimand) == model.evaluate(query)
            [positivity] = [each for each in answer.assumptions if each.name == "positivity"]
            assert all(e.value == 1 for term in positivity.positive for e in term.events if e.var.startswith("R_"))


@pytest.mark.parametrize(
    ("graph", "query", "data"),
    [
        ("Z -> {X Y}; X -> Y; X -> S; S [selected]; Y -> R_Z; Z -> R_Y", "P(Y | do(X), Z)", None),
        (
            "T [population]; T -> Z; Z -> {X Y}; X -> Y; X <-> Y; Y -> R_Z; Z -> R_Y; W -> Z",
            "P*(Y | do(X))",
            ["P(Y, Z | do(X), T=1)", "P*(Z, Y)"],
        ),
        ("X -> Z -> Y; X <-> Z; X <-> Y; Y -> R_Z; Z -> R_Y", "P(Y | do(X))", ["P(Y, Z | do(X))"]),
    ],
)
def test_gaps_combine_with_selection_transport_and_experiments(graph, query, data):
    answer = proved(graph, query, data, ["Y", "Z"])
    assert_equal_in_models(answer.graph, answer.query, answer.estimand)


def study(covariates, gaps):
    """Each variable's gaps depend on the next one that has gaps, and on the outcome."""
    edges = [f"C{i} -> {{X Y}}; U -> C{i}" for i in range(covariates)]
    edges += [f"{{C{(i + 1) % gaps} Y}} -> R_C{i}" for i in range(gaps)]
    return "; ".join(["X -> Y; U [latent]", *edges]), [f"C{i}" for i in range(gaps)]


def test_a_hundred_variables_may_have_gaps():
    graph, missing = study(101, 100)
    assert proved(graph, "P(Y | do(X))", missing=missing).estimand.size < 20 * 100
    graph, missing = study(101, 101)
    with pytest.raises(LimitError, match="101 variables with missing values"):
        doalg.identify(graph, "P(Y | do(X))", missing=missing)


def test_an_answer_with_implicit_patterns_is_stored_whole():
    graph, missing = study(6, 5)
    answer = proved(graph, "P(Y | do(X))", missing=missing)
    stored = answer.to_json(certificate=True)
    assert (len(stored["data"]), stored["missing"][0]) == (1, "C0=R_C0")
    assert doalg.load(stored) == answer
    del stored["missing"]
    assert "the data do not give" in doalg.check(stored).reason


def test_implicit_patterns_give_the_kernel_just_what_listed_ones_do():
    graph, missing = study(5, 5)
    implicit = doalg.identify(graph, "P(Y)", missing=[*missing, "X=R_C0"]).problem
    listed = implicit._replace(sources=Sources(implicit.sources.spelled_out()))
    assert (len(implicit.sources.listed), len(listed.sources.listed)) == (7, 32)
    random, verdicts = Random(0), []
    for _ in range(400):
        events = random.sample([*missing, "X", "Y"], 2)
        events += [f"R_{name}{random.choice(['=1', '=1', '=1', '=0', ''])}" for name in random.sample(missing, 4)]
        random.shuffle(events)
        cut = random.randint(1, 5)
        term = doalg.parse(f"P({', '.join(events[:cut])} | {', '.join(events[cut:])})")
        verdicts.append(available(implicit, term))
        assert verdicts[-1] == available(listed, term), term
    assert 40 < sum(verdicts) < 360


def test_listed_patterns_are_recognised_and_one_that_is_lacking_is_not_used():
    graph, missing = study(12, 5)
    implicit = proved(graph, "P(Y | do(X))", missing=missing)
    patterns = list(implicit.problem.sources.spelled_out())
    Random(0).shuffle(patterns)
    assert proved(graph, "P(Y | do(X))", patterns).estimand == implicit.estimand
    fewer = [term for term in patterns if sum(not event.symbol for event in term.of) != 1]
    assert doalg.identify(graph, "P(Y | do(X))", fewer, budget=0).status == "unknown"


def ring(size, dense):
    """No order of the indicators serves, and there is no colluder."""
    pairs = list(combinations(range(size - 1), 2)) if dense else [(i, i + 1) for i in range(size - 2)]
    edges = [f"V{i} -> V{j} -> R_V{i} -> R_V{j}" for i, j in [*pairs, (size - 2, size - 1)]]
    edges += [f"V{i} -> R_V{size - 1}" for i in range(size - 2 if dense else 1)]
    return "; ".join(edges), [f"V{i}" for i in range(size)]


def test_odds_ratios_grow_with_the_neighbours_of_an_indicator_and_have_a_budget():
    graph, missing = ring(12, dense=False)
    assert len(proved(graph, "P(V0)", missing=missing).estimand.where) < 200
    graph, missing = ring(16, dense=True)
    answer = doalg.identify(graph, "P(V0)", missing=missing)
    assert (answer.status, answer.witness.kind, len(answer.witness.nodes)) == ("unknown", "long formula", 16)
    assert doalg.identify(f"{graph}; V0 -> R_V0", "P(V0)", missing=missing, budget=0).witness.kind != "long formula"


def test_two_models_must_agree_on_the_patterns_that_are_not_listed():
    graph, missing = study(6, 6)
    problem = doalg.identify(graph, "P(Y)", missing=missing).problem
    part = Diagram(Parts([*missing[:5], *(f"R_{name}" for name in missing)]))
    laws = problem._replace(sources=Sources(laws_on(part, problem.sources)))
    assert available(laws, doalg.parse("P(C0, C1, R_C0=1, R_C1=1, R_C5=0)"))
    assert not available(laws, doalg.parse("P(C0, C1, R_C0=1)"))


@pytest.mark.parametrize("gaps", [2, 6])
def test_a_report_names_a_law_with_gaps_once(gaps):
    graph, missing = study(6, gaps)
    sentence = str(doalg.report(proved(graph, "P(Y)", missing=missing), to="html")).partition("identifiable from")[2]
    words, _, rest = sentence.partition("is seen only if its indicator is 1")
    assert rest
    assert words.count("the joint distribution of the observed variables") == 1
    assert "<mi>P</mi>" not in words


def test_a_long_part_of_a_mean_is_proved_as_a_lemma():
    graph = "A -> {B C}; B -> {C D R_C}; C -> D -> R_B -> R_C -> R_D"
    answer = proved(graph, "E[C | do(B)]", missing=["B", "C", "D"])
    assert any(getattr(chain.start, "mean", False) for chain in answer.proof.chains[:-1])
    assert_equal_in_models(answer.problem.graph, answer.query, answer.estimand)


@pytest.mark.parametrize(
    ("graph", "query", "missing", "size"),
    [
        ("R_X -> R_Y; X -> R_Y; Y -> R_X; X <-> R_Y", "P(X, Y)", "XY", 7),
        ("Z <-> Y; Z -> W; Z <-> W; Z -> X -> Y -> R_W; W -> R_Z", "P(Y | do(X))", "WZ", 15),
    ],
)
def test_independent_outcomes_and_the_treatment_s_propensity_shorten_a_formula(graph, query, missing, size):
    answer = proved(graph, query, missing=list(missing))
    assert answer.estimand.size == size
    assert_equal_in_models(answer.problem.graph, answer.query, answer.estimand)


def test_patterns_may_be_listed_with_indicators_at_0():
    graph = "X -> Y -> R_X; X -> R_Y"
    data = ["P(X, R_Y=0, R_X=1)", "P(R_Y=0, R_X=0)", "P(X, Y, R_Y=1, R_X=1)", "P(Y, R_Y=1, R_X=0)"]
    assert proved(graph, "P(X, Y)", data).estimand == proved(graph, "P(X, Y)", missing=["X", "Y"]).estimand
    assert doalg.identify(graph, "P(X, Y)", data[1:], budget=0).status != "identified"


@pytest.mark.parametrize(
    ("flag", "data"),
    [
        ("T", ["P(X, Y, T=1)", "P(X, T=0)"]),
        ("R_Y", ["P(X, Y, R_Y=1)", "P(X, R_Y=0)", "P(R_Y=2)"]),
        ("R_Y", ["P(X, Y, R_Y=1, W=1)", "P(X, R_Y=0)"]),
    ],
)
def test_two_values_need_not_be_all(flag, data):
    assert doalg.identify(f"X -> {{Y W {flag}}}", "P(Y)", data, budget=0).status != "identified"


@pytest.mark.parametrize(
    ("data", "missing", "message"),
    [
        (None, ["Y", "Y=Q"], "Y has two indicators, R_Y and Q"),
        (None, ["Y", "R_Y=Q"], "R_Y says where Y is seen"),
        (None, ["Y=X", "X=Y"], "X says where Y is seen"),
        ("P(X, Y, R_Y=0)", "Y", "has one value of R_Y"),
        ("P(X, Y=1)", "Y", "has one value of Y"),
    ],
)
def test_gaps_that_contradict_one_another_or_the_data_are_refused(data, missing, message):
    with pytest.raises(QueryError, match=message):
        doalg.identify("X -> {Y R_Y Q}", "P(Y)", data, missing)


def test_each_remedy_for_implicit_patterns_can_be_posed_again():
    names = [f"Z{i}" for i in range(5)]
    graph = "; ".join(f"{name} -> {{X Y}}; X -> R_{name}" for name in names) + "; X -> Y; Z0 -> R_Z0"
    remedies = doalg.identify(graph, "P(Y | do(X))", missing=names, budget=0).remedies
    assert any(remedy.experiments for remedy in remedies)
    for remedy in remedies:
        assert proved(remedy.graph, remedy.query, remedy.data, remedy.missing).estimand.size <= remedy.estimand.size


def test_an_indicator_keeps_its_subscript_beside_a_set_of_them():
    names = [f"Z{i}" for i in range(5)]
    graph = "; ".join(f"{name} -> {{X Y}}; X -> R_{name}" for name in names) + "; X -> {Y R_Y}"
    latex = doalg.identify(graph, "P(Y | do(X))", missing=[*names, "Y"]).latex()
    assert r"\boldsymbol{R} = 1" in latex
    assert "R_{Y} = 1" in latex
    assert doalg.verify(graph, latex).status == "proved"


@pytest.mark.parametrize(
    ("graph", "missing", "method"),
    [
        ("Z -> {X Y}; X -> Y -> R_Z", "Z", "adjustment for Z"),
        ("Z -> {X Y}; X -> {Y R_Z}", "Z", "adjustment for Z"),
        ("Z <-> Y; Z -> W; Z <-> W; Z -> X -> Y -> R_W; W -> R_Z", "WZ", "adjustment for Z"),
        ("X -> Y -> R_X", "X", "general"),
    ],
)
def test_an_adjustment_is_named_however_its_terms_are_recovered(graph, missing, method):
    assert proved(graph, "P(Y | do(X))", missing=list(missing)).method == method


def leaving(random):
    """A model of three visits in which nobody returns. Any variable may cause the drop-out."""
    lines, names = [], ["X", "A", "B", "Y"]

    def chance(causes):
        causes = [name for name in causes if random.random() < 0.4]
        return f"Bernoulli((1 + {' + '.join([*(f'{random.randint(1, 3)}*{name}' for name in causes), '0'])})/14)"

    lines += [f"{name} := {chance(names[:i])}" for i, name in enumerate(names)]
    stays = {"R_A": "1", "R_B": "R_A", "R_Y": "R_B"}
    return doalg.SCM("\n".join([*lines, *(f"{name} := {own} * {chance(names[:3])}" for name, own in stays.items())]))


def test_under_drop_out_a_formula_has_a_value_and_no_formula_that_has_one_is_lost():
    random, seen = Random(0), set()
    for _ in range(25):
        model, query = leaving(random), random.choice(["P(Y=1)", "P(Y=1 | do(X=1))", "P(B=1 | X=0)"])
        free, stated = (doalg.identify(model.graph, query, missing=[*"ABY", *more], budget=0) for more in ([], DROP))
        needs_returns = free.status == "identified" and any("comes back" in note for note in free.notes)
        seen.add((free.status == "identified", needs_returns))
        assert (stated.status == "identified") == (free.status == "identified" and not needs_returns)
        if stated.status == "identified":
            assert model.evaluate(stated.estimand) == model.evaluate(query) and doalg.check(stated)
        elif needs_returns:
            with pytest.raises(PositivityError):
                model.evaluate(free.estimand)
    assert len(seen) == 3


def test_drop_out_goes_with_many_other_gaps():
    names = [f"C{i}" for i in range(6)]
    graph = "; ".join(f"{name} -> {{X Y}}; R_{name}" for name in names) + "; X -> A -> Y; X -> R_A -> R_Y; A -> R_Y"
    answer = proved(graph, "P(Y | do(X))", missing=[*names, "A", "Y", *DROP])
    assert_equal_in_models(answer.problem.graph, answer.query, answer.estimand)
    assert doalg.load(answer.to_json(certificate=True)) == answer


@pytest.mark.parametrize(
    ("graph", "query", "words"),
    [
        ("A -> Y; R_A; R_Y", "P(Y)", "there are none"),
        ("A -> Y; R_A -> R_Y -> Z", "P(Y)", "R_Y affects Z"),
        ("A -> Y; R_A -> R_Y", "P(R_Y=0)", "only at 1, or given R_A=1"),
    ],
)
def test_what_the_patterns_of_drop_out_cannot_say_is_refused(graph, query, words):
    with pytest.raises(QueryError, match=words):
        doalg.identify(graph, query, missing=["A", "Y", *DROP])


def test_under_drop_out_whoever_came_to_a_visit_came_to_those_before():
    graph, missing = "X -> A -> B -> Y; X -> R_A -> R_B -> R_Y; A -> R_B; B -> R_Y", [*"ABY", *DROP]
    assert proved(graph, "P(R_B=1)", missing=missing).estimand.text() == "P(R_A=1, R_B=1)"
    verdict = doalg.verify(graph, "E[B] = sum_{x, a} E[B | a, R_B=1] P(a | x, R_A=1) P(x)", missing=missing)
    assert verdict and not verdict.unavailable


VISITS, LEAVERS = "Y1 -> {Y2 R_Y2 R_Y3}; Y2 -> Y3; R_Y2 -> R_Y3; A -> Y2", ["Y2", "Y3", *DROP]


def test_under_drop_out_a_unit_has_stayed_in_the_world_in_which_it_attends():
    claim = "P(R_Y3_{Y1=0}=1, R_Y2=1) = P(R_Y3_{Y1=0}=1, R_Y2_{Y1=0}=1, R_Y2=1)"
    assert doalg.verify(VISITS, claim, missing=LEAVERS)
    assert not doalg.verify(VISITS, claim, missing=["Y2", "Y3"])


def test_under_drop_out_a_source_does_not_show_who_came_to_a_visit_that_it_lacks():
    query = "P(Y1 | R_Y2=1)"
    assert doalg.identify(VISITS, query, ["P(Y1, Y3)"], LEAVERS).status == "not identifiable"
    assert doalg.identify(VISITS, query, ["P(Y1, Y3, R_Y2)"], LEAVERS).status == "identified"
    assert doalg.identify(VISITS, "P(Y1 | R_Y3=1)", ["P(Y1, Y3)"], LEAVERS).status == "identified"


@pytest.mark.parametrize(
    ("query", "data"),
    [
        ("P(Y1 | R_Y3=1)", "P(Y1 | R_Y3=1)"),
        ("P(Y1)", "P(Y1, R_Y3=1)"),
        ("P(Y1)", "P(Y1, Y3 | R_Y2=1)"),
        ("P(Y1 | do(A = g(R_Y3)))", None),
    ],
)
def test_under_drop_out_no_source_or_policy_is_taken_to_speak_of_who_would_attend(query, data):
    with pytest.raises(QueryError, match="Under drop-out"):
        doalg.identify(VISITS, query, data, LEAVERS)


def test_the_entry_for_drop_out_is_told_apart_from_a_variable():
    with pytest.raises(QueryError, match='nobody comes back, write "drop-out"'):
        doalg.identify(VISITS, "E[Y3]", missing=["Y2", "Y3", "Dropout"])
    graph, query = f'{VISITS}; "drop-out" -> "R_drop-out"', 'P("drop-out")'
    with pytest.raises(QueryError, match="is also a node"):
        doalg.identify(graph, query, missing=LEAVERS)
    assert doalg.identify(graph, query, missing=["drop-out=R_drop-out", *LEAVERS]).status == "not identifiable"
