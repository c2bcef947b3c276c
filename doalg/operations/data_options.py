"""The parameters of the operations that read tables."""

from typing import Any

from doalg import extras
from doalg.operations import Parameter

TABLE = Parameter("table", "tables", "a CSV, Parquet, Excel, Stata, SPSS or R file", positional=True, required=True)
READING = (
    Parameter("counts", "text", "the column that says how many observations each row stands for"),
    Parameter("categorical", "texts", "treat this column's values as categories, whatever they look like", default=[]),
    Parameter("continuous", "texts", "treat this column as continuous, however few values it has", default=[]),
    Parameter("drop_missing", "flag", "leave out the rows that have missing cells"),
)


def tables_in(given: list[Any]) -> list[Any]:
    """A request's list is of tables, unless its objects hold single values: then it is the rows of one.

    They become tables here, so that no text in a request can pass for the name of a file.
    """
    extras.require("Working with data", "numpy")
    from doalg.data.frames import written_out

    if all(isinstance(item, dict) and not any(isinstance(v, list) for v in item.values()) for item in given):
        return [written_out(given)]
    return [written_out(item) if isinstance(item, dict) else item for item in given]
