"""Reading a claim, "query = formula", and checking both sides against the graph."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from doalg.api.assuming import Assumed, assumed_texts, read_hypotheses, require_values, with_assumptions
from doalg.api.class_posing import require_plain, with_actions
from doalg.api.expressions import Estimand, as_expr
from doalg.api.posing import DataSource, drop_out_in, missing_entries, sources_in
from doalg.api.reader import read_claim
from doalg.api.series_posing import require_one_sample
from doalg.api.series_reading import window_for
from doalg.errors import QueryError, about
from doalg.expr.tree import Expr, Formula
from doalg.expr.walk import bodies, events_in, free_symbols, map_terms
from doalg.graph.any_member import AnyMember, any_member
from doalg.graph.classes import WrittenGraph
from doalg.graph.diagram import Diagram
from doalg.graph.lags import LaggedGraph
from doalg.identification.binding import bind
from doalg.identification.solutions import formula_of
from doalg.problem import Problem
from doalg.render.text import text


class PosedClaim(NamedTuple):
    """The query of `problem` is said to equal `formula`.

    A formula that adjusts for a latent node can be true, although no data give it. So it is tested in `unmasked`: the
    same problem, in which every node counts as observed if the formula mentions a latent one.
    """

    problem: Problem
    formula: Estimand
    unmasked: Problem


def pose_claim(
    written: WrittenGraph,
    claim: str | Expr,
    formula: str | Expr | Formula | None,
    data: DataSource,
    missing: str | Iterable[str],
    assume: Assumed,
) -> PosedClaim:
    assume, missing = assumed_texts(assume), missing_entries(missing)
    graph = _graph_for(written, claim, formula, data, missing, assume)
    if isinstance(graph, AnyMember):
        require_plain(graph, missing, assume)
    query, right = _sides(graph, claim, formula)
    if twice := [name for name, count in Counter(part.name for part in right.where).items() if count > 1]:
        raise QueryError(f"{twice[0]}(...) is defined twice. Give each part a name of its own.", "claim")
    with about("claim", claim):
        query = bind(graph, query)
        names = [event.var for event in events_in(bodies(right)) if event.var]
        graph.numbers(names)
        unmasked = graph if graph.latent.isdisjoint(names) else graph.marked(latent=())
        main, *parts = (map_terms(body, partial(bind, unmasked)) for body in bodies(right))
        if isinstance(graph, AnyMember):
            query, main, *parts = (with_actions(graph, expr) for expr in (query, main, *parts))
        elif drop_out := drop_out_in(graph, missing):
            query, main, *parts = map(drop_out.with_stayers, (query, main, *parts))
    problem = with_assumptions(Problem(graph, query, sources_in(graph, data, missing)), read_hypotheses(graph, assume))
    with about("claim", claim):
        require_values(problem, "the formula", [main, *parts])
    where = (part._replace(body=body) for part, body in zip(right.where, parts, strict=True))
    estimand = Estimand.of(formula_of(main, where, free_symbols(query)), problem.assumptions)
    return PosedClaim(problem, estimand, problem._replace(graph=unmasked))


def _sides(graph: Diagram, claim: str | Expr, formula: str | Expr | Formula | None) -> tuple[Expr, Formula]:
    if formula is None:
        return read_claim(graph, claim)
    left = claim if isinstance(claim, str) else text(as_expr(claim))
    if isinstance(formula, str):
        return read_claim(graph, f"{left} = {formula}")
    return read_claim(graph, f"{left} = 0")[0], formula if isinstance(formula, Formula) else Formula(as_expr(formula))


def _graph_for(
    graph: WrittenGraph, claim: object, formula: object, data: DataSource, missing: str | Iterable[str], assume: Assumed
) -> Diagram:
    """A claim holds in a series if it does in the window of its own periods, with what their past confounds."""
    if not isinstance(graph, LaggedGraph):
        return any_member(graph)
    require_one_sample(data, missing, assume)
    return window_for(graph, [claim, formula], "claim")
