"""Graph files in and out.

`loading` is the way in. `detection` tells a text's format by its `openings`, and each reader gives a `MixedGraph`:

    languages      dagitty, legacy, dot, mermaid, gml, graphml, graph_json, tetrad, causalfusion, bnlearn, bayes_nets,
                   lavaan
    tables         cells, then edge_lists or matrices; end_marks for the matrices of discovery programs
    scripts        documents, scripts and dagify, on the tokens of source_code. Nothing is run
    objects        objects, networks, discovery and frames_and_arrays, for other libraries' graphs

Most readers only make a `sketch` of nodes and links with their attributes. `meaning` then decides what those say, alike
for all formats, by the `vocabulary`, `node_attributes` and `edge_attributes`. `writers` is the way out.
"""
