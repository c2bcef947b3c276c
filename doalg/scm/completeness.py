"""Whether a finite model obeys `proxies(Z, W)`: two matrices have as high a rank as the hidden causes have values."""

from doalg.calculus.bridges import Proximal, asked_roles, completed
from doalg.expr.tree import Formula, Term, bare
from doalg.hypotheses import Hypothesis, of_kind
from doalg.problem import Problem
from doalg.scm.echelon import PRIME, echelon
from doalg.scm.exact import Exact
from doalg.scm.network import Network
from doalg.scm.sparse import rows_of, spread


def proxy_designs(problem: Problem) -> dict[Hypothesis, Proximal]:
    """The roles of each pair of proxies that has any, also where the query asks about the proxies themselves."""
    found = {}
    for proxies in of_kind(problem.assumptions, "proxies"):
        asked = asked_roles(problem, proxies)
        outcomes, context = (
            tuple(n for n in side if n not in proxies.names) for side in (asked.outcomes, asked.covariates)
        )
        roles = completed(problem.graph, asked._replace(outcomes=outcomes, covariates=context))
        if isinstance(roles, Proximal) and roles.hidden:
            found[proxies] = roles
    return found


def roomy_proxies(problem: Problem) -> dict[str, int]:
    """How many values some proxies need, where the others of their side and the hidden causes have two each."""
    designs = proxy_designs(problem).values()
    sides = [(side, roles.hidden) for roles in designs for side in (roles.treatment_proxies, roles.outcome_proxies)]
    return {side[0]: 2 ** (1 + len(hidden) - len(side)) for side, hidden in sides if len(hidden) > len(side)}


def is_complete(network: Network, roles: Proximal) -> bool:
    """A rank modulo a prime is never above the true one, so a yes is certain."""
    exact, domains = Exact(network, modulus=PRIME), network.domains
    a, _, z, w, hidden, c = (tuple(map(bare, names)) for names in roles)
    for proxies, given in ((z, a + c), (w, c)):
        cells = spread(exact.evaluate(Formula(Term(hidden + proxies + given))), hidden + proxies + given, domains)
        us, values, strata = (list(rows_of([domains[e.var] for e in side])) for side in (hidden, proxies, given))
        for stratum in strata:
            if len(echelon([[cells.get(u + value + stratum, 0) for value in values] for u in us], PRIME)) < len(us):
                return False
    return True
