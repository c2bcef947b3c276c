"""Estimators that are linear in the treatment.

`instrument_estimates` has the estimate by instruments, on the least squares of `linear`. `path_estimates` and
`linear_effects` have those of a linear model, from `covariance_tables` or `covariance_files`.
"""
