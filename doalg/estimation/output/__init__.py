"""An estimate as users meet it.

`presentation` gives its text and JSON, `diagnostics` its weights and balance, and each has a plot.
"""
