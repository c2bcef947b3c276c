"""The back-door and the front-door formula (Pearl 1995), for one outcome, from an observed law.

The planner would find both. But most effects have one of them, and a criterion takes less time than a search.
With several outcomes, one may cause a treatment, and the criteria here would miss that back door.
"""

from doalg.identification.cfactors import CFactors
from doalg.identification.plans import Law, Plan

# Each mediator that is tried costs a walk of the graph, so longer paths are left to the planner.
_MEDIATORS_TRIED = 8


def back_door(of: int, do: int, covariates: int) -> Plan:
    """Σ_z P(y | x, z) P(z), for a minimal adjustment set."""
    return Plan(Law.CHAIN, of, 0, do, (Plan(Law.GIVEN, covariates, 0, 0), Plan(Law.GIVEN, of, do | covariates, 0)))


def front_door(graph: CFactors, of: int, do: int, core: int, above: int, hidden: int) -> Plan | None:
    """Σ_m P(m | x) Σ_x′ P(y | x′, m) P(x′), if one treatment reaches the outcome through one such mediator.

    `above` holds the outcome's ancestors, and `core` those that remain once the treatment is removed.
    """
    if do.bit_count() != 1:
        return None
    # The mediator lies on every causal path, so it is enough to follow one.
    mediator = do
    for _ in range(_MEDIATORS_TRIED):
        mediator = 1 << (graph.children[mediator.bit_length() - 1] & core).bit_length() - 1
        if mediator == of:
            break
        if mediator & hidden or graph.core(of, 0, do | mediator)[1] & do:
            continue
        if not graph.district(mediator, above, above ^ (of | do | mediator)) & (of | do):
            return Plan(Law.DISTRICTS, of, 0, do, (Plan(Law.GIVEN, mediator, do, 0), back_door(of, mediator, do)))
    return None
