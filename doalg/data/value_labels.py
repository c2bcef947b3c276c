"""What the value labels of Stata and SPSS, and the factors of R, make of a column."""

from doalg.data.columns import Code, Column, FractionCode, TextCode, WholeCode, coded, listed_values, numbered
from doalg.data.saved import Variable, cell_text
from doalg.data.texts import number_in
from doalg.errors import DataError


def labelled_column(variable: Variable, categorical: bool | None) -> Column:
    """Labelled codes are categories. `categorical` is what the user has said of the column, if anything."""
    name, values, labels, factor, nominal = variable
    if not labels:
        column = listed_values(name, values)
        return column.as_codes() if nominal else column
    distinct, codes = numbered(values)
    present = [value for value in distinct if cell_text(value)]
    named = [value for value in present if value in labels]
    if not named or (len(named) < len(present) and categorical is False):
        return listed_values(name, values)
    if len(named) < len(present) and not categorical:
        example = f"{cell_text(named[0])} = {labels[named[0]]!r:.40}"
        raise DataError(
            f"The column {name} labels only some of its values, as in {example}. "
            f"If such a code stands for no answer, declare it missing in the file. If not, name {name} in "
            "`continuous` or `categorical`."
        )
    words = {value: labels.get(value) or cell_text(value) for value in present}
    numbers = {value: number_in(word) for value, word in words.items()}
    # With code 1 labelled "0", X=1 could mean either, so the labels alone count.
    misleading = any(
        numbers[value] not in (None, value) or (word != value and word in words) for value, word in words.items()
    )
    levels: dict[object, object]
    if not (factor or misleading):
        levels = {value: _code(value, word) for value, word in words.items()}
    elif None not in numbers.values() and len(set(numbers.values())) == len(present):
        levels = {**numbers}
    else:
        levels = {**words}
    return coded(name, [levels.get(value) for value in distinct], codes, categorical=True)


def _code(value: float | str, label: str) -> Code:
    code: Code
    if isinstance(value, str):
        code = TextCode(value)
    elif value % 1:
        code = FractionCode(value)
    else:
        code = WholeCode(value)
    code.label = label
    return code
