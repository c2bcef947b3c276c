"""The three rules of do-calculus (Pearl 1995, Theorem 3): the independence that each needs, and its test.

Rule 1 inserts or deletes observations, rule 2 exchanges actions and observations, and rule 3 inserts or deletes
actions.
"""

from doalg.calculus.laws import is_ordinary, require
from doalg.calculus.proof import SideCondition
from doalg.expr.tree import Term
from doalg.expr.walk import shape
from doalg.graph.any_member import AnyMember, causes_of
from doalg.graph.diagram import Diagram, Path

RULES = ("rule 1", "rule 2", "rule 3")


def side_condition(graph: Diagram, rule: str, before: Term, after: Term) -> SideCondition:
    """The independence under which `rule` turns one term into the other."""
    require(is_ordinary(before) and is_ordinary(after), "it applies to ordinary terms, with each variable once")
    require(shape(before._replace(given=(), do=())) == shape(after._replace(given=(), do=())), "the outcome changes")
    small, large = sorted((before, after), key=lambda term: (len(term.do), len(term.given)))
    given, do, more_given, more_do = set(small.given), set(small.do), set(large.given), set(large.do)
    if rule == "rule 1":
        require(do == more_do and given < more_given, "it inserts or deletes observations, and nothing else")
        moved = more_given - given
    elif rule == "rule 2":
        moved = more_do - do
        require(do < more_do and given == more_given | moved, "it exchanges actions and observations, and nothing else")
    else:
        require(do < more_do and given == more_given, "it inserts or deletes actions, and nothing else")
        moved = more_do - do
    outcomes, changed, actions, kept = map(graph.numbers_of, (before.of, moved, do, given & more_given))
    into = set(actions)
    if rule == "rule 3":
        into |= changed - causes_of(graph, kept, avoid=actions)
    out_of = changed if rule == "rule 2" else set()
    return SideCondition(*map(graph.named, (outcomes, changed, actions | kept, into, out_of)))


def open_path(graph: Diagram, condition: SideCondition) -> Path | None:
    """A path that refutes the independence, in the user's graph with its latent nodes, or in a member of a class."""
    first, second, given, into, out_of = map(graph.numbers, condition)
    if isinstance(graph, AnyMember):
        from doalg.calculus.every_member import open_strides

        strides = open_strides(graph.whole, second, given, into, out_of)
        return next((stride.path(graph.whole) for stride in strides if stride.end in first), None)
    found = graph.edges.cut(into, out_of).open_path(second, first, given)
    return found and Path(tuple(graph.nodes[node] for node in found[0]), tuple(found[1]))
