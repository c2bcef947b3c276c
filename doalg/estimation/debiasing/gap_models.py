"""What to model so that the complete cases stand for all the rows. This reads the graph, and no data.

A complete case has the weight 1 / P(R=1 | v), which is a product over groups of indicators. A group's factor is the sum
over its patterns of their odds against "all seen", and those are products of odds ratios (Chen 2007): one for each
set of neighbouring indicators. Where the indicators can be taken in sequence, each is a group of its own.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from doalg.estimation.sources import SampledLaw
from doalg.expr.tree import Event, Events, Term, bare
from doalg.graph.masks import mask_of, members
from doalg.identification.frames import Frame, ancestral, fixed_in
from doalg.identification.missing.conditionals import Conditionals
from doalg.identification.missing.incomplete import IncompleteLaw, gathered
from doalg.identification.missing.missing_data import implied_in
from doalg.identification.missing.odds_ratios import MOST_CONDITIONALS
from doalg.problem import Problem


class OddsModel(NamedTuple):
    """The odds ratio of all of `absent` failing, as a function of `inputs`, in the rows where all of `held` hold."""

    absent: Events
    held: Events
    inputs: tuple[str, ...]


class GapModels(NamedTuple):
    """`whole` is a table with the law that it would sample without gaps. Its complete cases have all of `seen`.

    Each of the `groups` has a model after those of its subsets.
    """

    whole: SampledLaw
    seen: Events
    groups: Sequence[Sequence[OddsModel]]

    @property
    def term(self) -> Term:
        """A term of the whole law with all that the models read."""
        law = self.whole.law
        assert law is not None
        inputs = {name for group in self.groups for model in group for name in model.inputs}
        read = inputs.union(event.var for event in self.seen)
        return law._replace(of=tuple([event for event in law.of if event.var in read]))


class Filled(NamedTuple):
    """The laws of some sources as they would be without gaps, and the models that make up for those."""

    sources: list[SampledLaw]
    models: list[GapModels]


def filled(problem: Problem, sources: Sequence[SampledLaw], used: set[str]) -> Filled | None:
    """Weights that give the law of the variables `used`, or None if the graph has none for some table."""
    frame = ancestral(problem.graph, [*fixed_in(problem.sources.listed), *used])
    found, implied = Filled([], []), implied_in(frame, problem.sources)
    for table in dict.fromkeys(source.table for source in sources):
        own = [source for source in sources if source.table is table]
        laws = gathered([frame.source(source.law) for source in own if source.law], implied)
        # Weights on some of a table's rows would disturb a law that has others too.
        if len({law.whole.given for law in laws}) > 1 or len({law.whole.pins for law in laws}) < len(laws):
            return None
        for law in laws:
            found.sources.append(whole := own[0]._replace(law=_term(frame, law)))
            nodes = frame.mask(tuple(map(bare, used))) & law.whole.of
            if law.needs(nodes):
                if not (models := _Modeller(frame, law).models(whole, nodes)):
                    return None
                found.models.append(models)
    return found


def _term(frame: Frame, law: IncompleteLaw) -> Term:
    names, (of, given, do, pins) = frame.masks.names, law.whole
    fixed = {node: Event(names[node], value=value) for node, value in pins}
    sides = [tuple([fixed.get(node) or bare(names[node]) for node in members(mask)]) for mask in (of, given, do)]
    return Term(sides[0], sides[1], sides[2])


class _Modeller(Conditionals):
    def __init__(self, frame: Frame, law: IncompleteLaw) -> None:
        super().__init__(frame.masks, law)
        self._masks = frame.masks

    def models(self, whole: SampledLaw, nodes: int) -> GapModels | None:
        helpers, needed = self.closure(nodes, self.law.whole.given, 0)
        if needed & nodes:
            return None
        nodes |= helpers | self.law.whole.given
        groups: list[list[OddsModel]] = []
        for group in self.groups(needed, nodes):
            if not (found := self._in_sequence(group, nodes) or self._together(group, nodes | needed)):
                return None
            groups += found
        return GapModels(whole, self._events(needed), groups)

    def _in_sequence(self, group: int, given: int) -> list[list[OddsModel]]:
        found, earlier = [], 0
        for node in members(group):
            if not (chance := self.complete_cases(1 << node, given | earlier, earlier)):
                return []
            found.append([self._model(1 << node, chance.given & self.indicators, chance.given)])
            earlier |= 1 << node
        return found

    def _together(self, group: int, nodes: int) -> list[list[OddsModel]]:
        if self.colluding(group, nodes) or not self.law.has_every_pattern:
            return []
        near = {node: self.boundary(1 << node, nodes) for node in members(group)}
        cliques = list(islice(_cliques(near, group), MOST_CONDITIONALS + 1))
        if len(cliques) > MOST_CONDITIONALS:
            return []
        models = []
        for clique, shared in cliques:
            around = self.boundary(clique, nodes)
            models.append(self._model(clique, (around & self.indicators | self.law.needs(around)) & ~clique, shared))
        return [models]

    def _model(self, absent: int, held: int, inputs: int) -> OddsModel:
        inputs = (inputs | self.do) & ~(self.indicators | mask_of(node for node, _ in self.law.whole.pins))
        return OddsModel(self._events(absent), self._events(held), self._masks.named(inputs))

    def _events(self, indicators: int) -> Events:
        seen = dict(self.law.seen)
        return tuple([Event(self._masks.names[node], value=seen[node]) for node in members(indicators)])


def _cliques(near: dict[int, int], group: int) -> Iterator[tuple[int, int]]:
    """The sets of indicators that are all neighbours, smallest first, each with the neighbours that they share."""
    found = [(1 << node, others) for node, others in near.items()]
    for clique, shared in found:
        yield clique, shared
        found += [(clique | 1 << node, shared & near[node]) for node in members(shared & group) if 1 << node > clique]
