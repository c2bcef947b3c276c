"""Integrals as sums in brackets: each sign is paired with its differential, which says where the integral ends."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from doalg.syntax.traced import Traced

_NAME = r""""[^"]*+"'*+|[^\W_](?:_\{\w+\}|[\w']|\.(?=\w))*+"""
_SIGN = r"∫(?P<many>\s*⋯\s*∫)?(?: ?_ ?(?P<range>\{(?:[^{}]|\{[^{}]*+\})*+\}|[^\W_]+'*|\"[^\"]*+\"))?"
_PIECE = re.compile(rf"""{_SIGN}|(?P<open>[(\[{{])|(?P<close>[)\]}}])|d ?(?P<step>{_NAME})(?![(\[])|{_NAME}""")
_WHOLE = "An integral runs over all of a variable's values. Leave the range out."
_UNENDED = r"This integral does not say what it runs over. End it with dz, or write \int_z. For dP(z), write p(z) dz."


class _Sign(NamedTuple):
    """`over` lists what stands under the sign. With `many` it is ∫⋯∫."""

    found: re.Match[str]
    over: list[str]
    many: bool


def _closed(
    draft: Traced, signs: list[_Sign], steps: list[re.Match[str]], is_domain: Callable[[str, str], bool]
) -> Iterator[tuple[int, int, str]]:
    """The edits for a run of differentials. The innermost of `signs` take the first, and leave that list."""
    names, ends = [step["step"] for step in steps], ""
    while names:
        if not signs:
            raise draft.refusal(steps[-len(names)].start(), "This differential belongs to no integral. Add its ∫.")
        found, over, many = signs.pop()
        if many and any(sign.many for sign in signs):
            # Nothing says how they share the differentials, and they all end here.
            while not signs[-1].many:
                yield *signs.pop().found.span(), ""
            yield *found.span(), ""
            continue
        count = len(over) or 1
        if many or not signs:
            count = max(count, len(names) - len(signs))
        own, names = names[:count], names[count:]
        are_domains = len(over) == len(own) and all(any(is_domain(name, each) for each in over) for name in own)
        if over not in ([], ["ℝ"]) and not are_domains:
            raise draft.refusal(found.start(), _WHOLE)
        yield *found.span(), f"(Σ_{{{', '.join(own)}}} ("
        ends += "))"
    yield steps[0].start(), steps[-1].end(), ends


def as_sums(draft: Traced, is_name: Callable[[str], bool], is_domain: Callable[[str, str], bool]) -> Traced:
    """`is_name` tells the word dose from a differential, and `is_domain` whether a set is all a symbol's values."""
    levels: list[list[_Sign]] = [[]]
    ended: list[_Sign] = []
    steps: list[re.Match[str]] = []
    edits: list[tuple[int, int, str]] = []
    for found in _PIECE.finditer(draft.text):
        # A line may break between a d and a long name in quotes.
        is_word = '"' not in found[0] and (found[0] == "do" or is_name(re.split(r"[ ']|_\{", found[0])[0]))
        is_value = draft.text[max(0, found.start() - 2) : found.start()].strip().endswith(tuple("=<>≤≥"))
        is_step = found["step"] and not (is_word or is_value)
        if steps and (not is_step or draft.text[steps[-1].end() : found.start()].strip()):
            edits += _closed(draft, levels[-1], steps, is_domain)
            steps = []
        if is_step:
            steps.append(found)
        elif found["open"]:
            levels.append([])
        elif found["close"] and len(levels) > 1:
            ended += levels.pop()
        elif found[0][0] == "∫":
            over = re.findall(_NAME, found["range"] or "")
            if re.sub(rf"{_NAME}|[{{}}, ]", "", found["range"] or ""):
                raise draft.refusal(found.start(), _WHOLE)
            levels[-1].append(_Sign(found, over, bool(found["many"])))
    if steps:
        edits += _closed(draft, levels[-1], steps, is_domain)
    for found, over, _ in [*ended, *(sign for level in levels for sign in level)]:
        if over in ([], ["ℝ"]):
            raise draft.refusal(found.start(), _UNENDED)
        edits.append((*found.span(), f"Σ_{{{', '.join(over)}}} "))
    return draft.edited(sorted(edits))
