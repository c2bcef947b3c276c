"""One ordinary term in a class of graphs: its plan, or the edges that stand in its way."""

from collections.abc import Iterator, Set

from doalg.calculus.every_member import open_strides
from doalg.calculus.three_rules import open_path, side_condition
from doalg.errors import GraphError, listed
from doalg.expr.tree import Expr, Term, bare
from doalg.expr.walk import terms
from doalg.graph.any_member import AnyMember
from doalg.graph.classes import MarkedEdge
from doalg.graph.closing import ClosedClass
from doalg.graph.masks import mask_of
from doalg.identification.classwise.pag_planner import PagPlanner
from doalg.identification.classwise.pdag_planner import PdagPlanner
from doalg.identification.failures import Failure, InSomeMember
from doalg.identification.frames import Frame, member_frame
from doalg.identification.plans import Law, Plan
from doalg.identification.terms import Planned, from_observation
from doalg.identification.theorems import by_members
from doalg.problem import OBSERVED, Sources
from doalg.render.display import display
from doalg.render.text import name_text


def plan_in_class(graph: AnyMember, sources: Sources, term: Term) -> Planned | Failure:
    """The sources are whole laws, with or without actions. Those of a PDAG have none."""
    frame = member_frame(graph)
    if graph.whole.kind == "pdag":
        return _in_pdag(graph, frame, term)
    if sources.observational:
        return _in_pag(graph, frame, term)
    for source in sources.listed:
        if planned := _from_experiment(graph, frame.mask(source.do), term):
            return planned
    return Failure(term, InSomeMember("no experiment serves"), proven=False)


def _from_experiment(graph: AnyMember, fixed: int, term: Term) -> Planned | None:
    frame, planner = member_frame(graph), PagPlanner(graph.pag_masks, fixed)
    of, given = frame.mask(term.of), frame.mask(term.given)
    reduced = planner.reduced(of, given, frame.mask(term.do))
    if fixed & (reduced.inner | reduced.given) or planner.bows(reduced):
        return None
    return Planned(frame, plan) if (plan := planner.best(of, reduced)) else None


def _in_pag(graph: AnyMember, frame: Frame, term: Term) -> Planned | Failure:
    planner, of = PagPlanner(graph.pag_masks), frame.mask(term.of)
    reduced = planner.reduced(of, frame.mask(term.given), frame.mask(term.do))
    whole, names = graph.whole, frame.masks.names
    if bows := planner.bows(reduced):
        edges = tuple(_edge(whole, names[action], names[node]) for action, node in bows)
        return by_members(term, InSomeMember("invisible edge", edges))
    if plan := planner.best(of, reduced):
        return Planned(frame, plan)
    failure = from_observation(frame, term)
    assert isinstance(failure, Failure) and failure.hedge, "without a bow, the MAG itself has the hedge"
    outer = set(failure.hedge.outer)
    edges = tuple(link for link in whole.links if link[1] == "<->" and outer.issuperset(link[::2]))
    return by_members(term, InSomeMember("hedge", edges, hedge=failure.hedge))


def adjusted_for(graph: AnyMember, names: tuple[str, ...], term: Term) -> Planned | Failure:
    """Σ_z P(y | x, z) P(z) over these nodes, if the kernel's rules give it; otherwise the term's own plan."""
    frame, asked = member_frame(graph), {event.var for event in term.events}
    covariates = tuple(bare(name) for name in names if name not in asked)
    if covariates:
        weight, response = Term(covariates, term.given, term.do), term._replace(given=term.given + covariates)
        goals = weight._replace(do=()), response._replace(given=response.given + term.do, do=())
        rules = zip(("rule 3", "rule 2"), (weight, response), goals, strict=True)
        if term.do and not any(open_path(graph, side_condition(graph, *rule)) for rule in rules):
            parts = [Plan(Law.GIVEN, frame.mask(goal.of), frame.mask(goal.given), 0) for goal in goals]
            return Planned(
                frame, Plan(Law.CHAIN, frame.mask(term.of), frame.mask(term.given), frame.mask(term.do), parts)
            )
    return plan_in_class(graph, OBSERVED, term)


def obstacle_to(graph: AnyMember, term: Term) -> InSomeMember | None:
    """What keeps the observed law from giving a term in every member, if anything does."""
    found = plan_in_class(graph, OBSERVED, term)
    return found.cause if isinstance(found, Failure) and isinstance(found.cause, InSomeMember) else None


def unavoidable(graph: AnyMember, query: Expr) -> Iterator[str]:
    """In a MAG or a PAG, the actions that some member confounds with an effect of theirs. Only setting them helps."""
    for term in terms(query):
        if (obstacle := obstacle_to(graph, term)) and not obstacle.hedge:
            yield from (action for action, _, _ in obstacle.edges)


def _edge(graph: ClosedClass, a: str, b: str) -> MarkedEdge:
    return a, graph.ends(graph.index[a], graph.index[b]), b


def _in_pdag(graph: AnyMember, frame: Frame, term: Term) -> Planned | Failure:
    """A latent node is kept out of the formula as a doubtful one is. The method is then no longer complete."""
    whole = graph.whole
    do, obstacle = amenable_actions(whole, term)
    if obstacle:
        if graph.latent:
            # Only the term is blamed: in a contrast, the members may still agree.
            edge = " -- ".join(map(name_text, obstacle.edges[0][::2]))
            raise _beside_latent(graph, f"{display(term)} turns on the direction of {edge}")
        return by_members(term, obstacle)
    barred = _doubtful(whole, do) | whole.numbers(graph.latent)
    acting, unusable = (mask_of(frame.bits[name] for name in whole.named(each)) for each in (do, barred))
    given = frame.mask(term.given + term.do) & ~acting
    if plan := PdagPlanner(frame.masks, acting, unusable).best(frame.mask(term.of), given):
        return Planned(frame, plan)
    assert graph.latent, "the g-formula is complete"
    raise _beside_latent(graph, "No adjustment or g-formula was found in the measured nodes")


def _beside_latent(graph: AnyMember, why: str) -> GraphError:
    return GraphError(
        f"{why}. With {listed(sorted(graph.latent))} marked latent, doalg can say no more in a PDAG. "
        "Give each edge -- a direction, or ask each of the graph's `members`.",
        "graph",
    )


def amenable_actions(graph: ClosedClass, term: Term) -> tuple[set[int], InSomeMember | None]:
    """CIDM (LaPlante and Perković 2025): observe each action that leaves a node of the term doubtful, if rule 2 allows.

    It gives the actions that are left, and the obstacle if rule 2 does not allow it.
    """
    of, given, do = map(graph.numbers_of, (term.of, term.given, term.do))
    while path := _offending(graph, do, of, given) or _offending(graph, do, given, set()):
        action, walk = path[0], None
        do.remove(action)
        if path[-1] in given:
            strides = open_strides(graph, {action}, given | do, do, {action})
            if not (stride := next((each for each in strides if each.end in of), None)):
                given.add(action)
                continue
            walk = stride.path(graph)
            # If the back door starts with an undirected edge, that is the one to blame.
            others = graph.edges.undecided[action] - {graph.index[walk.nodes[1]]}
            path = _offending(graph, {action}, given, do, others) or path
        names = tuple(graph.nodes[node] for node in path)
        more = [] if walk else [pair for pair in _starts(graph, do | {action}, of, given) if pair != names[:2]]
        edges = tuple(_edge(graph, *pair) for pair in (names[:2], *more))
        return do, InSomeMember("undirected edge", edges, names, walk)
    return do, None


def _offending(
    graph: ClosedClass, do: set[int], ends: set[int], avoid: Set[int], not_first: Set[int] = frozenset()
) -> list[int] | None:
    """A shortest proper possibly causal path to one of `ends` that starts undirected, and does not enter `avoid`."""
    if not ends:
        return None
    edges, paths, barred = graph.edges, [], do | avoid
    for action in sorted(do):
        firsts = edges.undecided[action] - barred - not_first
        if path := edges.possibly_causal_path(firsts, ends, barred | edges.parents[action]):
            paths.append([action, *path])
    return min(paths, key=len, default=None)


def _starts(graph: ClosedClass, do: set[int], of: set[int], given: set[int]) -> Iterator[tuple[str, ...]]:
    """The first edges of all the offending paths to an outcome that pass no condition."""
    edges = graph.edges
    for action in sorted(do):
        above = edges.possible_ancestors(of, do | given | edges.parents[action]) - edges.parents[action]
        yield from ((graph.nodes[action], name) for name in graph.named(edges.undecided[action] & above))


def _doubtful(graph: ClosedClass, do: set[int]) -> set[int]:
    edges = graph.edges
    return set[int]().union(*(edges.possible_descendants(edges.undecided[x] - do, do | edges.parents[x]) for x in do))
