"""From a query and the data at hand to a plan, and from the plan to a formula and its proof.

An *ordinary term* is P(y | do(x), z). A *plan* writes one as a sum, product or ratio of others (`plans`). A query goes:

    binding             checks it against the graph
    solver              is the way in. `compound` reduces it to ordinary terms, with `reductions` and `algebra`;
                        failing that, `assuming` uses the assumptions
    terms               finds a plan for each: `textbook` and `planner` from one distribution, `fusion` from several,
                        `missing` with missing values, and `searching` for the rest. In a class, `classwise` does
    reading, proving    read the formula and the proof off the plans, into one of `solutions`
    theorems            say when the lack of a plan means "not identifiable"; the reasons are `failures`
    methods             names the method, and finds other formulas; `interpretation` says what the answer assumes

The planners work on bit masks of a part of the graph (`frames`), with Tian's c-factors (`cfactors`, `cores`). They keep
formulas short with `covariates` and `hiding`. `shrinking` minimises a list by bisection.
"""
