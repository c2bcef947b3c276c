"""The debiased (one-step, doubly robust) estimate of any formula, for any mix of discrete and continuous variables.

`modelled` leads. `chains` reads the formula as iterated means, `stages` lays those out on the rows, and `debiased` fits
a regression and a weight (`balancing`) for each, with checks of `overlap`. `chain_intervals` gives the intervals.
Missing values: `gap_models` and `complete_cases`. Proximal inference: `linear_bridges` and `bridge_slopes`.
"""
