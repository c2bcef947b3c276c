"""The probabilities of necessity, of sufficiency, and of both (Tian and Pearl 2000, section 4.2).

Their formulas are Fréchet's bounds within each value of a binary treatment, shortened for an outcome whose two values
y and y0 are all that it has. Where y may be y0, or the outcome has more values, the longer formulas are given.
"""

from doalg.bounding.forms import Binary, KnownValues, RawBound, Sides, less, same
from doalg.expr.tree import ONE, ZERO, Event, Expr, Ratio, Term, add, product
from doalg.problem import Problem
from doalg.remedies.changes import written

_NAMES: dict[object, str] = {(1, 1, 0, 0): "necessity", (0, 0, 1, 1): "sufficiency"}


def tian_pearl(problem: Problem, domains: KnownValues) -> RawBound | None:
    match problem.query:
        case Term((Event(world=(x,)) as first, Event(world=(x0,)) as second), (), (), False):
            y, y0, conditional = first.within(()), second.within(()), False
        case Term((Event(world=(x0,)) as first,), (x, y), (), False) if not x.world and not y.world:
            (x, y), y0, conditional = (x, y) if x.var == x0.var else (y, x), first.within(()), True
        case _:
            return None
    if x.var != x0.var or y.var != y0.var or x.var == y.var or x == x0 or y == y0 or x.nested or x0.nested:
        return None
    binary = Binary(problem.query, domains)
    if x.var in problem.graph.descendants(y.var) or not binary.allows(x.var):
        return None

    def seen(*events: Event) -> Term:
        return Term(events)

    treated, untreated, spared = Term((y,), do=(x,)), Term((y,), do=(x0,)), Term((y0,), do=(x0,))
    short = same(y, y0) == ZERO and binary.allows(y.var)
    # The least share of those with both outcomes: among all, with the treatment x, and with the treatment x0.
    if short:
        overall, with_x, with_x0 = less(treated, untreated), less(seen(y), untreated), less(treated, seen(y))
        mixed = add([overall, seen(x, y0), seen(x0, y)])
    else:
        overall = less(add([treated, spared]), ONE)
        with_x = less(add([spared, seen(x, y)]), seen(x0, y0), seen(x))
        with_x0 = less(add([treated, seen(x0, y0)]), seen(x, y), seen(x0))
        mixed = less(add([treated, spared]), seen(x, y), seen(x0, y0))
    agreeing = add([seen(x, y), seen(x0, y0)])
    # The first formulas of each side hold even where x = x0.
    if conditional:
        name = _NAMES.get((x.value, y.value, x0.value, y0.value), "causation")
        always = Sides([ZERO], [ONE])
        apart = Sides([Ratio(with_x, seen(x, y))], [Ratio(less(spared, seen(x0, y0)), seen(x, y))])
    else:
        name = "necessity and sufficiency"
        always, apart = Sides([ZERO], [treated, spared]), Sides([overall, with_x, with_x0], [agreeing, mixed])
    # They are sharp for the observed law and what an experiment or the lack of confounding adds to it.
    pair = problem.graph.project()
    alone = len(pair.nodes) == 2 and bool(pair.directed)
    if problem.sources.observational and pair.bidirected and alone:
        always, apart = (always, Sides([], [])) if conditional else (Sides([ZERO], []), Sides([], [agreeing]))
    known = problem.sources.observational or all(
        written(problem, term) for term in (seen(x, y), treated, untreated, spared)
    )
    equal = same(x, x0)
    if equal != ZERO:
        apart = _unless(equal, apart)
    return RawBound(
        f"Tian-Pearl bounds on the probability of {name}",
        Sides([*always.lower, *apart.lower], [*always.upper, *apart.upper]),
        alone and known and equal == ZERO,
        binary.assumptions(x.var, y.var) if short else binary.assumptions(x.var),
    )


def _unless(equal: Expr, sides: Sides) -> Sides:
    """Bounds on a probability that say nothing where `equal` is 1. No upper one is negative there."""
    return Sides([product([less(ONE, equal), f]) for f in sides.lower], [add([f, equal]) for f in sides.upper])
