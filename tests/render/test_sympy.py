"""Estimands in the hands of a sympy user: each operation keeps the value that an exact model gives."""

import pickle
from fractions import Fraction
from functools import cache
from math import exp, pi, sqrt

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Function, Interval, Lambda, Rational, Reals, Symbol, lambdify
from sympy.core.symbol import Str

import doalg
from doalg import symbolic
from doalg.errors import DoalgError
from doalg.expr.tree import Event, Formula, Policy, Sum, Term, Value, product
from doalg.render.symbolic import to_sympy
from doalg.symbolic import Category, Expectation, Probability

BACK_DOOR = "Z -> X -> Y; Z -> Y"
FRONT_DOOR = "X -> M -> Y; X <-> Y"
ATE = "E[Y | do(X=1)] - E[Y | do(X=0)]"
CASES = {
    "front door": (FRONT_DOOR, "P(Y | do(X))"),
    "front-door ATE": (FRONT_DOOR, ATE),
    "napkin": ("W -> Z -> X -> Y; W <-> X; W <-> Y", "P(Y | do(X))"),
    "ATE": ("X0 -> X -> Y; X0 -> Y; Range -> X; Range -> Y", ATE),
    "policy": (BACK_DOOR, "E[Y | do(X = g(Z))]"),
    "random policy": (BACK_DOOR, "P(Y | do(X ~ rho(Z)))"),
    "counterfactual": ("X -> M -> Y; X -> Y", "E[Y_{X=1, M_{X=0}}] - E[Y_{X=0}]"),
}
POLICIES = {"g": lambda z: 1 - z, "rho": lambda z: {0: Fraction(1 + z, 5), 1: Fraction(4 - z, 5)}}
RULES = {"g": lambda z: 1 - z, "rho": lambda x, z: (1 + z + x * (3 - 2 * z)) * Rational(1, 5)}
AT = {"x": 1, "y": 0, "z": 1}
OPERATIONS = {
    "nothing": lambda expr: expr,
    "doit": lambda expr: expr.doit(),
    "simplify": sympy.simplify,
    "expand": sympy.expand,
    "factor": sympy.factor,
    "cse": lambda expr: undone(*sympy.cse(expr, list=False)),
}


def undone(parts, expr):
    for symbol, part in reversed(parts):
        expr = expr.xreplace({symbol: part})
    return expr


@cache
def estimand_of(graph, query):
    return doalg.identify(graph, query).estimand


@cache
def world(case, seed):
    """The query's value in a random model, and that model's terms as functions."""
    graph, query = CASES[case]
    model = doalg.SCM.random(doalg.Graph(graph), seed, sizes=[2])
    value = cache(model.evaluate)

    def listed(values):
        return ", ".join(f"{var}={value}" for var, value in values.items())

    def condition(given):
        return f" | {listed(given)}" if given else ""

    terms = {
        "Probability": lambda of, given: value(f"P({listed(of)}{condition(given)})"),
        "Expectation": lambda of, given: value(f"E[{next(iter(of))}{condition(given)}]"),
    }
    query = query.replace("P(Y | do(X))", "P(Y=0 | do(X=1))").replace("P(Y |", "P(Y=0 |")
    return model.evaluate(query, policies={name: POLICIES[name] for name in POLICIES if f" {name}(" in query}), terms


def binary(expr):
    return expr.subs({symbol.name: AT.get(symbol.name, 2) for symbol in expr.free_symbols})


def written_out(expr):
    expr = binary(expr).doit()
    for name, rule in RULES.items():
        expr = expr.replace(Function(name), rule)
    return expr


def numbers(expr, terms):
    return {term: Rational(terms[type(term).__name__](term.of, term.given)) for term in expr.atoms(Probability)}


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("case", CASES)
def test_an_operation_keeps_the_value(case, operation):
    expr = OPERATIONS[operation](to_sympy(estimand_of(*CASES[case])))
    free = sorted(expr.free_symbols, key=str)
    flat = written_out(expr)
    for seed in range(2):
        truth, terms = world(case, seed)
        assert flat.subs(numbers(flat, terms)) == truth
        for cse in False, symbolic.cse:
            function = lambdify(free, expr, [terms, RULES, "math"], cse=cse)
            assert function(*(AT.get(symbol.name, 2) for symbol in free)) == truth


@pytest.mark.parametrize("modules", [None, "math", "mpmath", "sympy"])
@pytest.mark.parametrize("case", CASES)
def test_terms_are_arguments_of_lambdify(case, modules):
    flat = written_out(to_sympy(estimand_of(*CASES[case]), 2))
    truth, terms = world(case, 0)
    values = numbers(flat, terms)
    for cse in False, True:
        function = lambdify(list(values), flat, modules, cse=cse)
        assert float(function(*map(float, values.values()))) == pytest.approx(float(truth))


@pytest.mark.parametrize("case", CASES)
def test_a_derivative_is_the_limit_of_the_difference_quotient(case):
    expr = to_sympy(estimand_of(*CASES[case]))
    flat, step = written_out(expr), Symbol("step")
    values = numbers(flat, world(case, 0)[1])
    for term in sorted(values, key=str)[::2]:
        moved = flat.xreplace(values | {term: values[term] + step})
        slope = sympy.cancel((moved - flat.xreplace(values)) / step).subs(step, 0)
        for found in flat.diff(term), written_out(expr.subs(AT).diff(term)):
            assert found.xreplace(values) == slope


@pytest.mark.parametrize("name", ["z", "k"])
@pytest.mark.parametrize("domain", [None, 3, ["a", "b", "c"]])
def test_a_derivative_by_a_general_term_is_neither_lost_nor_captured(name, domain):
    expr, k = to_sympy(estimand_of(BACK_DOOR, ATE), {"Z": domain}), Symbol(name)
    value = Category("b") if isinstance(domain, list) else 1
    slope = expr.diff(Probability({"Z": k})).subs({k: value, "n_Z": 3}).doit()
    assert slope == Expectation("Y", {"Z": value, "X": 1}) - Expectation("Y", {"X": 0, "Z": value})
    assert expr.diff(Probability({"W": k})) == expr.diff(Probability({"Z": k}, do={"X": 1})) == 0


def test_subs_reaches_into_sums_and_captures_nothing():
    expr, z = to_sympy(estimand_of(BACK_DOOR, "E[Y | do(X)]"), 2), Symbol("z")
    half = expr.subs(Probability({"Z": z}), Rational(1, 2))
    means = [Expectation("Y", {"X": z, "Z": value}) for value in (0, 1)]
    assert half.subs("x", z).doit() == sum(means) / 2
    assert expr.subs("x", 1.0) == expr.subs(Symbol("x"), 1) != expr.subs("x", 0)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("domains", [None, ["a", 1.5], Reals])
def test_an_expression_prints_and_comes_back(case, domains):
    expr = to_sympy(estimand_of(*CASES[case]), domains)
    names = vars(sympy) | vars(symbolic) | {"Str": Str}
    assert eval(sympy.srepr(expr), names) == pickle.loads(pickle.dumps(expr)) == expr
    assert len({expr, to_sympy(estimand_of(*CASES[case]), domains)}) == 1
    for term in expr.atoms(Probability):
        assert sympy.latex(term) in sympy.latex(expr)
        assert str(term) in sympy.pretty(expr, wrap_line=False)


def test_twenty_long_names_stay_one_sum():
    names = [f"Baseline measurement {i} (mmol/l)" for i in range(20)]
    expr = to_sympy(estimand_of("X -> Y; " + "; ".join(f'"{n}" -> X; "{n}" -> Y' for n in names), ATE))
    counts = sorted(expr.free_symbols, key=str)
    sizes = [2] * 3 + [1] * 17
    terms = {"Probability": lambda of, given: Fraction(1, 8), "Expectation": lambda of, given: sum(given.values())}
    assert len(counts) == 20
    assert lambdify(counts, expr, [terms])(*sizes) == 1
    assert expr.subs({count.name: 2 for count in counts}).doit().has(sympy.Sum)


def normal(x, mean, sd=1):
    return sympy.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * sympy.sqrt(2 * sympy.pi))


def gaussian(expr):
    """Z ~ N(1, 1) and Y = 2X + 3Z + N(0, 1)."""

    def law(term):
        if "Z" in term.of:
            return normal(term.of["Z"], 1)
        mean = 2 * term.given["X"] + 3 * term.given["Z"]
        return mean if isinstance(term, Expectation) else normal(term.of["Y"], mean)

    return expr.xreplace({term: law(term) for term in expr.atoms(Probability)})


def test_an_integral_gives_the_gaussian_mean_and_its_slope():
    expr, x = to_sympy(estimand_of(BACK_DOOR, "E[Y | do(X)]"), {"Z": Reals}), Symbol("x")
    assert isinstance(expr, sympy.Integral) and expr.doit() == expr
    assert sympy.simplify(gaussian(expr).doit()) == 2 * x + 3
    assert sympy.simplify(gaussian(expr.diff(x)).doit()) == 2


@pytest.mark.parametrize("modules", ["scipy", "mpmath"])
def test_an_integral_gives_the_gaussian_density(modules):
    expr = to_sympy(estimand_of(BACK_DOOR, "P(Y | do(X))"), Reals)
    density = lambdify(sympy.symbols("x y"), gaussian(expr), modules)
    assert float(density(1, 4)) == pytest.approx(exp(-1 / 20) / sqrt(20 * pi))


@pytest.mark.parametrize(
    "formula",
    [
        estimand_of(BACK_DOOR, "E[Y | do(X = g(Z))]"),
        doalg.Estimand.from_text("sum_{X} sum_{Z} policy(X=x = g(Z)) E[Y | X, Z] P(Z)"),
    ],
)
def test_a_deterministic_policy_is_a_point_mass(formula):
    z = Symbol("z")
    expr = gaussian(to_sympy(formula, Reals)).subs(Function("g"), Lambda(z, z**2))
    assert lambdify([], expr, "scipy")() == pytest.approx(2 * 2 + 3)


def test_an_index_that_was_renamed_for_a_point_mass_captures_no_outer_one():
    text = "sum_{Z=z'} sum_{X} value(Z) value(X) sum_{Z} policy(X=x = g(Z)) value(Z=z')"
    expr = doalg.Estimand.from_text(text).sympy({"X": Reals, "Z": 2})
    # With z = 1, that is (0 + 1) (g(0) + g(1)).
    assert expr.subs("z", 1).doit() == Function("g")(0) + Function("g")(1)


def test_a_point_mass_at_the_end_of_an_interval_counts_whole():
    formula = doalg.Estimand.from_text("sum_{X} value(X) sum_{Z} same(X, X=1) P(Z)")
    expr = to_sympy(formula, {"X": Interval(0, 1), "Z": 1})
    assert expr.doit() == Probability({"Z": 0})


def test_a_derivative_under_an_integral_is_the_functional_one():
    expr, z = to_sympy(estimand_of(BACK_DOOR, ATE), {"Z": Reals}), Symbol("z")
    assert expr.diff(Probability({"Z": z})) == Expectation("Y", {"X": 1, "Z": z}) - Expectation("Y", {"X": 0, "Z": z})
    assert expr.diff(Expectation("Y", {"X": 0, "Z": 3})) == -Probability({"Z": 3})


@pytest.mark.parametrize(
    ("domain", "total"),
    [(3, 3), (range(2, 5), 9), (range(1, 6, 2), 9), (sympy.FiniteSet(1, 5), 6), ([Fraction(1, 3), 1, 1.0], "4/3")],
)
def test_domains(domain, total):
    assert to_sympy(doalg.Estimand.from_text("sum_{Y} value(Y)"), {"Y": domain}).doit() == Rational(total)


def test_counts_run_to_infinity():
    expr, y = to_sympy(doalg.Estimand.from_text("sum_{Y} value(Y) P(Y)"), sympy.Naturals), Symbol("y")
    assert expr.subs(Probability({"Y": y}), 2**-y).doit() == 2


@pytest.mark.parametrize(
    "domain", [0, "ab", [], 2.5, sympy.Integer(0), sympy.oo, sympy.Rationals, sympy.EmptySet, [float("nan")], [None]]
)
def test_a_domain_that_means_nothing_is_refused(domain):
    with pytest.raises(DoalgError, match=r"domain of Z|finite number"):
        to_sympy(estimand_of(BACK_DOOR, ATE), {"Z": domain})


def test_lambdify_refuses_a_term_that_its_functions_would_not_see_whole():
    for text in "P(Y_{X=1}=1)", "P(Y=1 | do(X ~ pi(Z)))", "P(Y=1, Y=0)":
        with pytest.raises(DoalgError, match="Make it an argument"):
            lambdify([], to_sympy(doalg.Estimand.from_text(text)))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.sampled_from(["1/0", "x+1/0", "lambda", "eval", "range", "Probability", "x²", "a'b", "\n"]) | st.text(min_size=1)
)
def test_lambdify_never_runs_a_name(name):
    event = Event(name, name)
    formula = Formula(Sum((event,), product([Term((event,)), Policy(name, event, (), True)])))
    seen = []
    terms = {"Probability": lambda of, given: seen.append(of) or 1}
    for domain, values in (None, [0, 1]), ([name, "1/0 "], [name, "1/0 "]):
        expr = to_sympy(formula, {name: domain})
        (rule,) = (call.name for call in expr.atoms(sympy.core.function.AppliedUndef))
        assert all(word.isidentifier() for word in [rule, *map(str, expr.atoms(Symbol))])
        counts = list(expr.free_symbols)
        assert lambdify(counts, expr, [terms, {rule: lambda value: 3}, "math"])(*[2] * len(counts)) == 6
        assert seen[-2:] == [{name: value} for value in values]


def test_an_inner_sum_may_bind_the_same_symbol_again():
    x = Event("X", "x")
    formula = Formula(Sum((x,), product([Value(x), Sum((x,), Value(x))])))
    assert to_sympy(formula, [2, 5]).doit() == (2 + 5) ** 2
