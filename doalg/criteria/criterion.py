"""What every search for a set of nodes shares: its roles, its verdicts and the listing of all its answers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass

from doalg.errors import QueryError, listed, propose
from doalg.graph.classes import GraphClass
from doalg.graph.diagram import Diagram, Names, Path

Nodes = tuple[str, ...]
# The field of a request that gives nodes each role.
_FIELDS = {
    "in the first set": "first",
    "in the second set": "second",
    "given": "given",
    "a treatment": "treatment",
    "an outcome": "outcome",
    "controlled": "control",
    "an instrument": "instrument",
    "the outcome": "instrument",
    "conditioned on": "given",
}


@dataclass(frozen=True)
class Verdict:
    """A yes or a no. It is true if it `holds`, and has a `reason` and the `path` that shows it, if one does."""

    holds: bool
    reason: str
    path: Path | None = None

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        return self.reason


def braced(names: Nodes) -> str:
    return "{" + ", ".join(names) + "}"


def phrase(names: Nodes) -> str:
    return names[0] if len(names) == 1 else braced(names)


def _or_marked(graph: Diagram, names: Names | None, mark: str, role: str) -> Names:
    if names is None and not getattr(graph, mark):
        raise QueryError(f"No node is {role}. Name one, or mark it in the graph with [{mark}].", _FIELDS.get(role))
    return getattr(graph, mark) if names is None else names


def sides(
    graph: Diagram,
    first: Names | None,
    second: Names | None,
    third: Names = (),
    roles: tuple[str, str, str] = ("in the first set", "in the second set", "given"),
) -> list[set[int]]:
    """Three disjoint sets. The first two need a node each, and are by default the marked exposures and outcomes."""
    named = _or_marked(graph, first, "exposure", roles[0]), _or_marked(graph, second, "outcome", roles[1]), third
    sets = [graph.numbers(names) for names in named]
    for nodes, role in zip(sets[:2], roles, strict=False):
        if not nodes:
            raise QueryError(f"No node is {role}. Name at least one.", _FIELDS.get(role))
    for a, b in ((0, 1), (0, 2), (1, 2)):
        if shared := graph.named(sets[a] & sets[b]):
            message = f"{shared[0]} is both {roles[a]} and {roles[b]}. Keep it in one place."
            is_marked = b == 1 and second is None
            raise QueryError(message, _FIELDS.get(roles[a if is_marked else b]), shared[0])
    return sets


def effect_ends(
    graph: Diagram, treatment: Names | None, outcome: Names | None, controlled: Names = ()
) -> tuple[set[int], set[int]]:
    """The nodes that are set and the outcomes, which must all be in the data."""
    first, second, held = sides(graph, treatment, outcome, controlled, ("a treatment", "an outcome", "controlled"))
    for name in graph.named(first | second | held):
        if name in graph.latent or name in graph.selected:
            raise QueryError(
                f"{name} is marked {'latent' if name in graph.latent else 'selected'}, so the data cannot show it "
                "as a treatment or an outcome. Remove the mark, or choose another node."
            )
    return first | held, second


def require_choice(word: str, choices: Collection[str], what: str) -> None:
    if word not in choices:
        raise QueryError(f"{word} is not {what}. {propose(str(word), choices)}")


def require_unselected(graph: Diagram, what: str) -> None:
    if graph.selected:
        raise QueryError(
            f"{what} need a sample of the whole population, and this one is selected on "
            f"{listed(sorted(graph.selected))}. Remove the mark, or set `ignore_marks`, to ask about the population."
        )


class Criterion(ABC):
    """A condition on a set of nodes, relative to `first` and `second`.

    A set holds all of `required` and lies within `allowed`. It is given back as names in the graph's order, without
    those `unlisted`, which every set holds.
    """

    unlisted: Set[int] = frozenset()
    # The class that the question is about, if `graph` is a member of one.
    whole: GraphClass | None = None

    def __init__(self, graph: Diagram, first: set[int], second: set[int], required: Names, forbidden: Names) -> None:
        self.graph, self.edges, self.first, self.second = graph, graph.edges, first, second
        self.required, self.forbidden = graph.numbers(required), graph.numbers(forbidden)
        self.allowed = set(range(len(graph.nodes))).difference(
            graph.numbers(graph.latent), first, second, self.forbidden
        )

    def __repr__(self) -> str:
        first, second = phrase(self.graph.named(self.first)), phrase(self.graph.named(self.second))
        return f"<{type(self).__name__} for {first} and {second}: {self.exists()}>"

    @abstractmethod
    def _minimal(self, required: Set[int], allowed: Set[int]) -> set[int] | None:
        """A minimal set between the bounds, in linear time."""

    @abstractmethod
    def _judge(self, nodes: set[int]) -> Verdict:
        """The verdict on a set that lies between the bounds."""

    @abstractmethod
    def _obstacle(self) -> Verdict:
        """Why there is no set, although every required node is allowed."""

    def _named(self, nodes: Set[int]) -> Nodes:
        return self.graph.named(nodes - self.unlisted)

    def _numbers(self, nodes: Names) -> set[int]:
        return self.graph.numbers(nodes) | self.unlisted

    def _why_barred(self, node: int) -> str:
        """What keeps a node out of `allowed`, as a clause."""
        name = self.graph.nodes[node]
        if node in self.first or node in self.second:
            return f"{name} is one of the nodes that the question is about"
        return f"{name} is {'hidden' if name in self.graph.latent else 'forbidden'}"

    def _why_required(self, node: int) -> str:
        return f"{self.graph.nodes[node]} is required"

    def _fault(self, nodes: Set[int]) -> Verdict | None:
        """What rules a set out, before any of its paths are looked at."""
        if barred := nodes - self.allowed:
            node = min(barred)
            despite = f"{self._why_required(node)}, but " if node in self.required else ""
            return Verdict(False, f"{despite}{self._why_barred(node)}.")
        if missing := self.required - nodes:
            return Verdict(False, f"{self._why_required(min(missing))}, and the set lacks it.")
        return None

    def _found(self) -> set[int] | None:
        return self._minimal(self.required, self.allowed) if self._fault(self.required) is None else None

    def test(self, nodes: Names = ()) -> Verdict:
        """Whether the set `nodes` meets the criterion, and if not why."""
        numbers = self._numbers(nodes)
        fault = self._fault(numbers)
        return self._judge(numbers) if fault is None else fault

    def exists(self) -> Verdict:
        """Whether any set meets the criterion, and if not what stands in the way."""
        if (found := self.find()) is not None:
            return Verdict(True, f"{braced(found)} is one such set.")
        fault = self._fault(self.required)
        return self._obstacle() if fault is None else fault

    def find(self) -> Nodes | None:
        """One minimal set, in linear time. `()` is the empty set, and None means that there is no set."""
        found = self._found()
        return None if found is None else self._named(found)

    def all_sets(self) -> Iterator[Nodes]:
        """Every valid set, one by one, with at most one linear-time search for each node between two of them.

        Each set parts from an earlier one at some node, and agrees with it on the nodes before (Lawler 1972).
        """
        if (found := self._found()) is None:
            return
        yield self._named(found)
        free = sorted(self.allowed - self.required)
        pending = [(found, place) for place in range(len(free))]
        while pending:
            earlier, place = pending.pop()
            settled = (earlier ^ {free[place]}).difference(later := free[place + 1 :])
            if (found := self._minimal(settled, settled.union(later))) is not None:
                yield self._named(found)
                pending += [(found, other) for other in range(place + 1, len(free))]
