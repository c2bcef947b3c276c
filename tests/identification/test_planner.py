"""The worked example in the planner's docstring runs."""

import doctest

from doalg.identification import planner


def test_the_worked_example():
    failed, attempted = doctest.testmod(planner)
    assert attempted and not failed
