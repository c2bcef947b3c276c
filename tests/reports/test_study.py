"""A study of real size makes an appendix that a journal could print."""

import re
import subprocess
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given
from programs import needs
from strategies import graphs

import doalg
from doalg import DoalgError, Notation
from doalg.api.graph import as_diagram
from doalg.draw import scene
from doalg.draw.merging import merged

STUDY = doalg.read_graph(Path(__file__).parents[2] / "docs" / "nights.dagitty")
BACK_DOOR, ATE = "Z -> {X Y}; X -> Y", "E[Y | do(X=1)] - E[Y | do(X=0)]"


def label_size(document):
    width, most, height = map(int, re.search(r"\\linewidth/(\d+), (\d+)/(\d+)", document).groups())
    return 10 * min(1, 450 / width, most / height)


@needs("pdflatex")
@pytest.mark.parametrize("query", ["ATE", "ATT", "NDE"])
def test_it_takes_two_pages_with_no_overfull_line(query, tmp_path):
    doalg.report(doalg.identify(STUDY, query), tmp_path / "a.tex")
    subprocess.run(["pdflatex", "-interaction=batchmode", "a.tex"], cwd=tmp_path, check=True, capture_output=True)
    log = (tmp_path / "a.log").read_text("latin-1")
    assert "Overfull" not in log
    assert int(re.search(r"\((\d+) pages?", log)[1]) <= 2


def test_each_name_is_said_once_and_the_figure_can_be_read():
    document = doalg.report(doalg.identify(STUDY, "ATE"))
    assert len(STUDY.nodes) >= 20
    # TikZ knows a node by its name too, but does not print that.
    words = re.sub(r"(?s)\\begin\{tikzpicture\}.*\\end\{tikzpicture\}", "", document)
    assert [name for name in STUDY.nodes if words.count(name.partition("'")[0]) != 1] == []
    assert label_size(document) >= 8
    assert all(f"{{{words}}};" in document for words in ("treatment", "outcome", "adjusted for", "unmeasured"))


@pytest.mark.parametrize("count", [3, 12, 40, 150])
def test_labels_stay_readable_at_any_size(count):
    group = " ".join(f'"Covariate number {i}"' for i in range(count))
    document = doalg.report(doalg.identify(f"{{{group}}} -> {{X Y}}; X -> Y", ATE))
    assert label_size(document) >= 8
    assert document.count(r"\node[vertex, fill=doalg-adjusted") - 1 in (count, 1)


def test_a_set_that_the_user_names_is_one_node():
    answer = doalg.identify("{Age Sex} -> {X Y}; X -> Y", ATE)
    page = doalg.report(answer, to="html", notation=Notation(sets={"L": ["Age", "Sex"]}))
    assert re.findall("<title>(\\w+)</title>", page) == ["L", "X", "Y"]
    with pytest.raises(DoalgError, match="X lies between"):
        answer.graph.draw(sets={"L": ["Age", "Y"]})


@given(graphs())
def test_a_merged_graph_shows_no_separation_that_the_graph_lacks(graph):
    first, second, *others = graph.nodes
    if len(others) >= 2:
        drawn = doalg.Graph(merged(as_diagram(graph), {"L": [first, second]}))
        assert set(drawn.children("L")) == {*graph.children(first), *graph.children(second)} - {second}
        for given_nodes, members in ([], []), (["L"], [first, second]):
            assert drawn.separated(*others[-2:], given_nodes) <= graph.separated(*others[-2:], members)


def test_a_report_holds_the_estimate_of_its_table(cli, tmp_path):
    table = {"Z": [0, 0, 1, 1] * 50, "X": [0, 1] * 100, "Y": [1, 0, 1, 1, 1, 0, 0, 0] * 25}
    (file := tmp_path / "t.csv").write_text(
        "\n".join(",".join(map(str, row)) for row in [table, *zip(*table.values(), strict=True)])
    )
    found = doalg.estimate(BACK_DOOR, ATE, table)
    documents = (
        doalg.report(doalg.identify(BACK_DOOR, ATE), table=table),
        cli("report", BACK_DOOR, ATE, "--table", file)[1],
    )
    for document in documents:
        assert all(f"${number:.4f}$" in document for number in (found.value, *found.interval))
    assert found.value == pytest.approx(-0.5)
    assert cli("report", BACK_DOOR, ATE, "--weights", "w")[0] == 2


def test_the_references_come_as_bibtex(cli, tmp_path):
    assert cli("report", BACK_DOOR, ATE, "-o", tmp_path / "a.bib")[0] == 0
    keys = re.findall(r"@(?:article|inproceedings)\{(\w+),", entries := (tmp_path / "a.bib").read_text())
    assert len(set(keys)) == len(keys) == doalg.report(doalg.identify(BACK_DOOR, ATE)).count(r"\item{}")
    assert "  journal = {Biometrika},\n" in entries
    assert entries.count("{") == entries.count("}")


def test_only_the_treatment_and_the_covariates_of_a_mediation_are_marked():
    document = doalg.report(doalg.identify("C -> {A M Y}; A -> M -> Y; A -> Y; A [exposure]; Y [outcome]", "NDE"))
    fills = dict(map(reversed, re.findall(r"fill=doalg-(\w+)[^(]*\((\w)\)", document)))
    assert fills == {"A": "exposure", "Y": "outcome", "C": "adjusted"}


@pytest.mark.parametrize(("graph", "efficient"), [(BACK_DOOR, True), (BACK_DOOR + "; W -> X", False)])
def test_a_report_can_hold_the_influence_function(cli, graph, efficient):
    document = cli("report", graph, ATE, "--influence")[1]
    assert r"\frac{\mathbf{1}[x = 1]}{P(X = 1 \mid z)}" in document
    assert ("is efficient" in document) == efficient
    assert "Influence" not in cli("report", graph, ATE)[1]


def test_edges_are_routed_only_for_a_figure_whose_nodes_fit(monkeypatch):
    routed = Mock(side_effect=scene._arrows)
    monkeypatch.setattr(scene, "_arrows", routed)
    names = " ".join(f"blood_pressure_at_visit_{i}" for i in range(60))
    assert "tikzpicture" in doalg.report(doalg.identify(f"{{{names}}} -> {{X Y}}; X -> Y", ATE))
    assert routed.call_count == 1
