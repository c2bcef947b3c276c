"""What an answer says in words is true: its hedge, its method and its assumptions."""

import re
from functools import partial
from itertools import combinations, product

import pytest
from posed import KINDS, answers
from truth import equal_in_models

import doalg
from doalg import Graph, identify
from doalg.errors import QueryError
from doalg.expr.tree import Event, Product, Ratio, Sum, Term, bare, summed
from doalg.expr.walk import bodies, children, map_terms, places, terms
from doalg.identification.interpretation.positivity import positivity
from doalg.syntax.queries import parse_formula

EFFECT = "P(Y | do(X))"


def names_in(words):
    return re.findall(r"\b[A-Z]\b", words)


def test_a_hedge_names_only_effects_that_the_graph_has():
    hedged = [answer for kind in ("effect", "counterfactual") for answer in answers(kind, False, 100)]
    hedged.append(identify("X -> Y; Z -> Y; X <-> Z; Z <-> Y", EFFECT))
    hedged.append(identify("X -> M -> Y; X <-> M; W", "P(Y, W | do(X))"))
    forms = set()
    for answer in (answer for answer in hedged if getattr(answer, "hedge", None)):
        graph = answer.graph
        linked, effect, onward = re.search(
            r"link (.*?), and within that set (.*?)(?:, on the way to (.*?))?\. No", answer.reason
        ).groups()
        within = graph.project().cut(into=set(graph.observed) - set(names_in(linked)))
        assert set(names_in(linked)) in map(set, within.districts())
        causes, verb, targets = re.split(r" (can affect|into) ", effect)
        reaches = all if verb == "can affect" else any
        for cause in names_in(causes):
            assert reaches(target in within.descendants(cause) for target in names_in(targets))
            if onward:
                reaches_end = any if onward.startswith("at least one") else all
                assert reaches_end(end in graph.descendants(cause) for end in names_in(onward))
        forms.add((verb, bool(onward)))
    assert len(forms) == 4


def textbook(term, method, idle, late):
    """What the term equals by the method. It leaves out the `idle` variables, and its weights the `late` ones too."""
    named = tuple(Event(name, "n") for name in names_in(method))
    given, do = (tuple(event for event in events if event.var not in idle) for events in (term.given, term.do))
    if method == "no effect":
        return term._replace(do=tuple(Event(event.var, "o") for event in term.do))
    if method.startswith("adjustment"):
        weights = Term(named, tuple(event for event in given if event.var not in late))
        return summed(named, Product((term._replace(given=given + do + named, do=()), weights)))
    other = tuple(Event(event.var, "o") for event in do)
    response = summed(other, Product((Term(term.of, given + other + named, mean=term.mean), Term(other, given))))
    return Sum(named, Product((Term(named, given + do), response)))


def is_textbook(answer):
    graph, query, method = answer.graph, answer.query, answer.method
    first = next(terms(query))
    names = [event.var for event in first.do + first.given]
    sets = [set(chosen) for size in range(len(names) + 1) for chosen in combinations(names, size)]
    claims = (
        map_terms(query, partial(textbook, method=method, idle=idle, late=late))
        for idle, late in product(sets, sets)
        if idle >= set(names_in(method)).intersection(names) and any(event.var not in idle for event in first.do)
    )
    return any(equal_in_models(graph, query, claim, sizes=[2]) for claim in claims)


def test_a_method_is_true_of_the_formula():
    found = [answer for kind in KINDS for answer in answers(kind, True, 40)]
    found += [other.answer for answer in found[:40] for other in answer.alternatives]
    found.append(identify("X -> M -> Y; X <-> Y", EFFECT))
    found.append(identify("X -> M -> Y; X <-> Y", "P(Y | do(X, M))"))
    found.append(identify("X -> M -> Y; X <-> Y; W -> Y", "P(Y | do(X, W))"))
    found.append(identify("X -> M -> Y; X <-> Y", "P(Y | do(X), M)"))
    found.append(identify("X -> C; B -> {C Y}; C -> Y; X <-> Y", "P(Y | do(X), C)"))
    found += [other.answer for other in identify("A -> {B X}; B -> X -> Y; B <-> Y", EFFECT).alternatives]
    found.append(identify("A -> {B X}; B -> X -> Y; B <-> Y", EFFECT))
    seen = set()
    for answer in found:
        method, used = answer.method, [term for body in bodies(answer.estimand) for term in terms(body)]
        seen.add(re.sub(r" (for|through) .*", "", method))
        if method == "no effect":
            assert answer.notes
        if method in ("experiment", "no adjustment needed"):
            assert len(used) == len(list(terms(answer.query)))
            assert all(bool(term.do) == (method == "experiment") for term in used)
        elif method == "g-formula":
            treatments = {event for term in terms(answer.query) for event in term.do}
            assert not any(term.do or treatments.intersection(term.of) for term in used)
            assert any(treatments.intersection(term.given) for term in used) or answer.query.counterfactual
            assert not any(isinstance(node, Ratio) for _, node in places(answer.estimand.formula))
        elif method != "general" and not any(term.counterfactual for term in terms(answer.query)):
            assert is_textbook(answer), (answer.graph, answer, method)
    assert len(seen) == 7


@pytest.mark.parametrize(
    ("graph", "data", "method"),
    [
        ("X -> Y; X <-> Y", ["P(Y | do(X=1))"], "experiment"),
        ("X -> Y", ["P(Y | X=1)"], "no adjustment needed"),
        ("Z -> {X Y}; X -> Y", ["P(Y, Z | X=1)", "P(Z)"], "adjustment for Z"),
        ("X -> M -> Y; X -> Y", ["P(Y | M, X=1)", "P(M | X=1)"], "g-formula"),
    ],
)
def test_a_literal_in_the_data_does_not_hide_the_treatment(graph, data, method):
    assert identify(graph, "E[Y | do(X=1)]", data).method == method


def test_the_premises_of_the_textbook_cases():
    def stated(*problem, **options):
        return {
            name: words.removeprefix("the graph implies that ")
            for name, words in identify(*problem, **options).assumptions
        }

    graph = "T [population]; T -> Z; Z -> {X Y}; X -> Y; X <-> Y"
    moved = stated(graph, "P*(Y | do(X))", ["P(Y, Z | do(X), T=1)", "P*(Z)"])
    assert moved["transport"] == "Y_{x} ⊥ T | Z."
    assert "exchangeability" not in moved
    assert stated("X -> {Y S}; S [selected]", EFFECT)["selection"] == "Y ⊥ S | X."
    assert stated("X -> {Y R_Y}", "P(Y)", missing="Y")["missing data"] == "Y ⊥ R_Y | X."
    assert stated("X -> M -> Y; X <-> Y", EFFECT)["exclusion"] == "any effect of X on Y goes through M."
    assert stated("Z -> {X Y}; X -> Y", "P(Y | do(X), Z)")["exclusion"] == "X has no effect on Z."
    assert "consistency" not in stated("X -> Y", "P(X_{X=1}=1)")


@pytest.mark.parametrize("form", ["latex", "html"])
def test_a_study_of_twenty_covariates_has_them_all_in_its_premises(form):
    covariates = [f"Covariate{i}" for i in range(20)]
    answer = identify(f"{{{' '.join(covariates)}}} -> {{X Y R_Y}}; X -> Y", EFFECT, missing="Y")
    stated = dict(answer.assumptions)
    for kind in ("missing data", "exchangeability"):
        assert set(covariates) <= set(re.findall(r"\w+", stated[kind]))
    assert "Missing at random." in doalg.report(answer, to=form)


def cells(expr, values):
    """The cells that the expression conditions on, at each value that it takes, when every variable is 0 or 1."""
    if isinstance(expr, Term):
        given, do = (frozenset((e.var, values.get(e, e.value)) for e in part) for part in (expr.given, expr.do))
        return {(given, do)} if given else set()
    over = expr.over if isinstance(expr, Sum) else ()
    scopes = [values | dict(zip(over, bits, strict=True)) for bits in product((0, 1), repeat=len(over))]
    return {cell for scope in scopes for child in children(expr) for cell in cells(child, scope)}


def test_positivity_covers_every_cell_that_the_formula_conditions_on():
    found = [answer.estimand for kind in KINDS for answer in answers(kind, True, 25)]
    query = "E[Y | do(X=1), Z=1] - E[Y | do(X=0), Z=1]"
    found.append(identify("X -> Y; X -> Z -> Y; X <-> Y; X <-> Z", query, ["P(Y, Z | do(X))"]).estimand)
    found.append(parse_formula("P(Y | X, M, Z) sum_{X=x'} P(W | X=x', M) P(X=x')"))
    checked = 0
    for formula in found:
        summed_over = {event for _, node in places(formula.formula) if isinstance(node, Sum) for event in node.over}
        symbols = {event for term in terms(formula.formula) for event in term.events if event.symbol}
        values = dict.fromkeys(symbols - summed_over, 0)
        listed = [
            cell
            for need in positivity(formula)[0]
            for cell in cells(Sum(tuple(summed_over & set(need.events)), Term((bare("Y"),), need.of, need.do)), values)
        ]
        for given, do in cells(formula.formula, values):
            checked += 1
            assert any(given <= more and do == same for more, same in listed), formula
    assert checked > 200


@pytest.mark.parametrize(
    ("formula", "positive", "nonzero"),
    [
        ("P(Y) / Q1(X) where Q1(X) = P(X)", ["P(x)"], []),
        ("P(Y) / (2 * (1 - P(X=1)))", [], ["2 [1 − P(X=1)]"]),
        ("P(Y) / E[W | X]", ["P(x)"], ["E[W | x]"]),
    ],
)
def test_positivity_covers_divisors(formula, positive, nonzero):
    assert [list(map(str, found)) for found in positivity(parse_formula(formula))] == [positive, nonzero]


@pytest.mark.parametrize("query", ["E[X(1)]", "E[Y(1) | X(1)=1, X(0)=0]", "E[Y(X(1))]"])
def test_a_value_on_the_exposure_itself_is_a_slip(query):
    graph = "Z -> X -> Y; X [exposure]"
    with pytest.raises(QueryError, match="sets the exposure X itself") as caught:
        identify(graph, query)
    assert all(mend in str(caught.value) for mend in ("X=1", "Y(1)", "X(Z=1)"))
    assert identify(graph, "E[Y(1) | X(Z=1)=1]").status == "identified"


def test_no_causal_path_in_a_matrix_mentions_the_other_convention():
    matrix = ",X,Y\nX,0,0\nY,1,0\n"
    assert 'rows="effects"' in str(identify(matrix, EFFECT))
    assert identify(Graph(matrix, rows="causes"), EFFECT).notes == ("There is no causal path from X to Y.",)
