"""Forged proofs. Each has one flaw, so that one check of the kernel, and no other, stands in its way."""

from dataclasses import replace
from typing import NamedTuple

from truth import as_formula

from doalg import Graph, parse
from doalg.api.graph import as_diagram
from doalg.calculus import kernel
from doalg.calculus.proof import Chain, SideCondition, Step, Use
from doalg.calculus.world_laws import WORLD_LAWS
from doalg.expr.tree import (
    ONE,
    ZERO,
    Add,
    Bridge,
    Definition,
    Event,
    Formula,
    Policy,
    Product,
    Ratio,
    Sum,
    Term,
    Value,
    add,
    negated,
)
from doalg.expr.walk import free_symbols
from doalg.problem import ALL_EXPERIMENTS, Problem, Sources
from doalg.syntax.hypothesis_text import parse_hypotheses

CHAIN, BOW, APART = Graph("Z -> X -> Y; W"), Graph("X -> Y; X <-> Y"), Graph("W; X; Y; Z")
EFFECT = "P(Y | do(X))"


class Forgery(NamedTuple):
    graph: Graph
    query: object
    formula: Formula
    chains: tuple
    # The data, in a list; without one, only the equality is claimed.
    data: list | None = None
    assumptions: tuple = ()

    def check(self):
        if self.data is None:
            problem = Problem(as_diagram(self.graph), self.query, assumptions=self.assumptions)
            kernel.check_equality(problem, self.formula, self.chains)
        else:
            (data,) = self.data
            sources = ALL_EXPERIMENTS if isinstance(data, str) else Sources(data or ())
            kernel.check(Problem(as_diagram(self.graph), self.query, sources), self.formula, self.chains)


def line(source):
    return as_formula(source).formula


def events(source):
    if isinstance(source, tuple):
        return source
    return parse(f"P({source})").of if source else ()


def part(name, params, body):
    return Definition(name, events(params), line(body))


def step(law, *args, to, at=(), backwards=False):
    rule = "counterfactual" if law in WORLD_LAWS else "probability"
    return Step(rule, at, line(to), law, tuple(map(events, args)), backwards=backwards)


def cite(number, values="", *, to, at=(), backwards=False):
    return Step("lemma", at, line(to), args=(events(values),), lemma=number, backwards=backwards)


def proof(start, *steps, graph=CHAIN, where=(), lemmas=()):
    chain = Chain(line(start), steps)
    extra = tuple(free_symbols(chain.end).keys() - free_symbols(chain.start).keys())
    return Forgery(graph, chain.start, Formula(chain.end, tuple(where), (), extra), (*lemmas, chain))


def law(start, name, *args, to, graph=CHAIN, where=(), **options):
    return proof(start, step(name, *args, to=to, **options), graph=graph, where=where)


def rule(number, before, after, independence, graph=APART, start=None):
    """`independence` is its five sets, between slashes."""
    sets = SideCondition(*(tuple(names.strip()) for names in independence.split("/")))
    move = Step(f"rule {number}", (), line(after), before=line(before), after=line(after), independence=sets)
    return proof(start or before, move, graph=graph)


def given(term, *sources, graph=CHAIN, where=()):
    """The claim that the sources, or else the observed law, give the term."""
    data = sources[0] if sources == ("all experiments",) else tuple(map(line, sources)) or None
    return proof(term, graph=graph, where=where)._replace(data=[data])


def claiming(forgery, **fields):
    return forgery._replace(formula=replace(forgery.formula, **fields))


NOTHING = "(P(X=0) - P(X=0))"
# Q - Q is 0 only if Q has a value. Here it has none, and cancels to 1 on one side and to 0 on the other.
_ZERO_OVER_ZERO = (
    step("cancel", to="Q() - Q()", backwards=True),
    step("definition", at=(0,), to=f"{NOTHING} / {NOTHING} - Q()"),
    step("cancel", at=(0,), to="1 - Q()"),
    step("definition", at=(1, 1), to=f"1 - {NOTHING} / {NOTHING}"),
    step("cancel", at=(1, 1, 0), to=f"1 - 0 / {NOTHING}"),
    step("cancel", at=(1, 1), to="1 + 0"),
    step("cancel", to="1"),
)
_HIDDEN = [part("R", "", f"{NOTHING} / {NOTHING}"), part("Q", "", "2 R()")]
_UNDO = Chain(line(f"{NOTHING} / {NOTHING}"), (step("cancel", to="1"),))
_OPEN = "P(X_{X=x'}=x, W | Y_{X=x}=1, Y_{X=x'}=0)"
_SAME, _CLASH = "same(X=x, X=x')", "Y_{X=x'}=1, Y_{X=x'}=0"


def _vanishing(start, end, at):
    """A true lemma, between two ways to write 0."""
    return Chain(
        line(start), (step("implication", "Y_{X=x'}=0", to="0"), step("cancel", at=at, to=end, backwards=True))
    )


DIVISIONS_BY_ZERO = {
    "0/0 inside a named part": proof("0", *_ZERO_OVER_ZERO, where=[part("Q", "", f"{NOTHING} / {NOTHING}")]),
    "0/0 two named parts down": law("0", "cancel", to="Q() - Q()", backwards=True, where=_HIDDEN),
    "a named 0 as a divisor": law("1", "cancel", to="Q() / Q()", backwards=True, where=[part("Q", "", NOTHING)]),
    "a named 0 that swallows 1/0": proof(
        "0",
        step("definition", at=(0,), to="Q() (1 / Q())", backwards=True),
        step("cancel", to="1"),
        where=[part("Q", "", "0")],
    ),
    "0/0 beside the place": law("0", "cancel", at=(0,), to=f"{NOTHING} (1 / {NOTHING})", backwards=True),
    "0/0 from a lemma": proof("1", cite(0, to=_UNDO.start, backwards=True), lemmas=[_UNDO]),
    "0/0 from a lemma that calls itself a definition": proof(
        "1", cite(0, to=_UNDO.start, backwards=True)._replace(law="definition"), lemmas=[_UNDO]
    ),
    "0/0 inside a lemma": proof(
        "1", cite(0, to=_UNDO.start), lemmas=[Chain(ONE, (step("cancel", to=_UNDO.start, backwards=True),))]
    ),
    **{
        f"a divisor that is {what}": law("1", "cancel", to=f"({divisor}) / ({divisor})", backwards=True)
        for what, divisor in {
            "a difference": "P(X) - P(Y)",
            "a sum of differences": "sum_{X} (P(X | Z) - P(X))",
            "a mean": "E[Y]",
            "a value": "value(Y)",
            "an indicator": "same(X=x, X=0)",
            "a policy": "policy(X=x = g(Z))",
            "a probability under a policy": "P(X | do(X = g(Z)))",
            "an impossible counterfactual": "P(Y_{X=0}=1, X=0, Y=0)",
            "a variable twice": "P(X=0, X=1)",
            "an outcome that is set": "P(X=0 | do(X=1))",
            "a ratio with a mean above": "E[Y] / P(X)",
        }.items()
    },
    **{
        f"a condition that is {what}": law("1", "sum out", "W", to=f"sum_{{W}} P(W | {condition})", backwards=True)
        for what, condition in {
            "a variable twice": "X=0, X=1",
            "set otherwise": "do(X=0), X=1",
            "an impossible counterfactual": "X_{X=0}=1",
            "against a policy": "do(X = g()), X=1",
        }.items()
    },
    "an indicator that makes a condition impossible": law(
        _OPEN, "implication", "X_{X=x'}=x", to="same(X=x, X=x') P(W | Y_{X=x'}=1, Y_{X=x'}=0)"
    ),
    "1 by way of that condition": proof(
        _OPEN,
        step("implication", "X_{X=x'}=x", to=f"{_SAME} P(W | {_CLASH})"),
        step("conditioning", _CLASH, at=(1,), to=f"{_SAME} (P(W, {_CLASH}) / P({_CLASH}))"),
        cite(0, at=(1, 0), to=f"{_SAME} ({NOTHING} / P({_CLASH}))"),
        cite(1, at=(1, 1), to=f"{_SAME} ({NOTHING} / ({_SAME} {NOTHING}))"),
        step("cancel", to="1"),
        lemmas=[_vanishing(f"P(W, {_CLASH})", NOTHING, ()), _vanishing(f"P({_CLASH})", f"{_SAME} {NOTHING}", (1,))],
    ),
    "an indicator that lets two conditions meet": law(
        "P(X_{X=0}=x, W | Y_{X=x}=1, Y_{X=x'}=0)",
        "implication",
        "X_{X=0}=x",
        to="same(X=x, X=0) P(W | Y_{X=0}=1, Y_{X=x'}=0)",
    ),
    "a policy that reads its own effect": law("1", "sum out", "Y", to="sum_{Y} P(Y | do(X = g(Y)))", backwards=True),
    "a written 0/0": law(Ratio(ZERO, ZERO), "cancel", to="1"),
    "a chain rule through a variable twice": law(
        "P(X=0, X=1, Y)", "chain rule", "X=0, X=1", "Y", to="P(Y | X=0, X=1) P(X=0, X=1)"
    ),
    "division by the term's own variable": law("P(X=0)", "division", "X=1", to="P(X=1, X=0) / P(X=1 | X=0)"),
}

_SELF = Chain(line(EFFECT), (cite(0, to="P(Y | X)"),))
_MARGIN = Chain(line("P(Y)"), (step("total probability", "X, Y", to="sum_{X} P(X, Y)"),))
_X, _Y = events("X, Y")

PROOFS = {
    "no chain": proof("P(Y)")._replace(chains=()),
    "another start": proof("P(Y | X)", graph=BOW)._replace(query=line(EFFECT)),
    "another end": claiming(proof(EFFECT, graph=BOW), formula=line("P(Y | X)")),
    "an arbitrary symbol not declared": claiming(rule(1, "P(Y)", "P(Y | W)", "Y/W///"), any_value=()),
    "a free symbol that the query lacks": claiming(proof("P(Y)"), free=(_X,)),
    "the query's symbol called arbitrary": claiming(proof("P(Y)"), any_value=(_Y,)),
    "another result": law("P(X) P(Y) / P(X)", "cancel", to="P(X)"),
    "no such rule": law("P(Y)", "it is obvious", to="P(Y)"),
    "a place before the first": law("P(X) + P(Y) / P(Y)", "cancel", at=(-1,), to="P(X) + 1"),
    "a place after the last": law("P(X) + P(Y) / P(Y)", "cancel", at=(2,), to="P(X) + 1"),
    "a lemma that cites itself": proof(EFFECT, cite(0, to="P(Y | X)"), graph=BOW, lemmas=[_SELF]),
    "a lemma counted from the end": proof("P(Y)", cite(-1, to=_MARGIN.end), lemmas=[_MARGIN]),
    "a lemma about another term": proof("P(Y | Z)", cite(0, to=_MARGIN.end), lemmas=[_MARGIN]),
    "a lemma at another value": proof("P(Y=1)", cite(0, "Y=1", to="sum_{X} P(X, Y=0)"), lemmas=[_MARGIN]),
    "a variable that the graph lacks": law("P(Y)", "total probability", "V, Y", to="sum_{V} P(V, Y)"),
    "a sum over a variable that the graph lacks": proof("sum_{V} P(Y)"),
    "P* taken for P": law(line("P(Y_{X=0})")._replace(star=True), "single world", to="P(Y | do(X=0))"),
    "two actions on one variable": law("1", "sum out", "Y", to="sum_{Y} P(Y | do(X=0, X=1))", backwards=True),
    "two subscripts on one variable": law(
        "P(Y_{X=1})",
        "exclusion",
        (_Y.within(events("X=0, X=1")),),
        "",
        to=line("P(Y)")._replace(of=(_Y.within(events("X=0, X=1")),)),
    ),
    "a name defined twice": proof("Q()", where=[part("Q", "", "P(X=0)"), part("Q", "", "P(X=1)")]),
    "a part that uses itself": proof("P(Y)", where=[part("Q", "", "1 + Q()")]),
    "a part that hides a symbol from its sum": proof(
        "sum_{X} Q()",
        step("definition", at=(0,), to="sum_{X} P(X)"),
        step("sum out", "X", to="1"),
        where=[part("Q", "", "P(X)")],
    ),
    "an argument of another variable": law("Q(Y)", "definition", to="P(Y)", where=[part("Q", "X", "P(X)")]),
    "a term unfolded": law("P(Y)", "definition", to="P(Y)"),
}

RULES = {
    "an open path": rule(2, EFFECT, "P(Y | X)", "Y/X///X", BOW),
    "a path through a latent node": rule(2, EFFECT, "P(Y | X)", "Y/X///X", Graph("U -> {X Y}; U [latent]")),
    "rule 3 on an ancestor of a condition": rule(3, "P(Y | do(X), W)", "P(Y | W)", "Y/X/W//", Graph("X -> W; X <-> Y")),
    "another independence": rule(1, "P(Y | X)", "P(Y)", "Y/W///"),
    "a rule for another term": rule(1, "P(Y | W)", "P(Y)", "Y/W///", CHAIN, start="P(Y | X)"),
    "a counterfactual before": rule(1, "P(Y | W_{X=0})", "P(Y)", "Y/W///"),
    "a counterfactual after": rule(1, "P(Y)", "P(Y | W_{W=0}=1)", "Y/W///"),
    "another outcome": rule(1, "P(Y=0 | X)", "P(Y=1)", "Y/X///"),
    "rule 1 that changes an action": rule(1, "P(Y | do(X=0), W)", "P(Y | do(X=1))", "Y/W/X/X/", CHAIN),
    "rule 1 that changes a condition": rule(1, "P(Y | X=0, W)", "P(Y | Z=1)", "Y/XW///"),
    "rule 2 that changes an action": rule(2, "P(Y | do(X=0, W))", "P(Y | do(Z), X=0, W)", "Y/XW/Z/Z/XW"),
    "rule 2 that changes a value": rule(2, "P(Y | do(X=0))", "P(Y | X=1)", "Y/X///X", CHAIN),
    "rule 3 that changes an action": rule(3, "P(Y | do(Z, W))", "P(Y | do(X))", "Y/ZW/X/XZW/", CHAIN),
    "rule 3 that drops a condition": rule(3, "P(Y | do(W), X)", "P(Y)", "Y/W//W/", CHAIN),
}

_TOTAL = "total probability"
_TWICE = Sum((_X, _X), line("P(X, X_{Z=0}, Y)"))

LAWS = {
    "a law of terms on a product": law("P(X) P(Y)", "conditioning", "X", to="P(X)"),
    "two lists for one": law("P(Y | X)", "conditioning", "X", "Z", to="P(Y, X) / P(X)"),
    "an empty list": law("sum_{X} P(X)", "sum out", "", to="sum_{X} P(X)"),
    "an empty block": law("P(Y)", "chain rule", "", "Y", to=Product((line("P(Y)"), Term(())))),
    "an outcome twice in the blocks": law("P(Y)", _TOTAL, "Y, Y", to="P(Y, Y)"),
    "blocks without the outcome": law("P(Y)", _TOTAL, "X", to="sum_{X} P(X)"),
    "a mean that is not last": law("E[Y]", _TOTAL, "Y", "X", to="sum_{X} P(X | Y) E[Y]"),
    "a sum over a literal": law("P(Y)", _TOTAL, "X=0, Y", to=Sum(events("X=0"), line("P(X=0, Y)"))),
    "one symbol for two sums": law("P(Y)", _TOTAL, "X, X_{Z=0}, Y", to=_TWICE),
    "a sum that captures": law("P(Y | X)", _TOTAL, "X, Y", to="sum_{X} P(X, Y | X)"),
    "a subscript summed too late": law("P(Y)", _TOTAL, "X_{X=x}, Y", to="sum_{X} P(X_{X=x}, Y)"),
    "a chain rule that sums": law("P(Y)", "chain rule", "X", "Y", to="sum_{X} P(Y | X) P(X)"),
    "a merge of one block": law("P(X) P(Y)", "merge", "X", to="P(X) P(Y)"),
    "a merge of strangers": law("P(X) P(Y)", "merge", "X", "Y", to="P(X) P(Y)"),
    "a merge that assumes independence": law("P(X) P(Y)", "merge", "X", "Y", to="P(X, Y)"),
    "a merge of a mean": law("E[X] P(Y | X)", "merge", "X", "Y", to="P(X, Y)"),
    "conditioning a mean": law(
        "E[Y | X]", "conditioning", "X", to=Ratio(line("E[Y]")._replace(of=(_Y, _X)), line("E[X]"))
    ),
    "conditioning on what is no condition": law("P(Y)", "conditioning", "X", to="P(Y, X) / P(X)"),
    "summing out of no sum": law("P(X)", "sum out", "X", to="1"),
    "summing out a free symbol": law("sum_{Y} P(X, Y)", "sum out", "X", to="sum_{Y} P(Y)"),
    "summing out of two factors": law("sum_{X} P(X) P(Y | X)", "sum out", "X", to="P(Y | X)"),
    "summing out a mean": law("sum_{X} E[X | X]", "sum out", "X", to="1"),
    "summing out a condition": law("sum_{X} P(Y | X)", "sum out", "X", to="P(Y)"),
    "summing out a symbol that stands twice": law("sum_{X} P(X, Y_{X=x})", "sum out", "X", to="P(Y_{X=x})"),
    "nesting no sum": law("P(X)", "nest", "X", to="P(X)"),
    "nesting a new sum": law("sum_{X} P(X, Y)", "nest", "Y", to="sum_{X} sum_{Y} P(X, Y)"),
    "factoring out of no sum": law("P(X)", "factor out", to="P(X)"),
    "factoring out with events": law("sum_{X} P(Y) P(X)", "factor out", "X", to="P(Y) sum_{X} P(X)"),
    "factoring out what is summed": law("sum_{X} P(X) P(Y)", "factor out", to="P(X) sum_{X} P(Y)"),
    "cancelling with events": law("P(X) / P(X)", "cancel", "X", to="1"),
    "cancelling in a term": law("P(X)", "cancel", to="1"),
    "a mean over a literal": law("E[Y]", "expectation", "Y=1", to=Sum(events("Y=1"), line("value(Y=1) P(Y=1)"))),
    "a mean over a counterfactual": law(
        "E[Y]",
        "expectation",
        "Y_{X=0}",
        to=Sum(events("Y_{X=0}"), Product((Value(*events("Y_{X=0}")), line("P(Y)")))),
    ),
    "a mean over two symbols": law("E[Y]", "expectation", "Y, X", to="sum_{Y} value(Y) P(Y)"),
    "a probability taken for a mean": law("P(Y=1)", "expectation", "Y", to="sum_{Y} value(Y) P(Y)"),
    "the mean of another variable": law("E[Y]", "expectation", "X", to="sum_{X} value(X) P(X)"),
    "a mean that captures": law("E[Y_{X=0} | Y]", "expectation", "Y", to="sum_{Y} value(Y) P(Y_{X=0} | Y)"),
    "a mean of no sum": law("value(Y) P(Y)", "expectation", "Y", to="E[Y]"),
    "a mean that loses a sum": law("sum_{Y, X} value(Y) P(Y)", "expectation", "Y", to="E[Y]"),
    "a mean without the value": law("sum_{Y} P(Y)", "expectation", "Y", to="E[Y]"),
    "a mean of what is no probability": law("sum_{Y} value(Y) P(X)", "expectation", "Y", to="P(X)"),
    "a mean of another variable's probability": law("sum_{Y} value(Y) P(X)", "expectation", "Y", to="E[X]"),
    "a mean of two factors": law("sum_{Y} value(Y) P(Y) P(X | Y)", "expectation", "Y", to="E[Y] P(X | Y)"),
    "a mean over a divisor": law("sum_{Y} value(Y) (P(Y) / P(X | Y))", "expectation", "Y", to="E[Y] / P(X | Y)"),
    "a mean of an inner symbol": law("sum_{Y} value(Y) sum_{Y} P(Y)", "expectation", "Y", to="sum_{Y} E[Y]"),
    "a mean that is its own condition": law("sum_{Y} value(Y) P(Y_{X=0} | Y)", "expectation", "Y", to="E[Y_{X=0} | Y]"),
    "a mean of a condition": law("sum_{Y} value(Y) P(X | Y)", "expectation", "Y", to="E[X | Y]"),
}

_POLICY, _WEIGHED = "P(Y | do(X ~ pi()))", "sum_{X} policy(X ~ pi()) P(Y | do(X))"
_NATURAL, _SEEN = "P(Y | do(X = d(X)))", "Y_{X=x'}, X"

WORLDS = {
    "a mean restated as a probability": law("E[Y]", "exclusion", "Y", "", to="P(Y)"),
    "an action dropped": law(EFFECT, "exclusion", "Y", "", to="P(Y)"),
    "a policy dropped": law(_POLICY, "exclusion", "Y", "", to="P(Y)"),
    "a mean of another variable": law("E[Y_{X=0}]", "consistency", "Y", "", to="E[Y]"),
    "a mean restated by its own value": law("E[X_{Z=0}]", "consistency", "X_{Z=0}, Y", "", to="E[X]"),
    "a mean taken to be implied": law("E[X | X]", "implication", "X", to="1"),
    "standardising over nothing": law("P(Y)", "standardisation", to="P(Y)"),
    "standardising over an empty block": law("P(Y)", "standardisation", "", to=Product((line("P(Y)"), Term(())))),
    "standardising over the impossible": law(
        "P(Y | X=0)", "standardisation", "X", to="sum_{X} P(Y | X=0, X) P(X | X=0)"
    ),
    "an independence with two sides": law("P(Y | W)", "independence", "Y", "W", to="P(Y)"),
    "an independence of another outcome": law("P(Y | X)", "independence", "W", "X", "", to="P(Y)"),
    "an independence given other conditions": law("P(Y | Z)", "independence", "Y", "Z", "X", to="P(Y | X)"),
    "exchangeability despite confounding": law(
        "E[Y_{X=0}]", "independence", "Y_{X=0}", "X=0", "", to="E[Y_{X=0} | X=0]", graph=BOW
    ),
    "independence of a variable's own copy": law(
        "P(Y_{X=0} | Y_{X=1})", "independence", "Y_{X=0}", "Y_{X=1}", "", to="P(Y_{X=0})"
    ),
    "independence of the same variable": law("P(Y_{W=0} | Y=1)", "independence", "Y_{W=0}", "Y=1", "", to="P(Y_{W=0})"),
    "independence across worlds despite a witness": law(
        "P(Y_{X=1, M} | M_{X=0})",
        "independence",
        "Y_{X=1, M}",
        "M_{X=0}",
        "",
        to="P(Y_{X=1, M})",
        graph=Graph("X -> L -> M -> Y; L -> Y"),
    ),
    "an independence that brings in the impossible": law(
        "P(W)", "independence", "W", "X=0, X=1", "", to="P(W | X=0, X=1)"
    ),
    "groups that share a collider": law(
        "P(X, Y | W)", "factorising", "X, W", "Y, W", to="P(X | W) P(Y | W)", graph=Graph("X <-> W; W <-> Y")
    ),
    "groups that share a root that only one is given": law(
        "P(X, Z_{W=0} | Z)", "factorising", "X", "Z_{W=0}, Z", to="P(X) P(Z_{W=0} | Z)"
    ),
    "restating without conditions": law("P(Y)", "exclusion", "Y", to="P(Y)"),
    "restating without outcomes": law("P(Y | Y)", "exclusion", "", "Y", to=Term((), (_Y,))),
    "a condition made an outcome": law("P(Y | X)", "exclusion", "Y, X", "", to="P(Y, X)"),
    "a subscript that matters": law("P(Y_{X=0})", "exclusion", "Y", "", to="P(Y)"),
    "consistency at another value": law("P(Y_{X=0} | X=1)", "consistency", "Y", "X=1", to="P(Y | X=1)"),
    "restating with an unknown variable": law("P(Y)", "exclusion", "V", "", to="P(Y)"),
    "implying no outcome": law("P(Y | X)", "implication", "X", to="1"),
    "implying two outcomes": law("P(X, Y | X)", "implication", "X, Y", to="P(Y | X)"),
    "implying what is open": law("P(X=0)", "implication", "X=0", to="0"),
    "a symbol taken to differ from a literal": law("P(X=0 | X=x)", "implication", "X=0", to="0"),
    "groups that lose an event": law("P(X, Y)", "factorising", "X", to="P(X)"),
    "groups that share a cause": law("P(X, Y)", "factorising", "X", "Y", to="P(X) P(Y)"),
    "groups that are confounded": law("P(X, Y_{X=0})", "factorising", "X", "Y_{X=0}", to="P(X) P(Y_{X=0})", graph=BOW),
    "one world with events": law("P(Y_{X=0})", "single world", "X", to="P(Y | do(X=0))"),
    "two worlds taken for one": law("P(Y_{Z=0} | X)", "single world", to="P(Y | do(Z=0), X)"),
    "a nested world taken for an action": law(
        "P(Y_{X_{Z=0}})", "single world", to=Term((_Y,), (), (Event("X", world=events("Z=0")),))
    ),
    "the policy law without a policy": law("P(Y)", "policy", "", to="P(Y)"),
    "the policy law on a mean": law("E[Y | do(X ~ pi())]", "policy", "X", to=_WEIGHED),
    "the policy law with a condition": law(
        "P(Y | do(X ~ pi()), W)", "policy", "X", to=_WEIGHED, graph=Graph("X -> Y -> W")
    ),
    "the policy law with a variable twice": law(
        "P(X=0, X=1 | do(X ~ pi()))", "policy", "", to="policy(X=1 ~ pi()) P(X=0 | do(X=1))"
    ),
    "a policy with a sum too many": law(_POLICY, "policy", "X, W", to="sum_{X, W} policy(X ~ pi()) P(Y, W | do(X))"),
    "a policy at a literal": law(
        _POLICY, "policy", "X=0", to=Sum(events("X=0"), line("policy(X=0 ~ pi()) P(Y | do(X=0))"))
    ),
    "the policy law on a natural value": law(_NATURAL, "policy", "X", to="sum_{X} policy(X=x = d(X)) P(Y | do(X))"),
    "a natural value that is read twice": law(
        _NATURAL,
        "natural policy",
        "X=x'",
        "Y, X, X=x''",
        to=f"sum_{{X, X=x'', X=x'}} policy(X=x' = d(X=x'')) P({_SEEN}, X=x'')",
    ),
    "a natural policy that affects a condition": law(
        "P(Y | do(Z = d(Z)), X)",
        "natural policy",
        "Z=z'",
        "Y, Z",
        to="sum_{Z, Z=z'} policy(Z=z' = d(Z)) P(Y_{Z=z'}, Z | X)",
    ),
    "a natural policy that sets nothing": law(_NATURAL, "natural policy", "", "Y", to="P(Y)"),
    **{
        f"a natural policy that sets {name}": law(
            _NATURAL,
            "natural policy",
            (setting,),
            "Y, X",
            to=Sum(
                (_X, setting),
                Product((Policy("d", setting, (_X,), False), Term((Event("Y", "y", world=(setting,)), _X)))),
            ),
        )
        for name, setting in {
            "a literal": Event("X", value=0),
            "the natural symbol": _X,
            "in another world": Event("X", "x'", world=events("Z=0")),
        }.items()
    },
    "a natural value that passes for the outcome": law(
        "P(X | do(X = d(X)))", "natural policy", "X=x'", "X", to="sum_{X=x'} policy(X=x' = d(X)) P(X)"
    ),
    "a natural value that is not summed": law(_NATURAL, "natural policy", "X=x'", "Y", to="P(Y)"),
    "a policy that reads another world": law(
        "P(Y | do(X ~ pi(Z)))",
        "policy",
        "X, Z_{W=0}",
        to=Sum(
            events("X, Z_{W=0}"),
            Product((Policy("pi", _X, events("Z_{W=0}"), True), line("P(Y, Z_{W=0} | do(X))"))),
        ),
    ),
}

_LINEAR, _ARMS = "linearity", "P(Y=1) - P(Y=0)"
_PAIR = Chain(line("P(Y_{X=x}, Z_{X=x'})"), (step("exclusion", "Y_{X=x}, Z", "", to="P(Y_{X=x}, Z)"),))


def also(move, *uses):
    return move._replace(also=tuple(Use(at, tuple(map(events, args)), lemma) for at, lemma, *args in uses))


def both_arms(*use, to, law=""):
    return proof(_ARMS, also(cite(0, "Y=1", at=(0,), to=to), use)._replace(law=law), lemmas=[_MARGIN])


CONTRASTS = {
    "a second place at another value": both_arms((1, 1), 0, "Y=1", to="sum_{X} P(X, Y=1) - sum_{X} P(X, Y=1)"),
    "a second place that the line lacks": both_arms((2,), 0, "Y=0", to="sum_{X} P(X, Y=1) - P(Y=0)"),
    "a second lemma that is not earlier": both_arms((1, 1), 1, "Y=0", to="sum_{X} P(X, Y=1) - P(Y=0)"),
    "a shared sum that is not declared": both_arms((1, 1), 0, "Y=0", to="sum_{X} (P(X, Y=1) - P(X, Y=0))"),
    "a shared sum with the wrong sign": both_arms((1, 1), 0, "Y=0", to="sum_{X} (P(X, Y=1) + P(X, Y=0))", law=_LINEAR),
    "two symbols of a lemma in the wrong order": proof(
        "P(Y_{X=0}, Z_{X=1})", cite(0, events("X=1") + events("X=0"), to="P(Y_{X=1}, Z)"), lemmas=[_PAIR]
    ),
    "a law at a second place where it fails": proof(
        "sum_{X} P(X) + sum_{X} P(Y | X)", also(step("sum out", "X", at=(0,), to="1 + P(Y)"), ((1,), None, "X"))
    ),
    "a second named 0 that swallows 1/0": proof(
        "P(X) + 0",
        also(step("definition", at=(0,), to="R(X) + Q() (1 / Q())", backwards=True), ((1, 0), None)),
        where=[part("Q", "", "0"), part("R", "X", "P(X)")],
    ),
    **{
        f"linearity that {what}": law(start, _LINEAR, to=end)
        for what, (start, end) in {
            "shares a factor that differs": ("P(Y) P(X=1) - P(Z) P(X=0)", "(P(Y) - P(Z)) P(X=1)"),
            "sums a term that stood outside": ("sum_{X} P(Y | X) - P(Y)", "sum_{X} (P(Y | X) - P(Y))"),
            "captures a symbol": ("P(X) sum_{X} P(Y | X)", "sum_{X} P(X) P(Y | X)"),
            "frees a symbol": ("sum_{X} P(X) P(Y | X)", "P(X) sum_{X} P(Y | X)"),
            "makes two sums one": ("(sum_{X} P(Y | X)) (sum_{X} P(Z | X))", "sum_{X} P(Y | X) P(Z | X)"),
            "splits a divisor": ("P(Y) / (P(X) + P(Z))", "P(Y) / P(X) + P(Y) / P(Z)"),
            "takes a sum out of a divisor": ("P(Y) / sum_{X} P(Z | X)", "sum_{X} (P(Y) / P(Z | X))"),
            "multiplies brackets term by term": ("(P(X) + P(Y)) (P(Z) + P(W))", "P(X) P(Z) + P(Y) P(W)"),
            "loses a weight": ("2 P(X) P(Y) + P(X) P(Z)", "P(X) (P(Y) + P(Z))"),
            "brings in 1/0 and takes it away": ("P(Y)", f"P(Y) + 1 / {NOTHING} - 1 / {NOTHING}"),
            "hides a division behind a 0": (Add((ZERO, ZERO)), Product((Add((ZERO, ZERO)), line("1 / E[Y]")))),
        }.items()
    },
}

DATA = {
    "an experiment from observations": given(EFFECT),
    "a latent node": given("P(U)", graph=Graph("U -> X; U [latent]")),
    "a counterfactual from experiments": given("P(Y_{X=0} | X)", "all experiments"),
    "an experiment inside a named part": given("Q(Y, X)", where=[part("Q", "Y, X", EFFECT)]),
    "an observation from an experiment": given("P(Y)", EFFECT),
    "one action too many": given("P(Y | do(X, Z))", EFFECT),
    "another arm": given("P(Y | do(X=0))", "P(Y | do(X=1))"),
    "every arm from one": given(EFFECT, "P(Y | do(X=1))"),
    "the population from a sample": given("P(Y)", "P(Y | W=1)"),
    "a margin from a conditional": given("P(Y)", "P(Y | X)"),
    "a joint from its margins": given("P(X, Y)", "P(X)", "P(Y)"),
    "a margin from one cell": given("P(Y)", "P(Y, W=1)"),
    "a conditional without its divisor": given("P(W=1 | X)", "P(X, W=1)"),
    "a divisor from another stratum": given("P(W=1 | X, Z)", "P(X, W=1 | Z)", "P(Z | X)"),
    "a divisor that lacks a variable": given("P(W=1 | X, Z)", "P(X, W=1 | Z)", "P(X | Z=1)"),
    "a mean from one value": given(line("E[Y]")._replace(of=events("Y=1")), "P(Y=1)"),
}

ODDS = {
    **{
        f"normalised {name}": law(start, "normalisation", over, to=f"1 / (sum_{{{over}}} ({other} / {start}))")
        for name, (start, over, other) in {
            "what is impossible": ("P(X=0, X=1)", "Y", "P(Y)"),
            "over a condition's variable": ("P(Y | X=0)", "X", "P(X | X=0)"),
            "over its own symbol": ("P(Y)", "Y", "P(Y)"),
        }.items()
    },
    "normalised over one value": law(
        "P(Y)", "normalisation", "X=0", to=Ratio(ONE, Sum(events("X=0"), line("P(X=0) / P(Y)")))
    ),
    **{
        f"Bayes' rule {name}": law(start, "Bayes' rule", to=end)
        for name, (start, end) in {
            "without its prior": ("P(Y | X)", "P(X | Y) / P(X)"),
            "on a risk ratio": ("P(Y=1 | X=1) / P(Y=1 | X=0)", "P(X=1 | Y=1) / P(X=0 | Y=1)"),
            "through an action": ("P(Y | do(X))", "P(X, Y) / P(X)"),
            "across two actions": ("P(Y | do(X=0)) / P(Y | do(X=1))", "1"),
            "on a mean": ("E[Y | X]", "E[Y | X] E[Y] / E[Y]"),
            "on the impossible": ("P(Y, X=0, X=1)", "P(Y | X=0, X=1) P(X=0, X=1)"),
            "that inverts a 0": ("P(Y) E[X]", "P(Y) / (1 / E[X])"),
            "out of a sum": ("sum_{X} P(Y | X) P(X)", "P(X) sum_{X} P(Y | X)"),
        }.items()
    },
}


def assumed(start, name, *args, to, assume, cites=None, graph=CHAIN):
    """One step by an assumption. It cites all that is assumed, unless `cites` says otherwise."""
    has, cited = (
        tuple(parse_hypotheses(text)) if text else () for text in (assume, assume if cites is None else cites)
    )
    move = Step("assumption", (), line(to), name, tuple(map(events, args)), cites=cited)
    return proof(start, move, graph=graph)._replace(assumptions=has)


_RISING, _PAIR = "binary(X) monotone(Z -> X)", "X_{Z=0}=0, X_{Z=1}=1"
_TRENDS = "parallel(W, Y)"


def _strata(start, stratum, to, assume=_RISING, **options):
    return assumed(start, "principal strata", stratum, to=to, assume=assume, **options)


def _trends(start, to, assume=_TRENDS, args=(), **options):
    return assumed(start, "parallel trends", *args, to=to, assume=assume, **options)


def _did(world="X=0", seen="X=1", controls="X=0", late="Y", early="W"):
    return f"E[{early}_{{{world}}} | {seen}] + E[{late}_{{{world}}} | {controls}] - E[{early}_{{{world}}} | {controls}]"


ASSUMED = {
    "an assumption that the problem lacks": assumed(
        "P(X=1)", "complement", "X=1", to="1 - P(X=0)", assume="", cites="binary(X)"
    ),
    "an assumption that is not cited": assumed(
        "P(X=1)", "complement", "X=1", to="1 - P(X=0)", assume="binary(X)", cites=""
    ),
    "a third value of a binary variable": assumed("P(X=2)", "complement", "X=2", to="1 - P(X=0)", assume="binary(X)"),
    "the other value of a symbol": assumed(
        "P(X)", "complement", "X", to=add([ONE, negated(Term((Event("X", "x", 0),)))]), assume="binary(X)"
    ),
    "a complement that drops an action": assumed(
        "P(X=1 | do(Z=1))", "complement", "X=1", to="1 - P(X=0)", assume="binary(X)"
    ),
    "a complement of two events": assumed("P(X=1)", "complement", "X=1, Y=1", to="1 - P(X=0)", assume="binary(X)"),
    "a complement of an absent event": assumed(
        "P(Y=1)", "complement", "X=1", to="P(Y=1) - P(Y=1, X=0)", assume="binary(X)"
    ),
    "a complement that conditions on defiers": assumed(
        "E[Y | X_{Z=0}=1, X_{Z=1}=1]",
        "complement",
        "X_{Z=1}=1",
        to="(E[Y | X_{Z=0}=1] - E[Y | X_{Z=1}=0, X_{Z=0}=1] P(X_{Z=1}=0 | X_{Z=0}=1)) / P(X_{Z=1}=1 | X_{Z=0}=1)",
        assume=_RISING,
    ),
    "values of an absent symbol": assumed(
        "P(Y)", "values", "X", to="same(X=x, X=1) P(Y) + same(X=x, X=0) P(Y)", assume="binary(X)"
    ),
    "values that condition on defiers": assumed(
        "P(Y | X_{Z=0}=x, X_{Z=1}=0)",
        "values",
        "X",
        to="same(X=x, X=1) P(Y | X_{Z=0}=1, X_{Z=1}=0) + same(X=x, X=0) P(Y | X_{Z=0}=0, X_{Z=1}=0)",
        assume=_RISING,
    ),
    "cases of a mean": assumed("E[Y]", "cases", "X=1", to="P(Y, X=1) + P(Y, X=0)", assume="binary(X)"),
    "a mean that passes for the chance of 0": assumed(
        Term(events("X=0"), mean=True), "indicator", to="1 - E[X]", assume="binary(X)"
    ),
    "the mean of one of two events": assumed("P(X=1, Y=1)", "indicator", to="E[X]", assume="binary(X)"),
    "monotonicity with more events than it takes": assumed(
        "P(X_{Z=0}=1, X_{Z=1}=0)", "monotonicity", "X_{Z=0}=1, X_{Z=1}=0", "", to="0", assume=_RISING
    ),
    "monotonicity of absent events": assumed(
        "P(Y)", "monotonicity", "X_{Z=0}=1, X_{Z=1}=0", "X_{Z=1}=0", to="0", assume=_RISING
    ),
    "monotonicity that keeps a stranger": assumed(
        f"P({_PAIR})", "monotonicity", _PAIR, "X=1", to="P(X=1) - P(X_{Z=0}=1)", assume=_RISING
    ),
    "monotonicity the wrong way": assumed(
        f"P({_PAIR})", "monotonicity", "X_{Z=1}=1, X_{Z=0}=0", "X_{Z=1}=1", to="0", assume=_RISING
    ),
    "monotonicity along an unsigned edge": assumed(
        "P(Y_{Z=0}=1, Y_{Z=1}=0)", "monotonicity", "Y_{Z=0}=1, Y_{Z=1}=0", "Y_{Z=1}=0", to="0", assume=_RISING
    ),
    "monotonicity that keeps the weaker event": assumed(
        "P(X_{Z=0}=1, X_{Z=1}=1)",
        "monotonicity",
        "X_{Z=0}=1, X_{Z=1}=1",
        "X_{Z=1}=1",
        to="P(X_{Z=1}=1)",
        assume=_RISING,
    ),
    "strata of a sum": _strata("E[Y | X=1] + E[Y_{X=0} | X=1]", "X=1", "(E[Y] - E[Y_{X=0}]) / P(X=1)"),
    "strata with defiers": _strata(
        f"E[Y_{{Z=1}} | {_PAIR}] - E[Y_{{Z=0}} | {_PAIR}]",
        _PAIR,
        f"(E[Y_{{Z=1}}] - E[Y_{{Z=0}}]) / P({_PAIR})",
        "binary(X)",
    ),
    "strata under other conditions": _strata(
        "E[Y | X=1] - E[Y_{X=0} | X=1, W=1]", "X=1", "(E[Y] - E[Y_{X=0}]) / P(X=1)"
    ),
    "a stratum of neither term": _strata("P(Y) - P(Y_{X=0})", "X=1", "P(Y) - P(Y_{X=0})"),
    "a complement that drops a policy": assumed(
        "P(Y=1 | do(X = g(Z)))", "complement", "Y=1", to="1 - P(Y=0)", assume="binary(Y)"
    ),
    "a stratum of many events": _strata(
        "E[Y | X=1, Z=1, W=1] - E[Y | X=1, Z=1, W=1]",
        "X=1, Z=1, W=1",
        "(E[Y] - E[Y]) / P(X=1, Z=1, W=1)",
        "binary(X, Z, W)",
    ),
    "trends that are not cited": _trends("E[Y_{X=0} | X=1]", _did(), "parallel(W, Y) parallel(Z, Y)"),
    "trends of a probability": _trends(
        "P(Y_{X=0}=1 | X=1)",
        add([Term(events("W_{X=0}"), events("X=1")), line("P(Y_{X=0}=1 | X=0) - E[W_{X=0} | X=0]")]),
    ),
    "trends of another outcome": _trends("E[Z_{X=0} | X=1]", _did(late="Z")),
    "trends under treatment": _trends("E[Y_{X=1} | X=1]", _did(world="X=1")),
    "trends at other covariates": _trends("E[Y_{X=0} | X=1, Z]", _did(seen="X=1, Z", controls="X=0, Z")),
    "subscripts that drop a policy": law("P(Y | do(X = g(Z)))", "subscripts", to="P(Y)"),
}


def _bridged(source, at=None, assume="proxies(Z, W)", more=""):
    """A lemma that gives what the law would, in a proof whose query says what the treatment and the outcome are."""
    term, effect, at = line(source), line("E[Y | do(X)]"), at or events("W")
    observed, weights = (tuple(event for event in term.given if event.var != name) for name in "UX")
    new = Sum(at, Product((Bridge(term._replace(given=observed), at, events("Z")), Term(at, weights))))
    cited = tuple(parse_hypotheses(assume))
    move = Step("assumption", (), new, "bridge", (at,), cites=cited)
    graph = Graph(f"U [latent]; U -> {{X Y Z W}}; X -> Y; V; {more}")
    return proof(effect, graph=graph, lemmas=(Chain(term, (move,)),))._replace(assumptions=cited)


PROXIES = {
    "a bridge from parallel trends": _bridged("E[Y | X, U]", assume="parallel(Z, W)"),
    "a proxy that causes the outcome": _bridged("E[Y | X, U]", more="Z -> Y"),
    "a bridge to another world": _bridged("E[Y_{V=0} | X, U]"),
    "a bridge under an action": _bridged("E[Y | X, U, do(V=0)]"),
    "a bridge to the joint law with a proxy": _bridged("P(Y, Z=0 | X, U)"),
    "a bridge without the hidden cause": _bridged("E[Y | X]"),
    "a bridge over another variable": _bridged("E[Y | X, U]", events("V")),
    "a bridge over a literal too": _bridged("E[Y | X, U]", events("W, V=0")),
}

FORGERIES = ASSUMED | PROXIES | DIVISIONS_BY_ZERO | PROOFS | RULES | LAWS | WORLDS | CONTRASTS | ODDS | DATA
