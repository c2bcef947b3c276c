"""A legend is read, whether doalg printed it or a user typed it."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from truth import assert_equal_in_models

from doalg import DoalgError, Notation, identify, verify
from doalg.api.graph import as_diagram
from doalg.api.reader import read_claim, read_independence, read_query, read_variables
from doalg.expr.tree import Event, Policy, Ref, Sum, Term
from doalg.expr.walk import children, free_symbols, shape, substitute, with_children
from doalg.identification.binding import bind
from doalg.render.subscripts import as_intervention, in_one_world
from doalg.render.text import quoted

NAMES = ["Statin initiation", "Myocardial infarction within 5 years", "Age at baseline", "Sex", "Diet and exercise"]
NAMES += ["LDL cholesterol (mmol/L)", "Income, after tax", "St. John's wort", "Drugs etc.", "bmi.baseline", "Größe"]
NAMES += ["systolic_blood_pressure_at_the_first_visit_to_the_clinic", "50% adherence", "Let it be", "HbA1c", "smoking"]
NAMES += ["Type 2 diabetes", "eGFR < 60", "Visits = 0", "β-blocker use", "l", "a", "L1", "Region", "Follow-up time"]
SYMBOLS = ["A", "L", "P", "E", "D", "I", "V", "f", "x", "τ", "B_1", "W2", "BP", "my dose", "Sex", "be", "Q1"]
QUERIES = {
    "ATE": "E[{Y} | do({A}=1)] - E[{Y} | do({A}=0)]",
    "law": "P({Y} | do({A}))",
    "ATT": "E[{Y}_{{{A}=1}} | {A}=1] - E[{Y}_{{{A}=0}} | {A}=1]",
    "symbols": "P({Y}_{{{A}=a}} | {A}=a')",
    "NDE": "E[{Y}_{{{A}=1, {M}_{{{A}=0}}}}] - E[{Y}_{{{A}=0}}]",
    "front door": "P({Y} | do({A}=m))",
    "napkin": "P({Y} | do({A}))",
    "transport": "P*({Y} | do({A}))",
    "missing": "E[{Y} | do({A}=1)]",
    "random policy": "P({Y} | do({A} ~ pi({L})))",
    "fixed policy": "E[{Y} | do({A} = g({L}))]",
}


def study(kind, names):
    """The graph, the query and the data."""
    a, y, m, *others = map(quoted, names)
    covariates, listed = f"{{{' '.join(others)}}}", ", ".join(others)
    graph, sources = f"{covariates} -> {{{a} {m} {y}}}; {a} -> {m} -> {y}; {a} [exposure]", {}
    if kind == "napkin":
        graph = f"{covariates} -> {m} -> {a} -> {y}; {covariates} <-> {{{a} {y}}}"
    elif kind in ("front door", "transport"):
        graph += f"; {a} <-> {y}"
    else:
        graph += f"; {a} -> {y}"
    if kind == "transport":
        graph += f"; {a} -> {y}; Trial [population]; Trial -> {covariates}"
        sources = {"data": [f"P({y}, {listed} | do({a}), Trial=1)", f"P*({listed})"]}
    if kind == "missing":
        graph += f"; {covariates} -> {quoted('R_' + names[1])}"
        sources = {"missing": names[1]}
    return graph, QUERIES[kind].format(A=a, Y=y, M=m, L=listed), sources


def spelled_alike(expr):
    """An action may print as a subscript, and nested integrals as one. A set has its own order of arguments."""
    match expr:
        case Sum(over, Sum(inner, body)):
            return spelled_alike(Sum(over + inner, body))
        case Term(of, given):
            in_world = tuple(event.within(of[0].world) if event.var == "Trial" else event for event in given)
            term = as_intervention(expr._replace(given=in_world))
            return term._replace(policies=tuple(map(spelled_alike, term.policies)))
        case Policy(name, of, reads, is_random):
            return Policy(name, of, tuple(sorted(reads)), is_random)
        case Ref(name, args):
            return Ref(name, tuple(sorted(args)))
    return with_children(expr, [*map(spelled_alike, children(expr))])


def shapes(graph, query, formula):
    sides = [in_one_world(bind(graph, side), graph) for side in (query, formula.formula)]
    # The a of Dose=a is the same claim as Dose's own symbol.
    free = {event: Event(event.var, "free" + "'" * event.symbol.count("'")) for event in free_symbols(query)}
    return [shape(spelled_alike(substitute(side, free))) for side in sides]


NOTATIONS = st.fixed_dictionaries(
    {
        "style": st.sampled_from([None, "do", "subscript", "potential"]),
        "letter": st.sampled_from("Pp"),
        "continuous": st.booleans(),
        "width": st.sampled_from([None, 0, 200]),
        "columns": st.sampled_from([100, 0, 40]),
        "unicode": st.booleans(),
        "abbreviate": st.sampled_from([None, True]),
    }
)


@pytest.mark.parametrize("kind", QUERIES)
@given(st.integers(0, 10**6), st.integers(5, 20), NOTATIONS, st.booleans())
@settings(max_examples=8)
def test_a_study_reads_back_as_the_same_claim(kind, seed, size, options, own_symbols):
    draw = random.Random(seed)
    names = draw.sample(NAMES, size)
    graph, query, sources = study(kind, names)
    found, graph = identify(graph, query, **sources), as_diagram(graph)
    if own_symbols:
        first, second, third = draw.sample([symbol for symbol in SYMBOLS if symbol not in names], 3)
        members = draw.sample(names[3:], draw.randint(2, size - 3))
        options |= {"symbols": dict(zip(draw.sample(names, 2), (first, second), strict=True)), "sets": {third: members}}
    notation = Notation(**options)
    for shown in found.display(notation), found.latex(notation):
        assert shapes(graph, *read_claim(graph, shown)) == shapes(graph, found.query, found.estimand), shown


@pytest.mark.parametrize("kind", QUERIES)
def test_a_study_written_with_expectations_keeps_its_value(kind):
    graph, query, sources = study(kind, NAMES[:6])
    found, notation = identify(graph, query, **sources), Notation(expectations=True)
    for shown in found.display(notation), found.latex(notation):
        assert "Let" in shown
        left, right = read_claim(found.problem.graph, shown)
        for side in left, right.formula:
            assert_equal_in_models(found.graph, found.query, bind(found.problem.graph, side))


STUDY = as_diagram(
    '{Age Sex} -> {"Statin use" Stroke}; "Statin use" -> Stroke; Diet -> Stroke; "Statin use" [exposure]'
)
ADJUSTED = 'P(Stroke | do("Statin use")) = sum_{Age, Sex} P(Stroke | "Statin use", Age, Sex) P(Age, Sex)'
SHORT = "P(y | do(a)) = sum_l P(y | a, l) P(l)"


@pytest.mark.parametrize(
    "claim",
    [
        f'Let A be "Statin use", Y be Stroke and L = (Age, Sex). {SHORT}',
        f"Let A be statin use, Y stroke, and L = (age, sex).\r\nThen {SHORT}.",
        f"\ufeffLet A = Statin use; Y denote Stroke; L be (Age and Sex). {SHORT}\nMethod: adjustment for L",
        'Let L = (Age, Sex). P(Stroke | do("Statin use")) = sum_{L} P(Stroke | "Statin use", L) P(Age, Sex)',
        'Let Diet be Stroke, A be "Statin use", L = (Age, Sex). P(diet | do(a)) = sum_l P(diet | a, l) P(l)',
        r"Let $A$ be statin use, $Y$ be stroke and $\mathbf{L} = (\text{Age}, \text{Sex})$. "
        r"$P(y \mid do(a)) = \sum_{\mathbf{l}} P(y \mid a, \mathbf{l}) P(\mathbf{l})$",
        r"\text{Let } A \text{ be statin use, } L = (Age, Sex) \text{ and } Y \text{ be stroke.} \quad " + SHORT,
    ],
)
def test_a_legend_typed_by_hand(claim):
    assert read_claim(STUDY, claim) == read_claim(STUDY, ADJUSTED)


def test_every_reader_takes_a_legend():
    legend = 'Let A be "Statin use" and L = (Age, Sex). '
    for read, short, full in [
        (read_query, "E[Stroke(1) | l']", """E[Stroke_{"Statin use"=1} | Age=age', Sex=sex']"""),
        (read_query, "P(Stroke | do(L=0))", "P(Stroke | do(Age=0, Sex=0))"),
        (read_query, "P(Stroke | L=t)", "P(Stroke | Age=age_t, Sex=sex_t)"),
        (read_query, "P(V | do(a))", 'P(Age, Diet, Sex, Stroke | do("Statin use"))'),
        (read_query, "E[Stroke | do(A ~ pi(L))]", 'E[Stroke | do("Statin use" ~ pi(Age, Sex))]'),
        (read_variables, "L, A=1", 'Age, Sex, "Statin use"=1'),
        (read_independence, "Stroke_{A=1} ⊥ A | L", 'Stroke_{"Statin use"=1} ⊥ "Statin use" | Age, Sex'),
    ]:
        assert read(STUDY, legend + short) == read(STUDY, full)
    assert read_independence(as_diagram("Let -> Y"), "Let ⊥ Y")[0][0].var == "Let"


@pytest.mark.parametrize(
    ("query", "place", "words"),
    [
        ("Let L = (Age, Sxe). P(l)", "Sxe", "Did you mean Sex?"),
        ("Let L = (Age, Sex) P(l)", "Let", "no full stop"),
        ("Let L = (Age, Sex, Age). P(l)", "Age)", "twice in this set"),
        ("Let A be Age, A be Sex. P(a)", "A be Sex", "defined twice"),
        ("Let A be Age, B be Age. P(a)", "B be", "has the symbol A already"),
        ("Let L = (). P(l)", ").", "missing"),
        ("Let L = (Age, Sex).\nP(l | strok)", "strok", "Did you mean Stroke?"),
        ("Let L = (Age, Sex). E[L]", "L]", "L is a set"),
    ],
)
def test_a_fault_keeps_its_place(query, place, words):
    with pytest.raises(DoalgError, match=re.escape(words)) as caught:
        identify(STUDY, query)
    error = caught.value
    assert query.splitlines()[error.line - 1][error.column - 1 :].startswith(place)


def test_a_symbol_never_looks_like_another_value():
    graph = (
        '"Statin initiation" -> "Cholesterol" -> "Infarction"; "Statin initiation" <-> "Infarction"; l -> Infarction'
    )
    found = identify(graph, 'P(Infarction | do("Statin initiation"=a))')
    for notation in Notation(), Notation(symbols={"Cholesterol": "L"}):
        assert verify(graph, found.display(notation)).status == "proved"
    with pytest.raises(DoalgError, match="would both print as a"):
        found.display(Notation(symbols={"Statin initiation": "A"}))


def test_a_full_stop_within_a_name_does_not_end_the_legend():
    graph = as_diagram('"St. John" -> Y; Age -> Y')
    name = r"\mathit{St}\text{.}\;\mathit{John}"
    query = rf"\text{{Let}}\;A\;\text{{be}}\;{name}\;\text{{and}}\;L = ({name}, Age)\text{{.}} \\ P(y \mid l) / P(a)"
    assert read_query(graph, query) == read_query(graph, 'P(Y | "St. John", Age) / P("St. John")')


def test_a_set_may_gather_the_parameters_of_a_part_and_not_its_arguments():
    part = "P(stroke) = Q1(age', stroke, sex) where Q1({}, stroke) = P(stroke | age, sex)"
    _, formula = read_claim(STUDY, "Let L = (Age, Sex). " + part.format("l"))
    assert formula.formula.text() == "Q1(Age=age', Sex=sex, Stroke=stroke)"


def test_a_value_that_looks_like_a_symbol_is_tagged_with_its_node():
    query = r"Let A be Stroke. P(a \mid L_{1} = a'_{L_{1}})"
    assert read_query(as_diagram("L1 -> Stroke"), query).text() == "P(Stroke=stroke | L1=a')"
