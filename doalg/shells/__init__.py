"""Thin shells over the table of operations: the command line (`cli`), the `batch` stream and the `http` server.

`schema`, `openapi` and `reference` describe them, from the types of the requests and results.
"""
