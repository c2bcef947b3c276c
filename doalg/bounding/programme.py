"""The linear programme over response types (Balke and Pearl 1994, 1997).

A node's response type is one function from its parents' values to its own. Where the observed law does not
say enough about a district, the joint law of its nodes' types is the unknown. The other districts enter through
their c-factors (Tian and Pearl 2002), so that every counterfactual probability is linear in the unknown.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from doalg.bounding.polytope import Array, Fit
from doalg.bounding.rising import Rising
from doalg.expr.tree import Event, Events, Literal
from doalg.expr.walk import flattened
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.scm.network import Mechanism, Network, WorldCopies

Levels = Mapping[str, Sequence[Literal]]
# The work of writing a probability down is allowed this many cells for each column of the programme.
_CELLS_A_COLUMN = 40


class TooLargeError(Exception):
    """The programme would have more columns than its budget."""


class UnseenError(Exception):
    """A c-factor is needed where the table has no row. Its district has to be among the unknowns."""


class ObservedLaw(NamedTuple):
    """Rows of a table, with each value as its place in the variable's domain. The columns `do` were set.

    `size` is the number of observations.
    """

    codes: Mapping[str, Array]
    weights: Array
    size: float
    do: tuple[str, ...] = ()

    def conditional(self, of: Iterable[str], given: Iterable[str], sizes: Mapping[str, int]) -> Array:
        """P(of | given), with an axis for each variable of `sizes`. It is NaN where `given` was never seen."""
        outcomes = set(of)
        used = outcomes.union(given)
        shape = [size if name in used else 1 for name, size in sizes.items()]
        cells = np.ravel_multi_index([self.codes[name] if name in used else 0 for name in sizes], shape)
        counts = np.bincount(cells, self.weights, prod(shape)).reshape(shape)
        totals = counts.sum(tuple(i for i, name in enumerate(sizes) if name in outcomes), keepdims=True)
        return np.divide(counts, totals, out=np.full(shape, np.nan), where=totals > 0)  # type: ignore[no-any-return]


def _times(first: Array, second: Array) -> Array:
    """A product in which zero times an unknown (NaN) is zero."""
    return np.where((first == 0) | (second == 0), 0.0, first * second)


class _ResponseCopies(WorldCopies):
    """The copies of nodes, across worlds, that some counterfactual events depend on. `ends` are the events' own."""

    def __init__(self, graph: Diagram, events: Events) -> None:
        super().__init__(Network({name: Mechanism(graph.parents(name), {}) for name in graph.nodes}, {}), (), {})
        self.ends = [self.copy(event) for event in events]

    def inputs(self, district: Sequence[str]) -> dict[str, Event] | None:
        """What the district's c-factor is read at, or None if the events need more of it than one margin."""
        inputs: dict[str, Event] = {}
        for (name, feeds), copy in self.copies.items():
            for source in (*feeds, copy) if name in district else ():
                set_inside = source.var in district and source not in self.copies.values()
                if set_inside or inputs.setdefault(source.var, source) != source:
                    return None
        return inputs


class Programme:
    """The laws of response types that fit the samples, on a graph without latent nodes.

    A linear form is an array with a weight for each column, and last a constant. The value of an event is a place in
    its variable's domain. `asked` holds the conjunctions that forms will be wanted for, at any values. An
    unknown node has only the types that are `rising`.
    """

    def __init__(
        self,
        graph: Diagram,
        sizes: Mapping[str, int],
        samples: Sequence[ObservedLaw],
        asked: Iterable[Events],
        unseen: Iterable[str],
        budget: int,
        rising: Mapping[str, Sequence[Rising]],
    ) -> None:
        self._graph, self._sizes = graph, {name: sizes[name] for name in graph.nodes}
        self._observed = next((sample for sample in samples if not sample.do), None)
        trials = [sample for sample in samples if sample.do and graph.index.keys() >= set(sample.do)]
        conjunctions = [*asked, *(self._outcomes(trial, dict.fromkeys(graph.nodes, 0)) for trial in trials)]
        copies = [_ResponseCopies(graph, events) for events in conjunctions]
        forced = set(unseen if self._observed else graph.nodes)
        self._known = [
            district
            for district in graph.districts()
            if forced.isdisjoint(district) and all(each.inputs(district) is not None for each in copies)
        ]
        known = {name for district in self._known for name in district}
        self.unknown = [name for name in graph.nodes if name not in known]
        # A parent of every unknown node that no action reaches splits the types into one block for each value.
        settings = {s.var for events in conjunctions for event in events for s in flattened(event.world)}
        steady = known.difference(graph.descendants(settings)) if self.unknown else set()
        steady.difference_update(each.parent for name in self.unknown for each in rising.get(name, ()))
        self._strata = graph.in_order(steady.intersection(*map(graph.parents, self.unknown)))
        self._reads = {name: [p for p in graph.parents(name) if p not in self._strata] for name in self.unknown}
        counts = [sizes[name] ** min(self._cells(self._reads[name]), 64) for name in self.unknown]
        allowed = {}
        for i, name in enumerate(self.unknown):
            if name in rising and counts[i] <= budget * _CELLS_A_COLUMN:
                allowed[name] = self._monotone_types(name, counts[i], rising[name])
                counts[i] = len(allowed[name])
        self._types, self._blocks = prod(counts), self._cells(self._strata)
        if self._types * self._blocks > budget or self._types * self._cells(known) > budget * _CELLS_A_COLUMN:
            raise TooLargeError
        self._type_of = dict(zip(self.unknown, np.indices(counts).reshape(len(counts), self._types), strict=True))
        self._type_of |= {name: types[self._type_of[name]] for name, types in allowed.items()}
        self._factors = {name: self._factor(name, self._observed) for name in graph.nodes if self._observed}
        rows = [*self._observations(), *(self._trial(trial) for trial in trials)]
        forms = sparse.vstack([sparse.csr_array((0, len(self.constant(0)))), *rows], format="csr")
        wholes = sparse.kron(sparse.eye_array(self._blocks), np.ones((1, self._types)), format="csr")
        self.fit = Fit(wholes, sparse.csr_array(forms[:, :-1]), -forms[:, [-1]].toarray().ravel())

    def _cells(self, names: Iterable[str]) -> int:
        return prod(self._sizes[name] for name in names)

    def _place(self, names: Iterable[str], values: Mapping[str, Any]) -> Any:
        """The number of a combination of values."""
        return reduce(lambda place, name: place * self._sizes[name] + values[name], names, 0)

    def _response(self, name: str, values: Mapping[str, Any]) -> Any:
        """The node's value under each type: the type's digit, in the base of its domain, at the parents' values."""
        size = self._sizes[name]
        return self._type_of[name] // size ** self._place(self._reads[name], values) % size

    def _monotone_types(self, name: str, count: int, rising: Sequence[Rising]) -> Array:
        reads, size, types = self._reads[name], self._sizes[name], np.arange(count)
        rows = np.arange(self._cells(reads)).reshape([self._sizes[parent] for parent in reads])
        for parent, order, ranks in rising:
            lines = np.moveaxis(rows, reads.index(parent), -1)[..., order].reshape(-1, len(order))
            for line in lines:
                responses = np.array(ranks)[types[:, None] // size**line % size]
                types = types[(np.diff(responses) >= 0).all(axis=1)]
        return types

    def _factor(self, name: str, observed: ObservedLaw) -> Array:
        """The node's conditional on its Markov pillow. A district's c-factor is the product of these."""
        graph, node = self._graph, self._graph.index[name]
        district = closure([node], graph.edges.siblings, range(node + 1, len(graph.nodes)))
        pillow = district.union(*(graph.edges.parents[member] for member in district)) - {node}
        return observed.conditional([name], graph.named(pillow), self._sizes)

    def _c_factor(self, names: Iterable[str]) -> Array:
        return reduce(_times, [self._factors[name] for name in names])

    def _at(self, table: Array, values: Mapping[str, Any]) -> Any:
        return table[
            tuple(values[name] if size > 1 else 0 for name, size in zip(self._sizes, table.shape, strict=True))
        ]

    def _grid(self, names: Sequence[str]) -> Array:
        """For each of `names`, a column with its value in every combination of theirs."""
        return np.indices([self._sizes[name] for name in names]).reshape(len(names), self._cells(names), 1)

    def _observations(self) -> Iterable[Any]:
        """Forms that are zero when the types give the unknown nodes the c-factor that was observed."""
        if not self._observed or not self.unknown:
            return
        # Where a late node's context was never seen, the nodes before it are still bound.
        gaps = np.isnan(self._c_factor(self.unknown)).any()
        for length in range(1 if gaps else len(self.unknown), len(self.unknown) + 1):
            names = self.unknown[:length]
            outside = sorted({parent for name in names for parent in self._reads[name]}.difference(names))
            values = dict(zip(outside, self._grid(outside), strict=True))
            for name in names:
                values[name] = self._response(name, values)
            rows = self._place([*outside, *names], values)
            columns = np.broadcast_to(np.arange(self._types), rows.shape)
            shape = self._cells([*outside, *names]), self._types
            block = sparse.coo_array((np.ones(rows.size), (rows.ravel(), columns.ravel())), shape)
            order = [*self._strata, *outside, *names]
            seen = self._at(self._c_factor(names), dict(zip(order, self._grid(order), strict=True)))
            seen = np.broadcast_to(seen, (self._cells(order), 1))
            forms = sparse.hstack([sparse.kron(sparse.eye(self._blocks), block), -np.nan_to_num(seen)], format="csr")
            yield forms[np.flatnonzero(~np.isnan(seen))]

    def _outcomes(self, trial: ObservedLaw, values: Mapping[str, int]) -> Events:
        world = tuple(Event(name, value=values[name]) for name in trial.do)
        measured = [name for name in self._sizes if name in trial.codes and name not in trial.do]
        return tuple(Event(name, value=values[name], world=world) for name in measured)

    def _trial(self, trial: ObservedLaw) -> Any:
        """Forms that are zero when the types give the law that an experiment found."""
        law = trial.conditional((trial.codes.keys() & self._sizes) - set(trial.do), trial.do, self._sizes)
        if law.size > _CELLS_A_COLUMN**2:
            raise TooLargeError
        forms = [
            self.probability(self._outcomes(trial, dict(zip(self._sizes, cell, strict=True)))) - self.constant(seen)
            for cell, seen in np.ndenumerate(law)
            if not np.isnan(seen)
        ]
        return sparse.csr_array(np.array(forms))

    def constant(self, number: float) -> Array:
        return np.append(np.zeros(self._types * self._blocks), number)

    def probability(self, events: Events) -> Array:
        """The probability that all of some counterfactual events hold, as a linear form."""
        copies = _ResponseCopies(self._graph, events)
        drawn = [copy for copy in copies.copies.values() if copy.var not in self._reads]
        # The first axis runs over the values of the known copies, and the second over the types.
        grid = self._grid([copy.var for copy in drawn])
        found: dict[Event, Any] = dict(zip(drawn, grid, strict=True))

        def value(source: Event) -> Any:
            return found.get(source, source.value)

        block = None
        for (name, feeds), copy in copies.copies.items():
            if copy not in found:
                parents = {source.var: value(source) for source in feeds}
                found[copy], block = self._response(name, parents), self._place(self._strata, parents)
        weights = np.ones(grid.shape[1:])
        for end, event in zip(copies.ends, events, strict=True):
            weights = weights * (value(end) == event.value)
        gaps = []
        for district in self._known:
            if inputs := copies.inputs(district):
                factor = self._at(self._margin(district, inputs), {n: value(source) for n, source in inputs.items()})
                weights = _times(weights, factor)
                gaps.append((district, np.isnan(factor)))
        if np.isnan(weights).any():
            raise UnseenError(*next(district for district, gap in gaps if (gap & np.isnan(weights)).any()))
        if block is None:
            return self.constant(weights.sum())
        columns, weights = np.broadcast_arrays(block * self._types + np.arange(self._types), weights)
        return np.bincount(columns.ravel(), weights.ravel(), self._types * self._blocks + 1)

    def _margin(self, district: Sequence[str], inputs: Mapping[str, object]) -> Array:
        """The c-factor of the part of a district that is among `inputs`, and is ancestral in it."""
        last = max(i for i, name in enumerate(district) if name in inputs)
        part = district[: last + 1]
        absent = [(i, name) for i, name in enumerate(self._sizes) if name not in inputs]
        table = self._c_factor(part).sum(tuple(i for i, name in absent if name in part), keepdims=True)
        # What is left does not depend on the other parents, so any of their values that was seen will do.
        axes, seen = tuple(i for i, _ in absent), ~np.isnan(table)
        with np.errstate(invalid="ignore"):
            return np.nansum(table, axes, keepdims=True) / seen.sum(axes, keepdims=True)  # type: ignore[no-any-return]
