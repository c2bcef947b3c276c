"""Identification in a class of graphs: one formula and one proof that hold in every member.

`class_terms` gives a term to `pdag_planner` or `pag_planner`. On failure, `dissent` finds the members that show why,
and `subclasses` splits a PDAG into the parts that each have a formula.
"""
