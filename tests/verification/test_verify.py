import json
import pickle

import jsonschema
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from strategies import graphs, roles
from truth import equal_in_models

from doalg import DoalgError, Graph, Notation, identify, parse, verify
from doalg.expr.walk import shape
from doalg.shells.batch import answer
from doalg.shells.schema import schema

NAPKIN = "W -> Z -> X -> Y; W <-> X; W <-> Y"
FRONT = "X -> M -> Y; X <-> Y"
BACK = "Z -> X -> Y; Z -> Y"
ADJUSTED = "sum_{Z} P(Y | X, Z) P(Z)"
ROUNDABOUT = f"(1 + {ADJUSTED}) (1 + P(X)) - 1 - P(X) - P(X) {ADJUSTED}"


def assert_refutes(verdict):
    assert (verdict.status, bool(verdict)) == ("refuted", False)
    values = tuple(
        verdict.model.evaluate(side, verdict.at, verdict.policies) for side in (verdict.query, verdict.formula)
    )
    assert values == verdict.values
    assert values[0] != values[1]


@pytest.mark.parametrize(
    ("graph", "claim"),
    [
        (NAPKIN, "P(y | do(x)) = P(y | x)"),
        (FRONT, "P(y | do(x)) = Σ_m P(m | x) P(y | x, m) P(x)"),
        (FRONT, "P(y | do(x)) = Σ_m P(m | x) Σ_x′ P(y | x, m) P(x′)"),
        (BACK, "P(y | do(x)) = P(y | x, z)"),
        (BACK, "P(y_x | x') = P(y | x)"),
        (BACK, "P(y | do(X ~ pi(Z))) = sum_{x, z} pi(x | z) P(y | x) P(z)"),
        (BACK, 'P(Y="high" | do(X=0.5)) = P(Y="high" | X=0.5)'),
    ],
)
def test_refuted_by_a_model_that_runs(graph, claim):
    verdict = verify(graph, claim)
    assert_refutes(verdict)
    assert verdict.model.graph == Graph(graph)
    assert str(pickle.loads(pickle.dumps(verdict))) == str(verdict)


def test_what_holds_only_for_binary_variables_is_refuted_with_a_note():
    verdict = verify("X -> Y", "E[Y | do(X)] = P(Y=1 | X)")
    assert_refutes(verdict)
    assert "binary" in str(verdict)


def test_a_faint_error_on_a_large_graph():
    chain = "; ".join(f"V{i} -> V{i + 1}" for i in range(300))
    assert_refutes(verify(f"X <- V0; {chain}; V300 -> Y; X -> Y", "P(y | do(x)) = P(y | x)"))
    clique = [f"Z{i}" for i in range(9)]
    dense = "; ".join(
        [f"{{{' '.join(clique)}}} -> {{X Y}}", *(f"{a} <-> {b}" for a in clique for b in clique if a < b)]
    )
    names = ", ".join(clique)
    assert_refutes(verify(dense, f"P(Y | do(X)) = sum_{{{names}}} P(Y | X, {names}) P({names} | X)"))


def test_agreement_is_not_called_a_proof():
    verdict = verify(BACK, f"P(Y | do(X)) = {ROUNDABOUT}")
    assert (verdict.status, verdict.proof, verdict.trials) == ("agrees", None, 20)
    assert "not a proof" in str(verdict)


@pytest.mark.parametrize(
    ("graph", "data", "claim", "lacking"),
    [
        (BACK, None, ADJUSTED, []),
        (BACK + "; Z [latent]", None, ADJUSTED, ["P(Y | X, Z)", "P(Z)"]),
        (BACK, ["P(Z)", "P(X, Y)"], ADJUSTED, ["P(Y | X, Z)"]),
        (FRONT, None, "sum_{M} P(Y | do(M)) P(M | X)", ["P(Y | do(M))"]),
    ],
)
def test_right_but_not_in_the_data(graph, data, claim, lacking):
    verdict = verify(graph, "P(Y | do(X))", claim, data=data)
    assert (verdict.status, verdict.unavailable) == ("proved", tuple(map(parse, lacking)))
    assert ("do not give" in str(verdict)) == bool(lacking)


@given(graphs(most=5), st.data())
def test_adjustment_claims_get_the_true_verdict(graph, data):
    (x, *_), (y, *_), conditions = data.draw(roles(graph))
    names = ", ".join(conditions)
    formula = f"sum_{{{names}}} P({y} | {x}, {names}) P({names})" if names else f"P({y} | {x})"
    verdict = verify(graph, f"P({y} | do({x})) = {formula}")
    assert bool(verdict) == equal_in_models(graph, f"P({y} | do({x}))", formula, seed=99)
    if not verdict:
        assert_refutes(verdict)


@pytest.mark.parametrize(
    "draft",
    [
        r"P(y \mid \mathrm{do}(x)) = \sum_z P(y \mid x, z) P(z)",
        r"$$P(y|\hat{x}) = \sum_zP(y|x,z)\cdot P(z).$$",
        r"\[ \Pr\left(Y = y \,\middle|\, \operatorname{do}(X = x)\right) = "
        r"\sum\limits_{z \in \mathcal{Z}} \Pr[y|x,z]\Pr[z] \]",
        "\\begin{align*} % back door\n p(y \\vert \\text{do}(x)) &= "
        "\\sum_{\\mathbf{z}} p(y|x,z) \\\\\n &\\times p(z), \\label{eq:a} \\end{align*}",
        r"\mathbb{P}\{y \mid {\rm do}(x)\} = \int f(y \mid x, z) f(z) \, dz",
        r"P(y | do(x)) = \mathbb{E}_Z\big[P(y | x, Z)\big]",
        "P(y ∣ do(x)) = ∑_z P(y ∣ x, z) · P(z)",
        "P(y | do(x)) = sum_z P(y | x, z) P(z)",
    ],
)  # fmt: skip
def test_spellings_of_one_claim(draft):
    verdict = verify(BACK, draft)
    assert (verdict.query, shape(verdict.formula.formula)) == (parse("P(Y | do(X))"), shape(parse(ADJUSTED)))


@pytest.mark.parametrize(
    ("draft", "meaning"),
    [
        (r"\frac{P(x, y)}{P(x)} P(z_1)", "(P(X, Y) / P(X)) P(Z1)"),
        (r"\frac{1}{2} P(z_{1}) - P(x^\prime, \text{Blood pressure})", '1/2 P(Z1) - P(X=x\', "Blood pressure")'),
        (r"P(y | X = t) P(t) P(x_0) P(x^*)", "P(Y | X=t) P(X=t) P(X=x_0) P(X=x_star)"),
        (r"P(Y = \text{high} \mid X = -1)", 'P(Y="high" | X=-1)'),
        (r"E[Y^{x=1} - Y(0)] + E(Y_1) + P(y_x)", "E[Y_{X=1}] - E[Y_{X=0}] + E[Y_{X=1}] + P(Y_{X})"),
        (r"1/2 P(y | x) - \frac34 P(y)", "1/2 P(Y | X) - 3/4 P(Y)"),
        (r"P_x(y) P_{X=1}(y \mid z_1)", "P(Y | do(X)) P(Y | do(X=1), Z1)"),
        (r"P(Y(t) = y) P(y | X = t) P(Y = \text{y})", 'P(Y_{X=t}) P(Y | X=t) P(Y="y")'),
        (r"\sum_y y \, P(y | x)", "sum_{Y} value(Y) P(Y | X)"),
    ],
)
def test_symbols_are_matched_to_nodes(draft, meaning):
    graph = 'X [exposure]; Z1 -> X -> Y <- "Blood pressure"'
    assert verify(graph, "P(y)", draft).formula.formula == parse(meaning)


@pytest.mark.parametrize(
    ("graph", "claim", "words"),
    [
        ("X -> Y <- x", "P(y | do(x)) = P(y | x)", "X or x"),
        (BACK, "P(y | do(X=z)) = P(y | z)", "X or Z"),
        ("Age -> Y", "P(y | do(agee)) = P(y)", "Did you mean Age"),
        (BACK, r"P(y | do(x)) = \prod_z P(z)", "A product runs over periods"),
        (BACK, r"P(y | do(x)) = \sum_z P(x, y, z) / P(x, z) P(z)", r"Write \(a / b\) c"),
        (BACK, r"P(y | do(x)) = \sum_z P(y | x, z) p_Z(z)", "read as an action"),
        (BACK, "E[Y | do(x)] = E[E[Y | x, z]]", "E_Z"),
        (BACK, r"P(y | do(x)) = \sum_{z \in \{1, 2\}} P(y | x, z) P(z)", "all of a variable's values"),
        (BACK, r"E[Y(1, Z(0))] = \sum_z E[Y | X=1, z] P(z)", "needs just one node marked"),
        (BACK, "P(y | do(x))", "one equation"),
        (BACK, "P(y | do(x)) = P(y | x) = P(y)", "one equation"),
        (BACK, r"P(y | do(x)) = \int P(y | x, z) P(z)", "dz"),
        (BACK, "P(y | do(x)) = P(y | x", "closing bracket"),
        (BACK, "P(Z | X=0, Y=0, Y_{X=0}=1) = P(Z)", "impossible"),
    ],
)
def test_refusals(graph, claim, words):
    with pytest.raises(DoalgError, match=words):
        verify(graph, claim)


@pytest.mark.parametrize(
    "names",
    [
        ("x", '"low dose"', '"my age"'),
        ('"blood pressure"', '"low dose"', '"my age"'),
        ("X", '"a-b"', '"1"'),
        ("x", '"y_"', "größe"),
        ("do", "Y", "Z"),
        ("X", "do", "Z"),
        ("X", "Y", "do"),
    ],
)
@pytest.mark.parametrize("query", ["P({y} | do({x}))", "P({y} | do({x}), {z})", "E[{y} | do({x}=1)]"])
def test_reads_potential_outcomes_of_awkward_names(names, query):
    x, y, z = names
    graph = f"{z} -> {x} -> {y}; {z} -> {y}; {x} [exposure]"
    found, style = identify(graph, query.format(x=x, y=y, z=z)), Notation(style="potential")
    for shown in found.display(style), found.latex(style):
        assert verify(graph, shown), shown


def test_a_refutation_points_at_a_forgotten_sum():
    assert "leaves Z=z free" in str(verify(BACK, "P(y | do(x)) = P(y | x, z) P(z)"))


NAMES = ["Blood pressure", "BMI_baseline", "Größe", "50% dose", "X1", "α", "P", "do", "a.b", "Z"]


@given(
    graphs(latent=False),
    st.data(),
    st.permutations(NAMES),
    st.sampled_from([{}, {"style": "subscript"}, {"style": "potential"}, {"expectations": True}, {"continuous": True}]),
)
@settings(max_examples=50)
def test_reads_its_own_output(graph, data, names, options):
    text = graph.text()
    query = "P({1} | do({0}){2})".format(*(", ".join(["", *r][i < 2 :]) for i, r in enumerate(data.draw(roles(graph)))))
    for node, name in zip(graph.nodes, names, strict=False):
        text, query = (each.replace(node, f'"{name}"') for each in (text, query))
    found = identify(text, query)
    assume(found.status == "identified")
    for shown in (found.display(notation := Notation(**options)), found.latex(notation)):
        assert verify(text, shown), shown
    assert verify(text, found.latex()).status == "proved"


@given(st.lists(st.sampled_from([*"xyzX()[]{}_^|,=+-/'1\"\\~ ", "P(", "E[", "do(", r"\sum_", r"\frac", "∫", "dz"])))
@settings(max_examples=300)
def test_only_our_errors_come_out(pieces):
    try:
        verdict = verify(BACK, "P(y | do(x)) = " + "".join(pieces))
    except DoalgError:
        return
    assert verdict.status == "refuted"


@pytest.mark.parametrize(
    ("formula", "status"),
    [(ADJUSTED, 0), ("P(Y | X)", 1), ("P(W)", 2), (ROUNDABOUT, 3)],
)
def test_command_and_batch(cli, formula, status):
    claim = f"P(Y | do(X)) = {formula}"
    assert cli("verify", BACK, claim, "--proof")[0] == status
    reply = json.loads(answer(json.dumps({"op": "verify", "graph": BACK, "claim": claim, "proof": True}).encode()))
    jsonschema.validate(reply, schema())
    assert reply["status"] == ["proved", "refuted", "error", "agrees"][status]


def test_a_mean_over_the_law_of_a_potential_outcome_is_read():
    claim = "E_{m ~ P(M(X=0) = m)} [E[Y(X=1, M=m)]] = sum_m E[Y | X=1, m] P(m | X=0)"
    assert verify("X -> M -> Y; X -> Y", claim).status == "proved"
