"""The tables in a file that Excel, Stata, SPSS or R saved. The `estimate` extra has the libraries that read them."""

import os
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple

from doalg import extras
from doalg.disk import read_bytes
from doalg.errors import DoalgError, FileError


class Variable(NamedTuple):
    """A stored column. None or NaN is a missing cell. `labels` name some codes; a `factor` is its labels alone."""

    name: str
    values: Sequence[Any]
    labels: Mapping[Any, str]
    factor: bool = False


class Sheet(NamedTuple):
    """A worksheet from its cell A1 on. Any row may be its header."""

    name: str
    cells: list[list[Any]]

    def rows(self) -> list[list[str]]:
        return [list(map(cell_text, row)) for row in self.cells]


class Dataset(NamedTuple):
    """Named columns. An R matrix or data frame that names its rows has those names in a first column called ""."""

    name: str
    variables: list[Variable]

    def rows(self) -> list[list[str]]:
        """The header and then the rows, with labels in place of their codes."""
        columns = [
            [name, *(labels.get(value) or cell_text(value) for value in values)]
            for name, values, labels, _ in self.variables
        ]
        return list(map(list, zip(*columns, strict=True)))


def cell_text(value: object) -> str:
    """A cell as a CSV file would hold it."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def is_saved(path: str | PathLike[str]) -> bool:
    """Whether the file's name ends as those of Excel, Stata, SPSS or R do."""
    return _ending(path) in _FORMATS


def saved_tables(path: str | PathLike[str]) -> list[Sheet | Dataset]:
    """Each visible sheet that holds anything, or each data frame and matrix. There is at least one."""
    program, module, read = _FORMATS[_ending(path)]
    extras.require(f"Reading {program}'s files", module)
    read_bytes(path, 0)
    try:
        tables = list(read(os.fspath(path)))
    except DoalgError:
        raise
    except Exception as error:  # A damaged file fails in these libraries in any number of ways.
        reason = str(error).partition("\n")[0].rstrip(".") or "it is damaged"
        raise FileError(f"Cannot read {path} as {program} saves it: {reason:.200}. Save it again, or as CSV.") from None
    if not tables:
        raise FileError(f"{path} holds no table. It needs a sheet or a data frame, with a name for each column.")
    return tables


def _ending(path: str | PathLike[str]) -> str:
    return os.path.splitext(path)[1].lower()


def _workbook(path: str) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

    with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                found = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                # An error such as #DIV/0! would otherwise pass for an empty cell.
                rows = found.to_python(skip_empty_area=False, preserve_errors=True)
                if rows:
                    yield Sheet(sheet.name, [[c.value if isinstance(c, CellError) else c for c in row] for row in rows])


def _stata_or_spss(path: str) -> Iterator[Dataset]:
    """Declared missing codes, such as Stata's .a and SPSS's 99, come back as missing cells."""
    import pyreadstat

    read: Any = {".dta": pyreadstat.read_dta, ".por": pyreadstat.read_por}.get(_ending(path), pyreadstat.read_sav)
    columns, about = read(path, output_format="dict")
    labels = about.variable_value_labels
    yield Dataset("", [Variable(name, values, labels.get(name, {})) for name, values in columns.items()])


def _r_objects(path: str) -> Iterator[Dataset]:
    from rdata.conversion import convert
    from rdata.parser import RObjectType, parse_file

    classes: dict[Any, Any] = {"data.frame": _r_frame, "factor": _r_factor}
    classes |= {"haven_labelled": _r_labelled, "integer64": _r_integer64}
    with warnings.catch_warnings():
        # It warns of each class that it passes over, such as a tibble's.
        warnings.simplefilter("ignore")
        parsed = parse_file(path)
        # A workspace is a linked list, and may hold functions, which the library cannot convert.
        link = parsed.object
        while link.info.type == RObjectType.LIST:
            item, rest = link.value
            if item.info.type in (RObjectType.CLO, RObjectType.ENV, RObjectType.S4):
                item.info.type, item.value, item.attributes = RObjectType.NILVALUE, None, None
            link = rest
        found = convert(parsed, constructor_dict=classes, default_encoding="utf-8")
    for name, table in found.items() if isinstance(found, dict) else [("", found)]:
        if isinstance(table, Dataset):
            yield table._replace(name=str(name))
        elif getattr(table, "ndim", 0) == 2 and hasattr(table, "coords") and table.dims[1] in table.coords:
            yield Dataset(str(name), _r_matrix(table))


def _r_matrix(matrix: Any) -> list[Variable]:
    down, across = (matrix.coords[axis].values.tolist() if axis in matrix.coords else () for axis in matrix.dims)
    return _with_row_names(down, [Variable(name, matrix.values[:, i].tolist(), {}) for i, name in enumerate(across)])


def _r_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> Dataset:
    names = attributes["names"].tolist()
    if twice := [name for i, name in enumerate(names) if name in names[:i]]:
        raise ValueError(f"two columns are called {twice[0]}")
    variables = []
    for name in names:
        if isinstance(column := columns[name], Variable):
            variables.append(column._replace(name=name))
        elif hasattr(column, "ndim") and column.size == len(column):
            # A matrix of one column is what scale() leaves.
            variables.append(Variable(name, getattr(column, "values", column).ravel().tolist(), {}))
    return Dataset("", _with_row_names(attributes["row.names"].tolist(), variables))


def _with_row_names(names: Collection[object], variables: list[Variable]) -> list[Variable]:
    if names and all(isinstance(name, str) for name in names):
        return [Variable("", list(names), {}), *variables]
    return variables


def _r_factor(codes: Any, attributes: Mapping[str, Any]) -> Variable:
    return Variable("", codes.tolist(), dict(enumerate(map(cell_text, attributes["levels"].tolist()), 1)), factor=True)


def _r_labelled(values: Any, attributes: Mapping[str, Any]) -> Variable:
    """A column that the package haven read from Stata or SPSS."""
    codes = attributes["na_values"].tolist() if "na_values" in attributes else []
    low, high = attributes.get("na_range", (None, None))
    cells = [None if v is None or v in codes or (low is not None and low <= v <= high) else v for v in values.tolist()]
    if (named := attributes.get("labels")) is None:
        return Variable("", cells, {})
    return Variable("", cells, dict(zip(named.values.tolist(), named[named.dims[0]].values.tolist(), strict=True)))


def _r_integer64(values: Any, _: Mapping[str, Any]) -> Variable:
    """The package bit64 keeps an integer in the bits of a double, and the least one is NA."""
    return Variable("", [None if v == -(2**63) else v for v in values.astype("=f8").view("=i8").tolist()], {})


_FORMATS: dict[str, tuple[str, str, Callable[[str], Iterator[Sheet | Dataset]]]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), ("Excel", "python_calamine", _workbook)),
    ".dta": ("Stata", "pyreadstat", _stata_or_spss),
    **dict.fromkeys((".sav", ".zsav", ".por"), ("SPSS", "pyreadstat", _stata_or_spss)),
    **dict.fromkeys((".rds", ".rdata", ".rda"), ("R", "rdata", _r_objects)),
}
