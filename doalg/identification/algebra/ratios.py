"""Products and ratios of probabilities in which what the data lack cancels, as in an odds ratio.

Bayes' rule writes a term in others. Done to all the terms with the same variables, it may bring in factors that rules
1 to 3 make equal above and below the bar. Under case-control sampling,

    P(y | x) = P(y | x, S=1) P(S=1 | x) / P(S=1 | y),

and the last two cancel in the odds ratio. A short search tries such rewritings until every term has a formula. It
covers the symmetry and collapsibility of odds ratios (Didelez, Kreiner and Keiding 2010; Bareinboim and Pearl 2012).
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from heapq import heappop, heappush
from typing import Literal, NamedTuple

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import without
from doalg.expr.tree import Event, Events, Expr, Sum, Term, bare
from doalg.expr.walk import events_in, fresh, map_terms, shape, subtrees, symbols_in, terms, with_distinct_terms
from doalg.graph.masks import members, spread
from doalg.identification.algebra.powers import Powers, as_fraction, cancelled, is_chance, products_in
from doalg.identification.cfactors import CFactors
from doalg.identification.frames import ancestral
from doalg.identification.hiding import Effort, hide
from doalg.problem import Problem

# The search looks at this many lines, takes this many rewritings in a row, and aims at this many sources.
MOST_LINES, MOST_REWRITINGS, MOST_SOURCES = 80, 5, 4
# About how often each node is visited to see whether a source can be reached without some variables.
_VISITS_A_NODE = 30

# The masks of a term's outcomes, conditions and actions. Terms with the same ones are a family.
Family = tuple[int, int, int]


class Rewriting(NamedTuple):
    """What to do to each term of a family, with each of the `blocks` b in turn. `values` are those of what is added.

    add      P(a | c) = P(a | b, c) P(b | c) / P(b | a, c)
    drop     P(a | b, c) = P(a | c) P(b | a, c) / P(b | c)
    split    P(a, b | c) = P(a | b, c) P(b | c)
    join     P(a | b, c) = P(a, b | c) / P(b | c)
    """

    kind: Literal["add", "drop", "split", "join"]
    family: Family
    blocks: tuple[int, ...]
    values: Events = ()


class _Members(NamedTuple):
    """The terms of a family in one product, and the symbols that are `summed` around it."""

    powers: Powers
    summed: Events


class RatioSearch:
    """The search, for one line. `identifiable` says whether a term has a formula."""

    def __init__(self, problem: Problem, line: Expr, identifiable: Callable[[Term], bool]) -> None:
        self.graph, self.sources = problem.graph, problem.sources.listed
        self.line, self.identifiable = line, cache(identifiable)
        self.frame = ancestral(self.graph, [event.var for event in events_in([line, *self.sources])])
        self.cfactors = CFactors(self.frame.masks)
        self.spellings: dict[Family, Family] = {}
        self.values: dict[str, set[Event]] = {}
        for event in events_in([line]):
            self.values.setdefault(event.var, set()).add(event)
        self.bound = {event for total in subtrees(line, Sum) for event in total.over}
        # The conditions that a term keeps even where they make no difference to it.
        self.kept = 0

    def way(self) -> list[Rewriting] | None:
        """Rewritings after which every probability in the line has a formula.

        Most lines need one, and no rule on a condition that is the same throughout. That proof assumes the least.
        """
        varying = [event for own in self.values.values() for event in own if len(own) > 1 or event in self.bound]
        for kept, most in ((~self.frame.mask(tuple(varying)), 1), (0, MOST_REWRITINGS)):
            self.kept, self.spellings = kept, {}
            if (way := self._search(most)) is not None:
                return way
        return None

    def _search(self, most: int) -> list[Rewriting] | None:
        start = cancelled(map_terms(self.line, self._spelled))
        worst, seen = self._lacking(start), {shape(start)}
        pending: list[tuple[int, int, Expr, list[Rewriting]]] = [(worst, 0, start, [])]
        while pending and len(seen) < MOST_LINES:
            lacking, _, line, way = heappop(pending)
            if not lacking:
                return way
            if len(way) >= most:
                continue
            for how in self._rewritings(line):
                after = cancelled(map_terms(self._rewritten(line, how), self._spelled))
                if (key := shape(after)) not in seen:
                    seen.add(key)
                    if not (lacking := self._lacking(after)):
                        return [*way, how]
                    if lacking <= worst + 1:
                        heappush(pending, (lacking, len(seen), after, [*way, how]))
        return None

    def follow(self, way: Sequence[Rewriting], chain: Derivation) -> None:
        """Take the rewritings as steps, on a line that is one term."""
        self._respell(chain)
        for how in way:
            if (new := self._rewritten(chain.line, how)) != chain.line:
                chain.rearrange(with_distinct_terms(cancelled(new)), "Bayes' rule")
                self._respell(chain)

    def _respell(self, chain: Derivation) -> None:
        for term in list(terms(chain.line)):
            if is_chance(term):
                chain.connect(term, self._spelled(term))

    def _lacking(self, line: Expr) -> int:
        return sum(not self.identifiable(term) for powers, _ in products_in(line) for term in powers)

    def _family(self, term: Term) -> Family:
        return self.frame.mask(term.of), self.frame.mask(term.given), self.frame.mask(term.do)

    def _among(self, events: Events, nodes: int) -> Events:
        """Those of the events that are of `nodes`, in the graph's order."""
        at = {self.frame.bits[event.var]: event for event in events}
        return tuple([at[node] for node in members(nodes)])

    def _spelled(self, term: Term) -> Term:
        if not is_chance(term):
            return term
        of, given, do = self._spelling(self._family(term))
        return Term(self._among(term.of, of), self._among(term.events, given), self._among(term.events, do))

    def _spelling(self, family: Family) -> Family:
        """One for all that rules 1 to 3 make equal: the core, with conditions for actions where it can."""
        if family not in self.spellings:
            of, given, do = family
            wanted = core, parents = self.cfactors.core(of, given, do)
            kept = given & self.kept
            if self.cfactors.core(of, given & core | kept, parents & ~kept) != wanted:
                kept = 0
            given, do = given & core | kept, parents & ~kept
            seen = hide(do, 0, lambda nodes: self.cfactors.core(of, given | nodes, do ^ nodes) == wanted)
            self.spellings[family] = of, given | seen, do ^ seen
        return self.spellings[family]

    def _rewritten(self, line: Expr, how: Rewriting) -> Expr:
        return map_terms(line, lambda term: as_fraction(self._factors(term, how)))

    def _factors(self, term: Term, how: Rewriting) -> list[tuple[Term, int]]:
        """What the rewriting makes of a term: the new P(a | c), and then what each block brings in."""
        if not is_chance(term) or self._family(term) != how.family:
            return [(term, 1)]
        of, given, do = term.of, term.given, term.do
        found = []
        for nodes in how.blocks:
            block = self._among(term.events + how.values, nodes)
            of, given = without(of, block), without(given, block)
            prior, likelihood = Term(block, given, do), Term(block, of + given, do)
            match how.kind:
                case "add":
                    found += [(prior, 1), (likelihood, -1)]
                    given += block
                case "drop":
                    found += [(likelihood, 1), (prior, -1)]
                case "split":
                    found.append((prior, 1))
                    given += block
                case "join":
                    found.append((prior, -1))
                    of += block
        return [(Term(of, given, do), 1), *found]

    def _rewritings(self, line: Expr) -> Iterator[Rewriting]:
        """Those worth trying on the families that lack a formula. What keeps a term's outcomes comes first."""
        products = list(products_in(line))
        outcomes = [self.frame.mask(term.of) for powers, _ in products for term in powers]
        for powers, summed in products:
            for family in dict.fromkeys(self._family(term) for term in powers if not self.identifiable(term)):
                of, given, _ = family
                own = _Members({term: n for term, n in powers.items() if self._family(term) == family}, summed)
                constant = self._common(own.powers) & ~self.frame.mask(summed)
                yield from self._into_sources(own, family)
                if blocks := self._cancelling(own, family, given & constant):
                    yield Rewriting("drop", family, blocks)
                firsts = [constant, ~constant, *outcomes, *self._constant_ends(own, of & constant)]
                options = [
                    *(Rewriting("split", family, (nodes & of,)) for nodes in firsts if of & ~nodes),
                    *(Rewriting("join", family, (nodes & given,)) for nodes in outcomes),
                    *(Rewriting("drop", family, (given & ~nodes,)) for nodes in (constant, self._common(powers))),
                ]
                yield from (how for how in dict.fromkeys(options) if all(how.blocks))

    def _common(self, powers: Powers) -> int:
        """The variables that all the terms have at one value."""
        return self.frame.mask(tuple(set.intersection(*(set(term.events) for term in powers))))

    def _constant_ends(self, own: _Members, nodes: int) -> list[int]:
        """Where to split a term in a sum, so that its first factor, or else its last, is a constant there."""
        term = next(iter(own.powers))
        of, _, _ = family = self._family(term)

        def is_constant(first: int, factor: int) -> bool:
            part = self._factors(term, Rewriting("split", family, (first,)))[factor][0]
            return self._spelled(part).events == without(self._spelled(part).events, own.summed)

        if not own.summed:
            return []
        return [
            hide(nodes, 0, lambda some: is_constant(some, 1)),
            ~hide(nodes, 0, lambda some: is_constant(of ^ some, 0)),
        ]

    def _into_sources(self, own: _Members, family: Family) -> Iterator[Rewriting]:
        """For each source that has the outcomes, add what it holds fixed, such as S=1."""
        frame, contexts = self.frame, dict[Events, int]()
        for source in sorted(self.sources, key=lambda source: -len(source.events)):
            fixed = source.given + tuple(event for event in source.of if not event.symbol)
            new = self._among(fixed, frame.mask(fixed) & ~sum(family))
            if new and not family[0] & ~frame.mask(source.of):
                contexts.setdefault(new, frame.mask(source.of))
        for context, shown in list(contexts.items())[:MOST_SOURCES]:
            yield self._adding(own, family, context, shown)

    def _adding(self, own: _Members, family: Family, context: Events, shown: int) -> Rewriting:
        """Add the context, after the fewest of the variables `shown` that make it cancel."""
        frame, needed = self.frame, self.frame.mask(context)
        helpers = shown & spread(needed | sum(family), frame.masks.parents, -1) & ~(needed | sum(family))
        pinned = {event.var: event for event in context if not event.symbol}
        values = tuple(pinned.get(name) or self._any_value(name) for name in frame.masks.named(needed | helpers))
        how = Rewriting("add", family, (needed,), values)

        def blocks(hidden: int) -> tuple[int, ...]:
            found = self._cancelling(own, family, needed | helpers & ~hidden)
            return () if needed & ~sum(found) else found

        if found := blocks(helpers):
            return how._replace(blocks=found)
        if not blocks(0):
            # What does not cancel may yet have a formula, as known sampling fractions do.
            return how
        works = Effort().test(_VISITS_A_NODE * len(frame.bits), lambda hidden: not blocks(hidden))
        return how._replace(blocks=blocks(hide(helpers, 0, works)))

    def _any_value(self, name: str) -> Event:
        """The value that the line gives a variable throughout, if it does, or else a new symbol."""
        values = self.values.get(name, set())
        if len(values) == 1 and not values & self.bound:
            return next(iter(values))
        return fresh(bare(name), symbols_in(self.line))

    def _cancelling(self, own: _Members, family: Family, nodes: int) -> tuple[int, ...]:
        """As many of the nodes as can be added, or dropped, with all that this brings in cancelling; in few blocks."""
        of, given, do = family
        summed, varying = self.frame.mask(own.summed), sum(family) & ~self._common(own.powers)
        values = [(self._among(term.events, varying), power) for term, power in own.powers.items()]

        def cancels(block: int) -> bool:
            left: Counter[tuple[Family, Events]] = Counter()
            for conditions, sign in ((given & ~block, 1), (of | given & ~block, -1)):
                spelling = self._spelling((block, conditions, do))
                for events, power in values:
                    left[spelling, self._among(events, varying & sum(spelling))] += sign * power
            # A constant leaves its sum, and may cancel outside.
            return not any(power and (not summed or sum(key[0]) & summed) for key, power in left.items())

        blocks = []
        while block := hide(nodes, 0, cancels, latest_first=bool(nodes & given)):
            blocks.append(block)
            nodes, given = nodes ^ block, given ^ block
        return tuple(blocks)
