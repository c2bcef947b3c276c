"""A solution: a formula, and all that is needed to write its proof on request."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from doalg.calculus.derivation import Derivation
from doalg.calculus.proof import Chain, Step, cited_in
from doalg.expr.tree import Definition, Event, Expr, Formula, Term
from doalg.expr.walk import free_symbols, map_terms, places, symbols_at, symbols_in, terms, with_distinct_terms
from doalg.graph.diagram import Diagram
from doalg.graph.masks import mask_of
from doalg.hypotheses import Hypothesis
from doalg.identification.algebra.tidying import shorten
from doalg.identification.frames import Frame
from doalg.identification.plans import Plan
from doalg.identification.reading import NAMING_SIZE, PlanReader, Scope
from doalg.identification.reductions.means import averaged
from doalg.identification.terms import Planned


class PlannedTerm(NamedTuple):
    """An ordinary term of the reduced query, and the means to read it. For a mean, `planned` is of its law."""

    planned: Planned
    plan: Plan
    reader: PlanReader
    scope: Scope


class Solution(NamedTuple):
    """The proof is `reduction`, then the plans of the terms that it leaves, then the `finish`.

    Arithmetic has `lemmas` in place of `pieces`: the solutions of its general terms, which `finish` cites by number.
    """

    formula: Formula
    reduction: Chain
    pieces: list[PlannedTerm]
    finish: Chain
    lemmas: tuple["Solution", ...] = ()

    @classmethod
    def without_plans(cls, chain: Chain) -> "Solution":
        """The solution whose formula is the last line of `chain`."""
        formula = Formula(chain.end, free=tuple(free_symbols(chain.start)))
        return cls(formula, chain, [], Chain(chain.end, ()))

    @property
    def planned(self) -> list[tuple[Term, Planned]]:
        """The ordinary terms that the formula is read from, those of the lemmas too."""
        own = zip(terms(self.reduction.end), (piece.planned for piece in self.pieces), strict=False)
        return [*own, *(pair for lemma in self.lemmas for pair in lemma.planned)]

    @property
    def cited(self) -> set[Hypothesis]:
        """The assumptions that the proof cites, without writing it: a plan cites none."""
        used = {use.lemma for step in self.finish.steps for use in step.uses if use.lemma is not None}
        return cited_in([self.reduction, self.finish]).union(*(self.lemmas[number].cited for number in used))

    def proof(self, graph: Diagram) -> tuple[Chain, ...]:
        earlier: list[Chain] = []
        last = self._chain(graph, earlier)
        return (*earlier, last)

    def _chain(self, graph: Diagram, earlier: list[Chain]) -> Chain:
        """From the query to the formula. The chains that it cites are added to `earlier`."""
        steps = [*self.reduction.steps, *self._planned_steps(graph, earlier)]
        if steps:
            # The same line, with its symbols and factors just as they were read.
            steps[-1] = steps[-1]._replace(result=self.finish.start)
        numbers: dict[int, int] = {}
        for step in self.finish.steps:
            for use in step.uses:
                if use.lemma is not None and use.lemma not in numbers:
                    earlier.append(self.lemmas[use.lemma]._chain(graph, earlier))
                    numbers[use.lemma] = len(earlier) - 1
            steps.append(renumbered(step, numbers))
        return Chain(self.reduction.start, tuple(steps))

    def _planned_steps(self, graph: Diagram, earlier: list[Chain]) -> list[Step]:
        from doalg.identification.proving import Prover

        if not self.pieces:
            return []
        provers: dict[PlanReader, Prover] = {}
        chain = Derivation(graph, with_distinct_terms(self.reduction.end))
        for term, (planned, plan, reader, scope) in zip(list(terms(chain.line)), self.pieces, strict=True):
            prover = provers.setdefault(reader, Prover(graph, planned.frame.masks, earlier))
            prover.prove(chain, term, plan, reader, scope, whole=True)
        return chain.steps


def formula_of(line: Expr, where: Iterable[Definition], free: Collection[Event]) -> Formula:
    """The last line of a proof as a formula. Its symbols other than the query's, `free`, may take any value."""
    extra = tuple(event for event in free_symbols(line) if event not in free)
    return Formula(line, tuple(where), tuple(free), extra)


def renumbered(step: Step, numbers: Mapping[int, int]) -> Step:
    """The step, citing its lemmas by other numbers."""
    first, *others = (use if use.lemma is None else use._replace(lemma=numbers[use.lemma]) for use in step.uses)
    return step._replace(lemma=first.lemma, also=tuple(others))


def _scope(term: Term, frame: Frame) -> Scope:
    bits, scope = frame.bits, {}
    for event in term.events:
        if event.var in bits:
            scope[bits[event.var]] = event
    return scope


def planned_term(term: Term, planned: Planned, reader: PlanReader) -> tuple[PlannedTerm, tuple[Event, ...]]:
    """A term with the means to read its plan, and the symbols that its formula mentions though the term does not."""
    frame, plan = planned
    if term.mean:
        in_means = averaged(plan, plan.of)
        assert in_means, "a reduction leaves no other mean"
        plan = in_means
    scope = _scope(term, frame)
    extra: tuple[Event, ...] = ()
    if arbitrary := plan.free & ~mask_of(scope):
        scope = reader.widened(scope, arbitrary)
        extra = reader.events(arbitrary, scope)
        reader.taken.update(extra)
    if plan.size >= NAMING_SIZE:
        reader.name_repeats(plan)
    return PlannedTerm(planned, plan, reader, scope), extra


def assembled(graph: Diagram, reduction: Chain, plans: list[Planned], where: list[Definition]) -> Solution:
    """Read the plans into the reduced line. Terms with one plan share its names and arbitrary values."""
    free = free_symbols(reduction.start)
    every_symbol = symbols_in(reduction.end).union(free)
    asked = tuple(e for term in terms(reduction.start) for e in (*term.of, *term.do, *term.of[0].world))
    spots = [(place, node) for place, node in places(reduction.end) if isinstance(node, Term)]
    firsts: dict[tuple[Plan, bool], PlannedTerm] = {}
    pieces, arbitrary = [], list[Event]()
    for (_, term), planned in zip(spots, plans, strict=True):
        frame, plan = planned
        if (key := (plan, term.mean)) not in firsts:
            firsts[key], extra = planned_term(term, planned, PlanReader(frame, frame.mask(asked), every_symbol, where))
            arbitrary += extra
        pieces.append(firsts[key]._replace(scope=firsts[key].scope | _scope(term, frame)))
    for piece in firsts.values():
        piece.reader.taken = {*free, *arbitrary}
    for (place, _), piece in zip(spots, pieces, strict=True):
        piece.reader.taken |= symbols_at(reduction.end, place)
    read = iter([reader.read(plan, scope) for _, plan, reader, scope in pieces])
    chain = Derivation(graph, map_terms(reduction.end, lambda _: next(read)))
    shorten(chain)
    finish = chain.chain()
    return Solution(formula_of(finish.end, where, free), reduction, pieces, finish)
