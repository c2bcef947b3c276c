"""What bears on an edge's kind, direction or time, or on whether a node is hidden, is understood or refused."""

import base64
import csv
import io
import json
import os
import pickle
import random
import subprocess
import sys
from xml.sax.saxutils import escape, quoteattr

import networkx as nx
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from programs import needs
from strategies import graphs

import doalg
from doalg import DoalgError, Graph, read_graph
from doalg.api.graph import as_diagram
from doalg.errors import GraphError, LimitError

# Each writer takes {node: attributes} and [(cause, effect, attributes)].


def listed(attributes):
    return "[" + ", ".join(f'"{key}"="{value}"' for key, value in attributes.items()) + "]"


def as_text(nodes, edges):
    lines = [f"{node} {listed(said)}" for node, said in nodes.items()]
    return "\n".join(lines + [f"{a} -> {b} {listed(said)}" for a, b, said in edges])


def as_dot(nodes, edges):
    return "digraph {\n" + as_text(nodes, edges) + "\n}"


def as_dot_defaults(nodes, edges):
    """Each attribute is the default of a subgraph that is opened again."""
    lines = [f"subgraph s{n} {{ node {listed(said)} }} subgraph s{n} {{ <{n}> }}" for n, said in nodes.items()]
    for i, (a, b, said) in enumerate(edges):
        lines.append(f"subgraph e{i} {{ edge {listed(said)} }} subgraph e{i} {{ {a} -> {b} }}")
    return "digraph {\n" + "\n".join(lines) + "\n}"


def as_network(nodes, edges):
    network = nx.MultiDiGraph()
    network.add_nodes_from(nodes.items())
    network.add_edges_from(edges)
    return network


def as_gml(nodes, edges):
    # A label is the node's name in GML.
    nodes = {n: {"text" if key == "label" else key: value for key, value in said.items()} for n, said in nodes.items()}
    return "\n".join(nx.generate_gml(as_network(nodes, edges)))


def as_graphml(nodes, edges):
    return "\n".join(nx.generate_graphml(as_network(nodes, edges)))


def as_graphml_defaults(nodes, edges):
    """Each attribute is a key's default, which every other node or edge overrides with no value."""
    items = [("node", f'id="{n}"', said) for n, said in nodes.items()]
    items += [("edge", f'id="e" source="{a}" target="{b}"', said) for a, b, said in edges]
    keys = [(i, tag, key, value) for i, (tag, _, said) in enumerate(items) for key, value in said.items()]
    lines = [
        f'<key id="k{k}" for="{tag}" attr.name={quoteattr(key)}><default>{escape(value)}</default></key>'
        for k, (_, tag, key, value) in enumerate(keys)
    ]
    lines.append('<graph edgedefault="directed">')
    for i, (tag, own, _) in enumerate(items):
        data = "".join(f'<data key="k{k}"/>' for k, key in enumerate(keys) if key[1] == tag and key[0] != i)
        lines.append(f"<{tag} {own}>{data}</{tag}>")
    return "\n".join(["<graphml>", *lines, "</graph></graphml>"])


def as_table(nodes, edges):
    rows = [{"from": node, "to": "NA", **said} for node, said in nodes.items()]
    rows += [{"from": a, "to": b, **said} for a, b, said in edges]
    writer = csv.DictWriter(file := io.StringIO(), list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


WRITERS = [as_text, as_dot, as_dot_defaults, as_network, as_gml, as_graphml, as_graphml_defaults, as_table]
BIDIRECTED = [
    {"dir": "both"},
    {"dir": "both", "style": "dashed", "arrowtail": "vee", "label": "confounding"},
    {"type": "bidirected"},
    {"relation": "<->"},
    {"Art": "↔"},
    {"op": "~~"},
    {"style": "bidirected"},
    {"isBidirected": "TRUE"},
    {"Type": "Directed", "edgeKind": "mutual"},
]
REVERSED = [{"dir": "back"}, {"direction": "<-"}, {"dir": "both", "arrowhead": "none"}, {"Pfeil": "<--"}]
HIDDEN = [
    {"latent": "true"},
    {"is_latent": "1"},
    {"Measured": "no"},
    {"observed": "FALSE"},
    {"node_type": "unobserved"},
    {"style": "filled,dashed"},
]
EDGE_NOTES = [
    {"strength": "1", "direction": "0.85"},
    {"direction": "-", "class": "main", "lty": "1", "sample_size": "200"},
    {"note": "reverse transcriptase", "mechanism": "delayed gastric emptying"},
    {"note_lag": "confounded, 2 years later"},
    {},
    {"weight": "2", "color": "red", "penwidth": "3"},
    {"label": "raises", "p_value": "0.03", "source_doi": "10.1/2"},
    {"interaction": "inhibits", "lag": "0", "confounded": "no"},
    {"notes": "p<0.05 in two trials", "correlation": "0.3", "MI": "0.25"},
    {"type": "->", "style": "dashed", "notes": "adjusted for confounders"},
]
NODE_NOTES = [{}, {"unit": "kg", "datatype": "int"}, {"type": "continuous", "color": "blue"}, {"latent": "no"}]


@pytest.mark.parametrize("write", WRITERS)
@settings(max_examples=25)
@given(graphs(), st.randoms(use_true_random=False))
def test_every_format_says_the_same_in_any_known_words(write, graph, choose):
    nodes = {node: choose.choice(HIDDEN if node in graph.latent else NODE_NOTES) for node in graph.nodes}
    edges = [(a, b, choose.choice(BIDIRECTED)) for a, b in graph.bidirected]
    for a, b in graph.directed:
        edges.append(choose.choice([(a, b, choose.choice(EDGE_NOTES)), (b, a, choose.choice(REVERSED))]))
    assert Graph(write(nodes, edges)) == graph


EDGE_DOUBTS = [
    *({key: "1"} for key in ("lag_days", "shift", "months", "n_years_later")),
    *({key: "1 or 2"} for key in ("lag", "time_lag", "timeLag", "tau", "delay")),
    {"type": "->", "flipped": "yes"},
    {"type": "->", "when": "previous year"},
    {"months": "1.5"},
    {"linetype": "confounded"},
    *({key: value} for key in ("type", "relation", "type_id") for value in ("~", "=~", "2", "confounded", "o->")),
    *({key: "true"} for key in ("confounded", "reversed", "undirected", "is_unobserved", "lagged")),
    {"directed": "false"},
    {"type": "->", "confounded": "true"},
    {"measured": "no"},
    {"direction": "0.5"},
    {"direction_prob": "0.5"},
    {"arrowtail": "normal"},
    {"arrowhead": "dot"},
    {"dir": "both", "arrowtail": "tee"},
    {"dir": "back", "type": "<->"},
    {"dir": "both", "arrowtail": "none", "type": "bidirected"},
]
# Graph text has a sign for each kind of edge, so these raise no doubt there.
DRAWN_EDGE_DOUBTS = [{"style": "dashed"}, {"linetype": "dotted"}, {"Art": "gemeinsam"}, {"present": "no"}]
DRAWN_EDGE_DOUBTS += [
    *(
        {"label": value}
        for value in ("lag 2 years", "t-1", "a year later", "confounded", "common cause", "reverse", "X <-> Y")
    ),
    *({key: "2"} for key in ("Verzug", "k", "lty", "n_cycles")),
    {"source_year": "2000", "target_year": "2001"},
    {"type": "korreliert"},
    {"type": "->", "umgekehrt": "yes"},
    {"Type": "Directed", "Label": "confounded"},
]
NODE_DOUBTS = [
    {"lag": "1"},
    {"group": "latent"},
    {"data": "missing"},
    {"in_data": "false"},
    {"laten": "yes"},
    {"was_measured": "no"},
]
DRAWN_NODE_DOUBTS = [
    *({"shape": shape} for shape in ("square", "circle")),
    {"color": "grey"},
    {"style": "invis"},
    {"tooltip": "not measured"},
    {"erhoben": "0"},
    {"type": "verborgen"},
]


def triangle(of_node, of_edge):
    return {"U": of_node, "X": {}, "Y": {}}, [("U", "X", {}), ("U", "Y", {}), ("X", "Y", of_edge)]


@pytest.mark.parametrize("write", WRITERS)
def test_a_doubt_about_an_edge_is_refused_by_name(write):
    for said in EDGE_DOUBTS + (DRAWN_EDGE_DOUBTS if write is not as_text else []):
        with pytest.raises(GraphError, match=r"edge between X and Y|PD?AG") as caught:
            as_diagram(write(*triangle({}, said)))
        if "stands for a class" not in str(caught.value):
            assert any(word in str(caught.value) for word in said), said
            assert write in (as_network, as_gml) or ", line " in str(caught.value)


@pytest.mark.parametrize("write", WRITERS)
def test_a_doubt_about_a_node_is_refused_and_its_mends_work(write):
    plain = Graph("U -> {X Y}; X -> Y")
    for said in NODE_DOUBTS + (DRAWN_NODE_DOUBTS if write is not as_text else []):
        with pytest.raises(GraphError, match=f"node U has {next(iter(said))}"):
            Graph(write(*triangle(said, {})))
        if "lag" not in said:
            assert Graph(write(*triangle(said, {})), latent="U") == plain.marked(latent="U")
            assert Graph(write(*triangle(said | {"observed": "yes"}, {}))) == plain


@given(st.sampled_from(WRITERS[1:]), st.text("jqxz", min_size=2, max_size=6), st.integers(1, 12))
def test_no_unknown_key_can_hide_a_lag_and_its_mend_works(write, key, lag):
    with pytest.raises(GraphError, match=f"rename it to note_{key}"):
        Graph(write(*triangle({}, {key: str(lag)})))
    assert Graph(write(*triangle({}, {f"note_{key}": str(lag)}))) == Graph("U -> {X Y}; X -> Y")


def graphml(body, keys="", default="directed"):
    return (
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">'
        f'<key id="d" yfiles.type="graphics"/>{keys}<graph edgedefault="{default}">{body}</graph></graphml>'
    )


def yed_edge(source, target, line="line"):
    drawing = f'<y:ArcEdge><y:LineStyle type="{line}"/><y:Arrows source="{source}" target="{target}"/></y:ArcEdge>'
    return f'<edge source="X" target="Y"><data key="d">{drawing}</data></edge>'


def gml(*graphics, node=""):
    edges = "".join(f"edge [ source 0 target 1 graphics [ {each} ] ]" for each in graphics)
    return f'graph [ directed 1 multigraph 1 node [ id 0 label "X" {node} ] node [ id 1 label "Y" ] {edges} ]'


def tetrad(edges, nodes="X;Y"):
    return f"Graph Nodes:\n{nodes}\n\nGraph Edges:\n1. {edges}\n"


@pytest.mark.parametrize(
    ("source", "meaning"),
    [
        (graphml(yed_edge("none", "standard") + yed_edge("standard", "delta", "dashed")), "X -> Y; X <-> Y"),
        (graphml(yed_edge("standard", "none"), default="undirected"), "Y -> X"),
        (graphml('<edge source="X" target="Y" directed="true"/>', default="undirected"), "X -> Y"),
        (
            graphml(
                '<node id="n0"><data key="d"><y:ShapeNode><y:Geometry x="1" y="2"/><y:BorderStyle type="dashed"/>'
                "<y:NodeLabel>U<y:LabelModel/></y:NodeLabel></y:ShapeNode></data></node>"
            ),
            'U [latent,pos="1,2"]',
        ),
        (gml('arrow "last"', 'arrow "both"'), "X -> Y; X <-> Y"),
        (gml('arrow "first"'), "Y -> X"),
        (gml('targetArrow "standard"', 'sourceArrow "standard" targetArrow "standard"'), "X -> Y; X <-> Y"),
        (gml('sourceArrow "standard"'), "Y -> X"),
        (gml('fill "#000000" style "dashed"', node='graphics [ outlineStyle "dashed" ]'), "X -> Y; X [latent]"),
        ("digraph { <U> [observed=<no>]; U -> X }", "U -> X; U [latent]"),
        ('digraph { Soil [label="Soil (unmeasured)"]; Soil -> X }', "Soil -> X; Soil [latent]"),
        ("digraph { subgraph s { A } subgraph s { B } -> C }", "{A B} -> C"),
        ("digraph { edge [dir=forward]; X <-> Y }", "X <-> Y"),
        ("strict digraph { X -> Y; X -> Y; Y -> X [dir=both] }", "X -> Y; X <-> Y"),
        ("digraph { node [shape=square, color=grey]; X -> Y }", "X -> Y"),
        ("digraph { X [shape=box]; Z -> X -> Y; Z -> Y }", "Z -> X -> Y; Z -> Y"),
        ('dag { a o -> b; "x o-> y" } # X o-> Y', 'a; o -> b; "x o-> y"'),
        ('"Latent TB" -> Unobserved -> lag', '"Latent TB" -> Unobserved -> lag'),
        ('X [label="Latent TB", binary=no]; X -> Y [label="confounded by age", k=2, type=indirect]', "X -> Y"),
        ('X -> Y [label="delayed effect"]', "X -> Y"),
        ('digraph {\n  "SES (latent)";\n  "Y";\n  "SES (latent)" -> "Y";\n}', '"SES (latent)" -> Y'),
        ("X -> Y [style=dashed, beta=1, mood=calm]; X [cohort=1]", "X -> Y"),
        (tetrad("X --> S [X --> S]:0.6;[no edge]:0.4;", "X;[S]"), "X -> S; S [selected]"),
        ('"from" "to" "type"\n"1" "Old age" "Y" "->"\n"2" "X" "Y" "<->"\n', '"Old age" -> Y <-> X'),
        ('"","from","to","type"\n"1","X","Y","->"\n"2","X","Y","<->"\n', "X -> Y; X <-> Y"),
        ("from to\n1 X Y\n2 Y Z\n", "X -> Y -> Z"),
        ('"X" "Y"\n"X" 0 1\n"Y" 0 0\n', "X -> Y"),
        ("X Y Z\nX 0 1 0\nY 0 0 1\nZ 0 0 0\n", "X -> Y -> Z"),
    ],
)
def test_what_a_format_says_in_its_own_way_is_understood(source, meaning):
    assert Graph(source) == Graph(meaning)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (graphml(yed_edge("none", "none")), "PDAG"),
        (graphml(yed_edge("transparent_circle", "standard")), "PAG"),
        (graphml(yed_edge("none", "standard", "dashed")), "style='dashed'"),
        (graphml('<edge source="X" target="Y" directed="false"/>'), "PDAG"),
        (graphml('<edge source="X" target="Y" lag="-1"/>'), "lag=-1"),
        (graphml('<edge source="X" target="Y"><data key="d"><y:EdgeStyle/></data></edge>'), "<EdgeStyle>"),
        (graphml('<hyperedge><endpoint node="X"/></hyperedge>'), "<hyperedge>"),
        (graphml('<data key="h">U</data>', '<key id="h" for="graph" attr.name="latents"/>'), "as a whole"),
        (gml('targetArrow "standard"', 'fill "#000000"'), "PDAG"),
        (gml("source_arrow 3"), "source_arrow"),
        ("strict digraph { X -> Y; X -> Y [dir=both] }", "strict"),
        ("strict digraph { X -> Y [style=invis]; X -> Y }", "strict"),
        ("digraph { X -> Y; X -> Y [color=red] }", "twice"),
        ("X -> Y; X -> Y [style=dashed]", "twice"),
        ("digraph { X:t0 -> Y:t1 }", "tailport"),
        ('digraph { latent="U"; U -> X }', "as a whole"),
        ('digraph { subgraph cluster_a { label="Unobserved"; U } U -> X }', "node U has subgraph label"),
        ("digraph { U -> X; { node [observed=no]; U } }", "node U has late default"),
        ("digraph { U -> X; { node [latent=true]; U } }", "node U has late default"),
        ("digraph { X [shape=box]; Y [shape=box]; U -> {X Y} }", "U is round"),
        ('digraph { "Soil (unmeasured)" -> X }', "suggests a hidden node"),
        ("from,to\nUnobserved cause,X\n", "suggests a hidden node"),
        ("dag { X o-> Y }", "PAG"),
        ("digraph { X <-o Y }", "PAG"),
        ("; mag { X -> Y }", "MAG"),
        ("{X -> Y} [lag=1]", "lag"),
        ("X -> Y [lag=1, lag=0]", "lag"),
        (tetrad("X --> Y [X --> Y pd pl]:0.6;[no edge]:0.4; pd pl"), "PAG"),
        (tetrad("X --> Y [X --> Y]:0.6;[X o-> Y]:0.4;"), "PAG"),
        (tetrad("X --> Y [lag=1]"), "lag=1"),
        (tetrad("X --> Y\n\nMore edges:\n2. X <-> Y"), "outside the list"),
        (tetrad("X --> Y\n\nLatent nodes:\nX"), "latent nodes"),
        ("X -- Y\n<NODES>\nX\nY\n<EDGES>\nX -> Y", "outside the list"),
        ('<NODES>\nX "Soil (not measured)"\nY\n<EDGES>\nX -> Y', "may mean that it is hidden"),
        ("Age,Dose\nfrom,to\nDose,Pain\n", "above the header"),
        ("from,to,strength,direction\nX,Y,1,0.48\n", "direction='0.48'"),
        ("from,to,type,type\nX,Y,<-,<->\n", "also given"),
        ("from,to\n1,2,0.5\n2,3,0.7\n3,4,0.1\n", "more cells"),
        (",A,B,C\nA,0.0,,1.0\nB,,0.0,0.0\nC,0.0,0.0,0.0\n", "hidden common cause"),
        ("to\\from,A,B\nA,0,0\nB,1,0\n", "corner"),
        ('digraph { 1 [label="Latent confounder"]; 2 [label=X]; 1 -> 2 }', "may mean that it is hidden"),
        ("digraph { subgraph cluster_0 { style=dashed; U } U -> X }", "cluster style"),
        ("from,to\nX,Y\n\n# Bidirected\nfrom,to\nX,Y\n", "header comes again"),
        ("X -> Y; X ~~ Y", "X <-> Y"),
        ("network clinic {\n}\n", "declares no nodes"),
        ('<?xml version="1.0"?>\n<svg/>', "reads GraphML"),
    ],
)
def test_what_a_format_leaves_in_doubt_is_refused(source, words):
    with pytest.raises(DoalgError, match=words):
        as_diagram(source)


def test_networkx_keeps_defaults_and_subclasses_keep_fields():
    keys = '<key id="o" for="node" attr.name="observed" attr.type="boolean"><default>false</default></key>'
    text = graphml('<node id="U"/><node id="X"><data key="o">true</data></node><edge source="U" target="X"/>', keys)
    assert Graph(nx.parse_graphml(text)) == Graph(text) == Graph("U -> X; U [latent]")
    network = nx.DiGraph([("U", "X")])
    network.latents = {"U"}
    with pytest.raises(GraphError, match="latents='U'"):
        Graph(network)
    network = Graph("X <-> Y").to_networkx()
    network.edges["X <-> Y", "Y"]["time_lag"] = (0, 1)
    with pytest.raises(GraphError, match="time_lag"):
        Graph(network)


def test_causal_learn_draws_its_hidden_nodes_square():
    text = """digraph { fontsize=18; dpi=200; 0 [label=U, shape=square]; 1 [label=X]; 2 [label=Y];
        0 -> 1 [dir=both, arrowtail=none, arrowhead=normal]; 1 -> 2 [dir=both, arrowtail=normal, arrowhead=normal] }"""
    with pytest.raises(GraphError, match=r"line 1(.|\n)*node U has shape='square'"):
        Graph(text)
    assert Graph(text, latent="U") == Graph("U -> X <-> Y; U [latent]")


def test_defaults_have_a_limit():
    with pytest.raises(LimitError, match="attributes"):
        Graph("digraph { " + " ".join(f"node [a{i}=x]" for i in range(501)) + " X }")


def random_statements(choose, depth=0):
    def end():
        if depth < 2 and choose.random() < 0.3:
            return f"subgraph {choose.choice(['s', 't', ''])} {{ {random_statements(choose, depth + 1)} }}"
        return choose.choice(["{}", '"{}"']).format(choose.choice("ABCDEFGH"))

    statements = [
        lambda: f"node [style={choose.choice(['dashed', 'solid'])}]",
        lambda: f"edge [dir={choose.choice(['both', 'forward', 'back'])}]",
        lambda: f"{choose.choice('ABCDEFGH')} [style={choose.choice(['dashed', 'solid'])}]",
        lambda: f"{end()} -> {choose.choice('WXYZ')} {choose.choice(['', '[dir=both]'])}",
        end,
    ]
    return "; ".join(choose.choice(statements)() for _ in range(choose.randint(1, 4)))


@needs("dot")
def test_dot_is_read_as_graphviz_reads_it():
    choose, read = random.Random(0), 0
    for _ in range(int(os.environ.get("DOALG_FUZZ", "100"))):
        text = f"{choose.choice(['', 'strict'])} digraph {{ {random_statements(choose)} }}"
        try:
            graph = Graph(text)
        except GraphError:
            continue
        drawn = json.loads(subprocess.run(["dot", "-Tdot_json"], input=text.encode(), capture_output=True).stdout)
        nodes = {node["_gvid"]: node for node in drawn.get("objects", [])[drawn["_subgraph_cnt"] :]}
        arrows = {"forward": "->", "back": "<-", "both": "<->"}
        lines = [node["name"] + (" [latent]" if node.get("style") == "dashed" else "") for node in nodes.values()]
        for edge in drawn.get("edges", []):
            lines.append(
                nodes[edge["tail"]]["name"] + arrows[edge.get("dir") or "forward"] + nodes[edge["head"]]["name"]
            )
        assert graph == Graph("dag {" + ";".join(lines) + "}"), text
        read += 1
    assert read > 50


def matrix(graph, weight, transposed=False):
    edges = {(b, a) if transposed else (a, b) for a, b in graph.directed}
    return [["", *graph.nodes], *([a, *(weight * ((a, b) in edges) for b in graph.nodes)] for a in graph.nodes)]


def written(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@given(graphs(), st.sampled_from([1, 1.0, -1, 2, 0.4]))
def test_a_matrix_of_weights_is_read_only_when_told_which_way(graph, weight):
    assume(graph.directed)
    graph = Graph(as_diagram(graph).parts._replace(bidirected=(), marks={}))
    assert Graph(written(matrix(graph, weight)), rows="causes") == graph
    assert Graph(written(matrix(graph, weight, transposed=True)), rows="effects") == graph
    if weight == 1:
        assert Graph(written(matrix(graph, weight))) == graph
    else:
        with pytest.raises(GraphError, match='rows="effects"'):
            Graph(written(matrix(graph, weight)))


def test_rows_on_the_command_line_and_where_it_has_no_meaning(cli, tmp_path):
    (path := tmp_path / "lingam.csv").write_text(",X,Y\nX,0,0\nY,0.8,0\n")
    assert cli("graph", path, "--rows", "effects", "--latent", "X")[:2] == (0, "X -> Y; X [latent]\n")
    assert read_graph(path, rows="causes") == Graph("Y -> X")
    status, _, error = cli("identify", path, "P(Y | do(X))")
    assert (status, "--rows effects" in error) == (2, True)
    for source, rows in [("X -> Y", "effects"), ("from,to\nX,Y\n", "effects"), (path, "columns")]:
        with pytest.raises(GraphError, match="matrix"):
            Graph(source, rows=rows)


def test_a_graph_remembers_that_its_rows_were_assumed():
    text = ",X,Y,U\nX,0,0,0\nY,1,0,0\nU,1,0,0\n"
    graph = Graph(text, latent="U")
    for each in (graph, graph.project(), graph.marked(exposure="X"), pickle.loads(pickle.dumps(graph))):
        assert 'rows="effects"' in doalg.identify(each, "P(Y | do(X))").notes[0]
    assert "rows" not in doalg.identify(Graph(text, rows="causes"), "P(Y | do(X))").notes[0]


STUDY = Graph('Größe -> "Blood pressure" -> Y; Größe -> Y')


@pytest.mark.parametrize("name", ["windows.csv", "unicode.txt", "book.xlsx", "stata.dta", "spss.sav", "r.rds"])
def test_edge_lists_as_other_programs_save_them(tmp_path, name):
    pandas, path = pytest.importorskip("pandas"), tmp_path / name
    rows = [*((a, b, "->") for a, b in STUDY.directed), ("Größe", "Y", "<->")]
    table = pandas.DataFrame(rows, columns=["cause", "effect", "type"], dtype=object)
    {
        "windows.csv": lambda: table.to_csv(path, encoding="cp1252", sep=";"),
        "unicode.txt": lambda: table.to_csv(path, index=False, encoding="utf-16", sep="\t"),
        "book.xlsx": lambda: table.to_excel(path, startrow=2, startcol=1),
        "stata.dta": lambda: table.to_stata(path, version=118),
        "spss.sav": lambda: pytest.importorskip("pyreadstat").write_sav(table, path),
        "r.rds": lambda: pytest.importorskip("rdata").write_rds(path, table),
    }[name]()
    assert read_graph(path) == Graph(f"{STUDY}; Größe <-> Y")


def test_a_matrix_in_a_workbook_and_a_second_sheet(tmp_path):
    book, path = pytest.importorskip("openpyxl").Workbook(), tmp_path / "book.xlsx"
    for row in matrix(STUDY, 0.5, transposed=True):
        book.active.append([None, *row])
    book.save(path)
    assert read_graph(path, rows="effects") == STUDY
    book.create_sheet("Hidden nodes").append(["Größe"])
    book.save(path)
    with pytest.raises(GraphError, match="Sheet and Hidden nodes"):
        read_graph(path, rows="effects")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no device that is always full")
@pytest.mark.parametrize("words", [["graph", "X -> Y"], ["--help"], ["batch"]])
def test_a_full_disk_under_stdout_is_a_file_error(words):
    with open("/dev/full", "w") as full:
        command, request = [sys.executable, "-m", "doalg", *words], '{"op": "graph", "graph": "X -> Y"}\n'
        done = subprocess.run(command, input=request, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "doalg: Cannot write the output: No space left on device.\n")


# Saved by R 4.5.3 with saveRDS.
R_FILES = [
    # e <- data.frame(from = c("X","X"), to = c("Y","Y")); e$type <- list("->", "<->")
    (
        "H4sIAAAAAAAAA4vgYmBgYGZgYWVmYGYFMhlYQ0PcdC2AYsJgCQYGASBmYmBh4ATSjBEIBppMJILBwCAMloGoYIRKMOnaoYkw24CE"
        "WJiQhFjzEnNTi6HqmKGCLGlF+bkwU0ryYaIllQWpaNo5i/LL9WBG8IKUNwCJ/////0O3JzknsbgYzT1cKYkliXppRUD9QN4/AGwh"
        "RfQbAQAA",
        None,
        "X -> Y; X <-> Y",
    ),
    # matrix(c(0,1,0,0), 2, dimnames = list(to = c("X","Y"), from = c("X","Y")))
    (
        "H4sIAAAAAAAAA4vgYmBgYGZgYWVmYGYFMhlYQ0PcdC0YGJj4gBwWBiiw/8CAA7AwAQlGoEpOkEEpmblAiheImRAYRQkHUEleYm5q"
        "MVBKGKpGAExD5BkjYIxIfDIoZrJCDURRzlSSD2WxpBXlg5z1D4QB3U9+z/EAAAA=",
        "effects",
        "X -> Y",
    ),
    # cbind(from = c("Z","X"), to = c("X","Y"))
    (
        "H4sIAAAAAAAAA4vgYmBgYGZgYWVmYGYFMhlYQ0PcdC0YGJgEgBwWIOQE0oxRMEYEBiMSqIwJxIAKMKdk5gIpXiBmQmAUJRxAJXmJ"
        "uanFQLYwVM0/IBYAsyFqWNKK8nOhbKaSfJAKADJHvy6sAAAA",
        None,
        "Z -> X -> Y",
    ),
]


@pytest.mark.parametrize(("content", "rows", "meaning"), R_FILES, ids=["list column", "to and from", "text matrix"])
def test_graphs_as_r_keeps_them(tmp_path, content, rows, meaning):
    pytest.importorskip("rdata")
    (path := tmp_path / "graph.rds").write_bytes(base64.b64decode(content))
    assert read_graph(path, rows=rows) == Graph(meaning)
    if rows:
        with pytest.raises(GraphError, match="corner"):
            read_graph(path)
