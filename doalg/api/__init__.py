"""The values that every feature takes and gives: the graph, the estimand, the proof, and a problem as users pose it.

Graph           `graph` joins the methods of `structure`, `questions`, `equivalence_methods` and `conversions`
                `pictures` draws one, and `gallery` has the textbook ones
Formulas        `expressions` and `proofs`. `quantities` writes named queries, and `rewriting` applies one rule
A problem       `posing` reads one, with `reader` for its mathematics, and `assuming` and `proxy_roles` for what it
                assumes. `class_posing`, `series_posing` and `series_reading` add classes and lags
Evaluation      `arguments` reads `at` and `policies`
"""
