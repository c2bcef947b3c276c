"""Identification from data with missing values."""
