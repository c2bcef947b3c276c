"""Graphs in scripts, pages and prose, and the small formats that are found there."""

import json

import pytest

from doalg import DoalgError, Graph, ask, read_graph
from doalg.errors import GraphError

TRIANGLE = "Age -> Dose -> Pain; Age -> Pain"
TWO = "a <- dagify(Y ~ X)\n# old <- dagitty('dag { A -> B }')\nb = dagitty('dag { X <-> Y }')\n"
NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": ["Here's the graph:\n"]},
        {"cell_type": "code", "source": ['g = """digraph {\n', 'X -> Y }"""'], "outputs": [{"text": "dag { A -> B }"}]},
    ]
}


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (f"library(dagitty)\ng <- dagitty::dagitty('dag {{ {TRIANGLE} }}')\nplot(g)", TRIANGLE),
        ('g <- "dag { X -> Y }"', "X -> Y"),
        ('g <- dagitty("X -> Y")', "X -> Y"),
        (r'g <- dagitty("dag { \"Blood pressure\" -> Y }")', '"Blood pressure" -> Y'),
        ('g <- dagitty(r"-(dag { "a b" -> Y })-")', '"a b" -> Y'),
        ("g <- dagitty('dag { U -> X }')\nlatents(g) <- c('U')\nlatents(h) <- 'X'", "U -> X; U [u]"),
        ("dagitty('dag { U -> X; U [latent] }') -> g\nlatents(g) <- NULL\nexposures(g) = 'X'", "U -> X; X [e]"),
        ("f <- function() {\n g <- dagitty('dag { U -> X }')\n latents(g) <- 'U'\n}", "U -> X; U [latent]"),
        (
            "dagify(\n Y ~ X + `a b`, # why\n X ~ ~Y,\n latent = 'a b', labels = nice,\n) |> ggdag()",
            '{X "a b"} -> Y; X <-> Y; "a b" [u]',
        ),
        (
            "dagify(Y ~ X, coords = list(x = c(X = -1, Y = 2), y = c(Y = 1, X = 0)))",
            'X -> Y; X [pos="-1,0"]; Y [pos="2,-1"]',
        ),
        ("dagify(Y ~ curved(X, 0.5), coords = time_ordered_coords())", "X -> Y"),
        ('import dowhy\nCausalModel(df, graph="digraph {\\\n X -> Y }".replace("\\n", " "))', "X -> Y"),
        ('g = \'\'\'graph [directed 1 node [id "X"] node [id "Y"] edge [source "X" target "Y"]]\'\'\'', "X -> Y"),
        ("grViz(\"digraph { a [tooltip = 'no -> edge']; 'b c' -> a }\")", '"b c" -> a'),
        ("digraph { 'b c' -> \"it's\" // isn't 'x'\n}", '"b c" -> "it\'s"'),
        ("library(bnlearn)\ng = model2network('[A][B|A]')\nx = '[abc]'", "A -> B"),
        (
            "library(lavaan)\nm <- '\n Y ~ A + B # paths\n'\nsem(m, orthogonal = FALSE)\nlm(as.formula('Y ~ C'))",
            "{A B} -> Y; A <-> B",
        ),
        (
            "# It's a page\n\nA -> B.\n```{r}\ng <- dagify(Y ~ X)\n```\nDon't.\n```{r}\nlatents(g) <- 'X'\n```",
            "X -> Y; X [u]",
        ),
        (
            "# Title\n~~~mermaid\nsequenceDiagram\n A->>B: hi\n~~~\n```{mermaid}\n%%| label: a\ngraph LR\nX-->Y\n```",
            "X -> Y",
        ),
        ("Here's our class:\npag { X o-> Y }\nIt's new.", "X @-> Y"),
        ("m <- 'Y ~ A + B; Y ~~ Y'\nlavaan(m)", "{A B} -> Y; A <-> B"),
        ("g <- dagify(Y ~ X)\np <- ggdag(g) + labs(title = paste('a', 'b'))", "X -> Y"),
        ("code <- 'dag { U -> X }'\ng <- dagitty(code)\nlatents(g) <- 'U'", "U -> X; U [latent]"),
        ("g <- dagify(Y ~ X)\ng <- readRDS(file)\nlatents(g) <- 'X'", "X -> Y"),
        ("dag { X -> Y }\nDrawn last spring.", "X -> Y"),
        ("```\nX -> Y\n```", "X -> Y"),
        (json.dumps(NOTEBOOK), "X -> Y"),
        # Mermaid
        ("graph TD; A-->B-->C; A & B ==> D", "A -> B -> C; {A B} -> D"),
        (
            'flowchart LR\n a[Blood<br>pressure] -- raises --> b(["Risk (10 y)"]) <-.-> c{Age}',
            '"Blood pressure" -> "Risk (10 y)" <-> Age',
        ),
        (
            "---\ntitle: T\n---\n%%{init: {}}%%\nflowchart\n subgraph s [Start]\n x-1 ---> oak\n end\n oak ~~~ end_",
            '"x-1" -> oak; end_',
        ),
        ("graph LR\n U -.-> X\n X -.->|causes| Y\n style U stroke-dasharray: 5 5", "U -> X -> Y; U [latent]"),
        (
            "graph LR\n U((U)):::h --> X\n classDef h fill:#fff,stroke-dasharray:3;\n class X exposure",
            "U -> X; U [u]; X [e]",
        ),
        (
            'graph LR\n u@{ shape: rect, label: "Unmeasured need" } e1@--> X',
            '"Unmeasured need" -> X; "Unmeasured need" [u]',
        ),
        ("graph LR\n A --- B", "A -- B"),
        # Bayesian networks
        (
            'network "n" { property "variable Z {"; }\nvariable "A" {}\nvariable B {} // probability (A | B)\n'
            'probability ("A") {}\nprobability ("B" "A") { table 1; }',
            "A -> B",
        ),
        (
            "% note\nclass n { inputs = ();\ncontinuous node A {} node B {} node C {}\n"
            "potential (A) {} potential (B|) {} potential (C | A B) {} }",
            "{A B} -> C",
        ),
        (
            '<?xml version="1.0"?>\n<smile><nodes><cpt id="A"/><noisymax id="B"><parents>A</parents></noisymax></nodes>'
            '<extensions><node id="A"/></extensions></smile>',
            "A -> B",
        ),
        (
            "<BIF><NETWORK><VARIABLE><NAME>A</NAME></VARIABLE><VARIABLE><NAME>B</NAME></VARIABLE><DEFINITION><FOR>A</FOR>"
            "</DEFINITION><DEFINITION><FOR>B</FOR><GIVEN>A</GIVEN></DEFINITION></NETWORK></BIF>",
            "A -> B",
        ),
    ],
)
def test_a_graph_is_found_however_the_text_is_saved(text, meaning, tmp_path):
    (tmp_path / "saved").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert Graph(text) == read_graph(tmp_path / "saved") == Graph(meaning)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("x <- 1\ng <- dagitty('dag {\n X -> Y\n Y -> X\n}')", 4, "cycle"),
        ("x <- 1\ng <- dagitty(paste('dag { X -> Y', more, '}'))", 2, "runs nothing"),
        ('import x\ng = f"digraph {{ {a} -> Y }}"', 2, "runs nothing"),
        ('import x\ng = "digraph { %s -> Y }" % a', 2, "runs nothing"),
        ("library(lavaan)\nm <- 'Y ~ X'\nm <- paste(m, more)", 3, "runs nothing"),
        ("g <- dagify(Y ~ X) |>\n dag_saturate()", 2, "runs nothing"),
        ("g <- dagify(Y ~ X)\ng %<>% dag_saturate()", 2, "runs nothing"),
        ("g <- dagify(Y ~ X)\nif (hide) latents(g) <- 'X'", 2, "runs nothing"),
        ("g <- dagify(Y ~ X)\n'X' -> latents(g)", 2, "runs nothing"),
        ("d$g <- dagify(Y ~ X)\nlatents(d$g) <- 'X'", 2, "runs nothing"),
        ("g <- dagify(Y ~ X)\ngraphType(g) <- 'mag'", 2, "runs nothing"),
        ("g <- dagify(Y ~ X)\ng <- equivalenceClass(g)", 2, "runs nothing"),
        ("x <- 1\ng <- cpdag(model2network('[A][B|A]'))", 2, "runs nothing"),
        ("g <- model2network('[A][B|A][C]')\ng <- set.arc(g, 'A', 'C')", 2, "runs nothing"),
        ("import x\ng = DAG.from_dagitty('dag { U -> X }')\ng.add_edge('X', 'Y')", 3, "runs nothing"),
        ("import x\ng = DAG.from_dagitty('dag { U -> X }')\ng.latents = {'U'}", 3, "runs nothing"),
        ("import doalg\ng = doalg.Graph('U -> X', latent=['U'])", 2, "runs nothing"),
        ("g <- dagify(Y ~ X)\nlatents(g) <- hidden", 2, "Write these nodes out"),
        ("g <- dagify(Y ~ Dose,\n exposure = 'dose')", 2, "Did you mean Dose"),
        ("dagify(Y ~ X, latents = 'X')", 1, "Did you mean latent"),
        ("dagify(Y ~ X * Z)", 1, "Expected a formula"),
        ("dagify(Y ~ X + ~Z)", 1, "Expected a formula"),
        ("dagify(formulas)", 1, "Expected a formula"),
        ("m <- 'F =~ a; G =~ b'\ncfa(m, orthogonal = TRUE)", 2, "Fitted so"),
        ("m <- 'Y + Z ~ X'\nlavaan(m)", 2, "Fitted so"),
        ("m <- 'Y ~ X'\nfit <- sem(paste(m, more))", 2, "There are 2 graphs"),
        ("grViz(\"digraph { a -> '@@1' }\n[1]: name\")", 2, "substitution"),
        ("Our graph:\ndag { X -> Y }\nand also U -> Y", 3, "outside the graph's braces"),
        ('{"cells": []}', None, "no graph here"),
        ("g <- dagify(Y ~ X)\nh <- g\nlatents(h) <- 'X'", 3, "There are 2 graphs"),
        ("library(ggplot2)\nplot(x)", None, "no graph here"),
        ("import networkx as nx\ng = nx.DiGraph(edges)", None, "give the graph itself"),
        ("\\begin{tikzpicture}\n\\draw[->] (x) -- (y);\n\\end{tikzpicture}", None, "TikZ"),
        ("graph LR\n X --> Y\n X -.-> Z", 3, "confounding(.|\n)*In Mermaid"),
        ("graph LR\n X --> Y\n Y --> Z\n linkStyle 1 stroke-dasharray: 3", 3, "confounding"),
        ("graph LR\n X -.- Y", 2, "no arrowhead"),
        ("graph LR\n X --> Y\n U((U)) --> Y", 3, "sets U apart"),
        ("graph LR\n X -->|lag 1 or 2| Y", 2, "lag"),
        ("graph LR\n X --x Y", 2, "cross"),
        ("graph LR\n subgraph S\n A\n end\n S --> Y", 5, "subgraph"),
        ("graph LR\n Blood pressure --> Y", 2, "name with spaces"),
        ("net {}\nnode A {}\ndecision D {}", 3, "only chance nodes"),
        ("network n {}\nvariable A {}\nvariable B {}\nprobability (A) {}", 3, "B has no table"),
        ("network n {}\nvariable Age {}\nprobability (Age | age) {}", 3, "Did you mean Age"),
        ("network n {}\nvariable A {}\nprobability (A) {", None, "cut short"),
        ('<smile><nodes><cpt id="A"/></nodes>\n<dynamic><cpt id="A" order="1"/></dynamic></smile>', 2, "dynamic"),
    ],
)
def test_what_cannot_be_read_is_refused_at_its_line_in_the_whole_text(text, line, words):
    with pytest.raises(DoalgError, match=words) as caught:
        Graph(text)
    assert caught.value.line == line


def test_several_graphs_are_listed_and_one_is_picked():
    with pytest.raises(DoalgError, match=r"1\. a \(dagify, line 1\)\n  2\. b \(DAGitty, line 3\)\n.*--pick 1"):
        Graph(TWO)
    assert Graph(TWO, pick=1) == Graph(TWO, pick="a") == Graph("X -> Y")
    assert ask("graph", graph=TWO, pick=2)["bidirected"] == [["X", "Y"]]
    for text, pick, words in [(TWO, 3, "No graph here"), (TWO * 2, "a", "2 graphs here"), ("X -> Y", 1, "none")]:
        with pytest.raises(DoalgError, match=words):
            Graph(text, pick=pick)


def test_an_assignment_in_a_script_is_no_edge(tmp_path):
    (tmp_path / "a.R").write_text("y <- x\n")
    with pytest.raises(DoalgError, match="no graph here"):
        read_graph(tmp_path / "a.R")


@pytest.mark.parametrize("text", ["F =~ a + b", "A ~~ B", "A o-o B", "A @-@ B"])
def test_a_command_takes_such_text_for_a_graph_and_not_for_a_file(text, cli):
    assert cli("graph", text)[1].strip() == Graph(text).text()


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("> library(ggdag)\n> g <- dagify(Y ~ X)\n> latents(g) <- 'X'", "X -> Y; X [latent]"),
        ("g <- dagify(Y ~ X)\nplot(equivalenceClass(g))\nm <- toMAG(g)\nhidden <- latents(g)", "X -> Y"),
        ("g <- dagify(Y ~ X)\ncoordinates(g) <- places\ng <- tidy_dagitty(g)", "X -> Y"),
        ("import x\ng = DAG.from_dagitty('dag { X -> Y }')\ng.edges()\nh.add_edge(1, 2)\nm = g.moralize()", "X -> Y"),
    ],
)
def test_statements_that_only_look_at_a_graph_leave_it_as_it_is(text, meaning):
    assert Graph(text) == Graph(meaning)


_R, _PYTHON = 'g <- dagitty("dag { U -> X -> Y }")\n', 'g = Graph("dag { U -> X -> Y }")\n'
_HIDE = 'hide <- function(g) {\n  latents(g) <- "U"\n  g\n}\n'


@pytest.mark.parametrize(
    "script",
    [
        f"{_HIDE}{_R}g <- hide(g)",
        f"{_R}{_HIDE}g <- g |> hide()",
        f'source("helpers.R")\n{_R}g <- confound(g)',
        f'{_HIDE}g <- hide(dagitty("dag {{ U -> X -> Y }}"))',
        f'hide <- function() latents(g) <<- "U"\n{_R}hide()',
        f'def link(h):\n    h.add_edge("U", "Y")\n\ndef prepare(h):\n\n    link(h)\n{_PYTHON}prepare(g)',
        f'def link():\n    g.add_edge("U", "Y")\n{_PYTHON}link()',
    ],
)
def test_a_graph_that_a_users_function_edits_is_refused(script):
    with pytest.raises(GraphError, match="builds or changes this graph"):
        Graph(script)


def test_a_graph_that_a_users_function_makes_from_another_is_listed():
    with pytest.raises(GraphError, match="There are 2 graphs"):
        Graph(f"{_HIDE}{_R}hidden <- hide(g)")


@pytest.mark.parametrize(
    "script",
    [
        f"{_R}{_HIDE}",
        f'show <- function(g) plot(g, main = paste("A", "graph"))\n{_R}p <- show(g)',
        f"{_R}g <- g |> graphLayout() |> tidy_dagitty()",
        'make <- function() {\n  g <- dagitty("dag { U -> X -> Y }")\n  exposures(g) <- NULL\n  g\n}\nd <- make()',
        'def main():\n    g = Graph("dag { U -> X -> Y }")\n    print(g)\nmain()',
    ],
)
def test_a_function_that_leaves_the_graph_alone_does_no_harm(script):
    assert Graph(script) == Graph("U -> X -> Y")
