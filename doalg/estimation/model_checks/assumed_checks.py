"""What a table can say against an assumption."""

from collections.abc import Iterator, Sequence

from doalg.answers.identify import identify
from doalg.answers.kinds import Identified
from doalg.calculus.monotonicity import at_most
from doalg.errors import DataError, LimitError
from doalg.estimation.choices import Choices, Estimation
from doalg.estimation.results import EstimateRow, Uncertainty, number_text
from doalg.estimation.sources import SampledLaw
from doalg.expr.tree import Event, Term, add, bare, negated
from doalg.expr.walk import events_in
from doalg.hypotheses import Hypothesis, binary, of_kind
from doalg.problem import Problem
from doalg.render.text import hypothesis_text, name_text

# An assumption is refused only on evidence far beyond chance.
REFUTING = 0.999


def monotone_notes(answer: Identified, sources: Sequence[SampledLaw], uncertainty: Uncertainty) -> Iterator[str]:
    """A monotone edge implies that raising its cause does not lower its effect's mean. Raises DataError if it does."""
    problem = answer.problem
    for edge in of_kind(problem.assumptions, "monotone", "antitone"):
        if arms := _arms(problem, edge):
            cause, effect = map(name_text, edge.names)
            if not (rise := _rise(answer, edge.second[0], arms, sources, uncertainty)):
                continue
            _, value, interval = rise
            change = f"setting {cause} to {arms[1].value} in place of {arms[0].value}"
            if interval and interval[1] < 0:
                raise DataError(
                    f"The table contradicts {hypothesis_text(edge)}: {change} lowers the mean of {effect} by "
                    f"{number_text(-value)}, far more than chance would. Check how the two are coded, or drop it.",
                    "assume",
                )
            is_used = hypothesis_text(edge) in answer.assumed
            if is_used and binary(edge.second[0]) in problem.assumptions and value > 0:
                yield f"For an estimated {100 * value:.3g}% of units, {change} turns {effect} from 0 to 1."


def _rise(
    answer: Identified, effect: str, arms: tuple[Event, Event], sources: Sequence[SampledLaw], uncertainty: Uncertainty
) -> EstimateRow | None:
    """The change in a mean from one arm to the other, if the data give it."""
    graph = answer.problem.graph
    low, high = (Term((bare(effect),), (), (arm,), mean=True, star=bool(graph.population)) for arm in arms)
    if effect in graph.latent:
        return None
    rise = identify(graph, add([high, negated(low)]), answer.data, answer.missing)
    if not isinstance(rise, Identified):
        return None
    wide = uncertainty._replace(confidence=REFUTING, bootstrap=None)
    try:
        return Estimation(graph, rise.query, rise, sources).estimated(Choices(), wide).rows[0]
    except (DataError, LimitError):
        return None


def _arms(problem: Problem, edge: Hypothesis) -> tuple[Event, Event] | None:
    """Two values of a binary cause, or that the query gives it. The effect is never the larger under the first."""
    cause, effect = edge.names
    values = sorted(
        {e.value for e in events_in([problem.query]) if e.var == cause and isinstance(e.value, int | float)}
    )
    if binary(cause) in problem.assumptions:
        values = [0, 1]
    if len(values) < 2:
        return None
    arms = Event(cause, value=values[0]), Event(cause, value=values[-1])
    low, high = arms if edge.kind == "monotone" else arms[::-1]
    return (low, high) if at_most(problem, Event(effect, world=(low,)), Event(effect, world=(high,)), ()) else None
