"""Bounds on a query: in closed form, and as numbers from tables."""
