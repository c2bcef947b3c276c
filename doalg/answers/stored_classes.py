"""The evidence that is stored with a failure in a class of graphs: its members, and its possibilities."""

from doalg.answers.class_evidence import Dissent, disagree, require_member
from doalg.answers.stored_estimands import stored_estimand
from doalg.api.graph import as_diagram, as_graph
from doalg.api.proofs import Proof
from doalg.calculus.proof import load_proof
from doalg.errors import ProofError
from doalg.expr import wire
from doalg.graph.any_member import AnyMember
from doalg.graph.classes import GraphClass
from doalg.graph.closing import ClosedClass, closed
from doalg.identification.failures import Failure
from doalg.identification.solver import solve
from doalg.problem import Problem
from doalg.records import Json


def _whole(problem: Problem) -> ClosedClass:
    assert isinstance(problem.graph, AnyMember)
    return problem.graph.whole


def checked_dissent(problem: Problem, node: Json) -> Dissent:
    """The members must be in the class. Two must disagree; one is left to its counterexample, if that is stored."""
    whole, through = _whole(problem), wire.items(node, "through", str, [])
    members = tuple(as_diagram(text, "A stored member") for text in wire.items(node, "members", str, []))
    if len(members) != (2 if whole.kind == "pdag" else 1):
        raise ProofError("A failure has two stored members in a PDAG, and one in a MAG or a PAG.")
    if not problem.sources.observational:
        raise ProofError("Stored members show nothing about other data than the observed law.")
    whole.numbers(through)
    for member in members:
        require_member(whole, member)
    if whole.kind == "pdag":
        if not disagree(problem, rivals := Dissent(members, through=through)):
            raise ProofError("The two stored members are not shown to disagree on the query.")
        return rivals
    failure = solve(Problem(members[0], problem.query), 0)
    if not isinstance(failure, Failure):
        raise ProofError("The query is identifiable in the stored member.")
    return Dissent(members, failure.hedge)


def require_possibilities(problem: Problem, node: Json) -> None:
    """Each is the part of the class that its orientations pick, and the kernel accepts its proof there."""
    choices = []
    for each in wire.field(node, "possibilities", list, []):
        part, chosen = _whole(problem), []
        for pair in wire.field(each, "orientations", list):
            ends = [part.numbers(name).pop() for name in wire.items({"orientations": pair}, "orientations", str)]
            if part.kind != "pdag" or len(ends) != 2 or ends[1] not in part.edges.undecided[ends[0]]:
                raise ProofError("An orientation of a stored possibility is not that of an undirected edge.")
            part = part.oriented(*ends)
            chosen.append((ends[0], ends[1]))
        choices.append(chosen)
        written = as_graph(wire.field(each, "graph", str))
        own = closed(written).links if isinstance(written, GraphClass) and written.kind == "pdag" else None
        if own != part.links:
            raise ProofError("The graph of a stored possibility is not the class with its orientations.")
        estimand = stored_estimand(problem, each)
        Proof(problem._replace(graph=AnyMember(part)), estimand, load_proof(wire.field(each, "proof", list)))
    _require_partition(choices, is_whole=not wire.field(node, "more_possibilities", bool, False))


def _require_partition(choices: list[list[tuple[int, int]]], is_whole: bool) -> None:
    """The possibilities must be the leaves of one tree, which directs an edge both ways at each fork."""
    pending = [choices] if choices else []
    while pending:
        group = pending.pop()
        if group == [[]]:
            continue
        if not all(group) or len({frozenset(chosen[0]) for chosen in group}) > 1:
            raise ProofError("The stored possibilities do not split the class into separate parts.")
        arrows = {chosen[0] for chosen in group}
        if is_whole and len(arrows) < 2:
            raise ProofError("The stored possibilities leave out some members of the class.")
        pending += [[chosen[1:] for chosen in group if chosen[0] == arrow] for arrow in arrows]
