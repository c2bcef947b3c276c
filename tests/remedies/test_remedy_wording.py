"""A remedy works as it is worded. The reader here knows only the sentence, and does the least that it asks."""

import re

import pytest
from posed import KINDS, answers
from truth import assert_equal_in_models

import doalg
from doalg import Graph, identify
from doalg.api.graph import as_diagram
from doalg.expr.tree import Event, Term, bare
from doalg.expr.walk import flattened, terms
from doalg.remedies.advice import quick_advice

COMPLIERS = "E[Y_{X=1} - Y_{X=0} | X_{Z=1}=1, X_{Z=0}=0]"
EDGE = r"(\w+) (<->|->) (\w+)"


def without_edges(graph, edges, added=()):
    directed, bidirected = (
        [(a, b) for a, b in pairs if (a, arrow, b) not in edges]
        for pairs, arrow in ((graph.directed, "->"), (graph.bidirected, "<->"))
    )
    return Graph(as_diagram(graph).parts._replace(directed=[*directed, *added], bidirected=bidirected))


def measured(graph, data, words):
    causes = re.findall(rf"the hidden cause (\w+) of {EDGE}", words)
    names = re.findall(r"\b[A-Z]\d?\b", re.sub(EDGE, "", words.partition(", assuming")[0]))
    graph = without_edges(graph, [c[1:] for c in causes], [(u, end) for u, a, _, b in causes for end in (a, b)])
    graph = graph.marked(latent=graph.latent.difference(names))
    if data is None:
        return graph, None
    reach = len(data) if "every data set" in words or "no value missing" in words else 1
    new = [tuple(bare(name) for name in names if name not in {e.var for e in source.events}) for source in data]
    return graph, [s._replace(of=s.of + new[i]) if i < reach else s for i, s in enumerate(data)]


def studies(answer, words):
    """Unless told otherwise, a new study is like the first: as biased, as incomplete, and in the same population."""
    graph = answer.graph
    names = [name for name in graph.observed if name[0] not in "TSR"]
    first = answer.data[0] if answer.data else Term(tuple(map(bare, names)))
    asked = {event.var for term in terms(answer.query) for event in flattened(term.events)}
    for run in words.split("; and, in a separate study, "):
        do = re.findall(r"\b[A-F]\b", run)
        kept = asked.union(event.var for event in first.events)
        of = [bare(name) for name in names if name not in do and (name in kept or "all the variables" in words)]
        given = [event for event in first.given if event.var == "T" or (event.var == "S" and "unbiased" not in run)]
        if "target population" in run or "population with T=0" in run:
            given = [Event("T", value=0)]
        if "no value missing" not in words:
            of += [event for event in first.of if event.var[0] == "R"]
        yield Term(tuple(of), tuple(given), tuple(map(bare, do)))


def followed(answer, words):
    graph, data = answer.graph, answer.data
    if words.startswith("Assume"):
        graph = without_edges(graph, re.findall(EDGE, words))
    elif words.startswith("Measure"):
        graph, data = measured(graph, data, words)
    else:
        data = [*(data or [Term(tuple(map(bare, graph.observed)))]), *studies(answer, words)]
    return identify(graph, answer.query, data)


@pytest.mark.parametrize("kind", KINDS)
def test_a_remedy_works_as_worded(kind):
    tried = set()
    for answer in answers(kind, False, 6):
        found = answer.remedies.under(most=2)
        lines = [remedy.advice for remedy in found.measure + found.randomise + found.assume]
        lines += [line for line in quick_advice(answer.problem) if line[:2] not in ("Us", "A ")]
        designs = {remedy.advice: remedy for remedy in answer.remedies.designs}
        for words in dict.fromkeys(lines):
            if design := designs.get(words):
                named = [text for text in design.assume if text in words]
                assert identify(answer.graph, design.query, answer.data, assume=named).status == "identified", words
                continue
            if words.endswith("assume linear."):
                assert identify(answer.graph, answer.query, answer.data, assume="linear").by_linearity
                continue
            after = followed(answer, words)
            assert after.status == "identified", (answer.graph, answer.query, answer.data, words)
            assert_equal_in_models(after.graph, after.query, after.estimand, sizes=[2])
            tried.add(words.split()[0])
    assert {"Assume", "Randomise"} <= tried


@pytest.mark.parametrize(
    ("graph", "query", "edges"),
    [
        ("Z -> X -> Y; X <-> Y", COMPLIERS, ["X <-> Y"]),
        ("Z -> X -> Y; Z -> M -> X; X <-> Y", COMPLIERS, ["X <-> Y"]),
        ("X -> Y; X <-> Y", "E[Y] / (E[Y | do(X=1)] - E[Y | do(X=0)])", ["X <-> Y"]),
        ("X -> Y; X <-> Y", "P(Y_{X=1}=1) / P(Y_{X=1}=1, Y_{X=0}=0)", []),
    ],
)
def test_a_removal_that_leaves_the_query_no_value_is_passed_over(graph, query, edges, cli):
    answer = identify(graph, query)
    for most in (1, 5):
        assert [str(edge) for remedy in answer.remedies.under(most=most).assume for edge in remedy.edges] == edges
    assert doalg.report(answer)
    for command in ("identify", "remedy"):
        status, out, err = cli(command, graph, query)
        assert (status != 2, err) == (True, "")
        assert all(f"Assume that {edge} is absent." in out for edge in edges)


@pytest.mark.parametrize(
    ("mark", "query", "words"),
    [
        ("T [population]", "P*(Y | do(X))", "in the target population"),
        ("T", "P(Y | do(X), T=0)", "in the population with T=0"),
        ("T [population]", "P(Y | do(X), T=2)", "in the population with T=2"),
        ("T [population]", "P(Y | do(X), T)", "in each population"),
        (
            "T [population]",
            "E*[Y | do(X)] - E[Y | do(X), T=2]",
            "in the target population and in the population with T=2",
        ),
    ],
)
def test_a_failed_transport_says_where_to_experiment(mark, query, words):
    answer = identify(f"{mark}; T -> Y; X -> Y; X <-> Y", query, ["P(Y | do(X), T=1)", "P(X, Y | T=0)"])
    assert answer.remedies.randomise[0].advice == f"Randomise X {words}."


def test_an_indicator_is_neither_set_nor_measured():
    failed = answers("missing", False, 3) + answers("selection", False, 3)
    found = [remedy for answer in failed for remedy in answer.remedies.measure + answer.remedies.randomise]
    assert found
    for remedy in found:
        assert not any(name[0] in "RS" for name in sum(remedy.experiments, remedy.nodes))


def test_a_spent_budget_needs_no_remedy():
    answer = identify("X -> Y -> S", "P(Y | do(X))", ["P(X, Y | S=1)", "P(Y)"], budget=0)
    assert not answer.remedies.measure + answer.remedies.randomise + answer.remedies.assume
    assert list(answer.remedies.notes) == quick_advice(answer.problem)
    assert "default budget" in answer.remedies.notes[0]


def test_a_study_without_gaps_does_not_show_who_would_have_left():
    remedies = doalg.identify("A -> Y; {A Y} -> R_A -> R_Y; Y -> R_Y", "P(Y)", missing=["A", "Y"]).remedies.randomise
    new = [source for remedy in remedies for source in remedy.data if source.do]
    assert new and not any(event.var.startswith("R_") for source in new for event in source.of)


def test_a_remedy_has_a_legend_and_does_not_repeat_the_query():
    graph = "{Age Sex Race Schooling Exercise Activity Illness} -> {Quit Gain}; Quit -> Gain; Illness [latent]"
    remedies = doalg.identify(graph, "E[Gain | do(Quit=1)] - E[Gain | do(Quit=0)]").remedies
    assert remedies.measure[0].display().splitlines()[1].startswith("    Let A be Quit")
    assert remedies.randomise[0].display() == "Randomise Quit.\n    That gives the query directly."
