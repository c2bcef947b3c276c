"""Policies that read the natural value of their own variable, derived as their papers do, one period at a time.

E[Y | do(A = d(A, L))] = Σ_{l,a,a′} 1[a′ = d(a, l)] E[Y | a′, l] P(l, a) is the extended g-formula (Robins, Hernán and
Siebert 2004). Over several periods it needs more than the g-formula does: each treatment must also be exchangeable
with the natural values of the later ones (Richardson and Robins 2013). Where that fails, the c-factors take over.
"""

from collections.abc import Iterator

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import as_term, without
from doalg.calculus.policy_laws import acting, after_actions
from doalg.calculus.worlds import are_independent
from doalg.expr.tree import Event, Events, Term, bare
from doalg.expr.walk import factual, free_symbols, fresh, terms
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.identification.covariates import pruned


def reads_natural_values(graph: Diagram, term: Term) -> bool:
    return any(policy.natural for policy in term.policies) and any(p.natural for p in acting(graph, term))


def _symbols(graph: Diagram, term: Term, taken: set[Event]) -> tuple[Events, Events]:
    """Those of the values that the policies set, and of what else they read: a′, and a and w."""
    policies = acting(graph, term)
    known = {event.var for event in term.events} | {policy.of.var for policy in policies if not policy.natural}
    names = {event.var for policy in policies for event in policy.reads} - known
    read = tuple(fresh(bare(name), taken) for name in graph.in_order(names))
    return tuple(fresh(bare(policy.of.var), [*taken, *read]) for policy in policies), read


def sum_over_natural_values(chain: Derivation, term: Term) -> None:
    """To the joint law of the outcomes and of what the policies read, under fixed actions."""
    settings, read = _symbols(chain.graph, term, chain.taken(term))
    chain.law("natural policy", term, settings, term.of + read)


def special_cases(graph: Diagram, query: Term) -> Iterator[tuple[Term, Term | None, Term | None]]:
    """What particular policies make of the query: for each natural policy, with the others fixed or left out.

    The first term is for the policy that changes nothing. Changing only a to a′, where W = w, takes the second from
    that, P(y, w, a), and adds the third, P(y_{a′}, w, a). Those two are None if the policy affects a condition.
    """
    for policy in (policy for policy in acting(graph, query) if policy.natural):
        others = [other for other in query.policies if other != policy]
        for fixed in dict.fromkeys([tuple(others), tuple(other for other in others if not other.natural)]):
            do = query.do + tuple(fresh(other.of, free_symbols(query)) for other in fixed)
            alone = query._replace(do=do, policies=(policy,))
            settings, read = _symbols(graph, alone._replace(mean=False), {*free_symbols(alone), *query.of})
            if not settings or acting(graph, alone._replace(of=())):
                yield alone._replace(policies=()), None, None
                continue
            of = tuple(fresh(e, free_symbols(alone)) for e in query.of) if query.mean else query.of
            changed = Term(
                tuple(after_actions(graph, event, do + settings) for event in of + read),
                tuple(after_actions(graph, event, do) for event in query.given),
            )
            yield alone._replace(policies=()), Term(of + read, query.given, do), changed


def by_periods(chain: Derivation, term: Term) -> bool:
    """Write the term in the observed law, if some covariates make every treatment exchangeable given its past."""
    graph, taken = chain.graph, chain.taken(term)
    if acting(graph, term._replace(of=())):
        return False
    settings, read = _symbols(graph, term, taken)
    periods = _Periods(graph, term, settings, read, taken)
    if not periods.serve(candidates := periods.candidates()):
        return False
    blocks = periods.blocks(pruned(candidates, periods.serve))
    for factor in list(terms(chain.law("natural policy", term, settings, *blocks))):
        if (exchange := periods.exchange(factor))[1]:
            factor = as_term(chain.law("independence", factor, *exchange))
        if factor.counterfactual:
            chain.law("consistency", factor, factual(factor.of), factual(factor.given))
    return True


class _Periods:
    """A variable's period is the most treatments that one path to it passes. Those of a period come together."""

    def __init__(self, graph: Diagram, term: Term, settings: Events, read: Events, taken: set[Event]) -> None:
        self._graph, self._term, self._read, self._taken = graph, term, read, taken
        self._actions = tuple(sorted(term.do + settings, key=lambda event: graph.index[event.var]))
        self._period: dict[str, int] = {}
        for action in self._actions:
            after = self._period.get(action.var, 0) + 1
            later = set(graph.descendants(action.var)) - {action.var}
            self._period |= {name: max(after, self._period.get(name, 0)) for name in later}
        self._last = 1 + max(self._period.get(action.var, 0) for action in self._actions)

    def candidates(self) -> tuple[str, ...]:
        """The measured ancestors from before the last period, apart from those that the term has."""
        graph, term = self._graph, self._term
        own = {event.var for event in term.events + self._actions + self._read} | graph.latent
        above = closure(graph.numbers_of(term.events + self._read), graph.edges.parents)
        return tuple(n for n in graph.named(above) if n not in own and self._period.get(n, 0) < self._last)

    def blocks(self, covariates: tuple[str, ...]) -> list[Events]:
        events = [*(fresh(bare(name), self._taken) for name in covariates), *self._read, *self._term.of]
        events.sort(key=lambda event: self._graph.index[event.var])
        last = self._last

        def period(event: Event) -> int:
            return last + 1 if self._term.mean and event in self._term.of else self._period.get(event.var, 0)

        return [block for number in range(last + 2) if (block := tuple(e for e in events if period(e) == number))]

    def exchange(self, factor: Term) -> tuple[Events, Events, Events]:
        """The independence that puts each earlier treatment at its set value, in place of its natural one."""
        set_before = {setting for event in factor.events for setting in event.world}
        names = {event.var for event in self._actions}
        natural = tuple(event for event in factor.given if event.var in names)
        seen = tuple(after_actions(self._graph, event, self._actions) for event in self._actions if event in set_before)
        return factor.of, natural + seen, without(factor.given, natural)

    def serve(self, covariates: tuple[str, ...]) -> bool:
        given = tuple(after_actions(self._graph, event, self._term.do) for event in self._term.given)
        for block in self.blocks(covariates):
            of = tuple(after_actions(self._graph, event, self._actions) for event in block)
            _, moved, kept = self.exchange(Term(of, given))
            if moved and not are_independent(self._graph, of, moved, kept):
                return False
            given += of
        return True
