"""The planner's worked example runs, and its shortcuts give what its search would."""

import doctest
import random
from itertools import combinations

import doalg
from doalg.graph.diagram import Diagram, Parts
from doalg.identification import planner
from doalg.identification.planner import Planner
from doalg.identification.plans import Law, Source


def test_the_worked_example():
    failed, attempted = doctest.testmod(planner)
    assert attempted and not failed


def _effects(count):
    """Planners of random graphs on A to G, each with an effect on G."""
    chance, pairs = random.Random(0), list(combinations("ABCDEFG", 2))
    for _ in range(count):
        graph = Diagram(Parts("ABCDEFG", chance.sample(pairs, 9), chance.sample(pairs, 3)))
        of, do = (1 << graph.index[name] for name in ("G", chance.choice("ABCD")))
        yield (lambda masks=graph.masks: Planner(masks, Source(masks.everything))), of, do


def test_a_textbook_formula_is_as_short_as_the_searched_one():
    front_doors = 0
    for fresh, of, do in _effects(1500):
        core, acting = fresh().core(of, 0, do)
        if plan := fresh().best(of, 0, acting, core):
            assert plan.size <= fresh().solve(of, 0, do, 0).size
            front_doors += plan.law is Law.DISTRICTS and plan.size == 8
    assert front_doors > 20


def test_hedges_that_were_met_decide_later_trials_rightly():
    refused = 0
    for fresh, of, do in _effects(150):
        own = fresh()
        core, acting = own.core(of, 0, do)
        above = own.ancestors(core, acting)
        works = own.test(acting, core, above)
        for hidden in reversed(range(above + 1)):
            if not hidden & (~above | of | do):
                has_hedge = own.hedge(acting, core, above, hidden) is not None
                assert works(hidden) != has_hedge
                refused += has_hedge
    assert refused > 100


def test_an_outcome_that_causes_a_treatment_is_not_adjusted_away():
    answer = doalg.identify("A -> {X1 L X2 Y}; X1 -> {L X2 Y}; L -> {X2 Y}; X2 -> Y; L <-> Y", "P(Y, L | do(X1, X2))")
    assert str(answer.estimand) == "Σ_a P(y | x1, l, x2, a) P(l | x1, a) P(a)"


def test_the_kernel_accepts_effects_on_interleaved_outcomes():
    chance, pairs, proved = random.Random(1), list(combinations("ABCDEF", 2)), 0
    for _ in range(200):
        graph = Diagram(Parts("ABCDEF", chance.sample(pairs, 11), chance.sample(pairs, 1)))
        first, *treatments = chance.sample("BCDE", 3)
        answer = doalg.identify(graph, f"P(F, {first} | do({', '.join(treatments)}))")
        if answer.status == "identified":
            assert doalg.check(answer)
            proved += 1
    assert proved > 100
