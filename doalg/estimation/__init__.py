"""From an estimand and data to a number."""

from doalg.extras import require

require("Working with data", "numpy", "narwhals", "pyarrow", "scipy")
