"""The three answers to a query: finding, storing and checking them.

    identify        the public function
    kinds           `Identified`, `NotIdentifiable` and `Unknown`; `answer_records` is their JSON, `reasons` their words
    slips           remarks on a problem that is probably not the one that was meant
    stored          `load` and `check`, with `stored_estimands` and `stored_classes`

A class of graphs adds `class_evidence`, `class_reasons` and the lazy list `unfolding`. Linearity adds `linear_answers`,
and lags add `series_answers`.
"""
