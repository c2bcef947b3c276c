"""A counterfactual standardised over covariates: P(y_x | e) = Σ_z P(y_x | z, e) P(z | e).

The reduction to c-factors asks for joint laws, and divides by P(e). Partial or selected data may give neither,
and yet give these conditionals, in which the bias has cancelled (compare Shpitser and Pearl 2009 on the treated).
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain as joined
from itertools import combinations, groupby, islice

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import as_term, require, without
from doalg.calculus.worlds import Worlds
from doalg.errors import ProofError
from doalg.expr.tree import Event, Events, Product, Ratio, Sum, Term, bare, factors_of, product
from doalg.expr.walk import factual, flattened, fresh, in_world, node_at, places, shape, terms
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.identification.cores import reduced
from doalg.identification.reductions.counterfactuals import ConflictError, reduce_counterfactual

# How many sets of covariates are tried. With up to five covariates, a thorough try has them all.
MOST_SETS = 32


def standardised(
    chain: Derivation, term: Term, data: tuple[Term, ...], identifiable: Callable[[Term], bool], thorough: bool
) -> Derivation | None:
    """The chain with `term` written in identifiable terms, over a set of covariates with none to spare."""

    def over(names: tuple[str, ...]) -> Derivation | None:
        with suppress(ProofError, ConflictError):
            _standardise(longer := chain.branch(), term, names)
            if all(map(identifiable, longer.terms_since(chain.line))):
                return longer
        return None

    for names in islice(_covariate_sets(chain.graph, term, data, thorough), MOST_SETS):
        if best := over(names):
            for name in names[::-1][:MOST_SETS]:
                fewer = tuple(other for other in names if other != name)
                if shorter := over(fewer):
                    best, names = shorter, fewer
            return best
    return None


def _covariate_sets(graph: Diagram, term: Term, data: tuple[Term, ...], thorough: bool) -> Iterator[tuple[str, ...]]:
    """All the ancestors that no action affects, those that each source shows, and if `thorough` the small sets."""
    settings = graph.numbers(setting.var for event in term.events for setting in flattened(event.world))
    ancestors = closure(graph.numbers_of(flattened(term.events)), graph.edges.parents)
    observed = graph.numbers(event.var for event in term.of if not event.world)
    eligible = (ancestors - closure(settings, graph.edges.children)) | observed
    eligible -= graph.numbers_of(term.given)
    shown = [eligible & graph.numbers(e.var for e in source.events if e.symbol) | observed for source in data]
    every = graph.named(set().union(*shown))
    small = joined.from_iterable(combinations(every, size) for size in range(len(every) if thorough else 0))
    seen = set()
    for names in joined([every], map(graph.named, shown), small):
        if names not in seen:
            seen.add(names)
            yield names


def _standardise(chain: Derivation, term: Term, names: tuple[str, ...]) -> None:
    """Raises ProofError unless the covariates and the conditions make up a factor of their own, in one world."""
    graph, place = chain.graph, chain.place_of(term)
    conditions = factual(term.given)
    joint, world = term, Events()
    if conditions:
        ratio = chain.law("conditioning", term, term.given)
        assert isinstance(ratio, Ratio)
        joint = as_term(ratio.numerator)
        reduce_counterfactual(chain, as_term(ratio.denominator))
        world = as_term(node_at(chain.line, (*place, 1))).do
    present, taken = {event.var: event.within(()) for event in joint.of}, chain.taken(joint)
    new = tuple(fresh(bare(name), taken) for name in names if name not in present)
    covariates = new + tuple(present[name] for name in names if name in present)
    events = joint.of + in_world(new, world)
    require(covariates + conditions and not Worlds(graph, (), events).implied, "each event must be a new one")
    summed = chain.law("total probability", joint, events)
    before = chain.line
    reduce_counterfactual(chain, as_term(summed.body if isinstance(summed, Sum) else summed))
    law = _gathered(chain, chain.terms_since(before), covariates + conditions, world)
    if conditions:
        chain.law("chain rule", law, *filter(None, (conditions, covariates)))
        for inner, node in [*places(node_at(chain.line, (*place, 0)))][::-1]:
            if isinstance(node, Sum):
                chain.law("factor out", node_at(chain.line, (*place, 0, *inner)))
        chain.law("cancel", node_at(chain.line, place))


def _gathered(chain: Derivation, factors: list[Term], events: Events, world: Events) -> Term:
    """Split the `events` off the factors by the chain rule, and join them in P(events | do(world))."""
    graph = chain.graph
    home = {event: factor for factor in factors for event in factor.of}
    names = [event.var for event in events + world]
    require(home.keys() >= set(events) and len(set(names)) == len(names), "each event must stand in one factor")
    ordered = sorted(events, key=lambda event: graph.index[event.var])
    runs = [tuple(run) for _, run in groupby(ordered, key=home.__getitem__)]
    pieces: dict[Event, Term] = {}
    for factor in factors:
        if own := [run for run in runs if home[run[0]] is factor]:
            split = chain.law("chain rule", factor, *filter(None, (*own, without(factor.of, events))))
            pieces |= {piece.of[0]: piece for piece in terms(split)}
    earlier, goals = Events(), []
    for run in runs:
        piece, goal = pieces[run[0]], Term(run, earlier, world)
        require(shape(reduced(graph, piece)) == shape(reduced(graph, goal)), "a factor is of another world")
        goals.append(chain.connect(piece, goal))
        earlier += run
    holder = node_at(chain.line, chain.place_of(goal)[:-1])
    if len(runs) == 1 and not isinstance(holder, Product):
        return goal
    # The weights come last, as in an adjustment formula.
    law = Term(earlier, (), world)
    rest = [factor for factor in factors_of(holder) if not any(factor is piece for piece in goals)]
    chain.law("merge", holder, *runs, new=product([*rest, law]))
    return law
