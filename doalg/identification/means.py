"""The plan of a mean, from that of its variable's law: iterated expectation in place of total probability."""

from doalg.identification.plans import Law, Plan


def averaged(plan: Plan, outcome: int) -> Plan | None:
    """The plan with E[Y | c] for P(y | c) all the way down, where `outcome` is the mask of Y.

    None unless at each level one factor alone reads y, and it can come last.
    """
    if plan.of != outcome or plan.law is Law.RATIO:
        return None
    if not plan.parts:
        return Plan(plan.law, plan.of, plan.given, plan.do, (), plan.pins, mean=True)
    holder = next(part for part in plan.parts if part.of & outcome)
    others = [part for part in plan.parts if part is not holder]
    if any(part.free & outcome for part in others) or (plan.law is Law.CHAIN and holder is not plan.parts[-1]):
        return None
    *margin, response = _split(holder, outcome)
    if not (mean := averaged(response, outcome)):
        return None
    parts = [new for part in plan.parts for new in ([*margin, mean] if part is holder else [part])]
    return Plan(plan.law, plan.of, plan.given, plan.do, parts, plan.pins, mean=True)


def _split(plan: Plan, outcome: int) -> list[Plan]:
    """P(y, w | c) = P(w | c) P(y | w, c), where the data give the whole."""
    rest = plan.of & ~outcome
    if plan.parts or not rest:
        return [plan]
    margin = Plan(plan.law, rest, plan.given, plan.do, (), plan.pins)
    return [margin, Plan(plan.law, outcome, plan.given | rest, plan.do, (), plan.pins)]
