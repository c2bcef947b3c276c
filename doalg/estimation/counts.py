"""The error that bounds share with the estimators."""

from doalg.data.counts import ContinuousError

__all__ = ["ContinuousError"]
