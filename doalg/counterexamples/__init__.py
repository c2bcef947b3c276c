"""Two models that agree on the data and differ on a query: building them, and checking them.

`pairs` is the way in. It takes one of two routes.

    Around a hedge, at any size     `wiring` lays out two `circuits` of bits, and `construction` writes them down
    By a search, for any failure    `subproblems` picks a few edges, and leaves the rest `idle`. `finder` tries
                                    `families` of models on them, `perturbation` moves from one model to a second,
                                    and `tabular` writes both down

`checking` trusts neither. It reads the equations alone, with `recognition` for circuits and `restriction` for what is
assumed. `counterexample` and `result` are what users get.
"""
