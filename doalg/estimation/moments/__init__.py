"""Estimators that are linear in the treatment.

These are least squares, instrumental variables, and path coefficients from covariances.
"""
