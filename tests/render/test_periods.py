"""Repeated periods print with an index, bars and a product sign, and read back as the same formula."""

from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doalg import DoalgError, Notation, identify, verify
from doalg.api.graph import as_diagram
from doalg.api.reader import read_claim
from doalg.expr.tree import Sum, Term
from doalg.expr.walk import children, shape, with_children
from doalg.render.mathml import MathML, math
from doalg.render.subscripts import as_intervention


def study(labels, lag=99, covariates=("L{}",), baseline=(), treatment="A{}", more=""):
    """A graph in which each variable has the last `lag` periods as its parents, and its treatments."""
    periods = [[f'"{name.format(label)}"' for name in (*covariates, treatment)] for label in labels]
    edges = []
    for t, period in enumerate([*periods, ["Y"]]):
        past = [name for earlier in periods[max(0, t - lag) : t] for name in earlier]
        edges += [f"{parent} -> {name}" for i, name in enumerate(period) for parent in (*baseline, *past, *period[:i])]
    return "; ".join(edges) + more, [period[-1] for period in periods]


def mean(treatments, value=""):
    return f"E[Y | do({', '.join(name + value for name in treatments)})]"


def flat(expr):
    """The shape of a tree, where ∬ is one sum and a subscript is an action."""

    def visit(node):
        node = with_children(node, [visit(child) for child in children(node)])
        if isinstance(node, Sum) and isinstance(node.body, Sum):
            return Sum(node.over + node.body.over, node.body.body)
        return as_intervention(node) if isinstance(node, Term) else node

    return shape(visit(expr))


def shown(*args, **options):
    graph, treatments = study(*args, **options)
    return identify(graph, mean(treatments)).display(Notation(columns=0)).splitlines()


def test_the_g_formula_of_twenty_periods():
    assert shown(range(20)) == [
        "Period t = 0, …, 19 has A_t and L_t.",
        "A bar marks a history, empty before it starts: Ā_t = (A_0, …, A_t) and Ā = (A_0, …, A_19).",
        "E[Y | do(ā)] = Σ_l̄ E[Y | ā, l̄] Π_{t=0}^{19} P(l_t | ā_{t-1}, l̄_{t-1})",
    ]


def test_an_irregular_factor_stands_beside_the_product():
    assert shown(range(1, 9), lag=2)[-1].endswith(
        "P(l_2 | a_1, l_1) P(l_1) Π_{t=3}^{8} P(l_t | a_{t-2}, a_{t-1}, l_{t-2}, l_{t-1})"
    )


def test_the_legend_names_the_periods_and_their_variables():
    lines = shown([0, 3, 6, 12, 24], covariates=("CD4 at month {}", "RNA {}"), treatment="Dose {}")
    assert lines[0] == (
        "Period t = 0, …, 4 (named 0, 3, 6, 12, 24) has A_t and L_t, "
        'as in A_4 = "Dose 24" and L_4 = ("CD4 at month 24", "RNA 24").'
    )


def test_without_abbreviation_every_factor_is_written():
    graph, treatments = study(range(6))
    answer = identify(graph, mean(treatments))
    for text in answer.display(Notation(abbreviate=False)), answer.estimand.text(), answer.estimand.display():
        assert text.count("P(") == 6


def test_mathml_has_bars_and_limits():
    graph, treatments = study(range(6))
    answer = identify(graph, mean(treatments))
    tree = ElementTree.fromstring(math(MathML(answer.notation(), [answer.estimand])(answer.estimand.formula)))
    assert ["".join(node.itertext()) for node in tree.iter("munderover")] == ["∏t=05"]
    assert ["".join(node.itertext()) for node in tree.iter("mover")] == ["l¯", "a¯", "l¯", "a¯", "l¯"]


@given(
    labels=st.sampled_from([range(7), range(1, 9), range(0, 42, 6), ["01", "02", "03", "04", "05", "06", "07"]]),
    lag=st.sampled_from([1, 2, 99]),
    covariates=st.sampled_from([("L{}",), ("L_{}", "M_{}"), ("CD4 at month {}", "Größe {}"), ("T{}",), ("w{}_bmi",)]),
    baseline=st.sampled_from([(), ("Age",), ("C1", "C2", "C3"), ("L", "t", '"Year of birth"')]),
    treatment=st.sampled_from(["A{}", "A_{}", "Dose {}", "X_v{}"]),
    skip=st.none() | st.integers(0, 1),
    is_contrast=st.booleans(),
    style=st.sampled_from([None, "subscript", "potential"]),
    continuous=st.booleans(),
    columns=st.sampled_from([40, 100]),
)
@settings(max_examples=40)
def test_what_is_printed_reads_back(labels, lag, covariates, baseline, treatment, skip, is_contrast, **options):
    # An edge that breaks the pattern.
    more = (
        "" if skip is None else f'; Z -> {{Y "{covariates[0].format(labels[-skip])}" "{treatment.format(labels[-1])}"}}'
    )
    graph, treatments = study(labels, lag, covariates, baseline, treatment, more)
    answer = identify(
        graph, f"{mean(treatments, '=1')} - {mean(treatments, '=0')}" if is_contrast else mean(treatments)
    )
    for text in answer.display(Notation(**options)), answer.latex(Notation(**options)):
        assert "Π" in text or r"\prod" in text
        query, formula = read_claim(as_diagram(graph), text)
        assert (flat(query), flat(formula.formula)) == (flat(answer.query), flat(answer.estimand.formula)), text


def test_a_front_door_in_each_period():
    graph = "; ".join(f"A{t} -> M{t} -> {{Y A{t + 1} M{t + 1}}}; A{t} <-> Y" for t in range(5))
    answer = identify(graph, "P(Y, M5 | do(A0, A1, A2, A3))")
    for text in answer.display(), answer.latex():
        assert "Π" in text or r"\prod" in text
        assert verify(graph, text)


def test_a_policy_keeps_the_order_of_its_arguments():
    graph, treatments = study(range(6))
    answer = identify(graph, f"E[Y | do({', '.join(treatments[:-1])}, A5 = g(L1, L0))]")
    assert "g(L1, L0)" in answer.display()


GRAPH, _ = study(range(3))
LEFT = r"E[Y^{\bar a}] = \sum_{\bar l} E[Y \mid \bar a, \overline{l}] "


def test_a_paper_needs_no_legend():
    assert verify(GRAPH, LEFT + r"\prod_{k=0}^2 f(l_k \mid \bar{a}_{k-1}, \bar{l}_{k-1})")
    assert not verify(GRAPH, LEFT + r"\prod_{k=0}^2 P(l_k \mid \bar{l}_{k-1})")


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (LEFT + r"\prod_{t=0}^{K} P(l_t)", "numbers for its limits"),
        (LEFT + r"\prod_t P(l_t)", "numbers for its limits"),
        (LEFT + r"\prod_{t=0}^{999999999} P(l_t)", "needs period 3"),
        (LEFT + r"\prod_{t=0}^{2} P(l_t | l_{t-1})", "needs period -1"),
        (LEFT + r"\prod_{t=0}^{2} P(l_t) P(y)", "under the product sign"),
        (LEFT + r"P(\bar{l}_t)", "No product sign gives t"),
        (LEFT + r"P(\bar{L}(1) = \bar{l})", "subscript of its own"),
        (LEFT + r"P(\bar{L} = \bar{l}_1)", "other periods"),
        ("Period t = 0, …, 3 has A_t. E[Y | ā] = 1", "lacks a node like A0"),
    ],
)
def test_refusals(claim, message):
    with pytest.raises(DoalgError, match=message):
        verify(GRAPH, claim)


@pytest.mark.parametrize(
    ("names", "typeset"),
    [
        (["L_pre"], r"\sum_{l_{\mathit{pre}}}"),
        (["R_Y", "Z_{t-1}"], r"P(r_{y}, z_{t - 1})"),
        (["Z_{t}", "Z_t"], r"z_{t}"),
        (["L_pre", "L"], r"\mathit{l}\_\mathit{pre}"),
        (["Y_x"], r"\mathit{y}\_\mathit{x}"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"continuous": True}, {"style": "subscript"}])
def test_subscripts_in_names(names, typeset, options):
    graph = "X -> Y" + "".join(f'; "{name}" -> {{X Y}}' for name in names)
    answer = identify(graph, "P(Y | do(X))")
    assert answer.latex().count(typeset) in (1, 3)
    formula = read_claim(as_diagram(graph), answer.latex(Notation(**options)))[1]
    assert flat(formula.formula) == flat(answer.estimand.formula)
