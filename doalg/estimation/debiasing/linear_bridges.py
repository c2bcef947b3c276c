"""The estimate of a proximal g-formula, by a bridge that is linear in the outcome's proxies.

If h(w, a, c) = f(a, c) + β_a·w, then E[h(W, a, C)] = Σ_c E[Y | a, c] P(c) + β_a·(E[W] − Σ_c E[W | a, c] P(c)).
That is the usual adjustment, less a multiple of the effect that it finds on W, where there is none. With an indicator
for each category and slopes for each stratum, it is the matrix inverse, and no model at all.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from doalg.calculus.laws import without
from doalg.errors import DataError, LimitError, QueryError, listed
from doalg.estimation.debiasing.bridge_slopes import Slopes
from doalg.estimation.debiasing.modelled import Modelling, modelled
from doalg.estimation.pooling import Pool, pooled
from doalg.estimation.results import Estimated, Uncertainty
from doalg.estimation.sources import SampledLaw, located
from doalg.expr.tree import (
    Bridge,
    Event,
    Events,
    Expr,
    Formula,
    Product,
    Sum,
    Term,
    add,
    bare,
    negated,
    product,
    summed,
)
from doalg.expr.walk import children, places, with_children
from doalg.identification.algebra.sharing import distributed
from doalg.problem import Problem
from doalg.render.notation import Notation

# The most strata of the covariates, times categories of the outcome's proxies, that are solved one by one.
MOST_CELLS = 64


def by_bridge(
    formula: Formula,
    problem: Problem,
    sources: Sequence[SampledLaw],
    modelling: Modelling,
    method: str,
    uncertainty: Uncertainty,
) -> Estimated:
    """By the matrix inverse where all is discrete and every stratum bears it, unless the `method` decides."""
    line = _unnested(distributed(formula.formula))
    averages = [node for _, node in places(line) if _is_average(node)]
    if len(averages) < sum(isinstance(node, Bridge) for _, node in places(line)):
        raise QueryError("This arithmetic on effects cannot be estimated by a bridge. Estimate its terms one by one.")
    for average in averages:
        _require_one_table(_factors(average)[0], sources)
    pool, bridge = pooled(sources, line, (), uncertainty), _factors(averages[0])[0]
    # One term may average over a covariate that another holds fixed.
    summed_over = {bare(event.var): None for average in averages for event in _factors(average)[1].of}
    covariates = without(tuple(summed_over), bridge.general.at)
    continuous = [e.var for e in bridge.at + bridge.across + bridge.term.given if e.var not in pool.levels]
    causes = ({cause for e in side for cause in problem.graph.parents(e.var)} for side in (bridge.at, bridge.across))
    hidden = len(problem.graph.latent.intersection(*causes))

    def estimated(jointly: bool, rewrite: Callable[[Bridge, Term, list[Events]], Expr]) -> Estimated:
        features, instruments = (_features(pool, side, jointly) for side in (bridge.at, bridge.across))

        def rewritten(expr: Expr) -> Expr:
            if _is_average(expr):
                return rewrite(*_factors(expr), features)
            return with_children(expr, [rewritten(child) for child in children(expr)])

        slopes = Slopes(sources, features, instruments, () if jointly else covariates, problem.treatments, hidden)
        linear = replace(formula, formula=rewritten(line))
        found = modelled(linear, problem.query, sources, modelling._replace(slopes=slopes), uncertainty)
        return found.showing(formula, problem, Notation(continuous=continuous))

    if method == "plug-in" and continuous:
        raise DataError(
            f"{continuous[0]} is continuous, so there is no matrix to invert. Leave `method` out.", "method"
        )
    if not continuous and method in ("auto", "plug-in"):
        try:
            if (cells := math.prod(len(pool.levels[event.var]) for event in summed_over)) > MOST_CELLS:
                raise LimitError(f"The proxies and covariates make {cells:,} cells, and the limit is {MOST_CELLS}.")
            found = estimated(True, lambda *parts: _by_strata(pool, *parts))
            return replace(found, method="proximal g-formula, by the matrix inverse")
        except (DataError, LimitError):
            # Strata that are too many or too thin may still share their slopes.
            if method == "plug-in" or not covariates:
                raise
    found = estimated(False, lambda *parts: _additive(pool, *parts))
    method = f"proximal g-formula with a linear bridge, on a {found.method} adjustment"
    return replace(found, method=method, assumptions=(_linearity(pool, bridge.general, covariates), *found.assumptions))


def _unnested(expr: Expr) -> Expr:
    """With one sum for a sum of a sum."""
    match expr := with_children(expr, [_unnested(child) for child in children(expr)]):
        case Sum(outer, Sum(inner, body)):
            return Sum(outer + inner, body)
    return expr


def _require_one_table(bridge: Bridge, sources: Sequence[SampledLaw]) -> None:
    if len({located(sources, term)[0] for term in bridge.equation}) > 1:
        names = listed([event.var for event in bridge.term.of + bridge.at + bridge.across])
        raise DataError(f"An estimate by proxies needs {names} in the same rows, and they are in separate tables.")


def _is_average(expr: Expr) -> bool:
    match expr:
        case Sum(over, Product((Bridge(), Term(of)) | (Term(of), Bridge()))):
            return set(over) == set(of)
    return False


def _factors(average: Expr) -> tuple[Bridge, Term]:
    """Those of Σ_{w,c} h(w, a, c) P(w, c)."""
    factors = children(children(average)[0])
    return next(f for f in factors if isinstance(f, Bridge)), next(f for f in factors if isinstance(f, Term))


def _categories(pool: Pool, events: Events) -> list[Events]:
    return list(itertools.product(*([Event(e.var, value=level) for level in pool.levels[e.var]] for e in events)))


def _features(pool: Pool, proxies: Events, jointly: bool) -> list[Events]:
    """Every category but the first: of the proxies together, or of each. A continuous one stands at the unit 1."""
    groups = [proxies] if jointly else [(event,) for event in proxies]
    found: list[Events] = []
    for group in groups:
        found += _categories(pool, group)[1:] if group[0].var in pool.levels else [(Event(group[0].var, value=1),)]
    if not found:
        raise DataError(f"The proxy {proxies[0].var} has just one value, so it says nothing.", "assume")
    return found


def _mean(pool: Pool, feature: Events, given: Events) -> Term:
    if feature[0].var in pool.levels:
        return Term(feature, given)
    return Term((bare(feature[0].var),), given, mean=True)


def _additive(pool: Pool, bridge: Bridge, weights: Term, features: list[Events]) -> Expr:
    term, covariates = bridge.term, tuple(event for event in weights.of if event not in bridge.at)
    arm = term._replace(given=tuple(event for event in term.given if event not in covariates))

    def adjusted(mean: Term) -> Expr:
        return summed(covariates, product([mean, weights._replace(of=covariates)])) if covariates else mean

    parts = [adjusted(term)]
    for feature in features:
        gap = add([_mean(pool, feature, weights.given), negated(adjusted(_mean(pool, feature, term.given)))])
        parts.append(product([Bridge(arm, feature, bridge.across), gap]))
    return add(parts)


def _by_strata(pool: Pool, bridge: Bridge, weights: Term, features: list[Events]) -> Expr:
    covariates = tuple(event for event in weights.of if event not in bridge.at)
    if not covariates:
        return _additive(pool, bridge, weights, features)
    parts = []
    for stratum in _categories(pool, covariates):
        values = dict(zip(covariates, stratum, strict=True))
        term = bridge.term._replace(given=tuple(values.get(event, event) for event in bridge.term.given))
        within = _additive(pool, replace(bridge, term=term), Term(bridge.at, weights.given + stratum), features)
        parts.append(product([Term(stratum, weights.given), within]))
    return add(parts)


def _linearity(pool: Pool, bridge: Bridge, covariates: Events) -> str:
    proxies = [f"the categories of {e.var}" if e.var in pool.levels else e.var for e in bridge.at]
    fixed = [event.var for event in bridge.term.given if event not in covariates]
    apart, smooth = [name for name in fixed if name in pool.levels], [n for n in fixed if n not in pool.levels]
    words = f"the bridge is linear in {listed(proxies)}"
    if smooth := smooth + [event.var for event in covariates]:
        words += f", with the same slopes whatever {listed(smooth)}"
    return f"{words}{f', at each value of {listed(apart)}' if apart else ''}."
