"""Nuisance models.

`learners` fits a mean or a probability, by the user's learner or by the default `smoother` on a spline `basis`.
"""
