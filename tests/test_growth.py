"""Work grows no faster than the job, on the shapes that studies have. It is counted in calls, never timed."""

import sys
from itertools import combinations

import doalg
from doalg.api.posing import pose
from doalg.counterexamples.subproblems import Subproblems
from doalg.graph.class_edges import ClassEdges
from doalg.identification.searching import search
from doalg.limits import Budget


def calls_in(job):
    count = 0

    def counting(frame, event, argument):
        nonlocal count
        count += 1

    sys.setprofile(counting)
    try:
        job()
    finally:
        sys.setprofile(None)
    return count


def growth(job_of, size):
    """The factor by which the work grows when the size doubles."""
    job_of(4)()
    return calls_in(job_of(2 * size)) / calls_in(job_of(size))


def dense(size):
    return "; ".join(f"V{a} -> V{b}" for a, b in combinations(range(size), 2))


def test_the_assumptions_of_a_long_study_grow_with_its_proof():
    def listing(periods):
        study = doalg.Graph("A [exposure]; Y [outcome]; L -> A -> Y; {L A Y} -> {L A Y} [lag=1]; L <-> L [lag=1]")
        answer = doalg.identify(study.unroll(periods))
        assert answer.proof
        return lambda: answer.assumptions

    # There is a step for each period, with an event for each, whose subscript has each.
    assert growth(listing, 8) < 8


def test_the_past_of_a_series_costs_no_more_than_its_edges():
    def adjusting(size):
        series = doalg.Graph(f"{dense(size)}; V{size - 1} -> V0 [lag=1]")
        return lambda: series.adjustment("V1[t]", "V2[t]").canonical()

    assert growth(adjusting, 12) < 4.5


def test_a_dense_pag_finds_visible_edges_by_the_node_and_not_by_the_edge(monkeypatch):
    pag = doalg.Graph(f"{{A B}} -> V0; {dense(12)}; C -> D <-> E; F -> E").equivalence_class().text()
    asked, visible_parents = [], ClassEdges.visible_parents
    monkeypatch.setattr(ClassEdges, "visible_parents", lambda *given: asked.append(given) or visible_parents(*given))
    doalg.identify(pag, "P(V11 | do(V0))")
    assert 0 < len(asked) <= 3 * 12


def test_two_small_models_end_a_long_search(monkeypatch):
    sizes, table = [], search.TermTable
    monkeypatch.setattr(search, "TermTable", lambda *given: sizes.append((made := table(*given)).size) or made)
    covariates = ", ".join(f"V{i}" for i in range(14))
    graph = f"{dense(14)}; {{{covariates}}} -> {{X Y}}; X -> Y"
    answer = doalg.identify(graph, "P(Y | do(X))", data=[f"P(X, {covariates})", f"P(Y, {covariates})"])
    assert answer.witness.kind == "two models"
    assert sizes and max(sizes) < search.MOST_TERMS // 4


def test_advice_seeks_no_instrument_for_an_outcome_that_hides_itself():
    def advising(instrument):
        graph = f"{instrument}; C -> {{X Y}}; X -> Y -> R_Y"
        return lambda: doalg.ask("identify", graph=graph, query="P(Y | do(X))", missing=["Y"], to="text")

    advising("Z -> X")()
    assert calls_in(advising("Z -> X")) < 2 * calls_in(advising("Z"))


def test_no_part_is_tried_where_the_query_alone_is_too_large():
    mediators = " ".join(f"M{i}" for i in range(16))
    problem = pose(f"X [exposure]; Y [outcome]; X -> {{{mediators}}} -> Y; X <-> M0", "IDE")
    # Any trial would raise, for want of a budget.
    assert not list(Subproblems(problem, Budget(0)))
