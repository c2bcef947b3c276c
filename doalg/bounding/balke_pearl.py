"""Balke and Pearl's (1997) bounds, for a binary instrument, treatment and outcome."""

from collections.abc import Sequence
from fractions import Fraction

from doalg.bounding.forms import Binary, Sides
from doalg.expr.tree import ONE, Event, Events, Expr, Term, add, negated

# Lower bounds, each also holding with the instrument's values exchanged. An upper bound is a lower one for the
# outcome's other value. On P(y1 | do(x1)) - P(y1 | do(x0)); where x0 = x1, none is positive, so they still hold:
_DIFFERENCE = ("+11.1 +00.0 -1", "-01.0 -10.0", "+11.0 -11.1 -10.1 -01.0 -10.0", "+00.0 -01.0 -10.0 -01.1 -00.1")
# On P(y1 | do(x1)), and on 1 - P(y0 | do(x1)), in the form of Richardson and Robins (2014). These need x0 ≠ x1:
_FROM_BELOW = ("+11.0", "+11.0 +10.0 -01.1 -10.1")
_FROM_ABOVE = ("+1 -01.0", "+11.0 +10.0 +11.1 +00.1")


def balke_pearl(
    arms: Sequence[tuple[Fraction, Event]], y: Events, instrument: str, binary: Binary
) -> list[tuple[Fraction, Sides]]:
    """Weighted bounds that add up to bounds on Σ weight P(y[1] | do(x)), over the weights and x of `arms`."""
    z = binary.both(instrument)

    def sides(below: Sequence[str], above: Sequence[str], x: Events) -> Sides:
        return Sides(*([_cells(text, y, x, pair) for text in side for pair in (z, z[::-1])] for side in (below, above)))

    match sorted(arms, key=lambda arm: arm[0]):
        case [(minus, x0), (plus, x1)] if minus == -plus:
            return [(plus, sides(_DIFFERENCE, [*map(_opposite, _DIFFERENCE)], (x0, x1)))]
    return [(weight, sides(_FROM_BELOW, _FROM_ABOVE, (binary.other(x), x))) for weight, x in arms]


def _cells(text: str, y: Events, x: Events, z: Events) -> Expr:
    """Read "+11.0 -1" as P(y1, x1 | z0) - 1."""
    parts = [
        (word[0], ONE if len(word) == 2 else Term((y[int(word[1])], x[int(word[2])]), (z[int(word[4])],)))
        for word in text.split()
    ]
    return add(part if sign == "+" else negated(part) for sign, part in parts)


def _opposite(text: str) -> str:
    """Minus the formula, with the outcome's values exchanged."""
    flip = str.maketrans("+-01", "-+10")
    words = [
        word[:2].translate(flip) + word[2:] if len(word) > 2 else word[0].translate(flip) + "1" for word in text.split()
    ]
    return " ".join(sorted(words, key=lambda word: word[0] == "-"))
