"""The plan of a mean, from that of its variable's law: iterated expectation in place of total probability.

Where a plan has Y among other outcomes, P(y, w | c) becomes P(w | c) E[Y | w, c].
"""

from typing import NamedTuple

from doalg.identification.plans import Law, Plan


class _Split(NamedTuple):
    """The plans whose product is P(w | c), none if there is no w, and that of E[Y | w, c]."""

    margin: list[Plan]
    mean: Plan


def averaged(plan: Plan, outcome: int) -> Plan | None:
    """The plan of E[Y | c] from that of P(y | c), where `outcome` is the mask of Y.

    None if y is a condition somewhere, as in Bayes' rule, or if the weights would have to be derived twice.
    """
    split = _split(plan, outcome) if plan.of == outcome else None
    return split.mean if split else None


def _split(plan: Plan, outcome: int) -> _Split | None:
    rest = plan.of & ~outcome
    if not plan.parts:
        margin = [_leaf(plan, rest, 0)] if rest else []
        return _Split(margin, Plan(Law.GIVEN, outcome, plan.given | rest, plan.do, (), plan.pins, mean=True))
    if plan.law is Law.RECIPROCAL:
        return None
    if plan.law is Law.RATIO:
        return None if rest else _of_ratio(plan, outcome)
    if not (inner := _of_factors(plan, outcome)):
        return None
    weights, mean = inner
    if not rest:
        return _Split([], Plan(plan.law, outcome, plan.given, plan.do, [*weights, mean], plan.pins, mean=True))
    if not plan.over:
        return _Split([_joint(plan, weights)], mean) if not plan.pins else None
    if weights[1:] or weights[0].parts or plan.pins:
        return None
    # The data give P(v, w | c), so they give P(w | c) and P(v | w, c) too.
    [law] = weights
    return _Split([_leaf(law, rest, 0)], _iterated(plan, _leaf(law, plan.over, rest), mean))


def _of_factors(plan: Plan, outcome: int) -> _Split | None:
    """What is under the plan's sum, if one factor alone reads y, and it can come last."""
    holder = next(part for part in plan.parts if part.of & outcome)
    if any(part.free & outcome for part in plan.parts if part is not holder):
        return None
    if (plan.law is Law.CHAIN and holder is not plan.parts[-1]) or not (inner := _split(holder, outcome)):
        return None
    return _Split([new for part in plan.parts for new in (inner.margin if part is holder else [part])], inner.mean)


def _of_ratio(plan: Plan, outcome: int) -> _Split | None:
    """E[Y | w, c] = Σ_v E[Y | v, w, c] P(v, w | c) / P(w | c), where P(y, w | c) is a sum over v."""
    joint, margin = plan.parts
    mentioned = margin.free | margin.of | margin.given | margin.do
    if plan.pins or mentioned & (outcome | joint.over) or not margin.of & plan.given:
        return None
    if not joint.over:
        whole = _split(joint, outcome)
        return _Split([], whole.mean) if whole and not whole.mean.free & ~plan.free else None
    if joint.pins or not (inner := _of_factors(joint, outcome)):
        return None
    weight = Plan(Law.RATIO, joint.over, joint.given | margin.of, joint.do, [_joint(joint, inner.margin), margin])
    return _Split([], _iterated(joint, weight, inner.mean))


def _leaf(law: Plan, of: int, conditions: int) -> Plan:
    return Plan(Law.GIVEN, of, law.given | conditions, law.do, (), law.pins)


def _joint(plan: Plan, weights: list[Plan]) -> Plan:
    """The plan's factors but the mean, without its sum."""
    of = sum(part.of for part in weights)
    return Plan(plan.law, of, plan.given, plan.do, weights) if weights[1:] else weights[0]


def _iterated(plan: Plan, weight: Plan, mean: Plan) -> Plan:
    """The mean given the plan's other outcomes, as an average over what the plan sums over."""
    return Plan(Law.CHAIN, mean.of, plan.given | plan.of & ~mean.of, plan.do, [weight, mean], mean=True)
