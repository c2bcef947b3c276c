"""Parts of a large graph that are small enough for exact tables.

A model that ignores an edge, or in which a variable is constant, is still a model of the whole graph.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from doalg.expr.tree import ONE, Events, Expr, Formula, Term, product
from doalg.expr.walk import bodies, events_in, free_symbols, map_terms, terms
from doalg.graph.diagram import Diagram, Pair
from doalg.identification.cores import reduced
from doalg.scm.blind_spots import varied

T = TypeVar("T")
_WINDOW = 5
_MOST_WINDOWS = 60
_MOST_CONFOUNDERS = 3


class Submodel(NamedTuple):
    """The nodes that vary, in topological order, and the edges that are live."""

    nodes: Sequence[str]
    directed: Sequence[Pair]
    bidirected: Sequence[Pair]

    def among(self, nodes: Iterable[str]) -> "Submodel":
        kept = set(nodes)
        directed, bidirected = (
            [pair for pair in pairs if kept.issuperset(pair)] for pairs in (self.directed, self.bidirected)
        )
        return Submodel([node for node in self.nodes if node in kept], directed, bidirected)


def _fewest(items: Sequence[T], fails: Callable[[Sequence[T]], bool]) -> Sequence[T]:
    """Delta debugging (Zeller and Hildebrandt 2002): drop ever shorter runs for as long as the rest still fails."""
    size = len(items)
    while size > 1:
        size, start = (min(size, len(items)) + 1) // 2, 0
        while start < len(items):
            if fails(rest := [*items[:start], *items[start + size :]]):
                items = rest
            else:
                start += size
    return items


def failing_part(whole: Submodel, fails: Callable[[Submodel], bool]) -> Submodel:
    """A part that fails as the whole does, with few nodes and few edges."""
    small = whole.among(_fewest(whole.nodes, lambda nodes: fails(whole.among(nodes))))
    plain = small._replace(bidirected=_fewest(small.bidirected, lambda kept: fails(small._replace(bidirected=kept))))
    return plain._replace(directed=_fewest(plain.directed, lambda kept: fails(plain._replace(directed=kept))))


def windows(
    whole: Submodel, query: Formula, formula: Formula, seed: int, always: Sequence[str] = ()
) -> Iterator[Submodel]:
    """Overlapping runs of consecutive nodes, each with an outcome and another variable of the query.

    Each also has some of the variables that the claim compares at several values, so that these can interact,
    and those that an assumption `always` needs.
    """
    random = Random(seed)
    outcomes = sorted({event.var for term in terms(query.formula) for event in term.of}) or whole.nodes
    others = sorted({event.var for event in events_in([query.formula])}.difference(outcomes)) or whole.nodes
    events = events_in([*bodies(query), *bodies(formula)])
    free = {*free_symbols(query.formula), *free_symbols(formula.formula)}
    compared = varied(event for event in events if not event.symbol or event.within(()) in free)
    starts = range(0, len(whole.nodes), _WINDOW - 3)
    for start in random.sample(starts, min(len(starts), _MOST_WINDOWS)):
        chosen = random.choice(outcomes), random.choice(others), *random.sample(compared, min(len(compared), 3))
        part = whole.among([*whole.nodes[start : start + _WINDOW - 2], *chosen, *always])
        yield part._replace(bidirected=random.sample(part.bidirected, min(len(part.bidirected), _MOST_CONFOUNDERS)))


def narrowed(formula: Formula, graph: Diagram, constant: Collection[str]) -> Formula:
    """With narrow terms, and the same value in every positive model of `graph` in which those nodes are constant."""

    def varying(events: Events) -> Events:
        return tuple([e.within(varying(e.world)) if e.world else e for e in events if e.var not in constant])

    def narrow(term: Term) -> Expr:
        term = term._replace(of=term.of if term.mean else varying(term.of), given=varying(term.given))
        term = term._replace(do=varying(term.do))
        if not term.of:
            return ONE
        if term.counterfactual or term.policies:
            return term
        of = tuple(sorted(term.of, key=lambda event: graph.index[event.var]))
        return product(reduced(graph, term._replace(of=(of[i],), given=term.given + of[:i])) for i in range(len(of)))

    main, *parts = (map_terms(body, narrow) for body in bodies(formula))
    return Formula(main, tuple(part._replace(body=body) for part, body in zip(formula.where, parts, strict=True)))
