"""Estimators that are linear in the treatment.

`fitting` is the estimate by instruments, on the least squares of `linear`. `path_estimates` and `linear_effects` are
those of a linear model, from `covariance_tables` or `covariance_files`.
"""
