"""A proof that conditions on the population, as the papers on transport do (Pearl and Bareinboim 2014).

For an unconfounded root, setting is seeing, and the planner takes the first. But nobody sets a population.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

from doalg.calculus.derivation import route
from doalg.calculus.laws import without
from doalg.calculus.proof import Chain, Step
from doalg.calculus.three_rules import side_condition
from doalg.calculus.worlds import is_exogenous
from doalg.expr.tree import Expr, Formula, Term
from doalg.expr.walk import bodies, map_terms, node_at, replaced, terms
from doalg.graph.any_member import AnyMember
from doalg.graph.diagram import Diagram
from doalg.identification.interpretation.indicators import indicators_of
from doalg.problem import Problem, treatments_of


def _contexts(problem: Problem) -> set[str]:
    """The unconfounded roots that the query or the data condition on, and that neither sets."""
    conditions = indicators_of(problem).nodes.union(e.var for term in terms(problem.query) for e in term.given)
    ever_set = treatments_of(problem.query).union(e.var for source in problem.sources.listed for e in source.do)
    return {name for name in conditions - ever_set if is_exogenous(problem.graph, name)}


def conditioned(problem: Problem, formula: Formula, chains: Sequence[Chain]) -> tuple[Chain, ...]:
    """The same proof with T=0 for every do(T=0), unless a law of counterfactuals brings that action in."""
    if isinstance(problem.graph, AnyMember):
        return tuple(chains)
    in_formula = {event.var for body in bodies(formula) for term in terms(body) for event in term.do}
    contexts = _contexts(problem) - in_formula
    steps = [step for chain in chains for step in chain.steps] if contexts else []
    setting = [step for step in steps if _sets(step.result, contexts)]
    if not setting or any(_brings_in(step, contexts) for step in setting):
        return tuple(chains)
    return tuple(_conditioned(problem.graph, chain, contexts) for chain in chains)


def _sets(expr: Expr, contexts: Collection[str]) -> bool:
    return any(event.var in contexts for term in terms(expr) for event in term.do)


def _brings_in(step: Step, contexts: Collection[str]) -> bool:
    return step.law == "single world" and _sets(node_at(step.result, step.at), contexts)


def _conditioned(graph: Diagram, chain: Chain, contexts: Collection[str]) -> Chain:
    def seen(term: Term) -> Term:
        moved = tuple(event for event in term.do if event.var in contexts)
        return term._replace(given=term.given + moved, do=without(term.do, moved)) if moved else term

    start = line = map_terms(chain.start, seen)
    steps: list[Step] = []
    for run in _runs(chain.steps):
        if way := [seen(term) for term in (run[0].before, *(step.after for step in run)) if term]:
            before = way[0]
            for rule, after in _shortest(graph, way, contexts):
                line, condition = replaced(line, run[0].at, after), side_condition(graph, rule, before, after)
                steps.append(Step(rule, run[0].at, line, before=before, after=after, independence=condition))
                before = after
        else:
            steps += run
        # The next step's place is in this order of the factors.
        line = map_terms(run[-1].result, seen)
        if steps:
            steps[-1] = steps[-1]._replace(result=line)
        else:
            start = line
    return Chain(start, tuple(steps))


def _runs(steps: Sequence[Step]) -> list[list[Step]]:
    """Rules 1 to 3 in a row on one term, and each other step alone."""
    runs: list[list[Step]] = []
    for step in steps:
        if runs and step.before and (step.at, step.before) == (runs[-1][-1].at, runs[-1][-1].after):
            runs[-1].append(step)
        else:
            runs.append([step])
    return runs


def _shortest(graph: Diagram, way: Sequence[Term], contexts: Collection[str]) -> list[tuple[str, Term]]:
    """A step that only served to set the population may have nothing left to do."""
    stepwise = [move for before, after in pairwise(way) for move in route(graph, before, after)]
    straight = route(graph, way[0], way[-1])
    sets_none = not any(_sets(term, contexts) for _, term in straight)
    return straight if sets_none and len(straight) <= len(stepwise) else stepwise
