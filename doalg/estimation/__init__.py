"""From an estimand and data to a number.

`estimate` is the way in. It matches tables to the formula's terms (`sources`), and `choices` picks a formula and an
estimator:

    counting       the plug-in estimate, for discrete variables
    debiasing      the doubly robust estimate of any formula, with its nuisance models from `learning`
    moments        least squares, instrumental variables and linear models

Each gives a `results.Estimated`, with an interval from `margins` or `bootstrap`, which `output` prints and plots.
`model_checks` stands apart: it tests the graph and the assumptions against the data.
"""

from doalg.extras import require

require("Working with data", "numpy", "narwhals", "pyarrow", "scipy")
