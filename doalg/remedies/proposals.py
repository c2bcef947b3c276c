"""Assumptions that would give a formula, proposed where the graph has their shape."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from doalg.api.assuming import with_fitting
from doalg.api.quantities import instrument_candidates, quantity
from doalg.errors import LimitError, QueryError, listed
from doalg.expr.tree import Expr, Formula, Term, bare
from doalg.expr.walk import terms
from doalg.hypotheses import Hypothesis, binary, of_kind, signs
from doalg.identification.assuming.choice import shortest_assuming
from doalg.identification.assuming.rewritten import PlainSolver
from doalg.identification.binding import bind
from doalg.identification.interpretation.indicators import indicators_of
from doalg.identification.solutions import Solution
from doalg.identification.solver import plain_solver
from doalg.problem import Problem
from doalg.remedies.changes import TRIAL_BUDGET, is_blocked
from doalg.remedies.proxy_pairs import proxy_pairs
from doalg.remedies.wald import has_instrument_form
from doalg.render.text import hypothesis_text, name_text

_MOST_OF_A_SHAPE = 2
_MOST_EDGES = 12


class Proposal(NamedTuple):
    """Some `hypotheses` to add. They may answer another `query`, which is then `called` something.

    `condition` says when the hypotheses make sense at all.
    """

    hypotheses: tuple[Hypothesis, ...]
    query: Expr | None = None
    called: str = ""
    condition: str = ""


class Proposed(NamedTuple):
    """A proposal that works. Of its hypotheses, `problem` has those that the proof cites."""

    advice: str
    problem: Problem
    formula: Formula


Confirm = Callable[[Proposal], Proposed | None]


def proposals(problem: Problem, shortest: bool = True) -> Iterator[Proposed]:
    """Each has the `shortest` formula that its assumptions give, or else the first that is found."""
    confirm = partial(_confirmed, problem, plain_solver(problem, TRIAL_BUDGET), None if shortest else 1)
    for proposer in PROPOSERS:
        yield from islice(filter(None, proposer(problem, confirm)), _MOST_OF_A_SHAPE)


def by_linearity(problem: Problem, budget: int | None = None) -> Iterator[Proposed]:
    """Linearity, if it is not assumed yet, and would give a formula."""
    if of_kind(problem.assumptions, "linear"):
        return
    from doalg.linear_models.linear_estimand import LINEAR_TRIAL, LinearEstimand, under_linearity

    wider = problem._replace(assumptions=(*problem.assumptions, Hypothesis("linear")))
    if isinstance(found := under_linearity(wider, budget or LINEAR_TRIAL), LinearEstimand):
        yield Proposed("If each variable is a weighted sum of its causes and an error, assume linear.", wider, found)


def _confirmed(problem: Problem, plain: PlainSolver, compared: int | None, proposal: Proposal) -> Proposed | None:
    new = tuple(each for each in dict.fromkeys(proposal.hypotheses) if each not in problem.assumptions)
    problem = with_fitting(problem._replace(query=proposal.query)) if proposal.query else problem
    wider = problem._replace(assumptions=problem.assumptions + new)
    try:
        found = plain(wider.query)
        solution = found if isinstance(found, Solution) else shortest_assuming(wider, plain, compared)
    except (QueryError, LimitError):
        return None
    if not solution:
        return None
    if not (cited := solution.cited) and proposal.hypotheses:
        return None
    added = tuple(each for each in new if each in cited)
    steps = [f"assume {listed(map(hypothesis_text, added))}"] if added else []
    steps += [f"ask for {proposal.called}"] if proposal.query else []
    # A user who has assumed it all needs no "if".
    condition = proposal.condition if added or not proposal.hypotheses else ""
    advice = ", ".join(filter(None, [condition, ", and ".join(steps)]))
    needed = wider._replace(assumptions=problem.assumptions + added)
    return Proposed(f"{advice[0].upper()}{advice[1:]}.", needed, solution.formula) if steps else None


def _may_be_binary(problem: Problem, names: list[str]) -> list[Hypothesis]:
    return [binary(name) for name in problem.may_be_binary(names)]


def _rising(problem: Problem, edges: list[tuple[str, str]]) -> list[Hypothesis]:
    return [Hypothesis("monotone", (a,), (b,)) for a, b in edges if (a, b) not in signs(problem.assumptions)]


def _for_two_worlds(problem: Problem, confirm: Confirm) -> Iterator[Proposed | None]:
    """Binary variables, with monotone edges if they are not enough, on the paths from the treatments."""
    graph = problem.graph
    if not any(term.counterfactual for term in terms(problem.query)):
        return
    between = set(graph.descendants(problem.treatments)).intersection(graph.ancestors(problem.outcomes))
    two_valued = _may_be_binary(problem, [name for name in graph.observed if name in {*between, *problem.variables}])
    edges = [edge for edge in graph.directed if between.issuperset(edge)]
    if alone := confirm(Proposal(tuple(two_valued))):
        yield alone
    elif len(edges) <= _MOST_EDGES:
        yield confirm(Proposal((*two_valued, *_rising(problem, edges))))


def _single_effect(problem: Problem) -> tuple[str, str] | None:
    """The treatment and the outcome, if the query is about the effect of one on the other, in one world a term."""
    asked = list(terms(problem.query))
    is_effect = all(
        len(term.of) == 1 and not term.policies and not any(e.nested for e in term.of[0].world) for term in asked
    )
    treatments, outcomes = problem.treatments, problem.outcomes
    if is_effect and len(treatments) == len(outcomes) == 1 and outcomes[0] in problem.graph.descendants(treatments):
        return (treatments[0], outcomes[0]) if treatments != outcomes else None
    return None


def _for_compliers(problem: Problem, confirm: Confirm) -> Iterator[Proposed | None]:
    graph = problem.graph
    if not (has_instrument_form(problem) and (pair := _single_effect(problem))):
        return
    x, y = pair
    for z in instrument_candidates(graph, x, y)[:_MOST_EDGES]:
        # The instrument's own effect is the ratio's numerator.
        reduced_form = Term((bare(y),), do=(bare(z),), mean=True)
        if is_blocked(problem._replace(query=reduced_form, assumptions=()), TRIAL_BUDGET):
            continue
        arm = "=0" if signs(problem.assumptions).get((z, x)) == -1 else ""
        query = bind(graph, quantity(graph, "LATE", x, y, instrument=z + arm))
        called = f"the effect among compliers (LATE, with the instrument {name_text(z)}{arm})"
        yield confirm(Proposal((*_may_be_binary(problem, [x]), *_rising(problem, [(z, x)])), query, called))


def _for_trends(problem: Problem, confirm: Confirm) -> Iterator[Proposed | None]:
    """The graph cannot tell which variable is the outcome at an earlier time, so the nearest name is taken."""
    if not (pair := _single_effect(problem)):
        return
    (a, y), graph = pair, problem.graph.project()
    treated = bind(problem.graph, quantity(problem.graph, "ATT", a, y)), "the effect on the treated (ATT)"
    if stated := of_kind(problem.assumptions, "parallel"):
        yield confirm(Proposal(stated, *treated))
        return
    before = set(graph.nodes).difference(graph.descendants(a), graph.population, graph.selected)
    beside = {name: set(graph.named(graph.edges.siblings[graph.index[name]])) for name in (a, y)}
    earlier = before & (beside[y] | beside[a].intersection(graph.parents(y)))
    if not earlier:
        return
    from difflib import SequenceMatcher

    likeness = {name: SequenceMatcher(None, name.casefold(), y.casefold()).ratio() for name in earlier}
    y0 = min(earlier, key=lambda name: (-likeness[name], graph.index[name]))
    linked = {*graph.ancestors(a), *beside[a]} & {*graph.parents(y), *graph.parents(y0), *beside[y]}
    given = graph.in_order((linked & before).difference(graph.descendants(y0)))
    trends = Hypothesis("parallel", (y0,), (y,), problem.graph.in_order(given))
    hypotheses = (trends, *_may_be_binary(problem, [y]))
    condition = f"if {name_text(y0)} is {name_text(y)} measured before the treatment, and trends would be parallel"
    own = confirm(Proposal(hypotheses, condition=condition))
    yield own or confirm(Proposal(hypotheses, *treated, condition))


def _for_odds(problem: Problem, confirm: Confirm) -> Iterator[Proposed | None]:
    """Sampling on the outcome spares an odds ratio, if need be within the strata of the covariates."""
    graph, design = problem.graph, indicators_of(problem)
    if not (design.selection and (pair := _single_effect(problem)) and _may_be_binary(problem, [pair[1]])):
        return
    x, y = pair
    if own := confirm(Proposal((binary(y),))):
        yield own
        return
    covariates = set(graph.ancestors(y)).difference(graph.descendants(x), graph.latent, design.nodes)
    for given in dict.fromkeys([(), graph.in_order(covariates)]):
        query = bind(graph, quantity(graph, "OR", x, y, given=given))
        within = f", given {listed(map(name_text, given))}" if given else ""
        odds_ratio = Proposal((), query, f"the odds ratio (OR{within})", f"if {name_text(y)} is 0 or 1")
        if found := confirm(odds_ratio):
            yield found
            return


def _for_proxies(problem: Problem, confirm: Confirm) -> Iterator[Proposed | None]:
    for proxies in proxy_pairs(problem):
        names = listed(map(name_text, proxies.names))
        yield confirm(Proposal((proxies,), condition=f"if {names} vary richly enough with the hidden causes"))


# Each gives None for a proposal that does not work.
PROPOSERS: tuple[Callable[[Problem, Confirm], Iterator[Proposed | None]], ...] = (
    _for_two_worlds,
    _for_compliers,
    _for_odds,
    _for_proxies,
    _for_trends,
)
