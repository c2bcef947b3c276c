"""A least share of formulas, so that a property about formulas fails if the engine always refuses."""

from functools import wraps

from doalg import Identified

_verdicts = []


def has_formula(answer):
    """Whether the answer is identified. It counts towards the share."""
    _verdicts.append(isinstance(answer, Identified))
    return _verdicts[-1]


def formulas_in_at_least(share):
    def decorate(check):
        @wraps(check)
        def test(*args, **kwargs):
            _verdicts.clear()
            check(*args, **kwargs)
            assert sum(_verdicts) >= share * len(_verdicts) > 0, f"{sum(_verdicts)} formulas in {len(_verdicts)}"

        return test

    return decorate
