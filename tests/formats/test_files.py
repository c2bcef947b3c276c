import json
import random
import subprocess
import sys
from itertools import pairwise
from xml.etree import ElementTree

import networkx as nx
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from programs import needs
from schemas import conforming
from strategies import graphs

from doalg import DoalgError, Graph, limits, read_graph
from doalg.api.graph import as_diagram
from doalg.errors import FileError, GraphError, LimitError, ParseError
from doalg.formats import dagitty
from doalg.graph.diagram import MARKS, Parts
from doalg.graph.mixed import diagram_of
from doalg.shells.batch import answer
from doalg.shells.cli import main
from doalg.syntax.graphs import scan_graph

TRIANGLE = "Z -> X -> Y; Z -> Y"
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'
# Text in some format, and the graph text that it means.
SAMPLES = [
    ("dag { A -> B <- C D <-> A }", "A -> B; C -> B; A <-> D"),
    ("dag G\n{ {A B} -> {C -> D} }", "A -> C; A -> D; B -> C; B -> D; C -> D"),
    ("A\n  -> B ->  # why\n\n  C\nC\n  [outcome]", "A -> B -> C; C [outcome]"),
    ("dag { X [e] Y [o] U [u] Z [a s] }", "X [exposure]; Y [outcome]; U [latent]; Z [adjusted,selected]"),
    ('bb="0,0,1,1"\nA -> B [pos="1,2", beta=-1e-3, eps=.5]\nA [label="a; b]"]', "A -> B"),
    ("Blood%20pressure -> Gr%C3%B6%C3%9Fe", '"Blood pressure" -> Größe'),
    ('"5%25" -> "a" + "b" -> "say \\"c\\"" -> "d\\\ne"', r'"5%25" -> ab -> "say \"c\"" -> de'),
    ("graph -> node -> dag -> 1.5 -> 2e", '"graph" -> "node" -> "dag" -> "1.5" -> "2e"'),
    ("X -> Y [type=bidirected]", "X <-> Y"),
    ("U [hidden=true]; V [style=dashed]; W [u=1]; U -> V [style=dashed]", "U -> V; {U V W} [latent]"),
    ("X -> Y; X [a=3, source=census, latent=no]", "X -> Y"),
    ('digraph { U [observed="N"]; V [type=latent]; W [label="Unmeasured"]; X [role=exposure] }', "{U V W} [u]; X [e]"),
    ('digraph { X [latent="N"]; Y [latent=nan]; Z [observed=None]; X -> Y [fixed=true] }', "X -> Y; Z"),
    (r'digraph { 1 [label="Old\nage"]; 2 [label=<<b>R&amp;D</b><br/>x>]; 1 -> 2 }', '"Old age" -> "R&D x"'),
    (r'digraph { node [label="\N"]; 1 [label=A]; 1 -> 2 }', "1 -> 2"),
    ("from,to,dir\nA,B,both\nB,C,forward\nC,D,↔\nD,E,inhibits", "A <-> B -> C <-> D -> E"),
    ("from,to,bidirected\nA,B,TRUE\nB,C,FALSE\nD,nan,\nE,<NA>,", "A <-> B -> C; D; E"),
    ("```\nA -> B\n```", "A -> B"),
    (
        "X E @0,1\nY O @2,1\nOld%20age A @1,0\nU U @1,2\n\nX Y @1,1.2\nOld%20age X Y\nU X\n",
        'X -> Y; "Old age" -> {X Y}; U -> X; X [e,pos="0,1"]; Y [o,pos="2,1"]; "Old age" [a,pos="1,0"];U [u,pos="1,2"]',
    ),
    ("X 1\nY 1\nOld age 1\n\nX Y\nY X\nOld age X\n", 'X <-> Y; "Old age" -> X'),
    ("Z 1\nX 1\nY 1\n\n0 1 1\n0 0 1\n0 0 0\n", TRIANGLE),
    ("// a note\nstrict digraph G { rankdir=LR; /* -> */ Z -> {X, Y}; X:e -> Y:w [color=red][penwidth=2] }", TRIANGLE),
    ('digraph { U [label="Hidden", observed="no"]; U -> X; X -> Y [dir=both] }', "U -> X <-> Y; U [latent]"),
    ("digraph { X -> Y [dir=back]; X -> Z [style=invis]; Z [label=<<b>z</b>>] }", "Y -> X; Z"),
    ("digraph { subgraph cluster_a { node [style=dashed]; U } U -> X; A, B -> X }", "{U A B} -> X; U [latent]"),
    ('digraph { U [style=dashed, observed=yes]; V [label="Unobserved Confounders"] }', "U; V [latent]"),
    ("digraph { edge [dir=both]; A -> B; B -> C [dir=forward] }", "A <-> B -> C"),
    ("digraph { 0 [label=A]; 1 [label=B]; 0 -> 1 [dir=both, arrowtail=none, arrowhead=normal] }", "A -> B"),
    ('digraph { X [exposure, pos="1,2!"]; X <-> Y; Y [source=census] }', 'X <-> Y; X [exposure,pos="1,-2"]'),
    (
        'graph[directed 1 node[id "U" label "U" observed "no"] node[id 1 label "Größe"] edge[source "U" target 1]]',
        "U -> Größe; U [latent]",
    ),
    (
        'Creator "yEd"\ngraph [\n directed 1\n node [ id 0 graphics [ x 1 y 2.5 ] ]\n node [ id 1 ]\n'
        " edge [ source 0 target 1 ]\n]",
        '0 -> 1; 0 [pos="1,2.5"]',
    ),
    (
        GRAPHML.format(
            '<key id="d" for="node" attr.name="name" attr.type="string"/>'
            '<key id="h" for="node" attr.name="latent" attr.type="boolean"/><graph edgedefault="directed">'
            '<node id="n0"><data key="d">U</data><data key="h">true</data></node>'
            '<node id="n1"><data key="d">X</data></node><edge source="n0" target="n1"/></graph>'
        ),
        "U -> X; U [latent]",
    ),
    (
        "Graph Nodes:\nX;Y;(L);Old age\n\nGraph Edges:\n1. L --> X\n2. X <-> Y\n3. Y <-- Old age [no edge]:0.1\n\n"
        "Graph Attributes:\nBIC: 1\n",
        'L -> X <-> Y <- "Old age"; L [latent]',
    ),
    (
        '<NODES>\nX "Dose" 1,2\nY\nU latent\nS sb\n\n<EDGES>\nX -> Y 0.5\nX -- Y\nU -> S\n'
        "<TASK>\ntreatment: X\noutcome: Y",
        'X -> Y; X <-> Y; U -> S; X [exposure,pos="1,2"]; Y [outcome]; U [latent]; S [selected]',
    ),
    ("[Y|X:Z][Z]\n[X|Z]", TRIANGLE),
    ('[1] "[Old age][X|Old age]"', '"Old age" -> X'),
    ("Cause,Effect,Score\nZ,X,1\nZ,Y,0.5\nX,Y,1\n", TRIANGLE),
    ("My study;;\n\n;TO;From\n1;X;Z\n;;\n2;Y;Z\n3;Y;X\n", TRIANGLE),
    ("Z\tX\nZ\tY\nX\tY\n", TRIANGLE),
    ("Z;X\nZ;Y\nX;Y\n", TRIANGLE),
    ("name,direction,to\nX,->,Y\nX,<->,Y\nZ,NA,NA\n", "X -> Y; X <-> Y; Z"),
    ('from,to\n"a, b",#1\n#1,e\u0301\n', '"a, b" -> "#1" -> é'),
    ("Z,X,Y\n0,1,1\n0,0,1\n0,0,0\n", TRIANGLE),
    ("Edges\n;Z;X;Y\nY;0;0;0\nZ;0;1,0;1\nX;0;0;1\n", TRIANGLE),
    ('"Z","X","Y"\n"Z",FALSE,TRUE,TRUE\n"X",FALSE,FALSE,TRUE\n"Y",FALSE,FALSE,FALSE\n', TRIANGLE),
    (",Z,X,Y\n0,0.0,1.0,1.0\n1,0.0,0.0,1.0\n2,0.0,0.0,0.0\n", TRIANGLE),
    (",Z,X,Y\nZ,,1,1\nX,,,1\nY,,,\n", TRIANGLE),
    ("cause,effect\n0,1\n0,0\n", "cause -> effect"),
    ('{"nodes": ["X", "Y"], "bidirected": [["X", "Y"]], "positions": {"X": [1, 2]}}', 'X <-> Y; X [pos="1,2"]'),
]


@pytest.mark.parametrize(("text", "meaning"), SAMPLES)
def test_each_format_is_read_however_it_is_saved(text, meaning, tmp_path):
    expected = Graph(diagram_of(dagitty.read(meaning)))
    assert Graph(text) == expected
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n"), f"\n{text}\n\n"):
        (tmp_path / "graph").write_bytes(saved.encode())
        assert read_graph(tmp_path / "graph") == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("X -> Blood pressure", 'quotes: "Blood pressure"'),
        ("X -> COVID-19", 'quotes: "COVID-19"'),
        ("digraph { X -> COVID-19 }", 'quotes: "COVID-19"'),
        ("X -> “Y”", "straight double quotes"),
        ("X => Y", "Edges are written"),
        ("A -> B\nB ->", "line 2, column 5"),
        ("X -> Y; U [latnet]", "Did you mean latent"),
        ("U -> Y [latent]", "Mark a node alone"),
        ("X -> Y; latent=X", r"X \[latent\]"),
        ('X [pos="1,nan"]; X -> Y', "two numbers"),
        ("X -> Y; U=latent", r"U \[latent\]"),
        ("X -> Y; Z = X", "no equations"),
        ("X -> Y; U [laten=true]", "Did you mean latent"),
        ("digraph { U [observd=no] }", "Did you mean observed"),
        ("digraph { City [population=5000] }", "yes or no, but here it is '5000'"),
        ("from,to,type\nA,B,confounded", "line 2(.|\n)*hidden common cause, <->"),
        ("from,to\nStress,NA\nNA,Sleep", "line 3(.|\n)*choose another"),
        ("X -> Y, Z", "in braces"),
        ("dag { X -> Y // why }", r"expected [^\\]*\. A comment starts with #"),
        ("X [exposure] -> Y", "statement of its own"),
        ("X -> Z; Y ~ X + Z", "For the formula"),
        ('"X -> Y"', "whole graph stands in quotes"),
        ("digraph { X -> }", "in the DOT graph"),
        ("X -> Y -> X", "cycle"),
        ("X -- Y", "PDAG"),
        ("mag { X -> Y }", "MAG"),
        ("pag { X -> Y }", "PAG"),
        ("X @-> Y", "PAG"),
        ("graph { X -- Y }", "PDAG"),
        ("digraph { X -> Y [arrowhead=none] }", "PDAG"),
        ("digraph { X -> Y [dir=both, arrowtail=odot] }", "PAG"),
        ("graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 ] ]", "undirected"),
        ('graph [ directed 1 node [ id 0 label "A" ] node [ id 1 label "A" ] ]', "both named A"),
        ("graph [ directed 1 edge [ source 0 target 1 ] ]", "undefined source"),
        (GRAPHML.format("<graph></graph><graph></graph>"), "2 graphs"),
        ("Graph Nodes:\nA;B;C\nGraph Edges:\n1. A --- B\n2. B o-> C", "PAG"),
        ("Graph Nodes:\nA;B\nGraph Edges:\n1. A --> B dd nl", "PAG"),
        ("Graph Nodes:\nA;B\nGraph Edges:\n1. A --- B", "PDAG"),
        ("Graph Nodes:\nAge;B\nGraph Edges:\n1. Aeg --> B", "line 4(.|\n)*Did you mean Age"),
        ("<NODES>\nX\n<EDGES>\n<POPULATIONS>\nA: X", "does not read <POPULATIONS>"),
        ("[A][B|A", r"expected a node and its parents"),
        ("[A][B|C]", "C is not among"),
        ("X E\nY O\nX Y\n", "blank line"),
        ("X E\nY O\n\nX Z\n", "Z is not among"),
        ("one,other\nA,B\nB,C\n", "header from,to"),
        ("from,to\nA,B\nTotal,\n", "line 3"),
        ("from,to\nA,B,C\n", "more cells"),
        ("from,to\nSmoking,B\nsmoking,C\n", "both 'Smoking' and 'smoking'"),
        ("Source,Target,Type\nA,B,Undirected\n", "PDAG"),
        ("A,B\n0,1\n1,0\n", "--coding cpdag"),
        ("A,B,C\n0,,1\n0,0,1\n0,0,0\n", "cell for B is empty"),
        ("A,B,C\n0,NA,1\n0,0,1\n0,0,0\n", "'NA' is no number"),
        ("A,B,C\n0,0,1\n1,0,0\n", "one row of numbers for each name"),
        ("A,B\n0,1\n0,0\n0,0\n", "one row of numbers for each name"),
        ('{"nodes": ["X"], "bidirectional": []}', "Did you mean bidirected"),
        ('{"nodes": ["X"], "latent": ["x"]}', "Did you mean X"),
        ("study.dagitty", "read_graph"),
        (None, "Cannot make a graph from NoneType"),
        ([("X", "Y", "Z")], "two names"),
    ],
)
def test_what_is_no_diagram_is_refused_by_name(text, words):
    with pytest.raises(DoalgError, match=words):
        as_diagram(text)


NAMES = st.text(st.sampled_from("aX1_ .-;,\"\\#%[]{}<>é中'|=\n\t"), min_size=1, max_size=5).filter(str.strip)
KEYWORDS = st.sampled_from(
    ["graph", "node", "dag", "bb", "a.csv", "strict", "from", "1", "E", "Graph Nodes:", "Unobserved"]
)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@st.composite
def decorated(draw):
    graph = draw(graphs(least=1, most=4))
    count = len(graph.nodes)
    name = dict(
        zip(graph.nodes, draw(st.lists(NAMES | KEYWORDS, min_size=count, max_size=count, unique=True)), strict=True)
    )
    node = st.sampled_from(sorted(name.values()))
    edges = ([(name[a], name[b]) for a, b in kind] for kind in (graph.directed, graph.bidirected))
    marks = draw(st.dictionaries(st.sampled_from(MARKS), st.lists(node, max_size=2)))
    return Graph(Parts(name.values(), *edges, marks, draw(st.dictionaries(node, st.tuples(NUMBERS, NUMBERS)))))


@settings(max_examples=150)
@given(decorated())
def test_names_marks_and_positions_survive_a_round_trip(graph):
    record = graph.to_json()
    for written in (graph.text(), graph.dagitty(), graph.dot(), record, json.dumps(record), graph.to_networkx()):
        assert Graph(written) == graph


@given(graphs())
def test_networkx_writes_files_that_read_back_and_sees_the_same_separations(graph):
    network = graph.to_networkx()
    assert Graph("\n".join(nx.generate_gml(network))) == Graph("\n".join(nx.generate_graphml(network))) == graph
    a, b, *given = graph.observed[:3]
    assert nx.is_d_separator(network, {a}, {b}, set(given)) == graph.separated(a, b, given)


def test_from_networkx():
    network = nx.MultiDiGraph([(0, 1), (1, 2)])
    network.add_edge(1, 2, type="bidirected")
    network.nodes[0]["pos"] = (1, 2)
    assert Graph.from_networkx(network, latent="0") == Graph('0 -> 1 -> 2; 1 <-> 2; 0 [latent,pos="1,-2"]')
    with pytest.raises(GraphError, match="both named 1"):
        Graph(nx.DiGraph([(1, "1")]))


SCANNED_NAMES = st.sampled_from(["A", "B", "1.5", "2e", "é", "bb", "dag", '"a b"', '"#;]}"', '"A"'])
SCANNED_LISTS = st.sampled_from(["", "", " [latent]", '[e, pos="1,2"]', ' [pos="0,-1e3"]', "[a,s]"])
SLIPS = [*'A1 \t\r\n;,[]{}<>-#"\\=+%@.\xa0\x1c\u0301', "->", "dag", "pos", "%20", "[u]", 'bb="0"', ""]


@st.composite
def nearly_plain_texts(draw):
    """Text of the kind that the scan reads, with up to two slips of the hand."""
    step = st.tuples(st.sampled_from([" -> ", "<-", " <->", "->"]), SCANNED_NAMES).map("".join)
    chain = st.tuples(SCANNED_NAMES, st.lists(step, min_size=1, max_size=2).map("".join))
    statement = (chain | st.tuples(SCANNED_NAMES, SCANNED_LISTS)).map("".join) | st.just('bb="0,0,1,1"')
    text = draw(st.sampled_from([";", "; ", "\n", "\r\n"])).join(draw(st.lists(statement, min_size=1, max_size=4)))
    text = draw(st.sampled_from(["{}", "{}\n", "dag {{\n{}\n}}", "dag{{{}}}"])).format(text)
    for _ in range(draw(st.integers(0, 2))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(SLIPS)) + text[at + draw(st.integers(0, 1)) :]
    return text


@settings(max_examples=600)
@given(nearly_plain_texts())
def test_the_scan_reads_what_the_grammar_reads(text):
    assume(parts := scan_graph(text))
    full = dagitty.read(text)
    assert (parts.edges, parts.positions) == (full.edges, full.positions)
    assert all(parts.place_of(i) == full.place_of(i) for i in range(len(parts.edges)))
    assert {*parts.nodes}.union(*(edge[::2] for edge in parts.edges)) == set(full.nodes)
    assert {m: set(n) for m, n in parts.marks.items()} == {m: set(n) for m, n in full.marks.items() if n}


def test_the_command_reads_the_json_that_it_prints(capsys):
    assert main(["graph", "X -> Y; X [exposure]", "--to", "json"]) == 0
    assert Graph(capsys.readouterr().out) == Graph("X -> Y; X [exposure]")


@needs("dot")
def test_graphviz_shows_names_as_they_are():
    names = ["node", 'a"b', "tail\\", "\\N", "a\\nb", "<b>x</b>", "% fat", "a&amp;b", "Größe", "a:b"]
    graph = Graph(list(pairwise(names)))
    drawn = subprocess.run(["dot", "-Tsvg"], input=graph.dot().encode(), capture_output=True, check=True).stdout
    assert [text.text for text in ElementTree.fromstring(drawn).iterfind(".//{*}text")] == names


def test_plain_text_loads_no_parser_and_no_reader():
    program = "import sys, doalg; doalg.Graph('X -> Y; X [exposure]'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "doalg.syntax.graphs" in loaded
    assert not {"lark", "networkx", "doalg.formats.detection", "doalg.draw"}.intersection(loaded)


def damaged(choose):
    text = choose.choice(SAMPLES)[0]
    for _ in range(choose.randint(1, 3)):
        at, other = choose.randrange(len(text) + 1), choose.choice(SAMPLES)[0]
        start = choose.randrange(len(other))
        odd = choose.choice([*'\n"\\[]{}<>@,;:%# -\ud800\x0c²', "1e999", "9" * 5000, "nan", "null", "&#0;", ""])
        text = text[:at] + choose.choice([odd, other[start : start + 9]]) + text[at + choose.choice([0, 1, 1, 4, 30]) :]
    return text


def test_damaged_files_give_a_graph_or_our_own_error():
    choose, read = random.Random(0), 0
    for _ in range(3000):
        try:
            graph = Graph(damaged(choose))
        except DoalgError:
            continue
        read += 1
        assert Graph(graph.text()) == graph
    assert read > 100


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["X", "Y", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("XY"), inner),
    max_leaves=6,
)


@given(st.sampled_from(["nodes", "directed", "bidirected", "latent", "positions", "version"]), JSON)
def test_damaged_json_gives_a_graph_or_our_own_error(field, value):
    reply = json.loads(answer(json.dumps({"op": "graph", "graph": {"nodes": ["X", "Y"], field: value}}).encode()))
    assert reply["status"] == "graph" or reply["code"] in ("syntax", "graph")


def test_bombs_are_refused():
    entities = "".join(f'<!ENTITY e{i} "{f"&e{i - 1};" * 10}">' for i in range(1, 10))
    with pytest.raises(ParseError, match="entities"):
        Graph(f'<?xml version="1.0"?><!DOCTYPE g [<!ENTITY e0 "ha">{entities}]>' + GRAPHML.format("&e9;"))
    with pytest.raises(ParseError, match="JSON"):
        Graph('{"nodes": ' + "[" * 100_000)
    first, second = (" ".join(f"{letter}{i}" for i in range(1001)) for letter in "ab")
    for text in (
        "dag {" + "{" * 5000,
        "digraph {" + "{" * 5000,
        "digraph {" + "{ /* } */" * 5000 + "}" * 5001,
        "graph [ a [" + " a [" * 5000,
        f"{{{first}}} -> {{{second}}}",
        f"digraph {{ {{{first}}} -> {{{second}}} }}",
        "A,B\n" + "0" * limits.TEXT_CHARACTERS,
    ):
        with pytest.raises(LimitError):
            Graph(text)


def test_a_matrix_is_refused_at_the_row_that_passes_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "EDGES", 1)
    with pytest.raises(LimitError, match="2 edges"):
        Graph("Z,X,Y\n0,1,1\n0,0,1\n0,0,0\n")


def test_files(tmp_path):
    (tmp_path / "edges.csv").write_text("from;to\nU;X[1]\n")
    assert read_graph(tmp_path / "edges.csv", latent="U") == Graph('U -> "X[1]"; U [latent]')
    assert Graph(tmp_path / "edges.csv").nodes == ("U", "X[1]")
    with pytest.raises(FileError, match=r"Did you mean edges\.csv"):
        read_graph(tmp_path / "edge.csv")
    (tmp_path / "empty.txt").write_text("\n")
    with pytest.raises(GraphError, match="no nodes"):
        read_graph(tmp_path / "empty.txt")


def test_mermaid_keeps_names_as_text():
    assert Graph('"a\\"<b>" -> end; end <-> _c; end [latent]').mermaid().split("\n  ") == [
        "flowchart LR",
        'n0(["#95;c"])',
        'n1(["a#34;#60;b#62;"])',
        'n2(["end"])',
        "n1 --> n2",
        "n0 <-.-> n2",
        "classDef latent stroke-dasharray:4 3",
        "class n2 latent",
    ]


def test_the_command_and_the_batch_operation(cli):
    text = 'U -> X -> Y; U -> Y; X [exposure,pos="1,2"]'
    status, out, _ = cli("graph", text, "--latent", "U", "--to", "json")
    assert status == 0
    conforming(json.loads(out))
    assert Graph(out) == Graph(text + "; U [latent]")
    request = {"op": "graph", "graph": json.loads(out), "project": True, "to": "text"}
    assert json.loads(answer(json.dumps(request).encode()))["output"] == 'X -> Y; X <-> Y; X [exposure,pos="1,2"]'
    assert cli("graph", TRIANGLE, "--cut-into", "X")[1] == "X -> Y; Z -> Y\n"
    assert Graph(cli("graph", TRIANGLE, "--swig", "X=1")[1]) == Graph(TRIANGLE).swig({"X": 1})
    assert cli("graph", TRIANGLE, "--swig", "X", "--twin", "X")[0] == 2


HIDDEN = Graph("U -> X -> Y; U -> Y; U [latent]")
EDGES = [("U", "X"), ("X", "Y"), ("U", "Y")]


@pytest.mark.filterwarnings("ignore")
def test_dowhy_models_hide_what_their_data_lack():
    dowhy, pandas = pytest.importorskip("dowhy"), pytest.importorskip("pandas")
    from dowhy.gcm import StructuralCausalModel

    model = dowhy.CausalModel(pandas.DataFrame({"X": [0, 1], "Y": [0, 1]}), "X", "Y", graph=nx.DiGraph(EDGES))
    assert Graph(model) == HIDDEN.marked(exposure="X", outcome="Y")
    assert Graph(StructuralCausalModel(nx.DiGraph(EDGES))) == Graph(EDGES)


@pytest.mark.filterwarnings("ignore")
def test_pgmpy_graphs():
    base = pytest.importorskip("pgmpy.base")
    assert Graph(base.DAG(EDGES, latents={"U"}, exposures={"X"})) == HIDDEN.marked(exposure="X")
    network = pytest.importorskip("pgmpy.models").DiscreteBayesianNetwork(EDGES, latents={"U"})
    assert Graph(network) == HIDDEN
    assert Graph(base.ADMG([("X", "Y")], [("X", "Y")])) == HIDDEN.project()
    assert Graph(base.PDAG(EDGES, latents=["U"])) == HIDDEN
    assert Graph(base.PDAG(undirected_ebunch=[("X", "Y")])) == Graph("X -- Y")
    assert Graph(base.MAG()).kind == "mag"
    with pytest.raises(GraphError, match=r"slices of time.*lag=1"):
        Graph(pytest.importorskip("pgmpy.models").DynamicBayesianNetwork([(("X", 0), ("Y", 1))]))


def test_y0_graphs():
    y0 = pytest.importorskip("y0.graph")
    graph = y0.NxMixedGraph.from_str_edges(directed=[("X", "Y")], undirected=[("X", "Y")])
    assert Graph(graph) == Graph(graph.to_latent_variable_dag()).project() == HIDDEN.project()


def test_pyagrum_graphs():
    gum = pytest.importorskip("pyagrum")
    assert Graph(gum.CausalModel(gum.fastDAG("X->Y"), [("U", ["X", "Y"])], True)) == HIDDEN
    model = gum.CausalModel(gum.fastBN("X->Y"), [("U", ["X", "Y"])], True)
    assert Graph(model) == Graph(model.toDot()) == HIDDEN
    assert Graph(gum.fastBN("U->X->Y<-U")) == Graph(gum.fastDAG("U->X->Y<-U")) == Graph(EDGES)
    assert Graph(gum.EssentialGraph(gum.fastBN("X->Y")).pdag()).kind == "pdag"
