"""A counterexample as JSON holds it. Every answer's type mentions this, so it imports nothing that builds one."""

from fractions import Fraction

from doalg.records import Json, Record


class CounterexampleResult(Record):
    """Two `models`, each with its `noise` and `equations`, and the query's `values` in them at `at`."""

    models: tuple[Json, Json]
    at: dict[str, float | str]
    values: tuple[Fraction, Fraction]
