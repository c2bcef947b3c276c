"""Pictures of graphs, as SVG and as TikZ.

`scene` makes the picture, and `svg` and `tikz` spell it out. It sizes the nodes (`labels`, `boxes`), places them, and
then routes the edges (`curves`). Places come from the first of these that applies: the graph's own `positions`, a
`period_grid`, or `layers` in the manner of Sugiyama, with their `ordering`.
"""
