"""Whole documents about an answer: a LaTeX appendix, one HTML page, or pieces for the workbench.

`report` is the way in. `findings` takes from the answer what there is to tell, and `compose` has the modules named
`*_section` and `*_sections` write it on a `Page`, which is a `latex_page` or an `html_page`. `references` has the
papers that are cited. A linear model has sections of its own, in `linear_report`.

`explanation` gives an answer in pieces for a live page, and `pointers` the part of the graph that each is about.
"""
