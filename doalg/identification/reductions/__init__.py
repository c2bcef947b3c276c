"""Means, policies, counterfactuals and mediation, reduced to ordinary terms P(y | do(x), z).

reduction                   the loop that rewrites a line until all its terms are ordinary
means                       keeps E[Y | …] a mean, so that Y needs no law
policies, natural_values    dynamic and stochastic policies, and modified treatment policies
counterfactuals             the complete algorithm; `standardising` is another way, for partial or selected data
mediation                   the textbook formulas of the effect on the treated and the natural effects
"""
