"""What a graph answers by itself: paths, separators, adjustment, front doors, instruments and implications.

A search for a set of nodes is a subclass of `criterion.Criterion`: `separators`, `adjustment` and `frontdoor`.
`in_classes` carries the first two over to classes, and `in_series` adjusts with lags. `paths`, `instruments`,
`implications` and `verma` each list what they are named for, and `cross_world` separates counterfactuals.
"""
