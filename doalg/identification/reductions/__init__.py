"""Means, policies, counterfactuals and mediation, reduced to ordinary terms P(y | do(x), z)."""
