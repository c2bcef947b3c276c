"""A search over the do-calculus, for data that no complete algorithm covers.

`search` fills a `table` of all the terms that follow from the data, and `retracing` reads a short plan off it. Where
there are too many variables, `roles` clusters them first.
"""
