"""`doalg frontdoor`: find or test front-door sets."""

from functools import partial
from typing import Annotated, Literal

from doalg.api.graph import Graph
from doalg.criteria.criterion import Nodes, phrase
from doalg.operations import Operation, Outcome
from doalg.operations.parameters import NodeNames
from doalg.operations.set_answers import EffectOptions, SetAnswers, SetsResult, kind_of, one_or_none


class FrontDoorRequest(EffectOptions):
    kind: Annotated[Literal["one", "all", "test"] | None, "one minimal set (default), all sets, or test one"] = None
    given: Annotated[NodeNames | None, "a mediator of a set to test"] = None


class FrontDoorResult(SetsResult):
    treatment: Nodes
    outcome: Nodes


def run(request: FrontDoorRequest) -> Outcome[FrontDoorResult]:
    kind = kind_of(request.kind, "one", request.given)
    question = request.call(Graph.frontdoor, request.graph)
    causes, effects = map(question.graph.named, (question.first, question.second))
    topic = f"for the effect of {phrase(causes)} on {phrase(effects)}"
    result = partial(FrontDoorResult, treatment=causes, outcome=effects)
    sets = SetAnswers(question, "front-door set", topic, result, question.formula)
    if kind == "test":
        return sets.tested(request.given or ())
    if kind == "all":
        return sets.listed("All {}s", question.all_sets(), request.limit)
    return sets.listed("A minimal {}", one_or_none(question.find()), request.limit)


OPERATION = Operation(run)
