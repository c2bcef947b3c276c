"""Rewriting a query, depth first, until the graph alone gives a formula for each of its terms."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import islice

from doalg.calculus.derivation import Derivation
from doalg.errors import ProofError, QueryError
from doalg.expr.tree import Add, Term
from doalg.expr.walk import children, places, shape, terms, with_distinct_terms
from doalg.identification.assuming.rewritten import PlainSolver, Rewrite, continued
from doalg.identification.assuming.strata import by_cases, by_strata, by_values
from doalg.identification.assuming.trends import by_trends
from doalg.identification.solutions import Solution
from doalg.problem import Problem

# The budget: how many rewritings are tried, and how many formulas are compared.
REWRITINGS = 200
COMPARED = 8


def by_rewriting(problem: Problem, plain: PlainSolver) -> Iterator[Solution]:
    start = Derivation(problem.graph, with_distinct_terms(problem.query))
    for chain in islice(_Rewriter(problem, plain).finished(start, frozenset()), COMPARED):
        if chain.steps and (solution := continued(chain.chain(), plain)):
            yield solution


class _Rewriter:
    def __init__(self, problem: Problem, plain: PlainSolver) -> None:
        self.problem, self.plain, self.left = problem, plain, REWRITINGS
        self.known: dict[Term, bool] = {}

    def has_formula(self, term: Term) -> bool:
        if term not in self.known:
            self.known[term] = False
            with suppress(QueryError):
                self.known[term] = isinstance(self.plain(term), Solution)
        return self.known[term]

    def finished(self, chain: Derivation, rewritten: frozenset[Hashable]) -> Iterator[Derivation]:
        """The ways to carry the chain on. A term that comes back from its own rewriting leads nowhere."""
        stuck = [term for term in terms(chain.line) if not self.has_formula(term)]
        if not stuck:
            yield chain
            return
        rewritten |= {shape(stuck[0])}
        for rewrite in self.rewrites(chain, stuck[0]):
            if self.left <= 0:
                return
            self.left -= 1
            try:
                rewrite(longer := chain.branch())
            except ProofError:
                continue
            if rewritten.isdisjoint(map(shape, longer.terms_since(chain.line))):
                yield from self.finished(longer, rewritten)

    def rewrites(self, chain: Derivation, term: Term) -> Iterator[Rewrite]:
        for _, part in places(chain.line):
            if isinstance(part, Add) and len(children(part)) == 2 and any(each is term for each in terms(part)):
                with suppress(ProofError):
                    yield from by_strata(self.problem, part)
        yield from by_trends(self.problem, term)
        yield from by_cases(self.problem, term)
        yield from by_values(self.problem, term)
