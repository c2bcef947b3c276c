"""Estimates in a class of graphs.

All the members of a class imply the same independences, and so share one statistical model. A query that the class
identifies is therefore one function of the law in all of them, and any member's estimator estimates it.
"""

from collections.abc import Callable
from dataclasses import replace

from doalg.answers.kinds import Identified, NotIdentifiable, Possibility, Unknown
from doalg.errors import DataError, LimitError
from doalg.estimation.output.presentation import Estimate
from doalg.graph.any_member import one_member
from doalg.graph.diagram import Diagram

MOST_ESTIMATED = 64
Estimating = Callable[[Diagram], Estimate]


def by_one_member(answer: Identified, estimating: Estimating) -> Estimate:
    """With the notes on causal paths that hold in the class, in place of the member's."""
    member = one_member(answer.problem.graph)
    found, own = estimating(member), Identified(problem=answer.problem._replace(graph=member)).notes
    return replace(found, notes=(*answer.notes, *(note for note in found.notes if note not in own)))


def for_each_possibility(answer: NotIdentifiable | Unknown, estimating: Estimating) -> Estimate:
    """One table, whose first variable says which possibility a row is for."""
    if answer.possibilities[MOST_ESTIMATED : MOST_ESTIMATED + 1]:
        raise LimitError(
            f"The query has more than {MOST_ESTIMATED} possible values, which is too many to estimate. Direct some of "
            "the edges that `doalg remedy` names, or estimate on the `graph` of one of the `possibilities`."
        )
    found = {each.arrows: _estimated(each, estimating) for each in answer.possibilities}
    first = next(iter(found.values()))
    column = "If"
    while column in first.variables:
        column += "?"
    notes = [f"The graph leaves {len(found)} possibilities, and no test of independence can tell which is right."]
    shared = [words for words in first.assumptions if all(words in own.assumptions for own in found.values())]
    assumptions = list(shared)
    for arrows, own in found.items():
        assumptions += [f"if {arrows}: {words}" for words in own.assumptions if words not in shared]
        said = [f"{own.method}.", *own.notes, *([str(own.sensitivity)] if own.sensitivity else [])]
        notes.append(f"If {arrows}: {' '.join(said)}")
    return Estimate(
        variables=(column, *first.variables),
        rows=tuple(row._replace(at=(arrows, *row.at)) for arrows, own in found.items() for row in own.rows),
        method="one estimate for each possibility",
        observations=max(own.observations for own in found.values()),
        confidence=first.confidence,
        assumptions=tuple(assumptions),
        notes=tuple(notes),
        query=first.query,
        naive=first.naive,
        possibilities=tuple(found.values()),
    )


def _estimated(possibility: Possibility, estimating: Estimating) -> Estimate:
    try:
        found = by_one_member(possibility, estimating)
    except DataError as error:
        error.args = (f"If {possibility.arrows}: {error}",)
        raise
    return replace(found, orientations=possibility.orientations)
