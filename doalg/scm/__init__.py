"""Structural causal models: their equations, exact inference in them, and samples from them.

A user's model      `public` is the class `SCM`. `model` holds its equations, `operators` computes their steps, and
                    `writing` prints and stores them. It answers by `values`, `sampling` and `abduction`
                    `policy_equations` reads a policy that is written as an equation
Exact inference     `tabulation` turns equations into a `network` of `sparse` tables, in which `exact` evaluates any
                    formula. `echelon` solves linear equations
Test models         `generic` draws a random network, and `obeying` and `completeness` fit it to the assumptions
                    `gaussian` serves graphs too large for tables, except in its `blind_spots`
"""
