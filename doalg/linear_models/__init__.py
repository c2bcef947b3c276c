"""Linear structural equation models: coefficients and effects as formulas in covariances.

`analysis` is `doalg.linear`, and `linear_estimand` answers a query under the assumption `linear`. Both make a
`path_model` and run `coefficient_search`, whose docstring follows an example. The search reads the `moment_equations`
at `random_points`, and tries the `known_methods`, then `linearisation`, then `second_models`. `wright` has the path
rules in sympy, and `vanishing` the constraints that data can test. Formulas are made of `polynomials`.
"""
