"""Queries that are not linear, whose parts are bounded one by one."""

import pytest

import doalg

TABLE = {"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [40, 10, 20, 30]}
# By Manski's bounds, the first lies between 0.3 and 0.8, and the second between 0.1 and 0.6.
TREATED, UNTREATED = "P(Y=1 | do(X=1))", "P(Y=1 | do(X=0))"


@pytest.mark.parametrize(
    ("query", "ends"),
    [
        (f"{TREATED} * {UNTREATED}", (0.3 * 0.1, 0.8 * 0.6)),
        (f"{TREATED} / ({UNTREATED} * {UNTREATED})", (0.3 / 0.36, 0.8 / 0.01)),
        (f"({TREATED} + 2) * ({UNTREATED} + 2)", (2.3 * 2.1, 2.8 * 2.6)),
        (f"{TREATED} * {UNTREATED} - {TREATED}", (0.03 - 0.8, 0.48 - 0.3)),
        (f"{TREATED} / ({TREATED} * {UNTREATED} - 1)", (0.8 / -0.52, 0.3 / -0.97)),
    ],
)
def test_a_product_is_bounded_by_the_products_of_its_ends(query, ends):
    found = doalg.bounds("X -> Y; X <-> Y", query, TABLE, counts="n")
    assert (found.lower, found.upper) == pytest.approx(ends)
