"""`doalg adjust`: find or test adjustment sets."""

from functools import partial
from typing import Annotated, Literal

from doalg.api.graph import Graph
from doalg.criteria.adjustment import events, selection
from doalg.criteria.criterion import Nodes, phrase
from doalg.criteria.in_series import SeriesAdjustment
from doalg.errors import listed
from doalg.expr.tree import Term
from doalg.graph.diagram import Diagram
from doalg.operations import Operation, Outcome
from doalg.operations.parameters import NodeNames, Option
from doalg.operations.set_answers import (
    SEPARATOR_KINDS,
    Cost,
    EffectOptions,
    SetAnswers,
    SetsResult,
    kind_of,
    one_or_none,
    separator_search,
)
from doalg.render.display import display


class AdjustRequest(EffectOptions):
    kind: Annotated[
        str | None, Option("which sets (default: minimal), or test one", choices=(*SEPARATOR_KINDS, "optimal"))
    ] = None
    given: Annotated[NodeNames | None, "a node of a set to test; --kind test alone tests the empty set"] = None
    criterion: Annotated[
        Literal["complete", "backdoor", "direct"],
        "the complete criterion, Pearl's back door, or his single door for the direct effect",
    ] = "complete"
    controlled: Annotated[NodeNames, Option("a mediator to hold fixed, for a controlled direct effect", "control")] = ()
    among_selected: Annotated[bool, "the effect in the selected sample, not in the population"] = False
    conditional_on: Annotated[NodeNames, "a covariate, for the effect at each of its values"] = ()
    cost: Cost = ()


class AdjustResult(SetsResult):
    """`proven` says that the set is optimal."""

    treatment: Nodes
    outcome: Nodes
    controlled: Nodes
    conditional_on: Nodes
    criterion: Literal["complete", "backdoor", "direct"]
    proven: bool | None = None


def run(request: AdjustRequest) -> Outcome[AdjustResult]:
    kind, criterion = kind_of(request.kind, "minimal", request.given, request.cost), request.criterion
    question = request.call(Graph.adjustment, request.graph)
    if isinstance(question, SeriesAdjustment):
        question = question.covering(request.given or ())
    graph = question.graph
    held = graph.numbers(request.controlled)
    causes, effects, controlled = map(graph.named, (question.first - held, question.second, held))
    topic = f"for the {'direct effect' if criterion == 'direct' else 'effect'} of {phrase(causes)} on {phrase(effects)}"
    if controlled:
        topic += f" with {phrase(controlled)} held fixed"
    if conditions := graph.named(question.conditions):
        topic += f" given {phrase(conditions)}"
    if request.among_selected and graph.selected:
        topic += " among the selected"
    best = question.optimal() if kind == "optimal" else None
    proven = best.proven if best else None
    result = partial(
        AdjustResult,
        treatment=causes,
        outcome=effects,
        controlled=controlled,
        conditional_on=conditions,
        criterion=criterion,
        proven=proven,
    )
    sets = SetAnswers(question, "adjustment set", topic, result, question.formula)
    if criterion == "direct":
        sets.notes.append("In the formula, the treatment acts along the direct edges alone.")
    elif graph.selected:
        sets.notes.append(_target(graph, causes + controlled, effects, conditions, request.among_selected))
    if question.whole:
        sets.notes.append(f"Each set is valid in every member of the {question.whole.kind.upper()}.")
    if isinstance(question, SeriesAdjustment) and kind != "test":
        if question.doubt:
            return sets.undecided(question.doubt)
        sets.notes.append(f"The sets are sought within {question.window}, and each is valid in the whole series.")
    if kind == "test":
        return sets.tested(request.given or ())
    if marked := graph.named(graph.numbers(graph.adjusted) & question.required):
        sets.notes.append(f"Each set holds what is marked adjusted: {listed(marked)}.")
    if kind != "optimal":
        return sets.listed(*separator_search(question, kind, request.cost), request.limit)
    if best:
        sets.notes.append(best.reason)
    return sets.listed(
        "The optimal {}" if proven else "An efficient {}", one_or_none(best.nodes if best else None), request.limit
    )


def _target(graph: Diagram, treatments: Nodes, outcomes: Nodes, conditions: Nodes, among_selected: bool) -> str:
    """What a set gives from a selected sample. Those in it were selected before any action, hence the subscript."""
    actions = events(treatments)
    if not among_selected:
        effect = Term(events(outcomes), do=actions)
        return f"From the selected sample, the formula gives {display(effect)}, the effect in the whole population."
    sample = selection(graph.in_order(graph.selected))
    effect = Term(tuple(event.within(actions) for event in events(outcomes)), events(conditions) + sample)
    return f"The formula gives {display(effect)}, the effect in those selected. The population's may differ."


OPERATION = Operation(run)
