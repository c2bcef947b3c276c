"""The reader of drafts: what has meaning is read or refused, and all that `identify` prints is read."""

import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from strategies import effects
from truth import assert_equal_in_models

from doalg import DoalgError, Graph, Notation, identify, verify

GRAPH = "{Z W} -> {X Y}; X -> Y; X -> dose -> Y; X [exposure]"
LEFT = r"P(y \mid do(x)) = "


@pytest.mark.parametrize(
    ("draft", "meaning"),
    [
        (r"\int P(y | x, z, w) P(z, w) \, dz \, dw", "sum_{Z, W} P(Y | X, Z, W) P(Z, W)"),
        (r"\int_{\mathcal{Z}} P(y, z | w) \, dz \, P(z)", "P(Y | W) P(Z)"),
        (r"\int_{-\infty}^{\infty} y \, p(y) \, y \, dy", "sum_{Y} value(Y) value(Y) P(Y)"),
        (r"\int_{\mathbb{R}} p(z) \int_w p(y, w | z) \, dw \, dz", "P(Y)"),
        (r"\int p(z) \int p(y | x, z) p(x) dx \, p(x) dz", "sum_{Z} P(Z) (sum_{X} P(Y | X, Z) P(X)) P(X)"),
        (r"\int p(y | dose) dose \, p(dose) ddose", "sum_{dose} P(Y | dose) value(dose) P(dose)"),
        (r"\int p(dose_{x}, z | X = d1) dz", "P(dose_{X} | X=d1)"),
        (r"\int_z P(y, z) + P(x)", "P(Y) + P(X)"),
        (r"\sum_{z' \in \mathcal{Z}, w \in \Omega_W} P(y, z', w)", "P(Y)"),
        (r"E_{X,Y,Z}\left[\frac{\mathbb{1}[X=x] Y}{P(X \mid Z)}\right]", "sum_{Z} E[Y | X, Z] P(Z)"),
        (r"\sum_X P(y | x, z) P(X)", "P(Y | X, Z)"),
        (r"\sum_Z P(y | x, z) P(Z)", "sum_{Z} P(Y | X, Z) P(Z)"),
        (r"\sum_{x'} \delta(x' - x) P(y | x')", "P(Y | X)"),
        (r"\sum_z 1[1 = z] P(z)", "P(Z=1)"),
        (r"P(Y = True | X = False)", "P(Y=1 | X=0)"),
        (r"E[Y^1] - E[Y^{x=2}]", "E[Y_{X=1}] - E[Y_{X=2}]"),
        (r"E[Y_{X_{}, dose_{X=0}}]", "E[Y_{X_{}, dose_{X=0}}]"),
        (r"P(y) ÷ P(x) \quad \text{for all } x \in \mathcal{X}, y.", "P(Y) / P(X)"),
        (r"P(y | do(X = g()))", "P(Y | do(X = g()))"),
    ],
)
def test_read_as_meant(draft, meaning):
    assert_equal_in_models(Graph(GRAPH), meaning, verify(GRAPH, LEFT + draft).formula)


# The error points at the character after the @.
@pytest.mark.parametrize(
    "draft",
    [
        r"\sum_{z@ \in Z_x} P(y | x, z) P(z)",
        r"\sum_{z@ \in \mathcal{A}} P(y | x, z) P(z)",
        r"\sum_{z@ \in \{0, 1\}} P(y | x, z) P(z)",
        r"\sum_{z@ \in \tilde{Z}} P(z)",
        r"\sum_{z@=1}^{3} P(z)",
        r"\sum_{z @\neq x} P(z)",
        r"P(Y @\in A | x)",
        r"P(y | X @> 0)",
        r"P(y @\| x)",
        r"@\int_A P(y, z) dz",
        r"@\int_z P(y, z, w) dw",
        r"@\int_0^1 P(y, z) dz",
        r"@\int E[Y | x, z] dP(z)",
        r"\int P(y, z, w) dz \, P(x) @dw",
        r"\int (P(y, z) @dz) P(x)",
        r"E[Y@^2]",
        r"E[Y@^{-1}]",
        r"P(y | x@^0)",
        r"P(y)@^2",
        r"P(Y = @x²)",
        r"E[@Y']",
        r"E[@Y^*]",
        r"E[@Y Z]",
        r"P(@\tilde{Y} = 1)",
        r"P(@Y' = 1)",
        r"P(y | @\bar{X})",
        r"E_@x[Y]",
        r"E_Z[Z @W]",
        r"E_{z \sim @P(w)}[P(y | z)]",
        r"E_Z P(y | Z) @P(w | Z)",
        r"P(Y(1) = @Y)",
        r"P(Y_1 = @Y_0)",
        r"P(Y = @Z)",
        r"P(Y = @y_x)",
        r"P(y | X @\sim pi)",
        r"P(y | do(Z = @Z(x)))",
        r"P(y | do(Z = @Z_{x}))",
        r"1[@Y_x = y]",
        r"1[x = @z]",
        r"1[@X = x]",
        r"1[x @\sim x']",
        r"1\,@000 P(y)",
        r"P(y) \cdot 100@% + 1",
        r"@\begin{cases} P(y) \end{cases}",
        r"P(y | x) \text{ for all } x @> 0",
        r"P(y | x) \text{ for any } x @+ P(y)",
        r"P(y | x) \quad @\text{if } x",
        r"P(y | x) @\ldots",
        r"P(y | x)@...",
        r"P(y | x) @There is no causal path from X + 1",
        r"\mathrm{P}(y \mid \mathbf{x}) \\ \cdot P(@q)",
    ],
)
def test_refused_at_the_place(draft):
    with pytest.raises(DoalgError) as error:
        verify(GRAPH, LEFT + draft.replace("@", ""))
    assert f"column {len(LEFT) + draft.index('@') + 1}:" in str(error.value)


def test_a_part_is_defined_once():
    with pytest.raises(DoalgError, match="twice"):
        verify(GRAPH, LEFT + "q(y) where q(y) = P(y) and q(y) = 1")


def test_a_policy_called_f_is_no_density():
    assert verify("Z -> X -> Y; Z -> Y", "P(y | do(X ~ f(Z))) = sum_{x, z} f(x | z) P(y | x, z) P(z)")


NAMES = ["Systolic blood pressure at the first visit", "BMI_baseline", "Größe", "50% dose", "X1", "L_2", "α", "dose"]
NAMES += ["a.b", "d", "E", "T", "age", "Income (log)"]
MEDIATED = "C -> {A M Y}; A -> M -> Y; A -> Y"
PROBLEMS = [
    (MEDIATED + "; A <-> Y", "E[Y] - E[Y_{A_{}, M_{A=0}}]", {}),
    (MEDIATED, "E[Y_{A=1, M_{A=0}}] - E[Y_{A=0}]", {}),
    (MEDIATED, "P(Y_{A=a} | A=a')", {}),
    (MEDIATED, "E[Y_{A=1} | A=0] / E[Y | A=0]", {}),
    (MEDIATED, "P(Y | do(A ~ pi(C)))", {}),
    (MEDIATED, "E[Y | do(A = g(C))]", {}),
    (MEDIATED, 'P(Y="very high" | do(A="low-dose"))', {}),
    (MEDIATED, 'P(Y="1" | do(A=-0.5), C=1e-7)', {}),
    (MEDIATED, "P(Y | do(A=t))", {}),
    (MEDIATED, "P(Y | do(A=c))", {}),
    (MEDIATED, "P(A | do(Y))", {}),
    (MEDIATED + "; M [exposure]", "E[Y | do(A=1)]", {}),
    (MEDIATED, "1/2 E[Y | do(A=1, M=0)] - 3 E[Y | do(A=0)]", {}),
    ("A -> M -> Y; A <-> Y", "E[Y | do(A=1)] - E[Y | do(A=0)]", {}),
    ("C -> M -> A -> Y; C <-> A; C <-> Y", "P(Y | do(A))", {}),
    ("S [population]; S -> C -> {A Y}; A -> Y; A <-> Y", "P*(Y | do(A))", {"data": ["P(Y, C | do(A), S=1)", "P*(C)"]}),
    ("S [selected]; C -> {A Y}; A -> {Y S}; C -> S", "P(Y | do(A))", {"data": ["P(A, Y, C | S=1)", "P(C)"]}),
    ("C -> {A Y R_Y}; A -> Y", "E[Y | do(A=1)]", {"missing": "Y"}),
    ("{C M K N J} -> {A Y}; A -> Y", "P(Y | do(A))", {}),
]
NOTATIONS = st.fixed_dictionaries(
    {
        "style": st.sampled_from([None, "do", "subscript", "potential"]),
        "letter": st.sampled_from("Pp"),
        "continuous": st.booleans(),
        "expectations": st.booleans(),
        "width": st.sampled_from([None, 0, 250]),
        "columns": st.sampled_from([100, 0, 40]),
        "unicode": st.booleans(),
    }
)


def assert_read_back(graph, query, sources, options):
    found = identify(graph, query, **sources)
    assume(found.status == "identified")
    for shown in found.display(notation := Notation(**options)), found.latex(notation):
        verdict = verify(graph, shown, **sources)
        assert verdict, shown
        assert not verdict.unavailable, shown
        assert_equal_in_models(found.graph, found.query, verdict.query)


@pytest.mark.parametrize(("graph", "query", "sources"), PROBLEMS)
@given(NOTATIONS, st.none() | st.permutations(NAMES))
@settings(max_examples=8)
def test_reads_what_identify_prints(graph, query, sources, options, names):
    if names and not sources and not re.search("=[a-z]", query):
        new = dict(zip("ACMYKNJ", names, strict=False))
        graph, query = (
            re.sub(r"\b[ACMYKNJ](?![a-z])", lambda old: f'"{new[old[0]]}"', text) for text in (graph, query)
        )
    assert_read_back(graph, query, sources, options)


@given(effects(4, 8), NOTATIONS, st.randoms(use_true_random=True))
@settings(max_examples=40)
def test_reads_the_formulas_of_random_effects(problem, options, random):
    graph, query = problem
    if options["continuous"]:
        options["continuous"] = [node for node in graph.nodes if random.random() < 0.7]
    assert_read_back(graph, query, {}, options)
