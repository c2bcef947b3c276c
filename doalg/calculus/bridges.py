"""What `proxies(Z, W)` says, and the one law that rests on it (Miao, Geng and Tchetgen Tchetgen 2018).

For some hidden causes U and covariates C, the graph must give Y ⊥ Z | A, U, C and W ⊥ Z, A | U, C. The assumption adds
that Z is complete for U given A and C, and W given C. With finitely many values, P(U | Z, a, c) and P(W | U, c) then
have as high a rank as U has values. The graph and the query decide which U and C are meant, so no proof can choose.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from doalg.calculus.laws import as_term, is_ordinary, only, require
from doalg.errors import ProofError
from doalg.expr.tree import Bridge, Events, Expr, Product, Sum, Term, bare
from doalg.expr.walk import terms
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.hypotheses import Hypothesis
from doalg.problem import Problem


class Proximal(NamedTuple):
    """The roles of the nodes in a design with proxies.

    Papers call the `treatments` A, the `outcomes` Y, the `treatment_proxies` Z, the `outcome_proxies` W, the `hidden`
    causes U and the `covariates` C. The covariates include the query's conditions.
    """

    treatments: tuple[str, ...]
    outcomes: tuple[str, ...]
    treatment_proxies: tuple[str, ...]
    outcome_proxies: tuple[str, ...]
    hidden: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()

    @property
    def principals(self) -> tuple[str, ...]:
        """The treatments, the outcomes and the proxies."""
        return self.treatments + self.outcomes + self.treatment_proxies + self.outcome_proxies

    def independences(self) -> list[tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]]:
        """The two that make Z and W proxies, each as its sides and its conditions."""
        a, y, z, w, u, c = self
        return [(y, z, a + u + c), (w, z + a, u + c)]


class Unbridged(NamedTuple):
    """Why proxies give no formula, and the nodes to blame."""

    kind: Literal["asked about", "affected", "confounded", "unmeasured", "not at hand"]
    names: tuple[str, ...] = ()


def asked_roles(problem: Problem, proxies: Hypothesis) -> Proximal:
    """Those that the query gives: its conditions are the only covariates so far."""
    graph, treatments = problem.graph, problem.treatments
    effects = [term for term in terms(problem.query) if term.do or term.policies or term.counterfactual]
    outcomes = graph.in_order(event.var for term in effects for event in term.of)
    context = graph.in_order(e.var for term in effects for e in term.given if e.var not in treatments)
    return Proximal(treatments, outcomes, proxies.first, proxies.second, (), context)


def earlier_causes(graph: Diagram, roles: Proximal, names: Iterable[str]) -> set[int]:
    """The ancestors of `names` that have no other role, and that no treatment affects."""
    affected = closure(graph.numbers(roles.treatments), graph.edges.children)
    return closure(graph.numbers(names), graph.edges.parents) - affected - graph.numbers(roles.principals)


def proximal(problem: Problem, proxies: Hypothesis) -> Proximal | Unbridged:
    """The roles, with no hidden cause or covariate to spare."""
    return completed(problem.graph, asked_roles(problem, proxies))


@lru_cache(maxsize=16)
def completed(graph: Diagram, asked: Proximal) -> Proximal | Unbridged:
    """With the hidden causes and the further covariates."""
    a, y, z, w, _, context = map(graph.numbers, asked)
    if twice := (z | w) & (a | y | context):
        return Unbridged("asked about", graph.named(twice))
    if late := context & closure(a, graph.edges.children) | y & (a | context):
        return Unbridged("affected", graph.named(late))
    edges, back_doors, latent = graph.edges, graph.edges.cut(out_of=a), graph.numbers(graph.latent)

    def serves(given: set[int]) -> bool:
        are_proxies = edges.separated(y, z, a | given) and edges.separated(w, z | a, given)
        return are_proxies and back_doors.separated(y, a, given)

    given = earlier_causes(graph, asked, sum(asked, ())) | context
    if not serves(given):
        return Unbridged("confounded")
    # The fewer the hidden causes, the weaker the assumption. Without some covariates, still fewer may do.
    for node in (*sorted(given & latent), *sorted(given - latent - context), *sorted(given & latent)):
        if serves(fewer := given - {node}):
            given = fewer
    for node in sorted(given & latent):
        if edges.separated(z, {node}, a | given - {node}) or edges.separated(w, {node}, given - {node}):
            return Unbridged("unmeasured", (graph.nodes[node],))
    return asked._replace(hidden=graph.named(given & latent), covariates=graph.named(given - latent))


def bridge(problem: Problem, expr: Expr, args: tuple[Events, ...]) -> Expr:
    """E[Y | a, u, c] = Σ_w h(w, a, c) P(w | u, c), for any h that solves the same equation with Z in place of U.

    Averaged over P(u | z, a, c), the difference of the two sides is 0 at every z, and Z is complete. Some h exists
    since W is. It takes a symbol for each of W.
    """
    term, at = as_term(expr), only(args)
    require([each.kind for each in problem.assumptions] == ["proxies"], "it cites one pair of proxies")
    roles = proximal(problem, problem.assumptions[0])
    if isinstance(roles, Unbridged):
        raise ProofError("the graph does not give the proxies their roles")
    require(is_ordinary(term) and not term.do, "it applies to an ordinary term without do()")
    require({event.var for event in term.of} <= set(roles.outcomes), "it applies to the query's outcomes")
    conditions = {*roles.treatments, *roles.hidden, *roles.covariates}
    require({event.var for event in term.given} == conditions, "the conditions must be the treatments and their causes")
    require(tuple(e.var for e in at if e.symbol and not e.world) == roles.outcome_proxies, "it sums over the proxies")
    require(len(at) == len(roles.outcome_proxies), "it sums over nothing else")
    observed = term._replace(given=tuple(event for event in term.given if event.var not in roles.hidden))
    weights = Term(at, tuple(event for event in term.given if event.var not in roles.treatments))
    return Sum(at, Product((Bridge(observed, at, tuple(map(bare, roles.treatment_proxies))), weights)))
