"""The effect on the treated and the natural effects, derived as their papers do, over one set of covariates.

E[Y_a | a′] = Σ_l E[Y | a, l] P(l | a′) (Shpitser and Pearl 2009), and the mediation formula
E[Y_{a, M_a′}] = Σ_{l,m} E[Y | a, m, l] P(m | a′, l) P(l) (Pearl 2001). With the treatment left as it is,
E[Y_{M_a′}] = Σ_{l,a,m} E[Y | a, m, l] P(m | a′, l) P(l, a) (Fulcher et al. 2020). Where no set serves, the c-factors
take over.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from doalg.calculus.availability import available
from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import as_term, without
from doalg.calculus.proof import Chain
from doalg.calculus.worlds import Worlds, are_independent
from doalg.expr.tree import Event, Events, Term, bare
from doalg.expr.walk import factual, free_symbols, fresh, in_world, terms
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.graph.masks import spread
from doalg.identification.cfactors import CFactors
from doalg.identification.covariates import covariates, pruned
from doalg.identification.frames import ancestral
from doalg.identification.plans import Law, Plan
from doalg.identification.reductions.natural_values import by_periods, reads_natural_values
from doalg.identification.terms import Planned
from doalg.problem import Problem


class _Roles(NamedTuple):
    """The outcomes under `treated`, with the `mediators` as under `reference`; or, with none, among those at it.

    Where nothing is `treated`, the treatment is `left` as it is, and is averaged over like a covariate.
    """

    outcomes: Events
    treated: Events
    reference: Events
    mediators: Events
    context: Events
    left: Events = ()

    def needs(self) -> list[tuple[Events, Events, Events]]:
        """What must be independent, given the third with the covariates and the context. The values are the proof's."""
        outcomes = in_world(self.outcomes, self.treated + self.mediators)
        if not self.mediators:
            return [(outcomes, self.treated + self.reference, ())]
        crossed, natural = in_world(self.mediators, self.reference), in_world(self.mediators, self.treated)
        return [
            (outcomes, crossed, self.left),
            (outcomes, self.treated + natural, self.left),
            (crossed, self.reference, ()),
        ]


def by_exchangeability(problem: Problem, term: Term) -> tuple[Chain, list[Planned]] | None:
    """The steps from a counterfactual to terms that the data give as they stand, and the plans that leave them so."""
    graph = problem.graph
    chain = Derivation(graph, term)
    if reads_natural_values(graph, term):
        if not by_periods(chain, term):
            return None
    elif not term.of[0].world:
        return None
    elif _is_factual(term):
        chain.law("consistency", term, factual(term.of), term.given)
    elif (design := _design(graph, term)) and (names := _covariates(graph, design)) is not None:
        if problem.sources.observational and not (names or design.mediators):
            design = _without_idle_context(graph, design)
        _derive(chain, term, design, tuple(fresh(bare(name), free_symbols(term)) for name in names))
    else:
        return None
    found = list(terms(chain.line))
    if not all(available(problem, each) for each in found):
        return None
    frame = ancestral(graph, [event.var for each in found for event in each.events])
    plans = [Plan(Law.GIVEN, frame.mask(each.of), frame.mask(each.given), 0) for each in found]
    return chain.chain(), [Planned(frame, plan) for plan in plans]


def _is_factual(term: Term) -> bool:
    """Whether it is a mean among the units that did take the treatment."""
    return term.mean and set(term.of[0].world) <= set(term.given) and not any(e.world for e in term.given)


def composed(graph: Diagram, has_formula: Callable[[Term], object], start: Chain) -> Chain | None:
    """Write Y_a as Y_{a, M_a} beside a Y_{a, M_a′} or a Y_{a′, M_a} that has the mediation formula, to share it."""
    chain = Derivation.continuing(graph, start)
    asked = list(terms(chain.line))
    wider: dict[tuple[Events, frozenset[Event], frozenset[Event], bool], Events] = {}
    for term in dict.fromkeys(asked):
        design = _design(graph, term)
        if design and design.mediators and design.treated and has_formula(term):
            for arm in (design.treated, design.reference):
                nested = [Event(e.var, world=arm) for e in term.of[0].world if e.nested]
                wider[design.outcomes, frozenset(arm), frozenset(term.given), term.mean] = (*arm, *nested)
    for term in asked:
        world = term.of[0].world
        key = factual(term.of), frozenset(world), frozenset(term.given), term.mean
        if key in wider and all(event.world == world for event in term.of):
            chain.law("unnesting", term, in_world(term.of, wider[key]), term.given)
    return chain.chain() if len(chain.steps) > len(start.steps) else None


def _design(graph: Diagram, term: Term) -> _Roles | None:
    world = term.of[0].world
    if not world or any(e.world != world for e in term.of) or any(e.world for e in term.given):
        return None
    treated, nested = (tuple(e for e in world if e.nested == is_nested) for is_nested in (False, True))
    names = {event.var for event in treated}
    natural = tuple(event for event in term.given if event.var in names)
    reference = nested[0].world if nested else natural
    if (nested and natural) or any(e.world != reference for e in nested) or any(e.nested for e in reference):
        return None
    context = without(term.given, natural)
    left = () if treated else tuple(fresh(bare(event.var), free_symbols(term)) for event in reference)
    variables = [event.var for event in term.of + world + context + left]
    alike = sorted(e.var for e in reference) == sorted(e.var for e in treated + left) and set(reference) != set(treated)
    if not alike or len(set(variables)) < len(variables):
        return None
    # A subscript that makes no difference has a shorter formula.
    worlds = Worlds(graph, term.of)
    felt = {e.var: e for event in term.of for e in worlds.minimal(event).world}
    mediators = tuple(fresh(bare(e.var), free_symbols(term)) for e in nested if e.var in felt)
    if not felt.keys() >= names or bool(nested) != any(felt[e.var].world for e in mediators):
        return None
    return _Roles(factual(term.of), treated, reference, mediators, context, left)


def _covariates(graph: Diagram, design: _Roles) -> tuple[str, ...] | None:
    """A set that serves, with none to spare."""
    needs = design.needs()

    def serves(names: tuple[str, ...]) -> bool:
        given = design.context + tuple(map(bare, names))
        return all(are_independent(graph, first, second, given + more) for first, second, more in needs)

    return next((pruned(names, serves) for names in _candidates(graph, design) if serves(names)), None)


def _candidates(graph: Diagram, design: _Roles) -> Iterator[tuple[str, ...]]:
    """The smallest adjustment sets of the outcomes and of the mediators together, and then all that precedes them."""
    outcomes, _, treated, mediators, context, _ = design
    names = [event.var for event in outcomes + context]
    above = closure(graph.numbers(names), graph.edges.parents)
    below = closure(graph.numbers_of(treated + mediators), graph.edges.children)
    eligible = above - below - graph.numbers([*names, *graph.latent])
    frame = ancestral(graph, names)
    masks, smallest = frame.masks, 0
    for of, do in ((outcomes, treated + mediators), (mediators, treated)):
        asked = spread(frame.mask(of + context), masks.parents, masks.everything)
        smallest |= covariates(
            CFactors(masks), frame.mask(of), frame.mask(context), frame.mask(do), asked, masks.latent
        )
    yield graph.named(graph.numbers(masks.named(smallest)) & eligible)
    yield graph.named(eligible)


def _without_idle_context(graph: Diagram, design: _Roles) -> _Roles:
    """With nothing to average over, a condition that tells nothing of the outcomes can go with the treatment's."""
    [(outcomes, moved, _)], kept = design.needs(), design.context
    for event in design.context:
        fewer = without(kept, (event,))
        if are_independent(graph, outcomes, moved + without(design.context, fewer), fewer):
            kept = fewer
    return design._replace(context=kept)


def _derive(chain: Derivation, term: Term, design: _Roles, adjusted: Events) -> None:
    outcomes, treated, reference, mediators, context, left = design
    kept, crossed = adjusted + context, in_world(mediators, reference)

    def exchanged(term: Term, moved: Events, kept: Events) -> Term:
        return as_term(chain.law("independence", term, term.of, moved, kept))

    def observed(term: Term) -> None:
        chain.law("consistency", term, factual(term.of), factual(term.given))

    if blocks := tuple(filter(None, (adjusted + left, crossed))):
        term, *weights = terms(chain.law("standardisation", term, *blocks))
    if not mediators:
        agreeing = tuple(event for event in treated if event in reference)
        moved = without(treated, agreeing) + without(term.given, agreeing + kept)
        observed(exchanged(term, moved, agreeing + kept))
        return
    response = as_term(chain.law("unnesting", term, in_world(outcomes, treated + mediators), crossed + kept + left))
    response = exchanged(exchanged(response, crossed, kept + left), treated + in_world(mediators, treated), kept + left)
    mediation = exchanged(weights[0], reference + left, kept)
    observed(response)
    observed(mediation)
