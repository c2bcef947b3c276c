"""Text that parses back, notations, line breaking, LaTeX that compiles, and sympy."""

import pickle
import re
import subprocess
from fractions import Fraction
from itertools import product
from random import Random
from xml.etree import ElementTree

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import needs
from trees import AWKWARD, Trees, formulas
from truth import assert_equal_in_models
from typesetting import article, complaints

from doalg import DoalgError, Graph, Notation
from doalg.calculus.proof import Chain, SideCondition, Step
from doalg.errors import LimitError
from doalg.expr import tree
from doalg.expr.tree import Formula, Term, bare
from doalg.expr.wire import dump_formula, load_formula
from doalg.operations.requests import NotationOptions
from doalg.render.derivations import proof_latex, proof_text
from doalg.render.display import display, display_formula
from doalg.render.expectations import as_expectations
from doalg.render.latex import Latex, aligned, formula_latex, latex
from doalg.render.latex_names import escape, math_name
from doalg.render.mathml import MathML, math
from doalg.render.subscripts import in_one_world
from doalg.render.symbolic import to_sympy
from doalg.render.sympy_terms import Probability
from doalg.render.text import formula_text, name_text
from doalg.syntax.queries import parse_expression as parse
from doalg.syntax.queries import parse_formula

FRONT_DOOR = "sum_{M} P(M | X) sum_{X=x'} P(Y | X=x', M) P(X=x')"
MANY = [f"V{i}" for i in range(40)]
LONG = ["W" * 90, "a question that somebody typed into a survey, with a great many words in it", "血圧" * 12]
notations = st.builds(
    Notation,
    style=st.sampled_from([None, "do", "subscript", "potential"]),
    continuous=st.booleans(),
    expectations=st.booleans(),
)


@settings(max_examples=200)
@given(formulas())
def test_text_and_json_read_back(formula):
    assert parse_formula(formula_text(formula)) == formula
    assert load_formula(dump_formula(formula)) == formula


@settings(max_examples=150)
@given(formulas(), st.randoms(use_true_random=True))
def test_damaged_text_is_refused_or_reads_back(formula, random):
    tokens = re.findall(r"\w+|.", formula_text(formula))
    at = random.randrange(len(tokens))
    tokens[at : at + random.randint(0, 2)] = [random.choice([*tokens, "", "Y(1)", "_{}", "1e999", "/0", '""', "٣"])]
    try:
        read = parse_formula("".join(tokens))
    except DoalgError:
        return
    assert parse_formula(formula_text(read)) == read


@pytest.mark.parametrize("text", ["1e999 " * 9, "1e999 * " * 9 + "2", "P(X=1e-999)", "P(X=1e999)", 'P(" ")'])
def test_what_could_not_be_printed_is_refused(text):
    with pytest.raises(DoalgError):
        parse(text)


@pytest.mark.parametrize(
    ("text", "choices", "shown"),
    [
        (FRONT_DOOR, {}, "Σ_m P(m | x) Σ_x′ P(y | x′, m) P(x′)"),
        (FRONT_DOOR, {"letter": "p"}, "Σ_m p(m | x) Σ_x′ p(y | x′, m) p(x′)"),
        (FRONT_DOOR, {"continuous": "M"}, "∫ p(m | x) Σ_x′ P(y | x′, m) P(x′) dm"),
        (FRONT_DOOR, {"expectations": True}, "E_{m∼P(m | x)} [E_{x′∼P(x′)} [P(y | x′, m)]]"),
        (FRONT_DOOR, {"symbols": {"M": r"\tau", "X": "A"}}, "Σ_τ P(τ | a) Σ_a′ P(y | a′, τ) P(a′)"),
        ("sum_{Y, Z} value(Y) P(Y | Z) P(Z)", {"expectations": True}, "E_{z∼P(z)} [E[Y | z]]"),
        # Neither law can stand outside the other's sum.
        ("sum_{A, B} P(A | B) P(B | A)", {"expectations": True}, "Σ_{a, b} P(a | b) P(b | a)"),
        ("sum_{X} same(X, X=1) P(X)", {"continuous": True}, "∫ δ(x − 1) p(x) dx"),
        ("P(Y | do(X), Z)", {"style": "subscript"}, "P(y_{x} | z_{x})"),
        ("P(Y | do(X), Z)", {"style": "potential"}, "P(Y(x)=y | Z(x)=z)"),
        ("E[Y | do(X=1)] - E[Y | do(X=0)]", {"style": "potential"}, "E[Y(1)] − E[Y(0)]"),
        ("E[Y | do(X=1)] - E[Y | do(M=1)]", {"style": "potential"}, "E[Y(X=1)] − E[Y(M=1)]"),
        ("E[Y | do(X ~ pi(Z))]", {"style": "potential"}, "E[Y(X ~ π(Z))]"),
        ("P(Y_{X} | Z_{X})", {"style": "do"}, "P(y | do(x), z)"),
        ("P(Y_{X} | Z)", {"style": "do"}, "P(y_{x} | z)"),
        ("P(Y_{X=1} | X_{X=1}=0)", {"style": "do"}, "P(y_{X=1} | X_{X=1}=0)"),
        ("E[Y_{X=1, M_{X=0}}]", {"style": "do"}, "E[Y_{X=1, M_{X=0}}]"),
        ("P(Y | T=0) P(Z | T=1)", {"populations": ["T"]}, "P*(y) P(z | T=1)"),
        ("P(Y | T=0)", {"populations": ["T", "U"]}, "P(y | T=0)"),
        ("P(X | x)", {}, "P(X | x)"),
        ("sum_{X=z} P(X=z, Z)", {}, "Σ_{z_{X}} P(X=z_{X}, z)"),
        ("1/2 P(Y) value(X=-3)", {}, "(1/2) P(y) (-3)"),
    ],
)
def test_notations(text, choices, shown):
    assert display(parse(text), Notation(**choices)) == shown


@pytest.mark.parametrize(
    ("graph", "query", "shown"),
    [
        ("Z -> X -> Y", "P(Y_{X} | Z)", "P(y | do(x), z)"),
        ("X -> Z -> Y", "P(Y_{X} | Z)", "P(y_{x} | z)"),
        ("X -> Y", "E[Y_{X=1} | X=0]", "E[Y_{X=1} | X=0]"),
        ("X -> Y; Z", "P(Y_{X=1}, Y_{X=0})", "P(y_{X=1}, y_{X=0})"),
    ],
)
def test_a_factual_condition_joins_the_world_only_if_the_action_cannot_reach_it(graph, query, shown):
    assert display(in_one_world(parse(query), Graph(graph)), Notation(style="do")) == shown


@settings(max_examples=40)
@given(st.randoms(use_true_random=True))
def test_expectations_keep_the_value(random):
    factors = [f"P({a} | {', '.join(b)})" for a, *b in (random.sample("ABCD", random.randint(2, 3)) for _ in range(3))]
    expr = parse(f"sum_{{{', '.join(random.sample('ABCD', 2))}}} P(A) value(B) {' '.join(factors)}")
    weights, over, rest = as_expectations(expr.over, expr.body)
    nested = tree.summed(over, tree.product(rest))
    for law in reversed(weights):
        nested = tree.Sum(law.of, tree.product([law, nested]))
    assert_equal_in_models(Graph("A -> B -> C -> D; A -> {C D}; B -> D"), expr, nested)


def test_a_notation_is_a_checked_value():
    notation = Notation(symbols={"X": "A"}, continuous=["Z", "Y"])
    assert {pickle.loads(pickle.dumps(notation))} == {Notation(symbols=[("X", "A")], continuous={"Y", "Z"})}
    assert NotationOptions(source="X -> {Y Z}", symbol=["X=A"], continuous=["Y", "Z"]).notation == notation
    assert NotationOptions(source="T [population]", width=0).notation == Notation(populations="T", width=0)
    with pytest.raises(DoalgError, match="Did you mean potential"):
        Notation(style="potentials")
    with pytest.raises(DoalgError, match="Did you mean Dose"):
        _ = NotationOptions(source="Dose -> Y", symbol=["dose=D"]).notation
    with pytest.raises(DoalgError, match="X and Y would both print as Y"):
        display(parse("P(Y | X)"), Notation(symbols={"X": "Y"}))
    for bad in {"width": 3}, {"columns": "wide"}, {"symbols": "X"}, {"symbols": {"X": ""}}, {"continuous": [1]}:
        with pytest.raises(DoalgError):
            Notation(**bad)


def test_latex_of_the_front_door_and_the_napkin():
    assert latex(parse(FRONT_DOOR)) == r"\sum_{m} P(m \mid x) \, \sum_{x'} P(y \mid x', m) \, P(x')"
    napkin = parse_formula("Q1(Y) / sum_{Y} Q1(Y) where Q1(Y) = P(Y | Z)")
    napkin = Formula(napkin.formula, napkin.where, any_value=parse("P(Z)").of)
    assert formula_latex(napkin, parse("P(Y | do(X))")).splitlines()[1:-1] == [
        r"&P(y \mid \mathrm{do}(x)) = \frac{Q_{1}(y)}{\sum_{y} Q_{1}(y)} \\",
        r"&\quad \text{where}\;Q_{1}(y) = P(y \mid z) \\",
        r"&\quad \text{for any value of}\;z",
    ]


@given(st.randoms(use_true_random=True), st.integers(40, 90))
def test_breaking_text_keeps_every_sign_and_the_width(random, columns):
    formula = Trees(random, MANY, most=8).formula(2)
    broken, whole = (display_formula(formula, None, Notation(columns=n)) for n in (columns, 0))
    assert re.sub(r"[\s×]", "", broken) == re.sub(r"\s", "", whole)
    assert all(len(line) <= columns or re.search("[0-9]{30}", line) for line in broken.splitlines())


@given(formulas(), notations)
def test_mathml_is_well_formed_and_names_stay_text(formula, notation):
    for line in MathML(notation, [formula]).equation(formula, None):
        for element in ElementTree.fromstring(math(line.row)).iter():
            assert element.tag.startswith("m")
            assert len(element) == {"msub": 2, "msup": 2, "munder": 2, "mfrac": 2}.get(element.tag, len(element))


@settings(max_examples=80)
@given(st.sets(st.text("aA1 _-–'`\\{}éΑАж′\u0301", min_size=1, max_size=3), min_size=20))
def test_different_names_get_different_ascii_latex(names):
    for spell in escape, math_name:
        assert len({spell(name) for name in names}) == len(names)
        assert all(spell(name).isascii() for name in names)


@needs("pdflatex")
@needs("pdftoppm")
def test_no_two_names_look_alike_on_paper(tmp_path):
    names = [*AWKWARD, "a", "o", "ο", "о", "K", "\u212a", "μ", "µ"]
    terms = [Formula(Term((bare(name),), mean=True)) for name in names]
    show = Latex(Notation(), terms)
    pages = [aligned(show.equation(term, None), "align*") for term in terms]
    assert not complaints(article(r"\pagestyle{empty}" + r"\newpage".join(pages)), tmp_path)
    crop = ["-r", "100", "-x", "300", "-y", "150", "-W", "250", "-H", "100", "-gray"]
    subprocess.run(["pdftoppm", *crop, "page.pdf", "name"], cwd=tmp_path, check=True)
    assert len({path.read_bytes() for path in tmp_path.glob("name-*")}) == len(names)


@needs("pdflatex")
def test_any_formula_compiles_and_fits(tmp_path):
    alphabets = "".join(map(chr, [*range(0x250), *range(0x370, 0x460), *range(0x1E00, 0x1F00), *range(0x2000, 0x20A0)]))
    parts = [rf"\noindent {escape(char * 2)} ${math_name(char * 2)}$" for char in alphabets]
    for seed in range(45):
        random = Random(seed)
        names = [random.sample(AWKWARD, 4), MANY, LONG + random.sample(AWKWARD, 3)][seed % 3]
        formula = Trees(random, names, most=9 if seed % 6 == 1 else 3).formula()
        style = random.choice([None, "subscript", "potential"])
        notation = Notation(style=style, continuous=seed % 5 == 0, expectations=seed % 4 == 0)
        parts.append(aligned(Latex(notation, [formula]).equation(formula, None), "align*"))
    assert not complaints(article("\n\n".join(parts)), tmp_path)


@needs("pdflatex")
def test_a_wide_fraction_overflows_only_when_breaking_is_off(tmp_path):
    chain = " ".join(f"P(V{i + 1} | V{i})" for i in range(16))
    ratio = parse(f"(sum_{{{', '.join(MANY)}}} {chain}) / (sum_{{V1}} {chain})")
    assert r"\frac{\begin{gathered}" in latex(parse(f"{chain} / ({chain})"))
    assert not complaints(article(rf"\[{latex(ratio)}\]"), tmp_path)
    assert "Overfull" in complaints(article(rf"\[{latex(ratio, Notation(width=0))}\]"), tmp_path)[0]


def test_proofs_give_rule_independence_and_graph():
    exchange = SideCondition(("Y",), ("X",), ("Z",), (), ("X",))
    lemma = Chain(parse("P(Y | do(X), Z)"), (Step("rule 2", (), parse("P(Y | X, Z)"), independence=exchange),))
    total = Step("probability", (), parse("sum_{Z} P(Y | do(X), Z) P(Z | do(X))"), law="total probability")
    use = Step("lemma", (0, 0), parse("sum_{Z} P(Y | X, Z) P(Z | do(X))"), lemma=0)
    chains, formula = (lemma, Chain(parse("P(Y | do(X))"), (total, use))), Formula(use.result)
    assert proof_text(chains, formula).splitlines() == [
        "Lemma 1",
        "P(y | do(x), z)",
        "  = P(y | x, z)   rule 2: Y ⊥ X | Z in G with the edges out of X cut",
        "",
        "Theorem",
        "P(y | do(x))",
        "  = Σ_z P(y | do(x), z) P(z | do(x))   total probability",
        "  = Σ_z P(y | x, z) P(z | do(x))       lemma 1",
    ]
    assert max(map(len, proof_text(chains, formula, Notation(columns=40)).splitlines())) <= 40
    assert r"\text{rule 2:}\;Y \perp X \mid Z\;\text{in}\;G_{\underline{X}}" in proof_latex(chains, formula)


def test_sympy_sums_to_the_front_door_value():
    weights = {cell: Random(str(cell)).randint(1, 9) for cell in product(range(2), range(3), range(2))}

    def mass(**at):
        return Fraction(sum(w for cell, w in weights.items() if all(cell["XMY".index(v)] == at[v] for v in at)))

    named = "sum_{M} P(M | X) Q1(M) where Q1(M) = sum_{X} P(Y | X, M) P(X)"
    truth = sum(
        mass(M=m, X=1) / mass(X=1) * mass(Y=0, X=x, M=m) / mass(X=x, M=m) * mass(X=x) / mass()
        for x, m in product(range(2), range(3))
    )
    for text in FRONT_DOOR, named:
        symbolic = to_sympy(parse_formula(text))
        sizes = {symbol: {"n_X": 2, "n_M": 3}[symbol.name] for symbol in symbolic.free_symbols if "n_" in symbol.name}
        for expr in symbolic.subs(sizes), to_sympy(parse_formula(text), {"X": 2, "M": range(3)}):
            expr = pickle.loads(pickle.dumps(expr)).subs({"x": 1, "y": 0}).doit()
            assert expr.subs({p: mass(**p.of, **p.given) / mass(**p.given) for p in expr.atoms(Probability)}) == truth


def test_sympy_sums_over_categories_without_capture():
    formula = parse_formula("Q1(X=x') where Q1(X) = sum_{X=x'} same(X=x', X=\"b\") P(X=x') P(Y | X)")
    assert str(to_sympy(formula, {"X": ["a", "b"]}).doit()) == 'P(X="b")*P(Y=y | X=x\')'
    assert str(to_sympy(parse_formula("sum_{Y} value(Y) P(Y)"), {"Y": [1, 5]}).doit()) == "P(Y=1) + 5*P(Y=5)"
    assert len(to_sympy(parse_formula("P(X, x)")).free_symbols) == 2


@pytest.mark.parametrize("name", ["X", "__import__('os')", "50% Größe", "E", "\\"])
def test_every_node_prints_and_pickles_in_sympy(name):
    text = """E[Y | do(@ ~ pi(Z))] / E[Y_{@=1, M_{@=0}} | Z=0.5] - 1/2 sum_{@} value(@) same(@, @="a")
        policy(@ ~ pi(Z)) policy(@=1 = g(Z)) P(Y | do(@))"""
    expr = to_sympy(parse_formula(text.replace("@", name_text(name))))
    assert name_text(name) in str(expr) and name_text(name) in sympy.pretty(expr, wrap_line=False)
    assert math_name(name) in sympy.latex(expr)
    assert pickle.loads(pickle.dumps(expr)) == expr


def test_sympy_refuses_to_unfold_an_exponential_formula():
    parts = "; ".join(f"Q{i + 1}(X) = Q{i}(X) + Q{i}(X=1)" for i in range(60))
    with pytest.raises(LimitError):
        to_sympy(parse_formula(f"Q60(X) where Q0(X) = P(X); {parts}"))


def test_a_difference_starts_beside_its_query_if_that_saves_a_line():
    query = parse("E[Y | do(X=1)] - E[Y | do(X=0)]")
    formula = parse_formula("sum_{Z} E[Y | X=1, Z] P(Z) - sum_{Z} E[Y | X=0, Z] P(Z)")
    assert display_formula(formula, query, Notation(columns=48)).count("\n") == 2
    formula = parse_formula("sum_{Z} E[Y | X=1, Z] P(Z) - sum_{Z, A, B} E[Y | X=0, Z, A, B] P(Z, A, B)")
    assert display_formula(formula, query, Notation(columns=60)).splitlines() == [
        "E[Y | do(X=1)] − E[Y | do(X=0)] = Σ_z E[Y | X=1, z] P(z)",
        "    − Σ_{z, a, b} E[Y | X=0, z, a, b] P(z, a, b)",
    ]


def test_a_fraction_in_a_fraction_keeps_its_size():
    assert latex(parse("(P(A) / P(B)) / P(C)")) == r"\frac{\dfrac{P(a)}{P(b)}}{P(c)}"


def test_a_reason_stays_on_the_page_of_its_line_and_a_first_step_with_the_start():
    step = Step("probability", (), parse("sum_{A, B} P(Y | A, B, X) P(A, B | X)"), law="total probability")
    proof = proof_latex([Chain(parse("P(Y | X)"), (step,))], Formula(step.result), Notation(width=200))
    first_step, reason = re.findall(r"\\\\\*\n(?=(.*))", proof)
    assert "=" in first_step and r"\sum" in first_step
    assert reason == r"&\qquad \qquad \text{by total probability}"


def test_a_symbol_may_be_a_greek_command_and_no_other_latex():
    assert latex(parse("P(X)"), Notation(symbols={"X": r"\alpha_1"})) == r"P({\alpha}_{1})"
    for symbol in r"\mathbf{Z}", "$Z$":
        with pytest.raises(DoalgError, match="not other LaTeX"):
            Notation(symbols={"X": symbol})


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("E(Y | do(X))", r"and E\[...\] for an expectation"),
        ("P[Y | do(X)]", r"P\(...\) for a probability"),
        ("P(Y | do X)", "stands in brackets"),
        ("P(Y | do(X) = 1)", "inside the brackets"),
        ("P(Y | do(X==1))", "One = gives"),
        ("P(Y | do(X > 1))", "one threshold on an outcome"),
        ("P(Y | Sex='male')", "double quotes"),
        ("E[Y^{X=1}]", "potential outcome"),
        ("P(Y ∣ X)", "keyboard"),
        ("P(Blood pressure | X)", 'quotes: "Blood pressure"'),
    ],
)
def test_a_slip_in_a_query_gets_its_mend(text, mend):
    with pytest.raises(DoalgError, match=mend):
        parse(text)
