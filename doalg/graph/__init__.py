"""Causal diagrams, classes of them and time series, and the walks over them. It knows nothing of text or formulas.

One diagram     `diagram` has the names and marks. Its nodes are numbered, and its edges are lists (`edges`) or
                bit masks (`masks`). `reach` is the walk behind every separation
                `swig` builds single-world graphs and twin networks
From a reader   `mixed` is a graph as its source gives it; `classes.graph_of` decides which kind that is
A class         `classes` is a PDAG, a MAG or a PAG as written. `closing` checks it and numbers it (`class_edges`,
                `pag_masks`), and `mending` guesses a valid one. `any_member` stands for it in a problem
                `equivalence` goes from a diagram to its class, by `meek`, `ancestral` and `zhang`
                `membership` goes back, and `cliques` counts the DAGs of a PDAG
Time            `lags` is a graph that repeats, `windows` cuts periods out of it, and `period_names` reads X[t-1]
Any of these    `links` lists the edges, for writing and drawing
"""
