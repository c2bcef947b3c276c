"""Forwards to the fold."""

from doalg.expr.fold import Algebra, Leaf

__all__ = ["Algebra", "Leaf"]
