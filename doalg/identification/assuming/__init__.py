"""Identification under assumptions: each one rewrites a query into another that the graph alone can answer.

`choice` tries three designs and keeps the shortest formula. `rewritten` has the steps that they share.

    rewrite_search  a search over the rewritings of `strata` (binary, monotone) and `trends` (parallel)
    odds            p / (1 − p) for a binary outcome
    proximal        proxies
"""
