"""The options for tables that bounds share with the estimators."""

from doalg.data.tables import Reading

__all__ = ["Reading"]
