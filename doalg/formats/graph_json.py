"""A graph to and from the JSON object that `doalg graph --to json` prints."""

from typing import Any

from doalg.errors import ParseError, propose
from doalg.expr.wire import field, parse_json, require_version
from doalg.graph.diagram import MARKS, Diagram
from doalg.graph.mixed import MixedEdge, MixedGraph
from doalg.records import Json
from doalg.syntax.graphs import position_of

_FIELDS = ("nodes", "directed", "bidirected", *MARKS, "positions")
# The shells put these beside a graph's own fields.
_ENVELOPE = ("version", "op", "status", "id", "output")


def to_json(graph: Diagram) -> Json:
    return {
        "nodes": list(graph.nodes),
        "directed": list(map(list, graph.directed)),
        "bidirected": list(map(list, graph.bidirected)),
        **{mark: sorted(names, key=graph.index.__getitem__) for mark, names in graph.marks.items()},
        "positions": {name: list(position) for name, position in graph.positions.items()},
    }


def _names(items: Any, name: str, count: int | None = None) -> tuple[Any, ...]:
    if not isinstance(items, list | tuple) or count not in (None, len(items)) or {*map(type, items)} - {str}:
        shape = 'pairs of names, as in [["X", "Y"]]' if count else 'names, as in ["X", "Y"]'
        raise ParseError(f'The field "{name}" must list {shape}.')
    return tuple(items)


def _position(name: str, value: Any) -> tuple[float, float]:
    numbers = isinstance(value, list | tuple) and {*map(type, value)} <= {int, float}
    if not numbers or not (position := position_of(",".join(map(str, value)))):
        raise ParseError(f"The position of {name} must be two numbers, as in [1.5, -2].")
    return position


def from_json(record: Json) -> MixedGraph:
    if unknown := sorted(map(str, record.keys() - {*_FIELDS, *_ENVELOPE})):
        raise ParseError(f"A graph in JSON has no field {unknown[0]!r:.40}. {propose(unknown[0], _FIELDS)}")
    if "version" in record:
        require_version(record)
    nodes, *marked = (_names(record.get(name, ()), name) for name in ("nodes", *MARKS))
    directed, bidirected = (
        [_names(edge, name, 2) for edge in field(record, name, list, [])] for name in ("directed", "bidirected")
    )
    positions = {name: _position(name, value) for name, value in field(record, "positions", dict, {}).items()}
    known = set(nodes) if "nodes" in record else set().union(*directed, *bidirected)
    if strays := sorted(map(str, set(positions).union(*directed, *bidirected, *marked) - known)):
        raise ParseError(f"{strays[0]} is not among the graph's nodes. {propose(strays[0], known)}")
    edges: list[MixedEdge] = [(a, "-->", b, None) for a, b in directed]
    edges += [(a, "<->", b, None) for a, b in bidirected]
    return MixedGraph(nodes, edges, dict(zip(MARKS, marked, strict=True)), positions)


def read(text: str) -> MixedGraph:
    return from_json(parse_json(text))
