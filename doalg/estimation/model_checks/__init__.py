"""What data can say against a model.

`falsification` tests a graph, by the tests in `dependence` and `gaps`; `assumed_checks` tests an assumption.
"""
