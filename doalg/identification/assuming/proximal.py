"""The proximal g-formula, E[Y | do(a)] = Σ_{w,c} h(w, a, c) P(w, c) (Tchetgen Tchetgen et al. 2020).

It is the adjustment for the hidden causes and the covariates, in which a bridge puts the outcome's proxies in the
hidden causes' place. That gives the outcome's law, and not its joint law with the proxies.
"""

from collections.abc import Iterator
from contextlib import suppress

from doalg.calculus.availability import available
from doalg.calculus.bridges import Proximal, Unbridged, proximal
from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import as_term, is_ordinary, without
from doalg.errors import ProofError
from doalg.expr.tree import Definition, Events, Product, Sum, Term, bare
from doalg.expr.walk import factual, free_symbols, fresh, terms
from doalg.hypotheses import of_kind
from doalg.identification.algebra.arithmetic import by_lemmas
from doalg.identification.assuming.rewritten import PlainSolver, assuming
from doalg.identification.solutions import Solution
from doalg.problem import OBSERVED, Problem


def by_proxies(problem: Problem, plain: PlainSolver) -> Iterator[Solution]:
    for proxies in of_kind(problem.assumptions, "proxies"):
        roles = proximal(problem, proxies)
        if isinstance(roles, Unbridged) or not roles.hidden:
            continue
        if solution := _solved(problem._replace(assumptions=(proxies,)), roles, plain):
            yield solution


def unbridged(problem: Problem, plain: PlainSolver) -> Unbridged | None:
    """What in the graph, the query or the data keeps the proxies from giving a formula."""
    for proxies in of_kind(problem.assumptions, "proxies"):
        if isinstance(found := proximal(problem, proxies), Unbridged):
            return found
    if problem.sources.listed and any(by_proxies(problem._replace(sources=OBSERVED), plain)):
        return Unbridged("not at hand")
    return None


def _solved(problem: Problem, roles: Proximal, plain: PlainSolver) -> Solution | None:
    def derive(term: Term, where: list[Definition]) -> Solution | None:
        # The parts of two solutions would share their names.
        if isinstance(found := plain(term), Solution) and not (where and found.formula.where):
            where += found.formula.where
            return found
        with suppress(ProofError):
            return _bridged(problem, roles, term)
        return None

    if isinstance(problem.query, Term):
        return derive(problem.query, [])
    found = by_lemmas(problem, derive, lambda *_: None, lambda _: False, None)
    return found if isinstance(found, Solution) else None


def _bridged(problem: Problem, roles: Proximal, term: Term) -> Solution | None:
    """Raises ProofError if a law does not apply."""
    world = term.of[0].world
    actions = term.do + world
    is_one_world = all(e.world == world for e in term.of) and not any(e.world for e in term.given)
    if term.policies or not is_one_world or sorted(e.var for e in actions if not e.nested) != sorted(roles.treatments):
        return None
    chain, known = Derivation(problem.graph, term), {event.var for event in term.given}
    hidden, covariates, proxies = (
        tuple(fresh(bare(name), free_symbols(term)) for name in names if name not in known)
        for names in (roles.hidden, roles.covariates, roles.outcome_proxies)
    )
    context = tuple(event for event in term.given if event.var not in roles.treatments)
    observed = Term(factual(term.of), actions + hidden + covariates + context, mean=term.mean)
    if not is_ordinary(observed):
        return None
    response, strata = _adjusted(chain, term, hidden + covariates, observed)
    bridged = assuming(problem, chain, "bridge", response, proxies)
    assert isinstance(bridged, Sum) and isinstance(bridged.body, Product)
    bridge, weights = bridged.body.factors
    weights = chain.connect(as_term(weights), Term(proxies, strata.of + strata.given))
    chain.rearrange(Sum(proxies + hidden + covariates, body := Product((bridge, weights, strata))))
    chain.law("merge", body, strata.of, proxies, new=Product((bridge, Term(proxies + strata.of, strata.given))))
    chain.law("sum out", chain.line, hidden)
    if not all(available(problem, each) for each in terms(chain.line)):
        return None
    return Solution.without_plans(chain.chain())


def _adjusted(chain: Derivation, term: Term, causes: Events, observed: Term) -> tuple[Term, Term]:
    """The two factors of the adjustment for `causes`, of which `observed` is the first."""
    if not term.counterfactual:
        response, strata = terms(chain.law("total probability", term, causes, term.of))
        return chain.connect(response, observed), chain.connect(strata, strata._replace(do=()))
    response, strata = terms(chain.law("standardisation", term, causes))
    kept = tuple(event for event in response.given if event in observed.given)
    if moved := without(observed.given, kept) + without(response.given, kept):
        response = as_term(chain.law("independence", response, response.of, moved, kept))
    return as_term(chain.law("consistency", response, observed.of, observed.given)), strata
