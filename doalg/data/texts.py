"""Numbers and categories from cells of text. What is ambiguous is refused, with the place and the value."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from doalg.data.columns import Column, Wanted, coded, numbered
from doalg.data.keys import Floats, Ints
from doalg.errors import DataError

BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "<na>"}
# A number with a comma that cannot be grouping thousands.
DECIMAL_COMMA = r"^\s*[-−+]?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}|\d{1,3}([^\d,]\d{3})+),\d+)([eE][-+]?\d+)?\s*$"
# A zero in front marks a code, such as a postcode.
_PADDED = re.compile(r"0\d+")
_WHOLE = re.compile(r"[-+]?\d{1,40}", re.ASCII)
_FRACTION = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.ASCII)
_NUMERAL = re.compile(r"[-−+(]?\d[\d.,\s]*[-)]?")


def typed_columns(
    wanted: Wanted, cells: Sequence[Sequence[str]], commas: bool, place: Callable[[int], str]
) -> list[Column]:
    """Columns from their cells. `commas` is whether a comma may be the decimal mark."""
    texts = list(map(numbered, cells))
    commas = commas and any(re.match(DECIMAL_COMMA, text) for distinct, _ in texts for text in distinct if "," in text)
    return [typed(name, *column, commas, wanted[name], place) for name, column in zip(wanted, texts, strict=True)]


def typed(
    name: str, texts: Sequence[str], codes: Ints, commas: bool, categorical: bool | None, place: Callable[[int], str]
) -> Column:
    """The column whose rows are at these places among distinct texts, as numbers if it holds numbers.

    `commas` is whether the table's decimal mark is a comma, and `place` says where a row stands in its file.
    `categorical` is what the user has said of the column, if anything.
    """
    if not categorical and (plain := _plain_fractions(texts, commas)) is not None:
        return Column(plain[codes])
    words = list(map(_cleaned, texts))
    numbers = _numbers(words, commas)
    unread = [word is not None and number is None for word, number in zip(words, numbers, strict=True)]
    if not any(unread):
        padded = any(_PADDED.fullmatch(word) for word in words if word and word[0] == "0")
        # As categories, 1.1 and 1.10 are two.
        merged = len(set(numbers)) < len(set(words))
        column = coded(name, words if merged and categorical else numbers, codes)
        if padded and categorical is None:
            column = column.as_codes()
            if merged and column.categorical:
                raise DataError(
                    f"The column {name} writes one number in two ways, such as 07 and 7. Write them alike, or name "
                    f"{name} in `categorical` if they are two codes, or in `continuous` if they are one quantity."
                )
        return column
    sizes = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
    filled = [word is not None for word in words]
    numerals = [n is not None or bool(_NUMERAL.fullmatch(word or "")) for word, n in zip(words, numbers, strict=True)]
    if categorical or 2 * sizes[numerals].sum() < sizes[filled].sum():
        return coded(name, words, codes)
    row = int(np.array([*unread, False])[codes].argmax())
    raise DataError(
        f"{place(row)} has {words[codes[row]]!r:.40} in the column {name}, which otherwise holds numbers. "
        f"Write it like -1234{',' if commas else '.'}5, or leave the cell empty if it is missing; "
        f"if these are categories, name {name} in `categorical`."
    )


def _plain_fractions(texts: Sequence[str], commas: bool) -> Floats | None:
    """Measurements, which have as many texts as rows, in one step if they are written in the plainest way."""
    text, point = ";".join(texts), "," if commas else "."
    if point in text and re.fullmatch(rf"[-+;0-9eENA{point}]*", text):
        cells = text.replace(",", ".").split(";")
        with suppress(ValueError):
            numbers = np.array([float(cell) if cell and cell != "NA" else np.nan for cell in cells] + [np.nan])
            if len(cells) == len(texts) and (np.floor(numbers) < numbers).any():
                return numbers
    return None


def _cleaned(text: str) -> str | None:
    text = text.strip()
    # A space after the separator can hide the quotes from a CSV parser.
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].strip()
    if not text.isascii():
        text = unicodedata.normalize("NFC", "".join(" " if unicodedata.category(c) == "Zs" else c for c in text))
    return None if text.lower() in BLANKS else text


def _numbers(words: Sequence[str | None], commas: bool) -> list[float | None]:
    digits = [unicodedata.normalize("NFKC", word or "").replace("−", "-") for word in words]
    group, point = ".," if commas else ",."
    # Only a number with both marks proves that the one groups thousands. A space always does.
    both = re.compile(rf"[-+]?\d{{1,3}}([{group}]\d{{3}})+[{point}]\d+")
    marks = f"[ {group}]" if any(group in text and both.fullmatch(text) for text in digits) else " "
    thousands = re.compile(rf"[-+]?[1-9]\d{{0,2}}({marks}\d{{3}})+([{point}]\d+)?")
    digits = [re.sub(marks, "", text) if thousands.fullmatch(text) else text for text in digits]
    if commas:
        # Beside decimal commas a point may group thousands, so it is no number.
        digits = [text.replace(".", "?").replace(",", ".") for text in digits]
    return list(map(number_in, digits))


def number_in(text: str) -> float | None:
    """The number that is written in the plainest way, with true as 1."""
    text = text.lower()
    if _WHOLE.fullmatch(text):
        return int(text)
    if _FRACTION.fullmatch(text):
        return float(text)
    return {"false": 0, "true": 1}.get(text)
