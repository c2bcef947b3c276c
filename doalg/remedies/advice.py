"""Remedies in words, and the few that a failed identification prints."""

from itertools import islice

from doalg.errors import listed
from doalg.expr.tree import Events, Term
from doalg.expr.walk import terms
from doalg.graph.diagram import Diagram
from doalg.graph.edges import closure
from doalg.identification.failures import value_text
from doalg.identification.interpretation.indicators import indicators_of
from doalg.problem import Problem
from doalg.remedies.changes import Change, cause_names, populations_of
from doalg.remedies.options import Options
from doalg.remedies.proposals import by_linearity, proposals
from doalg.remedies.wald import Wald, wald_estimands
from doalg.render.text import name_text

# Enough for the best of each kind on a small graph, and for some minimal set on a large one.
_QUICK_STEPS = 60_000
_QUICK_STEPS_A_NODE = 25
_QUICK_TRIAL_STEPS = 1_500_000
# Among fewer nodes, linearity gives only what an instrument does.
_QUICK_LINEAR_NODES = range(4, 41)
_QUICK_LINEAR_BUDGET = 1
_QUICK_COVARIATES = 5
NEEDLESS = "No remedy is needed: with its default budget, the search finds a formula."


def names(nodes: tuple[str, ...] | list[str]) -> str:
    return listed(map(name_text, nodes), len(nodes))


def advice(problem: Problem, change: Change) -> str:
    """What to do, with all that `Problem.changed` takes for granted about it."""
    if change.absent:
        edges = listed(map(str, change.absent), len(change.absent))
        sentence = f"Assume that {edges} {'are' if change.absent[1:] else 'is'} absent"
        return sentence + (", which assumes the effect away." if removes_effect(problem, change) else ".")
    return _studies(problem, change.experiments) if change.experiments else _measurements(problem, change)


def _studies(problem: Problem, experiments: tuple[tuple[str, ...], ...]) -> str:
    indicators = indicators_of(problem)
    places = [_population(problem.graph, given) for given in populations_of(problem) if given]
    sampled = f" of {' and one of '.join(places)}" if places else ""
    if indicators.selection:
        where = f" in an unbiased sample{sampled}"
    else:
        where = f" in {' and in '.join(places)}" if places else ""
    runs = [f"randomise {names(nodes)}{' together' if nodes[1:] else ''}{where}" for nodes in experiments if nodes]
    if () in experiments:
        runs.append(f"observe all the variables in one unbiased sample{sampled}")
    sentence = "; and, in a separate study, ".join(runs)
    if any(experiments) and _needs_more_recorded(problem, experiments):
        sentence += ". Record all the variables"
    if indicators.missingness:
        sentence += ", with no value missing"
    return f"{sentence[0].upper()}{sentence[1:]}."


def _population(graph: Diagram, given: Events) -> str:
    if {(event.var, event.value) for event in given} == {(name, 0) for name in graph.population}:
        return "the target population"
    pinned = [value_text(event) for event in given if not event.symbol]
    which = "the population" if len(pinned) == len(given) else "each population"
    return f"{which} with {listed(pinned)}" if pinned else which


def _needs_more_recorded(problem: Problem, experiments: tuple[tuple[str, ...], ...]) -> bool:
    """Whether a new experiment may have to record more than the query names, and than each data set does."""
    graph, query = problem.graph, problem.query
    runs = [set(nodes) for nodes in experiments]
    if all({event.var for event in t.do} in runs and not (t.policies or t.counterfactual) for t in terms(query)):
        return False
    wanted = set(graph.observed) - indicators_of(problem).nodes
    return any(wanted - {event.var for event in source.events} for source in problem.sources.listed)


def _measurements(problem: Problem, change: Change) -> str:
    hidden = cause_names(problem, change)
    causes = zip(hidden, change.causes, strict=True)
    things = [*map(name_text, change.nodes), *(f"the hidden cause {name} of {edge}" for name, edge in causes)]
    sentence = f"Measure {listed(things, len(things))}"
    if problem.sources.all_experiments:
        sentence += f", and extend the experiments to {'them' if things[1:] else 'it'}"
    elif indicators_of(problem).missingness:
        # The patterns of missing values are parts of one data set.
        several = len({(source.given, source.do) for source in problem.sources.listed}) > 1
        sentence += " in every data set, with no value missing" if several else " with no value missing"
    elif len(problem.sources.listed) > 1:
        sentence += " in every data set"
    if change.causes[1:]:
        sentence += ", assuming that each hidden cause is its edge's only one"
    elif change.causes:
        sentence += f", assuming that {hidden[0] if change.nodes else 'it'} is that edge's only one"
    return f"{sentence}."


def removes_effect(problem: Problem, change: Change) -> bool:
    """Whether the absent edges leave no directed path from a treatment to an outcome, where there was one."""
    graph, outcomes = problem.graph, problem.graph.numbers(problem.outcomes)
    children = list(graph.edges.children)
    for tail, arrow, head in change.absent:
        if arrow == "->":
            children[graph.index[tail]] = [node for node in children[graph.index[tail]] if node != graph.index[head]]
    before, after = (closure(graph.numbers(problem.treatments), each) for each in (graph.edges.children, children))
    return bool(outcomes & before) and not outcomes & after


def with_cost(advice: str, experiments: tuple[tuple[str, ...], ...], cost: float | None) -> str:
    """The cost goes unsaid if it is 1 for each node that is set."""
    return advice if cost in (None, sum(map(len, experiments))) else f"{advice} Cost: {cost:g}."


def none_found(problem: Problem, thing: str, proven: bool, some_unsettable: bool) -> str:
    """The search is exact for each term. Terms without a formula may still offset each other."""
    enough = "would do" if isinstance(problem.query, Term) else "would make every term identifiable"
    allowed = " on the nodes that can be set" if some_unsettable else ""
    return f"No {thing}{allowed} {enough if proven else 'was found'}."


def wald_advice(wald: Wald) -> str:
    node, given = wald.instrument
    instrument = f"{name_text(node)}, given {names(given)}," if given else name_text(node)
    return f"Use {instrument} as an instrument, assuming linearity{' or monotonicity' if wald.compliers else ''}."


def wald_assumptions(wald: Wald) -> tuple[str, ...]:
    """Any one of them gives the ratio a meaning."""
    z, x, y = map(name_text, (wald.instrument.node, wald.treatment, wald.outcome))
    linear = f"linearity: in a linear model, this is the effect on {y} of one more unit of {x}"
    monotone = (
        f"monotonicity: if {x} is 0 or 1, and {z} moves nobody's {x} the opposite way to others', "
        f"this is the mean effect on {y} among the compliers, whose {x} it changes"
    )
    return (linear, monotone) if wald.compliers else (linear,)


def quick_advice(problem: Problem) -> list[str]:
    """Up to three remedies of different kinds and two designs, without their estimands."""
    steps = _QUICK_STEPS + _QUICK_STEPS_A_NODE * len(problem.graph.nodes)
    options = Options(problem, 1, steps, _QUICK_TRIAL_STEPS)
    if options.needless:
        return [NEEDLESS]
    changes = options.measure().options[:1] + options.randomise({}, ()).options[:1]
    lines = [advice(problem, change) for change in changes]
    wald = [wald_advice(w) for w in wald_estimands(problem, 1, steps) if len(w.instrument.given) <= _QUICK_COVARIATES]
    is_worth_trying = not wald and len(problem.graph.observed) in _QUICK_LINEAR_NODES
    lines += [found.advice for found in by_linearity(problem, _QUICK_LINEAR_BUDGET)] if is_worth_trying else wald
    removals = options.assume().options[:1] if len(lines) < 3 else []
    lines += [found.advice for found in islice(proposals(problem, shortest=False), 2)]
    lines += [advice(problem, change) for change in removals if not removes_effect(problem, change)]
    short = ", short of assuming the effect away" if removals else ""
    return lines or [f"A quick search found no remedy{short}. `doalg remedy` searches further."]
