import os
import pickle
import random
import re
import subprocess
import sys
from itertools import combinations, pairwise
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import needs
from strategies import graphs

from doalg import Graph
from doalg.api.gallery import gallery
from doalg.api.graph import as_diagram
from doalg.draw import style
from doalg.draw.curves import Segment
from doalg.draw.highlight import PLAIN
from doalg.draw.scene import scene
from doalg.errors import FileError, GraphError, LimitError
from doalg.graph.diagram import Diagram

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = [
    "50% dose",
    "<script>&",
    r"\input{x}",
    "$a^b$ #1 ~",
    "Größe",
    "Доза",
    "中文",
    "a\x01b",
    "β1",
    "X'",
    "[x] y z " * 4,
]
AWKWARD += ["Ж_1", "é", "do(a b=%)", "a%_{b&=$, c=1}", "Z1_{X=x}", "_{", "X*2", "cycle", "Y_{β=β}"]


def awkward_graph():
    return Graph(list(zip(AWKWARD, AWKWARD[3:], strict=False)))


def texts(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).iter(SVG + "text")]


def assert_legible(graph):
    frame, nodes, arrows = scene(as_diagram(graph), PLAIN, {})
    boxes = {node.name: node.box for node in nodes}
    for a, b in combinations(boxes.values(), 2):
        apart = a.centre - b.centre
        assert 2 * abs(apart.real) > a.width + b.width or 2 * abs(apart.imag) > a.height + b.height
    assert len(arrows) == len(graph.directed) + len(graph.bidirected)
    for (tail, _, head), curve, *_ in arrows:
        assert abs(boxes[tail].distance(curve.start)) < 2.5 and abs(boxes[head].distance(curve.end)) < 2.5
        others = [box for name, box in boxes.items() if name not in (tail, head)]
        for piece in curve.pieces():
            steps = 2 + int(piece.speed() / 8)
            for point in (piece.at(step / steps) for step in range(steps)):
                assert frame.distance(point) < 0
                assert all(box.distance(point) > 0 for box in others if abs(point - box.centre) < box.width + 40)


def centres(graph):
    return {node.name: node.box.centre for node in scene(as_diagram(graph), PLAIN, {}).nodes}


def crossings(graph):
    def turn(a, b, c):
        return ((b - a).conjugate() * (c - a)).imag

    lines = [list(pairwise(arrow.curve.points(11))) for arrow in scene(as_diagram(graph), PLAIN, {}).arrows]
    return sum(
        any(turn(a, b, c) * turn(a, b, d) < 0 and turn(c, d, a) * turn(c, d, b) < 0 for a, b in one for c, d in other)
        for one, other in combinations(lines, 2)
    )


def unplaced(name):
    return Graph(as_diagram(gallery(name)).parts._replace(positions={}))


def study(seed, nodes, directed, bidirected):
    rng = random.Random(seed)
    names = [rng.choice(["V", "Age ", "Systolic blood pressure at visit "]) + str(i) for i in range(nodes)]
    pairs = list(combinations(names, 2))
    edges = {"directed": rng.sample(pairs, directed), "bidirected": rng.sample(pairs, bidirected)}
    return Graph(as_diagram(Graph()).parts._replace(nodes=names, **edges))


@settings(max_examples=40)
@given(graphs(least=1, most=9), st.data())
def test_no_nodes_overlap_and_no_edge_runs_through_a_node(graph, data):
    exposure, outcome = data.draw(st.sampled_from(graph.nodes)), graph.nodes[-1]
    assert_legible(graph)
    assert_legible(graph.swig(exposure))
    if exposure != outcome:
        assert_legible(Graph(as_diagram(graph).parts._replace(marks={"exposure": [exposure], "outcome": [outcome]})))


@pytest.mark.parametrize("size", [(20, 50, 5), (12, 66, 12), (40, 130, 20), (25, 0, 40), (30, 6, 0)])
def test_studies_with_long_names_are_legible(size):
    assert_legible(study(0, *size))


@given(graphs(least=2, most=9))
def test_causes_come_first_along_one_axis(graph):
    places = centres(graph)
    offsets = [places[b] - places[a] for a, b in graph.directed]
    assert all(offset.real > 0 for offset in offsets) or all((offset.imag, offset.real) > (0, 0) for offset in offsets)


@pytest.mark.parametrize("name", ["front-door", "napkin", "instrument", "m-bias", "butterfly", "back-door"])
def test_textbook_graphs_look_as_in_textbooks_without_their_positions(name):
    found, book = centres(unplaced(name)), centres(gallery(name))
    assert crossings(unplaced(name)) == 0
    for a, b in combinations(book, 2):
        if book[a].imag == book[b].imag:
            assert found[a].imag == found[b].imag and (found[a].real < found[b].real) == (book[a].real < book[b].real)
        else:
            assert (found[a].imag < found[b].imag) == (book[a].imag < book[b].imag)


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_has_no_crossings_in_whatever_order_it_is_written(seed):
    rng = random.Random(seed)
    edges = [(f"V{rng.randrange(child)}", f"V{child}") for child in range(1, 20)]
    assert crossings(Graph(rng.sample(edges, len(edges)))) == 0


def test_edges_between_the_same_nodes_are_apart():
    one, other = scene(as_diagram(Graph("X -> M -> Y; X -> Y; X <-> Y")), PLAIN, {}).arrows[1::2]
    assert one.edge[::2] == other.edge[::2]
    assert abs(next(one.curve.pieces()).at(0.5) - next(other.curve.pieces()).at(0.5)) > 8


def test_a_split_node_may_close_a_cycle():
    assert_legible(Graph('"do(X=x)" -> A -> B -> X'))


def test_a_picture_is_the_same_in_every_process():
    graph = study(1, 20, 40, 6)
    for seed in "12":
        command = [sys.executable, "-m", "doalg", "graph", str(graph), "--to", "svg"]
        done = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, text=True)
        assert done.stdout.strip() == graph.svg()


def test_the_work_of_routing_grows_about_as_a_longitudinal_study_does(monkeypatch):
    def work(periods):
        visits = [f"{name}{t}" for t in range(periods) for name in "LA"]
        graph = Graph([*pairwise(visits), *zip(visits, visits[2:], strict=False), *((name, "Y") for name in visits)])
        points.clear()
        graph.svg()
        return len(points)

    points, at = [], Segment.at
    monkeypatch.setattr(Segment, "at", lambda piece, t: points.append(t) or at(piece, t))
    assert 0 < work(100) < 3 * work(50)


@pytest.mark.parametrize("name", gallery())
def test_the_gallery_and_its_counterfactual_graphs_are_legible(name):
    for graph in (gallery(name), unplaced(name), gallery(name).swig(), gallery(name).twin()):
        assert_legible(graph)


def test_nodes_far_from_a_tight_cluster_do_not_blow_the_picture_up():
    places = {"A": "0,1", "B": "0,40", "C": "100000,0", "D": "0.001,0", "E": "100000,100000", "F": "40,2"}
    graph = Graph("A -> F; B <-> C; " + "; ".join(f'{name} [pos="{place}"]' for name, place in places.items()))
    frame, _, _ = scene(as_diagram(graph), PLAIN, {})
    assert max(frame.width, frame.height) < 2000


@given(graphs(least=1), st.data())
def test_any_positions_give_a_picture_of_sane_size(graph, data):
    number = st.integers(0, 2) | st.floats(allow_nan=False, allow_infinity=False)
    positions = {name: data.draw(st.tuples(number, number)) for name in graph.nodes[data.draw(st.integers(0, 1)) :]}
    frame, nodes, _ = scene(Diagram(as_diagram(graph).parts._replace(positions=positions)), PLAIN, {})
    assert max(frame.width, frame.height) < 2000
    assert all(abs(a.box.centre - b.box.centre) > 20 for a, b in combinations(nodes, 2))


def test_stored_positions_are_kept_and_layers_put_causes_first():
    a, b, c = centres(Graph('A -> B -> C; A [pos="3,0"]; B [pos="1,0"]; C [pos="1,1"]')).values()
    assert a.imag == b.imag < c.imag and a.real > b.real == c.real
    a, b, c = centres(Graph("A -> B -> C")).values()
    assert a.real < b.real < c.real


def test_roles_are_coloured_and_what_is_hidden_is_dashed():
    svg = Graph("U -> X -> Y; X <-> Y; U [latent]; X [exposure]; Y [outcome]").svg()
    groups = [ElementTree.tostring(group, "unicode") for group in ElementTree.fromstring(svg).iter(SVG + "g")]
    assert ["dasharray" in group for group in groups] == [True, False, False, False, False, True]
    assert style.FILLS["exposure"] in groups[1] and style.FILLS["outcome"] in groups[2]


def test_names_stay_text_in_svg():
    svg = awkward_graph().svg()
    assert {"50% dose", "<script>&", r"\input{x}", "中文"} <= set(texts(svg))
    assert "<script" not in svg
    assert "tspan" not in Graph("Raf -> Mek -> P38").svg()
    assert texts(Graph("Z1 -> Z_1").svg()) == ["Z1", "Z_1"]
    assert texts(Graph("Dose -> Y").draw(symbols={"Dose": "D"}).svg()) == ["D", "Y"]


def test_a_split_node_is_two_halves_and_worlds_are_subscripts():
    swig = Graph("Z -> X -> Y").swig("X")
    nodes = {node.name: node for node in scene(as_diagram(swig), PLAIN, {}).nodes}
    random, fixed = nodes["X"], nodes["do(X=x)"]
    assert 0 < fixed.box.corners[0].real - random.box.corners[1].real < 4
    assert random.radii[1] == fixed.radii[0] == 0
    assert re.search(r'Y</tspan><tspan dy="2.0" font-size="7.0"[^>]*>x<', swig.svg())
    assert "{$Y_{x}$}" in swig.tikz()


def test_highlights():
    graph = Graph("W -> U -> X -> Y; U -> Y; V -> X; X <-> Z; Y -> Z; U [latent]; V [latent]")
    path = {("U", "->", "Y"), ("U", "->", "X"), ("X", "<->", "Z")}
    for spelling in ("Z <-> X <- U -> Y", ["Y", "U", "X", "Z"]):
        assert graph.draw(path=spelling).highlight.edges == path
    assert graph.draw(path=graph.open_path("W", "X")).highlight.nodes == {"W", "U", "X"}
    hedge = graph.draw(hedge=SimpleNamespace(inner=["Y"], outer=["X", "Y"])).highlight
    assert (hedge.nodes, hedge.core, len(hedge.edges)) == ({"U", "X", "Y"}, {"Y"}, 3)
    assert graph.draw(cut_into="X").highlight.cut == {("U", "->", "X"), ("V", "->", "X"), ("X", "<->", "Z")}
    assert Graph("B -> A; A <-> B").draw(cut_out_of="B").highlight.cut == {("B", "->", "A")}
    assert style.ACCENT in graph.draw(nodes="W").svg() and style.ACCENT not in graph.svg()
    with pytest.raises(GraphError, match="no edge Y -> X"):
        graph.draw(path="Y -> X")


def test_pictures_are_saved_pickled_and_limited(cli, tmp_path):
    picture = Graph("X -> Y").draw(nodes="X")
    assert pickle.loads(pickle.dumps(picture)).svg() == picture._repr_svg_()
    for name in ("a.svg", "a.tex"):
        picture.save(tmp_path / name)
        assert cli("graph", "X -> Y", "--highlight", "X", "-o", tmp_path / f"b{name}")[0] == 0
        assert (tmp_path / name).read_text() == (tmp_path / f"b{name}").read_text()
    with pytest.raises(FileError, match=r"\.svg or \.tex"):
        picture.save(tmp_path / "a.png")
    with pytest.raises(LimitError, match="300 nodes"):
        Graph(" -> ".join(f"V{i}" for i in range(301))).svg()
    assert texts(Graph().svg()) == []


@needs("pdflatex")
def test_tikz_compiles_and_fits_the_line_whatever_the_names(tmp_path):
    pictures = [
        awkward_graph().tikz(),
        Graph(" -> ".join(f"Step{i}" for i in range(40))).tikz(),
        Graph().tikz(),
        Graph("A @-@ B @-> C; C --@ D -- E").draw(path="B @-> C").tikz(),
        gallery("sequential").swig().tikz(),
        gallery("napkin").draw(cut_into="X", path="W <-> Y").tikz(),
    ]
    body = "\n\n".join(r"\noindent" + picture for picture in pictures)
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{tikz}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "a.tex"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|Missing character", (tmp_path / "a.log").read_text("latin-1"))


def test_a_crowded_picture_is_compact_and_keeps_its_nodes_apart():
    graph = Graph([(f"V{a}", f"V{b}") for a, b in combinations(range(30), 2) if (a + b) % 2])
    frame, nodes, _ = scene(as_diagram(graph), PLAIN, {})
    boxes = [node.box for node in nodes]
    assert len(graph.directed) > 200 and frame.width < 2500
    assert min(abs(a.centre - b.centre) - max(a.width, b.width) for a, b in combinations(boxes, 2)) > 0


def test_a_path_that_ends_in_an_arrow_is_refused():
    with pytest.raises(GraphError, match="a node at each end"):
        Graph("X -> Y").draw(path="X -> ")


@pytest.mark.parametrize("more", ["", "; C0_with_a_long_name -> C1_with_a_long_name <-> C2_with_a_long_name; Loose"])
def test_many_confounders_stand_on_both_sides_of_their_hubs(more):
    names = [f"C{i}_with_a_long_name" for i in range(17)]
    graph = Graph(f"{{{' '.join(names)}}} -> {{Drug Death}}; Drug -> Death{more}")
    places = centres(graph)
    assert_legible(graph)
    assert sum(places[name].real < places["Drug"].real for name in names) in (8, 9)
