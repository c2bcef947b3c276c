"""Algebra on formulas: arithmetic on terms, and the laws that shorten a line."""
