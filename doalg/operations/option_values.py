"""From an option's entries, such as "L=Age,Sex" or a list of tables, to the value that a function takes."""

from collections.abc import Collection, Container, Iterable, Sequence
from typing import Any

from doalg import extras
from doalg.errors import DataError, DoalgError, QueryError
from doalg.operations.parameters import NodeNames, Texts


def symbols_in(entries: Texts) -> dict[str, str]:
    symbols = {}
    for entry in entries:
        name, _, symbol = map(str.strip, entry.rpartition("="))
        if not (name and symbol):
            message = f'A symbol is given as NAME=SYMBOL, as in "Blood pressure=B", and not as {entry!r:.40}.'
            raise DoalgError(message, field="symbol")
        symbols[name] = symbol
    return symbols


def sets_in(entries: Texts, nodes: Collection[str]) -> dict[str, list[str]]:
    """A symbol that comes again gets more members."""
    sets: dict[str, list[str]] = {}
    for entry in entries:
        symbol, _, members = map(str.strip, entry.partition("="))
        if not (symbol and members):
            raise DoalgError(f'A set is given as in "L=Age,Sex", and not as {entry!r:.40}.', field="set")
        sets.setdefault(symbol, []).extend(node_names([members], nodes))
    return sets


def costs_in(entries: NodeNames) -> dict[str, float]:
    costs = {}
    for entry in entries:
        name, _, number = entry.rpartition("=")
        try:
            costs[name] = float(number if name else "")
        except ValueError:
            raise QueryError(
                f"{entry} is not a cost. Write a node and a number, as in Age=2.5.", field="cost"
            ) from None
    return costs


def node_names(entries: Iterable[str], nodes: Container[str]) -> list[str]:
    """The names in an option, where "X,Y" is two unless it is one of `nodes`. In a list, quotes hold a comma."""
    import csv

    names = []
    for entry in entries:
        if entry in nodes or "," not in entry:
            names.append(entry)
        else:
            rows = csv.reader(entry.splitlines(), skipinitialspace=True)
            names += [name.strip() for row in rows for name in row if name.strip()] or [entry]
    return names


def policies_in(text: str | None) -> dict[str, object] | None:
    from doalg.expr.wire import field, parse_json

    return None if text is None else field({"policies": parse_json(text)}, "policies", dict)


def tables_in(given: Sequence[Any]) -> list[Any]:
    """A request's list is of tables, unless its objects hold single values: then it is the rows of one.

    They become tables here, so that no text in a request can pass for the name of a file.
    """
    extras.require("Working with data", "numpy")
    from doalg.data.dataframes import written_out

    if all(isinstance(item, dict) and not any(isinstance(v, list) for v in item.values()) for item in given):
        return [written_out(list(given))]
    return [written_out(item) if isinstance(item, dict) else item for item in given]


def by_distribution(tables: list[Any], data: Texts | None) -> dict[str, Any]:
    """Each table under the distribution that it samples."""
    if not data or len(tables) != len(set(data)):
        counts = f"{len(tables)} tables and {len(set(data or ()))} distinct terms"
        message = f"There are {counts} in `data`. Say what each table samples with a term of its own, in their order."
        raise DataError(message, field="data")
    return dict(zip(data, tables, strict=False))


def table_and_data(given: Sequence[Any], data: Texts | None) -> tuple[Any, Texts | None]:
    """The `table` and the `data` of `estimate`. Several tables go under their distributions, and need no `data`."""
    tables = tables_in(given)
    return (tables[0], data) if len(tables) == 1 else (by_distribution(tables, data), None)
