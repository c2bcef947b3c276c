"""What the graph lets a model-based estimator use: an adjustment set, a front door or an instrument."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from doalg.criteria.adjustment import Adjustment
from doalg.criteria.criterion import Nodes, Verdict
from doalg.criteria.frontdoor import FrontDoor
from doalg.criteria.instruments import Instrument, Instruments
from doalg.data.tables import Table
from doalg.errors import QueryError, listed
from doalg.estimation.contrasts import Contrast, as_contrast
from doalg.expr.tree import Expr
from doalg.graph.diagram import Diagram

ADJUSTING = ("regression", "weighting", "doubly-robust")

_HINTS_TRIED = 50


class Design(NamedTuple):
    """`helpers` are the mediators of a front door, or the instruments."""

    method: str
    covariates: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()


def choose(
    graph: Diagram, contrast: Contrast, table: Table, method: str, adjust: Sequence[str] | None, using: Sequence[str]
) -> Design:
    """A valid design for `method`. "auto" prefers adjustment to the front door, and never takes an instrument.

    `adjust` and `using` are the user's own covariates, and mediators or instruments.
    """
    ends, group = (contrast.treatment, contrast.outcome.var), [event.var for event in contrast.group]
    # The marks describe an analysis, and must not steer this one.
    graph = graph.marked(adjusted=())
    if affected := set(group).intersection(graph.descendants(contrast.treatment)):
        raise QueryError(f"A model cannot condition on {min(affected)}, which the treatment affects.")
    if method == "instrument":
        return _instrument(Instruments(graph, *ends, required=group), table, group, adjust, using)
    adjustment = Adjustment(graph, *ends, required=group, forbidden=_unusable(graph, contrast))
    if method in ADJUSTING or (method == "auto" and not using and (adjust is not None or adjustment.exists())):
        if using:
            raise QueryError("`using` names mediators or instruments. Name covariates in `adjust`.")
        covariates = [name for name in _covariates(adjustment, table, group, adjust) if name not in group]
        return Design("doubly-robust" if method == "auto" else method, tuple(covariates))
    if adjust or group:
        raise QueryError(
            "The front-door estimate takes neither covariates nor conditions, and adjustment is no option."
        )
    door = FrontDoor(graph, *ends)
    _require(
        door.test(using) if using else door.exists(),
        "No adjustment set exists. The front door" if method == "auto" and not using else "The front door",
    )
    if not (mediators := tuple(dict.fromkeys(using)) or door.find()):
        raise QueryError(f"In this graph {ends[0]} has no effect on {ends[1]}, so there is no mediator to use.")
    return Design("front-door", helpers=mediators)


def _unusable(graph: Diagram, contrast: Contrast) -> Nodes:
    """An effect on the treated needs ignorability, which a descendant of the treatment may break."""
    return graph.descendants(contrast.treatment) if contrast.among else ()


def _require(verdict: Verdict, what: str) -> None:
    if not verdict:
        raise QueryError(f"{what} will not do here: {verdict}")


def _covariates(adjustment: Adjustment, table: Table, group: list[str], adjust: Sequence[str] | None) -> Nodes:
    """The set that gives the least variance or, if the table lacks some of it, a minimal one."""
    if adjust is not None:
        _require(adjustment.test([*adjust, *group]), f"Adjusting for {listed(adjust) or 'nothing'}")
        return tuple(dict.fromkeys(adjust))
    _require(adjustment.exists(), "Adjustment")
    optimal = adjustment.optimal()
    return optimal.nodes if optimal and all(map(table.has, optimal.nodes)) else adjustment.find() or ()


def _instrument(
    instruments: Instruments, table: Table, group: list[str], adjust: Sequence[str] | None, using: Sequence[str]
) -> Design:
    found = [each for each in instruments if (each.node in using if using else each.node not in (adjust or ()))]
    if not using and not found:
        raise QueryError("The graph has no instrument for this effect.")

    def given_for(chosen: Sequence[Instrument]) -> list[str]:
        needed = [name for each in chosen for name in each.given] if adjust is None else adjust
        nodes = {*using, *(each.node for each in chosen)} if adjust is None else set()
        return list(dict.fromkeys(name for name in (*needed, *group) if name not in nodes))

    if not using:
        found = _together(instruments, found, table, given_for)
    nodes, given = tuple(dict.fromkeys(using or [each.node for each in found])), given_for(found)
    _require(instruments.test(nodes, given), f"The instrument {listed(nodes)}")
    return Design("instrument", tuple(name for name in given if name not in group), nodes)


def _together(
    instruments: Instruments,
    found: Sequence[Instrument],
    table: Table,
    given_for: Callable[[Sequence[Instrument]], list[str]],
) -> list[Instrument]:
    """Instruments that are valid together, simplest first. One with empty cells is taken only for want of another."""

    @cache
    def complete(name: str) -> bool:
        return table.has(name) and not table.has_empty_cells(name)

    def rank(each: Instrument) -> tuple[bool, bool, int]:
        names = [each.node, *given_for([each])]
        return not all(map(table.has, names)), not all(map(complete, names)), len(names)

    valid = sorted([each for each in found if instruments.test(each.node, given_for([each]))] or found, key=rank)
    chosen = valid[:1]
    for each in valid[1:]:
        more = [*chosen, each]
        fresh = {each.node, *given_for(more)} - set(given_for(chosen))
        if all(map(complete, fresh)) and instruments.test([one.node for one in more], given_for(more)):
            chosen = more
    return chosen


def instrument_hint(graph: Diagram, query: Expr) -> str:
    """A sentence that offers an instrument for a query that is not identifiable, if there is one."""
    contrast = as_contrast(query)
    if contrast is None or contrast.group or contrast.among or graph.selected or graph.population:
        return ""
    instruments = Instruments(graph.marked(adjusted=()), contrast.treatment, contrast.outcome.var)
    found = min(islice(instruments, _HINTS_TRIED), key=lambda each: len(each.given), default=None)
    words = f' If the effect is linear and the same for all, {found} is an instrument: choose the method "instrument".'
    return words if found else ""
