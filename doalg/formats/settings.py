"""What a user may say about how to read a graph."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from doalg.errors import GraphError, OtherReading, propose
from doalg.graph.mixed import MixedGraph

Coding = Literal["causal-learn", "pcalg", "tetrad", "cpdag", "pcmci", "lpcmci"]
ROWS = {
    "causes": OtherReading("rows", "causes", "The rows are the causes, as in NOTEARS, networkx and bnlearn"),
    "effects": OtherReading("rows", "effects", "The rows are the effects, as in LiNGAM and pcalg"),
}


class ReadSettings(NamedTuple):
    """`rows` and `coding` are for a matrix, `names` for nodes that are only numbered, and `pick` for a document."""

    rows: str | None = None
    coding: str | None = None
    names: Sequence[str] = ()
    pick: int | str | None = None

    def check(self) -> None:
        if self.rows not in (None, "causes", "effects"):
            raise GraphError(f'The rows of a matrix are "causes" or "effects", but rows is {self.rows!r:.40}.')
        if self.coding not in (None, *get_args(Coding)):
            raise GraphError(f"No coding is called {self.coding!r:.40}. {propose(str(self.coding), get_args(Coding))}")


NO_SETTINGS = ReadSettings()


def serial_names(count: int) -> list[str]:
    """As causal-learn and Tetrad call the columns of data that have no names."""
    return [f"X{number}" for number in range(1, count + 1)]


def renamed(graph: MixedGraph, names: Sequence[str]) -> MixedGraph:
    """With `names` for nodes that count up from 0 or 1, such as X1, X2 and X3."""
    old = sorted(graph.all_nodes(), key=lambda name: (len(name), name))
    prefix = re.sub(r"[01]$", "", old[0]) if old else ""
    if not any(old == [f"{prefix}{first + i}" for i in range(len(old))] for first in (0, 1)):
        raise GraphError("names is for nodes that are only numbered, such as X1, X2 and X3. Leave it out.")
    if not len(old) == len(names) == len(set(names)):
        raise GraphError(
            f"The graph has {len(old):,} nodes, but names has {len(names):,}, of which {len(set(names)):,} differ. "
            "Give one name for each column of the data, in their order."
        )
    new = dict(zip(old, names, strict=True))
    return graph._replace(
        nodes=list(names),
        edges=[(new[a], ends, new[b], lag) for a, ends, b, lag in graph.edges],
        marks={mark: [new[name] for name in marked] for mark, marked in graph.marks.items()},
        positions={new[name]: position for name, position in graph.positions.items()},
        doubts=[doubt._replace(nodes=[new[name] for name in doubt.nodes]) for doubt in graph.doubts],
    )
