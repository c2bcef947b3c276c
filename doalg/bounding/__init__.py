"""Bounds on a query: in closed form, and as numbers from tables.

`bound` is the way in, and `intervals` has what it returns. `closed_forms` gives the bounds of Manski, `balke_pearl` and
`tian_pearl`. `from_tables` gives numbers: it reads the `evidence`, and `numeric` chooses the variables of a linear
`programme` over response types. `ranges` takes the query over that programme's `polytope`.
"""
