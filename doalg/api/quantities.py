"""Named causal quantities. Each is just a query, to print or to identify."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from numbers import Real

from doalg import limits
from doalg.api.graph import as_diagram, written_graph
from doalg.calculus.laws import without
from doalg.errors import QueryError, about, listed, propose
from doalg.expr.tree import Event, Events, Expr, Literal, Ratio, Sum, Term, add, bare, negated, product
from doalg.graph.any_member import any_member
from doalg.graph.classes import WrittenGraph
from doalg.graph.diagram import Diagram, Names, listed_names
from doalg.graph.lags import LaggedGraph
from doalg.graph.windows import Window, require_stationary, stretch_of, window_of

_MEDIATED = ("CDE", "NDE", "NIE", "IDE", "IIE", "PIIE")
QUANTITIES = ("ATE", "ATT", "ETT", "CATE", "LATE", "OR", *_MEDIATED, "PSE", "PN", "PS", "PNS")


def quantity(
    graph: object,
    name: str,
    treatment: str | None = None,
    outcome: str | None = None,
    *,
    given: Names = (),
    mediators: Names | None = None,
    within: Names | None = None,
    instrument: str | None = None,
    paths: Iterable[str | Sequence[str]] = (),
    treated: Literal = 1,
    control: Literal = 0,
) -> Expr:
    """The query that `name` stands for, about a `treatment` and an `outcome` that are by default the marked ones.

    - "ATE", "ATT" and "CATE": the average effect, that on the treated (also "ETT"), and that at each `given`.
    - "LATE": the average effect among compliers, who are treated if the `instrument` is 1 and not if it is 0. With
      "Z=0", it is that value which encourages. By default it is the treatment's one parent that could be an instrument.
    - "OR": the causal odds ratio at each `given`, for the outcome's value 1 against its value 0.
    - "CDE", "NDE" and "NIE": the controlled direct, natural direct and natural indirect effects, of which the
      last two add up to the ATE. `mediators` are by default all the observed nodes on causal paths.
    - "IDE" and "IIE": the interventional direct and indirect effects, in which the mediators are drawn at random
      `within` strata of covariates: by default, the observed causes of the outcome that the treatment does not affect.
    - "PIIE": the population intervention indirect effect, which leaves the treatment as it is.
    - "PSE": the effect along `paths` alone, each as "X -> M -> Y" or as a list of nodes.
    - "PN", "PS" and "PNS": the probabilities of necessity, of sufficiency and of both, for an outcome of 1 or 0.

    `treated` and `control` are the two values of the treatment that are compared.
    """
    name, given = str(name).upper(), listed_names(given)
    mediators, within = (None if names is None else listed_names(names) for names in (mediators, within))
    named = [treatment, outcome, instrument, *given, *(mediators or ()), *(within or ())]
    diagram = _graph_for(written_graph(graph), [each for each in named if each is not None])
    _require_options(name, paths, mediators, instrument, within)
    x, y = _role(diagram, "treatment", treatment, name), _role(diagram, "outcome", outcome, name)
    on, off = Event(x, value=_literal("treated", treated)), Event(x, value=_literal("control", control))
    with about("given"):
        context, star = tuple(map(bare, diagram.in_order(given))), bool(diagram.population)
    if name == "CATE" and not context:
        raise QueryError('The CATE needs its covariates: E[Y | do(X=1), Z] - E[Y | do(X=0), Z], or given="Z".', "given")

    def set_to(*do: Event) -> Term:
        return Term((bare(y),), context, do, mean=True, star=star)

    def potential(*world: Event, seen: Events = ()) -> Term:
        return Term((bare(y).within(world),), seen + context, mean=True, star=star)

    yes, no = Event(y, value=1), Event(y, value=0)
    match name:
        case "PN":
            return Term((no.within((off,)),), (on, yes, *context), star=star)
        case "PS":
            return Term((yes.within((on,)),), (off, no, *context), star=star)
        case "PNS":
            return Term((yes.within((on,)), no.within((off,))), context, star=star)
        case "OR":
            odds = (Ratio(*(Term((case,), context, (arm,), star=star) for case in (yes, no))) for arm in (on, off))
            return Ratio(*odds)
        case "ATE" | "CATE":
            sides = set_to(on), set_to(off)
        case "ATT" | "ETT":
            sides = potential(on, seen=(on,)), potential(off, seen=(on,))
        case "LATE":
            with about("instrument"):
                encouraged, left = _arms(diagram, instrument, x, y)
            compliers = on.within((encouraged,)), off.within((left,))
            sides = potential(on, seen=compliers), potential(off, seen=compliers)
        case "PSE":
            with about("paths"):
                sides = potential(*_along(diagram.project(), _paths(diagram, paths, x, y), on, off)), potential(off)
        case "CDE":
            fixed = list(map(bare, _mediators(diagram, mediators, x, y)))
            sides = set_to(on, *fixed), set_to(off, *fixed)
        case "PIIE":
            sides = potential(), potential(*(Event(m, world=(off,)) for m in _mediators(diagram, mediators, x, y)))
        case "IDE" | "IIE":
            drawn = tuple(map(bare, _mediators(diagram, mediators, x, y)))
            strata = without(tuple(map(bare, _strata(diagram, within, x, y))), context + drawn)
            _require_earlier(diagram, x, strata, context)
            return _interventional(set_to(), drawn, strata, on, off, is_direct=name == "IDE")
        case _:
            crossed = potential(on, *(Event(m, world=(off,)) for m in _mediators(diagram, mediators, x, y)))
            sides = (crossed, potential(off)) if name == "NDE" else (potential(on), crossed)
    return add([sides[0], negated(sides[1])])


def _graph_for(graph: WrittenGraph, names: Sequence[str]) -> Diagram:
    """Of a series, the periods of the nodes that are named, and of their parents."""
    if not isinstance(graph, LaggedGraph):
        return any_member(graph)
    require_stationary(graph, names)
    return window_of(graph, stretch_of(names).earlier(graph.longest_lag))


def _require_options(name: str, paths: object, mediators: object, instrument: object, within: object) -> None:
    """The quantity exists, and takes each option that is given."""
    if name not in QUANTITIES:
        raise QueryError(
            f"{name} is neither a query, such as P(Y | do(X)), nor a quantity. {propose(name, QUANTITIES)}",
            field="query",
        )
    if paths and name != "PSE":
        raise QueryError(f"The {name} takes no paths. Ask for the PSE, or leave them out.", field="paths")
    if mediators is not None and name not in _MEDIATED:
        raise QueryError(
            f"The {name} takes no mediators. Ask for one of {listed(_MEDIATED)}, or leave them out.", field="mediators"
        )
    if instrument is not None and name != "LATE":
        raise QueryError(f"The {name} takes no instrument. Ask for the LATE, or leave it out.", field="instrument")
    if within is not None and name not in ("IDE", "IIE"):
        raise QueryError(f"The {name} draws no mediators at random. Ask for the IDE or IIE, or use `given`.", "within")


def _literal(field: str, value: object) -> Literal:
    if isinstance(value, str):
        return str(value)
    if not (isinstance(value, Real) and math.isfinite(number := float(value))):
        raise QueryError(f"A value of the treatment is a number or text, not {value!r:.40}.", field)
    return int(number) if number.is_integer() else number


def _role(graph: Diagram, field: str, name: str | None, wanted: str) -> str:
    mark = "exposure" if field == "treatment" else field
    if name is None and isinstance(graph, Window):
        raise QueryError(f"The graph has lags, so the {wanted} needs its `{field}` with a period, as in X[t-1].", field)
    with about(field):
        names = graph.in_order(graph.marks[mark] if name is None else name)
    if len(names) > 1:
        why = f"but {listed(names)} are {'marked' if name is None else 'named'}"
        mend = f"Pass one as `{field}` to `quantity`, or write the query out, as in P(Y, Z | do(A=1, B=1))"
        raise QueryError(f"The {wanted} needs just one {mark}, {why}. {mend}.", field)
    if not names:
        raise QueryError(f"The {wanted} needs just one {mark}. Mark one node, as in X [exposure]; Y [outcome].", field)
    return names[0]


def _mediators(graph: Diagram, names: Names | None, x: str, y: str) -> tuple[str, ...]:
    between = set(graph.descendants(x)).intersection(graph.ancestors(y)) - {x, y} - graph.latent
    with about("mediators"):
        mediators = graph.in_order(between if names is None else names)
    if not mediators or x in mediators or y in mediators:
        raise QueryError(
            f"A direct or an indirect effect needs mediators: observed nodes between {x} and {y}.", "mediators"
        )
    return mediators


def instrument_candidates(graph: Diagram, x: str, y: str) -> list[str]:
    """The observed parents of the treatment that affect the outcome only through it."""
    reaching = graph.cut(into=[x]).ancestors(y)
    return [name for name in graph.parents(x) if name not in reaching and name not in graph.latent | graph.population]


def _arms(graph: Diagram, instrument: str | None, x: str, y: str) -> tuple[Event, Event]:
    """The instrument at the value that encourages the treatment, and at the other."""
    if instrument is None:
        if len(found := instrument_candidates(graph, x, y)) != 1:
            why = f"{listed(found)} could each be it" if found else f"no parent of {x} acts on {y} only through {x}"
            raise QueryError(f"The LATE needs one instrument, and {why}. Name it in `instrument`.")
        [instrument] = found
    name, value = str(instrument), 1
    if name not in graph.index and name[-2:] in ("=0", "=1"):
        name, value = name[:-2].strip(), int(name[-1])
    if x not in graph.descendants(name) or name == x:
        raise QueryError(f"{name} does not affect {x}, so nobody complies with it. Name a cause of {x}.", node=name)
    return Event(name, value=value), Event(name, value=1 - value)


def _strata(graph: Diagram, names: Names | None, x: str, y: str) -> tuple[str, ...]:
    """The covariates within which a mediator is drawn (VanderWeele, Vansteelandt and Robins 2014)."""
    if names is None and isinstance(graph, Window):
        raise QueryError("A series has endless earlier causes. Name the covariates in `within`.", "within")
    if names is None:
        unfit = {y, *graph.descendants(x)} | graph.latent | graph.population | graph.selected
        return graph.in_order(set(graph.ancestors(y)) - unfit)
    with about("within"):
        return graph.in_order(names)


def _require_earlier(graph: Diagram, x: str, strata: Events, context: Events) -> None:
    affected = graph.descendants(x)
    for event in strata + context:
        if event.var in affected:
            message = f"The mediators are drawn within strata of what comes before {x}. {event.var} does not."
            raise QueryError(message, "given" if event in context else "within")


def _interventional(mean: Term, mediators: Events, strata: Events, on: Event, off: Event, is_direct: bool) -> Expr:
    """Σ_{c,m} E[Y | do(x, m), c] P(m | do(x), c) P(c), with the arms compared in the first factor or in the second."""
    given = strata + mean.given
    responses = [mean._replace(given=given, do=(arm, *mediators)) for arm in (on, off)]
    draws = [Term(mediators, given, (arm,), star=mean.star) for arm in (on, off)]
    if is_direct:
        factors = [add([responses[0], negated(responses[1])]), draws[1]]
    else:
        factors = [responses[0], add([draws[0], negated(draws[1])])]
    if strata:
        factors.append(Term(strata, mean.given, star=mean.star))
    return Sum(strata + mediators, product(factors))


def _paths(graph: Diagram, paths: Iterable[str | Sequence[str]], x: str, y: str) -> set[tuple[str, ...]]:
    found, edges = set(), set(graph.project().directed)
    for path in [paths] if isinstance(paths, str) else paths:
        drawn = as_diagram(path) if isinstance(path, str) else None
        nodes = drawn.nodes if drawn else tuple(path)
        graph.numbers(nodes)
        if drawn and (drawn.bidirected or drawn.directed != tuple(pairwise(nodes))):
            raise QueryError(f'{path} is not one directed path. List each by itself, as in ["X -> M -> Y", "X -> Y"].')
        if (nodes[:1], nodes[-1:]) != ((x,), (y,)) or not edges.issuperset(pairwise(nodes)):
            raise QueryError(f"{' -> '.join(nodes)} is not a causal path from {x} to {y} through observed nodes.")
        limits.require(len(nodes), limits.NESTING, "nodes on a path")
        found.add(nodes)
    if not found:
        raise QueryError('A path-specific effect needs its paths, as in paths=["X -> M -> Y"].')
    return found


def _along(graph: Diagram, paths: set[tuple[str, ...]], on: Event, off: Event) -> Events:
    """The world of the paths' last node: each parent hears of the treatment only along them (Shpitser 2013)."""
    affected, world = graph.descendants(on.var), []
    for parent in graph.parents(next(iter(paths))[-1]):
        shorter = {path[:-1] for path in paths if path[-2] == parent}
        if parent == on.var:
            world.append(on if shorter else off)
        elif parent in affected:
            world.append(Event(parent, world=_along(graph, shorter, on, off) if shorter else (off,)))
    return tuple(world)
