"""A causal question as the engine takes it, from the parser down to the kernel."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from itertools import compress, product
from typing import NamedTuple

from doalg import limits
from doalg.expr.tree import Event, Expr, Term, bare
from doalg.expr.walk import events_in, free_symbols, settings_in, terms
from doalg.graph.diagram import Diagram
from doalg.hypotheses import Hypothesis, declared

# The patterns of up to this many indicators of missingness are all listed.
LISTED_INDICATORS = 4


class Sources(NamedTuple):
    """The distributions at hand: those `listed` or, if none is, the joint law of the observed nodes.

    With `all_experiments`, that law is also known under every action.

    `missing` pairs variables with their indicators, where the patterns of their gaps are too many to list. Then a
    source that has both stands also for itself without the variable, and with the indicator at any value. Only the
    complete cases, and the patterns with at most one indicator at 1, are listed. `spelled_out` has them all.
    """

    listed: tuple[Term, ...] = ()
    all_experiments: bool = False
    missing: tuple[tuple[str, str], ...] = ()

    @classmethod
    def with_gaps(cls, laws: Iterable[Term], indicators: Mapping[str, str]) -> "Sources":
        """The laws, of which each variable in `indicators` is seen only where its indicator is 1."""
        implicit = _are_many(indicators.values())
        found = dict.fromkeys(pattern for law in laws for pattern in _patterns(law, indicators, implicit))
        return cls(tuple(found), missing=tuple(indicators.items()) if implicit else ())

    def gaps_in(self, source: Term) -> dict[str, str]:
        """The variables that the patterns of a source may lack, with their indicators."""
        events = set(source.of) if self.missing else ()
        names = {event.var for event in events}
        return {name: own for name, own in self.missing if name in names and Event(own, value=1) in events}

    @property
    def complete_cases(self) -> tuple[Term, ...]:
        """Those of the listed sources from which `missing` gives the others."""
        if not self.missing:
            return self.listed
        kept: list[Term] = []
        implied: set[Hashable] = set()
        implicit = _are_many(own for _, own in self.missing)
        for source in self.listed:
            if _key(source) not in implied:
                kept.append(source)
                implied.update(map(_key, _patterns(source, self.gaps_in(source), implicit)))
        return tuple(kept)

    @property
    def without_gaps(self) -> tuple[Term, ...]:
        """The laws from which `with_gaps` gives these sources."""
        laws = []
        for source in self.complete_cases:
            flags = set(self.gaps_in(source).values())
            laws.append(source._replace(of=tuple([bare(e.var) if e.var in flags else e for e in source.of])))
        return tuple(laws)

    def as_posed(self) -> "Sources":
        """Users' `missing` applies to every source. So if one has such a variable without gaps, all are spelled out."""
        if not self.missing:
            return self
        names = {name for name, _ in self.missing}
        always_seen = ({event.var for event in law.of} - self.gaps_in(law).keys() for law in self.complete_cases)
        return self if all(map(names.isdisjoint, always_seen)) else Sources(self.spelled_out())

    def spelled_out(self) -> tuple[Term, ...]:
        """Every pattern. Raises LimitError if they are too many."""
        if not self.missing:
            return self.listed
        gaps = {source: self.gaps_in(source) for source in self.complete_cases}
        limits.require(sum(2 ** len(set(own.values())) for own in gaps.values()), limits.SOURCES, "patterns of gaps")
        return tuple([pattern for source, own in gaps.items() for pattern in _patterns(source, own, implicit=False)])

    @property
    def observational(self) -> bool:
        """Whether there is just the joint law of the observed nodes."""
        return not (self.listed or self.all_experiments)


def _are_many(indicators: Iterable[str]) -> bool:
    return len(set(indicators)) > LISTED_INDICATORS


def _key(source: Term) -> Hashable:
    """The same in any order of the outcomes."""
    return frozenset(source.of), source.given, source.do


def _patterns(law: Term, indicators: Mapping[str, str], implicit: bool) -> Iterator[Term]:
    """A term for each set of indicators at 1: it shows their variables, and leaves the other indicators free."""
    masked = {event.var: indicators[event.var] for event in law.of if event.var in indicators}
    flags = {name: (bare(name), Event(name, value=1)) for name in masked.values()}
    choices: Iterable[Collection[str]] = [flags, *([name] for name in flags), ()]
    if not implicit:
        choices = (set(compress(flags, seen)) for seen in product((True, False), repeat=len(flags)))
    for on in choices:
        shown = [e for e in law.of if e.var not in flags and (e.var not in masked or masked[e.var] in on)]
        yield law._replace(of=(*shown, *(events[name in on] for name, events in flags.items())))


OBSERVED = Sources()
ALL_EXPERIMENTS = Sources(all_experiments=True)


class Problem(NamedTuple):
    """The query and the sources are bound to the graph: their names are its nodes, and no shorthand is left."""

    graph: Diagram
    query: Expr
    sources: Sources = OBSERVED
    assumptions: tuple[Hypothesis, ...] = ()

    @property
    def treatments(self) -> tuple[str, ...]:
        """The variables that the query sets, in any world."""
        return self.graph.in_order(treatments_of(self.query))

    @property
    def outcomes(self) -> tuple[str, ...]:
        """Not those that only weight a sum, as the c of Σ_c E[Y | do(x), c] P(c) does."""
        asked = list(terms(self.query))
        weights = {event for term in asked for event in term.given + term.do if event.symbol}
        weights.difference_update(free_symbols(self.query) if weights else ())
        names = [event.var for term in asked for event in term.of if term.mean or event not in weights]
        return self.graph.in_order(names)

    @property
    def variables(self) -> tuple[str, ...]:
        events = [event for term in terms(self.query) for event in term.events]
        events += [event for term in terms(self.query) for policy in term.policies for event in policy.reads]
        return self.graph.in_order([*self.treatments, *(event.var for event in events)])

    def may_be_binary(self, names: Iterable[str]) -> list[str]:
        """Those of the variables that are not assumed continuous, and that nothing gives a value but 0 or 1."""
        unfit = {
            event.var for event in events_in([self.query, *self.sources.listed]) if event.value not in (None, 0, 1)
        }
        unfit |= declared(self.assumptions, "continuous")
        return [name for name in names if name not in unfit]


def treatments_of(query: Expr) -> set[str]:
    """The variables that the query sets, in any world."""
    names = {policy.of.var for term in terms(query) for policy in term.policies}
    return names.union(event.var for term in terms(query) for event in settings_in(term))
