"""A query that is more than one ordinary probability: a mean, a policy, a counterfactual, or arithmetic on terms.

Each term is reduced to ordinary ones, which are planned. What lacks a plan may still cancel; if it does not,
`theorems` gives the verdict.
"""

from functools import cache, partial

from doalg.calculus.laws import is_ordinary
from doalg.calculus.proof import Chain
from doalg.expr.tree import Definition, Expr, Term
from doalg.identification.algebra.arithmetic import by_bayes, by_lemmas
from doalg.identification.algebra.patterns import pinned_in
from doalg.identification.failures import Failure
from doalg.identification.reductions.mediation import by_exchangeability, composed
from doalg.identification.reductions.reduction import Fallback, in_cores, reduce_query, remembering
from doalg.identification.solutions import Solution, assembled
from doalg.identification.terms import Planned, Planning, decide_term
from doalg.identification.theorems import Setting, Stuck, TwoModels, verdict
from doalg.problem import Problem

# A search that tries one of many ways to write a query gets a hundredth of the budget, and at most this.
TRIAL_BUDGET = 10

# The steps to a line of ordinary terms, and a plan for each of them.
_Reduction = tuple[Chain, list[Planned]]


class CompoundSolver:
    """The arguments are those of `solver.solve_with`."""

    def __init__(self, problem: Problem, planning: Planning, budget: int | None, textbook: bool) -> None:
        graph, sources = problem.graph, problem.sources
        pinned = pinned_in(sources.listed)
        self._problem, self._planning, self._textbook = problem, remembering(planning, pinned), textbook
        self._fallback = None
        if sources.listed:
            share = TRIAL_BUDGET if budget is None else min(TRIAL_BUDGET, budget // 100)
            trial = remembering(lambda term: decide_term(graph, term, sources, share), pinned)
            self._fallback = Fallback(sources.listed, lambda term: isinstance(trial(term), Planned), thorough=share > 0)
        # A term comes up again with each way of writing the query.
        self._in_general = cache(self._reduce)
        self._as_in_papers = cache(partial(by_exchangeability, problem))

    def solve(self, two_models: TwoModels | None) -> Solution | Failure:
        problem, query = self._problem, self._problem.query
        setting = Setting(problem, self._attempt, two_models)
        if isinstance(query, Term):
            found = self._shortest(query)
            if not isinstance(found, Stuck):
                return assembled(problem.graph, *found, [])
            failure = verdict(setting, query, found)
            return failure if failure.proven else self._cancelling(query, found) or failure
        align = partial(composed, problem.graph, self._as_in_papers) if self._textbook else None
        solution = by_lemmas(problem, self._derive, self._simplify, self._identifiable, align)
        if isinstance(solution, Solution):
            return solution
        failures = [verdict(setting, query, Stuck(line, Chain(query, ()), [])) for line in solution]
        return max(failures, key=lambda failure: failure.proven)

    def _reduce(self, term: Term) -> _Reduction | Stuck:
        """To c-factors or, if the data lack those of a counterfactual, by standardising it."""
        found = reduce_query(self._problem.graph, term, self._planning)
        if self._fallback and isinstance(found, Stuck) and found.fail and term.counterfactual:
            return reduce_query(self._problem.graph, term, self._planning, self._fallback)
        return found

    def _shortest(self, term: Term) -> _Reduction | Stuck:
        if self._textbook and (found := self._as_in_papers(term)):
            return found
        return self._in_general(term)

    def _attempt(self, term: Term) -> Expr | Stuck:
        found = self._in_general(term)
        return found if isinstance(found, Stuck) else found[0].end

    def _identifiable(self, term: Term) -> bool:
        """A quick test of an ordinary term."""
        return self._fallback.identifiable(term) if self._fallback else isinstance(self._planning(term), Planned)

    def _derive(self, term: Term, where: list[Definition]) -> Solution | None:
        """The term's formula, whose named parts are added to `where`."""
        if not isinstance(found := self._shortest(term), Stuck):
            return assembled(self._problem.graph, *found, where)
        solution = self._cancelling(term, found) if term.policies else None
        # Its named parts would be numbered apart from those in `where`.
        return solution if solution and not solution.formula.where else None

    def _cancelling(self, term: Term, stuck: Stuck) -> Solution | None:
        """What the data lack may cancel from the ratio that a conditional was reduced to."""
        if stuck.conflict:
            return None
        return by_bayes(self._problem._replace(query=term), stuck.chain, self._derive, self._identifiable)

    def _simplify(self, term: Term, where: list[Definition]) -> Solution | None:
        """The term in ordinary ones, rid of all that makes no difference to them. They need have no formula."""
        chain = Chain(term, ())
        if not is_ordinary(term):
            found = self._in_general(term)
            if isinstance(found, Stuck) and found.conflict:
                return None
            chain = found.chain if isinstance(found, Stuck) else found[0]
        return Solution.without_plans(in_cores(self._problem.graph, chain))
